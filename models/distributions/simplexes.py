"""Distributions over simplexes, and over the words that come from them.

Sparse simplexes underflow in float32, so these hold them as logs. Their densities are those of the simplex.
"""

import math
from collections.abc import Callable

import jax
import jax.numpy as jnp
import numpyro
from jax import lax
from jax.scipy.special import betaln, gammaln
from jaxtyping import Array, Float, Int, PRNGKeyArray
from numpyro.distributions import Distribution, constraints

from stickzoo.inference import Prior


def hyperparameter(name: str, prior: Prior, shape: tuple[int, ...] = ()) -> Float[Array, "..."]:
    """A site if the prior is a distribution, else the fixed number."""
    if not isinstance(prior, Distribution):
        return jnp.full(shape or jnp.shape(prior), prior)
    return jnp.asarray(numpyro.sample(name, prior.expand(shape).to_event(len(shape))))


class LogDirichlet(Distribution):
    pytree_data_fields = ("concentration",)
    support = constraints.real_vector

    def __init__(self, concentration: Float[Array, "*rows k"]) -> None:
        self.concentration = concentration
        super().__init__(concentration.shape[:-1], concentration.shape[-1:])

    def sample(self, key: PRNGKeyArray, sample_shape: tuple[int, ...] = ()) -> Float[Array, "... k"]:
        return jax.nn.log_softmax(jax.random.loggamma(key, self.concentration, self.shape(sample_shape)))

    def log_prob(self, value: Float[Array, "... k"]) -> Float[Array, "..."]:
        a = self.concentration
        return ((a - 1) * value - gammaln(a)).sum(-1) + gammaln(a.sum(-1))


class LogSticks(Distribution):
    """Truncated stick-breaking: weight k takes a Beta(taken_k, left_k) share of the rest; the last takes all."""

    pytree_data_fields = ("taken", "left")
    support = constraints.real_vector

    def __init__(self, taken: Float[Array, "*rows stick"], left: Float[Array, "*rows stick"]) -> None:
        self.taken, self.left = jnp.broadcast_arrays(taken, left)
        super().__init__(self.taken.shape[:-1], (self.taken.shape[-1] + 1,))

    def sample(self, key: PRNGKeyArray, sample_shape: tuple[int, ...] = ()) -> Float[Array, "... k"]:
        sides = jnp.stack([self.taken, self.left], -1)
        shares = jax.nn.log_softmax(jax.random.loggamma(key, sides, (*sample_shape, *sides.shape)))
        whole = jnp.zeros((*shares.shape[:-2], 1))
        remaining = jnp.concatenate([whole, jnp.cumsum(shares[..., 1], -1)], -1)
        return remaining + jnp.concatenate([shares[..., 0], whole], -1)

    def log_prob(self, value: Float[Array, "... k"]) -> Float[Array, "..."]:
        remaining = lax.cumlogsumexp(value, value.ndim - 1, reverse=True)
        before = remaining[..., :-1]
        betas = (self.taken - 1) * (value[..., :-1] - before) + (self.left - 1) * (remaining[..., 1:] - before)
        return (betas - betaln(self.taken, self.left) - before).sum(-1)


class PolyaUrns(Distribution):
    """Words of clusters whose own distributions, each Dirichlet(concentration x a base), are summed out.

    A token copies an earlier token of its cluster, or with weight `concentration` draws from the cluster's base.
    """

    pytree_data_fields = ("concentration", "log_bases", "base", "cluster")
    support = constraints.independent(constraints.nonnegative_integer, 1)

    def __init__(
        self,
        concentration: Float[Array, ""],
        log_bases: Float[Array, "base word"],
        base: Int[Array, " token"],
        cluster: Int[Array, " token"],
    ) -> None:
        self.concentration = concentration
        self.log_bases = jnp.asarray(log_bases)
        self.base = jnp.asarray(base)
        self.cluster = jnp.asarray(cluster)
        super().__init__((), cluster.shape)

    def sample(self, key: PRNGKeyArray, sample_shape: tuple[int, ...] = ()) -> Int[Array, "... token"]:
        return draw_each(self._draw, key, sample_shape)

    def _draw(self, key: PRNGKeyArray) -> Int[Array, " token"]:
        for_word, for_copy, for_source = jax.random.uniform(key, (3, *self.event_shape))
        cumulative = jnp.cumsum(jnp.exp(self.log_bases), -1)
        from_each = jax.vmap(lambda row: jnp.searchsorted(row[:-1], for_word * row[-1], side="right"))(cumulative)
        token = jnp.arange(len(for_word))
        order = jnp.argsort(self.cluster, stable=True)
        first = jnp.searchsorted(self.cluster[order], self.cluster[order])
        copies = for_copy * (self.concentration + token - first) < token - first
        source = jnp.where(copies, first + (for_source * (token - first)).astype(int), token)
        source = lax.fori_loop(0, len(token).bit_length(), lambda _, s: s[s], source)  # follow copies of copies
        return from_each[self.base, token][order][source][jnp.argsort(order)]

    def log_prob(self, value: Int[Array, " token"]) -> Float[Array, ""]:
        order = jnp.lexsort((value, self.cluster))
        cluster = self.cluster[order]
        word = jnp.asarray(value)[order]
        token = jnp.arange(len(order))
        cell = jnp.cumsum((jnp.diff(cluster, prepend=-1) != 0) | (jnp.diff(word, prepend=-1) != 0))
        alike = token - jnp.searchsorted(cell, cell)
        earlier = token - jnp.searchsorted(cluster, cluster)
        fresh = jnp.log(self.concentration) + self.log_bases[self.base[order], word]
        return (jnp.logaddexp(fresh, jnp.log(alike)) - jnp.log(self.concentration + earlier)).sum()


def draw_each(draw: Callable[[PRNGKeyArray], Array], key: PRNGKeyArray, sample_shape: tuple[int, ...]) -> Array:
    """Repeat a single draw over `sample_shape`."""
    drawn = jax.vmap(draw)(jax.random.split(key, math.prod(sample_shape)))
    return drawn.reshape(*sample_shape, *drawn.shape[1:])
