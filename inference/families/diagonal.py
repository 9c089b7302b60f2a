"""Gaussian components with independent values. Each value has the one-dimensional prior of `gaussian`."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial, reduce
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int, PRNGKeyArray

from ..primitives import across
from ..primitives.devices import apart
from ..primitives.draws import log_gamma
from ..primitives.evidence import Evidence, sum_chunks
from ..primitives.scalars import Prior, Scalar
from ..primitives.scatters import sum_by
from ..primitives.special import log_rising
from .adaptive import is_adaptive, redraw_typical_variance
from .family import Cells, Family, Labelled, Owner, Rounding, Scalars, relative_gain
from .gaussian import redraw_each, scale_of

Values = Float[Array, "point value"]  # NaN in the gaps
_MOST_UNROLLED = 32  # values


class Normals(NamedTuple):
    mean: Float[Array, "atom value"]
    variance: Float[Array, "atom value"]


class Sums(NamedTuple):
    weight: Float[Array, "atom value"]
    centre: Float[Array, "atom value"]
    scatter: Float[Array, "atom value"]


@dataclass(frozen=True)
class Diagonal(Family):
    def cells(self, values: Values) -> Cells:
        return Cells(values.shape[1], "values")

    def evidence(
        self,
        parameters: Normals,
        values: Values,
        shape: tuple[int, ...],
        owner: Owner = None,
        rounding: Rounding = None,
    ) -> Evidence:
        terms = parameters.mean, _normalisers(parameters.variance, rounding), 1 / parameters.variance
        tables = [x.reshape(-1, math.prod(shape), x.shape[1]).mT for x in terms]

        def logs(chunk: tuple[Values, Owner]) -> Array:
            points = chunk[0][..., None]
            mean, constant, precision = (x[0 if owner is None else chunk[1]] for x in tables)
            return (
                -jnp.where(jnp.isnan(points), 0, constant + precision * (points - mean) ** 2).sum(1).reshape(-1, *shape)
                / 2
            )

        def by_atom(points: Values) -> Float[Array, "*atom point"]:
            columns = zip(apart(points.T), *(table[0, ..., None] for table in tables), strict=True)
            terms = (
                jnp.where(jnp.isnan(x), 0, constant + precision * (x - mean) ** 2)
                for x, mean, constant, precision in columns
            )
            return (reduce(jnp.add, terms) / -2).reshape(*shape, -1)

        if owner is None and values.shape[1] <= _MOST_UNROLLED:
            return Evidence.along_units(by_atom, values)
        return Evidence.of(logs, (values, owner))

    def sketch(self, values: Values) -> Float[np.ndarray, "point value"]:
        return np.asarray(values)

    def statistics(self, values: Values, atom: Int[Array, " point"], atoms: int) -> Sums:
        def total(terms: Array, atom: Array) -> Array:
            return sum_by(jnp.where(jnp.isnan(terms), 0, terms), atom, atoms)

        weight, sums = sum_chunks(lambda c: (total(0 * c[0] + 1, c[1]), total(*c)), (values, atom))
        centre = sums / jnp.maximum(weight, 1)
        return Sums(weight, centre, sum_chunks(lambda c: total((c[0] - centre[c[1]]) ** 2, c[1]), (values, atom)))

    def expected_statistics(
        self, parameters: Normals, values: Values, shares: Float[Array, "point atom"], rounding: Rounding = None
    ) -> Sums:
        def total(terms: Array, shares: Array) -> Array:
            return (shares[..., None] * jnp.where(jnp.isnan(terms), 0, terms)).sum(0)

        points = (values[:, None], shares)
        weight, sums = sum_chunks(lambda c: (total(0 * c[0] + 1, c[1]), total(*c)), points)
        centre = sums / jnp.maximum(weight, 1e-20)
        return Sums(weight, centre, sum_chunks(lambda c: total((c[0] - centre) ** 2, c[1]), points))

    def pooled(self, statistics: Sums) -> Sums:
        if not across.is_sharded():
            return statistics
        weight, centre, scatter = statistics
        total = across.total(weight)
        common = across.total(weight * centre) / jnp.maximum(total, 1e-20)
        return Sums(total, common, across.total(scatter + weight * (centre - common) ** 2))

    def redraw_prior(
        self,
        key: PRNGKeyArray,
        statistics: Sums,
        scalars: Scalars,
        priors: Mapping[str, Prior],
        group: int | None,
        points: Labelled,
    ) -> Scalars:
        k_variances, k_typical = jax.random.split(jax.random.fold_in(key, 4))
        scalars = redraw_each(key, scalars, priors, partial(self.log_marginal, statistics), group)
        if not is_adaptive(scalars):
            return scalars
        variances = self.draw(across.on_this_device(k_variances, group), statistics, scalars).variance
        typical = redraw_typical_variance(k_typical, variances, statistics.weight > 0, scalars, group)
        return scalars | {"typical_variance": typical}

    def draw(self, key: PRNGKeyArray, statistics: Sums, scalars: Scalars) -> Normals:
        k_variance, k_mean = jax.random.split(key)
        mean, scale, degrees = _posterior(statistics, scalars)
        variance = scale / 2 * jnp.exp(-log_gamma(k_variance, degrees / 2))
        spread = jnp.sqrt(variance / (scalars["shrinkage"] + statistics.weight))
        return Normals(mean + spread * jax.random.normal(k_mean, mean.shape), variance)

    def mean(self, statistics: Sums, scalars: Scalars) -> Normals:
        mean, scale, degrees = _posterior(statistics, scalars)
        return Normals(mean, scale / jnp.maximum(degrees - 2, 1))

    def mode(self, statistics: Sums, scalars: Scalars) -> Normals:
        mean, scale, degrees = _posterior(statistics, scalars)
        return Normals(mean, scale / (degrees + 3))

    def log_prior(self, parameters: Normals, scalars: Scalars) -> Scalar:
        mean, variance = parameters
        squares = (prior_scale(scalars) + scalars["shrinkage"] * mean**2) / variance
        return -((scalars["degrees"] + 3) * jnp.log(variance) + squares).sum() / 2

    def log_likelihood(self, parameters: Normals, statistics: Sums, rounding: Rounding = None) -> Float[Array, " atom"]:
        mean, variance = parameters
        weight, centre, scatter = statistics
        squares = (scatter + weight * (centre - mean) ** 2) / variance
        return -(weight * _normalisers(variance, rounding) + squares).sum(1) / 2

    def log_marginal(self, statistics: Sums, scalars: Scalars) -> Float[Array, " atom"]:
        _, scale, degrees = _posterior(statistics, scalars)
        weight = statistics.weight
        widths = scalars["degrees"] * jnp.log(prior_scale(scalars)) - degrees * jnp.log(scale)
        widths -= weight * jnp.log(jnp.pi) + jnp.log1p(weight / scalars["shrinkage"])
        return (widths / 2 + log_rising(scalars["degrees"] / 2, weight / 2)).sum(-1)

    def affinity(self, statistics: Sums, scalars: Scalars) -> Float[Array, "atom atom"]:
        one = Sums(*(x[:, None] for x in statistics))
        weight = one.weight + statistics.weight
        apart = statistics.centre - one.centre
        share = statistics.weight / jnp.maximum(weight, 1)
        joined = Sums(
            weight, one.centre + share * apart, one.scatter + statistics.scatter + one.weight * share * apart**2
        )
        together = self.log_marginal(joined, scalars)
        alone = self.log_marginal(statistics, scalars)
        return relative_gain(together, alone, statistics.weight.max(1))


def _normalisers(variance: Float[Array, "atom value"], rounding: Rounding) -> Float[Array, "atom value"]:
    return jnp.log(2 * jnp.pi * variance) + (0 if rounding is None else rounding / variance)


def prior_scale(scalars: Scalars) -> Float[Array, " #value"]:
    return scale_of(scalars, 1) * scalars.get("typical_variance", 1)


def _posterior(statistics: Sums, scalars: Scalars) -> tuple[Array, Array, Array]:
    """The mean's centre, and the variance's scale and degrees of freedom."""
    weight, centre, scatter = statistics
    scatter += weight * scalars.get("rounding", 0)
    trust = weight / (scalars["shrinkage"] + weight)
    return (
        trust * centre,
        prior_scale(scalars) + scatter + scalars["shrinkage"] * trust * centre**2,
        scalars["degrees"] + weight,
    )
