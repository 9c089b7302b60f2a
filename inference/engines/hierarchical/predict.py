"""What one draw of the parameters says about some data, fitted or new."""

from dataclasses import replace
from typing import Any

import jax
import jax.numpy as jnp
from jax import lax
from jax.nn import logsumexp
from jaxtyping import Array, ArrayLike, Float, Int

from ...driver.compiling import compiled
from ...families.family import Family, own_name
from ...primitives.devices import apart
from ...primitives.evidence import Evidence, Scaled, in_chunks
from ...primitives.scatters import segment_sum
from ...primitives.vectors import row_sums, rows_at, whole_vectors
from .group_keys import GroupKeys
from .independent import FLOOR
from .layout import Data, Labels
from .state import Mixture, Parameters

_REFITS = 10
_IN_CACHE = 32_768  # probabilities of a chunk of tokens
_DRAWS = 40  # that a fit keeps by default


@compiled(0, calls=_DRAWS)
def smoothed(mixture: Mixture, data: Data, parameters: Parameters) -> dict[int, Float[Array, "_unit _label"]]:
    return mixture.label_posterior(data, parameters).marginals()


@compiled(calls=_DRAWS)
def mean_topic_shares(
    log_weights: Float[ArrayLike, "draw group topic"],
    log_topics: Float[ArrayLike, "draw topic word"],
    group: Int[ArrayLike, " token"],
    word: Int[Array, " token"],
) -> Float[Array, "token topic"]:
    """For a topic model, the mean of `smoothed` over aligned draws. No draw's own table of tokens is made."""
    draws, _, topics = jnp.shape(log_weights)
    weights = apart(whole_vectors(jnp.exp(log_weights) + FLOOR))
    with_missing = jnp.pad(jnp.asarray(log_topics), ((0, 0), (0, 0), (0, 1)))
    chances = lax.map(lambda logs: whole_vectors(Scaled.along_units(logs).relative), with_missing)

    def mean(chunk: tuple[Array, Array]) -> Array:
        def add(draw: Array, sums: Array) -> Array:
            rows = apart((draw * weights.shape[1] + chunk[0], draw * chances.shape[1] + chunk[1]))
            joint = apart(rows_at(lax.collapse(weights, 0, 2), rows[0]) * rows_at(lax.collapse(chances, 0, 2), rows[1]))
            return apart(sums + joint * apart(1 / row_sums(joint))[:, None])

        return lax.fori_loop(0, draws, add, jnp.zeros((len(chunk[0]), weights.shape[2])))[:, :topics] / draws

    return in_chunks(mean, (group, word), _IN_CACHE // weights.shape[2])


@compiled(0, calls=_DRAWS)
def with_prior_rows(mixture: Mixture, data: Data, parameters: Parameters) -> Parameters:
    """A group with no datapoints gets its weights' prior mean, in place of a draw from that prior."""
    rows = mixture.rows(data)[0]
    weights = parameters.weights[0]
    group = data.nesting.ancestor(0, rows.layer.sharing.group)
    is_empty = segment_sum(data.observed, group, len(weights.log_rows)) == 0
    means = rows.mean_rows(jnp.zeros_like(weights.log_rows), weights, parameters.scalars)
    log_rows = jnp.where(jnp.expand_dims(is_empty, range(1, means.ndim)), means, weights.log_rows)
    return parameters._replace(weights=parameters.weights | {0: weights._replace(log_rows=log_rows)})


@compiled(0, calls=_DRAWS)
def filtered(mixture: Mixture, data: Data, parameters: Parameters) -> dict[int, Float[Array, "_unit _label"]]:
    return mixture.label_posterior(data, parameters).filtered()


@compiled(0)
def best_path(mixture: Mixture, data: Data, parameters: Parameters) -> Labels:
    return mixture.label_posterior(data, parameters).draw(None)[0]


@compiled(0)
def best_path_through(
    mixture: Mixture, data: Data, parameters: Parameters, logs: Float[ArrayLike, "point label"]
) -> Int[Array, " point"]:
    """With these log likelihoods in place of the components'."""
    posterior = replace(mixture.label_posterior(data, parameters), evidence=Evidence.of_logs(jnp.asarray(logs)))
    return posterior.draw(None)[0][0]


@compiled(0)
def drawn(mixture: Mixture, data: Data, parameters: Parameters, seed: int) -> Labels:
    posterior = mixture.label_posterior(data, parameters)
    return posterior.draw(posterior.quantiles(GroupKeys(jax.random.key(seed), data.nesting)))[0]


@compiled(0, calls=_DRAWS)
def log_evidence(mixture: Mixture, data: Data, parameters: Parameters) -> Float[Array, " unit"]:
    """In terms. For a structure that is one chain, each is a point's log density given those before it."""
    # With the cost of rounding it would not be a density.
    unrounded = {name: x for name, x in parameters.scalars.items() if own_name(name) != "rounding"}
    return mixture.label_posterior(data, parameters._replace(scalars=unrounded)).log_evidence()


@compiled(0)
def mean_components(
    mixture: Mixture, data: Data, parameters: Parameters, shares: Float[ArrayLike, "point atom"]
) -> Any:
    """Posterior means, given each point's shares of the components. `parameters` serve to fill the gaps."""
    family = mixture.family
    shares = jnp.asarray(shares)
    if (owner := mixture.owner(data)) is None:
        return family.mean(family.expected_statistics(parameters.components, data.values, shares), parameters.scalars)

    # Where groups own the components, each point counts in its likeliest, and its gaps are drawn in turn.
    component = owner * mixture.atoms + shares.argmax(1)

    def refit(number: Array, components: Any) -> Any:
        completed = family.completed(jax.random.key(number), components, data.values, component)
        statistics = family.statistics(
            data.values if completed is None else completed, component, mixture.components(data)
        )
        return family.mean(statistics, parameters.scalars)

    return lax.fori_loop(0, _REFITS, refit, parameters.components)


@compiled(0, 3, calls=_DRAWS)
def predictions(
    mixture: Mixture,
    data: Data,
    parameters: Parameters,
    family: Family,
    hidden: Any,
    point: Int[Array, " hidden"],
    shares: Float[Array, "point atom"],
) -> Float[Array, " hidden"]:
    """The log density of each hidden value, which `family` reads and which belongs to `point`."""
    owner = mixture.owner(data)
    evidence = family.evidence(parameters.components, hidden, (mixture.atoms,), None if owner is None else owner[point])
    if data.allowed is not None:
        evidence = evidence.restricted(
            lambda flags: flags, data.allowed[data.nesting.ancestor(0, mixture.structure.top)[point]]
        )
    relative, log_scale = evidence.whole()
    return logsumexp(jnp.log(jnp.maximum(shares[point], 1e-37)) + jnp.log(relative), axis=1) + log_scale
