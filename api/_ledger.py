"""What a run of `label` has finished. SQLite keeps it, so that a kill at any point leaves only whole batches."""

import json
import sqlite3
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from stickzoo.data import Entry, InputError

_CHUNK = 10_000  # rows
# The columns that only some transcripts have, in their order, with what the other transcripts show there.
_OPTIONAL = {"start": None, "end": None, "topic": None, "speaker": "", "empty": False}
_SCHEMA = """
    PRAGMA locking_mode = EXCLUSIVE;
    PRAGMA foreign_keys = ON;
    BEGIN EXCLUSIVE;
    CREATE TABLE IF NOT EXISTS facts (key TEXT PRIMARY KEY, value TEXT);
    CREATE TABLE IF NOT EXISTS files (id INTEGER PRIMARY KEY, entry TEXT UNIQUE, path TEXT, place INT, is_done INT);
    CREATE TABLE IF NOT EXISTS transcripts (
        name TEXT PRIMARY KEY, file INT REFERENCES files ON DELETE CASCADE,
        columns TEXT, is_ascii INT, stories TEXT, stem TEXT, folded_stem TEXT UNIQUE
    );
    CREATE INDEX IF NOT EXISTS by_file ON transcripts (file);
    CREATE TABLE IF NOT EXISTS rows (
        file INT REFERENCES files ON DELETE CASCADE, place INT, record TEXT, PRIMARY KEY (file, place)
    ) WITHOUT ROWID;
    COMMIT;
"""


class Transcript(NamedTuple):
    file: int  # its number in the ledger
    path: Path
    name: str
    sentences: pd.DataFrame  # their index gives their order within the file


class Ledger:
    """Nothing lasts until `commit`."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        self._run = database.execute

    def commit(self) -> None:
        self._database.commit()

    def clear(self) -> None:
        self._run("DELETE FROM files")
        self._run("DELETE FROM facts")

    def fact(self, key: str) -> Any:
        return json.loads(self._one("SELECT value FROM facts WHERE key = ?", key) or "null")

    def note(self, key: str, value: Any) -> None:
        self._run("REPLACE INTO facts VALUES (?, ?)", [key, json.dumps(value)])

    def recall(self, key: str, make: Callable[[], Any]) -> Any:
        if (value := self.fact(key)) is None:
            self.note(key, value := make())
            self.commit()
        return value

    def enter(self, entries: Sequence[Entry]) -> tuple[list[int], int]:
        """Make these the files. Gives their numbers, and how many others had results, which are now forgotten."""
        # A transcript that was claimed and not labelled gets another try.
        self._run("UPDATE files SET is_done = 0 WHERE id IN (SELECT file FROM transcripts WHERE columns IS NULL)")
        self._run("DELETE FROM transcripts WHERE columns IS NULL")
        self._run("UPDATE files SET place = NULL")
        numbers = []
        for place, (path, name, digest) in enumerate(entries):
            key = json.dumps([name, path.suffix, digest])  # so that a folder may be moved, or spelt otherwise
            self._run("INSERT OR IGNORE INTO files (entry) VALUES (?)", [key])
            self._run("UPDATE files SET path = ?, place = ? WHERE entry = ?", [json.dumps(str(path)), place, key])
            numbers.append(self._one("SELECT id FROM files WHERE entry = ?", key))
        stale = self._one("SELECT count(*) FROM files WHERE place IS NULL AND id IN (SELECT file FROM transcripts)")
        self._run("DELETE FROM files WHERE place IS NULL")
        return numbers, stale

    def reopen_unless(self, has_chapters: Callable[[str], bool]) -> None:
        """Forget the files of which some stem no longer `has_chapters`."""
        written = self._run("SELECT file, stem FROM transcripts WHERE stem IS NOT NULL")
        for file in {file for file, stem in written if not has_chapters(stem)}:
            self._run("DELETE FROM transcripts WHERE file = ?", [file])
            self._run("DELETE FROM rows WHERE file = ?", [file])
            self._run("UPDATE files SET is_done = 0 WHERE id = ?", [file])

    def is_done(self, file: int) -> bool:
        return bool(self._one("SELECT is_done FROM files WHERE id = ?", file))

    def finish(self, file: int) -> None:
        self._run("UPDATE files SET is_done = 1 WHERE id = ?", [file])

    def holds(self, file: int, name: str) -> bool:
        return self._one("SELECT file FROM transcripts WHERE name = ?", name) == file

    def claim(self, file: int, name: str) -> str | None:
        """Take the name for this file, or give the path of the one that has it."""
        if holder := self._one("SELECT path FROM files JOIN transcripts ON id = file WHERE name = ?", name):
            return json.loads(holder)
        self._run("INSERT INTO transcripts (name, file) VALUES (?, ?)", [name, file])
        return None

    def has_stem(self, stem: str) -> bool:
        return bool(self._one("SELECT 1 FROM transcripts WHERE folded_stem = ?", stem.casefold()))

    def add(self, transcript: Transcript, rows: pd.DataFrame, stories: pd.DataFrame | None, stem: str | None) -> None:
        """A transcript's results: rows for the output, stories for the terminal, and the stem of its chapters."""
        records = _records(rows)
        places = zip(transcript.sentences.index.tolist(), records, strict=False)  # there may be no rows to keep
        self._database.executemany("INSERT INTO rows VALUES (?, ?, ?)", ((transcript.file, *row) for row in places))
        columns = json.dumps({name: str(kind) for name, kind in rows.dtypes.items()})
        listed = None if stories is None else json.dumps(stories.to_dict("list"))
        self._run(
            "UPDATE transcripts SET columns = ?, is_ascii = ?, stories = ?, stem = ?, folded_stem = ? WHERE name = ?",
            [columns, all(map(str.isascii, records)), listed, stem, stem and stem.casefold(), transcript.name],
        )

    def count(self, column: str = "columns") -> int:
        """The transcripts that are labelled, or those with `stories` to list, or with the `stem` of their chapters."""
        return self._one(f"SELECT count({column}) FROM transcripts")

    def is_ascii(self) -> bool:
        return bool(self._one("SELECT min(is_ascii) FROM transcripts"))

    def rows(self) -> Iterator[pd.DataFrame]:
        """In input order, a chunk at a time, each with every column that any transcript has."""
        kinds: dict[str, str] = {}
        for (columns,) in self._run("SELECT DISTINCT columns FROM transcripts WHERE columns IS NOT NULL"):
            kinds |= json.loads(columns)
        names = [name for name in kinds if name not in _OPTIONAL] + [name for name in _OPTIONAL if name in kinds]
        gaps = {name: x for name, x in _OPTIONAL.items() if name in kinds}
        floats = {name: kind for name, kind in kinds.items() if kind.startswith("float")}
        files = self._run("SELECT id FROM files ORDER BY place")
        records = chain.from_iterable(
            self._run("SELECT record FROM rows WHERE file = ? ORDER BY place", x) for x in files
        )
        first = 0
        while chunk := [gaps | json.loads(record) for (record,) in islice(records, _CHUNK)]:
            rows = pd.DataFrame(chunk, range(first, first + len(chunk)), names).astype(floats)
            yield rows.assign(row=rows.index) if "row" in rows else rows  # each batch had counted its own
            first += len(chunk)

    def stories(self) -> pd.DataFrame:
        query = "SELECT stories FROM transcripts AS t JOIN files ON id = file WHERE stories IS NOT NULL"
        found = [pd.DataFrame(json.loads(each)) for (each,) in self._run(f"{query} ORDER BY place, t.rowid")]
        return pd.concat(found, ignore_index=True) if found else pd.DataFrame()

    def _one(self, query: str, *values: Any) -> Any:
        return next(chain.from_iterable(self._run(query, values)), None)


