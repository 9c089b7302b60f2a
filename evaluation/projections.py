"""A view of many columns in two, in which the clusters lie apart."""

from textwrap import fill
from typing import NamedTuple

import numpy as np
import pandas as pd
from jaxtyping import Float, Int

_RIDGE = 0.01  # of a standardised column's variance; it also picks the widest of equally good directions
_SIZEABLE = 0.01  # of the points
_NAMED = 3  # columns, for each axis


class Projection(NamedTuple):
    points: pd.DataFrame
    centre: Float[np.ndarray, " value"]
    directions: Float[np.ndarray, "value 2"]

    def of_gaussians(
        self, means: Float[np.ndarray, "label value"], covariances: Float[np.ndarray, "label value value"]
    ) -> tuple[Float[np.ndarray, "label 2"], Float[np.ndarray, "label 2 2"]]:
        return (means - self.centre) @ self.directions, self.directions.T @ covariances @ self.directions


def discriminants(values: pd.DataFrame, labels: Int[np.ndarray, " point"]) -> Projection:
    """Fisher's first two, named by their heaviest columns. A gap takes its cluster's mean."""
    from scipy.linalg import eigh

    centre = values.mean().to_numpy()
    scale = values.std().replace(0, 1).fillna(1).to_numpy()
    standard = (values - centre) / scale
    means = standard.groupby(labels).transform("mean").fillna(0)
    standard = standard.fillna(means)
    sizes = np.bincount(labels)
    counted = sizes[labels] >= min(_SIZEABLE * len(labels), sizes.max())  # or the view would be of the outliers
    within, total = (np.cov(x[counted], rowvar=False, bias=True) for x in (standard - means, standard))
    weights = eigh(total, within + _RIDGE * np.eye(len(centre)))[1][:, :-3:-1]
    weights *= np.sign(weights[np.abs(weights).argmax(0), [0, 1]])
    names = [_formula(column, values.columns) for column in weights.T]
    points = pd.DataFrame(standard.to_numpy() @ weights, columns=names)
    return Projection(points[values.notna().any(axis=1).to_numpy()], centre, weights / scale[:, None])


def _formula(weights: Float[np.ndarray, " value"], names: pd.Index) -> str:
    terms = [f"{weights[i]:+.1f} {str(names[i])[:20]}" for i in np.argsort(-np.abs(weights))[:_NAMED]]
    return fill(" ".join(terms).removeprefix("+") + " ..." * (len(weights) > _NAMED) + " (standardised)", 50)
