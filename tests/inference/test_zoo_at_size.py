"""Compilers take other paths for large arrays than for the tiny ones of the exact tests, and have got them wrong."""

import jax
import numpy as np
import pytest
from planted_zoo import CASES
from scipy.special import logsumexp

import stickzoo as sz
from stickzoo.inference import compiled
from stickzoo.inference.engines.hierarchical import GroupKeys, predict


def test_a_reduction_that_jaxlib_miscompiles_by_default():
    rng = np.random.default_rng(0)
    weights, logs = rng.random((1, 1, 15, 30), np.float32), rng.random((3072, 1, 1, 30), np.float32)

    def mixed(weights, logs):
        top = logs.max(-1)
        return jax.numpy.log((weights * jax.numpy.exp(logs - top[..., None])).sum(-1)) + top

    np.testing.assert_allclose(compiled()(mixed)(weights, logs), logsumexp(logs + np.log(weights), axis=-1), rtol=1e-5)


@pytest.mark.parametrize("jit", [jax.jit, compiled()], ids=["a user's", "ours"])
def test_a_wide_chain_of_constants_compiles(jit):
    """XLA cannot run as one kernel a loop that reads constants, or whose reductions it gives to a library."""
    path = np.random.default_rng(0).integers(40, size=640)
    even, fit = np.zeros((40, 40)), np.where(np.eye(40)[path], 0, -50.0)

    def draw(seed):
        return sz.blocks.draw_path(jax.random.key(seed), even[0], even, np.arange(640) // 10, fit)

    np.testing.assert_array_equal(jit(draw)(0), path)


def test_moves_that_the_weights_all_but_forbid_leave_the_probabilities_finite():
    path = np.array([0, 0, 1, 2, 0, 1, 1])
    problem = sz.HDPHMM(3, components=sz.Gaussian("diagonal", center=0, scale=1))._problem(
        sz.Grouped.from_arrays(1.0 * path)
    )
    mixture, data = problem.fitted
    scalars, weights, components = mixture.blank(data, problem.target.hyper).parameters
    frozen = weights[0]._replace(log_rows=np.where(np.eye(3)[[0, 0, 1, 2]], 0.0, -500.0)[None])
    sharp = components._replace(mean=np.arange(3.0)[:, None], variance=np.full((3, 1), 1e-3))
    np.testing.assert_allclose(
        predict.smoothed(mixture, data, (scalars, {0: frozen}, sharp))[0][:7], np.eye(3)[path], atol=1e-4
    )


def test_three_levels_of_evidence_match_float64():
    model, make = CASES["mlchdp"]
    problem, rng = model._problem(make()[0]), np.random.default_rng(0)
    mixture, data = problem.fitted
    scalars, weights, components = mixture.blank(data, problem.target.hyper).parameters
    rows = {m: np.log(rng.dirichlet(np.ones(x.log_rows.shape[-1]), x.log_rows.shape[:-1])) for m, x in weights.items()}
    weights = {m: x._replace(log_rows=rows[m]) for m, x in weights.items()}
    components = components._replace(mean=rng.normal(size=components.mean.shape))

    @compiled()
    def evidence(data, parameters):
        posterior = mixture.label_posterior(data, parameters)
        return posterior.log_evidence(), posterior.draw(
            posterior.quantiles(GroupKeys(jax.random.key(0), posterior.nesting))
        )[1]

    by_patient, total = evidence(data, (scalars, weights, components))
    variance, values = np.asarray(components.variance, float), np.asarray(data.values, float)[:2880, None]
    logs = -((values - components.mean) ** 2 / variance + np.log(2 * np.pi * variance)).sum(-1) / 2
    for level, members in ((0, 30), (1, 8)):
        logs = logsumexp(logs[:, None] + rows[level].squeeze(), axis=-1)
        logs = logs.reshape(-1, members, logs.shape[-1]).sum(1)
    exact = logsumexp(logs + rows[2], axis=-1)
    np.testing.assert_allclose(by_patient[:12], exact, rtol=1e-5)
    assert total == pytest.approx(exact.sum(), rel=1e-5)
