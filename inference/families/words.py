"""Components that are distributions over words, under a symmetric Dirichlet prior to which seed words may add."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, Int, PRNGKeyArray

from ..primitives import across
from ..primitives.devices import seldom
from ..primitives.draws import log_dirichlet
from ..primitives.evidence import Evidence, chunked, tally
from ..primitives.scalars import Prior, Scalar, redraw
from ..primitives.scatters import add_at, segment_sum
from ..primitives.special import log_polya, log_rising
from .family import Cells, Family, Labelled, Owner, Rounding, Scalars

Counts = Float[Array, "atom word"]
CONCENTRATION = "component_concentration"
NEGLIGIBLE = 1e-10  # a word that a given topic lacks; at 0, one word could rule out every topic
_RANKS = 4096  # counts up to this are tallied


class Topics(NamedTuple):
    log_topics: Float[Array, "atom word"]


class Seeds(NamedTuple):
    """Pseudo-counts in the prior, under the name "seeds" among the scalars."""

    topic: Int[Any, " seed"]
    word: Int[Any, " seed"]
    strength: Float[Any, " seed"]


class Tokens(NamedTuple):
    word: Int[Array, " token"]  # the size of the vocabulary where a word is missing
    point: Int[Array, " token"] | None = None  # where a datapoint is a bag of tokens


@dataclass(frozen=True)
class TopicFamily(Family):
    """Categorical components if each datapoint is a token, and multinomial ones if there are `bags` of tokens."""

    vocabulary: int
    bags: int | None = None

    def cells(self, values: Tokens) -> Cells:
        return Cells(self.vocabulary, "words", are_gathered=False)

    def evidence(
        self, parameters: Topics, values: Tokens, shape: tuple[int, ...], owner: Owner = None, rounding: Rounding = None
    ) -> Evidence:
        words = self.vocabulary + 1  # a missing one has likelihood 1
        by_owner = jnp.pad(parameters.log_topics, ((0, 0), (0, 1))).reshape(-1, *shape, words)
        table = jnp.moveaxis(by_owner, 0, -2).reshape(*shape, -1)
        entry = values.word
        if owner is not None:
            entry += words * (owner if values.point is None else owner[values.point])
        if values.point is None:
            return Evidence.of_table(table, entry)
        assert self.bags is not None
        return Evidence.of_logs(_scatter_rows(jnp.moveaxis(table, -1, 0), entry, values.point, self.bags))

    def statistics(self, values: Tokens, atom: Int[Array, " point"], atoms: int) -> Counts:
        component = atom if values.point is None else atom[values.point]
        return tally(
            (atoms, self.vocabulary), (component, values.word), (component < atoms) & (values.word < self.vocabulary)
        )

    def expected_statistics(
        self, parameters: Topics, values: Tokens, shares: Float[Array, "point atom"], rounding: Rounding = None
    ) -> Counts:
        point = jnp.arange(len(shares)) if values.point is None else values.point
        return _scatter_rows(shares, point, values.word, self.vocabulary).T

    def pooled(self, statistics: Counts) -> Counts:
        return across.total(statistics)

    def redraw_prior(
        self,
        key: PRNGKeyArray,
        statistics: Counts,
        scalars: Scalars,
        priors: Mapping[str, Prior],
        group: int | None,
        points: Labelled,
    ) -> Scalars:
        current = scalars[CONCENTRATION]
        totals = statistics.sum(1)
        # Nearly all cells hold small counts, so tally those. Only the excess of the others needs each cell.
        capped = jnp.minimum(statistics, _RANKS).astype(int)
        beyond = jnp.cumsum(tally((_RANKS + 1,), (capped.ravel(),), jnp.asarray(True))[::-1])[::-1][1:]
        ranks = jnp.arange(_RANKS)

        def excess(x: Scalar) -> Array:
            return log_rising(x + _RANKS, statistics - capped) - log_rising(current + _RANKS, statistics - capped)

        def log_ratio(x: Scalar) -> Scalar:
            small = (beyond * jnp.log1p((x - current) / (current + ranks))).sum()
            large = seldom(beyond[-1] > 0, lambda: excess(x).sum(), jnp.zeros(()))
            rows = log_rising(self.vocabulary * x, totals) - log_rising(self.vocabulary * current, totals)
            return across.total(small + large - rows.sum() + _seeds_gain(statistics, scalars, x).sum(), group)

        return {CONCENTRATION: redraw(key, current, priors[CONCENTRATION], log_ratio)}

    def draw(self, key: PRNGKeyArray, statistics: Counts, scalars: Scalars) -> Topics:
        return Topics(log_dirichlet(key, seeded(statistics, scalars) + scalars[CONCENTRATION]))

    def mean(self, statistics: Counts, scalars: Scalars) -> Topics:
        pseudo = seeded(statistics, scalars) + scalars[CONCENTRATION]
        return Topics(jnp.log(pseudo / pseudo.sum(1, keepdims=True)))

    def mode(self, statistics: Counts, scalars: Scalars) -> Topics:
        """On the scale of the logits, where a sparse prior too has a mode."""
        return self.mean(statistics, scalars)

    def log_prior(self, parameters: Topics, scalars: Scalars) -> Scalar:
        return (
            (seeded(jnp.zeros_like(parameters.log_topics), scalars) + scalars[CONCENTRATION]) * parameters.log_topics
        ).sum()

    def log_likelihood(
        self, parameters: Topics, statistics: Counts, rounding: Rounding = None
    ) -> Float[Array, " atom"]:
        return (statistics * parameters.log_topics).sum(1)

    def log_marginal(self, statistics: Counts, scalars: Scalars) -> Float[Array, " atom"]:
        pseudo = scalars[CONCENTRATION]
        plain = log_polya(jnp.log(pseudo), statistics).sum(1) - log_rising(self.vocabulary * pseudo, statistics.sum(1))
        return plain + _seeds_gain(statistics, scalars, pseudo)

    def affinity(self, statistics: Counts, scalars: Scalars) -> Float[Array, "atom atom"]:
        return overlap(statistics)


def seeded(counts: Counts, scalars: Mapping[str, Any]) -> Counts:
    if (seeds := scalars.get("seeds")) is None:
        return counts
    return add_at(counts, (seeds.topic, seeds.word), seeds.strength)


def among(scalars: dict[str, Any], topics: Int[Array, " chosen"]) -> Scalars:
    """The prior of a table that holds only these topics."""
    if (seeds := scalars.get("seeds")) is None:
        return scalars
    is_own = seeds.topic == topics[:, None]
    return scalars | {"seeds": seeds._replace(topic=is_own.argmax(0), strength=seeds.strength * is_own.any(0))}


def _seeds_gain(counts: Counts, scalars: Mapping[str, Any], pseudo: Scalar) -> Float[Array, " #atom"]:
    """What the seeds add to each topic's log marginal likelihood."""
    if (seeds := scalars.get("seeds")) is None:
        return jnp.zeros(1)

    def gain(prior: Array, seen: Array, added: Array) -> Array:
        return log_rising(prior + seen, added) - log_rising(prior, added)

    cells = gain(pseudo, counts[seeds.topic, seeds.word], seeds.strength)
    cells, added = (segment_sum(x, seeds.topic, len(counts)) for x in (cells, seeds.strength))
    return cells - gain(counts.shape[1] * pseudo, counts.sum(1), added)


def overlap(counts: Float[Array, "row column"]) -> Float[Array, "row row"]:
    """Bhattacharyya's coefficient between rows of counts."""
    roots = jnp.sqrt(counts / jnp.maximum(counts.sum(1, keepdims=True), 1e-9))
    return roots @ roots.T


def _scatter_rows(table: Array, source: Int[Array, " token"], target: Int[Array, " token"], rows: int) -> Array:
    """Add row `source` of the table to row `target` of the result, for each token, with no tokens x columns array."""
    chunks = chunked((source, target))

    def add(sums: Array, chunk: tuple[Array, Array]) -> tuple[Array, None]:
        return add_at(sums, chunk[1], table[chunk[0]]), None

    return jax.lax.scan(add, jnp.zeros((rows, *table.shape[1:])), chunks)[0]
