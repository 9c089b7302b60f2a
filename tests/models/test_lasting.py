"""States that last: explicit durations, and states that are mixtures, as a user meets them."""

import numpy as np
import pytest
from planted_zoo import adjusted_rand

import stickzoo as sz

pytestmark = pytest.mark.filterwarnings("ignore::stickzoo.NotSettled")
RNG = np.random.default_rng(0)
STATE = (np.arange(12) % 2).repeat(50)
# Each state has two far modes, and a mode of the other state lies between them.
INTERLEAVED = 8.0 * STATE + 16 * RNG.integers(2, size=600) + RNG.normal(size=600)
# Two states look the same, and differ only in how long they last.
MORSE = np.tile([0, 1, 2, 1], 15).repeat(np.tile([4, 6, 24, 6], 15))
BEEPS = 6.0 * (MORSE == 1) + RNG.normal(size=600)
MODELS = {
    "parts": (sz.HDPHMM(6, components=sz.Gaussian(parts=3)), INTERLEAVED),
    "durations": (sz.HDPHMM(6, semi_markov=True), BEEPS),
}


@pytest.fixture(scope="module", params=MODELS)
def fit(request):
    model, values = MODELS[request.param]
    return model.fit(values, draws=100)


@pytest.mark.slow
@pytest.mark.proof
def test_each_answers_and_survives_a_file(fit, tmp_path):
    if fit.model.semi_markov:
        assert len(fit.segments()) == 60
    else:
        assert adjusted_rand(fit.labels()["path"], STATE) == 1
        np.testing.assert_allclose(np.sort(fit.components().means.ravel()), [8, 16], atol=4 * 8 / 300**0.5)
        np.testing.assert_allclose(fit.components().covariances.ravel(), 65, rtol=0.1)
    ahead = fit.forecast(1).iloc[0]
    assert ahead.filter(like="probability_of").sum() == pytest.approx(1, abs=1e-4)
    if not fit.model.semi_markov:  # the last state's modes are at 8 and 24
        assert (ahead["value_0_low"], ahead["value_0_high"]) == pytest.approx((6.7, 25.3), abs=0.7)
    assert fit.transitions().sum(axis=1).to_numpy() == pytest.approx(1)
    fit.save(tmp_path / "fit.nc")
    again = sz.load(tmp_path / "fit.nc")
    assert again.model == fit.model
    assert again.labels().equals(fit.labels())
    assert again.resume(10).labels()["path"].nunique() >= 2
    assert fit.probabilities(filtered=True).sum(axis=1).to_numpy() == pytest.approx(1, abs=1e-4)
    assert fit.to_arviz()["aligned_draws"]["mean"].shape[2] == len(fit.clusters())


@pytest.mark.slow
def test_explicit_durations_explain_regular_runs_better():
    values = 6.0 * (np.arange(3000) // 20 % 2) + np.random.default_rng(1).normal(size=3000)
    fits = [sz.HDPHMM(6, semi_markov=x).fit(values, draws=100) for x in (True, False)]
    explicit, geometric = (fit.summary().table.loc["log_likelihood", "mean"] / 150 for fit in fits)
    # A run of 20 has the log probability -3.0 at the greatest shape, and -4.0 at the least.
    assert explicit - geometric == pytest.approx(1, abs=0.1)


@pytest.mark.slow
@pytest.mark.parametrize("covariance", ["full", "diagonal"])
def test_em_climbs_with_states_that_are_mixtures(covariance):
    model = sz.HDPHMM(6, components=sz.Gaussian(covariance, parts=3))
    found = model.fit(np.round(INTERLEAVED), method="em")
    objective = found._draws.traces["objective"][0]
    assert np.diff(objective).min() > -1e-5 * abs(objective[-1])
    assert adjusted_rand(found.labels()["path"], STATE) > 0.95


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: sz.DPMM(components=sz.Gaussian(parts=3)), "parts need a chain"),
        (lambda: sz.Gaussian(parts=1), "parts"),
        (lambda: sz.HDPHMM(components=sz.Gaussian(parts=2), fuse=True), "leave out fuse"),
        (lambda: sz.HDPHMM(semi_markov=True, stickiness=0.9), "duration in place of stickiness"),
        (lambda: sz.HDPHMM(semi_markov="yes"), "True or False"),
        (lambda: sz.HDPHMM(semi_markov=True).fit(BEEPS, method="em"), "'gibbs'"),
    ],
)
def test_what_cannot_be_fitted_is_refused(call, message):
    with pytest.raises(sz.InputError, match=message):
        call().fit(BEEPS)
