"""The main job in one call."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from stickzoo.data import EXAMPLE, Grouped, Texts, as_grouped, read
from stickzoo.models import News


def segment(
    texts: Texts,
    categories: int | Sequence[str] | None = None,
    *,
    stories: int | Sequence[int] | Mapping[Any, int] | None = None,
    recurring: bool = False,
    language: str = "en",
    seed: int = 0,
    progress: bool = True,
) -> pd.DataFrame:
    """Cut transcripts into stories and categories with the news model, and return one row per story.

    Args:
        texts: One text; a list or dict of texts, or of lists of sentences; paths of files or folders; a table
            with the columns `transcript` and `text`; or `Grouped` data.
        categories: How many categories each transcript passes through, or their names in order.
        stories: The number of stories, if known: one for all transcripts, one for each, or a dict by transcript.
        recurring: Also find which stories of different transcripts are the same `topic`.
        language: Picks the stop words and the stemmer, unless `texts` is already `Grouped`.
    """
    model = News(1 if categories is None else categories, recurring=recurring, stories=stories)
    return model.fit(as_grouped(texts, language), seed=seed, progress=progress).segments()


def example() -> Grouped:
    """A few invented, model-written bulletins. Each passes through politics, business and sport."""
    return read(EXAMPLE)
