"""Truncated stick-breaking weights (Ishwaran and James, 2001), of a Dirichlet or a Pitman-Yor process.

Sticks are not exchangeable, and Gibbs sampling hardly ever reorders clusters, so labels must swap. Rather than
permute every table that a label indexes, `order` says which label holds each stick, and only it changes.
"""

from collections.abc import Mapping
from typing import NamedTuple, Self

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Float, Int, PRNGKeyArray

from . import across
from .draws import log_gamma
from .scalars import Prior, Scalar, redraw_in_turn
from .special import log_rising
from .uniform import uniform

Counts = Float[Array, "*rows label"]
Order = Int[Array, "*rows stick"]


class Law(NamedTuple):
    """The kth stick ~ Beta(1 - discount, concentration + k x discount)."""

    concentration: Scalar
    discount: Scalar | None = None

    @classmethod
    def of(cls, scalars: Mapping[str, Scalar], names: tuple[str, str]) -> Self:
        return cls(scalars[names[0]], scalars.get(names[1]))

    def sides(self, sticks: int) -> tuple[Scalar | float, Float[Array, " #stick"]]:
        if self.discount is None:
            return 1.0, jnp.reshape(self.concentration, 1)
        return 1 - self.discount, self.concentration + jnp.arange(1, sticks + 1) * self.discount


def log_marginal(counts: Counts, order: Order, law: Law) -> Float[Array, "*rows"]:
    """The probability of the labels with the sticks summed out, less the sum of log(count!).

    The product of Beta functions telescopes, which leaves nothing large to cancel.
    """
    held = jnp.take_along_axis(counts, order, -1)
    concentration, discount = law
    from_here = _from_here(held)
    taken, left = law.sides(held.shape[-1] - 1)
    last = concentration if discount is None else concentration + (held.shape[-1] - 1) * discount
    ends = log_rising(1 + held[..., -1], last) - log_rising(1 + from_here[..., 0], concentration)
    if discount is not None:
        ends += (log_rising(taken, discount) - log_rising(taken + held[..., :-1], discount)).sum(-1)
        ends -= log_rising(1 + concentration, last - concentration)
    return ends - jnp.log1p(from_here[..., 1:] / left).sum(-1)


def redraw_law(
    key: PRNGKeyArray,
    counts: Counts,
    order: Order,
    law: Law,
    priors: tuple[Prior, Prior | None],
    group: int | None,
) -> Law:
    """With the sticks summed out, so they must be drawn again before any use. Each unit of `group` has its own."""

    def log_likelihood(tried: dict[str, Scalar]) -> Scalar:
        return across.total(log_marginal(counts, order, Law(**tried)).sum(), group)

    values = {name: x for name, x in law._asdict().items() if x is not None}
    return Law(**redraw_in_turn(key, values, dict(zip(law._fields, priors, strict=True)), lambda _: log_likelihood))


def draw_weights(key: PRNGKeyArray, counts: Counts, order: Order, law: Law) -> Float[Array, "*rows label"]:
    return _broken(log_gamma(key, sides(counts, order, law)), order)


def mean_weights(counts: Counts, order: Order, law: Law) -> Float[Array, "*rows label"]:
    """Logs of the posterior mean weights."""
    return _broken(jnp.log(sides(counts, order, law)), order)


def log_prior(log_weights: Float[Array, "*rows label"], order: Order, law: Law) -> Scalar:
    """The prior density of the sticks' logits, up to a constant. `mean_weights` is the mode on that scale."""
    held = jnp.take_along_axis(log_weights, order, -1)
    left = lax.cumlogsumexp(held, held.ndim - 1, reverse=True)
    taken, rest = law.sides(held.shape[-1] - 1)
    return (taken * (held - left)[..., :-1] + rest * jnp.diff(left)).sum()


def log_density(log_held: Float[Array, "*rows stick"], law: Law) -> Float[Array, "*rows"]:
    """The prior density on the simplex, of weights in the order of their sticks."""
    left = lax.cumlogsumexp(log_held, log_held.ndim - 1, reverse=True)
    taken, rest = law.sides(log_held.shape[-1] - 1)
    log_betas = (taken - 1) * (log_held - left)[..., :-1] + (rest - 1) * jnp.diff(left)
    return (log_betas + log_rising(rest, taken) - lax.lgamma(jnp.asarray(taken)) - left[..., :-1]).sum(-1)


def swap(key: PRNGKeyArray, counts: Counts, order: Order, law: Law) -> Order:
    """Metropolis steps on pairs of labels, with the sticks summed out."""
    size = order.shape[-1]
    sticks = jnp.arange(size)

    def attempt(carry: tuple[Order, Array], quantiles: Array) -> tuple[tuple[Order, Array], None]:
        order, current = carry
        a, b = (quantiles[:2, ..., None] * size).astype(int)
        swapped = jnp.take_along_axis(order, jnp.where(sticks == a, b, jnp.where(sticks == b, a, sticks)), -1)
        proposed = log_marginal(counts, swapped, law)
        accepted = jnp.log(quantiles[2]) < proposed - current
        return (jnp.where(accepted[..., None], swapped, order), jnp.where(accepted, proposed, current)), None

    # A first attempt that swaps nothing measures the present order, so the marginal is compiled only once.
    rows = order.shape[:-1]
    quantiles = jnp.concatenate([jnp.full((1, 3, *rows), 0.5), uniform(key, (size, 3, *rows))])
    return lax.scan(attempt, (order, jnp.full(rows, -jnp.inf, float)), quantiles)[0][0]


def _from_here(held: Counts) -> Counts:
    return jnp.matmul(held, jnp.tri(held.shape[-1], dtype=held.dtype), precision="highest")


def sides(counts: Counts, order: Order | None, law: Law) -> Float[Array, "*rows stick 2"]:
    """The two parameters of each stick's Beta posterior."""
    held = jnp.asarray(counts, float) if order is None else jnp.take_along_axis(counts, order, -1)
    taken, left = law.sides(held.shape[-1] - 1)
    return jnp.stack([taken + held[..., :-1], left + _from_here(held)[..., 1:]], -1)


def _broken(log_sides: Float[Array, "*rows stick 2"], order: Order) -> Float[Array, "*rows label"]:
    shares = jax.nn.log_softmax(log_sides)
    whole = jnp.zeros((*order.shape[:-1], 1))
    left = jnp.concatenate([whole, jnp.cumsum(shares[..., 1], -1)], -1)
    return jnp.take_along_axis(left + jnp.concatenate([shares[..., 0], whole], -1), jnp.argsort(order), -1)
