"""The likelihood of each unit under each label, made a chunk at a time, so that no units x labels array is needed."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple, Self

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Bool, Float, Int

from . import devices
from .special import LOG_ZERO
from .vectors import folded, rows_at

_UNITS = 2048  # whose likelihoods fit in the cache
_FEWEST_ROWS = 256  # in a chunk


class Scaled(NamedTuple):
    """A likelihood is `relative` x exp(`log_scale`), and the greatest `relative` of each row is 1."""

    relative: Float[Array, "unit *context label"]
    log_scale: Float[Array, "unit *context"]

    @classmethod
    def of(cls, logs: Float[Array, "unit *context label"]) -> Self:
        top = lax.stop_gradient(logs.max(-1))
        return cls(jnp.exp(logs - top[..., None]), top)

    @classmethod
    def along_units(cls, logs: Float[Array, "*context label unit"]) -> Self:
        """From logs whose last axis is the unit. A CPU's vector instructions serve only that axis."""
        logs = devices.apart(logs)
        top = folded(jnp.maximum, lax.stop_gradient(logs), -2)
        relative = devices.apart(jnp.exp(logs - top[..., None, :]))
        return cls(jnp.moveaxis(relative, -1, 0), jnp.moveaxis(top, -1, 0))


class Evidence(NamedTuple):
    logs: Callable[[Any], Float[Array, "unit *context label"]]  # of a chunk of the inputs
    evaluate: Callable[[Any], Scaled]  # the same, scaled
    inputs: Any  # arrays that lead with the unit
    table: Scaled | None = None  # if the inputs only pick its rows

    @classmethod
    def of(cls, logs: Callable[[Any], Array], inputs: Any) -> Self:
        return cls(logs, lambda chunk: Scaled.of(logs(chunk)), inputs)

    @classmethod
    def of_logs(cls, logs: Float[Array, "unit *context label"]) -> Self:
        return cls.of(lambda chunk: chunk, logs)

    @classmethod
    def along_units(cls, logs: Callable[[Any], Float[Array, "*context label unit"]], inputs: Any) -> Self:
        """From logs whose last axis is the unit."""
        return cls(
            lambda chunk: jnp.moveaxis(logs(chunk), -1, 0), lambda chunk: Scaled.along_units(logs(chunk)), inputs
        )

    @classmethod
    def of_table(cls, logs: Float[Array, "*context label entry"], entry: Int[Array, " unit"]) -> Self:
        table = Scaled.along_units(logs)
        return cls(
            lambda entry: rows_at(jnp.moveaxis(logs, -1, 0), entry),
            lambda entry: Scaled(*(rows_at(part, entry) for part in table)),
            entry,
            table,
        )

    def whole(self) -> Scaled:
        return self.map(lambda scaled, _: scaled, None)

    def map(self, function: Callable[[Scaled, Any], Any], more: Any) -> Any:
        """Apply `function` to each chunk of the likelihoods and of `more`, and join the results."""
        return in_chunks(lambda both: function(self.evaluate(both[0]), both[1]), (self.inputs, more), _UNITS)

    def nudged(self, nudge: Float[Array, "unit *context label"]) -> "Evidence":
        """At a nudge of 0 nothing changes, and the log evidence's gradient is each label's posterior probability."""

        def evaluate(both: tuple[Any, Array]) -> Scaled:
            relative, log_scale = self.evaluate(both[0])
            return Scaled(relative * (1 + both[1]), log_scale)

        return Evidence(lambda both: self.logs(both[0]) + jnp.log1p(both[1]), evaluate, (self.inputs, nudge))

    def restricted(self, allows: Callable[[Any], Bool[Array, "unit *context label"]], more: Any) -> "Evidence":
        """Without the labels that `allows` denies, given a chunk of `more`. They go before scaling, or the rest could
        underflow."""
        return Evidence.of(lambda both: jnp.where(allows(both[1]), self.logs(both[0]), LOG_ZERO), (self.inputs, more))

    def at(self, atom: Int[Array, " unit"]) -> Float[Array, " unit"]:
        """Each unit's log likelihood under one label, counted over all the axes."""

        def own(both: tuple[Any, Array]) -> Array:
            return self.logs(both[0]).reshape(len(both[1]), -1)[jnp.arange(len(both[1])), both[1]]

        return in_chunks(own, (self.inputs, atom))


def in_chunks(function: Callable[[Any], Any], arrays: Any, fitting: int | None = None) -> Any:
    """Map over chunks of rows, which stay in the cache."""
    chunks = chunked(arrays, fitting)
    if len(jax.tree.leaves(chunks)[0]) == 1:
        return function(arrays)
    return jax.tree.map(lambda x: x.reshape(-1, *x.shape[2:]), lax.map(lambda x: devices.apart(function(x)), chunks))


def sum_chunks(function: Callable[[Any], Any], arrays: Any, fitting: int | None = None) -> Any:
    """Sum a function of chunks of rows. It loses fewer digits than one long running sum."""
    chunks = chunked(arrays, fitting)
    if len(jax.tree.leaves(chunks)[0]) == 1:
        return function(arrays)
    shapes = jax.eval_shape(function, jax.tree.map(lambda x: x[0], chunks))
    nothing = jax.tree.map(lambda leaf: jnp.zeros(leaf.shape, leaf.dtype), shapes)
    return lax.scan(lambda total, chunk: (jax.tree.map(jnp.add, total, function(chunk)), None), nothing, chunks)[0]


def tally(
    shape: tuple[int, ...], cells: tuple[Int[Array, " row"], ...], counted: Bool[Array, "*#row"]
) -> Float[Array, "..."]:
    """How many counted rows are in each cell. One flat index takes a third of the memory of one for each axis."""
    flat = jnp.where(counted, jnp.ravel_multi_index(cells, shape, mode="clip"), math.prod(shape))
    counts = jnp.zeros(math.prod(shape), int).at[devices.apart(flat)].add(1, mode="drop", wrap_negative_indices=False)
    return counts.reshape(shape).astype(float)


def added(sums: Float[Array, "entry k"], entry: Int[Array, " row"], terms: Float[Array, "row k"]) -> Array:
    """Add rows of counts to their entries. Whole numbers sum alike in any order, which a GPU does far faster."""
    if not devices.on_accelerator():
        return sums.at[entry].add(terms)
    coarse = jnp.floor(terms * 2**6)
    parts = jnp.stack([coarse, jnp.round((terms * 2**6 - coarse) * 2**14)], 1).astype(int)
    total = jax.ops.segment_sum(parts, entry, len(sums))
    return sums + total[:, 0] / 2**6 + total[:, 1] / 2**20


def chunk_rows() -> int:
    return 65536 if devices.on_accelerator() else 8192


def chunked(arrays: Any, fitting: int | None = None) -> Any:
    """`fitting` is how many rows fit in a CPU's cache, where that is fewer than usual."""
    rows = len(jax.tree.leaves(arrays)[0])
    most = chunk_rows()
    if fitting is not None and not devices.on_accelerator():
        most = min(most, 1 << max(fitting, _FEWEST_ROWS).bit_length() - 1)
    chunk = rows if rows <= most else math.gcd(rows, most)  # padded sizes have a large power of two
    return jax.tree.map(lambda x: jnp.reshape(x, (rows // chunk, chunk, *x.shape[1:])), arrays)
