"""Gaussian clusters with their parameters summed out, which take and give up one point at a time.

The next point of a cluster is then Student's t, and each change is of rank one. Rounding would add a term of full
rank, so the points get noise of its size instead. That makes these densities proposals, which a caller must correct.
"""

from typing import Any, NamedTuple, Self

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Bool, Float, Int, PRNGKeyArray

from ..primitives.draws import normal
from ..primitives.special import log_rising
from ..primitives.triangular import inverse, product
from .diagonal import Diagonal, prior_scale
from .family import Family, Scalars
from .gaussian import Regression, scale_of, slope_shrinkage


class Points(NamedTuple):
    """Blocks are independent. A full covariance has one, and a diagonal one has a block for each value."""

    columns: Float[Array, "*point block column"]  # in units in which the prior's scale is 1, the lags first
    is_seen: Bool[Array, "*point block"]


class Posteriors(NamedTuple):
    """Clusters are the last axis, which a CPU's vector instructions serve."""

    size: Float[Array, "block cluster"]
    mean: Float[Array, "block column cluster"]
    precision: Float[Array, "block column column cluster"]  # the inverse of the posterior's scale
    lag_precision: Float[Array, "block lag lag cluster"]  # and of its lags' part
    log_width: Float[Array, "block cluster"]  # half the log determinant of the values' scale
    log_gammas: Float[Array, "block cluster"]

    def of(self, cluster: Int[Array, ""]) -> Self:
        return jax.tree.map(lambda x: lax.dynamic_slice_in_dim(x, cluster, 1, -1), self)

    def having(self, cluster: Int[Array, ""], one: Self) -> Self:
        return jax.tree.map(lambda x, new: lax.dynamic_update_slice_in_dim(x, new, cluster, -1), self, one)

    def unless(self, condition: Array, other: Self) -> Self:
        return jax.tree.map(lambda ours, theirs: jnp.where(condition, theirs, ours), self, other)


class Predictive(NamedTuple):
    lags: int
    degrees: Float[Array, ""]
    shrinkage: Float[Array, ""]

    def empty(self, points: Points, clusters: int) -> Posteriors:
        blocks, columns = points.columns.shape[-2:]
        nothing = jnp.zeros((blocks, clusters))
        identity = jnp.broadcast_to(jnp.eye(columns)[..., None], (blocks, columns, columns, clusters))
        lag_identity = identity[:, : self.lags, : self.lags]
        return Posteriors(
            nothing, 0 * identity[:, 0], identity, lag_identity, nothing, self._log_gammas(nothing, columns)
        )

    def log_densities(self, posteriors: Posteriors, point: Points) -> Float[Array, " cluster"]:
        """Up to a constant of the point's own."""
        offset = point.columns[..., None] - posteriors.mean
        weight = self.shrinkage + posteriors.size
        trust = weight / (weight + 1)
        whole = _solved(posteriors.precision, offset, trust)[1]
        lagged = _solved(posteriors.lag_precision, offset[:, : self.lags], trust)[1]
        size = offset.shape[1] - self.lags
        found = posteriors.log_gammas - posteriors.log_width + size / 2 * (jnp.log(trust) - jnp.log(lagged))
        found -= (self.degrees + posteriors.size + 1) / 2 * jnp.log(whole / lagged)
        return jnp.where(point.is_seen[:, None], found, 0).sum(0)

    def changed(self, posteriors: Posteriors, point: Points, by: int) -> Posteriors:
        """Each cluster with the point added, or with `by=-1` taken out."""
        offset = point.columns[..., None] - posteriors.mean
        count = posteriors.size + by
        share = by * (self.shrinkage + posteriors.size) / (self.shrinkage + count)

        def updated(precision: Array, offset: Array) -> tuple[Array, Array]:
            """By Sherman and Morrison's formula."""
            solved, growth = _solved(precision, offset, share)
            return precision - (share / growth)[:, None, None] * solved[:, None] * solved[:, :, None], growth

        precision, whole = updated(posteriors.precision, offset)
        lag_precision, lagged = updated(posteriors.lag_precision, offset[:, : self.lags])
        mean = posteriors.mean + by * offset / (self.shrinkage + count)[:, None]
        log_width = posteriors.log_width + jnp.log(whole / lagged) / 2
        found = Posteriors(count, mean, precision, lag_precision, log_width, self._log_gammas(count, offset.shape[1]))
        if by < 0:  # taking out the last point would leave no digits
            found = _by_block(count == 0, self.empty(point, count.shape[1]), found)
        return _by_block(point.is_seen[:, None], found, posteriors)

    def _log_gammas(self, count: Float[Array, "block cluster"], columns: int) -> Float[Array, "block cluster"]:
        size = columns - self.lags
        return log_rising((self.degrees + count + 1 - size) / 2, size / 2)


def has_predictive(family: Family) -> bool:
    return isinstance(family, Regression | Diagonal)


def one_at_a_time(key: PRNGKeyArray, family: Any, values: Any, scalars: Scalars) -> tuple[Predictive, Points]:
    """For values whose gaps have been drawn, if the family needs that."""
    lags = getattr(family, "lags", 0)
    lagged, emitted = jnp.split(values if isinstance(family, Diagonal) else values.joint, [lags], axis=1)
    if "rounding" in scalars:
        emitted += jnp.sqrt(scalars["rounding"]) * normal(key, emitted.shape)
    if isinstance(family, Diagonal):
        scaled = emitted / jnp.sqrt(prior_scale(scalars))
        points = Points(jnp.nan_to_num(scaled)[..., None], ~jnp.isnan(values))
    else:
        if "typical_root" in scalars:
            emitted = product(emitted, inverse(scalars["typical_root"]).T)
        emitted /= jnp.sqrt(scale_of(scalars, emitted.shape[1]))
        lagged /= jnp.sqrt(slope_shrinkage(scalars))
        points = Points(jnp.concatenate([lagged, emitted], 1)[:, None], values.present[:, None])
    return Predictive(lags, scalars["degrees"], scalars["shrinkage"]), points


def _solved(precision: Array, offset: Array, share: Array) -> tuple[Array, Float[Array, "block cluster"]]:
    """precision x offset, and the factor by which that share of the offset's square grows the determinant."""
    solved = (precision * offset[:, :, None]).sum(1)
    return solved, jnp.maximum(1 + share * jnp.maximum((solved * offset).sum(1), 0), 1e-7)


def _by_block(condition: Bool[Array, "block #cluster"], ours: Posteriors, theirs: Posteriors) -> Posteriors:
    def chosen(one: Array, other: Array) -> Array:
        return jnp.where(jnp.expand_dims(condition, range(1, one.ndim - 1)), one, other)

    return jax.tree.map(chosen, ours, theirs)
