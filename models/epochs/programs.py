"""What the programs of TMM, MM and PLSA are written with."""

from collections.abc import Callable

import jax.numpy as jnp
import numpy as np
import numpyro
import numpyro.distributions as dist
from jaxtyping import Array, Float, Int

from ..zoo.programs.distributions import Tokens
from .stream import Stream


def simplexes(name: str, concentration: float, *shape: int) -> Float[Array, "..."]:
    return jnp.asarray(
        numpyro.sample(name, dist.Dirichlet(jnp.full(shape, concentration, float)).to_event(len(shape) - 1))
    )


def emit(
    stream: Stream, clusters: int, smoothing: float, label: Callable[[np.ndarray], Int[Array, " token"]], observed: bool
) -> None:
    """Draw each epoch's topics, and each token from its own. `label` is given the tokens' instances."""
    topics = simplexes("topics", 1 + smoothing, len(stream.epochs), clusters, len(stream.vocabulary))
    instance = np.repeat(stream.view.holder(stream.view.levels[0]), stream.repeats)
    tokens = Tokens(jnp.log(jnp.concatenate(topics)), stream.epoch[instance] * clusters + label(instance))
    numpyro.sample("words", tokens, obs=np.repeat(stream.words, stream.repeats) if observed else None)
