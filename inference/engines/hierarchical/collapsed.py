"""A pass of Gibbs steps on single labels, with the Gaussians summed out (Neal, 2000, algorithm 3).

A drawn component fits its own few points too well for any to leave, and a draw from the prior fits none. So small
clusters come and go only here. The pass is under a surrogate, and is accepted as a whole (Liu, 2001, section 9.4).
"""

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Float, Int, PRNGKeyArray

from ...families.predictive import Points, Posteriors, Predictive
from ...primitives.devices import step_by_step
from ...primitives.uniform import uniform
from .layout import Data
from .state import Mixture, MixtureState

_VISITS = 512  # in a pass; the surrogate's errors add up over them


def reseat(
    key: PRNGKeyArray, mixture: Mixture, data: Data, state: MixtureState, predictive: Predictive, points: Points
) -> Int[Array, " point"]:
    """Some points in a random order, which makes the pass reversible, given the weights and the labels above."""
    k_order, k_noise, k_test = jax.random.split(key, 3)
    labels = state.labels[0]
    order = jnp.argsort(uniform(k_order, labels.shape) + ~data.observed)
    count = data.observed.sum()
    entry = data.nesting.entry(mixture.structure, mixture.structure.layers[0].sharing, state.labels, 0)
    log_weights = state.parameters.weights[0].log_rows[tuple(index[order[:_VISITS]] for index in entry)]
    noisy = log_weights - jnp.log(-jnp.log(uniform(k_noise, log_weights.shape)))  # whose greatest is a draw
    in_order = jax.tree.map(lambda x: x[order], points)
    drawn, surrogate_gain = step_by_step(lambda: _pass(predictive, in_order, labels[order], count, noisy))
    proposed = labels.at[order].set(drawn, unique_indices=True)

    def log_marginals(labels: Int[Array, " point"]) -> Float[Array, " atom"]:
        statistics = mixture.statistics(data, state._replace(labels=(labels, *state.labels[1:])))
        return mixture.family.log_marginal(statistics, state.parameters.scalars)

    after, before = lax.map(log_marginals, jnp.stack([proposed, labels]))
    return jnp.where(jnp.log(uniform(k_test)) < (after - before).sum() - surrogate_gain, proposed, labels)


def _pass(
    predictive: Predictive,
    points: Points,
    labels: Int[Array, " point"],
    count: Int[Array, ""],
    noisy_weights: Float[Array, "visit label"],
) -> tuple[Int[Array, " point"], Float[Array, ""]]:
    """The new labels, and what they gain in the surrogate's log marginal likelihood."""

    def at(i: Array) -> Points:
        return jax.tree.map(lambda x: x[i], points)

    def seat(i: Array, posteriors: Posteriors) -> Posteriors:
        return posteriors.having(labels[i], predictive.changed(posteriors.of(labels[i]), at(i), 1))

    def visit(i: Array, carry: tuple[Posteriors, Array, Array]) -> tuple[Posteriors, Array, Array]:
        posteriors, drawn, gain = carry
        old = labels[i]
        before = posteriors.of(old)
        posteriors = posteriors.having(old, predictive.changed(before, at(i), -1))
        log_densities = predictive.log_densities(posteriors, at(i))
        new = (log_densities + noisy_weights[i]).argmax()
        joined = predictive.changed(posteriors.of(new), at(i), 1).unless(new == old, before)
        gain += log_densities[new] - log_densities[old]
        return posteriors.having(new, joined), lax.dynamic_update_index_in_dim(drawn, new, i, 0), gain

    visits, clusters = noisy_weights.shape
    posteriors = lax.fori_loop(0, count, seat, predictive.empty(points, clusters))
    return lax.fori_loop(0, jnp.minimum(count, visits), visit, (posteriors, labels, jnp.zeros(())))[1:]
