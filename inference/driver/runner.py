"""The loop that steps every kernel: its chains, in chunks of sweeps, on one device or several."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, ArrayLike, Float, PRNGKeyArray, UInt32

from ..primitives import devices
from ..primitives.keys import key_of, roots
from .compiling import compiled
from .progress import Report, quietly
from .sharding import ShardedKernel

CHUNK = 10  # sweeps between returns to the host
_USUAL_SWEEPS = 2000  # in a fit, over its chains; the compiler counts a chunk as one
_MANY_POINTS = 7_000_000
_LARGE_STATE = 500_000_000  # bytes

Fields = Sequence[str] | Callable[[Any], dict[str, Any]]  # of a state: their names, or a function that picks them


class Info(NamedTuple):
    """What a sweep reports."""

    traced: dict[str, Array]  # small, and kept from every sweep
    averaged: dict[str, Array]  # large, and kept as running means


class Kernel(Protocol):
    """A hashable value that holds the static structure. Data and hyperparameters are traced."""

    def init(self, key: PRNGKeyArray, data: Any, hyper: Any) -> Any: ...

    def step(self, key: PRNGKeyArray, state: Any, data: Any, hyper: Any) -> tuple[Any, Info]: ...


class Run(NamedTuple):
    states: list[Any]  # the last of each chain
    traces: dict[str, Float[np.ndarray, "chain draw ..."]]
    means: dict[str, Float[np.ndarray, "chain ..."]]
    thinned: dict[str, np.ndarray]  # chain x draw x ...
    sweeps: int  # fewer than were asked for, after Ctrl-C


class Partial(NamedTuple):
    """A run so far."""

    done: int
    states: list[Any]
    traces: list[dict[str, np.ndarray]]
    sums: dict[str, np.ndarray]
    thinned: list[dict[str, np.ndarray]]


@dataclass(frozen=True)
class Runner:
    """Runs chains of one kernel. A sweep's key is hashed from (seed, chain, sweep), so a run can resume exactly."""

    kernel: Kernel
    data: Any
    hyper: Any
    seed: int
    report: Report = quietly
    sharding: ShardedKernel | None = None
    # On a CPU, small sweeps use one core each, so threads beat one batched program. An accelerator wants the batch.
    batched: bool = field(default_factory=devices.on_accelerator)
    roots: Callable[[int, int, range], np.ndarray] = roots

    def init(self, chains: int) -> list[Any]:
        firsts = (self.roots(self.seed, chain, range(CHUNK))[0] for chain in range(chains))
        return [_init(self.kernel, words, self.data, self.hyper) for words in firsts]

    def prepare(self, chains: int) -> None:
        """Compile the sweep, by making none."""
        self._advance(self.init(1) * (chains if self.batched else 1), 0, 0)

    def run(
        self, states: Sequence[Any], first: int, sweeps: int, stage: str, keep: int = 0, fields: Fields = ()
    ) -> Run:
        """Make sweeps `first`, `first` + 1, ... and keep `fields` of `keep` evenly spaced states, the last included."""
        now = Partial(0, list(states), [], {}, [])
        for now in self.chunks(now, first, sweeps, stage, keep, fields):  # noqa: B007, B020
            pass
        return self.finished(now)

    def chunks(
        self, now: Partial, first: int, sweeps: int, stage: str, keep: int = 0, fields: Fields = ()
    ) -> Iterator[Partial]:
        """Go on from `now` until it has so many `sweeps`, and give the run so far after each chunk."""
        done, states, traces, sums, thinned = now
        kept_at = kept_sweeps(sweeps, keep)
        del now  # or it would hold its states for the whole run
        states = list(map(self.sharding.out, states)) if self.sharding else states
        self.report(stage, done, sweeps)
        while done < sweeps:
            count = min(CHUNK, min((at for at in kept_at if at > done), default=sweeps) - done)
            states, (traced, summed) = self._advance(states, first + done, count)
            done += count
            traces = [*traces, {name: np.asarray(values)[:, :count] for name, values in traced.items()}]
            sums = {name: sums.get(name, 0.0) + np.asarray(values, np.float64) for name, values in summed.items()}
            for name, values in (traces[-1] | sums).items():
                if not np.isfinite(values).all():
                    raise FloatingPointError(f"{name} is not finite by sweep {first + done}; are the priors extreme?")
            thinned = [*thinned, self.kept(states, fields)] if done in kept_at else thinned
            yield Partial(done, states, traces, sums, thinned)
            self.report(stage, done, sweeps)

    def kept(self, states: list[Any], fields: Fields) -> dict[str, np.ndarray]:
        chosen = fields if callable(fields) else lambda state: {name: getattr(state, name) for name in fields}
        return jax.tree.map(lambda *x: np.stack(x)[:, None], *(chosen(self._back(state)) for state in states))

    def finished(self, now: Partial) -> Run:
        means = {name: total / now.done for name, total in now.sums.items()}
        return Run(self.whole(now).states, joined(now.traces), means, joined(now.thinned), now.done)

    def whole(self, now: Partial) -> Partial:
        """With sharded states gathered."""
        return now._replace(states=list(map(self._back, now.states)))

    def _back(self, state: Any) -> Any:
        return self.sharding.back(state) if self.sharding and self.sharding.holds(state) else state

    def _advance(self, states: list[Any], first: int, count: int) -> tuple[list[Any], Info]:
        chains = range(len(states))
        words = np.array([self.roots(self.seed, chain, range(first + 1, first + 1 + CHUNK)) for chain in chains])
        if self.batched and len(states) > 1 and not self.sharding:
            states, info = _batch(self.kernel, words, states, self.data, self.hyper, count)
            return states, jax.device_get(info)
        kernel, data = self.sharding.around(self.kernel) if self.sharding else (self.kernel, self.data)

        def advance(chain: int) -> tuple[Any, Info]:
            state, info = _chunk(kernel, words[chain], states[chain], data, self.hyper, count)
            return state, jax.device_get(info._replace(averaged=self._back(info.averaged)))

        # Sums across devices must come in one order. A large sweep has work for several cores, and needs much memory.
        if self.sharding or len(states) == 1 or _is_large(states[0]):
            results = list(map(advance, chains))
        else:
            _chunk.prepare(kernel, words[0], states[0], data, self.hyper, count)  # here, where Ctrl-C is heard
            results = devices.in_threads(advance, chains)
        return [state for state, _ in results], jax.tree.map(lambda *x: np.stack(x), *(info for _, info in results))


