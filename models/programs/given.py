"""What the zoo's NumPyro programs are written with. It shares no density with the kernels, which it must judge."""

from dataclasses import dataclass
from typing import Any

import jax.numpy as jnp
import numpy as np
import numpyro
import numpyro.distributions as dist
from jaxtyping import Array, Bool, Float, Int

from stickzoo.inference.engines.hierarchical import named

from ..distributions.sequences import Markov
from ..distributions.simplexes import LogDirichlet, LogSticks, hyperparameter
from ..problems.hierarchical import HierarchicalProblem

LogWeights = Float[Array, "*rows label"]
Law = tuple[Float[Array, ""], Float[Array, ""]]


@dataclass(frozen=True, eq=False)
class Given:
    """A program's sizes, priors and data. Levels count from 1, the datapoints."""

    problem: HierarchicalProblem
    observed: bool

    def hyper(self, name: str, level: int = 1) -> Float[Array, ""]:
        return hyperparameter(site := named(name, level - 1), self.problem.priors[site])

    def law(self, level: int = 1) -> Law:
        """The sticks' concentration and discount."""
        has_discount = named("discount", level - 1) in self.problem.priors
        return self.hyper("concentration", level), self.hyper("discount", level) if has_discount else jnp.zeros(())

    def pseudo_counts(self, level: int = 1) -> Float[Array, " label"]:
        size = self.clusters(level)
        base = self.problem.priors.get(named("base", level - 1), np.full(size, 1 / size))
        return self.hyper("concentration", level) * size * jnp.asarray(base)

    def stickiness(self, level: int = 1) -> Float[Array, ""]:
        if named("duration", level - 1) in self.problem.priors:
            return 1 - 1 / jnp.maximum(self.hyper("duration", level), 1)
        return self.hyper("stickiness", level)

    def clusters(self, level: int = 1) -> int:
        return self.problem.structure.layers[level - 1].size

    def dynamics(self, level: int) -> str | None:
        return self.problem.structure.layers[level - 1].dynamics

    @property
    def mask(self) -> str | None:
        return self.problem.structure.mask

    @property
    def allowed(self) -> Bool[np.ndarray, "group label"]:
        return self.problem.allowed(self.problem.view)

    def is_hierarchical(self, level: int) -> bool:
        return named("group_concentration", level - 1) in self.problem.priors

    def units(self, level: int = 1) -> int:
        return self.problem.units(level - 1)

    def group(self, level: int = 1) -> Int[np.ndarray, " unit"]:
        """The unit above that holds each unit of the level."""
        return self.problem.view.owners()[level - 1]

    def emit(self, component: Int[Array, " point"]) -> None:
        """Draw the components, and each datapoint from its own."""
        self.problem.emission.emit(self.problem.view, self.hyper, component, self.problem.components, self.observed)


def sticks(name: str, law: Law, *shape: int) -> LogWeights:
    """Truncated stick-breaking weights, with stick k ~ Beta(1 - discount, concentration + k x discount)."""
    concentration, discount = law
    k = jnp.broadcast_to(jnp.arange(1, shape[-1]), (*shape[:-1], shape[-1] - 1))
    prior = LogSticks(1 - discount, concentration + k * discount)
    return jnp.asarray(numpyro.sample(name, prior.to_event(len(shape) - 1)))


def dirichlet(name: str, concentration: Float[Array, "..."], *shape: int) -> LogWeights:
    pseudo = jnp.broadcast_to(jnp.maximum(concentration, 1e-30), shape)
    return jnp.asarray(numpyro.sample(name, LogDirichlet(pseudo).to_event(len(shape) - 1)))


def sticky(shared: Float[Array, " label"], stickiness: Float[Array, ""]) -> Float[Array, "label+1 label"]:
    """Where a chain starts, and then for each label where it goes: it stays, or else draws from `shared`."""
    onward = stickiness * jnp.eye(shared.shape[-1]) + (1 - stickiness) * shared[..., None, :]
    return jnp.concatenate([shared[..., None, :], onward], -2)


def elsewhere(shared: Float[Array, " label"]) -> Float[Array, "label+1 label"]:
    """As `sticky`, for a chain in which no label follows itself."""
    return shared * (1 - jnp.eye(len(shared) + 1, len(shared), -1))


def labels(name: str, log_weights: LogWeights, units: int) -> Int[Array, " unit"]:
    """Independent labels, from one row for all or one for each."""
    return jnp.asarray(numpyro.sample(name, dist.Categorical(logits=log_weights).expand((units,)).to_event(1)))


def chain(
    name: str, log_moves: Float[Array, "*table label+1 label"], restarts: Bool[Array, " unit"], table: Any = 0
) -> Int[Array, " unit"]:
    """A Markov chain of labels. Each unit uses its own table of moves, whose first row is for restarts."""
    tables = log_moves.reshape(-1, *log_moves.shape[-2:])
    return jnp.asarray(numpyro.sample(name, Markov(tables, jnp.broadcast_to(table, restarts.shape), restarts)))


def changes(labels: Any) -> Bool[Array, " unit"]:
    return jnp.diff(jnp.asarray(labels), prepend=-1) != 0
