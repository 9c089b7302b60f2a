"""Parts of grouped data, for holding out and for sharing between devices."""

from dataclasses import replace

import numpy as np
from jaxtyping import Bool

from .grouped import Grouped, Level


def units_of(data: Grouped, level: int) -> int:
    """Levels count from 0, the values."""
    return len(data._levels[level - 1].ids if level else data.values)


def subset(data: Grouped, level: int, kept: Bool[np.ndarray, " unit"]) -> Grouped:
    """These units of a level, with all that they hold, in the groups that hold them."""
    masks = {level: kept}
    for m in range(level, 0, -1):
        masks[m - 1] = masks[m][data._levels[m - 1].owner]
    for m, above in list(enumerate(data._levels))[level:]:
        masks[m + 1] = np.bincount(above.owner[masks[m]], minlength=len(above.ids)) > 0
    levels = [
        replace(grouping, ids=grouping.ids[masks[m + 1]], owner=(np.cumsum(masks[m + 1]) - 1)[grouping.owner[masks[m]]])
        for m, grouping in enumerate(data._levels)
    ]
    rows = masks[data._row_level - 1]
    places = (np.cumsum(rows) - 1)[data._places[rows[data._places]]]
    if data._row_level == 2 and levels[0].name == "row":
        levels[0] = replace(levels[0], ids=np.argsort(places))
    return replace(
        data,
        values=data.values[masks[0]],
        _levels=tuple(levels),
        _places=places,
        _details=None if data._details is None else data._details[rows].reset_index(drop=True),
        _marks=None if data._marks is None else data._marks[rows].reset_index(drop=True),
        _repeats=None if data._repeats is None else data._repeats[masks[0]],
        _vectors=None if data._vectors is None else data._vectors[rows],
    )


def without_tokens(data: Grouped, dropped: Bool[np.ndarray, " token"]) -> Grouped:
    """Every text stays, even if it is left empty."""
    texts = replace(data._levels[0], owner=data._levels[0].owner[~dropped])
    return replace(data, values=data.values[~dropped], _levels=(texts, *data._levels[1:]))


def without_unused_words(data: Grouped) -> Grouped:
    if data.vocabulary is None:
        return data
    return data._renumbered(np.bincount(data.values, minlength=len(data.vocabulary)) > 0)


def as_one_sequence(data: Grouped) -> Grouped:
    """Ungrouped datapoints, in a group."""
    return replace(data, _levels=(Level("sequence", np.zeros(1, int), np.zeros(len(data.values), int)),))
