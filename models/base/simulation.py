"""Data from a model's own program."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from stickzoo.data import Grouped, InputError
from stickzoo.inference import own_name
from stickzoo.inference.engines.hierarchical import named

from ..components.columns import Columns
from ..components.emission import Components
from ..components.fixed import Fixed
from ..components.words import Categorical, Multinomial
from ..priors.checks import whole
from ..problems.hierarchical import HierarchicalProblem
from ..programs import tracing
from ..results.simulation import Simulation


def blank_for(
    model: Any,
    groups: int | Sequence[int] | None,
    points: int,
    dimensions: int | None,
    vocabulary: int | None,
    words: int,
) -> Grouped:
    """Data of these sizes."""
    structure = model._structure()
    components = vars(model)["components"]
    if dimensions is not None and vocabulary is not None:
        raise InputError("give either dimensions, for real values, or vocabulary, for words")
    names: Any = None
    if isinstance(components, Fixed) and components.gaussians is None:
        names = list(map(str, components.topics.columns))
    elif isinstance(components, Fixed):
        dimensions = components.gaussians.means.shape[1]  # type: ignore[union-attr]
    elif (
        vocabulary is not None
        or (components is not None and components._of_words)
        or (components is None and dimensions is None and ("cvb" in model._defaults.methods or structure.is_special))
    ):
        names = [f"w{i}" for i in range(whole("vocabulary", 200 if vocabulary is None else vocabulary, 1))]

    counts: Any = (
        [10] * (structure.root - model._POINT_LEVELS)
        if groups is None
        else [groups]
        if np.ndim(groups) == 0
        else groups
    )
    shape = [*(whole("groups", count, 1) for count in counts), whole("points", points, 1)]
    bags = names is not None and (
        isinstance(components, Multinomial) or (structure.clusters_texts and not isinstance(components, Categorical))
    )
    ids = list(np.indices(shape).reshape(len(shape), -1)[:-1])
    rows = int(np.prod(shape))
    # Only the blank's sizes matter. Its zeros leave a Gaussian prior at center 0 and scale 1.
    if bags:
        from scipy.sparse import csr_array

        tokens = np.full(rows, whole("words", words, 1)), (np.arange(rows), np.zeros(rows, int))
        return Grouped.from_counts(csr_array(tokens, shape=(rows, len(names))), ids, vocabulary=names)
    if names is not None:
        return Grouped.from_arrays(np.zeros(rows, int), ids, vocabulary=names)
    size = whole("dimensions", 2 if dimensions is None else dimensions, 1)
    if getattr(components, "columns", None) or (isinstance(components, Components) and components._conditions()):
        raise InputError(
            "these components name columns, so give them your table: simulate(like=table), or prior_check(table)"
        )
    return Grouped.from_arrays(np.outer(np.resize(getattr(components, "_BLANK", 0), rows), np.ones(size)), ids)


def with_drawn(problem: HierarchicalProblem, sites: Mapping[str, np.ndarray]) -> Grouped:
    """The problem's data, with the values that its program drew. Gaps and covariates stay."""
    data = problem.data
    values = data.values.copy()
    if data.vocabulary is not None:
        values[problem.emission.usable(problem.view)[problem.view.is_value]] = sites["words"]
        return replace(data, values=values, _details=None)
    names = Columns.of(problem.view).names
    for name, column in problem.emission.simulated(sites).items():
        if not np.isfinite(column).all():
            raise InputError(
                "the autoregression that was drawn explodes; raise lag_shrinkage, or draw fewer points"
                if problem.emission.order
                else "the prior gave values that are not finite; narrow it"
            )
        place = names.index(name) if name in names else list(problem.emission.names).index(name)
        values[:, place] = np.where(np.isnan(values[:, place]), np.nan, column)
    return replace(data, values=values)


def simulate(model: Any, blank: Grouped, seed: int) -> Simulation:
    problem = _problem(model, blank)
    structure = model._structure()
    sites = tracing.simulated(model, blank, seed)
    data = with_drawn(problem, sites)
    sites = {name: x for name, x in sites.items() if own_name(name) not in ("words", "values")}
    view = problem.view
    rows = min(view.row_level, view.levels[0])  # a text's tokens each have their own label
    table = view.ids(rows)
    drawn = {m: view.averaged(sites.pop(named("label", m)), view.levels[m], rows) for m in structure.reported}
    for level in structure.reported:  # a label is counted together with those above that it belongs to
        levels = sorted([level, *structure.owner(level).clusters], reverse=True)
        table[named("label", level)] = np.ravel_multi_index(
            [drawn[m] for m in levels], [structure.layers[m].size for m in levels]
        )
    if "boundary" in sites:
        group = view.owners()[1]
        segment = np.cumsum(sites["boundary"])
        table["segment"] = view.averaged(segment - segment[np.searchsorted(group, group)], view.levels[1], rows)
    return Simulation(data, table.iloc[view.input_order(rows)].reset_index(drop=True), sites)


def prior_check(model: Any, data: Grouped, draws: int, seed: int) -> pd.DataFrame:
    problem = _problem(model, data)
    mixture, laid_out = problem.fitted
    structure = problem.structure
    nesting = problem.fitted[1].nesting

    def measure(sites: dict[str, Any]) -> dict[str, Any]:
        blank = (nesting.ancestor(m, None) for m in range(structure.root))
        labels = tuple(x.at[: problem.units(m)].set(sites.get(named("label", m), 0)) for m, x in enumerate(blank))
        used = mixture.clusters_in_use(laid_out, labels)
        found = {named("clusters", m): used[named("clusters", m)] for m in structure.reported}
        for level in structure.chains:
            runs = (~mixture.rows(laid_out)[level].repeats(labels) & nesting.real[level]).sum()
            found[named("segment_length", level)] = problem.units(level) / runs
        return found | ({"segment_length": problem.units(1) / sites["boundary"].sum()} if problem.limits else {})

    return pd.DataFrame(tracing.implied(model, data, measure, draws, seed)).rename_axis("draw")


def _problem(model: Any, data: Grouped) -> HierarchicalProblem:
    if vars(model).get("segments") is not None:
        raise InputError("a known number of segments is an observation; simulate from replace(segments=None)")
    problem = model._problem(data)
    problem.lay_out(problem.view)  # refuses what would not fit in memory
    return problem
