"""The main job in one call."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from stickzoo.data import (
    EXAMPLE,
    Grouped,
    InputError,
    Lexicon,
    Texts,
    Transcripts,
    WordList,
    as_grouped,
    boundaries_in_column,
    boundaries_in_files,
    names_chapters,
    names_column,
    read,
    table_of_sentences,
)
from stickzoo.models import Constraints, Fit, segmented


def segment(
    texts: Texts,
    categories: int | Sequence[str] | None = None,
    *,
    stories: int | Sequence[int] | Mapping[Any, int] | None = None,
    recurring: bool = False,
    story_length: float | str | None = None,
    min_length: float | str | None = None,
    max_length: float | str | None = None,
    at_turns: bool = False,
    boundaries: Any = None,
    model: str | Fit | None = None,
    vectors: Any = None,
    language: str = "en",
    stop_words: WordList = None,
    keep_words: WordList = None,
    seed: int = 0,
    progress: bool = True,
    devices: int | str | Sequence[Any] | None = None,
) -> pd.DataFrame:
    """Cut transcripts into stories, and optionally group the stories into categories. See docs/segment.md.

    A story is a run of sentences on one subject, such as a news item or a chapter of a podcast. A category is a run of
    related stories, such as a bulletin's sport.

    Args:
        texts: The transcripts. Give one text; a list or dict of texts, or of lists of sentences; paths of files or
            folders; a table with the column `text`, and `transcript` if there are several; or `Grouped` data.
        categories: How many categories each transcript passes through, or their names in order. By default one.
        stories: The number of stories, if it is known: one number for all transcripts, a list with one for each, or a
            dict by transcript.
        recurring: Also find the stories that several transcripts tell, and give them the same `topic`.
        story_length: The average length of a story to aim for: a number of sentences, or a time such as "5min".
        min_length, max_length: Limits on the length of every story, in the same form. By default there are none.
        at_turns: Cut only where the speaker changes.
        boundaries: Known boundaries to keep. Give a list of sentence numbers from 0 or of times such as "12:30", a dict
            of those by transcript, a chapter file or a folder of them, or the name of a table's column of known
            stories.
        model: "chapters", "news", "tsm", "ladp" or "hdphmm", or a `Fit` such as `teach` returns. The default is
            "chapters". It is "news" if `categories`, `recurring` or `vectors` is given, or if there is no list of word
            frequencies for the language.
        vectors: Sentence embeddings to use beside the words, as for `Grouped.with_vectors`.
        language: The language, which picks the stop words and the stemmer, unless `texts` is already `Grouped`.
        stop_words: Further words to leave out, such as a show's name.
        keep_words: Stop words or numbers to keep because they matter here, such as "WHO".
        seed: The same seed gives the same result on the same machine.
        progress: Whether to show a progress bar, on a terminal or in a notebook.
        devices: The devices among which to divide the transcripts: a number of JAX devices, a list of them, or "all".
            See docs/devices.md.

    Returns:
        A table with a row for each story. It has the `transcript`, `story` and `category`, the `first` and `last`
        sentence, a `title`, `keywords`, the `text`, the probability of the `boundary` before the story, and any `start`
        and `end` in seconds. The model "chapters" and a fit from `teach` add `one_story`, the probability that the
        transcript has no boundary at all.

    Example:
        >>> import stickzoo as sz
        >>> stories = sz.segment(sz.example(), categories=["politics", "business", "sport"])
        >>> stories.loc[0, ["transcript", "category"]].tolist()
        ['1-monday', 'politics']
    """
    if isinstance(texts, Grouped) and (stop_words is not None or keep_words is not None):
        raise InputError("this data has its words already; give stop_words and keep_words where it is read")
    if isinstance(model, Fit) and model.data._lexicon is not None:
        if stop_words or keep_words or Lexicon.of(language).language not in ("en", model.data.language):
            raise InputError("a fit reads text as it read its own; give the language and the word lists to `teach`")
        data = as_grouped(texts, model.data._lexicon)
    else:
        data = as_grouped(
            texts, language if isinstance(texts, Grouped) else Lexicon.of(language, stop_words, keep_words)
        )
    if names_chapters(boundaries):
        boundaries = boundaries_in_files(boundaries, Transcripts.of(data).sentences())
    elif isinstance(texts, pd.DataFrame) and isinstance(boundaries, str) and names_column(boundaries):
        boundaries = boundaries_in_column(table_of_sentences(texts, data.language or "none", [boundaries]), boundaries)
    constraints = Constraints(stories, story_length, min_length, max_length, at_turns, boundaries)
    run: dict[str, Any] = {"seed": seed, "progress": progress, "devices": devices}
    return segmented(data, model, categories, recurring, vectors, constraints, **run).stories


def example() -> Grouped:
    """Return five invented, model-written news bulletins, as `Grouped` data.

    Each passes through politics, business and sport.

    Example:
        >>> import stickzoo as sz
        >>> sz.example().texts()["transcript"].nunique()
        5
    """
    return read(EXAMPLE)
