"""Answers from a fit of the zoo, as the tables that users read."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from jaxtyping import Bool, Int

from stickzoo.data import InputError, View, as_points, notify
from stickzoo.inference import Draws, presses_on
from stickzoo.inference.engines.hierarchical import Sharing, named
from stickzoo.inference.engines.hierarchical import fit as engine

from ...components.gaussians import Gaussians
from ...priors.seeds import SeedWords, unused_seeds
from ...problems.hierarchical import HierarchicalProblem
from ...problems.running import driving
from ..arviz import Group
from ..score import HeldOut, hidden_fifths, last_fifths
from ..summary import interval
from ..tables import key_words, spelt, with_ids
from . import exports, pictures
from .alignment import SIZEABLE, sizes_within
from .averages import Averages
from .boundaries import boundaries
from .forecasts import forecast
from .paths import Paths
from .samples import Samples
from .settling import Settling
from .shares import share_table
from .topics import best_documents, coherence

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_KEY_WORDS = 8
_UNLISTED = 0.05  # of the probability, from which the summary speaks of it


@dataclass(frozen=True, eq=False)
class HierarchicalPosterior:
    problem: HierarchicalProblem
    draws: Draws

    @cached_property
    def averages(self) -> Averages:
        return Averages(self.problem, self.draws)

    @cached_property
    def settling(self) -> Settling:
        return Settling(self.averages)

    @cached_property
    def every_draw(self) -> Draws:
        with driving(self.draws.seed, False) as driver:
            return engine.with_every_draw(self.problem.target, replace(driver, on_interrupt=None), self.draws)

    @property
    def is_sequence(self) -> bool:
        return bool(self.problem.structure.chains)

    def labels(self, new: Any, level: int | None) -> pd.DataFrame:
        view = self._view(new)
        target = self._target(view, level)
        columns = dict[str, Any]()
        shares = {
            m: view.averaged(table, view.levels[m], target) for m, table in self.averages.probabilities(view).items()
        }
        columns |= {named("label", m): table.argmax(1) for m, table in shares.items()}
        columns |= self._names(columns.get("label"))
        columns |= {named("probability", m): table.max(1).astype(float) for m, table in shares.items()}
        if self.is_sequence and target <= view.levels[self.problem.structure.chains[0]]:
            path = self.averages.path(view).items()
            columns |= {
                named("path", m): view.averaged(x, view.levels[m], target) for m, x in path if target <= view.levels[m]
            }
        if self.problem.limits is not None and target <= view.levels[1]:
            probability, starts = boundaries(self.averages, view)
            segment = np.cumsum(starts)
            group = view.owners()[1]
            columns["segment"] = view.averaged(segment - segment[np.searchsorted(group, group)], view.levels[1], target)
            if target == view.levels[1]:
                columns["boundary"] = probability
        if target == 0 and view.data.vocabulary is not None:
            columns["word"] = np.array([*view.data.vocabulary, ""], dtype=object)[view.items(view.data.values, -1)]
            if view.data._spellings:
                columns["spelling"] = np.array([*view.data._spellings, ""], object)[view.items(view.data.values, -1)]
        elif target == view.row_level and view.data._details is not None:
            columns |= dict(view.data._details.items())
        if target > 0 and (is_empty := self._is_empty(view, target)).any():
            columns["empty"] = is_empty
        return with_ids(view.ids(target), columns).iloc[view.input_order(target)].reset_index(drop=True)

    def probabilities(self, new: Any, level: int | None, of: int, filtered: bool) -> pd.DataFrame:
        if of not in (levels := [m + 1 for m in self.problem.structure.reported]):
            raise InputError(f"this model clusters level(s) {', '.join(map(str, levels))}, not level {of!r}")
        if filtered and (not self.is_sequence or self.problem.structure.mask == "once"):
            raise InputError("only a model with a chain, and without mask='once', has filtered probabilities")
        view = self._view(new)
        target = self._target(view, level)
        by_unit = self.averages.probabilities(view, filtered)[of - 1]
        table = view.averaged(by_unit, view.levels[of - 1], target)[view.input_order(target)]
        return pd.DataFrame(table).rename_axis(columns=named("label", of - 1))

    def segments(self, new: Any) -> pd.DataFrame:
        if not self.is_sequence and self.problem.limits is None:
            raise InputError("only a sequence model has segments; see labels()")
        view = self._view(new)
        level, sequence = pictures.steps_and_sequences(self.problem, view)
        labels = {}
        owner = view.holder(sequence)[view.first_items(level)]
        if self.problem.limits is not None:  # a segment's label is its commonest
            starts = boundaries(self.averages, view).starts
            first = np.flatnonzero(starts)
            segment = np.cumsum(starts) - 1
            point = np.flatnonzero(np.diff(segment[view.owners()[0]], prepend=-1))
            labels["label"] = np.add.reduceat(self.averages.probabilities(view)[0], point).argmax(1)[segment]
        else:
            kept = view.is_value if level == 0 else np.ones(len(owner), bool)
            for m, path in self.averages.path(view).items():
                if view.levels[m] >= level:
                    labels[named("label", m)] = view.averaged(path, view.levels[m], level)[kept]
            owner = owner[kept]
            first = np.flatnonzero(np.diff([owner, *labels.values()], prepend=-1).any(0))
        length, owner, opening = np.diff(first, append=len(owner)), owner[first], np.searchsorted(owner, owner[first])
        ids = pd.DataFrame(index=[0]) if sequence is None else view.ids(sequence)
        columns = {"segment": np.arange(len(first)) - np.searchsorted(owner, owner)}
        columns |= {"first": first - opening, "last": first - opening + length - 1}
        columns["points" if level == view.levels[0] else "units"] = length
        return with_ids(ids.iloc[owner].reset_index(drop=True), columns | {k: x[first] for k, x in labels.items()})

    def paths(self, new: Any, level: int | None) -> Paths:
        """Of the chain at a `level` that counts from 1, by default the lowest."""
        shared = [m + 1 for m in self.problem.structure.chains if m in self.averages.alignments]
        if not shared:
            raise InputError("this needs a model with a chain whose labels all groups share, such as HDPHMM")
        if level not in (None, *shared):
            raise InputError(f"this model has a chain at level(s) {', '.join(map(str, shared))}, not {level!r}")
        return Paths(self.averages, self._view(new), (level or shared[0]) - 1)

    def changes(self, new: Any, level: int | None) -> pd.DataFrame:
        paths = self.paths(new, level)
        view = paths.view
        target = view.levels[paths.level]
        table = with_ids(view.ids(target), {"change": paths.changes()})
        return table.iloc[view.input_order(target)].reset_index(drop=True)

    def forecast(self, new: Any, steps: int, coverage: float) -> pd.DataFrame:
        paths = self.paths(new, None)
        if paths.level or paths.view.levels[0] or self.problem.structure.mask == "once":
            raise InputError("forecasts need a chain of single points or words, without mask='once', such as HDPHMM")
        sequences = pictures.steps_and_sequences(self.problem, paths.view)[1]
        return forecast(self.averages, paths.view, sequences, steps, coverage)

    def components(self) -> pd.DataFrame | Gaussians:
        fitted = self.averages.components
        listed, index = self._listed
        public = self.problem.emission.public(fitted._make(np.asarray(x)[listed] for x in fitted))
        return public.set_axis(index) if isinstance(public, pd.DataFrame) else public

    def topics(self) -> pd.DataFrame:
        if self.problem.emission.vocabulary is None:
            raise InputError("a fit of real values has no topics; see clusters() and components()")
        return self.components()

    def clusters(self) -> pd.DataFrame:
        from scipy.sparse import csr_array

        problem = self.problem
        view = self.problem.view
        emission = self.problem.emission
        listed, index = self._listed
        if self.averages.is_vast and 0 in self.averages.alignments and emission.vocabulary is not None:
            shares = self.averages.alignments[0].shares[listed]
            return pd.DataFrame({**self._names(listed), "share": shares, "keywords": self._keywords()}, index)
        observed = np.asarray(problem.target.data.observed)[: problem.units(0)]
        owner = self.owner(0)
        probabilities = self.averages.fitted[0]
        columns = (owner[:, None] * probabilities.shape[1] + np.arange(probabilities.shape[1])).ravel()
        rows = (
            (probabilities * observed[:, None].astype(float)).ravel(),
            columns,
            np.arange(0, probabilities.size + 1, probabilities.shape[1]),
        )
        shares = csr_array(rows, shape=(len(probabilities), problem.components))[:, listed]
        points = np.maximum(np.bincount(owner, observed), 1)[listed // probabilities.shape[1]]
        table = pd.DataFrame({**self._names(listed), "share": shares.sum(0) / points}, index)
        if emission.vocabulary is not None:
            return table.assign(keywords=self._keywords())
        values = emission.values(view)
        means = shares.T @ np.nan_to_num(values) / np.maximum(shares.T @ np.isfinite(values).astype(float), 1e-30)
        names = [f"{name}_mean" if name in (*index.names, "share") else name for name in emission.names]
        return table.join(pd.DataFrame(means, index, names))

    def held_out(self, new: Any, ahead: bool) -> HeldOut:
        view = self._view(new, quiet=True)
        ahead |= self.problem.emission.order > 0
        if (is_forecast := ahead and self.is_sequence) and self.problem.structure.mask == "once":
            raise InputError("autoregressive components are scored by forecasts, which mask='once' does not give")
        hidden = (
            last_fifths(view) if ahead else hidden_fifths(view) if view.outermost or self.is_sequence else view.is_value
        )
        samples = Samples(self.problem, self.draws, view, hidden)
        return HeldOut(view, hidden, self.problem.emission.usable(view), partial(samples.log_densities, is_forecast))

    def for_arviz(self) -> dict[str, Group]:
        every = self.every_draw
        averages = self.averages if every is self.draws else Averages(self.problem, every, self.averages)
        found = {"aligned_draws": exports.aligned(averages, self._listed[0]), **exports.replicated(self.averages)}
        summary = exports.summarised(found["aligned_draws"], every.traces)
        if summary.variables and averages.kept == every.shape[1]:
            found["posterior"] = summary
        if self.draws.is_keep_given and averages is not self.averages:
            averages = self.averages
            found["aligned_draws"] = exports.aligned(averages, self._listed[0])
        if self.problem.structure.mask != "once":  # whose labels cannot be summed out
            found["log_likelihood"] = exports.pointwise(averages)
        return found

    def other_plot(self, kind: str, groups: Sequence[Any] | None) -> "Figure":
        if self.draws.method != "gibbs":
            raise InputError(f"the plot {kind!r} shows the spread of draws, so it needs method='gibbs'")
        return pictures.intervals(self.averages, groups) if kind == "shares" else pictures.together(self.averages)

    def plot(self, groups: Sequence[Any] | None, columns: Sequence[Any] | None = None) -> "Figure":
        cut = self.segments(None) if self.problem.limits else None
        return pictures.picture(self.averages, self.clusters(), groups, cut, columns)

    def shares(self) -> pd.DataFrame:
        if self.draws.method != "gibbs":
            raise InputError("the intervals of shares need draws; fit with method='gibbs'")
        return share_table(self.averages)

    def coherence(self, words: int) -> pd.Series:
        return coherence(self.topics(), self.problem.view, words)

    def best_documents(self, count: int) -> pd.DataFrame:
        return best_documents(self.averages, count)

    def cluster_count(self, level: int) -> pd.Series:
        if level - 1 not in self.averages.alignments:
            shared = ", ".join(str(m + 1) for m in self.averages.alignments) or "none"
            raise InputError(f"the levels with clusters that all groups share are {shared}, not {level!r}")
        if self.draws.method != "gibbs":
            raise InputError("a point estimate has no posterior; fit with method='gibbs', or see len(fit.clusters())")
        counts = pd.Series(self.averages.counts(level - 1).ravel(), name="clusters")
        return counts.value_counts(normalize=True).sort_index().rename("probability")

    def count(self, level: int) -> float:
        """The answer's number of clusters. Where groups own theirs, it is the mean for a group."""
        if level in self.averages.alignments:
            return self.averages.listed(level)
        return float((sizes_within(self.owner(level), self.averages.fitted[level]) > 0).sum(1).mean())

    def headline(self) -> str:
        levels = self.problem.structure.reported
        parts = []
        for level in levels:
            part = f"{self.count(level):.3g} cluster(s)" + f" at level {level + 1}" * (len(levels) > 1)
            if level not in self.averages.alignments:
                part += " in each group"
            elif self.draws.method == "gibbs":
                low, high = interval(self.averages.counts(level))
                part += f" (90% interval {low} to {high})" * ((low, high) != (self.count(level),) * 2)
            parts.append(part)
            if level in self.averages.alignments and self.problem.emission.vocabulary is None:
                tiny = (self.averages.alignments[level].shares[: self.averages.listed(level)] < SIZEABLE).sum()
                parts += [f"{tiny} of them with a share under {SIZEABLE:.0%}"] * bool(tiny)
        if (fusion := self.averages.fusion) and fusion.changes_anything:
            parts.append(f"fused from about {self._most_used(0):.0f} components")
        if 0 in self.averages.alignments and self.problem.emission.vocabulary is None and not self.averages.is_vast:
            rest = self.averages.fitted[0][:, self.averages.listed(0) :].sum(1).mean()
            parts += [f"with {rest:.0%} of the probability in clusters that come and go"] * bool(rest >= _UNLISTED)
        return ", ".join(parts)

    def notices(self) -> list[str]:
        problem = self.problem
        draws = self.draws
        found = []
        for level in problem.structure.reported:
            layer = problem.structure.layers[level]
            fixed = level == 0 and problem.emission.fixed is not None
            if (
                layer.prior == "sticks"
                and not (fixed or (level == 0 and problem.mask))
                and self._most_used(level) >= 0.95 * layer.size
                # Where few clusters are left after fusing, more components would only refine their shapes.
                and not (self.averages.fusion and self.count(level) < 0.75 * layer.size)
            ):
                where = f" at level {level + 1}" * (len(problem.structure.reported) > 1)
                found.append(
                    f"nearly all of max_clusters={layer.size}{where} are in use, so the truncation binds; raise it"
                )
        if (
            problem.limits is not None
            and problem.limits.max_length < np.bincount(problem.view.owners()[1]).max()
            and presses_on(problem.limits.max_length, draws.thinned["boundary"])
        ):
            found.append(
                f"segments come near max_length={problem.limits.max_length}, so longer ones may have been cut; raise it"
            )
        if problem.emission.fixed is not None and (unknown := self._unknown(problem.view)):
            found.append(f"{unknown} are in none of the fixed topics, and were left out")
        found += self._of_empty_texts(problem.view)
        return found + (unused_seeds(self._seeds, problem.data) if self._seeds else [])

    def _most_used(self, level: int) -> float:
        """The usual number of labels in use. Where clusters or groups above have their own, the most that one has."""
        draws = self.draws
        size = self.problem.structure.layers[level].size
        if self.problem.structure.owner(level) == Sharing():
            used = draws.traces[named("clusters", level)]
            return float(np.median(used) if draws.method == "gibbs" else used[0, -1])
        first = self.owner(level)[self.problem.target.probed(level)] * self.problem.structure.clusters(level)
        kept = np.concatenate(draws.thinned[named("label", level)])
        return float(np.median([np.bincount(np.unique(first + labels) // size).max() for labels in kept]))

    @cached_property
    def _listed(self) -> tuple[Int[np.ndarray, " listed"], pd.Index]:
        """The components in use, and their names. Labels are numbered by size, and a finite model lists all."""
        problem = self.problem
        if (group := problem.structure.components.group) is None:
            count = self.averages.listed(0)
            return np.arange(count), pd.RangeIndex(count, name="label")
        shares = self.averages.fitted[0]
        owner, label = np.nonzero(sizes_within(self.owner(0), shares))
        ids = with_ids(problem.view.ids(problem.view.levels[group]).iloc[owner], {"label": label})
        return owner * shares.shape[1] + label, pd.MultiIndex.from_frame(ids)

    def _keywords(self) -> list[str]:
        spellings = spelt(self.problem.data, self.problem.emission.names)
        return [key_words(topic, spellings, _KEY_WORDS) for topic in self.topics().to_numpy()]

    @property
    def _seeds(self) -> SeedWords:
        return self.problem.seeds or {}

    def _names(self, labels: Any) -> dict[str, Any]:
        """The column of the seeded topics' names, which is empty for the others."""
        names = np.array([*self._seeds, ""], dtype=object)
        return {"name": names[np.minimum(labels, len(self._seeds))]} if self._seeds else {}

    def owner(self, level: int) -> Int[np.ndarray, " unit"]:
        """The group that owns each unit's clusters, or 0 where all groups share them."""
        return (
            self.averages.samples(self.problem.view)
            .holder(level, self.problem.structure.owner(level).group)
            .astype(int)
        )

    def _target(self, view: View, level: int | None) -> int:
        levels = [
            data_level
            for data_level, x in zip(view.levels, self.problem.structure.layers, strict=True)
            if x.prior != "ordered"
        ]
        if level not in (None, *range(1, len(levels) + 1)):
            raise InputError(f"this model has {len(levels)} level(s), not level {level!r}")
        return view.row_level if level is None else levels[level - 1]

    def _view(self, new: Any, quiet: bool = False) -> View:
        if new is None:
            return self.problem.view
        view = self.problem.view_of(as_points(new, self.problem.view.data))
        if not quiet and (unknown := self._unknown(view)):
            notify(f"{unknown} are words that the fit never saw, and were left out")
        for notice in self.problem.emission.left_out(view) + ([] if quiet else self._of_empty_texts(view)):
            notify(notice)
        return view

    def _is_empty(self, view: View, level: int) -> Bool[np.ndarray, " unit"]:
        """Whether each text of the data's `level` has no word that the fit can read."""
        if self.problem.emission.vocabulary is None:
            return np.zeros(view.size(level), bool)
        return np.asarray(np.bincount(view.holder(level), self.problem.emission.usable(view)) == 0)

    def _of_empty_texts(self, view: View) -> list[str]:
        """A sentence without words is usual, and takes after its document."""
        count = self._is_empty(view, view.outermost).sum() if view.outermost else 0
        message = (
            f"{count:,} document(s) have no words to go by, so they get the prior's shares; labels() marks them `empty`"
        )
        return [message] * bool(count)

    def _unknown(self, view: View) -> str:
        if self.problem.emission.vocabulary is None:
            return ""
        count = int((view.is_value & ~self.problem.emission.usable(view)).sum())
        return f"{count:,} of {len(view.data.values):,} tokens" * (count > 0)
