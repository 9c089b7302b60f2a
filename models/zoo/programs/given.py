"""What the zoo's NumPyro programs are written with. It shares no density with the kernels, which it must judge."""

from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
import numpyro.distributions as dist
from jaxtyping import Array, Bool, Float, Int

from stickzoo.inference import CONCENTRATION, named

from ...distributions import LogDirichlet, LogSticks, hyperparameter
from ..fitting.design import Design
from ..fitting.reals import RealEmission
from ..fitting.words import WordEmission
from .distributions import Markov, Series, Tokens

LogWeights = Float[Array, "*rows label"]
Law = tuple[Float[Array, ""], Float[Array, ""]]


@dataclass(frozen=True, eq=False)
class Given:
    """A program's sizes, priors and data. Levels count from 1, the datapoints."""

    design: Design
    observed: bool

    def hyper(self, name: str, level: int = 1) -> Float[Array, ""]:
        return hyperparameter(site := named(name, level - 1), self.design.priors[site])

    def law(self, level: int = 1) -> Law:
        """The sticks' concentration and discount."""
        has_discount = named("discount", level - 1) in self.design.priors
        return self.hyper("concentration", level), self.hyper("discount", level) if has_discount else jnp.zeros(())

    def pseudo_counts(self, level: int = 1) -> Float[Array, " label"]:
        size = self.clusters(level)
        base = self.design.priors.get(named("base", level - 1), np.full(size, 1 / size))
        return self.hyper("concentration", level) * size * jnp.asarray(base)

    def stickiness(self, level: int = 1) -> Float[Array, ""]:
        if named("duration", level - 1) in self.design.priors:
            return 1 - 1 / jnp.maximum(self.hyper("duration", level), 1)
        return self.hyper("stickiness", level)

    def clusters(self, level: int = 1) -> int:
        return self.design.structure.layers[level - 1].size

    def dynamics(self, level: int) -> str | None:
        return self.design.structure.layers[level - 1].dynamics

    @property
    def mask(self) -> str | None:
        return self.design.structure.mask

    @property
    def allowed(self) -> Bool[np.ndarray, "group label"]:
        return self.design.allowed(self.design.view)

    def is_hierarchical(self, level: int) -> bool:
        return named("group_concentration", level - 1) in self.design.priors

    def units(self, level: int = 1) -> int:
        return self.design.units(level - 1)

    def group(self, level: int = 1) -> Int[np.ndarray, " unit"]:
        """The unit above that holds each unit of the level."""
        return self.design.view.owners()[level - 1]

    def emit(self, component: Int[Array, " point"]) -> None:
        """Draw the components, and each datapoint from its own."""
        emission, count = self.design.emission, self.design.components
        if isinstance(emission, WordEmission):
            self._emit_words(emission, component, count)
        else:
            self._emit_values(emission, component, count)

    def _emit_words(self, emission: WordEmission, component: Array, count: int) -> None:
        view = self.design.view
        if emission.fixed is None:
            pseudo = jnp.full((count, len(emission.vocabulary)), self.hyper(CONCENTRATION))
            if (seeds := emission.priors.get("seeds")) is not None:
                pseudo = pseudo.at[seeds.topic, seeds.word].add(seeds.strength)
            log_topics = numpyro.sample("log_topics", LogDirichlet(pseudo).to_event(1))
        else:
            log_topics = emission.fixed.log_topics
        known = emission.usable(view)
        words = Tokens(log_topics, jnp.asarray(component)[view.holder(view.levels[0])[known]])
        numpyro.sample("words", words, obs=emission.words(view)[known] if self.observed else None)

    def _emit_values(self, emission: RealEmission, component: Array, count: int) -> None:
        """Components are in the emission's own units, and the values in the data's."""
        if emission.fixed is not None:
            mean, slopes, root = map(jnp.asarray, emission.fixed)
        elif emission.nonconjugate is not None:
            mean, slopes, root = _separate(*emission.nonconjugate, count, len(emission.center))
        else:
            mean, slopes, root = self._conjugate(emission, count, len(emission.center))
        values = emission.values(self.design.view)
        own = jax.tree.map(lambda x: x[component], (mean, slopes, root))
        units = emission.center, emission.scale, emission.step
        series = Series(own, units, emission.has_lags(self.design.view, values), ~np.isnan(values))
        numpyro.sample("values", series, obs=np.nan_to_num(values) if self.observed else None)

    def _conjugate(self, emission: RealEmission, count: int, size: int) -> tuple[Array, Array, Array]:
        degrees = self.hyper("degrees")
        scale = self.hyper("spread") * jnp.maximum(degrees - (1 if emission.diagonal else size) - 1, 1)
        if emission.diagonal:
            variance = dist.InverseGamma(degrees / 2, scale / 2).expand((count, size))
            root = jnp.sqrt(numpyro.sample("variance", variance.to_event(2)))[..., None] * jnp.eye(size)
        else:
            precision = dist.Wishart(degrees, rate_matrix=scale * jnp.eye(size)).expand((count,))
            root = jnp.linalg.cholesky(jnp.linalg.inv(numpyro.sample("precision", precision.to_event(1))))

        def normal(name: str, shrinkage: Array, *columns: int) -> Array:
            prior = dist.MultivariateNormal(jnp.zeros(size), scale_tril=root / shrinkage**0.5)
            return jnp.asarray(numpyro.sample(name, prior.expand((*columns, count)).to_event(1 + len(columns))))

        mean = normal("mean", self.hyper("shrinkage"))
        if not emission.order:
            return mean, jnp.zeros((count, size, 0)), root
        return mean, jnp.moveaxis(normal("slopes", self.hyper("lag_shrinkage"), emission.order * size), 0, -1), root


def _separate(means: Any, deviations: Any, lkj: Any, count: int, size: int) -> tuple[Array, Array, Array]:
    mean, deviation = (
        jnp.asarray(numpyro.sample(name, prior.expand((count, size)).to_event(2)))
        for name, prior in (("mean", means), ("deviation", deviations))
    )
    correlation: Any = jnp.eye(size)
    if lkj is not None and size > 1:
        correlation = numpyro.sample("correlation", dist.LKJCholesky(size, lkj).expand((count,)).to_event(1))
    return mean, jnp.zeros((count, size, 0)), deviation[..., None] * correlation


def sticks(name: str, law: Law, *shape: int) -> LogWeights:
    """Truncated stick-breaking weights, with stick k ~ Beta(1 - discount, concentration + k x discount)."""
    (concentration, discount), k = law, jnp.broadcast_to(jnp.arange(1, shape[-1]), (*shape[:-1], shape[-1] - 1))
    prior = LogSticks(1 - discount, concentration + k * discount)
    return jnp.asarray(numpyro.sample(name, prior.to_event(len(shape) - 1)))


def dirichlet(name: str, concentration: Float[Array, "..."], *shape: int) -> LogWeights:
    pseudo = jnp.broadcast_to(jnp.maximum(concentration, 1e-30), shape)
    return jnp.asarray(numpyro.sample(name, LogDirichlet(pseudo).to_event(len(shape) - 1)))


def sticky(shared: Float[Array, " label"], stickiness: Float[Array, ""]) -> Float[Array, "label+1 label"]:
    """Where a chain starts, and then for each label where it goes: it stays, or else draws from `shared`."""
    onward = stickiness * jnp.eye(shared.shape[-1]) + (1 - stickiness) * shared[..., None, :]
    return jnp.concatenate([shared[..., None, :], onward], -2)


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
