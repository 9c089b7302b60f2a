"""A fit's thinned draws, each made ready for some data, fitted or new."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Int

from stickzoo.data import View
from stickzoo.inference import Draws, Runner
from stickzoo.inference.engines.hierarchical import (
    Gibbs,
    Labels,
    Mixture,
    MixtureState,
    Parameters,
    Target,
    arrays,
    fold_in,
    padded,
    predict,
    without_returns,
)

from ...problems.hierarchical import HierarchicalProblem
from ..score import group_seed

# Sweeps that fit new groups' own weights: at least this many for each draw, and in all for a chain.
_SWEEPS = 30
_ALL_SWEEPS = 200


class Sample(NamedTuple):
    chain: int
    draw: int
    parameters: Parameters
    labels: Labels  # drawn, under the mask "once"
    visits: dict[int, Float[Array, "_unit _label"]]  # which then stand in for exact probabilities


@dataclass(frozen=True, eq=False)
class Samples:
    problem: HierarchicalProblem
    draws: Draws
    view: View
    hidden: Bool[np.ndarray, " item"] | None = None

    @cached_property
    def target(self) -> Target:
        return self.problem.lay_out(self.view, self.hidden) if self._is_new else self.problem.target

    @property
    def laid_out(self) -> tuple[Mixture, Any]:
        return self.target.mixture, self.target.data

    @cached_property
    def as_one_chain(self) -> tuple[Mixture, Any]:
        """With nothing hidden."""
        structure = self.problem.structure
        joined = len(structure.stages()) > 1 or not structure.layers[0].dynamics
        target = replace(self.problem, structure=replace(structure, joined=joined)).lay_out(self.view)
        return target.mixture, target.data

    @cached_property
    def blank(self) -> MixtureState:
        mixture, data = self.laid_out
        return Runner(Gibbs(mixture), data, self.target.hyper, 0).init(1)[0]

    def each(self, chains: Sequence[int] | Any, averaged: bool = False) -> Iterator[Sample]:
        """What is new groups' own is drawn, or their weights are `averaged` over draws."""
        problem = self.problem
        thinned = self.draws.thinned
        mixture, data = self.laid_out
        structure = problem.structure
        count = thinned["log_weights"].shape[1]
        keys = [structure.components, *(layer.sharing for layer in structure.layers)]
        is_once = structure.mask == "once"
        sweeps = max(_ALL_SWEEPS // count, _SWEEPS)
        averaged = (averaged or count == 1) and not is_once and structure.components.group is None
        for chain, draw in itertools.product(map(int, chains), range(count)):
            kept = {name: x[chain, draw] for name, x in thinned.items()}
            parameters = arrays.from_arrays(self.target, kept, self.blank.parameters, self._is_new)
            labels = self.blank.labels
            if self._is_new and (is_once or any(key.group is not None for key in keys)):
                if is_once:
                    labels = without_returns(structure, data, predict.best_path(mixture, data, parameters))
                first = (chain * count + draw) * sweeps
                yield Sample(
                    chain, draw, *fold_in(mixture, data, (parameters, labels), self._seeds, first, sweeps, averaged)
                )
            elif is_once:
                labels = arrays.labels_from(self.target, kept)
                visits = {
                    m: jnp.eye(structure.clusters(m))[mixture.cluster(data, labels, m)] for m in structure.clustered
                }
                yield Sample(chain, draw, parameters, labels, visits)
            else:
                yield Sample(chain, draw, parameters, labels, {})

    def log_densities(self, forecast: bool, items: Int[np.ndarray, " scored"]) -> Float[np.ndarray, "draw scored"]:
        """Of hidden items, given the rest, or as a `forecast` given all before each."""
        emission = self.problem.emission
        structure = self.problem.structure
        # A hidden point's density is linear in its group's weights, unless labels of other points or levels tie them.
        samples = self.each(range(self.draws.shape[0]), structure.clustered == [0] and not structure.chains)
        if forecast:
            rows = [np.asarray(predict.log_evidence(*self.as_one_chain, x.parameters))[items] for x in samples]
        else:
            probes = *emission.probes(self.view, items), padded(self.view.holder(self.view.levels[0])[items], 0)
            each = (predict.predictions(*self.laid_out, x.parameters, *probes, self.smoothed(x)[0]) for x in samples)
            rows = [np.asarray(row)[: len(items)] for row in each]
        return np.array(rows) + emission.log_jacobian(self.view)[items]

    def smoothed(self, sample: Sample) -> dict[int, Float[Array, "_unit _label"]]:
        return sample.visits or predict.smoothed(*self.laid_out, self._with_prior_rows(sample.parameters))

    def mean_topic_shares(
        self, chains: Int[np.ndarray, " agreeing"], order: Int[np.ndarray, "chain draw label"]
    ) -> Float[np.ndarray, "token label"]:
        """For a topic model: the mean of `smoothed` over some chains' draws, each with its labels in that `order`."""
        log_weights = []
        log_topics = []
        for sample in self.each(chains):
            own = order[sample.chain, sample.draw]
            _, weights, components = self._with_prior_rows(sample.parameters)
            log_weights.append(np.asarray(weights[0].log_rows).reshape(-1, len(own))[:, own])
            log_topics.append(np.asarray(components.log_topics)[own])
        data = self.target.data
        tokens = data.nesting.owner[0], data.values.word
        return self.real(0, predict.mean_topic_shares(np.stack(log_weights), np.stack(log_topics), *tokens))

    def filtered(self, sample: Sample) -> dict[int, Float[Array, "_unit _label"]]:
        return predict.filtered(*self.as_one_chain, sample.parameters)

    def path(self, sample: Sample) -> dict[int, Int[np.ndarray, " _unit"]]:
        mixture, data = self.laid_out
        labels = sample.labels if sample.visits else predict.best_path(mixture, data, sample.parameters)
        return {m: self.real(m, mixture.cluster_on_host(data, labels, m)) for m in mixture.structure.clustered}

    def real(self, level: int, array: Any) -> np.ndarray:
        """Without the padding."""
        return np.asarray(array)[: self._units[level]]

    def holder(self, level: int, above: int | None) -> Int[np.ndarray, " unit"]:
        return self.real(level, jax.device_get(self.laid_out[1].nesting).ancestor(level, above))

    def _with_prior_rows(self, parameters: Parameters) -> Parameters:
        return predict.with_prior_rows(*self.laid_out, parameters) if self._has_empty_groups else parameters

    @cached_property
    def _has_empty_groups(self) -> bool:
        """Whose labels' probabilities are linear in their own weights, as in LDA and the HDP."""
        structure = self.problem.structure
        group = structure.layers[0].sharing.group
        if group is None or structure.clustered != [0] or structure.chains or structure.mask or structure.is_special:
            return False
        return not np.bincount(self.holder(0, group), self.real(0, self.target.data.observed)).all()

    @property
    def _is_new(self) -> bool:
        return self.view is not self.problem.view

    @cached_property
    def _units(self) -> list[int]:
        return [self.view.size(level) for level in self.view.levels]

    @cached_property
    def _seeds(self) -> np.ndarray:
        names = self.view.keys(self.view.sequences)
        seeds = np.zeros(self.laid_out[1].nesting.size(self.problem.structure.top), np.uint32)
        seeds[: len(names)] = [group_seed(name) ^ self.draws.seed for name in names]
        return seeds
