"""Gibbs sampling, EM and CVB0, from a target to the draws that a fit keeps."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ...driver.compiling import meanwhile
from ...driver.draws import Arrays, Draws, as_one_draw
from ...driver.driver import Driver, Objective, Schedule
from ...driver.errors import Refused
from ...driver.progress import quietly
from ...driver.runner import CHUNK, Run, Runner
from ...driver.sharding import ShardedKernel
from ...families.adaptive import followed_in_search
from .arrays import from_arrays, labels_from, to_arrays, with_labels
from .cheeseman_stutz import mean_parameters
from .cvb import CVB, is_topic_model
from .em import EM
from .gibbs import Gibbs
from .initialise import Init, Start
from .sharding import for_the_first_process, sharding_of
from .size import affordable_doublings, can_keep_all, check_draws, draws_to_keep
from .state import MixtureState, Parameters
from .target import Target

SHARDED = ("gibbs", "em")  # the methods that run on several devices
_FIRST_DRAWS = 200


def gibbs(
    target: Target,
    driver: Driver,
    *,
    chains: int = 2,
    warmup: int = 200,
    draws: int | None = None,
    keep: int | None = None,
    restarts: int = 1,
    init: Init = None,
) -> Draws:
    """The search takes three fifths of the warm-up, and the exact kernel makes the rest and all the draws.

    Without a number of `draws`, they double until they settle or the budget ends.
    """
    mesh = driver.mesh
    tables = target.mixture, target.data.values, target.sizes
    # The draws that a run does not keep can be made again, for whoever wants them all.
    saves_first = not mesh.devices and target.structure.mask != "once"
    is_keep_given = keep is not None
    keep = keep or mesh.largest([draws_to_keep(*tables, chains)])[0]
    # Other processes would stop at other sweeps.
    doublings = 0 if draws or mesh.spans_processes else affordable_doublings(*tables, _FIRST_DRAWS)
    draws = draws or _FIRST_DRAWS
    check_draws(*tables, chains, min(keep, draws))
    sharding = sharding_of(target, mesh, Gibbs)

    rounds = min(_rounds(target), warmup // 25)
    start = Start(target, driver.seed, driver.report, min(warmup // max(5 * rounds, 1), 40))
    meanwhile(partial(start.gibbs.prepare, chains))
    states = start.adopt(start.states(init, chains, restarts, rounds))
    if mesh.spans_processes:
        states = [for_the_first_process(target, mesh, state, start.gibbs.init(1)[0]) for state in states]
    schedule = Schedule(mesh.largest([start.done])[0], warmup - 3 * rounds * start.sweeps, draws, keep, doublings)
    found = _sample(target, driver, states, schedule, sharding, saves_first and can_keep_all(*tables, chains, draws))
    marks = {"shared_start": not start.are_apart, "keep_given": is_keep_given}
    return replace(found, means=found.means | {name: np.ones(chains) for name, holds in marks.items() if holds})


def resume(target: Target, driver: Driver, earlier: Draws, more: int) -> Draws:
    """A sweep begins by drawing every label, so the parameters are all the state that it needs, but for one mask."""
    states = []
    for chain, state in enumerate(Start(target, driver.seed, quietly).gibbs.init(earlier.shape[0])):
        parameters = from_arrays(target, {name: x[chain] for name, x in earlier.state.items()}, state.parameters)
        if target.structure.mask == "once":
            state = state._replace(
                labels=labels_from(target, {name: x[chain, -1] for name, x in earlier.thinned.items()})
            )
        states.append(state._replace(parameters=parameters))
    return _sample(target, driver, states, Schedule.after(earlier, more))


def with_every_draw(target: Target, driver: Driver, draws: Draws) -> Draws:
    """The same run again, with nothing thinned, if its start is known and the draws are small."""
    chains, length = draws.shape
    is_small = can_keep_all(target.mixture, target.data.values, target.sizes, chains, length)
    if not (draws.first and is_small) or draws.thinned["log_weights"].shape[1] == length:
        return draws
    return resume(target, driver, replace(draws, sweeps=draws.sweeps - length, keep=length, state=draws.first), length)


def warmed_chain(target: Target, driver: Driver) -> tuple[Runner, MixtureState]:
    """The exact kernel, and a state at which warm-up's search ended."""
    start = Start(target, driver.seed, driver.report)
    return start.gibbs, start.adopt(start.states(None, 1, 1, _rounds(target)))[0]


