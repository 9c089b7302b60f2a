"""Warm-up's search for the clusters. It is greedy and inexact, so no draw that it makes is kept.

Gibbs sampling seldom bears a cluster, and takes about as many sweeps as there are points to merge two copies of
one. So each round splits clusters, lets the labels settle, and merges the pairs that the score prefers joined.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import jax
import numpy as np

from ...families.mixtures import Mixtures
from ...primitives.devices import in_threads
from .births import Births
from .cheeseman_stutz import affinity, cheeseman_stutz
from .layout import Data
from .state import Mixture, MixtureState

Settle = Callable[[list[MixtureState]], list[MixtureState]]  # fits parameters to the labels, then runs on for a while


@dataclass(frozen=True, eq=False)
class Search:
    mixture: Mixture
    data: Data
    fixed: bool  # whether the components are
    seed: int
    from_few: frozenset[int] = frozenset()  # the states that grow from few clusters; the others shrink from many

    def run(self, states: list[MixtureState], settle: Settle, rounds: int) -> list[MixtureState]:
        """Improve each state apart. A round that makes one worse is undone.

        Greedy merges can stall, so for states from many clusters the second round starts afresh.
        """
        cheeseman_stutz.prepare(
            self.mixture, self.data, states[0], self.fixed
        )  # while the sweep compiles on another core
        for level in self.levels:
            affinity.prepare(self.mixture, self.data, states[0], level)
        best = [-np.inf] * len(states)
        finite = [m for m in self.levels if self.mixture.structure.layers[m].prior == "dirichlet"]
        for turn in range(rounds):
            begun = [self._as_one(x) if turn == 1 and i not in self.from_few else x for i, x in enumerate(states)]
            tried = self.split(begun, self.levels, 2 * turn)
            for _ in range(2):
                tried = in_threads(self.merged, settle(tried))
            tried = settle(self.split(tried, finite, 2 * turn + 1))
            for i, score in enumerate(in_threads(self.score, tried)):
                if not score < best[i]:
                    states[i] = tried[i]
                    best[i] = score
        return states

    @property
    def levels(self) -> list[int]:
        return [m for m in self.mixture.structure.clustered if m or not self.fixed]

    def split(self, states: Sequence[MixtureState], levels: Sequence[int], turn: int) -> list[MixtureState]:
        return [self.split_one(state, levels, chain, turn) for chain, state in enumerate(states)]

    def split_one(self, state: MixtureState, levels: Sequence[int], chain: int, turn: int) -> MixtureState:
        rng = np.random.default_rng([self.seed, chain, turn])
        labels = list(map(np.asarray, state.labels))
        for level in levels:
            labels[level] = self._births.split(rng, labels, level, chain in self.from_few)
        return state._replace(labels=tuple(jax.device_put(labels)))

    def prepare_births(self) -> None:
        """So that chains in threads share one sketch of the data."""
        self._births.sketch  # noqa: B018

    def score(self, state: MixtureState) -> float:
        return float(np.asarray(cheeseman_stutz(self.mixture, self.data, state, self.fixed)[1]).sum(dtype=np.float64))

    def _as_one(self, state: MixtureState) -> MixtureState:
        labels = (np.asarray(label) * (m not in self.levels) for m, label in enumerate(state.labels))
        return state._replace(labels=jax.device_put(tuple(labels)))

    def merged(self, state: MixtureState) -> MixtureState:
        """Try the likeliest pairs first, until several in a row fail. Small data can afford more tries."""
        best = self.score(state)
        patience = np.clip(2e7 // (len(self.data.observed) * self.mixture.atoms), 4, 30)
        for level in self.levels:
            refused: set[tuple[int, int]] = set()
            while True:
                label = np.asarray(state.labels[level])
                alike = np.asarray(affinity(self.mixture, self.data, state, level))
                used = np.unique(label[self._births.counted(level)]).tolist()
                pairs = [(a, b) for a in used for b in used if a < b and (a, b) not in refused]
                for a, b in sorted(pairs, key=lambda pair: -alike[pair])[: int(patience)]:
                    tried = self.joined(state, level, a, b)
                    if (score := self.score(tried)) > best:
                        state = tried
                        best = score
                        refused = {pair for pair in refused if a not in pair}
                        break
                    refused.add((a, b))
                else:
                    break
        return state

    def joined(self, state: MixtureState, level: int, kept: int, lost: int) -> MixtureState:
        label = np.asarray(state.labels[level])
        if isinstance(family := self.mixture.family, Mixtures):
            part = family.side_by_side(np.asarray(state.completed.part), label == kept, label == lost)
            state = state._replace(completed=state.completed._replace(part=jax.device_put(part)))
        joined = jax.device_put(np.where(label == lost, kept, label))
        return state._replace(labels=(*state.labels[:level], joined, *state.labels[level + 1 :]))

    @cached_property
    def _births(self) -> Births:
        return Births(self.mixture, jax.device_get(self.data))
