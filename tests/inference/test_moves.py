"""The learnt prior of Gaussians, and the moves that sum them out: each keeps its program's joint, even alone."""

import jax
import numpy as np
import numpyro.distributions as dist
import pytest
from zoo_geweke import ALPHA, DIRICHLET, DP, STAY, faults
from zoo_proof import GAPS, INNER, OUTER, PRIOR, reals

import stickzoo as sz
from stickzoo.inference.engines.hierarchical import Gibbs, collapsed, new_labels, splits
from stickzoo.inference.families import adaptive
from stickzoo.inference.families.predictive import one_at_a_time

LEARNT = {"center": 0, "scale": 1, "shrinkage": dist.Uniform(0.5, 2.0), "degrees": dist.LogUniform(5.0, 15.0)}
FULL, DIAGONAL = (sz.Gaussian(kind, resolution=0, **LEARNT) for kind in ("full", "diagonal"))
# The rounding's variance is a sixth of a cluster's, and rejection still keeps a quarter of the direct draws.
ROUNDED = sz.Gaussian(resolution=1.3, **PRIOR)
PITMAN_YOR = sz.PitmanYor(dist.Gamma(4.0, 3.0), discount=dist.Beta(3.0, 6.0))


def chain(components, states=4):
    return sz.HDPHMM(states, weights=DP, group_concentration=ALPHA, stickiness=STAY, components=components)


CASES = {
    "learnt": (sz.DPMM(4, weights=DP, components=FULL), reals(values=GAPS)),
    "learnt diagonal": (sz.GMM(3, weights=DIRICHLET, components=DIAGONAL), reals(values=GAPS)),
    "rounded": (sz.DPMM(4, weights=PITMAN_YOR, components=ROUNDED), reals(values=GAPS)),
    "rounded diagonal": (sz.DPMM(3, weights=DP, components=ROUNDED.replace(covariance="diagonal")), reals(values=GAPS)),
    "hdp": (sz.HDP(4, weights=PITMAN_YOR, group_concentration=ALPHA, components=FULL), reals(INNER)),
    "hdphmm": (chain(FULL), reals(OUTER, values=GAPS)),
    "autoregression": (chain(sz.Autoregressive(resolution=0, lag_shrinkage=40, **LEARNT), 3), reals(OUTER)),
    "ndp": (sz.NDP({1: 3, 2: 2}, weights=DP, components=FULL), reals(INNER)),
}


def alone(move, model, grouped):
    """A sweep in which only `move` changes the datapoints' labels."""
    kernel = Gibbs(model._problem(grouped).fitted[0])
    mixture = kernel.mixture

    def step(key, state, data, hyper):
        k_gaps, k_noise, k_move, k_parameters = jax.random.split(key, 4)
        atom = mixture.component(data, state.labels)
        completed = mixture.family.completed(k_gaps, state.parameters.components, data.values, atom)
        values = data.values if completed is None else completed
        sequential = one_at_a_time(k_noise, mixture.family, values, state.parameters.scalars)
        state = move(k_move, mixture, data, state._replace(completed=completed), sequential)
        return state._replace(parameters=kernel.redraw_parameters(k_parameters, state, data, hyper)), None

    return step


def reseating(key, mixture, data, state, sequential):
    return state._replace(labels=(collapsed.reseat(key, mixture, data, state, *sequential), *state.labels[1:]))


def splitting(key, mixture, data, state, sequential):
    def attempt(turn, now):
        return splits.split_or_merge(jax.random.fold_in(key, turn), mixture, data, now, sequential)

    return jax.lax.fori_loop(0, 4, attempt, state)


def without_gaps(name):
    """Outside a chain, neither move gives a wholly missing point a label."""
    model, grouped = CASES[name]
    partly = np.where(np.isnan(grouped.values).all(1, keepdims=True), 0.5, grouped.values)
    return model, reals(values=partly) if grouped.levels == 1 else grouped


@pytest.mark.slow
@pytest.mark.parametrize("name", [pytest.param(x, marks=[pytest.mark.proof] * (x == "learnt")) for x in CASES])
def test_a_sweep_keeps_the_joint(name):
    assert faults(*CASES[name], sweeps=1500) == []


@pytest.mark.slow
@pytest.mark.parametrize("name", ["learnt", "learnt diagonal", "rounded", "hdp"])
def test_the_collapsed_pass_alone_keeps_the_joint(name):
    case = without_gaps(name)
    assert faults(*case, alone(reseating, *case), sweeps=1500) == []


@pytest.mark.slow
@pytest.mark.parametrize("name", ["learnt diagonal", "rounded", "hdp", "hdphmm", "autoregression"])
def test_splits_and_merges_alone_keep_the_joint(name):
    case = CASES[name] if name == "hdphmm" else without_gaps(name)
    assert faults(*case, alone(splitting, *case), sweeps=8000 if name in ("hdphmm", "autoregression") else 1500) == []


@pytest.mark.slow
def test_a_split_of_shared_sticks_that_ignores_their_prior_is_caught(monkeypatch):
    monkeypatch.setattr(new_labels.sticks, "log_density", lambda held, law: 0 * held.sum(-1))
    case = CASES["hdp"]
    assert any("biased" in fault for fault in faults(*case, alone(splitting, *case)))


@pytest.mark.slow
def test_a_typical_covariance_with_the_wrong_degrees_is_caught(monkeypatch):
    honest = adaptive.log_gamma
    monkeypatch.setattr(adaptive, "log_gamma", lambda key, shape: honest(key, shape + 0.5))
    assert any("biased" in fault for fault in faults(*CASES["learnt"]))


def test_predictive_densities_are_the_ratios_of_marginal_likelihoods():
    """With lags, which no exact test could see: a wrong density would only make a worse proposal."""
    model = chain(sz.Autoregressive(resolution=0, lag_shrinkage=3, **LEARNT))
    target = model._problem(reals()).target
    family, values = target.mixture.family, target.data.values
    scalars = target.mixture.blank(target.data, target.hyper).parameters.scalars
    scalars["typical_root"] = jax.numpy.array([[0.8, 0], [0.5, 0.4]])
    predictive, points = one_at_a_time(jax.random.key(0), family, values, scalars)
    row = np.arange(len(values.present))
    marginals = [family.log_marginal(family.statistics(values, 1 * (row >= n), 1), scalars)[0] for n in range(1, 9)]
    cluster, found = predictive.empty(points, 1), []
    for i in range(1, 8):
        point = jax.tree.map(lambda x, i=i: x[i], points)
        found.append(predictive.log_densities(cluster, point)[0])
        cluster = predictive.changed(cluster, point, 1)
    assert np.ptp(np.diff(marginals) - np.array(found)) < 1e-3  # they differ by a constant
    again = predictive.log_densities(predictive.changed(cluster, point, -1), point)[0]
    np.testing.assert_allclose(again, found[-1], rtol=1e-4)