@contextmanager
def opened(path: Path | None, run: Mapping[str, Any]) -> Iterator[Ledger]:
    """The ledger of the `run` with these settings. It is deleted on closing if it holds no results.

    Without a path it is temporary.
    """
    try:
        with closing(sqlite3.connect(path or "", timeout=0)) as database:
            database.executescript(_SCHEMA)
            ledger = Ledger(database)
            _check_run(ledger, path, run)
            try:
                yield ledger
            finally:
                database.rollback()
                if path and (ledger.fact("is_spent") or not ledger.count()):
                    database.close()
                    path.unlink(missing_ok=True)
    except sqlite3.Error as error:
        if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
            raise InputError(f"another run is writing {path}; wait for it, or write somewhere else") from error
        if error.sqlite_errorcode in (sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CORRUPT):
            raise InputError(f"{path} is damaged, or is not a run's progress; move or delete it") from error
        raise InputError(
            f"cannot keep the work in {path or 'a temporary file'} ({error}); make room on that disk and in TMPDIR, "
            "and run the same command again"
        ) from error


def _check_run(ledger: Ledger, path: Path | None, run: Mapping[str, Any]) -> None:
    earlier = ledger.fact("run") or run
    if changed := [name for name in run if earlier.get(name) != run[name]]:
        if ledger.count() and not ledger.fact("is_delivered"):
            raise InputError(
                f"{path} holds an unfinished run with another {' and '.join(changed)}; "
                "repeat that run's command to go on, or delete the file to start again"
            )
        ledger.clear()
    ledger.note("run", run)
    ledger.note("is_spent", False)
    ledger.commit()


def _records(rows: pd.DataFrame) -> list[str]:
    names = rows.columns.tolist()
    encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode
    cells = zip(*(rows[name].tolist() for name in names), strict=True)
    return [encode(dict(zip(names, row, strict=True))) for row in cells]
