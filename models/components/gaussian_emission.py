"""Gaussian components for given data: real vectors are centred and scaled in float64, before a kernel sees them."""

from dataclasses import dataclass
from typing import Any, ClassVar

import jax.numpy as jnp
import numpy as np
import numpyro
from jaxtyping import Array, Bool, Float, Int

from stickzoo.data import InputError, View
from stickzoo.inference import Diagonal, Family, Nonconjugate, Normals, Readings, Regression, Regressions
from stickzoo.inference.engines.hierarchical import padded

from ..distributions.gaussians import conjugate_prior, separate_priors
from ..distributions.sequences import Series
from .columns import matched_values, value_names
from .emission import DrawHyper, Emission, Variable, Variables
from .gaussians import Gaussians

Vector = Float[np.ndarray, " value"]
_SAMPLE = 1000  # points in which to look for copied columns
_FURTHEST = 1e9  # in scales from the center; float32 can still square this


@dataclass(frozen=True, eq=False)
class GaussianEmission(Emission):
    columns: tuple[str, ...] | None
    center: Vector
    scale: Vector
    step: Vector  # the unit of what a component emits: a point less the center, or less the point before
    order: int = 0
    diagonal: bool = False
    given: Gaussians | None = None
    nonconjugate: Nonconjugate | None = None
    is_adaptive: bool = False
    rounding: Vector | None = None

    dimensions: ClassVar = {
        **dict.fromkeys(("mean", "variance"), ("component", "value")),
        "slopes": ("component", "value", "lag"),
        "typical_root": ("value", "other_value"),
        "typical_variance": ("value",),
        "root": ("component", "value", "other_value"),
    }

    @property
    def names(self) -> list[str]:  # type: ignore[override]
        return value_names(self.columns, len(self.center))

    def values(self, view: View) -> Float[np.ndarray, "point value"]:
        return matched_values(view, self.columns, len(self.center))

    def usable(self, view: View) -> Bool[np.ndarray, " point"]:
        return np.asarray(~np.isnan(self.values(view)).all(1))

    def has_lags(self, view: View, values: Float[np.ndarray, "point value"]) -> Bool[np.ndarray, " point"]:
        complete = ~np.isnan(values).any(1)
        sequence = view.holder(view.sequences)
        fit = np.arange(len(values)) - np.searchsorted(sequence, sequence) >= self.order
        for lag in range(1, self.order + 1):
            fit &= np.roll(complete, lag)
        return fit

    def encode(self, view: View, hidden: Bool[np.ndarray, " point"]) -> tuple[Family, Any, Bool[np.ndarray, " point"]]:
        values = np.where(hidden[:, None], np.nan, self.values(view))
        lags = [(np.roll(values, lag, 0) - self.center) / self.scale for lag in range(1, self.order + 1)]
        emitted = (values - (np.roll(values, 1, 0) if self.order else self.center)) / self.step
        emitted[~self.has_lags(view, values)] = np.nan
        return self._readings(np.hstack([*lags, emitted]))

    def probes(self, view: View, items: Int[np.ndarray, " hidden"]) -> tuple[Family, Any]:
        return self._readings((self.values(view)[items] - self.center) / self.step)[:2]

    def log_jacobian(self, view: View) -> Float[np.ndarray, " point"]:
        """A point that lacks its lags has a density of its own, which is added here."""
        values = self.values(view)
        restart = -(((values - self.center) / self.scale) ** 2 + np.log(2 * np.pi)) / 2 - np.log(self.scale)
        terms = np.where(self.has_lags(view, values)[:, None], -np.log(self.step), restart)
        return np.asarray(terms.sum(1, where=~np.isnan(values)))

    @property
    def fixed(self) -> Regressions | None:
        if (given := self.given) is None:
            return None
        slopes = given.slopes - np.eye(*given.slopes.shape[1:])
        mean = given.means + slopes @ np.tile(self.center, self.order) - (0 if self.order else self.center)
        root = np.linalg.cholesky(given.covariances / np.outer(self.step, self.step))
        return Regressions(mean / self.step, slopes * np.tile(self.scale, self.order) / self.step[:, None], root)  # type: ignore[arg-type]

    def public(self, components: Regressions | Normals) -> Gaussians:
        arrays = [np.asarray(x, float) for x in components]
        mean = arrays[0] * self.step
        units = np.outer(self.step, self.step)
        if isinstance(components, Normals):
            return Gaussians(mean + self.center, arrays[1][..., None] * np.eye(len(units)) * units, None, self.columns)
        slopes = arrays[1] * self.step[:, None] / np.tile(self.scale, self.order)
        mean += (0 if self.order else self.center) - slopes @ np.tile(self.center, self.order)
        return Gaussians(mean, arrays[2] @ arrays[2].mT * units, slopes + np.eye(*slopes.shape[1:]), self.columns)

    def futures(
        self, rng: np.random.Generator, components: Any, component: Int[np.ndarray, "..."], last: np.ndarray
    ) -> Float[np.ndarray, "future sequence step value"]:
        laws = self.public(components)
        roots = np.linalg.cholesky(laws.covariances)
        found = rng.normal(size=(*component.shape, len(self.center)))
        lags = np.tile(last.reshape(len(last), -1), (len(component), 1, 1))
        for point, own in zip(np.moveaxis(found, 2, 0), np.moveaxis(component, 2, 0), strict=True):
            point[:] = laws.means[own] + (laws.slopes[own] @ lags[..., None] + roots[own] @ point[..., None])[..., 0]
            lags = np.concatenate([point, lags], -1)[..., : lags.shape[-1]]
        return found

    def variables(self, components: Regressions | Normals) -> Variables:
        return means_and_deviations(self.public(components))

    def mean_of(self, name: str, draws: Float[np.ndarray, "chain draw component ..."]) -> np.ndarray:
        return np.linalg.cholesky((draws @ draws.mT).mean((0, 1), float)) if name == "root" else draws.mean((0, 1))

    def emit(self, view: View, hyper: DrawHyper, component: Int[Array, " point"], count: int, observed: bool) -> None:
        """Components are in the emission's own units, and the values in the data's."""
        if self.fixed is not None:
            components: Any = tuple(map(jnp.asarray, self.fixed))
        elif self.nonconjugate is not None:
            components = separate_priors(*self.nonconjugate, count, len(self.center))
        else:
            components = conjugate_prior(hyper, count, len(self.center), self.diagonal, self.is_adaptive, self.order)
        self.emit_points(view, tuple(x[component] for x in components), observed)

    def emit_points(self, view: View, laws: Any, observed: bool) -> None:
        """`laws` has each point's own mean, slopes and root."""
        values = self.values(view)
        units = self.center, self.scale, self.step
        series = Series(laws, units, self.has_lags(view, values), ~np.isnan(values))
        numpyro.sample("values", series, obs=np.nan_to_num(values) if observed else None)
        if observed and self.rounding is not None:
            counted = ~np.isnan(values) & self.has_lags(view, values)[:, None]
            counted = counted if self.diagonal else counted.any(1, keepdims=True)
            precisions = (jnp.linalg.inv(laws[2]) ** 2).sum(1)
            numpyro.factor("rounding_cost", -(counted * precisions * self.rounding).sum() / 2)

    def sites(self, components: Regressions | Normals) -> dict[str, Array]:
        if isinstance(components, Normals):
            return dict(components._asdict())
        mean, slopes, root = components
        if self.nonconjugate is not None:
            deviation = jnp.linalg.norm(root, axis=-1)
            return {"mean": mean, "deviation": deviation, "correlation": root / deviation[..., None]}
        precision = jnp.linalg.inv(root @ root.mT)
        return {"mean": mean, "slopes": jnp.moveaxis(slopes, -1, 0), "precision": (precision + precision.mT) / 2}

    def notices(self, view: View) -> list[str]:
        """Diagonal components that meet a column twice, in any units, cover the line with several clusters."""
        if not self.diagonal:
            return []
        values = self.values(view)[:_SAMPLE]
        known = np.ma.masked_invalid(values)
        standard = np.ma.filled((known - known.mean(0)) / deviations(values), 0)
        marks = np.abs(np.random.default_rng(0).normal(size=(2, len(values))) @ standard)
        order = np.argsort(marks[0])
        alike = np.isclose(marks[:, order[1:]], marks[:, order[:-1]], rtol=1e-6, atol=0).all(0)
        names = self.columns or range(values.shape[1])
        return [
            f"the columns {' and '.join(str(names[j]) for j in sorted(order[i : i + 2]))} are copies, which diagonal "
            "components take as independent, so clusters may split; drop one, or pass components=sz.Gaussian('full')"
            for i in np.flatnonzero(alike & (marks[0, order[1:]] > 1e-6) & (len(values) > 2))[:1]
        ]

    def _readings(self, joint: Float[np.ndarray, "point lag+value"]) -> tuple[Family, Any, Bool[np.ndarray, " point"]]:
        for point in np.flatnonzero((np.abs(joint) > _FURTHEST).any(1))[:1]:
            raise InputError(f"point {point} is over {_FURTHEST:g} standard deviations from the fitted data")
        joint = padded(joint, np.nan)
        size = len(self.center)
        seen = ~np.isnan(joint[:, -size:])
        present = seen.any(1)
        if self.diagonal:
            return Diagonal(), joint, present
        gaps: Any = ()
        if (present & ~seen.all(1)).any():
            patterns, pattern = np.unique(seen, axis=0, return_inverse=True)
            gaps = (pattern, padded(patterns, True))
        filled: Any = np.nan_to_num(joint) * present[:, None]
        return Regression(self.order * size), Readings(filled, present, *gaps), present


def means_and_deviations(gaussians: Gaussians) -> Variables:
    deviation = np.sqrt(np.diagonal(gaussians.covariances, axis1=1, axis2=2))
    names = value_names(gaussians.columns, deviation.shape[1])
    return {"mean": Variable("value", names, gaussians.means), "deviation": Variable("value", names, deviation)}


def deviations(values: Float[np.ndarray, "point value"]) -> Vector:
    """Standard deviations, and 1 for a column that is constant but for rounding."""
    known = np.ma.masked_invalid(values)
    spread = np.ma.filled(known.std(0), 0) if len(values) else np.zeros(values.shape[1])
    return np.where(spread > 1e-13 * np.nan_to_num(np.abs(values)).max(0, initial=0), spread, 1)
