"""What a split or a merge does to the weights of the datapoints' labels: finite ones, sticks, or shared sticks.

Under sticks, a split takes the label of the last stick, which must be empty, and moves it up to a place that suits
its size. A merge moves the emptied label to the end. Sticks are not exchangeable, so any other empty one would seldom
be accepted.
"""

from dataclasses import dataclass
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax.nn import logsumexp
from jaxtyping import Array, Bool, Float, Int, PRNGKeyArray

from ...primitives import sticks
from ...primitives.draws import choose, log_gamma
from ...primitives.evidence import tally
from ...primitives.scalars import Scalar
from ...primitives.special import log_polya, log_rising
from ...primitives.uniform import uniform
from .layout import Data
from .state import Mixture, MixtureState
from .structure import Sharing, Structure
from .weights import Rows, Weights

Order = Int[Array, " stick"]


class Change(NamedTuple):
    """The two states between which a move goes. In the merged one, `other` is empty."""

    merged: Int[Array, " point"]
    split: Int[Array, " point"]
    kept: Int[Array, ""]
    other: Int[Array, ""]
    splitting: Bool[Array, ""]


class Proposal(NamedTuple):
    log_odds: Scalar  # of the split state: the labels' and the weights' prior, over the proposals of the weights
    weights: Weights  # of the state that is proposed; its rows are summed out


@dataclass(frozen=True, eq=False)
class WeightedLabels:
    """The labels that a move may change, with their weights."""

    rows: Rows
    state: MixtureState
    counted: Bool[Array, " point"]
    context: Int[Array, ""]  # among the rows of sticks

    @property
    def weights(self) -> Weights:
        return self.state.parameters.weights[0]

    @property
    def law(self) -> sticks.Law:
        return self.rows.law(self.state.parameters.scalars)

    @property
    def order(self) -> Order:
        assert self.weights.order is not None
        return self.weights.order.reshape(-1, self.rows.layer.size)[self.context]

    def sizes(self, labels: Int[Array, " point"]) -> Float[Array, " label"]:
        return tally((self.rows.layer.size,), (labels,), self.counted)

    def ordered(self, order: Order) -> Weights:
        assert self.weights.order is not None
        orders = self.weights.order.reshape(-1, len(order))
        orders = jnp.where((jnp.arange(len(orders)) == self.context)[:, None], order, orders)
        return self.weights._replace(order=orders.reshape(self.weights.order.shape))


@dataclass(frozen=True, eq=False)
class Finite:
    """The new cluster takes any empty label."""

    now: WeightedLabels

    def spare_label(self, key: PRNGKeyArray) -> Int[Array, ""]:
        return choose(uniform(key), jnp.where(self.now.sizes(self.now.state.labels[0]) == 0, 0.0, -jnp.inf))

    def proposed(self, key: PRNGKeyArray, change: Change) -> Proposal:
        now = self.now
        merged, split = now.sizes(change.merged), now.sizes(change.split)
        log_pseudo = now.rows.log_pseudo_counts(now.weights, now.state.parameters.scalars)
        log_odds = (log_polya(log_pseudo, split) - log_polya(log_pseudo, merged)).sum()
        return Proposal(log_odds + jnp.log((merged == 0).sum()), now.weights)


@dataclass(frozen=True, eq=False)
class Sticks:
    """The rows are the sticks, so those are summed out too."""

    now: WeightedLabels

    def spare_label(self, key: PRNGKeyArray) -> Int[Array, ""]:
        return self.now.order[-1]

    def proposed(self, key: PRNGKeyArray, change: Change) -> Proposal:
        now = self.now
        merged, split = now.sizes(change.merged), now.sizes(change.split)
        orders = _insertions(now.order, change.other)
        by_place = sticks.log_marginal(jnp.broadcast_to(split, orders.shape), orders, now.law)
        log_odds = logsumexp(by_place) - sticks.log_marginal(merged, orders[-1], now.law)
        log_odds += (log_polya(0.0, split) - log_polya(0.0, merged)).sum()
        order = orders[jnp.where(change.splitting, choose(uniform(key), by_place), -1)]
        return Proposal(jnp.where(merged[change.other] == 0, log_odds, -jnp.inf), now.ordered(order))


