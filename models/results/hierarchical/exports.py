"""Draws for ArviZ: in the common numbering, with their pointwise log likelihood and with replicated data."""

import math
from collections.abc import Collection
from typing import Any

import jax
import numpy as np
from jaxtyping import Int

from stickzoo.inference.engines.hierarchical import named, predict

from ..arviz import Group
from .alignment import tallied
from .averages import Averages
from .paths import drawn_paths

_MOST_SUMMARISED = 2000  # numbers of one parameter, in a draw
_MOST_REPLICATED = 20_000_000  # values, over all draws


def summarised(aligned: Group, taken: Collection[str]) -> Group:
    """The clusters' shares and parameters, for the group that `arviz.summary` reads. The `taken` names are its own."""
    variables = {
        f"component_{name}" if name in taken else name: (dimensions, x)
        for name, (dimensions, x) in aligned.variables.items()
        if dimensions and dimensions[0].startswith("cluster") and x[0, 0].size <= _MOST_SUMMARISED
    }
    used = {dimension for dimensions, _ in variables.values() for dimension in dimensions}
    return Group(variables, {name: x for name, x in aligned.coordinates.items() if name in used})


def replicated(averages: Averages) -> dict[str, Group]:
    """The data, and for some draws new data from the components to which that draw gives the points."""
    problem = averages.problem
    view = problem.view
    samples = averages.samples(view)
    rows = view.input_order(0)
    observed = problem.emission.observed(view)
    chains = averages.draws.shape[0]
    stride = -(-chains * averages.kept * len(rows) * len(observed) // _MOST_REPLICATED)
    owner = samples.holder(0, problem.structure.components.group) * problem.structure.clusters(0)
    rng = np.random.default_rng(averages.draws.seed)
    drawn = []
    for sample in (x for x in samples.each(range(chains)) if x.draw % stride == 0):
        component = owner + next(drawn_paths(samples, sample, 1, 0))
        components = jax.tree.map(lambda x: np.asarray(x)[: problem.components], sample.parameters.components)
        drawn.append(problem.emission.replicated(rng, view, components, component))
    groups = {name: Group({}, {"point": np.arange(len(rows))}) for name in ("observed_data", "posterior_predictive")}
    for column, values in observed.items():
        replicates = np.array([each[column][rows] for each in drawn]).reshape(chains, -1, len(rows))
        is_gap = np.isnan(values[rows])
        # ArviZ draws whole numbers as a histogram, and others as a density.
        is_whole = not is_gap.any() and bool((replicates % 1 == 0).all()) and np.abs(replicates).max() < 2**31
        kind = int if is_whole else float
        name = column.replace("/", "_") + "_" * (column in ("chain", "draw", "point"))
        groups["observed_data"].variables[name] = ("point",), values[rows].astype(kind)
        groups["posterior_predictive"].variables[name] = ("point",), np.where(is_gap, np.nan, replicates).astype(kind)
    return groups


def aligned(averages: Averages, listed: Int[np.ndarray, " listed"]) -> Group:
    problem = averages.problem
    variables, coordinates = found = Group({}, {})
    for level, alignment in averages.alignments.items():
        cluster = named("cluster", level)
        unit = named("unit", level)
        labels = np.take_along_axis(np.argsort(alignment.order), averages.probed_labels(level), -1)
        shown = listed if level == 0 else np.flatnonzero(alignment.shares)
        sizes = tallied(labels, alignment.order.shape[-1])
        rows = _rows(averages, problem.view.levels[level])[problem.target.probed(level)]
        variables[named("share", level)] = (cluster,), sizes[..., shown] / labels.shape[-1]
        variables[named("label", level)] = (unit,), labels[..., rows >= 0]
        variables[named("clusters", level)] = (), averages.counts(level)
        coordinates |= {cluster: shown, unit: rows[rows >= 0]}
    if 0 not in averages.alignments or problem.emission.fixed is not None:
        return found

    like = averages.samples(problem.view).blank.parameters.components
    shape = *averages.alignments[0].order.shape[:2], len(listed)
    stored = (
        averages.aligned(name)[:, :, listed] if x.size else np.zeros((*shape, *x.shape[1:]))
        for name, x in like._asdict().items()
    )
    in_a_row = like._make(x.reshape(math.prod(shape), *x.shape[3:]) for x in stored)
    for name, (dimension, entries, x) in problem.emission.variables(in_a_row).items():
        is_taken = name in (*variables, *coordinates, dimension, "chain", "draw")
        variables[f"component_{name}" if is_taken else name] = ("cluster", dimension), x.reshape(*shape, -1)
        coordinates[dimension] = list(entries)
    return found


def pointwise(averages: Averages) -> Group:
    """For each of the smallest units that are independent given a draw: points, or sequences, or clustered groups."""
    problem = averages.problem
    view = averages.problem.view
    stage = problem.structure.stages()[-1]
    structure = problem.structure
    lowest = view.levels[stage.start]
    whole = (*view.levels, view.root)[stage.stop] if structure.is_chain(stage) else lowest
    holder = view.holder(whole)
    unit = holder[view.first_items(lowest)]
    shift = np.bincount(holder, problem.emission.log_jacobian(view))
    order = np.zeros(1, int) if whole is None else view.input_order(whole)

    def terms(parameters: Any) -> np.ndarray:
        each = np.asarray(predict.log_evidence(*problem.fitted, parameters))[: len(unit)]
        return np.asarray(np.bincount(unit, each) + shift, np.float32)[order]

    chains = averages.draws.shape[0]
    kept = np.array([terms(sample.parameters) for sample in averages.samples(view).each(range(chains))])
    name = "words" if problem.emission.vocabulary is not None else "values"
    ids = np.arange(len(order)) if not whole else np.array(view.names(whole))[order]
    dimension = "point" if whole == 0 else "group"
    return Group({name: ((dimension,), kept.reshape(chains, -1, len(order)))}, {dimension: ids})


def _rows(averages: Averages, level: int) -> Int[np.ndarray, " unit"]:
    """Each unit's row in `labels`, or -1 if it only stands in for an empty text."""
    view = averages.problem.view
    rows = np.full(view.size(level), -1)
    order = view.input_order(level)
    rows[order] = np.arange(len(order))
    return rows
