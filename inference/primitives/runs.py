"""Ragged data lies end to end, and flags mark where each run starts. These work within the runs."""

from collections.abc import Callable

import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Bool, Float, Int, Shaped

from .devices import apart
from .vectors import rows_at


def changes(labels: Shaped[Array, " item"]) -> Bool[Array, " item"]:
    """Where a run of equal labels starts."""
    return (labels != jnp.roll(labels, 1)).at[0].set(True)


def ends(starts: Bool[Array, " item"]) -> Bool[Array, " item"]:
    return jnp.roll(starts, -1).at[-1].set(True)


def rank(starts: Bool[Array, " item"]) -> Int[Array, " item"]:
    """How many items of its run come before each item."""
    index = jnp.arange(len(starts))
    return index - lax.cummax(jnp.where(starts, index, 0))


def expanded(lengths: Int[Array, " run"], room: int) -> tuple[Int[Array, " room"], Int[Array, " room"]]:
    """For runs of these lengths: each item's run, and its rank there. The last run goes on to fill the room."""
    starts = apart(jnp.cumsum(lengths) - lengths)
    begun = jnp.zeros(room, int).at[starts[1:]].add(1, mode="drop", wrap_negative_indices=False)
    run = apart(jnp.cumsum(begun))
    return run, apart(jnp.arange(room) - rows_at(starts, run))


def remaining(starts: Bool[Array, " item"]) -> Int[Array, " item"]:
    """How many items of its run come after each item."""
    return rank(ends(starts)[::-1])[::-1]


def accumulate(
    combine: Callable[[Array, Array], Array],
    values: Float[Array, " item"],
    starts: Bool[Array, " item"],
    reverse: bool = False,
) -> Float[Array, " item"]:
    """A running total within each run. Unlike differences of one long total, it loses no digits."""
    reach = remaining(starts) if reverse else rank(starts)
    index = jnp.arange(len(values))

    def double(carry: tuple[Array, Array]) -> tuple[Array, Array]:
        totals, stride = carry
        other = totals.at[index + (stride if reverse else -stride)].get(mode="clip")
        return jnp.where(reach >= stride, combine(totals, other), totals), 2 * stride

    return lax.while_loop(lambda carry: carry[1] <= reach.max(), double, (values, jnp.asarray(1)))[0]
