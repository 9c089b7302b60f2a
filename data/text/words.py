"""From texts to their content words, as numbers."""

from collections import Counter
from collections.abc import Iterable
from numbers import Integral, Real
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Int

from ..errors import InputError
from .languages import check_language
from .lexicon import Language, Lexicon, written_words


class Words(NamedTuple):
    """The content words of some texts, end to end."""

    ids: Int[np.ndarray, " token"]
    text: Int[np.ndarray, " token"]  # the text that each token comes from
    vocabulary: tuple[str, ...]  # stems
    spellings: tuple[str, ...]  # each stem as it is most often written


def content_words(texts: Iterable[str], language: Language) -> Words:
    """Drop links, markup, stop words, numbers and single letters, and stem the rest."""
    lexicon = Lexicon.of(language)
    written = list(map(lexicon.words, texts))
    counts = Counter(word for words in written for word in words)
    check_language(counts, lexicon.language)

    stems: dict[str, str] = {}
    spellings: dict[str, str] = {}
    for entry in lexicon.entries(word for word, _ in counts.most_common()):
        stems[entry.word] = entry.stem
        spellings.setdefault(entry.stem, entry.spelling)

    vocabulary = sorted(spellings)
    number = {word: i for i, word in enumerate(vocabulary)}
    kept = [[number[stems[word]] for word in words if word in stems] for words in written]
    return Words(
        ids=np.array([i for ids in kept for i in ids], dtype=np.int32),
        text=np.repeat(np.arange(len(kept)), [len(ids) for ids in kept]),
        vocabulary=tuple(vocabulary),
        spellings=tuple(spellings[word] for word in vocabulary),
    )


def within_frequencies(
    word: Int[np.ndarray, " token"],
    document: Int[np.ndarray, " token"],
    documents: int,
    vocabulary: int,
    min_df: float,
    max_df: float,
) -> Bool[np.ndarray, " word"]:
    """Which words are in neither too few documents nor too many. A limit is a whole number, or else a share."""

    def limit(name: str, given: float) -> float:
        is_count = isinstance(given, Integral)
        if isinstance(given, bool) or not isinstance(given, Real) or not 0 <= given <= (np.inf if is_count else 1):
            raise InputError(f"{name} is a whole number of documents, or their share from 0.0 to 1.0, not {given!r}")
        return round(given * (1 if is_count else documents), 9)

    frequency = np.bincount(np.unique(document.astype(np.int64) * vocabulary + word) % vocabulary, minlength=vocabulary)
    is_kept = (frequency >= limit("min_df", min_df)) & (frequency <= limit("max_df", max_df))
    if not is_kept[word].any():
        raise InputError(
            f"no word is in at least min_df={min_df} and at most max_df={max_df} of the {documents:,} documents; "
            "lower the first or raise the second"
        )
    return np.asarray(is_kept)


def opening_words(texts: Iterable[str], lexicon: Lexicon, count: int) -> list[list[str]]:
    """The function words among each text's first few words."""
    openings = (written_words(text[: 20 * count])[:count] for text in texts)
    return [list(filter(lexicon.is_function_word, words)) for words in openings]