def em(
    target: Target,
    driver: Driver,
    *,
    restarts: int | None = None,
    steps: int = 100,
    tol: float = 1e-5,
    init: Init = None,
) -> Draws:
    """EM cannot change the number of clusters, so a nonparametric model starts from the search."""
    start = Start(target, driver.seed, driver.report)
    searched = target.structure.layers[0].prior == "sticks" and init is None
    states = start.states(init, restarts or (4 if init is None else 1), 1, _rounds(target) * searched)
    if searched or followed_in_search(target.hyper.priors):
        learnt = start.gibbs.run(start.adopt(states), start.done, 2 * CHUNK, "")
        # The restarts' objectives can be compared only under the same hyperparameters.
        scalars = learnt.states[learnt.traces["log_likelihood"][:, -1].argmax()].parameters.scalars
        kept = learnt.states if searched else states
        states = [x._replace(parameters=x.parameters._replace(scalars=scalars)) for x in kept]
    starts = []
    for state in states:
        mean = mean_parameters(target.mixture, target.data, state, target.is_fixed)
        weights = state.parameters.weights[0]._replace(log_rows=mean.weights[0].log_rows)
        starts.append(mean._replace(weights={0: weights}))
    runner = driver.runner(EM(target.mixture), target.data, target.hyper, sharding_of(target, driver.mesh, EM))
    run = driver.optimise(runner, starts, "EM", steps, tol, _objective)
    return _best(target, driver, "em", run, lambda parameters: parameters)


def cvb(
    target: Target, driver: Driver, *, restarts: int = 1, steps: int = 100, tol: float = 1e-5, init: Init = None
) -> Draws:
    if not is_topic_model(target.mixture):
        raise Refused("method='cvb' needs tokens with categorical components; use method='gibbs'")
    start = Start(target, driver.seed, driver.report)
    searched = init is None or target.structure.layers[0].prior == "sticks"
    states = start.states(init, restarts, 1, _rounds(target) * searched)
    run = driver.optimise(start.cvb, start.shares(states, CHUNK), "CVB", steps, tol, _objective)
    return _best(target, driver, "cvb", run, lambda x: CVB(target.mixture).estimate(x, start.cvb.data, target.hyper))


def _rounds(target: Target) -> int:
    """Of warm-up's search."""
    return 3 + len(target.structure.reported)


def _sample(
    target: Target,
    driver: Driver,
    states: list[MixtureState],
    schedule: Schedule,
    sharding: ShardedKernel | None = None,
    saves_first: bool = False,
) -> Draws:
    runner = driver.runner(Gibbs(target.mixture), target.data, target.hyper, sharding)
    kept = partial(with_labels, target)
    draws = driver.sample(runner, states, schedule, kept, lambda x: to_arrays(target, x.parameters), saves_first)
    return replace(draws, traces=_in_data_units(target, driver, draws.traces))


def _objective(traces: Arrays) -> Objective:
    return traces.get("objective", traces["log_likelihood"]).T


def _best(target: Target, driver: Driver, method: str, run: Run, estimate: Callable[[Any], Parameters]) -> Draws:
    best = int(_objective(run.traces)[-1].argmax())
    traces = _in_data_units(target, driver, {name: x[best, None] for name, x in run.traces.items()})
    thinned = as_one_draw(to_arrays(target, estimate(run.states[best])))
    return Draws(method, driver.seed, run.sweeps, 1, traces, driver.marks(1), thinned, {})


def _in_data_units(target: Target, driver: Driver, traces: Arrays) -> Arrays:
    shift = sum(driver.mesh.gathered(target.log_jacobian))
    return traces | {
        name: x.astype(float) + shift for name, x in traces.items() if name in ("log_likelihood", "objective")
    }
