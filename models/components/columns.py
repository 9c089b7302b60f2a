"""The columns of real-valued data, by name where they have names."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from jaxtyping import Float

from stickzoo.data import InputError, View, find_column


def column_names(view: View) -> tuple[str, ...] | None:
    names = (view.data._columns or {}).get("values")
    return None if names is None else tuple(map(str, names))


@dataclass(frozen=True)
class Columns:
    """Those of the fitted data, for families that treat some apart from others."""

    given: tuple[str, ...] | None
    size: int

    @classmethod
    def of(cls, view: View) -> Self:
        return cls(column_names(view), view.data.values.shape[1])

    @property
    def names(self) -> list[str]:
        return value_names(self.given, self.size)

    def named(self, wanted: str, role: str) -> str:
        """The column that a user means: by its name in any letter case, or by its place."""
        found = find_column(self.names, wanted) or dict(zip(map(str, range(self.size)), self.names, strict=True)).get(
            wanted
        )
        if found is None:
            raise InputError(
                f"{role} {wanted!r} is not among the data's values, which are {', '.join(self.names)}; add it to them"
            )
        return str(found)

    def only(self, view: View, names: Sequence[str]) -> View:
        """The same data with some of its columns, under their fitted names."""
        data = view.data
        places = np.array(_places(view, self.given, self.size))[[self.names.index(name) for name in names]]
        own = value_names(column_names(view), self.size)
        known = data._categories or {}
        categories = {name: known[own[place]] for name, place in zip(names, places, strict=True) if own[place] in known}
        data = replace(data, values=data.values[:, places], _columns={"values": list(names)}, _categories=categories)
        return replace(view, data=data)

    def numbers(self, view: View, names: Sequence[str]) -> Float[np.ndarray, "point value"]:
        return matched_values(self.only(view, names), None, None)


def matched_values(view: View, columns: tuple[str, ...] | None, size: int | None) -> Float[np.ndarray, "point value"]:
    """The data's numbers in the order of `columns`, where both have names."""
    places = _places(view, columns, size)
    for name, categories in (view.data._categories or {}).items():
        if categories:
            raise InputError(
                f"column {name!r} holds categories, such as {categories[0]!r}, where these components need numbers; "
                "leave it out, or fit with the components Mixed()"
            )
    return view.data.values if places == sorted(places) else view.data.values[:, places]


def _places(view: View, columns: tuple[str, ...] | None, size: int | None) -> list[int]:
    if view.data.vocabulary is not None:
        raise InputError(
            "the fit is of real values, but the new data holds words; a vector of integers is read as word ids"
        )
    values = view.data.values
    found = column_names(view)
    if columns and found and columns != found:
        if sorted(map(str.casefold, columns)) != sorted(folded := list(map(str.casefold, found))):
            raise InputError(
                f"the components are of the values {', '.join(columns)}, but the data has {', '.join(found)}"
            )
        return [folded.index(name.casefold()) for name in columns]
    if size not in (None, values.shape[1]):
        raise InputError(f"the components are of {size} value(s), but the data has {values.shape[1]}")
    return list(range(values.shape[1]))


def value_names(columns: tuple[str, ...] | None, size: int) -> list[str]:
    return list(columns or (f"value_{i}" for i in range(size)))


def observed_values(view: View, columns: tuple[str, ...] | None, size: int | None) -> Float[np.ndarray, "point value"]:
    """Of data to be fitted, in which every column must have some."""
    values = matched_values(view, columns, size)
    for column in np.flatnonzero(np.isnan(values).all(0))[:1]:
        raise InputError(f"column {columns[column] if columns else column} has no values")
    return values


def checked_vector(name: str, given: Any, least: float) -> float | tuple[float, ...] | None:
    """A setting with one number for all columns, or one for each."""
    if given is None:
        return None
    several = np.ndim(given) == 1
    if not all(isinstance(x, Real) and least < float(x) < math.inf for x in (given if several else [given])):
        raise InputError(f"{name} must be a finite{'' if least else ', positive'} number, not {given!r}")
    return tuple(map(float, given)) if several else float(given)


def checked_columns(name: str, given: Any) -> tuple[str, ...]:
    """A setting that picks columns, by their names or places."""
    listed = list(given) if isinstance(given, Sequence) and not isinstance(given, str) else [given]
    if not listed or not all(isinstance(x, str | Integral) and not isinstance(x, bool) for x in listed):
        raise InputError(f"{name} takes the name of a column of the data, or its place from 0, not {given!r}")
    return tuple(map(str, listed))


def for_each_column(name: str, setting: Any, default: Float[np.ndarray, " value"]) -> Float[np.ndarray, " value"]:
    if setting is not None and np.size(setting) not in (1, len(default)):
        raise InputError(f"{name} has {len(setting)} entries, but the data has {len(default)} values")
    return default if setting is None else np.broadcast_to(setting, len(default))
