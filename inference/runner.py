"""The one loop that drives every kernel: chains, chunks, what is kept, and progress."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from threading import Event
from typing import Any, NamedTuple, Protocol

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, ArrayLike, Float, PRNGKeyArray
from rich.console import Console
from rich.progress import Progress

from . import devices
from .compiling import compiled
from .scalars import in_fixed_order

CHUNK = 10  # sweeps between returns to the host

Report = Callable[[str, int, int], None]  # stage, sweeps done, sweeps in the stage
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


def _quietly(stage: str, done: int, total: int) -> None:
    """Report nothing."""


@dataclass(frozen=True)
class Runner:
    """Runs chains of one kernel. A sweep's key is folded from (seed, chain, sweep), so a run can resume exactly."""

    kernel: Kernel
    data: Any
    hyper: Any
    seed: int
    report: Report = _quietly
    # On a CPU, small sweeps use one core each, so threads beat one batched program. An accelerator wants the batch.
    batched: bool = field(default_factory=devices.on_accelerator)
    _has_run: Event = field(default_factory=Event, init=False, compare=False)

    def init(self, chains: int) -> list[Any]:
        hyper = in_fixed_order(self.hyper)
        return [_init(self.kernel, np.uint32(self.seed), chain, self.data, hyper) for chain in range(chains)]

    def run(
        self, states: Sequence[Any], first: int, sweeps: int, stage: str, keep: int = 0, fields: Fields = ()
    ) -> Run:
        """Make sweeps `first`, `first` + 1, ... and keep `fields` of `keep` evenly spaced states, the last included."""
        chosen = fields if callable(fields) else lambda state: {name: getattr(state, name) for name in fields}
        keep = min(keep, sweeps)
        kept_at = {sweeps * (i + 1) // keep for i in range(keep)}
        states, done = list(states), 0
        traces: list[dict[str, np.ndarray]] = []
        thinned: list[dict[str, np.ndarray]] = []
        sums: dict[str, np.ndarray] = {}
        self.report(stage, 0, sweeps)
        while done < sweeps:
            count = min(CHUNK, min((at for at in kept_at if at > done), default=sweeps) - done)
            states, (traced, summed) = self._advance(states, first + done, count)
            done += count
            traces.append({name: np.asarray(values)[:, :count] for name, values in traced.items()})
            sums = {name: sums.get(name, 0.0) + np.asarray(values, np.float64) for name, values in summed.items()}
            for name, values in (traces[-1] | sums).items():
                if not np.isfinite(values).all():
                    raise FloatingPointError(f"{name} is not finite by sweep {first + done}; are the priors extreme?")
            if done in kept_at:
                thinned.append(jax.tree.map(lambda *x: np.stack(x)[:, None], *map(chosen, states)))
            self.report(stage, done, sweeps)
        return Run(states, _joined(traces), {name: total / sweeps for name, total in sums.items()}, _joined(thinned))

    def _advance(self, states: list[Any], first: int, count: int) -> tuple[list[Any], Info]:
        seed, chains, hyper = np.uint32(self.seed), range(len(states)), in_fixed_order(self.hyper)
        if self.batched and len(states) > 1:
            states, info = _batch(self.kernel, seed, states, self.data, hyper, first, count)
            return states, jax.device_get(info)

        def advance(chain: int) -> tuple[Any, Info]:
            state, info = _chunk(self.kernel, seed, chain, states[chain], self.data, hyper, first, count)
            return state, jax.device_get(info)

        if not self._has_run.is_set():
            # With no sweeps to make, this only compiles, which the threads would otherwise each do.
            _chunk(self.kernel, seed, 0, states[0], self.data, hyper, first, 0)
            self._has_run.set()
        with ThreadPoolExecutor(os.cpu_count()) as threads:
            results = list(threads.map(advance, chains))
        return [state for state, _ in results], jax.tree.map(lambda *x: np.stack(x), *(info for _, info in results))


@contextmanager
def progress_bar(wanted: bool | Report = True) -> Iterator[Report]:
    """A bar on standard error, if that is a terminal or a notebook. Or the user's own report."""
    if callable(wanted):
        yield wanted
        return
    console = Console(stderr=True)
    if not (wanted and (console.is_terminal or console.is_jupyter)):
        yield _quietly
        return
    with Progress(console=console, transient=True) as bar:
        task = bar.add_task("Preparing", total=None)

        def report(stage: str, done: int, total: int) -> None:
            if done == 0:
                bar.reset(task, description=stage, total=total)
            bar.update(task, completed=done, refresh=console.is_jupyter)

        yield report


def _key(seed: ArrayLike, chain: ArrayLike, sweep: ArrayLike) -> PRNGKeyArray:
    return jax.random.fold_in(jax.random.fold_in(jax.random.key(seed), chain), sweep)


@compiled(0)
def _init(kernel: Kernel, seed: ArrayLike, chain: ArrayLike, data: Any, hyper: Any) -> Any:
    return kernel.init(_key(seed, chain, 0), data, hyper)


def _scan(
    kernel: Kernel, seed: ArrayLike, chain: ArrayLike, state: Any, data: Any, hyper: Any, first: int, count: int
) -> tuple[Any, Info]:
    """Scan `count` sweeps. The rest of the chunk idles, so one compilation serves every count."""
    step = jax.jit(lambda key, state: kernel.step(key, state, data, hyper))  # traced once, for its shapes and the scan
    shapes = step.eval_shape(_key(seed, chain, 0), state)[1]
    nothing = jax.tree.map(lambda leaf: jnp.zeros(leaf.shape, leaf.dtype), shapes)

    def sweep(carry: tuple[Any, dict[str, Array]], i: Array) -> tuple[tuple[Any, dict[str, Array]], dict[str, Array]]:
        state, sums = carry
        key = _key(seed, chain, first + i + 1)
        state, info = lax.cond(i < count, lambda: step(key, state), lambda: (state, nothing))
        return (state, jax.tree.map(jnp.add, sums, info.averaged)), info.traced

    (state, sums), traced = lax.scan(sweep, (state, nothing.averaged), jnp.arange(CHUNK))
    return state, Info(traced, sums)


_chunk = compiled(0)(_scan)


@compiled(0)
def _batch(kernel: Kernel, seed: ArrayLike, states: list[Any], *shared: Any) -> tuple[list[Any], Info]:
    stacked = jax.tree.map(lambda *leaves: jnp.stack(leaves), *states)
    stacked, info = jax.vmap(lambda c, state: _scan(kernel, seed, c, state, *shared))(jnp.arange(len(states)), stacked)
    return [jax.tree.map(lambda leaf, c=c: leaf[c], stacked) for c in range(len(states))], info


def _joined(chunks: list[dict[str, np.ndarray]]) -> dict[str, np.ndarray]:
    return {name: np.concatenate([chunk[name] for chunk in chunks], axis=1) for name in chunks[0]} if chunks else {}
