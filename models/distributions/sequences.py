"""Distributions over whole sequences, for the zoo's programs."""

from collections.abc import Callable

import jax
import jax.numpy as jnp
from jax import lax
from jax.scipy.special import betainc, betaln
from jaxtyping import Array, ArrayLike, Bool, Float, Int, PRNGKeyArray
from numpyro.distributions import Distribution, constraints

from .simplexes import draw_each


class Markov(Distribution):
    pytree_data_fields = ("log_moves", "table", "restarts")
    support = constraints.independent(constraints.nonnegative_integer, 1)

    def __init__(
        self, log_moves: Float[Array, "table label+1 label"], table: Int[Array, " unit"], restarts: Bool[Array, " unit"]
    ) -> None:
        self.log_moves = log_moves
        self.table = table
        self.restarts = restarts
        super().__init__((), restarts.shape)

    def sample(self, key: PRNGKeyArray, sample_shape: tuple[int, ...] = ()) -> Int[Array, "... unit"]:
        def step(before: Array, inputs: tuple[Array, ...]) -> tuple[Array, Array]:
            key, table, restart = inputs
            label = jax.random.categorical(key, self.log_moves[table, jnp.where(restart, 0, before + 1)])
            return label, label

        def draw(key: PRNGKeyArray) -> Array:
            return lax.scan(
                step, jnp.zeros((), int), (jax.random.split(key, len(self.table)), self.table, self.restarts)
            )[1]

        return draw_each(draw, key, sample_shape)

    def log_prob(self, value: Int[Array, " unit"]) -> Float[Array, ""]:
        return self.log_moves[self.table, jnp.where(self.restarts, 0, jnp.roll(value, 1) + 1), value].sum()


class SemiMarkov(Distribution):
    """Runs whose lengths less 1 are negative binomial, and whose labels are a chain. A restart cuts a run short."""

    pytree_data_fields = ("log_moves", "shapes", "log_chances", "restarts")
    support = constraints.independent(constraints.nonnegative_integer, 1)

    def __init__(
        self,
        log_moves: Float[Array, "label+1 label"],
        shapes: Int[ArrayLike, " label"],
        log_chances: Float[Array, "label 2"],
        restarts: Bool[Array, " unit"],
    ) -> None:
        self.log_moves = log_moves
        self.shapes = jnp.asarray(shapes)
        self.log_chances = log_chances
        self.restarts = restarts
        super().__init__((), restarts.shape)

    def sample(self, key: PRNGKeyArray, sample_shape: tuple[int, ...] = ()) -> Int[Array, "... unit"]:
        def step(before: tuple[Array, Array], inputs: tuple[Array, Array]) -> tuple[tuple[Array, Array], Array]:
            (label, left), (key, restart) = before, inputs
            k_label, k_rate, k_length = jax.random.split(key, 3)
            new = jax.random.categorical(k_label, self.log_moves[jnp.where(restart, 0, label + 1)])
            rate = jax.random.gamma(k_rate, self.shapes[new]) * jnp.exp(-jnp.diff(self.log_chances[new])[0])
            length = 1 + jax.random.poisson(k_length, jnp.minimum(rate, 1e9))
            label, left = jnp.where(restart | (left == 0), jnp.stack([new, length]), jnp.stack([label, left]))
            return (label, left - 1), label

        def draw(key: PRNGKeyArray) -> Array:
            nothing = jnp.zeros((), int)
            return lax.scan(step, (nothing, nothing), (jax.random.split(key, len(self.restarts)), self.restarts))[1]

        return draw_each(draw, key, sample_shape)

    def log_prob(self, value: Int[Array, " unit"]) -> Float[Array, ""]:
        opens = self.restarts | (value != jnp.roll(value, 1))
        unit = jnp.arange(len(value))
        stays = unit - lax.cummax(jnp.where(opens, unit, 0))
        shape = self.shapes[value]
        log_stay, log_advance = self.log_chances[value].T
        log_whole = stays * log_stay + shape * log_advance - jnp.log(stays + shape) - betaln(stays + 1, shape)
        log_cut = jnp.where(stays > 0, jnp.log(betainc(stays.clip(1) * 1.0, shape * 1.0, jnp.exp(log_stay))), 0)
        log_lengths = jnp.where(jnp.roll(self.restarts, -1), log_cut, log_whole)
        log_moves = self.log_moves[jnp.where(self.restarts, 0, jnp.roll(value, 1) + 1), value]
        return log_moves.sum(where=opens) + log_lengths.sum(where=jnp.roll(opens, -1))


class FromTopics(Distribution):
    """Each token from its own topic, with no tokens x vocabulary array."""

    pytree_data_fields = ("log_topics", "topic")
    support = constraints.independent(constraints.nonnegative_integer, 1)

    def __init__(self, log_topics: Float[Array, "topic word"], topic: Int[Array, " token"]) -> None:
        self.log_topics = jnp.asarray(log_topics)
        self.topic = topic
        super().__init__((), topic.shape)

    def sample(self, key: PRNGKeyArray, sample_shape: tuple[int, ...] = ()) -> Int[Array, "... token"]:
        cumulative = jnp.cumsum(jnp.exp(self.log_topics), -1)
        target = jax.random.uniform(key, self.shape(sample_shape)) * cumulative[self.topic, -1]
        word = jnp.zeros(target.shape, int)
        last = cumulative.shape[1] - 1
        for bit in reversed(range(last.bit_length())):  # bisection
            further = jnp.minimum(word + (1 << bit), last)
            word = jnp.where(cumulative[self.topic, further - 1] <= target, further, word)
        return word

    def log_prob(self, value: Int[Array, " token"]) -> Float[Array, ""]:
        return self.log_topics[self.topic, value].sum()


