"""A state renumbered so that label k holds stick k, as it does in the programs."""

from typing import Any

import jax
import jax.numpy as jnp
from jaxtyping import Array

from .nesting import Data
from .state import Mixture, MixtureState, Parameters
from .weights import Weights


def in_stick_order(mixture: Mixture, data: Data, state: MixtureState) -> MixtureState:
    """From the lowest level up, since a higher label carries whole tables of the lower ones with it."""
    for level, own in state.parameters.weights.items():
        if own.order is not None:
            state = _renumbered(mixture, data, state, level)
    return state


def _renumbered(mixture: Mixture, data: Data, state: MixtureState, level: int) -> MixtureState:
    structure, nesting, (scalars, weights, components) = mixture.structure, data.nesting, state.parameters
    scope, order, axis = structure.scope(level), weights[level].order, structure.root - level
    assert order is not None

    def moved(table: Array | None, group: int | None, index: Array = order, axis: int = axis) -> Any:
        """A table has an axis for its group, and then one for each level from the top."""
        if table is None or table.shape[axis] == 1:
            return table
        index = index if group is None or scope.group is None else index[nesting.ancestor(group, scope.group)]
        return jnp.take_along_axis(table, index.reshape(*index.shape, *[1] * (table.ndim - index.ndim)), axis)

    weights = dict(weights)
    for m in (m for m in weights if m <= level):
        own, shared = structure.layers[m].sharing.group, structure.scope(m).group
        log_rows = weights[m].log_rows
        if m == level and structure.layers[m].dynamics == "markov":
            log_rows = moved(log_rows, own, order[..., None, :], axis + 1)
            log_rows = moved(log_rows, own, jnp.concatenate([0 * order[..., :1], 1 + order], -1))
        else:
            log_rows = moved(log_rows, own)
        weights[m] = Weights(log_rows, moved(weights[m].log_shared, shared), weights[m].order, weights[m].boundary)
    weights[level] = weights[level]._replace(order=jnp.sort(order))

    def carried(x: Array) -> Array:
        table = x.reshape(nesting.size(structure.components.group), *structure.atoms, *x.shape[1:])
        return jnp.reshape(moved(table, structure.components.group), x.shape)

    label = jnp.argsort(order)[(*nesting.entry(structure, scope, state.labels, level), state.labels[level])]
    labels = (*state.labels[:level], label, *state.labels[level + 1 :])
    return MixtureState(Parameters(scalars, weights, jax.tree.map(carried, components)), labels, state.completed)
