"""Gaussians that make one mode are one cluster.

A mixture covers a skewed or heavy-tailed cluster with several Gaussians. They are fused, in each draw, while the
density between two groups of them has no valley. This is the ridgeline ratio of Hennig (2010), but along Fisher's
discriminant, and with each group's own Gaussians in place of one.
"""

import numpy as np
from jaxtyping import Bool, Float, Int

_GRID = np.linspace(0, 1, 25)  # from one group's mean to the other's

Means = Float[np.ndarray, "component value"]
Covariances = Float[np.ndarray, "component value value"]
Members = Bool[np.ndarray, "group component"]


def fused_by_mode(
    sizes: Float[np.ndarray, " component"], means: Means, covariances: Covariances, valley: float
) -> Int[np.ndarray, " component"]:
    """For each component, the largest of its mode. A `valley` falls below that share of the lower peak."""
    used = np.argsort(-sizes, stable=True)[: np.count_nonzero(sizes)]
    gaussians = sizes[used], means[used], covariances[used]
    members = np.eye(len(used), dtype=bool)
    floors = np.zeros(members.shape)
    first, second = np.triu_indices(len(used), 1)
    floors[first, second] = _floors(*gaussians, members[first], members[second])
    while floors.max(initial=0) >= valley:
        kept, lost = np.unravel_index(floors.argmax(), floors.shape)
        members[kept] |= members[lost]
        members[lost] = False
        floors[lost] = floors[:, lost] = 0
        others = np.setdiff1d(np.flatnonzero(members.any(1)), kept)
        found = _floors(*gaussians, members[np.full(len(others), kept)], members[others])
        floors[np.minimum(kept, others), np.maximum(kept, others)] = found
    into = np.arange(len(sizes))
    into[used] = used[members.argmax(0)]
    return into


def pooled(
    sizes: Float[np.ndarray, " component"], means: Means, covariances: Covariances, members: Members
) -> tuple[Means, Covariances]:
    """The mean and the covariance of each group's mixture."""
    shares = members * sizes / (members @ sizes)[:, None]
    centres = shares @ means
    offsets = means - centres[:, None]
    return centres, np.tensordot(shares, covariances, 1) + (shares[..., None] * offsets).mT @ offsets


def _floors(
    sizes: Float[np.ndarray, " component"], means: Means, covariances: Covariances, ours: Members, theirs: Members
) -> Float[np.ndarray, " group"]:
    """For pairs of groups: the least density between them, over the lower of the peaks to either side of it."""
    (start, our_spread), (end, their_spread) = (pooled(sizes, means, covariances, x) for x in (ours, theirs))
    direction = np.linalg.solve(our_spread + their_spread, (end - start)[..., None])[..., 0]
    length = ((end - start) * direction).sum(1)
    places = (start * direction).sum(1)[:, None] + length[:, None] * _GRID
    variances = ((direction @ covariances) * direction).sum(2).T[:, None] + 1e-300
    squares = (places[..., None] - (direction @ means.T)[:, None]) ** 2 / variances
    heights = ((ours | theirs) * sizes)[:, None] / np.sqrt(variances)
    density = (heights * np.exp(-squares / 2)).sum(2) + 1e-300
    peaks = np.minimum(np.maximum.accumulate(density, 1), np.maximum.accumulate(density[:, ::-1], 1)[:, ::-1])
    return (density / peaks).min(1) + 1e-3 * np.exp(-length / 8)  # of pairs with no valley, the nearest go first
