"""A model's sweep as a kernel for `numpyro.infer.MCMC`."""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, PRNGKeyArray
from numpyro.infer.mcmc import MCMCKernel

from stickzoo.inference import Runner

Sites = dict[str, Array]


class SweepState(NamedTuple):
    z: Sites  # NumPyro's name for the draw
    log_evidence: Array
    inner: Any
    rng_key: PRNGKeyArray


class Sweep(MCMCKernel):
    """It holds its data. Every chain begins where warm-up's search ended, and draws the program's own sites."""

    sample_field = "z"

    def __init__(self, runner: Runner, start: Any, sites: Callable[[PRNGKeyArray, Any], Sites], like: Sites) -> None:
        self._runner = runner
        self._start = start
        self._padded_sites = sites
        self._like = like

    def _sites(self, key: PRNGKeyArray, state: Any) -> Sites:
        return unpadded(self._padded_sites(key, state), self._like)

    def init(
        self, rng_key: PRNGKeyArray, num_warmup: int, init_params: Any, model_args: Any, model_kwargs: Any
    ) -> SweepState:
        def begin(key: PRNGKeyArray) -> SweepState:
            return SweepState(self._sites(key, self._start), jnp.zeros(()), self._start, key)

        return _for_each_chain(begin, rng_key)(rng_key)

    def sample(self, state: SweepState, model_args: Any, model_kwargs: Any) -> SweepState:
        def sweep(state: SweepState) -> SweepState:
            k_sweep, k_sites, k_next = jax.random.split(state.rng_key, 3)
            inner, info = self._runner.kernel.step(k_sweep, state.inner, self._runner.data, self._runner.hyper)
            return SweepState(self._sites(k_sites, inner), info.traced["log_likelihood"], inner, k_next)

        return _for_each_chain(sweep, state.rng_key)(state)


def unpadded(sites: Sites, like: Sites) -> Sites:
    """In the program's shapes. Padding comes last along the first axis."""
    return {name: sites[name].ravel()[: x.size].reshape(x.shape).astype(x.dtype) for name, x in like.items()}


def _for_each_chain(function: Callable[[Any], SweepState], key: PRNGKeyArray) -> Callable[[Any], SweepState]:
    """Under chain_method="vectorized", NumPyro leaves the batch to the kernel."""
    is_batch = key.ndim > (0 if jnp.issubdtype(key.dtype, jax.dtypes.prng_key) else 1)
    return jax.jit(jax.vmap(function) if is_batch else function)
