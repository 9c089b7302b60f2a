"""Columns of numbers as people type them. Where a spelling has two readings, the column must settle which."""

import unicodedata

import numpy as np
import pandas as pd
import regex
from jaxtyping import Float

from .errors import InputError

_MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "<na>", "."}


def _spelling(decimal: str, thousands: str) -> regex.Pattern[str]:
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:[{thousands} '\u2019]\d{{3}})+)"
    return regex.compile(rf"[+-]?(?:{whole}(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:e[+-]?\d+)?")


_SPELLINGS = {".": _spelling(".", ","), ",": _spelling(",", ".")}


def numbers(cells: pd.Series, comma_is_likely: bool = False) -> Float[np.ndarray, " row"]:
    """The column as floats, NaN where a value is missing. `comma_is_likely` doubts that 1.234 has a decimal point."""
    if pd.api.types.is_numeric_dtype(cells) and not pd.api.types.is_complex_dtype(cells):
        return np.asarray(cells.to_numpy(dtype=float, na_value=np.nan))
    plain = pd.Series(["" if pd.isna(cell) else _plain(cell) for cell in cells], dtype=object)
    spelt = [cell for cell in plain.unique() if cell not in _MISSING]
    refused = {mark: [cell for cell in spelt if not pattern.fullmatch(cell)] for mark, pattern in _SPELLINGS.items()}

    def complaint(cell: str, cause: str) -> InputError:
        row = int((plain == cell).argmax())
        return InputError(
            f"{cells.index.name or 'row'} {cells.index[row]} has {cells.iloc[row]!r} in column {cells.name!r}, {cause}"
        )

    if refused["."] and refused[","]:
        if neither := [cell for cell in refused["."] if cell in set(refused[","])]:
            raise complaint(neither[0], "which is infinite" if "inf" in neither[0] else "which is not a number")
        raise complaint(min(refused.values(), key=len)[0], "but other rows have the other decimal mark")
    if not refused["."] and not refused[","]:
        marks = ",." if comma_is_likely else ","
        if unclear := [cell for cell in spelt if any(mark in cell for mark in marks)]:
            raise complaint(
                unclear[0],
                "where the mark may be decimal or for thousands; drop thousands marks, or add a fourth decimal",
            )
    decimal = "," if refused["."] else "."
    read = {cell: float(regex.sub(rf"[^\de+\-{decimal}]", "", cell).replace(",", ".")) for cell in spelt}
    return np.array([read.get(cell, np.nan) for cell in plain], dtype=float)


def _plain(cell: object) -> str:
    return unicodedata.normalize("NFKC", str(cell)).strip().lower().replace("\N{MINUS SIGN}", "-")
