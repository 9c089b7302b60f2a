"""Refuse what would not fit in memory, before any of it is made."""

import math
from collections.abc import Sequence
from typing import Any

import jax

from ...driver.errors import Refused
from ...driver.memory import check_device_memory, check_memory, on_the_host
from ...families.gaussian import readings_in
from ...primitives.evidence import chunk_rows
from .layout import padded_size
from .state import Mixture

_MOST_CELLS = 1_000_000_000  # in one array, at four bytes a cell
_KEPT_BYTES = 200_000_000
_WORKING_COPIES = 10  # of the tables, in each chain's sweep
_BUDGET = 2e9  # of work in each chain, about 20 seconds on one core
_MOST_DOUBLINGS = 3
_LITTLE_WORK = 500_000


def check_arrays(mixture: Mixture, values: Any, sizes: Sequence[int], max_length: int) -> None:
    """`sizes` counts the units of each level, and `max_length` is that of a segment, or 0."""
    structure = mixture.structure
    units = _padded(sizes)
    needs = _tables(mixture, values, sizes)
    if (cells := mixture.family.cells(values)).are_gathered:
        patterns = max((len(x.patterns) for x in readings_in(values) if x.patterns is not None), default=0)
        for_a_point = cells.size * (structure.clusters(0) if patterns or structure.components.group else 1)
        copies = max(patterns * units[structure.components.group], min(chunk_rows(), units[0]))
        needs[f"{'patterns of missing values x ' * bool(patterns)}clusters x {cells.name}"] = for_a_point * copies
    if max_length:
        needs["sentences x max_length"] = units[1] * max_length
    for stage in structure.stages():
        # The levels whose labels the evidence is kept apart for.
        keys = [structure.components, *(layer.sharing for layer in structure.layers[: stage.stop])]
        levels = set(stage).union(m for key in keys for m in key.clusters if m >= stage.start)
        joint = math.prod(structure.layers[m].size for m in levels) * max(structure.layers[0].most_shape, 1)
        if structure.is_chain(stage) or len(levels) > 1:
            needs[f"units of level {stage.start + 1} x their joint labels"] = units[stage.start] * joint
    what = max(needs, key=needs.__getitem__)
    if needs[what] > _MOST_CELLS:
        raise Refused(
            f"this needs an array of {4 * needs[what] / 1e9:,.1f} GB ({what}), and the limit is 4; "
            "lower one of those, or share more"
        )


def draws_to_keep(mixture: Mixture, values: Any, sizes: Sequence[int], chains: int) -> int:
    """The default. Tables this large come from so much data that a few draws say nearly all."""
    most = 50 if _work(mixture, values, sizes) < _LITTLE_WORK else 20
    return min(max(_KEPT_BYTES // (4 * chains * sum(_tables(mixture, values, sizes).values())), 4), most)


def can_keep_all(mixture: Mixture, values: Any, sizes: Sequence[int], chains: int, draws: int) -> bool:
    """With each one's labels and pointwise likelihood, and within the budget of work."""
    cells = sum(_tables(mixture, values, sizes).values()) + 2 * sizes[0]
    return 4 * chains * draws * cells <= _KEPT_BYTES and draws * _work(mixture, values, sizes) <= _BUDGET


def affordable_doublings(mixture: Mixture, values: Any, sizes: Sequence[int], draws: int) -> int:
    """Within a budget that counts work and not seconds, so that a seed repeats."""
    rounds = _BUDGET / (draws * _work(mixture, values, sizes))
    return min(max(int(math.log2(rounds + 1)) - 1, 0), _MOST_DOUBLINGS)


def _work(mixture: Mixture, values: Any, sizes: Sequence[int]) -> float:
    """Of one sweep. A unit is about one point under one cluster of few values."""
    structure = mixture.structure
    cells = mixture.family.cells(values)
    joint = math.prod(layer.size for layer in structure.layers)
    items = len(jax.tree.leaves(values)[0])  # tokens, where a point has many
    for_an_item = 1 + cells.are_gathered * cells.size / 16 + len(structure.chains) * structure.layers[0].size / 2
    for_an_item += 4 * structure.layers[0].most_shape
    return items * joint * for_an_item + 40 * sum(_tables(mixture, values, sizes).values())


def check_draws(mixture: Mixture, values: Any, sizes: Sequence[int], chains: int, keep: int) -> None:
    tables = _tables(mixture, values, sizes)
    one = 4 * sum(tables.values())
    what = f"{chains * keep:,} kept draws of {one / 1e9:,.2f} GB, mostly {max(tables, key=tables.__getitem__)}"
    # Kept draws are copied once, to join them.
    working = one * chains * _WORKING_COPIES
    check_memory(one * chains * 2 * keep + on_the_host(working), what, "keep, chains or the clusters, or share more")
    data = sum(getattr(leaf, "nbytes", 0) for leaf in jax.tree.leaves(values))
    check_device_memory(data + working, f"the data, and the tables of {chains} chain(s)", "chains or the clusters")


def _tables(mixture: Mixture, values: Any, sizes: Sequence[int]) -> dict[str, int]:
    """The cells of each table of parameters, by its description."""
    structure = mixture.structure
    units = _padded(sizes)
    cells = mixture.family.cells(values)
    group = structure.components.group
    found = {f"{'groups x ' * bool(group)}clusters x {cells.name}": units[group] * structure.clusters(0) * cells.size}
    for level in structure.clustered:
        layer = structure.unmasked.layers[level]
        rows = units[layer.sharing.group] * math.prod(structure.context(layer.sharing, level))
        rows *= layer.size + 1 if layer.dynamics == "markov" else 1
        found[f"{rows:,} rows of {layer.size:,} weights at level {level + 1}"] = rows * layer.size
    return found


def _padded(sizes: Sequence[int]) -> dict[int | None, int]:
    return {None: 1} | dict(enumerate(map(padded_size, sizes)))
