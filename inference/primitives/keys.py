"""The sweeps' random keys, which give Threefry's bits from a far shorter program than JAX's own.

JAX hashes at every split, and on a CPU each hash compiles to a loop: over a third of a sweep's code. But Threefry asks
only that its keys differ (Salmon et al., 2011). So here a split adds the branch's number to a polynomial in the path so
far, after DotMix (Leiserson et al., 2012), and only the draws are hashed.
"""

import math
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.extend.random import define_prng_impl
from jaxtyping import Array, ArrayLike, PRNGKeyArray, UInt32

from .devices import apart

# Two unrelated polynomials, one for each word of the key. The odd factors lose no bit of it.
_BY_DEPTH = np.array([0x915F77F5, 0xADB4A92D], np.uint32)
_BY_BRANCH = np.array([0x9E3779B9, 0x85EBCA6B], np.uint32)
_ROTATIONS = (13, 15, 26, 6), (17, 29, 16, 24)
_FEW = 64  # draws; up to this many share one traced function

KeyData = UInt32[Array, "2"]


def roots(seed: int, chain: int, sweeps: range) -> UInt32[np.ndarray, "sweep 2"]:
    """The words of each sweep's key, hashed on the host."""
    return np.array([np.random.SeedSequence([seed, chain, sweep]).generate_state(2) for sweep in sweeps])


def key_of(words: UInt32[ArrayLike, "*batch 2"]) -> PRNGKeyArray:
    return jax.random.wrap_key_data(jnp.asarray(words), impl=_KIND)


def with_quick_bits(key: PRNGKeyArray) -> PRNGKeyArray:
    """One of JAX's own Threefry keys as one of these, for a draw. Its bits are the same, and come faster."""
    return key_of(jax.random.key_data(key)) if jax.random.key_impl(key) == "threefry2x32" else key


def _fold_in(words: KeyData, branch: ArrayLike) -> UInt32[Array, "*branch 2"]:
    return words * _BY_DEPTH + (jnp.asarray(branch, np.uint32)[..., None] + np.uint32(1)) * _BY_BRANCH


def _split(words: KeyData, shape: tuple[int, ...]) -> UInt32[Array, "*branch 2"]:
    return _fold_in(words, np.arange(math.prod(shape), dtype=np.uint32).reshape(shape))


def _bits(words: KeyData, width: int, shape: tuple[int, ...]) -> Array:
    if (count := math.prod(shape)) >= 2**32:
        raise ValueError("one key gives fewer than 2^32 draws")
    room = max(count, _FEW)
    if width == 64:
        high, low = (x.astype(np.uint64) for x in _threefry(words, room))
        bits = high << np.uint64(32) | low
    else:
        bits = lax.bitwise_xor(*_threefry(words, room))
    return apart(bits)[:count].astype(f"uint{width}").reshape(shape)  # or each use would get a copy of the hash


@partial(jax.jit, static_argnums=1)
def _threefry(key: KeyData, count: int) -> tuple[UInt32[Array, " count"], UInt32[Array, " count"]]:
    """Threefry-2x32 of 0, 1, ..., unrolled into one pass. On a CPU, JAX makes five, and copies the arrays."""
    words = key[0], key[1], key[0] ^ key[1] ^ np.uint32(0x1BD11BDA)
    high = words[0]
    low = lax.iota(np.uint32, count) + words[1]
    for turn in range(1, 6):
        for rotation in _ROTATIONS[(turn - 1) % 2]:
            high = lax.add(high, low)
            turned = lax.shift_left(low, np.uint32(rotation)), lax.shift_right_logical(low, np.uint32(32 - rotation))
            low = lax.bitwise_xor(lax.bitwise_or(*turned), high)
        high = lax.add(high, words[turn % 3])
        low = lax.add(low, lax.add(words[(turn + 1) % 3], np.uint32(turn)))
    return high, low


_KIND = define_prng_impl(
    key_shape=(2,),
    seed=lambda seed: jax.random.key_data(jax.random.key(seed, impl="threefry2x32")),
    split=_split,
    random_bits=_bits,
    fold_in=_fold_in,
    name="threefry_by_path",
    tag="path",
)


def branch(key: PRNGKeyArray, number: int) -> PRNGKeyArray:
    """`fold_in`, for one key or for a vector of them."""
    return jax.vmap(jax.random.fold_in, (0, None))(key, number) if key.ndim else jax.random.fold_in(key, number)
