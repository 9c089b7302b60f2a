"""Where the kernels run. A few of their choices of method follow from that, and none of their results."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar
from functools import partial
from typing import TypeVar

import jax
import jax.numpy as jnp
from jax.experimental.xla_metadata import set_xla_metadata
from jaxtyping import Array, Bool

T = TypeVar("T")
R = TypeVar("R")
_TINY = 1024  # elements

# Set while a program is traced whose options keep XLA from handing reductions to a library, which `as_one` cannot call.
keeps_reductions = ContextVar("keeps_reductions", default=False)


def on_accelerator() -> bool:
    """An accelerator wants few, large operations. A CPU wants small ones that stay in its cache."""
    return jax.default_backend() != "cpu"


def in_threads(function: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """As `map`, on every core, and on the caller's device, which JAX keeps for each thread."""
    device = jax.config.jax_default_device  # type: ignore[attr-defined]

    def placed(item: T) -> R:
        with jax.default_device(device):
            return function(item)

    with ThreadPoolExecutor(os.cpu_count()) as threads:
        return list(threads.map(placed, items))


def apart(x: T) -> T:
    """`x` itself, but computed in a loop of its own.

    XLA's CPU backend would fuse it into its users, which repeats the work, and often loses threads and vector
    instructions. It drops `optimization_barrier` before it fuses, but cannot fuse across a call.
    """
    if on_accelerator():
        return x
    # The extra axis stops XLA from writing the result over an operand, which costs its older emitters their vectors.
    widened = jax.tree.map(lambda leaf: jax.lax.expand_dims(leaf, [0]), x)
    with set_xla_metadata(inlineable="false"):
        widened = _unchanged(widened)
    return jax.tree.map(lambda leaf: jax.lax.squeeze(leaf, [0]), widened)


_unchanged = jax.jit(jax.lax.optimization_barrier)  # JAX would leave out a call that only returns its arguments


def is_tiny(elements: int) -> bool:
    """Whether a loop over arrays of this size spends its time between its operations, so that `as_one` pays."""
    return elements <= _TINY and not on_accelerator() and jax.__version_info__ < (0, 13)  # as far as it is tested


def as_one(loop: Callable[[], T]) -> T:
    """The result of `loop`, which a CPU runs as one kernel. It must have no matrix product, scatter or sort.

    XLA does that by itself only for a loop over a few numbers.
    """
    program, shapes = jax.make_jaxpr(loop, return_shape=True)()  # here, so that only the outer call gets the marks
    operands = apart(program.consts)  # XLA aborts the process if it can tell that one is a constant
    with set_xla_metadata(inlineable="false", xla_cpu_small_call="true"):
        results = jax.jit(partial(jax.core.eval_jaxpr, program.jaxpr))(operands)
    return jax.tree.unflatten(jax.tree.structure(shapes), results)


def step_by_step(loop: Callable[[], T]) -> T:
    """As `as_one`, where that works, for a loop over points. A batch takes turns, since it would need scatters."""
    if not is_tiny(1):
        return loop()
    program, shapes = jax.make_jaxpr(loop, return_shape=True)()

    def results(constants: list[Array]) -> list[Array]:
        return as_one(lambda: jax.core.eval_jaxpr(program.jaxpr, constants))

    return jax.tree.unflatten(jax.tree.structure(shapes), jax.custom_batching.sequential_vmap(results)(program.consts))


def as_one_if_ours(loop: Callable[[], T]) -> T:
    """As `step_by_step`, for arrays of any size. Under a user's own `jax.jit` it is a plain loop."""
    return step_by_step(loop) if keeps_reductions.get() else loop()


def seldom(wanted: Bool[Array, ""], costly: Callable[[], T], otherwise: T) -> T:
    """As `lax.cond`. In a batch of chains that would always run `costly`, and this does only if some chain wants it."""

    def chosen() -> T:
        return jax.tree.map(partial(jnp.where, wanted), costly(), otherwise)

    return jax.lax.cond(_any_in_batch(wanted), chosen, lambda: otherwise)


@jax.custom_batching.custom_vmap
def _any_in_batch(wanted: Bool[Array, ""]) -> Bool[Array, ""]:
    return wanted


_any_in_batch.def_vmap(lambda size, batched, wanted: (_any_in_batch(wanted.any()), False))
