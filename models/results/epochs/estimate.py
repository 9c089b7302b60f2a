"""Each epoch's clusters as a fit reports them: aligned, averaged, and numbered from the largest."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Float, Int

from stickzoo.inference import Draws
from stickzoo.inference.engines.epochs import folded_shares

from ...problems.epochs import EpochProblem

Shares = Float[np.ndarray, "instance cluster"]


class Epoch(NamedTuple):
    log_weights: Float[np.ndarray, "draw cluster"]
    log_topics: Float[np.ndarray, "draw cluster feature"]

    @property
    def topics(self) -> Float[np.ndarray, "cluster feature"]:
        mean = np.exp(self.log_topics, dtype=float).mean(0)
        return np.asarray(mean / mean.sum(1, keepdims=True))


@dataclass(frozen=True, eq=False)
class Estimate:
    problem: EpochProblem
    draws: Draws

    @cached_property
    def epochs(self) -> list[Epoch]:
        aligned = self._aligned_in_common if self.draws.is_partial else self._aligned
        return list(map(aligned, range(len(self.problem.stream.epochs))))

    def shares(self, epoch: Epoch, counts: Any) -> Shares:
        return np.asarray(sum(self.given(*draw, counts) for draw in zip(*epoch, strict=True))) / len(epoch.log_weights)

    def given(self, log_weights: np.ndarray, log_topics: np.ndarray, counts: Any) -> Shares:
        """Under one draw: each instance's probability of each cluster, or for PLSA its shares of them."""
        from scipy.special import softmax

        if self.problem.aspects:
            return folded_shares(counts, np.exp(log_topics, dtype=float), self._pseudo_count)
        return np.asarray(softmax(log_weights + counts @ log_topics.T.astype(float), axis=1))

    @cached_property
    def _pseudo_count(self) -> float:
        """Of PLSA's shares: that which gives their mode, or under Gibbs sampling about their mean."""
        prior: Any = self.problem.priors["concentration"]
        return float(np.mean(self.draws.traces.get("concentration", prior))) - (self.draws.method == "em")

    def _aligned(self, t: int) -> Epoch:
        """Chains in different modes would blur each other, so each epoch takes the one that fits it best."""
        from scipy.optimize import linear_sum_assignment
        from scipy.special import logsumexp

        counts = self.problem.stream.counts[self.problem.stream.members[t]]
        chains = [
            Epoch(*draws_of)
            for draws_of in zip(*(self.draws.thinned[name][:, :, t] for name in Epoch._fields), strict=True)
        ]

        def fit(chain: Epoch) -> float:
            return float(
                sum(
                    logsumexp(weights + counts @ topics.T, axis=1).sum() for weights, topics in zip(*chain, strict=True)
                )
            )

        chain = max(chains, key=fit) if len(chains) > 1 else chains[0]
        orders = list[Int[np.ndarray, " cluster"]]()
        total = np.zeros((counts.shape[0], chain.log_weights.shape[1]))
        for draw in zip(*chain, strict=True):
            draws_of = self.given(*draw, counts)
            orders.append(linear_sum_assignment(total.T @ draws_of, maximize=True)[1])
            total += draws_of[:, orders[-1]]
        ranked = np.lexsort((-total.sum(0), -np.bincount(total.argmax(1), minlength=total.shape[1])))
        index = np.arange(len(orders))[:, None], np.array(orders)[:, ranked]
        return Epoch(chain.log_weights[index], chain.log_topics[index])

    def _aligned_in_common(self, t: int) -> Epoch:
        """By the parameters alone, since by its own instances each process would number the clusters in its own way."""
        from scipy.optimize import linear_sum_assignment

        best = self.draws.traces["log_likelihood"].mean(1).argmax()
        chain = Epoch(*(self.draws.thinned[name][best, :, t] for name in Epoch._fields))
        orders = list[Int[np.ndarray, " cluster"]]()
        total = np.zeros(chain.log_topics.shape[1:])
        for log_topics in chain.log_topics:
            roots = np.exp(log_topics / 2, dtype=float)  # whose products are Bhattacharyya's overlaps
            orders.append(linear_sum_assignment(total @ roots.T, maximize=True)[1])
            total += roots[orders[-1]]
        draw = np.arange(len(orders))[:, None]
        ranked = np.argsort(-np.exp(chain.log_weights[draw, orders], dtype=float).sum(0), stable=True)
        index = draw, np.array(orders)[:, ranked]
        return Epoch(chain.log_weights[index], chain.log_topics[index])
