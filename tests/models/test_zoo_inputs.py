"""The zoo on awkward data and mistaken settings."""

import jax
import numpy as np
import numpyro.distributions as dist
import pandas as pd
import pytest
from planted_zoo import CASES, adjusted_rand, mixture, regimes
from scipy import stats

import stickzoo as sz
from stickzoo.inference.engines.hierarchical import Gibbs, GroupKeys

REALS = np.random.default_rng(0).normal(size=(12, 2))
GROUPED = sz.Grouped.from_arrays(REALS, [np.arange(12) // 4])
TEXTS = ["Goats graze on hills.", "And so it is.", "Banks lend money."]
TOPICS = sz.Fixed(pd.DataFrame([[0.5, 0.5], [0.9, 0.1]], columns=["goat", "bank"]))


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        (lambda: sz.GMM(), "needs its number of clusters"),
        (lambda: sz.DPMM(1), "max_clusters must be a whole number of at least 2"),
        (lambda: sz.NDP({3: 5}), r"applies to level\(s\) 1, 2"),
        (lambda: sz.LDA(3, weights=sz.DP()), "weights takes stickzoo's Dirichlet"),
        (lambda: sz.HDPHMM(stickiness=0.9, duration=5), "either stickiness or duration"),
        (lambda: sz.HDPHMM(stickiness=dist.Gamma(1, 1)), "between 0 and 1"),
        (lambda: sz.HDPHMM(duration=0.5), "at least 1"),
        (lambda: sz.LaDP(variant="BE-BE-BE"), "variant is X-Y-CE"),
        (lambda: sz.LaDP(variant="CE-GE-CE", stickiness=0.5), "applies to no level"),
        (lambda: sz.GMM(2, components=sz.Autoregressive()), "form a chain"),
        (lambda: sz.NDP(components=TOPICS), "cannot be fixed"),
        (lambda: sz.LDA(3, components=TOPICS), "2 fixed components, but 3"),
        (lambda: sz.Gaussian("spherical"), "'full' or 'diagonal'"),
        (lambda: sz.Gaussian(scale=[1, 0]), "scale must be a finite, positive"),
        (lambda: sz.Gaussians([[0, 0]], [[[1, 2], [2, 1]]]), "positive definite"),
        (lambda: sz.DPMM().replace(clusters=3), "no setting 'clusters'"),
        (lambda: sz.HDP().fit(REALS), "HDP needs 2 levels"),
        (lambda: sz.Grouped.from_frame(pd.DataFrame({"text": [["a", "b"]]})), "holds lists; join each"),
        (lambda: sz.LaDP().fit(REALS), "give every row the same group"),
        (lambda: sz.MLCHDP().fit(GROUPED), "MLCHDP needs 3 levels"),
        (lambda: sz.HDPHMM().fit([10**12, 3]), "word id 1000000000000 is out of range"),
        (lambda: sz.HDPHMM().fit([2, -1]), "word id -1 is outside"),
        (lambda: sz.DPMM().fit(np.arange(9)), "ungrouped word ids"),
        (lambda: sz.HDP(components=sz.Gaussian()).fit(sz.Grouped.from_texts(TEXTS)), "holds words"),
        (lambda: sz.DPMM(components=sz.Gaussian()).fit(TEXTS), "where these components need numbers"),
        (lambda: sz.HDP(components=sz.Categorical()).fit(GROUPED), "holds real values"),
        (lambda: sz.HDP().fit(GROUPED, method="cvb"), "needs tokens"),
        (lambda: sz.NDP().fit(GROUPED, method="em"), "methods are 'gibbs', not 'em'"),
        (lambda: sz.DPMM().fit(REALS, steps=5), "does not take steps"),
        (lambda: sz.DPMM().fit([[1.0, np.inf]]), "row 0 has an infinite value in column 1"),
        (lambda: sz.DPMM().fit([[1.0, np.nan], [2.0, np.nan]]), "column 1 has no values"),
        (lambda: sz.DPMM().fit([[1.0, 2.0], [3.0]]), "differ in length"),
        (lambda: sz.DPMM().fit(pd.DataFrame({"x": np.arange(12.0), "name": list("abcdefghijkl")})), "not numbers"),
        (lambda: sz.LDA(2).fit(["And so it is."]), "no words but stop words"),
        (lambda: sz.GMM(2).fit(REALS, init=[0, 1]), "one label for each of the 12 rows"),
        (lambda: sz.GMM(2).fit(REALS, init=np.arange(12)), "room for 2"),
        (lambda: sz.GMM(2).fit(REALS, init="best"), "init takes"),
        (lambda: sz.LDA(10**9).fit(TEXTS), r"GB \(clusters x words"),
    ],
)
def test_a_mistake_is_refused_by_name(mistake, cause):
    with pytest.raises(sz.InputError, match=cause):
        mistake()


def test_dos_strings_are_those_of_the_survey():
    assert {name: CASES[name][0].dos for name in ("gmm", "dpmm", "hdphmm", "lda", "hdp", "ndp", "mlchdp", "ladp")} == {
        "gmm": "C;F-P",
        "dpmm": "C;F-NP",
        "hdphmm": "C;F-NP-S",
        "lda": "C-F;G-P;N",
        "hdp": "C-F;G-NP;N",
        "ndp": "C-C;C-NP;NP",
        "mlchdp": "C-F-F;C-F-NP;C-NP;NP",
        "ladp": "C-F-F;C-F-NP-S;F-NP-S;N",
    }


