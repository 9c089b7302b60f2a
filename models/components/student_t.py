"""Components with heavy tails, which outliers hardly move."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar

import jax.numpy as jnp
import numpy as np
import numpyro
from jaxtyping import Array, Bool, Float, Int

from stickzoo.data import View
from stickzoo.inference import Family, Prior, StudentFamily, StudentTs

from ..distributions.gaussians import StudentPoints, conjugate_prior
from ..priors.checks import checked
from ..priors.defaults import Defaults
from ..priors.resolved import Resolved
from .columns import column_names, observed_values
from .emission import Components, DrawHyper, Emission, Variables
from .gaussian import Gaussian, check_numbers, conjugate_emission, resolved_gaussians
from .gaussian_emission import GaussianEmission, deviations
from .gaussians import Gaussians

_MIDDLE = 2.56  # a Gaussian's deviations, from its lowest tenth to its highest


@dataclass(frozen=True, eq=False, repr=False)
class StudentT(Components):
    """Multivariate Student's t components, for real vectors whose outliers should neither move nor widen a cluster.

    The prior on the location and the scale matrix is that of `Gaussian`, and `Fit.components` returns those two as
    `Gaussians`. See docs/components.md.

    Args:
        df: The degrees of freedom. Fewer give heavier tails. A number fixes it, and a NumPyro distribution learns it.
            It is 4 by default (Lange et al., 1989).
        center, scale: As for `Gaussian`, but by default from the data's median and its middle 80%.
        resolution, spread, shrinkage, degrees: As for `Gaussian`.

    Example:
        >>> import stickzoo as sz
        >>> points = [0.1, 0.5, 0.3, 0.7, 0.2, 0.6, 0.4, 9.1, 9.5, 9.3, 9.7, 9.4, 60.0]
        >>> sz.GMM(2, components=sz.StudentT()).fit(points).components().means.round().ravel().tolist()
        [0.0, 9.0]
    """

    _SAVED_AS = "StudentComponents"

    df: Prior = 4.0
    _: KW_ONLY
    center: float | Sequence[float] | None = None
    scale: float | Sequence[float] | None = None
    resolution: float | Sequence[float] | None = None
    spread: Prior | None = None
    shrinkage: Prior | None = None
    degrees: Prior | None = None

    def __post_init__(self) -> None:
        vars(self)["df"] = checked("df", self.df)
        check_numbers(self)

    def _resolve(self, view: View | None, defaults: Defaults) -> Resolved:
        settings = {name: x for name, x in self._given().items() if name != "df"}
        if view is not None:
            values = observed_values(view, column_names(view), None)
            low, middle, high = np.nanquantile(values, [0.1, 0.5, 0.9], 0)
            usual = {"center": middle, "scale": np.where(high > low, (high - low) / _MIDDLE, deviations(values))}
            settings |= {name: x for name, x in usual.items() if settings[name] is None}
        return resolved_gaussians(Gaussian(**settings), view, defaults) | Resolved(priors={"df": self.df})

    def _emission(self, view: View, resolved: Resolved) -> Emission:
        return StudentEmission(conjugate_emission(view, resolved))


@dataclass(frozen=True, eq=False)
class StudentEmission(Emission):
    gaussian: GaussianEmission

    dimensions: ClassVar = GaussianEmission.dimensions | {"tails": ("component",)}

    @property
    def names(self) -> Sequence[str]:  # type: ignore[override]
        return self.gaussian.names

    def values(self, view: View) -> Float[np.ndarray, "point value"]:
        return self.gaussian.values(view)

    def usable(self, view: View) -> Bool[np.ndarray, " point"]:
        return self.gaussian.usable(view)

    def encode(self, view: View, hidden: Bool[np.ndarray, " point"]) -> tuple[Family, Any, Bool[np.ndarray, " point"]]:
        return StudentFamily(), *self.gaussian.encode(view, hidden)[1:]

    def probes(self, view: View, items: Int[np.ndarray, " hidden"]) -> tuple[Family, Any]:
        return StudentFamily(), self.gaussian.probes(view, items)[1]

    def log_jacobian(self, view: View) -> Float[np.ndarray, " point"]:
        return self.gaussian.log_jacobian(view)

    def emit(self, view: View, hyper: DrawHyper, component: Int[Array, " point"], count: int, observed: bool) -> None:
        units = self.gaussian
        mean, _, root = conjugate_prior(hyper, count, len(units.center), False, units.is_adaptive)
        cost = (jnp.linalg.inv(root) ** 2 * (0 if units.rounding is None else units.rounding)).sum((1, 2))
        values = self.values(view)
        location, scale = units.center + units.step * mean, units.step[:, None] * root
        points = StudentPoints(hyper("df"), location[component], scale[component], ~np.isnan(values), cost[component])
        numpyro.sample("values", points, obs=np.nan_to_num(values) if observed else None)

    def public(self, components: StudentTs) -> Gaussians:
        return self.gaussian.public(components.gaussians)

    def futures(
        self, rng: np.random.Generator, components: Any, component: Int[np.ndarray, "..."], last: np.ndarray
    ) -> Float[np.ndarray, "future sequence step value"]:
        location = self.public(components).means[component]
        df = np.asarray(components.tails, float)[component][..., None]
        offset = self.gaussian.futures(rng, components.gaussians, component, last) - location
        return np.asarray(location + offset * np.sqrt(df / rng.chisquare(df)))

    def variables(self, components: StudentTs) -> Variables:
        location, scale = self.gaussian.variables(components.gaussians).values()
        return {"location": location, "scale": scale}

    def sites(self, components: StudentTs) -> dict[str, Array]:
        return self.gaussian.sites(components.gaussians)

    def mean_of(self, name: str, draws: Float[np.ndarray, "chain draw component ..."]) -> np.ndarray:
        return self.gaussian.mean_of(name, draws)
