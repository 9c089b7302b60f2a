"""Components that are known only by their densities, which can be differentiated.

The sweep moves each by Langevin steps under its Fisher information (Girolami and Calderhead, 2011), which a Metropolis
test makes exact. Warm-up's search sums them out by Laplace's approximation.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, Protocol

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Bool, Float, Int, PRNGKeyArray

from ..primitives import across
from ..primitives.draws import normal
from ..primitives.evidence import Evidence, sum_chunks
from ..primitives.scalars import Prior, Scalar
from ..primitives.scatters import segment_sum
from ..primitives.special import LOG_ZERO
from ..primitives.triangular import cholesky, inverse, log_determinant, product
from ..primitives.uniform import uniform
from .family import Cells, Family, Labelled, Owner, Rounding, Scalars

Values = Float[Array, "point value"]  # NaN in the gaps
Free = Float[Array, "atom coordinate"]

_LANGEVIN_STEPS = 4  # in a sweep
_SCORING_STEPS = 40  # at most, to find a mode
_SIMULATED = 64  # points, at least, that estimate the information


class Densities(Protocol):
    """A hashable value. One component's parameters are a vector without constraints."""

    @property
    def typical(self) -> Float[np.ndarray, "draw coordinate"]:
        """A few draws from the prior. They give its widths, and the best of them begins the search for a mode."""

    def log_prior(self, free: Float[Array, " coordinate"]) -> Scalar: ...

    def log_likelihood(self, free: Float[Array, " coordinate"], point: Float[Array, " value"]) -> Scalar: ...

    def from_prior(self, key: PRNGKeyArray) -> Float[Array, " coordinate"]: ...

    def from_likelihood(self, key: PRNGKeyArray, free: Float[Array, " coordinate"]) -> Float[Array, " value"]: ...


class Unconstrained(NamedTuple):
    unconstrained: Free


class Slope(NamedTuple):
    """Each component's posterior, seen from one value of its parameters."""

    free: Free
    count: Float[Array, " atom"]  # type: ignore[assignment]  # of its points
    log_likelihood: Float[Array, " atom"]
    log_density: Float[Array, " atom"]
    root: Float[Array, "atom coordinate coordinate"]  # of the information, lower triangular
    white: Free  # the gradient, in the units in which the information is I

    def stepped(self, white: Free) -> Free:
        return self.free + product(white[:, None], inverse(self.root))[:, 0]

    def unless(self, condition: Bool[Array, " atom"], other: "Slope") -> "Slope":
        return jax.tree.map(lambda ours, theirs: jnp.where(condition, theirs.T, ours.T).T, self, other)


