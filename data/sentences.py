"""Cut text into the units between which a story may change: sentences where they can be found."""

from collections.abc import Sequence
from itertools import pairwise
from statistics import median

import regex
import sentencex

from .words import UNSPACED

BLOCK = 20  # words in a unit of unpunctuated text
LONGEST = 100  # a "sentence" of more words than this has lost its punctuation

# In scripts without spaces, about as many letters as make a word. A letter keeps its marks, and a word its punctuation.
_TOKEN = regex.compile(rf"(?:(?=[{UNSPACED}])\X){{1,2}}\p{{P}}*|[^\s་{UNSPACED}]+")
_UNSPACED_EDGE = regex.compile(rf"[{UNSPACED}\u3000-\u303f\uff01-\uff1f\u201c\u201d]")
_PAUSE = regex.compile(r"[\s\p{P}]")
_STOPS_UNKNOWN_TO_SPLITTER = regex.compile(r"(?<=[។៕།])(?![\s]*[។៕།\p{Pe}\p{Pf}])")  # Khmer and Tibetan
_STOP = r"[\p{Sentence_Terminal}…།][\p{Pe}\p{Pf}\p{Pi}\"' ]*"
_ENDS_SENTENCE = regex.compile(_STOP + "$")
_SENTENCE_END = regex.compile(rf"{_STOP}(?:\s|$|(?=[{UNSPACED}]))")


def split_text(text: str, language: str) -> list[str]:
    """Split running prose, a sentence a line, or unpunctuated text. Only white space is changed."""
    paragraphs = [[tidy(line) for line in block.splitlines() if line.strip()] for block in _paragraphs(text)]
    lines = [line for paragraph in paragraphs for line in paragraph]
    if not lines:
        return []
    if not is_punctuated(lines):
        return unpunctuated(lines)
    if _is_wrapped(lines):
        # Text that is wrapped and double-spaced has no paragraphs to respect.
        spaced = all(len(paragraph) <= 1 for paragraph in paragraphs)
        lines = [joined(lines)] if spaced else [joined(paragraph) for paragraph in paragraphs]
        return [sentence for line in lines for sentence in sentences(line, language)]
    split = [sentences(line, language) for line in lines]
    if len(lines) >= 10 and sum(len(parts) == 1 for parts in split) >= 0.9 * len(lines):
        # A sentence a line: the writer knows better than the splitter.
        return [block for line in lines for block in blocks(line)]
    return [sentence for parts in split for sentence in parts]


def tidy(text: str) -> str:
    return " ".join(text.split())


def joined(lines: Sequence[str]) -> str:
    """Undo line breaks. No line may be empty."""
    return "".join([*lines[:1], *(gap(before, line) + line for before, line in pairwise(lines))])


def gap(before: str, after: str) -> str:
    """What a line break stands for: a space, but nothing within a script that has none."""
    ends = before[-1] + after[0]
    return "" if all(map(_UNSPACED_EDGE.match, ends)) and ends.strip("\u201c\u201d") else " "


def is_punctuated(lines: Sequence[str]) -> bool:
    stops = sum(len(_SENTENCE_END.findall(line)) for line in lines)
    return stops * 60 > sum(len(_TOKEN.findall(line)) for line in lines)


def unpunctuated(lines: Sequence[str]) -> list[str]:
    """The lines, unless they are mostly a word or two."""
    lines_are_units = median(len(_TOKEN.findall(line)) for line in lines) >= 3
    return [block for line in (lines if lines_are_units else [joined(lines)]) for block in blocks(line)]


def sentences(line: str, language: str) -> list[str]:
    """Split one tidy line. The pieces are slices of it, in order."""
    found = sentencex.segment("en" if language == "none" else language, line)
    found = [part for sentence in found for part in _STOPS_UNKNOWN_TO_SPLITTER.split(sentence)]
    return [block for sentence in found if sentence.strip() for block in blocks(sentence.strip())]


def blocks(line: str) -> list[str]:
    """Leave a line whole, or cut an overlong one into even blocks of words."""
    starts = [match.start() for match in _TOKEN.finditer(line)]
    if len(starts) <= LONGEST:
        return [line]
    count = round(len(starts) / BLOCK)
    cuts = [0, *(_at_a_pause(line, starts, i * len(starts) // count) for i in range(1, count))]
    return [line[start:end].strip() for start, end in pairwise([*cuts, len(line)])]


def _at_a_pause(line: str, starts: Sequence[int], token: int) -> int:
    """The nearest start that follows a space or punctuation. Thai parts its phrases so, and not its words."""
    near = sorted(range(token - BLOCK // 2 + 1, token + BLOCK // 2 - 1), key=lambda i: abs(i - token))
    return next((starts[i] for i in near if _PAUSE.match(line, starts[i] - 1)), starts[token])


def _paragraphs(text: str) -> list[str]:
    return list(regex.split(r"\n\s*\n", "\n".join(text.splitlines())))


def _is_wrapped(lines: Sequence[str]) -> bool:
    """Whether line breaks fall inside sentences: many lines stop short, and the next carries on in lower case."""
    open_ends = [following for line, following in pairwise(lines) if not _ENDS_SENTENCE.search(line)]
    carried_on = sum(following[0].islower() for following in open_ends)
    return len(open_ends) > 0.6 * len(lines) or carried_on > 0.15 * len(lines)
