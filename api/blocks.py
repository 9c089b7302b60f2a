"""The zoo's Gibbs blocks, for a NumPyro program of your own. See docs/numpyro.md.

Each draws one site from its exact conditional, and works under `jax.jit`, `jax.vmap` and `numpyro.infer.HMCGibbs`.
"""

import jax.numpy as jnp
import numpy as np
from jax import tree
from jaxtyping import Array, ArrayLike, Float, Int, PRNGKeyArray

from stickzoo.data import InputError
from stickzoo.inference import Dice, Evidence, LabelPosterior, Layer, Structure, draws, nest, sticks, uniform
from stickzoo.models import Markov

__all__ = ["draw_dirichlet", "draw_labels", "draw_path", "draw_sticks", "markov_chain", "stick_weights"]


def draw_labels(key: PRNGKeyArray, log_joint: Float[Array, "*points label"]) -> Int[Array, "*points"]:
    """Independent labels, given each point's log weight plus log likelihood under each."""
    return draws.choose(uniform.uniform(key, log_joint.shape[:-1]), log_joint)


def draw_dirichlet(key: PRNGKeyArray, concentration: Float[Array, "*rows label"]) -> Float[Array, "*rows label"]:
    """The logs of Dirichlet draws, which stay finite however sparse the prior is."""
    return draws.log_dirichlet(key, jnp.asarray(concentration, float))


def draw_sticks(
    key: PRNGKeyArray, counts: Float[Array, "*rows label"], concentration: ArrayLike, discount: ArrayLike = 0.0
) -> Float[Array, "*rows label-1"]:
    """Sticks given the labels' counts, where the kth ~ Beta(1 - discount, concentration + k x discount)."""
    law = sticks.Law(jnp.asarray(concentration), jnp.asarray(discount))
    shares = jnp.exp(draws.log_dirichlet(key, sticks.sides(counts, None, law))[..., 0])
    return jnp.clip(shares, np.finfo(shares.dtype).tiny, 1 - np.finfo(shares.dtype).epsneg)  # where Beta is finite


def stick_weights(shares: Float[Array, "*rows label-1"]) -> Float[Array, "*rows label"]:
    """The log weights that sticks give. The last label takes what is left."""
    whole = jnp.zeros((*shares.shape[:-1], 1))
    left = jnp.concatenate([whole, jnp.cumsum(jnp.log1p(-shares), -1)], -1)
    return left + jnp.concatenate([jnp.log(shares), whole], -1)


def markov_chain(
    log_first: Float[Array, " label"], log_moves: Float[Array, "label label"], sequence: Int[np.ndarray, " step"]
) -> Markov:
    """The NumPyro distribution of a path of labels, which starts afresh wherever the id in `sequence` changes."""
    restarts = np.diff(_numbered(sequence), prepend=-1) > 0
    return Markov(jnp.vstack([log_first, log_moves])[None], jnp.zeros(len(restarts), int), jnp.asarray(restarts))


def draw_path(
    key: PRNGKeyArray,
    log_first: Float[Array, " label"],
    log_moves: Float[Array, "label label"],
    sequence: Int[np.ndarray, " step"],
    log_likelihood: Float[Array, "step label"],
) -> Int[Array, " step"]:
    """A whole path of `markov_chain`, by forward filtering and backward sampling. `sequence` cannot be traced."""
    if log_likelihood.shape != (shape := (len(sequence), len(log_first))):
        raise InputError(f"log_likelihood needs the shape {shape}, steps by labels, not {log_likelihood.shape}")
    structure = Structure((Layer(len(log_first), "dirichlet", "markov"),))
    nesting = tree.map(jnp.asarray, nest(structure, [_numbered(sequence)]))
    evidence = Evidence.of_logs(jnp.pad(log_likelihood, ((0, nesting.size(0) - len(sequence)), (0, 0))))
    posterior = LabelPosterior(structure, nesting, {0: jnp.vstack([log_first, log_moves])[None]}, {}, evidence)
    return posterior.draw(posterior.quantiles(Dice(key, nesting)))[0][0][: len(sequence)]


def _numbered(sequence: Int[np.ndarray, " step"]) -> Int[np.ndarray, " step"]:
    ids = np.asarray(sequence)
    return np.append(0, np.cumsum(ids[1:] != ids[:-1]))
