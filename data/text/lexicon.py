"""Which words of a text count, and under which stems. A fit keeps its lexicon, to read new text alike."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property, lru_cache
from typing import Any, NamedTuple, Self, TypeAlias

import regex
import Stemmer

from ..errors import InputError
from .languages import STEMMERS, function_words, language_code
from .markup import without_markup
from .scripts import UNSPACED

_LETTER = rf"[[\p{{L}}\p{{M}}\p{{N}}]--[{UNSPACED}]]"
_WORD = regex.compile(rf"([[{UNSPACED}]--\p{{P}}]+)|({_LETTER}+(?:'{_LETTER}+)*)", regex.V1)
_ASCII_WORD = re.compile(r"[a-z0-9]+(?:'[a-z0-9]+)*")  # the same for such text, and quicker
_GRAPHEME = regex.compile(r"\X")
_GRAMMAR = regex.compile(r"\p{Hiragana}+")  # Japanese writes its particles and endings so
_ELISION = regex.compile(r"^(?:\p{L}|\p{L}*qu|\p{L}+ll|un|anch|quest)'")  # l'état, jusqu'ici, dell'anno
_ENGLISH_CLITIC = regex.compile(r"'(?:d|ll|m|re|s|ve)$")
_MAYBE_ACRONYM = regex.compile(r"\p{Lu}\.?\p{Lu}")
_ACRONYM = regex.compile(
    r"""
    (?<![\w.]|\p{Lu}{2}\ ) (?<letters> \p{Lu}{2,3} | (?:\p{Lu}\.){1,3}\p{Lu} ) (?:['\u2019]s)?
    (?![\w'\u2019]|\ \p{Lu}{2})
    """,
    regex.VERBOSE,
)
_NO_ACRONYMS = frozenset({"ALL", "AM", "AND", "ARE", "BUT", "IS", "NO", "NOT", "OK", "OR", "SO", "THE", "YES", "YOU"})
_BREAK = regex.compile(r"(?<!\b\p{Lu})\.(?!\w)|[\n[\p{P}--[.'\u2019&\-]]]|\s-+\s", regex.V1)

WordList: TypeAlias = str | Iterable[str] | None


class Entry(NamedTuple):
    word: str  # as written, in lower case
    spelling: str  # without clitics
    stem: str


@dataclass(frozen=True)
class Lexicon:
    """A language's function words and stemmer, with the user's own stop words and words to keep."""

    language: str
    function_words: frozenset[str]
    stop_words: frozenset[str] = frozenset()
    keep_words: frozenset[str] = frozenset()
    phrases: frozenset[str] = frozenset()  # their words' stems, with spaces between
    dropped: frozenset[str] = frozenset()  # stems that were too rare or too common
    keeps_acronyms: bool = False

    @classmethod
    def of(cls, language: "Language", stop_words: WordList = None, keep_words: WordList = None) -> "Lexicon":
        """From a language's code or name. A lexicon is passed on as it is."""
        if isinstance(language, Lexicon):
            return language
        code = language_code(language)
        dropped = _listed("stop_words", stop_words)
        kept = _listed("keep_words", keep_words)
        if both := dropped & kept:
            raise InputError(f"{min(both)!r} is both a stop word and a word to keep; take it off one of the lists")
        return cls(code, function_words(code), dropped, kept, keeps_acronyms=code != "none")

    @classmethod
    def from_settings(cls, language: str, saved: Mapping[str, Any] | None) -> Self:
        """As a fit saved it. A file that holds no lexicon was read with Stopwords ISO, unless it is in English."""
        if saved is not None:
            return cls(language, **{name: frozenset(x) if isinstance(x, list) else x for name, x in saved.items()})  # type: ignore[arg-type]
        if language in ("en", "none"):
            return cls(language, function_words(language))
        import stopwordsiso

        return cls(language, frozenset(map(_folded, stopwordsiso.stopwords(language))))

    def settings(self) -> dict[str, Any]:
        lists = ("function_words", "stop_words", "keep_words", "phrases", "dropped")
        return {name: sorted(getattr(self, name)) for name in lists} | {"keeps_acronyms": self.keeps_acronyms}

    def with_phrases(self, phrases: Iterable[str]) -> Self:
        return replace(self, phrases=self.phrases | set(map(self.phrase_stem, phrases)))

    def phrase_stem(self, phrase: str) -> str:
        # Alone, a phrase may look shouted, so it is read as if in a text of small letters.
        if not isinstance(phrase, str) or len(words := self._with_acronyms(phrase, phrase.lower())) < 2:
            raise InputError(f"a phrase has two words or more, and {phrase!r} has not")
        return " ".join(self._stem(word.lower()) for word in words)

    def words(self, text: str) -> list[str]:
        """As `written_words`, but each phrase is one word, and an acronym that spells a stop word is in capitals."""
        if not self.phrases:
            return self._with_acronyms(without_markup(text))
        return [word for run in runs_of(text) for word in self._with_phrases(self._with_acronyms(run, text))]

    def is_function_word(self, word: str) -> bool:
        if word in self.function_words:
            return True
        if self.language == "tr":  # whose capital I is a dotless one
            return regex.sub("^i", "\N{LATIN SMALL LETTER DOTLESS I}", word) in self.function_words
        return self.language == "en" and _ENGLISH_CLITIC.sub("", word) in self.function_words

    def entries(self, words: Iterable[str]) -> Iterator[Entry]:
        """Those of `words` that count, in their order."""
        # Key words show one spelling of a stem, so a user who drops that spelling means them all.
        stop_stems = set(map(self._stem, self.stop_words)) | self.dropped
        for word in words:
            spelling = self._without_clitics(word)
            entry = Entry(word, spelling, " ".join(map(self._stem, word.split(" "))))
            is_kept = (word in self.keep_words or spelling in self.keep_words) and entry.stem not in self.dropped
            if is_kept or (entry.stem not in stop_stems and self._is_content_word(word, spelling)):
                yield entry

    def _stem(self, word: str) -> str:
        spelling = self._without_clitics(word)
        return spelling if self.language not in STEMMERS or word.isupper() else _stemmer(self.language)(spelling)

    def _with_acronyms(self, text: str, whole: str | None = None) -> list[str]:
        """Capitals beside other capitals, or in a text that is mostly in them, are emphasis or a headline."""
        if not (self.keeps_acronyms and _MAYBE_ACRONYM.search(text)) or _is_shouted(whole or text):
            return _split(text)
        words = []
        end = 0
        for found in _ACRONYM.finditer(text):
            letters = found["letters"].replace(".", "")
            is_listed = letters.lower() in self.keep_words or letters.lower() in self.stop_words
            is_hidden = self.is_function_word(letters.lower()) and not is_listed
            if "." in found["letters"] or (is_hidden and letters not in _NO_ACRONYMS):
                words += [*_split(text[end : found.start()]), letters if is_hidden else letters.lower()]
                end = found.end()
        return words + _split(text[end:])

    def _with_phrases(self, words: list[str]) -> Iterator[str]:
        """From the left, and the longest first."""
        stems = [self._stem(word.lower()) for word in words]
        first = 0
        while first < len(words):
            sizes = range(min(self._longest_phrase, len(words) - first), 1, -1)
            size = next((size for size in sizes if " ".join(stems[first : first + size]) in self.phrases), 1)
            yield words[first] if size == 1 else " ".join(words[first : first + size]).lower()
            first += size

    @cached_property
    def _longest_phrase(self) -> int:
        return 1 + max(phrase.count(" ") for phrase in self.phrases)

    def _is_content_word(self, word: str, spelling: str) -> bool:
        if self.language == "none":
            return True
        if self.language == "ja" and _GRAMMAR.fullmatch(word):
            return False
        is_grammar = self.is_function_word(word) or spelling in self.function_words
        return not is_grammar and len(spelling) > 1 and not spelling.isdigit()

    def _without_clitics(self, word: str) -> str:
        if self.language in ("ca", "fr", "it"):
            return str(_ELISION.sub("", word))
        return word if self.language == "none" else word.removesuffix("'s")


Language: TypeAlias = str | Lexicon


def written_words(text: str) -> list[str]:
    """Every word, in lower case. In a script without spaces, overlapping pairs of letters stand in for the words."""
    return _split(without_markup(text))


def runs_of(text: str) -> list[str]:
    """The stretches of a text that no punctuation parts."""
    return list(_BREAK.split(without_markup(text)))


@cache
def _stemmer(language: str) -> Callable[[str], str]:
    stemmer = Stemmer.Stemmer(STEMMERS[language], 0)  # without its cache, it keeps nothing between two words
    return lru_cache(100_000)(stemmer.stemWord)


def _is_shouted(text: str) -> bool:
    return 2 * sum(map(str.isupper, text)) > sum(map(str.isalpha, text))


def _split(text: str) -> list[str]:
    if (folded := _folded(text)).isascii():
        return _ASCII_WORD.findall(folded)
    words: list[str] = []
    for run, word in _WORD.findall(folded):
        if word:
            words.append(word)
        else:
            letters = _GRAPHEME.findall(run)
            words += ["".join(letters[i : i + 2]) for i in range(max(len(letters) - 1, 1))]
    return words


def _folded(text: str) -> str:
    plain = unicodedata.normalize("NFKC", text).replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
    return plain.replace("\N{SOFT HYPHEN}", "").lower().replace("i\N{COMBINING DOT ABOVE}", "i")  # Turkish İ


def _listed(name: str, given: WordList) -> frozenset[str]:
    """A user's words as they would be read from a text, so that "Rye-bread" is two."""
    if given is None:
        return frozenset()
    entries = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    if not all(isinstance(entry, str) for entry in entries):
        raise InputError(f"{name} takes a list of words, not {given!r}")
    return frozenset(word for entry in entries for word in written_words(entry))
