"""Grouped data as count vectors in epochs."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from jaxtyping import Bool, Int

from stickzoo.data import Grouped, InputError, View, positions


@dataclass(frozen=True, eq=False)
class Stream:
    view: View  # whose one level is the instances, and whose root is the epochs, if there are any
    vocabulary: tuple[str, ...]
    hidden: Bool[np.ndarray, " item"] | None = None
    shuffle: int | None = None  # a seed, by which the instances are dealt anew to the epochs

    @classmethod
    def of(cls, data: Grouped, name: str, by_epoch: bool, documents: bool = False) -> Self:
        """With `documents`, a text with a named group is part of that instance, unless the groups are epochs."""
        if data.vocabulary is None or data.levels == 1:
            raise InputError(f"{name} clusters count vectors or texts; see Grouped.from_counts and read_epochs")
        if by_epoch and data.levels == 2:
            raise InputError(
                f"{name} needs instances in epochs, but the data has no groups; give each row's epoch as its group"
            )
        if not data.vocabulary:
            raise InputError("the texts have no words but stop words; language='none' keeps those")
        instances = 2 if documents and not by_epoch and data._row_level == 2 and data.levels > 2 else 1
        return cls(View(data, (instances,), 2 if by_epoch else None), data.vocabulary)

    def within(self, vocabulary: tuple[str, ...], hidden: Bool[np.ndarray, " item"] | None = None) -> Self:
        """Counted in another vocabulary, without the words that it lacks and those that are `hidden`."""
        return replace(self, vocabulary=vocabulary, hidden=hidden)

    @property
    def has_epochs(self) -> bool:
        return self.view.root is not None

    @cached_property
    def epochs(self) -> list[Any]:
        """Their ids, in order of time."""
        return [self._ids[i] for i in self._order]

    @cached_property
    def epoch(self) -> Int[np.ndarray, " instance"]:
        epoch = np.argsort(self._order)[self.view.owners()[0]]
        return epoch if self.shuffle is None else np.random.default_rng(self.shuffle).permutation(epoch)

    @cached_property
    def members(self) -> list[Int[np.ndarray, " _instance"]]:
        """The instances of each epoch."""
        return np.split(np.argsort(self.epoch, stable=True), np.cumsum(np.bincount(self.epoch))[:-1])

    @cached_property
    def words(self) -> Int[np.ndarray, " item"]:
        """In this vocabulary, and -1 where it has no such word."""
        known = pd.Index(self.vocabulary).get_indexer(pd.Index(self.view.data.vocabulary, dtype=object))
        return self.view.items(known[self.view.data.values], -1)

    @cached_property
    def repeats(self) -> Int[np.ndarray, " item"]:
        data = self.view.data
        return self.view.items(np.ones(len(data.values), int) if data._repeats is None else data._repeats, 0)

    def tokens(self) -> tuple[Int[np.ndarray, " token"], Int[np.ndarray, " token"]]:
        """Each one's instance and word, with the counts written out."""
        return self.view.holder(self.view.levels[0]).repeat(self.repeats), self.words.repeat(self.repeats)

    @cached_property
    def counts(self) -> Any:
        """Instances x features, SciPy CSR."""
        from scipy.sparse import csr_array

        kept = self.words >= 0 if self.hidden is None else (self.words >= 0) & ~self.hidden
        cells = self.view.holder(self.view.levels[0])[kept], self.words[kept]
        return csr_array((self.repeats[kept].astype(float), cells), shape=(len(self.epoch), len(self.vocabulary)))

    def places_of(self, epochs: list[Any]) -> list[int | None]:
        """Where these are among its own, however they are spelt."""
        names = pd.Series([*self.epochs, *epochs], dtype=object, name="epoch")
        keys = names.astype(str) if (found := positions(names)) is None else found
        place = {key: t for t, key in enumerate(list(keys)[: len(self.epochs)])}
        return [place.get(key) for key in list(keys)[len(self.epochs) :]]

    @cached_property
    def _ids(self) -> list[Any]:
        return [0] if self.view.root is None else self.view.data._levels[1].ids.tolist()

    @cached_property
    def _order(self) -> Int[np.ndarray, " epoch"]:
        """Ids that are numbers or dates go by their values, and others as they come."""
        if (twice := pd.Index(self._ids).duplicated()).any():
            raise InputError(f"epoch {self._ids[twice.argmax()]} is in several outer groups; fit each of those apart")
        position = positions(pd.Series(self._ids, name="epoch"))
        return np.arange(len(self._ids)) if position is None else np.argsort(position, stable=True)


def joined(old: Stream, new: Stream) -> Grouped:
    """The new epochs after the old ones, with the new features after the old ones."""
    first = old.view.data
    second = new.view.data
    if again := [epoch for epoch, t in zip(new.epochs, old.places_of(new.epochs), strict=True) if t is not None]:
        raise InputError(f"the fit already has epoch {again[0]}; extend takes only later epochs")
    if (first.levels, first._row_level) != (second.levels, second._row_level):
        raise InputError(f"the new data must be grouped as the fitted data is, {first}, but it is {second}")
    vocabulary = tuple(dict.fromkeys(old.vocabulary + new.vocabulary))
    spelling = dict(zip(new.vocabulary, second._spellings or (), strict=False)) | dict(
        zip(old.vocabulary, first._spellings or (), strict=False)
    )

    def both(ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
        if (ours.dtype == object) == (theirs.dtype == object):
            return np.concatenate([ours, theirs])
        return np.array([*map(str, ours), *map(str, theirs)], dtype=object)

    levels = [
        replace(ours, ids=both(ours.ids, theirs.ids), owner=both(ours.owner, theirs.owner + len(ours.ids)))
        for ours, theirs in zip(first._levels, second._levels, strict=True)
    ]
    counted = first._repeats is not None or second._repeats is not None
    data = replace(
        first,
        values=both(first.values, new.within(vocabulary).words[new.view.is_value]).astype(np.int32),
        vocabulary=vocabulary,
        _levels=tuple(levels),
        _places=both(first._places, second._places + len(first._places)),
        _details=None
        if first._details is None or second._details is None
        else pd.concat([first._details, second._details], join="inner", ignore_index=True),
        _spellings=tuple(spelling.get(word, word) for word in vocabulary) if spelling else None,
        _repeats=both(old.repeats[old.view.is_value], new.repeats[new.view.is_value]) if counted else None,
    )
    if (Stream.of(data, "", True).epoch[: len(old.epoch)] != old.epoch).any():
        raise InputError(
            f"epoch {new.epochs[0]} is before the fit's last, {old.epochs[-1]}; extend takes only later epochs"
        )
    return data
