"""A fit's thinned draws, aligned, and their averages over fitted or new data."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import jax
import numpy as np
from jaxtyping import Float, Int

from stickzoo.data import View
from stickzoo.inference import Data, Gibbs, Mixture, Parameters, Runner, appraise, named, queries

from ...results import Draws, group_seed
from ..fitting.design import Design
from .alignment import Alignment, align, by_size

Probabilities = dict[int, Float[np.ndarray, "_unit _label"]]  # by level

# Sweeps that fit new groups' own weights: at least this many for each draw, and in all for a chain.
_SWEEPS, _ALL_SWEEPS = 30, 200


@dataclass(frozen=True, eq=False)
class Posterior:
    design: Design
    draws: Draws

    @cached_property
    def alignments(self) -> dict[int, Alignment]:
        design, found = self.design, {}
        best = int(self.draws.traces["log_likelihood"].mean(1).argmax())
        for level in design.structure.clustered:
            size = design.structure.layers[level].size if level else design.fitted[0].atoms
            fixed = level == 0 and design.emission.fixed is not None
            if self.draws.method == "gibbs":
                labels = self.draws.thinned[named("label", level)]
                seen = np.asarray(design.fitted[1].observed)[design.probed(0)]
                found[level] = align(labels[..., seen] if level == 0 and seen.any() else labels, size, best, fixed)
            else:
                mixture, data = design.fitted
                own = queries.smoothed(mixture, data, next(self.each(design.view, mixture, data, [0]))[2])[level]
                seen = np.asarray(own)[np.asarray(data.observed)]
                found[level] = by_size(np.arange(size)[None, None], np.array([True]), seen, fixed)
        return found

    @cached_property
    def agreeing(self) -> Int[np.ndarray, " chain"]:
        """The chains whose labels are averaged. Chains in different modes would blur each other."""
        return np.flatnonzero(np.all([own.agreeing for own in self.alignments.values()], axis=0))

    @cached_property
    def fitted(self) -> Probabilities:
        return self.probabilities(self.design.view, queries.smoothed)

    def probabilities(self, view: View, query: Callable[..., Any]) -> Probabilities:
        mixture, data = self.design.fitted if view is self.design.view else self.design.lay_out(view)
        sums: dict[int, Any] = dict.fromkeys(self.alignments, 0)
        for chain, draw, parameters in self.each(view, mixture, data, self.agreeing):
            for level, own in query(mixture, data, parameters).items():
                sums[level] += own[:, self.alignments[level].order[chain, draw]]
        tables = {m: np.asarray(total)[: len(view.first_items(view.levels[m]))] for m, total in sums.items()}
        if not all(np.isfinite(table).all() for table in tables.values()):
            raise FloatingPointError("the labels' probabilities are not finite; are the priors or the data extreme?")
        return {level: table / table.sum(1, keepdims=True) for level, table in tables.items()}

    def each(
        self, view: View, mixture: Mixture, data: Data, chains: Any, averaged: bool = False
    ) -> Iterator[tuple[int, int, Parameters]]:
        """Each draw's parameters for this data. New groups' own weights are drawn, or `averaged` over their draws."""
        design, thinned = self.design, self.draws.thinned
        blank, is_new = self._blank(mixture, data).parameters, view is not design.view
        folds = is_new and any(layer.sharing.group is not None for layer in design.structure.layers)
        seeds = np.zeros(data.nesting.size(design.structure.root - 1), np.uint32)
        if folds:
            names = view.names(view.levels[-1])
            seeds[: len(names)] = [group_seed(name) ^ self.draws.seed for name in names]
        count = thinned["log_weights"].shape[1]
        sweeps = max(_ALL_SWEEPS // count, _SWEEPS)
        for chain, draw in itertools.product(chains, range(count)):
            parameters = design.from_arrays({k: x[chain, draw] for k, x in thinned.items()}, blank, not is_new)
            if folds:
                drawn, mean = queries.fold_in(
                    mixture, data, parameters, seeds, int(chain * count + draw) * sweeps, sweeps
                )
                parameters = mean if averaged or count == 1 else drawn
            yield chain, draw, parameters

    def path(self, view: View) -> dict[int, Int[np.ndarray, " _unit"]]:
        """The most probable joint path, under one estimate of the parameters."""
        design, structure = self.design, self.design.structure
        mixture, data = design.fitted if view is design.view else design.lay_out(view)
        estimate = Posterior(design, self._estimate)
        labels = queries.best_path(mixture, data, next(estimate.each(view, mixture, data, [0]))[2])
        path = {m: np.asarray(labels[m])[: len(view.first_items(view.levels[m]))] for m in structure.clustered}
        if self.draws.method == "gibbs":
            return path
        return {m: np.argsort(self.alignments[m].order[0, 0])[own] for m, own in path.items()}

    @cached_property
    def components(self) -> Any:
        """In the common numbering: a point estimate's own, or the posterior means given the averaged labels."""
        design, (mixture, data) = self.design, self.design.fitted
        chain, draw, parameters = self._last()
        ordered = jax.tree.map(lambda x: x[self.alignments[0].order[chain, draw]], parameters.components)
        if self.draws.method != "gibbs" or design.emission.fixed is not None:
            return ordered
        shares = np.pad(self.fitted[0], ((0, len(data.observed) - len(self.fitted[0])), (0, 0)))
        return queries.mean_components(mixture, data, Parameters(self._scalars(parameters), {}, ordered), shares)

    @cached_property
    def _estimate(self) -> Draws:
        """The fit as one draw: for Gibbs, the mean parameters given each unit's likeliest label."""
        if self.draws.method != "gibbs":
            return self.draws
        design, (mixture, data) = self.design, self.design.fitted
        state, last = self._blank(mixture, data), self._last()[2]
        labels = list(state.labels)
        for level, own in self.fitted.items():
            labels[level] = np.pad(own.argmax(1), (0, data.nesting.size(level) - len(own)))
        state = state._replace(
            parameters=last._replace(scalars=self._scalars(last), components=self.components), labels=tuple(labels)
        )
        arrays = design.to_arrays(appraise(mixture, data, state, True)[0])
        return replace(self.draws, thinned={name: x[None, None] for name, x in arrays.items()})

    def _scalars(self, parameters: Parameters) -> dict[str, Any]:
        traces = self.draws.traces
        return {k: traces[k][self.agreeing].mean() if k in traces else x for k, x in parameters.scalars.items()}

    def _last(self) -> tuple[int, int, Parameters]:
        chain, thinned = int(self.agreeing[0]), self.draws.thinned
        blank = self._blank(*self.design.fitted).parameters
        return chain, -1, self.design.from_arrays({name: x[chain, -1] for name, x in thinned.items()}, blank)

    def _blank(self, mixture: Mixture, data: Data) -> Any:
        return Runner(Gibbs(mixture), data, self.design.steering, 0).init(1)[0]
