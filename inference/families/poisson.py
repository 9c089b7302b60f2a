"""Components whose values are independent counts. Each rate ~ Gamma(shape, shape / its column's mean rate).

A count's mean is its rate times the point's exposure.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax.scipy.special import xlogy
from jaxtyping import Array, Float, Int, PRNGKeyArray

from ..primitives import across
from ..primitives.draws import log_gamma
from ..primitives.evidence import Evidence, sum_chunks
from ..primitives.scalars import Prior, Scalar, redraw
from ..primitives.scatters import sum_by
from ..primitives.special import log_rising
from ..primitives.triangular import product
from .family import Cells, Family, Labelled, Owner, Rounding, Scalars, relative_gain


class Counts(NamedTuple):
    count: Float[Array, "point value"]  # type: ignore[assignment]  # NaN in the gaps
    exposure: Float[Array, "point 1"]

    def terms(self) -> "Totals":
        """What each point adds."""
        return Totals(~jnp.isnan(self.count) * self.exposure, jnp.nan_to_num(self.count))

    def totals(self, atom: Int[Array, " point"], atoms: int) -> "Totals":
        return sum_chunks(lambda c: Totals(*(sum_by(x, c[1], atoms) for x in c[0].terms())), (self, atom))

    def expected_totals(self, shares: Float[Array, "point atom"]) -> "Totals":
        return Totals(*(product(shares.T, x) for x in self.terms()))

    def sketch(self) -> Float[np.ndarray, "point value"]:
        """Square roots of counts have a steady variance."""
        roots = np.ma.masked_invalid(np.sqrt(np.divide(self.count, self.exposure)))
        return np.ma.filled(roots / (roots.std(0) + 1e-9), np.nan)


class Rates(NamedTuple):
    log_rate: Float[Array, "atom value"]


class Totals(NamedTuple):
    exposure: Float[Array, "atom value"]
    counts: Float[Array, "atom value"]


@dataclass(frozen=True)
class PoissonFamily(Family):
    """Densities leave out what depends on the counts alone. The evidence is relative to that of a rate equal to the
    count, so that float32 keeps its digits."""

    def cells(self, values: Counts) -> Cells:
        return Cells(values.count.shape[1], "values")

    def evidence(
        self, parameters: Rates, values: Counts, shape: tuple[int, ...], owner: Owner = None, rounding: Rounding = None
    ) -> Evidence:
        table = parameters.log_rate.reshape(-1, math.prod(shape), values.count.shape[1]).mT

        def logs(chunk: tuple[Counts, Owner]) -> Array:
            count, exposure = (x[..., None] for x in chunk[0])
            log_mean = table[0 if owner is None else chunk[1]] + jnp.log(exposure)
            terms = count * (log_mean - jnp.log(jnp.maximum(count, 1e-30))) + count - jnp.exp(log_mean)
            return jnp.where(jnp.isnan(count), 0, terms).sum(1).reshape(-1, *shape)

        return Evidence.of(logs, (values, owner))

    def sketch(self, values: Counts) -> Float[np.ndarray, "point value"]:
        return values.sketch()

    def statistics(self, values: Counts, atom: Int[Array, " point"], atoms: int) -> Totals:
        return values.totals(atom, atoms)

    def expected_statistics(
        self, parameters: Rates, values: Counts, shares: Float[Array, "point atom"], rounding: Rounding = None
    ) -> Totals:
        return values.expected_totals(shares)

    def pooled(self, statistics: Totals) -> Totals:
        return across.total(statistics)

    def redraw_prior(
        self,
        key: PRNGKeyArray,
        statistics: Totals,
        scalars: Scalars,
        priors: Mapping[str, Prior],
        group: int | None,
        points: Labelled,
    ) -> Scalars:
        current = self.log_marginal(statistics, scalars)

        def log_ratio(shape: Scalar) -> Scalar:
            return across.total((self.log_marginal(statistics, scalars | {"shape": shape}) - current).sum(), group)

        return scalars | {"shape": redraw(key, scalars["shape"], priors["shape"], log_ratio)}

    def draw(self, key: PRNGKeyArray, statistics: Totals, scalars: Scalars) -> Rates:
        shape, rate = _posterior(statistics, scalars)
        return Rates(log_gamma(key, shape) - jnp.log(rate))

    def mean(self, statistics: Totals, scalars: Scalars) -> Rates:
        shape, rate = _posterior(statistics, scalars)
        return Rates(jnp.log(shape / rate))

    def mode(self, statistics: Totals, scalars: Scalars) -> Rates:
        """Of the log rates, which is the rates' mean."""
        return self.mean(statistics, scalars)

    def log_prior(self, parameters: Rates, scalars: Scalars) -> Scalar:
        return (scalars["shape"] * (parameters.log_rate - jnp.exp(parameters.log_rate) / scalars["mean_rate"])).sum()

    def log_likelihood(self, parameters: Rates, statistics: Totals, rounding: Rounding = None) -> Float[Array, " atom"]:
        return (statistics.counts * parameters.log_rate - statistics.exposure * jnp.exp(parameters.log_rate)).sum(-1)

    def log_marginal(self, statistics: Totals, scalars: Scalars) -> Float[Array, " atom"]:
        _, rate = _posterior(statistics, scalars)
        shape = scalars["shape"]
        exposure = shape * jnp.log1p(statistics.exposure * scalars["mean_rate"] / shape)
        return (log_rising(shape, statistics.counts) - xlogy(statistics.counts, rate) - exposure).sum(-1)

    def affinity(self, statistics: Totals, scalars: Scalars) -> Float[Array, "atom atom"]:
        together = self.log_marginal(Totals(*(x + x[:, None] for x in statistics)), scalars)
        return relative_gain(together, self.log_marginal(statistics, scalars), statistics.exposure.max(1))


def _posterior(statistics: Totals, scalars: Scalars) -> tuple[Array, Array]:
    """The shape and the rate of each Gamma."""
    return scalars["shape"] + statistics.counts, scalars["shape"] / scalars["mean_rate"] + statistics.exposure
