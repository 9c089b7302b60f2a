"""How good a set of labels is, for the search in warm-up.

The score is that of Cheeseman and Stutz (1996): the data's density at the labels' mean parameters, with the labels
summed out, less the Occam factor of the labelled data. Unlike the labels' own probability, it does not punish overlap.
"""

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

from ...driver.compiling import compiled
from ...families.family import rounding_of
from ...families.words import overlap
from ...primitives.scatters import add_at
from ...primitives.special import log_polya, log_rising
from .layout import Data
from .state import Mixture, MixtureState, Parameters
from .structure import named


@compiled(0, 3, calls=1000)
def cheeseman_stutz(
    mixture: Mixture, data: Data, state: MixtureState, fixed: bool
) -> tuple[Parameters, Float[Array, " term"]]:
    """Mean parameters, and the score in terms for the caller to sum in float64."""
    scalars, weights, components = state.parameters
    weights = dict(weights)
    terms = []
    for level, rows in mixture.rows(data).items():
        counts = rows.rough_counts(state.labels)
        level_weights = weights[level]
        even = scalars[named("concentration", level)] / rows.layer.size  # sticks, whatever their order
        if level_weights.log_shared is not None:
            level_weights = level_weights._replace(
                log_shared=jax.nn.log_softmax(jnp.log(rows.pooled(jnp.minimum(counts, 1)) + even))
            )
        log_pseudo = (
            jnp.full(rows.layer.size, jnp.log(even))
            if level_weights.are_sticks
            else rows.log_pseudo_counts(level_weights, scalars)
        )
        log_rows = jax.nn.log_softmax(jnp.logaddexp(log_pseudo, jnp.log(counts)))
        cells = log_polya(log_pseudo, counts) - counts * log_rows
        terms.append((cells.sum(-1) - log_rising(jnp.exp(log_pseudo).sum(-1), counts.sum(-1))).ravel())
        weights[level] = level_weights._replace(log_rows=log_rows)
    if not fixed:
        family = mixture.family
        statistics = mixture.statistics(data, state)
        components = family.mean(statistics, scalars)
        fitted = family.log_likelihood(components, statistics, rounding_of(scalars))
        terms.append(family.log_marginal(statistics, scalars) - fitted)
    parameters = Parameters(scalars, weights, components)
    return parameters, jnp.concatenate([*terms, mixture.label_posterior(data, parameters).log_evidence()])


@compiled(0, 3)
def mean_parameters(mixture: Mixture, data: Data, state: MixtureState, fixed: bool) -> Parameters:
    """Those of `cheeseman_stutz`, from a shorter program."""
    return cheeseman_stutz.__wrapped__(mixture, data, state, fixed)[0]


@compiled(0, 3, calls=200)
def affinity(mixture: Mixture, data: Data, state: MixtureState, level: int) -> Float[Array, "label label"]:
    """Which labels of a level are most alike: in what they hold, and in where they are used."""
    structure = mixture.structure
    rows = mixture.rows(data)
    size = structure.layers[level].size
    if level == 0:
        alike = mixture.family.affinity(mixture.statistics(data, state), state.parameters.scalars)
    else:
        user = max(m for m in rows if level in structure.layers[m].sharing.clusters)
        alike = overlap(
            jnp.moveaxis(rows[user].rough_counts(state.labels), structure.root - level, 0).reshape(size, -1)
        )
    if structure.layers[level].dynamics:
        label = state.labels[level]
        moved = (label != jnp.roll(label, 1)) & ~data.nesting.restarts(structure, state.labels, level)
        switches = add_at(jnp.zeros((size, size)), (jnp.roll(label, 1), label), moved)
        total = jnp.sqrt(1 + (switches + switches.T).sum(0))
        return alike + (switches + switches.T) / total / total[:, None]
    return alike + overlap(rows[level].rough_counts(state.labels).reshape(-1, size).T)
