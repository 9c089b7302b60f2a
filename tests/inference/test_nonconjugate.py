"""The non-conjugate step must reach a cluster's posterior however tight the cluster is, and whatever the prior says."""

import jax
import jax.numpy as jnp
import numpy as np
import numpyro.distributions as dist
import pytest
from proof import geweke_faults
from scipy.special import softmax

from stickzoo.inference import Nonconjugate, Regressions
from stickzoo.inference.families import nonconjugate
from stickzoo.inference.families.moments import Moments

CHAINS, SWEEPS, WARMUP, COUNT, CENTRE = 32, 200, 50, 30, 0.5


@jax.jit
def run(prior, deviation):
    """Each chain is one component of one value, which starts as wide as the prior."""
    ones = jnp.ones((CHAINS, 1, 1))
    moments = Moments(jnp.full(CHAINS, float(COUNT)), CENTRE * ones[:, 0], COUNT * deviation**2 * ones)

    def sweep(before, key):
        after = nonconjugate.redraw(key, prior, before, moments)
        return after, (after.mean[:, 0], after.root[:, 0, 0])

    start = Regressions(mean=0 * ones[:, 0], slopes=ones[..., :0], root=ones)
    return jax.lax.scan(sweep, start, jax.random.split(jax.random.key(0), WARMUP + SWEEPS))[1]


def exact_draws(prior, deviation):
    """By quadrature over the deviation, and then the mean given it, under a standard normal prior."""
    rng, grid = np.random.default_rng(0), np.geomspace(1e-6, 50, 20_000)
    grid = grid[np.asarray(prior.support(grid))]
    spread = 1 + grid**2 / COUNT
    fit = (2 - COUNT) * np.log(grid) - COUNT * deviation**2 / (2 * grid**2) - (np.log(spread) + CENTRE**2 / spread) / 2
    drawn = rng.choice(grid, 20_000, p=softmax(fit + np.asarray(prior.log_prob(grid), float)))
    precision = 1 + COUNT / drawn**2
    return rng.normal(CENTRE * (1 - 1 / precision), precision**-0.5), drawn


@pytest.mark.parametrize("deviation", [1e-4, 1e-2, 3.0])
@pytest.mark.parametrize(
    "prior",
    [
        dist.HalfNormal(1.0),
        *(
            pytest.param(prior, marks=pytest.mark.slow)
            for prior in (dist.InverseGamma(3.0, 1.0), dist.LogNormal(0.0, 0.1), dist.Uniform(0.1, 5.0))
        ),
    ],
    ids=lambda prior: type(prior).__name__,
)
def test_a_component_reaches_its_posterior(prior, deviation):
    def statistics(mean, deviation):
        return {"mean": mean, "distance": abs(mean - CENTRE), "deviation": np.log(deviation)}

    chains = (np.asarray(x)[WARMUP:].T for x in run(Nonconjugate(dist.Normal(0.0, 1.0), prior, None), deviation))
    assert geweke_faults(statistics(*exact_draws(prior, deviation)), statistics(*chains)) == []
