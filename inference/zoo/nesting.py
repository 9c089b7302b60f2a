"""The data as the sweep reads it: units nested in units, padded to a few sizes, and packed in lanes for chains."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Int

from .. import devices
from ..lanes import bucket, pack
from ..news.corpus import Corpus, Grains, lay_out
from .structure import Sharing, Structure

Labels = tuple[Int[Array, " _unit"], ...]  # by level; all 0 at a level that is not clustered


class Steps(NamedTuple):
    """The units of a chain's level, in the order in which a scan visits them."""

    unit: Int[Array, "step lane"]  # a padding unit where a lane is idle
    place: Int[Array, " unit"]  # of each unit in `unit`, flattened


class Nesting(NamedTuple):
    """Every level ends in padding units, which belong to the last padding unit of the level above."""

    owner: tuple[Int[Array, " _unit"], ...]
    real: tuple[Bool[Array, " _unit"], ...]  # the root too
    steps: Mapping[int, Steps]  # by the lowest level of each chain

    def size(self, level: int | None) -> int:
        return 1 if level is None else len(self.real[level])

    def ancestor(self, level: int, above: int | None) -> Int[Array, " unit"]:
        """The unit of level `above` that holds each unit of `level`. With None, all are in one group."""
        if above is None:
            return jnp.zeros(self.size(level), int)
        units = jnp.arange(self.size(level))
        for m in range(level, above):
            units = self.owner[m] if m == level else self.owner[m][units]
        return units

    def opens(self, level: int, above: int) -> Bool[Array, " unit"]:
        """Which units of `level` are the first in their unit of `above`."""
        holder = self.ancestor(level, above)
        return (holder != jnp.roll(holder, 1)) | ~self.real[level]

    def entry(self, structure: Structure, sharing: Sharing, labels: Labels, level: int) -> tuple[Array, ...]:
        """The index, in a table with this key, of each unit's entry."""
        nothing = self.ancestor(level, None)
        picked = (
            labels[m][self.ancestor(level, m)] if m in sharing.clusters else nothing for m in structure.above(level)
        )
        return (self.ancestor(level, sharing.group), *picked)

    def restarts(self, structure: Structure, labels: Labels, level: int) -> Bool[Array, " unit"]:
        """Where this level's chain starts afresh."""
        restarts = self.opens(level, structure.chain_group(level))
        for m in structure.chain_context(level):
            above = labels[m][self.ancestor(level, m)]
            restarts |= above != jnp.roll(above, 1)
        return restarts


class Spans(NamedTuple):
    """The units of level 1, laid out for a pass over their spans."""

    corpus: Corpus  # without tokens
    slot: Int[Array, " unit"]
    ages: Int[Array, " length"]  # 0 up to the longest span's length - 1
    counts: Int[Array, " count"]  # 0 up to the largest known number of segments


def spans_of(lengths: Int[np.ndarray, " group"], max_length: int, counts: Int[np.ndarray, " group"] | None) -> Spans:
    corpus, slot = lay_out(np.zeros(0, int), np.zeros(0, int), lengths, 1, 1, counts, Grains(1, 4, 1, 1, 1))
    padded = np.pad(slot, (0, padded_size(len(slot)) - len(slot)), constant_values=len(corpus.units.real))
    sizes = min(max_length, bucket(lengths.max())), 1 if counts is None else counts.max() + 1
    return Spans(corpus, padded, *map(np.arange, sizes))  # type: ignore[arg-type]


class Data(NamedTuple):
    values: Any  # in the form that the component family reads
    observed: Bool[Array, " point"]  # false where a datapoint is wholly missing, and in the padding
    nesting: Nesting
    allowed: Bool[Array, "group label"] | None = None  # a mask's table, by outermost group
    spans: Spans | None = None


def padded_size(units: int) -> int:
    return bucket(units + 1, 4)


def nest(structure: Structure, owners: Sequence[Int[np.ndarray, " _unit"]]) -> Nesting:
    """Lay out levels whose members are side by side. The last owner is the root, and no unit is empty."""
    sizes = [*map(len, owners), int(owners[-1][-1]) + 1]
    padded = [padded_size(size) for size in sizes]
    owner = [np.pad(own, (0, padded[m] - sizes[m]), constant_values=padded[m + 1] - 1) for m, own in enumerate(owners)]
    steps = {}
    for stage in structure.stages():
        if structure.is_chain(stage):
            sequence = np.arange(sizes[stage.start])
            apart = (
                structure.joined and not structure.layers[-1].dynamics
            )  # the outermost groups, whatever their labels
            for level in stage[:-1] if apart else stage:
                sequence = owners[level][sequence]
            steps[stage.start] = _steps(sequence, padded[stage.start])
    real: Any = tuple(np.arange(room) < size for size, room in zip(sizes, padded, strict=True))
    return Nesting(tuple(own.astype(np.int32) for own in owner), real, steps)  # type: ignore[misc]


def _steps(sequence: Int[np.ndarray, " unit"], room: int) -> Steps:
    lengths, units = np.bincount(sequence), np.arange(len(sequence))
    lanes = pack(lengths, 4, min(bucket(len(units) // lengths.max()), 4096 if devices.on_accelerator() else 64))
    lane, step = np.divmod(lanes.offsets[sequence] + units - np.searchsorted(sequence, sequence), lanes.length)
    visited: Any = np.full((lanes.length, lanes.number), room - 1, np.int32)
    visited[step, lane] = units
    place: Any = np.pad(step * lanes.number + lane, (0, room - len(units))).astype(np.int32)
    return Steps(visited, place)
