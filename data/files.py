"""Files and folders, as tables of sentences or of named columns."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import regex

from .captions import has_timings, read_substation, read_subtitles, read_whisper, timed_sentences
from .delimited import has_header, read_delimited
from .epochs import sequence
from .errors import InputError, notify, where
from .grouped import Grouped
from .ids import checked_ids, notice_totals, notice_twins
from .numbers import columns_of_numbers, seconds
from .paths import PARQUET, RECORDS, SUFFIXES, TABLES, WORKBOOKS, Source, checked_files, naming, read_text, short_names
from .sentences import split_text
from .tables import as_names, find_column, select
from .typed import as_text, read_parquet, read_records, read_workbook
from .words import language_code

_TIMES = ("start", "end")
# JSON whose first object has this key, and which is not Whisper's.
_NAMES_TRANSCRIPT = regex.compile(r'(?is)(?=\s*\[?\s*\{[^{}]*"transcript"\s*:)(?!.*"segments"\s*:)')


class Table(NamedTuple):
    cells: pd.DataFrame  # indexed as the file's user would count its rows
    decimal: str = "."  # the mark that is usual in such a file


def read(
    source: Source | Sequence[Source],
    groups: Sequence[str] | None = None,
    *,
    values: Sequence[str] | None = None,
    text: str | None = None,
    order: str | None = None,
    language: str = "en",
    encoding: str = "utf-8",
) -> Grouped:
    """Read files or folders. See docs/input.md.

    With no column named, they hold transcripts: plain text, captions, or tables with the columns `transcript` and
    `text`. Otherwise they are tables, as for `Grouped.from_frame`: CSV, xlsx, Parquet or JSON Lines.
    """
    sources = [source] if isinstance(source, str | os.PathLike) else list(source)
    if groups is None and values is None and text is None and order is None:
        return Grouped.from_frame(read_transcripts(sources, language, encoding), ["transcript"], language=language)
    names, measured = as_names(groups), as_names(values)
    columns = [*names, *(measured or [text or "text"]), *as_names(order)]
    table = read_columns(sources, columns, names, measured, encoding, order, timed=not measured)
    return Grouped.from_frame(table, names, values=values, text=text, order=order, language=language)


def read_columns(
    sources: Sequence[Source],
    columns: Sequence[str],
    ids: Sequence[str],
    measured: Sequence[str],
    encoding: str,
    order: str | None = None,
    timed: bool = False,
    whole: bool = False,
) -> pd.DataFrame:
    """These columns of some tables. `ids` may not be empty, those `measured` become numbers, and the rest stay text."""
    tables, paths = [], checked_files(sources, TABLES)
    for path in paths:
        with naming(path):
            found = _table(path, encoding, columns)
            table = _rows(found, columns, ids, timed, measured)
            if order and order not in measured:
                table[order] = sequence(table[order], found.decimal)
            read = columns_of_numbers((table[name] for name in measured), found.decimal, whole)
        for name, values in zip(measured, read, strict=True):
            table[name] = values
            if np.isnan(values).all():
                notify(f"{path}: column {name!r} has no values")
        # Complaints about the joined table still say where a row came from.
        tables.append(table.rename(lambda row, path=path: f"{row} of {path}") if len(paths) > 1 else table)
    joined = pd.concat(tables)
    for name in ids:
        notice_twins(joined[name])
    return joined


def read_keyed(path: Path, key: str, encoding: str) -> pd.DataFrame:
    """A table of numbers, indexed by the ids in its column `key`."""
    with naming(path):
        table, decimal = _table(path, encoding, [key])
        ids = checked_ids(as_text(select(table, [key])[key]))
        others = table.drop(columns=find_column(table.columns, key))
        return pd.DataFrame(columns_of_numbers((cells for _, cells in others.items()), decimal), columns=ids).T


def read_transcripts(
    sources: Sequence[Source], language: str, encoding: str = "utf-8", columns: Sequence[str] = ()
) -> pd.DataFrame:
    """One row per sentence: `transcript`, `text`, times where there are any, and the further `columns` of tables."""
    language = language_code(language)
    paths = checked_files(sources, SUFFIXES)
    tables, homes = [], dict[str, Path]()
    for path, name in zip(paths, short_names(paths), strict=True):
        with naming(path):
            table = _transcripts_in(path, name, language, encoding, columns)
            for transcript in table["transcript"].unique():
                if homes.setdefault(transcript, path) != path:
                    raise InputError(f"transcript {transcript!r} is also in {homes[transcript]}; rename one of them")
        tables.append(table)
    return pd.concat(tables, ignore_index=True)


def _transcripts_in(path: Path, name: str, language: str, encoding: str, columns: Sequence[str]) -> pd.DataFrame:
    suffix, wanted = path.suffix.lower(), ["transcript", "text", *columns]
    content = "" if suffix in TABLES else read_text(path, encoding)
    if suffix in TABLES or _NAMES_TRANSCRIPT.match(content) or has_header(content, wanted[:2]):
        table = _rows(_table(path, encoding, wanted, content), wanted, ["transcript"], timed=True)
        notice_twins(table["transcript"])
        if (silent := ~(table["text"] != "").groupby(table["transcript"]).transform("any")).any():
            row = silent.idxmax()
            notify(f"{path}: {where(table, row)} is in {table['transcript'][row]!r}, which has no text")
        return table
    if columns:
        raise InputError(f"it is not a table, so it has no column {columns[0]!r}")
    if suffix == ".json":
        table = pd.DataFrame(timed_sentences(read_whisper(content), language))
    elif suffix in (".ass", ".ssa"):
        table = pd.DataFrame(timed_sentences(read_substation(content), language))
    elif suffix in (".srt", ".vtt", ".sbv") or has_timings(content):
        table = pd.DataFrame(timed_sentences(read_subtitles(content), language))
    else:
        table = pd.DataFrame({"text": split_text(content, language)})
    if table.empty:
        raise InputError("it holds no caption with a time and text")
    return table.assign(transcript=name)


def _table(path: Path, encoding: str, columns: Sequence[str], content: str = "") -> Table:
    """`content` is the file's text if that has been read, since a pipe can be read only once."""
    suffix = path.suffix.lower()
    if suffix in WORKBOOKS:
        return Table(read_workbook(path, columns))
    if suffix in PARQUET:
        return Table(read_parquet(path))
    content = content or read_text(path, encoding)
    if suffix in (".json", *RECORDS) or content.lstrip().startswith('{"'):
        return Table(read_records(content))
    return Table(*read_delimited(content, columns))


def _rows(
    found: Table, columns: Sequence[str], ids: Sequence[str], timed: bool, measured: Sequence[str] = ()
) -> pd.DataFrame:
    """These columns and any times. All but those `measured` become text."""
    table = select(found.cells, columns, optional=_TIMES * timed)
    if table.empty:
        raise InputError("the table is empty: it has a header and no rows")
    notice_totals(found.cells)
    for name in table.columns.difference(measured):
        table[name] = as_text(table[name])
    for name in ids:
        table[name] = checked_ids(table[name])
    for name in _TIMES:
        if name in table and name not in columns:
            try:
                table[name] = seconds(table[name], found.decimal)
                if (unfit := (table[name] < 0) | np.isinf(table[name])).any():
                    raise InputError(f"{where(table, unfit.idxmax())} holds no time from the start")
            except InputError as error:
                notify(f"column {name!r} is left out: {error}")
                del table[name]
    return table
