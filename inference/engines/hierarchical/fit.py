"""Gibbs sampling, EM and CVB0, from a target to the draws that a fit keeps."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache, partial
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
from .lengths import lengths_of, rounds_of
from .sharding import for_the_first_process, sharding_of, sharding_of_cells, with_room_for_gaps
from .size import can_keep_all, check_draws, draws_to_keep
from .state import MixtureState, Parameters
from .target import Target

SHARDED = ("gibbs", "em", "cvb")  # the methods that run on several devices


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
    lengths = lengths_of(target, warmup, draws, mesh.spans_processes)
    check_draws(*tables, chains, min(keep, lengths.draws))
    sharding = sharding_of(target, mesh, Gibbs)

    start = Start(target, driver.seed, driver.report, lengths.settling)
    meanwhile(partial(start.gibbs.prepare, chains))
    states = start.adopt(start.states(init, chains, restarts, lengths.rounds))
    if mesh.spans_processes:
        states = [for_the_first_process(target, mesh, state, start.gibbs.init(1)[0]) for state in states]
    schedule = Schedule(mesh.largest([start.done])[0], lengths.exact_warmup, lengths.draws, keep, lengths.doublings)
    saves_first &= can_keep_all(*tables, chains, lengths.draws)
    marks = {"shared_start": not start.are_apart, "keep_given": is_keep_given}
    return _sample(target, driver, states, schedule, sharding, saves_first, [name for name in marks if marks[name]])


def resume(target: Target, driver: Driver, earlier: Draws, more: int) -> Draws:
    """A sweep begins by drawing every label, so the parameters are all the state that it needs, but for one mask."""
    states = []
    for chain, state in enumerate(Start(target, driver.seed, quietly).gibbs.init(earlier.shape[0])):
        parameters = from_arrays(target, {name: x[chain] for name, x in earlier.state.items()}, state.parameters)
        if target.structure.mask == "once":
            state = state._replace(
                labels=labels_from(target, {name: x[chain, -1] for name, x in earlier.thinned.items()})
            )
        states.append(with_room_for_gaps(target, driver.mesh, state._replace(parameters=parameters)))
    return _sample(target, driver, states, Schedule.after(earlier, more), sharding_of(target, driver.mesh, Gibbs))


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
    return start.gibbs, start.adopt(start.states(None, 1, 1, rounds_of(target)))[0]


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
    states = start.states(init, restarts or (4 if init is None else 1), 1, rounds_of(target) * searched)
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
    if driver.mesh.spans_processes:
        raise Refused("method='cvb' spreads over the devices of one process; across processes use method='gibbs'")
    start = Start(target, driver.seed, driver.report)
    sharding = sharding_of_cells(target, driver.mesh, start.cvb.data)
    searched = init is None or target.structure.layers[0].prior == "sticks"
    states = start.states(init, restarts, 1, rounds_of(target) * searched)
    runner = replace(start.cvb, sharding=sharding)
    run = driver.optimise(runner, start.shares(states, CHUNK), "CVB", steps, tol, _objective)
    return _best(target, driver, "cvb", run, lambda x: CVB(target.mixture).estimate(x, start.cvb.data, target.hyper))


def _sample(
    target: Target,
    driver: Driver,
    states: list[MixtureState],
    schedule: Schedule,
    sharding: ShardedKernel | None = None,
    saves_first: bool = False,
    marks: Sequence[str] = (),
) -> Draws:
    @lru_cache(1)  # the stopping rule sees the very draws that are returned, so what it works out can be kept
    def finished(draws: Draws) -> Draws:
        means = draws.means | {name: np.ones(len(states)) for name in marks}
        return replace(draws, traces=_in_data_units(target, driver, draws.traces), means=means)

    is_settled = driver.is_settled
    judging = replace(driver, is_settled=is_settled and (lambda draws: is_settled(finished(draws))))
    runner = driver.runner(Gibbs(target.mixture), target.data, target.hyper, sharding)
    kept = partial(with_labels, target)
    return finished(
        judging.sample(runner, states, schedule, kept, lambda x: to_arrays(target, x.parameters), saves_first)
    )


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