class Series(Distribution):
    """Gaussian points, each with its own parameters. Values that are not `seen` are integrated out.

    With no slopes, (point - center) / step ~ Normal(mean, root root'). With slopes, (point - point before) / step has
    that law around mean + slopes x the standardised points before. A point without its lags is Normal(center, scale).
    """

    pytree_data_fields = ("offset", "slopes", "root", "center", "scale", "step", "has_lags", "seen")
    support = constraints.independent(constraints.real, 2)

    def __init__(
        self,
        laws: tuple[Float[Array, "point value"], Float[Array, "point value lag"], Float[Array, "point value value"]],
        units: tuple[ArrayLike, ArrayLike, ArrayLike],
        has_lags: Bool[ArrayLike, " point"],
        seen: Bool[ArrayLike, "point value"],
    ) -> None:
        self.offset, self.slopes, self.root = laws
        self.center, self.scale, self.step = map(jnp.asarray, units)
        self.has_lags = jnp.asarray(has_lags)
        self.seen = jnp.asarray(seen)
        super().__init__((), self.offset.shape)

    def sample(self, key: PRNGKeyArray, sample_shape: tuple[int, ...] = ()) -> Float[Array, "... point value"]:
        def step(before: Array, inputs: tuple[Array, Array]) -> tuple[Array, Array]:
            mean, root = self._law(inputs[0], before)
            point = mean + root @ inputs[1]
            return jnp.concatenate([point[None], before])[: len(before)], point

        def draw(key: PRNGKeyArray) -> Array:
            inputs = jnp.arange(len(self.offset)), jax.random.normal(key, self.event_shape)
            return lax.scan(step, jnp.zeros((self._order, len(self.center))), inputs)[1]

        return draw_each(draw, key, sample_shape)

    def log_prob(self, value: Float[Array, "point value"]) -> Float[Array, ""]:
        points = jnp.arange(len(value))
        mean, root = jax.vmap(self._law)(points, jnp.asarray(value)[points[:, None] - 1 - jnp.arange(self._order)])
        # An unseen value becomes an independent standard normal at 0, whose density is then taken back.
        covariance = jnp.where(self.seen[:, None] & self.seen[..., None], root @ root.mT, jnp.eye(len(self.center)))
        whole = jax.scipy.stats.multivariate_normal.logpdf(jnp.where(self.seen, value - mean, 0), 0 * mean, covariance)
        return jnp.sum(whole) + (~self.seen).sum() * jnp.log(2 * jnp.pi) / 2

    @property
    def _order(self) -> int:
        return self.slopes.shape[2] // self.slopes.shape[1]

    def _law(self, point: Array, before: Float[Array, "order value"]) -> tuple[Array, Array]:
        drift = self.offset[point] + self.slopes[point] @ ((before - self.center) / self.scale).ravel()
        mean = (before[0] if self._order else self.center) + self.step * drift
        root = self.step[:, None] * self.root[point]
        return jnp.where(self.has_lags[point], mean, self.center), jnp.where(
            self.has_lags[point], root, jnp.diag(self.scale)
        )


class Once(Distribution):
    """A block chain that never returns to a component in a group.

    With none left it stays, or at a restart draws from all.
    `steps` has each point's row of weights and table of components, and whether a group opens or the chain restarts.
    """

    pytree_data_fields = ("log_rows", "stickiness", "steps")
    pytree_aux_fields = ("tables",)
    support = constraints.independent(constraints.nonnegative_integer, 1)

    def __init__(
        self, log_rows: Float[Array, "row label"], stickiness: Float[Array, ""], steps: tuple[Array, ...], tables: int
    ) -> None:
        self.log_rows = jnp.asarray(log_rows)
        self.stickiness = stickiness
        self.steps = steps
        self.tables = tables
        super().__init__((), steps[0].shape)

    def sample(self, key: PRNGKeyArray, sample_shape: tuple[int, ...] = ()) -> Int[Array, "... point"]:
        def draw(key: PRNGKeyArray) -> Array:
            return self._walk(jax.random.categorical, jax.random.split(key, self.event_shape[0]))[0]

        return draw_each(draw, key, sample_shape)

    def log_prob(self, value: Int[Array, " point"]) -> Float[Array, ""]:
        return self._walk(lambda label, _: label, jnp.asarray(value))[1].sum()

    def _walk(self, choose: Callable[[Array, Array], Array], inputs: Array) -> tuple[Array, Array]:
        size = self.log_rows.shape[1]

        def step(carry: tuple[Array, Array], now: tuple[Array, ...]) -> tuple[tuple[Array, Array], tuple[Array, Array]]:
            before, told = carry
            given, row, table, opens, restarts = now
            told = told & ~opens
            spent = told[table].all()
            drawn = jax.nn.log_softmax(jnp.where(told[table] & ~spent, -jnp.inf, self.log_rows[row]))
            stay = jnp.where(restarts, 0, jnp.where(spent, 1, self.stickiness))
            log_chances = jnp.logaddexp(jnp.log(stay * (jnp.arange(size) == before)), jnp.log1p(-stay) + drawn)
            label = choose(given, log_chances)
            return (label, told.at[table, label].set(True)), (label, log_chances[label])

        return lax.scan(step, (jnp.zeros((), int), jnp.zeros((self.tables, size), bool)), (inputs, *self.steps))[1]
