"""Scalar hyperparameters. A number fixes one, and a NumPyro distribution learns it."""

from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

import jax
import jax.numpy as jnp
from jax import lax
from jax.tree_util import register_pytree_node_class
from jaxtyping import Array, Float, PRNGKeyArray
from numpyro.distributions import Distribution, biject_to

from .uniform import uniform

Prior: TypeAlias = float | Distribution
Scalar = Float[Array, ""]

_WIDTH = 3.0  # of the first interval, on the unconstrained scale
_TRIES = 40


@register_pytree_node_class
class _Sorted:
    """Flattens a distribution with its fields sorted by name, and unflattens to the distribution itself."""

    def __init__(self, prior: Distribution) -> None:
        self.prior = prior

    def tree_flatten(self) -> tuple[tuple[dict[str, Any]], tuple[type[Distribution], Any]]:
        parameters, static = self.prior.tree_flatten()
        named = dict(zip(self.prior.gather_pytree_data_fields(), parameters, strict=True))
        rest = sorted(zip(self.prior.gather_pytree_aux_fields(), static, strict=True))
        return (in_fixed_order(named),), (type(self.prior), tuple(rest))

    @staticmethod
    def tree_unflatten(static: tuple[type[Distribution], Any], children: tuple[dict[str, Any]]) -> Distribution:
        kind = static[0]
        rest = dict(static[1])
        return kind.tree_unflatten(
            tuple(rest[name] for name in kind.gather_pytree_aux_fields()),
            tuple(children[0][name] for name in kind.gather_pytree_data_fields()),
        )


def in_fixed_order(tree: Any) -> Any:
    """An argument for a jitted function, which sees it unchanged.

    NumPyro orders a distribution's parameters by their names' hashes. Those differ between processes, so a
    program that one process compiled would be given its arguments in the wrong order by the next.
    """

    def is_prior(node: Any) -> bool:
        return isinstance(node, Distribution)

    return jax.tree.map(lambda node: _Sorted(node) if is_prior(node) else node, tree, is_leaf=is_prior)


def starting_value(prior: Any) -> Any:
    """A prior that is an array, or several, is a constant that travels with the scalars."""
    if not isinstance(prior, Distribution):
        return prior if isinstance(prior, tuple) else jnp.asarray(prior, float)
    inside = biject_to(prior.support)(0.0)
    try:
        return jnp.where(jnp.isfinite(prior.mean), prior.mean, inside).astype(float)
    except NotImplementedError:
        return jnp.median(prior.sample(jax.random.key(0), (9,))).astype(float)


def learnt(values: Mapping[str, Array], priors: Mapping[str, Prior]) -> dict[str, Array]:
    return {name: value for name, value in values.items() if isinstance(priors.get(name), Distribution)}


def improve(value: Scalar, prior: Prior, log_likelihood: Callable[[Scalar], Scalar]) -> Scalar:
    """The best of some nearby values, on the scale on which `redraw` moves. A fixed value stays as it is."""
    if not isinstance(prior, Distribution):
        return value
    constrain = biject_to(prior.support)
    nearby = constrain.inv(value) + jnp.linspace(-0.8, 0.8, 33) ** 3
    candidates = constrain(nearby)
    density = prior.log_prob(candidates) + constrain.log_abs_det_jacobian(nearby, candidates)
    return candidates[jnp.nanargmax(density + jax.vmap(log_likelihood)(candidates))]


def redraw(key: PRNGKeyArray, value: Scalar, prior: Prior, log_likelihood: Callable[[Scalar], Scalar]) -> Scalar:
    """One slice-sampling step (Neal, 2003) on prior x likelihood. A fixed value stays as it is."""
    if not isinstance(prior, Distribution):
        return value
    constrain = biject_to(prior.support)

    def log_density(x: Scalar) -> Scalar:
        return _log_prior(prior, x) + log_likelihood(constrain(x))

    x, inside = _slice(key, constrain.inv(value), log_density)
    return jnp.where(inside, constrain(x), value)


def redraw_in_turn(
    key: PRNGKeyArray,
    values: Mapping[str, Scalar],
    priors: Mapping[str, Any],
    log_likelihood_from: Callable[[dict[str, Scalar]], Callable[[dict[str, Scalar]], Scalar]],
) -> dict[str, Scalar]:
    """`redraw` for each value, in one loop, so that their likelihood is compiled once.

    Each step calls `log_likelihood_from` with the current values, which lets a likelihood be relative to them.
    """
    if not (names := list(learnt(values, priors))):
        return dict(values)
    constrain = {name: biject_to(priors[name].support) for name in names}

    def step(turn: Any, drawn: dict[str, Scalar]) -> dict[str, Scalar]:
        log_likelihood = log_likelihood_from({**values, **drawn})

        def own(of: Callable[[str], Scalar]) -> Scalar:
            return lax.select_n(turn, *map(of, names))

        def with_own(x: Scalar, is_taken: Any = True) -> dict[str, Scalar]:
            return {n: jnp.where(is_taken & (turn == i), constrain[n](x), drawn[n]) for i, n in enumerate(names)}

        def log_density(x: Scalar) -> Scalar:
            return own(lambda name: _log_prior(priors[name], x)) + log_likelihood({**values, **with_own(x)})

        here = own(lambda name: constrain[name].inv(drawn[name]))
        return with_own(*_slice(jax.random.fold_in(key, turn), here, log_density))

    drawn = {name: jnp.asarray(values[name], float) for name in names}
    return {**values, **(lax.fori_loop(0, len(names), step, drawn) if len(names) > 1 else step(0, drawn))}


def _log_prior(prior: Distribution, x: Scalar) -> Scalar:
    """On the unconstrained scale."""
    constrain = biject_to(prior.support)
    candidate = constrain(x)
    return prior.log_prob(candidate) + constrain.log_abs_det_jacobian(x, candidate)


def _slice(key: PRNGKeyArray, here: Scalar, log_density: Callable[[Scalar], Scalar]) -> tuple[Scalar, Array]:
    """The last point tried, and whether it is in the slice."""
    quantiles = uniform(key, (_TRIES + 2,))

    def shrink(carry: tuple[Array, ...]) -> tuple[Array, ...]:
        # Try 0 measures the slice's level at the current point, so the density is compiled only once.
        attempt, low, high, level, _, _ = carry
        x = jnp.where(attempt == 0, here, low + quantiles[attempt] * (high - low))
        density = log_density(x)
        level = jnp.where(attempt == 0, density + jnp.log(quantiles[-1]), level)
        inside = (attempt > 0) & (density >= level) & jnp.isfinite(density)
        return attempt + 1, jnp.where(x < here, x, low), jnp.where(x > here, x, high), level, x, inside

    low = here - _WIDTH * quantiles[-2]
    start: tuple[Array, ...] = (jnp.asarray(0), low, low + _WIDTH, here, here, jnp.asarray(False))
    *_, x, inside = lax.while_loop(lambda carry: ~carry[-1] & (carry[0] < _TRIES), shrink, start)
    return x, inside
