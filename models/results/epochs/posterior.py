"""Answers from a fit of count vectors, as the tables that users read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd
from jaxtyping import Bool, Float, Int

from stickzoo.data import InputError, notify
from stickzoo.evaluation import co_occurrence, flow_diagram, homogeneity, keyword_bars, stacked, unsmoothness
from stickzoo.inference import Draws, Report
from stickzoo.inference.engines.epochs import fit as engine

from ...problems.epochs import EpochProblem
from ...problems.running import driving
from ...problems.stream import Stream
from ..score import HeldOut, hidden_fifths
from ..tables import key_words, with_ids
from .estimate import Estimate, Shares
from .events import REFITS, SHUFFLES, History, judged
from .lineage import lineage

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_KEY_WORDS = 6
_NAMING = 2  # of them name a cluster in an event
_FLOOR = 0.01  # spread over the features of a profile, so that none rules a cluster out


class _Assigned(NamedTuple):
    shares: Shares
    origin: Int[np.ndarray, " instance"]  # -1 in the first epoch


@dataclass(frozen=True, eq=False)
class EpochPosterior:
    problem: EpochProblem
    draws: Draws
    _judged: list[pd.DataFrame] = field(default_factory=list)  # the events, once they have been tested

    @property
    def stream(self) -> Stream:
        return self.problem.stream

    @cached_property
    def estimate(self) -> Estimate:
        return Estimate(self.problem, self.draws)

    def labels(self, new: Any, level: int | None) -> pd.DataFrame:
        stream, (shares, origin) = self._assigned(new)
        rows, order, target = self._rows(stream, level)
        columns: dict[str, Any] = {"label": shares.argmax(1)[rows], "probability": shares.max(1)[rows]}
        if stream.has_epochs:
            columns["origin"] = pd.Series(origin[rows], dtype="Int64").where(origin[rows] >= 0)
        if target == stream.view.row_level and (details := stream.view.data._details) is not None and "text" in details:
            columns["text"] = details["text"].to_numpy()[order]
        return with_ids(stream.view.ids(target).iloc[order].reset_index(drop=True), columns)

    def probabilities(self, new: Any, level: int | None, of: int, filtered: bool) -> pd.DataFrame:
        if of != 1 or filtered:
            raise InputError("this model clusters only its instances, and has no chain to filter")
        stream, assigned = self._assigned(new)
        return pd.DataFrame(assigned.shares[self._rows(stream, level)[0]]).rename_axis(columns="label")

    def segments(self, new: Any) -> pd.DataFrame:
        raise InputError("only a sequence model has segments; see labels() and flows()")

    def topics(self) -> pd.DataFrame:
        columns = pd.Index(self.stream.vocabulary, name="word")
        return self._stacked(
            [
                pd.DataFrame(topics, columns=columns).loc[table.index]
                for topics, table in zip(self._topics, self._lineage, strict=True)
            ]
        )

    components = topics

    def clusters(self) -> pd.DataFrame:
        spellings = self.problem.data._spellings or self.stream.vocabulary
        keywords = partial(key_words, spellings=spellings, count=_KEY_WORDS, least=0.2)
        tables = [
            x.assign(keywords=list(map(keywords, topics[x.index])))
            for topics, x in zip(self._topics, self._lineage, strict=True)
        ]
        return self._stacked(tables)[slice(None) if self.stream.has_epochs else ["instances", "share", "keywords"]]

    def flows(self) -> pd.DataFrame:
        rows = [
            (epoch, old, new, flow[old, new])
            for epoch, flow in zip(self.stream.epochs[1:], self._flows, strict=True)
            for new, old in np.argwhere(flow.T)
        ]
        return pd.DataFrame(rows, columns=["epoch", "origin", "label", "instances"]).astype(
            dict.fromkeys(("origin", "label", "instances"), int)
        )

    def events(self, progress: bool | Report = True) -> pd.DataFrame:
        if not self.stream.has_epochs:
            raise InputError("events need epochs; give each row's epoch as its group, or see clusters()")
        if not self._judged:
            self._judged.append(self._tested(progress))
        table = self._judged[0]
        spellings = self.problem.data._spellings or self.stream.vocabulary
        epochs = self.stream.epochs

        def named(t: int, labels: tuple[int, ...]) -> tuple[str, ...]:
            return tuple(key_words(self._topics[t][k], spellings, _NAMING, least=0.2) for k in labels)

        return table.assign(
            epoch=[epochs[t] for t in table["epoch"]],
            features_before=list(map(named, table["epoch"] - 1, table["before"])),
            features_after=list(map(named, table["epoch"], table["after"])),
        )

    def supported_clusters(self) -> pd.DataFrame:
        """`clusters`, with the marks of only those events that the data supports."""
        table = self.clusters().assign(merge=False, split=False, ended=False)
        epochs = self.stream.epochs
        for event in self.events().query("supported").itertuples():
            if event.kind == "merge":
                table.loc[(event.epoch, *event.after), "merge"] = True
            else:
                column = "split" if event.kind == "split" else "ended"
                table.loc[(epochs[epochs.index(event.epoch) - 1], *event.before), column] = True
        return table

    def _tested(self, progress: bool | Report) -> pd.DataFrame:
        with driving(self.draws.seed, progress) as driver:

            def again(number: int, is_shuffled: bool) -> History:
                driver.report("Testing events", number, SHUFFLES + REFITS)
                quiet = replace(driver.for_a_start(1 + number), report=lambda *_: None)
                problem = replace(
                    self.problem, stream=replace(self.stream, shuffle=quiet.seed if is_shuffled else None)
                )
                return EpochPosterior(problem, engine.mode(problem.target, quiet))._history

            return judged(self._history, lambda i: again(i, True), lambda i: again(SHUFFLES + i, False))

    @property
    def _history(self) -> History:
        return History(self.stream, self._fitted.shares.argmax(1), self._lineage, self.problem.clusters)

    def measures(self, polarity: Mapping[str, float] | None) -> pd.DataFrame:
        stream = self.stream
        label = self._fitted.shares.argmax(1)
        tables = []
        votes = self._votes(polarity)
        for t, (members, topics, table) in enumerate(zip(stream.members, self._topics, self._lineage, strict=True)):
            measured = pd.DataFrame({"co_occurrence": co_occurrence(stream.counts[members], label[members], topics)})
            parents = table["parent"].dropna().astype(int)
            measured["unsmoothness"] = pd.Series(
                unsmoothness(topics[parents.index], self._topics[t - 1][parents]), parents.index
            )
            if votes is not None:
                positive, negative = votes[members].T
                measured["homogeneity"] = pd.Series(homogeneity(positive, negative, label[members]))
            tables.append(measured.reindex(table.index, columns=["co_occurrence", "unsmoothness", "homogeneity"]))
        return self._stacked(tables)

    def held_out(self, new: Any, ahead: bool) -> HeldOut:
        whole = self._new(new, tokens=True)
        hidden = hidden_fifths(whole.view)
        return HeldOut(whole.view, hidden, whole.words >= 0, partial(self._log_densities, whole, hidden))

    def _log_densities(
        self, whole: Stream, hidden: Bool[np.ndarray, " item"], items: Int[np.ndarray, " scored"]
    ) -> Float[np.ndarray, "draw scored"]:
        visible = whole.within(whole.vocabulary, hidden)
        instance = whole.view.holder(whole.view.levels[0])[items]
        log_weights, log_topics = (np.concatenate(self.draws.thinned[name]) for name in ("log_weights", "log_topics"))
        density = np.zeros((len(log_weights), len(items)))
        for number, (t, members) in enumerate(zip(self._places(whole), whole.members, strict=True)):
            here = whole.epoch[instance] == number
            counts = visible.counts[members]
            for row, weights, topics in zip(density, log_weights[:, t], log_topics[:, t], strict=True):
                shares = self.estimate.given(weights, topics, counts)[np.searchsorted(members, instance[here])]
                row[here] = (shares * np.exp(topics.T[whole.words[items[here]]], dtype=float)).sum(1)
        if not density.any(0).all():
            raise InputError("a hidden feature has probability 0 in its epoch; set smoothing above 0")
        return np.log(density + 1e-300)

    def plot(self, groups: Sequence[Any] | None) -> "Figure":
        if not self.stream.has_epochs:
            return stacked([keyword_bars(self.clusters())])
        epochs = self.stream.epochs
        wanted = epochs if groups is None else list(groups) if np.ndim(groups) else [groups]
        if (
            not wanted
            or any(epoch not in epochs for epoch in wanted)
            or np.ptp(places := list(map(epochs.index, wanted))) >= len(set(places))
        ):
            raise InputError(f"name some of the fit's epochs that follow each other, such as {epochs[:2]}")
        shown = self.supported_clusters().loc[epochs[min(places) : max(places) + 1]]
        return stacked([flow_diagram(shown, self.flows())])

    def headline(self) -> str:
        table = pd.concat(self._lineage)
        if not self.stream.has_epochs:
            return f"{len(table)} clusters in use"
        return f"{(table['instances'] > 0).sum()} clusters in {len(self._lineage)} epochs"

    def notices(self) -> list[str]:
        stream = self.stream
        clusters = self.problem.clusters
        found = []
        if few := [t for t, instances in enumerate(stream.members) if len(instances) < clusters]:
            found.append(
                f"{len(few)} epoch(s) have fewer instances than the {clusters} clusters, so some stay empty; "
                f"epoch {stream.epochs[few[0]]} has {len(stream.members[few[0]])}"
            )
        if stream.has_epochs and len(stream.epochs) == 1:
            found.append(f"all the data is in one epoch, {stream.epochs[0]}, so there is nothing to follow yet")
        elif self.problem.resolved.priors.get("alpha") == 0:
            found.append(
                "with alpha=0 no instance bears on the epoch before, so clusters are matched by their distributions"
            )
        if empty := int((np.diff(stream.counts.indptr) == 0).sum()):
            found.append(f"{empty:,} instance(s) have no feature, and are put in the largest cluster")
        return found

    @cached_property
    def _topics(self) -> list[np.ndarray]:
        return [epoch.topics for epoch in self.estimate.epochs]

    @cached_property
    def _fitted(self) -> _Assigned:
        return self._assign(self.stream)

    @cached_property
    def _flows(self) -> list[Int[np.ndarray, "origin cluster"]]:
        size = self.problem.clusters
        cell = self._fitted.origin * self.problem.clusters + self._fitted.shares.argmax(1)
        return [
            np.bincount(cell[instances], minlength=size * size).reshape(size, size)
            for instances in self.stream.members[1:]
        ]

    @cached_property
    def _sizes(self) -> list[Int[np.ndarray, " cluster"]]:
        fitted = zip(self.estimate.epochs, self.stream.members, strict=True)
        labels = (self.estimate.shares(epoch, self.stream.counts[part]).argmax(1) for epoch, part in fitted)
        return [np.bincount(part, minlength=self.problem.clusters) for part in labels]

    @cached_property
    def _lineage(self) -> list[pd.DataFrame]:
        return lineage(self._sizes, self._flows, list(map(self._likeness, range(1, len(self._sizes)))))

    def _likeness(self, t: int) -> Int[np.ndarray, "origin cluster"]:
        """The flows into an epoch, if the clusters before it had seen only their own instances."""
        size = self.problem.clusters
        old, new = self.stream.members[t - 1 : t + 1]
        label = self._fitted.shares.argmax(1)
        counts = self.stream.counts
        profiles = np.eye(size)[label[old]].T @ counts[old]
        log_topics = np.log(profiles / np.maximum(profiles.sum(1, keepdims=True), 1) + _FLOOR / counts.shape[1])
        with np.errstate(divide="ignore"):
            origin = (np.log(self._sizes[t - 1]) + counts[new] @ log_topics.T).argmax(1)
        return np.bincount(origin * size + label[new], minlength=size * size).reshape(size, size)

    def _assigned(self, new: Any) -> tuple[Stream, _Assigned]:
        if new is None:
            return self.stream, self._fitted
        stream = self._new(new)
        if unknown := stream.repeats[stream.words < 0].sum():
            notify(
                f"{unknown:,} of {stream.repeats.sum():,} tokens are features that the fit never saw, and were left out"
            )
        return stream, self._assign(stream)

    def _assign(self, stream: Stream) -> _Assigned:
        """TMM's origin is the old cluster that best explains the instance. Otherwise it is the nearest to its own."""
        epochs = self.estimate.epochs
        alpha = self.problem.alpha
        shares = np.zeros((len(stream.epoch), self.problem.clusters))
        origin = np.full(len(stream.epoch), -1)
        for t, instances in zip(self._places(stream), stream.members, strict=True):
            shares[instances] = self.estimate.shares(epochs[t], stream.counts[instances])
            if t and alpha:
                origin[instances] = self.estimate.shares(epochs[t - 1], alpha * stream.counts[instances]).argmax(1)
            elif t:
                apart = np.array([unsmoothness(topic, self._topics[t - 1]) for topic in self._topics[t]])
                origin[instances] = np.where(self._sizes[t - 1] > 0, apart, np.inf).argmin(1)[
                    shares[instances].argmax(1)
                ]
        return _Assigned(shares, origin)

    def _new(self, new: Any, tokens: bool = False) -> Stream:
        return self.problem.stream_of(new, self.stream, tokens).within(self.stream.vocabulary)

    def _places(self, stream: Stream) -> list[int]:
        if None in (places := self.stream.places_of(stream.epochs)):
            raise InputError(f"the fit has no epoch {stream.epochs[places.index(None)]}; extend adds later ones")
        return [t for t in places if t is not None]

    def _rows(self, stream: Stream, level: int | None) -> tuple[np.ndarray, np.ndarray, int]:
        """Each row's instance, in input order; that order; and the data's level of the rows."""
        view = stream.view
        clustered = 1 + self.problem.aspects
        if level not in (None, clustered):
            raise InputError(f"this model labels its instances, which are level {clustered}, not level {level!r}")
        target = view.row_level if level is None else view.levels[0]
        order = view.input_order(target)
        return view.holder(view.levels[0])[view.first_items(target)][order], order, target

    def _votes(self, polarity: Mapping[str, float] | None) -> np.ndarray | None:
        """Each instance's counts for and against."""
        details = self.stream.view.data._details
        if polarity is None:
            return (
                details[["positive", "negative"]].to_numpy() if details is not None and "positive" in details else None
            )
        try:
            signs = pd.Series(dict(polarity), dtype=float).rename(str)
        except (TypeError, ValueError) as error:
            raise InputError("polarity is a dict from features to signed numbers") from error
        if unknown := [name for name in signs.index if name not in self.stream.vocabulary]:
            raise InputError(
                f"polarity names {unknown[0]!r}, which is no feature; those are such as {self.stream.vocabulary[0]!r}"
            )
        sign = signs.reindex(self.stream.vocabulary).to_numpy()
        return np.asarray(self.stream.counts @ np.column_stack([sign > 0, sign < 0]))

    def _stacked(self, tables: list[pd.DataFrame]) -> pd.DataFrame:
        if not self.stream.has_epochs:
            return tables[0].rename_axis("label")
        return pd.concat(tables, keys=self.stream.epochs, names=["epoch", "label"])
