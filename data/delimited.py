"""Delimited tables as people save them: any common separator, a title above the header, blank rows."""

import csv
import io
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice

import pandas as pd
import regex

from .errors import InputError, notify
from .tables import HEADER_WITHIN, Header, Row, best_header, find_column, under

_SEPARATORS = ",;\t|"
_DECIMAL_COMMA = regex.compile(r"[+\-\N{MINUS SIGN}]?[\d.]+,\d+(?:[eE][+-]?\d+)?")


def is_table_of_texts(content: str) -> bool:
    """For a file whose name does not tell. A line of prose may hold the word "text" between two commas."""
    if any(not _layout(content, [other, "text"])[0].missing for other in ("transcript", "start", "speaker")):
        return True
    header, separator = _layout(content, ["text"])
    below = [line for line in content.split("\n", HEADER_WITHIN)[1:HEADER_WITHIN] if line.strip()]
    is_first = not header.missing and header.number == 1 and len(header.cells) > 1
    are_names = all(len(cell.split()) <= 3 for cell in header.cells)
    return is_first and are_names and bool(below) and all(separator in line for line in below)


def read_delimited(content: str, columns: Sequence[str]) -> tuple[pd.DataFrame, str]:
    """The table under the header that names `columns`, and the decimal mark that is usual beside its separator."""
    header, separator = _layout(content, columns)
    header.check()
    rows = list(_all_rows(lambda: io.StringIO(content), separator, header.number))
    return _checked_table(header, separator, rows, columns)


def delimited_chunks(
    lines: Callable[[], Iterator[str]], columns: Sequence[str], size: int
) -> Iterator[tuple[pd.DataFrame, str]]:
    """As `read_delimited`, about `size` characters at a time. Each call of `lines` starts at the top."""
    header, separator = _layout("".join(islice(lines(), HEADER_WITHIN + 10)), columns)
    header.check()
    rows = []
    held = 0
    for row in _all_rows(lines, separator, header.number):
        rows.append(row)
        held += sum(map(len, row[1]))
        if held >= size:
            yield _checked_table(header, separator, rows, columns)
            rows = []
            held = 0
    yield _checked_table(header, separator, rows, columns)


def _checked_table(header: Header, separator: str, rows: list[Row], columns: Sequence[str]) -> tuple[pd.DataFrame, str]:
    _check_quotation_marks(rows, separator)
    for line, cells in rows:
        if any(cells[len(header.cells) :]):
            raise InputError(
                f"line {line} has more cells than the header; name each column, and quote cells that hold {separator!r}"
            )
    needed = 1 + max(header.cells.index(str(find_column(header.cells, name))) for name in columns)
    if short := [line for line, cells in rows if any(cells) and len(cells) < needed]:
        notify(f"line {short[0]} has fewer cells than the header; the missing ones are taken as empty")
    return under(header, rows, "line"), "," if separator == ";" else "."


def _layout(content: str, columns: Sequence[str]) -> tuple[Header, str]:
    lines = list(islice(io.StringIO(content), HEADER_WITHIN + 10))
    found = [(best_header(_openings(lines, separator), columns), separator) for separator in _SEPARATORS]
    header, separator = min(found, key=lambda layout: layout[0].rank())
    # A line of prose may hold a lone column's name between two marks, but then the lines below it lack the mark.
    below = [separator in line for line in lines[header.number :] if line.strip()]
    if len(columns) == 1 and 2 * sum(below) <= len(below):
        lone = best_header(((number, [line.strip().strip('"')]) for number, line in enumerate(lines, 1)), columns)
        if not lone.missing and lone.number < header.number:
            header = lone
            separator = ","
    if len(header.cells) == 1 and not header.missing:
        # A lone column shows no separator, and spreadsheets that use semicolons leave its decimal commas unquoted.
        split = [line.strip() for line in content.split("\n")[header.number :] if "," in line]
        if split and all(map(_DECIMAL_COMMA.fullmatch, split)):
            return header, ";"
    return header, separator


def _openings(lines: list[str], separator: str) -> Iterator[Row]:
    """The row that would begin at each line, so that a stray quotation mark in a title hides nothing."""
    for start in range(min(len(lines), HEADER_WITHIN)):
        with _long_cells():
            cells = next(csv.reader(lines[start:], delimiter=separator, skipinitialspace=True))
        yield start + 1, [cell.strip() for cell in cells]


def _all_rows(lines: Callable[[], Iterator[str]], separator: str, first: int) -> Iterator[Row]:
    return _rows(lines(), separator, first, quoted=separator != "\t" or _are_tabs_quoted(lines, first))


def _are_tabs_quoted(lines: Callable[[], Iterator[str]], first: int) -> bool:
    """Many programs write tabs without quoting, so that a quotation mark is only text."""
    widths = Counter(len(cells) * any(cells) for _, cells in _rows(lines(), "\t", first, quoted=False))
    if len(widths.keys() - {0}) != 1:
        return True
    try:
        return sum(1 for _ in _rows(lines(), "\t", first, quoted=True)) >= widths.total()
    except InputError:
        return False


def _check_quotation_marks(rows: list[Row], separator: str) -> None:
    """A quotation that opens in one row and closes in a later one makes a single cell of them, ids and all."""
    for line, cells in rows:
        for cell in cells:
            if "\n" in cell and separator in cell:
                others = set(cells) - {cell, ""}
                parts = [inner.split(separator) for inner in cell.split("\n")]
                if sum(len(pieces) > 1 and not others.isdisjoint(pieces) for pieces in parts) >= len(parts) - 1:
                    raise InputError(
                        f"a quotation mark in line {line} joins {len(parts)} rows into one; "
                        "put such a cell in quotation marks, and double those within it"
                    )


def _rows(lines: Iterable[str], separator: str, first: int, quoted: bool) -> Iterator[Row]:
    below = islice(lines, first - 1, None)
    reader = csv.reader(
        below, delimiter=separator, skipinitialspace=True, strict=True, quotechar='"' if quoted else None
    )
    line = first
    try:
        with _long_cells():
            for cells in reader:
                yield line, [cell.strip() for cell in cells]
                line = first + reader.line_num
    except csv.Error as error:
        raise InputError(f"line {line} cannot be read ({error}); check its quotation marks") from error


@contextmanager
def _long_cells() -> Iterator[None]:
    """A cell may hold a whole speech. The module's limit is global, so it is put back."""
    limit = csv.field_size_limit(2**31 - 1)
    try:
        yield
    finally:
        csv.field_size_limit(limit)
