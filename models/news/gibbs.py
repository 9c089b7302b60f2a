"""A Gibbs fit of the news model: search for the categories, warm up, then draw from the exact kernel."""

from dataclasses import replace
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Bool, Int

from stickzoo.data import InputError
from stickzoo.inference import (
    NEVER,
    Corpus,
    FreshStories,
    Hyper,
    Report,
    Runner,
    Spread,
    State,
    bucket,
    quietly,
    transcript_parts,
)

from ..kernel import Sweep
from ..mesh import Devices
from ..priors import whole
from ..results import Arrays, Draws
from .plan import MOST_CELLS, Plan

SEARCH = 20  # sweeps
_IRREGULAR = 2.5  # a length_shape; 1 is the geometric law

LABELS = ("boundary", "category", "story")
_BY_SENTENCE = (*LABELS, "passage", "category_probability")
_BY_TOKEN = ("log_subject", "log_story")  # in the order of transcript, word and position
_BY_WORD = ("base", "log_base", "log_background")


def sample(
    plan: Plan,
    nested: Plan | None,
    seed: int,
    report: Report,
    *,
    chains: int = 2,
    restarts: int | None = None,
    warmup: int | None = None,
    draws: int | None = None,
    keep: int = 20,
    devices: Devices | None = None,
) -> tuple[Plan, Draws]:
    """Also returns the plan with the sizes that warm-up chose, or the `nested` one if it found sub-topics."""
    chains, keep = whole("chains", chains, 1), whole("keep", keep, 1)
    # Small data gets more sweeps, which it needs, and which cost little.
    usual = min(max(500_000 // (len(plan.text.transcript) * (1 if plan.known_counts is None else 4)), 100), 400)
    usual = devices.largest([usual])[0] if devices else usual
    draws = usual if draws is None else whole("draws", draws, 1)
    warmup = None if warmup is None else whole("warmup", warmup, 0)
    restarts = min(plan.categories, 2) if restarts is None else whole("restarts", restarts, 1)

    plan, states, done = _search(
        plan, nested, chains, restarts, SEARCH if warmup is None else min(SEARCH, warmup), seed, report
    )
    if warmup is None:
        warmup = 100 if plan.recurring or plan.subtopics else max(usual // 4, 40)
    corpus, slots = plan.lay_out()
    if plan.recurring:
        plan, states = _let_stories_recur(plan, corpus, slots, states)
    runner = _runner(plan, corpus, seed, report)
    if devices is not None:
        parts = transcript_parts(
            corpus, slots, plan.text, plan.max_length, devices.parts(len(plan.text.lengths)), devices.largest
        )
        kernel = plan.fresh_kernel()
        assert isinstance(kernel, FreshStories)
        done, counts = devices.largest([done, kernel.counts])
        runner = replace(runner, spread=Spread(devices.all, parts, replace(kernel, counts=counts)))
    found = _draw(plan, runner, slots, states, done, max(warmup - SEARCH, 0), draws, keep)
    marks = {"processes": np.full(chains, jax.process_count())} if devices and devices.span_processes else {}
    return plan, replace(found, means=found.means | marks)


def resume(plan: Plan, earlier: Draws, more: int, report: Report) -> Draws:
    corpus, slots = plan.lay_out()
    states = [
        _restore({name: x[c] for name, x in earlier.state.items()}, corpus, slots) for c in range(earlier.shape[0])
    ]
    return _draw(
        plan, _runner(plan, corpus, earlier.seed, report), slots, states, earlier.sweeps, 0, more, earlier.keep
    )


def as_kernel(plan: Plan, like: dict[str, Any], seed: int) -> Sweep:
    """Its draws have the shapes of `like`."""
    plan, states, _ = _search(plan, None, 1, min(plan.categories, 2), SEARCH, seed, quietly)
    corpus, slots = plan.lay_out()
    if plan.recurring:
        plan, states = _let_stories_recur(plan, corpus, slots, states)

    def sites(_: Any, state: State) -> dict[str, Any]:
        found = state.scalars | {name: x for name, x in state._asdict().items() if x is not None}
        found |= {name: found[name][..., : len(plan.text.vocabulary)] for name in _BY_WORD if name in found}
        found |= {name: found[name][slots] for name in LABELS if name in found}
        lengths = jnp.zeros((len(plan.text.lengths), plan.categories), int)
        found["category_lengths"] = lengths.at[plan.text.transcript, found["category"]].add(1)
        return {name: found[name].astype(x.dtype) for name, x in like.items()}

    return Sweep(_runner(plan, corpus, seed, quietly), states[0], sites)


def presses_on(max_length: int, boundary: Bool[np.ndarray, "... sentence"]) -> bool:
    """Whether more than a few sentences are in stories near the limit."""
    lengths = np.diff(np.flatnonzero(boundary), append=boundary.size)
    return bool(lengths[lengths > 0.75 * max_length].sum() > 0.01 * boundary.size)


def by_sentence(arrays: Arrays, slots: Int[np.ndarray, " sentence"], words: int, axis: int) -> Arrays:
    """Undo the kernels' layout and padding. `axis` is the first after those of the chains and draws."""
    arrays = {name: x[..., :words] if name in _BY_WORD else x for name, x in arrays.items()}
    return {name: np.take(x, slots, axis) if name in _BY_SENTENCE else x for name, x in arrays.items()}


def _search(
    plan: Plan, nested: Plan | None, chains: int, restarts: int, sweeps: int, seed: int, report: Report
) -> tuple[Plan, list[State], int]:
    """Give each chain the best of its own starts, with every story new and each transcript judged by the others."""
    priors = {name: prior for name, prior in plan.priors.items() if name != "concentration"}
    hyper, states, done = Hyper(priors, leave_one_out=plan.categories > 1), list[State](), 0
    while True:
        corpus, slots = plan.lay_out()
        runner = Runner(plan.fresh_kernel(), corpus, hyper, seed, report)
        states = states or runner.init(chains * restarts)
        if not sweeps:
            return plan, states[:chains], done
        run = runner.run(states, done, sweeps, "Searching")
        done += sweeps
        evidence = run.traces["log_likelihood"][:, -5:].mean(1).reshape(chains, -1)
        states = [run.states[chain * evidence.shape[1] + start] for chain, start in enumerate(evidence.argmax(1))]

        presses = presses_on(plan.max_length, np.stack([state.boundary for state in states])[:, slots])
        presses &= bool(plan.max_length < plan.text.lengths.max())
        # News items are short, and alike in length. Stories of all lengths are the mark of drifting talk.
        if nested is not None and (presses or np.median(run.traces["length_shape"][:, sweeps // 2 :]) < _IRREGULAR):
            return _search(nested, None, chains, restarts, sweeps, seed, report)
        wider = replace(plan, max_length=2 * plan.max_length)
        if not (presses and plan.may_widen and wider.span_cells() <= MOST_CELLS / 4):
            return plan, states, done
        plan = wider


def _let_stories_recur(
    plan: Plan, corpus: Corpus, slots: Int[np.ndarray, " sentence"], states: list[State]
) -> tuple[Plan, list[State]]:
    found = [np.asarray(state.category)[slots][np.asarray(state.boundary)[slots]] for state in states]
    if plan.max_clusters is None:  # room for every story found to stay apart
        plan = replace(plan, max_clusters=bucket(int(1.1 * max(np.bincount(c).max() for c in found)) + 16, 32))
    kernel = plan.recurring_kernel()
    states = [Runner(kernel, corpus, Hyper(plan.priors, start=state), 0).init(1)[0] for state in states]
    if kernel.keep_count and any(
        np.asarray(s.boundary)[slots].sum() < len(c) for s, c in zip(states, found, strict=True)
    ):
        raise InputError(f"max_clusters={plan.max_clusters} is too few for the known numbers of stories; raise it")
    return plan, states


def _runner(plan: Plan, corpus: Corpus, seed: int, report: Report) -> Runner:
    kernel = plan.recurring_kernel() if plan.recurring else plan.fresh_kernel()
    return Runner(kernel, corpus, Hyper(plan.priors), seed, report)


def _draw(
    plan: Plan,
    runner: Runner,
    slots: Int[np.ndarray, " sentence"],
    states: list[State],
    done: int,
    warmup: int,
    draws: int,
    keep: int,
) -> Draws:
    fields = LABELS if plan.recurring else LABELS[:2]
    run = runner.sample(states, done, warmup, draws, keep, fields)
    last = jax.tree.map(lambda *leaves: np.stack(leaves), *run.states)._asdict()
    state = last.pop("scalars") | {name: x for name, x in last.items() if x is not None}
    state |= {name: state[name][:, : len(plan.text.words)] for name in _BY_TOKEN if name in state}
    words = len(plan.text.vocabulary)
    return Draws.of_gibbs(
        run,
        runner.seed,
        done + warmup,
        draws,
        keep,
        means=by_sentence(run.means, slots, words, axis=1),
        thinned=by_sentence(run.thinned, slots, words, axis=2),
        state=by_sentence(state, slots, words, axis=1),
    )


def _restore(saved: Arrays, corpus: Corpus, slots: Int[np.ndarray, " sentence"]) -> State:
    def laid_out(name: str, x: np.ndarray) -> np.ndarray:
        if name in _BY_WORD:
            return np.pad(x, [(0, 0)] * (x.ndim - 1) + [(0, len(corpus.is_word) - x.shape[-1])], constant_values=NEVER)
        if name in _BY_TOKEN:
            return np.pad(x, (0, len(corpus.tokens.real) - len(x)))
        if name in _BY_SENTENCE:
            spread = np.full(len(corpus.units.real), name in ("boundary", "passage"), dtype=x.dtype)
            spread[slots] = x
            return spread
        return x

    arrays = jax.device_put({name: laid_out(name, x) for name, x in saved.items()})
    fields = {name: arrays.pop(name) for name in State._fields if name in arrays}
    return State(scalars=arrays, **fields)
