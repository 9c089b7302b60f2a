"""A swapped prior moves the posterior as theory says, is saved, and is refused where it cannot be sampled."""

import numpy as np
import numpyro.distributions as dist
import pytest
from scipy import stats

import stickzoo as sz

RNG = np.random.default_rng(0)
LABEL = np.repeat([0, 1, 2], [60, 30, 10])
POINTS = RNG.normal(size=(100, 2)) + 9 * np.eye(3, 2)[LABEL]
QUIET = {"progress": False, "warmup": 50}
THEMES = {"farm": "goat sheep barn wool", "money": "bank loan debt coin", "sea": "ship sail wave port"}
TEXTS = [" ".join(RNG.choice(THEMES[name].split(), 12)) for name in ["farm"] * 20 + ["money"] * 12 + ["sea"] * 6]


def apart(lower, higher):
    """By over three standard errors, from batches of draws."""
    lower, higher = (np.reshape(x, (10, -1)).mean(1) for x in (np.asarray(lower), np.asarray(higher)))
    return higher.mean() - lower.mean() > 3 * np.hypot(stats.sem(lower), stats.sem(higher))


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: sz.PitmanYor(discount=1.0), "between 0 and 1"),
        (lambda: sz.PitmanYor(discount=dist.Gamma(1, 1)), "reaches from 0 to inf; .* Beta or Uniform"),
        (lambda: sz.DP(dist.Poisson(3.0)), "continuous"),
        (lambda: sz.DP(dist.Dirichlet(np.ones(3))), "one number"),
        (lambda: sz.DP(type("Own", (dist.Gamma,), {})(1.0, 1.0)), "NumPyro's own"),
        (lambda: sz.GMM(3, weights=sz.Dirichlet([1, 2])), "2 concentrations, but there are 3 clusters"),
        (lambda: sz.Dirichlet([1, -2]), "positive"),
        (lambda: sz.LDA(3, weights=sz.PitmanYor()), "takes stickzoo's Dirichlet"),
        (lambda: sz.DPMM(weights=sz.Dirichlet()), "takes stickzoo's DP, PitmanYor"),
        (lambda: sz.News(recurring=True, weights=sz.PitmanYor()).fit(sz.example(), method="em"), "has no discount"),
        (lambda: sz.from_dos("C-F;G-NP-S;N", mask="once", weights=sz.PitmanYor()), "DP but not PitmanYor"),
        (lambda: sz.NDP(components=sz.Categorical(seeds={"a": ["b"]})), "all groups share"),
        (lambda: sz.LDA(1, components=sz.Categorical(seeds={"a": "b", "c": "d"})), "only 1 clusters"),
        (lambda: sz.Categorical(seeds=["goal"]), "words by name"),
        (lambda: sz.News(["a", "b"], seeds={"c": ["goal"]}), "names: a, b, not c"),
        (lambda: sz.NonconjugateGaussian(deviation=dist.Normal()), "deviation must be positive"),
        (lambda: sz.NonconjugateGaussian(correlation=dist.Normal()), "LKJ"),
        (lambda: sz.from_dos("C-G;G-NP;N", components=sz.NonconjugateGaussian()), "must be conjugate"),
        (lambda: sz.GMM(2, components=sz.NonconjugateGaussian()).fit(POINTS, method="em"), "method='gibbs'"),
        (lambda: sz.GMM(2, components=sz.Gaussian(degrees=dist.Gamma(9, 1))).fit(POINTS), "degrees must be above 1"),
        (lambda: sz.LDA(2, components=sz.Categorical(seeds={"a": "zebra"})).fit(TEXTS), "none of the seeds of 'a'"),
        (lambda: sz.HDP().replace(wieghts=sz.DP()), "no setting 'wieghts'; it has max_clusters, weights"),
        (lambda: sz.HDP(wieghts=sz.DP()), "no setting 'wieghts'; it has max_clusters, weights"),
        (lambda: sz.DP(alpha=1), "no setting 'alpha'; it has concentration"),
        (lambda: sz.HDP().fit(TEXTS, drawz=5), "no option 'drawz'; it has method, seed"),
    ],
)
def test_a_bad_swap_names_its_cause(make, cause):
    with pytest.raises(sz.InputError, match=cause):
        make()


def test_priors_are_printed_with_their_defaults():
    shown = repr(sz.NDP(weights={1: sz.PitmanYor(2.0)}))
    assert "{1: PitmanYor(concentration=2, discount=Beta(1, 3)), 2: DP(concentration=Gamma(2, 1))}" in shown


