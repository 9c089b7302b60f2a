"""Delimited tables as people save them: any common separator, a title above the header, blank rows."""

import csv
import io
from collections.abc import Hashable, Iterable, Sequence
from itertools import islice

import pandas as pd

from .errors import InputError

_SEPARATORS = ",;\t|"
_HEADER_WITHIN = 50  # lines


def as_names(names: str | Iterable[str] | None) -> list[str]:
    return [names] if isinstance(names, str) else [] if names is None else list(names)


def find_column(columns: Iterable[Hashable], name: Hashable) -> Hashable | None:
    """The column of that name, whatever its letter case and stray spaces."""
    matches = [column for column in columns if _plain(column) == _plain(name)]
    if len(matches) > 1:
        raise InputError(f"more than one column is named {name!r}")
    return matches[0] if matches else None


def select(frame: pd.DataFrame, required: Sequence[str], optional: Sequence[str] = ()) -> pd.DataFrame:
    """These columns, under the names asked for."""
    found = {name: find_column(frame.columns, name) for name in (*required, *optional)}
    if missing := [name for name in required if found[name] is None]:
        raise _missing(missing, list(frame.columns))
    return pd.DataFrame({name: frame[column] for name, column in found.items() if column is not None})


def has_header(content: str, columns: Sequence[str]) -> bool:
    return not _best_header(content, columns)[0]


def read_table(content: str, columns: Sequence[str]) -> pd.DataFrame:
    """Read the table under the header that names `columns`. Cells stay text, and the index holds line numbers."""
    missing, above, separator, header = _best_header(content, columns)
    if missing:
        raise _missing(missing, header)
    lines = islice(io.StringIO(content), above + 1, None)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    rows: dict[int, list[str]] = {}
    line = above + 2
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            if any(cells[len(header) :]):
                raise InputError(f"line {line} has more cells than the header; quote text that holds {separator!r}")
            if any(cells) and cells[: len(header)] != header:  # tables joined end to end repeat their header
                rows[line] = (cells + [""] * len(header))[: len(header)]
            line = above + 2 + reader.line_num
    except csv.Error as error:
        raise InputError(f"line {line} cannot be read ({error}); check its quotation marks") from error
    return pd.DataFrame(list(rows.values()), index=pd.Index(list(rows), name="line"), columns=header, dtype=str)


def separator_of(content: str, columns: Sequence[str]) -> str:
    return _best_header(content, columns)[2]


def _best_header(content: str, columns: Sequence[str]) -> tuple[list[str], int, str, list[str]]:
    """The earliest line that names most of `columns`: what it lacks, its position, its separator and its cells."""
    candidates = []
    for position, line in enumerate(islice(io.StringIO(content), _HEADER_WITHIN)):
        for separator in _SEPARATORS:
            row = next(csv.reader([line[: csv.field_size_limit()]], delimiter=separator, skipinitialspace=True))
            cells = [cell.strip() for cell in row]
            while cells and not cells[-1]:
                cells.pop()
            missing = [name for name in columns if _plain(name) not in map(_plain, cells)]
            candidates.append((missing, position, separator, cells))
    return min(candidates, key=lambda c: (len(c[0]), not c[3], c[1], -len(c[3])), default=(list(columns), 0, ",", []))


def _plain(name: Hashable) -> str:
    return str(name).strip().casefold()


def _missing(names: Sequence[str], columns: Sequence[Hashable]) -> InputError:
    found = ", ".join(repr(str(column)[:40]) for column in columns[:20]) or "none"
    return InputError(f"missing column {' and '.join(map(repr, names))}; the columns found are {found}")
