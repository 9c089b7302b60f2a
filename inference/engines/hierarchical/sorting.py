"""A state as the programs have it: label k holds stick k, and nothing is summed out."""

from typing import Any

import jax
import jax.numpy as jnp
from jaxtyping import Array, PRNGKeyArray

from ...primitives.draws import log_dirichlet
from .layout import Data
from .state import Mixture, MixtureState, Parameters


def in_stick_order(mixture: Mixture, data: Data, state: MixtureState) -> MixtureState:
    """From the lowest level up, since a higher label carries whole tables of the lower ones with it."""
    for level, table in state.parameters.weights.items():
        if table.order is not None:
            state = _renumbered(mixture, data, state, level)
    return state


def _renumbered(mixture: Mixture, data: Data, state: MixtureState, level: int) -> MixtureState:
    structure = mixture.structure
    nesting = data.nesting
    scalars, weights, components = state.parameters
    scope = structure.scope(level)
    order = weights[level].order
    axis = structure.root - level
    assert order is not None

    def moved(table: Array | None, group: int | None, index: Array = order, axis: int = axis) -> Any:
        """A table has an axis for its group, and then one for each level from the top."""
        if table is None or table.shape[axis] == 1:
            return table
        index = index if group is None or scope.group is None else index[nesting.ancestor(group, scope.group)]
        return jnp.take_along_axis(table, index.reshape(*index.shape, *[1] * (table.ndim - index.ndim)), axis)

    weights = dict(weights)
    for m in (m for m in weights if m <= level):
        rows_by = structure.layers[m].sharing.group
        shared = structure.scope(m).group
        log_rows = weights[m].log_rows
        if m == level and structure.layers[m].dynamics == "markov":
            log_rows = moved(log_rows, rows_by, order[..., None, :], axis + 1)
            log_rows = moved(log_rows, rows_by, jnp.concatenate([0 * order[..., :1], 1 + order], -1))
        else:
            log_rows = moved(log_rows, rows_by)
        weights[m] = weights[m]._replace(log_rows=log_rows, log_shared=moved(weights[m].log_shared, shared))
    if (durations := weights[level].durations) is not None:
        weights[level] = weights[level].lasting(jax.tree.map(lambda x: x[order[0]], durations))
    weights[level] = weights[level]._replace(order=jnp.sort(order))

    def carried(x: Array) -> Array:
        table = x.reshape(nesting.size(structure.components.group), *structure.atoms, *x.shape[1:])
        return jnp.reshape(moved(table, structure.components.group), x.shape)

    label = jnp.argsort(order)[(*nesting.entry(structure, scope, state.labels, level), state.labels[level])]
    labels = (*state.labels[:level], label, *state.labels[level + 1 :])
    return MixtureState(Parameters(scalars, weights, jax.tree.map(carried, components)), labels, state.completed)


def segment_sites(key: PRNGKeyArray, data: Data, parameters: Parameters) -> dict[str, Array]:
    """TSM's sweep keeps no rates, and no weights for the sentences that open no segment, so those are drawn here."""
    k_rate, k_rows = jax.random.split(key)
    nesting = data.nesting
    group = nesting.owner[1]
    scalars = parameters.scalars
    log_rows, log_shares, _, boundary, *_ = parameters.weights[0]
    assert boundary is not None
    assert log_shares is not None
    gaps = jnp.zeros((nesting.size(2), 2)).at[group, boundary.astype(int)].add(~nesting.opens(1, 2))
    rate = jnp.exp(log_dirichlet(k_rate, gaps + jnp.stack([scalars["segment_length"] - 1, 1])))[:, 1]
    idle = log_dirichlet(k_rows, jnp.maximum(scalars["group_concentration"] * jnp.exp(log_shares[group]), 1e-30))
    return {"rate": rate, "boundary": boundary, "log_weights": jnp.where(boundary[:, None, None, None], log_rows, idle)}
