"""A level whose units draw their labels independently, given their rows."""

from collections.abc import Mapping
from dataclasses import dataclass

import jax.numpy as jnp
from jaxtyping import Array, Float, Int

from ...primitives.devices import apart
from ...primitives.draws import pick_many
from ...primitives.evidence import Evidence, Scaled
from ...primitives.products import Rows, log_totals_of_products, pick_from_product
from ...primitives.scatters import taken
from ...primitives.vectors import rows_at
from .layout import Labels, Nesting
from .structure import Structure

# Weights leave the logs for speed. This floor on their product keeps some label possible for every unit.
FLOOR = 1e-32
GRADIENT_FLOOR = 1e-18  # two unheard-of moves in a row put its inverse square in a gradient


@dataclass(frozen=True, eq=False)
class Independent:
    structure: Structure
    nesting: Nesting
    level: int
    log_rows: Float[Array, "group *context label"]

    def up(self, evidence: Evidence, nudges: Mapping[int, Array]) -> Float[Array, "unit *context"]:
        """Each unit's log evidence with its label summed out, for every choice of the labels above."""
        rows = jnp.exp(self.log_rows) + FLOOR
        table = evidence.table
        has_own_choices = len(rows) > 1 and rows[0, ..., 0].size > 1  # each group has a row for each label above
        if has_own_choices and not nudges and table is not None and table.log_scale[0].size == 1:
            by_context = rows.reshape(len(rows), -1, rows.shape[-1])
            relative = table.relative.reshape(len(table.relative), -1)
            totals = log_totals_of_products((by_context, self._groups()), (relative, evidence.inputs))
            return totals.reshape(-1, *rows.shape[1:-1]) + rows_at(table.log_scale, evidence.inputs)

        def sum_out(scaled: Scaled, group: Array) -> Array:
            if len(rows) == 1:
                total = jnp.einsum("...k,n...k->n...", rows[0], scaled.relative, precision="highest")
            else:
                total = (taken(rows, group) * scaled.relative).sum(-1)
            return jnp.log(total) + scaled.log_scale

        return (evidence.nudged(nudges[self.level]) if nudges else evidence).map(sum_out, self._groups())

    def down(
        self, quantiles: Mapping[int, Array] | None, evidence: Evidence, labels: Labels
    ) -> tuple[dict[int, Int[Array, " unit"]], Float[Array, " unit"]]:
        """Draw labels given those above, or with no quantiles take the likeliest. Also returns the log evidence."""
        rows = jnp.exp(self.log_rows) + FLOOR
        level = self.level
        above = [labels[m][self.nesting.ancestor(level, m)] for m in self.structure.above(level)]
        matrix, row = _flattened(rows, above, self._groups())
        if quantiles is not None and (table := evidence.table) is not None:
            relative, entry = _flattened(table.relative, above, evidence.inputs)
            label, total = pick_from_product(quantiles[level], (matrix, row), (relative, entry))
            return {level: label}, jnp.log(total) + rows_at(table.log_scale.ravel(), entry)

        def draw(scaled: Scaled, chunk: tuple[Array, list[Array], Array | None]) -> tuple[Array, Array]:
            row, above, quantile = chunk
            prior = matrix.T if len(matrix) == 1 else apart(rows_at(matrix, row)).T
            weights = prior * given(scaled.relative, above).T
            label, total = (weights.argmax(0), weights.sum(0)) if quantile is None else pick_many(quantile, weights)
            return label, jnp.log(total) + given(scaled.log_scale, above)

        label, log_evidence = evidence.map(draw, (row, above, quantiles and quantiles[level]))
        return {level: label}, log_evidence

    def shares(self, evidence: Evidence) -> tuple[Float[Array, "unit label"], Float[Array, " unit"]]:
        """With one row for all and no level above: each unit's probabilities, and its log evidence."""
        row = jnp.exp(self.log_rows[0]) + FLOOR

        def share(scaled: Scaled, real: Array) -> tuple[Array, Array]:
            total = jnp.matmul(scaled.relative, row, precision="highest")
            return scaled.relative * row * (real / total)[:, None], real * (jnp.log(total) + scaled.log_scale)

        return evidence.map(share, self.nesting.real[self.level])

    def _groups(self) -> Int[Array, " unit"]:
        return self.nesting.ancestor(self.level, self.structure.layers[self.level].sharing.group)


def _flattened(table: Array, above: list[Int[Array, " unit"]], group: Int[Array, " unit"]) -> Rows:
    """The table as a matrix, and the row of it that `given` would take for each unit."""
    row = jnp.ravel_multi_index((group, *above), table.shape[:-1], mode="clip")
    return table.reshape(-1, table.shape[-1]), row


def given(table: Array, above: list[Int[Array, " unit"]], group: Int[Array, " unit"] | None = None) -> Array:
    """Each unit's entry at its labels `above`. The table leads with the group, or if that is None with the unit."""
    context = table.shape[1 : 1 + len(above)]
    if all(length == 1 for length in context):
        table = table.reshape(len(table), *table.shape[1 + len(above) :])
        return table if group is None or len(table) == 1 else taken(table, group)
    index = [label if length > 1 else 0 for label, length in zip(above, context, strict=True)]
    return table[jnp.arange(len(table)) if group is None else group, *index]
