"""A model's settings resolved against its data: all that fitting and answering need."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import jax
import numpy as np
from jaxtyping import Bool, Int

from stickzoo.data import Grouped, View
from stickzoo.inference import (
    Data,
    Labels,
    Mixture,
    Parameters,
    Prior,
    Steering,
    Structure,
    Weights,
    learnt,
    named,
    nest,
    spans_of,
)

from ...mesh import Devices
from ...results import Arrays
from ..allowed import Allowed
from .reals import RealEmission
from .size import check_arrays
from .words import WordEmission, padded

_PROBES = 20_000  # labels of each level in a thinned draw, to align the draws by
_WEIGHTS = (
    "log_weights",
    "log_shared_weights",
    "stick_order",
    "boundary",
)  # the fields of `Weights`, as a fit names them


class Cutting(NamedTuple):
    """TSM's limits on the fitted data's segments."""

    max_length: int
    counts: Int[np.ndarray, " group"] | None


@dataclass(frozen=True, eq=False)
class Design:
    structure: Structure
    weight_priors: dict[str, Prior]
    emission: WordEmission | RealEmission
    view: View
    view_of: Callable[[Grouped], View]  # for new data
    mask: Allowed | None = None
    cutting: Cutting | None = None
    devices: Devices | None = None

    @property
    def priors(self) -> dict[str, Any]:
        """With the constants that go with them: a Dirichlet's base, and seeds."""
        return self.weight_priors | self.emission.priors

    @cached_property
    def steering(self) -> Steering:
        own = getattr(self.emission, "nonconjugate", None)
        return Steering(self.priors, jax.device_put(self.emission.fixed), nonconjugate=own)

    @cached_property
    def fitted(self) -> tuple[Mixture, Data]:
        return self.lay_out(self.view)

    def lay_out(self, view: View, hidden: Bool[np.ndarray, " item"] | None = None) -> tuple[Mixture, Data]:
        family, values, observed = self.emission.encode(
            view, np.zeros_like(view.is_value) if hidden is None else hidden
        )
        patterns = getattr(values, "patterns", None)
        check_arrays(self, view, 0 if patterns is None else len(patterns))
        allowed = None if self.mask is None else padded(self.allowed(view), True)
        data = Data(values, observed, nest(self.structure, view.owners()), allowed)  # type: ignore[arg-type]
        if self.cutting is not None:
            counts = self.cutting.counts if view is self.view else None
            data = data._replace(spans=spans_of(np.bincount(view.owners()[1]), self.cutting.max_length, counts))
        return Mixture(self.structure, family), jax.device_put(data)

    def allowed(self, view: View) -> Bool[np.ndarray, "group label"]:
        assert self.mask is not None
        return self.mask.table(view.names(view.levels[-1]), is_new=view is not self.view)

    def units(self, level: int | None) -> int:
        return 1 if level is None else self.view.size(self.view.levels[level])

    @property
    def components(self) -> int:
        return self.units(self.structure.components.group) * self.structure.clusters(0)

    def kinds(self, level: int) -> Int[np.ndarray, " label"]:
        """Labels of one kind have the same prior, so they can switch."""
        count = self.structure.clusters(level)
        marks: list[Any] = [np.zeros(count)]
        if (base := self.priors.get(named("base", level))) is not None:
            marks.append(np.resize(base, count))
        if level == 0:
            named_topics = (
                count if self.emission.fixed is not None else len(getattr(self.emission, "seeds", None) or ())
            )
            marks += [np.minimum(np.arange(count), named_topics), *(map(list, self.mask.rows) if self.mask else ())]
        return np.unique(np.array(marks, float), axis=1, return_inverse=True)[1]

    def probed(self, level: int) -> slice:
        """The labels that a thinned draw keeps. Under the mask "once" they cannot be had from the parameters."""
        return slice(0, self.units(level), 1 if self.structure.mask == "once" else -(-self.units(level) // _PROBES))

    def to_arrays(self, parameters: Parameters) -> Arrays:
        """Parameters by name, without padding and idle axes."""
        arrays: dict[str, Any] = learnt(parameters.scalars, self.priors)
        if not self.emission.fixed:
            arrays |= {name: np.asarray(x)[: self.components] for name, x in parameters.components._asdict().items()}
        for level, weights in parameters.weights.items():
            own, scope = self.structure.layers[level].sharing.group, self.structure.scope(level).group
            groups = own, scope, scope, own
            for name, table, axes, group in zip(
                _WEIGHTS, weights, table_axes(self.structure, level), groups, strict=True
            ):
                if table is not None:
                    real = np.asarray(table)[: self.units(group)]
                    arrays[named(name, level)] = real.squeeze(tuple(i for i, axis in enumerate(axes) if not axis))
        return {name: np.asarray(x) for name, x in arrays.items() if x.size}

    def labels_from(self, arrays: Arrays) -> Labels:
        """Those of a thinned draw that has them all."""
        levels = enumerate(self.structure.layers)
        own = (arrays.get(named("label", m), np.zeros(self.units(m), np.int32)) % layer.size for m, layer in levels)
        return jax.device_put(tuple(padded(labels, 0) for labels in own))

    def from_arrays(self, arrays: Arrays, blank: Parameters, own_groups: bool = True) -> Parameters:
        """The inverse, in the shapes of `blank`. For new data, the groups' own tables stay blank."""

        def restored(name: str, like: Any, by_group: bool = False) -> Any:
            if like is None or name not in arrays or (by_group and not own_groups):
                return like
            saved = arrays[name].reshape(-1, *like.shape[1:]) if like.ndim else arrays[name]
            return np.concatenate([saved, np.asarray(like)[len(saved) :]]) if by_group else saved

        weights = {}
        for level, own in blank.weights.items():
            tables = zip(_WEIGHTS, own, table_axes(self.structure, level), strict=True)
            weights[level] = Weights(*(restored(named(name, level), x, bool(axes[0])) for name, x, axes in tables))
        scalars = blank.scalars | {name: restored(name, x) for name, x in learnt(blank.scalars, self.priors).items()}
        owned = self.structure.components.group is not None
        components = blank.components._make(restored(name, x, owned) for name, x in blank.components._asdict().items())
        return jax.device_put(Parameters(scalars, weights, components))


def table_axes(structure: Structure, level: int) -> list[tuple[str, ...]]:
    """The names of the axes of each field of `Weights`, and "" for an axis that plays no part."""
    layer, own, found = structure.layers[level], named("cluster", level), []
    for sharing, previous in ((layer.sharing, layer.dynamics == "markov"), *[(structure.scope(level), False)] * 2):
        group = "" if sharing.group is None else named("level", sharing.group)
        context = (named("cluster", m) if m in sharing.clusters else "" for m in structure.above(level))
        found.append((group, *context, *[named("previous", level)] * previous, own))
    return [*found, found[0][:1]]


def dimensions(structure: Structure) -> dict[str, tuple[str, ...]]:
    """The dimensions of all that a fit stores."""
    found: dict[str, tuple[str, ...]] = {
        "log_topics": ("component", "word"),
        **dict.fromkeys(("mean", "variance"), ("component", "value")),
        "slopes": ("component", "value", "lag"),
        "root": ("component", "value", "other_value"),
    }
    for level in structure.clustered:
        found[named("label", level)] = (named("probe", level),)
        for name, axes in zip(_WEIGHTS, table_axes(structure, level), strict=True):
            found[named(name, level)] = tuple(filter(None, axes))
    return found
