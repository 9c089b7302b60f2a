"""The Gaussian families, each with its prior. See docs/zoo.md."""

import math
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from numbers import Real
from typing import Any, Self

import numpy as np
import numpyro.distributions as dist

from stickzoo.data import InputError, View
from stickzoo.inference import Nonconjugate, Prior

from ..priors.checks import checked, whole
from ..priors.defaults import Defaults
from ..priors.resolved import Resolved
from ..priors.settings import Value
from .columns import checked_vector, column_names, for_each_column, observed_values
from .emission import Components, Emission
from .gaussian_emission import GaussianEmission, deviations
from .gaussians import Gaussians
from .mixture_emission import MixtureEmission
from .rounding import resolutions

_OUTLYING = 20  # times the range of the middle 80%, beyond it
_STATED_SHRINKAGE = 0.1  # beside a spread. Saved fits rely on it.


@dataclass(frozen=True, eq=False, repr=False)
class Gaussian(Components):
    """Gaussian components, for datapoints that are real vectors.

    By default the prior's scale is itself learnt from the data (Richardson and Green, 1997; Görür and Rasmussen, 2010).
    See docs/priors.md. For data standardised as (value - center) / scale, the prior is::

        typical ~ Wishart(dimensions + 1), with mean I
        covariance of a component ~ InverseWishart(degrees, degrees x typical)
        mean of a component ~ Normal(0, covariance / shrinkage)

    Give `spread`, `shrinkage` or `degrees` a number to fix it, or a NumPyro distribution to learn it under that prior.

    Args:
        covariance: "full", or "diagonal", which gives each dimension this prior separately.
        parts: For the states of a Markov chain, make each state a mixture of at most this many Gaussians, such as 4
            (Fox et al., 2011). `Fit.components` then gives each state's overall mean and covariance. By default a state
            is one Gaussian.
        center, scale: One number, or one for each dimension. By default the data's means and standard deviations.
        resolution: The step to which the values were rounded, for all dimensions or for each. No cluster is narrower
            than that. By default it is inferred from repeated values, or is 0 if `spread` is given.
        spread: A cluster's expected share of the data's variance, such as 0.1. Give it to set the prior's scale
            yourself, so that a covariance has the prior mean spread x I.
        shrinkage: The weight of the prior on a mean, counted in datapoints. A smaller value lets clusters lie further
            apart. By default Uniform(0, 0.03), or 0.1 if `spread` is given.
        degrees: The degrees of freedom. A larger value makes the covariances more alike. By default it is log-uniform
            from a minimum to 100 times that, or is the minimum if `spread` is given. The minimum is twice the
            dimension, and at least the dimension + 2. Below it, in many dimensions, the prior expects nearly singular
            covariances, and clusters fit so badly that they merge.

    Example:
        >>> import stickzoo as sz
        >>> sz.DPMM(components=sz.Gaussian("diagonal", spread=0.02)).components
        Gaussian(covariance='diagonal', spread=0.02)
    """

    covariance: str = "full"
    _: KW_ONLY
    parts: int | None = None
    center: float | Sequence[float] | None = None
    scale: float | Sequence[float] | None = None
    resolution: float | Sequence[float] | None = None
    spread: Prior | None = None
    shrinkage: Prior | None = None
    degrees: Prior | None = None

    def __post_init__(self) -> None:
        if self.covariance not in ("full", "diagonal"):
            raise InputError(f"covariance is 'full' or 'diagonal', not {self.covariance!r}")
        if self.parts is not None:
            vars(self)["parts"] = whole("parts", self.parts, 2)
        check_numbers(self)

    def _resolve(self, view: View | None, defaults: Defaults) -> Resolved:
        return resolved_gaussians(self, view, defaults)

    def _emission(self, view: View, resolved: Resolved) -> Emission:
        emission = conjugate_emission(view, resolved, diagonal=self.covariance == "diagonal")
        return MixtureEmission(emission, self.parts) if self.parts else emission

    def _fitted_to(self, view: View) -> Self:
        return _without_outliers(self, view)


@dataclass(frozen=True, eq=False, repr=False)
class Autoregressive(Components):
    """Components under which each step of a sequence is a Gaussian regression on the `order` points before it.

    The prior is that of `Gaussian`, centred on a random walk, with slopes ~ Normal(0, covariance / lag_shrinkage). The
    steps are measured in units of `scale` if that is given, and otherwise of their own standard deviation. A point
    whose earlier points are missing, at the start of a sequence or after a gap, is Normal(center, scale) whatever its
    label. See docs/components.md.

    Args:
        order: How many earlier points a step depends on.
        center, scale, resolution, spread, shrinkage, degrees: As for `Gaussian`.
        lag_shrinkage: A larger value keeps the slopes nearer to those of a random walk.

    Example:
        >>> import stickzoo as sz
        >>> sz.HDPHMM(components=sz.Autoregressive(2)).components.order
        2
    """

    order: int = 1
    _: KW_ONLY
    center: float | Sequence[float] | None = None
    scale: float | Sequence[float] | None = None
    resolution: float | Sequence[float] | None = None
    spread: Prior | None = None
    shrinkage: Prior | None = None
    lag_shrinkage: Prior = 0.1
    degrees: Prior | None = None

    def __post_init__(self) -> None:
        vars(self)["order"] = whole("order", self.order, 1)
        check_numbers(self)

    def _resolve(self, view: View | None, defaults: Defaults) -> Resolved:
        return resolved_gaussians(self, view, defaults)

    def _emission(self, view: View, resolved: Resolved) -> Emission:
        return conjugate_emission(view, resolved, order=self.order)


