"""Gaussian components, and autoregressions, as one regression of the values on their lags, if any.

The prior is conjugate: covariance ~ InverseWishart(degrees) with mean spread x I, mean ~ N(0, covariance / shrinkage),
and each lag's column of slopes ~ N(0, covariance / lag_shrinkage). Without a spread, the scale is that of `adaptive`.
Covariates take the place of the lags, and their slopes have the mean's shrinkage.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial, reduce
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Bool, Float, Int, PRNGKeyArray

from ..primitives import across
from ..primitives.devices import apart
from ..primitives.draws import log_gamma, normal
from ..primitives.evidence import Evidence, sum_chunks
from ..primitives.scalars import Prior, Scalar, redraw_in_turn
from ..primitives.scatters import segment_sum
from ..primitives.special import log_rising
from ..primitives.triangular import cholesky, inverse, log_determinant, product
from .adaptive import is_adaptive, redraw_typical_root
from .family import Cells, Labelled, Owner, Rounding, Scalars, relative_gain
from .moments import MANY_POINTS, MOST_COLUMNS, Moments, moments_by_label, moments_by_shares

_einsum = partial(jnp.einsum, precision="highest")  # a GPU would otherwise round the factors to ten bits
_LOG_TAU = 1.8378770664093453
_MOST_UNROLLED = 32  # values
_NARROW = 4  # columns; for so few, a matrix product costs more than it saves
_MOST_WRITTEN_OUT = 20  # columns, if there are many points
_LEARNABLE: tuple[str, ...] = ("degrees", "lag_shrinkage", "shrinkage", "spread")


class Regressions(NamedTuple):
    mean: Float[Array, "atom value"]  # where the lags are 0
    slopes: Float[Array, "atom value lag"]
    root: Float[Array, "atom value value"]  # of the covariance, lower triangular


class Readings(NamedTuple):
    joint: Float[Array, "point lag+value"]  # 0 in the gaps
    present: Bool[Array, " point"]
    pattern: Int[Array, " point"] | None = None  # only if some points are partly missing
    patterns: Bool[Array, "pattern value"] | None = None  # the values that each pattern has


def is_readings(node: object) -> bool:
    return isinstance(node, Readings)


def readings_in(values: Any) -> list[Readings]:
    """Among any family's values."""
    return list(filter(is_readings, jax.tree.leaves(values, is_readings)))


class _Posterior(NamedTuple):
    lag_root: Float[Array, "atom lag lag"]  # of the slopes' precision
    cross: Float[Array, "atom value lag"]  # the mean slopes, times `lag_root`
    root: Float[Array, "atom value value"]  # of the inverse Wishart's scale
    degrees: Float[Array, " atom"]


