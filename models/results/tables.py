"""What the tables of every model share."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from jaxtyping import Float

from stickzoo.data import Grouped


def with_ids(ids: pd.DataFrame, columns: dict[str, Any]) -> pd.DataFrame:
    """A group column that has the name of a result, such as `label`, gives way to it."""
    return ids.rename(columns={name: f"{name}_id" for name in columns}).assign(**columns)


def key_words(weights: Float[np.ndarray, " word"], spellings: Sequence[str], count: int, least: float = 0) -> str:
    """Up to `count` of the heaviest words, each at `least` that share of the first. Ties go to the earlier word."""
    top = np.argsort(-weights, stable=True)[:count]
    return ", ".join(spellings[word] for word in top if weights[word] >= least * weights[top[0]])


def spelt(data: Grouped, stems: Iterable[str]) -> list[str]:
    """Each as the data most often writes it."""
    spelling = dict(zip(data.vocabulary or (), data._spellings or (), strict=False))
    return [spelling.get(stem, stem) for stem in stems]


def top_words(topics: pd.DataFrame, data: Grouped, count: int) -> pd.DataFrame:
    weights = topics.to_numpy()
    top = np.argsort(-weights, stable=True)[:, :count]
    words = np.array(spelt(data, topics.columns), object)
    columns = {"word": words[top].ravel(), "probability": np.take_along_axis(weights, top, 1).ravel()}
    return pd.DataFrame(columns, topics.index.repeat(top.shape[1])).reset_index()