@dataclass(frozen=True, eq=False, repr=False)
class NonconjugateGaussian(Components):
    """Gaussian components whose means, standard deviations and correlations have separate priors.

    The parameters are sampled by NUTS. See docs/priors.md.

    Args:
        mean, deviation: The priors on each dimension's mean and standard deviation, for data standardised as (value -
            center) / scale. By default Normal(0, 2) and HalfNormal(1).
        correlation: An LKJ distribution, or its concentration. With None the dimensions are independent.
        center, scale: As for `Gaussian`.

    Example:
        >>> import numpyro.distributions as dist
        >>> import stickzoo as sz
        >>> components = sz.NonconjugateGaussian(mean=dist.StudentT(3, 0, 2), correlation=None)
        >>> sz.GMM(3, components=components).components.deviation.scale
        1.0
    """

    mean: dist.Distribution | None = None
    deviation: dist.Distribution | None = None
    correlation: Any = 2.0
    _: KW_ONLY
    center: float | Sequence[float] | None = None
    scale: float | Sequence[float] | None = None

    def __post_init__(self) -> None:
        settings = vars(self)
        for name, default, above in (("mean", dist.Normal(0, 2), -math.inf), ("deviation", dist.HalfNormal(1), 0)):
            if not isinstance(prior := default if settings[name] is None else settings[name], dist.Distribution):
                raise InputError(f"{name} takes a NumPyro distribution, not {prior!r}; to fix components, use Fixed")
            settings[name] = checked(name, prior, above=above)
        if isinstance(given := self.correlation, dist.LKJ | dist.LKJCholesky) and not given.batch_shape:
            given = float(getattr(given, "base_dist", given).concentration)  # the data decides the dimension
        if not isinstance(given, Real | None):
            raise InputError(f"correlation takes LKJ, LKJCholesky, their concentration or None, not {given!r}")
        settings["correlation"] = None if given is None else checked("correlation", given)
        check_numbers(self)

    def _resolve(self, view: View | None, defaults: Defaults) -> Resolved:
        """With the conjugate prior that serves warm-up's search."""
        return resolved_gaussians(Gaussian(center=self.center, scale=self.scale, spread=0.1), view, defaults)

    def _emission(self, view: View, resolved: Resolved) -> Emission:
        priors = Nonconjugate(self.mean, self.deviation, self.correlation)
        return GaussianEmission(column_names(view), **resolved.units, nonconjugate=priors)

    def _fitted_to(self, view: View) -> Self:
        return _without_outliers(self, view)


def resolved_gaussians(
    family: Gaussian | Autoregressive, view: View | None, defaults: Defaults, like: Gaussians | None = None
) -> Resolved:
    """The values are in the columns of the Gaussians that they are `like`."""
    is_learnt = family.spread is None
    priors = {name: x for name, x in vars(family).items() if name in ("spread", "lag_shrinkage") and x is not None}
    priors["shrinkage"] = family.shrinkage or (defaults.prior("shrinkage") if is_learnt else _STATED_SHRINKAGE)
    if view is None:
        return Resolved(priors=priors)
    values = observed_values(view, *((like.columns, like.means.shape[1]) if like else (column_names(view), None)))
    size = values.shape[1]

    step = scale = for_each_column("scale", family.scale, deviations(values))
    if isinstance(family, Autoregressive) and family.scale is None:
        step = deviations(np.diff(values, axis=0)[np.diff(view.holder(view.sequences)) == 0])
    least = 0 if getattr(family, "covariance", "") == "diagonal" else size - 1
    usual = max(least + defaults.numbers["spare_degrees"], defaults.numbers["degrees_per_value"] * (least + 1))
    degrees = dist.LogUniform(float(usual), float(usual * defaults.numbers["tied_degrees"])) if is_learnt else usual
    priors["degrees"] = checked("degrees", family.degrees or degrees, above=least)
    if is_learnt:
        priors["typical_degrees"] = least + 2.0
    if is_learnt or family.resolution is not None:
        given = family.resolution
        resolution = resolutions(values, step) if given is None else for_each_column("resolution", given, step)
        priors["rounding"] = (resolution / step) ** 2 / 12  # the variance of a uniform error
    return Resolved(
        {},
        priors,
        {"center": for_each_column("center", family.center, np.nanmean(values, 0)), "scale": scale, "step": step},
    )


def conjugate_emission(view: View, resolved: Resolved, **form: Any) -> GaussianEmission:
    form |= {"is_adaptive": "typical_degrees" in resolved.priors, "rounding": resolved.priors.get("rounding")}
    return GaussianEmission(column_names(view), **resolved.units, **form)


def _without_outliers(components: Any, view: View) -> Any:
    """A far outlier would stretch the default units until all other points looked alike, so those leave it out."""
    if components.scale is not None:
        return components
    values = np.where(np.isnan(view.data.values).all(0), 0, view.data.values)
    low, high = (np.nanquantile(values, q, 0, method="nearest") for q in (0.1, 0.9))
    if not (far := (np.maximum(low - values, values - high) > _OUTLYING * (high - low)) & (high > low)).any():
        return components
    usual = np.where(far, np.nan, values)
    center = np.nanmean(usual, 0) if components.center is None else components.center
    return components.replace(center=center, scale=deviations(usual))


def check_numbers(family: Value) -> None:
    settings = vars(family)
    for name in ("spread", "shrinkage", "lag_shrinkage", "degrees"):
        if name in settings and (settings[name] is not None or name == "lag_shrinkage"):
            settings[name] = checked(name, settings[name])
    for name, least in (("center", -math.inf), ("scale", 0)):
        settings[name] = checked_vector(name, settings[name], least)
    if "resolution" in settings:
        settings["resolution"] = checked_vector("resolution", settings["resolution"], -math.inf)
        if np.min(settings["resolution"] or 0) < 0:
            raise InputError(f"resolution must be 0 or more, not {settings['resolution']!r}")
