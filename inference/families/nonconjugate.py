"""Gaussian components under priors that are not conjugate, by NUTS (Hoffman and Gelman, 2014).

Each component moves apart, and its likelihood needs only its moments. Nothing adapts: the metric is the Fisher
information at an estimate from its points, which depends on the labels alone, so every sweep is exact.
"""

from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpyro.distributions as dist
from jaxtyping import Array, Float, PRNGKeyArray
from numpyro.infer.hmc_util import build_tree, euclidean_kinetic_energy, velocity_verlet

from ..primitives.draws import log_gamma
from ..primitives.scalars import Scalar
from ..primitives.triangular import cholesky, inverse
from ..primitives.uniform import uniform
from .gaussian import Regressions
from .moments import Moments

Free = Float[Array, " coordinate"]  # a component's parameters, unconstrained
_TAILS = 8.0  # degrees of freedom of the jump's Student t
_DEPTH = 6
_DIVERGENCE = 1000.0
_FINEST = 1e-5  # deviation that the metric follows; float32 resolves little less


class Nonconjugate(NamedTuple):
    mean: dist.Distribution  # of each value
    deviation: dist.Distribution
    correlation: Scalar | None  # the LKJ concentration

    def parts(self, size: int) -> list[dist.Distribution]:
        """Of the mean, the deviations and the correlations' root."""
        by_value = [prior.expand((size,)).to_event(1) for prior in (self.mean, self.deviation)]
        return (
            by_value if self.correlation is None or size == 1 else [*by_value, dist.LKJCholesky(size, self.correlation)]
        )


def redraw(key: PRNGKeyArray, prior: Nonconjugate, before: Regressions, moments: Moments) -> Regressions:
    with jax.default_matmul_precision("highest"):
        chart = _Chart(prior.parts(before.mean.shape[1]))
        mean, root = jax.vmap(chart.moved)(jax.random.split(key, len(before.mean)), (before.mean, before.root), moments)
    return before._replace(mean=mean, root=root)