@dataclass(frozen=True)
class Regression:
    lags: int = 0  # leading columns of the joint values
    are_covariates: bool = False  # those columns, rather than earlier points

    def cells(self, values: Readings) -> Cells:
        return Cells(values.joint.shape[1] ** 2, "values squared")

    def evidence(
        self,
        parameters: Regressions,
        values: Readings,
        shape: tuple[int, ...],
        owner: Owner = None,
        rounding: Rounding = None,
    ) -> Evidence:
        whitener, constant = whitened(parameters.root, values.patterns)
        if rounding is not None:
            constant -= rounding_cost(whitener[0] if values.patterns is None else inverse(parameters.root), rounding)
        # The whitened residual is linear in the joint values, so for complete points one product serves all components.
        residual = jnp.concatenate(
            [-parameters.slopes, jnp.broadcast_to(jnp.eye(whitener.shape[-1]), parameters.root.shape)], -1
        )
        linear = _einsum("pkde,kej->pkdj", whitener, residual)
        offset = _einsum("pkde,ke->pkd", whitener, parameters.mean)

        # A point's pattern and its owner together pick its tables.
        owners = len(parameters.mean) // math.prod(shape)
        linear, offset, constant = (x.reshape(-1, math.prod(shape), *x.shape[2:]) for x in (linear, offset, constant))
        table = owner if values.pattern is None else values.pattern * owners + (0 if owner is None else owner)

        def by_point(chunk: tuple[Array, Array, Array]) -> Float[Array, "point *atom"]:
            joint, present, table = chunk
            white = (linear[table] * joint[:, None, None]).sum(-1) - offset[table]
            return jnp.where(present[:, None], constant[table] - (white**2).sum(-1) / 2, 0).reshape(-1, *shape)

        def by_atom(chunk: tuple[Array, Array]) -> Float[Array, "*atom point"]:
            joint, present = chunk
            squares = _squares(apart(joint.T), linear[0], offset[0], is_long=len(values.joint) >= MANY_POINTS)
            return jnp.where(present, constant.T - squares / 2, 0).reshape(*shape, -1)

        if table is None:
            return Evidence.along_units(by_atom, (values.joint, values.present))
        return Evidence.of(by_point, (values.joint, values.present, table))

    def completed(
        self,
        key: PRNGKeyArray,
        parameters: Regressions,
        values: Readings,
        atom: Int[Array, " point"],
        rounding: Rounding = None,
        precision: Float[Array, "#point 1"] | float = 1.0,
    ) -> Readings | None:
        """Draw a whole point, then shift it by what the observed values say (Matheron's rule)."""
        if values.patterns is None:
            return None
        lagged, seen = jnp.split(values.joint, [self.lags], axis=1)
        by_point = jax.tree.map(lambda x: x[atom], parameters)
        free = by_point.mean + _einsum("ndj,nj->nd", by_point.slopes, lagged)
        noise = partial(normal, shape=seen.shape[key.ndim :])
        free += _einsum("nde,ne->nd", by_point.root, jax.vmap(noise)(key) if key.ndim else noise(key)) / precision**0.5
        gain = _gains(parameters.root, values.patterns)[values.pattern, atom]
        filled = jnp.where(values.patterns[values.pattern], seen, free + _einsum("nde,ne->nd", gain, seen - free))
        return Readings(jnp.concatenate([lagged, filled], 1), values.present)

    def incomplete(self, values: Readings) -> Readings | None:
        return None if values.patterns is None else Readings(values.joint, values.present)

    def sketch(self, values: Readings) -> Float[np.ndarray, "point lag+value"]:
        seen = np.asarray(values.present)[:, None]
        if values.patterns is not None:
            seen = seen & np.pad(values.patterns, ((0, 0), (self.lags, 0)), constant_values=True)[values.pattern]
        return np.where(seen, values.joint, np.nan)

    def statistics(self, values: Readings, atom: Int[Array, " point"], atoms: int) -> Moments:
        return moments_by_label(values.joint, values.present, atom, atoms)

    def expected_statistics(
        self, parameters: Regressions, values: Readings, shares: Float[Array, "point atom"], rounding: Rounding = None
    ) -> Moments:
        centred = partial(self.centred_moments, parameters, values, shares)
        if values.patterns is not None or values.joint.shape[1] > MOST_COLUMNS:
            return centred()
        return moments_by_shares(values.joint, values.present, shares, centred)

    def centred_moments(
        self,
        parameters: Regressions,
        values: Readings,
        shares: Float[Array, "point atom"],
        precision: Float[Array, "point atom"] | float = 1.0,
    ) -> Moments:
        """Each point is weighted by its `precision`, which also narrows its gaps."""
        shares = shares * values.present[:, None]
        gains = None if values.patterns is None else _gains(parameters.root, values.patterns)

        def filled(joint: Array, pattern: Array | None) -> Float[Array, "#atom point lag+value"]:
            if gains is None:
                return joint[None]
            lagged, seen = jnp.split(joint, [self.lags], axis=1)
            mean = parameters.mean[:, None] + _einsum("kdj,nj->knd", parameters.slopes, lagged)
            expected = mean + _einsum("nkde,kne->knd", gains[pattern], seen - mean)
            return jnp.concatenate([jnp.broadcast_to(lagged, (len(mean), *lagged.shape)), expected], -1)

        points = (values.joint, values.pattern, shares * precision)
        weight, sums = sum_chunks(lambda c: (c[2].sum(0), (c[2].T[..., None] * filled(*c[:2])).sum(1)), points)
        centre = sums / jnp.maximum(weight, 1e-20)[:, None]

        def squares(chunk: tuple[Array, Array | None, Array]) -> Array:
            offset = filled(*chunk[:2]) - centre[:, None]
            return _einsum("kni,knj->kij", offset * chunk[2].T[..., None], offset)

        scatter = sum_chunks(squares, points)
        if gains is not None:  # the gaps' own variance
            assert values.pattern is not None
            left = parameters.root - _einsum("pkde,kef->pkdf", gains, parameters.root)
            unseen = _einsum("pk,pkdf,pkef->kde", segment_sum(shares, values.pattern, len(gains)), left, left)
            scatter = scatter.at[:, self.lags :, self.lags :].add(unseen)
        return Moments(weight, centre, scatter)

    def pooled(self, statistics: Moments) -> Moments:
        if not across.is_sharded():
            return statistics
        weight, centre, scatter, count = statistics
        total = across.total(weight)
        common = across.total(weight[:, None] * centre) / jnp.maximum(total, 1e-20)[:, None]
        between = _einsum("k,ki,kj->kij", weight, centre - common, centre - common)
        return Moments(total, common, across.total(scatter + between), across.total(count))

    def redraw_prior(
        self,
        key: PRNGKeyArray,
        statistics: Moments,
        scalars: Scalars,
        priors: Mapping[str, Prior],
        group: int | None,
        points: Labelled,
    ) -> Scalars:
        statistics, plain = self._in_typical_units(statistics, scalars)
        drawn = redraw_each(key, plain, priors, partial(self.log_marginal, statistics), group)
        if not is_adaptive(scalars):
            return scalars | drawn
        k_squares, k_lower, k_typical = jax.random.split(jax.random.fold_in(key, len(_LEARNABLE)), 3)
        k_squares, k_lower = (across.on_this_device(k, group) for k in (k_squares, k_lower))
        roots = _drawn_roots(k_squares, k_lower, self._posterior(statistics, drawn))
        scalars = scalars | drawn
        return scalars | {"typical_root": redraw_typical_root(k_typical, roots, statistics.weight > 0, scalars, group)}

    def draw(self, key: PRNGKeyArray, statistics: Moments, scalars: Scalars) -> Regressions:
        k_squares, k_lower, k_slopes, k_mean = jax.random.split(key, 4)
        posterior = self._posterior(statistics, scalars)
        root = _drawn_roots(k_squares, k_lower, posterior)
        noise = _einsum("kde,kej->kdj", root, normal(k_slopes, posterior.cross.shape))
        centred = self._given_slopes(statistics, scalars, _divided(posterior.cross + noise, posterior.lag_root), root)
        shift = _einsum("kde,ke->kd", root, normal(k_mean, centred.mean.shape))
        return centred._replace(mean=centred.mean + shift / jnp.sqrt(scalars["shrinkage"] + statistics.weight)[:, None])

    def mean(self, statistics: Moments, scalars: Scalars) -> Regressions:
        return self._estimate(statistics, scalars, self.lags - statistics.centre.shape[1] - 1)

    def mode(self, statistics: Moments, scalars: Scalars) -> Regressions:
        return self._estimate(statistics, scalars, statistics.centre.shape[1] + 2)

    def log_prior(self, parameters: Regressions, scalars: Scalars) -> Scalar:
        whitener = inverse(parameters.root)
        size = parameters.mean.shape[1]
        relative = product(whitener, scalars["typical_root"]) if is_adaptive(scalars) else whitener
        squares = scale_of(scalars, size) * (relative**2).sum()
        squares += scalars["shrinkage"] * (_einsum("kde,ke->kd", whitener, parameters.mean) ** 2).sum()
        squares += slope_shrinkage(scalars) * (_einsum("kde,kej->kdj", whitener, parameters.slopes) ** 2).sum()
        return -(scalars["degrees"] + size + self.lags + 2) * log_determinant(parameters.root).sum() - squares / 2

    def log_likelihood(
        self, parameters: Regressions, statistics: Moments, rounding: Rounding = None
    ) -> Float[Array, " atom"]:
        whitener = inverse(parameters.root)
        weight, centre, scatter, _ = statistics
        linear = jnp.concatenate([-_einsum("kde,kej->kdj", whitener, parameters.slopes), whitener], -1)
        miss = _einsum("kdj,kj->kd", linear, centre) - _einsum("kde,ke->kd", whitener, parameters.mean)
        squares = _einsum("kdi,kij,kdj->k", linear, scatter, linear) + weight * (miss**2).sum(1)
        if rounding is not None:
            squares += 2 * weight * rounding_cost(whitener, rounding)
        return -statistics.points * (miss.shape[1] * _LOG_TAU / 2 + log_determinant(parameters.root)) - squares / 2

    def log_marginal(self, statistics: Moments, scalars: Scalars) -> Float[Array, " atom"]:
        posterior = self._posterior(*self._in_typical_units(statistics, scalars))
        weight = statistics.weight
        count = statistics.points
        degrees = scalars["degrees"]
        size = posterior.root.shape[-1]
        scale = scale_of(scalars, size)
        widths = self.lags * jnp.log(slope_shrinkage(scalars)) - jnp.log1p(weight / scalars["shrinkage"])
        widths -= count * jnp.log(jnp.pi * scale) + 2 * log_determinant(posterior.lag_root)
        gammas = log_rising((degrees - jnp.arange(size)) / 2, count[:, None] / 2).sum(1)
        # Relative to the prior's scale, or with many degrees two determinants would cancel each other's digits.
        growth = posterior.degrees * log_determinant(posterior.root / jnp.sqrt(scale))
        units = count * log_determinant(scalars["typical_root"]) if "typical_root" in scalars else 0
        return jnp.where(weight > 0, size * widths / 2 + gammas - growth - units, 0)

    def affinity(self, statistics: Moments, scalars: Scalars) -> Float[Array, "atom atom"]:
        def with_each(one: Moments) -> Array:
            weight = one.weight + statistics.weight
            apart = statistics.centre - one.centre
            share = statistics.weight / jnp.maximum(weight, 1)
            between = (one.weight * share)[:, None, None] * apart[:, :, None] * apart[:, None]
            scatter = one.scatter + statistics.scatter + between
            joined = Moments(weight, one.centre + share[:, None] * apart, scatter, one.points + statistics.points)
            return self.log_marginal(joined, scalars)

        return relative_gain(lax.map(with_each, statistics), self.log_marginal(statistics, scalars), statistics.weight)

    def _in_typical_units(self, statistics: Moments, scalars: Scalars) -> tuple[Moments, Scalars]:
        """With the rounding added, and in the units in which the prior is the same in every direction."""
        weight, centre, scatter, count = statistics
        identity = jnp.eye(centre.shape[1])
        if "rounding" in scalars:
            scatter += weight[:, None, None] * jnp.pad(scalars["rounding"], (self.lags, 0)) * identity
        if "typical_root" in scalars:
            whitener = identity.at[self.lags :, self.lags :].set(inverse(scalars["typical_root"]))
            centre = product(centre, whitener.T)
            scatter = product(product(whitener, scatter * (1 + 1e-6 * identity)), whitener.T)
        plain = {name: x for name, x in scalars.items() if name not in ("rounding", "typical_root")}
        return Moments(weight, centre, scatter, count), plain

    def _posterior(self, statistics: Moments, scalars: Scalars) -> _Posterior:
        weight, centre, scatter, _ = self._in_typical_units(statistics, scalars)[0]
        lags = self.lags
        shrinkage = scalars["shrinkage"]
        columns = centre.shape[1]
        pull = (shrinkage * weight / (shrinkage + weight))[:, None, None] * centre[:, :, None] * centre[:, None]
        prior = jnp.where(jnp.arange(columns) < lags, slope_shrinkage(scalars), scale_of(scalars, columns - lags))
        # The millionths cover rounding, which could otherwise leave collinear columns or a far point without a root.
        root = cholesky(scatter + pull + jnp.eye(columns) * (jnp.maximum(prior, 1e-6 * pull) + 1e-6 * scatter))
        if "typical_root" in scalars:
            root = root.at[:, lags:].set(product(scalars["typical_root"], root[:, lags:]))
        return _Posterior(
            root[:, :lags, :lags], root[:, lags:, :lags], root[:, lags:, lags:], scalars["degrees"] + statistics.points
        )

    def _estimate(self, statistics: Moments, scalars: Scalars, more_degrees: int) -> Regressions:
        posterior = self._posterior(statistics, scalars)
        root = posterior.root / jnp.sqrt(jnp.maximum(posterior.degrees + more_degrees, 1))[:, None, None]
        return self._given_slopes(statistics, scalars, _divided(posterior.cross, posterior.lag_root), root)

    def _given_slopes(self, statistics: Moments, scalars: Scalars, slopes: Array, root: Array) -> Regressions:
        lagged, seen = jnp.split(statistics.centre, [self.lags], axis=1)
        trust = statistics.weight / (scalars["shrinkage"] + statistics.weight)
        return Regressions(trust[:, None] * (seen - _einsum("kdj,kj->kd", slopes, lagged)), slopes, root)


