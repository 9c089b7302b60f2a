"""States that take turns are one regime.

A chain covers an activity such as walking with several states, one for each phase of a step, and switches between
them all the time. They are fused, in each draw, if they crowd into the same stretches and return to each other.
A cycle that never pauses is all that the data shows, so its phases stay apart.
"""

from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float, Int

_TOGETHER = 0.2  # the correlation, over windows, of the time spent in two states
_RETURNING = 0.1  # of the runs of the state that has fewer
_PAUSED = 0.1  # of the steps
_SMOOTH = 0.5  # the correlation between neighbours within a run
_RUNS_IN_WINDOW = 6
_FEWEST_WINDOWS = 20

Path = Int[np.ndarray, " step"]


class Runs(NamedTuple):
    first: Int[np.ndarray, " run"]
    end: Int[np.ndarray, " run"]

    @classmethod
    def of(cls, path: Path, sequence: Path) -> "Runs":
        first = np.flatnonzero(np.diff([path, sequence], prepend=-1).any(0))
        return cls(first, np.append(first[1:], len(path)))


class Turns(NamedTuple):
    """What it takes for two states to take turns."""

    window: int  # steps, within which a state must return
    returns: int

    @classmethod
    def for_signal(cls, values: Float[np.ndarray, "step value"], path: Path, sequence: Path, window: int) -> "Turns":
        """The runs of a smooth signal are pieces of a movement, which take more steps the faster it is sampled.

        Where the readings of a run look independent, its state may well be real, so more returns are asked for.
        """
        runs = Runs.of(path, sequence)
        if _smoothness(values, runs) < _SMOOTH:
            return cls(window, 6)
        return cls(max(window, min(_RUNS_IN_WINDOW * len(path) // len(runs.first), len(path) // _FEWEST_WINDOWS)), 2)


def fused_by_turns(path: Path, sequence: Path, states: int, turns: Turns) -> Int[np.ndarray, " state"]:
    """For each state, the commonest of its regime."""
    runs = Runs.of(path, sequence)
    sizes = np.bincount(path, minlength=states)
    covariance = np.cov(_occupancy(path, sequence, states, turns.window).T, bias=True)
    into = np.arange(states)

    def take_turns(pair: Int[np.ndarray, " 2"]) -> bool:
        ours, theirs = into[path[runs.first]] == pair[:, None]
        returns = sum(_returns(runs, sequence, *both, turns.window) for both in ((ours, theirs), (theirs, ours)))
        stays = min(np.count_nonzero(x & ~np.roll(x, 1)) for x in (ours, theirs))
        if returns < max(turns.returns, _RETURNING * stays):
            return False
        return _paused(np.isin(into[path], pair), sequence, 2 * turns.window) >= _PAUSED

    while True:
        members = np.eye(states)[into]
        joint = members.T @ covariance @ members
        deviations = np.sqrt(np.abs(np.diagonal(joint))) + 1e-9
        correlations = np.triu(joint / deviations / deviations[:, None], 1)
        pairs = np.argwhere(correlations >= _TOGETHER)
        pair = next(filter(take_turns, pairs[np.argsort(-correlations[tuple(pairs.T)])]), None)
        if pair is None:
            return into
        into[np.isin(into, pair)] = pair[sizes[pair].argmax()]


def _smoothness(values: Float[np.ndarray, "step value"], runs: Runs) -> float:
    """The correlation between neighbours, around their run's mean."""
    run = np.repeat(np.arange(len(runs.first)), runs.end - runs.first)
    filled = np.nan_to_num(values - np.nanmean(values, 0))
    residuals = filled - (np.add.reduceat(filled, runs.first) / (runs.end - runs.first)[:, None])[run]
    together = (residuals[1:] * residuals[:-1])[np.diff(run) == 0].sum(0)
    return float(np.mean(together / np.maximum((residuals**2).sum(0), 1e-300)))


def _occupancy(path: Path, sequence: Path, states: int, window: int) -> Float[np.ndarray, "window state"]:
    """Each state's share of the windows around some steps, which end where their sequence does."""
    before = np.concatenate([np.zeros((1, states), np.int32), np.eye(states, dtype=np.int32)[path].cumsum(0)])
    middle = np.arange(0, len(path), max(window // 8, 1))
    first = np.maximum(middle - window // 2, np.searchsorted(sequence, sequence[middle]))
    end = np.minimum(middle + window // 2 + 1, np.searchsorted(sequence, sequence[middle], "right"))
    return (before[end] - before[first]) / (end - first)[:, None]


def _paused(is_ours: Bool[np.ndarray, " step"], sequence: Path, least: int) -> float:
    """The share of the steps that lie in a long stretch without our states, or in a whole sequence without them."""
    first, end = Runs.of(is_ours.astype(int), sequence)
    is_long = end - first >= np.minimum(least, np.bincount(sequence)[sequence[first]])
    return float((end - first)[is_long & ~is_ours[first]].sum() / len(is_ours))


def _returns(
    runs: Runs, sequence: Path, ours: Bool[np.ndarray, " run"], theirs: Bool[np.ndarray, " run"], window: int
) -> int:
    """How often the chain leaves our runs, passes through theirs, and is back within the window."""
    left, back = np.flatnonzero(ours)[:-1], np.flatnonzero(ours)[1:]
    is_soon = (runs.first[back] - runs.end[left] <= window) & (sequence[runs.first[back]] == sequence[runs.first[left]])
    visits = np.cumsum(theirs)
    return int(np.count_nonzero(is_soon & (visits[back] > visits[left])))
