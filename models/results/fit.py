"""The fit that every model returns."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, Self

import pandas as pd

from stickzoo.data import Grouped, InputError, NotSettled, Texts, notify
from stickzoo.inference import Draws, Report

from ..components.gaussians import Gaussians
from ..priors.checks import whole
from ..problems.devices import mesh_to_resume
from ..problems.epochs import EpochProblem
from ..problems.problem import Problem
from ..problems.running import checked_options, driving
from ..problems.stream import joined
from ..storage import schema
from .arviz import Group, with_groups
from .assigning import assigned, with_index_noticed
from .hierarchical.posterior import HierarchicalPosterior
from .score import HeldOut, Score, held_out_score
from .sensitivity import refitted
from .summary import Summary, summarised
from .tables import spelt, top_words

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Posterior(Protocol):
    """Turns one model's draws into answers."""

    def labels(self, new: Texts | None, level: int | None) -> pd.DataFrame: ...
    def segments(self, new: Texts | None) -> pd.DataFrame: ...
    def topics(self) -> pd.DataFrame: ...
    def components(self) -> pd.DataFrame | Gaussians: ...
    def clusters(self) -> pd.DataFrame: ...
    def probabilities(self, new: Texts | None, level: int | None, of: int, filtered: bool) -> pd.DataFrame: ...
    def held_out(self, new: Texts, ahead: bool) -> HeldOut: ...
    def plot(self, groups: Sequence[Any] | None) -> "Figure": ...
    def headline(self) -> str: ...
    def notices(self) -> list[str]: ...


