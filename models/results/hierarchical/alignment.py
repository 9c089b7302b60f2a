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


def align(
    labels: Int[np.ndarray, "chain draw unit"], kinds: Int[np.ndarray, " label"], best: int, pools: bool = False
) -> Alignment:
    """Match each draw to the best chain, and number the labels from the largest down. Only those of a kind switch.

    A chain that differs from the best is left out, unless this `pools` them all.
    """
    draws = labels.shape[1]
    reference = np.eye(len(kinds))[labels[best, -1]]
    for _ in range(2):
        order = matched_to(reference, labels, kinds)
        reference = votes(labels[best], order[best])

    by_chain = np.array(list(map(votes, labels, order)))
    agreeing = np.array([pools or distance(own, reference, draws) < _APART for own in by_chain])
    return by_size(order, agreeing, by_chain[agreeing].mean(0), kinds)


def matched_to(
    reference: Float[np.ndarray, "unit label"],
    labels: Int[np.ndarray, "chain draw unit"],
    kinds: Int[np.ndarray, " label"],
) -> Int[np.ndarray, "chain draw label"]:
    """Each draw's own number for each of the reference's labels."""
    from scipy.optimize import linear_sum_assignment
    from scipy.sparse import csr_array

    units, size = reference.shape
    order = np.zeros((*labels.shape[:2], size), int)
    for draw in np.ndindex(labels.shape[:2]):
        members = csr_array((np.ones(units), (labels[draw], np.arange(units))), shape=(size, units))
        overlap = np.where(kinds == kinds[:, None], (members @ reference).T, -np.inf)
        order[draw] = linear_sum_assignment(overlap, maximize=True)[1]
    return order


def votes(
    labels: Int[np.ndarray, "draw unit"], order: Int[np.ndarray, "draw label"]
) -> Float[np.ndarray, "unit label"]:
    """How often one chain gives each unit each common label."""
    draws, units = labels.shape
    size = order.shape[1]
    common = np.take_along_axis(np.argsort(order), labels, 1)
    return np.bincount((np.arange(units) * size + common).ravel(), minlength=units * size).reshape(units, size) / draws


def tallied(labels: Int[np.ndarray, "chain draw unit"], size: int) -> Int[np.ndarray, "chain draw label"]:
    return np.apply_along_axis(np.bincount, -1, labels, minlength=size)


def distance(ours: Float[np.ndarray, "unit label"], theirs: Float[np.ndarray, "unit label"], draws: int) -> float:
    """Half the mean squared distance between two chains' votes, less what finitely many draws add to it."""
    units = len(ours)
    noise = (2 * units - (ours**2).sum() - (theirs**2).sum()) / max(draws - 1, 1)
    return float(((ours - theirs) ** 2).sum() - noise) / (2 * units)


def by_size(
    order: Int[np.ndarray, "chain draw label"],
    agreeing: Bool[np.ndarray, " chain"],
    probabilities: Float[np.ndarray, "unit label"],
    kinds: Int[np.ndarray, " label"],
) -> Alignment:
    """A cluster's size counts the units whose likeliest label it is, so one that comes and goes has none."""
    size = order.shape[-1]
    shares = np.bincount(probabilities.argmax(1), minlength=size) / max(len(probabilities), 1)
    ranked = np.zeros(size, int)
    ranked[np.argsort(kinds, stable=True)] = np.lexsort((-probabilities.sum(0), -shares, kinds))
    return Alignment(order[..., ranked], agreeing, shares[ranked])


def match_within(
    group: Int[np.ndarray, " unit"], reference: Float[np.ndarray, "unit label"], drawn: Float[np.ndarray, "unit label"]
) -> Int[np.ndarray, "group label"]:
    """Where each group has its own clusters: the number in `own` for each label of `reference`."""
    from scipy.optimize import linear_sum_assignment

    edges = np.flatnonzero(np.diff(group)) + 1
    pairs = zip(np.split(reference, edges), np.split(drawn, edges), strict=True)
    return np.array([linear_sum_assignment(ours.T @ theirs, maximize=True)[1] for ours, theirs in pairs])


def by_size_within(
    group: Int[np.ndarray, " unit"], probabilities: Float[np.ndarray, "unit label"]
) -> Int[np.ndarray, "group label"]:
    mass = np.add.reduceat(probabilities, np.flatnonzero(np.diff(group, prepend=-1)))
    return np.lexsort((-mass, -sizes_within(group, probabilities)))


def sizes_within(
    group: Int[np.ndarray, " unit"], probabilities: Float[np.ndarray, "unit label"]
) -> Int[np.ndarray, "group label"]:
    size = probabilities.shape[1]
    return np.bincount(group * size + probabilities.argmax(1), minlength=(group[-1] + 1) * size).reshape(-1, size)