@dataclass(frozen=True)
class CustomFamily(Family):
    """Its statistics are the slopes at the modes, and its prior has no scalars."""

    densities: Densities

    def redraw(self, key: PRNGKeyArray, before: Unconstrained, points: Labelled, is_near: bool) -> Unconstrained:
        """The exact step. In warm-up, where `before` may not suit these labels, it begins at the modes."""
        k_prior, k_steps = jax.random.split(key)
        atoms = len(before.unconstrained)
        slope_at = partial(self._slope, points)

        def step(turn: Array, now: Slope) -> Slope:
            k_length, k_noise, k_test = jax.random.split(jax.random.fold_in(k_steps, turn), 3)
            # A length of 1 draws a Gaussian posterior afresh. Others need shorter steps, now and then far shorter.
            length = 1e-4 ** uniform(k_length, (atoms, 1)) ** 3
            spread = jnp.sqrt(length * (2 - length))
            noise = normal(k_noise, now.free.shape)
            tried = slope_at(now.stepped(length * now.white + spread * noise))
            back = (product((now.free - tried.free)[:, None], tried.root)[:, 0] - length * tried.white) / spread
            log_odds = tried.log_density - now.log_density + log_determinant(tried.root) - log_determinant(now.root)
            log_odds += (noise**2 - back**2).sum(1) / 2
            return now.unless(jnp.log(uniform(k_test, (atoms,))) < log_odds, tried)

        start = lax.cond(is_near, lambda: slope_at(before.unconstrained), lambda: self.statistics(*points, atoms))
        moved = lax.fori_loop(0, _LANGEVIN_STEPS, step, start)
        seed = jax.random.wrap_key_data(jax.random.bits(k_prior, (2,), jnp.uint32), impl="threefry2x32")
        fresh = jax.vmap(self.densities.from_prior)(jax.random.split(seed, atoms))
        return Unconstrained(jnp.where(moved.count[:, None] > 0, moved.free, fresh))

    def cells(self, values: Values) -> Cells:
        size = self.densities.typical.shape[1]
        return Cells(size * max(size, values.shape[1]), "parameters squared")

    def evidence(
        self,
        parameters: Unconstrained,
        values: Values,
        shape: tuple[int, ...],
        owner: Owner = None,
        rounding: Rounding = None,
    ) -> Evidence:
        under_each = jax.vmap(partial(jax.vmap(self.densities.log_likelihood, (0, None)), parameters.unconstrained))
        return Evidence.of(lambda chunk: _finite(under_each(chunk)).reshape(-1, *shape), values)

    def sketch(self, values: Values) -> Float[np.ndarray, "point value"]:
        known = np.ma.masked_invalid(values)
        return np.ma.filled(known / (known.std(0) + 1e-30), np.nan)

    def statistics(self, values: Values, atom: Int[Array, " point"], atoms: int) -> Slope:
        """By Fisher's scoring. A step that fails is tried again shorter."""
        points = Labelled(values, atom)
        starts = jnp.asarray(self.densities.typical)

        def fit_of(start: Float[Array, " coordinate"]) -> Float[Array, " atom"]:
            each = _finite(jax.vmap(partial(self.densities.log_likelihood, start))(values))
            return across.total(segment_sum(each, atom, atoms)) + self.densities.log_prior(start)

        def gains(carry: tuple[Array, Slope, Array]) -> Array:
            turn, now, length = carry
            return (turn < _SCORING_STEPS) & (length * (now.white**2).sum(1) > 0.01).any(where=now.count > 0)

        def climb(carry: tuple[Array, Slope, Array]) -> tuple[Array, Slope, Array]:
            turn, now, length = carry
            longest = jnp.sqrt(now.count / (now.white**2).sum(1))  # each point's density then changes by about 1
            length = jnp.minimum(length, 3 * longest)
            tried = self._slope(points, now.stepped(length[:, None] * now.white))
            is_better = tried.log_density > now.log_density
            return turn + 1, now.unless(is_better, tried), jnp.where(is_better, jnp.minimum(3 * length, 1), length / 4)

        begun = self._slope(points, starts[_finite(lax.map(fit_of, starts)).argmax(0)])
        return lax.while_loop(gains, climb, (jnp.asarray(0), begun, jnp.ones(atoms)))[1]

    def expected_statistics(
        self, parameters: Unconstrained, values: Values, shares: Float[Array, "point atom"], rounding: Rounding = None
    ) -> Slope:
        """Each point counts in its likeliest component."""
        return self.statistics(values, shares.argmax(1), shares.shape[1])

    def pooled(self, statistics: Slope) -> Slope:
        """They were summed over the devices as they were made."""
        return statistics

    def redraw_prior(
        self,
        key: PRNGKeyArray,
        statistics: Slope,
        scalars: Scalars,
        priors: Mapping[str, Prior],
        group: int | None,
        points: Labelled,
    ) -> Scalars:
        return scalars

    def draw(self, key: PRNGKeyArray, statistics: Slope, scalars: Scalars) -> Unconstrained:
        """From Laplace's approximation, so no exact sweep uses it."""
        return Unconstrained(statistics.stepped(normal(key, statistics.free.shape)))

    def mean(self, statistics: Slope, scalars: Scalars) -> Unconstrained:
        return Unconstrained(statistics.free)

    def mode(self, statistics: Slope, scalars: Scalars) -> Unconstrained:
        return Unconstrained(statistics.free)

    def log_prior(self, parameters: Unconstrained, scalars: Scalars) -> Scalar:
        return jax.vmap(self.densities.log_prior)(parameters.unconstrained).sum()

    def log_likelihood(
        self, parameters: Unconstrained, statistics: Slope, rounding: Rounding = None
    ) -> Float[Array, " atom"]:
        """At the modes."""
        return statistics.log_likelihood

    def log_marginal(self, statistics: Slope, scalars: Scalars) -> Float[Array, " atom"]:
        volume = statistics.free.shape[1] * math.log(2 * math.pi) / 2 - log_determinant(statistics.root)
        return jnp.where(statistics.count > 0, statistics.log_density + volume, 0)

    def affinity(self, statistics: Slope, scalars: Scalars) -> Float[Array, "atom atom"]:
        """By the distance between two modes, under the information of one point."""
        apart = product(statistics.free - statistics.free[:, None], statistics.root)
        squares = (apart**2).sum(-1) / jnp.maximum(statistics.count, 1)[:, None]
        return 1 - jnp.log1p(jnp.minimum(squares, squares.T) / 4)

    def _slope(self, points: Labelled, free: Free) -> Slope:
        atoms = len(free)

        def sums(chunk: Labelled) -> tuple[Array, ...]:
            is_present = ~jnp.isnan(chunk.values).all(1)
            own = free.at[chunk.atom].get(mode="clip")
            terms = is_present, *jax.vmap(jax.value_and_grad(self.densities.log_likelihood))(own, chunk.values)
            return tuple(segment_sum(x, jnp.where(is_present, chunk.atom, atoms), atoms) for x in terms)

        count, log_likelihood, gradient = across.total(sum_chunks(sums, points))
        log_prior, of_prior = jax.vmap(jax.value_and_grad(self.densities.log_prior))(free)
        information = count[:, None, None] * jax.vmap(self._information)(free)
        low, high = np.quantile(self.densities.typical, [0.16, 0.84], 0)
        root = cholesky(information * (1 + 1e-4 * jnp.eye(len(low))) + jnp.diag(4 / (high - low) ** 2))
        white = product(inverse(root), _or_zero(gradient + of_prior)[..., None])[..., 0]
        log_density = jnp.where(jnp.isfinite(white).all(1), _finite(log_likelihood + log_prior), LOG_ZERO)
        return Slope(free, count, _finite(log_likelihood), log_density, root, white)

    def _information(self, free: Float[Array, " coordinate"]) -> Float[Array, "coordinate coordinate"]:
        """Of one point. The simulation has a fixed seed, so this is a function of the parameters alone."""
        keys = jax.random.split(jax.random.key(0), max(_SIMULATED, 4 * len(free)))
        simulated = jax.vmap(self.densities.from_likelihood, (0, None))(keys, free)
        scores = _or_zero(jax.vmap(jax.grad(self.densities.log_likelihood), (None, 0))(free, simulated))
        return product(scores.T, scores) / len(keys)


def _finite(log_density: Array) -> Array:
    return jnp.where(jnp.isfinite(log_density), log_density, LOG_ZERO)


def _or_zero(slope: Array) -> Array:
    return jnp.where(jnp.isfinite(slope), slope, 0)
