"""Grouped data seen as words in sentences in transcripts."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from jaxtyping import Float, Int, Shaped

from .cues import Speech
from .errors import InputError
from .grouped import Grouped
from .sources import Texts, as_grouped
from .text.frequencies import general_frequencies
from .text.lexicon import Language, Lexicon
from .text.sentences import split_text


@dataclass(frozen=True, eq=False)
class Transcripts:
    """The three innermost levels of `data`, by the names that segmenters use."""

    data: Grouped

    @classmethod
    def of(cls, texts: Texts, language: Language = "en") -> Self:
        """Check that the data has this shape. Ungrouped documents are split into sentences."""
        data = as_grouped(texts, language)
        if data.vocabulary is None:
            raise InputError("this model needs words, but the data holds real values")
        if data.levels == 2 and data._lexicon is not None and data._details is not None:
            data = _in_sentences(data.texts()["text"], data._lexicon)
        if data.levels < 3:
            raise InputError(
                f"this model needs three levels, words in sentences in transcripts, but the data has {data.levels}; "
                "to make every word a unit, give each its own sentence id"
            )
        return cls(data)

    @property
    def words(self) -> Int[np.ndarray, " token"]:
        return self.data.values

    @property
    def sentence(self) -> Int[np.ndarray, " token"]:
        return self.data._levels[0].owner

    @property
    def transcript(self) -> Int[np.ndarray, " sentence"]:
        return self.data._levels[1].owner

    @property
    def lengths(self) -> Int[np.ndarray, " transcript"]:
        """Sentences in each transcript."""
        return np.bincount(self.transcript)

    @property
    def position(self) -> Int[np.ndarray, " sentence"]:
        """Each sentence's number within its transcript."""
        return np.arange(len(self.transcript)) - np.searchsorted(self.transcript, self.transcript)

    @property
    def names(self) -> Shaped[np.ndarray, " transcript"]:
        """The transcripts' ids, joined to those of the outer groups where they would otherwise repeat."""
        names = self.data._levels[1].ids
        owner = np.arange(len(names))
        for level in self.data._levels[2:]:
            if len(set(names)) < len(names):
                owner = level.owner[owner]
                names = np.array([f"{a}/{b}" for a, b in zip(level.ids[owner], names, strict=True)], dtype=object)
        return names

    @property
    def vocabulary(self) -> tuple[str, ...]:
        return self.data.vocabulary or ()

    @property
    def spellings(self) -> tuple[str, ...]:
        return self.data._spellings or self.vocabulary

    @cached_property
    def speeches(self) -> list[Speech]:
        return [Speech(self.data, number) for number in range(len(self.lengths))]

    @cached_property
    def general(self) -> Float[np.ndarray, " word"]:
        """Each word's frequency in the language, if there is a list for that."""
        assert self.data._lexicon is not None
        return general_frequencies(self.vocabulary, self.data._lexicon)

    def sentences(self) -> pd.DataFrame:
        """One row per sentence, in sequence: `transcript`, `sentence`, and any text, times and speaker."""
        own_ids = self.data._row_level == 1
        ids = self.data._levels[0].ids if own_ids else self.position
        table = pd.DataFrame({"transcript": self.names[self.transcript], "sentence": ids})
        return pd.concat([table, self.data._details], axis=1)

    @property
    def row_level(self) -> int:
        return self.data._row_level

    def input_order(self, level: int) -> Int[np.ndarray, " unit"]:
        """The tokens (level 1) or sentences (level 2), in the order in which the input gave them."""
        places = self.data._places
        if level == self.row_level:
            return places
        if level == 2:
            return np.asarray(pd.unique(self.sentence[places]))
        return np.argsort(np.argsort(places)[self.sentence], kind="stable")


def _in_sentences(documents: pd.Series, lexicon: Lexicon) -> Grouped:
    """No word is lost, so that models which split documents and models which do not are scored on the same."""
    split = [split_text(document, lexicon.language) for document in documents]
    if [] in split:
        raise InputError(f"transcript {split.index([])} is empty")
    owners = np.repeat(np.arange(len(split)), list(map(len, split)))
    sentences = [text for pieces in split for text in pieces]
    return Grouped.from_texts(sentences, {"transcript": owners}, language=lexicon)._numbered()
