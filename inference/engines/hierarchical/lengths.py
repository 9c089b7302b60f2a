"""How long each stage of a Gibbs fit runs."""

from typing import NamedTuple

from .size import affordable_doublings
from .target import Target

_DRAWS = 200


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
    return Lengths(*warming, _DRAWS, affordable_doublings(target.mixture, target.data.values, target.sizes, _DRAWS))
