"""Which picture suits a fit."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from stickzoo.data import InputError, View
from stickzoo.evaluation import (
    Panel,
    category_shares,
    co_clustering,
    keyword_bars,
    ribbon,
    scatter,
    share_intervals,
    stacked,
    stacked_shares,
    with_key,
)

from ...components.emission import Emission
from ...components.gaussians import Gaussians
from ...problems.hierarchical import HierarchicalProblem
from .averages import Averages
from .shares import drawn_counts, drawn_shares

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_TOGETHER = 200  # units
_SEQUENCES, _INTERVALS, _GROUPS = 4, 12, 60  # drawn, unless others are named


def picture(
    averages: Averages,
    clusters: pd.DataFrame,
    groups: Sequence[Any] | None,
    cut: pd.DataFrame | None,
    columns: Sequence[Any] | None,
) -> "Figure":
    problem = averages.problem
    view = averages.problem.view
    emission = averages.problem.emission
    structure = problem.structure
    shares = averages.fitted
    panels = list[Panel]()
    is_sequence = bool(structure.chains) or cut is not None
    owner_level = structure.components.group
    step, top = steps_and_sequences(problem, view) if is_sequence else (None, view.sequences)
    if owner_level is not None and not is_sequence:
        top = view.levels[owner_level]
    names = view.names(top)
    chosen = _chosen(names, groups, _SEQUENCES if is_sequence or owner_level is not None else _GROUPS)

    places = _places(emission, columns)
    values = None
    if emission.vocabulary is None:
        values = pd.DataFrame(emission.values(view), columns=list(emission.names)).iloc[:, places]
        values = values if columns is not None or is_sequence else values.drop(columns=[*emission.indicators])
    holder = view.holder(top)[view.first_items(view.levels[0])]
    if emission.indicators and columns is None:
        panels.append(category_shares(clusters.iloc[:, 1:].set_axis(list(emission.names), axis=1)[emission.indicators]))
    if values is None:
        panels.append(keyword_bars(clusters))
    elif values.columns.empty:
        pass
    elif owner_level is not None and not is_sequence:
        panels[:0] = [scatter(values[holder == g], shares[0][holder == g].argmax(1), str(names[g])) for g in chosen]
    elif not is_sequence:
        gaussians = None
        if isinstance(fitted := emission.public(averages.components), Gaussians):
            gaussians = fitted.means[:, places], fitted.covariances[:, places][..., places]
        panels.insert(0, scatter(values, shares[0].argmax(1), gaussians=gaussians))
    if step is not None:
        if cut is None:
            path = averages.path(view).items()
            bands = {m: view.averaged(x, view.levels[m], view.levels[0]) for m, x in path if view.levels[m] >= step}
        else:  # TSM's segments, and their commonest labels
            point = view.owners()[0]
            bands = {0: np.repeat(cut["label"].to_numpy(), cut["units"])[point]}
            edges = np.diff(np.repeat(np.arange(len(cut)), cut["units"])[point], prepend=-1) != 0
        for unit in chosen:
            inside = holder == unit
            title = "" if top is None else f"{_name(problem, top)} {names[unit]}"
            panels.append(
                ribbon(
                    title,
                    {m: x[inside] for m, x in bands.items()},
                    None if values is None else values[inside],
                    None if cut is None else edges[inside],
                )
            )
        panels[-1] = with_key(panels[-1], np.concatenate([x[np.isin(holder, chosen)] for x in bands.values()]))
    elif top is not None and owner_level is None:
        table = pd.DataFrame(
            view.averaged(shares[0], view.levels[0], top)[chosen, : len(clusters)], index=[names[g] for g in chosen]
        )
        above = shares.get(len(view.levels) - 1)
        panels.append(
            stacked_shares(
                table.rename_axis(view.ids(top).columns[-1]), None if above is None else above.argmax(1)[chosen]
            )
        )
    return stacked(panels)


def intervals(averages: Averages, groups: Sequence[Any] | None) -> "Figure":
    problem = averages.problem
    counts = drawn_counts(averages)
    names = problem.view.names(problem.view.sequences)
    chosen = _chosen(names, groups, _INTERVALS)
    shown = pd.Index([names[g] for g in chosen], name=_name(problem))
    return stacked([share_intervals(drawn_shares(counts, np.array(chosen)), shown)])


def together(averages: Averages) -> "Figure":
    """How often two units of the highest clustered level share a label. It needs no alignment, so all chains count."""
    if not averages.alignments:
        raise InputError("the plot 'together' needs clusters that all groups share")
    problem = averages.problem
    level = max(averages.alignments)
    labels = np.concatenate(averages.probed_labels(level))
    units = np.arange(problem.units(level))
    some = slice(None, None, -(-labels.shape[1] // _TOGETHER))
    labels = labels[:, some]
    units = units[problem.target.probed(level)][some]
    data_level = problem.view.levels[level]
    names = np.array(problem.view.names(data_level))[units] if data_level else units
    table = pd.DataFrame((labels[:, :, None] == labels[:, None]).mean(0), names, names)
    return stacked(
        [
            co_clustering(
                table, averages.fitted[level][units].argmax(1), _name(problem, data_level) if data_level else "point"
            )
        ]
    )


def _places(emission: Emission, columns: Sequence[Any] | None) -> list[int]:
    """Of the chosen values, or of all."""
    if emission.vocabulary is not None and columns is not None:
        raise InputError("a fit of words has no columns to draw; leave them out")
    names = list(emission.names) if emission.vocabulary is None else []
    if columns is None:
        return list(range(len(names)))
    known: dict[Any, int] = dict(enumerate(range(len(names)))) | {name: place for place, name in enumerate(names)}
    wanted = list(columns) if np.ndim(columns) else [columns]
    if not wanted or any(column not in known for column in wanted):
        raise InputError(f"columns takes some of {', '.join(names)}, or their places from 0, not {columns!r}")
    return [known[column] for column in wanted]


def _name(problem: HierarchicalProblem, level: int | None = None) -> str:
    return str(problem.view.ids(level or problem.view.sequences or 0).columns[-1])


def _chosen(names: list[Any], groups: Sequence[Any] | None, few: int) -> list[int]:
    wanted = names[:few] if groups is None else list(groups) if np.ndim(groups) else [groups]
    if unknown := [name for name in wanted if name not in names] or not wanted:
        raise InputError(f"name some of the fit's groups, such as {names[0]!r}; it lacks {unknown}")
    return [names.index(name) for name in wanted]


def steps_and_sequences(problem: HierarchicalProblem, view: View) -> tuple[int, int | None]:
    """The data's levels of the lowest chain's units, and of the groups in which it starts afresh."""
    if problem.limits is not None:
        return view.levels[1], view.levels[2]
    level = problem.structure.chains[0]
    return view.levels[level], (*view.levels, view.root)[problem.structure.chain_group(level)]
