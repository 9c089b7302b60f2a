"""Components from elsewhere, which a fit leaves as they are."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from stickzoo.data import InputError, View
from stickzoo.inference import NEGLIGIBLE, Topics

from ..priors.defaults import Defaults
from ..priors.resolved import Resolved
from ..priors.settings import KINDS_OF_SETTING
from .emission import Emission
from .gaussian import Autoregressive, Gaussian, resolved_gaussians
from .gaussian_emission import GaussianEmission
from .gaussians import Gaussians
from .words import WordEmission, vocabulary_of


@dataclass(frozen=True, init=False, eq=False, repr=False)
class Fixed:
    """Components that a fit leaves as they are, such as `Fixed(earlier_fit.components())`. See docs/components.md.

    Args:
        components: `Gaussians`, or topics with a row for each that sums to 1. The columns of a table of topics are
            matched to the data's words by name. A plain array needs data that was given its vocabulary.

    Example:
        >>> import stickzoo as sz
        >>> known = sz.Fixed(sz.Gaussians([[0.0], [9.0]], [[[1.0]], [[1.0]]]))
        >>> sz.GMM(components=known).fit([0.3, 8.5, 9.2]).labels()["label"].tolist()
        [0, 1, 1]
    """

    topics: Any  # a DataFrame, or None
    gaussians: Gaussians | None

    def __init__(self, components: pd.DataFrame | ArrayLike | Gaussians) -> None:
        if isinstance(components, Gaussians):
            vars(self).update(topics=None, gaussians=components)
            return
        if isinstance(components, pd.DataFrame) and components.columns.names[0] in ("parameter", "rate", "chance"):
            raise InputError("only topics and Gaussians can be fixed; to label new data by a fit, use its labels(new)")
        try:
            table = pd.DataFrame(components).astype(np.float64)
        except (TypeError, ValueError) as error:
            raise InputError("topics must be a table of numbers, one row per topic and one column per word") from error
        if table.empty or not (np.all(table >= 0) and np.allclose(table.sum(axis=1), 1, atol=1e-3)):
            raise InputError("every row of the topics must be a distribution over words: none negative, summing to 1")
        if not table.columns.is_unique:
            raise InputError("the topics list a word twice")
        vars(self).update(topics=table.reset_index(drop=True), gaussians=None)

    def __len__(self) -> int:
        return len(self.topics if self.gaussians is None else self.gaussians.means)

    def __eq__(self, other: object) -> bool:
        if not (isinstance(other, Fixed) and self.gaussians == other.gaussians):
            return False
        return self.topics is None or self.topics.equals(other.topics)

    def __repr__(self) -> str:
        if self.gaussians is not None:
            return "Fixed({} Gaussians of {} values)".format(*self.gaussians.means.shape)
        return "Fixed({} topics of {} words)".format(*self.topics.shape)

    @property
    def _of_words(self) -> bool:
        return self.gaussians is None

    @property
    def _order(self) -> int:
        """Of the autoregression that the components are, or 0."""
        return 0 if self.gaussians is None else self.gaussians.slopes.shape[2] // self.gaussians.slopes.shape[1]

    def _resolve(self, view: View | None, defaults: Defaults) -> Resolved:
        """They have no prior, but real values still have units."""
        if self.gaussians is None:
            return Resolved()
        family = Autoregressive(self._order, spread=1) if self._order else Gaussian(spread=1)
        return Resolved(units=resolved_gaussians(family, view, defaults, self.gaussians).units)

    def _emission(self, view: View, resolved: Resolved) -> Emission:
        if self.gaussians is not None:
            return GaussianEmission(self.gaussians.columns, **resolved.units, order=self._order, given=self.gaussians)
        vocabulary = vocabulary_of(view)
        if not isinstance(self.topics.columns, pd.RangeIndex):
            vocabulary = tuple(map(str, self.topics.columns))
        elif self.topics.shape[1] != len(vocabulary):
            raise InputError(f"the topics have {self.topics.shape[1]} unnamed columns, for {len(vocabulary)} words")
        logs: Any = np.log(np.maximum(self.topics.to_numpy(), NEGLIGIBLE))
        return WordEmission(vocabulary, Topics(logs))

    def _fitted_to(self, view: View) -> Self:
        return self

    def _filled(self, resolved: Resolved) -> Self:
        return self

    def _to_arrays(self, arrays: dict[str, Any]) -> dict[str, Any]:
        """Add the numbers to `arrays`, with their dimensions, and return the rest."""
        if (given := self.gaussians) is not None:
            arrays["fixed_means"] = (("fixed_label", "fixed_value"), given.means)
            arrays["fixed_covariances"] = (("fixed_label", "fixed_value", "fixed_other"), given.covariances)
            if given.slopes.size:
                arrays["fixed_slopes"] = (("fixed_label", "fixed_value", "fixed_lag"), given.slopes)
            return {"columns": given.columns}
        arrays["fixed_topics"] = (("fixed_topic", "fixed_word"), self.topics.to_numpy())
        arrays["fixed_words"] = (("fixed_word",), np.array(list(map(str, self.topics)), dtype=object))
        return {"named": not isinstance(self.topics.columns, pd.RangeIndex)}

    @classmethod
    def _from_arrays(cls, saved: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> Self:
        if "columns" in saved:
            return cls(
                Gaussians(
                    arrays["fixed_means"], arrays["fixed_covariances"], arrays.get("fixed_slopes"), saved["columns"]
                )
            )
        return cls(pd.DataFrame(arrays["fixed_topics"], columns=arrays["fixed_words"] if saved["named"] else None))


KINDS_OF_SETTING["Fixed"] = Fixed
