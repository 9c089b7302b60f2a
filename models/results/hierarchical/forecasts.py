"""Forecasts of a chain. The steps ahead are missing points, whose labels the engine smooths like any others."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from jaxtyping import Bool, Float, Int

from stickzoo.data import Grouped, InputError, View

from ..tables import with_ids
from .averages import Averages
from .paths import drawn_paths, paths_for_each_draw
from .samples import Sample, Samples

_FUTURES = 4000  # of each sequence
_MOST_VALUES = 50_000_000  # in all of them
_PATHS = 1000  # that an autoregression's futures follow


def forecast(averages: Averages, past: View, sequences: int | None, steps: int, coverage: float) -> pd.DataFrame:
    """`sequences` is the data's level at which the chain restarts."""
    problem = averages.problem
    extended, is_new = _extended(past, sequences, steps)
    view = problem.view_of(extended)
    ahead = np.flatnonzero(view.items(is_new, False)).reshape(-1, steps)
    probabilities = averages.probabilities(view)[0][ahead.ravel()].astype(float)

    columns: dict[str, Any] = {"step": np.tile(1 + np.arange(steps), len(ahead)), "label": probabilities.argmax(1)}
    if problem.emission.vocabulary is None:
        futures = _futures(averages, view, ahead).reshape(-1, ahead.size, len(problem.emission.names))
        low, high = np.quantile(futures, [(1 - coverage) / 2, (1 + coverage) / 2], axis=0, method="inverted_cdf")
        for name, *figures in zip(problem.emission.names, futures.mean(0).T, low.T, high.T, strict=True):
            columns |= dict(zip((f"{name}_mean", f"{name}_low", f"{name}_high"), figures, strict=True))
    columns |= {f"probability_of_{label}": probabilities[:, label] for label in range(averages.listed(0))}
    columns["probability_of_others"] = probabilities[:, averages.listed(0) :].sum(1)  # passing states, and new ones
    ids = pd.DataFrame(index=[0]) if sequences is None else view.ids(sequences)
    return with_ids(ids.iloc[view.holder(sequences)[ahead.ravel()]].reset_index(drop=True), columns)


def _extended(view: View, sequences: int | None, steps: int) -> tuple[Grouped, Bool[np.ndarray, " point"]]:
    """The data with missing points after each sequence, and which those are."""
    data = view.data
    ends = np.flatnonzero(np.diff(view.holder(sequences)[view.is_value], append=-1)).repeat(steps) + 1
    if data.vocabulary is None:
        longer = replace(data, values=np.insert(data.values, ends, np.nan, axis=0))
    else:  # no fit knows the empty word
        vocabulary = (*data.vocabulary, "")
        longer = replace(data, values=np.insert(data.values, ends, len(data.vocabulary)), vocabulary=vocabulary)
    if data._levels:
        innermost, *outer = data._levels
        owner = np.insert(innermost.owner, ends, innermost.owner[ends - 1])
        longer = replace(longer, _levels=(replace(innermost, owner=owner), *outer))
    places = np.arange(len(longer.values)) if data._row_level == 1 else data._places
    return replace(longer, _places=places, _spellings=None), np.insert(np.zeros(len(data.values), bool), ends, True)


def _futures(
    averages: Averages, view: View, ahead: Int[np.ndarray, "sequence step"]
) -> Float[np.ndarray, "future sequence step value"]:
    emission = averages.problem.emission
    values = emission.values(view)
    lagged = ahead[:, :1] - 1 - np.arange(emission.order)
    sequence = view.holder(view.sequences)
    if (lagged < 0).any() or (sequence[lagged] != sequence[ahead[:, :1]]).any() or np.isnan(values[lagged]).any():
        raise InputError(
            f"an autoregression forecasts from the last {emission.order} point(s) of each sequence, "
            "so those must be whole; drop the gaps at the end"
        )
    samples = averages.samples(view)
    draws = len(averages.agreeing) * averages.kept
    count = max(min(_FUTURES, _MOST_VALUES // (ahead.size * values.shape[1])) // draws, 1)
    rng = np.random.default_rng(averages.draws.seed)
    found = []
    for sample in samples.each(averages.agreeing):
        if emission.order:
            paths = [x[ahead] for x in drawn_paths(samples, sample, paths_for_each_draw(averages, view, _PATHS), 0)]
            component = np.resize(paths, (count, *ahead.shape))
        else:
            component = _step_by_step(rng, samples, sample, ahead, count)
        found.append(emission.futures(rng, sample.parameters.components, component, values[lagged]))
    return np.concatenate(found)


def _step_by_step(
    rng: np.random.Generator, samples: Samples, sample: Sample, ahead: Int[np.ndarray, "sequence step"], count: int
) -> Int[np.ndarray, "future sequence step"]:
    """Without lags, a step's interval needs only its own label's probabilities."""
    cumulative = np.asarray(samples.smoothed(sample)[0])[ahead].cumsum(-1)
    return (cumulative[..., :-1] < rng.random((count, *ahead.shape, 1)) * cumulative[..., -1:]).sum(-1)
