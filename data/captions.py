"""SRT, WebVTT and Whisper JSON, as sentences with times."""

import html
import json
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pysubs2
import regex

from .errors import InputError
from .sentences import blocks, is_punctuated, sentences, tidy

_MARKUP = regex.compile(r"</?[a-zA-Z][^<>]*>|<[\d:.]+>|\{\\[^{}]*\}")
_TIMING = regex.compile(r"^\s*[\d:.,]+\s*-->", regex.MULTILINE)


class Cue(NamedTuple):
    start: float  # seconds
    end: float
    text: str


def has_timings(content: str) -> bool:
    return _TIMING.search(content) is not None


def read_subtitles(content: str) -> list[Cue]:
    """Parse SRT or WebVTT."""
    is_vtt = content.lstrip().startswith("WEBVTT")
    if is_vtt:
        # pysubs2 reads WebVTT as it does SRT, and would take notes and cue names for speech. Number the cues instead.
        found = [_TIMING.search(block) for block in regex.split(r"\n{2,}", content)]
        content = "".join(f"0\n{timing.string[timing.start() :]}\n\n" for timing in found if timing)
    # It also takes a last line of digits for the next cue's number, so give it one.
    events = pysubs2.SSAFile.from_string(f"{content}\n\n0", "vtt" if is_vtt else "srt", keep_html_tags=True)
    timings = len(_TIMING.findall(content))
    if len(events) != timings:
        raise InputError(f"it has {timings} timing lines, but {len(events)} cues could be read; check the time format")
    shown = [[tidy(html.unescape(_MARKUP.sub("", line))) for line in event.text.split(r"\N")] for event in events]
    spoken = _without_rolling_repeats([[line for line in lines if line] for lines in shown])
    return [Cue(e.start / 1000, e.end / 1000, " ".join(lines)) for e, lines in zip(events, spoken, strict=True)]


def read_whisper(content: str) -> list[Cue]:
    try:
        result = json.loads(content)
        segments = result["segments"] if isinstance(result, dict) else result
        cues = [Cue(float(part["start"]), float(part["end"]), tidy(part["text"])) for part in segments]
    except json.JSONDecodeError as error:
        raise InputError(f"it is not valid JSON: {error}") from error
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise InputError("it is not Whisper JSON, which has `segments` with `start`, `end` and `text`") from error
    for number, cue in enumerate(cues):
        if not np.isfinite([cue.start, cue.end]).all():
            raise InputError(f"segment {number} has a time that is not a finite number")
    return cues


def timed_sentences(cues: list[Cue], language: str) -> list[Cue]:
    """Regroup cues into sentences, timed by their place in a cue. Unpunctuated cues stay as they are."""
    cues = [cue for cue in cues if cue.text]
    if not cues:
        return []
    texts = [cue.text for cue in cues]
    whole = " ".join(texts)
    pieces = sentences(whole, language) if is_punctuated(texts) else [b for text in texts for b in blocks(text)]

    lengths = np.array([len(text) for text in texts])
    ends = np.cumsum(lengths + 1) - 1
    characters = np.column_stack([ends - lengths, ends]).ravel()
    seconds = np.ravel([(cue.start, cue.end) for cue in cues])
    timed, position = [], 0
    for piece in pieces:
        first = whole.index(piece, position)
        position = first + len(piece)
        start, end = np.interp([first, position], characters, seconds).round(3).tolist()
        timed.append(Cue(start, max(start, end), piece))
    return timed


def _without_rolling_repeats(cues: list[list[str]]) -> list[list[str]]:
    """Automatic subtitles scroll: most cues open with the last line of the cue before."""
    repeats = [False, *(bool(lines) and lines[:1] == before[-1:] for before, lines in pairwise(cues))]
    if 2 * sum(repeats) <= len(cues):
        return cues
    return [lines[repeat:] for lines, repeat in zip(cues, repeats, strict=True)]
