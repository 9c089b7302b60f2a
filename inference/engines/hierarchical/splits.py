"""An exact split-merge move on the datapoints' clusters, after Jain and Neal (2004).

An empty component is a draw from the prior, which in many dimensions fits nothing, so Gibbs sampling alone bears no
clusters. Here rows of weights and components are summed out. `allocation` proposes the split, and `new_labels` says
where the new cluster goes among the weights.
"""

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Bool, Float, Int, PRNGKeyArray

from ...families import words
from ...families.predictive import Points, Predictive
from ...primitives.scalars import Scalar
from ...primitives.uniform import uniform
from . import allocation
from .layout import Data
from .new_labels import Change, way_for
from .state import Mixture, MixtureState

_CUT = 0.05  # the chance that a chain's run is cut between two points


def split_or_merge(
    key: PRNGKeyArray,
    mixture: Mixture,
    data: Data,
    state: MixtureState,
    sequential: tuple[Predictive, Points] | None = None,
) -> MixtureState:
    """Split the cluster of two random points if they share one, else merge the second's into the first's."""
    k_choices, k_cuts, k_sides, k_weights = jax.random.split(key, 4)
    for_first, for_second, for_test = uniform(k_choices, (3,))
    family = mixture.family
    scalars, weights, _ = state.parameters
    labels = state.labels[0]
    values = data.values if state.completed is None else state.completed
    is_chain = bool(mixture.structure.chains)

    # Where the clusters above own these, both anchors are under one of them.
    context = mixture.cluster(data, state.labels, 0) // mixture.structure.layers[0].size
    counted = data.nesting.real[0] if is_chain else data.observed
    first = _one_of(counted, for_first)
    counted &= context == context[first]
    second = _one_of(counted, for_second)
    members = counted & ((labels == labels[first]) | (labels == labels[second]))
    splitting = labels[first] == labels[second]
    pair = allocation.Pair(first, second, members, splitting, members & (labels != labels[first]))

    way = way_for(mixture, data, state, counted, context[first])
    k_label, k_place = jax.random.split(k_weights)
    other = jnp.where(splitting, way.spare_label(k_label), labels[second])
    of_pair = words.among(scalars, jnp.array([labels[first], other]))

    # A chain's points move in blocks: its runs, cut at random places (Swendsen and Wang, 1987).
    follows = members & jnp.roll(members, 1) & ~data.nesting.restarts(mixture.structure, state.labels, 0) & is_chain
    opens = ~follows | (labels != jnp.roll(labels, 1)) | (uniform(k_cuts, labels.shape) < _CUT)
    if sequential is None:
        sides, log_proposal = allocation.all_at_once(k_sides, family, values, of_pair, pair)
    else:
        sides, log_proposal = allocation.in_sequence(k_sides, *sequential, opens, pair)
    log_proposal += (follows & (sides != jnp.roll(sides, 1))).sum() * jnp.log(_CUT)

    def log_marginal(sides: Bool[Array, " point"]) -> Scalar:
        return family.log_marginal(family.statistics(values, jnp.where(members, sides, 2), 2), of_pair).sum()

    apart, together = lax.map(log_marginal, jnp.stack([sides, jnp.zeros_like(sides)]))
    merged = jnp.where(members, labels[first], labels)
    change = Change(merged, jnp.where(sides, other, merged), labels[first], other, splitting)
    prior_odds, proposed_weights = way.proposed(k_place, change)
    log_odds = apart - together + prior_odds - log_proposal

    block = jnp.cumsum(opens)
    accepted = (block[first] != block[second]) & (jnp.log(for_test) < jnp.where(splitting, log_odds, -log_odds))
    proposed = jnp.where(splitting, change.split, change.merged), proposed_weights
    labels, rows = jax.tree.map(lambda new, old: jnp.where(accepted, new, old), proposed, (labels, weights[0]))
    parameters = state.parameters._replace(weights=weights | {0: rows})
    return state._replace(parameters=parameters, labels=(labels, *state.labels[1:]))


def _one_of(counted: Bool[Array, " point"], quantile: Float[Array, ""]) -> Int[Array, ""]:
    return (jnp.cumsum(counted) < quantile * counted.sum()).sum()
