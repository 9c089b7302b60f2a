"""The Gibbs updates that the models use, for a NumPyro program of your own. See docs/numpyro.md.

Each draws one site from its exact conditional, and works under `jax.jit`, `jax.vmap` and `numpyro.infer.HMCGibbs`.
"""

import jax.numpy as jnp
import numpy as np
from jax import tree
from jaxtyping import Array, ArrayLike, Float, Int, PRNGKeyArray

from stickzoo.data import InputError
from stickzoo.inference import Evidence, draws, sticks, uniform
from stickzoo.inference.engines.hierarchical import GroupKeys, LabelPosterior, Layer, Structure, nest
from stickzoo.models import Markov

__all__ = ["draw_dirichlet", "draw_labels", "draw_path", "draw_sticks", "markov_chain", "stick_weights"]


def draw_labels(key: PRNGKeyArray, log_joint: Float[Array, "*points label"]) -> Int[Array, "*points"]:
    """Draw an independent label for each point.

    Args:
        key: A JAX random key.
        log_joint: Each point's log weight plus log likelihood under each label. It need not be normalised.

    Returns:
        A label for each point.

    Example:
        >>> import jax
        >>> import jax.numpy as jnp
        >>> from stickzoo.blocks import draw_labels
        >>> draw_labels(jax.random.key(0), jnp.array([[0.0, -99.0], [-99.0, 0.0]])).tolist()
        [0, 1]
    """
    return draws.choose(uniform.uniform(key, log_joint.shape[:-1]), log_joint)


def draw_dirichlet(key: PRNGKeyArray, concentration: Float[Array, "*rows label"]) -> Float[Array, "*rows label"]:
    """Draw vectors of weights from Dirichlet distributions.

    Args:
        key: A JAX random key.
        concentration: The prior's pseudo-counts plus the observed counts, with the labels on the last axis.

    Returns:
        The logs of the weights, which stay finite however sparse the prior is.

    Example:
        >>> import jax
        >>> import jax.numpy as jnp
        >>> from stickzoo.blocks import draw_dirichlet
        >>> log_weights = draw_dirichlet(jax.random.key(0), jnp.array([0.001, 5.0, 20.0]))
        >>> round(float(jnp.exp(log_weights).sum()), 3)
        1.0
    """
    return draws.log_dirichlet(key, jnp.asarray(concentration, float))


def draw_sticks(
    key: PRNGKeyArray, counts: Float[Array, "*rows label"], concentration: ArrayLike, discount: ArrayLike = 0.0
) -> Float[Array, "*rows label-1"]:
    """Draw the sticks of a truncated stick-breaking prior, given the labels.

    Under the prior, stick k is Beta(1 - discount, concentration + k x discount).

    Args:
        key: A JAX random key.
        counts: How many points have each label.
        concentration, discount: The parameters of the prior. With no discount it is a Dirichlet process.

    Returns:
        For each label but the last, the share that it takes of the remaining weight. Pass these to `stick_weights`.

    Example:
        >>> import jax
        >>> import jax.numpy as jnp
        >>> from stickzoo.blocks import draw_sticks
        >>> draw_sticks(jax.random.key(0), jnp.array([30.0, 10.0, 0.0]), concentration=1.0).shape
        (2,)
    """
    law = sticks.Law(jnp.asarray(concentration), jnp.asarray(discount))
    shares = jnp.exp(draws.log_dirichlet(key, sticks.sides(counts, None, law))[..., 0])
    return jnp.clip(shares, np.finfo(shares.dtype).tiny, 1 - np.finfo(shares.dtype).epsneg)  # where Beta is finite