def test_the_prior_check_matches_the_chinese_restaurant():
    for discount in (0.0, 0.25):
        found = sz.DPMM(400, weights=sz.PitmanYor(1.5, discount)).prior_check(points=20, draws=1000)["clusters"]
        expected = 0.0
        for seated in range(20):
            expected += (1.5 + discount * expected) / (1.5 + seated)
        assert abs(found.mean() - expected) < 4 * found.sem()


@pytest.mark.slow
def test_the_prior_check_gives_the_segments_length():
    chain = sz.from_dos("C;F-P-S", clusters=500, weights=sz.Dirichlet(50.0), dynamics="block", duration=8)
    changes = 400 / chain.prior_check(points=400)["segment_length"] - 1
    assert abs(changes.mean() - 399 / 8 * (1 - 1 / 500)) < 4 * changes.sem()
    cuts = sz.News(stickiness=0.8).prior_check(transcripts=2, sentences=40)["stories"] - 2
    assert abs(cuts.mean() - 78 * 0.2) < 4 * cuts.sem()


def test_seeded_topics_take_their_names_and_survive_saving(tmp_path):
    seeds = {"sea": ["Ships"], "money": ["loans", "zebra"]}
    with pytest.warns(sz.Notice, match="the seeds zebra are not"):
        fit = sz.LDA(3, components=sz.Categorical(seeds=seeds)).fit(TEXTS, method="cvb", progress=False)
    fit.save(tmp_path / "fit.nc")
    for own in (fit, sz.load(tmp_path / "fit.nc")):
        assert own.model == fit.model
        assert own.labels()["name"].tolist() == [""] * 20 + ["money"] * 12 + ["sea"] * 6
        assert own.topics().loc[0].idxmax() in THEMES["sea"].split()


@pytest.mark.slow
def test_a_discount_adds_small_clusters_and_a_fixed_one_stays_fixed():
    few, many = (sz.DPMM(weights=sz.PitmanYor(1.0, x)).fit(POINTS, draws=1000, **QUIET) for x in (0.0, 0.8))
    assert apart(few.to_arviz().posterior["clusters"], many.to_arviz().posterior["clusters"])
    assert list(many.summary().table.index) == ["clusters", "occupied", "degrees", "shrinkage", "log_likelihood"]


@pytest.mark.slow
def test_uneven_weights_give_the_largest_cluster_the_largest_concentration():
    fit = sz.GMM(3, weights=sz.Dirichlet([2, 40, 10])).fit(POINTS, keep=200, **QUIET)
    assert fit.labels()["label"].tolist() == np.array([1, 2, 0])[LABEL].tolist()
    weights = np.exp(fit.to_arviz().thinned_draws["log_weights"].to_numpy()).reshape(-1, 3)
    assert (abs(weights.mean(0) - np.array([12, 100, 40]) / 152) < 4 * stats.sem(weights)).all()


@pytest.mark.slow
def test_a_hyperprior_pulls_its_hyperparameter():
    low, high = (
        sz.GMM(3, components=sz.Gaussian(spread=dist.TruncatedNormal(x, 0.02, low=0.0))).fit(POINTS, **QUIET)
        for x in (0.05, 0.5)
    )
    assert apart(low.to_arviz().posterior["spread"], high.to_arviz().posterior["spread"])
    assert (np.linalg.det(low.components().covariances) < np.linalg.det(high.components().covariances)).all()


@pytest.mark.slow
def test_a_strong_lkj_prior_shrinks_the_correlation(tmp_path):
    points = RNG.multivariate_normal([0, 0], [[1, 0.8], [0.8, 1]], 60) + 30 * (np.arange(60) % 2)[:, None]
    found = []
    for lkj in (1.0, 200.0):
        components = sz.NonconjugateGaussian(dist.Normal(15, 30), correlation=dist.LKJ(2, lkj), center=0, scale=1)
        sz.GMM(2, components=components).fit(points, **QUIET).save(tmp_path / "fit.nc")
        fit = sz.load(tmp_path / "fit.nc")
        assert fit.model.components == components
        assert fit.labels()["label"].groupby(np.arange(60) % 2).nunique().tolist() == [1, 1]
        covariances = fit.components().covariances
        found.append(covariances[:, 0, 1] / np.sqrt(covariances[:, 0, 0] * covariances[:, 1, 1]))
    assert found[0].min() > 0.5 > 0.2 > found[1].max()


@pytest.mark.slow
def test_seeds_raise_their_words_in_a_news_category():
    def base(**settings):
        fit = sz.News(["politics", "business", "sport"], **settings).fit(sz.example(), progress=False)
        means = fit.to_arviz().posterior_means["base"].mean("chain").to_numpy()
        return means[2, fit.data.vocabulary.index("minist")]

    assert base(seeds={"sport": ["minister"]}, seed_strength=50) > 2 * base()
