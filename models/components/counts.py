"""Components for columns of counts."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, Self

import jax.numpy as jnp
import numpy as np
import numpyro
import numpyro.distributions as dist
import pandas as pd
from jaxtyping import Array, Bool, Float, Int

from stickzoo.data import InputError, View
from stickzoo.inference import Counts, Family, NegativeBinomialFamily, PoissonFamily, Prior
from stickzoo.inference.engines.hierarchical import padded

from ..priors.checks import checked
from ..priors.defaults import Defaults
from ..priors.resolved import Resolved
from .columns import Columns, checked_columns, checked_vector, for_each_column, observed_values
from .emission import ByColumn, Components, DrawHyper, Emission, Variable, Variables


@dataclass(frozen=True, eq=False, repr=False)
class _OfCounts(Components):
    _BLANK = (1,)

    def __post_init__(self) -> None:
        settings = vars(self)
        settings.update(shape=checked("shape", settings["shape"]), mean=checked_vector("mean", settings["mean"], 0))
        if settings["exposure"] is not None:
            settings["exposure"], *more = checked_columns("exposure", settings["exposure"])
            if more:
                raise InputError("exposure is one column; for counts with different ones, use Mixed")

    def _conditions(self) -> Sequence[str]:
        return [] if vars(self)["exposure"] is None else [vars(self)["exposure"]]

    def _resolve(self, view: View | None, defaults: Defaults) -> Resolved:
        priors = {"shape": vars(self)["shape"]}
        if view is None:
            return Resolved(priors=priors)
        table = self._table(view)
        observed_values(table.columns.only(view, table.counted), tuple(table.counted), None)
        counts, exposure = table.read(view)
        usual = np.maximum(np.nansum(counts, 0), 1) / np.maximum((np.isfinite(counts) * exposure).sum(0), 1e-30)
        return Resolved(priors=priors | {"mean_rate": for_each_column("mean", vars(self)["mean"], usual)})

    def _table(self, view: View) -> "_CountTable":
        columns = Columns.of(view)
        exposure = next((columns.named(name, "the exposure") for name in self._conditions()), None)
        if not (counted := [name for name in columns.names if name != exposure]):
            raise InputError(f"the data has only the exposure {exposure!r}; add the counts to its values")
        return _CountTable(type(self).__name__, columns, counted, exposure)


@dataclass(frozen=True, eq=False, repr=False)
class Poisson(_OfCounts):
    """Components for vectors of independent counts, such as visits and calls.

    Empty cells are missing values. See docs/components.md. For each component and column::

        rate ~ Gamma(shape, shape / mean)
        count ~ Poisson(rate x exposure)

    Args:
        shape: A larger value keeps the rates nearer their prior mean. A number fixes it, and a NumPyro distribution
            learns it. It is 1 by default.
        mean: The prior mean of the rates: one for all columns, or one for each. By default it is each column's rate in
            the data.
        exposure: The column, among the data's values, that says how long or how many were observed. It is not
            modelled. By default every row's exposure is 1.

    Example:
        >>> import stickzoo as sz
        >>> fit = sz.GMM(2, components=sz.Poisson()).fit([0, 1, 1, 2, 30, 34])
        >>> fit.labels()["label"].tolist()
        [0, 0, 0, 0, 1, 1]
    """

    shape: Prior = 1.0
    _: KW_ONLY
    mean: float | Sequence[float] | None = None
    exposure: str | int | None = None

    def _emission(self, view: View, resolved: Resolved) -> Emission:
        return CountEmission(self._table(view), resolved.priors["mean_rate"])


@dataclass(frozen=True, eq=False, repr=False)
class NegativeBinomial(_OfCounts):
    """Components for vectors of independent counts that are overdispersed, varying more than Poisson counts do.

    Each column has one dispersion, which all components share. The prior on the rates is conjugate, and approaches that
    of `Poisson` when the dispersion is large. See docs/components.md. For each component and column::

        mean of a count = rate x exposure
        variance of a count = its mean x (1 + rate / dispersion)

    Args:
        dispersion: A smaller value lets the counts vary more. A number fixes it, and a NumPyro distribution learns it.
            By default LogNormal(log 10, 1.5), divided by the mean exposure.
        shape, mean, exposure: As for `Poisson`.

    Example:
        >>> import stickzoo as sz
        >>> fit = sz.GMM(2, components=sz.NegativeBinomial()).fit([0, 1, 1, 3, 2, 300, 540, 410])
        >>> fit.labels()["label"].tolist()
        [0, 0, 0, 0, 0, 1, 1, 1]
    """

    dispersion: Prior | None = None
    _: KW_ONLY
    shape: Prior = 1.0
    mean: float | Sequence[float] | None = None
    exposure: str | int | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.dispersion is not None:
            vars(self)["dispersion"] = checked("dispersion", self.dispersion)

    def _resolve(self, view: View | None, defaults: Defaults) -> Resolved:
        prior = self.dispersion or defaults.prior("dispersion")
        if view is None:
            return super()._resolve(view, defaults) | Resolved(priors={"dispersion": prior})
        table = self._table(view)
        if self.dispersion is None and table.exposure is not None:  # so that the exposure's unit does not matter
            counts, exposure = table.read(view)
            prior = dist.LogNormal(float(prior.loc - np.log(exposure[np.isfinite(counts).any(1)].mean())), prior.scale)  # type: ignore[union-attr]
        return super()._resolve(view, defaults) | Resolved(priors=dict.fromkeys(_dispersions(table), prior))

    def _emission(self, view: View, resolved: Resolved) -> Emission:
        table = self._table(view)
        return CountEmission(table, resolved.priors["mean_rate"], _dispersions(table))

    def _filled(self, resolved: Resolved) -> Self:
        return self.replace(dispersion=next(x for name, x in resolved.priors.items() if name.startswith("dispersion")))


@dataclass(frozen=True)
class _CountTable:
    family: str
    columns: Columns
    counted: list[str]
    exposure: str | None

    def read(self, view: View) -> tuple[Float[np.ndarray, "point value"], Float[np.ndarray, "point 1"]]:
        """A row with no exposure has nothing to say, so its counts are missing."""
        counts = self.columns.numbers(view, self.counted)
        for row, column in np.argwhere((counts < 0) | (counts % 1 > 0))[:1]:
            raise InputError(
                f"{self.family} components need whole counts of at least 0, not {counts[row, column]:g} as in "
                f"{self.counted[column]}; Gaussian takes any number, and Mixed gives each column its own family"
            )
        if self.exposure is None:
            return counts, np.ones((len(counts), 1))
        exposure = self.columns.numbers(view, [self.exposure])
        for row in np.flatnonzero((exposure < 0) | ((exposure == 0) & (counts > 0).any(1, keepdims=True)))[:1]:
            raise InputError(f"the exposure {self.exposure} must be positive beside a count, not {exposure[row, 0]:g}")
        return np.where(exposure > 0, counts, np.nan), np.where(exposure > 0, exposure, 1)


@dataclass(frozen=True, eq=False)
class CountEmission(Emission):
    """Its features are the counts for a unit of exposure."""

    table: _CountTable
    mean_rate: Float[np.ndarray, " value"]
    dispersions: tuple[str, ...] = ()  # the scalars' names, if the counts are negative binomial

    dimensions: ClassVar = dict.fromkeys(("log_rate", "size"), ("component", "value"))

    @property
    def names(self) -> list[str]:  # type: ignore[override]
        exposure = self.table.exposure
        return [name if exposure is None else f"{name}_per_{exposure}" for name in self.table.counted]

    def values(self, view: View) -> Float[np.ndarray, "point value"]:
        return np.asarray(np.divide(*self.table.read(view)))

    def observed(self, view: View) -> ByColumn:
        return self._by_column(self.table.read(view)[0])

    def usable(self, view: View) -> Bool[np.ndarray, " point"]:
        return np.asarray(~np.isnan(self.values(view)).all(1))

    def left_out(self, view: View) -> list[str]:
        if (name := self.table.exposure) is None:
            return []
        has_counts = np.isfinite(self.table.columns.numbers(view, self.table.counted)).any(1)
        lacking = (has_counts & np.isnan(self.table.columns.numbers(view, [name])[:, 0])).sum()
        return [f"{lacking:,} row(s) lack the exposure {name}, so their counts were left out"] * bool(lacking)

    def encode(self, view: View, hidden: Bool[np.ndarray, " point"]) -> tuple[Family, Any, Bool[np.ndarray, " point"]]:
        counts, exposure = self.table.read(view)
        values = Counts(padded(np.where(hidden[:, None], np.nan, counts), np.nan), padded(exposure, 1))
        return self._family, values, np.asarray(~np.isnan(values.count).all(1))

    def probes(self, view: View, items: Int[np.ndarray, " hidden"]) -> tuple[Family, Any]:
        counts, exposure = self.table.read(view)
        return self._family, Counts(padded(counts[items], np.nan), padded(exposure[items], 1))

    def log_jacobian(self, view: View) -> Float[np.ndarray, " point"]:
        """The kernel's densities are relative to these."""
        from scipy.special import gammaln, xlogy

        counts = self.table.read(view)[0]
        return np.asarray(np.nansum(xlogy(counts, counts) - counts - gammaln(counts + 1), 1))

    def emit(self, view: View, hyper: DrawHyper, component: Int[Array, " point"], count: int, observed: bool) -> None:
        counts, exposure = self.table.read(view)
        shape = hyper("shape")
        if not self.dispersions:
            prior = dist.Gamma(shape, shape / self.mean_rate).expand((count, len(self.mean_rate)))
            rate = jnp.asarray(numpyro.sample("rate", prior.to_event(2)))
            likelihood = dist.Poisson(rate[component] * exposure)
        else:
            dispersion = jnp.stack([hyper(name) for name in self.dispersions])
            chance = dist.Beta(shape, 1 + shape * dispersion / self.mean_rate).expand((count, len(self.mean_rate)))
            prior = dist.TransformedDistribution(chance, dist.transforms.SigmoidTransform().inv)
            log_odds = jnp.asarray(numpyro.sample("log_odds", prior.to_event(2)))
            likelihood = dist.NegativeBinomialLogits(dispersion * exposure, log_odds[component])
        known = np.nan_to_num(counts) if observed else None
        numpyro.sample("values", likelihood.mask(~np.isnan(counts)).to_event(2), obs=known)

    def simulated(self, sites: Mapping[str, np.ndarray]) -> ByColumn:
        return self._by_column(sites["values"])

    def public(self, components: Any) -> pd.DataFrame:
        rates = pd.DataFrame(np.exp(np.asarray(components.log_rate, float)), columns=self.table.counted)
        if not self.dispersions:
            return rates.rename_axis(index="label", columns="rate")
        dispersions = pd.DataFrame(np.asarray(components.size, float), columns=self.table.counted)
        both = pd.concat({"rate": rates, "dispersion": dispersions}, axis=1, names=["parameter", None])
        return both.rename_axis("label")

    def futures(
        self, rng: np.random.Generator, components: Any, component: Int[np.ndarray, "..."], last: np.ndarray
    ) -> Float[np.ndarray, "future sequence step value"]:
        return self._drawn(rng, components, component, 1)

    def replicated(self, rng: np.random.Generator, view: View, components: Any, component: np.ndarray) -> ByColumn:
        return self._by_column(self._drawn(rng, components, component, self.table.read(view)[1]))

    def variables(self, components: Any) -> Variables:
        return {"rate": Variable("value", self.table.counted, np.exp(components.log_rate))}

    def sites(self, components: Any) -> dict[str, Array]:
        if self.dispersions:
            return {"log_odds": components.log_rate - jnp.log(components.size)}
        return {"rate": jnp.exp(components.log_rate)}

    @property
    def _family(self) -> Family:
        return NegativeBinomialFamily(self.dispersions) if self.dispersions else PoissonFamily()

    def _by_column(self, counts: Float[np.ndarray, "point value"]) -> ByColumn:
        return dict(zip(self.table.counted, counts.T, strict=True))

    def _drawn(self, rng: np.random.Generator, components: Any, component: np.ndarray, exposure: Any) -> np.ndarray:
        mean = np.exp(np.asarray(components.log_rate, float))[component] * exposure
        if self.dispersions:
            size = np.asarray(components.size, float)[component] * exposure
            mean *= rng.gamma(size) / size
        return np.asarray(rng.poisson(np.minimum(mean, 1e18)), float)


def _dispersions(table: _CountTable) -> tuple[str, ...]:
    size = len(table.counted)
    return ("dispersion",) if size == 1 else tuple(f"dispersion[{place}]" for place in range(size))
