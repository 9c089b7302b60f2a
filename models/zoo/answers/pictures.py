"""Which picture suits a fit."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from stickzoo.data import InputError, View
from stickzoo.evaluation import Panel, keyword_bars, ribbon, scatter, stacked, stacked_shares

from ..fitting.design import Design
from ..fitting.reals import RealEmission
from .posterior import Posterior

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SEQUENCES, _GROUPS = 4, 60  # drawn, unless others are named


def picture(
    posterior: Posterior, clusters: pd.DataFrame, groups: Sequence[Any] | None, cut: pd.DataFrame | None
) -> "Figure":
    design, view, emission = posterior.design, posterior.design.view, posterior.design.emission
    structure, shares, panels = design.structure, posterior.fitted, list[Panel]()
    is_sequence, owner_level = bool(structure.chains) or cut is not None, structure.components.group
    step, top = steps_and_sequences(design, view) if is_sequence else (None, view.sequences)
    if owner_level is not None and not is_sequence:
        top = view.levels[owner_level]
    names, few = view.names(top), _SEQUENCES if is_sequence or owner_level is not None else _GROUPS
    wanted = names[:few] if groups is None else list(groups) if np.ndim(groups) else [groups]
    if unknown := [name for name in wanted if name not in names] or not wanted:
        raise InputError(f"name some of the fit's groups, such as {names[0]!r}; it lacks {unknown}")
    chosen = [names.index(name) for name in wanted]

    values = (
        pd.DataFrame(emission.values(view), columns=value_names(emission))
        if isinstance(emission, RealEmission)
        else None
    )
    holder = view.holder(top)[view.first_items(view.levels[0])]
    if values is None:
        panels.append(keyword_bars(clusters))
    elif owner_level is not None and not is_sequence:
        panels += [scatter(values[holder == g], shares[0][holder == g].argmax(1), str(names[g])) for g in chosen]
    elif not is_sequence:
        panels.append(scatter(values, shares[0].argmax(1)))
    if step is not None:
        if cut is None:
            path = posterior.path(view).items()
            bands = {m: view.averaged(x, view.levels[m], view.levels[0]) for m, x in path if view.levels[m] >= step}
        else:  # TSM's segments, and their commonest labels
            point = view.owners()[0]
            bands = {0: np.repeat(cut["label"].to_numpy(), cut["units"])[point]}
            edges = np.diff(np.repeat(np.arange(len(cut)), cut["units"])[point], prepend=-1) != 0
        for unit in chosen:
            own, title = holder == unit, "" if top is None else str(names[unit])
            panels.append(
                ribbon(
                    title,
                    {m: x[own] for m, x in bands.items()},
                    None if values is None else values[own],
                    None if cut is None else edges[own],
                )
            )
    elif top is not None and owner_level is None:
        table = pd.DataFrame(view.averaged(shares[0], view.levels[0], top)[chosen, : len(clusters)], index=wanted)
        above = shares.get(len(view.levels) - 1)
        panels.append(
            stacked_shares(
                table.rename_axis(view.ids(top).columns[-1]), None if above is None else above.argmax(1)[chosen]
            )
        )
    return stacked(panels)


def steps_and_sequences(design: Design, view: View) -> tuple[int, int | None]:
    """The data's levels of the lowest chain's units, and of the groups in which it starts afresh."""
    if design.cutting is not None:
        return view.levels[1], view.levels[2]
    level = design.structure.chains[0]
    return view.levels[level], (*view.levels, view.root)[design.structure.chain_group(level)]


def value_names(emission: RealEmission) -> list[str]:
    return list(emission.columns or (f"value_{i}" for i in range(len(emission.center))))
