"""Whether the chains of a fit of the zoo have settled, and if not, what can still be relied on."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd
from jaxtyping import Float

from stickzoo.evaluation import FEWEST_DRAWS, MOST_R_HAT, adjusted_rand, diagnose, more_draws, rough, unmixed, verdict
from stickzoo.inference.engines.hierarchical import is_topic_model, named

from ..summary import interval, scalar_traces
from .alignment import distance, votes
from .averages import Averages

_SAME_PARTITION = 0.9  # by the adjusted Rand index
_SAME_PROBABILITIES = 0.02  # by their `distance`; where clusters overlap, the likeliest labels differ by chance
_STABLE = 0.8
_SAME_FIT = 0.03  # nats a token
_TOKENS = 5000  # that are left out in turn
_MOST_NAMED = 12  # clusters


@dataclass(frozen=True, eq=False)
class Settling:
    averages: Averages

    @cached_property
    def table(self) -> pd.DataFrame:
        traces = scalar_traces(self.averages.problem, self.averages.draws)
        return diagnose({name.replace("clusters", "occupied"): trace for name, trace in traces.items()})

    @property
    def table_with_counts(self) -> pd.DataFrame:
        """The numbers of clusters are of the kept draws alone, which are too few to diagnose."""
        averages = self.averages
        rows = {}
        for level in averages.problem.structure.reported:
            name = named("clusters", level)
            counts = averages.counts(level) if level in averages.alignments else averages.draws.traces[name]
            rows[name] = (counts.mean(), *interval(counts), np.nan, np.nan)
        return pd.concat([pd.DataFrame.from_dict(rows, orient="index", columns=self.table.columns), self.table])

    @property
    def is_settled(self) -> bool:
        """Whether the chains pass every check that more draws could make them pass."""
        if self._is_of_topics:
            return self._fits_agree
        return not (self._disagreements or unmixed(self.table) or rough(self.table))

    @cached_property
    def fault(self) -> str | None:
        """What a user must be told, if the chains have not settled."""
        if self.averages.draws.shape[1] < FEWEST_DRAWS:
            return None
        if self._is_of_topics:
            if self._fits_agree:
                return None
            return (
                f"the chains, or their halves, predict left-out words differently ({self._perplexities}). "
                f"{self._stable('topics')} Fit again with a longer warm-up, such as warmup=1000, or with restarts=3"
            )
        if self._disagreements:
            clusters = "clusters" + " of datapoints" * (len(self._votes) > 1)  # stability is of the first level alone
            return (
                f"the chains found different clusters ({', '.join(self._disagreements)}). {self._stable(clusters)} "
                f"{self._source}More draws seldom change that. {self._advice}"
            )
        if apart := unmixed(self.table):
            return (
                f"R-hat is over {MOST_R_HAT} for {', '.join(apart)}. "
                + "The chains agree on the clusters, so the labels can be used. " * bool(self._votes)
                + f"For those quantities, {more_draws(self.averages.draws.shape[1])}"
            )
        return None

    @property
    def verdict(self) -> str:
        draws = self.averages.draws
        if self.fault:
            return f"Not settled: {self.fault}."
        if self._is_of_topics and draws.shape[1] >= FEWEST_DRAWS and not draws.share_a_start:
            found = f"Settled: the chains predict left-out words alike ({self._perplexities}). {self._stable('topics')}"
        else:
            found = verdict(self.table[:0] if self._is_of_topics else self.table, draws.shape[1], draws.share_a_start)
        return f"{found} {self._source}".strip()

    @cached_property
    def stability(self) -> pd.Series:
        """By label: its least cosine with its match in another chain, of its words if a topic, else of its members."""
        averages = self.averages
        if 0 not in self._votes:
            return pd.Series(dtype=float, name="stability").rename_axis("label")
        profiles = np.array(list(map(votes, averages.drawn_labels(0), averages.alignments[0].order))).mT
        if self._is_of_topics and "log_topics" in averages.draws.thinned:
            profiles = np.exp(averages.aligned("log_topics")).mean(1) ** 0.5
        profiles = profiles[:, : averages.listed(0)]
        unit = profiles / np.maximum(np.linalg.norm(profiles, axis=2, keepdims=True), 1e-30)
        cosines = [(ours * theirs).sum(1) for ours, theirs in combinations(unit, 2)]
        return pd.Series(np.min(cosines, axis=0), dtype=float, name="stability").rename_axis("label")

    @cached_property
    def _votes(self) -> dict[int, Float[np.ndarray, "chain unit label"]]:
        averages = self.averages
        if averages.draws.shape[0] == 1:
            return {}
        return {
            level: np.array(list(map(votes, averages.drawn_labels(level), alignment.order)))
            for level, alignment in averages.matched.items()
        }

    @cached_property
    def _disagreements(self) -> list[str]:
        found = []
        for level, by_chain in self._votes.items():
            kept = self.averages.matched[level].order.shape[1]
            pairs = [pair for pair in combinations(by_chain, 2) if distance(*pair, kept) > _SAME_PROBABILITIES]
            index = min((adjusted_rand(ours.argmax(1), theirs.argmax(1)) for ours, theirs in pairs), default=1)
            if index < _SAME_PARTITION:
                found.append(f"adjusted Rand {index:.2f}" + f" for {named('label', level)}" * (len(self._votes) > 1))
        return found

    def _stable(self, things: str) -> str:
        is_stable = self.stability >= _STABLE
        if is_stable.empty:
            return ""
        if is_stable.all():
            overlap = " They overlap, so the likeliest labels differ." * (not self._is_of_topics)
            return f"All {things} are stable across the chains.{overlap}" * (len(self._votes) == 1)
        if not is_stable.any():
            return f"None of the {things} is stable across the chains."
        return (
            f"{is_stable.sum()} of {len(is_stable)} {things} are stable across the chains "
            f"({_in_brief(self.stability.index[is_stable])}); fit.summary().stability has each."
        )

    @property
    def _advice(self) -> str:
        """For chains whose partitions differ."""
        is_stable = self.stability >= _STABLE
        if not is_stable.any():
            is_text = self.averages.problem.view.data.vocabulary is not None
            simpler = "fewer clusters or more text" if is_text else "fewer columns or simpler components"
            return f"Take the labels as one answer of several, or try {simpler}"
        report = "Report the labels with their probabilities" if is_stable.all() else "Report only the stable clusters"
        return f"{report}, and see with fit.sensitivity() whether they outlast other priors"

    @property
    def _source(self) -> str:
        used, chains = len(self.averages.agreeing), self.averages.draws.shape[0]
        return f"The labels come from the best {used} of {chains} chains, and scores from all. " * (used < chains)

    @property
    def _is_of_topics(self) -> bool:
        return is_topic_model(self.averages.problem.target.mixture)

    @cached_property
    def _left_out(self) -> Float[np.ndarray, "half token"]:
        """By half of a chain: some tokens' log probability given all the others, by importance sampling."""
        problem = self.averages.problem
        thinned = self.averages.draws.thinned
        tokens = np.flatnonzero(np.asarray(problem.target.data.observed))
        tokens = tokens[:: max(len(tokens) // _TOKENS, 1)]
        words = np.asarray(problem.target.data.values.word)[tokens]
        groups = self.averages.samples(problem.view).holder(0, problem.structure.layers[0].sharing.group)[tokens]
        chains, kept = thinned["log_weights"].shape[:2]
        chances = np.zeros((chains, kept, len(tokens)))
        for draw in np.ndindex(chains, kept):
            topics = (
                thinned["log_topics"][draw] if problem.emission.fixed is None else problem.emission.fixed.log_topics
            )
            weights = thinned["log_weights"][draw].reshape(-1, len(topics))
            chances[draw] = np.exp(weights[groups] + topics.T[words]).sum(1)
        halves = np.array_split(1 / np.maximum(chances, 1e-12), min(kept, 2), axis=1)
        return np.concatenate([-np.log(half.mean(1)) for half in halves])

    @property
    def _fits_agree(self) -> bool:
        differences = [ours - theirs for ours, theirs in combinations(self._left_out, 2)]
        return all(abs(x.mean()) < _SAME_FIT + 3 * x.std() / len(x) ** 0.5 for x in differences)

    @property
    def _perplexities(self) -> str:
        each = np.exp(-self._left_out.mean(1))
        return f"perplexity {each.min():,.4g} to {each.max():,.4g}"


def _in_brief(labels: Sequence[int]) -> str:
    return ", ".join(map(str, labels[:_MOST_NAMED])) + ", ..." * (len(labels) > _MOST_NAMED)
