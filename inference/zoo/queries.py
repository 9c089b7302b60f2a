"""What one draw of the parameters says about some data, fitted or new."""

from typing import Any

import jax
import jax.numpy as jnp
from jax import lax
from jax.nn import logsumexp
from jaxtyping import Array, ArrayLike, Float, Int, PRNGKeyArray, UInt32

from .. import runs, sticks
from ..compiling import compiled
from ..draws import log_dirichlet, uniform
from ..families.family import Family
from .nesting import Data, Labels
from .state import Mixture, Parameters
from .structure import named
from .weights import Rows, Weights


@compiled(0)
def smoothed(mixture: Mixture, data: Data, parameters: Parameters) -> dict[int, Float[Array, "_unit _label"]]:
    return mixture.label_posterior(data, parameters).marginals()


@compiled(0)
def filtered(mixture: Mixture, data: Data, parameters: Parameters) -> dict[int, Float[Array, "point _label"]]:
    return mixture.label_posterior(data, parameters).filtered()


@compiled(0)
def best_path(mixture: Mixture, data: Data, parameters: Parameters) -> Labels:
    return mixture.label_posterior(data, parameters).draw(None)[0]


@compiled(0)
def forecasts(mixture: Mixture, data: Data, parameters: Parameters) -> Float[Array, " point"]:
    """For a model that is one chain: each point's log density given those before it."""
    return mixture.label_posterior(data, parameters).log_evidence()


@compiled(0)
def mean_components(
    mixture: Mixture, data: Data, parameters: Parameters, shares: Float[ArrayLike, "point atom"]
) -> Any:
    """Posterior means, given each point's shares of the components. `parameters` serve to fill the gaps."""
    statistics = mixture.family.expected_statistics(parameters.components, data.values, jnp.asarray(shares))
    return mixture.family.mean(statistics, parameters.scalars)


@compiled(0, 3)
def predictions(
    mixture: Mixture, data: Data, parameters: Parameters, family: Family, hidden: Any, point: Int[Array, " hidden"]
) -> Float[Array, " hidden"]:
    """The log density of each hidden value, which `family` reads and which belongs to `point`, given the data."""
    shares = mixture.label_posterior(data, parameters).marginals()[0][point]
    relative, log_scale = family.evidence(parameters.components, hidden, (mixture.atoms,)).whole()
    return logsumexp(jnp.log(jnp.maximum(shares, 1e-37)) + jnp.log(relative), axis=1) + log_scale


@compiled(0)
def fold_in(
    mixture: Mixture, data: Data, parameters: Parameters, seeds: UInt32[ArrayLike, " group"], first: int, sweeps: int
) -> tuple[Parameters, Parameters]:
    """Gibbs sweeps over the labels and the groups' own rows, with all that is shared held fixed.

    Returns the last draw, and the same with those rows at their means over the later half. Every random number
    comes from the seed of its outermost group, so no group's result depends on the others.
    """
    structure, nesting, scalars = mixture.structure, data.nesting, parameters.scalars
    own = {level: rows for level, rows in mixture.rows(data).items() if rows.layer.sharing.group is not None}

    def unit_keys(level: int, purpose: int) -> PRNGKeyArray:
        group = nesting.ancestor(level, structure.root - 1)
        keys = jax.vmap(lambda seed: jax.random.fold_in(jax.random.key(seed), purpose))(seeds)[group]
        return jax.vmap(jax.random.fold_in)(keys, runs.rank(runs.changes(group)))

    for_labels = {level: unit_keys(stage.start, 3 * level) for stage in structure.stages() for level in stage}
    for_copies = {level: unit_keys(level, 3 * level + 1) for level in own}
    for_rows = {level: unit_keys(rows.layer.sharing.group or 0, 3 * level + 2) for level, rows in own.items()}

    def sweep(number: Array, carry: tuple[Parameters, dict[int, Array]]) -> tuple[Parameters, dict[int, Array]]:
        def now(keys: PRNGKeyArray) -> PRNGKeyArray:
            return jax.vmap(jax.random.fold_in, (0, None))(keys, number)

        drawn, sums = carry[0], dict(carry[1])
        quantiles = {level: jax.vmap(uniform)(now(keys)) for level, keys in for_labels.items()}
        labels, weights = mixture.label_posterior(data, drawn).draw(quantiles)[0], dict(drawn.weights)
        for level, rows in own.items():
            copied = None
            if rows.layer.dynamics == "block":
                copied = rows.copies(jax.vmap(uniform)(now(for_copies[level])), labels, weights[level], scalars)
            counts, old, keys = rows.counts(labels, copied), weights[level], now(for_rows[level])
            if old.are_sticks and old.order is not None:
                concentration = scalars[named("concentration", level)]
                log_rows = jax.vmap(sticks.draw_weights, (0, 0, 0, None))(keys, counts, old.order, concentration)
            else:
                log_rows = jax.vmap(log_dirichlet)(keys, jnp.exp(rows.log_pseudo_counts(old, scalars)) + counts)
            weights[level] = old._replace(log_rows=log_rows)
            sums[level] += (number >= first + sweeps // 2) * jnp.exp(rows.mean_rows(counts, old, scalars))
        return drawn._replace(weights=weights), sums

    def at_prior_mean(rows: Rows, weights: Weights) -> Weights:
        return weights._replace(log_rows=rows.mean_rows(jnp.zeros_like(weights.log_rows), weights, scalars))

    # Sparse rows mix slowly, so each draw starts afresh, and not evenly, which would trap groups in empty clusters.
    start = parameters.weights | {level: at_prior_mean(rows, parameters.weights[level]) for level, rows in own.items()}
    nothing = {level: jnp.zeros_like(parameters.weights[level].log_rows) for level in own}
    drawn, sums = lax.fori_loop(first, first + sweeps, sweep, (parameters._replace(weights=start), nothing))
    means = {level: drawn.weights[level]._replace(log_rows=jax.nn.log_softmax(jnp.log(sums[level]))) for level in own}
    return drawn, drawn._replace(weights=drawn.weights | means)
