"""A fit's thinned draws, aligned, and their averages over fitted or new data."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import jax
import numpy as np
from jaxtyping import Float, Int

from stickzoo.data import View
from stickzoo.inference import Draws, as_one_draw
from stickzoo.inference.engines.hierarchical import (
    Parameters,
    arrays,
    is_conjugate,
    is_topic_model,
    mean_parameters,
    named,
    padded,
    predict,
)

from ...problems.hierarchical import HierarchicalProblem
from .alignment import SIZEABLE, Alignment, align, by_size, by_size_within, match_within, matched_to, tallied, votes
from .fusion import Fusion, fusion_of
from .samples import Samples

Probabilities = dict[int, Float[np.ndarray, "_unit _label"]]  # by level
Path = dict[int, Int[np.ndarray, " _unit"]]


_VAST = 100_000_000  # points x clusters
_SMALL = 2_000_000  # of them
_UNSEEN = 0.01  # the probability left to a label that no kept draw gives


class _Averaged(NamedTuple):
    probabilities: Probabilities
    paths: list[Path]  # of each draw, if they were asked for


@dataclass(frozen=True, eq=False)
class Averages:
    problem: HierarchicalProblem
    draws: Draws
    numbered_as: "Averages | None" = None  # other draws of the same fit, whose clusters these are matched to

    def samples(self, view: View) -> Samples:
        return self._fitted_samples if view is self.problem.view else Samples(self.problem, self.draws, view)

    @cached_property
    def fusion(self) -> Fusion | None:
        return fusion_of(self._fitted_samples)

    def drawn_labels(self, level: int) -> Int[np.ndarray, "chain draw unit"]:
        """Of the probed units that are observed, in each draw's own numbering."""
        labels = self.probed_labels(level)
        return labels if level else self._seen(labels)

    def probed_labels(self, level: int) -> Int[np.ndarray, "chain draw unit"]:
        labels = self.draws.thinned[named("label", level)]
        return labels if level or self.fusion is None else np.take_along_axis(self.fusion.into, labels, 2)

    @cached_property
    def alignments(self) -> dict[int, Alignment]:
        """Of the levels whose clusters all groups share. A group's own are matched as they are averaged."""
        problem = self.problem
        if (other := self.numbered_as) is not None:
            return {
                m: x._replace(order=matched_to(other.votes(m), self.drawn_labels(m), problem.kinds(m)))
                for m, x in other.alignments.items()
            }
        is_small = problem.units(0) * problem.structure.clusters(0) <= _SMALL
        if not (self._lists_likeliest and is_small and self.draws.method == "gibbs") or self.draws.is_partial:
            return self.matched
        # The drawn labels rank small clusters roughly, and could leave a gap in the numbers of the likeliest.
        exact = self._averaged(self._fitted_samples, self.matched).probabilities
        return {m: by_size(x.order, x.agreeing, exact[m], problem.kinds(m)) for m, x in self.matched.items()}

    @cached_property
    def matched(self) -> dict[int, Alignment]:
        """As `alignments`, but numbered by the drawn labels alone."""
        problem = self.problem
        structure = self.problem.structure
        found = {}
        best = int(self.draws.traces["log_likelihood"].mean(1).argmax())
        for level in (m for m in structure.reported if structure.owner(m).group is None):
            kinds = problem.kinds(level)
            if self.draws.method == "gibbs":
                # Chains cut an activity into phases in many equal ways, and none of them is the best.
                pools = bool(structure.chains and self.fusion and self.fusion.changes_anything)
                found[level] = align(self.drawn_labels(level), kinds, best, pools)
            else:
                by_point = self._point_estimate
                by_point = self.fusion.summed(0, 0, by_point) if self.fusion else by_point
                found[level] = by_size(np.arange(len(kinds))[None, None], np.array([True]), by_point, kinds)
        if self.draws.is_partial:  # by size, each process would number the clusters in its own way
            for level, (order, agreeing, shares) in found.items():
                back = np.argsort(order[best, -1])
                found[level] = Alignment(order[..., back], agreeing, shares[back])
        return found

    @cached_property
    def agreeing(self) -> Int[np.ndarray, " chain"]:
        """The chains whose labels are averaged. Chains in different modes would blur each other."""
        everyone = np.ones(self.draws.shape[0], bool)
        if len(everyone) == 1:
            return np.arange(1)
        return np.flatnonzero(np.all([everyone, *(alignment.agreeing for alignment in self.matched.values())], axis=0))

    def votes(self, level: int) -> Float[np.ndarray, "unit label"]:
        """How often the averaged draws give each probed unit each label."""
        each = map(votes, self.drawn_labels(level)[self.agreeing], self.alignments[level].order[self.agreeing])
        return np.asarray(np.mean(list(each), 0))

    def listed(self, level: int) -> int:
        """How many clusters the answer has at an aligned level. They are the first, since labels go by size."""
        problem = self.problem
        if self.numbered_as is not None:
            return self.numbered_as.listed(level)
        shares = self.alignments[level].shares
        if problem.structure.layers[level].prior != "sticks":
            return len(shares)
        if level or self.is_vast:
            return int(np.flatnonzero(shares).max()) + 1
        if problem.emission.fixed is not None or problem.mask is not None or self.draws.is_partial:
            return len(shares)
        count = int(self.fitted[0].argmax(1).max()) + 1
        if not self._lists_likeliest:
            count = max(count, int(np.flatnonzero(self.fitted[0].mean(0) >= SIZEABLE / 10).max(initial=0)) + 1)
        return max(count, len(problem.seeds or ()))

    def counts(self, level: int) -> Int[np.ndarray, "chain draw"]:
        """Each kept draw's number of clusters. One that is neither sizeable nor in the answer is only passing."""
        order = self.alignments[level].order
        labels = self.drawn_labels(level)
        sizes = np.take_along_axis(tallied(labels, order.shape[-1]), order, 2)
        is_listed = np.arange(order.shape[-1]) < self.listed(level)
        return ((sizes > 0) & is_listed | (sizes >= max(SIZEABLE * labels.shape[-1], 2))).sum(2)

    @cached_property
    def fitted(self) -> Probabilities:
        return self._averaged(self._fitted_samples, self.alignments).probabilities

    def probabilities(self, view: View, filtered: bool = False) -> Probabilities:
        if view is self.problem.view and not filtered:
            return self.fitted
        return self._averaged(self.samples(view), self.alignments, filtered).probabilities

    def path(self, view: View) -> Path:
        """The most probable joint path under one estimate of the parameters.

        Masks and owned clusters have no such estimate, so there each group takes the most typical of the draws' paths.
        For fused states and explicit durations, the labels' probabilities stand in for their likelihoods.
        """
        structure = self.problem.structure
        if structure.mask or not structure.is_plain:
            return self._typical_path(self.samples(view))
        samples = Samples(self._markov, self._estimate, view)
        estimate = next(samples.each([0]))
        if structure.is_semi_markov or (self.fusion and self.fusion.changes_anything):
            logs = padded(np.log(self.probabilities(view)[0] + _UNSEEN), 0)
            return {0: samples.real(0, predict.best_path_through(*samples.laid_out, estimate.parameters, logs))}
        path = samples.path(estimate)
        if self._is_renumbered:
            return path
        return {m: np.argsort(self.alignments[m].order[0, 0])[labels] for m, labels in path.items()}

    @cached_property
    def components(self) -> Any:
        """In the common numbering: a point estimate's own, or the posterior means given the averaged labels.

        Where those have no closed form, or not all labels are at hand, they are the means of the kept draws.
        """
        problem = self.problem
        mixture, data = self.problem.fitted
        ordered = self._last.components
        if 0 in self.alignments:
            ordered = jax.tree.map(lambda x: np.asarray(x)[self.alignments[0].order[self.agreeing[0], -1]], ordered)
        if problem.emission.fixed is not None:
            return ordered
        is_sampled = self.draws.method == "gibbs"
        if not self._is_renumbered:
            return ordered
        if 0 in self.alignments and (
            not is_conjugate(mixture, problem.target.hyper) or self.draws.is_partial or self.is_vast or not is_sampled
        ):
            return self._means_of_draws(ordered)
        shares = np.pad(self.fitted[0], ((0, len(data.observed) - len(self.fitted[0])), (0, 0)))
        means = predict.mean_components(mixture, data, Parameters(self._scalars, {}, ordered), shares)
        # A cluster of equal values has no width, and rounding may then leave its covariance without a root.
        has_failed = any(np.isnan(x).any() for x in jax.tree.leaves(means))
        return self._means_of_draws(ordered) if has_failed and 0 in self.alignments else means

    def _means_of_draws(self, like: Any) -> Any:
        kept = [name for name in like._fields if name in self.draws.thinned]
        mean_of = self.problem.emission.mean_of
        return like._replace(**{name: mean_of(name, self.aligned(name)[self.agreeing]) for name in kept})

    @property
    def kept(self) -> int:
        """Draws of each chain."""
        return len(self.draws.thinned["log_weights"][0])

    @property
    def is_vast(self) -> bool:
        """Whether a table of every point's probabilities is best avoided."""
        return self.problem.units(0) * self.problem.structure.clusters(0) > _VAST

    def aligned(self, name: str) -> Float[np.ndarray, "chain draw component ..."]:
        """The kept draws of one of the components' parameters, in the common numbering."""
        kept = (self.fusion.parameters if self.fusion else self.draws.thinned)[name]
        order = self.alignments[0].order
        return np.take_along_axis(kept, order.reshape(*order.shape, *[1] * (kept.ndim - 3)), 2)

    @property
    def _is_renumbered(self) -> bool:
        """Whether the one estimate of the parameters is made from the averages. Otherwise it is EM's own."""
        return self.draws.method == "gibbs" or bool(self.fusion and self.fusion.changes_anything)

    @property
    def _lists_likeliest(self) -> bool:
        """Whether the answer has only the clusters that are some unit's likeliest."""
        return self.problem.resolved.answers.get("listed") == "likeliest"

    def _seen(self, labels: Int[np.ndarray, "chain draw probe"]) -> Int[np.ndarray, "chain draw unit"]:
        seen = np.asarray(self.problem.target.data.observed)[self.problem.target.probed(0)]
        return labels[..., seen] if seen.any() else labels

    @cached_property
    def _point_estimate(self) -> Float[np.ndarray, "point label"]:
        """The observed points' probabilities, in the estimate's own numbering."""
        observed = np.asarray(self.problem.target.data.observed)
        smoothed = self._fitted_samples.smoothed(next(self._fitted_samples.each([0])))
        return np.asarray(smoothed[0])[observed]

    def _averaged(
        self, samples: Samples, alignments: dict[int, Alignment], filtered: bool = False, with_paths: bool = False
    ) -> _Averaged:
        structure = self.problem.structure
        if is_topic_model(self.problem.target.mixture) and not with_paths:
            return _Averaged({0: _finite(samples.mean_topic_shares(self.agreeing, alignments[0].order))}, [])
        sums = dict[int, np.ndarray]()
        paths = list[Path]()
        owners = {m: samples.holder(m, structure.owner(m).group) for m in structure.reported}

        def reordered(level: int, table: np.ndarray, order: np.ndarray) -> np.ndarray:
            return table[:, order[0]] if len(order) == 1 else np.take_along_axis(table, order[owners[level]], 1)

        for sample in samples.each(self.agreeing):
            orders = {}
            shares = (samples.filtered if filtered else samples.smoothed)(sample)
            for level in structure.reported:
                drawn = _finite(samples.real(level, shares[level]))
                if self.fusion and not level:
                    drawn = self.fusion.summed(sample.chain, sample.draw, drawn)
                if level in alignments:
                    orders[level] = alignments[level].order[sample.chain, sample.draw][None]
                else:
                    orders[level] = match_within(owners[level], sums.get(level, drawn), drawn)
                sums[level] = sums.get(level, 0) + reordered(level, drawn, orders[level])
            if with_paths:
                paths.append({m: np.argsort(orders[m])[owners[m], x] for m, x in samples.path(sample).items()})
        for level in sums.keys() - alignments.keys():
            order = by_size_within(owners[level], sums[level])
            sums[level] = reordered(level, sums[level], order)
            paths = [path | {level: np.argsort(order)[owners[level], path[level]]} for path in paths]
        return _Averaged({level: table / table.sum(1, keepdims=True) for level, table in sums.items()}, paths)

    def _typical_path(self, samples: Samples) -> Path:
        probabilities, paths = self._averaged(samples, self.alignments, with_paths=True)
        group = {m: samples.holder(m, self.problem.structure.top) for m in probabilities}

        def agreement(path: Path) -> Float[np.ndarray, " group"]:
            part = (np.bincount(group[m], probabilities[m][np.arange(len(x)), x]) for m, x in path.items())
            return np.sum(list(part), axis=0)

        best = np.argmax(list(map(agreement, paths)), axis=0)
        return {m: np.stack([path[m] for path in paths])[best[part], np.arange(len(part))] for m, part in group.items()}

    @cached_property
    def _fitted_samples(self) -> Samples:
        return Samples(self.problem, self.draws, self.problem.view)

    @cached_property
    def _estimate(self) -> Draws:
        """The fit as one draw: for Gibbs, the mean parameters given each unit's likeliest label."""
        if not self._is_renumbered:
            return self.draws
        problem = self._markov
        mixture, data = problem.fitted
        state = self._fitted_samples.blank
        labels: list[Any] = list(state.labels)
        for level, shares in self.fitted.items():
            labels[level] = np.pad(shares.argmax(1), (0, data.nesting.size(level) - len(shares)))
        parameters = self._last._replace(scalars=self._scalars, components=self.components)
        mean = arrays.to_arrays(
            problem.target,
            mean_parameters(mixture, data, state._replace(parameters=parameters, labels=tuple(labels)), True),
        )
        return replace(self.draws, thinned=as_one_draw(mean))

    @cached_property
    def _markov(self) -> HierarchicalProblem:
        structure = self.problem.structure
        return replace(self.problem, structure=structure.markov) if structure.is_semi_markov else self.problem

    @cached_property
    def _scalars(self) -> dict[str, Any]:
        drawn = self.draws.thinned | self.draws.traces
        return {k: drawn[k][self.agreeing].mean((0, 1)) if k in drawn else x for k, x in self._last.scalars.items()}

    @cached_property
    def _last(self) -> Parameters:
        last = {name: x[self.agreeing[0], -1] for name, x in self.draws.thinned.items()}
        return arrays.from_arrays(self.problem.target, last, self._fitted_samples.blank.parameters)


def _finite(probabilities: np.ndarray) -> np.ndarray:
    if not np.isfinite(probabilities.sum()):
        raise FloatingPointError("the labels' probabilities are not finite; are the priors or the data extreme?")
    return probabilities
