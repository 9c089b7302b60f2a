"""Words as a model's datapoints: between the users' vocabulary and the kernels' arrays."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from jaxtyping import Bool, Int

from stickzoo.data import InputError, View
from stickzoo.inference import CONCENTRATION, Prior, Tokens, Topics, Words, padded_size

from ...fixed import NEGLIGIBLE, Fixed
from ...seeds import SeedWords, resolved


@dataclass(frozen=True, eq=False)
class WordEmission:
    vocabulary: tuple[str, ...]
    priors: dict[str, Any]
    fixed: Topics | None = None
    seeds: SeedWords | None = None

    @classmethod
    def of(cls, components: Any, view: View, default: Prior) -> Self:
        if not (vocabulary := view.data.vocabulary):
            raise InputError("the texts have no words but stop words; language='none' keeps those")
        if not isinstance(components, Fixed):
            priors = {CONCENTRATION: components.concentration or default}
            if components.seeds:
                priors["seeds"] = resolved(
                    components.seeds, components.seed_strength, view.data, list(components.seeds)
                )
            return cls(vocabulary, priors, None, components.seeds)
        if not isinstance(components.topics.columns, pd.RangeIndex):
            vocabulary = tuple(map(str, components.topics.columns))
        elif components.topics.shape[1] != len(vocabulary):
            raise InputError(
                f"the topics have {components.topics.shape[1]} unnamed columns, for {len(vocabulary)} words"
            )
        logs: Any = np.log(np.maximum(components.topics.to_numpy(), NEGLIGIBLE))
        return cls(vocabulary, {}, Topics(logs))

    def words(self, view: View) -> Int[np.ndarray, " item"]:
        """Ids in this vocabulary, and its size where a word is missing or unknown."""
        if view.data.vocabulary is None:
            raise InputError("the fit is of words, but the new data holds real values")
        known = pd.Index(self.vocabulary).get_indexer(pd.Index(view.data.vocabulary, dtype=object))
        return view.items(np.where(known < 0, len(self.vocabulary), known)[view.data.values], len(self.vocabulary))

    def usable(self, view: View) -> Bool[np.ndarray, " item"]:
        return self.words(view) < len(self.vocabulary)

    def encode(self, view: View, hidden: Bool[np.ndarray, " item"]) -> tuple[Words, Tokens, Bool[np.ndarray, " point"]]:
        """The kernels' family and values, and which datapoints are observed."""
        size, point = len(self.vocabulary), view.holder(view.levels[0])
        words, points = np.where(hidden, size, self.words(view)), padded_size(point[-1] + 1)
        observed = np.bincount(point[words < size], minlength=points) > 0
        if view.levels[0] == 0:
            return Words(size), Tokens(padded(words, size)), observed
        return Words(size, points), Tokens(padded(words, size), padded(point, points - 1)), observed

    def probes(self, view: View, items: Int[np.ndarray, " hidden"]) -> tuple[Words, Tokens]:
        """Single tokens, even where the datapoints are bags of them."""
        return Words(len(self.vocabulary)), Tokens(padded(self.words(view)[items], len(self.vocabulary)))

    def log_units(self, view: View) -> np.ndarray:
        """What each item's log density gains from the kernels' units to the data's."""
        return np.zeros(len(view.is_value))

    def public(self, components: Topics) -> pd.DataFrame:
        weights = np.exp(np.asarray(components.log_topics, float))
        table = pd.DataFrame(weights / weights.sum(1, keepdims=True), columns=list(self.vocabulary))
        return table.rename_axis(index="label", columns="word")


def padded(array: np.ndarray, fill: Any) -> Any:
    spare = [(0, padded_size(len(array)) - len(array))] + [(0, 0)] * (array.ndim - 1)
    return np.pad(array, spare, constant_values=fill)
