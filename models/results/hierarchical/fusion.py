"""Clusters that are made of several components. The sampler sees only components, so they are fused afterwards."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from jaxtyping import Float, Int

from stickzoo.inference import Arrays
from stickzoo.inference.engines.hierarchical import predict

from .modes import fused_by_mode, pooled
from .regimes import Turns, fused_by_turns
from .samples import Samples


@dataclass(frozen=True, eq=False)
class Fusion:
    """In each kept draw, a cluster goes by the number of its largest component."""

    thinned: Arrays
    sizes: Float[np.ndarray, "chain draw component"]
    into: Int[np.ndarray, "chain draw component"]

    @property
    def changes_anything(self) -> bool:
        """Whether some sizeable component is usually part of another's cluster."""
        absorbed = (self.into != np.arange(self.into.shape[2])) * self.sizes
        return bool(np.median(absorbed.sum(2) / self.sizes.sum(2)) >= 0.01)

    def summed(
        self, chain: int, draw: int, probabilities: Float[np.ndarray, "unit component"]
    ) -> Float[np.ndarray, "unit component"]:
        return probabilities @ np.eye(probabilities.shape[1], dtype=probabilities.dtype)[self.into[chain, draw]]

    @cached_property
    def parameters(self) -> Arrays:
        """The kept draws, with each cluster's own mean and covariance in the place of its largest component's.

        Autoregressions have no such moments, so there that component stands for the cluster.
        """
        if "slopes" in self.thinned:
            return self.thinned
        spread = "root" if "root" in self.thinned else "variance"
        found = {name: self.thinned[name].copy() for name in ("mean", spread)}
        for draw in np.ndindex(self.into.shape[:2]):
            clusters = np.flatnonzero(np.bincount(self.into[draw]) > 1)
            members = self.into[draw] == clusters[:, None]
            means, covariances = pooled(self.sizes[draw], *_moments(self.thinned, draw), members)
            found["mean"][draw][clusters] = means
            spreads = np.linalg.cholesky(covariances) if spread == "root" else np.einsum("kii->ki", covariances)
            found[spread][draw][clusters] = spreads
        return self.thinned | found


def fusion_of(samples: Samples) -> Fusion | None:
    """Of the fitted data's `samples`, if the model asks for it."""
    problem = samples.problem
    thinned = samples.draws.thinned
    answers = problem.resolved.answers
    if not problem.resolved.fuses:
        return None
    size = problem.structure.clusters(0)
    observed = samples.real(0, problem.target.data.observed)
    sequence = samples.holder(0, 1)
    sizes = np.zeros((*thinned["mean"].shape[:2], size))
    into = np.zeros(sizes.shape, int)
    turns = None
    for draw, labels in zip(np.ndindex(sizes.shape[:2]), _all_labels(samples), strict=True):
        if "valley" in answers:
            sizes[draw] = np.bincount(labels[observed], minlength=size)
            into[draw] = fused_by_mode(sizes[draw], *_moments(thinned, draw), answers["valley"])
        else:
            turns = turns or Turns.for_signal(
                problem.emission.values(problem.view), labels, sequence, answers["window"]
            )
            sizes[draw] = np.bincount(labels, minlength=size)
            into[draw] = fused_by_turns(labels, sequence, size, turns)
    return Fusion(thinned, sizes, into)


def _all_labels(samples: Samples) -> Iterator[Int[np.ndarray, " point"]]:
    """Of each draw in turn. A point estimate keeps no labels, and a draw of large data only some."""
    problem = samples.problem
    if samples.draws.method == "gibbs" and problem.target.probed(0).step == 1:
        yield from np.concatenate(samples.draws.thinned["label"])
        return
    for seed, sample in enumerate(samples.each(range(samples.draws.shape[0]))):
        yield samples.real(0, predict.drawn(*problem.fitted, sample.parameters, seed)[0])


def _moments(thinned: Arrays, draw: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
    means = thinned["mean"][draw].astype(float)
    if "root" not in thinned:
        return means, thinned["variance"][draw][..., None] * np.eye(means.shape[1])
    root = thinned["root"][draw].astype(float)
    return means, root @ root.mT