class _Chart(NamedTuple):
    """Between one component's mean and covariance root, and free coordinates."""

    parts: list[dist.Distribution]

    def moved(self, key: PRNGKeyArray, before: tuple[Array, Array], moments: Moments) -> tuple[Array, Array]:
        k_prior, k_jump, k_nuts, k_stretch = jax.random.split(key, 4)
        typical = jax.vmap(self.drawn)(jax.random.split(jax.random.key(0), 32))
        middle = jnp.median(typical, 0)
        width = jnp.diff(jnp.quantile(typical, jnp.array([0.16, 0.84]), 0), axis=0)[0] / 2
        guess = self.estimate(moments, middle)
        guess = jnp.where(jnp.isfinite(guess), guess, middle)  # the estimate may lie outside the support
        information = moments.weight * self.fisher(guess)
        scale = inverse(cholesky(information * (1 + 1e-4 * jnp.eye(len(guess))) + jnp.diag(width**-2.0))).T
        centre = guess + scale @ (scale.T @ ((middle - guess) / width**2))

        def potential(white: Free) -> Scalar:
            return jnp.nan_to_num(-self.log_density(centre + scale @ white, moments), nan=jnp.inf, posinf=jnp.inf)

        stretched = self.stretched(k_stretch, self.free(*before), guess, moments)
        white = inverse(scale.T).T @ (stretched - centre)
        white = _nuts(k_nuts, potential, _jump(k_jump, potential, white))
        return self.component(jnp.where(moments.weight > 0, centre + scale @ white, self.drawn(k_prior)))

    def stretched(self, key: PRNGKeyArray, free: Free, guess: Free, moments: Moments) -> Free:
        """A Metropolis step that changes the deviations, and the mean's distance from the `guess` in proportion.

        With a point or two the posterior is a funnel, in whose neck the other steps would stay for good.
        """
        k_change, k_test = jax.random.split(key)
        size = self.parts[0].event_shape[0]
        change = 2 * jax.random.normal(k_change, (size,)) / jnp.sqrt(jnp.maximum(moments.weight, 1))
        changed = jnp.concatenate([free[:size], free[size : 2 * size] + change, free[2 * size :]])
        after, before = (jnp.linalg.norm(self.component(x)[1], axis=1) for x in (changed, free))
        mean = guess[:size] + (free[:size] - guess[:size]) * after / before
        proposed = jnp.concatenate([mean, changed[size:]])
        gain = self.log_density(proposed, moments) - self.log_density(free, moments)
        return jnp.where(jnp.log(uniform(k_test)) < gain + jnp.log(after / before).sum(), proposed, free)

    def estimate(self, moments: Moments, middle: Free) -> Free:
        """Each deviation is weighed on a grid from the points' own to the prior's `middle`.

        A conjugate estimate would be far too wide for a tight cluster, and a metric made from it freezes the cluster.
        """
        count = jnp.maximum(moments.weight, 1)
        squares = jnp.diag(moments.scatter)
        prior = self.parts[1].base_dist
        observed = jnp.maximum(jnp.sqrt(squares / count), _FINEST)
        usual = jnp.linalg.norm(self.component(middle)[1], axis=1)
        grid = jnp.geomspace(observed, usual, 64)
        fit = prior.log_prob(grid) + (2 - count) * jnp.log(grid) - squares / (2 * grid**2)  # the mean integrated out
        deviation = jnp.exp((jax.nn.softmax(fit, 0, where=prior.support(grid)) * jnp.log(grid)).sum(0))
        root = cholesky(moments.scatter + jnp.diag(deviation**2))
        return self.free(moments.centre, root * (deviation / jnp.linalg.norm(root, axis=1))[:, None])

    def drawn(self, key: PRNGKeyArray) -> Free:
        return self._joined([part.sample(k) for part, k in zip(self.parts, jax.random.split(key, 3), strict=False)])

    def free(self, mean: Array, root: Array) -> Free:
        deviation = jnp.linalg.norm(root, axis=1)
        return self._joined([mean, deviation, root / deviation[:, None]])

    def component(self, free: Free) -> tuple[Array, Array]:
        mean, deviation, *correlation = (dist.biject_to(part.support)(x) for part, x in self._split(free))
        return mean, deviation[:, None] * (correlation[0] if correlation else jnp.eye(len(mean)))

    def log_density(self, free: Free, moments: Moments) -> Scalar:
        mean, root = self.component(free)
        density = jnp.zeros(())
        for part, x in self._split(free):
            constrain = dist.biject_to(part.support)
            density += part.log_prob(constrain(x)) + constrain.log_abs_det_jacobian(x, constrain(x))
        whitener = inverse(root)
        squares = (whitener @ moments.scatter * whitener).sum()
        squares += moments.weight * ((whitener @ (moments.centre - mean)) ** 2).sum()
        return density - moments.weight * jnp.log(jnp.diag(root)).sum() - squares / 2

    def fisher(self, free: Free) -> Float[Array, "coordinate coordinate"]:
        """Of one datapoint."""
        whitener = inverse(self.component(free)[1])

        def whitened(free: Free) -> Array:
            mean, root = (whitener @ x for x in self.component(free))
            return jnp.append(mean, root @ root.T / jnp.sqrt(2))

        slopes = jax.jacfwd(whitened)(free)
        return slopes.T @ slopes

    def _joined(self, values: list[Array]) -> Free:
        return jnp.concatenate([dist.biject_to(p.support).inv(x) for p, x in zip(self.parts, values, strict=False)])

    def _split(self, free: Free) -> list[tuple[dist.Distribution, Array]]:
        size = self.parts[0].event_shape[0]
        return list(zip(self.parts, jnp.split(free, [size, 2 * size]), strict=False))


def _jump(key: PRNGKeyArray, potential: Callable[[Free], Scalar], white: Free) -> Free:
    """An independence step from a Student t. After the labels change much, NUTS alone would only diverge."""
    k_direction, k_length, k_test = jax.random.split(key, 3)
    chi = jnp.exp(log_gamma(k_length, jnp.asarray(_TAILS / 2)) / 2)
    proposed = jax.random.normal(k_direction, white.shape) * (_TAILS / 2) ** 0.5 / chi

    def log_weight(x: Free) -> Scalar:
        return (_TAILS + len(x)) / 2 * jnp.log1p(x @ x / _TAILS) - potential(x)

    # A start outside the prior's support gives NaN, and is always left.
    return jnp.where(jnp.log(uniform(k_test)) > log_weight(proposed) - log_weight(white), white, proposed)


def _nuts(key: PRNGKeyArray, potential: Callable[[Free], Scalar], white: Free) -> Free:
    k_momentum, k_step, k_tree = jax.random.split(key, 3)
    begin, leapfrog = velocity_verlet(potential, euclidean_kinetic_energy)
    state = begin(white, jax.random.normal(k_momentum, white.shape))
    step = 10 ** -uniform(k_step) / len(white) ** 0.25
    tree = build_tree(
        leapfrog, euclidean_kinetic_energy, state, jnp.ones_like(white), step, k_tree, _DIVERGENCE, _DEPTH
    )
    return tree.z_proposal
