"""The news model's settings as the fitting code needs them: numbers and arrays for one set of transcripts."""

from dataclasses import dataclass
from functools import cached_property

import jax.numpy as jnp
import numpy as np
from jaxtyping import Float, Int

from stickzoo.data import InputError, Transcripts
from stickzoo.inference import (
    Corpus,
    FreshStories,
    Prior,
    RecurringStories,
    Subtopics,
    bucket,
    lay_out,
    on_device,
    with_signals,
)

from .signals import Signals

MOST_CELLS = 300_000_000  # in one working array; a chain holds a few such, at four bytes a cell


@dataclass(frozen=True, eq=False)
class Plan:
    text: Transcripts
    priors: dict[str, Prior]
    categories: int
    known_counts: Int[np.ndarray, " transcript"] | None
    max_length: int
    may_widen: bool  # whether warm-up may raise max_length
    max_clusters: int | None
    seeds: Float[np.ndarray, "category word"] | None = None

    @property
    def recurring(self) -> bool:
        return "concentration" in self.priors

    @property
    def subtopics(self) -> bool:
        return "passage_concentration" in self.priors

    @cached_property
    def signals(self) -> Signals:
        return Signals(self.text, with_cues=self.subtopics)

    def lay_out(self) -> tuple[Corpus, Int[np.ndarray, " sentence"]]:
        text = self.text
        corpus, slots = lay_out(
            text.words, text.sentence, text.lengths, len(text.vocabulary), self.max_length, self.known_counts
        )
        if self.seeds is not None:
            spare = len(corpus.is_word) - self.seeds.shape[1]
            corpus = corpus._replace(seeds=jnp.pad(self.seeds, ((0, 0), (0, spare))))
        return on_device(with_signals(corpus, slots, self.signals.cues(text), self.signals.vectors(text))), slots

    def span_cells(self) -> int:
        return len(self.text.transcript) * self.categories * max(self.max_length, self._counts())

    def fresh_kernel(self) -> FreshStories | Subtopics:
        _check_cells(self.span_cells(), "sentences x categories x the larger of max_length and stories")
        stories = FreshStories(self.categories, self.max_length, self._counts())
        return Subtopics(stories) if self.subtopics else stories

    def recurring_kernel(self) -> RecurringStories:
        assert self.max_clusters is not None
        tokens = int(np.bincount(self.text.transcript[self.text.sentence]).max())
        rows = max(len(self.text.vocabulary) * self.categories, tokens)
        _check_cells(rows * self.max_clusters, "words x categories x max_clusters")
        longest = bucket(self.text.lengths.max(), 64), bucket(tokens, 512)
        return RecurringStories(self.max_clusters, self.max_length, *longest, keep_count=self.known_counts is not None)

    def _counts(self) -> int:
        return 1 if self.known_counts is None else bucket(self.known_counts.max() + 1, 4)


def first_max_length(
    text: Transcripts, categories: int, counts: Int[np.ndarray, " transcript"] | None, subtopics: bool
) -> int:
    """As generous as is cheap. Warm-up doubles it if stories come near it."""
    cheap = 10_000_000 if subtopics else 500_000  # with sub-topics stories are long, and are slow to grow
    length = next((n for n in (192, 96) if len(text.transcript) * categories * n <= cheap), 48)
    needed = 0 if counts is None else np.minimum(3 * text.lengths / counts, text.lengths).max()
    while length < needed:
        length *= 2
    return length


def _check_cells(cells: int, what: str) -> None:
    if cells > MOST_CELLS:
        raise InputError(
            f"this needs arrays of {4 * cells / 1e9:.1f} GB ({what}), and the limit is {4 * MOST_CELLS / 1e9:.1f}; "
            "lower one of those, or fit some of the transcripts and label the rest with that fit"
        )
