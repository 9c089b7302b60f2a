"""An answer as the tables that users read."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from jaxtyping import Float, Int

from stickzoo.data import InputError, Transcripts
from stickzoo.evaluation import timelines
from stickzoo.inference import check_memory

from ...problems.running import refusals
from ..tables import key_words
from .decoding import Answer, aligned_stories
from .titles import peers_and_users, titles

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_PLOTTED = 6  # transcripts, unless others are named
_KEY_WORDS = 5


def sentence_table(text: Transcripts, answer: Answer, names: Sequence[int | str], recurring: bool) -> pd.DataFrame:
    """One row per sentence, in sequence."""
    given = text.sentences()
    ordinal = np.cumsum(answer.starts) - 1
    speakers = {"speaker": given.pop("speaker")} if "speaker" in given else {}
    columns = {
        "transcript": given.pop("transcript"),
        "sentence": given.pop("sentence"),
        "story": ordinal - ordinal[np.arange(len(ordinal)) - text.position],
        "category": np.array(names)[answer.category],
        "boundary": answer.boundary,
        **dict(given.items()),
        **({"topic": answer.label} if recurring else {}),
        "label": answer.label,
        "label_2": answer.category,
        "probability": answer.story_probability,
        "probability_2": answer.category_probability,
        **speakers,
    }
    return pd.DataFrame(columns)


def at_level(text: Transcripts, sentences: pd.DataFrame, level: int | None) -> pd.DataFrame:
    """The sentences or their tokens, in input order. By default the rows are the input's."""
    level = _checked_level(level) or text.row_level
    table = _token_table(text, sentences) if level == 1 else sentences
    return table.iloc[text.input_order(level)].reset_index(drop=True)


def probability_table(
    text: Transcripts,
    answer: Answer,
    categories: Float[np.ndarray, "sentence category"],
    drawn: Int[np.ndarray, "draw sentence"],
    level: int | None,
    of: int,
    filtered: bool,
) -> pd.DataFrame:
    """Each row's probability of each story, from the stories that were `drawn`, or of each category."""
    if of not in (1, 2) or filtered:
        raise InputError("this model gives the probabilities of stories (of=1) and categories (of=2), unfiltered")
    level = _checked_level(level) or text.row_level
    rows = (text.sentence if level == 1 else np.arange(len(categories)))[text.input_order(level)]
    if of == 2:
        return pd.DataFrame(categories[rows]).rename_axis(columns="label_2")
    labels, number = np.unique(answer.label, return_inverse=True)
    with refusals():
        check_memory(
            8 * len(rows) * len(labels), "rows x stories", "the number of transcripts, by passing some as new data"
        )
    table = np.zeros((len(rows), len(labels)), np.float32)
    for story in aligned_stories(drawn, number):
        table[np.arange(len(rows)), story[rows]] += 1 / len(drawn)
    return pd.DataFrame(table, columns=labels).rename_axis(columns="label")


def plotted(
    text: Transcripts, answer: Answer, categories: Sequence[int | str], groups: Sequence[Any] | None
) -> "Figure":
    names = text.names.tolist()
    wanted = names[:_PLOTTED] if groups is None else list(groups) if np.ndim(groups) else [groups]
    if unknown := [name for name in wanted if name not in names] or not wanted:
        raise InputError(f"name some of the fit's transcripts, such as {names[0]!r}; it lacks {unknown}")
    table = sentence_table(text, answer, categories, recurring=False)
    return timelines(table[table["transcript"].isin(wanted)], categories)


def _checked_level(level: int | None) -> int | None:
    if level not in (None, 1, 2):
        raise InputError(f"this model labels tokens (level 1) and sentences (level 2), not level {level}")
    return level


def _token_table(text: Transcripts, sentences: pd.DataFrame) -> pd.DataFrame:
    table = sentences.drop(columns=["boundary", "text"], errors="ignore").iloc[text.sentence].reset_index(drop=True)
    table.insert(2, "word", np.array(text.vocabulary, dtype=object)[text.words])
    return table


def story_table(text: Transcripts, answer: Answer, sentences: pd.DataFrame, apart: bool = False) -> pd.DataFrame:
    """Titles and key words tell a story from all the others, or if the transcripts are `apart`, from its own's."""
    story = np.cumsum(answer.starts) - 1
    circle = text.transcript[answer.starts] * apart
    stories = sentences.groupby(story)
    table = sentences.loc[answer.starts, ["transcript", "story", "category"]].reset_index(drop=True)
    table["first"] = stories["sentence"].first()
    table["last"] = stories["sentence"].last()
    table["sentences"] = stories.size()
    for name, how in (("start", "min"), ("end", "max"), ("topic", "first"), ("boundary", "first")):
        if name in sentences:
            table[name] = stories[name].agg(how)
    table["keywords"] = _key_words(text, story, circle)
    if "text" in sentences:
        table["text"] = stories["text"].agg(" ".join)
    table["title"] = titles(text, story, circle, table["keywords"])
    return table


def _key_words(text: Transcripts, story: Int[np.ndarray, " sentence"], circle: Int[np.ndarray, " story"]) -> list[str]:
    """Words that a story repeats and few other stories of its circle use."""
    stories = int(story.max()) + 1
    size = max(len(text.vocabulary), 1)
    cells, first, counts = np.unique(story[text.sentence] * size + text.words, return_index=True, return_counts=True)
    owner, word = np.divmod(cells, size)
    peers, users = peers_and_users(circle[owner], word, circle)
    weight = counts * np.log((peers + 1) / users)
    spellings = np.array(text.spellings, dtype=object)[word]
    each = np.split(np.lexsort((first, owner)), np.searchsorted(owner, np.arange(1, stories)))
    return [key_words(weight[cells], list(spellings[cells]), _KEY_WORDS) for cells in each]


def cluster_table(text: Transcripts, answer: Answer, names: Sequence[int | str]) -> pd.DataFrame:
    """One row for each label. Where stories recur, it gathers all their tellings."""
    label, first, tellings = np.unique(answer.label[answer.starts], return_index=True, return_counts=True)
    number = np.searchsorted(label, answer.label)
    columns = {
        "category": np.array(names)[answer.category[answer.starts][first]],
        "tellings": tellings,
        "sentences": np.bincount(number),
        "share": np.bincount(number[text.sentence], minlength=len(label)) / max(len(text.words), 1),
        "keywords": _key_words(text, number, np.zeros(len(label), int)),
    }
    return pd.DataFrame(columns, pd.Index(label, name="label"))
