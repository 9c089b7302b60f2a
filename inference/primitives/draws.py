"""Random draws on whole arrays, in logs."""

import math
from functools import reduce
from itertools import accumulate

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Float, Int, PRNGKeyArray

from .devices import apart
from .flags import places
from .keys import with_quick_bits
from .special import LOG_ZERO
from .uniform import uniform
from .vectors import folded, greatest, rows_at

_FEW = 10_000  # elements
_LARGE = 50_000
MOST_UNROLLED = 128  # labels; more would compile slowly


def log_gamma(key: PRNGKeyArray, concentration: Float[Array, "*shape"]) -> Float[Array, "*shape"]:
    """Logs of Gamma(concentration, 1) draws, by Marsaglia and Tsang (2000).

    One rejection loop serves the whole array, where `jax.random.loggamma` runs a loop per element.
    Gamma(a) = Gamma(a + 1) U^(1/a) keeps small concentrations from underflowing.
    """
    # A CPU's vector instructions serve only the last axis, which is often short.
    return apart(_flat_log_gamma(key, apart(concentration.ravel()))).reshape(concentration.shape)


def normal(key: PRNGKeyArray, shape: tuple[int, ...]) -> Float[Array, "..."]:
    """JAX's own draws, made in one flat loop."""
    return (
        apart(jax.random.normal(with_quick_bits(key), (math.prod(shape),))).reshape(shape)
        if all(shape)
        else jnp.zeros(shape)
    )


