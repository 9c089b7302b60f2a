"""Several families side by side, for given data. Each one's own emission does the work, on its own columns."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Array, Bool, Float, Int
from numpyro import handlers

from stickzoo.data import View
from stickzoo.inference import Factored, Family, Product, own_name, prefixed, within

from .columns import Columns
from .emission import ByColumn, DrawHyper, Emission, Variables


class Factor(NamedTuple):
    prefix: str
    columns: Sequence[str]
    emission: Emission


@dataclass(frozen=True, eq=False)
class MixedEmission(Emission):
    columns: Columns
    factors: list[Factor]
    scalars: list[list[str]]  # the names of each factor's

    @property
    def dimensions(self) -> dict[str, tuple[str, ...]]:  # type: ignore[override]
        return {
            prefix + name: tuple(axis if axis == "component" else prefix + axis for axis in axes)
            for prefix, _, emission in self.factors
            for name, axes in emission.dimensions.items()
        }

    @property
    def names(self) -> list[str]:  # type: ignore[override]
        """A covariate may also be modelled, and is listed once."""
        return list(dict.fromkeys(name for factor in self.factors for name in factor.emission.names))

    @property
    def indicators(self) -> list[str]:  # type: ignore[override]
        return list(dict.fromkeys(name for factor in self.factors for name in factor.emission.indicators))

    def values(self, view: View) -> Float[np.ndarray, "point feature"]:
        by_name = ByColumn()
        for emission, own in self._each(view):
            by_name |= dict(zip(emission.names, emission.values(own).T, strict=True))
        return np.column_stack(list(by_name.values()))

    def observed(self, view: View) -> ByColumn:
        return {name: x for emission, own in self._each(view) for name, x in emission.observed(own).items()}

    def usable(self, view: View) -> Bool[np.ndarray, " point"]:
        return np.asarray(np.any([emission.usable(own) for emission, own in self._each(view)], 0))

    def notices(self, view: View) -> list[str]:
        return [notice for emission, own in self._each(view) for notice in emission.notices(own)]

    def left_out(self, view: View) -> list[str]:
        return [notice for emission, own in self._each(view) for notice in emission.left_out(own)]

    def encode(self, view: View, hidden: Bool[np.ndarray, " point"]) -> tuple[Family, Any, Bool[np.ndarray, " point"]]:
        families, values, observed = zip(*(x.encode(own, hidden) for x, own in self._each(view)), strict=True)
        return self._product(families), values, np.any(observed, 0)

    def probes(self, view: View, items: Int[np.ndarray, " hidden"]) -> tuple[Family, Any]:
        families, values = zip(*(emission.probes(own, items) for emission, own in self._each(view)), strict=True)
        return self._product(families), values

    def log_jacobian(self, view: View) -> Float[np.ndarray, " point"]:
        return np.asarray(np.sum([emission.log_jacobian(own) for emission, own in self._each(view)], 0))

    def emit(self, view: View, hyper: DrawHyper, component: Int[Array, " point"], count: int, observed: bool) -> None:
        for (prefix, names, emission), scalar_names in zip(self.factors, self.scalars, strict=True):
            # They are drawn outside the scope, since their sites have the prefix already.
            scalars = {name: hyper(prefix + name) for name in scalar_names}
            with handlers.scope(prefix=prefix, divider=""):
                emission.emit(self.columns.only(view, names), scalars.__getitem__, component, count, observed)

    def simulated(self, sites: Mapping[str, np.ndarray]) -> ByColumn:
        each = (emission.simulated(within(prefix, sites)) for prefix, _, emission in self.factors)
        return {name: x for columns in each for name, x in columns.items()}

    def futures(
        self, rng: np.random.Generator, components: Any, component: Int[np.ndarray, "..."], last: np.ndarray
    ) -> Float[np.ndarray, "future sequence step value"]:
        each = zip(self.factors, components.factors, strict=True)
        return np.concatenate([factor.emission.futures(rng, own, component, last) for factor, own in each], -1)

    def replicated(self, rng: np.random.Generator, view: View, components: Any, component: np.ndarray) -> ByColumn:
        found = ByColumn()
        for (emission, own), parameters in zip(self._each(view), components.factors, strict=True):
            found |= emission.replicated(rng, own, parameters, component)
        return found

    def variables(self, components: Factored) -> Variables:
        return {
            prefix + name: x._replace(dimension=prefix + x.dimension)
            for (prefix, _, emission), own in zip(self.factors, components.factors, strict=True)
            for name, x in emission.variables(own).items()
        }

    def sites(self, components: Factored) -> dict[str, Array]:
        found = dict[str, Array]()
        for (prefix, _, emission), own in zip(self.factors, components.factors, strict=True):
            found |= prefixed(prefix, emission.sites(own))
        return found

    def mean_of(self, name: str, draws: Float[np.ndarray, "chain draw component ..."]) -> np.ndarray:
        return next(x.emission for x in self.factors if name.startswith(x.prefix)).mean_of(own_name(name), draws)

    def _each(self, view: View) -> Iterator[tuple[Emission, View]]:
        return ((emission, self.columns.only(view, names)) for _, names, emission in self.factors)

    def _product(self, families: tuple[Any, ...]) -> Product:
        return Product(families, tuple(factor.prefix for factor in self.factors))
