"""Factors of many small matrices at once.

These are plain loops over the rows. JAX's own call LAPACK, which on a CPU waits for threads from the pool that it is
running in, so that chains that run side by side can deadlock.
"""

import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Float

Square = Float[Array, "*batch row row"]


def cholesky(matrix: Square) -> Square:
    """The lower root, with NaN where the matrix is not positive definite."""
    rows = jnp.arange(matrix.shape[-1])

    def add_column(j: Array, root: Square) -> Square:
        left = matrix[..., j] - (root * root[..., j, None, :]).sum(-1)
        return root.at[..., j].set(jnp.where(rows >= j, left / jnp.sqrt(left[..., j, None]), 0))

    return lax.fori_loop(0, len(rows), add_column, jnp.zeros_like(matrix))


def inverse(lower: Square) -> Square:
    """By forward substitution."""
    rows = jnp.arange(lower.shape[-1])

    def add_row(i: Array, found: Square) -> Square:
        left = (rows == i) - (lower[..., i, :, None] * found).sum(-2)
        return found.at[..., i, :].set(left / lower[..., i, i, None])

    return lax.fori_loop(0, len(rows), add_row, jnp.zeros_like(lower)) if lower.size else lower


def product(left: Float[Array, "..."], right: Float[Array, "..."]) -> Float[Array, "..."]:
    return jnp.matmul(left, right, precision="highest")  # a GPU would otherwise round the factors to ten bits


def log_determinant(lower: Square) -> Float[Array, "*batch"]:
    return jnp.log(jnp.diagonal(lower, axis1=-2, axis2=-1)).sum(-1)
