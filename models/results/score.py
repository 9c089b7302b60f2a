"""The held-out score. What is hidden depends on the data alone, so that models compare point by point."""

import zlib
from collections.abc import Callable
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from jaxtyping import Bool, Float, Int

from stickzoo.data import InputError, View


class Score(float):
    """What `Fit.score` returns: a float, the mean log predictive density of the hidden datapoints. Higher is better.

    See docs/scores.md.

    Attributes:
        points: A table with a row for each hidden datapoint, with its `log_density`.
        unseen: The number of tokens that were left out because their words are not in the fitted data.

    Example:
        >>> import stickzoo as sz
        >>> score = sz.GMM(2).fit([0.1, 0.3, 8.9, 9.2]).score([0.2, 9.0])
        >>> len(score.points), score.unseen
        (2, 0)
    """

    points: pd.DataFrame
    unseen: int

    def __new__(cls, points: pd.DataFrame, unseen: int) -> Self:
        score = super().__new__(cls, points["log_density"].mean())
        score.points = points
        score.unseen = unseen
        return score

    def __getnewargs__(self) -> Any:  # for copy and pickle
        return self.points, self.unseen


class HeldOut(NamedTuple):
    """New data, as a posterior scores it."""

    view: View
    hidden: Bool[np.ndarray, " item"]
    usable: Bool[np.ndarray, " item"]  # observed, and not a word that the fit never saw
    # Of the given items, given all that are not hidden: a row for each draw.
    log_densities: Callable[[Int[np.ndarray, " scored"]], Float[np.ndarray, "draw scored"]]
    group_column: str | None = None  # by default, as the data names it


def held_out_score(posterior: Any, new: Any, ahead: bool = False) -> Score:
    """`ahead` hides the last fifth of each sequence, as autoregressive components always do."""
    view, hidden, usable, log_densities, group_column = posterior.held_out(new, ahead)
    if not len(items := np.flatnonzero(hidden & usable)):
        raise InputError("there is nothing to score: the new groups have too few datapoints that the fit can read")
    by_draw = log_densities(items)
    log_density = np.logaddexp.reduce(by_draw, dtype=float) - np.log(len(by_draw))
    if not np.isfinite(log_density).all():
        raise FloatingPointError("the score is not finite; are the priors or the data extreme?")

    points = view.ids(0).iloc[items, :1].reset_index(drop=True)
    points = points.set_axis([group_column], axis=1) if group_column else points
    if view.data.vocabulary is None:
        return Score(points.assign(row=np.argsort(view.input_order(0))[items], log_density=log_density), 0)
    group = view.holder(view.outermost)
    before = np.cumsum(view.is_value) - view.is_value
    token = (before - before[np.searchsorted(group, group)])[items]
    word = np.array(view.data.vocabulary)[view.data.values[before[items]]]
    return Score(points.assign(token=token, word=word, log_density=log_density), int((view.is_value & ~usable).sum()))


def group_seed(name: object) -> int:
    """A seed that depends on a group's key alone, so that no result depends on which groups come with it."""
    return zlib.crc32(str(name).encode())


def hidden_points(name: object, points: int) -> Bool[np.ndarray, " point"]:
    """The fifth of a held-out group that every model is scored on."""
    return np.random.default_rng(group_seed(name)).permutation(points) < round(points / 5)


def hidden_fifths(view: View) -> Bool[np.ndarray, " item"]:
    names = view.keys(view.outermost)
    sizes = np.bincount(view.holder(view.outermost)[view.is_value], minlength=len(names))
    return view.items(np.concatenate(list(map(hidden_points, names, sizes.tolist()))), False)


def last_fifths(view: View) -> Bool[np.ndarray, " item"]:
    sequence = view.holder(view.sequences or (1 if view.outermost else None))
    left = np.searchsorted(sequence, sequence, side="right") - np.arange(len(sequence))
    return np.asarray(left <= np.round(np.bincount(sequence) / 5)[sequence])