def _is_large(state: Any) -> bool:
    """A sweep's working arrays follow the number of points, and are many times the size of their labels."""
    arrays = [leaf for leaf in jax.tree.leaves(state) if np.ndim(leaf)]
    return any(len(x) > _MANY_POINTS for x in arrays) or sum(x.nbytes for x in arrays) > _LARGE_STATE


def kept_sweeps(sweeps: int, keep: int) -> set[int]:
    return {sweeps * (i + 1) // min(keep, sweeps) for i in range(min(keep, sweeps))}


@compiled(0)
def _init(kernel: Kernel, words: UInt32[ArrayLike, "2"], data: Any, hyper: Any) -> Any:
    return kernel.init(key_of(words), data, hyper)


def _scan(
    kernel: Kernel, words: UInt32[ArrayLike, "sweep 2"], state: Any, data: Any, hyper: Any, count: int
) -> tuple[Any, Info]:
    """Make `count` sweeps. The rest of the chunk's traces stay 0, so one compilation serves every count."""
    keys = key_of(words)
    step = jax.jit(lambda key, state: kernel.step(key, state, data, hyper))  # traced once, for its shapes and the loop
    traced, averaged = step.eval_shape(keys[0], state)[1]

    def sweep(i: Array, carry: tuple[Any, Info]) -> tuple[Any, Info]:
        state, so_far = carry
        state, info = step(keys[i], state)
        traces = jax.tree.map(
            lambda trace, x: lax.dynamic_update_index_in_dim(trace, x, i, 0), so_far.traced, info.traced
        )
        return state, Info(traces, jax.tree.map(jnp.add, so_far.averaged, info.averaged))

    traced = jax.tree.map(lambda leaf: jnp.zeros((CHUNK, *leaf.shape), leaf.dtype), traced)
    return lax.fori_loop(0, count, sweep, (state, Info(traced, jax.tree.map(jnp.zeros_like, averaged))))


_chunk = compiled(0, calls=_USUAL_SWEEPS)(_scan)


@compiled(0, calls=_USUAL_SWEEPS)
def _batch(
    kernel: Kernel, words: UInt32[ArrayLike, "chain sweep 2"], states: list[Any], *shared: Any
) -> tuple[list[Any], Info]:
    stacked = jax.tree.map(lambda *leaves: jnp.stack(leaves), *states)
    stacked, info = jax.vmap(lambda seeds, state: _scan(kernel, seeds, state, *shared))(words, stacked)
    return [jax.tree.map(lambda leaf, c=c: leaf[c], stacked) for c in range(len(states))], info


def joined(chunks: list[dict[str, np.ndarray]]) -> dict[str, np.ndarray]:
    """End to end, along the draws."""
    return {name: np.concatenate([chunk[name] for chunk in chunks], axis=1) for name in chunks[0]} if chunks else {}
