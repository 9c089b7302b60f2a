"""Where a fit starts: the labels that `init` gives, improved by warm-up's search."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import jax
import numpy as np
from jaxtyping import UInt32

from ... import Report, Runner
from ...driver.errors import Refused
from ...driver.runner import Run
from ...primitives.keys import roots
from . import placing, predict, relaxed
from .cvb import CVB, Shares, can_start, cells_of, is_topic_model
from .gibbs import Gibbs
from .layout import Labels
from .search import Search
from .state import MixtureState
from .target import Target
from .topic_search import HELD_STEPS, TopicSearch

_LARGE = 5_000_000  # datapoints x clusters

Init = str | Mapping[int, np.ndarray] | None  # a way to start, or by level each unit's label


@dataclass(eq=False)
class Start:
    target: Target
    seed: int
    report: Report
    sweeps: int = 12  # each time that the labels settle
    done: int = field(default=0, init=False)  # counts the sweeps made, so that each has its own key
    are_apart: bool = field(default=True, init=False)  # whether the states began at different labels

    def states(self, init: Init, count: int, tries: int, rounds: int) -> list[MixtureState]:
        """`count` states with labels worth keeping, each the best of its `tries`."""
        found = self._searched(init, count, tries, rounds)
        if not (placing.is_needed(self.target) and isinstance(init, str | None)):
            return found
        found = [placing.placed(self.target, state) for state in found]
        return self.settle(found) if rounds else found

    def _searched(self, init: Init, count: int, tries: int, rounds: int) -> list[MixtureState]:
        target = self.target
        structure = target.structure
        self.are_apart = init is None or (isinstance(init, str) and init != "one")
        if structure.mask:
            return self._under_mask(init, count, tries, rounds)
        if structure.is_semi_markov:
            return self._from_markov(init, count, tries, rounds)
        if structure.is_special:
            return self._from_blocks(init, count, tries, rounds)
        if not structure.is_plain and (rounds or init is None):
            found = self._relaxed(relaxed.shared(target), init, count, tries, rounds)[0]
            return self._carried(found, lambda labels: relaxed.owned(target, labels))
        mixture = target.mixture
        data = target.data
        search = Search(mixture, data, target.is_fixed, self.seed)
        states = self._given(init, count * tries)
        counts_vary = any(structure.layers[level].prior == "sticks" for level in search.levels)
        if rounds and count > 1 and counts_vary and not (self.by_cvb or search.fixed):
            search, states = self._from_both_ends(search, states, init, count)
        if search.fixed:
            # CVB0 would leave empty any topic that the labels lack.
            states = self.settle(self._given("all", count * tries)) if init is None or self.by_cvb else states
        elif not self.by_cvb and structure.layers[0].prior == "dirichlet" and target.units(0) * mixture.atoms > _LARGE:
            rounds = 0  # with a given number of clusters, and this much data, one start serves
        if rounds and search.levels and self.by_cvb:
            states = TopicSearch(search, self.cvb, self._key, self._counted).improved(states, rounds)
        elif rounds and search.levels:
            states = search.run(states, self.settle, rounds)
        elif init is None or (isinstance(init, str) and init == "cvb"):
            states = search.split(states, search.levels, 0)
            states = self.settle(states) if self.by_cvb else states
        return [max(states[i::count], key=search.score) if tries > 1 else states[i] for i in range(count)]

    def _from_both_ends(
        self, search: Search, states: list[MixtureState], init: Init, count: int
    ) -> tuple[Search, list[MixtureState]]:
        """Every other chain leaves `init` for the far end, since chains that share a start agree in any mode."""
        self.are_apart = True
        (blank,) = self.gibbs.init(1)
        is_second = [i % count % 2 == 1 for i in range(len(states))]
        first_is_few = init is None or (isinstance(init, str) and init == "one")
        from_few = frozenset(i for i, second in enumerate(is_second) if second != first_is_few)
        begun = [blank if second else state for second, state in zip(is_second, states, strict=True)]
        return replace(search, from_few=from_few), begun

    @cached_property
    def by_cvb(self) -> bool:
        return can_start(self.target.mixture, self.target.data)

    @cached_property
    def cvb(self) -> Runner:
        mixture = self.target.mixture
        data = self.target.data
        cells = cells_of(data, mixture.family.vocabulary)  # type: ignore[attr-defined]
        return Runner(CVB(mixture), cells, self.target.hyper, self.seed)

    @cached_property
    def gibbs(self) -> Runner:
        mixture = self.target.mixture
        data = self.target.data
        return Runner(Gibbs(mixture), data, self.target.hyper, self.seed)

    def adopt(self, states: list[MixtureState]) -> list[MixtureState]:
        """Draw parameters that suit the labels."""
        return self._run(self.gibbs, states, 3, move_labels=False)

    def shares(self, states: list[MixtureState], steps: int) -> list[Shares]:
        """CVB0 from the labels, for some steps."""
        kernel = CVB(self.target.mixture)
        return self._run(self.cvb, [kernel.start(self._key(i), x, self.cvb.data) for i, x in enumerate(states)], steps)

    def settle(self, states: list[MixtureState]) -> list[MixtureState]:
        if not self.by_cvb:
            return self._run(self.gibbs, self.adopt(states), self.sweeps)
        kernel = CVB(self.target.mixture)
        return [kernel.drawn(self._key(i), x, self.cvb.data) for i, x in enumerate(self.shares(states, HELD_STEPS))]

    def _run(self, runner: Runner, states: list[Any], sweeps: int, move_labels: bool = True) -> list[Any]:
        """Hyperparameters are held, since they would adapt to passing faults of the labels and then protect them."""
        hyper = runner.hyper._replace(learn=False, move_labels=move_labels)
        return self._counted(replace(runner, hyper=hyper), states, sweeps).states

    def _counted(self, runner: Runner, states: list[Any], sweeps: int) -> Run:
        run = replace(runner, report=self.report).run(states, self.done, sweeps, "Searching")
        self.done += sweeps
        return run

    def _key(self, chain: int) -> UInt32[np.ndarray, "2"]:
        """The words of a key that no sweep has."""
        return roots(self.seed, 2**20 + chain, range(self.done, self.done + 1))[0]

    def _relaxed(self, target: Target, *arguments: Any) -> tuple[list[MixtureState], "Start"]:
        start = replace(self, target=target)
        start.done = self.done
        states = start.states(*arguments)
        self.done = start.done
        self.are_apart = start.are_apart
        return states, start

    def _carried(self, states: list[MixtureState], change: Callable[[Labels], Labels]) -> list[MixtureState]:
        """This model's states, from another's."""
        (blank,) = self.gibbs.init(1)
        return [blank._replace(labels=change(state.labels), completed=state.completed) for state in states]

    def _from_markov(self, init: Init, count: int, tries: int, rounds: int) -> list[MixtureState]:
        markov = self.target.restructured(self.target.structure.markov, self.target.hyper.priors)
        found = self._relaxed(markov, init, count, tries, rounds)[0]
        weights = self.gibbs.init(1)[0].parameters.weights
        return [state._replace(parameters=state.parameters._replace(weights=weights)) for state in found]

    def _from_blocks(self, init: Init, count: int, tries: int, rounds: int) -> list[MixtureState]:
        target = self.target
        coarse = relaxed.in_blocks(target)
        (blank,) = self.gibbs.init(1)
        if not rounds and init is not None:
            return self._given(init, count)
        found = self._relaxed(coarse, init, count, tries, rounds)[0]
        if target.data.spans is None and rounds:
            found = [x._replace(labels=relaxed.with_subtle_topic(target, coarse, x)) for x in found]
            return self._carried(found, lambda labels: (*labels, *blank.labels[2:]))
        return self._carried(found, lambda labels: (labels[0], *blank.labels[1:]))

    def _under_mask(self, init: Init, count: int, tries: int, rounds: int) -> list[MixtureState]:
        target = self.target
        rng = np.random.default_rng(self.seed)
        is_table = target.structure.mask == "table"

        def permitted(labels: Labels) -> Labels:
            return relaxed.permitted(target, labels, rng)

        numbered = target.is_fixed or not isinstance(init, str | None)
        if is_table and numbered:  # a search would lose which column each label stands for
            return self._carried(self._given("all" if init is None else init, count), permitted)
        found, free = self._relaxed(relaxed.unmasked(target), init, count, tries, rounds)
        if not is_table:  # a drawn path flickers, and each flicker would become a cluster
            paths = [
                x._replace(labels=predict.best_path(free.target.mixture, free.target.data, x.parameters))
                for x in free.adopt(found)
            ]
            return self._carried(paths if rounds else found, permitted)
        # Either the data or the mask may say more about the components, so start from each, and keep the better.
        both = self._carried(found, lambda labels: permitted(relaxed.matched(target, labels)))
        both = self.settle(self.settle(both + self._carried(self._given("all", count), permitted)))
        # The likelihood alone would not tell the components from blends of them, one for each row of the table.
        search = Search(target.mixture, target.data, target.is_fixed, self.seed)
        return [max(both[i::count], key=search.score) for i in range(count)]

    def _given(self, init: Init, count: int) -> list[MixtureState]:
        mixture = self.target.mixture
        data = self.target.data
        states = self.gibbs.init(count)
        if isinstance(init, str) and init not in ("one", "all", *["cvb"] * is_topic_model(mixture)):
            raise Refused(f"init takes labels, a fit, 'one', 'all' or, for LDA and HDP on words, 'cvb', not {init!r}")
        for i, state in enumerate(states):
            labels = list(state.labels)
            for level, given in self._labels(init, np.random.default_rng([self.seed, i])).items():
                labels[level] = jax.device_put(np.pad(given, (0, data.nesting.size(level) - len(given))))
            states[i] = state._replace(labels=tuple(labels))
        return states

    def _labels(self, init: Init, rng: np.random.Generator) -> dict[int, np.ndarray]:
        """Labels keep their numbers if the level has room for those."""
        sizes = {m: self.target.structure.layers[m].size for m in self.target.structure.reported}
        if init is None or isinstance(init, str):
            return {m: rng.permutation(self.target.units(m)) % size for m, size in sizes.items() if init == "all"}
        found = {m: x if x.max() < sizes[m] else np.unique(x, return_inverse=True)[1] for m, x in init.items()}
        for level, labels in found.items():
            if (count := labels.max() + 1) > sizes[level]:
                raise Refused(
                    f"init has {count} labels at level {level + 1}, but the model has room for {sizes[level]}"
                )
        return found
