"""Reductions and lookups in the forms that XLA's CPU backend turns into vector instructions.

It does so only along an array's last axis, and only in elementwise loops. So a reduction is written as an elementwise
operation on slices.
"""

from collections.abc import Callable
from functools import reduce

import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, ArrayLike, Float, Int, Shaped

from .devices import apart, on_accelerator

LANES = 16  # numbers in the widest vector
_SLICES = 32  # in one loop; more would compile slowly


def folded(combine: Callable[[Array, Array], Array], x: Float[Array, "..."], axis: int) -> Float[Array, "..."]:
    """The reduction over an axis, by `jnp.add`, `jnp.maximum` or the like."""
    axis %= x.ndim
    length = x.shape[axis]
    width = -(-length // _SLICES)
    whole = length // width * width
    parts = apart(
        reduce(combine, lax.split(lax.slice_in_dim(x, 0, whole, axis=axis), [width] * (whole // width), axis))
    )
    if width == 1:
        return parts.squeeze(axis)
    return folded(combine, jnp.concatenate([parts, lax.slice_in_dim(x, whole, None, axis=axis)], axis), axis)


def greatest(x: Float[Array, "*rows column"]) -> Float[Array, "*rows"]:
    """The maximum along the last axis."""
    columns = x.shape[-1]
    if columns < 4 * LANES * LANES or on_accelerator():
        return x.max(-1)
    width = -(-columns // LANES)
    starts = (min(start, columns - width) for start in range(0, columns, width))  # the last two may overlap
    return apart(reduce(jnp.maximum, (x[..., start : start + width] for start in starts))).max(-1)


def flatly(function: Callable[[Array], Array], x: Float[Array, "*shape"]) -> Float[Array, "*shape"]:
    """A costly elementwise function, in one flat loop, for where the last axis is short."""
    return apart(function(apart(x).ravel())).reshape(x.shape)


def row_sums(x: Float[Array, "row column"]) -> Float[Array, " row"]:
    return jnp.matmul(x, jnp.ones(x.shape[1]), precision="highest")


def whole_vectors(x: Float[Array, "*rows column"]) -> Float[Array, "*rows _column"]:
    """With zeros at the end of each row, up to a multiple of `LANES`."""
    return jnp.pad(x, [*[(0, 0)] * (x.ndim - 1), (0, -x.shape[-1] % LANES)])


def rows_at(table: Shaped[Array, "row *rest"], row: Int[ArrayLike, "*shape"]) -> Shaped[Array, "..."]:
    """`table[row]`, without the arithmetic for negative indices. One past the end takes the last row."""
    return table.at[row].get(mode="clip", wrap_negative_indices=False)
