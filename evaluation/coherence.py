"""Whether a topic's words are used together."""

import numpy as np
from jaxtyping import Float, Int

_EPSILON = 1e-12  # gensim's, for pairs that never meet


def npmi(
    topics: Int[np.ndarray, "topic top"],
    words: Int[np.ndarray, " token"],
    document: Int[np.ndarray, " token"],
    window: int,
) -> Float[np.ndarray, " topic"]:
    """The mean normalised pointwise mutual information of pairs of a topic's words (Röder et al., 2015).

    Words meet if a window that slides through a document holds both. A shorter document is one window.
    As in gensim, whose figures this gives, a word that is twice in a window leaves it with its first use.
    """
    from scipy.sparse import csc_array

    lengths = np.bincount(document)
    windows = np.maximum(lengths - window + 1, 1)
    wanted, columns = np.unique(topics, return_inverse=True)
    token = np.flatnonzero(np.isin(words, wanted))
    own = document[token]
    position = token - (np.cumsum(lengths) - lengths)[own]

    # Each token counts in a run of windows, until the earliest use of its word in the first of them has left.
    first = np.maximum(position - window + 1, 0)
    key = words[token].astype(np.int64) * len(words) + token
    in_order = np.sort(key)
    leaves = position - (key - in_order[np.searchsorted(in_order, key - position + first)])
    count = np.minimum(leaves, windows[own] - 1) - first + 1
    first += (np.cumsum(windows) - windows)[own]
    rows = np.repeat(first - np.cumsum(count) + count, count) + np.arange(count.sum())
    cells = rows, np.searchsorted(wanted, words[token]).repeat(count)
    holds = csc_array((np.ones(len(rows)), cells), shape=(windows.sum(), len(wanted))).sign()

    found = []
    for top in columns.reshape(topics.shape):
        together = (holds[:, top].T @ holds[:, top]).toarray() / windows.sum() + _EPSILON
        alone = np.diagonal(together)
        each = np.log(together / alone / alone[:, None]) / -np.log(together)
        found.append(each[np.triu_indices(len(top), 1)].mean())
    return np.array(found)
