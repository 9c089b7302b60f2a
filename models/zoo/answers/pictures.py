"""Which picture suits a fit."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from stickzoo.data import InputError
from stickzoo.evaluation import Panel, keyword_bars, ribbon, scatter, stacked, stacked_shares

from ..fitting.reals import RealEmission, sequences
from .posterior import Posterior

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SEQUENCES, _GROUPS = 4, 60  # drawn, unless others are named


def picture(posterior: Posterior, clusters: pd.DataFrame, groups: Sequence[Any] | None) -> "Figure":
    design, view, emission = posterior.design, posterior.design.view, posterior.design.emission
    is_sequence, shares = any(layer.dynamics for layer in design.structure.layers), posterior.fitted
    top = view.root if len(view.levels) == 1 else view.levels[-1]
    names, panels = view.names(top), list[Panel]()
    wanted = (
        names[: _SEQUENCES if is_sequence else _GROUPS]
        if groups is None
        else list(groups)
        if np.ndim(groups)
        else [groups]
    )
    if unknown := [name for name in wanted if name not in names] or not wanted:
        raise InputError(f"name some of the fit's groups, such as {names[0]!r}; it lacks {unknown}")
    chosen = [names.index(name) for name in wanted]

    values = (
        pd.DataFrame(emission.values(view), columns=value_names(emission))
        if isinstance(emission, RealEmission)
        else None
    )
    if values is None:
        panels.append(keyword_bars(clusters))
    elif not is_sequence:
        panels.append(scatter(values, shares[0].argmax(1)))
    if is_sequence:
        path, owner = posterior.path(view), sequences(view)[view.first_items(view.levels[0])]
        for unit in chosen:
            own = owner == unit
            title = "" if top is None else str(names[unit])
            panels.append(
                ribbon(title, [labels[own] for labels in path.values()], None if values is None else values[own])
            )
    elif top is not None:
        table = pd.DataFrame(view.averaged(shares[0], view.levels[0], top)[chosen, : len(clusters)], index=wanted)
        above = shares.get(len(view.levels) - 1)
        panels.append(
            stacked_shares(
                table.rename_axis(view.ids(top).columns[-1]), None if above is None else above.argmax(1)[chosen]
            )
        )
    return stacked(panels)


def value_names(emission: RealEmission) -> list[str]:
    return list(emission.columns or (f"value_{i}" for i in range(len(emission.center))))
