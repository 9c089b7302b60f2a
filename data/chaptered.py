"""Transcripts whose stories are known: from a table's column `story`, or from files of chapters beside them."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from . import sentence_tables
from .chapter_files import Chapter
from .chapter_pairs import chapter_files, file_stems, notice_sparse_transcripts, paired
from .durations import sentence_at
from .errors import InputError, notify
from .grouped import Grouped
from .paths import CHAPTERS, SUFFIXES, list_files, naming
from .recordings import readings
from .speech import clock, seconds_to_say
from .story_columns import story_numbers
from .text.lexicon import Language, Lexicon

_LATE = 60  # seconds after the speech has ended, in which a chapter may still begin


def as_chaptered(given: Any, language: Language, encoding: str = "utf-8") -> Grouped:
    """From paths, a table, or data that has been read so."""
    if isinstance(given, Grouped):
        if given._marks is None or "story" not in given._marks:
            raise InputError("this data has no known stories; give a table with the column `story`, or the files")
        return given
    lexicon = Lexicon.of(language)
    table = chaptered_table(given, lexicon.language, encoding).reset_index(drop=True)
    return Grouped.from_frame(table, ["transcript"], language=lexicon)._marked("story", table["story"])


def chaptered_table(given: Any, language: str, encoding: str = "utf-8") -> pd.DataFrame:
    """A row for each sentence, with `story` counted from 0 within each transcript."""
    if isinstance(given, pd.DataFrame):
        return _numbered(sentence_tables.from_frame(given, language, ["story"]).reset_index(drop=True))
    return _from_files(as_paths(given), language, encoding)


def as_paths(given: Any) -> list[Path]:
    items = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    if not items or not all(isinstance(item, str | os.PathLike) for item in items):
        raise InputError("known stories come in a table with the column `story`, or in files; give one of those")
    return list(map(Path, items))


def stories_at(rows: pd.DataFrame, chapters: Sequence[Chapter]) -> np.ndarray:
    """The story of each sentence of one transcript."""
    name = rows["transcript"].iloc[0]
    if "start" not in rows or rows["start"].isna().any():
        raise InputError(f"transcript {name} has no times, so its chapters cannot be placed; give its captions")
    starts = rows["start"].to_numpy(float)
    end = max(starts.max() + seconds_to_say(str(rows["text"].iloc[-1])), rows.get("end", rows["start"]).max())
    if chapters[-1].start > end + _LATE:
        raise InputError(
            f"transcript {name} ends at {clock(end)}, but has a chapter at {clock(chapters[-1].start)}; "
            "check that the chapters are of this recording"
        )
    opens = np.zeros(len(starts), int)
    opens[[sentence_at(starts, chapter.start) for chapter in chapters if chapter.start < end]] = 1
    opens[0] = 0
    return np.cumsum(opens)


def _from_files(sources: Sequence[Path], language: str, encoding: str) -> pd.DataFrame:
    files = chapter_files(sources, encoding)
    transcripts = [path for path in list_files(sources, SUFFIXES) if path not in files]
    notice_sparse_transcripts(files, transcripts)
    if not transcripts:
        advice = ", only chapters; name the transcripts, or for `evaluate` a result that --out wrote"
        raise InputError("there are no transcripts among the files" + advice * bool(files))
    found = readings(transcripts, language, encoding, optional=["story"], are_named=False)
    homes: dict[Any, Path | None] = {}
    for path, _, table in found:
        names = [] if "story" in table else table["transcript"].unique()
        homes |= dict.fromkeys(names, path if len(names) == 1 else None)
    chapters = paired(files, homes, sources, encoding)

    tables = []
    for path, _, table in found:
        if "story" in table:
            with naming(path):
                tables.append(_numbered(table))
        else:
            each = table.groupby("transcript", sort=False)
            tables += [rows.assign(story=stories_at(rows, chapters[name])) for name, rows in each if name in chapters]
    if lacking := [name for name in homes if name not in chapters]:
        stem = home.stem if (home := homes[lacking[0]]) else file_stems(lacking)[0]
        advice = f"give a table with the column `story`, or put chapters beside it, as {stem}{CHAPTERS}.txt"
        if not tables:
            raise InputError(f"the stories of transcript {lacking[0]} are not known; {advice}")
        notify(f"{len(lacking)} transcript(s) without known stories are left out. For {lacking[0]}, {advice}")
    return sentence_tables.joined(tables)


def _numbered(table: pd.DataFrame) -> pd.DataFrame:
    story = story_numbers(table["story"], table["transcript"])
    if len(lacking := table["transcript"][story.isna()].unique()):
        notify(f"{len(lacking)} transcript(s) have nothing in column 'story' and are left out, such as {lacking[0]}")
    return table[story.notna()].assign(story=story.dropna().astype(int))