def scale_of(scalars: Scalars, size: int) -> Scalar:
    """The inverse Wishart's scale: in units of the typical covariance, or such that its mean, if any, is `spread`."""
    if is_adaptive(scalars):
        return scalars["degrees"]
    return scalars["spread"] * jnp.maximum(scalars["degrees"] - size - 1, 1)


def slope_shrinkage(scalars: Scalars) -> Scalar:
    return scalars.get("lag_shrinkage", scalars["shrinkage"])


def redraw_each(
    key: PRNGKeyArray,
    scalars: Scalars,
    priors: Mapping[str, Prior],
    log_marginal: Callable[[Scalars], Array],
    group: int | None,
) -> Scalars:
    def log_ratio_to(values: Scalars) -> Callable[[Scalars], Scalar]:
        current = log_marginal(scalars | values)
        return lambda tried: across.total((log_marginal(scalars | tried) - current).sum(), group)

    learnable = {name: scalars[name] for name in _LEARNABLE if name in scalars}
    return scalars | redraw_in_turn(key, learnable, priors, log_ratio_to)


def _drawn_roots(k_squares: PRNGKeyArray, k_lower: PRNGKeyArray, posterior: _Posterior) -> Array:
    """Bartlett's decomposition, in the order that leaves the covariance's root lower triangular."""
    size = posterior.root.shape[-1]
    squares = 2 * jnp.exp(log_gamma(k_squares, (posterior.degrees[:, None] - size + 1 + jnp.arange(size)) / 2))
    bartlett = jnp.tril(normal(k_lower, posterior.root.shape), -1) + jnp.sqrt(squares)[..., None] * jnp.eye(size)
    return _divided(posterior.root, bartlett)


