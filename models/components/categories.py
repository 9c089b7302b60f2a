"""Components for columns of categories, and of yes or no."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar

import jax.numpy as jnp
import numpy as np
import numpyro
import numpyro.distributions as dist
import pandas as pd
from jaxtyping import Array, Bool, Float, Int

from stickzoo.data import InputError, View, category_key
from stickzoo.inference import CONCENTRATION, LOG_ZERO, CategoryFamily, Chances, Family, Prior
from stickzoo.inference.engines.hierarchical import padded

from ..distributions.simplexes import LogDirichlet
from ..priors.checks import checked
from ..priors.defaults import Defaults
from ..priors.resolved import Resolved
from .columns import Columns, checked_vector, for_each_column
from .emission import ByColumn, Components, DrawHyper, Emission, Variable, Variables

_NO_AND_YES = ("0", "1")


@dataclass(frozen=True, eq=False, repr=False)
class Bernoulli(Components):
    """Components for vectors of independent binary values: 0 or 1, false or true, no or yes.

    A mixture of these is a latent class model. Empty cells are missing values. See docs/components.md. For each
    component and column::

        probability ~ Beta(2 concentration x mean, 2 concentration x (1 - mean))
        value ~ Bernoulli(probability)

    Args:
        concentration: A larger value keeps the probabilities nearer their prior mean. A number fixes it, and a NumPyro
            distribution learns it. It is 1 by default.
        mean: The prior mean of the probabilities: one for all columns, or one for each. By default it is each column's
            mean in the data.

    Example:
        >>> import stickzoo as sz
        >>> answers = [[1, 1, 1, 0, 0]] * 9 + [[0, 0, 0, 1, 1]] * 6
        >>> sz.GMM(2, components=sz.Bernoulli()).fit(answers).clusters()["share"].round(1).tolist()
        [0.6, 0.4]
    """

    _BLANK = (0, 1)

    concentration: Prior = 1.0
    _: KW_ONLY
    mean: float | Sequence[float] | None = None

    def __post_init__(self) -> None:
        mean = checked_vector("mean", self.mean, 0)
        if np.max(mean or 0) >= 1:
            raise InputError(f"mean is a chance, between 0 and 1, not {self.mean!r}")
        vars(self).update(concentration=checked("concentration", self.concentration), mean=mean)

    def _resolve(self, view: View | None, defaults: Defaults) -> Resolved:
        priors: dict[str, Any] = {CONCENTRATION: self.concentration}
        if view is not None:
            emission = self._emission(view, Resolved())
            for own in emission.categories:
                for other in own.codes(emission.columns, view)[1]:
                    raise InputError(
                        f"Bernoulli components need 0 or 1, false or true, or no or yes, not {other!r} as in "
                        f"{own.column}; within Mixed, Categorical takes other categories"
                    )
            answers = emission.values(view)
            mean = for_each_column("mean", self.mean, (np.nansum(answers, 0) + 1) / (np.isfinite(answers).sum(0) + 2))
            priors["category_base"] = 2 * np.column_stack([1 - mean, mean])
        return Resolved(priors=priors)

    def _emission(self, view: View, resolved: Resolved) -> "CategoryEmission":
        columns = Columns.of(view)
        return CategoryEmission(columns, [Categories(name, _NO_AND_YES, True) for name in columns.names], True)


@dataclass(frozen=True, eq=False, repr=False)
class CategoryColumns(Components):
    """What `Categorical` stands for within `Mixed`: each column's chances ~ Dirichlet(concentration)."""

    concentration: Prior = 1.0

    def _resolve(self, view: View | None, defaults: Defaults) -> Resolved:
        priors: dict[str, Any] = {CONCENTRATION: self.concentration}
        if view is not None:
            priors["category_base"] = self._emission(view, Resolved()).exists.astype(float)
        return Resolved(priors=priors)

    def _emission(self, view: View, resolved: Resolved) -> "CategoryEmission":
        columns = Columns.of(view)
        return CategoryEmission(columns, [Categories.of(columns, view, name) for name in columns.names])


@dataclass(frozen=True)
class Categories:
    """Those of one column of the fitted data."""

    column: str
    names: tuple[str, ...]
    are_numbers: bool  # in the data's values, which otherwise hold the names' places

    @classmethod
    def of(cls, columns: Columns, view: View, column: str) -> "Categories":
        _, names, are_numbers = _as_held(columns, view, column)
        if not names:
            raise InputError(f"column {column} has no values")
        return cls(column, names, are_numbers)

    def codes(self, columns: Columns, view: View) -> tuple[Float[np.ndarray, " point"], list[str]]:
        """Each point's place among the names, and the data's categories that are not among them, which are gaps."""
        held, names, _ = _as_held(columns, view, self.column)
        place = {category_key(name): float(i) for i, name in enumerate(self.names)}
        places = np.array([*(place.get(category_key(name), np.nan) for name in names), np.nan])
        return places[held], [names[i] for i in np.unique(held) if i >= 0 and np.isnan(places[i])]

    def indicators(self, codes: Float[np.ndarray, "*points"]) -> Float[np.ndarray, "*points category"]:
        return np.where(np.isnan(codes)[..., None], np.nan, codes[..., None] == np.arange(len(self.names)))

    @property
    def features(self) -> list[str]:
        return [f"{self.column}={name}" for name in self.names]