def _flat_log_gamma(key: PRNGKeyArray, concentration: Float[Array, " cell"]) -> Float[Array, " cell"]:
    # +inf marks the draws still to be made. A concentration that is not finite gives NaN rather than a loop.
    pending = jnp.where(jnp.isfinite(concentration), jnp.inf, jnp.nan).astype(float)

    def retry_all(number: Array, drawn: Array) -> Array:
        tried = apart(_attempt(jax.random.fold_in(key, number), concentration))
        return jnp.where(jnp.isposinf(drawn), tried, drawn)

    def retry_some(number: Array, drawn: Array) -> Array:
        """Under one in twenty is refused, so in a large array it pays to gather those."""
        cells = apart(places(jnp.isposinf(drawn), drawn.size // 18))
        shapes = apart(jnp.tile(apart(rows_at(concentration, cells)), 5))
        tries = apart(_attempt(jax.random.fold_in(key, number), shapes)).reshape(5, -1)
        first = reduce(lambda kept, later: jnp.where(jnp.isposinf(kept), later, kept), tries)
        return drawn.at[cells].set(apart(first), mode="drop", unique_indices=True, wrap_negative_indices=False)

    retry = retry_all
    start = (jnp.asarray(0), pending)
    if concentration.size >= _LARGE:
        retry = retry_some
        start = (jnp.asarray(1), retry_all(*start))
    return lax.while_loop(lambda carry: jnp.isposinf(carry[1]).any(), lambda c: (c[0] + 1, retry(*c)), start)[1]


def _attempt(key: PRNGKeyArray, concentration: Float[Array, " cell"]) -> Float[Array, " cell"]:
    """Logs of Gamma draws, or +inf where they are refused."""
    d = concentration + 2 / 3
    for_power = None
    if len(d) < _FEW:  # a shorter program
        for_normal, for_test, for_power = uniform(key, (3, len(d)))
        x = jnp.sqrt(2.0) * lax.erf_inv(2 * for_normal - 1)
    else:
        pairs = -(-len(d) // 2)
        for_radius, for_angle, for_test = jnp.split(uniform(key, (2 * pairs + len(d),)), [pairs, 2 * pairs])
        x = _box_muller(for_radius, for_angle)[: len(d)]
    w = apart(x / jnp.sqrt(9 * d))
    log_root = jnp.log(1 + w)
    # The test's terms cancel to order w^4, so for a large concentration take their series.
    series = w**4 * (-3 / 4 + w * (3 / 5 - w / 2))
    excess = jnp.where(jnp.abs(w) < 0.05, series, 3 * (log_root - w + w**2 / 2 - w**3 / 3))
    margin = jnp.log(for_test) - d * excess
    # An exponential has no memory, so the margin by which a draw passes the test is the log of a fresh uniform.
    log_power = margin if for_power is None else jnp.log(for_power)
    proposal = jnp.log(d) + 3 * log_root + log_power / concentration
    return jnp.where((w > -1) & (margin < 0), jnp.maximum(proposal, LOG_ZERO), jnp.inf)


def _box_muller(for_radius: Float[Array, " pair"], for_angle: Float[Array, " pair"]) -> Float[Array, " 2*pair"]:
    """Two normal draws from two uniforms. XLA's sine and inverse error function each take four times as long."""
    turns = for_angle + jnp.array([[0], [0.25]])
    angle = jnp.pi / 2 * (1 - jnp.abs(4 * (turns - jnp.floor(turns)) - 2))  # folded to where the series is exact
    sine = angle * reduce(lambda rest, n: 1 - angle**2 * (1 / (n * (n + 1))) * rest, range(12, 0, -2), jnp.ones(()))
    return apart(jnp.sqrt(-2 * jnp.log(for_radius)) * sine).ravel()


def log_dirichlet(key: PRNGKeyArray, concentration: Float[Array, "*rows k"]) -> Float[Array, "*rows k"]:
    """Logs of Dirichlet draws. An entry of concentration 0 gets weight 0."""
    logs = log_gamma(key, concentration)
    logs -= greatest(logs)[..., None]
    return logs - jnp.log(jnp.exp(logs).sum(-1, keepdims=True))


def choose(quantile: Float[Array, "*rows"], log_weights: Float[Array, "*rows k"]) -> Int[Array, "*rows"]:
    """A categorical draw from one uniform, by inverting the cumulative weights."""
    weights = jnp.exp(log_weights - log_weights.max(-1, keepdims=True))
    cumulative = jnp.cumsum(weights, -1)
    reached = (cumulative >= quantile[..., None] * cumulative[..., -1:]) & (weights > 0)
    # Sums in another order may round differently, so never settle on an entry of weight 0.
    return jnp.where(reached.any(-1), reached.argmax(-1), weights.argmax(-1))


def pick(quantile: Float[Array, "*rows"], weights: Float[Array, "*rows k"]) -> Int[Array, "*rows"]:
    """As `choose`, for many rows of plain weights. A triangular product is far faster than `cumsum`."""
    size = weights.shape[-1]
    cumulative = jnp.matmul(weights, jnp.tri(size, dtype=weights.dtype).T, precision="highest")
    return jnp.minimum((cumulative < quantile[..., None] * cumulative[..., -1:]).sum(-1), size - 1)


def pick_unrolled(quantile: Float[Array, " row"], weights: Float[Array, "row k"]) -> Float[Array, " row"]:
    """As `pick`, in one fused loop, which is faster still. The labels are floats, so that they can be kept `apart`."""
    if weights.shape[1] > MOST_UNROLLED:
        return pick(quantile, weights).astype(float)
    *partial, total = accumulate(jnp.unstack(weights, axis=1))
    return sum((below < quantile * total for below in partial), jnp.zeros(len(total)))


def pick_many(
    quantile: Float[Array, " unit"], weights: Float[Array, "k unit"]
) -> tuple[Int[Array, " unit"], Float[Array, " unit"]]:
    """With each unit's total. Were that taken from the partial sums, XLA would work them out a second time."""
    weights = apart(weights)
    return apart(pick_unrolled(quantile, weights.T)).astype(int), folded(jnp.add, weights, 0)


def poisson(key: PRNGKeyArray, mean: Float[Array, "*shape"]) -> Float[Array, "*shape"]:
    """JAX's draw takes only its own keys, and loses its digits for large means. So this counts arrivals, in leaps.

    The nth of a process of rate 1 comes at a time that is Gamma(n) (Knuth, 1998, section 3.4.1).
    """

    def leap(carry: tuple[Array, Array, Array]) -> tuple[Array, Array, Array]:
        key, count, left = carry
        key, k_time = jax.random.split(key)
        arrivals = jnp.maximum(jnp.floor(left - 6 * jnp.sqrt(jnp.maximum(left, 0))), 1)
        time = jnp.exp(log_gamma(k_time, arrivals))
        # A leap passes the end once in a billion, and then the arrivals before the end are near their mean.
        passed = jnp.where(time <= left, arrivals, jnp.round((arrivals - 1) * jnp.maximum(left, 0) / time))
        return key, count + passed, left - time

    return lax.while_loop(lambda carry: (carry[2] > 0).any(), leap, (key, jnp.zeros_like(mean), mean))[1]