@dataclass(frozen=True, eq=False)
class SharedSticks:
    """Rows are drawn around the sticks, which stay. A split divides one stick uniformly, and joins the last two.

    A merge breaks the last stick as its prior would. So the merged state counts as if it had one stick fewer.
    """

    now: WeightedLabels

    def spare_label(self, key: PRNGKeyArray) -> Int[Array, ""]:
        return self.now.order[-1]

    def proposed(self, key: PRNGKeyArray, change: Change) -> Proposal:
        now = self.now
        k_choices, k_break = jax.random.split(key)
        for_share, for_place = uniform(k_choices, (2,))
        orders = _insertions(now.order, change.other)
        tail = orders[-1, -2]
        assert now.weights.log_shared is not None
        before = now.weights.log_shared.ravel()

        def with_two(weights: Array, label: Array, log_shares: Array) -> Float[Array, " label"]:
            """`label`'s weight, divided between it and the other."""
            each = jnp.arange(len(weights))
            divided = weights[label] + log_shares
            return jnp.where(each == label, divided[0], jnp.where(each == change.other, divided[1], weights))

        joined = jnp.where(change.splitting, tail, change.kept)
        shorter = jnp.where(jnp.arange(len(before)) == joined, jnp.logaddexp(before, before[change.other]), before)
        taken, left = now.law.sides(len(before) - 1)
        last_break = jax.nn.log_softmax(log_gamma(k_break, jnp.stack([taken, left[-1]])))
        merged = jnp.where(change.splitting, before, with_two(shorter, tail, last_break))
        shares = jnp.stack([jnp.log1p(-for_share), jnp.log(for_share)])
        split = jnp.where(change.splitting, with_two(shorter, change.kept, shares), before)

        by_place = sticks.log_density(split[orders], now.law)
        log_odds = logsumexp(by_place) - sticks.log_density(shorter[orders[-1, :-1]], now.law) + shorter[change.kept]
        log_odds += (self._log_rows(change.split, split) - self._log_rows(change.merged, merged)).sum()
        order = orders[jnp.where(change.splitting, choose(for_place, by_place), -1)]
        log_shared = jnp.where(change.splitting, split, merged).reshape(now.weights.log_shared.shape)
        is_spare = now.sizes(change.merged)[change.other] == 0
        return Proposal(jnp.where(is_spare, log_odds, -jnp.inf), now.ordered(order)._replace(log_shared=log_shared))

    def _log_rows(self, labels: Int[Array, " point"], log_shared: Float[Array, " label"]) -> Float[Array, "..."]:
        """The probability of each row's draws."""
        rows, state = self.now.rows, self.now.state
        counts = rows.counts((labels, *state.labels[1:]), None)
        log_pseudo = rows.log_pseudo_counts(self.now.weights._replace(log_shared=log_shared), state.parameters.scalars)
        return log_polya(log_pseudo, counts).sum(-1) - log_rising(jnp.exp(log_pseudo).sum(-1), counts.sum(-1))


def can_split(structure: Structure) -> bool:
    """Whether one of the ways here suits the weights of the datapoints' labels."""
    layer = structure.layers[0]
    if structure.is_semi_markov:
        return False
    if structure.is_flat or structure.mask or structure.is_special or layer.prior != "sticks":
        return structure.is_flat and layer.size > 1
    if structure.is_hierarchical(0):
        is_only_chain = structure.chains in ([], [0]) and layer.dynamics != "block" and layer.sharing.group in (None, 1)
        return structure.components == Sharing() and is_only_chain and structure.clustered == [0] and layer.size > 2
    return layer.sharing == structure.components and layer.sharing.group is None and not structure.chains


def way_for(
    mixture: Mixture, data: Data, state: MixtureState, counted: Bool[Array, " point"], context: Int[Array, ""]
) -> Finite | Sticks | SharedSticks:
    now = WeightedLabels(mixture.rows(data)[0], state, counted, context)
    if now.weights.order is None:
        return Finite(now)
    return Sticks(now) if now.weights.are_sticks else SharedSticks(now)


def _insertions(order: Order, label: Int[Array, ""]) -> Int[Array, "place stick"]:
    """The order with `label` moved to each place."""
    stick = jnp.arange(len(order))
    place = stick[:, None]
    rest = jnp.where(stick < (order == label).argmax(), order, jnp.roll(order, -1))
    return jnp.where(stick < place, rest, jnp.where(stick == place, label, jnp.roll(rest, 1)))
