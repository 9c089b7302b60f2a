"""The blocked Gibbs sweep, for mixtures and for PLSA. It needs every feature, and no row with copies."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Float, PRNGKeyArray

from ...driver.runner import Info
from ...families.words import CONCENTRATION
from ...primitives import across
from ...primitives.draws import choose, log_dirichlet, log_gamma
from ...primitives.scalars import Prior, Scalar, learnt, redraw
from ...primitives.scatters import add_at, segment_sum
from ...primitives.special import LOG_ZERO, log_rising
from ...primitives.uniform import uniform
from .layout import Batch, Chunk
from .mixtures import BySlot, Clusters, Totals, assign


class State(NamedTuple):
    scalars: dict[str, Scalar]
    clusters: Clusters
    log_shares: Float[Array, "chunk member 1 cluster"] | None = None  # PLSA's, whose mean the clusters' weights are


@dataclass(frozen=True)
class Gibbs:
    def step(self, key: PRNGKeyArray, state: State, data: Batch, priors: dict[str, Prior]) -> tuple[State, Info]:
        k_labels, k_weights, k_topics = jax.random.split(key, 3)
        if state.log_shares is None:
            totals = _label_instances(k_labels, state.clusters, data)
            uses = totals.instances
        else:
            totals, uses = _label_tokens(k_labels, state.clusters, state.log_shares, data)

        # Each pseudo-count is drawn with the Dirichlet variables that it governs summed out.
        tokens = segment_sum(totals.counts, data.owner, len(data.slotless))
        of_uses = partial(_log_marginal, uses, uses.sum(-1), uses.shape[-1])
        marginals: dict[str, Callable[[Scalar], Scalar]] = {
            "concentration": lambda pseudo: across.total(of_uses(pseudo), if_group=state.log_shares),
            CONCENTRATION: partial(_log_marginal, totals.counts, tokens, data.features),
        }
        scalars = {
            name: redraw(jax.random.fold_in(key, 3 + i), state.scalars[name], priors[name], marginal)
            for i, (name, marginal) in enumerate(marginals.items())
        }

        k_weights = across.on_this_device(k_weights, if_group=state.log_shares)
        log_weights = log_dirichlet(k_weights, scalars["concentration"] + uses)
        log_gammas = log_gamma(k_topics, scalars[CONCENTRATION] + totals.counts)
        clusters = state.clusters._replace(log_topics=_normalised(log_gammas, data))
        info = Info(learnt(scalars, priors) | {"log_likelihood": totals.log_likelihood.sum()}, {})
        if state.log_shares is None:
            return State(scalars, clusters._replace(log_weights=log_weights)), info
        shares = add_at(
            0 * totals.instances, data.chunks.problem, data.chunks.copies[..., None, None] * jnp.exp(log_weights)
        )
        log_means = jax.nn.log_softmax(jnp.log(across.total(shares) + 1e-30))
        return State(scalars, clusters._replace(log_weights=log_means), log_weights), info


def _label_instances(key: PRNGKeyArray, clusters: Clusters, data: Batch) -> Totals:
    def draw(number: Array, log_shares: Array) -> Array:
        quantile = uniform(jax.random.fold_in(key, number), log_shares.shape[:-1])
        return jax.nn.one_hot(choose(quantile, log_shares), log_shares.shape[-1])

    return assign(clusters, data, draw)


def _label_tokens(
    key: PRNGKeyArray, clusters: Clusters, log_shares: Float[Array, "chunk member 1 cluster"], data: Batch
) -> tuple[Totals, Float[Array, "chunk member 1 cluster"]]:
    """A feature's copies in an instance are shared out at once. Also gives each instance's uses of the clusters."""

    def add(totals: Totals, inputs: tuple[Array, Chunk, Array]) -> tuple[Totals, Array]:
        number, chunk, log_shares = inputs
        joint = log_shares[chunk.member] + clusters.log_topics[chunk.slot]
        counts = jax.random.multinomial(jax.random.fold_in(key, number), chunk.tokens[:, None], jax.nn.softmax(joint))
        terms = segment_sum(chunk.tokens[:, None] * jax.nn.logsumexp(joint, -1), chunk.member, len(log_shares))
        uses = segment_sum(counts, chunk.member, len(log_shares))
        return totals.plus(chunk, uses, counts, terms), uses

    totals, uses = lax.scan(add, Totals.empty(clusters), (data.chunks.numbers, data.chunks, log_shares))
    return across.total(totals), uses


def _log_marginal(counts: Array, totals: Array, size: Array | int, pseudo: Scalar) -> Scalar:
    """Of rows of so many counts, each under a symmetric Dirichlet."""
    return log_rising(pseudo, counts).sum() - log_rising(size * pseudo, totals).sum()


def _normalised(log_gammas: BySlot, data: Batch) -> BySlot:
    """Within each topic. A topic with no tokens and a small pseudo-count would underflow, so its top is taken out."""
    top = jax.ops.segment_max(log_gammas, data.owner, len(data.slotless))[data.owner]
    logs = log_gammas - jnp.where(top < -20, top, 0)
    return jnp.maximum(logs - jnp.log(segment_sum(jnp.exp(logs), data.owner, len(data.slotless)))[data.owner], LOG_ZERO)
