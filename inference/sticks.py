"""Truncated stick-breaking weights (Ishwaran and James, 2001).

Sticks are not exchangeable, and Gibbs sampling hardly ever reorders clusters, so labels must swap. Rather than
permute every table that a label indexes, `order` says which label holds each stick, and only it changes.
"""

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Float, Int, PRNGKeyArray

from .draws import log_gamma, uniform
from .scalars import Prior, Scalar, redraw
from .special import log_rising

Counts = Float[Array, "*rows label"]
Order = Int[Array, "*rows stick"]


def log_marginal(counts: Counts, order: Order, concentration: Scalar) -> Float[Array, "*rows"]:
    """The probability of the labels with the sticks summed out, less the sum of log(count!).

    The product of Beta functions telescopes, which leaves nothing large to cancel.
    """
    held = jnp.take_along_axis(counts, order, -1)
    from_here = _from_here(held)
    ends = log_rising(1 + held[..., -1], concentration) - log_rising(1 + from_here[..., 0], concentration)
    return ends - jnp.log1p(from_here[..., 1:] / concentration).sum(-1)


def redraw_sticks(
    key: PRNGKeyArray, counts: Counts, order: Order, concentration: Scalar, prior: Prior, swaps: bool = True
) -> tuple[Order, Scalar, Float[Array, "*rows label"]]:
    """Swap labels and draw the concentration, both with the sticks summed out, and then draw the log weights."""
    k_swaps, k_concentration, k_sticks = jax.random.split(key, 3)
    order = _swap(k_swaps, counts, order, concentration) if swaps else order
    concentration = redraw(k_concentration, concentration, prior, lambda x: log_marginal(counts, order, x).sum())
    return order, concentration, draw_weights(k_sticks, counts, order, concentration)


def draw_weights(key: PRNGKeyArray, counts: Counts, order: Order, concentration: Scalar) -> Float[Array, "*rows label"]:
    return _broken(log_gamma(key, _sides(counts, order, concentration)), order)


def mean_weights(counts: Counts, order: Order, concentration: Scalar) -> Float[Array, "*rows label"]:
    """Logs of the posterior mean weights."""
    return _broken(jnp.log(_sides(counts, order, concentration)), order)


def log_prior(log_weights: Float[Array, "*rows label"], order: Order, concentration: Scalar) -> Scalar:
    """The prior density of the sticks' logits, up to a constant. `mean_weights` is the mode on that scale."""
    held = jnp.take_along_axis(log_weights, order, -1)
    left = lax.cumlogsumexp(held, held.ndim - 1, reverse=True)
    return (held - left)[..., :-1].sum() + concentration * held[..., -1].sum()


def _swap(key: PRNGKeyArray, counts: Counts, order: Order, concentration: Scalar) -> Order:
    size = order.shape[-1]
    sticks = jnp.arange(size)

    def attempt(carry: tuple[Order, Array], quantiles: Array) -> tuple[tuple[Order, Array], None]:
        order, current = carry
        a, b = (quantiles[:2, ..., None] * size).astype(int)
        swapped = jnp.take_along_axis(order, jnp.where(sticks == a, b, jnp.where(sticks == b, a, sticks)), -1)
        proposed = log_marginal(counts, swapped, concentration)
        accepted = jnp.log(quantiles[2]) < proposed - current
        return (jnp.where(accepted[..., None], swapped, order), jnp.where(accepted, proposed, current)), None

    start = (order, log_marginal(counts, order, concentration))
    return lax.scan(attempt, start, uniform(key, (size, 3, *order.shape[:-1])))[0][0]


def _from_here(held: Counts) -> Counts:
    return jnp.matmul(held, jnp.tri(held.shape[-1], dtype=held.dtype), precision="highest")


def _sides(counts: Counts, order: Order, concentration: Scalar) -> Float[Array, "*rows stick 2"]:
    """The two parameters of each stick's Beta posterior."""
    held = jnp.take_along_axis(counts, order, -1)
    return jnp.stack([1 + held[..., :-1], concentration + _from_here(held)[..., 1:]], -1)


def _broken(log_sides: Float[Array, "*rows stick 2"], order: Order) -> Float[Array, "*rows label"]:
    shares, whole = jax.nn.log_softmax(log_sides), jnp.zeros((*order.shape[:-1], 1))
    left = jnp.concatenate([whole, jnp.cumsum(shares[..., 1], -1)], -1)
    return jnp.take_along_axis(left + jnp.concatenate([shares[..., 0], whole], -1), jnp.argsort(order), -1)
