"""Sparse counts as the kernels read them: in chunks of whole instances, so no instances x clusters array is made."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int

from ...primitives import across, devices
from ...primitives.lanes import bucket

_CELLS, _ACCELERATED_CELLS = 1024, 65536  # in a chunk, unless an instance needs more


class Instances(NamedTuple):
    """The instances that one epoch's clusters must explain."""

    counts: Any  # instances x features, SciPy CSR
    copies: Float[np.ndarray, " instance"]  # how many identical instances each row stands for


class Chunk(NamedTuple):
    member: Int[Array, "*chunk cell"]  # the cell's instance, counted within the chunk
    slot: Int[Array, "*chunk cell"]
    tokens: Float[Array, "*chunk cell"]
    problem: Int[Array, "*chunk member"]
    copies: Float[Array, "*chunk member"]

    @property
    def filled(self) -> Int[Array, ""]:
        """How many chunks have instances. Padding follows them."""
        return (self.copies[..., 0] > 0).sum()

    @property
    def numbers(self) -> Int[Array, " chunk"]:
        """Counted over all devices, so that a chunk has the same random numbers wherever it is."""
        return across.earlier(self.filled) + jnp.arange(len(self.slot))


class Batch(NamedTuple):
    """A *slot* is a feature in a problem. Features that a problem lacks may have none, since they are all alike."""

    chunks: Chunk
    owner: Int[Array, " slot"]  # its problem; the last problem is padding
    feature: Int[Array, " slot"]
    slotless: Float[Array, " problem"]  # features
    features: Float[Array, ""]


def batch_of(problems: Sequence[Instances], every_feature: bool = False) -> Batch:
    from scipy.sparse import vstack

    counts = vstack([epoch.counts for epoch in problems], "csr")
    size = problems[0].counts.shape[1]
    problem = np.repeat(np.arange(len(problems)), [len(epoch.copies) for epoch in problems])
    lengths = np.diff(counts.indptr)
    row = np.repeat(np.arange(len(lengths)), lengths)
    slot = problem[row] * size + counts.indices
    pairs, slot = (np.arange(len(problems) * size), slot) if every_feature else np.unique(slot, return_inverse=True)

    chunk = _packed(np.maximum(lengths, 1))
    first = np.searchsorted(chunk, chunk)
    member = np.arange(len(chunk)) - first
    cell = np.arange(len(row)) - counts.indptr[first][row]

    def table(values: np.ndarray, chunks: np.ndarray, places: np.ndarray, kind: type) -> Any:
        filled: np.ndarray = np.zeros((bucket(chunk[-1] + 1), bucket(places.max(initial=0) + 1, 8)), kind)
        filled[chunks, places] = values
        return filled

    chunks = Chunk(
        table(member[row], chunk[row], cell, np.int32),
        table(slot, chunk[row], cell, np.int32),
        table(counts.data, chunk[row], cell, float),
        table(problem, chunk, member, np.int32),
        table(np.concatenate([epoch.copies for epoch in problems]), chunk, member, float),
    )
    count = bucket(len(problems) + 1, 4)
    spare = (0, bucket(len(pairs) + 1, 8) - len(pairs))
    owner = np.pad(pairs // size, spare, constant_values=count - 1)
    slotless = np.maximum(size - np.bincount(owner, minlength=count), 0).astype(float)
    return Batch(chunks, owner, np.pad(pairs % size, spare), slotless, float(size))  # type: ignore[arg-type]


def _packed(lengths: Int[np.ndarray, " instance"]) -> Int[np.ndarray, " instance"]:
    """Each instance's chunk, filling one after another."""
    ends = np.cumsum(lengths)
    edges = [0]
    room = max(_ACCELERATED_CELLS if devices.on_accelerator() else _CELLS, bucket(2 * lengths.max()))
    while (start := edges[-1]) < len(ends):
        edges.append(int(np.searchsorted(ends, ends[start] - lengths[start] + room, side="right")))
    return np.repeat(np.arange(len(edges) - 1), np.diff(edges))


def distinct(counts: Any) -> tuple[Instances, Int[np.ndarray, " instance"]]:
    """The distinct rows, which are few where instances are short, and each row's place among them."""
    # Two rows with the same sum of 64 well-mixed bits per cell are taken to be equal.
    mixed = (counts.indices.astype(np.uint64) + np.uint64(1) << np.uint64(40)) + counts.data.astype(np.uint64)
    for factor in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB, 0x9E3779B97F4A7C15):
        mixed = (mixed ^ mixed >> np.uint64(31)) * np.uint64(factor)
    sums = np.diff(np.concatenate([np.zeros(1, np.uint64), np.cumsum(mixed)])[counts.indptr])
    _, first, place, copies = np.unique(sums, return_index=True, return_inverse=True, return_counts=True)
    return Instances(counts[first], copies.astype(float)), place
