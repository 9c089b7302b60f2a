"""Stories as the chapters of a podcast or a video."""

import html
import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

import pandas as pd

from stickzoo.data import (
    CHAPTERS,
    InputError,
    check_writable,
    clock,
    file_stems,
    naming,
    notify,
    redrafting,
    seconds_to_say,
)

from ._output import check_destination

# YouTube shows no chapters at all unless they keep these rules.
_SHORTEST = 10
_FEWEST = 3
NEED_TIMES = "chapters need times: give captions, or a table with a start for every sentence"


class Chapter(NamedTuple):
    start: float  # seconds
    end: float
    title: str


def listed(stories: pd.DataFrame) -> str:
    """As video sites read them from a description. A chapter that is too short for YouTube joins its neighbour."""
    found = _chapters(stories)
    kept = found[:1]
    for chapter in found[1:]:
        is_late = chapter is found[-1] and "end" in stories and chapter.end - chapter.start < _SHORTEST
        if int(chapter.start) - int(kept[-1].start) < _SHORTEST or is_late:
            longer = max(kept[-1], chapter, key=lambda either: either.end - either.start)
            kept[-1] = Chapter(kept[-1].start, chapter.end, longer.title)
        else:
            kept.append(chapter)
    if joined := len(found) - len(kept):
        notify(f"{joined} chapter(s) of under {_SHORTEST} seconds joined a neighbour, as YouTube requires")
    if len(kept) < _FEWEST:
        notify(
            f"YouTube shows chapters only if there are {_FEWEST} or more, and the list has {len(kept)}; "
            f"for more, run `segment` with --stories {_FEWEST}"
        )
    return "".join(f"{clock(chapter.start)} {chapter.title}\n" for chapter in kept)


def webvtt(stories: pd.DataFrame) -> str:
    cues = (
        f"{number}\n{_stamp(start)} --> {_stamp(end)}\n{html.escape(title, quote=False)}\n"
        for number, (start, end, title) in enumerate(_chapters(stories), 1)
    )
    return "\n".join(["WEBVTT\n", *cues])


def podcast(stories: pd.DataFrame) -> str:
    """Podcasting 2.0's JSON chapters."""
    chapters = [{"startTime": start, "endTime": end, "title": title} for start, end, title in _chapters(stories)]
    return json.dumps({"version": "1.2.0", "chapters": chapters}, ensure_ascii=False, indent=2) + "\n"


def ffmetadata(stories: pd.DataFrame) -> str:
    lines = [";FFMETADATA1"]
    for start, end, title in _chapters(stories):
        escaped = re.sub(r"[=;#\\\n]", r"\\\g<0>", title)
        lines += ["[CHAPTER]", "TIMEBASE=1/1000", f"START={round(1000 * start)}", f"END={round(1000 * end)}"]
        lines += [f"title={escaped}"]
    return "\n".join(lines) + "\n"


_FORMATS: dict[str, Callable[[pd.DataFrame], str]] = {
    ".vtt": webvtt,
    ".txt": listed,
    ".json": podcast,
    ".ffmetadata": ffmetadata,
}


@dataclass(frozen=True)
class Destination:
    """One recording's file of chapters, or a folder with a file for each recording."""

    path: Path
    ending: str
    is_folder: bool

    @classmethod
    def of(cls, given: str | None, form: str | None, inputs: Sequence[Path]) -> Self | None:
        """From the options, which are refused before the work and not after it."""
        ending = form and "." + form.lower().removeprefix(".")
        if ending not in (None, *_FORMATS):
            raise InputError(f"--chapter-format is one of {', '.join(known[1:] for known in _FORMATS)}, not {form!r}")
        if given is None:
            if form is not None:
                raise InputError("--chapter-format goes with --chapters FOLDER")
            return None
        path = Path(given)
        if path.is_dir() or given.endswith(("/", "\\")) or not path.suffix:
            if path.is_file():
                raise InputError(f"cannot write chapters into {path}: it is not a folder")
            check_writable(path / CHAPTERS if path.is_dir() else path)
            return cls(path, ending or ".txt", is_folder=True)
        check_destination(path, inputs, endings=[ending] if ending else _FORMATS)
        return cls(path, path.suffix.lower(), is_folder=False)

    def check(self, sentences: pd.DataFrame) -> None:
        """A folder needs some recording with times. Those without are pointed out."""
        if not self.is_folder and (count := sentences["transcript"].nunique()) > 1:
            raise InputError(
                f"a file of chapters is for one recording, but there are {count} transcripts; for a file each, "
                f"name a folder: --chapters chapters/ --chapter-format {self.ending[1:]}"
            )
        if len(_untimed(sentences)) == sentences["transcript"].nunique():
            raise InputError(NEED_TIMES)
        notice_untimed(sentences)

    def write(
        self, sentences: pd.DataFrame, stories: pd.DataFrame, is_taken: Callable[[str], bool] = lambda _: False
    ) -> dict[str, str]:
        """Gives the stem that each recording got. That is none which `is_taken` by an earlier call."""
        if "start" not in sentences:
            return {}
        timed = _with_ends(stories, sentences)[~stories["transcript"].isin(_untimed(sentences))]
        recordings = dict(list(timed.groupby("transcript", sort=False)))
        if self.is_folder:
            self.path.mkdir(exist_ok=True)
        stems = dict(zip(recordings, file_stems(list(recordings), is_taken), strict=True))
        for name, recording in recordings.items():
            path = self.file(stems[name])
            with naming(path), redrafting(path) as draft:
                draft.write_text(_FORMATS[self.ending](recording), encoding="utf-8", newline="\n")
        return stems

    def file(self, stem: str) -> Path:
        return self.path / f"{stem}{CHAPTERS}{self.ending}" if self.is_folder else self.path


def notice_untimed(sentences: pd.DataFrame) -> None:
    if untimed := _untimed(sentences):
        notify(f"{len(untimed)} transcript(s) lack times and get no chapters, such as {untimed[0]!r}")


def _chapters(stories: pd.DataFrame) -> list[Chapter]:
    """Players want the first chapter at 0, the others in order, and each to end where the next begins."""
    starts = [0.0, *map(float, stories["start"].cummax().iloc[1:])]
    last = float(stories["end"].max()) if "end" in stories else starts[-1]
    ends = [*starts[1:], last if last > starts[-1] else starts[-1] + 1]
    titles = [words or f"Chapter {number}" for number, words in enumerate(stories["title"], 1)]
    return [chapter for chapter in map(Chapter, starts, ends, titles) if chapter.end > chapter.start]


def _untimed(sentences: pd.DataFrame) -> list[object]:
    lacking = sentences[sentences["start"].isna()] if "start" in sentences else sentences
    return list(lacking["transcript"].unique())


def _with_ends(stories: pd.DataFrame, sentences: pd.DataFrame) -> pd.DataFrame:
    """Where a layout has no ends, a recording ends when its last sentence has been said at the usual pace."""
    ends = (sentences["start"] + sentences["text"].map(seconds_to_say)).round(3)
    if "end" in sentences:
        ends = sentences["end"].fillna(ends)
    return stories.assign(end=stories["transcript"].map(ends.groupby(sentences["transcript"]).max()))


def _stamp(seconds: float) -> str:
    whole, thousandths = divmod(round(1000 * seconds), 1000)
    return f"{whole // 3600:02d}:{whole // 60 % 60:02d}:{whole % 60:02d}.{thousandths:03d}"
