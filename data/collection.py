"""Any number of files of transcripts, named as `readings` names them, but read one at a time."""

import hashlib
import json
import secrets
import sqlite3
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from .chapter_pairs import namesakes, without_chapters
from .errors import InputError, Notice
from .long_tables import is_long_table, parts_of
from .paths import SUFFIXES, Source, checked_files, short_names
from .recordings import reading_of, without_twins

Recall = Callable[[str, Callable[[], list[list[str]]]], list[list[str]]]  # gives what is kept under a key, or makes it


class Entry(NamedTuple):
    path: Path
    name: str  # of its transcript, unless it is a table that names its own
    digest: str


class Collection:
    def __init__(self, sources: Sequence[Source], language: str, encoding: str, columns: Sequence[str]) -> None:
        self._paths = checked_files(sources, SUFFIXES)
        self._named = set(map(Path, sources))
        self._language = language
        self._encoding = encoding
        self._columns = columns

    def entries(self, recall: Recall) -> list[Entry]:
        """The files to read. Telling a recording's formats apart means reading them, so `recall` keeps that."""
        digests = {path: digest_of(path) for path in without_chapters(self._paths, self._encoding)}
        twins = set[str]()
        unreadable = set[str]()
        for kin in namesakes(list(digests)):
            for same in _by_stem(kin):
                key = json.dumps([[str(path), path in self._named, digests[path]] for path in same])
                repeated, broken = recall(key, partial(self._passed_over, same))
                twins.update(repeated)
                unreadable.update(broken)
        paths = [path for path in digests if str(path) not in twins]
        # A broken file beside a good one must not put endings on every name.
        good = [path for path in paths if str(path) not in unreadable]
        names = dict(zip(good, short_names(good), strict=True))
        return [Entry(path, names.get(path, path.name), digests[path]) for path in paths]

    def transcripts(self, entry: Entry, is_done: Callable[[str], bool]) -> Iterator[tuple[str, pd.DataFrame]]:
        """Each name with its sentences, unless it `is_done`. Their index gives their order within the file."""
        reading = self._language, self._encoding, self._columns
        with _as_mistake(entry.path):
            if is_long_table(entry.path, self._encoding):
                parts = parts_of(entry.path, *reading, is_done)
            else:
                parts = iter([reading_of(entry.path, *reading).sentences.reset_index(drop=True)])
            for part in parts:
                part["transcript"] = part["transcript"].replace("", entry.name)
                yield from (each for each in part.groupby("transcript", sort=False) if not is_done(each[0]))

    def _passed_over(self, paths: Sequence[Path]) -> list[list[str]]:
        """Of the files of one stem: those that only repeat another, and those that cannot be read."""
        found = []
        unreadable = []
        for path in paths:
            try:
                with _as_mistake(path), warnings.catch_warnings(action="ignore", category=Notice):  # it is read again
                    if not is_long_table(path, self._encoding):
                        found.append(reading_of(path, self._language, self._encoding, self._columns))
            except InputError:
                unreadable.append(str(path))
        kept = {reading.path for reading in without_twins(found, self._named)}
        return [[str(reading.path) for reading in found if reading.path not in kept], unreadable]


def digest_of(path: Path) -> str:
    """Of a file's contents. A pipe can be read only once, so like an unreadable file it is never the same again."""
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()[:32]
    return secrets.token_hex(16)


def _by_stem(paths: Sequence[Path]) -> list[list[Path]]:
    found = dict[str, list[Path]]()
    for path in paths:
        found.setdefault(path.stem, []).append(path)
    return [same for same in found.values() if len(same) > 1]


@contextmanager
def _as_mistake(path: Path) -> Iterator[None]:
    """Among thousands of files, one may be damaged in a way that no reader foresaw. That must not stop the rest."""
    try:
        yield
    except (InputError, MemoryError, sqlite3.Error):
        raise
    except Exception as error:
        raise InputError(f"{path}: it cannot be read ({type(error).__name__}: {error})") from error
