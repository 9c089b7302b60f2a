"""Refuse what would not fit in memory, before any of it is made."""

import math
from typing import TYPE_CHECKING

from stickzoo.data import InputError, View
from stickzoo.inference import chunk_rows, padded_size

from ...memory import check_memory
from .words import WordEmission

if TYPE_CHECKING:
    from .design import Design

_MOST_CELLS = 1_000_000_000  # in one array, at four bytes a cell
_KEPT_BYTES = 200_000_000
_WORKING_COPIES = 10  # of the tables, in each chain's sweep


def check_arrays(design: "Design", view: View, patterns: int = 0) -> None:
    structure, emission, units = design.structure, design.emission, _units(view)
    needs = _tables(design, view)
    if not isinstance(emission, WordEmission):
        gathered = "patterns of missing values x " * bool(patterns)
        one = _one_component(design) * (structure.clusters(0) if patterns or structure.components.group else 1)
        needs[f"{gathered}clusters x values squared"] = one * max(
            patterns * units[structure.components.group], min(chunk_rows(), units[0])
        )
    if design.cutting is not None:
        needs["sentences x max_length"] = units[1] * design.cutting.max_length
    for stage in structure.stages():
        # The levels whose labels the evidence is kept apart for.
        keys = [structure.components, *(layer.sharing for layer in structure.layers[: stage.stop])]
        levels = set(stage).union(m for key in keys for m in key.clusters if m >= stage.start)
        joint = math.prod(structure.layers[m].size for m in levels)
        if structure.is_chain(stage) or len(levels) > 1:
            needs[f"units of level {stage.start + 1} x their joint labels"] = units[stage.start] * joint
    what = max(needs, key=needs.__getitem__)
    if needs[what] > _MOST_CELLS:
        raise InputError(
            f"this needs an array of {4 * needs[what] / 1e9:,.1f} GB ({what}), and the limit is 4; "
            "lower one of those, or share more"
        )


def draws_to_keep(design: "Design", chains: int) -> int:
    """The default. Tables this large come from so much data that a few draws say nearly all."""
    return min(max(_KEPT_BYTES // (4 * chains * sum(_tables(design, design.view).values())), 4), 20)


def check_draws(design: "Design", chains: int, keep: int) -> None:
    tables = _tables(design, design.view)
    one = 4 * sum(tables.values())
    what = f"{chains * keep:,} kept draws of {one / 1e9:,.2f} GB, mostly {max(tables, key=tables.__getitem__)}"
    # Kept draws are copied once, to join them.
    check_memory(one * chains * (2 * keep + _WORKING_COPIES), what, "keep, chains or the clusters, or share more")


def _tables(design: "Design", view: View) -> dict[str, int]:
    structure, units = design.structure, _units(view)
    each = "words" if isinstance(design.emission, WordEmission) else "values squared"
    group = structure.components.group
    found = {
        f"{'groups x ' * bool(group)}clusters x {each}": units[group] * structure.clusters(0) * _one_component(design)
    }
    for level in structure.clustered:
        layer = structure.unmasked.layers[level]
        rows = units[layer.sharing.group] * math.prod(structure.context(layer.sharing, level))
        rows *= layer.size + 1 if layer.dynamics == "markov" else 1
        found[f"{rows:,} rows of {layer.size:,} weights at level {level + 1}"] = rows * layer.size
    return found


def _one_component(design: "Design") -> int:
    if isinstance(emission := design.emission, WordEmission):
        return len(emission.vocabulary)
    size = len(emission.center)
    return size if emission.diagonal else (size * (emission.order + 1)) ** 2


def _units(view: View) -> dict[int | None, int]:
    return {None: 1} | {m: padded_size(view.size(level)) for m, level in enumerate(view.levels)}
