"""The resolved `Chapters` or `Show`, with its transcripts."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NoReturn

import numpy as np
import pandas as pd
from jaxtyping import Bool, Float

from stickzoo.data import Grouped, InputError, Speech, Transcripts, has_frequencies
from stickzoo.inference import Mesh
from stickzoo.inference.engines.chapters import Genre, Lessons, Recording, Target, taught

from ..priors.constraints import Constraints
from ..priors.resolved import Resolved

_DIMENSIONS = {
    **dict.fromkeys(("boundary", "left_out", "untaught"), ("sentence",)),
    "genre": ("sentence", "genre_name"),
    "one_story": ("transcript",),
    "weights": ("cue",),
    "own_weights": ("transcript", "cue"),
}


@dataclass(frozen=True, eq=False)
class ChapterProblem:
    resolved: Resolved
    data: Grouped
    constraints: Constraints

    @cached_property
    def text(self) -> Transcripts:
        return Transcripts(self.data)

    @property
    def is_taught(self) -> bool:
        return "spans" in self.resolved.priors

    @property
    def cues(self) -> list[str]:
        """The name of each weight, in the engine's order."""
        if not self.is_taught:
            return list(self.resolved.priors["cues"])
        return [*taught.SPANS, *self.resolved.priors["cues"], *self.resolved.units["phrases"]]

    @cached_property
    def target(self) -> Any:
        target = self.target_of(self.text, self.constraints)
        return target._replace(starts=self.known_starts) if isinstance(target, Lessons) else target

    @property
    def known_starts(self) -> list[Bool[np.ndarray, " sentence"]]:
        assert self.data._marks is not None
        starts = self.data._marks["story"].to_numpy(bool) | (self.text.position == 0)
        return np.split(starts, np.cumsum(self.text.lengths)[:-1])

    def target_of(self, text: Transcripts, constraints: Constraints) -> Target | Lessons:
        priors = self.resolved.priors
        speeches = text.speeches
        recordings = []
        for speech, limits in zip(speeches, constraints.limits(text.names.tolist(), speeches), strict=True):
            general = self.general(text, speech)[speech.words]
            cues = speech.cues(general)[list(priors["cues"])].to_numpy()
            recordings.append(
                Recording(
                    speech.words, speech.sentence, general, speech.size, cues, speech.is_spoken, speech.voices, limits
                )
            )
        genres = [Genre(**numbers) for numbers in priors["genres"].values()]
        untaught = priors.get("untaught_cues", priors["cues"])
        target = Target(recordings, genres, priors["switching"], self.resolved.sizes["ages"], list(untaught.values()))
        if not self.is_taught:
            return target
        usual_size = self.resolved.units["usual_size"]
        return Lessons(
            target,
            list(map(self._phrases, speeches)),
            usual_size,
            priors["spans"],
            list(priors["cues"].values()),
            priors["phrases"],
        )

    def general(self, text: Transcripts, speech: Speech) -> Float[np.ndarray, " word"]:
        """The language's frequencies. Without a list of them, the fitted transcripts and this one stand in."""
        if has_frequencies(self.data._lexicon):
            return text.general
        counts = pd.Series(np.bincount(self.text.words, minlength=len(self.text.vocabulary)), self.text.vocabulary)
        own = np.bincount(speech.words, minlength=len(text.vocabulary)) * (text is not self.text)
        found = counts.reindex(text.vocabulary, fill_value=0).to_numpy() + own
        return np.asarray(found / max(counts.sum() + own.sum(), 1))

    def _phrases(self, speech: Speech) -> Any:
        from scipy.sparse import csr_array

        cells = [(row, self._columns[x]) for row, own in enumerate(speech.phrases) for x in own if x in self._columns]
        places = np.array(sorted(cells), int).reshape(-1, 2).T
        return csr_array((np.ones(len(cells)), tuple(places)), shape=(len(speech.texts), len(self._columns)))

    @cached_property
    def _columns(self) -> dict[str, int]:
        return {phrase: column for column, phrase in enumerate(self.resolved.units["phrases"])}

    def start(self, init: Any) -> NoReturn:
        raise InputError("this model sums over every segmentation, so it takes no init")

    def sites(self, key: Any, state: Any) -> NoReturn:
        raise InputError("this model sums over every segmentation, so it has no sweep")

    def dimensions(self) -> dict[str, tuple[str, ...]]:
        return _DIMENSIONS

    def coordinates(self) -> dict[str, Sequence[Any]]:
        return {"cue": self.cues, "genre_name": list(self.resolved.priors["genres"])}


def units_of_a_show(text: Transcripts, fewest: int, mesh: Mesh) -> dict[str, Any]:
    """The phrases with at least the `fewest` uses, and an episode's usual size, over every process's episodes."""
    uses: Counter[str] = Counter()
    for theirs in mesh.gathered(Counter(x for speech in text.speeches for own in speech.phrases for x in own)):
        uses.update(theirs)
    sizes = [size for theirs in mesh.gathered([float(x.size.sum()) for x in text.speeches]) for size in theirs]
    phrases = sorted(phrase for phrase, count in uses.items() if count >= fewest)
    return {"phrases": phrases, "usual_size": sum(sizes) / len(sizes)}
