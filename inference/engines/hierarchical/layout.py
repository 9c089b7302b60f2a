"""The data as the sweep reads it: units nested in units, padded to a few sizes, and packed in lanes for chains."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Int

from ...primitives import devices
from ...primitives.lanes import bucket, pack, wide_bucket
from ...primitives.scatters import taken
from ...primitives.spans.corpus import Corpus, Grains, lay_out
from .structure import Sharing, Structure

Labels = tuple[Int[Array, " _unit"], ...]  # by level; all 0 at a level that is not clustered

_CHEAP_UNITS = 2048
_CHEAP_STEPS = 256


class Steps(NamedTuple):
    """The units of a chain's level, in the order in which a scan visits them."""

    unit: Int[Array, "step lane"]  # a padding unit where a lane is idle
    place: Int[Array, " unit"]  # of each unit in `unit`, flattened

    def by_step(self, arrays: Any) -> Any:
        return jax.tree.map(lambda x: taken(x, self.unit), arrays)

    def by_unit(self, arrays: Any) -> Any:
        return jax.tree.map(lambda x: taken(x.reshape(-1, *x.shape[2:]), self.place), arrays)


class Nesting(NamedTuple):
    """Every level ends in padding units, which belong to the last padding unit of the level above."""

    owner: tuple[Int[Array, " _unit"], ...]
    real: tuple[Bool[Array, " _unit"], ...]  # the root too
    steps: Mapping[int, Steps]  # by the lowest level of each chain

    def size(self, level: int | None) -> int:
        return 1 if level is None else len(self.real[level])

    def ancestor(self, level: int, above: int | None) -> Int[Array, " unit"]:
        """The unit of level `above` that holds each unit of `level`. With None, all are in one group."""
        xp: Any = np if isinstance(self.real[level], np.ndarray) else jnp  # a copy on the host compiles nothing
        if above is None:
            return xp.zeros(self.size(level), int)
        units = xp.arange(self.size(level))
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


def spans_of(
    lengths: Int[np.ndarray, " group"],
    max_length: int,
    counts: Int[np.ndarray, " group"] | None,
    grains: Grains | None = None,
    room: int | None = None,
) -> Spans:
    corpus, slot = lay_out(np.zeros(0, int), np.zeros(0, int), lengths, 1, 1, counts, grains or Grains(1, 4, 1, 1, 1))
    padded = np.pad(slot, (0, (room or padded_size(len(slot))) - len(slot)), constant_values=len(corpus.units.real))
    sizes = min(max_length, bucket(lengths.max())), 1 if counts is None else counts.max() + 1
    return Spans(corpus, padded, *map(np.arange, sizes))  # type: ignore[arg-type]


class Data(NamedTuple):
    values: Any  # in the form that the component family reads
    observed: Bool[Array, " point"]  # false where a datapoint is wholly missing, and in the padding
    nesting: Nesting
    allowed: Bool[Array, "group label"] | None = None  # a mask's table, by outermost group
    spans: Spans | None = None


def padded_size(units: int) -> int:
    return wide_bucket(units + 1, _CHEAP_UNITS)


def nest(
    structure: Structure,
    owners: Sequence[Int[np.ndarray, " _unit"]],
    rooms: Sequence[int] | None = None,
    lanes: Mapping[int, tuple[int, int]] | None = None,
) -> Nesting:
    """Lay out levels whose members are side by side. The last owner is the root, and no unit is empty."""
    sizes = [*map(len, owners), int(owners[-1][-1]) + 1]
    rooms = rooms or list(map(padded_size, sizes))
    lanes = lanes or lane_shapes(structure, owners)
    owner = [
        np.pad(holders, (0, rooms[m] - sizes[m]), constant_values=rooms[m + 1] - 1) for m, holders in enumerate(owners)
    ]
    steps = {m: _steps(sequence, rooms[m], *lanes[m]) for m, sequence in _sequences(structure, owners).items()}
    real: Any = tuple(np.arange(room) < size for size, room in zip(sizes, rooms, strict=True))
    return Nesting(tuple(holders.astype(np.int32) for holders in owner), real, steps)  # type: ignore[misc]


def lane_shapes(
    structure: Structure, owners: Sequence[Int[np.ndarray, " _unit"]], number: int | None = None
) -> dict[int, tuple[int, int]]:
    """The number and the length of each chain's lanes."""
    found = {}
    most = 4096 if devices.on_accelerator() else 64
    for level, sequence in _sequences(structure, owners).items():
        lengths = np.bincount(sequence)
        lanes = pack(lengths, 4, number or min(_lanes(len(sequence) // lengths.max()), most))
        found[level] = lanes.number, wide_bucket(lanes.length, _CHEAP_STEPS)
    return found


def _lanes(full: int) -> int:
    """Enough for so many full ones. Every step visits each lane, so a few are not rounded up."""
    return int(full) if full <= 4 else wide_bucket(full, 4)


def _sequences(structure: Structure, owners: Sequence[np.ndarray]) -> dict[int, Int[np.ndarray, " _unit"]]:
    """By the lowest level of each chain: the sequence that each of its units is in."""
    found, apart = (
        {},
        structure.joined and not structure.layers[-1].dynamics,
    )  # the outermost groups, whatever their labels
    for stage in filter(structure.is_chain, structure.stages()):
        found[stage.start] = np.arange(len(owners[stage.start]))
        for level in stage[:-1] if apart else stage:
            found[stage.start] = owners[level][found[stage.start]]
    return found


def _steps(sequence: Int[np.ndarray, " unit"], room: int, number: int, length: int) -> Steps:
    lanes = pack(np.bincount(sequence), 4, number)
    units = np.arange(len(sequence))
    lane, step = np.divmod(lanes.offsets[sequence] + units - np.searchsorted(sequence, sequence), lanes.length)
    visited: Any = np.full((length, number), room - 1, np.int32)
    visited[step, lane] = units
    place: Any = np.pad(step * number + lane, (0, room - len(units))).astype(np.int32)
    return Steps(visited, place)


def padded(array: np.ndarray, fill: Any) -> Any:
    spare = [(0, padded_size(len(array)) - len(array))] + [(0, 0)] * (array.ndim - 1)
    return np.pad(array, spare, constant_values=fill)
