import jax
import jax.numpy as jnp
import numpy as np
import numpyro.distributions as dist
import pytest
from proof import FALSE_ALARM
from scipy import stats

from stickzoo.inference.primitives import runs, triangular
from stickzoo.inference.primitives.draws import choose, log_gamma, pick_many, poisson
from stickzoo.inference.primitives.evidence import tally
from stickzoo.inference.primitives.lanes import pack
from stickzoo.inference.primitives.scalars import redraw
from stickzoo.inference.primitives.special import log_rising_excess
from stickzoo.inference.primitives.uniform import uniform

KEY = jax.random.key(0)


@pytest.mark.parametrize("concentration", [1e-3, 0.3, 1.0, 7.0, 3e4])
@pytest.mark.parametrize("size", [9_999, 49_999, 110_001], ids=["few", "retried whole", "retried gathered"])
def test_log_gamma(concentration, size):
    drawn = np.asarray(log_gamma(KEY, jnp.full(size, concentration)), float)
    assert stats.kstest(drawn, stats.loggamma(concentration).cdf).pvalue > FALSE_ALARM


def test_gamma_draws_that_share_a_pair_of_uniforms_are_independent():
    first, second = np.asarray(log_gamma(KEY, jnp.full(200_000, 50.0))).reshape(2, -1)
    quintiles = np.searchsorted(stats.loggamma(50).ppf([0.2, 0.4, 0.6, 0.8]), [first, second])
    assert stats.chisquare(np.bincount(5 * quintiles[0] + quintiles[1])).pvalue > FALSE_ALARM


def test_choose_follows_the_weights_and_never_takes_a_zero():
    weights = np.array([0, 0.2, 0, 0.5, 0.3, 0])
    quantiles = jnp.append(uniform(KEY, (50_000,)), jnp.array([0.0, 1.0]))
    counts = np.bincount(choose(quantiles, jnp.log(weights) - 300), minlength=6)
    assert not counts[weights == 0].any()
    assert stats.chisquare(counts[weights > 0], len(quantiles) * weights[weights > 0]).pvalue > FALSE_ALARM


@pytest.mark.parametrize("size", [6, 200], ids=["unrolled", "by a product"])
def test_picking_from_plain_weights(size):
    weights = np.pad([0, 2.0, 0, 5, 3, 0], (0, size - 6))
    labels, totals = pick_many(uniform(KEY, (20_000,)), jnp.tile(weights, (20_000, 1)).T)
    assert set(totals.tolist()) == {10}
    assert stats.chisquare(np.bincount(labels)[[1, 3, 4]], [4000, 10_000, 6000]).pvalue > FALSE_ALARM


def test_slice_sampling_reaches_a_conjugate_posterior():
    def chain(key):
        def step(value, key):
            return redraw(key, value, dist.Beta(2.0, 3.0), lambda p: 30 * jnp.log(p) + 2 * jnp.log1p(-p)), None

        return jax.lax.scan(step, jnp.asarray(0.1), jax.random.split(key, 40))[0]

    drawn = jax.jit(jax.vmap(chain))(jax.random.split(KEY, 5000))
    assert stats.kstest(drawn, stats.beta(32, 5).cdf).pvalue > FALSE_ALARM


@pytest.mark.parametrize("x", [1e-4, 0.5, 3.0, 200.0, 1e7])
def test_rising_factorials_keep_their_digits(x):
    exact = np.append(0, np.cumsum(np.log1p(np.arange(3000) / x)))
    error = np.abs(log_rising_excess(x, np.arange(3001)) - exact)
    assert np.all(error < 1e-6 * (4 + np.arange(3001) + exact))


@pytest.mark.parametrize("reverse", [False, True])
def test_running_totals_restart_with_each_run(reverse):
    rng = np.random.default_rng(0)
    values, starts = rng.normal(size=200), np.append(True, rng.random(199) < 0.1)
    way = slice(None, None, -1 if reverse else 1)
    exact = np.concatenate([np.cumsum(run[way])[way] for run in np.split(values, np.flatnonzero(starts))])
    np.testing.assert_allclose(runs.accumulate(jnp.add, jnp.asarray(values), starts, reverse), exact, atol=1e-5)


def test_packed_sequences_stay_apart_and_memory_follows_their_total():
    rng = np.random.default_rng(0)
    for _ in range(100):
        lengths = 1 + (10 * rng.pareto(1.5, rng.integers(1, 200))).astype(int)
        lanes = pack(lengths, 1)
        slots = np.concatenate([offset + np.arange(n) for offset, n in zip(lanes.offsets, lengths, strict=True)])
        assert len(set(slots)) == len(slots)
        assert np.array_equal(lanes.offsets // lanes.length, (lanes.offsets + lengths - 1) // lanes.length)
        assert lanes.number * lanes.length <= 2.5 * len(slots)


def test_triangular_factors_match_numpy():
    factors = np.random.default_rng(0).normal(size=(2, 3, 7, 12))
    root = np.linalg.cholesky(factors @ factors.mT)
    np.testing.assert_allclose(triangular.cholesky(jnp.asarray(factors @ factors.mT)), root, atol=1e-5)
    np.testing.assert_allclose(triangular.inverse(jnp.asarray(root)), np.linalg.inv(root), atol=1e-5)


@pytest.mark.parametrize("shape", [(5000,), (3, 41, 101)])
def test_many_uniforms_are_those_of_jax(shape):
    keys = jax.random.split(KEY, 3)
    ours = jax.jit(jax.vmap(lambda key: uniform(key, shape)))(keys)
    np.testing.assert_array_equal(ours, jax.vmap(lambda key: jax.random.uniform(key, shape, minval=2.0**-24))(keys))


def test_a_tally_leaves_out_the_rows_not_counted():
    rows, columns = jnp.array([0, 1, 1, 0, 1]), jnp.array([2, 0, 0, 3, 2])
    assert tally((2, 3), (rows, columns), columns < 3).tolist() == [[0, 0, 1], [2, 0, 1]]


@pytest.mark.parametrize("mean", [0.0, 0.3, 7.0, 60.0, 4000.0, 3e6])
def test_poisson_draws_have_their_law(mean):
    drawn = np.asarray(jax.jit(poisson)(jax.random.key(0), np.full(20_000, mean)))
    edges = np.unique(stats.poisson.ppf(np.linspace(0.02, 0.98, 20), mean))
    chances = np.diff(stats.poisson.cdf(edges, mean), prepend=0, append=1)
    counts = np.bincount(np.searchsorted(edges, drawn), minlength=len(chances))
    assert stats.chisquare(counts, chances * len(drawn)).pvalue > 1e-4 if mean else not drawn.any()
