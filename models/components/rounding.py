"""How finely real values were recorded. A learnt prior needs this, or tied values would make clusters of no width."""

import numpy as np
from jaxtyping import Bool, Float

Values = Float[np.ndarray, "point value"]
Vector = Float[np.ndarray, " value"]

_SAMPLE = 20_000  # points
_TIED = 0.1  # of a column's values, which repeat others
_FEW_ROWS = 20  # so few distinct ones are themselves the clusters
_FINEST = 1e-4  # in scales; float32 resolves no finer
_DEPENDENT = 1e-5  # of a column's variance, left by those before it
_OF_DEPENDENT = 0.03  # in scales


def resolutions(values: Values, scale: Vector) -> Vector:
    """Each column's usual step between values, if many repeat. One that follows from others gets a coarse one too."""
    some = _sample(values)
    least = scale * np.where(_follows_from_others(some), _OF_DEPENDENT, _FINEST)
    if has_few_rows(values):
        return least
    return np.maximum([_step(column[~np.isnan(column)]) for column in some.T], least)


def has_few_rows(values: Values) -> bool:
    """Whether so few rows differ that they are taken as exact, and not as rounded."""
    return len(np.unique(np.nan_to_num(_sample(values)), axis=0)) <= _FEW_ROWS


def _sample(values: Values) -> Values:
    return values[:: -(-len(values) // _SAMPLE)]


def _step(column: Float[np.ndarray, " point"]) -> float:
    distinct = np.unique(column)
    return float(np.median(np.diff(distinct))) if 1 < len(distinct) <= (1 - _TIED) * len(column) else 0


def _follows_from_others(values: Values) -> Bool[np.ndarray, " value"]:
    """Whether a column is constant, or a linear function of those before it."""
    complete = values[~np.isnan(values).any(1)]
    if len(complete) <= values.shape[1]:  # too few to tell, and so to learn a full covariance from
        return np.ones(values.shape[1], bool)
    centred = complete - complete.mean(0)
    is_constant = centred.std(0) <= 1e-13 * np.abs(complete).max(0)
    standard = np.where(is_constant, 0, centred / np.where(is_constant, 1, centred.std(0)))
    correlations = standard.T @ standard / len(standard) + 1e-9 * np.eye(values.shape[1])
    return np.diagonal(np.linalg.cholesky(correlations)) ** 2 < _DEPENDENT
