"""Functions that stay precise in float32."""

import jax.numpy as jnp
from jax.scipy.special import gammaln
from jax.typing import ArrayLike
from jaxtyping import Array, Float

# The log of zero. It is finite, so that impossible states add and subtract without giving NaN.
LOG_ZERO = -1e20


def log_rising_excess(x: ArrayLike, n: ArrayLike) -> Float[Array, "..."]:
    """log of x (x + 1) ... (x + n - 1) / x^n.

    A difference of two `gammaln` values loses all its digits when x is large. This takes Stirling's series
    at x + 3, where it is exact to float32, and steps back down.
    """
    x = jnp.asarray(x, float)
    n = jnp.asarray(n, float)
    y = x + 3
    stirling = (y + n - 0.5) * jnp.log1p(n / y) - n + _stirling_series(y + n) - _stirling_series(y)
    return stirling + n * jnp.log1p(3 / x) - jnp.log((1 + n / x) * (1 + n / (x + 1)) * (1 + n / (x + 2)))


def log_rising(x: ArrayLike, n: ArrayLike) -> Float[Array, "..."]:
    """log Gamma(x + n) - log Gamma(x)."""
    return log_rising_excess(x, n) + n * jnp.log(x)


def stirling_error(z: ArrayLike) -> Float[Array, "..."]:
    """log Gamma(z), less Stirling's approximation."""
    z = jnp.asarray(z, float)
    direct = gammaln(z) - (z - 0.5) * jnp.log(z) + z - jnp.log(2 * jnp.pi) / 2
    return jnp.where(z < 3, direct, _stirling_series(z))


def log_beta(a: ArrayLike, b: ArrayLike) -> Float[Array, "..."]:
    """Of the Beta function. Three `gammaln` values would cancel each other's digits."""
    a, b = jnp.asarray(a, float), jnp.asarray(b, float)
    errors = stirling_error(a) + stirling_error(b) - stirling_error(a + b)
    return errors + jnp.log(2 * jnp.pi * (1 / a + 1 / b)) / 2 - a * jnp.log1p(b / a) - b * jnp.log1p(a / b)


def digamma(z: ArrayLike) -> Float[Array, "..."]:
    """For z of at least 1, by the series at z + 3. JAX's own allows for any z, and takes ten times as long."""
    z = jnp.asarray(z, float)
    step = 1 / (z + 3)
    series = jnp.log(z + 3) - step / 2 - step**2 * (1 / 12 - step**2 * (1 / 120 - step**2 / 252))
    return series - (3 * z * (z + 2) + 2) / (z * (z + 1) * (z + 2))


def _stirling_series(z: Array) -> Array:
    return (1 / 12 - (1 / 360 - 1 / (1260 * z * z)) / (z * z)) / z


def log_polya(log_x: ArrayLike, n: ArrayLike) -> Float[Array, "..."]:
    """`log_rising` for whole counts, from log x, so that an x that underflows is no trouble."""
    n = jnp.asarray(n, float)
    return jnp.where(n > 0, log_x + log_rising(1 + jnp.exp(log_x), jnp.maximum(n - 1, 0)), 0)
