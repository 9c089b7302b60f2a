"""Real vectors as a model's datapoints: centred and scaled in float64, before a kernel sees them."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from jaxtyping import Bool, Float, Int

from stickzoo.data import Grouped, InputError, View
from stickzoo.inference import Diagonal, Family, Nonconjugate, Normals, Prior, Readings, Regression, Regressions

from ...families import Autoregressive, Gaussian, NonconjugateGaussian
from ...fixed import Fixed, Gaussians
from ...priors import checked
from .words import padded

Vector = Float[np.ndarray, " value"]
_OUTLYING = 20  # times the range of the middle 80%, beyond it
_SAMPLE = 1000  # points in which to look for copied columns
_FURTHEST = 1e9  # in scales from the center; float32 can still square this


@dataclass(frozen=True, eq=False)
class RealEmission:
    columns: tuple[str, ...] | None
    order: int  # of the autoregression, or 0
    diagonal: bool
    center: Vector
    scale: Vector
    step: Vector  # the unit of what a component emits: a point less the center, or less the point before
    priors: dict[str, Prior]
    given: Gaussians | None = None
    nonconjugate: Nonconjugate | None = None

    @classmethod
    def of(cls, components: Any, view: View) -> Self:
        given = components.gaussians if isinstance(components, Fixed) else None
        columns = _columns(view) if given is None else given.columns
        if given is not None:
            order = given.slopes.shape[2] // given.slopes.shape[1]
            components = Autoregressive(order) if order else Gaussian()
        own = None
        if isinstance(components, NonconjugateGaussian):
            own = Nonconjugate(components.mean, components.deviation, components.correlation)
            components = Gaussian(center=components.center, scale=components.scale)
        values = _matched(view, columns, None if given is None else given.means.shape[1])
        size, order = values.shape[1], getattr(components, "order", 0)
        for column in np.flatnonzero(np.isnan(values).all(0))[:1]:
            raise InputError(f"column {columns[column] if columns else column} has no values")

        def vector(name: str, default: Vector) -> Vector:
            if (setting := getattr(components, name)) is not None and np.size(setting) not in (1, size):
                raise InputError(f"{name} has {len(setting)} entries, but the data has {size} values")
            return default if setting is None else np.broadcast_to(setting, size)

        step = scale = vector("scale", _spread(values))
        if order and components.scale is None:
            step = _spread(np.diff(values, axis=0)[np.diff(sequences(view)) == 0])
        diagonal = getattr(components, "covariance", "") == "diagonal"
        least = 0 if diagonal else size - 1
        degrees = checked("degrees", components.degrees or max(least + 3.0, 2.0 * least + 2), above=least)
        priors = {name: x for name, x in vars(components).items() if name in ("spread", "shrinkage", "lag_shrinkage")}
        priors = {} if given else priors | {"degrees": degrees}
        return cls(columns, order, diagonal, vector("center", np.nanmean(values, 0)), scale, step, priors, given, own)

    def values(self, view: View) -> Float[np.ndarray, "point value"]:
        return _matched(view, self.columns, len(self.center))

    def usable(self, view: View) -> Bool[np.ndarray, " point"]:
        return np.asarray(~np.isnan(self.values(view)).all(1))

    def has_lags(self, view: View, values: Float[np.ndarray, "point value"]) -> Bool[np.ndarray, " point"]:
        complete, sequence, point = ~np.isnan(values).any(1), sequences(view), np.arange(len(values))
        fit = point - np.searchsorted(sequence, sequence) >= self.order
        for lag in range(1, self.order + 1):
            fit &= np.roll(complete, lag)
        return fit

    def encode(self, view: View, hidden: Bool[np.ndarray, " point"]) -> tuple[Family, Any, Bool[np.ndarray, " point"]]:
        """The kernels' family and values, and which datapoints are observed."""
        values = np.where(hidden[:, None], np.nan, self.values(view))
        lags = [(np.roll(values, lag, 0) - self.center) / self.scale for lag in range(1, self.order + 1)]
        emitted = (values - (np.roll(values, 1, 0) if self.order else self.center)) / self.step
        emitted[~self.has_lags(view, values)] = np.nan
        return self._readings(np.hstack([*lags, emitted]))

    def probes(self, view: View, items: Int[np.ndarray, " hidden"]) -> tuple[Family, Any]:
        return self._readings((self.values(view)[items] - self.center) / self.step)[:2]

    def log_units(self, view: View) -> Float[np.ndarray, " point"]:
        """What each point's log density gains from the kernels' units to the data's, with a restart's own density."""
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
        mean, units = arrays[0] * self.step, np.outer(self.step, self.step)
        if isinstance(components, Normals):
            return Gaussians(mean + self.center, arrays[1][..., None] * np.eye(len(units)) * units, None, self.columns)
        slopes = arrays[1] * self.step[:, None] / np.tile(self.scale, self.order)
        mean += (0 if self.order else self.center) - slopes @ np.tile(self.center, self.order)
        return Gaussians(mean, arrays[2] @ arrays[2].mT * units, slopes + np.eye(*slopes.shape[1:]), self.columns)

    def _readings(self, joint: Float[np.ndarray, "point lag+value"]) -> tuple[Family, Any, Bool[np.ndarray, " point"]]:
        for point in np.flatnonzero((np.abs(joint) > _FURTHEST).any(1))[:1]:
            raise InputError(f"point {point} is over {_FURTHEST:g} standard deviations from the fitted data")
        joint, size = padded(joint, np.nan), len(self.center)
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


