"""A plain list of sequences, each an array or a table."""

from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from .errors import InputError, notify
from .grouped import Grouped
from .tables import select

_ARRAYS = (np.ndarray, pd.Series, pd.DataFrame)


def are_sequences(given: Any, like: Grouped | None) -> bool:
    """Vectors of one length are the rows of a table, unless the fit is of single values in groups."""
    if not (isinstance(given, list | tuple) and given and all(isinstance(x, (list, tuple, *_ARRAYS)) for x in given)):
        return False
    if any(_has_columns(x) for x in given):
        return True
    usual, count = Counter(map(len, given)).most_common(1)[0]
    if count == len(given):
        if like is None and usual > count and isinstance(given[0], _ARRAYS):
            notify(
                f"these arrays have one length, so they are read as {count} point(s) of {usual:,} values; "
                "to read each as a sequence, give it as a column, with x.reshape(-1, 1)"
            )
        return like is not None and like.levels > 1 and usual > 1 and like.values.shape[1:] == (1,)
    if not all(isinstance(x, _ARRAYS) for x in given):
        odd = next(i for i, x in enumerate(given) if len(x) != usual)
        raise InputError(
            f"the rows differ in length: row {odd} has {len(given[odd])} value(s), and others {usual}; "
            "fill gaps with NaN, or if these are sequences, give each as a NumPy array"
        )
    return True


def from_sequences(given: list[Any] | tuple[Any, ...], like: Grouped | None, are_numbers: bool) -> Grouped:
    """The sequences are numbered from 0. Tables are matched by their columns' names."""
    for number, sequence in enumerate(given):
        if not len(sequence):
            raise InputError(f"sequence {number} is empty")
    ids = {"sequence": np.repeat(np.arange(len(given)), list(map(len, given)))}
    if all(_are_ids(x) for x in given) and not are_numbers:
        return Grouped.from_arrays(np.concatenate(given), ids)._numbered()
    if not all(isinstance(x, pd.DataFrame) for x in given):
        return Grouped.from_arrays(_joined(given), ids)._numbered()
    names = (like and (like._columns or {}).get("values")) or list(given[0].columns)
    tables = []
    for number, table in enumerate(given):
        try:
            tables.append(select(table, names).rename(lambda row, number=number: f"{row} of sequence {number}"))
        except InputError as error:
            raise InputError(f"sequence {number}: {error}") from error
    declared = (like._columns or {}).get("categories") if like else None
    rows = Grouped.from_frame(pd.concat(tables), values=names, categories=declared)
    joined = Grouped.from_arrays(rows.values, ids)
    return replace(joined, _columns=rows._columns, _categories=rows._categories)._numbered()


def _joined(given: list[Any] | tuple[Any, ...]) -> np.ndarray:
    arrays = []
    for number, sequence in enumerate(given):
        try:
            array = np.ma.filled(np.ma.asarray(sequence).astype(float), np.nan)
        except (TypeError, ValueError) as error:
            raise InputError(f"sequence {number} is not an array of numbers") from error
        arrays.append(array[:, None] if array.ndim == 1 else array)
        if arrays[-1].shape[1:] != arrays[0].shape[1:]:
            raise InputError(
                f"sequence {number} has {arrays[-1].shape[1]} column(s), and the first {arrays[0].shape[1]}; "
                "each needs a row for each step"
            )
    return np.concatenate(arrays)


def _are_ids(sequence: Any) -> bool:
    """As everywhere, a vector of integers holds word ids."""
    return isinstance(sequence, np.ndarray | pd.Series) and sequence.ndim == 1 and sequence.dtype.kind in "iu"


def _has_columns(sequence: Any) -> bool:
    if isinstance(sequence, _ARRAYS):
        return bool(sequence.ndim > 1)
    return bool(sequence) and isinstance(sequence[0], (list, tuple, np.ndarray))
