"""Starts for EM. Each cluster begins near one instance, and those are spread out as in k-means++."""

from typing import Any

import jax
import numpy as np
from jaxtyping import Bool, Float

from ...driver.draws import Arrays
from .arrays import from_arrays, padded_to
from .aspects import Aspects
from .layout import Batch, Instances
from .mixtures import Clusters
from .target import Target

_CANDIDATES = 1000  # instances
_TRIALS = 3  # for each seed, of which the one that brings most instances closer is kept
_LACKING = -50.0  # the log mass of a feature that an epoch lacks, which keeps the first objective finite


def starts(target: Target, batch: Batch, seed: int, restarts: int, init: Arrays | None) -> list[Any]:
    """EM's restarts, in two halves where that can be, which run side by side."""
    shape = len(batch.slotless), restarts, target.clusters
    if init is not None:
        start = jax.tree.map(lambda x: np.repeat(np.asarray(x), restarts, 1), from_arrays(batch, init))
    else:
        epochs = enumerate(target.distinct, target.first)
        topics = [seeded_topics(np.random.default_rng([seed, t]), x, restarts, target.clusters) for t, x in epochs]
        is_used = _is_used(target, batch)
        log_topics = np.full((len(is_used), *shape[1:]), _LACKING)
        log_topics[is_used] = np.log(np.concatenate(topics))
        log_topics = padded_to(log_topics, len(batch.owner))
        start = np.full(shape, -np.log(target.clusters)), log_topics, np.full(shape, _LACKING)
    halves = [Clusters(*parts) for parts in zip(*(np.split(x, 2 - restarts % 2, 1) for x in start), strict=True)]
    if not target.aspects:
        return jax.device_put(halves)
    even: Any = np.full((*batch.chunks.problem.shape, *halves[0].log_weights.shape[1:]), 1 / target.clusters)
    return jax.device_put([Aspects(clusters, even) for clusters in halves])


def _is_used(target: Target, batch: Batch) -> Bool[np.ndarray, " slot"]:
    """Of the slots that are no padding. Some may serve only other processes' instances."""
    is_used = np.zeros((len(target.distinct), target.features), bool)
    for row, epoch in zip(is_used, target.distinct, strict=True):
        row[epoch.counts.indices] = True
    is_real = batch.owner < len(is_used)
    return is_used[batch.owner[is_real], batch.feature[is_real]]


def seeded_topics(
    rng: np.random.Generator, problem: Instances, restarts: int, clusters: int
) -> Float[np.ndarray, "used restart cluster"]:
    """Over the features that the problem uses, all positive."""
    counts = problem.counts[:, np.unique(problem.counts.indices)]
    copies = problem.copies
    if not counts.nnz:
        return np.zeros((0, restarts, clusters))
    mean = copies @ counts / (copies @ counts).sum()
    full = np.flatnonzero(np.diff(counts.indptr))
    if len(full) > _CANDIDATES:
        full = rng.choice(full, _CANDIDATES, p=copies[full] / copies[full].sum())
        copies = np.ones(len(copies))
    rows = counts[full]
    copies = copies[full]
    profiles = rows.multiply(1 / rows.sum(1)[:, None]).tocsr()
    apart = np.maximum(1 - (profiles.sqrt() @ profiles.sqrt().T).toarray(), 0)  # Hellinger's distance, squared

    nearest = np.ones((restarts, len(full)))
    seeds = []
    for _ in range(clusters):
        cumulative = np.cumsum(copies * nearest + 1e-12, axis=1)
        trials = (cumulative[:, None] < rng.random((restarts, _TRIALS, 1)) * cumulative[:, None, -1:]).sum(-1)
        closer = np.minimum(nearest[:, None], apart[trials])
        best = np.arange(restarts), (closer @ copies).argmin(1)
        nearest = closer[best]
        seeds.append(trials[best])
    seeded = profiles[np.stack(seeds, 1).ravel()].toarray().T.reshape(-1, restarts, clusters)
    topics = seeded + mean[:, None, None] * rng.uniform(0.5, 1.5, seeded.shape)
    return topics / topics.sum(0)
