"""Ways to judge and to read a fit's topics."""

import numpy as np
import pandas as pd

from stickzoo.data import Grouped, InputError, View
from stickzoo.evaluation import npmi

from ..tables import with_ids
from .averages import Averages

_WINDOW = 10  # words
_PRIOR_WORDS = 20  # so that a text of a few words is not a topic's best by luck


def coherence(topics: pd.DataFrame, view: View, words: int) -> pd.Series:
    data = view.data
    if not data._levels:
        raise InputError("coherence needs words in documents")
    ids = pd.Index(data.vocabulary, dtype=object).get_indexer(topics.columns)
    is_used = (ids >= 0) & (np.bincount(data.values, minlength=len(data.vocabulary or ()))[ids] > 0)
    top = ids[is_used][np.argsort(-topics.to_numpy()[:, is_used], stable=True)[:, :words]]
    document = view.holder(view.sequences or 1)[view.is_value]
    window = _WINDOW if _has_order(data) else len(data.values)
    return pd.Series(npmi(top, data.values, document, window), topics.index, name="coherence")


def best_documents(averages: Averages, count: int) -> pd.DataFrame:
    view = averages.problem.view
    if 0 not in averages.alignments or not view.row_level:
        raise InputError("best_documents needs texts or count vectors, and topics that they all share")
    rows = view.input_order(view.row_level)
    shares = view.averaged(averages.fitted[0], view.levels[0], view.row_level)[rows, : averages.listed(0)]
    lengths = np.bincount(view.holder(view.row_level), view.is_value)[rows]
    best = np.argsort(-shares.T * lengths / (lengths + _PRIOR_WORDS), stable=True)[:, :count]
    label = np.arange(len(best)).repeat(best.shape[1])
    row = best.ravel()
    columns = {"label": label, "share": shares[row, label].astype(float), "words": lengths[row].astype(int)}
    if view.data._details is not None:
        columns["text"] = view.data._details["text"].to_numpy()[rows[row]]
    return with_ids(view.ids(view.row_level).iloc[rows[row]].reset_index(drop=True), columns)


def _has_order(data: Grouped) -> bool:
    """Counts are written out with each text's words sorted."""
    return bool(((np.diff(data.values) < 0) & (np.diff(data._levels[0].owner) == 0)).any())
