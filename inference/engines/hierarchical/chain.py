"""Levels whose labels form one chain, by forward filtering and backward sampling.

The chain steps through the units of its lowest level. A higher level's label can change only where one of its own
units opens, and a change restarts the levels that depend on it. Each level's transition is applied in turn, so
the matrix over all pairs of joint states is never built.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import reduce
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import lax
from jax.nn import logsumexp
from jaxtyping import Array, Bool, Float, Int

from ...primitives import blocks
from ...primitives.devices import as_one_if_ours
from ...primitives.draws import MOST_UNROLLED, pick_unrolled
from ...primitives.evidence import Evidence
from ...primitives.scatters import taken
from .independent import FLOOR, GRADIENT_FLOOR, given
from .layout import Labels, Nesting
from .structure import Structure

Belief = Float[Array, "lane *context"]  # the last axes are the chain's own levels, the lowest last


class Step(NamedTuple):
    """What the scan needs to know of one unit in each lane. The mappings are by level."""

    opens: dict[int, Bool[Array, " lane"]]
    restarts: dict[int, Bool[Array, " lane"]]
    group: dict[int, Int[Array, " lane"]]
    above: list[Int[Array, " lane"]]  # the labels over the chain, once they are drawn


class Filtered(NamedTuple):
    """The belief is `ways` x exp(`log_held`). While a label above cannot change, its odds can grow past float32 and
    turn back, so they are held in logs."""

    ways: Belief
    log_held: Float[Array, "lane *context 1"]


class Moves(NamedTuple):
    """One level's weights at one step: `stay` x [same label] + `onward`, or `first` at a restart."""

    first: Float[Array, "lane *context 1 label"]
    onward: Float[Array, "lane *context #previous label"]
    stay: Float[Array, ""]

    def matrix(self) -> Float[Array, "lane *context previous label"]:
        return self.onward + self.stay * jnp.eye(self.first.shape[-1])


