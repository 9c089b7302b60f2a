"""TSM's weights: each group of units is cut into segments, and each segment has its own row (Du et al., 2013).

    shares of a group ~ Dirichlet(concentration);  its rate ~ Beta(1, segment_length - 1)
    each gap is a boundary at that rate;  a segment's row ~ Dirichlet(group_concentration x shares)

Given the labels, with the rows summed out, a forward pass over spans draws all of a group's boundaries at once.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Bool, Float

from ...primitives import across, runs, tables
from ...primitives.devices import apart
from ...primitives.draws import log_dirichlet
from ...primitives.evidence import chunked, tally
from ...primitives.scalars import Scalar, redraw
from ...primitives.scatters import add_at
from ...primitives.spans import paths
from ...primitives.spans.lengths import Lengths
from ...primitives.special import LOG_ZERO, log_polya, log_rising
from ...primitives.vectors import rows_at, whole_vectors
from .group_keys import GroupKeys
from .layout import Data, Labels
from .structure import Layer
from .weights import Scalars, Table, Weights

Counts = Float[Array, "unit label"]
_IN_CACHE = 65_536  # terms of a chunk of points


@dataclass(frozen=True, eq=False)
class Segments:
    """Stands in for `Rows`. Every unit holds a copy of its segment's row."""

    layer: Layer
    data: Data

    def blank(self) -> Weights:
        nesting = self.data.nesting
        size = self.layer.size
        rows, shares = (jnp.full((nesting.size(level), 1, 1, size), -jnp.log(size), float) for level in (1, 2))
        return Weights(rows, shares, None, nesting.opens(1, 2))

    def redraw(
        self, keys: GroupKeys, labels: Labels, weights: Weights, scalars: Scalars, priors: Mapping[str, Any]
    ) -> tuple[Weights, Scalars]:
        k_rates, k_path, k_own, k_tables, k_shared, k_shares, k_rows = keys.split(7)
        assert weights.log_shared is not None
        assert weights.boundary is not None
        nesting = self.data.nesting
        size = self.layer.size
        scalars = dict(scalars)
        group = nesting.owner[1]
        counts = self.counts(labels, None)[:, 0, 0]
        log_shares = weights.log_shared[:, 0, 0]

        inner = ~nesting.opens(1, 2)
        gaps = add_at(jnp.zeros((len(log_shares), 2)), (group, weights.boundary.astype(int)), inner)

        def log_cuts(x: Scalar) -> Scalar:  # with the rates summed out
            return across.total((log_rising(x - 1, gaps[:, 0]) - log_rising(x, gaps.sum(1))).sum())

        length = redraw(k_shared.fold(1).key, scalars["segment_length"], priors["segment_length"], log_cuts)
        log_rates = k_rates.each(2, log_dirichlet, gaps + jnp.stack([length - 1, 1]))
        boundary = self._draw_boundaries(k_path, counts, log_shares, scalars["group_concentration"], log_rates)

        first = jnp.arange(len(boundary)) - runs.rank(boundary)
        counts = add_at(jnp.zeros_like(counts), first, counts.astype(int))
        cell, rank, real = tables.line_up(counts.ravel(), nesting.size(0))
        holder = group[cell // size]
        label = cell % size
        customers = tables.Customers(real, rank, log_shares[holder, label], counts.sum(1))
        concentration = tables.redraw_concentration(
            k_own.key, scalars["group_concentration"], priors["group_concentration"], customers
        )
        fresh = concentration * jnp.exp(customers.log_base)
        opens = real & ((k_tables.uniform_within(0, 2, holder) * (fresh + rank) < fresh) | (rank == 0))
        informing = add_at(jnp.zeros_like(log_shares), (holder, label), opens)
        tilt = size * scalars["base"] if "base" in scalars else 1

        def log_likelihood(x: Scalar) -> Scalar:
            return across.total(
                (log_polya(jnp.log(x * tilt), informing).sum(1) - log_rising(size * x, informing.sum(1))).sum()
            )

        shared = redraw(k_shared.key, scalars["concentration"], priors["concentration"], log_likelihood)
        log_shares = k_shares.each(2, log_dirichlet, shared * tilt + informing)
        log_rows = k_rows.each(1, log_dirichlet, concentration * jnp.exp(log_shares[group]) + counts)[first]
        drawn = Weights(log_rows[:, None, None], log_shares[:, None, None], None, boundary)
        return drawn, scalars | {
            "concentration": shared,
            "group_concentration": concentration,
            "segment_length": length,
        }

    def counts(self, labels: Labels, copied: None) -> Table:
        """Of each unit."""
        shape = self.data.nesting.size(1), self.layer.size
        return tally(shape, (self.data.nesting.owner[0], labels[0]), self.data.observed)[:, None, None]

    def rough_counts(self, labels: Labels) -> Table:
        return self.counts(labels, None)

    def mean_rows(self, counts: Table, weights: Weights, scalars: Scalars) -> Table:
        assert weights.log_shared is not None
        assert weights.boundary is not None
        first = jnp.arange(len(counts)) - runs.rank(weights.boundary)
        pseudo = scalars["group_concentration"] * jnp.exp(weights.log_shared[self.data.nesting.owner[1]])
        in_segment = add_at(jnp.zeros_like(counts), first, counts.astype(int))[first]
        return jax.nn.log_softmax(jnp.log(pseudo + in_segment + 1e-30))

    def _draw_boundaries(
        self,
        keys: GroupKeys,
        counts: Counts,
        log_shares: Array,
        concentration: Scalar,
        log_rates: Float[Array, "group 2"],
    ) -> Bool[Array, " unit"]:
        spans = self.data.spans
        nesting = self.data.nesting
        assert spans is not None
        corpus = spans.corpus
        group = nesting.owner[1]
        slot = spans.slot + jnp.where(nesting.real[1], 0, jnp.arange(len(group)))  # the padding's lie past the end

        def laid_out(values: Array) -> Array:
            return (
                jnp.zeros((len(corpus.units.real), *values.shape[1:]), values.dtype)
                .at[slot]
                .set(values, mode="drop", unique_indices=True)
            )

        pseudo = laid_out(concentration * jnp.exp(log_shares[group]))
        scores = _score_spans(laid_out(counts), pseudo, concentration, spans.ages, nesting.size(0))
        stays, cuts = laid_out(log_rates[group]).T
        scores = jnp.where(
            spans.ages[:, None] <= corpus.units.position, scores + spans.ages[:, None] * stays + cuts, LOG_ZERO
        )[..., None]
        free = Lengths(*jnp.zeros((2, len(spans.ages))))  # the rates are in the scores
        quantiles = jnp.stack([laid_out(branch.uniform(1)) for branch in keys.split(2)])
        boundary = paths.draw_backward(
            quantiles, corpus, paths.forward(corpus, scores, free, len(spans.counts)), scores, free
        )[0]
        return boundary.at[spans.slot].get(mode="fill", fill_value=True)


def _score_spans(
    counts: Counts, pseudo: Counts, concentration: Scalar, ages: Array, points: int
) -> Float[Array, "length unit"]:
    """Dirichlet-multinomial scores by length - 1 and last unit. A point adds log(pseudo-count + earlier uses)."""
    units, labels = counts.shape
    cell, rank, real = tables.line_up(counts.ravel(), points)
    unit, label = jnp.divmod(cell, labels)
    urn = rows_at(pseudo.ravel(), cell) + rank + 1e-30

    # With the units backwards, a label's uses before a unit and before each earlier one lie side by side.
    width = len(whole_vectors(ages))
    before = jnp.cumsum(counts.astype(int), 0) - counts.astype(int)
    backwards = apart(jnp.pad(before[::-1].T, ((0, 0), (0, width))).ravel())
    start = label * (units + width) + units - 1 - unit

    def add_points(sums: Array, chunk: tuple[Array, ...]) -> tuple[Array, None]:
        start, urn, unit = chunk
        window = jax.vmap(lambda at: lax.dynamic_slice(backwards, [at], [width], allow_negative_indices=False))(start)
        uses = apart(rows_at(backwards, start))[:, None] - window
        return add_at(sums, unit, apart(jnp.log(urn[:, None] + uses))), None

    chunks = chunked((start, urn, jnp.where(real, unit, units)), _IN_CACHE // width)
    as_last = lax.scan(add_points, jnp.zeros((units, width)), chunks)[0].T[: len(ages)]
    sizes = counts.sum(1).astype(int)
    crowding = apart(log_rising(concentration, jnp.arange(points + 1)))  # spans are many, and their sizes few

    def lengthen(carry: tuple[Array, Array], last: Array) -> tuple[tuple[Array, Array], Array]:
        span = jnp.roll(carry[0], 1) + last
        size = jnp.roll(carry[1], 1) + sizes
        return (span, size), span - rows_at(crowding, size)

    return lax.scan(lengthen, (jnp.zeros(units), 0 * sizes), as_last)[1]
