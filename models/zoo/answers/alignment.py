"""One numbering of a level's labels for all draws, since labels switch between draws and chains."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float, Int

SIZEABLE = 0.01  # a cluster's share of its level
_APART = 0.15  # the share of units on which two chains must differ, beyond chance, to disagree


class Alignment(NamedTuple):
    order: Int[np.ndarray, "chain draw label"]  # each draw's own number for each common label
    agreeing: Bool[np.ndarray, " chain"]  # with the best one
    shares: Float[np.ndarray, " label"]


def align(labels: Int[np.ndarray, "chain draw unit"], size: int, best: int, fixed: bool) -> Alignment:
    """Match each draw to the best chain, and number the labels from the largest down. Fixed ones keep their numbers."""
    from scipy.optimize import linear_sum_assignment
    from scipy.sparse import csr_array

    chains, draws, units = labels.shape
    order = np.tile(np.arange(size), (chains, draws, 1))

    def votes(chain: int) -> Float[np.ndarray, "unit label"]:
        common = np.take_along_axis(np.argsort(order[chain]), labels[chain], 1)
        return (
            np.bincount((np.arange(units) * size + common).ravel(), minlength=units * size).reshape(units, size) / draws
        )

    reference = np.eye(size)[labels[best, -1]]
    for _ in range(0 if fixed else 2):
        for chain, draw in np.ndindex(chains, draws):
            members = csr_array((np.ones(units), (labels[chain, draw], np.arange(units))), shape=(size, units))
            order[chain, draw] = linear_sum_assignment((members @ reference).T, maximize=True)[1]
        reference = votes(best)

    def distance(ours: np.ndarray, theirs: np.ndarray) -> float:
        """Half the squared distance between label probabilities, less what finitely many draws add to it."""
        noise = (2 * units - (ours**2).sum() - (theirs**2).sum()) / max(draws - 1, 1)
        return float(((ours - theirs) ** 2).sum() - noise) / (2 * units)

    reference = votes(best)
    agreeing = np.array([distance(votes(chain), reference) < _APART for chain in range(chains)])
    return by_size(
        order, agreeing, np.mean([votes(chain) for chain in range(chains) if agreeing[chain]], axis=0), fixed
    )


def by_size(
    order: Int[np.ndarray, "chain draw label"],
    agreeing: Bool[np.ndarray, " chain"],
    probabilities: Float[np.ndarray, "unit label"],
    fixed: bool,
) -> Alignment:
    """A cluster's size counts the units whose likeliest label it is, so one that comes and goes has none."""
    size = order.shape[-1]
    shares = np.bincount(probabilities.argmax(1), minlength=size) / max(len(probabilities), 1)
    ranked = np.arange(size) if fixed else np.lexsort((-probabilities.sum(0), -shares))
    return Alignment(order[..., ranked], agreeing, shares[ranked])