@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    """A model fitted to data, as a model's `fit` and `stickzoo.load` return it. Print it for a summary.

    Where a method takes `new` data, that data is labelled or scored by the fit, and changes nothing in it.

    Attributes:
        model: The model, with the sizes that the fit chose filled in.
        data: The fitted data.

    Example:
        >>> import stickzoo as sz
        >>> fit = sz.GMM(2).fit([0.1, 0.2, 0.3, 8.9, 9.2])
        >>> fit.labels()["label"].tolist()
        [0, 0, 0, 1, 1]
        >>> fit.labels([9.0])["label"].tolist()
        [1]
    """

    model: Any
    data: Grouped
    _problem: Problem
    _draws: Draws

    @cached_property
    def _posterior(self) -> Posterior:
        return self.model._POSTERIOR(self._problem, self._draws)

    def labels(self, new: Texts | None = None, *, level: int | None = None) -> pd.DataFrame:
        """Give each row's likeliest cluster.

        Args:
            new: Other data, in any form that the model fits. By default the fitted data.
            level: The level whose units are the rows, where 1 is the datapoints. By default the rows are the input's.

        Returns:
            The rows in input order: their groups' ids, `label`, any `label_2` and `label_3` of the levels above, and
                each label's probability.
        """
        return with_index_noticed(self._posterior.labels(new, level), self.data if new is None else new)

    def assign(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Put the labels beside a table's own columns, row for row, whatever its index.

        Args:
            frame: The fitted table. If the fit knows its columns' names, it may be any table with those columns.

        Returns:
            A copy, with the labels and their probabilities. Where it has a `label` already, ours is `fitted_label`.
        """
        return assigned(self, frame)

    def segments(self, new: Texts | None = None) -> pd.DataFrame:
        """List the segments of a sequence model, a row each, in the fitted data or in `new` data."""
        return self._posterior.segments(new)

    def transitions(self, *, level: int | None = None) -> pd.DataFrame:
        """For a model with a chain: the share of each label's steps that each label follows, over drawn paths.

        Args:
            level: The chain's level, where 1 is the datapoints. By default the lowest.

        Returns:
            A square table, with a row for each `label` and a column for the `next`. Each row sums to 1.
        """
        return self._of_the_zoo("transitions").paths(None, level).transitions()

    def durations(self, *, level: int | None = None) -> pd.DataFrame:
        """For a model with a chain: how many steps each label lasts, on average.

        Args:
            level: The chain's level, where 1 is the datapoints. By default the lowest.

        Returns:
            A row for each label: its mean `duration`, that mean's 90% interval, and its number of `runs`.
        """
        return self._of_the_zoo("durations").paths(None, level).durations()

    def changes(self, new: Texts | None = None, *, level: int | None = None) -> pd.DataFrame:
        """For a model with a chain: the probability that each step's label differs from the one before.

        Args:
            new: Other data, in any form that the model fits. By default the fitted data.
            level: The chain's level, where 1 is the datapoints. By default the lowest.

        Returns:
            The steps in input order: their groups' ids, and `change`, which is missing where a sequence starts.
        """
        return self._of_the_zoo("changes").changes(new, level)

    def forecast(self, steps: int, new: Texts | None = None, *, coverage: float = 0.9) -> pd.DataFrame:
        """For a model with a chain: predict what follows each sequence.

        Args:
            steps: How far ahead.
            new: Other sequences to go on from. By default the fitted ones.
            coverage: Of the predictive intervals.

        Returns:
            A row for each sequence and `step` ahead: its likeliest `label`, each label's probability, and for each
                column of numbers the `_mean`, `_low` and `_high` of its prediction.
        """
        if not (isinstance(coverage, Real) and 0 < coverage < 1):
            raise InputError(f"coverage lies between 0 and 1, such as 0.9, not {coverage!r}")
        return self._of_the_zoo("forecast").forecast(new, whole("steps", steps, 1), coverage)

    def topics(self, *, whole_words: bool = False) -> pd.DataFrame:
        """The word distribution of each `label`: clusters x vocabulary, rows summing to 1.

        Args:
            whole_words: Name each column by its word's commonest spelling. By default the names are the stems, by
                which `Fixed` matches them.
        """
        topics = self._posterior.topics()
        return (
            topics.set_axis(pd.Index(spelt(self.data, topics.columns), name="word"), axis=1) if whole_words else topics
        )

    def top_words(self, count: int = 10) -> pd.DataFrame:
        """Each topic's `count` likeliest words, as they are most often written, with their probabilities."""
        return top_words(self.topics(), self.data, whole("count", count, 1))

    def coherence(self, words: int = 10) -> pd.Series:
        """For topics of the zoo: whether each one's heaviest words are used together in the fitted documents.

        Args:
            words: How many of each topic's count.

        Returns:
            By `label`, the mean NPMI of pairs of them in windows of ten words: from -1 for never, through 0 for chance,
                to 1 for always. Counts keep no order, so there a window is a whole document.
        """
        return self._of_the_zoo("coherence").coherence(whole("words", words, 2))

    def best_documents(self, count: int = 5) -> pd.DataFrame:
        """For topics of the zoo: the `count` texts that each fills most. A very short one needs a larger share.

        Returns:
            By `label`, the best first: each text's ids, the topic's `share` of it, its `words` and its `text`.
        """
        return self._of_the_zoo("best_documents").best_documents(whole("count", count, 1))

    def shares(self) -> pd.DataFrame:
        """For a Gibbs fit of the zoo: a row for each group and `label`, with its `share` and a 90% interval.

        The interval is for the share behind the group's datapoints, which it takes to be independent.
        """
        return self._of_the_zoo("shares").shares()

    def components(self) -> pd.DataFrame | Gaussians:
        """What each `label` emits: the topics or the `Gaussians`, which `Fixed` takes, or a table of parameters."""
        return self._posterior.components()

    def clusters(self) -> pd.DataFrame:
        """One row per `label` in use: its share of the datapoints, and its key words or its means."""
        return self._posterior.clusters()

    def cluster_count(self, *, level: int = 1) -> pd.Series:
        """For a Gibbs fit of the zoo: the posterior of the number of clusters, of which `clusters` lists the answer's.

        A draw's clusters count if they are in the answer, or hold at least 1% of the units and two of them.

        Args:
            level: The level that is clustered, where 1 is the datapoints.

        Returns:
            Each number's probability.
        """
        return self._of_the_zoo("cluster_count").cluster_count(level)

    def probabilities(
        self, new: Texts | None = None, *, level: int | None = None, of: int = 1, filtered: bool = False
    ) -> pd.DataFrame:
        """Give each row's probability of each cluster. For a text these are its topics' shares.

        Args:
            new: Other data, in any form that the model fits. By default the fitted data.
            level: The level whose units are the rows, where 1 is the datapoints. By default the rows are the input's.
            of: The level whose clusters are the columns.
            filtered: For a sequence model, use only the data up to each point. By default all of it is used.

        Returns:
            The rows of `labels`, with a column for each label.
        """
        found = self._posterior.probabilities(new, level, of, filtered)
        return with_index_noticed(found, self.data if new is None else new)

    def score(self, new: Texts) -> Score:
        """Hide a fifth of each group in the `new` data, and predict those datapoints from the rest.

        Returns:
            Their mean log density, in the data's units. Every model hides the same points, so scores can be compared.
        """
        return held_out_score(self._posterior, new)

    def plot(
        self, groups: Sequence[Any] | None = None, *, kind: str = "clusters", columns: Sequence[str] | None = None
    ) -> "Figure":
        """Draw the fit.

        Args:
            groups: The ids of the groups to show. By default the first few.
            kind: "clusters", or for the zoo "shares" (each group's use of the clusters, with intervals) or "together"
                (how often two units share a cluster).
            columns: The values to draw, by name or by place. By default, points of more than two values are projected
                so that the clusters lie apart, and a sequence shows its first four.

        Returns:
            A Matplotlib figure.
        """
        other = getattr(self._posterior, "other_plot", None)
        if kind not in (kinds := ["clusters", *(["shares", "together"] if other else [])]):
            raise InputError(f"this model has no plot {kind!r}; it has {', '.join(kinds)}")
        if columns is not None and kind != "clusters":
            raise InputError(f"the plot {kind!r} shows no columns; leave them out")
        if columns is not None:
            return self._of_the_zoo("columns").plot(groups, columns)
        return other(kind, groups) if other and kind != "clusters" else self._posterior.plot(groups)

    def cues(self) -> pd.DataFrame:
        """For `Chapters` and `Show`: each cue's `weight` on the log odds of a boundary, and its `prior` centre."""
        if not hasattr(self._posterior, "cues"):
            raise InputError("cues is for fits of Chapters and Show")
        return self._posterior.cues()

    def flows(self) -> pd.DataFrame:
        """For a fit of epochs: how many instances of each `label` have each `origin`, a label of the epoch before."""
        return self._of_epochs("flows")._posterior.flows()

    def events(self, *, supported_only: bool = True, progress: bool | Report = True) -> pd.DataFrame:
        """For a fit of epochs: the splits, merges and endings that the data supports. See docs/guides/opinions.md.

        The first call fits the data 13 times more: 9 with its epochs shuffled, and 4 from other seeds.

        Args:
            supported_only: If false, list every apparent event, with a column that says which are `supported`.
            progress: Show a bar, or call this function with the stage, the steps done and the steps in all.

        Returns:
            A row for each: its `kind`, the first `epoch` after it, and the labels and features `before` and `after`.
                `change` is its size in standard errors, `by_chance` the most that shuffled time gave, and `restarts`
                the share of other seeds that found it.
        """
        table: pd.DataFrame = self._of_epochs("events")._posterior.events(progress)
        return table[table["supported"]].drop(columns="supported").reset_index(drop=True) if supported_only else table

    def sensitivity(self, priors: Mapping[str, Any] | None = None, *, progress: bool | Report = True) -> pd.DataFrame:
        """For the zoo: fit the data again under other priors, and show how the datapoints' clusters change.

        Args:
            priors: By a name of your own: a dict of the model's settings to change, or a whole model of the same
                kind. By default four to eight, to either side of the fit's priors on weights and components.
            progress: Show a bar, or call this function with the stage, the steps done and the steps in all.

        Returns:
            A row for this fit and one for each prior: the number of `clusters` with its 90% interval, the
                `adjusted_rand` index with this fit's labels, and the `verdict` on convergence.
        """
        self._of_the_zoo("sensitivity")
        return refitted(self, priors, progress)

    def measures(self, polarity: Mapping[str, float] | None = None) -> pd.DataFrame:
        """For TMM, MM and PLSA: each cluster's co-occurrence level, unsmoothness and homogeneity. Take their `mean()`.

        `polarity` gives features their signs, unless `read_epochs` was given that column.
        """
        return self._of_epochs("measures")._posterior.measures(polarity)

    def extend(
        self,
        new: Texts,
        *,
        restarts: int | None = None,
        steps: int | None = None,
        tol: float | None = None,
        progress: bool | Report = True,
    ) -> "Fit":
        """For a fit of epochs: add later ones. Of the old epochs, TMM refits only the last.

        Args:
            new: The later data, in the form of the fitted data.
            restarts, steps, tol, progress: As for the model's `fit`.

        Returns:
            A new fit of all the epochs.
        """
        old = self._of_epochs("extend")._problem
        if not old.stream.has_epochs or self._draws.method != "em":
            raise InputError(
                "only a fit of epochs by method='em' can be extended; under Gibbs a new feature changes them all"
            )
        if self._draws.is_partial:
            raise InputError("this fit has only one process's instances; to add epochs, fit them all again")
        engine = self.model._ENGINE
        options = checked_options(engine, "em", restarts=restarts, steps=steps, tol=tol)
        problem = self.model._problem(joined(old.stream, old.stream_of(new, old.stream)), old.resolved)
        target = replace(problem.target, first=len(old.stream.epochs) - (old.alpha > 0))
        with driving(self._draws.seed, progress) as driver:
            draws = engine.extended(target, self._draws, engine.em(target, driver, **options))
        return Fit(self.model, problem.data, problem, draws)._announced()

    def _of_the_zoo(self, verb: str) -> HierarchicalPosterior:
        if not isinstance(self._posterior, HierarchicalPosterior):
            raise InputError(f"{verb} is for fits of the zoo, such as DPMM, HDP and HDPHMM")
        return self._posterior

    def _of_epochs(self, verb: str) -> Any:
        if not isinstance(self._problem, EpochProblem):
            raise InputError(f"{verb} is for fits of TMM, MM and PLSA")
        return self

    def summary(self) -> Summary:
        """The model, what was found, and whether the chains can be trusted."""
        if hasattr(self._posterior, "summary"):  # it has no chains to judge
            return self._posterior.summary(self.model._name)
        heading = f"{self.model._printed(self._problem.resolved)}\n{self.data}"
        return summarised(heading, self._problem, self._draws, self._posterior)

    def resume(self, draws: int = 100, *, progress: bool | Report = True) -> "Fit":
        """Go on sampling, with the draws that an unbroken run would have made.

        If several processes made the fit, each must call this on its own part. See docs/devices.md.

        Args:
            draws: How many more to make in each chain.
            progress: Show a bar, or call this function with the stage, the steps done and the steps in all.

        Returns:
            A new fit with the old draws and the new.
        """
        if self._draws.method == "map":
            notify("this fit sums over every segmentation, so more draws would add nothing")
            return self
        if self._draws.method != "gibbs":
            raise InputError(f"only a Gibbs fit can be resumed, and this one used method={self._draws.method!r}")
        more = whole("draws", draws, 1)
        with driving(self._draws.seed, progress, mesh=mesh_to_resume(self._draws, more)) as driver:
            later = self.model._ENGINE.resume(self._problem.target, driver, self._draws, more)
        return replace(self, _draws=self._draws.extended(later))._announced()

    def to_arviz(self) -> Any:
        """The draws with named dimensions: a DataTree for ArviZ 1, or InferenceData for ArviZ 0.

        A Gibbs fit also has the groups `aligned_draws` and `log_likelihood`, unless it is of TMM, MM or PLSA. One of
        the zoo has `posterior_predictive` too, and if it is small, its components in `posterior`. For those, the first
        call makes again the draws that the fit did not keep. See docs/scores.md.
        """
        draws = self._draws
        groups: dict[str, Group] = getattr(self._posterior, "for_arviz", dict)() if draws.method == "gibbs" else {}
        if "posterior" in groups:  # on another machine the same seed gives other draws, and all must be of one run
            draws = replace(draws, traces=self._of_the_zoo("to_arviz").every_draw.traces)
        return with_groups(schema.to_tree(self.model, self._problem, draws), groups)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write one netCDF file at `path`, which `stickzoo.load` and ArviZ open. It includes the data."""
        schema.write(schema.to_tree(self.model, self._problem, self._draws), Path(path))

    @property
    def _cuts_transcripts(self) -> bool:
        return hasattr(self._posterior, "tables")

    def _with(self, posterior: Posterior) -> Self:
        """With a posterior of these draws that is already made."""
        vars(self)["_posterior"] = posterior
        return self

    @property
    def _labels_transcripts_apart(self) -> bool:
        """Whether a new transcript gets the same labels, whichever others come with it."""
        if not isinstance(self._posterior, HierarchicalPosterior):
            return self._cuts_transcripts
        *inner, outermost = self._posterior.problem.structure.layers
        return not (inner and outermost.dynamics)

    def _announced(self) -> Self:
        """Warn of whatever limits a new fit."""
        for notice in self._posterior.notices():
            notify(notice)
        settling = getattr(self._posterior, "settling", None)
        if settling and self._draws.method == "gibbs" and settling.fault:
            notify(f"not settled: {settling.fault}", NotSettled)
        return self

    def __repr__(self) -> str:
        return repr(self.summary())

    def _repr_html_(self) -> str:
        return self.summary()._repr_html_()
