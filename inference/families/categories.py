"""Components whose values are independent categories. Each column's chances ~ Dirichlet(concentration x base)."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.nn import logsumexp
from jaxtyping import Array, Float, Int, PRNGKeyArray

from ..primitives import across
from ..primitives.draws import log_gamma
from ..primitives.evidence import Evidence, tally
from ..primitives.scalars import Prior, Scalar, redraw
from ..primitives.scatters import segment_sum
from ..primitives.special import LOG_ZERO, log_rising
from .family import Cells, Family, Labelled, Owner, Rounding, Scalars, relative_gain

Codes = Int[Array, "point column"]  # a gap has the code after the widest column's last
Tallies = Float[Array, "atom column category"]


class Chances(NamedTuple):
    log_chances: Float[Array, "atom column category"]


@dataclass(frozen=True)
class CategoryFamily(Family):
    """All columns have room for the widest one's categories. The scalar `category_base` is 0 where one lacks them."""

    width: int

    def cells(self, values: Codes) -> Cells:
        return Cells(values.shape[1] * self.width, "columns x categories", are_gathered=False)

    def evidence(
        self, parameters: Chances, values: Codes, shape: tuple[int, ...], owner: Owner = None, rounding: Rounding = None
    ) -> Evidence:
        columns = values.shape[1]
        with_gaps = jnp.pad(parameters.log_chances, ((0, 0), (0, 0), (0, 1)))
        table = jnp.moveaxis(with_gaps.reshape(-1, math.prod(shape), columns, self.width + 1), 1, -1)

        def logs(chunk: tuple[Codes, Owner]) -> Array:
            own = 0 if chunk[1] is None else chunk[1][:, None]
            return table[own, jnp.arange(columns), chunk[0]].sum(1).reshape(-1, *shape)

        return Evidence.of(logs, (values, owner))

    def sketch(self, values: Codes) -> Float[np.ndarray, "point feature"]:
        indicators = np.vstack([np.eye(self.width), np.full(self.width, np.nan)]).astype(np.float32)[values]
        return indicators[:, (indicators == 1).any(0)]

    def statistics(self, values: Codes, atom: Int[Array, " point"], atoms: int) -> Tallies:
        cells = jnp.broadcast_arrays(atom[:, None], jnp.arange(values.shape[1]), values)
        counted = (values < self.width) & (atom < atoms)[:, None]
        return tally((atoms, values.shape[1], self.width), tuple(x.ravel() for x in cells), counted.ravel())

    def expected_statistics(
        self, parameters: Chances, values: Codes, shares: Float[Array, "point atom"], rounding: Rounding = None
    ) -> Tallies:
        return jnp.moveaxis(lax.map(lambda codes: segment_sum(shares, codes, self.width), values.T), -1, 0)

    def pooled(self, statistics: Tallies) -> Tallies:
        return across.total(statistics)

    def redraw_prior(
        self,
        key: PRNGKeyArray,
        statistics: Tallies,
        scalars: Scalars,
        priors: Mapping[str, Prior],
        group: int | None,
        points: Labelled,
    ) -> Scalars:
        name = "component_concentration"
        current = self.log_marginal(statistics, scalars)

        def log_ratio(tried: Scalar) -> Scalar:
            return across.total((self.log_marginal(statistics, scalars | {name: tried}) - current).sum(), group)

        return scalars | {name: redraw(key, scalars[name], priors[name], log_ratio)}

    def draw(self, key: PRNGKeyArray, statistics: Tallies, scalars: Scalars) -> Chances:
        return _normalised(log_gamma(key, statistics + _pseudo_counts(scalars)))

    def mean(self, statistics: Tallies, scalars: Scalars) -> Chances:
        return _normalised(jnp.maximum(jnp.log(statistics + _pseudo_counts(scalars)), LOG_ZERO))

    def mode(self, statistics: Tallies, scalars: Scalars) -> Chances:
        """Of the logits, which is the chances' mean."""
        return self.mean(statistics, scalars)

    def log_prior(self, parameters: Chances, scalars: Scalars) -> Scalar:
        return (_pseudo_counts(scalars) * parameters.log_chances).sum()

    def log_likelihood(
        self, parameters: Chances, statistics: Tallies, rounding: Rounding = None
    ) -> Float[Array, " atom"]:
        return (statistics * parameters.log_chances).sum((-2, -1))

    def log_marginal(self, statistics: Tallies, scalars: Scalars) -> Float[Array, " atom"]:
        pseudo = _pseudo_counts(scalars)
        cells = jnp.where(pseudo > 0, log_rising(pseudo, statistics), 0)
        return (cells.sum(-1) - log_rising(pseudo.sum(-1), statistics.sum(-1))).sum(-1)

    def affinity(self, statistics: Tallies, scalars: Scalars) -> Float[Array, "atom atom"]:
        together = lax.map(lambda one: self.log_marginal(one + statistics, scalars), statistics)
        return relative_gain(together, self.log_marginal(statistics, scalars), statistics.sum(-1).max(-1))


def _pseudo_counts(scalars: Scalars) -> Float[Array, "column category"]:
    return scalars["component_concentration"] * scalars["category_base"]


def _normalised(logs: Float[Array, "atom column category"]) -> Chances:
    return Chances(logs - logsumexp(logs, -1, keepdims=True))
