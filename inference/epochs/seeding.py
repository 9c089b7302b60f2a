"""Starts for EM. Each cluster begins near one instance, and those are spread out as in k-means++."""

import numpy as np
from jaxtyping import Float

from .layout import Problem

_CANDIDATES = 1000  # instances
_TRIALS = 3  # for each seed, of which the one that brings most instances closer is kept


def seeded_topics(
    rng: np.random.Generator, problem: Problem, restarts: int, clusters: int
) -> Float[np.ndarray, "used restart cluster"]:
    """Over the features that the problem uses, all positive."""
    counts, copies = problem.counts[:, np.unique(problem.counts.indices)], problem.copies
    if not counts.nnz:
        return np.zeros((0, restarts, clusters))
    mean, full = copies @ counts / (copies @ counts).sum(), np.flatnonzero(np.diff(counts.indptr))
    if len(full) > _CANDIDATES:
        full, copies = rng.choice(full, _CANDIDATES, p=copies[full] / copies[full].sum()), np.ones(len(copies))
    rows, copies = counts[full], copies[full]
    profiles = rows.multiply(1 / rows.sum(1)[:, None]).tocsr()
    apart = np.maximum(1 - (profiles.sqrt() @ profiles.sqrt().T).toarray(), 0)  # Hellinger's distance, squared

    nearest, seeds = np.ones((restarts, len(full))), []
    for _ in range(clusters):
        cumulative = np.cumsum(copies * nearest + 1e-12, axis=1)
        trials = (cumulative[:, None] < rng.random((restarts, _TRIALS, 1)) * cumulative[:, None, -1:]).sum(-1)
        closer = np.minimum(nearest[:, None], apart[trials])
        best = np.arange(restarts), (closer @ copies).argmin(1)
        nearest = closer[best]
        seeds.append(trials[best])
    own = profiles[np.stack(seeds, 1).ravel()].toarray().T.reshape(-1, restarts, clusters)
    topics = own + mean[:, None, None] * rng.uniform(0.5, 1.5, own.shape)
    return topics / topics.sum(0)
