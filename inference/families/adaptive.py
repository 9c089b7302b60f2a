"""The level above Gaussian components: what a typical one looks like (Richardson and Green, 1997).

Each covariance is InverseWishart(degrees, degrees x typical), and typical is Wishart with mean I. Many degrees tie
the covariances, and few leave them free (Görür and Rasmussen, 2010).

Such a prior would follow a cluster of tied values down to no variance at all. So a point counts by its log density
averaged over what it may have been before rounding, which only adds the rounding's variance to every scatter.
"""

from collections.abc import Mapping
from typing import Any

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, PRNGKeyArray
from numpyro.distributions import Distribution

from ..primitives import across
from ..primitives.draws import log_gamma, normal
from ..primitives.triangular import cholesky, inverse, product
from .family import Scalars, own_name

TYPICAL = ("typical_root", "typical_variance")  # of full and of diagonal components; they travel with the scalars
_FOLLOWED = (*TYPICAL, "shrinkage", "lag_shrinkage")


def is_adaptive(scalars: Mapping[str, Any]) -> bool:
    return "typical_degrees" in scalars


def starting_scalars(scalars: Scalars, priors: Mapping[str, Any], is_diagonal: bool) -> Scalars:
    """Small, free components. From wide or tied ones, the search would see no clusters to adapt to."""
    size = len(scalars["rounding"])
    share = 0.01 if size == 1 else 0.05  # a line has room only for narrow clusters
    found = {"typical_variance": jnp.full(size, share)} if is_diagonal else {"typical_root": share**0.5 * jnp.eye(size)}
    if isinstance(prior := priors["degrees"], Distribution):
        few = jnp.maximum(1.05 * getattr(prior.support, "lower_bound", 0), 3 if is_diagonal else 2 * size + 1)
        found["degrees"] = jnp.minimum(scalars["degrees"], few)
    return jax.tree.map(lambda x: x.astype(float), found)


def followed_in_search(scalars: Mapping[str, Any]) -> list[str]:
    """The search holds the other hyperparameters, but cannot tell clusters apart under a prior of the wrong scale."""

    def sets_the_scale(name: str) -> bool:
        own = own_name(name)
        is_learnt = f"{name.removesuffix(own)}typical_degrees" in scalars
        return own.startswith("dispersion") or (is_learnt and own in _FOLLOWED)

    return list(filter(sets_the_scale, scalars))


def redraw_typical_root(
    key: PRNGKeyArray,
    roots: Float[Array, "atom value value"],
    is_used: Bool[Array, " atom"],
    scalars: Scalars,
    group: int | None,
) -> Float[Array, "value value"]:
    """A Wishart draw given the covariances in use. Their `roots` are in units of the present one, to keep digits."""
    k_squares, k_lower = jax.random.split(key)
    before = scalars["typical_root"]
    relative = jnp.where(is_used[:, None, None], inverse(roots), 0)
    count, precision = across.total((is_used.sum(), product(relative.mT, relative).sum(0)), group)
    degrees = scalars["typical_degrees"] + count * scalars["degrees"]
    rate = scalars["typical_degrees"] * product(before.T, before) + scalars["degrees"] * precision
    rate *= 1 + 1e-6 * jnp.eye(len(rate))  # covers rounding
    # Factored from its last row up, the rate gives a lower triangular root of its inverse.
    scale_root = inverse(jnp.flip(cholesky(jnp.flip(rate))).T)
    squares = 2 * jnp.exp(log_gamma(k_squares, (degrees - jnp.arange(len(rate))) / 2))
    bartlett = jnp.tril(normal(k_lower, rate.shape), -1) + jnp.sqrt(squares) * jnp.eye(len(rate))
    return product(product(before, scale_root), bartlett)


def redraw_typical_variance(
    key: PRNGKeyArray,
    variances: Float[Array, "atom value"],
    is_used: Bool[Array, "atom value"],
    scalars: Scalars,
    group: int | None,
) -> Float[Array, " value"]:
    count, precision = across.total((is_used.sum(0), (1 / variances).sum(0, where=is_used)), group)
    degrees = scalars["typical_degrees"] + count * scalars["degrees"]
    rate = scalars["typical_degrees"] + scalars["degrees"] * precision
    return 2 * jnp.exp(log_gamma(key, degrees / 2)) / rate