def without_outliers(components: Any, data: Grouped) -> Any:
    """A far outlier would stretch the default units until all other points looked alike, so those leave it out."""
    if not isinstance(components, Gaussian | NonconjugateGaussian) or components.scale is not None:
        return components
    values = np.where(np.isnan(data.values).all(0), 0, data.values)
    low, high = (np.nanquantile(values, q, 0, method="nearest") for q in (0.1, 0.9))
    if not (far := (np.maximum(low - values, values - high) > _OUTLYING * (high - low)) & (high > low)).any():
        return components
    usual = np.where(far, np.nan, values)
    center = np.nanmean(usual, 0) if components.center is None else components.center
    return components.replace(center=center, scale=_spread(usual))


def copied_columns(emission: Any, view: View) -> list[str]:
    """A notice, if diagonal components meet a column twice, in any units. They cover the line with several clusters."""
    if not (isinstance(emission, RealEmission) and emission.diagonal):
        return []
    values = emission.values(view)[:_SAMPLE]
    known = np.ma.masked_invalid(values)
    standard = np.ma.filled((known - known.mean(0)) / _spread(values), 0)
    marks = np.abs(np.random.default_rng(0).normal(size=(2, len(values))) @ standard)
    order = np.argsort(marks[0])
    alike = np.isclose(marks[:, order[1:]], marks[:, order[:-1]], rtol=1e-6, atol=0).all(0)
    names = emission.columns or range(values.shape[1])
    return [
        f"the columns {' and '.join(str(names[j]) for j in sorted(order[i : i + 2]))} are copies, which diagonal "
        "components take as independent, so clusters may split; drop one, or pass components=sz.Gaussian('full')"
        for i in np.flatnonzero(alike & (marks[0, order[1:]] > 1e-6) & (len(values) > 2))[:1]
    ]


def sequences(view: View) -> Int[np.ndarray, " point"]:
    return view.holder(view.sequences)


def _columns(view: View) -> tuple[str, ...] | None:
    names = (view.data._columns or {}).get("values")
    return None if names is None else tuple(map(str, names))


def _matched(view: View, columns: tuple[str, ...] | None, size: int | None) -> Float[np.ndarray, "point value"]:
    """The data's values in the order of `columns`, where both have names."""
    if view.data.vocabulary is not None:
        raise InputError(
            "the fit is of real values, but the new data holds words; a vector of integers is read as word ids"
        )
    values, own = view.data.values, _columns(view)
    if columns and own and columns != own:
        if sorted(map(str.casefold, columns)) != sorted(folded := list(map(str.casefold, own))):
            raise InputError(
                f"the components are of the values {', '.join(columns)}, but the data has {', '.join(own)}"
            )
        return values[:, [folded.index(name.casefold()) for name in columns]]
    if size not in (None, values.shape[1]):
        raise InputError(f"the components are of {size} value(s), but the data has {values.shape[1]}")
    return values


def _spread(values: Float[np.ndarray, "point value"]) -> Vector:
    """Standard deviations, and 1 for a column that is constant but for rounding."""
    known = np.ma.masked_invalid(values)
    spread = np.ma.filled(known.std(0), 0) if len(values) else np.zeros(values.shape[1])
    return np.where(spread > 1e-13 * np.nan_to_num(np.abs(values)).max(0, initial=0), spread, 1)
