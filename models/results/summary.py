"""What a fit prints."""

from dataclasses import dataclass, field
from html import escape
from textwrap import fill
from typing import Any

import numpy as np
import pandas as pd

from stickzoo.evaluation import diagnose, verdict
from stickzoo.inference import Draws

from ..problems.problem import Problem


@dataclass(frozen=True, repr=False)
class Summary:
    """What `Fit.summary` returns. Print it, or show it in a notebook. See docs/diagnostics.md.

    Attributes:
        table: A row for each quantity that label switching does not affect. A Gibbs fit has its R-hat and its effective
            sample size (ESS).
        verdict: Whether the MCMC chains have converged, in words.
        stability: For a Gibbs fit of a general-purpose model, how well the chains agree on each cluster or topic, by
            `label`. It runs from 0 to 1, and 0.8 or more counts as stable.

    Example:
        >>> import stickzoo as sz
        >>> summary = sz.GMM(2).fit([0.1, 0.3, 8.9, 9.2]).summary()
        >>> "log_likelihood" in summary.table.index
        True
    """

    table: pd.DataFrame
    verdict: str
    _heading: str
    stability: pd.Series = field(default_factory=lambda: pd.Series(dtype=float))

    def __repr__(self) -> str:
        table = [] if self.table.empty else [self.table.to_string(float_format=_short, na_rep="-")]
        return "\n\n".join([self._heading, *table, fill(self.verdict, 100)])

    def _repr_html_(self) -> str:
        table = self.table.to_html(float_format=_short, na_rep="-")
        return f"<pre>{escape(self._heading)}</pre>{table}<p>{escape(self.verdict)}</p>"


def _short(x: float) -> str:
    return f"{x:,.0f}" if abs(x) >= 100 else f"{x:.2f}"


def interval(counts: np.ndarray) -> tuple[int, int]:
    """The middle 90% of whole numbers."""
    low, high = np.quantile(counts, [0.05, 0.95], method="nearest")
    return int(low), int(high)


def summarised(heading: str, problem: Problem, draws: Draws, posterior: Any) -> Summary:
    """The zoo's `posterior` also judges the chains' partitions."""
    chains, length = draws.shape
    run = f"gibbs, {chains} chain(s) x {length} draws" if draws.method == "gibbs" else f"{draws.method}, {length} steps"
    heading = f"{heading}\n{run}, seed {draws.seed}: {posterior.headline()}"
    notes = "".join(f" Note: {notice}." for notice in posterior.notices())
    if draws.method != "gibbs":
        table = pd.DataFrame({"last": {name: float(x[0, -1]) for name, x in scalar_traces(problem, draws).items()}})
        return Summary(table, f"A point estimate: its probabilities understate the doubt.{notes}", heading)
    if settling := getattr(posterior, "settling", None):
        return Summary(settling.table_with_counts, settling.verdict + notes, heading, settling.stability)
    table = diagnose(scalar_traces(problem, draws))
    return Summary(table, verdict(table, length, draws.share_a_start) + notes, heading)


def scalar_traces(problem: Problem, draws: Draws) -> dict[str, np.ndarray]:
    traces = {}
    for name, trace in sorted(draws.traces.items(), key=lambda item: (item[0] == "log_likelihood", item[0])):
        if trace.ndim == 2:
            traces[name] = trace
        else:
            entries = problem.coordinates()[problem.dimensions()[name][0]]
            traces |= {f"{name}[{entry}]": trace[..., i] for i, entry in enumerate(entries)}
    return traces
