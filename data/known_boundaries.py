"""Boundaries that a user wants kept, from files of chapters or from a table's column."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .chapter_files import Chapter, recording_of, stems_of
from .chapter_pairs import chapter_files, file_stems, paired
from .chaptered import stories_at
from .errors import InputError, notify
from .paths import CHAPTERS, SUFFIXES
from .story_columns import story_numbers
from .tables import select


def names_chapters(given: Any) -> bool:
    """Whether `given` is a path, and not a list of places or a column's name."""
    if not isinstance(given, str):
        return isinstance(given, os.PathLike)
    return os.path.exists(given) or Path(given).suffix.lower() in (*SUFFIXES, ".ffmetadata") or given.endswith("/")


def names_column(given: str) -> bool:
    return not names_chapters(given) and given.strip()[:1] not in "0123456789-"


def boundaries_in_files(source: Any, sentences: pd.DataFrame, encoding: str = "utf-8") -> dict[str, list[int]]:
    """For each transcript that has a file of chapters, the sentences at which they start."""
    path = Path(source)
    each = dict(list(sentences.groupby("transcript", sort=False)))
    files = chapter_files([path], encoding) if path.is_dir() else [path]
    chapters = paired(files, dict.fromkeys(each), [path], encoding)
    if not chapters:
        example = f"{file_stems(list(each))[0]}{CHAPTERS}.txt"
        raise InputError(f"{path}: no chapters go by a transcript's name; give a folder with such as {example}")
    return _boundaries(each, chapters)


class ChapterFolder:
    """A folder of chapters, listed once, for transcripts that come a few at a time."""

    def __init__(self, folder: Path, encoding: str) -> None:
        self.files = chapter_files([folder], encoding)
        self._encoding = encoding
        self._by_recording = dict[str, list[Path]]()
        for path in self.files:
            self._by_recording.setdefault(recording_of(path), []).append(path)

    def boundaries(self, sentences: pd.DataFrame) -> dict[str, list[int]]:
        """As `boundaries_in_files`, but none of these transcripts need have a file."""
        each = dict(list(sentences.groupby("transcript", sort=False)))
        return _boundaries(each, paired(self.files_for(list(each)), dict.fromkeys(each), [], self._encoding))

    def files_for(self, names: Sequence[str]) -> list[Path]:
        stems = {stem for name in (*names, *file_stems(names)) for stem in stems_of(name)}
        return sorted(path for stem in stems for path in self._by_recording.get(stem, ()))


def _boundaries(each: dict[Any, pd.DataFrame], chapters: dict[Any, list[Chapter]]) -> dict[str, list[int]]:
    if lacking := [name for name in each if name not in chapters]:
        notify(f"{len(lacking)} transcript(s) have no file of chapters, such as {lacking[0]!r}")
    return {str(name): _starts(stories_at(each[name], own)) for name, own in chapters.items()}


def boundaries_in_column(sentences: pd.DataFrame, column: str) -> dict[str, list[int]]:
    """Read as a column of known stories is."""
    story = story_numbers(select(sentences, [column])[column], sentences["transcript"]).fillna(0)
    return {str(name): _starts(own) for name, own in story.groupby(sentences["transcript"], sort=False)}


def _starts(story: Any) -> list[int]:
    return [int(gap) + 1 for gap in np.flatnonzero(np.diff(story))]
