"""Poisson components, as a user meets them. Their Geweke test is in tests/inference/test_swaps.py."""

import numpy as np
import pandas as pd
import pytest
from planted import assert_same_partition
from scipy import stats

import stickzoo as sz

pytestmark = pytest.mark.filterwarnings("ignore::stickzoo.Notice")
LABEL = np.array([0, 0, 0, 1, 1, 2] * 40)
RATES = np.array([[0.1, 100_000], [30, 104_000], [90, 100_000]])
COUNTS = pd.DataFrame(np.random.default_rng(0).poisson(RATES[LABEL]), columns=["calls", "bytes"])


@pytest.mark.parametrize(
    ("model", "method"),
    [pytest.param(sz.DPMM(8), "gibbs", marks=[pytest.mark.slow, pytest.mark.proof]), (sz.GMM(3), "em")],
)
def test_planted_rates_come_back_and_score_by_their_own_density(model, method, tmp_path):
    model.replace(components=sz.Poisson()).fit(COUNTS, method=method).save(tmp_path / "fit.nc")
    fit = sz.load(tmp_path / "fit.nc")
    assert_same_partition(fit.labels()["label"], LABEL)
    rates = fit.components()
    assert list(rates) == ["calls", "bytes"]
    assert (np.abs(rates - RATES) < 4 * np.sqrt(RATES / np.bincount(LABEL)[:, None])).all(axis=None)
    if method == "em":
        each = stats.poisson.pmf(COUNTS.to_numpy()[:, None], rates.to_numpy()).prod(2)
        weights = np.exp(fit._draws.thinned["log_weights"][0, 0])
        np.testing.assert_allclose(
            fit.score(COUNTS).points["log_density"], np.log(each @ np.sort(weights)[::-1]), atol=0.1
        )
    else:
        assert fit.to_arviz().aligned_draws["rate"].sel(cluster=2, value="calls").mean() == pytest.approx(90, abs=6)


@pytest.mark.parametrize("wrong", [-1.0, 2.5])
def test_what_is_no_count_is_refused(wrong):
    with pytest.raises(sz.InputError, match=f"whole counts of at least 0, not {wrong:g}"):
        sz.GMM(2, components=sz.Poisson()).fit([[1.0], [np.nan], [wrong]])
