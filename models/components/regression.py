"""Components that are linear regressions of some columns on others."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, ClassVar

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Int

from stickzoo import inference
from stickzoo.data import InputError, View
from stickzoo.inference import Family, Prior, Readings, Regressions
from stickzoo.inference.engines.hierarchical import padded

from ..distributions.gaussians import conjugate_prior
from ..priors.defaults import Defaults
from ..priors.resolved import Resolved
from .categories import Categories
from .columns import Columns, checked_columns
from .emission import ByColumn, Components, DrawHyper, Emission, Variable, Variables
from .gaussian import Gaussian, check_numbers, conjugate_emission, resolved_gaussians
from .gaussian_emission import GaussianEmission, deviations


@dataclass(frozen=True, eq=False, repr=False)
class Regression(Components):
    """Components that are Gaussian linear regressions of the data's other columns on its `covariates`.

    The covariates are not modelled, so a held-out score is of the outcomes given the covariates, and a row with a
    missing covariate is left out. The prior is that of `Gaussian`, with slopes ~ Normal(0, covariance / shrinkage) on
    standardised covariates. See docs/components.md.

    Args:
        covariates: Columns among the data's values, by name or by position. A categorical column gets a slope for each
            category but its first.
        center, scale, resolution, spread, shrinkage, degrees: As for `Gaussian`, applied to the outcomes.

    Example:
        >>> import numpy as np
        >>> import pandas as pd
        >>> import stickzoo as sz
        >>> x, noise = np.random.default_rng(0).normal(size=(2, 200))
        >>> table = pd.DataFrame({"x": x, "y": np.repeat([2, -1], [120, 80]) * x + 0.1 * noise})
        >>> fit = sz.GMM(2, components=sz.Regression("x")).fit(table)
        >>> fit.components()["slope"]["x"].round(1).tolist()
        [2.0, -1.0]
    """

    covariates: str | int | Sequence[str | int]
    _: KW_ONLY
    center: float | Sequence[float] | None = None
    scale: float | Sequence[float] | None = None
    resolution: float | Sequence[float] | None = None
    spread: Prior | None = None
    shrinkage: Prior | None = None
    degrees: Prior | None = None

    def __post_init__(self) -> None:
        vars(self)["covariates"] = checked_columns("covariates", self.covariates)
        check_numbers(self)

    def _conditions(self) -> Sequence[str]:
        return list(vars(self)["covariates"])

    def _resolve(self, view: View | None, defaults: Defaults) -> Resolved:
        gaussian = Gaussian(**{name: x for name, x in self._given().items() if name != "covariates"})
        if view is None:
            return resolved_gaussians(gaussian, None, defaults)
        design = self._design(view)
        terms = design.terms(view)
        if not len(complete := terms[~np.isnan(terms).any(1)]):
            raise InputError(f"no row has all of the covariates {', '.join(design.covariates)}; leave some out")
        units = {"term_center": complete.mean(0), "term_scale": deviations(complete)}
        return resolved_gaussians(gaussian, design.outcome_view(view), defaults) | Resolved(units=units)

    def _emission(self, view: View, resolved: Resolved) -> Emission:
        design = self._design(view)
        units = dict(resolved.units)
        of_terms = units.pop("term_center"), units.pop("term_scale")
        outcomes = conjugate_emission(design.outcome_view(view), replace(resolved, units=units))
        return RegressionEmission(design, outcomes, *of_terms)

    def _design(self, view: View) -> "_Design":
        columns = Columns.of(view)
        covariates = list(dict.fromkeys(columns.named(name, "the covariate") for name in self._conditions()))
        if len(covariates) == columns.size:
            raise InputError("every column of the data is a covariate; add the outcome to its values")
        named = (name for name in covariates if name in (view.data._categories or {}))
        categories = {name: Categories.of(columns, view, name) for name in named}
        return _Design(columns, covariates, categories)


@dataclass(frozen=True)
class _Design:
    columns: Columns
    covariates: list[str]
    categories: dict[str, Categories]

    @property
    def names(self) -> list[str]:
        """Of the terms."""
        each = (self.categories[x].features[1:] if x in self.categories else [x] for x in self.covariates)
        return [name for names in each for name in names]

    def terms(self, view: View) -> Float[np.ndarray, "point term"]:
        def of(name: str) -> Float[np.ndarray, "point _term"]:
            if (own := self.categories.get(name)) is None:
                return self.columns.numbers(view, [name])
            return own.indicators(own.codes(self.columns, view)[0])[:, 1:]

        return np.hstack(list(map(of, self.covariates)))

    def outcome_view(self, view: View, as_given: bool = False) -> View:
        """Unless they are wanted `as_given`, outcomes are missing where a covariate is."""
        own = self.columns.only(view, [name for name in self.columns.names if name not in self.covariates])
        is_lacking = np.isnan(self.terms(view)).any(1, keepdims=True) & (not as_given)
        return replace(own, data=replace(own.data, values=np.where(is_lacking, np.nan, own.data.values)))


@dataclass(frozen=True, eq=False)
class RegressionEmission(Emission):
    """Its features are the terms, and then the outcomes."""

    design: _Design
    outcomes: GaussianEmission
    term_center: Float[np.ndarray, " term"]
    term_scale: Float[np.ndarray, " term"]

    dimensions: ClassVar = GaussianEmission.dimensions

    @property
    def names(self) -> list[str]:  # type: ignore[override]
        return [*self.design.names, *self.outcomes.names]

    @property
    def indicators(self) -> list[str]:  # type: ignore[override]
        return [name for name in self.design.names if name not in self.design.covariates]

    def values(self, view: View) -> Float[np.ndarray, "point feature"]:
        return np.hstack([self.design.terms(view), self.outcomes.values(self.design.outcome_view(view))])

    def observed(self, view: View) -> ByColumn:
        return self.outcomes.observed(self.design.outcome_view(view))

    def usable(self, view: View) -> Bool[np.ndarray, " point"]:
        return self.outcomes.usable(self.design.outcome_view(view))

    def left_out(self, view: View) -> list[str]:
        lacking = (self.outcomes.usable(self.design.outcome_view(view, as_given=True)) & ~self.usable(view)).sum()
        message = f"{lacking:,} row(s) lack a covariate, or have a new category in one, so their outcomes were left out"
        return [message] * bool(lacking)

    def encode(self, view: View, hidden: Bool[np.ndarray, " point"]) -> tuple[Family, Any, Bool[np.ndarray, " point"]]:
        _, readings, observed = self.outcomes.encode(self.design.outcome_view(view), hidden)
        return *self._with_terms(readings, self._standard(view)), observed

    def probes(self, view: View, items: Int[np.ndarray, " hidden"]) -> tuple[Family, Any]:
        readings = self.outcomes.probes(self.design.outcome_view(view), items)[1]
        return self._with_terms(readings, self._standard(view)[items])

    def log_jacobian(self, view: View) -> Float[np.ndarray, " point"]:
        return self.outcomes.log_jacobian(self.design.outcome_view(view))

    def emit(self, view: View, hyper: DrawHyper, component: Int[Array, " point"], count: int, observed: bool) -> None:
        terms = self._standard(view)
        size = len(self.outcomes.center)
        prior = conjugate_prior(hyper, count, size, False, self.outcomes.is_adaptive, covariates=terms.shape[1])
        intercept, slopes, root = (x[component] for x in prior)
        mean = intercept + jnp.einsum("pvt,pt->pv", slopes, terms)
        self.outcomes.emit_points(self.design.outcome_view(view), (mean, slopes[..., :0], root), observed)

    def simulated(self, sites: Mapping[str, np.ndarray]) -> ByColumn:
        return self.outcomes.simulated(sites)

    def futures(
        self, rng: np.random.Generator, components: Any, component: Int[np.ndarray, "..."], last: np.ndarray
    ) -> Float[np.ndarray, "future sequence step value"]:
        raise InputError(
            "a regression cannot forecast without its covariates; add their rows with empty outcomes, and take "
            "probabilities() of those with components()"
        )

    def replicated(self, rng: np.random.Generator, view: View, components: Any, component: np.ndarray) -> ByColumn:
        intercept, slopes, root = (np.asarray(x, float)[component] for x in components)
        noise = root @ rng.normal(size=(*intercept.shape, 1))
        drawn = intercept + (slopes @ self._standard(view)[..., None] + noise)[..., 0]
        return self.outcomes.simulated({"values": self.outcomes.center + self.outcomes.step * drawn})

    def variables(self, components: Regressions) -> Variables:
        outcomes = self.outcomes
        mean, slopes, root = (np.asarray(x, float) for x in components)
        slopes = slopes * outcomes.step[:, None] / self.term_scale
        pairs = [f"{y} ~ " * (len(outcomes.names) > 1) + x for y in outcomes.names for x in self.design.names]
        intercept = outcomes.center + outcomes.step * mean - slopes @ self.term_center
        return {
            "intercept": Variable("value", outcomes.names, intercept),
            "slope": Variable("term", pairs, slopes.reshape(len(slopes), -1)),
            "deviation": Variable("value", outcomes.names, outcomes.step * np.linalg.norm(root, axis=2)),
        }

    def sites(self, components: Regressions) -> dict[str, Array]:
        return self.outcomes.sites(components)

    def mean_of(self, name: str, draws: Float[np.ndarray, "chain draw component ..."]) -> np.ndarray:
        return self.outcomes.mean_of(name, draws)

    def _standard(self, view: View) -> Float[np.ndarray, "point term"]:
        return np.nan_to_num((self.design.terms(view) - self.term_center) / self.term_scale)

    def _with_terms(self, readings: Readings, terms: Float[np.ndarray, "point term"]) -> tuple[Family, Readings]:
        joint: Any = np.hstack([padded(terms, 0) * readings.present[:, None], readings.joint])
        return inference.Regression(terms.shape[1], are_covariates=True), readings._replace(joint=joint)
