"""Multinomial mixtures by EM, and the sums over instances that every kernel here shares."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import lax
from jax.nn import logsumexp
from jaxtyping import Array, Float, PRNGKeyArray

from ...driver.runner import Info
from ...primitives import across
from ...primitives.scatters import add_at, segment_sum
from ...primitives.special import LOG_ZERO
from .layout import Batch, Chunk

ByProblem = Float[Array, "problem restart cluster"]
BySlot = Float[Array, "slot restart cluster"]


class Clusters(NamedTuple):
    log_weights: ByProblem
    log_topics: BySlot
    log_slotless: ByProblem  # of each feature that has no slot


class Smoothing(NamedTuple):
    """The Dirichlet priors' pseudo-counts, less 1."""

    weights: float
    topics: float


class Totals(NamedTuple):
    instances: ByProblem
    counts: BySlot
    log_likelihood: Float[Array, "problem restart"]

    @classmethod
    def empty(cls, like: Clusters) -> "Totals":
        return cls(*map(jnp.zeros_like, (like.log_weights, like.log_topics, like.log_weights[..., 0])))

    def plus(self, chunk: Chunk, shares: Array, counts: Array, log_likelihood: Array) -> "Totals":
        """`counts` are by cell, and the others by instance."""
        copies = chunk.copies[:, None, None]
        return Totals(
            add_at(self.instances, chunk.problem, copies * shares),
            add_at(self.counts, chunk.slot, copies[chunk.member] * counts),
            # Summed in the chunk first, which loses fewer digits.
            self.log_likelihood + segment_sum(copies[..., 0] * log_likelihood, chunk.problem, len(self.instances)),
        )


@dataclass(frozen=True)
class MixtureEM:
    """The traces are those of the parameters that a step starts from."""

    def step(self, key: PRNGKeyArray, state: Clusters, data: Batch, smoothing: Smoothing) -> tuple[Clusters, Info]:
        totals = assign(state, data, lambda _, log_shares: jnp.exp(log_shares))
        return maximised(state, totals, data, smoothing), traced(state, totals, data, smoothing)


def maximised(state: Clusters, totals: Totals, data: Batch, smoothing: Smoothing) -> Clusters:
    """A cluster that holds nothing, and has no smoothing, stays as it is."""

    def log_share(part: Array | float, whole: Array, old: Array) -> Array:
        return jnp.where(whole > 0, jnp.maximum(jnp.log(part / whole), LOG_ZERO), old)

    mass = segment_sum(totals.counts, data.owner, len(data.slotless)) + data.features * smoothing.topics
    instances = totals.instances + smoothing.weights
    return Clusters(
        log_share(instances, instances.sum(-1, keepdims=True), state.log_weights),
        log_share(totals.counts + smoothing.topics, mass[data.owner], state.log_topics),
        log_share(smoothing.topics, mass, state.log_slotless),
    )


def traced(state: Clusters, totals: Totals, data: Batch, smoothing: Smoothing) -> Info:
    logs = segment_sum(state.log_topics.sum(-1), data.owner, len(data.slotless))
    logs += data.slotless[:, None] * state.log_slotless.sum(-1)
    log_prior = smoothing.topics * logs + smoothing.weights * state.log_weights.sum(-1)
    return Info({"objective": totals.log_likelihood + log_prior, "log_likelihood": totals.log_likelihood}, {})


def assign(state: Clusters, data: Batch, share_out: Callable[[Array, Array], Array]) -> Totals:
    def add(totals: Totals, inputs: tuple[Array, Chunk]) -> tuple[Totals, None]:
        number, chunk = inputs
        count = chunk.tokens[:, None, None]
        scores = segment_sum(count * state.log_topics[chunk.slot], chunk.member, len(chunk.problem))
        scores += state.log_weights[chunk.problem]
        shares = share_out(number, jax.nn.log_softmax(scores))
        return totals.plus(chunk, shares, count * shares[chunk.member], logsumexp(scores, -1)), None

    return across.total(lax.scan(add, Totals.empty(state), (data.chunks.numbers, data.chunks))[0])
