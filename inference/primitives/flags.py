"""The places of a few flags among many."""

from functools import reduce

import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Bool, Int

from . import runs
from .devices import apart
from .vectors import rows_at

_BITS = 32


def places(flags: Bool[Array, " cell"], room: int) -> Int[Array, " room"]:
    """Of some `room` of the flags, or of all if they are fewer. The rest are distinct and past the end.

    `jnp.nonzero` takes a running sum over every cell. Here the flags are packed in words, and it runs over those.
    """
    width = -(-len(flags) // _BITS)
    rows = jnp.pad(flags, (0, _BITS * width - len(flags))).reshape(_BITS, width)
    words = apart(reduce(jnp.bitwise_or, (row.astype(np.uint32) << bit for bit, row in enumerate(rows))))
    counts = lax.population_count(words).astype(int)
    holder, rank = runs.expanded(counts, room)
    word = apart(rows_at(words, holder))
    bit = jnp.zeros(room, np.uint32)
    for stride in (16, 8, 4, 2, 1):  # the highest bit that has at most `rank` flags below it
        below = lax.population_count(word & ((np.uint32(1) << (bit + stride)) - 1))
        bit = jnp.where(below.astype(int) <= rank, bit + stride, bit)
    slot = jnp.arange(room)
    return jnp.where(slot < counts.sum(), bit.astype(int) * width + holder, len(flags) + slot)
