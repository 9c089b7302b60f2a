"""PLSA (Hofmann, 1999) by EM: each instance has its own shares of the clusters, and each token its own label."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.scipy.special import xlogy
from jaxtyping import Array, Float, PRNGKeyArray

from ...driver.runner import Info
from ...primitives import across
from ...primitives.scatters import add_at, segment_sum
from .layout import Batch, Chunk, distinct
from .mixtures import Clusters, Smoothing, Totals, maximised, traced

_FOLDING_STEPS = 200


class Aspects(NamedTuple):
    clusters: Clusters  # whose weights are the mean shares
    shares: Float[Array, "chunk member restart cluster"]


@dataclass(frozen=True)
class AspectEM:
    def step(self, key: PRNGKeyArray, state: Aspects, data: Batch, smoothing: Smoothing) -> tuple[Aspects, Info]:
        topics = jnp.exp(state.clusters.log_topics)

        def add(totals: Totals, inputs: tuple[Chunk, Array]) -> tuple[Totals, Array]:
            chunk, shares = inputs
            joint = shares[chunk.member] * topics[chunk.slot]
            chance = joint.sum(-1, keepdims=True) + 1e-30
            counts = chunk.tokens[:, None, None] * (joint / chance)
            terms = segment_sum(chunk.tokens[:, None, None] * jnp.log(chance), chunk.member, len(shares))
            used = segment_sum(counts, chunk.member, len(shares)) + smoothing.weights
            shares = jnp.where(used.sum(-1, keepdims=True) > 0, used / used.sum(-1, keepdims=True), shares)
            return totals.plus(chunk, shares, counts, terms[..., 0]), shares

        totals, shares = lax.scan(add, Totals.empty(state.clusters), (data.chunks, state.shares))
        totals = across.total(totals)
        of_topics = smoothing._replace(weights=0)  # the weights' prior is on each instance's shares
        info = traced(state.clusters, totals, data, of_topics)
        log_priors = data.chunks.copies[..., None] * xlogy(smoothing.weights, state.shares).sum(-1)
        is_first = across.earlier(jnp.ones((), int)) == 0  # every device has the other terms, and one adds them
        objective = add_at(jnp.where(is_first, info.traced["objective"], 0), data.chunks.problem, log_priors)
        info.traced["objective"] = across.total(objective)
        return Aspects(maximised(state.clusters, totals, data, of_topics), shares), info


def folded_shares(
    counts: Any, topics: Float[np.ndarray, "cluster feature"], pseudo: float = 0
) -> Float[np.ndarray, "instance cluster"]:
    """Each instance's likeliest shares of fixed topics, with a `pseudo` count for each.

    The problem is concave, so the start does not matter.
    """
    (rows, _), place = distinct(counts)
    row = np.repeat(np.arange(rows.shape[0]), np.diff(rows.indptr))
    by_cell = topics.T[rows.indices] + 1e-300
    shares = np.full((rows.shape[0], len(topics)), 1 / len(topics))
    ratios = rows.astype(float)
    for _ in range(_FOLDING_STEPS):
        ratios.data = rows.data / np.einsum("ck,ck->c", shares[row], by_cell)
        shares = shares * (ratios @ topics.T) + pseudo + 1e-12
        shares /= shares.sum(1, keepdims=True)
    return shares[place]
