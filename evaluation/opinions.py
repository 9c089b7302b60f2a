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
    """How many pairs of a cluster's main features, those above `threshold`, its instances have. Higher is better."""
    from scipy.sparse import coo_array

    cells, label, main = coo_array(counts), np.asarray(labels), np.asarray(topics) > threshold
    cells.sum_duplicates()
    if cells.shape != (len(label), main.shape[1]):
        raise ValueError(f"counts is {cells.shape}, for {len(label)} labels and {main.shape[1]} features")
    own = np.bincount(cells.row, (cells.data > 0) & main[label[cells.row], cells.col], len(label))
    return np.where(
        np.bincount(label, minlength=len(main)) > 0, np.bincount(label, own * (own - 1) / 2, len(main)), np.nan
    )


def unsmoothness(topics: ArrayLike, parents: ArrayLike, floor: float = 1e-4) -> Float[np.ndarray, "..."]:
    """The KL divergence of each topic from its parent's, in nats, after adding `floor` to both. Lower is better."""
    new, old = (
        (x + floor) / (1 + floor * x.shape[-1]) for x in (np.asarray(topics, float), np.asarray(parents, float))
    )
    return np.asarray((new * (np.log(new) - np.log(old))).sum(-1))


def homogeneity(positive: ArrayLike, negative: ArrayLike, labels: ArrayLike) -> Float[np.ndarray, " cluster"]:
    """|for - against| / (for + against), from each instance's counts of positive and negative features."""
    pro, contra = (np.bincount(np.asarray(labels), np.asarray(x, float)) for x in (positive, negative))
    return np.abs(pro - contra) / np.where(pro + contra > 0, pro + contra, np.nan)
