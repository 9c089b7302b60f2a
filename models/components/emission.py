"""What a family of components gives the rest of the library. A new family implements these two, and a kernel."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Protocol, Self

import numpy as np
import pandas as pd
from jaxtyping import Array, Bool, Float, Int

from stickzoo.data import View
from stickzoo.inference import Family, Nonconjugate

from ..priors.defaults import Defaults
from ..priors.resolved import Resolved
from ..priors.settings import Value

DrawHyper = Callable[[str], Float[Array, ""]]  # draws a hyperparameter, in a program
ByColumn = dict[str, np.ndarray]  # a value for each datapoint, by the column's name

_BLOCK = 4096  # points that are replicated at once


class Variable(NamedTuple):
    """One parameter of every component, in the data's units."""

    dimension: str
    entries: Sequence[str]
    values: Float[np.ndarray, "component entry"]


Variables = dict[str, Variable]


@dataclass(frozen=True, eq=False, repr=False)
class Components(Value):
    """A family and its prior, as a user gives them."""

    _of_words: ClassVar[bool] = False
    _BLANK: ClassVar[tuple[float, ...]] = (0,)  # values to scale the prior to, in a simulation without data

    def _resolve(self, view: View | None, defaults: Defaults) -> Resolved:
        """The priors and units, for the data in `view`. Without data, those that do not depend on it."""
        raise NotImplementedError

    def _emission(self, view: View, resolved: Resolved) -> "Emission":
        raise NotImplementedError

    def _fitted_to(self, view: View) -> Self:
        """With the settings that follow from the data, as a fit keeps them."""
        return self

    def _conditions(self) -> Sequence[str]:
        """The columns that it reads, and does not model."""
        return ()

    def _filled(self, resolved: Resolved) -> Self:
        """With the priors that were left to their defaults."""
        return self.replace(
            **{k: resolved.priors[k] for k, x in vars(self).items() if x is None and k in resolved.priors}
        )


class Emission(Protocol):
    """A family with its prior resolved: between the users' data and the kernel's arrays."""

    vocabulary: tuple[str, ...] | None = None  # of words; otherwise the datapoints are vectors
    names: Sequence[str] = ()  # of the words, or of the features in `values`
    indicators: Sequence[str] = ()  # the features that say whether a point is in some category
    order: int = 0  # of an autoregression
    fixed: Any = None  # given components, as the kernel reads them
    nonconjugate: Nonconjugate | None = None
    dimensions: ClassVar[Mapping[str, tuple[str, ...]]]  # of the parameters that a fit stores

    def values(self, view: View) -> np.ndarray:
        """Each item's word id or features, in the fit's own vocabulary or columns."""

    def observed(self, view: View) -> ByColumn:
        """What the components model. A category is its number."""
        return dict(zip(self.names, self.values(view).T, strict=True))

    def usable(self, view: View) -> Bool[np.ndarray, " item"]:
        """Whether each item is observed, in a form that the fit can read."""

    def encode(self, view: View, hidden: Bool[np.ndarray, " item"]) -> tuple[Family, Any, Bool[np.ndarray, " point"]]:
        """The kernel's family and values, and which datapoints are observed."""

    def probes(self, view: View, items: Int[np.ndarray, " hidden"]) -> tuple[Family, Any]:
        """The family and values by which hidden items are scored."""

    def log_jacobian(self, view: View) -> Float[np.ndarray, " item"]:
        """What each item's log density gains from the kernel's units to the data's."""

    def emit(self, view: View, hyper: DrawHyper, component: Int[Array, " point"], count: int, observed: bool) -> None:
        """The end of a program: draw `count` components, and each datapoint from its own."""

    def futures(
        self,
        rng: np.random.Generator,
        components: Any,
        component: Int[np.ndarray, "future sequence step"],
        last: Float[np.ndarray, "sequence lag value"],
    ) -> Float[np.ndarray, "future sequence step value"]:
        """Vectors drawn from these components, in the data's units. An autoregression goes on from the `last`."""
        raise TypeError(f"{type(self).__name__} has no vectors to forecast")

    def replicated(self, rng: np.random.Generator, view: View, components: Any, component: np.ndarray) -> ByColumn:
        """As `observed`, but with each datapoint drawn anew from its `component`, and from its true lags."""
        values = self.values(view)
        drawn = []
        for points in np.array_split(np.arange(len(values)), -(-len(values) // _BLOCK)):
            lags = values[points[:, None] - 1 - np.arange(self.order)]
            drawn.append(self.futures(rng, components, component[None, points, None], lags)[0, :, 0])
        return dict(zip(self.names, np.concatenate(drawn).T, strict=True))

    def simulated(self, sites: Mapping[str, np.ndarray]) -> ByColumn:
        """The columns that `emit` drew, as the data holds them."""
        return dict(zip(self.names, sites["values"].T, strict=True))

    def public(self, components: Any) -> Any:
        """The kernel's components, as `Fit.components` gives them."""
        tables = {
            name: pd.DataFrame(x.values, columns=list(x.entries)) for name, x in self.variables(components).items()
        }
        return pd.concat(tables, axis=1, names=["parameter", None]).astype(float).rename_axis("label")

    def variables(self, components: Any) -> Variables:
        """The kernel's components, in the data's units, for ArviZ."""

    def sites(self, components: Any) -> dict[str, Array]:
        """The kernel's components, as the sites of `emit`."""
        return dict(components._asdict())

    def mean_of(self, name: str, draws: Float[np.ndarray, "chain draw component ..."]) -> np.ndarray:
        """One parameter's average over aligned draws."""
        return draws.mean((0, 1))

    def notices(self, view: View) -> list[str]:
        """What a user should know before a fit."""
        return []

    def left_out(self, view: View) -> list[str]:
        """What the fit cannot read of this data, in words."""
        return []
