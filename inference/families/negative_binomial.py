"""Components whose values are independent counts that vary more than Poisson's.

A count is negative binomial with size dispersion x exposure, and odds rate / dispersion. Given a column's dispersion,
the prior odds ~ BetaPrime(shape, 1 + shape x dispersion / mean rate) is conjugate, and tends to that of `poisson`.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int, PRNGKeyArray

from ..primitives import across
from ..primitives.draws import log_gamma
from ..primitives.evidence import Evidence
from ..primitives.scalars import Prior, Scalar, redraw_in_turn
from ..primitives.special import log_beta, stirling_error
from .family import Cells, Family, Labelled, Owner, Rounding, Scalars, relative_gain
from .poisson import Counts, Totals

_WIDEST = 40.0  # log of a mean, to either side


class NegativeBinomials(NamedTuple):
    log_rate: Float[Array, "atom value"]
    size: Float[Array, "atom value"]  # the columns' dispersions, copied to where the likelihood can read them


@dataclass(frozen=True)
class NegativeBinomialFamily(Family):
    """Densities are relative to the same ones as Poisson's."""

    dispersions: tuple[str, ...]  # each column's scalar

    def cells(self, values: Counts) -> Cells:
        return Cells(len(self.dispersions), "values")

    def evidence(
        self,
        parameters: NegativeBinomials,
        values: Counts,
        shape: tuple[int, ...],
        owner: Owner = None,
        rounding: Rounding = None,
    ) -> Evidence:
        table = parameters.log_rate.reshape(-1, math.prod(shape), len(self.dispersions)).mT

        def logs(chunk: tuple[Counts, Owner]) -> Array:
            points = Counts(*(x[..., None] for x in chunk[0]))
            log_rate = table[0 if owner is None else chunk[1]]
            return _log_densities(points, log_rate, parameters.size[0, :, None]).sum(1).reshape(-1, *shape)

        return Evidence.of(logs, (values, owner))

    def sketch(self, values: Counts) -> Float[np.ndarray, "point value"]:
        """Here it is the counts' logarithms that have a steady variance, and a fourth root is near enough."""
        return jax.tree.map(np.sqrt, values).sketch()

    def statistics(self, values: Counts, atom: Int[Array, " point"], atoms: int) -> Totals:
        return values.totals(atom, atoms)

    def expected_statistics(
        self,
        parameters: NegativeBinomials,
        values: Counts,
        shares: Float[Array, "point atom"],
        rounding: Rounding = None,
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
        """Given a draw of the rates in use, on which a dispersion hardly depends."""
        k_rates, k_scalars = jax.random.split(key)
        log_rate = self.draw(across.on_this_device(k_rates, group), statistics, scalars).log_rate
        by_point = log_rate[points.atom]

        def terms(values: Scalars) -> tuple[Array, Array]:
            tried = scalars | values
            of_rates = self._log_priors(log_rate, tried) - log_beta(*self._prior(tried))
            of_points = _log_densities(points.values, by_point, self._dispersion(tried))
            return jnp.where(statistics.exposure > 0, of_rates, 0), of_points

        def log_ratio_to(values: Scalars) -> Callable[[Scalars], Scalar]:
            current = terms(values)

            def log_ratio(tried: Scalars) -> Scalar:
                of_rates, of_points = ((new - old).sum() for new, old in zip(terms(tried), current, strict=True))
                return across.total(of_rates, group) + across.total(of_points)

            return log_ratio

        learnable = {name: scalars[name] for name in ("shape", *self.dispersions)}
        return scalars | redraw_in_turn(k_scalars, learnable, priors, log_ratio_to)

    def draw(self, key: PRNGKeyArray, statistics: Totals, scalars: Scalars) -> NegativeBinomials:
        successes, failures = log_gamma(key, jnp.stack(self._posterior(statistics, scalars)))
        return self._with_odds(successes - failures, scalars)

    def mean(self, statistics: Totals, scalars: Scalars) -> NegativeBinomials:
        dispersion = self._dispersion(scalars)
        exposure = scalars["shape"] / scalars["mean_rate"] + statistics.exposure
        return self._with_odds(jnp.log((scalars["shape"] + statistics.counts) / (dispersion * exposure)), scalars)

    def mode(self, statistics: Totals, scalars: Scalars) -> NegativeBinomials:
        """Of the log rates."""
        successes, failures = self._posterior(statistics, scalars)
        return self._with_odds(jnp.log(successes / failures), scalars)

    def log_prior(self, parameters: NegativeBinomials, scalars: Scalars) -> Scalar:
        return self._log_priors(parameters.log_rate, scalars).sum()

    def log_likelihood(
        self, parameters: NegativeBinomials, statistics: Totals, rounding: Rounding = None
    ) -> Float[Array, " atom"]:
        log_odds = parameters.log_rate - jnp.log(parameters.size)
        return _log_chances(log_odds, statistics.counts, parameters.size * statistics.exposure).sum(-1)

    def log_marginal(self, statistics: Totals, scalars: Scalars) -> Float[Array, " atom"]:
        return (log_beta(*self._posterior(statistics, scalars)) - log_beta(*self._prior(scalars))).sum(-1)

    def affinity(self, statistics: Totals, scalars: Scalars) -> Float[Array, "atom atom"]:
        together = self.log_marginal(Totals(*(x + x[:, None] for x in statistics)), scalars)
        return relative_gain(together, self.log_marginal(statistics, scalars), statistics.exposure.max(1))

    def _dispersion(self, scalars: Scalars) -> Float[Array, " value"]:
        return jnp.stack([scalars[name] for name in self.dispersions])

    def _prior(self, scalars: Scalars) -> tuple[Scalar, Float[Array, " value"]]:
        return scalars["shape"], 1 + scalars["shape"] * self._dispersion(scalars) / scalars["mean_rate"]

    def _posterior(self, statistics: Totals, scalars: Scalars) -> tuple[Array, Array]:
        successes, failures = self._prior(scalars)
        return successes + statistics.counts, failures + self._dispersion(scalars) * statistics.exposure

    def _log_priors(self, log_rate: Float[Array, "atom value"], scalars: Scalars) -> Float[Array, "atom value"]:
        """Of the log rates, without the Beta function."""
        return _log_chances(log_rate - jnp.log(self._dispersion(scalars)), *self._prior(scalars))

    def _with_odds(self, log_odds: Float[Array, "atom value"], scalars: Scalars) -> NegativeBinomials:
        size = jnp.broadcast_to(self._dispersion(scalars), log_odds.shape)
        return NegativeBinomials(log_odds + jnp.log(size), size)


def _log_chances(log_odds: Array, successes: Array, failures: Array) -> Array:
    return successes * jax.nn.log_sigmoid(log_odds) + failures * jax.nn.log_sigmoid(-log_odds)


def _log_densities(points: Counts, log_rate: Array, dispersion: Array) -> Array:
    """As a deviance and Stirling's errors (Loader, 2000), so that large counts keep their digits."""
    count = points.count
    size = dispersion * points.exposure
    mean = jnp.exp(jnp.clip(log_rate + jnp.log(points.exposure), -_WIDEST, _WIDEST))
    at_the_count = stirling_error(count + size) - stirling_error(size) - jnp.log1p(count / size) / 2
    excess = (count - mean) / (mean + size)
    some = jnp.maximum(count, 1)
    of_successes = count * _log_ratio(mean / (mean + size), some / (some + size), -excess * size / some)
    of_failures = size * _log_ratio(count + size, mean + size, excess)
    return jnp.where(jnp.isnan(count), 0, at_the_count + of_successes + of_failures)


def _log_ratio(above: Array, below: Array, less_one: Array) -> Array:
    """`less_one` is the same ratio minus 1, worked out without cancelling."""
    return jnp.where(jnp.abs(less_one) < 0.5, jnp.log1p(less_one), jnp.log(above) - jnp.log(below))