def rounding_cost(whitener: Float[Array, "atom value value"], rounding: Array) -> Float[Array, " atom"]:
    return (whitener**2 * rounding).sum((1, 2)) / 2


def _squares(
    columns: Float[Array, "column point"],
    linear: Float[Array, "atom value column"],
    offset: Float[Array, "atom value"],
    is_long: bool,
) -> Float[Array, "atom point"]:
    """Of the whitened residuals. Written out, the product skips its zeros and is never stored, but compiles slowly."""
    values = offset.shape[1]
    if len(columns) <= (_MOST_WRITTEN_OUT if is_long else _NARROW):
        lags = len(columns) - values
        white: Any = [sum(columns[j] * linear[:, i, j, None] for j in range(lags + i + 1)) for i in range(values)]
    else:
        stacked = _einsum("mj,jn->mn", linear.swapaxes(0, 1).reshape(-1, len(columns)), columns)
        white = stacked.reshape(values, len(linear), -1)
        if values > _MOST_UNROLLED:
            return ((white - offset.T[..., None]) ** 2).sum(0)
    return reduce(jnp.add, ((white[i] - offset[:, i, None]) ** 2 for i in range(values)))


def whitened(root: Array, patterns: Array | None) -> tuple[Float[Array, "pattern atom value value"], Array]:
    """By pattern: the inverse root of the observed values' covariance, 0 elsewhere, and the density's constant."""
    size = root.shape[-1]
    if patterns is None:
        return inverse(root)[None], -log_determinant(root)[None] - size * _LOG_TAU / 2
    both = (patterns[:, :, None] & patterns[:, None])[:, None]
    covariance = _einsum("kde,kfe->kdf", root, root) * (1 + 1e-6 * jnp.eye(size))
    seen = cholesky(jnp.where(both, covariance, jnp.eye(size)))
    return inverse(seen) * both, -log_determinant(seen) - patterns.sum(1, keepdims=True) * _LOG_TAU / 2


def _gains(root: Array, patterns: Array) -> Float[Array, "pattern atom value value"]:
    """The regression of all values on the observed ones."""
    whitener = whitened(root, patterns)[0]
    return _einsum("kde,kfe,pkgf,pkgh->pkdh", root, root, whitener, whitener)


def _divided(matrix: Array, lower: Array) -> Array:
    return _einsum("kij,kjl->kil", matrix, inverse(lower))
