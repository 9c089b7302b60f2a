"""Columns of names: groups, authors and features. Each is kept as written, and a likely slip is pointed out."""

import unicodedata

import pandas as pd
import regex

from .errors import InputError, notify, where
from .tables import plain_name

_TOTAL = regex.compile(
    r"(?i)(?:(?:grand |sub-?)?totals?|sum|summe|gesamt|totale|totaal|average|mean|итого|合计|合計):?"
)
_PADDED = regex.compile(r"^0*(\d+)(?:\.0)?$")


def checked_ids(cells: pd.Series) -> pd.Series:
    """No id may be empty. An accent is the same whether it is typed as one character or as two."""
    if pd.api.types.infer_dtype(cells) == "string":
        cells = cells.map({cell: unicodedata.normalize("NFC", cell).strip() for cell in cells.dropna().unique()})
    if (blank := cells.isna() | (cells == "")).any():
        raise InputError(f"{where(cells, blank.idxmax())} has no {cells.name}; every row needs its own")
    return cells


def notice_twins(cells: pd.Series) -> None:
    """Names that differ only as `North` and `north.` do, or `007` and `7`."""
    seen: dict[str, str] = {}
    for label, cell in cells.drop_duplicates().items():
        if not isinstance(cell, str):
            continue
        if (first := seen.setdefault(_PADDED.sub(r"\1", plain_name(cell).rstrip(".")), cell)) != cell:
            notify(f"{where(cells, label)} has {cells.name} {cell!r}, which is nearly {first!r}; they are kept apart")
            return


def notice_totals(table: pd.DataFrame) -> None:
    """A last row that sums up the others would pass for a far outlier."""
    for _, cells in table.items():
        if len(cells) > 1 and _TOTAL.fullmatch(last := str(cells.iloc[-1])) and (cells.astype(str) == last).sum() == 1:
            notify(
                f"{where(cells, cells.index[-1])} says {last!r} and is read as data; remove it if it sums up the rest"
            )
            return
