"""Categorical draws whose weights are the product of two tables' rows, such as a document's and a word's.

A draw inverts the cumulative weights in two stages. Each of a vector's lanes gets a run of labels, so that the runs'
totals are an elementwise sum. The first stage picks a lane, and the second a label in it. Only that sum takes a step
for every label.
"""

import math
from functools import partial, reduce
from itertools import accumulate

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Float, Int

from .devices import apart
from .evidence import in_chunks
from .vectors import LANES, flatly, rows_at, whole_vectors

_LONGEST_RUN = 32  # labels in a lane; more would compile slowly
_TILE = 64  # units that are transposed together; longer rows would evict each other from the cache
_IN_CACHE = 131_072  # weights of a chunk, which the second stage reads again

Rows = tuple[Float[Array, "row label"], Int[Array, " unit"]]  # a table, and each unit's row of it


def pick_from_product(
    quantile: Float[Array, " unit"], first: Rows, second: Rows
) -> tuple[Int[Array, " unit"], Float[Array, " unit"]]:
    """Each unit's label, and the total of its weights."""
    labels = first[0].shape[1]
    lanes = LANES * -(-labels // (LANES * _LONGEST_RUN))
    starts = range(0, labels, lanes)
    run = len(starts)
    size = lanes * run
    padded = (jnp.pad(table, ((0, 0), (0, size - labels))) for table, _ in (first, second))
    # Each table is put in the order of its runs' first labels, then their second, and so on.
    ours, theirs = (apart(table.reshape(-1, lanes, run).swapaxes(1, 2)).reshape(-1, size) for table in padded)

    @partial(jax.vmap, in_axes=(None, 0, None))
    def vector(table: Array, row: Array, start: int) -> Float[Array, " lane"]:
        return lax.dynamic_slice(table, (row, start), (1, lanes), allow_negative_indices=False)[0]

    def draw(chunk: tuple[Array, Array, Array]) -> tuple[Array, Array]:
        quantile, our_row, their_row = chunk
        by_lane = reduce(jnp.add, (vector(ours, our_row, x) * vector(theirs, their_row, x) for x in starts))
        lane, fraction, total = _pick_lane(quantile, apart(by_lane), -(-labels // run))
        our_cell, their_cell = apart((our_row * size + lane, their_row * size + lane))
        weights = (rows_at(ours.ravel(), our_cell + x) * rows_at(theirs.ravel(), their_cell + x) for x in starts)
        *running, in_lane = accumulate(weights)
        return run * lane + sum((below < fraction * in_lane).astype(int) for below in running), total

    return in_chunks(draw, (quantile, first[1], second[1]), _IN_CACHE // size)


def log_totals_of_products(
    first: tuple[Float[Array, "row context label"], Int[Array, " unit"]], second: Rows
) -> Float[Array, "unit context"]:
    """Where the first table has weights for each of several contexts. Here the contexts lie along the vector."""
    _, contexts, labels = first[0].shape
    ours = apart(whole_vectors(first[0].swapaxes(1, 2)))

    def totals(chunk: tuple[Array, Array]) -> Array:
        our_row, their_row = chunk
        theirs = apart(rows_at(second[0], their_row))
        if labels > 2 * _LONGEST_RUN:
            return (rows_at(ours, our_row) * theirs[..., None]).sum(1)[:, :contexts]
        cell = our_row * labels
        terms = (rows_at(lax.collapse(ours, 0, 2), cell + k) * theirs[:, k, None] for k in range(labels))
        return apart(reduce(jnp.add, terms))[:, :contexts]

    return flatly(jnp.log, in_chunks(totals, (first[1], second[1]), _IN_CACHE // labels))


def _pick_lane(
    quantile: Float[Array, " unit"], weights: Float[Array, "unit lane"], used: int
) -> tuple[Int[Array, " unit"], Float[Array, " unit"], Float[Array, " unit"]]:
    """With how far into the lane the quantile falls, which is again uniform, and with the total."""
    tile = math.gcd(len(quantile), _TILE)
    tiles = apart(weights.reshape(-1, tile, weights.shape[1]).swapaxes(1, 2))
    *running, total = accumulate(tiles[:, lane] for lane in range(used))
    point = quantile.reshape(total.shape) * total
    lane = sum((below < point for below in running), jnp.zeros(total.shape, int))
    start = reduce(lambda start, below: jnp.where(below < point, below, start), running, jnp.zeros_like(total))
    end = reduce(lambda end, below: jnp.where(below < point, end, below), reversed(running), total)
    lane, fraction, total = apart((lane, jnp.minimum((point - start) / (end - start), 1), total))
    return lane.ravel(), fraction.ravel(), total.ravel()
