"""From text to content words: letter case, stop words and stems."""

import unicodedata
from collections import Counter
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

import numpy as np
import regex
import Stemmer
import stopwordsiso
from jaxtyping import Int

from . import english
from .errors import InputError, notify

# Snowball's stemmers, by ISO 639-1 code. Other languages get stop words alone.
_STEMMERS = {
    "ar": "arabic", "ca": "catalan", "cs": "czech", "da": "danish", "de": "german", "el": "greek", "en": "english",
    "eo": "esperanto", "es": "spanish", "et": "estonian", "eu": "basque", "fa": "persian", "fi": "finnish",
    "fr": "french", "ga": "irish", "hi": "hindi", "hu": "hungarian", "hy": "armenian", "id": "indonesian",
    "it": "italian", "lt": "lithuanian", "ne": "nepali", "nl": "dutch", "no": "norwegian", "pl": "polish",
    "pt": "portuguese", "ro": "romanian", "ru": "russian", "sr": "serbian", "st": "sesotho", "sv": "swedish",
    "ta": "tamil", "tr": "turkish", "yi": "yiddish",
}  # fmt: skip

# Scripts that are written without spaces; the last class has Thai, Lao, Khmer, Burmese and their kin.
# Overlapping pairs of letters, each with its marks, stand in for their words.
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Yi}\p{Javanese}\p{Balinese}\p{Line_Break=Complex_Context}"
_LETTER = rf"[[\p{{L}}\p{{M}}\p{{N}}]--[{UNSPACED}]]"
_WORD = regex.compile(rf"([[{UNSPACED}]--\p{{P}}]+)|({_LETTER}+(?:'{_LETTER}+)*)", regex.V1)
_UNSPACED = regex.compile(f"[{UNSPACED}]")
_GRAPHEME = regex.compile(r"\X")
_GRAMMAR = regex.compile(r"\p{Hiragana}+")  # Japanese writes its particles and endings so
_ELISION = regex.compile(r"^(?:\p{L}|\p{L}*qu|\p{L}+ll)'")  # l'état, jusqu'ici, dell'anno


class Words(NamedTuple):
    """The content words of some texts, end to end."""

    ids: Int[np.ndarray, " token"]
    text: Int[np.ndarray, " token"]  # the text that each token comes from
    vocabulary: tuple[str, ...]  # stems
    spellings: tuple[str, ...]  # each stem as it is most often written


def language_code(language: str) -> str:
    """Resolve a code (`de`, `de-CH`) or an English name (`German`). `none` keeps every word as it is."""
    name = regex.split("[-_]", str(language).strip().lower())[0]
    name = {stemmer: code for code, stemmer in _STEMMERS.items()}.get(name, name)
    known = sorted({*_STEMMERS, *stopwordsiso.langs()})
    if name not in (*known, "none"):
        raise InputError(f"unknown language {language!r}: use 'none' or one of {', '.join(known)}")
    return name


def content_words(texts: Iterable[str], language: str) -> Words:
    """Drop stop words, numbers and single letters, and stem the rest."""
    written = [_words(text) for text in texts]
    counts = Counter(word for words in written for word in words)
    _check_language(counts, language)
    stop = _stop_words(language)
    stem = Stemmer.Stemmer(_STEMMERS[language]).stemWord if language in _STEMMERS else str

    stems: dict[str, str] = {}
    spellings: dict[str, str] = {}
    for word, _ in counts.most_common():
        bare = _ELISION.sub("", word) if language in ("ca", "fr", "it") else word.removesuffix("'s")
        if language == "none":
            stems[word] = spellings[word] = word
        elif language == "ja" and _GRAMMAR.fullmatch(word):
            continue
        elif word not in stop and bare not in stop and len(bare) > 1 and not bare.isdigit():
            stems[word] = stem(bare)
            spellings.setdefault(stems[word], bare)

    vocabulary = sorted(spellings)
    number = {word: i for i, word in enumerate(vocabulary)}
    kept = [[number[stems[word]] for word in words if word in stems] for words in written]
    return Words(
        ids=np.array([i for ids in kept for i in ids], dtype=np.int32),
        text=np.repeat(np.arange(len(kept)), [len(ids) for ids in kept]),
        vocabulary=tuple(vocabulary),
        spellings=tuple(spellings[word] for word in vocabulary),
    )


def opening_words(texts: Iterable[str], language: str, count: int) -> list[list[str]]:
    """The stop words among each text's first few words."""
    stop = frozenset() if language == "none" else _stop_words(language)
    return [[word for word in _words(text[: 20 * count])[:count] if word in stop] for text in texts]


def _fold(text: str) -> str:
    plain = unicodedata.normalize("NFKC", text).replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
    return plain.replace("\N{SOFT HYPHEN}", "").lower().replace("i\N{COMBINING DOT ABOVE}", "i")  # Turkish İ


def _words(text: str) -> list[str]:
    words: list[str] = []
    for run, word in _WORD.findall(_fold(text)):
        if word:
            words.append(word)
        else:
            letters = _GRAPHEME.findall(run)
            words += ["".join(letters[i : i + 2]) for i in range(max(len(letters) - 1, 1))]
    return words


@cache
def _stop_words(language: str) -> frozenset[str]:
    if language == "en":
        return english.STOP_WORDS
    return frozenset(_fold(word) for word in stopwordsiso.stopwords(language))


def _check_language(counts: Counter[str], language: str) -> None:
    """Stop words of the wrong language spoil a fit without any error, so say when another list fits far better."""
    if language == "none" or counts.total() < 200:
        return
    common = counts.most_common(100)
    if 2 * sum(n for word, n in common if _UNSPACED.match(word)) > sum(n for _, n in common):
        if language not in ("ja", "th", "zh"):
            notify(
                f"the text is in a script without spaces, but is read as {language!r}; "
                "set the language to zh, ja or th to drop their stop words, or else to none"
            )
        return
    share = {
        code: sum(n for word, n in common if len(word) > 2 and word in _stop_words(code)) / counts.total()
        for code in sorted({*stopwordsiso.langs(), language})
    }
    best = max(share, key=lambda code: share[code])
    if share[best] > 0.1 + 2 * share[language]:
        notify(f"the text looks like language {best!r}, but is read as {language!r}; set the language if so")
