"""The likelihood of each unit under each label, made a chunk at a time, so that no units x labels array is needed."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple, Self

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Float, Int

_CHUNK = 2048


class Scaled(NamedTuple):
    """A likelihood is `relative` x exp(`log_scale`), and the greatest `relative` of each row is 1."""

    relative: Float[Array, "unit *context label"]
    log_scale: Float[Array, "unit *context"]

    @classmethod
    def of(cls, logs: Float[Array, "unit *context label"]) -> Self:
        top = lax.stop_gradient(logs.max(-1))
        return cls(jnp.exp(logs - top[..., None]), top)


class Evidence(NamedTuple):
    evaluate: Callable[[Any], Scaled]  # of a chunk of the inputs
    inputs: Any  # arrays that lead with the unit

    @classmethod
    def of_logs(cls, logs: Float[Array, "unit *context label"]) -> Self:
        return cls(Scaled.of, logs)

    @classmethod
    def of_table(cls, logs: Float[Array, "entry *context label"], entry: Int[Array, " unit"]) -> Self:
        table = Scaled.of(logs)
        return cls(lambda entry: Scaled(*(part.at[entry].get(mode="clip") for part in table)), entry)

    def whole(self) -> Scaled:
        return self.map(lambda scaled, _: scaled, None)

    def map(self, function: Callable[[Scaled, Any], Any], more: Any) -> Any:
        """Apply `function` to each chunk of the likelihoods and of `more`, and join the results."""
        return in_chunks(lambda both: function(self.evaluate(both[0]), both[1]), (self.inputs, more))

    def nudged(self, nudge: Float[Array, "unit *context label"]) -> "Evidence":
        """At a nudge of 0 nothing changes, and the log evidence's gradient is each label's posterior probability."""

        def evaluate(both: tuple[Any, Array]) -> Scaled:
            relative, log_scale = self.evaluate(both[0])
            return Scaled(relative * (1 + both[1]), log_scale)

        return Evidence(evaluate, (self.inputs, nudge))


def in_chunks(function: Callable[[Any], Any], arrays: Any) -> Any:
    """Map over chunks of rows, which stay in the cache."""
    chunks = chunked(arrays)
    if len(jax.tree.leaves(chunks)[0]) == 1:
        return function(arrays)
    return jax.tree.map(lambda x: x.reshape(-1, *x.shape[2:]), lax.map(function, chunks))


def sum_chunks(function: Callable[[Any], Any], arrays: Any) -> Any:
    """Sum a function of chunks of rows. It loses fewer digits than one long running sum."""
    chunks = chunked(arrays)
    shapes = jax.eval_shape(function, jax.tree.map(lambda x: x[0], chunks))
    nothing = jax.tree.map(lambda leaf: jnp.zeros(leaf.shape, leaf.dtype), shapes)
    return lax.scan(lambda total, chunk: (jax.tree.map(jnp.add, total, function(chunk)), None), nothing, chunks)[0]


def chunked(arrays: Any) -> Any:
    rows = len(jax.tree.leaves(arrays)[0])
    chunk = rows if rows <= 2 * _CHUNK else math.gcd(rows, _CHUNK)  # padded sizes have a large power of two
    return jax.tree.map(lambda x: jnp.reshape(x, (rows // chunk, chunk, *x.shape[1:])), arrays)
