"""Files of any kind of table, as named columns."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from .categories import holds_categories
from .delimited import read_delimited
from .epochs import sequence
from .errors import InputError, notify, where
from .ids import checked_ids, notice_totals, notice_twins
from .numbers import columns_of_numbers, seconds
from .paths import PARQUET, RECORDS, TABLES, WORKBOOKS, Source, checked_files, naming, read_text
from .tables import declared_among, find_column, select
from .typed import as_loose_text, as_text, read_parquet, read_records
from .workbooks import read_workbook

TIMES = ("start", "end")
DETAILS = (*TIMES, "speaker", "paragraph")  # what a table may say of a text


class Table(NamedTuple):
    cells: pd.DataFrame  # indexed as the file's user would count its rows
    decimal: str = "."  # the mark that is usual in such a file


def read_columns(
    sources: Sequence[Source],
    columns: Sequence[str],
    ids: Sequence[str],
    measured: Sequence[str],
    encoding: str,
    order: str | None = None,
    details: Sequence[str] = (),
    whole: bool = False,
    categories: Sequence[str] | None = None,
) -> pd.DataFrame:
    """These columns of some tables. `ids` may not be empty, those `measured` become numbers, and the rest stay text.

    With a list of `categories`, those and any other measured columns that hold categories stay as they are.
    """
    tables = []
    declared = declared_among(measured, categories or ())
    paths = checked_files(sources, TABLES)
    for path in paths:
        with naming(path):
            found = read_table(path, encoding, columns)
            table = selected(found, columns, ids, details, measured)
            if order and order not in measured:
                table[order] = sequence(table[order], found.decimal)
            numeric = [name for name in measured if categories is None or not holds_categories(table[name], declared)]
            read = columns_of_numbers((table[name] for name in numeric), found.decimal, whole, categories is not None)
            for name, values in zip(numeric, read, strict=True):
                table[name] = values
                if np.isnan(values).all():
                    notify(f"column {name!r} has no values")
        # Complaints about the joined table still say where a row came from.
        tables.append(table.rename(lambda row, path=path: f"{row} of {path}") if len(paths) > 1 else table)
    joined = pd.concat(tables)
    for name in ids:
        notice_twins(joined[name])
    return joined


def read_keyed(path: Path, key: str, encoding: str) -> pd.DataFrame:
    """A table of numbers, indexed by the ids in its column `key`."""
    with naming(path):
        table, decimal = read_table(path, encoding, [key])
        ids = checked_ids(as_text(select(table, [key])[key]))
        others = table.drop(columns=find_column(table.columns, key))
        return pd.DataFrame(columns_of_numbers((cells for _, cells in others.items()), decimal), columns=ids).T


def read_table(path: Path, encoding: str, columns: Sequence[str], content: str = "") -> Table:
    """The table whose header names `columns`. `content` is the file's text if that has been read, as a pipe's may."""
    suffix = path.suffix.lower()
    if suffix in WORKBOOKS:
        return Table(read_workbook(path, columns))
    if suffix in PARQUET:
        return Table(read_parquet(path))
    content = content or read_text(path, encoding)
    if suffix in (".json", *RECORDS) or content.lstrip("[ \t\n").startswith('{"'):
        return Table(read_records(content))
    return Table(*read_delimited(content, columns))


def selected(
    found: Table, columns: Sequence[str], ids: Sequence[str], details: Sequence[str], measured: Sequence[str] = ()
) -> pd.DataFrame:
    """These columns, and those of the `details` that are there. All but times and those `measured` become text."""
    table = select(found.cells, columns, optional=details)
    if table.empty:
        raise InputError("the table is empty: it has a header and no rows")
    notice_totals(found.cells)
    for name in table.columns.difference(measured):
        table[name] = as_text(table[name]) if name in columns else as_loose_text(table[name])
    for name in ids:
        table[name] = checked_ids(table[name])
    return with_seconds(table, [name for name in TIMES if name in table and name not in columns], found.decimal)


def with_seconds(table: pd.DataFrame, columns: Sequence[str], decimal: str = ".") -> pd.DataFrame:
    """These columns as numbers. One that holds no times from the start of a recording is left out, with a notice."""
    for name in columns:
        try:
            table = table.assign(**{name: seconds(table[name], decimal)})
            if (unfit := (table[name] < 0) | np.isinf(table[name])).any():
                raise InputError(f"{where(table, unfit.idxmax())} holds no time from the start")
        except InputError as error:
            notify(f"column {name!r} is left out: {error}")
            table = table.drop(columns=name)
    return table
