"""Planted data of any size for each of the twelve models. It needs NumPy alone."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

import stickzoo as sz

DIMENSIONS, VOCABULARY = 12, 5000


class Planted(NamedTuple):
    data: sz.Grouped
    label: np.ndarray  # the truth, for each input row


class Case(NamedTuple):
    model: Any
    planted: Callable[[np.random.Generator, int], Planted]
    points: int  # by default
    method: str = "gibbs"


def blobs(rng: np.random.Generator, label: np.ndarray) -> np.ndarray:
    return 2.5 * rng.normal(size=(label.max() + 1, DIMENSIONS))[label] + rng.normal(size=(len(label), DIMENSIONS))


def drawn(rng: np.random.Generator, rows: np.ndarray, row: np.ndarray) -> np.ndarray:
    """One column for each entry of `row`, by that row's weights."""
    edges = (np.cumsum(rows, 1) / rows.sum(1, keepdims=True) + np.arange(len(rows))[:, None]).ravel()
    return np.searchsorted(edges, row + rng.random(len(row))) % rows.shape[1]


def words(rng: np.random.Generator, label: np.ndarray) -> np.ndarray:
    return drawn(rng, rng.dirichlet(np.full(VOCABULARY, 0.01), label.max() + 1), label)


def runs(rng: np.random.Generator, labels: int, points: int, mean: int) -> np.ndarray:
    """No two neighbouring runs have one label."""
    lengths = rng.integers(mean // 2, 3 * mean // 2 + 1, 2 * points // mean + 2)
    return np.repeat(np.cumsum(rng.integers(1, labels, len(lengths))) % labels, lengths)[:points]


def mixed(rng: np.random.Generator, labels: int, group: np.ndarray, concentration: float) -> np.ndarray:
    return drawn(rng, rng.dirichlet(np.full(labels, concentration), group.max() + 1), group)


def mixture(rng: np.random.Generator, points: int) -> Planted:
    label = rng.integers(16, size=points)
    return Planted(sz.Grouped.from_arrays(blobs(rng, label)), label)


def sequences(rng: np.random.Generator, points: int) -> Planted:
    label = runs(rng, 16, points, 50)
    return Planted(sz.Grouped.from_arrays(blobs(rng, label), [np.arange(points) * 20 // points]), label)


def documents(rng: np.random.Generator, points: int) -> Planted:
    label = mixed(rng, 30, document := np.arange(points) // 200, 0.1)
    return Planted(sz.Grouped.from_arrays(words(rng, label), [document]), label)


def groups(rng: np.random.Generator, points: int) -> Planted:
    """Four kinds of group, each with three blobs of its own."""
    group = np.arange(points) // 100
    label = 3 * (group % 4) + rng.integers(3, size=points)
    return Planted(sz.Grouped.from_arrays(blobs(rng, label), [group]), label)


def patients(rng: np.random.Generator, points: int) -> Planted:
    recording = np.arange(points) // 100
    label = 2 * (2 * (recording // 10 % 3) + recording % 2) + rng.integers(3, size=points)
    return Planted(sz.Grouped.from_arrays(blobs(rng, label), [recording // 10, recording]), label)


def sentences(rng: np.random.Generator, points: int) -> Planted:
    """Documents of 50 sentences of 10 words, in runs of sentences on one topic."""
    token = np.arange(points)
    label = runs(rng, 15, points // 10 + 1, 8)[token // 10]
    return Planted(sz.Grouped.from_arrays(words(rng, label), [token // 500, token // 10]), label)


def layers(rng: np.random.Generator, points: int) -> Planted:
    label = 5 * runs(rng, 3, points, 400) + runs(rng, 5, points, 50)
    return Planted(sz.Grouped.from_arrays(words(rng, label), [np.arange(points) // 1000]), label)


def bulletins(rng: np.random.Generator, points: int) -> Planted:
    """The truth is the story. Each has 20 favourite words beside its category's."""
    token = np.arange(points)
    sentence, category = token // 10, token % 3000 // 600
    opens = np.diff(runs(rng, 3, points // 10 + 1, 8)[sentence] + 3 * (token // 600), prepend=-1) != 0
    story = np.cumsum(opens) - 1
    favourite = rng.integers(VOCABULARY, size=(story[-1] + 1, 20))[story, rng.integers(20, size=points)]
    said = np.where(rng.random(points) < 0.5, favourite, words(rng, category))
    return Planted(sz.Grouped.from_arrays(said, [token // 3000, sentence]), story)


def epochs(rng: np.random.Generator, points: int) -> Planted:
    """Ten epochs of instances of 20 tokens. A cluster keeps its words, but is numbered afresh in each."""
    from scipy.sparse import csr_array

    instance = np.arange(points) // 20
    label, epoch = rng.integers(10, size=instance[-1] + 1), np.arange(instance[-1] + 1) * 10 // (instance[-1] + 1)
    counts = csr_array((np.ones(points, int), (instance, words(rng, label[instance]))))
    return Planted(sz.Grouped.from_counts(counts, {"epoch": epoch}), 10 * epoch + label)


CASES = {
    "gmm": Case(sz.GMM(20), mixture, 200_000),
    "dpmm": Case(sz.DPMM(20), mixture, 200_000),
    "hdphmm": Case(sz.HDPHMM(20), sequences, 200_000),
    "lda": Case(sz.LDA(50), documents, 400_000),
    "hdp": Case(sz.HDP(50), documents, 400_000),
    "ndp": Case(sz.NDP({1: 8, 2: 8}), groups, 50_000),
    "mlchdp": Case(sz.MLCHDP({1: 20, 2: 10, 3: 5}), patients, 50_000),
    "tsm": Case(sz.TSM(20), sentences, 100_000),
    "stm": Case(sz.STM(20), sentences, 100_000),
    "ladp": Case(sz.LaDP({1: 20, 2: 5}), layers, 50_000),
    "news": Case(sz.News(5), bulletins, 90_000),
    "tmm": Case(sz.TMM(10), epochs, 1_000_000, "em"),
}
MODELS = list(CASES)
CASES["vast"] = Case(sz.LDA(100), documents, 10_000_000)


def agreement(fit: sz.Fit, truth: np.ndarray) -> float:
    """The adjusted Rand index. One cluster for all, or labels at random, get 0."""
    labels = fit.labels()
    found = labels.groupby(["epoch", "label"]).ngroup() if "epoch" in labels else labels["label"]
    cells = np.unique(np.column_stack([found, truth]), axis=0, return_counts=True)[1]
    both, ours, theirs = ((x * (x - 1.0)).sum() for x in (cells, np.bincount(found), np.bincount(truth)))
    chance = ours * theirs / (len(truth) * (len(truth) - 1.0))
    return float((both - chance) / ((ours + theirs) / 2 - chance))
