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

    Where a method takes `new` data, the fit labels or scores that data, and is not changed by it.

    Some methods need a certain kind of model. The temporal models are `TMM`, `MM` and `PLSA`, and the transcript models
    are `News`, `Chapters` and `Show`. All the others are the general-purpose models, which error messages call "the
    zoo". A Markov model is a general-purpose one whose labels form a Markov chain, such as `HDPHMM` or `LaDP`.

    Attributes:
        model: The model, with any sizes that were chosen during the fit filled in.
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
        """Give the most probable cluster of each row of the data.

        Args:
            new: New data, in any form that the model accepts. By default the fitted data.
            level: Give one row for each member of this level, where 1 is the datapoints and 2 their groups. By default
                there is one row for each row of the input.

        Returns:
            A table in input order. It has the ids of each row's groups, its cluster `label`, the clusters `label_2` and
            `label_3` of any higher levels, and the posterior probability of each of those labels.
        """
        return with_index_noticed(self._posterior.labels(new, level), self.data if new is None else new)

    def assign(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Add the labels to a table as new columns, matching rows by position whatever the table's index.

        Args:
            frame: The table that was fitted. If the model was fitted to named columns, it may be any table with those
                columns.

        Returns:
            A copy of the table with the labels and their probabilities. If it already has a column `label`, the new one
            is called `fitted_label`.
        """
        return assigned(self, frame)

    def segments(self, new: Texts | None = None) -> pd.DataFrame:
        """List the segments that a sequence model finds in the fitted data or in `new` data, one in each row."""
        return self._posterior.segments(new)

    def transitions(self, *, level: int | None = None) -> pd.DataFrame:
        """Estimate a Markov model's transition matrix, by counting the transitions in paths from the posterior.

        Args:
            level: The level of the Markov chain, where 1 is the datapoints. By default the lowest that has one.

        Returns:
            A square table, with a row for each `label` and a column for each `next` label. Each row sums to 1.
        """
        return self._of_the_zoo("transitions").paths(None, level).transitions()

    def durations(self, *, level: int | None = None) -> pd.DataFrame:
        """Estimate how many steps each state of a Markov model lasts, on average.

        Args:
            level: The level of the Markov chain, where 1 is the datapoints. By default the lowest that has one.

        Returns:
            A table with a row for each label. It has the mean `duration`, a 90% interval for that mean, and the number
            of `runs` of that label.
        """
        return self._of_the_zoo("durations").paths(None, level).durations()

    def changes(self, new: Texts | None = None, *, level: int | None = None) -> pd.DataFrame:
        """Give the probability that each step's label differs from the previous one, under a Markov model.

        Args:
            new: New data, in any form that the model accepts. By default the fitted data.
            level: The level of the Markov chain, where 1 is the datapoints. By default the lowest that has one.

        Returns:
            A table of the steps in input order. It has the ids of their groups, and the probability `change`, which is
            missing at the start of a sequence.
        """
        return self._of_the_zoo("changes").changes(new, level)

    def forecast(self, steps: int, new: Texts | None = None, *, coverage: float = 0.9) -> pd.DataFrame:
        """Predict the steps that follow each sequence, under a Markov model.

        Args:
            steps: The number of steps to predict.
            new: New sequences to continue. By default the fitted ones.
            coverage: The probability that each predictive interval covers.

        Returns:
            A table with a row for each sequence and `step` ahead. It has the most probable `label` and each label's
            probability. Each numeric column of the data has a predictive mean and interval, in columns that end in
            `_mean`, `_low` and `_high`.
        """
        if not (isinstance(coverage, Real) and 0 < coverage < 1):
            raise InputError(f"coverage lies between 0 and 1, such as 0.9, not {coverage!r}")
        return self._of_the_zoo("forecast").forecast(new, whole("steps", steps, 1), coverage)

    def topics(self, *, whole_words: bool = False) -> pd.DataFrame:
        """Give each topic's word distribution, as a table of labels by words whose rows sum to 1.

        Args:
            whole_words: Name each column by its word's commonest spelling. By default the names are word stems, which
                is what `Fixed` expects.
        """
        topics = self._posterior.topics()
        return (
            topics.set_axis(pd.Index(spelt(self.data, topics.columns), name="word"), axis=1) if whole_words else topics
        )

    def top_words(self, count: int = 10) -> pd.DataFrame:
        """List each topic's `count` most probable words, in their commonest spellings, with their probabilities."""
        return top_words(self.topics(), self.data, whole("count", count, 1))

    def coherence(self, words: int = 10) -> pd.Series:
        """Measure how often each topic's most probable words occur together in the fitted documents.

        It needs a general-purpose model of words, such as `LDA` or `HDP`. See docs/guides/topics.md.

        Args:
            words: The number of each topic's words to use.

        Returns:
            For each `label`, the mean normalised pointwise mutual information (NPMI) of pairs of those words, in
            windows of ten words. It runs from -1 for never together, through 0 for chance, to 1 for always together.
            Word counts have no order, so for them a window is a whole document.
        """
        return self._of_the_zoo("coherence").coherence(whole("words", words, 2))

    def best_documents(self, count: int = 5) -> pd.DataFrame:
        """List the `count` texts in which each topic has the largest share. A very short text needs a larger share.

        It needs a general-purpose model of words, such as `LDA` or `HDP`.

        Returns:
            A table by `label`, with the best text first. It has each text's ids, the topic's `share` of it, its number
            of `words`, and its `text`.
        """
        return self._of_the_zoo("best_documents").best_documents(whole("count", count, 1))

    def shares(self) -> pd.DataFrame:
        """Estimate each group's share of each cluster. It needs a Gibbs fit of a general-purpose model.

        Returns:
            A table with a row for each group and `label`, with the `share` and its 90% interval. The interval is for
            the underlying proportion, and treats the group's datapoints as independent draws from it.
        """
        return self._of_the_zoo("shares").shares()

    def components(self) -> pd.DataFrame | Gaussians:
        """Give the fitted parameters of each cluster's component. See docs/components.md.

        Returns:
            The topics for words, `Gaussians` for Gaussian families, and otherwise a table of parameters. Topics and
            `Gaussians` can be passed to `Fixed`.
        """
        return self._posterior.components()

    def clusters(self) -> pd.DataFrame:
        """List the clusters in use, with each `label`'s share of the datapoints, and its key words or its means."""
        return self._posterior.clusters()

    def cluster_count(self, *, level: int = 1) -> pd.Series:
        """Give the posterior of the number of clusters. It needs a Gibbs fit of a general-purpose model.

        A cluster of a draw is counted if `clusters()` lists it, or if it has at least two members and at least 1% of
        all the members of its level. See docs/diagnostics.md.

        Args:
            level: The level whose clusters to count, where 1 is the datapoints.

        Returns:
            The probability of each number of clusters.
        """
        return self._of_the_zoo("cluster_count").cluster_count(level)

    def probabilities(
        self, new: Texts | None = None, *, level: int | None = None, of: int = 1, filtered: bool = False
    ) -> pd.DataFrame:
        """Give each row's posterior probability of each cluster. For a text these are its topic shares.

        Args:
            new: New data, in any form that the model accepts. By default the fitted data.
            level: Give one row for each member of this level, where 1 is the datapoints and 2 their groups. By default
                there is one row for each row of the input.
            of: The level whose clusters are the columns.
            filtered: For a sequence model, condition only on the data up to each point, as in forward filtering. By
                default the whole sequence is used.

        Returns:
            A table with the same rows as `labels`, and a column for each label.
        """
        found = self._posterior.probabilities(new, level, of, filtered)
        return with_index_noticed(found, self.data if new is None else new)

    def score(self, new: Texts) -> Score:
        """Score held-out data: hide a fifth of each group's datapoints in `new`, and predict them from the rest.

        Which datapoints are hidden depends only on the data, so the scores of different models can be compared. The
        exception is autoregressive components, for which the last fifth of each sequence is hidden. Ungrouped
        independent points are all scored. See docs/scores.md.

        Returns:
            A `Score`, which is the mean log predictive density of the hidden datapoints, in the data's units. Higher is
            better.
        """
        return held_out_score(self._posterior, new)

    def plot(
        self, groups: Sequence[Any] | None = None, *, kind: str = "clusters", columns: Sequence[str] | None = None
    ) -> "Figure":
        """Plot the fit.

        Args:
            groups: The ids of the groups to show. By default the first few.
            kind: "clusters" shows the clusters. A general-purpose model also has "shares", for each group's shares of
                the clusters with intervals, and "together", for the co-clustering matrix, which shows how often each
                pair is in the same cluster.
            columns: The columns of the data to plot, by name or by position. By default, points of more than two
                dimensions are projected so as to separate the clusters, and a sequence shows its first four columns.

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
        """List the weights of the cues, such as a pause or a change of speaker, in a fit of `Chapters` or `Show`.

        Returns:
            A table with each cue's `weight` on the log odds of a boundary, and the centre of its `prior`.
        """
        if not hasattr(self._posterior, "cues"):
            raise InputError("cues is for fits of Chapters and Show")
        return self._posterior.cues()

    def flows(self) -> pd.DataFrame:
        """Count the instances that flow between the clusters of consecutive epochs, under a temporal model.

        Returns:
            A table of how many instances of each `label` have each `origin`, which is a label of the epoch before.
        """
        return self._of_epochs("flows")._posterior.flows()

    def events(self, *, supported_only: bool = True, progress: bool | Report = True) -> pd.DataFrame:
        """List the splits, merges and endings of clusters that the data supports, under a temporal model.

        To tell real events from chance, the first call fits the data 13 more times: 9 with the instances shuffled
        between epochs, and 4 from other seeds. See docs/guides/opinions.md.

        Args:
            supported_only: If false, list every apparent event, with a column that says which are `supported`.
            progress: Whether to show a progress bar, or a function to call with the stage, the steps done and the
                total.

        Returns:
            A table with a row for each event. It has its `kind`, the first `epoch` after it, and the labels and
            features `before` and `after`. `change` is its size in standard errors, `by_chance` is the largest size in
            the shuffled fits, and `restarts` is the share of the other seeds that found it.
        """
        table: pd.DataFrame = self._of_epochs("events")._posterior.events(progress)
        return table[table["supported"]].drop(columns="supported").reset_index(drop=True) if supported_only else table

    def sensitivity(self, priors: Mapping[str, Any] | None = None, *, progress: bool | Report = True) -> pd.DataFrame:
        """Refit a general-purpose model under other priors, and show how the clusters of the datapoints change.

        See docs/guides/settling.md.

        Args:
            priors: A dict from names of your choice to alternatives. Each is a dict of settings to change, or a whole
                model of the same kind. By default there are four to eight, on either side of the fit's own priors on
                the weights and the components.
            progress: Whether to show a progress bar, or a function to call with the stage, the steps done and the
                total.

        Returns:
            A table with a row for this fit and one for each alternative. It has the number of `clusters` with its 90%
            interval, the `adjusted_rand` index against this fit's labels, and the `verdict` on convergence.
        """
        self._of_the_zoo("sensitivity")
        return refitted(self, priors, progress)

    def measures(self, polarity: Mapping[str, float] | None = None) -> pd.DataFrame:
        """Give each cluster's co-occurrence level, unsmoothness and homogeneity, under a temporal model.

        The table's `mean()` summarises the whole fit. See docs/measures.md.

        Args:
            polarity: The sign of each feature, positive for and negative against, which homogeneity needs. Leave it out
                if `read_epochs` was given a column of polarity.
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
        """Add later epochs to an EM fit of a temporal model. Of the old epochs, TMM refits only the last.

        Args:
            new: The later data, in the same form as the fitted data.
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
        """Summarise the model, what it found, and whether its MCMC chains converged. See docs/diagnostics.md."""
        if hasattr(self._posterior, "summary"):  # it has no chains to judge
            return self._posterior.summary(self.model._name)
        heading = f"{self.model._printed(self._problem.resolved)}\n{self.data}"
        return summarised(heading, self._problem, self._draws, self._posterior)

    def resume(self, draws: int = 100, *, progress: bool | Report = True) -> "Fit":
        """Continue Gibbs sampling. The new draws are those that an uninterrupted run would have made.

        If several processes shared the fit, each must call this on its own part. See docs/devices.md.

        Args:
            draws: The number of further draws in each MCMC chain.
            progress: Whether to show a progress bar, or a function to call with the stage, the steps done and the
                total.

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
        """Export the draws with named dimensions, as a `DataTree` for ArviZ 1 or `InferenceData` for ArviZ 0.

        A Gibbs fit of any but a temporal model also has the groups `log_likelihood` and `aligned_draws`, in which label
        switching is undone. A general-purpose model adds `posterior_predictive` and, if the fit is small, its
        components in `posterior`. A fit stores the parameters of only some draws, so for those models the first call
        samples the others again. See docs/scores.md.
        """
        draws = self._draws
        groups: dict[str, Group] = getattr(self._posterior, "for_arviz", dict)() if draws.method == "gibbs" else {}
        if "posterior" in groups:  # on another machine the same seed gives other draws, and all must be of one run
            draws = replace(draws, traces=self._of_the_zoo("to_arviz").every_draw.traces)
        return with_groups(schema.to_tree(self.model, self._problem, draws), groups)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Save the fit and its data in one netCDF file at `path`, which `stickzoo.load` and ArviZ can open.

        See docs/files.md.
        """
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