@dataclass(frozen=True, eq=False)
class CategoryEmission(Emission):
    """Its features indicate each category, or for answers the yes alone."""

    columns: Columns
    categories: list[Categories]
    are_answers: bool = False

    dimensions: ClassVar = {"log_chances": ("component", "value", "category")}

    @property
    def names(self) -> list[str]:  # type: ignore[override]
        return self.columns.names if self.are_answers else [name for x in self.categories for name in x.features]

    @property
    def indicators(self) -> list[str]:  # type: ignore[override]
        return self.names

    @property
    def exists(self) -> Bool[np.ndarray, "value category"]:
        sizes = np.array([len(x.names) for x in self.categories])
        return np.asarray(np.arange(sizes.max()) < sizes[:, None])

    def values(self, view: View) -> Float[np.ndarray, "point feature"]:
        return self._features(self._codes(view))

    def observed(self, view: View) -> ByColumn:
        return dict(zip(self.columns.names, self._codes(view).T, strict=True))

    def usable(self, view: View) -> Bool[np.ndarray, " point"]:
        return np.asarray(~np.isnan(self._codes(view)).all(1))

    def left_out(self, view: View) -> list[str]:
        unknown = {x.column: x.codes(self.columns, view)[1] for x in self.categories}
        return [
            f"the fit never saw {', '.join(map(repr, names[:5]))} in {column}, so those cells count as missing"
            for column, names in unknown.items()
            if names
        ]

    def encode(self, view: View, hidden: Bool[np.ndarray, " point"]) -> tuple[Family, Any, Bool[np.ndarray, " point"]]:
        family, codes = self._laid_out(np.where(hidden[:, None], np.nan, self._codes(view)))
        return family, codes, np.asarray((codes < family.width).any(1))

    def probes(self, view: View, items: Int[np.ndarray, " hidden"]) -> tuple[Family, Any]:
        return self._laid_out(self._codes(view)[items])

    def log_jacobian(self, view: View) -> Float[np.ndarray, " point"]:
        return np.zeros(len(view.is_value))

    def emit(self, view: View, hyper: DrawHyper, component: Int[Array, " point"], count: int, observed: bool) -> None:
        concentration, base = hyper(CONCENTRATION), hyper("category_base")
        log_chances = jnp.full((count, *self.exists.shape), LOG_ZERO)
        for place, size in enumerate(self.exists.sum(1)):
            prior = LogDirichlet(jnp.tile(concentration * base[place, :size], (count, 1))).to_event(1)
            log_chances = log_chances.at[:, place, :size].set(numpyro.sample(f"log_chances_{place}", prior))
        codes = self._codes(view)
        likelihood = dist.Categorical(logits=log_chances[component]).mask(~np.isnan(codes)).to_event(2)
        numpyro.sample("values", likelihood, obs=np.nan_to_num(codes).astype(int) if observed else None)

    def simulated(self, sites: Mapping[str, np.ndarray]) -> ByColumn:
        each = zip(self.categories, sites["values"].T, strict=True)
        return {x.column: np.array(x.names, float)[codes] if x.are_numbers else codes for x, codes in each}

    def public(self, components: Chances) -> pd.DataFrame:
        chances = self.variables(components)["chance"]
        return pd.DataFrame(chances.values, columns=self.names).rename_axis(index="label", columns="chance")

    def futures(
        self, rng: np.random.Generator, components: Any, component: Int[np.ndarray, "..."], last: np.ndarray
    ) -> Float[np.ndarray, "future sequence step feature"]:
        return self._features(self._drawn(rng, components, component))

    def replicated(self, rng: np.random.Generator, view: View, components: Any, component: np.ndarray) -> ByColumn:
        return dict(zip(self.columns.names, self._drawn(rng, components, component).T, strict=True))

    def variables(self, components: Chances) -> Variables:
        chances = np.exp(np.asarray(components.log_chances, float))
        shown = chances[..., 1] if self.are_answers else chances[:, self.exists]
        return {"chance": Variable("value", self.names, shown)}

    def sites(self, components: Chances) -> dict[str, Array]:
        sizes = enumerate(self.exists.sum(1))
        return {f"log_chances_{place}": components.log_chances[:, place, :size] for place, size in sizes}

    def mean_of(self, name: str, draws: Float[np.ndarray, "chain draw component ..."]) -> np.ndarray:
        return np.log(np.exp(draws).mean((0, 1)) + 1e-37)

    def _codes(self, view: View) -> Float[np.ndarray, "point value"]:
        return np.column_stack([x.codes(self.columns, view)[0] for x in self.categories])

    def _features(self, codes: Float[np.ndarray, "*points value"]) -> Float[np.ndarray, "*points feature"]:
        if self.are_answers:
            return codes
        return np.concatenate([x.indicators(codes[..., place]) for place, x in enumerate(self.categories)], -1)

    def _laid_out(
        self, codes: Float[np.ndarray, "point value"]
    ) -> tuple[CategoryFamily, Int[np.ndarray, "point value"]]:
        width = self.exists.shape[1]
        return CategoryFamily(width), padded(np.nan_to_num(codes, nan=width).astype(np.int32), width)

    def _drawn(self, rng: np.random.Generator, components: Chances, component: np.ndarray) -> np.ndarray:
        logs = np.asarray(components.log_chances)[component]
        return np.asarray((logs + rng.gumbel(size=logs.shape)).argmax(-1), float)


def _as_held(columns: Columns, view: View, column: str) -> tuple[Int[np.ndarray, " point"], tuple[str, ...], bool]:
    """Each point's place among this data's own categories, or -1; their names; and whether those are its numbers."""
    data = columns.only(view, [column]).data
    values = data.values[:, 0]
    if names := (data._categories or {}).get(column):
        return np.nan_to_num(values, nan=-1).astype(int), names, False
    held, numbers = pd.factorize(values, sort=True)
    return held, tuple(str(number + 0.0).removesuffix(".0") for number in numbers.tolist()), True
