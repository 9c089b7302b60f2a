"""The main job by any of the models that can do it, with one form of answer."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from stickzoo.data import Grouped, InputError, Transcripts, has_frequencies, notify

from ..chapters import Chapters
from ..hdphmm import HDPHMM
from ..ladp import LaDP
from ..news import News
from ..priors.constraints import Constraints
from ..problems.devices import mesh_of, on_named_device
from ..results.chapters.posterior import ChapterPosterior
from ..results.fit import Fit
from ..results.stories import tables
from ..results.stories.decoding import Answer
from ..tsm import TSM

_TOPICS = 50  # for the chains
_USUAL_LENGTH = 10  # sentences, for the chains, which left to themselves switch within every sentence
_USUAL_ROOM = 48  # sentences that the news model always allows a story
_LIMITS = ("min_length", "max_length", "at_turns", "boundaries")
_TAKES = {
    "chapters": ("stories", "story_length", *_LIMITS),
    "news": ("categories", "recurring", "vectors", "stories", "story_length", *_LIMITS),
    "tsm": ("stories", "story_length"),
    "ladp": ("categories", "story_length"),
    "hdphmm": ("story_length",),
}
_SHORT = 200  # sentences, in which a text's own frequencies are a poor background


class Segmented(NamedTuple):
    fit: Fit
    sentences: pd.DataFrame  # in input order
    stories: pd.DataFrame


def labelled(fit: Fit, new: Grouped | None, constraints: Constraints, devices: Any = None) -> Segmented:
    """New transcripts, or the fit's own, cut by a fit of `Chapters`, `Show` or `News`."""
    if not fit._cuts_transcripts:
        raise InputError(f"a fit of {fit.model._name} does not cut transcripts; take one from `teach` or `segment`")
    posterior: Any = fit._posterior
    if (mesh := mesh_of(devices)).devices:
        if not isinstance(posterior, ChapterPosterior):
            raise InputError(f"a fit of {fit.model._name} cuts new transcripts on one device; leave devices out")
        posterior = replace(posterior, mesh=mesh)
    return Segmented(fit, *posterior.tables(new, constraints))


@on_named_device
def segmented(
    data: Grouped,
    model: str | Fit | None,
    categories: int | Sequence[str] | None,
    recurring: bool,
    vectors: Any,
    constraints: Constraints,
    vector_device: str | None = None,
    **options: Any,
) -> Segmented:
    wanted = {"categories": categories, "recurring": recurring, "vectors": vectors}
    given = [name for name, x in wanted.items() if x is not None and x is not False]
    if isinstance(model, Fit):
        if given:
            raise InputError(f"a fit has its settings already, so it does not take {given[0]}")
        return labelled(model, data, constraints, options.get("devices"))
    text = Transcripts.of(data)
    model = _default_model(text, given) if model is None else str(model).lower().replace("-", "")
    if model not in _TAKES:
        raise InputError(f"the models that segment are {', '.join(_TAKES)}, not {model!r}")
    if foreign := [name for name in (*given, *constraints.given) if name not in _TAKES[model]]:
        raise InputError(f"{model} does not take {foreign[0]}; the news model does")
    if model == "chapters":
        return labelled(Chapters(**constraints.given).fit(text.data, **options), None, Constraints())

    limits = constraints.limits(text.names.tolist(), text.speeches)
    stories: Any = None if limits[0].stories is None else [limit.stories for limit in limits]
    if model == "news":
        news = News(1 if categories is None else categories, recurring=recurring, stories=stories)
        if isinstance(constraints.max_length, float) and constraints.max_length > _USUAL_ROOM:
            news = news.replace(max_length=int(min(constraints.max_length, text.lengths.max())))
        fit = news.fit(
            text.data.with_vectors(vectors, device=vector_device) if "vectors" in given else text.data, **options
        )
        return labelled(fit, None, constraints if constraints.given.keys() & set(_LIMITS) else Constraints())
    if model == "tsm":
        topics = int(np.clip(len(text.transcript) // 100, 10, 100))
        fit = TSM(topics, segments=stories).fit(text.data, warmup=150, draws=60, **options)
        table = fit.labels(level=2).iloc[np.argsort(text.input_order(2))]
        starts = (np.diff(table["segment"], prepend=-1) != 0) | (text.position == 0)
        answer = _answer(starts, 0 * text.position, np.cumsum(starts) - 1, table["boundary"].to_numpy())
    else:
        length = constraints.story_length or _USUAL_LENGTH
        length = len(text.transcript) / sum(stories) if isinstance(length, str) else length
        fit, answer = _by_chain(text, model, categories, length, options)
    sentences = tables.sentence_table(text, answer, range(answer.category.max() + 1), recurring=model != "tsm")
    return Segmented(
        fit, sentences.iloc[text.input_order(2)].reset_index(drop=True), tables.story_table(text, answer, sentences)
    )


def _default_model(text: Transcripts, given: Sequence[str]) -> str:
    if given or text.data._vectors is not None:
        return "news"
    if has_frequencies(text.data._lexicon):
        return "chapters"
    if len(text.transcript) < _SHORT and text.data.language:
        notify(
            f"there are no word frequencies for the language {text.data.language!r}, so a text this short may be cut "
            "too often; give the number of stories, or more transcripts"
        )
    return "news"


def _by_chain(
    text: Transcripts, name: str, categories: Any, length: float, options: dict[str, Any]
) -> tuple[Fit, Answer]:
    """A chain labels tokens, and a sentence takes the label that most of its tokens have on the likeliest path."""
    if not isinstance(categories, int | None):
        notify("LaDP's categories come in no fixed order, so they are numbered, not named")
        categories = len(categories)
    if not len(text.words):
        raise InputError("the transcripts have no words but stop words")
    tokens = Grouped.from_arrays(
        text.words, {"transcript": text.names[text.transcript[text.sentence]]}, vocabulary=text.vocabulary
    )
    duration = max(length * len(text.words) / len(text.transcript), 1.0)
    model = (
        HDPHMM(_TOPICS, duration=duration)
        if name == "hdphmm"
        else LaDP({1: _TOPICS, 2: max(categories or 10, 2)}, duration={1: duration, 2: 10 * duration})
    )
    tokens = replace(tokens, language=text.data.language, _lexicon=text.data._lexicon, _spellings=text.data._spellings)
    fit = model.fit(tokens, **options)
    labels = fit.labels()
    shares = fit.probabilities()

    def by_sentence(table: pd.DataFrame) -> np.ndarray:
        """A sentence without words goes with the one before, or at a transcript's start with the one after."""
        means = table.groupby(text.sentence).mean().reindex(range(len(text.transcript)))
        return np.asarray(means.groupby(text.transcript).ffill().groupby(text.transcript).bfill().fillna(0))

    def commonest(column: str) -> np.ndarray:
        votes = pd.get_dummies(labels.get(column, 0 * labels["path"]), dtype=float)
        return np.asarray(votes.columns[by_sentence(votes).argmax(1)])

    label = commonest("path")
    category = commonest("path_2")
    by_unit = by_sentence(shares)
    starts = (text.position == 0) | (label != np.roll(label, 1)) | (category != np.roll(category, 1))
    apart = (
        np.abs(by_unit - np.roll(by_unit, 1, axis=0)).sum(1) / 2
    )  # the least chance that the two sentences' labels differ
    return fit, _answer(starts, category, label, np.where(text.position == 0, 1, np.minimum(apart, 1)))


def _answer(starts: np.ndarray, category: np.ndarray, label: np.ndarray, boundary: np.ndarray) -> Answer:
    return Answer(starts, category, label, boundary, *np.full((2, len(starts)), np.nan))