@dataclass(frozen=True, eq=False)
class Chain:
    structure: Structure
    nesting: Nesting
    levels: range
    log_rows: Mapping[int, Float[Array, "group *context label"]]
    stickiness: Mapping[int, Float[Array, ""]]

    def up(self, evidence: Evidence, nudges: Mapping[int, Array]) -> Float[Array, "unit *context"]:
        """Each unit's log predictive density given those before it, for every choice of the labels above."""
        low = self.levels.start
        factors = []
        for level in self.levels[1:] if nudges else ():
            nudge = taken(nudges[level], self.nesting.ancestor(low, level))
            nudge = nudge.reshape(*nudge.shape, *[1] * (level - low))
            factors.append(1 + jnp.where(_spread(self.nesting.opens(low, level), nudge), nudge, 0))
        likelihood, log_scale = (evidence.nudged(nudges[low]) if nudges else evidence).whole()
        floor = GRADIENT_FLOOR if nudges else FLOOR
        return self._by_unit(self._forward([likelihood, *factors], log_scale, self._steps([]), jnp.sum, floor)[1])

    def filtered(self, evidence: Evidence) -> Float[Array, "unit *context"]:
        """The probability of each joint state, given the data up to each unit."""
        likelihood, log_scale = evidence.whole()
        ways, log_held = self._by_unit(self._forward([likelihood], log_scale, self._steps([]), jnp.sum)[0])
        return ways * jnp.exp(log_held)

    def down(
        self, quantiles: Mapping[int, Array] | None, evidence: Evidence, labels: Labels
    ) -> tuple[dict[int, Int[Array, " _unit"]], Float[Array, " unit"]]:
        """Draw whole paths given the labels above, or with no quantiles find the likeliest (Viterbi)."""
        nesting = self.nesting
        low = self.levels.start
        above = [labels[m][nesting.ancestor(low, m)] for m in self.structure.above(self.levels[-1])]
        likelihood, log_scale = (given(part, above) for part in evidence.whole())
        steps = self._steps(above)
        gather = jnp.max if quantiles is None else jnp.sum
        (beliefs, _), log_evidence = self._forward([likelihood], log_scale, steps, gather)

        def by_level(joint: Array) -> dict[int, Array]:
            return dict(zip(reversed(self.levels), jnp.unravel_index(joint, self._sizes), strict=True))

        def retreat(later: Int[Array, " lane"], inputs: tuple[Belief, Step, Any]) -> Int[Array, " lane"]:
            belief, step_after, quantile = inputs
            arrival = self._arrival(step_after, by_level(later) if len(self.levels) > 1 else {low: later})
            weights = belief * arrival
            joint = 0 * later
            for level in reversed(self.levels):
                marginal = gather(weights, axis=tuple(range(2, weights.ndim)))
                label = (
                    marginal.argmax(-1) if quantile is None else pick_unrolled(quantile[level], marginal).astype(int)
                )
                weights = weights[jnp.arange(len(weights)), label]
                joint = joint * marginal.shape[1] + label
            return joint

        # Every lane opens with a restart, so rolling its first step to the end frees the last label.
        following = jax.tree.map(lambda x: jnp.roll(x, -1, axis=0), steps)
        inputs = beliefs, following, quantiles and self._by_step({level: quantiles[level] for level in self.levels})
        if blocks.pay(len(beliefs), beliefs[0].size, states := math.prod(self._sizes)):
            joint = blocks.backward(retreat, states, inputs)
        else:
            anything = jnp.zeros(beliefs.shape[1], int)
            # Among more labels, a draw needs a matrix product, which one kernel cannot hold.
            scanned = _scanned if max(self._sizes) <= MOST_UNROLLED else _outputs
            joint = scanned(lambda later, now: (retreat(later, now),) * 2, anything, inputs, reverse=True)
        path = by_level(self._by_unit(joint))
        drawn = {m: jnp.zeros(nesting.size(m), int).at[nesting.ancestor(low, m)].max(path[m]) for m in self.levels}
        return drawn, self._by_unit(log_evidence)

    def _forward(
        self, factors: list[Array], log_scale: Array, steps: Step, gather: Callable[..., Array], floor: float = FLOOR
    ) -> tuple[Filtered, Array]:
        axes = tuple(range(-len(self.levels), 0))
        rows = self._rows(floor)
        sizes = self._sizes

        @jax.checkpoint  # so that a gradient stores the beliefs alone
        def advance(before: Filtered, inputs: tuple[Any, ...]) -> tuple[Filtered, tuple[Filtered, Array]]:
            factors, log_scale, step, opens_next = inputs
            joint = reduce(jnp.multiply, factors, self._predict(before.ways, step, rows, gather))
            log_sums = jnp.log(joint.sum(-1, keepdims=True))
            ways = joint * jnp.exp(-log_sums)  # a quotient's gradient would square the sum, and underflow
            if len(self.levels) == 1:
                return Filtered(ways, before.log_held), (Filtered(ways, before.log_held), log_sums[..., 0])
            log_mass = log_sums + log_scale + before.log_held
            log_total = logsumexp(log_mass, axes, keepdims=True)
            after = self._held(ways, log_mass - log_total, opens_next)
            return after, (after, log_total.squeeze(axes))

        top = lax.stop_gradient(log_scale[..., None].max(axes, keepdims=True))
        opens_next = jax.tree.map(lambda x: jnp.roll(x, -1, axis=0), steps.opens)
        inputs = (self._by_step(factors), self._by_step(log_scale[..., None] - top), steps, opens_next)
        blank = Filtered(jnp.full((*inputs[0][0].shape[1 : -len(sizes)], *sizes), 1 / math.prod(sizes)), jnp.zeros(()))
        shapes = jax.eval_shape(advance, blank, jax.tree.map(lambda x: x[0], inputs))[0]
        if len(self.levels) == 1:
            shapes = shapes._replace(log_held=jnp.zeros((len(shapes.ways), *[1] * (shapes.ways.ndim - 1))))
        start = jax.tree.map(lambda x, like: jnp.broadcast_to(x, like.shape), blank, shapes)
        if gather is jnp.sum and blocks.pay(len(inputs[1]), start.ways.size, math.prod(sizes), floor == GRADIENT_FLOOR):
            beliefs, log_evidence = blocks.forward(advance, self._logs(start), inputs, self._carried, self._logs)
        elif floor == GRADIENT_FLOOR:
            beliefs, log_evidence = lax.scan(advance, start, inputs)[1]
        else:
            beliefs, log_evidence = _scanned(advance, start, inputs)
        return beliefs, log_evidence + self._by_step(top.squeeze(axes))

    @property
    def _sizes(self) -> tuple[int, ...]:
        return tuple(self.structure.layers[level].size for level in reversed(self.levels))

    def _held(self, ways: Belief, log_mass: Array, opens_next: Mapping[int, Array]) -> Filtered:
        """Keep in logs the odds of the labels that the next step cannot change."""
        log_held = log_mass
        for level in self.levels[1:]:
            mixed = logsumexp(log_mass, tuple(range(self.levels.start - level - 1, 0)), keepdims=True)
            log_held = jnp.where(_spread(opens_next[level], mixed), mixed, log_held)
        return Filtered(ways * jnp.exp(log_mass - log_held), log_held)

    def _logs(self, belief: Filtered) -> blocks.LogBelief:
        logs = jnp.log(jnp.maximum(belief.ways, 1e-37)) + belief.log_held
        return logs.reshape(*logs.shape[: -len(self.levels)], -1)

    def _carried(self, logs: blocks.LogBelief, inputs: tuple[Any, ...]) -> Filtered:
        logs = logs.reshape(*logs.shape[:-1], *self._sizes)
        if len(self.levels) == 1:
            return Filtered(jnp.exp(logs), jnp.zeros((len(logs), *[1] * (logs.ndim - 1))))
        return self._held(jax.nn.softmax(logs), logsumexp(logs, -1, keepdims=True), inputs[2].opens)

    def _predict(self, belief: Belief, step: Step, rows: Mapping[int, Array], gather: Callable[..., Array]) -> Belief:
        """One transition. Each branch holds the ways in which one set of levels is forced to restart.

        It also holds their total over the lowest level's labels.
        """
        low = self.levels.start
        branches = [(belief, gather(belief, axis=-1, keepdims=True), frozenset[int]())]
        for level in reversed(self.levels[1:]):
            moves = self._moves(level, step, rows)
            size = self.structure.layers[level].size
            dependants = {m for m in range(low, level) if level in self.structure.chain_context(m)}
            below = [None] * (level - low)
            same = jnp.eye(size)
            parted = []
            for ways, total, forced in branches:
                matrix = jnp.where(
                    _spread(step.restarts[level] | (level in forced), moves.first), moves.first, moves.matrix()
                )
                matrix = jnp.where(_spread(step.opens[level], matrix), matrix, same)
                stays = (matrix * same).sum(-1)[..., *below]  # no scatter in its gradient
                leaving = jnp.expand_dims(total if low in dependants else ways, low - level - 1)
                moved = gather(leaving * (matrix * (1 - same))[..., *below], axis=low - level - 2)
                parted.append((ways * stays, total * stays, forced))
                parted.append((moved, gather(moved, axis=-1, keepdims=True), forced | dependants))
            branches = parted

        moves = self._moves(low, step, rows)
        arrivals = []
        for ways, total, forced in branches:
            fresh = total * moves.first[..., 0, :]
            if low in forced:
                arrivals.append(fresh)
                continue
            if gather is jnp.sum and self.structure.layers[low].dynamics == "block":
                carried = moves.stay * ways + total * moves.onward[..., 0, :]
            else:
                carried = gather(ways[..., None] * moves.matrix(), axis=-2)
            arrivals.append(jnp.where(_spread(step.restarts[low], fresh), fresh, carried))
        return reduce(jnp.add if gather is jnp.sum else jnp.maximum, arrivals)

    def _arrival(self, step: Step, new: Mapping[int, Array]) -> Belief:
        """The weight of reaching the labels `new` from each joint state."""
        low = self.levels.start
        rows = self._rows()
        count = len(self.levels)

        def along(level: int, values: Array) -> Array:
            return values.reshape(len(values), *[-1 if m == level else 1 for m in reversed(self.levels)])

        def kept(level: int) -> Array:
            return along(level, jnp.arange(self.structure.layers[level].size) == new[level][:, None])

        factors = []
        for level in self.levels:
            moves = self._moves(level, step, rows)
            context = [new[m] for m in reversed(self.levels) if m > level]
            lanes = 0 * new[level] if len(moves.first) == 1 else jnp.arange(len(moves.first))
            first, onward = (
                along(level, given(part.swapaxes(-1, -2), [*context, new[level]], lanes)) for part in moves[:2]
            )
            flat = (slice(None), *[None] * count)
            restarts = reduce(jnp.logical_or, (~kept(m) for m in self.structure.chain_context(level)), jnp.bool_(0))
            factor = jnp.where(restarts, first, onward + moves.stay * kept(level))
            # At a new group the weight is the same from every state, and leaving it out avoids underflow.
            factor = jnp.where(step.restarts[level][flat], 1, factor)
            factors.append(factor if level == low else jnp.where(step.opens[level][flat], factor, kept(level)))
        return reduce(jnp.multiply, factors)

    def _rows(self, floor: float = FLOOR) -> dict[int, Array]:
        return {level: jnp.exp(self.log_rows[level]) + floor ** (1 / len(self.levels)) for level in self.levels}

    def _moves(self, level: int, step: Step, rows: Mapping[int, Array]) -> Moves:
        row = given(rows[level], step.above, step.group[level])
        dynamics = self.structure.layers[level].dynamics
        if dynamics == "markov":
            return Moves(row[..., :1, :], row[..., 1:, :], jnp.zeros(()))
        stay = self.stickiness[level] if dynamics else jnp.zeros(())
        return Moves(row[..., None, :], (1 - stay) * row[..., None, :], stay)

    def _steps(self, above: list[Array]) -> Step:
        nesting = self.nesting
        structure = self.structure
        low = self.levels.start
        groups = {m: structure.chain_group(m) if structure.layers[m].dynamics else m for m in self.levels}
        step = Step(
            opens={level: nesting.opens(low, level) for level in self.levels[1:]},
            restarts={level: nesting.opens(low, groups[level]) for level in self.levels},
            group={level: nesting.ancestor(low, structure.layers[level].sharing.group) for level in self.levels},
            above=above,
        )
        return self._by_step(step)

    def _by_step(self, arrays: Any) -> Any:
        return self.nesting.steps[self.levels.start].by_step(arrays)

    def _by_unit(self, arrays: Any) -> Any:
        return self.nesting.steps[self.levels.start].by_unit(arrays)


def _outputs(step: blocks.Scan, first: Any, inputs: Any, reverse: bool = False) -> Any:
    return lax.scan(step, first, inputs, reverse=reverse)[1]


def _scanned(step: blocks.Scan, first: Any, inputs: Any, reverse: bool = False) -> Any:
    """A scan's outputs. A step is too small to repay a launch for each operation, so a CPU runs it as one kernel."""
    return as_one_if_ours(lambda: _outputs(step, first, inputs, reverse))


def _spread(flags: Bool[Array, " lane"], like: Array) -> Bool[Array, "lane ..."]:
    return flags.reshape(-1, *[1] * (like.ndim - 1))
