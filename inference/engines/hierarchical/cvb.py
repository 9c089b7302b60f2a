"""CVB0 for topic models (Asuncion et al., 2009): an approximation, in which each token holds a share of every topic.

Tokens of one word in one document share a cell, and all cells are updated at once. Hyperparameters and shared sticks
take their most probable values given the expected table counts. Plain CVB0 creeps, so a step looks ahead along the
counts' last move (as Nesterov, 1983), and the first steps overshoot too. Neither moves a fixed point.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, ArrayLike, Float, Int, PRNGKeyArray, UInt32

from ...driver.compiling import compiled
from ...driver.runner import Info
from ...families.words import CONCENTRATION, TopicFamily, seeded
from ...primitives import across, sticks
from ...primitives.devices import apart
from ...primitives.evidence import added, chunked
from ...primitives.keys import key_of
from ...primitives.products import pick_from_product
from ...primitives.scalars import Scalar, improve, learnt
from ...primitives.scatters import add_at, segment_sum
from ...primitives.special import digamma, log_rising
from ...primitives.uniform import uniform
from ...primitives.vectors import LANES, row_sums, rows_at, whole_vectors
from .layout import Data, padded_size
from .state import Hyperparameters, Mixture, MixtureState, Parameters
from .structure import Sharing

_MOMENTUM = 0.9
_IN_CACHE = 32_768  # counts of a chunk of cells
_MOST_COUNTS = 200_000_000  # tokens x topics
_PATTERNS = 4096  # of noise, of which each cell takes one
_BOLD_STEPS = 20  # overshooting for longer would keep the shares from settling


class Cells(NamedTuple):
    data: Data
    group: Int[Array, " cell"]
    word: Int[Array, " cell"]
    tokens: Float[Array, " cell"]
    of_point: Int[Array, " point"]


class Shares(NamedTuple):
    """Expected counts of tokens. Empty topics pad them to whole vectors, and stay empty."""

    parameters: Parameters
    by_cell: Float[Array, "cell topic"]
    by_group: Float[Array, "group topic"]
    by_word: Float[Array, "word topic"]
    before: tuple[Array, Array]  # those two, a step earlier
    steps: Int[Array, ""]


def is_topic_model(mixture: Mixture) -> bool:
    structure = mixture.structure
    family = mixture.family
    in_groups = structure.clustered == [0] and structure.layers[0].sharing == Sharing(1)
    plain = structure.is_plain and not (structure.chains or structure.mask or structure.is_special)
    return in_groups and plain and isinstance(family, TopicFamily) and family.bags is None


def can_start(mixture: Mixture, data: Data) -> bool:
    """Whether CVB0 suits the model, and its cells are few enough to serve warm-up."""
    return is_topic_model(mixture) and len(data.observed) * max(mixture.atoms, LANES) <= _MOST_COUNTS


def cells_of(data: Data, vocabulary: int) -> Cells:
    observed = np.asarray(data.observed)
    word = np.asarray(data.values.word)
    pairs = np.asarray(data.nesting.owner[0], np.int64)[observed] * vocabulary + word[observed]
    distinct, cell, count = np.unique(pairs, return_inverse=True, return_counts=True)
    room = padded_size(len(distinct))
    of_point = np.full(len(word), room - 1)
    of_point[observed] = cell
    columns: Any = (np.pad(x, (0, room - len(x))) for x in (*np.divmod(distinct, vocabulary), count.astype(float)))
    return jax.device_put(Cells(data, *columns, of_point))  # type: ignore[call-arg]


@dataclass(frozen=True)
class CVB:
    mixture: Mixture

    def init(self, key: PRNGKeyArray, data: Cells, hyper: Hyperparameters) -> Shares:
        return self.start(jax.random.key_data(key), self.mixture.blank(data.data, hyper), data)

    @compiled(0)
    def start(self, words: UInt32[ArrayLike, "2"], state: MixtureState, cells: Cells) -> Shares:
        """Shares from labels. Half of each cell is spread at random over the topics.

        Under sticks, a topic that is not in use gets no share, now or later: flat topics would soak up tokens.
        """
        k_noise, k_pattern = jax.random.split(key_of(words))
        size = self.mixture.atoms
        labels = state.labels[0]
        observed = cells.data.observed
        is_open = jnp.ones(size)
        if self.mixture.structure.layers[0].prior == "sticks":
            is_open = jnp.zeros(size).at[labels].max(observed | ~observed.any())
        noise = apart(uniform(k_noise, (_PATTERNS, size)) * is_open)
        noise = apart(whole_vectors(noise / noise.sum(1, keepdims=True)))
        pattern = (uniform(k_pattern, cells.tokens.shape) * _PATTERNS).astype(int)
        spread = rows_at(noise, pattern) * cells.tokens[:, None]
        return self._summed(state.parameters, add_at(spread, (cells.of_point, labels), observed) / 2, cells)

    @compiled(0)
    def drawn(self, words: UInt32[ArrayLike, "2"], state: Shares, cells: Cells) -> MixtureState:
        """A label for every token, drawn from its cell's shares."""
        nesting = cells.data.nesting
        quantile = uniform(key_of(words), cells.of_point.shape)
        even = jnp.ones((1, state.by_cell.shape[1])), jnp.zeros_like(cells.of_point)
        labels, _ = pick_from_product(quantile, (state.by_cell, cells.of_point), even)
        above = (nesting.ancestor(level, None) for level in range(1, self.mixture.structure.root))
        return MixtureState(state.parameters, (labels, *above), None)

    def step(self, key: PRNGKeyArray, state: Shares, data: Cells, hyper: Hyperparameters) -> tuple[Shares, Info]:
        """The likelihood traced is that of each token given all the others, or in a bold step a bound just above."""
        rows = self.mixture.rows(data.data)[0]
        scalars, weights, components = state.parameters
        pseudo = apart(whole_vectors(jnp.exp(rows.log_pseudo_counts(weights[0], scalars)).ravel()))
        counts = state.by_group, state.by_word
        by_group, by_word = (
            jnp.maximum(now + _MOMENTUM * (now - before), now / 10)
            for now, before in zip(counts, state.before, strict=True)
        )
        by_group, by_word = apart((by_group, seeded(by_word.T, scalars).T))
        others = jnp.maximum(row_sums(by_group) - 1, 0) + pseudo.sum()
        totals = apart(jnp.matmul(jnp.ones(len(by_word)), by_word, precision="highest"))
        fixed = None if hyper.components is None else apart(whole_vectors(jnp.exp(components.log_topics.T)))
        is_bold = state.steps < _BOLD_STEPS

        def odds(before: Array, group: Array, word: Array, tokens: Array, boldly: bool) -> Float[Array, "cell topic"]:
            """Of one token's topic, given the counts of all the others."""
            share = before * apart(1 / jnp.maximum(tokens, 1))[:, None]
            joint = jnp.maximum(rows_at(by_group, group) - share, 0) + pseudo
            if fixed is None:
                smoothing = scalars[CONCENTRATION]
                joint *= jnp.maximum(rows_at(by_word, word) - share, 0) + smoothing
                joint /= jnp.maximum(totals - share, 0) + len(by_word) * smoothing
            else:
                joint *= rows_at(fixed, word)
            if boldly:
                joint *= jnp.sqrt(joint / (share + 1e-20))
            return jnp.where(share > 0, joint + 1e-30, 0)

        def visit(carry: Any, chunk: Any) -> tuple[Any, Scalar]:
            """The cells are updated in place and summed at once, while they are in the cache."""
            by_cell, by_group, by_word = carry
            number, group, word, tokens = chunk
            given = apart(by_cell[number]), group, word, tokens
            joint = lax.cond(is_bold, lambda: odds(*given, True), lambda: odds(*given, False))
            total = jnp.maximum(row_sums(joint), 1e-30)
            now = apart(joint * apart(tokens / total)[:, None])
            terms = tokens * (jnp.log(total) / jnp.where(is_bold, 1.5, 1) - jnp.log(rows_at(others, group)))
            carry = (
                lax.dynamic_update_index_in_dim(by_cell, now, number, 0),
                added(by_group, group, now),
                added(by_word, word, now),
            )
            return carry, apart(terms).sum()

        by_cell, *cells = chunked((state.by_cell, data.group, data.word, data.tokens), _IN_CACHE // len(pseudo))
        start = by_cell, jnp.zeros_like(by_group), jnp.zeros_like(by_word)
        (by_cell, by_group, by_word), terms = lax.scan(visit, start, (jnp.arange(len(by_cell)), *cells))
        by_word, log_likelihood = across.total((by_word, terms.sum()))
        by_cell = by_cell.reshape(state.by_cell.shape)
        state = Shares(state.parameters, by_cell, by_group, by_word, counts, state.steps + 1)
        state = state._replace(
            parameters=lax.cond(hyper.learn, lambda: self._learn(state, data, hyper), lambda: state.parameters)
        )
        traced = {"clusters": (totals >= 0.5).sum(), "log_likelihood": log_likelihood}
        return state, Info(learnt(state.parameters.scalars, hyper.priors) | traced, {})

    @compiled(0)
    def estimate(self, state: Shares, cells: Cells, hyper: Hyperparameters) -> Parameters:
        """Posterior means, given the expected counts."""
        rows = self.mixture.rows(cells.data)[0]
        scalars, weights, components = state.parameters
        by_group, by_word = self._unpadded(state)
        log_rows = rows.mean_rows(by_group.reshape(weights[0].log_rows.shape), weights[0], scalars)
        if hyper.components is None:
            components = self.mixture.family.mean(by_word.T, scalars)
        return Parameters(scalars, {0: weights[0]._replace(log_rows=log_rows)}, components)

    def _unpadded(self, state: Shares) -> tuple[Float[Array, "group topic"], Float[Array, "word topic"]]:
        return state.by_group[:, : self.mixture.atoms], state.by_word[:, : self.mixture.atoms]

    def _summed(self, parameters: Parameters, by_cell: Array, cells: Cells) -> Shares:
        words = parameters.components.log_topics.shape[1]
        by_group = segment_sum(by_cell, cells.group, cells.data.nesting.size(1))
        counts = by_group, segment_sum(by_cell, cells.word, words)
        return Shares(parameters, by_cell, *counts, counts, jnp.zeros((), int))

    def _learn(self, state: Shares, cells: Cells, hyper: Hyperparameters) -> Parameters:
        rows = self.mixture.rows(cells.data)[0]
        scalars, weights, components = state.parameters
        scalars = dict(scalars)
        table = weights[0]
        by_group, by_word = self._unpadded(state)

        def refit(name: str, tables: Scalar, totals: Array, entries: int, group: int | None) -> None:
            def log_likelihood(x: Scalar) -> Scalar:
                return tables * jnp.log(x) - across.total(log_rising(entries * x, totals).sum(), group)

            scalars[name] = improve(scalars[name], hyper.priors[name], log_likelihood)

        pseudo = jnp.exp(rows.log_pseudo_counts(table, scalars)).ravel()
        tables = across.total(_expected_tables(by_group, pseudo).sum(0))
        if table.order is None:
            refit("concentration", tables.sum(), by_group.sum(1), len(tables), 1)
        else:
            refit("group_concentration", tables.sum(), by_group.sum(1), 1, 1)
            tables = tables.reshape(table.order.shape)
            order = jnp.argsort(-tables)
            for name in sorted(scalars.keys() & {"concentration", "discount"}):

                def log_likelihood(x: Scalar, name: str = name) -> Scalar:
                    return sticks.log_marginal(tables, order, rows.law(scalars | {name: x})).sum()

                scalars[name] = improve(scalars[name], hyper.priors[name], log_likelihood)
            table = table._replace(order=order, log_shared=sticks.mean_weights(tables, order, rows.law(scalars)))
        if hyper.components is None:
            tables = apart(_expected_tables(state.by_word.ravel(), scalars[CONCENTRATION]))
            refit(CONCENTRATION, tables.sum(), by_word.sum(0), len(by_word), None)
        return Parameters(scalars, {0: table}, components)


def _expected_tables(counts: Array, pseudo: Array) -> Array:
    """A count under 1 is read as the chance of a single customer."""
    pseudo = pseudo + 1e-12
    return jnp.minimum(counts, 1) + pseudo * (digamma(pseudo + jnp.maximum(counts, 1)) - digamma(pseudo + 1))
