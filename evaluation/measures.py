"""Measures of a segmentation against a gold one.

Every measure takes two label sequences of one transcript, in which a segment is a run of equal labels.
The unit is explicit: windows and tolerances count the sequences' elements, or, if `sizes` gives the number
of tokens in each element, those tokens.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from jaxtyping import Int
from numpy.typing import ArrayLike

Edges = Int[np.ndarray, " edge"]  # 0, where each later segment starts, and the total length


class Matches(NamedTuple):
    """The counts behind a precision and a recall.

    Attributes:
        correct, inferred: The inferred items that match a true one, and all of them.
        found, gold: The true items that match an inferred one, and all of them.

    Example:
        >>> from stickzoo.evaluation import Matches
        >>> Matches.pooled([Matches(1, 2, 1, 1), Matches(2, 2, 2, 3)]).precision
        0.75
    """

    correct: int
    inferred: int
    found: int
    gold: int

    @classmethod
    def pooled(cls, matches: "list[Matches]") -> "Matches":
        """Add up the `matches` of several transcripts, so that every item has the same weight."""
        return cls(*(sum(column) for column in zip(*matches, strict=True)))

    @property
    def precision(self) -> float:
        """The share of the inferred items that are right. With none, it is 1 if there was nothing to find, else 0."""
        return self.correct / self.inferred if self.inferred else float(self.gold == 0)

    @property
    def recall(self) -> float:
        """The share of the true items that were found. With none, it is 1 if nothing was inferred, else 0."""
        return self.found / self.gold if self.gold else float(self.inferred == 0)

    @property
    def f1(self) -> float:
        """The harmonic mean of precision and recall."""
        total = self.precision + self.recall
        return 2 * self.precision * self.recall / total if total else 0.0


def pk(gold: ArrayLike, inferred: ArrayLike, *, window: int, sizes: ArrayLike | None = None) -> float:
    """Compute the segmentation error Pk (Beeferman et al., 1999).

    It is the share of pairs of positions, `window` apart, that one segmentation separates and the other does not.

    Args:
        gold, inferred: The true and the inferred labels of one transcript, one for each position, such as a sentence. A
            segment is a run of equal labels.
        window: The distance within a pair, usually `half_mean_length(gold)`.
        sizes: The number of tokens at each position, to measure lengths in tokens. By default they are measured in
            positions.

    Returns:
        A share from 0 to 1. Lower is better.

    Example:
        >>> from stickzoo.evaluation import pk
        >>> pk([0, 0, 1, 1, 1], [0, 0, 0, 1, 1], window=1)
        0.5
    """
    return _pk(*_edges(gold, inferred, sizes), window)


def window_diff(gold: ArrayLike, inferred: ArrayLike, *, window: int, sizes: ArrayLike | None = None) -> float:
    """Compute the segmentation error WindowDiff (Pevzner and Hearst, 2002).

    It is the share of pairs of positions, `window` apart, between which the two segmentations have different numbers of
    boundaries.

    Args:
        gold, inferred: The true and the inferred labels of one transcript, one for each position, such as a sentence. A
            segment is a run of equal labels.
        window: The distance within a pair, usually `half_mean_length(gold)`.
        sizes: The number of tokens at each position, to measure lengths in tokens. By default they are measured in
            positions.

    Returns:
        A share from 0 to 1. Lower is better.

    Example:
        >>> from stickzoo.evaluation import window_diff
        >>> window_diff([0, 0, 1, 1, 1], [0, 0, 0, 1, 1], window=1)
        0.5
    """
    ours, theirs = (_crossings(edges, window) for edges in _edges(gold, inferred, sizes))
    return float(np.mean(ours != theirs))


def half_mean_length(gold: ArrayLike, *, sizes: ArrayLike | None = None) -> int:
    """Give the usual window for `pk` and `window_diff`: half the mean length of a true segment, rounded half up.

    Args:
        gold: The true labels of one transcript, one for each position, such as a sentence.
        sizes: The number of tokens at each position, to measure lengths in tokens. By default they are measured in
            positions.

    Example:
        >>> from stickzoo.evaluation import half_mean_length
        >>> half_mean_length([0, 0, 0, 0, 1, 1, 1, 1])
        2
    """
    edges, _ = _edges(gold, gold, sizes)
    return _window(np.diff(edges).mean() / 2, edges)


def s_score(gold: ArrayLike, inferred: ArrayLike, *, sizes: ArrayLike | None = None) -> float:
    """Average Pk over three windows: the shortest, the mean and the longest length of a true segment.

    Mitra (2015) calls it S1 on stories, and S2 on categories.

    Args:
        gold, inferred: The true and the inferred labels of one transcript, one for each position, such as a sentence. A
            segment is a run of equal labels.
        sizes: The number of tokens at each position, to measure lengths in tokens. By default they are measured in
            positions.

    Returns:
        A share from 0 to 1. Lower is better.

    Example:
        >>> from stickzoo.evaluation import s_score
        >>> s_score([0, 0, 1, 1, 1], [7, 7, 3, 3, 3])
        0.0
    """
    ours, theirs = _edges(gold, inferred, sizes)
    lengths = np.diff(ours)
    return float(np.mean([_pk(ours, theirs, _window(k, ours)) for k in (lengths.min(), lengths.mean(), lengths.max())]))


def aligned_segments(
    gold: ArrayLike, inferred: ArrayLike, *, tolerance: int, sizes: ArrayLike | None = None
) -> Matches:
    """Count the segments whose two ends are each less than `tolerance` from those of a true segment.

    The matching is not one to one. Mitra (2015) calls the precision and recall PR1 and RC1 on stories, with a tolerance
    of 10 tokens, and PR2 and RC2 on categories, with 500.

    Args:
        gold, inferred: The true and the inferred labels of one transcript, one for each position, such as a sentence. A
            segment is a run of equal labels.
        tolerance: The distance that an end must stay under.
        sizes: The number of tokens at each position, to measure lengths in tokens. By default they are measured in
            positions.

    Returns:
        `Matches`, with a precision and a recall.

    Example:
        >>> from stickzoo.evaluation import aligned_segments
        >>> aligned_segments([0, 0, 1, 1, 1], [0, 0, 0, 1, 1], tolerance=2).recall
        1.0
    """
    ours, theirs = _edges(gold, inferred, sizes)
    near = np.abs(ours[:, None] - theirs) < tolerance
    aligned = near[:-1, :-1] & near[1:, 1:]
    return Matches(int(aligned.any(0).sum()), len(theirs) - 1, int(aligned.any(1).sum()), len(ours) - 1)


def matched_boundaries(
    gold: ArrayLike, inferred: ArrayLike, *, tolerance: int, sizes: ArrayLike | None = None
) -> Matches:
    """Pair true and inferred boundaries one to one, where they are near each other.

    Args:
        gold, inferred: The true and the inferred labels of one transcript, one for each position, such as a sentence. A
            segment is a run of equal labels.
        tolerance: The greatest distance within a pair.
        sizes: The number of tokens at each position, to measure lengths in tokens. By default they are measured in
            positions.

    Returns:
        `Matches`, whose `f1` is the boundary F1.

    Example:
        >>> from stickzoo.evaluation import matched_boundaries
        >>> matched_boundaries([0, 0, 1, 1, 1], [0, 0, 0, 1, 1], tolerance=1).f1
        1.0
    """
    ours, theirs = (edges[1:-1] for edges in _edges(gold, inferred, sizes))
    pairs = i = j = 0
    while i < len(ours) and j < len(theirs):  # on a line, pairing from the left is optimal
        if abs(ours[i] - theirs[j]) <= tolerance:
            pairs = pairs + 1
            i = i + 1
            j = j + 1
        elif ours[i] < theirs[j]:
            i += 1
        else:
            j += 1
    return Matches(pairs, len(theirs), pairs, len(ours))


def _edges(gold: ArrayLike, inferred: ArrayLike, sizes: ArrayLike | None) -> tuple[Edges, Edges]:
    ours = np.asarray(gold)
    theirs = np.asarray(inferred)
    if ours.ndim != 1 or ours.shape != theirs.shape or not len(ours):
        raise ValueError(f"gold and inferred need one label per unit, but have shapes {ours.shape} and {theirs.shape}")
    if pd.isna(ours).any() or pd.isna(theirs).any():
        raise ValueError("a label is missing; every unit needs one")
    tokens = np.ones(len(ours), dtype=int) if sizes is None else np.asarray(sizes)
    if tokens.shape != ours.shape or tokens.dtype.kind not in "iu" or tokens.min() < 0 or not tokens.any():
        raise ValueError("sizes needs one whole number per unit, none negative and not all zero")
    ends = np.cumsum(tokens)

    def edges(labels: np.ndarray) -> Edges:
        # A segment with no tokens has no extent, and drops out.
        return np.unique([0, *ends[:-1][labels[1:] != labels[:-1]], ends[-1]]).astype(int)

    return edges(ours), edges(theirs)


def _window(length: float, edges: Edges) -> int:
    return max(min(int(length + 0.5), int(edges[-1]) - 1), 1)


def _crossings(edges: Edges, window: int) -> Int[np.ndarray, " pair"]:
    if not 1 <= window < edges[-1]:
        raise ValueError(f"the window must be at least 1 and less than the length {edges[-1]}, not {window}")
    ordinal = np.repeat(np.arange(len(edges) - 1), np.diff(edges))
    return ordinal[window:] - ordinal[:-window]


def _pk(gold: Edges, inferred: Edges, window: int) -> float:
    return float(np.mean((_crossings(gold, window) > 0) != (_crossings(inferred, window) > 0)))
