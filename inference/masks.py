"""Weights that are renormalised under a mask before every draw."""

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, PRNGKeyArray

from .draws import log_gamma, uniform
from .scalars import Prior, Scalar, redraw
from .special import log_rising

# Counting alone is wrong here, because each draw divides by the weight of the labels that the mask allowed.
# Scale a row to independent gammas w, and give each draw a waiting time ~ Exponential(allowed w). A label's
# exposure is the total waiting time of the draws that allowed it. Given the exposures, w is conjugate again.


def log_scales(key: PRNGKeyArray, concentration: Scalar, rows: int) -> Float[Array, " row"]:
    """The total of each row's gammas, which is independent of the row."""
    return log_gamma(key, jnp.full(rows, concentration))


def log_waits(key: PRNGKeyArray, log_allowed: Float[Array, " draw"]) -> Float[Array, " draw"]:
    return jnp.log(-jnp.log(uniform(key, log_allowed.shape))) - log_allowed


def redraw_masked_weights(
    key: PRNGKeyArray,
    counts: Float[Array, "row label"],
    log_exposure: Float[Array, "row label"],
    concentration: Scalar,
    prior: Prior,
) -> tuple[Scalar, Float[Array, "row label"]]:
    """Draw the concentration with the weights summed out, then log weights, for rows ~ Dir(concentration / labels)."""
    k_concentration, k_weights = jax.random.split(key)
    labels = counts.shape[-1]
    log_rate = jax.nn.softplus(log_exposure)

    def log_likelihood(candidate: Scalar) -> Scalar:
        return (log_rising(candidate / labels, counts) - candidate / labels * log_rate).sum()

    concentration = redraw(k_concentration, concentration, prior, log_likelihood)
    return concentration, jax.nn.log_softmax(log_gamma(k_weights, concentration / labels + counts) - log_rate)
