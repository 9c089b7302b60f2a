"""Warm-up's search for topics, by CVB0. Each chain's ends as soon as it stops gaining.

The score of Cheeseman and Stutz falls far short of the evidence where tokens' labels are uncertain, so on real text it
would merge topics that predict better apart. Here it only proposes merges, and held-out tokens judge them.
"""

from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from heapq import nlargest
from itertools import combinations
from typing import Any, NamedTuple

import jax
import numpy as np
from jaxtyping import Float, Int, UInt32

from ...driver.runner import Run, Runner
from ...primitives.devices import in_threads
from .cvb import CVB, Cells, Shares
from .search import Search
from .state import MixtureState

HELD_STEPS = 20  # in which the hyperparameters stay as they began
_LEARNING_STEPS = 20
_MOST_HELD_OUT = 10_000  # tokens, or a tenth of them
_CROWDED = 0.75  # of the labels in use, which leaves too little room for births
_SURE = 2  # standard errors
_GAIN = 0.2  # nats for each token of one topic; parting two that were mixed gains log 2 for the tokens of both
_TRIED = 5_000_000  # tokens x topics, over the failed moves of one chain


class Settled(NamedTuple):
    state: MixtureState
    left_out: float  # the mean log probability of each fitted token, given the others
    held_out: Float[np.ndarray, " token"]  # log probabilities
    affinity: Float[np.ndarray, "topic topic"]


# One chain's search. It yields labels, is sent what CVB0 made of them, and returns the best.
Moves = Generator[MixtureState, Settled, MixtureState]


