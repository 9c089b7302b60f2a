"""Two ways to propose how the members of a cluster divide between two anchors.

Each gives the sides, which are `given` if the move is a merge, and the log probability of proposing them.
"""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Bool, Float, Int, PRNGKeyArray

from ...families.family import Family, Scalars
from ...families.predictive import Points, Posteriors, Predictive
from ...primitives.devices import step_by_step
from ...primitives.scalars import Scalar
from ...primitives.uniform import uniform

_LAUNCH_STEPS = 4

Sides = Bool[Array, " point"]  # whether a member goes with the second anchor


class Pair(NamedTuple):
    """The clusters of two anchor points, which may be one."""

    first: Int[Array, ""]
    second: Int[Array, ""]
    members: Bool[Array, " point"]
    splitting: Bool[Array, ""]
    given: Sides


def all_at_once(key: PRNGKeyArray, family: Family, values: Any, scalars: Scalars, pair: Pair) -> tuple[Sides, Scalar]:
    """A few steps of two-cluster EM give each point an independent chance of either side."""
    point = jnp.arange(len(pair.members))

    def anchored(side: Array) -> Int[Array, " point"]:
        """0 or 1 for the members, and 2 for the rest, which add to no statistic."""
        return jnp.where(point == pair.first, 0, jnp.where(point == pair.second, 1, jnp.where(pair.members, side, 2)))

    def sharpen(_: int, carry: tuple[Array, Array]) -> tuple[Array, Array]:
        side = carry[0]
        two = family.mean(family.statistics(values, side, 2), scalars)
        relative = family.evidence(two, values, (2,)).whole().relative
        odds = jnp.log(relative + 1e-30) + jnp.log(jnp.array([(side == 0).sum(), (side == 1).sum()]))
        return anchored(odds.argmax(1)), jax.nn.log_softmax(odds)

    _, log_chances = lax.fori_loop(0, _LAUNCH_STEPS, sharpen, (anchored(2 + 0 * point), jnp.zeros((len(point), 2))))
    proposed = jnp.log(uniform(key, point.shape)) < log_chances[:, 1]
    sides = anchored(jnp.where(pair.splitting, proposed, pair.given)) == 1
    free = pair.members & (point != pair.first) & (point != pair.second)
    return sides, jnp.where(sides, log_chances[:, 1], log_chances[:, 0]).sum(where=free)


def in_sequence(
    key: PRNGKeyArray, predictive: Predictive, points: Points, opens: Bool[Array, " point"], pair: Pair
) -> tuple[Sides, Scalar]:
    """Blocks of members join a side one by one, in a random order, by how well it predicts them (Dahl, 2003).

    `opens` marks the first point of each block.
    """
    for_order, for_side = uniform(key, (2, len(opens)))
    block = jnp.cumsum(opens) - 1
    rank = jnp.where(block == block[pair.first], -2, jnp.where(block == block[pair.second], -1, for_order[block]))
    order = jnp.lexsort((block, jnp.where(pair.members, rank, 2)))
    closes = (block[order] != jnp.roll(block[order], -1)) | ~jnp.roll(pair.members[order], -1)
    in_order = jax.tree.map(lambda x: x[order], points)
    # A side is drawn by comparing its log odds with logistic noise, which infinities turn into a given side.
    is_second = jnp.where(rank < 0, rank == -1, pair.given)[order]
    is_free = rank[order] >= 0
    noise = jnp.log(for_side) - jnp.log1p(-for_side)
    noise = jnp.where(pair.splitting & is_free, noise, jnp.where(is_second, -jnp.inf, jnp.inf))
    count = pair.members.sum()
    odds = step_by_step(lambda: _log_odds(predictive, in_order, closes, noise, count))

    counted = closes & pair.members[order]
    chosen = counted & (odds > noise)
    log_proposal = jax.nn.log_sigmoid(jnp.where(chosen, odds, -odds)).sum(where=counted & is_free)
    by_block = jnp.zeros(len(opens), int).at[block[order]].max(chosen.astype(int))
    return (by_block[block] > 0) & pair.members, log_proposal


def _log_odds(
    predictive: Predictive,
    points: Points,
    closes: Bool[Array, " point"],
    noise: Float[Array, " point"],
    count: Int[Array, ""],
) -> Float[Array, " point"]:
    """At each block's last point, the log odds of the second side, given the sides that earlier blocks took."""

    def add(i: Array, carry: tuple[Posteriors, Posteriors, Array, Array, Array]) -> Any:
        before, trying, blocks, fit, odds = carry
        point = jax.tree.map(lambda x: x[i], points)
        fit += predictive.log_densities(trying, point)
        trying = predictive.changed(trying, point, 1)
        first, second = fit + jnp.log(jnp.maximum(blocks, 1))
        takes = closes[i] & (jnp.arange(2) == (second - first > noise[i]))
        before = before.unless(takes, trying)
        odds = lax.dynamic_update_index_in_dim(odds, second - first, i, 0)
        return before, trying.unless(closes[i], before), blocks + takes, jnp.where(closes[i], 0, fit), odds

    empty = predictive.empty(points, 2)
    return lax.fori_loop(0, count, add, (empty, empty, jnp.zeros(2), jnp.zeros(2), jnp.zeros(len(closes))))[-1]
