"""What the sweep asks of a component family. Parameters and statistics lead with the component."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Protocol

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int, PRNGKeyArray

from ..primitives.evidence import Evidence
from ..primitives.scalars import Prior, Scalar

Scalars = dict[str, Scalar]  # these hold the numbers of the family's prior
Owner = Int[Array, " point"] | None  # where each group has its own table of components: whose each datapoint is
Rounding = Any  # the variance that each real value lost when it was rounded, or None; for a product, those by name


def own_name(name: str) -> str:
    """A scalar's name, without the prefix that it has in a product of families, such as "poisson."."""
    return name.rpartition(".")[2]


def rounding_of(scalars: Scalars) -> Rounding:
    by_factor = {name: x for name, x in scalars.items() if own_name(name) == "rounding"}
    return scalars.get("rounding", by_factor or None)


def relative_gain(
    joined: Float[Array, "atom atom"], apart: Float[Array, " atom"], weight: Float[Array, " atom"]
) -> Float[Array, "atom atom"]:
    """1 + the gain in log marginal likelihood from joining two components, over the entropy of their labels."""
    ratio = jnp.maximum(weight, 1) / jnp.maximum(weight, 1)[:, None]
    entropy = weight[:, None] * jnp.log1p(ratio) + weight * jnp.log1p(1 / ratio)
    return 1 + (joined - apart - apart[:, None]) / jnp.maximum(entropy, 1)


class Cells(NamedTuple):
    """The size of one component, for the limits on memory."""

    size: int
    name: str  # as a message gives it
    are_gathered: bool = True  # for each datapoint of a chunk


class Labelled(NamedTuple):
    """The datapoints, each with its component."""

    values: Any
    atom: Int[Array, " point"]


class Family(Protocol):
    """A hashable value. A datapoint that is wholly missing has likelihood 1, and adds to no statistic."""

    def cells(self, values: Any) -> Cells: ...

    def evidence(
        self, parameters: Any, values: Any, shape: tuple[int, ...], owner: Owner = None, rounding: Rounding = None
    ) -> Evidence:
        """Each datapoint's likelihood under each component, with the components arranged in `shape`."""

    def completed(
        self, key: PRNGKeyArray, parameters: Any, values: Any, atom: Int[Array, " point"], rounding: Rounding = None
    ) -> Any:
        """Values with their gaps drawn, if `statistics` needs that, else None. `key` may be one for each point."""
        return None

    def incomplete(self, values: Any) -> Any:
        """What stands in for the result of `completed`, before the first sweep."""
        return None

    def statistics(self, values: Any, atom: Int[Array, " point"], atoms: int) -> Any:
        """Of complete values, each in one component."""

    def expected_statistics(
        self, parameters: Any, values: Any, shares: Float[Array, "point atom"], rounding: Rounding = None
    ) -> Any:
        """Of values that are shared out between components, and averaged over their gaps."""

    def pooled(self, statistics: Any) -> Any:
        """Over all devices."""

    def redraw_prior(
        self,
        key: PRNGKeyArray,
        statistics: Any,
        scalars: Scalars,
        priors: Mapping[str, Prior],
        group: int | None,
        points: Labelled,
    ) -> Scalars:
        """The learnt numbers of the prior, with the parameters summed out. Each unit of `group` has its own."""

    def draw(self, key: PRNGKeyArray, statistics: Any, scalars: Scalars) -> Any: ...

    def mean(self, statistics: Any, scalars: Scalars) -> Any: ...

    def mode(self, statistics: Any, scalars: Scalars) -> Any:
        """The parameters that maximise `log_likelihood` + `log_prior`."""

    def log_prior(self, parameters: Any, scalars: Scalars) -> Scalar:
        """Up to a constant."""

    def log_likelihood(self, parameters: Any, statistics: Any, rounding: Rounding = None) -> Float[Array, " atom"]: ...

    def log_marginal(self, statistics: Any, scalars: Scalars) -> Float[Array, " atom"]: ...

    def affinity(self, statistics: Any, scalars: Scalars) -> Float[Array, "atom atom"]:
        """About 1 for two components that hold like data, and 0 or less for two that are apart."""


class VectorFamily(Family, Protocol):
    """A family whose datapoints are rows of a table."""

    def sketch(self, values: Any) -> Float[np.ndarray, "point feature"]:
        """On the host: features of about unit scale, by which k-means can propose clusters. Gaps are NaN."""
