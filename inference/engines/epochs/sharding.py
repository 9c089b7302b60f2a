"""The chunks of instances cut between devices. Every device has all the clusters, and PLSA's shares go with theirs."""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import numpy as np

from ...driver.mesh import Mesh
from ...driver.sharding import ShardedKernel, Shards, ranges
from .aspects import Aspects
from .gibbs import State
from .layout import Batch, Chunk


def of_one_width(batch: Batch, mesh: Mesh) -> Batch:
    """With as much room in a chunk, for cells and for instances, as any process needs."""
    if not mesh.spans_processes:
        return batch
    widths = mesh.largest([x.shape[1] for x in batch.chunks])
    padded: Any = (np.pad(x, [(0, 0), (0, width - x.shape[1])]) for x, width in zip(batch.chunks, widths, strict=True))
    return batch._replace(chunks=Chunk(*padded))


def sharding_of(batch: Batch, mesh: Mesh) -> ShardedKernel | None:
    """Chunks have about as many cells, so each device gets about as many chunks."""
    if not mesh.devices:
        return None
    count = len(mesh.local)
    edges = np.arange(count + 1) * int(batch.chunks.filled) // count
    place = ranges(edges, *mesh.largest([np.diff(edges).max()]))
    chunks = jax.tree.map(lambda x: np.where(place[..., None] < 0, 0, x[place]), batch.chunks)
    common = jax.tree.map(lambda x: np.stack([x] * count), batch._replace(chunks=None))  # type: ignore[arg-type]
    shards = Shards(common._replace(chunks=chunks), {"chunk": place}, {"chunk": len(batch.chunks.slot)}, _walk)
    return ShardedKernel(mesh.devices, shards)


def _walk(state: Any, change: Callable[[Any, Any], Any]) -> Any:
    def each(kind: str | None, tree: Any) -> Any:
        return jax.tree.map(lambda x: change(x, kind), tree)

    common = partial(each, None)
    if isinstance(state, Aspects):
        return Aspects(common(state.clusters), each("chunk", state.shares))
    if isinstance(state, State):
        return State(common(state.scalars), common(state.clusters), each("chunk", state.log_shares))
    return common(state)