@dataclass(frozen=True, eq=False)
class TopicSearch:
    search: Search
    cvb: Runner
    key: Callable[[int], UInt32[np.ndarray, "2"]]  # of a chain, and new after each run
    run: Callable[[Runner, list[Shares], int], Run]

    def improved(self, states: Sequence[MixtureState], rounds: int) -> list[MixtureState]:
        """The chains' searches go in step, so that their runs of CVB0 can share the cores."""
        moves = self._with_births_and_merges if self._is_nonparametric else self._with_topics_moved
        searches = [moves(chain, state, 2 * rounds) for chain, state in enumerate(states)]
        best = list(states)

        def advanced(answer: tuple[int, Settled | None]) -> MixtureState | None:
            chain, settled = answer
            try:
                return next(searches[chain]) if settled is None else searches[chain].send(settled)
            except StopIteration as end:
                best[chain] = end.value
                return None

        self._search.prepare_births()
        answers: dict[int, Settled | None] = dict.fromkeys(range(len(states)))
        while answers:
            offered = zip(answers, in_threads(advanced, answers.items()), strict=True)
            proposals = {chain: state for chain, state in offered if state is not None}
            answers = dict(zip(proposals, self._settled(proposals), strict=True))
        return self._with_hyperparameters(best)

    def _with_topics_moved(self, chain: int, state: MixtureState, most_moves: int) -> Moves:
        """With a given number of topics: join the two that are most alike, and halve another."""
        size = self.search.mixture.atoms
        patience = min(max(_TRIED // (len(self.search.data.observed) * size), 1), 4)
        now = yield self._search.split_one(state, [0], chain, 0)
        failures = 0
        for turn in range(1, most_moves + 1):
            pairs = nlargest(patience, combinations(range(size), 2), key=now.affinity.__getitem__)
            if failures == len(pairs):
                break
            joined = self._search.joined(now.state, 0, *pairs[failures])
            tried = yield self._search.split_one(joined, [0], chain, turn)
            gain = tried.left_out - now.left_out
            now = tried if gain > 0 else now
            failures = 0 if gain > _GAIN / size else failures + 1
        return now.state

    def _with_births_and_merges(self, chain: int, state: MixtureState, most_moves: int) -> Moves:
        """From many topics, merge unless that surely predicts worse. Then halve them all, if that predicts better."""
        now = yield self._search.split_one(state, [0], chain, 0)
        for turn in range(1, most_moves + 1):
            if (merged := self._search.merged(now.state)) is not now.state:
                tried = yield merged
                if not _predicts_better(now, tried):
                    now = tried
                    continue
            if len(np.unique(np.asarray(now.state.labels[0]))) > _CROWDED * self.search.mixture.atoms:
                break
            tried = yield self._search.split_one(now.state, [0], chain, turn)
            tried = yield self._search.merged(tried.state)
            if not _predicts_better(tried, now):
                break
            now = tried
        return now.state

    def _settled(self, proposals: dict[int, MixtureState]) -> list[Settled]:
        if not proposals:
            return []
        cells = self._fitted_cells
        starts = [self._kernel.start(self.key(chain), state, cells) for chain, state in proposals.items()]
        run = self.run(replace(self._holding, data=cells), starts, HELD_STEPS)
        left_out = run.traces["log_likelihood"][:, -1]
        tokens = max(np.asarray(cells.tokens).sum(), 1)

        def settled(place: int) -> Settled:
            shares = run.states[place]
            state = self._kernel.drawn(self.key(list(proposals)[place]), shares, cells)
            affinity = _overlap(np.asarray(shares.by_group)) + _overlap(np.asarray(shares.by_word))
            return Settled(state, left_out[place] / tokens, self._predicted(shares), affinity)

        return in_threads(settled, range(len(starts)))

    def _with_hyperparameters(self, states: list[MixtureState]) -> list[MixtureState]:
        """A last run, on all the tokens. Those that were held out have no label to start from."""
        cells = self.cvb.data
        labelled = cells._replace(data=self._fitted_cells.data)
        starts = [self._kernel.start(self.key(chain), state, labelled) for chain, state in enumerate(states)]
        held = self.run(self._holding, starts, HELD_STEPS // 2).states
        found = self.run(self.cvb, held, _LEARNING_STEPS).states
        return [self._kernel.drawn(self.key(chain), shares, cells) for chain, shares in enumerate(found)]

    def _predicted(self, shares: Shares) -> Float[np.ndarray, " token"]:
        if not len(self._held_out):
            return np.zeros(0)
        cells = self.cvb.data
        _, weights, components = self._kernel.estimate(shares, cells, self.cvb.hyper)
        cell = np.asarray(cells.of_point)[self._held_out]
        log_weights = np.asarray(weights[0].log_rows)[np.asarray(cells.group)[cell]].reshape(len(cell), -1)
        log_topics = np.asarray(components.log_topics)[:, np.asarray(cells.word)[cell]]
        return np.log(np.exp(log_weights + log_topics.T, dtype=float).sum(1))

    @property
    def _kernel(self) -> CVB:
        return CVB(self.search.mixture)

    @property
    def _holding(self) -> Runner:
        return replace(self.cvb, hyper=self.cvb.hyper._replace(learn=False))

    @property
    def _is_nonparametric(self) -> bool:
        return self.search.mixture.structure.layers[0].prior == "sticks"

    @cached_property
    def _held_out(self) -> Int[np.ndarray, " token"]:
        """More topics always seem to predict a fitted token better. Among as many topics, none need be held out."""
        tokens = np.flatnonzero(np.asarray(self.search.data.observed))
        count = min(len(tokens) // 10, _MOST_HELD_OUT) * self._is_nonparametric
        return np.random.default_rng(self.search.seed).choice(tokens, count, replace=False)

    @cached_property
    def _fitted_cells(self) -> Cells:
        cells: Cells = self.cvb.data
        if not len(self._held_out):
            return cells
        observed: Any = np.array(cells.data.observed)
        observed[self._held_out] = False
        word = np.where(observed, cells.data.values.word, self.search.mixture.family.vocabulary)  # type: ignore[attr-defined]
        tokens: Any = np.bincount(np.asarray(cells.of_point), observed, len(cells.tokens))
        data = cells.data._replace(values=cells.data.values._replace(word=word), observed=observed)
        return jax.device_put(cells._replace(data=data, tokens=tokens))

    @cached_property
    def _search(self) -> Search:
        return replace(self.search, data=self._fitted_cells.data)


def _predicts_better(ours: Settled, theirs: Settled) -> bool:
    gains = ours.held_out - theirs.held_out
    return len(gains) > 1 and bool(gains.mean() > _SURE * gains.std(ddof=1) / len(gains) ** 0.5)


def _overlap(counts: Float[np.ndarray, "entry topic"]) -> Float[np.ndarray, "topic topic"]:
    """Bhattacharyya's coefficient between the topics."""
    roots = np.sqrt(counts / np.maximum(counts.sum(0), 1e-9))
    return np.asarray(roots.T @ roots)
