"""A chain with explicit durations, by forward filtering and backward sampling.

A negative binomial duration is a walk through stages, each of which holds the run with the same chance (Johnson and
Willsky, 2014). So the chain is Markov in the label and the stages left, and no duration is truncated.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import lax
from jax.scipy.special import gammaln
from jaxtyping import Array, Bool, Float, Int

from ...primitives.draws import pick
from ...primitives.evidence import Evidence
from .durations import Durations
from .independent import FLOOR, GRADIENT_FLOOR
from .layout import Labels, Nesting

Belief = Float[Array, "lane label stage"]  # stage 0 is a run's last


class _Moves(NamedTuple):
    first: Float[Array, " label"]
    onward: Float[Array, "previous label"]
    entry: Float[Array, "label stage"]
    stay: Float[Array, "label 1"]
    advance: Float[Array, "label 1"]

    def predicted(self, belief: Belief, restarts: Bool[Array, " lane"], floor: float) -> Belief:
        advanced = belief * self.advance
        within = belief * self.stay + jnp.pad(advanced[..., 1:], ((0, 0), (0, 0), (0, 1)))
        arrived = (advanced[..., :1] * self.onward).sum(1)
        fresh = jnp.where(restarts[:, None], self.first, arrived) + floor
        return jnp.where(restarts[:, None, None], 0, within) + fresh[..., None] * self.entry

    def arrival(self, label: Int[Array, " lane"], stage: Int[Array, " lane"]) -> Belief:
        """The weight of reaching a label and a stage from each."""
        labels, stages = self.entry.shape
        behind = (jnp.arange(stages) - stage[:, None])[:, None]
        is_same = (jnp.arange(labels) == label[:, None])[..., None]
        within = is_same * ((behind == 0) * self.stay + (behind == 1) * self.advance)
        left = (jnp.arange(stages) == 0) * self.advance * self.onward.T[label][..., None]
        return within + (left + FLOOR) * self.entry[label, stage][:, None, None]


@dataclass(frozen=True, eq=False)
class SemiMarkov:
    nesting: Nesting
    log_rows: Float[Array, "1 label+1 label"]
    durations: Durations
    stages: int

    def up(self, evidence: Evidence, nudges: Mapping[int, Array]) -> Float[Array, " unit"]:
        """Each unit's log predictive density given those before it."""
        if nudges:
            return self._forward(evidence.nudged(nudges[0]), GRADIENT_FLOOR)[1]
        return self._forward(evidence, FLOOR)[1]

    def filtered(self, evidence: Evidence) -> Float[Array, "unit label"]:
        return self.nesting.steps[0].by_unit(self._forward(evidence, FLOOR)[0].sum(-1))

    def down(
        self, quantiles: Mapping[int, Array] | None, evidence: Evidence, labels: Labels
    ) -> tuple[dict[int, Int[Array, " _unit"]], Float[Array, " unit"]]:
        assert quantiles is not None, "the likeliest stages would not give the likeliest labels"
        steps = self.nesting.steps[0]
        moves = self._moves
        beliefs, log_evidence = self._forward(evidence, FLOOR)

        def retreat(later: Int[Array, " lane"], inputs: tuple[Array, ...]) -> tuple[Array, Array]:
            belief, restarts_next, quantile = inputs
            arrival = jnp.where(restarts_next[:, None, None], 1, moves.arrival(*jnp.divmod(later, self.stages)))
            weights = (belief * arrival).reshape(len(belief), -1)
            joint = pick(quantile, weights)
            return joint, joint // self.stages

        # Every lane opens with a restart, so rolling its first step to the end frees the last label.
        restarts, quantile = steps.by_step((self.nesting.opens(0, 1), quantiles[0]))
        inputs = beliefs, jnp.roll(restarts, -1, axis=0), quantile
        path = lax.scan(retreat, jnp.zeros(beliefs.shape[1], int), inputs, reverse=True)[1]
        return {0: steps.by_unit(path)}, log_evidence

    def _forward(
        self, evidence: Evidence, floor: float
    ) -> tuple[Float[Array, "step lane label stage"], Float[Array, " unit"]]:
        steps = self.nesting.steps[0]
        moves = self._moves
        likelihood, log_scale = evidence.whole()

        @jax.checkpoint  # so that a gradient stores the beliefs alone
        def advance(before: Belief, inputs: tuple[Array, Array]) -> tuple[Belief, tuple[Belief, Array]]:
            joint = moves.predicted(before, inputs[1], floor) * inputs[0][..., None]
            log_sum = jnp.log(joint.sum((1, 2)))
            after = joint * jnp.exp(-log_sum)[:, None, None]
            return after, (after, log_sum)

        blank = jnp.zeros((steps.unit.shape[1], *moves.entry.shape))
        beliefs, log_sums = lax.scan(advance, blank, steps.by_step((likelihood, self.nesting.opens(0, 1))))[1]
        return beliefs, steps.by_unit(log_sums) + log_scale

    @property
    def _moves(self) -> _Moves:
        rows = jnp.exp(self.log_rows[0])
        log_stay, log_advance = jnp.split(self.durations.log_chances, 2, axis=1)
        # A run skips a binomial number of its stages, which lets it be as short as one step.
        stage = jnp.arange(self.stages)
        skipped = self.durations.shape[:, None] - 1 - stage
        log_ways = gammaln(skipped + stage + 1.0) - gammaln(stage + 1.0) - gammaln(skipped.clip(0) + 1.0)
        entry = jnp.where(skipped >= 0, jnp.exp(log_ways + stage * log_stay + skipped.clip(0) * log_advance), 0)
        return _Moves(rows[0], rows[1:], entry, jnp.exp(log_stay), jnp.exp(log_advance))
