"""Sampling and optimisation, for every engine: when to stop, what to keep, checkpoints and Ctrl-C."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import jax
import numpy as np
from jaxtyping import Float

from .checkpoint import Checkpoint
from .draws import Arrays, Draws, stacked
from .mesh import Mesh
from .progress import Report, can_stop_early, quietly
from .runner import CHUNK, Fields, Partial, Run, Runner, joined, kept_sweeps
from .sharding import ShardedKernel

_HOPELESS = 50  # steps that a restart would need, at its pace, to catch up with the best

Objective = Float[np.ndarray, "step *problem restart"]


class Schedule(NamedTuple):
    first: int  # the number of the first sweep, from which its key comes
    warmup: int
    draws: int
    keep: int
    doublings: int = 0  # how often draws that have not settled may give way to twice as many

    @classmethod
    def after(cls, earlier: Draws, more: int) -> Self:
        return cls(earlier.sweeps, 0, more, earlier.keep)


@dataclass(frozen=True)
class Driver:
    """How a fit is run, apart from what is fitted."""

    seed: int
    report: Report = quietly
    checkpoint: Checkpoint | None = None
    mesh: Mesh = field(default_factory=Mesh)
    on_interrupt: Callable[[str], None] | None = None  # told that Ctrl-C cut the fit short; without it, that raises
    is_settled: Callable[[Draws], bool] | None = None

    def runner(self, kernel: Any, data: Any, hyper: Any, sharding: ShardedKernel | None = None) -> Runner:
        return Runner(kernel, data, hyper, self.seed, self.report, sharding)

    def for_a_start(self, offset: int = 0) -> Self:
        """For a run whose result only starts another, and so is worth nothing when cut short."""
        return replace(self, seed=(self.seed + offset) % 2**32, checkpoint=None, on_interrupt=None)

    def sample(
        self,
        runner: Runner,
        states: Sequence[Any],
        schedule: Schedule,
        kept: Callable[[Any], Arrays],
        saved: Callable[[Any], Arrays],
        saves_first: bool = False,
    ) -> Draws:
        """Warm up, then draw. `kept` gives the arrays of each thinned state, and `saved` those of the last.

        Draws that have not settled count as more warm-up, as far as the schedule allows.
        """
        first, warmup, draws, _, doublings = schedule
        now = self._resumed(runner, states, schedule)
        if now.done < warmup:
            for now in runner.chunks(now, first, warmup, "Warming up"):  # noqa: B020
                self._offer(runner, now._replace(traces=[], sums={}))
            now = runner.whole(now._replace(traces=[], sums={}))
        found = None
        for turn in range(doublings + 1):
            stage = schedule._replace(warmup=warmup + draws * (2**turn - 1), draws=draws * 2**turn)
            if now.done > stage.warmup + stage.draws:  # a checkpoint is further on
                continue
            before = stacked(map(saved, now.states)) if saves_first and now.done == stage.warmup else {}
            earlier = found
            found, states = self._drawn(runner, now, stage, kept, saved, earlier)
            found = found if found is earlier else replace(found, first=before)
            is_cut_short = found.sweeps < first + stage.warmup + stage.draws
            if is_cut_short or turn == doublings or self.is_settled is None or self.is_settled(found):
                break
            now = Partial(stage.warmup + stage.draws, list(states), [], {}, [])
        assert found is not None
        return found

    def _drawn(
        self,
        runner: Runner,
        now: Partial,
        schedule: Schedule,
        kept: Callable[[Any], Arrays],
        saved: Callable[[Any], Arrays],
        earlier: Draws | None,
    ) -> tuple[Draws, list[Any]]:
        """With the last states. After Ctrl-C the `earlier` draws serve, if they are more."""
        first, warmup, draws, keep, _ = schedule
        now = now._replace(done=now.done - warmup)
        try:
            for now in runner.chunks(now, first + warmup, draws, "Sampling", keep, kept):  # noqa: B020
                self._offer(runner, now._replace(done=warmup + now.done), now.done == draws, is_a_fit=True)
        except KeyboardInterrupt as interrupt:
            done = max(now.done, earlier.shape[1] if earlier else 0)
            self._stop(interrupt, done, f"interrupted after {done} of {draws} draws; the fit has those, and can resume")
            if earlier and done > now.done:
                return earlier, now.states
            if now.done not in kept_sweeps(draws, keep):
                now = now._replace(thinned=[*now.thinned, runner.kept(now.states, kept)])
        run = runner.finished(now)
        means = run.means | self.marks(len(run.states))
        last = stacked(map(saved, run.states))
        sweeps = first + warmup + run.sweeps
        return Draws("gibbs", self.seed, sweeps, keep, run.traces, means, run.thinned, last), run.states

    def optimise(
        self,
        runner: Runner,
        states: Sequence[Any],
        stage: str,
        steps: int,
        tol: float,
        objective: Callable[[Arrays], Objective],
        drawn: Fields = (),
    ) -> Run:
        """Step the restarts until each has converged or fallen hopelessly behind. `objective` reads the traces.

        A stochastic EM names the fields that it has `drawn`. The last chunk's draws of those are kept.
        """
        now = self._resumed(runner, states, (steps, tol), states)
        quiet = replace(runner, report=quietly)
        self.report(stage, now.done, steps)
        try:
            while now.done < steps and not (now.done and _converged(objective(joined(now.traces)), tol, bool(drawn))):
                count = min(CHUNK, steps - now.done)
                run = quiet.run(now.states, now.done, count, stage, count * bool(drawn), drawn)
                now = Partial(now.done + count, run.states, [*now.traces, run.traces], run.means, [run.thinned])
                self._offer(runner, now, is_a_fit=True)
                self.report(stage, now.done, steps)
            self._offer(runner, now, is_last=True)
        except KeyboardInterrupt as interrupt:
            message = f"interrupted after {now.done} of {steps} steps; the fit is the estimate so far"
            self._stop(interrupt, now.done, message)
        return Run(now.states, joined(now.traces), now.sums, joined(now.thinned), now.done)

    def marks(self, chains: int) -> Arrays:
        """That the draws are one process's part of a fit, and whose."""
        marks = {"processes": jax.process_count(), "process": jax.process_index()}
        return {name: np.full(chains, x) for name, x in marks.items()} if self.mesh.spans_processes else {}

    def _resumed(self, runner: Runner, states: Sequence[Any], settings: tuple[Any, ...], *inputs: Any) -> Partial:
        begun = Partial(0, list(states), [], {}, [])
        if self.checkpoint is None:
            return begun
        return self.checkpoint.resumed(
            (runner.kernel, self.seed, *settings), (runner.data, runner.hyper, *inputs), begun
        )

    def _offer(self, runner: Runner, now: Partial, is_last: bool = False, is_a_fit: bool = False) -> None:
        if is_a_fit and self.on_interrupt and not is_last:
            can_stop_early.set()
        elif is_last:
            can_stop_early.clear()
        if self.checkpoint is not None:
            self.checkpoint.offer(lambda: runner.whole(now), is_last)

    def _stop(self, interrupt: KeyboardInterrupt, done: int, message: str) -> None:
        """Other processes would stop at other sweeps, so their fit cannot be cut short."""
        if not done or self.on_interrupt is None or self.mesh.spans_processes:
            raise interrupt
        self.on_interrupt(message)


def _converged(objective: Objective, tol: float, is_noisy: bool) -> bool:
    """A restart has converged when a step changes its objective by less than `tol` x (1 + the objective's size)."""
    objective = objective.astype(float)
    if not is_noisy:
        level = objective[-1]
        pace = np.ptp(objective[-3:], axis=0) / 2
    elif len(objective) < 2 * CHUNK:
        return False
    else:
        level = objective[-CHUNK:].mean(0)
        pace = np.maximum(level - objective[-2 * CHUNK : -CHUNK].mean(0), 0) / CHUNK
    behind = level.max(-1, keepdims=True) - level
    return bool(np.all((pace < tol * (1 + np.abs(level))) | (_HOPELESS * pace < behind)))
