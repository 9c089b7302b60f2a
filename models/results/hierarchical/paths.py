"""What drawn paths say of a chain: its transitions, how long its states last, and where it changes."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from jaxtyping import Bool, Float, Int

from stickzoo.data import View
from stickzoo.inference.engines.hierarchical import named, predict

from .averages import Averages
from .samples import Sample, Samples

_PATHS = 400
_MOST_STEPS = 4_000_000  # in all paths, though each kept draw gives at least one


def drawn_paths(samples: Samples, sample: Sample, count: int, level: int) -> Iterator[Int[np.ndarray, " unit"]]:
    """In the draw's own numbering. Under the mask "once", the draw has its one path."""
    mixture, data = samples.laid_out
    for number in range(1 if sample.visits else count):
        seed = np.random.SeedSequence([sample.chain, sample.draw, number]).generate_state(1)[0] >> 1
        labels = sample.labels if sample.visits else predict.drawn(mixture, data, sample.parameters, int(seed))
        yield samples.real(level, mixture.cluster_on_host(data, labels, level))


def paths_for_each_draw(averages: Averages, view: View, wanted: int = _PATHS) -> int:
    paths = min(wanted, _MOST_STEPS // view.size(view.levels[0]))
    return max(-(-paths // (len(averages.agreeing) * averages.kept)), 1)


class _Tallies(NamedTuple):
    """Means over the drawn paths."""

    moves: Float[np.ndarray, "label label"]
    changes: Float[np.ndarray, " unit"]
    runs: Float[np.ndarray, " label"]


@dataclass(frozen=True, eq=False)
class Paths:
    averages: Averages
    view: View
    level: int  # it has a chain, whose labels all groups share

    def transitions(self) -> pd.DataFrame:
        moves = self._tallies.moves[: self._listed, : self._listed]
        moves = moves + np.diag(moves.sum(1) == 0)  # a label that only ends sequences was never seen to leave
        table = pd.DataFrame(moves / moves.sum(1, keepdims=True))
        return table.rename_axis(index=named("label", self.level), columns="next")

    def durations(self) -> pd.DataFrame:
        """Each step is a trial of leaving, under Jeffreys's prior. So a run that is cut short adds no exit."""
        from scipy.stats import beta

        moves = self._tallies.moves[: self._listed]
        stays = np.diagonal(moves)
        exits = moves.sum(1) - stays
        quantiles = {"duration": 0.5, "5%": 0.95, "95%": 0.05}
        table = pd.DataFrame({name: 1 / beta.ppf(q, exits + 0.5, stays + 0.5) for name, q in quantiles.items()})
        return table.assign(runs=self._tallies.runs[: self._listed]).rename_axis(named("label", self.level))

    def changes(self) -> Float[np.ndarray, " unit"]:
        """Whether each unit's label differs from the one before. It is missing where a sequence starts."""
        return np.where(self._follows, self._tallies.changes, np.nan)

    @property
    def _listed(self) -> int:
        return self.averages.listed(self.level)

    @cached_property
    def _follows(self) -> Bool[np.ndarray, " unit"]:
        group = self.averages.problem.structure.chain_group(self.level)
        return np.diff(self.averages.samples(self.view).holder(self.level, group), prepend=-1) == 0

    @cached_property
    def _tallies(self) -> _Tallies:
        averages = self.averages
        samples = averages.samples(self.view)
        order = averages.alignments[self.level].order
        size = order.shape[-1]
        follows = self._follows
        moves, changes, runs, paths = np.zeros(size**2), np.zeros(len(follows)), np.zeros(size), 0
        for sample in samples.each(averages.agreeing):
            common = np.argsort(order[sample.chain, sample.draw])
            if averages.fusion and not self.level:
                common = common[averages.fusion.into[sample.chain, sample.draw]]
            for own in drawn_paths(samples, sample, paths_for_each_draw(averages, self.view), self.level):
                path = common[own]
                before = np.roll(path, 1)
                moves += np.bincount((before * size + path)[follows], minlength=size**2)
                changes += path != before
                runs += np.bincount(path[(path != before) | ~follows], minlength=size)
                paths += 1
        return _Tallies(moves.reshape(size, size) / paths, changes / paths, runs / paths)
