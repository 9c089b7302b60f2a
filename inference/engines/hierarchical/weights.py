"""One level's rows of weights, given the labels.

Rows are the sticks themselves, or Dirichlet around a base: fixed, or shared sticks (Teh et al., 2006). A Markov
level has a first row for restarts, and one for each previous label, with extra mass on staying (Fox et al., 2008).
A block level copies the previous label with probability `stickiness`, and only its other draws count in the row.
With explicit durations no row leads back to its own label, and a repeat is no draw (Johnson and Willsky, 2013).
Under a mask, Dirichlet(concentration / labels) stands in for sticks, which have no update there that mixes well.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax.scipy.special import gammaln
from jaxtyping import Array, Bool, Float, Int, PRNGKeyArray

from ...primitives import across, masks, sticks, tables
from ...primitives.devices import apart
from ...primitives.draws import log_dirichlet
from ...primitives.evidence import tally
from ...primitives.scalars import Prior, Scalar, redraw, redraw_in_turn
from ...primitives.scatters import add_at, segment_sum
from ...primitives.special import LOG_ZERO, log_polya, log_rising
from .durations import Durations, redraw_durations, unseen_tables
from .group_keys import GroupKeys
from .layout import Data, Labels
from .masking import Told, renormalised, table_exposure
from .structure import Layer, Structure, named

Scalars = dict[str, Scalar]
Table = Float[Array, "group *context label"]


class Weights(NamedTuple):
    log_rows: Table
    log_shared: Float[Array, "*scope label"] | None = None  # the sticks, where rows are drawn around them
    order: Int[Array, "*scope stick"] | None = None
    boundary: Bool[Array, " group"] | None = None  # for TSM: a segment starts here
    duration_shape: Int[Array, "1 label"] | None = None  # these two are explicit `Durations`
    log_duration_chances: Float[Array, "1 label 2"] | None = None

    @property
    def durations(self) -> Durations | None:
        if self.duration_shape is None or self.log_duration_chances is None:
            return None
        return Durations(self.duration_shape[0], self.log_duration_chances[0])

    def lasting(self, durations: Durations) -> "Weights":
        return self._replace(duration_shape=durations.shape[None], log_duration_chances=durations.log_chances[None])

    @property
    def are_sticks(self) -> bool:
        """Whether the rows are the sticks themselves."""
        return self.order is not None and self.log_shared is None


def stickiness(scalars: Scalars, level: int) -> Scalar:
    if (duration := scalars.get(named("duration", level))) is not None:
        return 1 - 1 / jnp.maximum(duration, 1)
    return scalars[named("stickiness", level)]


@dataclass(frozen=True, eq=False)
class Rows:
    structure: Structure
    data: Data
    level: int

    @property
    def layer(self) -> Layer:
        return self.structure.layers[self.level]

    @property
    def mask(self) -> str | None:
        return None if self.level else self.structure.mask

    def blank(self) -> Weights:
        """Even weights."""
        size = self.layer.size
        scope = self.structure.scope(self.level)
        groups = self.data.nesting.size
        previous = [size + 1] * (self.layer.dynamics == "markov")
        shape = (groups(self.layer.sharing.group), *self.structure.context(self.layer.sharing, self.level), *previous)
        shared = (groups(scope.group), *self.structure.context(scope, self.level), size)
        weights = Weights(
            jnp.full((*shape, size), -jnp.log(size), float),
            jnp.full(shared, -jnp.log(size), float) if self.structure.is_hierarchical(self.level) else None,
            jnp.broadcast_to(jnp.arange(size), shared) if self.layer.prior != "dirichlet" and not self.mask else None,
        )
        return weights.lasting(Durations.blank(size)) if self.layer.most_shape else weights

    def redraw(
        self, keys: GroupKeys, labels: Labels, weights: Weights, scalars: Scalars, priors: Mapping[str, Any]
    ) -> tuple[Weights, Scalars]:
        k_copies, k_scalars, k_tables, k_sticks, k_rows = keys.split(5)
        scalars = dict(scalars)
        copied = None
        group = self.layer.sharing.group
        if self.layer.dynamics == "block":
            copied = self.copies(k_copies.uniform(self.level), labels, weights, scalars)
            scalars |= self._redraw_block_stickiness(k_scalars.key, labels, copied, scalars, priors)
        elif (durations := weights.durations) is not None:
            copied = self.repeats(labels)
            durations, scalars["duration"] = redraw_durations(
                k_copies.key, self.data.nesting, labels[0], durations, self.layer.most_shape, scalars, priors
            )
            weights = weights.lasting(durations)
        uses = self.counts(labels, copied)
        counts = across.total(uses) if group is None else uses
        exposure = self._exposure(k_copies.fold(1), labels, copied, weights, scalars) if self.mask else None

        scope = self.structure.scope(self.level).group
        if not weights.are_sticks:  # with the rows summed out, so they must be drawn again before any use
            scalars |= self._redraw_pseudo_counts(k_scalars.key, counts, exposure, weights, scalars, priors)
        if weights.are_sticks:
            order, law, log_rows = self._redraw_sticks(k_sticks, counts, weights, scalars, priors)
            return Weights(log_rows, None, order), scalars | law
        if weights.log_shared is not None and keys.moves(scope):
            informing = self.pooled(self._tables(k_tables, uses, weights, scalars))
            informing = across.total(informing) if scope is None else informing
            if self.layer.most_shape:
                informing += self._unseen_tables(k_tables.fold(1).key, counts, weights, scalars)
            if exposure is None:
                order, law, log_shared = self._redraw_sticks(k_sticks, informing, weights, scalars, priors)
            else:
                order = None
                law, log_shared = self._redraw_base(k_sticks, informing, exposure, weights, scalars, priors)
            weights = weights._replace(log_shared=log_shared, order=order)
            scalars = scalars | law
        posterior = jnp.exp(self.log_pseudo_counts(weights, scalars)) + counts
        if exposure is None:
            return weights._replace(log_rows=k_rows.each(group, log_dirichlet, posterior)), scalars
        return weights._replace(log_rows=k_rows.each(group, masks.draw_weights, posterior, exposure)), scalars

    def mean_rows(self, counts: Table, weights: Weights, scalars: Scalars) -> Table:
        if weights.order is not None and weights.log_shared is None:
            return sticks.mean_weights(counts, weights.order, self.law(scalars))
        return jax.nn.log_softmax(jnp.logaddexp(self.log_pseudo_counts(weights, scalars), jnp.log(counts)))

    def log_prior(self, weights: Weights, scalars: Scalars) -> Scalar:
        """The prior density of the rows' logits, up to a constant. `mean_rows` is the mode on that scale."""
        if weights.order is not None and weights.log_shared is None:
            return sticks.log_prior(weights.log_rows, weights.order, self.law(scalars))
        return (jnp.exp(self.log_pseudo_counts(weights, scalars)) * weights.log_rows).sum()

    def counts(self, labels: Labels, copied: Bool[Array, " unit"] | None) -> Table:
        """Draws from each row. A missing datapoint outside a chain is summed out."""
        counted = self.data.nesting.real[self.level] if self.level or self.layer.dynamics else self.data.observed
        counted = counted if copied is None else counted & ~copied
        return tally(self.blank().log_rows.shape, self._cells(labels), counted)

    def rough_counts(self, labels: Labels) -> Table:
        """For estimates: every repeat in a block chain is taken for a copy."""
        return self.counts(labels, self.repeats(labels) if self.layer.dynamics == "block" else None)

    def repeats(self, labels: Labels) -> Bool[Array, " unit"]:
        """Units that have the previous unit's label, in the same chain."""
        label = labels[self.level]
        return (label == jnp.roll(label, 1)) & ~self.data.nesting.restarts(self.structure, labels, self.level)

    def copies(
        self, quantile: Float[Array, " unit"], labels: Labels, weights: Weights, scalars: Scalars
    ) -> Bool[Array, " unit"]:
        """Which repeats were copied, rather than drawn again by chance."""
        if self.mask == "once":
            return self.repeats(labels)
        if self.mask:
            masked = weights._replace(log_rows=renormalised(self.structure, self.data, weights.log_rows))
            return self._unmasked.copies(quantile, labels, masked, scalars)
        stay = stickiness(scalars, self.level)
        chance = jnp.exp(weights.log_rows[self._cells(labels)])
        return self.repeats(labels) & (quantile * (stay + (1 - stay) * chance) < stay)

    def log_pseudo_counts(self, weights: Weights, scalars: Scalars) -> Table:
        """Logs of the rows' Dirichlet parameters, in a shape that broadcasts to theirs."""
        return jnp.logaddexp(*self._log_masses(weights, scalars))

    def pooled(self, table: Table) -> Float[Array, "*scope label"]:
        """Sum a table over the rows that share sticks."""
        scope = self.structure.scope(self.level)
        sharing = self.layer.sharing
        table = table.sum(-2) if self.layer.dynamics == "markov" else table
        above = self.structure.above(self.level)
        table = table.sum([1 + i for i, m in enumerate(above) if m not in scope.clusters], keepdims=True)
        if sharing.group is None or scope.group is None:
            return table.sum(0, keepdims=True)
        return segment_sum(
            table, self.data.nesting.ancestor(sharing.group, scope.group), self.data.nesting.size(scope.group)
        )

    def law(self, scalars: Scalars) -> sticks.Law:
        return sticks.Law.of(scalars, self._law_names)

    @property
    def _law_names(self) -> tuple[str, str]:
        return named("concentration", self.level), named("discount", self.level)

    def _redraw_sticks(
        self, keys: GroupKeys, counts: Array, weights: Weights, scalars: Scalars, priors: Mapping[str, Prior]
    ) -> tuple[Any, Scalars, Array]:
        """Swap labels and draw the sticks' law, both with the sticks summed out, and then draw the log weights."""
        k_swaps, k_law, k_sticks = keys.split(3)
        scope = self.structure.scope(self.level).group
        order = weights.order
        law = self.law(scalars)
        names = self._law_names
        assert order is not None
        if self.layer.prior == "sticks":
            order = k_swaps.each(scope, partial(sticks.swap, law=law), counts, order)
        law = sticks.redraw_law(k_law.key, counts, order, law, (priors[names[0]], priors.get(names[1])), scope)
        drawn = {name: x for name, x in zip(names, law, strict=True) if x is not None}
        return order, drawn, k_sticks.each(scope, partial(sticks.draw_weights, law=law), counts, order)

    @property
    def _unmasked(self) -> "Rows":
        return replace(self, structure=self.structure.unmasked)

    def _exposure(
        self, keys: GroupKeys, labels: Labels, copied: Array | None, weights: Weights, scalars: Scalars
    ) -> Table:
        k_scales, k_waits = keys.split(2)
        totals = jnp.broadcast_to(jnp.exp(self.log_pseudo_counts(weights, scalars)), weights.log_rows.shape).sum(-1)
        scaled = weights.log_rows + k_scales.each(self.layer.sharing.group, masks.log_scales, totals)[..., None]
        if self.mask == "once":
            return Told(self.structure, self.data, labels).exposure(k_waits, scaled)
        return table_exposure(k_waits, self.structure, self.data, scaled, self._unmasked.counts(labels, copied))

    def _redraw_base(
        self, keys: GroupKeys, informing: Array, log_exposure: Table, weights: Weights, scalars: Scalars, priors: Any
    ) -> tuple[Scalars, Float[Array, "*scope label"]]:
        """Under a mask."""
        k_base, k_scalar = keys.split(2)
        size = self.layer.size
        assert weights.log_shared is not None
        masses = jnp.exp(self._log_masses(weights._replace(log_shared=0 * weights.log_shared), scalars)[0])
        cost = self.pooled(masses * jax.nn.softplus(log_exposure))
        concentration = scalars["concentration"]
        scope = self.structure.scope(0).group
        log_shared = k_base.each(scope, masks.redraw_base, weights.log_shared, concentration / size + informing, cost)

        def log_likelihood(x: Scalar) -> Scalar:
            return (gammaln(x) - size * gammaln(x / size) + x * log_shared.mean(-1)).sum()

        return {
            "concentration": redraw(k_scalar.key, concentration, priors["concentration"], log_likelihood)
        }, log_shared

    def _log_masses(self, weights: Weights, scalars: Scalars) -> tuple[Table, Table]:
        """The pseudo-counts in two parts: from the base, and from stickiness."""
        size = self.layer.size
        sharing = self.layer.sharing
        scope = self.structure.scope(self.level)
        if (log_base := weights.log_shared) is None:
            log_total = jnp.log(
                (1 if self.layer.prior == "sticks" else size) * scalars[named("concentration", self.level)]
            )
            log_base = jnp.log(scalars.get(named("base", self.level), jnp.full(size, 1 / size)))
        else:
            log_total = jnp.log(scalars[named("group_concentration", self.level)])
            if sharing.group is not None and scope.group is not None:
                log_base = log_base[self.data.nesting.ancestor(sharing.group, scope.group)]
        if self.layer.dynamics != "markov":
            return log_total + log_base, jnp.asarray(-jnp.inf)
        if self.layer.most_shape:
            is_own = jnp.eye(size + 1, size, -1, bool)
            return jnp.where(is_own, LOG_ZERO, log_total + log_base[..., None, :]), jnp.asarray(-jnp.inf)
        stay = stickiness(scalars, self.level) * (jnp.arange(size + 1) > 0)[:, None]
        return log_total + jnp.log1p(-stay) + log_base[..., None, :], log_total + jnp.log(
            stay * jnp.eye(size + 1, size, -1)
        )

    def _cells(self, labels: Labels) -> tuple[Array, ...]:
        nesting = self.data.nesting
        label = labels[self.level]
        entry = nesting.entry(self.structure, self.layer.sharing, labels, self.level)
        if self.layer.dynamics != "markov":
            return (*entry, label)
        return (
            *entry,
            jnp.where(nesting.restarts(self.structure, labels, self.level), 0, jnp.roll(label, 1) + 1),
            label,
        )

    def _tables(self, keys: GroupKeys, counts: Table, weights: Weights, scalars: Scalars) -> Table:
        """How many draws of each cell went back to the base. Those due to stickiness say nothing of it."""
        cell, rank, real = tables.line_up(counts.ravel(), self.data.nesting.size(self.level))
        if self.layer.sharing.group is None and across.is_sharded():  # other devices' customers come first
            rank += across.earlier(counts).ravel()[cell]
        log_base, log_stay = self._log_masses(weights, scalars)
        share, mass = (
            jnp.broadcast_to(x, counts.shape).ravel()[cell]
            for x in apart((jax.nn.sigmoid(log_base - log_stay), jnp.exp(log_base) + jnp.exp(log_stay)))
        )
        quantile = keys.uniform_within(self.level, self.layer.sharing.group, cell // counts[0].size)
        informs = real & jnp.where(rank == 0, quantile <= share, quantile * (mass + rank) <= share * mass)
        return add_at(jnp.zeros(counts.size), cell, informs).reshape(counts.shape)

    def _unseen_tables(self, key: PRNGKeyArray, counts: Table, weights: Weights, scalars: Scalars) -> Table:
        """With explicit durations. The first row lacks no label."""
        log_pseudo = self.log_pseudo_counts(weights, scalars)
        return unseen_tables(key, log_pseudo[:, 0], jnp.exp(log_pseudo[:, 1:]).sum(-1), counts[:, 1:].sum(-1))

    def _redraw_pseudo_counts(
        self,
        key: PRNGKeyArray,
        counts: Table,
        log_exposure: Table | None,
        weights: Weights,
        scalars: Scalars,
        priors: Mapping[str, Prior],
    ) -> Scalars:
        names = ["concentration" if weights.log_shared is None else "group_concentration"]
        names += ["stickiness", "duration"] * (self.layer.dynamics == "markov" and not self.layer.most_shape)

        def terms(scalars: Scalars) -> tuple[Array, Array]:
            log_pseudo = self.log_pseudo_counts(weights, scalars)
            if log_exposure is not None:
                return masks.log_marginal(log_pseudo, counts, log_exposure), jnp.zeros(())
            return log_polya(log_pseudo, counts), -log_rising(jnp.exp(log_pseudo).sum(-1), counts.sum(-1))

        def log_ratio_to(values: Scalars) -> Callable[[Scalars], Scalar]:
            current = terms(scalars | values)

            def log_ratio(tried: Scalars) -> Scalar:
                cells, rows = terms(scalars | tried)  # differences first, so that float32 suffices
                return across.total(((cells - current[0]).sum(-1) + rows - current[1]).sum(), self.layer.sharing.group)

            return log_ratio

        values_now = {name: scalars[name] for name in (named(name, self.level) for name in names) if name in scalars}
        return scalars | redraw_in_turn(key, values_now, priors, log_ratio_to)

    def _redraw_block_stickiness(
        self, key: PRNGKeyArray, labels: Labels, copied: Array, scalars: Scalars, priors: Mapping[str, Prior]
    ) -> Scalars:
        name = named("duration" if named("duration", self.level) in scalars else "stickiness", self.level)
        chooses = ~self.data.nesting.restarts(self.structure, labels, self.level)
        if self.mask == "once":
            chooses = Told(self.structure, self.data, labels).chooses
        stays, moves = across.total(((chooses & copied).sum(), (chooses & ~copied).sum()))

        def log_likelihood(x: Scalar) -> Scalar:
            stay = stickiness({name: x}, self.level)
            return jax.scipy.special.xlogy(stays, stay) + moves * jnp.log1p(-stay)

        return {name: redraw(jax.random.fold_in(key, 9), scalars[name], priors[name], log_likelihood)}
