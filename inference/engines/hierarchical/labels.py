"""The labels of all levels, given rows and components: evidence passes up, then labels are drawn down."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

from ...primitives.evidence import Evidence
from ...primitives.scatters import segment_sum
from .chain import Chain
from .durations import Durations
from .group_keys import GroupKeys
from .independent import Independent
from .layout import Labels, Nesting
from .semi_markov import SemiMarkov
from .structure import Structure


@dataclass(frozen=True, eq=False)
class LabelPosterior:
    structure: Structure
    nesting: Nesting
    log_rows: Mapping[int, Float[Array, "group *context label"]]  # of the clustered levels
    stickiness: Mapping[int, Float[Array, ""]]
    evidence: Evidence  # of the datapoints
    durations: Durations | None = None

    def quantiles(self, keys: GroupKeys) -> dict[int, Float[Array, " _unit"]]:
        """The random numbers that one draw needs: for each level, one per unit of its stage."""
        return {level: keys.fold(level).uniform(stage.start) for stage in self.structure.stages() for level in stage}

    def draw(self, quantiles: Mapping[int, Array] | None) -> tuple[Labels, Float[Array, ""]]:
        """All labels jointly, and the data's log density with labels summed out. No quantiles gives the best path."""
        labels = [self.nesting.ancestor(level, None) for level in range(self.structure.root)]
        totals = []
        for levels, evidence in reversed(self._passed_up({})):
            drawn, log_evidence = self._stage(levels).down(quantiles, evidence, tuple(labels))
            totals.append(log_evidence.sum(where=self.nesting.real[levels.start]))
            labels = [drawn.get(level, old) for level, old in enumerate(labels)]
        return tuple(labels), totals[0]

    def log_evidence(self, nudges: Mapping[int, Array] | None = None) -> Float[Array, " unit"]:
        """The data's log density, in one term per unit of the top stage."""
        levels, evidence = self._passed_up(nudges or {})[-1]
        terms = self._stage(levels).up(evidence, nudges or {}).ravel()
        return jnp.where(self.nesting.real[levels.start], terms, 0)

    def marginals(self) -> dict[int, Float[Array, "_unit _label"]]:
        """Each unit's probability of each cluster, as `Mixture.cluster` numbers them."""
        return self.expectations()[1]

    def expectations(self) -> tuple[Float[Array, " unit"], dict[int, Array], dict[int, Array]]:
        """`log_evidence`, and as its gradients the `marginals` and the expected draws from each row."""
        structure = self.structure
        nudges = {}
        if structure.is_flat and structure.root == 1:  # the same, in a third of the time
            shares, terms = Independent(structure, self.nesting, 0, self.log_rows[0]).shares(self.evidence)
            return terms, {0: shares}, {0: jnp.matmul(jnp.ones((1, len(shares))), shares, precision="highest")}
        for level in range(structure.stages()[-1].stop):
            shape = structure.cluster_shape(level) if level in structure.clustered else [1] * (structure.root - level)
            nudges[level] = jnp.zeros((self.nesting.size(level), *shape))

        def total(nudges: dict[int, Array], log_rows: dict[int, Array]) -> tuple[Array, Array]:
            terms = replace(self, log_rows=log_rows).log_evidence(nudges)
            return terms.sum(), terms

        (marginals, counts), terms = jax.grad(total, (0, 1), has_aux=True)(nudges, dict(self.log_rows))
        return terms, {m: marginals[m].reshape(self.nesting.size(m), -1) for m in structure.clustered}, counts

    def filtered(self) -> dict[int, Float[Array, "_unit _label"]]:
        """For a structure that is one chain: `marginals`, given only the data up to the end of each unit."""
        structure = self.structure
        (levels,) = self.structure.stages()
        chain = self._stage(levels)
        assert isinstance(chain, Chain | SemiMarkov)
        joint = chain.filtered(self.evidence)
        found = {}
        for level in structure.clustered:
            kept = {level, *structure.owner(level).clusters}
            marginal = joint.sum([-1 - m for m in range(joint.ndim - 1) if m not in kept]).reshape(len(joint), -1)
            last = (
                jnp.zeros(self.nesting.size(level), int)
                .at[self.nesting.ancestor(0, level)]
                .max(jnp.arange(len(marginal)))
            )
            found[level] = marginal[last]
        return found

    def _passed_up(self, nudges: Mapping[int, Array]) -> list[tuple[range, Evidence]]:
        """Each stage with the evidence for its units, in which all the labels below are summed out."""
        nesting = self.nesting
        stages = self.structure.stages()
        passed = [(stages[0], self.evidence)]
        for levels in stages[1:]:
            below, evidence = passed[-1]
            terms = self._stage(below).up(evidence, nudges)
            owner = nesting.ancestor(below.start, levels.start)
            owner = jnp.where(nesting.real[below.start], owner, nesting.size(levels.start))
            passed.append((levels, Evidence.of_logs(segment_sum(terms, owner, nesting.size(levels.start)))))
        return passed

    def _stage(self, levels: range) -> Independent | Chain | SemiMarkov:
        structure = self.structure
        low = levels.start
        rows = {m: self.log_rows.get(m, jnp.zeros((1, *[1] * len(structure.above(m)), 1))) for m in levels}
        if self.durations is not None and structure.is_semi_markov:
            return SemiMarkov(self.nesting, rows[0], self.durations, structure.layers[0].most_shape)
        if structure.is_chain(levels):
            return Chain(structure, self.nesting, levels, rows, self.stickiness)
        return Independent(structure, self.nesting, low, rows[low])
