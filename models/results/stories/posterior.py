"""Answers from the draws of a news fit."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd
from jaxtyping import Bool, Float, Int

from stickzoo.data import Texts, Transcripts, View, as_grouped, notify, with_words_like
from stickzoo.evaluation import diagnose
from stickzoo.inference import Arrays, Draws, presses_on
from stickzoo.inference.engines.stories import (
    Collapsed,
    Explicit,
    Hidden,
    Labelled,
    Nested,
    Text,
    arrays,
    draw_labels,
    predict_words,
)

from ...priors.constraints import Constraints
from ...problems.stories import StoryProblem
from ..arviz import Group
from ..boundaries import choose_starts
from ..peaks import breach_notices, starts_at_peaks
from ..score import HeldOut, group_seed, hidden_fifths
from . import shared, tables
from .cohesion import is_formless
from .decoding import Answer, aligned_stories, assemble, choose_categories, link_stories, middles, recognise_stories

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_LEAST = 2 / 3  # the probability that a boundary must gather, under constraints


class _Decoded(NamedTuple):
    text: Transcripts
    answer: Answer
    categories: Float[np.ndarray, "sentence category"]  # their probabilities
    stories: Int[np.ndarray, "draw sentence"]  # in each draw's own numbers


@dataclass(frozen=True, eq=False)
class StoryPosterior:
    problem: StoryProblem
    draws: Draws
    constraints: Constraints | None = None

    @property
    def names(self) -> Sequence[int | str]:
        """Of the categories."""
        return self.problem.names

    @property
    def recurring(self) -> bool:
        return "concentration" in self.problem.priors

    def labels(self, new: Texts | None, level: int | None) -> pd.DataFrame:
        text, answer, *_ = self._decoded(new)
        return tables.at_level(text, tables.sentence_table(text, answer, self.names, self.recurring), level)

    def segments(self, new: Texts | None) -> pd.DataFrame:
        return self.tables(new, Constraints())[1]

    def tables(self, new: Texts | None, constraints: Constraints) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The sentences in input order, and the stories. The `constraints` only choose among the boundaries."""
        text, answer, *_ = self._under(constraints)._decoded(new)
        sentences = tables.sentence_table(text, answer, self.names, self.recurring)
        return tables.at_level(text, sentences, 2), tables.story_table(text, answer, sentences, apart=new is not None)

    def sentences(self, new: Texts, constraints: Constraints) -> pd.DataFrame:
        """The first of the `tables`, without the work of finding titles."""
        return self._under(constraints).labels(new, 2)

    @property
    def last_label(self) -> int:
        """Stories that the fit does not know take the labels after this."""
        return int(self._answer.label.max())

    def _under(self, constraints: Constraints) -> "StoryPosterior":
        if constraints.given and self.draws.method == "em":
            ignored = " and ".join(constraints.given)
            notify(f"a fit by EM has only one answer, so {ignored} changed nothing; fit with method='gibbs' for that")
        return replace(self, constraints=constraints) if constraints.given else self

    def topics(self) -> pd.DataFrame:
        if isinstance(learnt := self._learnt, Explicit):
            weights = learnt.topics.astype(float)
        else:
            answer = self._answer
            _, first = np.unique(answer.label, return_index=True)
            counts = shared.word_counts(self.problem.text, answer.label, len(first))
            base = learnt.base[answer.category[first]]
            if isinstance(learnt, Nested):  # roughly, a word comes from its transcript's subject once in each story
                transcript = self.problem.text.transcript[self._answer.starts]
                told = np.add.reduceat(counts.toarray() > 0, np.unique(transcript, return_index=True)[1], dtype=int)
                base = learnt.scalars["category_concentration"] * base + told[transcript]
                base /= base.sum(1, keepdims=True)
            weights = learnt.scalars["story_concentration"] * base + counts.toarray()
        table = pd.DataFrame(weights / weights.sum(1, keepdims=True), columns=list(self.problem.text.vocabulary))
        return table.rename_axis(index="label", columns="word")

    def components(self) -> pd.DataFrame:
        return self.topics()

    def clusters(self) -> pd.DataFrame:
        return tables.cluster_table(self.problem.text, self._answer, self.names)

    def probabilities(self, new: Texts | None, level: int | None, of: int, filtered: bool) -> pd.DataFrame:
        return tables.probability_table(*self._decoded(new), level, of, filtered)

    def held_out(self, new: Texts, ahead: bool) -> HeldOut:
        text = self._new(new)
        view = View(text.data, (0, 1, 2))
        hidden = hidden_fifths(view)
        known = self._ids(text) < len(self.problem.text.vocabulary)
        densities = partial(self._log_densities, text, hidden[view.is_value], known)
        return HeldOut(view, hidden, view.items(known, False), densities, "transcript" if view.outermost == 2 else None)

    def for_arviz(self) -> dict[str, Group]:
        text, answer, _, drawn = self._fitted
        thinned = self.draws.thinned
        order = text.input_order(2)
        stories = aligned_stories(drawn, answer.label).reshape(thinned["category"].shape)
        labels = {"label": stories, "label_2": thinned["category"], "boundary": thinned["boundary"]}
        variables: dict[str, Any] = {name: (("unit",), x[..., order]) for name, x in labels.items()}
        variables["share_2"] = ("cluster_2",), np.eye(len(self.names), dtype=np.float32)[thinned["category"]].mean(2)
        found = {"aligned_draws": Group(variables, {"unit": np.arange(len(order)), "cluster_2": list(self.names)})}
        if (pointwise := thinned.get("transcript_log_likelihood")) is not None:  # format 1 has none
            found["log_likelihood"] = Group({"words": (("group",), pointwise)}, {"group": np.asarray(text.names)})
        return found

    def plot(self, groups: Sequence[Any] | None) -> "Figure":
        return tables.plotted(self.problem.text, self._answer, self.names, groups)

    def headline(self) -> str:
        answer = self._answer
        topics = f" on {len(np.unique(answer.label)):,} topics" if self.recurring else ""
        return f"{answer.starts.sum():,} stories{topics} in {len(self.problem.text.names):,} transcript(s)"

    def notices(self) -> list[str]:
        problem = self.problem
        draws = self.draws
        found = []
        if problem.categories > 1 and len(problem.text.names) < 3 and draws.method == "gibbs":
            found.append(
                "categories are learnt across transcripts, and with so few they are little more than positions"
            )
        if draws.method != "gibbs":
            return found
        if self._is_formless:
            return ["neighbouring sentences share no more words than others do, so no transcript is cut into stories"]
        if problem.max_length < problem.text.lengths.max() and presses_on(
            problem.max_length, draws.thinned["boundary"]
        ):
            found.append(
                f"stories come near max_length={problem.max_length}, so longer ones may have been cut; raise it"
            )
        if problem.max_clusters is not None:
            used = (
                np.unique(draws.state["category"][0] * problem.max_clusters + draws.state["story"][0])
                // problem.max_clusters
            )
            if np.bincount(used).max() > 0.9 * problem.max_clusters:
                found.append(f"a category uses nearly all of its max_clusters={problem.max_clusters} stories; raise it")
        by_chain = draws.means["category_probability"]
        if (apart := np.ptp(by_chain, axis=0).sum(1).mean() / 2) > 0.1:
            found.append(
                f"the chains disagree on the category of {apart:.0%} of sentences; "
                "give more transcripts or fewer categories, and check that they always come in one order"
            )
        if diagnose({"stories": draws.traces["stories"]})["r_hat"].iloc[0] > 1.3:
            found.append("the chains disagree on the number of stories; more draws would help")
        return found

    @cached_property
    def _is_formless(self) -> bool:
        problem = self.problem
        return (
            problem.known_counts is None
            and problem.text.data._vectors is None
            and is_formless(problem.text, self.draws)
        )

    @cached_property
    def _fitted(self) -> _Decoded:
        kept = self._kept
        stories = np.cumsum(kept["boundary"], axis=1)
        if self.recurring:
            stories = kept["category"] * (kept["story"].max() + 1) + kept["story"]
        return _Decoded(self.problem.text, self._answer, self.draws.means["category_probability"].mean(0), stories)

    @property
    def _kept(self) -> Arrays:
        """The labels, as draws x sentences."""
        return {name: np.concatenate(x) for name, x in self.draws.thinned.items() if name in arrays.LABELS}

    @cached_property
    def _answer(self) -> Answer:
        text = self.problem.text
        draws = self.draws
        kept = self._kept
        boundary = draws.means["boundary"].mean(0)
        probabilities = draws.means["category_probability"].mean(0)
        if draws.method == "em":  # a point estimate: its last step
            starts = kept["boundary"][-1]
            category = kept["category"][-1]
            return assemble(starts, category, kept["story"][-1][starts], boundary, probabilities, kept["boundary"])

        edges = np.cumsum(text.lengths)[:-1]
        counts: Any = [None] * len(text.lengths) if self.problem.known_counts is None else self.problem.known_counts
        counts = [1] * len(text.lengths) if self._is_formless else counts
        parts = self._starts(text, np.split(boundary, edges), counts)
        # Where chains are frozen in different categories, the one that explains the words best breaks the tie.
        votes = (
            probabilities + 1e-3 * draws.means["category_probability"][draws.traces["log_likelihood"].mean(1).argmax()]
        )
        category = np.concatenate(
            [choose_categories(*both) for both in zip(np.split(votes, edges), parts, strict=True)]
        )
        starts = np.concatenate(parts)
        labels = np.arange(starts.sum())
        if self.problem.max_clusters is not None:
            drawn = (kept["category"] * self.problem.max_clusters + kept["story"])[:, middles(starts)]
            labels = link_stories(drawn, text.transcript[starts], category[starts])
        return assemble(starts, category, labels, boundary, probabilities, kept["boundary"])

    def _starts(
        self, text: Transcripts, boundaries: list[Float[np.ndarray, " sentence"]], counts: Sequence[int | None]
    ) -> list[Bool[np.ndarray, " sentence"]]:
        """For each transcript."""
        if self.constraints is None:
            return [choose_starts(*both) for both in zip(boundaries, counts, strict=True)]
        limits = self.constraints.limits(text.names.tolist(), text.speeches)
        parts = [starts_at_peaks(*both, least=_LEAST) for both in zip(boundaries, limits, strict=True)]
        for notice in breach_notices(parts, limits):
            notify(notice)
        return parts

    @cached_property
    def _learnt(self) -> Collapsed | Nested | Explicit:
        return shared.at_means(self.problem, self.draws, self._answer)

    def _log_densities(
        self, text: Transcripts, hidden: Bool[np.ndarray, " token"], known: Bool[np.ndarray, " token"], _: Any
    ) -> Float[np.ndarray, "draw scored"]:
        chains = [shared.in_draws(self.problem, self.draws, chain) for chain in range(self.draws.shape[0])]
        chains = chains if chains[0] else [[self._learnt]]
        transcript = text.transcript[text.sentence]
        columns = []
        for number, (name, whole) in enumerate(self._each(text, with_vectors=False)):  # those would give the words away
            seen, asked = ((known & which)[transcript == number] for which in (~hidden, hidden))
            if asked.any():
                visible = whole._replace(words=whole.words[seen], sentence=whole.sentence[seen])
                wanted = Hidden(whole.words[asked], whole.sentence[asked])
                columns.append(np.concatenate([predict_words(x, visible, wanted, self._seed(name)) for x in chains]))
        return np.log(np.concatenate(columns, axis=1) + 1e-300)

    def _decoded(self, new: Texts | None) -> _Decoded:
        if new is None:
            return self._fitted
        text = self._new(new)
        each = [draw_labels(self._learnt, words, self._seed(name)) for name, words in self._each(text)]
        counts = [1 if self._is_formless else None] * len(each)
        starts = self._starts(text, [drawn.boundary.mean(0) for drawn in each], counts)
        answer = Answer(*map(np.concatenate, zip(*map(self._decode, each, starts), strict=True)))
        drawn = Labelled(*(np.concatenate(x, axis=1) for x in zip(*each, strict=True)))
        fresh = self.last_label + np.cumsum(answer.starts & (answer.label < 0))
        answer = answer._replace(label=np.where(answer.label < 0, fresh, answer.label))
        categories = (drawn.category[..., None] == np.arange(self.problem.categories)).mean(0)
        return _Decoded(text, answer, categories, np.cumsum(drawn.boundary, axis=1))

    def _decode(self, drawn: Labelled, starts: Bool[np.ndarray, " sentence"]) -> Answer:
        boundary = drawn.boundary.mean(0)
        probabilities = (drawn.category[..., None] == np.arange(self.problem.categories)).mean(0)
        if self.draws.method == "em":
            starts = drawn.boundary[-1]
            category = drawn.category[-1]
            labels = drawn.topic[-1][starts]
        else:
            category = choose_categories(probabilities, starts)
            middle = middles(starts)
            labels = recognise_stories(drawn.topic[:, middle], drawn.category[:, middle] == category[middle])
        return assemble(starts, category, labels, boundary, probabilities, drawn.boundary)

    def _new(self, new: Texts) -> Transcripts:
        fitted = self.problem.text.data
        text = Transcripts.of(with_words_like(as_grouped(new, fitted._lexicon or "none"), fitted))
        if text.vocabulary and set(text.vocabulary).isdisjoint(self.problem.text.vocabulary):
            notify("the new transcripts share no word with the fitted ones")
        return text

    def _ids(self, text: Transcripts) -> Int[np.ndarray, " token"]:
        """In the fit's vocabulary, and past its end for the words that it lacks."""
        known = pd.Index(self.problem.text.vocabulary).get_indexer(pd.Index(text.vocabulary, dtype=object))
        return np.where(known >= 0, known, len(self.problem.text.vocabulary) + np.arange(len(known)))[text.words]

    def _each(self, text: Transcripts, with_vectors: bool = True) -> Iterator[tuple[Any, Text]]:
        """Each new transcript's name, and itself as the engine takes it."""
        signals = self.problem.signals
        cues = signals.cues(text, self.draws.means["boundary"].mean(0))
        vectors = signals.vectors(text) if with_vectors else None
        edges = np.searchsorted(text.transcript[text.sentence], np.arange(1, len(text.names)))
        pieces = zip(np.split(self._ids(text), edges), np.split(text.position[text.sentence], edges), strict=True)
        keys = View(text.data, (0, 1, 2)).keys(2) if text.data._levels[1].is_numbered else text.names.tolist()
        for number, (words, sentence) in enumerate(pieces):
            here = text.transcript == number
            sizes = text.lengths[number, None], len(self.problem.text.vocabulary)
            marks = (
                cues and cues._replace(word=cues.word[here]),
                vectors and vectors._replace(point=vectors.point[here]),
            )
            yield keys[number], Text(words, sentence, *sizes, *marks)

    def _seed(self, name: object) -> int:
        return group_seed(name) ^ self.draws.seed
