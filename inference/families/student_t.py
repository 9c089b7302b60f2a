"""Components with heavy tails: Gaussians in which each point has a precision ~ Gamma(df / 2, df / 2) of its own.

Labels are drawn with the precisions summed out. Given those, the Gaussians' prior is conjugate (Peel and McLachlan,
2000), so they are drawn like gaps in the data.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int, PRNGKeyArray

from ..primitives import across
from ..primitives.draws import log_gamma
from ..primitives.evidence import Evidence, in_chunks, sum_chunks
from ..primitives.keys import branch
from ..primitives.scalars import Prior, Scalar, redraw
from ..primitives.scatters import sum_by
from ..primitives.special import log_rising_excess, stirling_error
from ..primitives.triangular import inverse
from .family import Cells, Labelled, Owner, Rounding, Scalars
from .gaussian import Readings, Regression, Regressions, rounding_cost, whitened
from .moments import Moments

_GAUSSIAN = Regression()
_FURTHEST = 3.0  # scales from the centre, in the sketch, so that k-means spends no cluster on an outlier


class StudentTs(NamedTuple):
    mean: Float[Array, "atom value"]
    root: Float[Array, "atom value value"]  # of the scale matrix
    tails: Float[Array, " atom"]  # the scalar df, copied to where the likelihood can read it

    @property
    def gaussians(self) -> Regressions:
        return Regressions(self.mean, self.root[..., :0], self.root)


class Weighted(NamedTuple):
    readings: Readings  # without gaps
    precision: Float[Array, " point"]


class _Distances(NamedTuple):
    """Of a chunk of points from components, in the values that each point has."""

    squares: Float[Array, "point atom"]  # Mahalanobis's, with the cost of rounding
    size: Float[Array, "point 1"]
    constant: Float[Array, "#point atom"]  # of a Gaussian's log density


@dataclass(frozen=True)
class StudentFamily:
    def cells(self, values: Readings) -> Cells:
        return _GAUSSIAN.cells(values)

    def evidence(
        self,
        parameters: StudentTs,
        values: Readings | Weighted,
        shape: tuple[int, ...],
        owner: Owner = None,
        rounding: Rounding = None,
    ) -> Evidence:
        readings = values.readings if isinstance(values, Weighted) else values
        distances, inputs = _distances(parameters, readings, math.prod(shape), owner, rounding)
        df = parameters.tails[0]

        def logs(chunk: Chunk) -> Array:
            squares, size, constant = distances(chunk)
            found = constant + log_rising_excess(df / 2, size / 2) - (df + size) / 2 * jnp.log1p(squares / df)
            return jnp.where(size > 0, found, 0).reshape(-1, *shape)

        return Evidence.of(logs, inputs)

    def completed(
        self,
        key: PRNGKeyArray,
        parameters: StudentTs,
        values: Readings,
        atom: Int[Array, " point"],
        rounding: Rounding = None,
    ) -> Weighted:
        distances, inputs = _distances(parameters, values, 1, atom, rounding)
        squares, size = in_chunks(lambda chunk: distances(chunk)[:2], inputs)
        df = parameters.tails[0]
        gammas = (jax.vmap(log_gamma) if key.ndim else log_gamma)(branch(key, 0), (df + size) / 2)
        precision = 2 * jnp.exp(gammas) / (df + squares)
        filled = _GAUSSIAN.completed(branch(key, 1), parameters.gaussians, values, atom, None, precision)
        return Weighted(filled or values, precision[:, 0])

    def incomplete(self, values: Readings) -> Weighted:
        """Points that are far from all the rest weigh little from the start."""
        distance = jnp.maximum(jnp.abs(values.joint).max(1) / _FURTHEST, 1)
        return Weighted(_GAUSSIAN.incomplete(values) or values, distance**-2.0)

    def sketch(self, values: Readings) -> Float[np.ndarray, "point value"]:
        features = _GAUSSIAN.sketch(values)
        return np.where(np.abs(features) > _FURTHEST, np.nan, features)

    def statistics(self, values: Weighted, atom: Int[Array, " point"], atoms: int) -> Moments:
        atom = jnp.where(values.readings.present, atom, atoms)
        total = partial(sum_by, entries=atoms)

        def sums(chunk: tuple[Array, Array, Array]) -> tuple[Array, ...]:
            joint, precision, atom = chunk
            return tuple(total(x, atom) for x in (jnp.ones(len(atom)), precision, precision[:, None] * joint))

        def scatter(chunk: tuple[Array, Array, Array]) -> Array:
            joint, precision, atom = chunk
            offset = joint - centre.at[atom].get(mode="clip")
            return total((precision[:, None] * offset)[:, :, None] * offset[:, None], atom)

        points = values.readings.joint, values.precision, atom
        count, weight, first = sum_chunks(sums, points)
        centre = first / jnp.maximum(weight, 1e-30)[:, None]
        return Moments(weight, centre, sum_chunks(scatter, points), count)

    def expected_statistics(
        self,
        parameters: StudentTs,
        values: Readings,
        shares: Float[Array, "point atom"],
        rounding: Rounding = None,
    ) -> Moments:
        distances, inputs = _distances(parameters, values, shares.shape[1], None, rounding)
        squares, size = in_chunks(lambda chunk: distances(chunk)[:2], inputs)
        precision = (parameters.tails + size) / (parameters.tails + squares)
        moments = _GAUSSIAN.centred_moments(parameters.gaussians, values, shares, precision)
        return moments._replace(count=shares.sum(0, where=values.present[:, None]))

    def pooled(self, statistics: Moments) -> Moments:
        return _GAUSSIAN.pooled(statistics)

    def redraw_prior(
        self,
        key: PRNGKeyArray,
        statistics: Moments,
        scalars: Scalars,
        priors: Mapping[str, Prior],
        group: int | None,
        points: Labelled,
    ) -> Scalars:
        k_df, k_gaussians = jax.random.split(key)
        readings, precision = points.values
        deviance = (precision - 1 - jnp.log(precision)).sum(where=readings.present)
        count, deviance = across.total((readings.present.sum(), deviance))

        def log_likelihood(df: Scalar) -> Scalar:
            return count * (jnp.log(df) / 2 - stirling_error(df / 2)) - df / 2 * deviance

        scalars = _GAUSSIAN.redraw_prior(k_gaussians, statistics, scalars, priors, group, points)
        return scalars | {"df": redraw(k_df, scalars["df"], priors["df"], log_likelihood)}

    def draw(self, key: PRNGKeyArray, statistics: Moments, scalars: Scalars) -> StudentTs:
        return _with_tails(_GAUSSIAN.draw(key, statistics, scalars), scalars)

    def mean(self, statistics: Moments, scalars: Scalars) -> StudentTs:
        return _with_tails(_GAUSSIAN.mean(statistics, scalars), scalars)

    def mode(self, statistics: Moments, scalars: Scalars) -> StudentTs:
        return _with_tails(_GAUSSIAN.mode(statistics, scalars), scalars)

    def log_prior(self, parameters: StudentTs, scalars: Scalars) -> Scalar:
        return _GAUSSIAN.log_prior(parameters.gaussians, scalars)

    def log_likelihood(
        self, parameters: StudentTs, statistics: Moments, rounding: Rounding = None
    ) -> Float[Array, " atom"]:
        return _GAUSSIAN.log_likelihood(parameters.gaussians, statistics, rounding)

    def log_marginal(self, statistics: Moments, scalars: Scalars) -> Float[Array, " atom"]:
        return _GAUSSIAN.log_marginal(statistics, scalars)

    def affinity(self, statistics: Moments, scalars: Scalars) -> Float[Array, "atom atom"]:
        return _GAUSSIAN.affinity(statistics, scalars)


Chunk = tuple[Array, Array, Array | None, Owner]  # values, whether there are any, their patterns and their owners


def _distances(
    parameters: StudentTs, values: Readings, atoms: int, owner: Owner, rounding: Rounding
) -> tuple[Callable[[Chunk], _Distances], Chunk]:
    """A function of a chunk of points, and all the points. Each owner has so many `atoms`."""
    whitener, constant = whitened(parameters.root, values.patterns)
    whitener, constant = (x.reshape(len(x), -1, atoms, *x.shape[2:]) for x in (whitener, constant))
    mean = parameters.mean.reshape(-1, atoms, parameters.mean.shape[1])
    cost = 2 * rounding_cost(inverse(parameters.root), jnp.zeros(()) if rounding is None else rounding).reshape(
        -1, atoms
    )

    def distances(chunk: Chunk) -> _Distances:
        joint, present, *places = chunk
        pattern, own = (jnp.zeros(1, int) if x is None else x for x in places)
        white = (whitener[pattern, own] * (joint[:, None] - mean[own])[:, :, None]).sum(-1)
        size = joint.shape[1] if values.patterns is None else values.patterns.sum(1)[pattern]
        squares = jnp.where(present[:, None], (white**2).sum(-1) + cost[own], 0)
        return _Distances(jnp.minimum(squares, 1e30), (present * size)[:, None].astype(float), constant[pattern, own])

    return distances, (values.joint, values.present, values.pattern, owner)


def _with_tails(gaussians: Regressions, scalars: Scalars) -> StudentTs:
    return StudentTs(gaussians.mean, gaussians.root, jnp.full(len(gaussians.mean), scalars["df"]))
