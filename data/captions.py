"""Caption files and Whisper JSON, as sentences with times."""

import html
import warnings
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pysubs2
import regex

from .errors import InputError
from .sentences import gap, is_punctuated, joined, sentences, tidy, unpunctuated
from .speech import spoken
from .typed import parse_json, text_of

_MARKUP = regex.compile(r"<(rt|rp)>.*?(?:</\1>|(?=</ruby>))|</?[a-zA-Z][^<>\n]*>|<[\d:.]+>|\{\\[^{}\n]*\}")
_TIMES = r"[ \t]*(?:[\d:.,]+[ \t]*-->|\d+:\d\d:\d\d\.\d+,\d+:\d\d:\d\d\.\d+$)"  # the second is SBV's
_TIMING = regex.compile(rf"^{_TIMES}", regex.MULTILINE)
_BRACKETED = regex.compile(r"^\[([\d:.,]+ --> [\d:.,]+)\] *(.*)", regex.MULTILINE)  # as Whisper prints its segments
_AFTER_BLANK = r"(?<=\n[ \t]*\n)"
_NOT_SPEECH = regex.compile(rf"{_AFTER_BLANK}(?:NOTE|STYLE|REGION)(?=\s).*(?:\n(?!{_TIMES}).*\S.*)*", regex.MULTILINE)
_CUE_NAME = regex.compile(rf"{_AFTER_BLANK}(?:(?!{_TIMES}).*\S.*\n)?(?={_TIMES})", regex.MULTILINE)


class Cue(NamedTuple):
    start: float  # seconds
    end: float
    text: str


def has_timings(content: str) -> bool:
    return bool(_TIMING.search(content) or _BRACKETED.match(content))


def read_subtitles(content: str) -> list[Cue]:
    """Parse SRT, WebVTT or SBV."""
    # pysubs2 takes any line with two times for a timing, and automatic subtitles time their words in tags.
    content = _BRACKETED.sub(r"\1\n\2\n", _MARKUP.sub("", content))
    timings = list(_TIMING.finditer(content))
    if not timings:
        return []
    is_vtt = regex.match(r"\s*(?:\d+:)?\d\d:\d\d\.\d{3}\s*-->", content, pos=timings[0].start()) is not None
    if is_vtt:
        content = _NOT_SPEECH.sub("", content)
    # It takes a cue's name for speech, and a last line of digits for the next cue's number. So number every cue.
    if is_vtt or not content[: timings[0].start()].rstrip()[-1:].isdigit():
        content = _CUE_NAME.sub("0\n", content)
    try:
        events = pysubs2.SSAFile.from_string(f"{content}\n\n0", "vtt" if is_vtt else "srt", keep_html_tags=True)
    except ValueError as error:
        raise InputError("a timing line cannot be read; check the time format") from error
    if len(events) != len(timings):
        raise InputError(
            f"it has {len(timings)} timing lines, but {len(events)} cues could be read; check the time format"
        )
    return _cues((e.start / 1000, e.end / 1000, html.unescape(e.text).split(r"\N")) for e in events)


def read_substation(content: str) -> list[Cue]:
    """Parse ASS or SSA, whose events may come in any order."""
    try:
        with warnings.catch_warnings(action="error", category=RuntimeWarning):  # it would guess at a damaged field
            events = pysubs2.SSAFile.from_string(content)
    except (pysubs2.Pysubs2Error, RuntimeWarning, ValueError) as error:
        raise InputError(f"it cannot be read as SubStation captions ({error})") from error
    return _cues((e.start / 1000, e.end / 1000, e.plaintext.split("\n")) for e in sorted(events) if e.is_text)


def read_whisper(content: str) -> list[Cue]:
    result, wanted = parse_json(content), "`segments` with `start`, `end` and `text`"
    segments = result.get("segments") if isinstance(result, dict) else result
    if not isinstance(segments, list):
        raise InputError(f"it is not Whisper JSON, which has {wanted}")
    cues = []
    for number, part in enumerate(segments):
        try:
            cues.append((float(part["start"]), float(part["end"]), [text_of(part["text"].strip())]))
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            raise InputError(f"segment {number} is not Whisper JSON, which has {wanted}") from error
        if not np.isfinite(cues[-1][:2]).all():
            raise InputError(f"segment {number} has a time that is not a finite number")
    return _cues(cues)


def timed_sentences(cues: list[Cue], language: str) -> list[Cue]:
    """Regroup cues into sentences, timed by their place in a cue. Without punctuation, cues are the units."""
    if not cues:
        return []
    texts = [cue.text for cue in cues]
    whole = joined(texts)
    pieces = sentences(whole, language) if is_punctuated(texts) else unpunctuated(texts)

    lengths = np.array([len(text) for text in texts])
    ends = np.cumsum(lengths + np.array([0, *(len(gap(a, b)) for a, b in pairwise(texts))]))
    starts = ends - lengths

    def moment(character: int, i: int) -> float:
        return float(np.interp(character, [starts[i], ends[i]], [cues[i].start, cues[i].end]).round(3))

    timed, position = [], 0
    for piece in pieces:
        first = whole.index(piece, position)
        position = first + len(piece)
        # Where no space parts two cues, a sentence still ends in the one and the next starts in the other.
        start, end = (
            moment(first, int(ends.searchsorted(first, "right"))),
            moment(position, int(ends.searchsorted(position))),
        )
        timed.append(Cue(start, max(start, end), piece))
    return timed


def _cues(events: Iterable[tuple[float, float, list[str]]]) -> list[Cue]:
    shown = [(start, end, kept) for start, end, lines in events if (kept := [tidy(x) for x in lines if x.strip()])]
    cues, last = list[Cue](), None
    for (start, end, lines), said in zip(shown, spoken([lines for _, _, lines in shown]), strict=True):
        if said:
            cues.append(Cue(start, end, joined(said)))
            last = lines
        elif lines == last:  # shown again, as when each word is lit in turn
            cues[-1] = cues[-1]._replace(end=end)
    return cues
