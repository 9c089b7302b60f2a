"""Columns by name, and the rows under a header, whatever kind of file they come from."""

import unicodedata
from collections.abc import Hashable, Iterable, Sequence
from typing import Any, NamedTuple

import pandas as pd
import regex

from .errors import InputError, MissingColumn

HEADER_WITHIN = 50  # rows

Row = tuple[int, list[Any]]  # the number by which its user knows it, and its cells

_UNSEEN = regex.compile(r"[\p{Cf}\s]+")


class Header(NamedTuple):
    missing: list[str]  # of the columns asked for
    number: int
    cells: list[str]

    def check(self) -> None:
        if self.missing:
            raise _missing(self.missing, self.cells)

    def rank(self) -> tuple[int, bool, int, int]:
        """Least for the earliest row that names most columns. A lone name above a wider row that has it is a title."""
        return len(self.missing), len(self.cells) < 2, self.number if self.cells else 10**9, -len(self.cells)


def as_names(names: str | Iterable[str] | None) -> list[str]:
    return [names] if isinstance(names, str) else [] if names is None else list(names)


def with_declared(values: list[str], categories: list[str]) -> list[str]:
    """Columns of categories are values too, whether or not they were listed as such."""
    return values + [name for name in categories if plain_name(name) not in map(plain_name, values)]


def declared_among(values: Sequence[str], categories: Sequence[str]) -> list[str]:
    """The values that were named as categories, in any letter case or spacing."""
    return [name for name in values if plain_name(name) in map(plain_name, categories)]


def find_column(columns: Iterable[Hashable], name: Hashable) -> Hashable | None:
    """The column of exactly that name, or else the one that differs only in letter case and spacing."""
    matches = [column for column in columns if plain_name(column) == plain_name(name)]
    matches = [column for column in matches if column == name] or matches
    if len(matches) > 1:
        raise InputError(f"more than one column is named {name!r}")
    return matches[0] if matches else None


def select(frame: pd.DataFrame, required: Sequence[str], optional: Sequence[str] = ()) -> pd.DataFrame:
    """These columns, under the names asked for."""
    found = {name: find_column(frame.columns, name) for name in (*required, *optional)}
    if missing := [name for name in required if found[name] is None]:
        raise _missing(missing, list(frame.columns))
    return pd.DataFrame({name: frame[column] for name, column in found.items() if column is not None})


def best_header(rows: Iterable[Row], columns: Sequence[str]) -> Header:
    headers = [Header(list(columns), 0, [])]
    for number, cells in rows:
        names = set(map(plain_name, cells))
        headers.append(Header([name for name in columns if plain_name(name) not in names], number, _trimmed(cells)))
    return min(headers, key=Header.rank)


def under(header: Header, rows: Iterable[Row], unit: str) -> pd.DataFrame:
    """The rows after the header, but for blank ones. Cells stay as they are, and the index holds the rows' numbers."""
    width = len(header.cells)
    names = list(map(plain_name, header.cells))
    openers = {name[:1] for name in names}
    kept = {}
    for number, row in rows:
        if number <= header.number or not any(cells := (row + [""] * width)[:width]):
            continue
        # Tables joined end to end repeat their header, and any byte-order mark.
        if width > 1 and str(cells[-1])[:1].casefold() in openers and sorted(map(plain_name, cells)) == sorted(names):
            if list(map(plain_name, cells)) != names:
                raise InputError(f"{unit} {number} repeats the header in another order; put each table in its own file")
        elif cells != header.cells:
            kept[number] = cells
    return pd.DataFrame(list(kept.values()), pd.Index(list(kept), name=unit), header.cells, dtype=object)


def _trimmed(cells: list[Any]) -> list[str]:
    """Without the empty cells at the end."""
    return list(map(str, cells[: max((i + 1 for i, cell in enumerate(cells) if cell), default=0)]))


def plain_name(name: Hashable) -> str:
    return str(_UNSEEN.sub(" ", unicodedata.normalize("NFKC", str(name))).strip().casefold())


def _missing(names: Sequence[str], columns: Sequence[Hashable]) -> MissingColumn:
    found = ", ".join(repr(str(column)[:40]) for column in columns[:20]) or "none"
    return MissingColumn(f"missing column {' and '.join(map(repr, names))}; the columns found are {found}")
