"""Tables from the exact posterior of `Chapters` or `Show`."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd
from jaxtyping import Bool, Float

from stickzoo.data import InputError, Texts, Transcripts, View, as_grouped, notify, with_words_like
from stickzoo.inference import Draws, Mesh
from stickzoo.inference.engines.chapters import Cut, Lessons, Limits
from stickzoo.inference.engines.chapters import fit as engine

from ...priors.constraints import Constraints
from ...problems.chapters import ChapterProblem
from ..peaks import breach_notices, starts_at_peaks
from ..score import HeldOut, group_seed, hidden_fifths
from ..stories import shared, tables
from ..stories.decoding import Answer, assemble
from ..summary import Summary
from . import predicting, report

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class _Decoded(NamedTuple):
    text: Transcripts
    answer: Answer
    one_story: Float[np.ndarray, " transcript"]
    drawn: Bool[np.ndarray, "draw sentence"]
    notices: list[str]


@dataclass(frozen=True, eq=False)
class ChapterPosterior:
    problem: ChapterProblem
    draws: Draws
    mesh: Mesh = field(default_factory=Mesh)  # for new transcripts

    def labels(self, new: Texts | None, level: int | None) -> pd.DataFrame:
        text, answer, *_ = self._decoded(new)
        return tables.at_level(text, tables.sentence_table(text, answer, [0], recurring=False), level)

    def segments(self, new: Texts | None) -> pd.DataFrame:
        return self.tables(new, Constraints())[1]

    def tables(self, new: Texts | None, constraints: Constraints) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The sentences in input order, and the stories, under any `constraints` in place of the model's own."""
        text, answer, one_story, *_ = self._decoded(new, constraints)
        sentences = tables.sentence_table(text, answer, [0], recurring=False)
        stories = tables.story_table(text, answer, sentences, apart=new is not None)
        return tables.at_level(text, sentences, 2), stories.assign(one_story=one_story[text.transcript[answer.starts]])

    def sentences(self, new: Texts, constraints: Constraints) -> pd.DataFrame:
        """The first of the `tables`, without the work of finding titles."""
        text, answer, *_ = self._decoded(new, constraints)
        return tables.at_level(text, tables.sentence_table(text, answer, [0], recurring=False), 2)

    def topics(self) -> pd.DataFrame:
        """Each story's words, smoothed towards those of all the transcripts."""
        text, answer, *_ = self._fitted
        counts = shared.word_counts(text, answer.label, int(answer.starts.sum())).toarray()
        genres = self.problem.resolved.priors["genres"].values()
        smoothing = self.draws.means["genre"][0][answer.starts] @ [genre["story_concentration"] for genre in genres]
        weights = counts + smoothing[:, None] * counts.sum(0) / max(counts.sum(), 1)
        table = pd.DataFrame(weights / weights.sum(1, keepdims=True), columns=list(text.vocabulary))
        return table.rename_axis(index="label", columns="word")

    def components(self) -> pd.DataFrame:
        return self.topics()

    def clusters(self) -> pd.DataFrame:
        return tables.cluster_table(self.problem.text, self._fitted.answer, [0])

    def cues(self) -> pd.DataFrame:
        return report.cue_table(self.problem, self.draws)

    def probabilities(self, new: Texts | None, level: int | None, of: int, filtered: bool) -> pd.DataFrame:
        text, answer, _, drawn, _ = self._decoded(new)
        categories = np.ones((len(text.transcript), 1))
        return tables.probability_table(text, answer, categories, np.cumsum(drawn, 1), level, of, filtered)

    def held_out(self, new: Texts, ahead: bool) -> HeldOut:
        text = self._new(new)
        view = View(text.data, (0, 1, 2))
        hidden = hidden_fifths(view)
        known = pd.Index(text.vocabulary, dtype=object).isin(self.problem.text.vocabulary)[text.words]
        densities = partial(predicting.log_densities, self.problem, text, hidden[view.is_value], known)
        return HeldOut(view, hidden, view.items(known, False), densities, "transcript" if view.outermost == 2 else None)

    def plot(self, groups: Sequence[Any] | None) -> "Figure":
        return tables.plotted(self.problem.text, self._fitted.answer, [0], groups)

    def headline(self) -> str:
        return f"{self._fitted.answer.starts.sum():,} stories in {len(self.problem.text.names):,} transcript(s)"

    def notices(self) -> list[str]:
        return [] if self.problem.is_taught else self._fitted.notices

    def summary(self, name: str) -> Summary:
        if self.problem.is_taught:
            return report.of_teaching(name, self.problem, self.draws)
        return report.of_cutting(name, self.problem, self.draws, self.headline(), self.notices())

    @cached_property
    def _fitted(self) -> _Decoded:
        text = self.problem.text
        edges = np.cumsum(text.lengths)[:-1]
        means = {name: x[0] for name, x in self.draws.means.items()}
        parts = (np.split(means["boundary"], edges), np.split(means["genre"], edges), means["one_story"])
        cuts = list(map(Cut, *parts, np.split(self.draws.thinned["boundary"][0], edges, axis=1)))
        return self._decode(text, cuts, self.problem.constraints.limits(text.names.tolist(), text.speeches))

    def _decoded(self, new: Texts | None, more: Constraints | None = None) -> _Decoded:
        given = more.given if more else {}
        if new is None and not given:
            return self._fitted
        text = self.problem.text if new is None else self._new(new)
        constraints = more if more and given else self._kept_for(text)
        target = self.problem.target_of(text, constraints)
        seeds = [group_seed(name) ^ self.draws.seed for name in text.names]
        if isinstance(target, Lessons):
            cuts = engine.taught_cuts(target, self.draws, seeds, self.mesh)
        else:
            cuts = engine.untaught_cuts(target, seeds, self.mesh)
        found = self._decode(text, cuts, constraints.limits(text.names.tolist(), text.speeches))
        for notice in found.notices:
            notify(notice)
        return found

    def _kept_for(self, new: Transcripts) -> Constraints:
        """The model's own, but for the numbers of stories and the known boundaries, which were the fitted data's."""
        kept = replace(self.problem.constraints, stories=None, boundaries=None)
        try:
            kept.limits(new.names.tolist(), new.speeches)
        except InputError as error:
            raise InputError(
                f"the fit has the limits {kept.given}, but {error}; any limit that you give replaces them"
            ) from error
        return kept

    def _decode(self, text: Transcripts, cuts: list[Cut], limits: list[Limits]) -> _Decoded:
        least = report.LEAST[self.problem.is_taught]
        parts = [starts_at_peaks(cut.boundary, limit, least) for cut, limit in zip(cuts, limits, strict=True)]
        starts = np.concatenate(parts)
        boundary = np.concatenate([cut.boundary for cut in cuts]).astype(float)
        boundary[np.concatenate([limit.must_open for limit in limits])] = 1  # rounding aside, it is
        drawn = np.concatenate([cut.drawn for cut in cuts], 1)
        category = np.zeros(len(starts), int)
        answer = assemble(starts, category, np.arange(starts.sum()), boundary, np.ones((len(starts), 1)), drawn)
        return _Decoded(text, answer, np.array([cut.one_story for cut in cuts]), drawn, breach_notices(parts, limits))

    def _new(self, new: Texts) -> Transcripts:
        fitted = self.problem.data
        return Transcripts.of(with_words_like(as_grouped(new, fitted._lexicon or "none"), fitted))
