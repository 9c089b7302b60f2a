"""Uniform draws. They are JAX's own, bit for bit, but a CPU makes a large array of them several times faster."""

import math

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Float, PRNGKeyArray, UInt32

from . import devices

_LEAST = 2.0**-24
_MANY = 4096  # draws; for fewer, the longer program is not worth tracing
_ROTATIONS = (13, 15, 26, 6), (17, 29, 16, 24)


def uniform(key: PRNGKeyArray, shape: tuple[int, ...] = ()) -> Float[Array, "..."]:
    """Never 0, so their logs are finite."""
    is_usual = jax.random.key_impl(key) == "threefry2x32" and jnp.result_type(float) == jnp.float32
    if devices.on_accelerator() or not (is_usual and _MANY <= math.prod(shape) < 2**32):
        return jax.random.uniform(key, shape, minval=_LEAST)
    bits = _threefry(jax.random.key_data(key), lax.iota(np.uint32, math.prod(shape)).reshape(shape))
    fraction = lax.bitcast_convert_type(bits >> 9 | np.float32(1).view(np.uint32), jnp.float32) - 1
    return fraction * (1 - _LEAST) + _LEAST


@jax.jit
def _threefry(key: UInt32[Array, "2"], counter: UInt32[Array, "*shape"]) -> UInt32[Array, "*shape"]:
    """Threefry-2x32 (Salmon et al., 2011), unrolled into one pass. On a CPU, JAX makes five, and copies the arrays."""
    words = key[0], key[1], key[0] ^ key[1] ^ np.uint32(0x1BD11BDA)
    high, low = words[0], counter + words[1]
    for turn in range(1, 6):
        for rotation in _ROTATIONS[(turn - 1) % 2]:
            high = high + low
            low = (low << rotation | low >> 32 - rotation) ^ high
        high, low = high + words[turn % 3], low + words[(turn + 1) % 3] + np.uint32(turn)
    return high ^ low
