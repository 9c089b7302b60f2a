"""A fit's labels beside the user's own table, row for row, whatever its index."""

from typing import Any

import numpy as np
import pandas as pd

from stickzoo.data import Grouped, InputError, as_points, has_own_index, notify

_RESULTS = ("label", "name", "probability", "path", "segment", "story", "category", "boundary", "topic", "origin")


def assigned(fit: Any, frame: pd.DataFrame) -> pd.DataFrame:
    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"assign takes a DataFrame, not {type(frame).__name__}; labels() takes other data")
    labels = fit._posterior.labels(None if _is_fitted(fit.data, frame) else frame, None)
    if len(labels) != len(frame):
        raise InputError(
            f"the table has {len(frame):,} rows, but the fit labels {len(labels):,}; "
            "give the rows that were fitted, or join labels() by its ids"
        )
    ids = {level.name for level in fit.data._levels if f"{level.name}_id" not in labels}
    results = [name for name in labels if name.rstrip("_23") in _RESULTS and name not in ids]
    taken = set(frame.columns)
    return frame.assign(**{_free(name, taken): labels[name].to_numpy() for name in results})


def with_index_noticed(result: pd.DataFrame, given: Any) -> pd.DataFrame:
    if isinstance(given, Grouped):
        is_misleading = given._has_own_index and len(result) == len(given._places)
    else:
        is_misleading = has_own_index(given) and len(result) == len(given)
    if is_misleading:
        notify(
            "these rows are numbered from 0, but your table has an index of its own, by which pandas would put them "
            "beside the wrong rows; fit.assign(table) lines them up"
        )
    return result


def _is_fitted(data: Grouped, frame: pd.DataFrame) -> bool:
    """Data without named columns cannot be read from a table, so any table must be the fitted one."""
    if data._columns is None:
        _check_order(data, frame)
        return True
    if len(frame) != len(data._places):
        return False
    again = as_points(frame, data)
    pairs = [(data.values, again.values), (data._places, again._places)]
    pairs += [(ours.owner, theirs.owner) for ours, theirs in zip(data._levels, again._levels, strict=False)]
    return data.vocabulary == again.vocabulary and all(np.array_equal(*pair, equal_nan=True) for pair in pairs)


def _check_order(data: Grouped, frame: pd.DataFrame) -> None:
    """Where one of the table's columns holds the fitted texts or first values, its order can be checked."""
    if data._details is not None and "text" in data._details:
        fitted, columns = data.texts()["text"].to_numpy(str), frame.select_dtypes(exclude="number").astype(str)
    elif data.vocabulary is None:
        fitted, columns = data.values[data._places, 0].astype(str), frame.select_dtypes("number").astype(float)
    else:
        return
    cells = (np.asarray(column).astype(str) for _, column in columns.items())
    alike = [x for x in cells if np.array_equal(np.sort(x), np.sort(fitted))]
    if alike and not any(np.array_equal(x, fitted) for x in alike):
        raise InputError("the table's rows are in another order than when they were fitted; give them in that order")


def _free(name: str, taken: set[Any]) -> str:
    """The user's own columns stay."""
    return _free(f"fitted_{name}", taken) if name in taken else name
