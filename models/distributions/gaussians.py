"""The priors on Gaussian components, as programs that give the means, the slopes and the roots; and their t points."""

from collections.abc import Callable
from typing import Any

import jax.numpy as jnp
import numpyro
import numpyro.distributions as dist
from jax.scipy.special import gammaln
from jaxtyping import Array, ArrayLike, Bool, Float, PRNGKeyArray


def conjugate_prior(
    hyper: Callable[[str], Array],
    count: int,
    size: int,
    diagonal: bool,
    is_adaptive: bool,
    order: int = 0,
    covariates: int = 0,
) -> tuple[Array, Array, Array]:
    degrees = hyper("degrees")
    if is_adaptive:
        scale = degrees * _typical(hyper("typical_degrees"), size, diagonal)
    else:
        spread = hyper("spread") * (1 if diagonal else jnp.eye(size))
        scale = spread * jnp.maximum(degrees - (1 if diagonal else size) - 1, 1)
    if diagonal:
        variance = dist.InverseGamma(degrees / 2, scale / 2).expand((count, size))
        root = jnp.sqrt(numpyro.sample("variance", variance.to_event(2)))[..., None] * jnp.eye(size)
    else:
        precision = dist.Wishart(degrees, rate_matrix=scale).expand((count,))
        root = jnp.linalg.cholesky(jnp.linalg.inv(numpyro.sample("precision", precision.to_event(1))))

    def normal(name: str, shrinkage: Array, *columns: int) -> Array:
        prior = dist.MultivariateNormal(jnp.zeros(size), scale_tril=root / shrinkage**0.5)
        return jnp.asarray(numpyro.sample(name, prior.expand((*columns, count)).to_event(1 + len(columns))))

    shrinkage = hyper("shrinkage")
    mean = normal("mean", shrinkage)
    if covariates:
        return mean, jnp.moveaxis(normal("slopes", shrinkage, covariates), 0, -1), root
    if not order:
        return mean, jnp.zeros((count, size, 0)), root
    return mean, jnp.moveaxis(normal("slopes", hyper("lag_shrinkage"), order * size), 0, -1), root


def _typical(degrees: Array, size: int, diagonal: bool) -> Array:
    """The variances or the covariance of a typical component."""
    if diagonal:
        prior = dist.Gamma(degrees / 2, degrees / 2).expand((size,)).to_event(1)
        return jnp.asarray(numpyro.sample("typical_variance", prior))
    root = jnp.asarray(numpyro.sample("typical_root", dist.WishartCholesky(degrees, jnp.eye(size) / degrees)))
    return root @ root.T


def separate_priors(means: Any, deviations: Any, lkj: Any, count: int, size: int) -> tuple[Array, Array, Array]:
    mean, deviation = (
        jnp.asarray(numpyro.sample(name, prior.expand((count, size)).to_event(2)))
        for name, prior in (("mean", means), ("deviation", deviations))
    )
    correlation: Any = jnp.eye(size)
    if lkj is not None and size > 1:
        correlation = numpyro.sample("correlation", dist.LKJCholesky(size, lkj).expand((count,)).to_event(1))
    return mean, jnp.zeros((count, size, 0)), deviation[..., None] * correlation


class StudentPoints(dist.Distribution):
    """Multivariate t points, each with its own parameters. Values that are not `seen` are integrated out.

    Rounding adds its `cost` to a point's squared distance, as it does for a Gaussian.
    """

    pytree_data_fields = ("df", "location", "root", "seen", "cost")
    support = dist.constraints.independent(dist.constraints.real, 2)

    def __init__(
        self,
        df: Float[Array, ""],
        location: Float[Array, "point value"],
        root: Float[Array, "point value value"],
        seen: Bool[ArrayLike, "point value"],
        cost: Float[Array, " point"],
    ) -> None:
        self.df = df
        self.location = location
        self.root = root
        self.seen = jnp.asarray(seen)
        self.cost = cost
        super().__init__((), location.shape)

    def sample(self, key: PRNGKeyArray, sample_shape: tuple[int, ...] = ()) -> Float[Array, "... point value"]:
        df = jnp.full(len(self.location), self.df)  # or NumPyro would give all points one precision
        return dist.MultivariateStudentT(df, self.location, self.root).sample(key, sample_shape)

    def log_prob(self, value: Float[Array, "point value"]) -> Float[Array, ""]:
        both = self.seen[:, None] & self.seen[..., None]
        scale = jnp.where(both, self.root @ self.root.mT, jnp.eye(value.shape[1]))
        offset = jnp.where(self.seen, value - self.location, 0)
        squares = (offset * jnp.linalg.solve(scale, offset[..., None])[..., 0]).sum(1) + self.cost
        size = self.seen.sum(1)
        gammas = gammaln((self.df + size) / 2) - gammaln(self.df / 2)
        volume = size * jnp.log(self.df * jnp.pi) + jnp.linalg.slogdet(scale)[1]
        return (gammas - volume / 2 - (self.df + size) / 2 * jnp.log1p(squares / self.df)).sum(where=size > 0)
