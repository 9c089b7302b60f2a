"""Explicit durations, and states that are mixtures: each sweep keeps its program's joint."""

import jax
import numpy as np
import numpyro.distributions as dist
import pytest
from scipy import stats
from zoo_geweke import ALPHA, DP, STAY, WORDS, faults
from zoo_proof import GAPS, OUTER, PRIOR, reals, words

import stickzoo as sz
from stickzoo.inference.engines.hierarchical import durations, weights
from stickzoo.models.distributions.sequences import SemiMarkov

LEARNT = {"center": 0, "scale": 1, "shrinkage": dist.Uniform(0.5, 2.0), "degrees": dist.LogUniform(5.0, 15.0)}
SEMI_MARKOV = sz.HDPHMM(
    3, weights=DP, group_concentration=ALPHA, duration=dist.LogUniform(1.5, 6.0), semi_markov=True, components=WORDS
)


def of_mixtures(*kind, **prior):
    components = sz.Gaussian(*kind, parts=2, **prior)
    return sz.HDPHMM(3, weights=DP, group_concentration=ALPHA, stickiness=STAY, components=components)


CASES = {
    "durations": (SEMI_MARKOV, words(OUTER)),
    "parts": (of_mixtures(resolution=0, **LEARNT), reals(OUTER, values=GAPS)),
    "rounded diagonal parts": (of_mixtures("diagonal", resolution=1.3, **PRIOR), reals(OUTER, values=GAPS)),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", [pytest.param(name, marks=[pytest.mark.proof] * (" " not in name)) for name in CASES])
def test_a_sweep_keeps_the_joint(name):
    assert faults(*CASES[name], sweeps=1500) == []


@pytest.mark.slow
@pytest.mark.parametrize(
    ("module", "name", "mistake"),
    [
        (weights, "unseen_tables", lambda key, masses, *_: 0 * masses),
        (durations, "_further_stays", lambda key, stays, *_: 0 * stays),
    ],
    ids=["no refused moves", "a cut run taken as whole"],
)
def test_planted_mistakes_are_caught(monkeypatch, module, name, mistake):
    monkeypatch.setattr(module, name, mistake)
    assert any("biased" in fault for fault in faults(*CASES["durations"], sweeps=1500))


def test_a_run_is_negative_binomial_and_a_cut_one_survives():
    moves, chances = np.array([[0.3, 0.7], [1e-30, 1], [1, 1e-30]]), np.array([[0.6, 0.4], [0.2, 0.8]])
    chain = SemiMarkov(*map(jax.numpy.asarray, (np.log(moves), [3, 2], np.log(chances), np.arange(7) == 0)))
    expected = 0.3 * stats.nbinom(3, 0.4).pmf(3) * stats.nbinom(2, 0.8).sf(1)
    assert np.exp(chain.log_prob(jax.numpy.array([0, 0, 0, 0, 1, 1, 1]))) == pytest.approx(expected, rel=1e-4)
