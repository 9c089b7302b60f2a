"""Columns of dates as people type them. Where a spelling has two readings, the column or the user must settle which."""

import warnings
from collections.abc import Callable

import pandas as pd

from .errors import InputError, notify

_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t(?:ember)?)?"
    r"|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\.?"
)
_DAY, _CLOCK = r"\d\d?(?:st|nd|rd|th)?", r"(?:[ ,T]+(?:at )?\d\d?(?::\d\d.*| ?[ap]m))?$"
_YEAR_FIRST = r"^(\d{4})(?:[-/.](0?\d|1[0-2])(?:[-/.](\d\d?)\.?)?)?($|[ T,].*)"
_YEAR_LAST = r"^(\d\d?)[-/.] ?(\d\d?)[-/.] ?(\d{4}|\d\d)($|[ T,].*)"
_NAMED = (
    rf"(?i)(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? +)?"
    rf"(?:(?:{_DAY}[ .-]*{_MONTH}|{_MONTH} +{_DAY})[ ,-]+\d{{4}}{_CLOCK}"
    rf"|{_MONTH}[ ,-]+\d{{4}}$|{_MONTH} +\d\d? \d\d:\d\d:\d\d(?: \S+)? \d{{4}}$)"
)
_COMPACT = r"^((?:19|20)\d\d(?:0[1-9]|1[0-2])[0-3]\d)T?((?:\d\d){1,3}(?:Z|[+-]\d{4})?)?$"
_UNIX = {"s": r"\d{9,10}(?:\.\d+)?", "ms": r"\d{12,13}"}
_PIVOT = 69  # two-digit years from here on are in the 1900s, as in POSIX

Complaint = Callable[[pd.Series, str], InputError]


def look_dated(cells: pd.Series) -> bool:
    """Whether a column is meant as dates, rather than as numbers or names."""
    text = pd.Series(cells.unique(), dtype=object).astype(str)
    has_day = text.str.match(r"\d{4}([-/.])\d\d?\1\d\d?(?:$|[ T,.])")
    return bool((has_day | text.str.match(_YEAR_LAST) | text.str.match(_NAMED)).any())


def dates(cells: pd.Series, day_first: bool | None = None) -> pd.Series:
    """Times in UTC, without a zone. A time that names no zone is taken as it stands."""
    return dates_and_order(cells, day_first)[0]


def dates_and_order(cells: pd.Series, day_first: bool | None) -> tuple[pd.Series, bool | None]:
    """Also whether the day comes first, if that was given or the column settles it."""
    if pd.api.types.is_datetime64_any_dtype(cells) and cells.notna().all():
        return pd.to_datetime(cells, utc=True).dt.tz_localize(None), day_first
    place, spelt = pd.factorize(cells, use_na_sentinel=False)
    text = pd.Series(["" if pd.isna(cell) else str(cell).strip().removesuffix(".0") for cell in spelt], dtype=object)

    def complaint(flags: pd.Series, cause: str) -> InputError:
        row = int((place == flags.idxmax()).argmax())
        where = f"{cells.index.name or 'row'} {cells.index[row]}"
        return InputError(f"{where} has {text[flags.idxmax()]!r} in column {cells.name!r}, {cause}")

    compact = text.str.match(_COMPACT)
    for unit, pattern in _UNIX.items():
        if not compact.all() and text.str.fullmatch(pattern).all():
            return pd.Series(pd.to_datetime(text.astype(float), unit=unit).to_numpy()[place], cells.index), day_first

    # The parser would read GMT+2 as POSIX does, as two hours behind.
    ordered = text.str.replace(r" ?(?:GMT|UTC) ?(?=[+-]\d)| \([^()]*\)$", "", regex=True)
    ordered[compact] = text[compact].str.replace(_COMPACT, r"\1T\2", regex=True).str.removesuffix("T")
    if len(last := ordered[ordered.str.match(_YEAR_LAST)].str.extract(_YEAR_LAST)):
        day_first = _day_comes_first(last, complaint) if day_first is None else day_first
        year, (day, month) = last[2].astype(int), (0, 1) if day_first else (1, 0)
        year = year.where(year >= 100, year + 1900 + 100 * (year < _PIVOT))
        ordered[last.index] = year.astype(str) + "-" + last[month] + "-" + last[day] + last[3]

    # The lenient parser would make a date of nearly anything, so it sees only spellings that have one reading.
    year_first = ordered.str.match(_YEAR_FIRST)
    read = _parsed(ordered.where(year_first | compact), "ISO8601")
    if len(rest := ordered[read.isna()]):
        read = read.fillna(
            _parsed(rest.where((year_first & ordered.str.match(r"\d{4}[-/.]")) | rest.str.match(_NAMED)), "mixed")
        )
    if read.isna().any():
        raise complaint(read.isna(), "which cannot be read as a date; write it as 2026-12-31 or 2026-12-31 23:59+01:00")
    if 0 < (zoned := text.str.contains(r":\d\d(?:\.\d+)? ?(?:Z|UTC|GMT|[+-]\d\d)")).sum() < len(zoned):
        notify(f"only some times in column {cells.name!r} name their zone; the others are taken as UTC")
    return pd.Series(read.to_numpy()[place], cells.index), day_first


def _day_comes_first(parts: pd.DataFrame, complaint: Complaint) -> bool | None:
    first, second = parts[0].astype(int), parts[1].astype(int)
    if (short := parts[2].str.len() == 2).any():
        raise complaint(short, "where any part may be the year; write it in full, or say day-first or month-first")
    if (first > 12).any() and (second > 12).any():
        raise complaint(
            min(first > 12, second > 12, key=sum), "but other rows have the day and the month the other way round"
        )
    if ((first > 12) | (second > 12)).any():
        return bool((first > 12).any())
    if (first != second).any():
        raise complaint(
            first != second, "which may be day-first or month-first; write it as 2026-12-31, or with track say which"
        )
    return None


def _parsed(text: pd.Series, form: str) -> pd.Series:
    with warnings.catch_warnings(action="ignore"):
        return pd.to_datetime(text, format=form, utc=True, errors="coerce").dt.tz_localize(None).dt.as_unit("us")
