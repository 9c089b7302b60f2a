"""Columns of numbers as people type them. Where a spelling has two readings, the table must settle which."""

import unicodedata
from collections.abc import Iterable
from decimal import Decimal

import numpy as np
import pandas as pd
import regex
from jaxtyping import Float

from .errors import InputError, where

MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "<na>", "."}
_NUMBER = int | float | Decimal | np.integer | np.floating
_CLOCK = regex.compile(r"(?:(?:(\d+):)?(\d+):)?(\d+(?:[.,]\d+)?)")
_DIGITS_ALIKE = str.maketrans("123456789", "1" * 9)


def _spelling(decimal: str, thousands: str) -> regex.Pattern[str]:
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:[{thousands} '\u2019]\d{{3}})+)"
    return regex.compile(rf"[+-]?(?:{whole}(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:e[+-]?\d+)?")


_SPELLINGS = {".": _spelling(".", ","), ",": _spelling(",", ".")}
_AS_PYTHON = {
    decimal: str.maketrans(decimal, ".", f"{thousands} '\u2019") for decimal, thousands in ((".", ","), (",", "."))
}
_AS_CATEGORIES = ". If the column holds categories, name it in --categories, or in categories= of Grouped.from_frame"


def numbers(cells: pd.Series, usual: str = ".", whole: bool = False) -> Float[np.ndarray, " row"]:
    """The column as floats, NaN where a value is missing. The arguments are as for `columns_of_numbers`."""
    return columns_of_numbers([cells], usual, whole)[0]


def columns_of_numbers(
    columns: Iterable[pd.Series], usual: str = ".", whole: bool = False, may_be_categories: bool = False
) -> list[Float[np.ndarray, " row"]]:
    """Columns of one table. One that holds only the likes of 1.234 takes the decimal mark that the others show.

    Args:
        usual: The decimal mark that files of this kind have. Failing other evidence, it is taken as decimal.
        whole: The numbers are counts, so nothing is taken for granted about 1.000.
        may_be_categories: The user could have named a column as categories, which the complaint about text then says.
    """
    advice = "; write a bare number there, or leave the cell empty" + _AS_CATEGORIES * may_be_categories
    typed = [cells if _is_numeric(cells) else _Spelt(cells, advice) for cells in columns]
    shown = {column.marks[0] for column in typed if isinstance(column, _Spelt) and len(column.marks) == 1}
    return [
        column.read(shown, usual, whole)
        if isinstance(column, _Spelt)
        else np.asarray(column.to_numpy(dtype=float, na_value=np.nan))
        for column in typed
    ]


def seconds(cells: pd.Series, usual: str = ".") -> Float[np.ndarray, " row"]:
    """Numbers of seconds, or times as h:mm:ss or m:ss. NaN where a value is missing."""
    plain = [_plain(cell) for cell in cells]
    if not any(":" in cell for cell in plain):
        return numbers(cells, usual)
    read = np.full(len(cells), np.nan)
    for row, cell in enumerate(plain):
        if found := _CLOCK.fullmatch(cell):
            hours, minutes, rest = (float(part.replace(",", ".")) for part in found.groups("0"))
            read[row] = 3600 * hours + 60 * minutes + rest
        elif cell not in MISSING:
            raise _complaint(cells, row, "which is neither seconds nor h:mm:ss")
    return read


class _Spelt:
    """A column of text, and the decimal marks under which all of it can be read."""

    def __init__(self, cells: pd.Series, advice: str) -> None:
        # Cells that are numbers already have no spelling to doubt.
        self.cells = cells
        given = cells.tolist()
        self.typed = {row: float(cell) for row, cell in enumerate(given) if isinstance(cell, _NUMBER)}
        self.plain = ["" if row in self.typed else _plain(cell) for row, cell in enumerate(given)]
        # Cells of one shape are read alike, and there are far fewer shapes than cells.
        self.shapes = {_shape(cell): row for row, cell in reversed(list(enumerate(self.plain))) if cell not in MISSING}
        refused = {
            mark: {row for shape, row in self.shapes.items() if not pattern.fullmatch(shape)}
            for mark, pattern in _SPELLINGS.items()
        }
        if neither := refused["."] & refused[","]:
            infinite = regex.fullmatch(r"[+-]?(?:inf(?:inity)?|∞)", self.plain[min(neither)])
            cause = "which is infinite" if infinite else "which is not a number"
            raise _complaint(cells, min(neither), cause + advice)
        self.marks = [mark for mark, rows in refused.items() if not rows]
        if not self.marks:
            odd = min(refused.values(), key=self._count)
            raise _complaint(cells, min(odd), "but other rows have the other decimal mark")

    def read(self, shown: set[str], usual: str, whole: bool) -> Float[np.ndarray, " row"]:
        respelling = _AS_PYTHON[self.marks[0] if len(self.marks) == 1 else self._settled(shown, usual, whole)]
        read = np.array([np.nan if cell in MISSING else float(cell.translate(respelling)) for cell in self.plain])
        read[list(self.typed)] = list(self.typed.values())
        return read

    def _settled(self, shown: set[str], usual: str, whole: bool) -> str:
        """The decimal mark, where every mark in the column has three digits after it."""
        marked = {shape: row for shape, row in self.shapes.items() if "." in shape or "," in shape}
        if not marked:
            return usual
        # Programs write 15.000 beside 1.200, or 15 beside 1.2, so 15 beside 1.200 suggests thousands.
        bare = len(marked) < len(self.shapes) or bool(self.typed)
        like_thousands = bare and any(shape.endswith("0") for shape in marked)
        expected = next(iter(shown)) if len(shown) == 1 else usual
        if all(expected in shape for shape in marked):
            if not whole and not like_thousands:
                return expected
        elif shown == {expected} and not any(expected in shape for shape in marked):
            return expected
        advice = "write counts as bare digits" if whole else "drop thousands marks, or add a fourth decimal"
        raise _complaint(self.cells, min(marked.values()), f"where the mark may be decimal or for thousands; {advice}")

    def _count(self, rows: set[int]) -> int:
        shapes = {_shape(self.plain[row]) for row in rows}
        return sum(_shape(cell) in shapes for cell in self.plain)


def _is_numeric(cells: pd.Series) -> bool:
    return bool(pd.api.types.is_numeric_dtype(cells) and not pd.api.types.is_complex_dtype(cells))


def _plain(cell: object) -> str:
    text = cell if isinstance(cell, str) else "" if pd.isna(cell) is True else str(cell)
    return unicodedata.normalize("NFKC", text).strip().lower().replace("\N{MINUS SIGN}", "-")


def _shape(cell: str) -> str:
    return cell.translate(_DIGITS_ALIKE)


def _complaint(cells: pd.Series, row: int, cause: str) -> InputError:
    return InputError(f"{where(cells, cells.index[row])} has {cells.iloc[row]!r} in column {cells.name!r}, {cause}")
