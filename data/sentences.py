"""Cut text into the units between which a story may change: sentences where they can be found."""

from collections.abc import Sequence
from itertools import pairwise
from statistics import median

import regex
import sentencex

from .words import UNSPACED

BLOCK = 20  # words in a unit of unpunctuated text
LONGEST = 100  # a "sentence" of more words than this has lost its punctuation

_TOKEN = regex.compile(rf"[{UNSPACED}]{{1,2}}|[^\s{UNSPACED}]+")
_STOP = r"[\p{Sentence_Terminal}…][\p{Pe}\p{Pf}\p{Pi}\"' ]*"
_ENDS_SENTENCE = regex.compile(_STOP + "$")
_SENTENCE_END = regex.compile(rf"{_STOP}(?:\s|$|(?=[{UNSPACED}]))")


def split_text(text: str, language: str) -> list[str]:
    """Split running prose, a sentence a line, or unpunctuated text. Only white space is changed."""
    paragraphs = [[tidy(line) for line in block.splitlines() if line.strip()] for block in _paragraphs(text)]
    lines = [line for paragraph in paragraphs for line in paragraph]
    if not lines:
        return []
    if not is_punctuated(lines):
        lines_are_units = median(len(_TOKEN.findall(line)) for line in lines) >= 3
        return [block for line in (lines if lines_are_units else [" ".join(lines)]) for block in blocks(line)]
    if _is_wrapped(lines):
        # Text that is wrapped and double-spaced has no paragraphs to respect.
        spaced = all(len(paragraph) <= 1 for paragraph in paragraphs)
        lines = [" ".join(lines)] if spaced else [" ".join(paragraph) for paragraph in paragraphs]
        return [sentence for line in lines for sentence in sentences(line, language)]
    split = [sentences(line, language) for line in lines]
    if len(lines) >= 10 and sum(len(parts) == 1 for parts in split) >= 0.9 * len(lines):
        # A sentence a line: the writer knows better than the splitter.
        return [block for line in lines for block in blocks(line)]
    return [sentence for parts in split for sentence in parts]


def tidy(text: str) -> str:
    return " ".join(text.split())


def is_punctuated(lines: Sequence[str]) -> bool:
    stops = sum(len(_SENTENCE_END.findall(line)) for line in lines)
    return stops * 60 > sum(len(_TOKEN.findall(line)) for line in lines)


def sentences(line: str, language: str) -> list[str]:
    """Split one tidy line. The pieces are slices of it, in order."""
    found = sentencex.segment("en" if language == "none" else language, line)
    return [block for sentence in found if sentence.strip() for block in blocks(sentence.strip())]


def blocks(line: str) -> list[str]:
    """Leave a line whole, or cut an overlong one into even blocks of words."""
    starts = [match.start() for match in _TOKEN.finditer(line)]
    if len(starts) <= LONGEST:
        return [line]
    count = round(len(starts) / BLOCK)
    cuts = [starts[i * len(starts) // count] for i in range(count)]
    return [line[start:end].strip() for start, end in pairwise([*cuts, len(line)])]


def _paragraphs(text: str) -> list[str]:
    return list(regex.split(r"\n\s*\n", "\n".join(text.splitlines())))


def _is_wrapped(lines: Sequence[str]) -> bool:
    """Whether line breaks fall inside sentences: many lines stop short, and the next carries on in lower case."""
    open_ends = [following for line, following in pairwise(lines) if not _ENDS_SENTENCE.search(line)]
    carried_on = sum(following[0].islower() for following in open_ends)
    return len(open_ends) > 0.6 * len(lines) or carried_on > 0.15 * len(lines)
