"""Stories as the chapters of a podcast or a video."""

import html
from pathlib import Path

import pandas as pd

from stickzoo.data import InputError, replacing

from ._terminal import clock

ENDINGS = (".vtt", ".txt")


def check_timed(sentences: pd.DataFrame) -> None:
    if (count := sentences["transcript"].nunique()) > 1:
        raise InputError(f"a file of chapters is for one recording, but there are {count} transcripts")
    if "start" not in sentences or sentences["start"].isna().any():
        raise InputError("chapters need times: give captions, or a table with a start for every sentence")


def write(path: Path, stories: pd.DataFrame) -> None:
    with replacing(path) as draft:
        draft.write_text((webvtt if path.suffix.lower() == ".vtt" else listed)(stories), encoding="utf-8")


def webvtt(stories: pd.DataFrame) -> str:
    """Each chapter ends where the next begins."""
    starts = _starts(stories)
    last = stories["end"].max() if "end" in stories else float("nan")
    ends = [*starts[1:], last if last > starts[-1] else starts[-1] + 1]
    cues = (
        f"{number}\n{_stamp(start)} --> {_stamp(end)}\n{html.escape(title, quote=False)}\n"
        for number, (start, end, title) in enumerate(zip(starts, ends, _titles(stories), strict=True), 1)
        if end > start
    )
    return "\n".join(["WEBVTT\n", *cues])


def listed(stories: pd.DataFrame) -> str:
    """As video sites read them from a description."""
    return "".join(f"{clock(start)} {title}\n" for start, title in zip(_starts(stories), _titles(stories), strict=True))


def _starts(stories: pd.DataFrame) -> list[float]:
    """Players want the first chapter at 0, and the others in order."""
    return [0.0, *stories["start"].cummax().iloc[1:]]


def _titles(stories: pd.DataFrame) -> list[str]:
    return [words or f"Chapter {number}" for number, words in enumerate(stories["keywords"], 1)]


def _stamp(seconds: float) -> str:
    whole, thousandths = divmod(round(1000 * seconds), 1000)
    return f"{whole // 3600:02d}:{whole // 60 % 60:02d}:{whole % 60:02d}.{thousandths:03d}"
