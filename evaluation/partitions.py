"""How alike two partitions of the same units are."""

import numpy as np
from jaxtyping import Int


def adjusted_rand(ours: Int[np.ndarray, " unit"], theirs: Int[np.ndarray, " unit"]) -> float:
    """The index of Hubert and Arabie (1985): 1 for the same partition, and about 0 for independent ones."""
    ours, theirs = (np.unique(x, return_inverse=True)[1] for x in (ours, theirs))
    sizes = (np.unique(x, return_counts=True)[1] for x in (ours * (theirs.max(initial=0) + 1) + theirs, ours, theirs))
    in_both, in_ours, in_theirs = (float((x * (x - 1.0)).sum()) for x in sizes)
    if in_both == in_ours == in_theirs:
        return 1.0
    chance = in_ours * in_theirs / (len(ours) * (len(ours) - 1.0))
    return (in_both - chance) / ((in_ours + in_theirs) / 2 - chance)
