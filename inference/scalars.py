"""Scalar hyperparameters. A number fixes one, and a NumPyro distribution learns it."""

from collections.abc import Callable, Mapping
from typing import TypeAlias

import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Float, PRNGKeyArray
from numpyro.distributions import Distribution, biject_to

from .draws import uniform

Prior: TypeAlias = float | Distribution
Scalar = Float[Array, ""]

_WIDTH = 3.0  # of the first interval, on the unconstrained scale
_TRIES = 40


def starting_value(prior: Prior) -> Scalar:
    if not isinstance(prior, Distribution):
        return jnp.asarray(prior, float)
    return jnp.where(jnp.isfinite(prior.mean), prior.mean, biject_to(prior.support)(0.0)).astype(float)


def learnt(values: Mapping[str, Array], priors: Mapping[str, Prior]) -> dict[str, Array]:
    return {name: value for name, value in values.items() if isinstance(priors[name], Distribution)}


def redraw(key: PRNGKeyArray, value: Scalar, prior: Prior, log_likelihood: Callable[[Scalar], Scalar]) -> Scalar:
    """One slice-sampling step (Neal, 2003) on prior x likelihood. A fixed value stays as it is."""
    if not isinstance(prior, Distribution):
        return value
    constrain = biject_to(prior.support)
    here = constrain.inv(value)
    quantiles = uniform(key, (_TRIES + 2,))

    def log_density(x: Scalar) -> Scalar:
        candidate = constrain(x)
        density: Scalar = prior.log_prob(candidate) + constrain.log_abs_det_jacobian(x, candidate)
        return density + log_likelihood(candidate)

    def shrink(carry: tuple[Array, ...]) -> tuple[Array, ...]:
        # Try 0 measures the slice's level at the current point, so the density is compiled only once.
        attempt, low, high, level, _, _ = carry
        x = jnp.where(attempt == 0, here, low + quantiles[attempt] * (high - low))
        density = log_density(x)
        level = jnp.where(attempt == 0, density + jnp.log(quantiles[-1]), level)
        inside = (attempt > 0) & (density >= level) & jnp.isfinite(density)
        return attempt + 1, jnp.where(x < here, x, low), jnp.where(x > here, x, high), level, x, inside

    low = here - _WIDTH * quantiles[-2]
    start: tuple[Array, ...] = (jnp.asarray(0), low, low + _WIDTH, here, here, jnp.asarray(False))
    *_, x, inside = lax.while_loop(lambda carry: ~carry[-1] & (carry[0] < _TRIES), shrink, start)
    return jnp.where(inside, constrain(x), value)
