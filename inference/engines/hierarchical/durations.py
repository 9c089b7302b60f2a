"""Explicit durations (Johnson and Willsky, 2013), given the labels.

A run stays with its state's chance, or else advances, and ends at advance number `shape`. So its length less 1 is
negative binomial. The shape is uniform, and the chance Beta such that the mean length is `duration` for every shape.
"""

from collections.abc import Mapping
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax.nn import logsumexp
from jax.scipy.special import gammaln
from jaxtyping import Array, Bool, Float, Int, PRNGKeyArray

from ...primitives import runs
from ...primitives.draws import choose, log_dirichlet, log_gamma, poisson
from ...primitives.scalars import Prior, Scalar, redraw
from ...primitives.scatters import segment_sum
from ...primitives.special import log_polya, log_rising
from ...primitives.uniform import uniform
from .layout import Nesting

_ADVANCES = 2.0  # the prior's pseudo-count; with so few, states may differ widely
_LEAST_STAYS = 0.01
_MOST_LOG_ODDS = 16.0  # of staying; a longer run would be lost in float32


class Durations(NamedTuple):
    shape: Int[Array, " label"]
    log_chances: Float[Array, "label 2"]  # of staying, and of advancing

    @classmethod
    def blank(cls, labels: int) -> "Durations":
        return cls(jnp.ones(labels, int), jnp.full((labels, 2), -jnp.log(2), float))


class _Runs(NamedTuple):
    """What each label's runs say of its durations."""

    number: Float[Array, "label 1"]
    stays: Float[Array, "label 1"]
    log_ways: Float[Array, "label shape"]  # in which the stays and advances can be ordered

    def pseudo_counts(self, duration: Scalar) -> tuple[Float[Array, " shape"], Float[Array, "label shape"]]:
        """The prior's for staying, and the posterior's for advancing."""
        shapes = 1 + jnp.arange(self.log_ways.shape[1])
        return jnp.maximum(duration - 1, _LEAST_STAYS) / shapes, _ADVANCES + self.number * shapes

    def log_marginal(self, duration: Scalar) -> Float[Array, "label shape"]:
        """With the chance summed out, and up to a constant."""
        prior, advances = self.pseudo_counts(duration)
        log_beta = gammaln(advances) - log_rising(prior + self.stays, advances)
        return self.log_ways + log_beta + log_rising(prior, _ADVANCES)


def redraw_durations(
    key: PRNGKeyArray,
    nesting: Nesting,
    label: Int[Array, " point"],
    durations: Durations,
    most_shape: int,
    scalars: Mapping[str, Scalar],
    priors: Mapping[str, Prior],
) -> tuple[Durations, Scalar]:
    """Each state's law, and before it their typical `duration`."""
    k_unseen, k_typical, k_shapes, k_chances = jax.random.split(key, 4)
    states = len(durations.shape)
    opens = runs.changes(label) | nesting.opens(0, 1)
    stays = runs.rank(opens).astype(float)

    # The end of a sequence cuts its last run short, so the rest of that is drawn.
    last = jnp.zeros(nesting.size(1), int).at[nesting.owner[0]].max(jnp.arange(len(label)))
    own = jax.tree.map(lambda x: x[label[last]], durations)
    unseen = _further_stays(k_unseen, stays[last], own, most_shape, nesting.real[1])
    stays += jnp.where(jnp.roll(nesting.opens(0, 1), -1), unseen[nesting.owner[0]], 0)

    closes = jnp.roll(opens, -1) & nesting.real[0]
    terms = jnp.column_stack([jnp.ones(len(stays)), stays, jnp.log1p(stays[:, None] / jnp.arange(1, most_shape))])
    count, total, log_ratios = jnp.split(segment_sum(terms, jnp.where(closes, label, states), states), [1, 2], 1)
    found = _Runs(count, total, jnp.pad(log_ratios.cumsum(1), ((0, 0), (1, 0))))

    now = logsumexp(found.log_marginal(scalars["duration"]), 1)
    typical = redraw(
        k_typical, scalars["duration"], priors["duration"], lambda x: (logsumexp(found.log_marginal(x), 1) - now).sum()
    )
    chosen = choose(uniform(k_shapes, (states,)), found.log_marginal(typical))
    prior, advances = found.pseudo_counts(typical)
    posterior = jnp.column_stack([prior[chosen] + total[:, 0], advances[jnp.arange(states), chosen]])
    return Durations(1 + chosen, log_dirichlet(k_chances, posterior)), typical


def unseen_tables(
    key: PRNGKeyArray,
    log_masses: Float[Array, "1 label"],
    elsewhere: Float[Array, "1 label"],
    moves: Float[Array, "1 label"],
) -> Float[Array, "1 label"]:
    """The draws from the shared weights that were refused, since a state cannot follow itself.

    A row's Dirichlet has the mass `elsewhere`, and lacks the state's own. Johnson and Willsky draw every refused
    move, of which there can be any number. Summed out, they leave a Poisson number of tables.
    """
    k_share, k_count = jax.random.split(key)
    log_share = log_dirichlet(k_share, jnp.stack([elsewhere, jnp.maximum(moves, 1)], -1))[..., 0]
    return poisson(k_count, jnp.where(moves > 0, -jnp.exp(log_masses) * log_share, 0))


def _further_stays(
    key: PRNGKeyArray, stays: Float[Array, " run"], laws: Durations, most_shape: int, is_real: Bool[Array, " run"]
) -> Float[Array, " run"]:
    """Draw how often each run had advanced before its last stay, and then its stays until it ends."""
    k_advances, k_rate, k_count = jax.random.split(key, 3)
    log_stay, log_advance = laws.log_chances.T
    advances = jnp.arange(most_shape)
    log_ways = log_polya(jnp.log(stays)[:, None], advances) - gammaln(advances + 1)
    log_weights = jnp.where(advances < laws.shape[:, None], log_ways + advances * log_advance[:, None], -jnp.inf)
    left = laws.shape - choose(uniform(k_advances, stays.shape), log_weights)
    log_rate = log_gamma(k_rate, left.astype(float)) + jnp.minimum(log_stay - log_advance, _MOST_LOG_ODDS)
    return poisson(k_count, jnp.where(is_real, jnp.exp(log_rate), 0))
