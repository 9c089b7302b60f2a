"""New clusters for the search in warm-up: old ones are split by k-means on a rough sketch of the data."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, cast

import numpy as np
from jaxtyping import Float, Int

from ...families.family import VectorFamily
from ...families.gaussian import Regression, readings_in
from ...families.mixtures import family_of_parts
from ...families.words import TopicFamily
from ...primitives.kmeans import embed, kmeans
from .layout import Data
from .state import Mixture

# A token or a step says too little alone, so in a sequence they are sketched in windows of this many.
_WINDOW = 12
_UPPER_WINDOW = 60

Sketch = tuple[Int[np.ndarray, " unit"], Float[np.ndarray, "block feature"]]  # each unit's block, and the blocks


@dataclass(frozen=True, eq=False)
class Births:
    mixture: Mixture
    data: Data  # on the host

    def split(
        self, rng: np.random.Generator, labels: list[np.ndarray], level: int, slowly: bool = False
    ) -> Int[np.ndarray, " unit"]:
        """Spread a lone cluster over all labels. Of several, halve those that gain most, as far as there is room.

        With `slowly`, a lone cluster under sticks gets so few parts that it needs three more rounds to fill them.
        """
        layer = self.mixture.structure.layers[level]
        first_parts = self._most_parts(level)
        if slowly and layer.prior == "sticks":
            first_parts = max(-(-first_parts // 8), 2)
        counted = self.counted(level)
        block, features = self._upper_sketch(labels, level) if level else self.sketch
        divided = labels[level].copy()
        while len(free := np.setdiff1d(np.arange(layer.size), divided[counted])):
            used = np.unique(divided[counted])
            offers = []
            for label in used:
                members = np.flatnonzero(counted & (divided == label))
                blocks, member_of = np.unique(block[members], return_inverse=True)
                parts, gain = kmeans(rng, features[blocks], first_parts if len(used) == 1 else 2)
                offers.append((gain, members, parts[member_of]))
            for _, members, parts in sorted(offers, key=lambda offer: -offer[0])[: len(free)]:
                divided[members] = np.append(divided[members[0]], free)[parts]
                free = free[1:]
            if layer.prior == "sticks" or len(np.unique(divided[counted])) == len(used):
                break
        return divided

    def counted(self, level: int) -> np.ndarray:
        return np.asarray(self.data.nesting.real[level] if level else self.data.observed)

    def _most_parts(self, level: int) -> int:
        """A full covariance fits worst with about as many points as dimensions, so smaller parts would not merge."""
        layer = self.mixture.structure.layers[level]
        columns = max((x.joint.shape[1] for x in readings_in(self.data.values)), default=0)
        if level or layer.prior != "sticks" or not columns:
            return layer.size
        return int(np.clip(self.counted(0).sum() // (2 * columns), 2, layer.size))

    @cached_property
    def sketch(self) -> Sketch:
        family = family_of_parts(self.mixture.family)
        values = self.data.values
        structure = self.mixture.structure
        points = np.arange(len(self.data.observed))
        if isinstance(family, TopicFamily):
            if family.bags is not None:
                block = points
                owner = np.asarray(values.point)
            else:
                in_windows = structure.layers[0].dynamics or self._are_points(1)
                block = owner = self._windows(0, _WINDOW) if in_windows else self._ancestor(0, 1)
            counts = _tally(owner, values.word, (block.max() + 1, family.vocabulary + 1))[:, :-1]
            return block, embed(np.random.default_rng(0), counts, min(max(structure.layers[0].size, 8), 50))
        if not (isinstance(family, Regression) and family.lags and not family.are_covariates):
            return points, cast(VectorFamily, family).sketch(values)
        # For an autoregression: where each window lies, how fast it moves, and how its steps depend on where it is.
        block = self._windows(0, _WINDOW)
        size = values.joint.shape[1] - family.lags
        last = values.joint[:, :size]
        step = values.joint[:, family.lags :]
        members = _tally(block, points, (block.max() + 1, len(points))) * self.data.observed
        means = members @ np.hstack([last, np.abs(step), last * step]) / np.maximum(members.sum(1), 1)[:, None]
        return block, means / (means.std(0) + 1e-9)

    def _upper_sketch(self, labels: list[np.ndarray], level: int) -> Sketch:
        """A unit is sketched by the shares of the labels whose weights it picks."""
        below = max(m for m, layer in enumerate(self.mixture.structure.layers) if level in layer.sharing.clusters)
        block = self._windows(level, _UPPER_WINDOW) if self._are_points(level) else np.arange(len(labels[level]))
        counted = self.counted(below)
        holder = block[self._ancestor(below, level)]
        size = self.mixture.structure.layers[below].size
        counts = _tally(holder[counted], labels[below][counted], (block.max() + 1, size)).toarray()
        return block, np.sqrt(counts / np.maximum(counts.sum(1, keepdims=True), 1))

    def _are_points(self, level: int) -> bool:
        return bool(self.data.nesting.real[level].sum() == self.data.nesting.real[0].sum())

    def _windows(self, level: int, length: int) -> Int[np.ndarray, " unit"]:
        sequence = self._ancestor(level, max(self.mixture.structure.top, level + 1))
        return np.cumsum((np.arange(len(sequence)) - np.searchsorted(sequence, sequence)) % length == 0) - 1

    def _ancestor(self, level: int, above: int) -> Int[np.ndarray, " unit"]:
        return np.asarray(self.data.nesting.ancestor(level, above))


def _tally(rows: Any, columns: Any, shape: tuple[int, int]) -> Any:
    from scipy.sparse import csr_array

    return csr_array((np.ones(len(rows)), (rows, columns)), shape=shape)