def stick_weights(shares: Float[Array, "*rows label-1"]) -> Float[Array, "*rows label"]:
    """Turn the sticks of a stick-breaking prior into log weights.

    Args:
        shares: The share that each label takes of the remaining weight. One further label takes the rest.

    Returns:
        The log weights.

    Example:
        >>> import jax.numpy as jnp
        >>> from stickzoo.blocks import stick_weights
        >>> [round(weight, 2) for weight in jnp.exp(stick_weights(jnp.array([0.5, 0.5]))).tolist()]
        [0.5, 0.25, 0.25]
    """
    whole = jnp.zeros((*shares.shape[:-1], 1))
    left = jnp.concatenate([whole, jnp.cumsum(jnp.log1p(-shares), -1)], -1)
    return left + jnp.concatenate([jnp.log(shares), whole], -1)


def markov_chain(
    log_first: Float[Array, " label"], log_moves: Float[Array, "label label"], sequence: Int[np.ndarray, " step"]
) -> Markov:
    """Make the distribution of a Markov chain of labels, for `numpyro.sample`.

    Args:
        log_first: The log probabilities of a sequence's first label.
        log_moves: The log transition matrix, with a row for the previous label and a column for the next.
        sequence: Each step's sequence id, as a plain array. The Markov chain starts afresh wherever the id changes.

    Returns:
        A NumPyro distribution over a label for each step.

    Example:
        >>> import jax.numpy as jnp
        >>> from stickzoo.blocks import markov_chain
        >>> log_first, log_moves = jnp.log(jnp.full(2, 0.5)), jnp.log(jnp.array([[0.9, 0.1], [0.1, 0.9]]))
        >>> chain = markov_chain(log_first, log_moves, ["a", "a", "b"])
        >>> round(float(jnp.exp(chain.log_prob(jnp.array([0, 0, 1])))), 3)
        0.225
    """
    restarts = np.diff(_numbered(sequence), prepend=-1) > 0
    return Markov(jnp.vstack([log_first, log_moves])[None], jnp.zeros(len(restarts), int), jnp.asarray(restarts))


def draw_path(
    key: PRNGKeyArray,
    log_first: Float[Array, " label"],
    log_moves: Float[Array, "label label"],
    sequence: Int[np.ndarray, " step"],
    log_likelihood: Float[Array, "step label"],
) -> Int[Array, " step"]:
    """Draw a whole path of `markov_chain` given the data, by forward filtering and backward sampling.

    Args:
        key: A JAX random key.
        log_first, log_moves, sequence: As for `markov_chain`.
        log_likelihood: The log likelihood of each step's data under each label.

    Returns:
        A label for each step.

    Example:
        >>> import jax
        >>> import jax.numpy as jnp
        >>> from stickzoo.blocks import draw_path
        >>> log_first, log_moves = jnp.log(jnp.full(2, 0.5)), jnp.log(jnp.array([[0.9, 0.1], [0.1, 0.9]]))
        >>> log_likelihood = jnp.array([[0.0, -50.0], [0.0, -50.0], [-50.0, 0.0]])
        >>> draw_path(jax.random.key(0), log_first, log_moves, [0, 0, 0], log_likelihood).tolist()
        [0, 0, 1]
    """
    if log_likelihood.shape != (shape := (len(sequence), len(log_first))):
        raise InputError(f"log_likelihood needs the shape {shape}, steps by labels, not {log_likelihood.shape}")
    structure = Structure((Layer(len(log_first), "dirichlet", "markov"),))
    nesting = tree.map(jnp.asarray, nest(structure, [_numbered(sequence)]))
    evidence = Evidence.of_logs(jnp.pad(log_likelihood, ((0, nesting.size(0) - len(sequence)), (0, 0))))
    posterior = LabelPosterior(structure, nesting, {0: jnp.vstack([log_first, log_moves])[None]}, {}, evidence)
    return posterior.draw(posterior.quantiles(GroupKeys(key, nesting)))[0][0][: len(sequence)]


def _numbered(sequence: Int[np.ndarray, " step"]) -> Int[np.ndarray, " step"]:
    ids = np.asarray(sequence)
    return np.append(0, np.cumsum(ids[1:] != ids[:-1]))
