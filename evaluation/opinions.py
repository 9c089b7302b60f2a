"""The measures of Kim et al. (2015) for one epoch's clusters. Each gives one value a cluster, NaN where it has none.

The paper describes them in words, so the formulas' details and both constants are ours.
"""

from typing import Any

import numpy as np
from jaxtyping import Float
from numpy.typing import ArrayLike


def co_occurrence(
    counts: Any, labels: ArrayLike, topics: ArrayLike, threshold: float = 0.01
) -> Float[np.ndarray, " cluster"]:
    """Count how often pairs of a cluster's main features occur in the same instance. Higher is better.

    Args:
        counts: A dense or sparse matrix, with a row for each instance and a column for each feature.
        labels: Each instance's cluster.
        topics: Each cluster's distribution over the features, in a row that sums to 1.
        threshold: The probability above which a feature is a main one.

    Returns:
        A count for each cluster, or NaN for an empty one.

    Example:
        >>> from stickzoo.evaluation import co_occurrence
        >>> co_occurrence([[1, 1], [2, 0]], [0, 0], [[0.7, 0.3]]).tolist()
        [1.0]
    """
    from scipy.sparse import coo_array

    cells = coo_array(counts)
    label = np.asarray(labels)
    main = np.asarray(topics) > threshold
    cells.sum_duplicates()
    if cells.shape != (len(label), main.shape[1]):
        raise ValueError(f"counts is {cells.shape}, for {len(label)} labels and {main.shape[1]} features")
    together = np.bincount(cells.row, (cells.data > 0) & main[label[cells.row], cells.col], len(label))
    return np.where(
        np.bincount(label, minlength=len(main)) > 0,
        np.bincount(label, together * (together - 1) / 2, len(main)),
        np.nan,
    )


def unsmoothness(topics: ArrayLike, parents: ArrayLike, floor: float = 1e-4) -> Float[np.ndarray, "..."]:
    """Measure how far each cluster has moved from its parent, the cluster it came from. Lower is better.

    Args:
        topics, parents: The clusters' distributions over the features, and in the same rows those of their parents in
            the epoch before.
        floor: Added to every probability, so that the divergence is finite.

    Returns:
        The Kullback-Leibler divergence of each topic from its parent, in nats.

    Example:
        >>> from stickzoo.evaluation import unsmoothness
        >>> unsmoothness([[0.9, 0.1]], [[0.5, 0.5]]).round(2).tolist()
        [0.37]
    """
    new, old = (
        (x + floor) / (1 + floor * x.shape[-1]) for x in (np.asarray(topics, float), np.asarray(parents, float))
    )
    return np.asarray((new * (np.log(new) - np.log(old))).sum(-1))


def homogeneity(positive: ArrayLike, negative: ArrayLike, labels: ArrayLike) -> Float[np.ndarray, " cluster"]:
    """Measure how one-sided each cluster is. Higher is better.

    Args:
        positive, negative: Each instance's counts of features for and against.
        labels: Each instance's cluster.

    Returns:
        For each cluster `|positive - negative| / (positive + negative)`, or NaN if it has neither.

    Example:
        >>> from stickzoo.evaluation import homogeneity
        >>> homogeneity([3, 1], [0, 1], [0, 1]).tolist()
        [1.0, 0.0]
    """
    pro, contra = (np.bincount(np.asarray(labels), np.asarray(x, float)) for x in (positive, negative))
    return np.abs(pro - contra) / np.where(pro + contra > 0, pro + contra, np.nan)
