"""A stream of opinions in which one group splits and two others merge."""

import numpy as np
import pandas as pd

import stickzoo as sz

FEATURES = 30


def profile(*blocks):
    """Each block is five features. A little falls on all the others."""
    weights = np.full(FEATURES, 0.002)
    for block, weight in blocks:
        weights[5 * block : 5 * block + 5] += weight / 5
    return weights / weights.sum()


# Before: A, B, C, D. After: A's two halves, which each take up something new; B and C as one; and D.
BEFORE = [profile((0, 1)), profile((1, 1)), profile((2, 1)), profile((3, 1))]
AFTER = [profile((0, 0.6), (4, 0.4)), profile((0, 0.6), (5, 0.4)), profile((1, 0.5), (2, 0.5)), profile((3, 1))]


def stream(seed=0, instances=200, words=20):
    """Counts, epochs and true labels, in four epochs with the change between the middle two."""
    rng, epoch = np.random.default_rng(seed), np.arange(4 * instances) // instances
    label = rng.integers(4, size=len(epoch))
    return rng.multinomial(words, np.array([BEFORE, BEFORE, AFTER, AFTER])[epoch, label]), epoch, label


def grouped(counts, epoch):
    return sz.Grouped.from_counts(counts, {"epoch": epoch})


def table(seed=0):
    """The same as rows of who said what, and when."""
    counts, epoch, label = stream(seed)
    instance, feature = (np.repeat(x, counts[counts > 0]) for x in np.nonzero(counts))
    time = pd.Timestamp("2026-03-12") + pd.to_timedelta(24 * epoch[instance] + feature % 24, "h")
    rows = {"who": instance % 200, "when": time, "aspect": feature // 2, "sign": np.where(feature % 2, 1, -1)}
    return pd.DataFrame(rows), label
