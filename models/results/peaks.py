"""One segmentation from the probability of each boundary, within the user's limits."""

import numpy as np
from jaxtyping import Bool, Float

from stickzoo.inference.engines.chapters import Limits

_REACH = 1 / 5  # of a story: how far a boundary gathers probability
_BREACH = 1e4  # what a story costs that is twice as long as allowed: more than any choice of boundaries gains


def starts_at_peaks(
    boundary: Float[np.ndarray, " sentence"], limits: Limits, least: float
) -> Bool[np.ndarray, " sentence"]:
    """The strongest boundaries of one transcript: as many as expected, or as were asked for.

    Unless their number is given, each must gather at `least` this much probability.
    """
    expected = limits.stories or max(int(boundary.sum() + 0.5), 1)
    strength = _gathered(np.where(limits.must_open, 1, boundary * limits.may_open), limits, expected)
    count = limits.stories or max(min(expected, int((strength > least).sum())), int(limits.must_open.sum()))
    order = np.argsort(-strength, kind="stable")
    starts = np.zeros(len(boundary), bool)
    starts[order[:count]] = True
    if not _breaches(starts, limits):
        return starts
    price = max(least, strength[order[count]]) if count < len(order) else least
    gain = np.clip(strength, 0, 1) - price - 1e-9
    starts = _best_within(gain, limits)
    if _breaches(starts, limits) and not limits.is_count_firm:
        return _best_within(gain, limits._replace(stories=None))
    return starts


def _breaches(starts: Bool[np.ndarray, " sentence"], limits: Limits) -> int:
    edges = np.append(np.flatnonzero(starts), len(starts))
    return int((limits.breach(edges[:-1], edges[1:]) > 0).sum())


def _gathered(
    boundary: Float[np.ndarray, " sentence"], limits: Limits, expected: int
) -> Float[np.ndarray, " sentence"]:
    """Doubt over where a boundary lies splits its probability between neighbours.

    So the fullest neighbourhood gives its likeliest gap what that lacks of 1, nearest first, and then the next does.
    """
    reach = max(round(_REACH * len(boundary) / expected), 1)
    window = 1 - np.abs(np.arange(-reach, reach + 1)) / (reach + 1)
    window[reach - 1 : reach + 2] += [0.5, 1, 0.5]
    left = np.where(limits.must_open, 0, boundary).astype(float)
    strength = 1e-6 * left  # so that gaps which gather nothing still have an order

    def fullness(first: int, after: int) -> Float[np.ndarray, " some"]:
        padded = np.pad(
            left[max(first - reach, 0) : after + reach], (max(reach - first, 0), max(after + reach - len(left), 0))
        )
        return np.convolve(padded, window, "valid") + 10 * (left[first:after] > 0.5)

    full = fullness(0, len(left))
    for _ in range(2 * expected):
        centre = int(full.argmax())
        nearest = max(centre - 1, 0)
        gap = nearest + int(left[nearest : centre + 2].argmax()) if left[centre] <= 0.5 else centre
        if left[gap] <= 0:
            gap = int(left.argmax())
        if left[gap] <= 0:
            break
        near = np.arange(max(gap - reach, 0), min(gap + reach + 1, len(left)))
        near = near[np.argsort(np.abs(near - gap), kind="stable")]
        near = near[(near == gap) | (left[near] <= 0.5)]  # a likely boundary keeps its own
        taken = np.minimum(np.cumsum(left[near]), 1)
        left[near] -= np.diff(taken, prepend=0)
        left[gap] = 0
        strength[gap] += taken[-1]
        first, after = max(gap - 2 * reach, 0), min(gap + 2 * reach + 1, len(left))
        full[first:after] = fullness(first, after)
    return np.where(limits.must_open, np.inf, np.where(limits.may_open, strength, -np.inf))


def _best_within(gain: Float[np.ndarray, " sentence"], limits: Limits) -> Bool[np.ndarray, " sentence"]:
    """The starts with the greatest gain, among those that breach the limits least. It is Viterbi's algorithm."""
    gaps = np.append(np.flatnonzero(limits.may_open), len(gain))
    counts = 1 if limits.stories is None else limits.stories + 1
    step = int(limits.stories is not None)  # by which a story raises the count, if that is kept
    best = np.full((len(gaps), counts), -np.inf)
    best[0, 0] = 0
    came_from = np.zeros(best.shape, int)
    earliest = 0
    for after in range(1, len(gaps)):
        firsts = gaps[earliest:after]
        breach = limits.breach(firsts, gaps[after])
        worth = gain[firsts] - _BREACH * (breach + 0.01 * (breach > 0))
        totals = best[earliest:after, : counts - step] + worth[:, None]
        best[after, step:] = totals.max(0)
        came_from[after, step:] = earliest + totals.argmax(0)
        if after < len(gaps) - 1 and limits.must_open[gaps[after]]:
            earliest = after

    starts = np.zeros(len(gain), bool)
    place = len(gaps) - 1
    count = counts - 1
    while place:
        place = came_from[place, count]
        count -= step
        starts[gaps[place]] = True
    return starts


def breach_notices(starts: list[Bool[np.ndarray, " sentence"]], limits: list[Limits]) -> list[str]:
    broken = sum(map(_breaches, starts, limits))
    message = (
        f"{broken} {'story is' if broken == 1 else 'stories are'} outside the limits on length, since no cut keeps "
        "them all; widen the limits, or leave out any given number of stories, known boundaries or cutting at turns"
    )
    return [message] * bool(broken)
