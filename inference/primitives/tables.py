"""Counts under rows ~ Dirichlet(concentration x base), as a Chinese restaurant franchise (Teh et al., 2006).

Each observation is a customer. With the rows summed out, a customer who finds `rank` others of the same row and
label has probability (concentration x base + rank) / (concentration + earlier customers of the row).
"""

from typing import NamedTuple

import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int, PRNGKeyArray, Real

from . import across, runs
from .scalars import Prior, Scalar, redraw
from .special import log_rising_excess
from .uniform import uniform


class Customers(NamedTuple):
    real: Bool[Array, " customer"]  # false in the padding
    rank: Real[Array, " customer"]
    log_base: Float[Array, " customer"]  # of the customer's label
    row_sizes: Float[Array, " row"]
    seated: Float[Array, " row"] | None = None  # pseudo-counts and other devices' customers, which the ranks include

    def log_crowding(self, concentration: Scalar) -> Float[Array, " row"]:
        if self.seated is None:
            return log_rising_excess(concentration, self.row_sizes)
        return log_rising_excess(concentration, self.seated + self.row_sizes) - log_rising_excess(
            concentration, self.seated
        )


def line_up(
    counts: Float[Array, " cell"], capacity: int
) -> tuple[Int[Array, " customer"], Int[Array, " customer"], Bool[Array, " customer"]]:
    """One customer per count, at most `capacity` in all: the cell, the rank in it, and whether there is one."""
    cell, rank = runs.expanded(counts.astype(int), capacity)
    return cell, rank, jnp.arange(capacity) < counts.astype(int).sum()


def log_likelihood(customers: Customers, concentration: Scalar) -> Scalar:
    """The log probability of all the customers' labels."""
    each = jnp.logaddexp(customers.log_base, jnp.log(customers.rank / concentration))
    return jnp.where(customers.real, each, 0).sum() - customers.log_crowding(concentration).sum()


def redraw_concentration(key: PRNGKeyArray, current: Scalar, prior: Prior, customers: Customers) -> Scalar:
    """Draw the concentration with rows and tables summed out, which mixes faster than given the tables."""
    base = jnp.exp(customers.log_base)
    # The share of each customer's probability that is due to the others.
    echo = jnp.where(customers.real & (customers.rank > 0), customers.rank / (customers.rank + current * base), 0)

    def log_ratio(candidate: Scalar) -> Scalar:  # relative to the current value, so that float32 suffices
        rows = customers.log_crowding(candidate) - customers.log_crowding(current)
        return across.total(jnp.log1p(echo * (current / candidate - 1)).sum() - rows.sum())

    return redraw(key, current, prior, log_ratio)


def open_tables(key: PRNGKeyArray, concentration: Scalar, customers: Customers) -> Bool[Array, " customer"]:
    """Who opens a table. Only these customers inform the base. The first always does, even if its base underflows."""
    fresh = concentration * jnp.exp(customers.log_base)
    opens = uniform(across.on_this_device(key), fresh.shape) * (fresh + customers.rank) < fresh
    return customers.real & (opens | (customers.rank == 0))
