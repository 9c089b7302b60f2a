"""Columns of dates as people type them. Where a spelling has two readings, the column or the user must settle which."""

import warnings

import pandas as pd

from .errors import InputError, notify

_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
DATED = rf"(?i)^\d{{4}}[-/]\d|\d[-/.]\d+[-/.]\d|\b{_MONTH}[a-z]*\b.*\d{{4}}"  # sets dates apart from numbers and names
_YEAR_FIRST = r"^(\d{4})(?:[-/.](\d\d?)(?:[-/.](\d\d?)\.?)?)?($|[ T,].*)"
_YEAR_LAST = r"^(\d\d?)[-/.] ?(\d\d?)[-/.] ?(\d{4}|\d\d)($|[ T,].*)"
_NAMED = rf"(?i)(?=.*(?<![\d+:])\d{{4}}(?!\d))(?=.*{_MONTH})"
_COMPACT = r"\d{8}(?:T\d{4,6}.*)?$"
_UNIX = {"s": r"\d{9,10}(?:\.\d+)?", "ms": r"\d{12,13}"}
_PIVOT = 69  # two-digit years from here on are in the 1900s, as in POSIX


def dates(cells: pd.Series, day_first: bool | None = None) -> pd.Series:
    """Times in UTC, without a zone. A time that names no zone is taken as it stands."""
    if pd.api.types.is_datetime64_any_dtype(cells) and cells.notna().all():
        return pd.to_datetime(cells, utc=True).dt.tz_localize(None)
    place, spelt = pd.factorize(cells, use_na_sentinel=False)
    text = pd.Series(["" if pd.isna(cell) else str(cell).strip().removesuffix(".0") for cell in spelt], dtype=object)

    def complaint(flags: pd.Series, cause: str) -> InputError:
        row = int((place == flags.idxmax()).argmax())
        where = f"{cells.index.name or 'row'} {cells.index[row]}"
        return InputError(f"{where} has {text[flags.idxmax()]!r} in column {cells.name!r}, {cause}")

    for unit, pattern in _UNIX.items():
        if text.str.fullmatch(pattern).all():
            return pd.Series(pd.to_datetime(text.astype(float), unit=unit).to_numpy()[place], cells.index)

    ordered = text.copy()
    if len(last := text[text.str.match(_YEAR_LAST)].str.extract(_YEAR_LAST)):
        first, second, year = (last[i].astype(int) for i in range(3))
        if day_first is None:
            if (short := last[2].str.len() == 2).any():
                raise complaint(
                    short, "where any part may be the year; write it in full, or say day-first or month-first"
                )
            if (first > 12).any() and (second > 12).any():
                fewer = min(first > 12, second > 12, key=sum)
                raise complaint(fewer, "but other rows have the day and the month the other way round")
            if not ((first > 12) | (second > 12)).any() and (first != second).any():
                raise complaint(
                    first != second,
                    "which may be day-first or month-first; write it as 2026-12-31, or with track say which",
                )
        day, month = (0, 1) if day_first or (day_first is None and (first > 12).any()) else (1, 0)
        year = year.where(year >= 100, year + 1900 + 100 * (year < _PIVOT))
        ordered[last.index] = year.astype(str) + "-" + last[month] + "-" + last[day] + last[3]

    # The lenient parser would make a date of nearly anything, so it sees only spellings that have one reading.
    read = _parsed(ordered.where(ordered.str.match(_YEAR_FIRST) | ordered.str.match(_COMPACT)), "ISO8601")
    if len(rest := ordered[read.isna()]):
        month_fits = pd.to_numeric(rest.str.extract(_YEAR_FIRST)[1]) <= 12
        read = read.fillna(_parsed(rest.where(month_fits | rest.str.match(_NAMED)), "mixed"))
    if read.isna().any():
        raise complaint(read.isna(), "which cannot be read as a date; write it as 2026-12-31 or 2026-12-31 23:59+01:00")
    if 0 < (zoned := text.str.contains(r":\d\d(?:\.\d+)? ?(?:Z|UTC|GMT|[+-]\d\d)")).sum() < len(zoned):
        notify(f"only some times in column {cells.name!r} name their zone; the others are taken as UTC")
    return pd.Series(read.to_numpy()[place], cells.index)


def _parsed(text: pd.Series, form: str) -> pd.Series:
    with warnings.catch_warnings(action="ignore"):
        return pd.to_datetime(text, format=form, utc=True, errors="coerce").dt.tz_localize(None).dt.as_unit("us")
