"""How long each stage of a Gibbs fit runs."""

from typing import NamedTuple

from .cvb import can_start
from .size import affordable_doublings
from .target import Target

_DRAWS = 200
# On this much text, topics from half the draws predict as well. Warm-up is not cut, since the concentrations that
# CVB0 learns take about a hundred exact sweeps to find their level.
_MANY_TOKENS = 50_000


class Lengths(NamedTuple):
    rounds: int  # of the search
    settling: int  # sweeps, each time that the search lets the labels settle
    exact_warmup: int
    draws: int
    doublings: int


def rounds_of(target: Target) -> int:
    """Of a whole search."""
    return 3 + len(target.structure.reported)


def lengths_of(target: Target, warmup: int, draws: int | None, spans_processes: bool) -> Lengths:
    """Processes must all make the same sweeps, so theirs follow neither the size of the data nor the draws."""
    rounds = min(rounds_of(target), warmup // 25)
    settling = min(warmup // max(5 * rounds, 1), 40)
    warming = rounds, settling, warmup - 3 * rounds * settling
    if draws or spans_processes:
        return Lengths(*warming, draws or _DRAWS, 0)
    doublings = affordable_doublings(target.mixture, target.data.values, target.sizes, _DRAWS)
    if can_start(target.mixture, target.data) and target.units(0) >= _MANY_TOKENS:
        return Lengths(*warming, _DRAWS // 2, doublings + 1)
    return Lengths(*warming, _DRAWS, doublings)
