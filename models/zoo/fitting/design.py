"""A model's settings resolved against its data: all that fitting and answering need."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import jax
import numpy as np
from jaxtyping import Bool

from stickzoo.data import Grouped, InputError, View
from stickzoo.inference import Data, Mixture, Parameters, Prior, Steering, Structure, Weights, named, nest

from ...results import Arrays
from .reals import RealEmission
from .words import WordEmission

_MOST_CELLS = 1_000_000_000  # in one array, at four bytes a cell
_PROBES = 20_000  # labels of each level in a thinned draw, to align the draws by
_WEIGHTS = ("log_weights", "log_shared_weights", "stick_order")  # the fields of `Weights`, as a fit names them


@dataclass(frozen=True, eq=False)
class Design:
    structure: Structure
    weight_priors: dict[str, Prior]
    emission: WordEmission | RealEmission
    view: View
    view_of: Callable[[Grouped], View]  # for new data

    @property
    def priors(self) -> dict[str, Prior]:
        return self.weight_priors | self.emission.priors

    @cached_property
    def steering(self) -> Steering:
        return Steering(self.priors, jax.device_put(self.emission.fixed))

    @cached_property
    def fitted(self) -> tuple[Mixture, Data]:
        return self.lay_out(self.view)

    def lay_out(self, view: View, hidden: Bool[np.ndarray, " item"] | None = None) -> tuple[Mixture, Data]:
        family, values, observed = self.emission.encode(
            view, np.zeros_like(view.is_value) if hidden is None else hidden
        )
        mixture, data = Mixture(self.structure, family), Data(values, observed, nest(self.structure, view.owners()))  # type: ignore[arg-type]
        self._check_size(mixture, data)
        return mixture, jax.device_put(data)

    def units(self, level: int) -> int:
        return len(self.view.first_items(self.view.levels[level]))

    def probed(self, level: int) -> slice:
        return slice(0, self.units(level), -(-self.units(level) // _PROBES))

    def to_arrays(self, parameters: Parameters) -> Arrays:
        """Parameters by name, without padding and idle axes."""
        arrays = dict(parameters.scalars) | ({} if self.emission.fixed else parameters.components._asdict())
        for level, weights in parameters.weights.items():
            for name, table, axes in zip(_WEIGHTS, weights, table_axes(self.structure, level), strict=True):
                if table is not None:
                    group = self.structure.layers[level].sharing.group
                    real = np.asarray(table)[: self.units(group or 0) if axes[0] else 1]
                    arrays[named(name, level)] = real.squeeze(tuple(i for i, axis in enumerate(axes) if not axis))
        return {name: np.asarray(x) for name, x in arrays.items() if x.size}

    def from_arrays(self, arrays: Arrays, blank: Parameters, own_groups: bool = True) -> Parameters:
        """The inverse, in the shapes of `blank`. For new data, the groups' own rows stay blank."""

        def restored(name: str, like: Any, by_group: bool = False) -> Any:
            if name not in arrays or (by_group and not own_groups):
                return like
            saved = arrays[name].reshape(-1, *like.shape[1:]) if like.ndim else arrays[name]
            return np.concatenate([saved, np.asarray(like)[len(saved) :]]) if by_group else saved

        weights = {}
        for level, own in blank.weights.items():
            tables = zip(_WEIGHTS, own, table_axes(self.structure, level), strict=True)
            weights[level] = Weights(*(restored(named(name, level), x, bool(axes[0])) for name, x, axes in tables))
        scalars = {name: restored(name, x) for name, x in blank.scalars.items()}
        components = blank.components._make(restored(*pair) for pair in blank.components._asdict().items())
        return jax.device_put(Parameters(scalars, weights, components))

    def _check_size(self, mixture: Mixture, data: Data) -> None:
        sizes, patterns = [layer.size for layer in self.structure.layers], getattr(data.values, "patterns", None)
        if isinstance(self.emission, WordEmission):
            needs = {"clusters x words": mixture.atoms * len(self.emission.vocabulary)}
        else:
            size = len(self.emission.center)
            square = size if self.emission.diagonal else (size * (self.emission.order + 1)) ** 2
            needs = {"clusters x values squared": square * max(mixture.atoms, 4096)}
            if patterns is not None:
                needs["patterns of missing values x clusters x values squared"] = (
                    square * mixture.atoms * max(len(patterns), 4096)
                )
        for stage in self.structure.stages():
            if self.structure.layers[stage.start].dynamics:
                needs["steps x joint labels"] = data.nesting.size(stage.start) * math.prod(sizes[m] for m in stage)
        for what, cells in needs.items():
            if cells > _MOST_CELLS:
                raise InputError(
                    f"this needs an array of {4 * cells / 1e9:.0f} GB ({what}), and the limit is 4; lower one of those"
                )


def table_axes(structure: Structure, level: int) -> list[tuple[str, ...]]:
    """The names of the axes of each field of `Weights`, and "" for an axis that plays no part."""
    layer, own, found = structure.layers[level], named("cluster", level), []
    for sharing, previous in ((layer.sharing, layer.dynamics == "markov"), *[(structure.scope(level), False)] * 2):
        group = "" if sharing.group is None else named("level", sharing.group)
        context = (named("cluster", m) if m in sharing.clusters else "" for m in structure.above(level))
        found.append((group, *context, *[named("previous", level)] * previous, own))
    return found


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
