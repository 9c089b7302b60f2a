"""Well-separated data for each model of the zoo, with its true labels by column."""

import numpy as np

import stickzoo as sz


def adjusted_rand(found, true):
    table = np.zeros((np.max(found) + 1, np.max(true) + 1))
    np.add.at(table, (np.asarray(found), np.asarray(true)), 1)
    both, ours, theirs, total = ((x * (x - 1)).sum() for x in (table, table.sum(1), table.sum(0), table.sum()))
    chance = ours * theirs / total
    return (both - chance) / ((ours + theirs) / 2 - chance)


def blobs(rng, label, dimensions=2):
    """Unit Gaussians on a circle, with neighbours ten apart."""
    angle = 2 * np.pi * label / (label.max() + 1)
    values = rng.normal(size=(len(label), dimensions))
    values[:, :2] += np.column_stack([np.cos(angle), np.sin(angle)]) * 5 / np.sin(np.pi / (label.max() + 1))
    return values


def tokens(rng, label, words=20):
    """Each label has its own words."""
    return label * words + rng.integers(words, size=len(label))


def pick(rng, weights):
    return (np.cumsum(weights, 1) < rng.random((len(weights), 1)) * weights.sum(1, keepdims=True)).sum(1)


def runs(rng, labels, count, shortest, longest):
    """Runs of labels, no two neighbours alike."""
    return np.repeat(np.cumsum(rng.integers(1, labels, size=count)) % labels, rng.integers(shortest, longest, count))


def mixture(seed=0, points=600):
    rng = np.random.default_rng(seed)
    label = rng.permutation(np.repeat(np.arange(4), np.array([4, 3, 2, 1]) * points // 10))
    return sz.Grouped.from_arrays(blobs(rng, label)), {"label": label}


def count_vectors(seed=0):
    rng = np.random.default_rng(seed)
    label, topics = rng.permutation(np.arange(200) % 4), np.random.default_rng(0).dirichlet(np.full(1000, 0.1), 4)
    return sz.Grouped.from_counts(rng.multinomial(100, topics[label])), {"label": label}


def states(seed=0):
    rng = np.random.default_rng(seed)
    label = runs(rng, 4, 80, 15, 40)[:1200]
    return sz.Grouped.from_arrays(blobs(rng, label), {"run": np.arange(1200) // 300}), {"label": label}


def regimes(seed=0):
    """Three autoregressions around one point, which differ only in how they turn."""
    rng = np.random.default_rng(seed)
    label, values = runs(rng, 3, 30, 60, 120)[:1800], np.zeros((1800, 2))
    for t, angle in enumerate(np.array([0.0, 1.0, -1.5])[label]):
        turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
        values[t] = 0.95 * turn @ values[t - 1] + rng.normal(size=2)
    return sz.Grouped.from_arrays(values, {"run": np.arange(1800) // 600}), {"label": label}


def documents(seed=0):
    rng, document = np.random.default_rng(seed), np.arange(100 * 60) // 60
    label = pick(rng, rng.dirichlet(np.full(5, 0.3), 100)[document])
    return sz.Grouped.from_arrays(tokens(rng, label), {"document": document}), {"label": label}


def shared_blobs(seed=0):
    rng, group = np.random.default_rng(seed), np.arange(30 * 40) // 40
    label = pick(rng, rng.dirichlet(np.full(5, 0.5), 30)[group])
    return sz.Grouped.from_arrays(blobs(rng, label), {"group": group}), {"label": label}


def nested(seed=0):
    """Three kinds of group, each with two blobs of its own."""
    rng, group = np.random.default_rng(seed), np.arange(30 * 40) // 40
    kind = rng.permutation(np.arange(30) % 3)[group]
    label = 2 * kind + rng.integers(2, size=len(group))
    return sz.Grouped.from_arrays(blobs(rng, label), {"group": group}), {"label": label, "label_2": kind}


def three_levels(seed=0):
    """Two kinds of patient, four kinds of recording, and five blobs that the recordings share."""
    rng, recording = np.random.default_rng(seed), np.arange(12 * 8 * 30) // 30
    top = rng.permutation(np.arange(12) % 2).repeat(8)
    kind = (2 * top + np.arange(96) % 2)[recording]  # an uneven mix would rightly set a patient apart
    label = kind + rng.integers(2, size=len(kind))
    data = sz.Grouped.from_arrays(blobs(rng, label), {"patient": recording // 8, "recording": recording})
    return data, {"label": label, "label_2": kind, "label_3": top[recording]}


def layers(seed=0):
    """Two categories in long runs, each a series of its own three stories."""
    rng, category, story = np.random.default_rng(seed), [], []
    for section in range(24):
        story += list(3 * (section % 2) + runs(rng, 3, 8, 15, 35)[:120])
        category += [section % 2] * 120
    data = sz.Grouped.from_arrays(tokens(rng, np.array(story), 10), {"transcript": np.arange(len(story)) // 480})
    return data, {"label": np.array(story), "label_2": np.array(category)}


def segments(seed=0):
    """Documents in four segments, each on two of six topics, and no two neighbours on the same."""
    rng, label, segment = np.random.default_rng(seed), [], []
    for _ in range(20):
        own = np.repeat(np.arange(4), rng.permutation([3, 4, 6, 7]) * 8)
        topics = np.tile(rng.permutation(6).reshape(3, 2), (2, 1))
        label, segment = [*label, *topics[own, rng.integers(2, size=len(own))]], [*segment, *own]
    point = np.arange(len(label))
    data = sz.Grouped.from_arrays(tokens(rng, np.array(label), 10), {"document": point // 160, "sentence": point // 8})
    return data, {"label": np.array(label), "segment": np.array(segment)}


def sentences(seed=0):
    """Each document has three of five topics, and each sentence one of those."""
    rng, point = np.random.default_rng(seed), np.arange(30 * 12 * 8)
    topics = np.array([rng.permutation(5)[:3] for _ in range(30)])
    label = topics[point // 96, rng.integers(3, size=360)[point // 8]]
    return sz.Grouped.from_arrays(tokens(rng, label), {"document": point // 96, "sentence": point // 8}), {
        "label": label
    }


CASES = {
    "gmm": (sz.GMM(4), mixture),
    "dpmm": (sz.DPMM(), mixture),
    "dpmm of counts": (sz.DPMM(), count_vectors),
    "hdphmm": (sz.HDPHMM(), states),
    "hdphmm of regimes": (sz.HDPHMM(components=sz.Autoregressive()), regimes),
    "lda": (sz.LDA(5), documents),
    "hdp": (sz.HDP(), documents),
    "hdp of blobs": (sz.HDP(), shared_blobs),
    "ndp": (sz.NDP(), nested),
    "mlchdp": (sz.MLCHDP(), three_levels),
    "ladp": (sz.LaDP(), layers),
    "tsm": (sz.TSM(6), segments),
    "stm": (sz.STM(20), sentences),
}
