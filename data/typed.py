"""Tables whose cells have types: Parquet and JSON, and such cells as text."""

import datetime
import json
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, BinaryIO

import pandas as pd

from .errors import InputError, where
from .tables import plain_name


def read_parquet(path: Path) -> pd.DataFrame:
    with _parquet_file(path) as file:
        return _numbered(pd.read_parquet(file, engine="pyarrow", dtype_backend="numpy_nullable"), 1)


def parquet_chunks(path: Path, rows: int) -> Iterator[pd.DataFrame]:
    with _parquet_file(path) as file:
        from pyarrow.parquet import ParquetFile  # type: ignore[import-untyped]

        first = 1
        for batch in ParquetFile(file, buffer_size=2**20, pre_buffer=False).iter_batches(rows):
            yield _numbered(batch.to_pandas(integer_object_nulls=True), first)
            first += len(batch)


@contextmanager
def _parquet_file(path: Path) -> Iterator[BinaryIO]:
    try:
        import pyarrow  # type: ignore[import-untyped]
    except ImportError as error:
        raise InputError("Parquet needs an extra: pip install 'stickzoo[parquet]'") from error
    with path.open("rb") as file:
        try:
            yield file
        except (pyarrow.ArrowException, KeyError, OSError, TypeError, ValueError) as error:
            raise InputError(f"it is not Parquet, or is damaged ({error})") from error


def _numbered(table: pd.DataFrame, first: int) -> pd.DataFrame:
    table = table.reset_index([name for name in table.index.names if name is not None and name not in table])
    return table.set_axis(pd.RangeIndex(first, first + len(table), name="row"))


def read_records(content: str, first_line: int = 1) -> pd.DataFrame:
    """JSON Lines, or a JSON list of objects. A nested field is a column such as `user.name`."""
    if content.lstrip().startswith("["):
        unit = "record"
        records = dict(enumerate(parse_json(content), 1))
    elif content.lstrip().partition("\n")[0].strip() == "{":
        raise InputError("it is one JSON object; a table is a list of objects, or has one on each line")
    else:
        lines = enumerate(content.split("\n"), first_line)
        unit = "line"
        records = {number: parse_json(line, number) for number, line in lines if line.strip()}
    rows = []
    spellings = dict[str, str]()
    plain = cache(plain_name)
    for number, record in records.items():
        if not isinstance(record, dict):
            raise InputError(f"{unit} {number} is not a JSON object, whose keys would name the columns")
        rows.append(row := dict(_fields(record)))
        # Records may spell a key differently. Keys that one record holds side by side are different columns.
        for key in list(row):
            if (first := spellings.setdefault(plain(key), key)) not in row:
                row[first] = row.pop(key)
    return pd.DataFrame(rows, pd.Index(list(records), name=unit), dtype=object)


def parse_json(content: str, line: int = 1) -> Any:
    try:
        return json.loads(content.removeprefix("\N{BYTE ORDER MARK}"))
    except json.JSONDecodeError as error:
        raise InputError(f"line {line + error.lineno - 1} is not valid JSON: {error.msg}") from error


def as_text(cells: pd.Series) -> pd.Series:
    """The column as a clean CSV would hold it."""
    if (several := ~cells.astype(object).map(pd.api.types.is_scalar).astype(bool)).any():
        raise InputError(
            f"{where(cells, several.idxmax())} has several values in column {cells.name!r}; give each its own row"
        )
    text = pd.Series([text_of(cell) for cell in cells.tolist()], cells.index, str, cells.name)
    if isinstance(cells.dtype, pd.CategoricalDtype) and cells.dtype.ordered:  # it may be the order of the epochs
        order = dict.fromkeys([*map(text_of, cells.cat.categories), ""])
        return text.astype(pd.CategoricalDtype(list(order), ordered=True))
    return text


def as_loose_text(cells: pd.Series) -> pd.Series:
    """For a column that nobody asked for, and that may therefore not be refused. A list is written out."""
    written = (text_of(cell) if pd.api.types.is_scalar(cell) else ", ".join(map(str, cell)) for cell in cells.tolist())
    return pd.Series(list(written), cells.index, str, cells.name)


def text_of(cell: object) -> str:
    """A missing value is empty, and a whole number has no decimals."""
    if isinstance(cell, str):
        # JSON can hold half an emoji, which no file can, and line ends that reading a file would have changed.
        return cell.encode(errors="replace").decode().replace("\r\n", "\n").replace("\r", "\n").strip()
    if pd.isna(cell):
        return ""
    if isinstance(cell, datetime.timedelta):
        return text_of(cell.total_seconds())
    if isinstance(cell, datetime.datetime):
        return cell.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(cell, bytes):
        return text_of(cell.decode(errors="replace"))
    return str(int(cell)) if isinstance(cell, bool) else str(cell).removesuffix(".0")


def _fields(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _fields(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value
