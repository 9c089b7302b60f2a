"""k-means on the host, for starts. Gaps (NaN) count in no distance."""

from typing import Any

import numpy as np
from jaxtyping import Float, Int

_FITTED = 5000  # items that the centres are fitted to
_TRIES = 4
_STEPS = 15


def kmeans(
    rng: np.random.Generator, features: Float[np.ndarray, "item feature"], clusters: int
) -> tuple[Int[np.ndarray, " item"], float]:
    """Labels, and how much they lower the sum of squares."""
    seen = np.isfinite(features).astype(float)
    values = np.nan_to_num(features).astype(float)
    values = (values - values.sum(0) / np.maximum(seen.sum(0), 1)) * seen
    some = rng.permutation(len(values))[:_FITTED]
    tried = [_centres(rng, values[some], seen[some], clusters) for _ in range(_TRIES)]
    distances = _distances(values, seen, min(tried, key=lambda c: _distances(values[some], seen[some], c).min(1).sum()))
    return distances.argmin(1), float((values**2).sum() - distances.min(1).sum())


def embed(rng: np.random.Generator, counts: Any, dimensions: int) -> Float[np.ndarray, "item feature"]:
    """Rows of sparse counts as unit vectors, by a randomised singular value decomposition (Halko et al., 2011)."""
    rarity = np.log1p(counts.shape[0] / np.maximum((counts > 0).sum(0), 1))
    table = counts.sqrt() * rarity
    table = table * (1 / np.maximum(np.sqrt((table**2).sum(1)), 1e-9))[:, None]
    basis = rng.normal(size=(table.shape[1], dimensions))
    for _ in range(3):
        basis = np.linalg.qr(table.T @ (table @ basis))[0]
    reduced = table @ basis
    return np.asarray(reduced / np.maximum(np.linalg.norm(reduced, axis=1, keepdims=True), 1e-9))


def _centres(rng: np.random.Generator, values: np.ndarray, seen: np.ndarray, clusters: int) -> np.ndarray:
    """Greedy k-means++ seeds (Arthur and Vassilvitskii, 2007), then Lloyd's steps."""
    centres = values[rng.integers(len(values), size=1)]
    nearest = _distances(values, seen, centres)[:, 0]
    while len(centres) < clusters and nearest.sum() > 1e-9:
        offered = values[rng.choice(len(values), 4, p=nearest / nearest.sum())]
        after = np.minimum(_distances(values, seen, offered), nearest[:, None])
        best = after.sum(0).argmin()
        centres, nearest = np.vstack([centres, offered[best]]), after[:, best]
    for _ in range(_STEPS):
        members = np.eye(len(centres))[_distances(values, seen, centres).argmin(1)].T
        counts = members @ seen
        centres = np.where(counts > 0, members @ values / np.maximum(counts, 1), centres)
    return centres


def _distances(values: np.ndarray, seen: np.ndarray, centres: np.ndarray) -> Float[np.ndarray, "item centre"]:
    return np.maximum((values**2).sum(1, keepdims=True) - 2 * values @ centres.T + seen @ centres.T**2, 0)
