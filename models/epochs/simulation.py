"""Simulated count vectors in epochs."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from stickzoo.data import Grouped, View

from .. import tracing
from ..results import Arrays, Simulation

if TYPE_CHECKING:
    from .model import EpochModel

_SPARSE, _STEADY = 0.2, 100.0  # a drifting topic starts Dirichlet(_SPARSE), and moves by Dirichlet(_STEADY x itself)


def simulate(
    model: "EpochModel", epochs: int | None, instances: int, features: int, words: int, seed: int
) -> Simulation:
    from scipy.sparse import csr_array

    epoch = np.arange((epochs or 1) * instances) // instances
    counts = csr_array((np.full(len(epoch), words), (np.arange(len(epoch)), 0 * epoch)), shape=(len(epoch), features))
    blank = Grouped.from_counts(
        counts, {"epoch": epoch} if epochs else (), vocabulary=[f"w{i}" for i in range(features)]
    )

    if hasattr(model, "alpha"):
        sites = _drifting(np.random.default_rng(seed), epoch, model._clusters, features, words)
    else:
        sites = tracing.simulated(model, blank, seed)
    label = sites["weights"].argmax(1) if model._ASPECTS else sites.pop("label")
    data = replace(blank, values=sites.pop("words").astype(np.int32))
    return Simulation(data, View(data, (1,)).ids(1).assign(label=label), sites)


def _drifting(rng: np.random.Generator, epoch: np.ndarray, clusters: int, features: int, words: int) -> Arrays:
    """A cluster keeps its number."""
    topics = [rng.dirichlet(np.full(features, _SPARSE), clusters)]
    for _ in range(epoch[-1]):
        topics.append(np.array([rng.dirichlet(_STEADY * topic + 0.01) for topic in topics[-1]]))
    weights = rng.dirichlet(np.full(clusters, 10.0), len(topics))
    label, tokens = rng.multinomial(1, weights[epoch]).argmax(1), np.zeros((len(epoch), words), int)
    for t, k in np.ndindex(weights.shape):
        own = (epoch == t) & (label == k)
        tokens[own] = rng.choice(features, (own.sum(), words), p=topics[t][k])
    return {"weights": weights, "topics": np.array(topics), "label": label, "words": tokens.ravel()}
