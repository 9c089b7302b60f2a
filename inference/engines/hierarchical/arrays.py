"""A state as the named arrays that a fit stores, without padding and idle axes, and back."""

from typing import Any

import jax
import numpy as np

from ...driver.draws import Arrays
from ...families.adaptive import TYPICAL
from ...families.family import own_name
from ...primitives.scalars import learnt
from .layout import Labels, padded
from .state import MixtureState, Parameters
from .structure import Structure, named
from .target import Target
from .weights import Weights

# The fields of `Weights`.
_WEIGHTS = ("log_weights", "log_shared_weights", "stick_order", "boundary", "duration_shape", "log_duration_chances")


def to_arrays(target: Target, parameters: Parameters) -> Arrays:
    structure = target.structure
    arrays: dict[str, Any] = _drawn(target, parameters)
    if not target.is_fixed:
        arrays |= {name: np.asarray(x)[: target.components] for name, x in parameters.components._asdict().items()}
    for level, weights in parameters.weights.items():
        rows_by = structure.layers[level].sharing.group
        shared_by = structure.scope(level).group
        groups = rows_by, shared_by, shared_by, rows_by, None, None
        for name, table, axes, group in zip(_WEIGHTS, weights, table_axes(structure, level), groups, strict=True):
            if table is not None:
                real = np.asarray(table)[: target.units(group)]
                arrays[named(name, level)] = real.squeeze(tuple(i for i, axis in enumerate(axes) if not axis))
    return {name: np.asarray(x) for name, x in arrays.items() if x.size}


def with_labels(target: Target, state: MixtureState) -> Arrays:
    """A thinned draw: the parameters, and enough labels to align the draws by."""
    arrays = to_arrays(target, state.parameters)
    for level in target.structure.reported:
        labels = target.mixture.cluster_on_host(target.data, state.labels, level)
        arrays[named("label", level)] = np.asarray(labels, np.int32)[target.probed(level)]
    return arrays


def labels_from(target: Target, arrays: Arrays) -> Labels:
    """The labels of a thinned draw that has them all."""
    levels = enumerate(target.structure.layers)
    labels = (arrays.get(named("label", m), np.zeros(target.units(m), np.int32)) % layer.size for m, layer in levels)
    return jax.device_put(tuple(padded(x, 0) for x in labels))


def from_arrays(target: Target, arrays: Arrays, blank: Parameters, new_groups: bool = False) -> Parameters:
    """The inverse of `to_arrays`, in the shapes of `blank`. The tables that `new_groups` own stay blank."""

    def restored(name: str, like: Any, by_group: bool = False) -> Any:
        if like is None or name not in arrays or (by_group and new_groups):
            return like
        saved = arrays[name].reshape(-1, *like.shape[1:]) if like.ndim else arrays[name]
        return np.concatenate([saved, np.asarray(like)[len(saved) :]]) if by_group else saved

    weights = {}
    for level, like in blank.weights.items():
        tables = zip(_WEIGHTS, like, table_axes(target.structure, level), strict=True)
        weights[level] = Weights(*(restored(named(name, level), x, bool(axes[0])) for name, x, axes in tables))
    drawn = {name: restored(name, x) for name, x in _drawn(target, blank).items()}
    owned = target.structure.components.group is not None
    components = blank.components._make(restored(name, x, owned) for name, x in blank.components._asdict().items())
    return jax.device_put(Parameters(blank.scalars | drawn, weights, components))


def _drawn(target: Target, parameters: Parameters) -> dict[str, Any]:
    """The hyperparameters that differ between draws."""
    typical = {name: x for name, x in parameters.scalars.items() if own_name(name) in TYPICAL}
    return learnt(parameters.scalars, target.hyper.priors) | typical


def table_axes(structure: Structure, level: int) -> list[tuple[str, ...]]:
    """The names of the axes of each field of `Weights`, and "" for an axis that plays no part."""
    layer = structure.layers[level]
    found = []
    for sharing, previous in ((layer.sharing, layer.dynamics == "markov"), *[(structure.scope(level), False)] * 2):
        group = "" if sharing.group is None else named("level", sharing.group)
        context = (named("cluster", m) if m in sharing.clusters else "" for m in structure.above(level))
        found.append((group, *context, *[named("previous", level)] * previous, named("cluster", level)))
    return [*found, found[0][:1], ("", "cluster"), ("", "cluster", "stay_or_advance")]


def dimensions(structure: Structure) -> dict[str, tuple[str, ...]]:
    """The dimensions of the weights and labels that a fit stores."""
    found: dict[str, tuple[str, ...]] = {}
    for level in structure.clustered:
        found[named("label", level)] = (named("probe", level),)
        for name, axes in zip(_WEIGHTS, table_axes(structure, level), strict=True):
            found[named(name, level)] = tuple(filter(None, axes))
    return found
