"""Columns that hold categories rather than numbers. Letter case, spacing and a full stop tell no two apart."""

from collections import Counter
from collections.abc import Collection

import numpy as np
import pandas as pd
import regex
from jaxtyping import Float

from .errors import InputError, notify
from .numbers import MISSING
from .tables import plain_name
from .typed import as_text, text_of

_TRUTHS = {"true": "1", "yes": "1", "false": "0", "no": "0"}
_NO_CATEGORY = MISSING - {"none"}  # which may be an answer, as beside "mild" and "severe"
# A column of these is refused, and not taken for names.
_LIKE_A_NUMBER = regex.compile(
    r"""
    [<>~(]? [+\-\u2212]? \p{Sc}? [\d.,'\ ]*\d (?:e[+-]?\d+)? \ ? (?:[%)\p{Sc}]|\p{L}{1,3})?  # with a sign or a unit
    | \d+ (?: [-/.]\d+[-/.] | : ) \d+ .*  # a date or a time
    | \#.*[!?] | .?inf  # a spreadsheet's error, or infinity
    """,
    regex.VERBOSE,
)
_MOST = 100  # categories, in a column that nobody said has any
_FEW = 10


def category_key(cell: object) -> str:
    """What identifies a category. It is empty for a missing one."""
    name = plain_name(text_of(cell)).removesuffix(".").removesuffix(".0")
    return "" if name in _NO_CATEGORY else _TRUTHS.get(name, name)


def holds_categories(cells: pd.Series, declared: Collection[str]) -> bool:
    """By its type, or because few of its cells look like numbers."""
    if cells.name in declared or isinstance(cells.dtype, pd.CategoricalDtype) or pd.api.types.is_bool_dtype(cells):
        return True
    if not (pd.api.types.is_object_dtype(cells) or pd.api.types.is_string_dtype(cells)):
        return False
    filled = [cell for cell in cells.tolist() if isinstance(cell, str | bool | np.bool_)]
    names = Counter(map(plain_name, filled))
    gaps = sum(names.pop(name, 0) for name in MISSING)
    words = [count for name, count in names.items() if not _LIKE_A_NUMBER.fullmatch(name)]
    # Most cells may be one word that marks a gap, as a dash does, so most different entries must be words too.
    return bool(2 * sum(words) > cells.notna().sum() - gaps and 2 * len(words) > len(names))


def coded(cells: pd.Series, declared: Collection[str]) -> tuple[Float[np.ndarray, " row"], tuple[str, ...]]:
    """Each row's place among the categories' names. Numbers and truth values stay numbers, and need no names."""
    spellings = as_text(cells).astype(object)
    uses = spellings.value_counts()
    key = {spelling: category_key(spelling) for spelling in uses.index}
    numbers = pd.to_numeric(pd.Series(key, dtype=object), errors="coerce")
    # A code such as 007 or 250.10 is more than its number.
    if all(not name or text_of(float(numbers[spelling])) == name for spelling, name in key.items()):
        return np.asarray(spellings.map(numbers), float), ()

    commonest = {key[spelling]: spelling for spelling in sorted(key, key=lambda x: (uses[x], x)) if key[spelling]}
    if cells.name not in declared and not isinstance(cells.dtype, pd.CategoricalDtype):
        _check_few(cells.name, list(commonest.values()), int(spellings.map(key).astype(bool).sum()))
    place = {name: float(i) for i, name in enumerate(sorted(commonest))}
    return np.asarray(spellings.map(key).map(place), float), tuple(commonest[name] for name in place)


def _check_few(column: object, names: list[str], rows: int) -> None:
    if len(names) > _MOST or (len(names) > _FEW and 2 * len(names) > rows):
        raise InputError(
            f"column {column!r} has {len(names):,} different texts, such as {names[0][:40]!r}, which are not numbers "
            "and too many for categories; leave it out of the values, or name it under groups, text or categories, "
            "which are options of the command and of Grouped.from_frame"
        )
    if 2 * sum(any(map(str.isdigit, name)) for name in names) > len(names) > 2:
        notify(
            f"column {column!r} is read as {len(names)} categories with no order, such as {names[0][:40]!r}; if "
            "they are amounts, write them as bare numbers, and otherwise name the column under categories"
        )
