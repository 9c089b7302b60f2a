"""Grouped data as a model of some depth sees it: which of the data's levels serve as the model's."""

import zlib
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from jaxtyping import Bool, Float, Int, Shaped

from .grouped import Grouped


@dataclass(frozen=True, eq=False)
class View:
    """The data's levels count from 0 here. A text with no words gets one missing token, so that no unit is empty.

    An *item* is a value of the data, or such a stand-in.
    """

    data: Grouped
    levels: tuple[int, ...]  # the data's level for each of the model's, innermost first
    root: int | None = None  # the data's level at whose units a chain at the top restarts

    @cached_property
    def is_value(self) -> Bool[np.ndarray, " item"]:
        return np.insert(np.ones(len(self.data.values), bool), self._gaps[0], False)

    def items(self, values: Shaped[np.ndarray, "point ..."], missing: Any) -> Shaped[np.ndarray, "item ..."]:
        return np.insert(values, self._gaps[0], missing, axis=0)

    def holder(self, level: int | None) -> Int[np.ndarray, " item"]:
        """The unit of the data's `level` that holds each item. With None, all are in one."""
        if level is None or level == 0:
            return np.arange(len(self.is_value)) * (level == 0)
        units = np.insert(self.data._levels[0].owner, *self._gaps)
        for above in self.data._levels[1:level]:
            units = above.owner[units]
        return units

    def first_items(self, level: int | None) -> Int[np.ndarray, " unit"]:
        holder = self.holder(level)
        return holder if level == 0 else np.flatnonzero(np.append(True, holder[1:] != holder[:-1]))

    def size(self, level: int | None) -> int:
        """How many units the data's `level` has."""
        if level is None or level == 0:
            return 1 if level is None else len(self.is_value)
        return len(self.data._levels[level - 1].ids)

    def owners(self) -> list[Int[np.ndarray, " _unit"]]:
        """For each of the model's levels, the unit above that holds each of its units."""
        return [self.holder(above)[self.first_items(level)] for level, above in pairwise([*self.levels, self.root])]

    @property
    def outermost(self) -> int | None:
        return len(self.data._levels) or None

    @property
    def sequences(self) -> int | None:
        """The data's level of the model's outermost groups, or for a model of one level, of its sequences."""
        return self.root if len(self.levels) == 1 else self.levels[-1]

    @property
    def row_level(self) -> int:
        return self.data._row_level - 1

    def ids(self, level: int) -> pd.DataFrame:
        """The ids of each unit of the data's `level` and of the groups that hold it, outermost first."""
        first = self.first_items(level)
        columns = {}
        for number in range(len(self.data._levels), max(level, 1) - 1, -1):
            grouping = self.data._levels[number - 1]
            columns[grouping.name] = grouping.ids[self.holder(number)[first]]
        return pd.DataFrame(columns, index=range(len(first)))

    def names(self, level: int | None) -> list[Any]:
        """A name for each unit of the data's `level`: its id, after those of its groups if it is not outermost."""
        if level is None:
            return [0]
        ids = self.ids(level)
        return list(ids.iloc[:, 0] if ids.shape[1] == 1 else ids.astype(str).agg("/".join, axis=1))

    def keys(self, level: int | None) -> list[Any]:
        """What seeds each unit's random numbers: its name, or its contents if the name is only its place in a list."""
        data = self.data
        if not (level and data._levels[level - 1].is_numbered):
            return self.names(level)
        contents = data.values
        if data.vocabulary is not None:
            contents = np.array([zlib.crc32(word.encode()) for word in data.vocabulary], np.uint32)[data.values]
        elif data._categories and data._columns:  # the codes of categories depend on which others there are
            contents = contents[:, [str(name) not in data._categories for name in data._columns["values"]]]
        edges = np.searchsorted(self.holder(level)[self.is_value], np.arange(1, self.size(level)))
        return [zlib.crc32(part.tobytes()) for part in np.split(contents, edges)]

    def input_order(self, level: int) -> Int[np.ndarray, " unit"]:
        """The units of the data's `level`, without stand-ins, in the order in which the input gave them."""
        row = np.argsort(self.data._places)[self.holder(self.row_level)]
        order = np.argsort(np.minimum.reduceat(row, self.first_items(level)), kind="stable")
        return order[self.is_value[order]] if level == 0 else order

    def averaged(
        self, table: Float[np.ndarray, "unit column"], source: int, target: int
    ) -> Float[np.ndarray, "_unit column"]:
        """Carry rows from the units of one of the data's levels to those of another, averaging on the way up."""
        if target <= source:
            return table[self.holder(source)[self.first_items(target)]]
        starts = np.flatnonzero(np.diff(self.holder(target)[self.first_items(source)], prepend=-1))
        return np.add.reduceat(table, starts) / np.diff(starts, append=len(table))[:, None].astype(table.dtype)

    @cached_property
    def _gaps(self) -> tuple[Int[np.ndarray, " gap"], Int[np.ndarray, " gap"]]:
        """Where the stand-ins go among the values, and their texts."""
        if not self.data._levels:
            return np.zeros(0, int), np.zeros(0, int)
        texts = self.data._levels[0]
        empty = np.flatnonzero(np.bincount(texts.owner, minlength=len(texts.ids)) == 0)
        return np.searchsorted(texts.owner, empty), empty