@pytest.mark.parametrize("covariance", ["full", "diagonal"])
def test_gaps_units_and_row_order_do_not_matter(covariance):
    """Tight clusters far from zero, with a fifth of the values missing, by EM."""
    data, truth = mixture(points=2000)
    rng, scale = np.random.default_rng(1), np.array([1e-3, 1e6])
    values = np.where(rng.random((2000, 2)) < 0.2, np.nan, data.values * scale + 1e9)
    model = sz.GMM(4, components=sz.Gaussian(covariance, spread=0.01, shrinkage=0.001))
    fit = model.fit(sz.Grouped.from_arrays(values, order=rng.permutation(2000)), method="em", steps=40, tol=0)
    labels, complete = fit.labels(), ~np.isnan(values).any(1)
    assert adjusted_rand(labels["label"][complete], truth["label"][complete]) == 1
    np.testing.assert_allclose(labels["probability"][np.isnan(values).all(1)], 0.4, atol=0.05)
    objective = fit.to_arviz().posterior["objective"].to_numpy().ravel()
    assert np.diff(objective).min() > -0.02

    found = fit.components()
    assert np.abs(np.einsum("kii->ki", found.covariances) / scale**2 - 1).max() < 4 * np.sqrt(2 / 160)
    # A point with one value is scored by the mixture's marginal, in the data's units.
    point, weights = found.means[0, 1], fit.probabilities([[np.nan, np.nan]]).iloc[0]
    expected = np.log(weights @ stats.norm.pdf(point, found.means[:, 1], np.sqrt(found.covariances[:, 1, 1])))
    assert fit.score([[np.nan, point]]) == pytest.approx(expected, abs=1e-3)


def test_a_fixed_autoregression_is_scored_by_its_own_density(tmp_path):
    values = regimes()[0].values[:20] * [2, 30] + [5, -100]
    values[17] = np.nan
    given = sz.Gaussians([[1.0, -20.0]], [[[4.0, 9.0], [9.0, 900.0]]], [[[0.8, 0.01], [2.0, 0.9]]])
    fit = sz.HDPHMM(components=sz.Fixed(given)).fit(values, method="em", init="one", steps=1)
    points = fit.score(values).points.set_index("row")["log_density"]
    normal = stats.multivariate_normal(cov=given.covariances[0])
    expected = {t: normal.logpdf(values[t] - given.means[0] - given.slopes[0] @ values[t - 1]) for t in (16, 19)}
    expected[18] = stats.norm.logpdf(values[18], np.nanmean(values, 0), np.nanstd(values, 0)).sum()  # after the gap
    assert points.to_dict() == pytest.approx(expected, abs=1e-4)
    np.testing.assert_allclose(fit.components().slopes, given.slopes, rtol=1e-5)
    fit.save(tmp_path / "fit.nc")
    assert sz.load(tmp_path / "fit.nc").model == fit.model


def test_a_new_documents_score_is_the_exact_predictive_density():
    fit = sz.LDA(weights=sz.Dirichlet(0.7), components=TOPICS).fit(["goat bank"], method="cvb", init="all", steps=1)
    named = sz.Grouped.from_texts(["goat " * 5] * 300, [range(300)])  # so that each has its own random numbers
    chances = np.exp(fit.score(named).points["log_density"])
    seen, hidden = (stats.beta(0.7, 0.7).expect(lambda share, n=n: (0.5 + 0.4 * share) ** n) for n in (4, 5))
    assert abs(chances.mean() - hidden / seen) < 4 * chances.sem() < 0.005


def test_a_fit_that_is_not_finite_is_an_error():
    with pytest.raises(FloatingPointError, match="not finite"):
        sz.GMM(2, components=sz.Gaussian(spread=1e39)).fit(REALS, method="em")


def test_memory_follows_the_total_length():
    """By the compiler's own account, one long sequence among many short ones costs what even ones do."""

    def bytes_needed(lengths):
        data = sz.Grouped.from_arrays(np.arange(sum(lengths), dtype=float), [np.repeat(range(len(lengths)), lengths)])
        problem = sz.HDPHMM()._problem(data)
        mixture, laid_out = problem.fitted
        state = jax.eval_shape(lambda: mixture.blank(laid_out, problem.target.hyper))

        def draw(key, parameters, laid_out):
            posterior = mixture.label_posterior(laid_out, parameters)
            return posterior.draw(posterior.quantiles(GroupKeys(key, posterior.nesting)))

        return (
            jax.jit(draw)
            .lower(jax.random.key(0), state.parameters, laid_out)
            .compile()
            .memory_analysis()
            .temp_size_in_bytes
        )

    assert bytes_needed([20] * 200 + [20_000]) < 1.5 * bytes_needed([120] * 200)


def test_no_sweep_calls_lapack_which_deadlocks_chains_in_threads():
    problem = sz.DPMM()._problem(sz.Grouped.from_arrays(np.where(REALS > 1, np.nan, REALS)))
    mixture, data = problem.fitted
    sweep = jax.jit(
        lambda key: Gibbs(mixture).step(key, mixture.blank(data, problem.target.hyper), data, problem.target.hyper)
    )
    assert "lapack" not in sweep.lower(jax.random.key(0)).as_text()
