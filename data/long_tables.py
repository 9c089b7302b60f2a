"""A table of transcripts that is too long to hold, read a few whole transcripts at a time.

A transcript's rows need not be adjacent, so the table is first copied into a temporary database.
"""

import json
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from functools import partial
from itertools import groupby, islice
from operator import itemgetter
from pathlib import Path

import pandas as pd

from . import sentence_tables
from .delimited import delimited_chunks
from .errors import MissingColumn
from .ids import checked_ids
from .paths import PARQUET, RECORDS, naming, read_lines
from .table_files import DETAILS, Table
from .tables import select
from .typed import as_loose_text, as_text, parquet_chunks, read_records

_PART = 1_000_000  # characters
_RECORDS = 1000  # that are read at a time, where their lengths are not known
_IN_A_CELL = 2**24  # more sentences than any cell has


def is_long_table(path: Path, encoding: str) -> bool:
    """One that does not name its transcripts is a single transcript, and so is read whole."""
    is_known = path.suffix.lower() in (".csv", ".tsv", *RECORDS, *PARQUET)
    if not (is_known and path.is_file() and path.stat().st_size > 2 * _PART):
        return False
    with naming(path):
        try:
            select(next(_chunks(path, encoding, ["transcript", "text"], 1)).cells, ["transcript", "text"])
        except MissingColumn:
            return False
    return True


def parts_of(
    path: Path, language: str, encoding: str, columns: Sequence[str], is_done: Callable[[str], bool]
) -> Iterator[pd.DataFrame]:
    """Tables of sentences, whose index gives their order in the file. A part is skipped if all of it `is_done`."""
    with closing(sqlite3.connect("")) as copy:  # the system deletes it, however the process ends
        with naming(path):
            empty = _copy(path, encoding, ["transcript", "text", *columns], copy)
        (are_whole,) = copy.execute("SELECT max(rows) = 1 FROM transcripts").fetchone()
        for names in _parts(copy):
            if all(map(is_done, names)):
                continue
            query = "SELECT line, cells FROM rows WHERE transcript = ?"
            rows = dict(sorted(row for name in names for row in copy.execute(query, [name])))
            lines = pd.Index(list(rows), name=empty.cells.index.name)
            cells = pd.DataFrame(list(map(json.loads, rows.values())), lines, dtype=object)
            with naming(path):
                sentences = sentence_tables.from_file(Table(cells, empty.decimal), language, columns, (), are_whole)
            places = lines.to_numpy() * _IN_A_CELL
            if are_whole:
                by_row = sentences.groupby("transcript", sort=False)
                places = places[by_row.ngroup()] + by_row.cumcount().to_numpy()
            yield sentences.set_axis(places)


def _copy(path: Path, encoding: str, columns: Sequence[str], copy: sqlite3.Connection) -> Table:
    """Gives the table without its rows."""
    copy.execute("CREATE TABLE rows (line INTEGER PRIMARY KEY, transcript TEXT, cells TEXT)")
    for cells, decimal in _chunks(path, encoding, columns, _PART):
        empty = Table(cells.iloc[:0], decimal)
        if cells.empty:
            continue
        table = select(cells, columns, DETAILS)
        table = table.assign(**{name: (as_text if name in columns else as_loose_text)(table[name]) for name in table})
        values = zip(*(table[name].tolist() for name in table), strict=True)
        records = (json.dumps(dict(zip(table.columns.tolist(), row, strict=True))) for row in values)
        rows = zip(table.index.tolist(), checked_ids(table["transcript"]).tolist(), records, strict=True)
        copy.executemany("INSERT INTO rows VALUES (?, ?, ?)", rows)
    copy.executescript("""
        CREATE INDEX by_transcript ON rows (transcript);
        CREATE TABLE transcripts AS
        SELECT transcript, min(line) AS first, count(*) AS rows, sum(length(cells)) AS size
        FROM rows GROUP BY transcript
    """)
    return empty


def _parts(copy: sqlite3.Connection) -> Iterator[list[str]]:
    """Names, in order of appearance. The parts are about equal, so that none is too small to show its times' unit."""
    (total,) = copy.execute("SELECT total(size) FROM transcripts").fetchone()
    query = "SELECT transcript, CAST((sum(size) OVER (ORDER BY first) - 1) / ? AS INT) FROM transcripts ORDER BY first"
    for _, part in groupby(copy.execute(query, [total / max(total // _PART, 1)]), itemgetter(1)):
        yield [name for name, _ in part]


def _chunks(path: Path, encoding: str, columns: Sequence[str], size: int) -> Iterator[Table]:
    if path.suffix.lower() in PARQUET:
        yield from map(Table, parquet_chunks(path, _RECORDS))
    elif path.suffix.lower() in RECORDS:
        lines = read_lines(path, encoding)
        first = 1
        while chunk := list(islice(lines, _RECORDS)):
            yield Table(read_records("".join(chunk), first))
            first += len(chunk)
    else:
        yield from map(Table._make, delimited_chunks(partial(read_lines, path, encoding), columns, size))
