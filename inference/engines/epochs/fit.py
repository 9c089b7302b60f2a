"""EM and Gibbs sampling, from a target to the draws that a fit keeps. Each epoch has its own best restart."""

from dataclasses import replace
from typing import Any

import jax
import numpy as np

from ...driver.draws import Arrays, Draws, as_one_draw
from ...driver.driver import Driver, Objective, Schedule
from ...driver.memory import check_memory
from ...driver.runner import Runner
from ...primitives.scalars import learnt, starting_value
from .arrays import from_arrays, to_arrays
from .aspects import AspectEM
from .gibbs import Gibbs, State
from .initialise import starts
from .layout import Batch, batch_of
from .mixtures import MixtureEM, Smoothing
from .sharding import of_one_width, sharding_of
from .target import Target

SHARDED = ("em", "gibbs")  # the methods that run on several devices
_WORKING_COPIES = 6  # of the parameters, in a step
_TABLE = "epochs x clusters x features"


def em(
    target: Target,
    driver: Driver,
    *,
    restarts: int | None = None,
    steps: int = 500,
    tol: float = 1e-5,
    init: Arrays | None = None,
) -> Draws:
    restarts = restarts or (8 if init is None else 1)
    mesh = driver.mesh
    batch = of_one_width(batch_of(target.distinct, every_feature=mesh.spans_processes), mesh)  # slots must be alike
    epochs = len(target.distinct)
    cells = len(batch.owner) + target.aspects * batch.chunks.problem.size
    needed = 4 * target.clusters * (_WORKING_COPIES * cells * restarts + 4 * epochs * target.features)
    with mesh.together():
        check_memory(needed, _TABLE, "restarts or clusters")

    def by_restart(trace: np.ndarray) -> Objective:
        """From the two halves of the restarts, to steps x epochs x restarts."""
        return np.concatenate(trace[:, :, :epochs], -1).astype(float)

    kernel = AspectEM() if target.aspects else MixtureEM()
    runner = driver.runner(kernel, jax.device_put(batch), target.smoothing, sharding_of(batch, mesh))
    states = starts(target, batch, driver.seed, restarts, init)
    run = driver.optimise(runner, states, "EM", steps, tol, lambda traces: by_restart(traces["objective"]))

    best = by_restart(run.traces["objective"])[-1].argmax(1)
    traces = {name: by_restart(x)[:, np.arange(epochs), best] for name, x in run.traces.items()}
    clusters = jax.tree.map(lambda *x: np.concatenate(x, 1), *(x.clusters if target.aspects else x for x in run.states))
    arrays = to_arrays(batch, clusters, best) | {f"epoch_{name}": x[-1] for name, x in traces.items()}
    summed = {name: x.sum(1)[None] for name, x in traces.items()}
    return Draws("em", driver.seed, run.sweeps, 1, summed, driver.marks(1), as_one_draw(arrays), {})


def extended(target: Target, earlier: Draws, later: Draws) -> Draws:
    """Join a refit from `target.first` on to earlier epochs. To those, a new feature is one that they lack."""
    kept = {name: x[:, :, : target.first] for name, x in earlier.thinned.items()}
    new = target.features - kept["log_topics"].shape[-1]
    widened = np.concatenate([kept["log_topics"], np.repeat(kept["log_unseen"][..., None], new, -1)], -1)
    shift = np.log1p(new * np.exp(kept["log_unseen"]))
    kept |= {"log_topics": widened - shift[..., None], "log_unseen": kept["log_unseen"] - shift}
    return replace(
        later,
        traces={name: x + kept[f"epoch_{name}"].sum() for name, x in later.traces.items()},
        thinned={name: np.concatenate([kept[name], x], 2) for name, x in later.thinned.items()},
    )


def gibbs(
    target: Target,
    driver: Driver,
    *,
    chains: int = 2,
    warmup: int = 200,
    draws: int = 200,
    keep: int = 20,
    restarts: int | None = None,
    init: Arrays | None = None,
) -> Draws:
    """Each chain starts from an EM fit of its own."""
    table = len(target.counts) * target.clusters * target.features
    with driver.mesh.together():
        check_memory(4 * table * chains * (2 * min(keep, draws) + _WORKING_COPIES), _TABLE, "keep, chains or clusters")
    starts = [_start(target, driver.for_a_start(chain), restarts, init) for chain in range(chains)]
    return _sample(target, driver, starts, Schedule(0, warmup, draws, keep))


def resume(target: Target, driver: Driver, earlier: Draws, more: int) -> Draws:
    starts = [{name: x[chain] for name, x in earlier.state.items()} for chain in range(earlier.shape[0])]
    return _sample(target, driver, starts, Schedule.after(earlier, more))


def warmed_chain(target: Target, driver: Driver) -> tuple[Runner, State]:
    """The exact kernel, and a state at which EM ended."""
    return _runner(target, target.batch, driver), _state(target, target.batch, _start(target, driver.for_a_start()))


def mode(target: Target, driver: Driver, restarts: int | None = None, init: Arrays | None = None) -> Draws:
    """By EM, and under flat priors if the target's own leave no mode."""
    return em(replace(target, smoothing=target.smoothing or Smoothing(0.0, 1e-6)), driver, restarts=restarts, init=init)


def _start(target: Target, driver: Driver, restarts: int | None = None, init: Arrays | None = None) -> Arrays:
    return {name: x[0, 0] for name, x in mode(target, driver, restarts, init).thinned.items()}


def _state(target: Target, batch: Batch, arrays: Arrays) -> State:
    scalars: Any = {name: arrays[name] if name in arrays else starting_value(x) for name, x in target.priors.items()}
    log_shares: Any = None
    if target.aspects:
        is_real = np.asarray(batch.chunks.copies) > 0
        log_shares = np.zeros((*is_real.shape, 1, target.clusters), np.float32)
        log_shares[is_real, 0] = arrays.get("log_shares", -np.log(target.clusters))
    return jax.device_put(State(scalars, from_arrays(batch, arrays), log_shares))


def _runner(target: Target, batch: Batch, driver: Driver) -> Runner:
    return driver.runner(Gibbs(), jax.device_put(batch), target.priors, sharding_of(batch, driver.mesh))


def _sample(target: Target, driver: Driver, starts: list[Arrays], schedule: Schedule) -> Draws:
    batch = of_one_width(target.batch, driver.mesh)
    states = [_state(target, batch, arrays) for arrays in starts]

    def kept(state: State) -> Arrays:
        arrays = to_arrays(batch, jax.device_get(state.clusters), np.zeros(len(target.counts), int))
        del arrays["log_unseen"]  # every feature has a slot
        return arrays | jax.device_get(learnt(state.scalars, target.priors))

    def saved(state: State) -> Arrays:
        if state.log_shares is None:
            return kept(state)
        return kept(state) | {"log_shares": np.asarray(state.log_shares)[np.asarray(batch.chunks.copies) > 0, 0]}

    return driver.sample(_runner(target, batch, driver), states, schedule, kept, saved)
