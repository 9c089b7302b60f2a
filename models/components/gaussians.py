"""Gaussians as users receive and give them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from jaxtyping import Float
from numpy.typing import ArrayLike

from stickzoo.data import InputError


@dataclass(frozen=True, init=False, eq=False)
class Gaussians:
    """The parameters of Gaussian components, as `Fit.components` returns them and `Fixed` takes them.

    They are in the data's units. Only autoregressions have slopes, for which the earlier points are concatenated with
    the latest first. Under label k::

        point ~ Normal(means[k] + slopes[k] @ earlier points, covariances[k])

    Args:
        means: An array of shape (labels, dimensions).
        covariances: An array of shape (labels, dimensions, dimensions).
        slopes: An array of shape (labels, dimensions, order x dimensions). By default there are none.
        columns: The names of the dimensions, by which a table's columns are matched.

    Example:
        >>> import stickzoo as sz
        >>> sz.Gaussians([[0.0], [9.0]], [[[1.0]], [[4.0]]]).means.shape
        (2, 1)
    """

    means: Float[np.ndarray, "label value"]
    covariances: Float[np.ndarray, "label value value"]
    slopes: Float[np.ndarray, "label value lag"]
    columns: tuple[str, ...] | None

    def __init__(
        self, means: ArrayLike, covariances: ArrayLike, slopes: ArrayLike | None = None, columns: Any = None
    ) -> None:
        centres = np.asarray(means, float)
        spreads = np.asarray(covariances, float)
        if centres.ndim != 2 or not centres.size or spreads.shape != (*centres.shape, centres.shape[1]):
            raise InputError("means must be labels x values, and covariances labels x values x values")
        lags = np.zeros((*centres.shape, 0)) if slopes is None else np.asarray(slopes, float)
        if lags.ndim != 3 or lags.shape[:2] != centres.shape or lags.shape[2] % centres.shape[1]:
            raise InputError("slopes must be labels x values x (order x values)")
        if not all(np.isfinite(x).all() for x in (centres, spreads, lags)):
            raise InputError("the Gaussians must be finite")
        widths = np.sqrt(np.abs(np.einsum("kii->ki", spreads))) + 1e-150
        correlations = spreads / widths[:, None] / widths[..., None]
        if not np.allclose(correlations, correlations.mT, atol=1e-5) or np.linalg.eigvalsh(correlations).min() <= 0:
            raise InputError("every covariance must be symmetric and positive definite")
        if columns is not None and len(columns) != centres.shape[1]:
            raise InputError(f"there are {len(columns)} columns for {centres.shape[1]} values")
        names = None if columns is None else tuple(map(str, columns))
        vars(self).update(means=centres, covariances=spreads, slopes=lags, columns=names)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Gaussians) and all(map(np.array_equal, vars(self).values(), vars(other).values()))
