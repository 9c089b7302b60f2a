"""What an accelerator does differently, checked on whichever device is here."""

import jax
import numpy as np
import pytest

import stickzoo as sz
from stickzoo.inference import Dice, Gibbs, Runner, blocks, compiled, devices, evidence

POINT = np.arange(1200)
TRACE = np.random.default_rng(0).normal(size=(1200, 2)) + 3 * (POINT // 70 % 3)[:, None]


@pytest.mark.parametrize(
    "model",
    [
        sz.HDPHMM(4),
        pytest.param(sz.LaDP({1: 3, 2: 2}), marks=pytest.mark.slow),
        pytest.param(sz.from_dos("C-F-F;C-F-NP-S;G-NP-S;N", max_clusters={1: 3, 2: 2}), marks=pytest.mark.slow),
        pytest.param(sz.from_dos("C-F-F;C-F-NP-S;G-NP;N", max_clusters={1: 3, 2: 2}), marks=pytest.mark.slow),
    ],
    ids=lambda model: str(model.dos),
)
def test_a_chain_in_blocks_draws_the_same_path_with_the_same_odds(model, monkeypatch):
    depth = model._structure().root - model._POINT_LEVELS
    design = model._design(sz.Grouped.from_arrays(TRACE, [POINT // 900, POINT // 300][: max(depth, 1)]))
    mixture, data = design.fitted
    runner = Runner(Gibbs(mixture), data, design.steering, 0)
    parameters = runner.run(runner.init(1), 0, 3, "").states[0].parameters

    def answers(in_blocks):
        def of(data, parameters):
            posterior = mixture.label_posterior(data, parameters)
            return *posterior.draw(posterior.quantiles(Dice(jax.random.key(1), data.nesting))), posterior.marginals()

        monkeypatch.setattr(blocks, "pay", lambda *_: in_blocks)
        return jax.device_get(compiled()(of)(data, parameters))

    (labels, density, shares), (expected, total, exact) = answers(True), answers(False)
    assert density == pytest.approx(total, rel=1e-5)
    np.testing.assert_array_equal(labels[0][:1200], expected[0][:1200])
    for level in exact:
        np.testing.assert_allclose(shares[level], exact[level], atol=2e-4)


def test_a_costly_branch_in_a_batch_serves_only_the_chains_that_want_it():
    chosen = jax.vmap(lambda wanted, x: devices.seldom(wanted, lambda: -x, x))
    assert chosen(np.array([True, False]), np.array([1, 2])).tolist() == [-1, 2]
    assert chosen(np.array([False, False]), np.array([1, 2])).tolist() == [1, 2]


def test_sums_in_whole_numbers_keep_their_digits(monkeypatch):
    rng = np.random.default_rng(0)
    entry, terms = rng.integers(3, size=5000), rng.gamma(0.05, 9, (5000, 2)).astype(np.float32)
    monkeypatch.setattr(devices, "on_accelerator", lambda: True)
    exact = np.eye(3)[entry].T @ terms
    np.testing.assert_allclose(evidence.added(np.ones((3, 2)), entry, terms), 1 + exact, rtol=1e-6)
    np.testing.assert_allclose(evidence.sum_by(terms, entry, 3), exact, rtol=1e-5)
