"""Bulletins whose stories and categories are beyond doubt, so that any sound fit finds exactly them."""

import numpy as np
import pandas as pd

CATEGORIES = ["politics", "business", "sport"]


def bulletins(count=6, seed=0):
    """Each category tells two of its five topics.

    A sentence has all five words of its topic, one of them twice, and three words of its category.
    """
    rng, rows = np.random.default_rng(seed), []
    for bulletin in range(count):
        told = [(c, 5 * c + topic) for c in range(3) for topic in rng.permutation([bulletin, bulletin + 2]) % 5]
        for story, (c, topic) in enumerate(told):
            for _ in range(rng.integers(4, 7)):
                words = [f"topic{topic}x{i}" for i in rng.permutation([*range(5), rng.integers(5)])]
                words += [f"{CATEGORIES[c]}{i}" for i in rng.integers(12, size=3)]
                rows.append((f"day{seed}-{bulletin}", " ".join(words) + ".", story, CATEGORIES[c], topic))
    return pd.DataFrame(rows, columns=["transcript", "text", "story", "category", "topic"])


def assert_recovered(labels, truth):
    columns = ["transcript", "text", "story", "category"]
    assert labels[columns].to_numpy().tolist() == truth[columns].to_numpy().tolist()


def assert_same_partition(found, true):
    assert pd.factorize(np.asarray(found))[0].tolist() == pd.factorize(np.asarray(true))[0].tolist()
