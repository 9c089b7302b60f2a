"""Counts, answers, heavy tails, regressions and mixed tables, as a user meets them."""

import json

import numpy as np
import numpyro.distributions as dist
import pandas as pd
import pytest
from planted import assert_same_partition
from scipy import stats
from typer.testing import CliRunner

import stickzoo as sz
from stickzoo._cli import app
from stickzoo._settings import assigned

pytestmark = pytest.mark.filterwarnings("ignore::stickzoo.Notice")
RNG = np.random.default_rng(0)
LABEL = np.array([0, 0, 0, 1, 1] * 60)
YEARS = RNG.uniform(0.5, 20, len(LABEL))
DOSE = RNG.normal(50, 10, len(LABEL))
TABLE = pd.DataFrame(
    {
        "height": RNG.normal(np.array([150.0, 190.0])[LABEL], 3),
        "town": np.where(
            RNG.random(len(LABEL)) < np.array([0.9, 0.2])[LABEL], "Oslo", RNG.choice(["Rome", "=1+1"], 300)
        ),
        "smokes": RNG.random(len(LABEL)) < np.array([0.1, 0.7])[LABEL],
        "claims": RNG.poisson(np.array([0.5, 4.0])[LABEL] * YEARS),
        "years": YEARS,
        "dose": DOSE,
        "response": np.array([3.0, 80.0])[LABEL] + np.array([0.5, -0.2])[LABEL] * DOSE + RNG.normal(size=len(LABEL)),
    }
)
GAPPED = TABLE.astype({"smokes": "boolean", "claims": float}).mask(
    (RNG.random(TABLE.shape) < 0.05) & (TABLE.columns != "height")
)
MIXED = sz.Mixed({"claims": sz.Poisson(exposure="years"), "response": sz.Regression("dose")})


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    path = tmp_path_factory.mktemp("mixed") / "fit.nc"
    sz.GMM(2, components=MIXED).fit(GAPPED).save(path)
    return sz.load(path), path


def test_each_column_of_a_mixed_table_gets_its_own_parameters_back(mixed):
    assert_same_partition(mixed[0].labels()["label"], LABEL)
    found = mixed[0].components()
    size = 0.85 * np.bincount(LABEL)  # those without gaps
    for (parameter, column), truth, deviation in [
        (("gaussian.mean", "height"), [150, 190], 3),
        (("categorical.chance", "town=Oslo"), [0.9, 0.2], 0.4),
        (("bernoulli.chance", "smokes"), [0.1, 0.7], 0.46),
        (("poisson.rate", "claims"), [0.5, 4], np.sqrt(np.array([0.5, 4]) / YEARS.mean())),
        (("regression.slope", "dose"), [0.5, -0.2], 0.1),
        (("regression.intercept", "response"), [3, 80], 5.1),
    ]:
        assert (np.abs(found[parameter][column] - truth) < 4 * deviation / np.sqrt(size)).all(), parameter


def test_new_rows_are_read_by_name_in_any_spelling_and_a_new_category_is_a_gap(mixed):
    fit = mixed[0]
    rows = GAPPED[:20].assign(height=np.nan, response=np.nan, claims=np.nan, town=["Rome", "Oslo"] * 10)
    typed = rows.assign(town=" " + rows["town"].str.upper(), smokes=rows["smokes"].map({True: "Yes", False: "no"}))
    pd.testing.assert_frame_equal(
        fit.probabilities(typed.iloc[:, ::-1].rename(columns=str.title)), fit.probabilities(rows)
    )
    with pytest.warns(sz.Notice, match="never saw 'Bern' in town"):
        strange = fit.probabilities(rows.assign(town="Bern"))
    pd.testing.assert_frame_equal(strange, fit.probabilities(rows.assign(town=None)))
    with pytest.warns(sz.Notice, match="never saw 'maybe' in smokes"):
        unsure = fit.probabilities(rows.assign(smokes="maybe"))
    pd.testing.assert_frame_equal(unsure, fit.probabilities(rows.assign(smokes=np.nan)))
    assert (strange - fit.probabilities(rows)).abs().max(axis=None) > 0.1


def test_arviz_summarises_the_components_and_checks_replicated_data(mixed):
    import arviz

    fit = mixed[0]
    tree = fit.to_arviz()
    np.testing.assert_array_equal(tree.posterior["gaussian.degrees"], fit._draws.traces["gaussian.degrees"])
    assert arviz.summary(tree).loc["gaussian.mean[1, height]", "mean"] == pytest.approx(190, abs=4 * 3 / 120**0.5)
    assert tree.log_likelihood.sizes["draw"] == tree.posterior.sizes["draw"] >= 200
    assert set(tree.posterior_predictive) == set(tree.observed_data) == set(TABLE) - {"years", "dose"}
    for name, deviation in (("response", 1), ("height", 3)):
        residuals = (tree.posterior_predictive[name] - tree.observed_data[name]).std()
        assert residuals == pytest.approx(deviation * 2**0.5, rel=4 / (2 * 270) ** 0.5)
    ratio = tree.posterior_predictive["claims"].sum("point").mean() / tree.observed_data["claims"].sum()
    assert ratio == pytest.approx(1, abs=4 / float(tree.observed_data["claims"].sum()) ** 0.5)


def test_a_saved_fit_gives_its_tables_on_the_command_line(mixed, tmp_path):
    shown = CliRunner().invoke(app, ["show", str(mixed[1]), "components", "--out", str(tmp_path / "a.json")])
    assert shown.exit_code == 0, shown.output
    rates = [row["poisson.rate[claims]"] for row in json.loads((tmp_path / "a.json").read_text())]
    np.testing.assert_allclose(rates, mixed[0].components()["poisson.rate"]["claims"])
    assert "town==1+1" in CliRunner().invoke(app, ["show", str(mixed[1]), "clusters"]).output
    assert "--steps" in CliRunner().invoke(app, ["show", str(mixed[1]), "forecast"]).output


def test_a_picture_shows_the_numbers_and_the_categories(mixed):
    points, categories = mixed[0].plot().axes
    assert "town" not in points.get_xlabel()
    assert {text.get_text() for text in categories.get_xticklabels()} >= {"town=Oslo", "smokes"}


def test_a_simulation_keeps_the_covariates_and_the_gaps(mixed):
    given = mixed[0].data.values
    drawn = sz.GMM(2, components=MIXED).simulate(like=GAPPED).data.values
    np.testing.assert_array_equal(np.isnan(drawn), np.isnan(given))
    assert [np.array_equal(*pair, equal_nan=True) for pair in zip(drawn.T, given.T, strict=True)] == [
        name in ("years", "dose") for name in TABLE
    ]


def test_a_table_with_categories_is_mixed_by_default_and_its_em_never_falls():
    fit = sz.GMM(2).fit(GAPPED[["height", "town", "smokes"]], method="em", tol=0, steps=20)
    assert fit.model.components.columns == {"town": sz.Categorical(1), "smokes": sz.Bernoulli()}
    assert_same_partition(fit.labels()["label"], LABEL)
    assert np.diff(fit._draws.traces["objective"]).min() > -1e-2


@pytest.mark.slow
@pytest.mark.proof
@pytest.mark.parametrize("method", ["gibbs", "em"])
def test_outliers_do_not_move_heavy_tailed_clusters(method):
    label = np.arange(300) % 3
    points = np.array([[0, 0], [8, 0], [0, 8]])[label] + RNG.normal(size=(300, 2))
    points[:15] = RNG.uniform(-200, 200, (15, 2))
    points[20::25, 0] = np.nan
    whole = np.flatnonzero(np.isfinite(points[:, 0]))[15:]
    fit = sz.GMM(3, components=sz.StudentT()).fit(points, method=method)
    assert_same_partition(fit.labels()["label"][whole], label[whole])
    if method == "em":
        assert np.diff(fit._draws.traces["objective"]).min() > -1e-2


@pytest.mark.slow
@pytest.mark.proof
def test_overdispersed_counts_in_a_chain_keep_their_two_states_and_forecast_their_own_spread():
    state = np.arange(600) // 100 % 2
    mean = np.array([5.0, 200.0])[state]
    fit = sz.HDPHMM(8, components=sz.NegativeBinomial()).fit(RNG.negative_binomial(4, 4 / (4 + mean)))
    assert (fit.labels()["label"] == fit.labels()["label"][150]).eq(state == 1).mean() > 0.99
    dispersion = fit._draws.traces["dispersion"]
    assert abs(dispersion.mean() - 4) < 4 * dispersion.std()
    high = fit.forecast(1)["value_0_high"][0]
    assert stats.nbinom.cdf(high, 4, 4 / 204) == pytest.approx(0.95, abs=4 * (0.05 * 0.95 / 300) ** 0.5)


@pytest.mark.parametrize("numbers", [sz.Poisson(exposure="years"), sz.Regression("years")])
def test_a_condition_is_not_modelled_though_the_outcome_is_only_0_or_1(numbers):
    data = sz.Grouped.from_frame(TABLE.assign(claims=LABEL), values=["claims", "town", "years"])
    problem = (
        sz.GMM(2, components=sz.Mixed(numbers=numbers))._adapted(data, "gibbs", sz.inference.Mesh())._problem(data)
    )
    assert set(problem.emission.observed(problem.view)) == {"claims", "town"}


def test_a_list_of_answers_is_one_column():
    assert sz.GMM(2, components=sz.Bernoulli())._read(pd.Series(["yes", "No", "yes"])).values.tolist() == [
        [1],
        [0],
        [1],
    ]


def test_a_simulation_like_texts_labels_their_tokens():
    drawn = sz.LDA(2).simulate(like=["Goats eat hay.", "Banks lend."])
    assert drawn.labels["row"].tolist() == [0, 0, 0, 1, 1]
    assert set(drawn.labels["label"]) <= {0, 1}


def test_models_that_score_other_columns_are_not_compared():
    models = {"line": sz.GMM(2, components=sz.Regression("dose")), "cloud": sz.GMM(2)}
    with pytest.raises(sz.InputError, match="only one of them scores dose"):
        sz.compare(models, TABLE[["dose", "response"]])


COUNTS = np.random.default_rng(0).poisson(np.repeat([5, 1], 56))[:, None]


def test_a_few_whole_numbers_get_a_notice_and_a_path_that_agrees_with_their_labels():
    with pytest.warns(sz.Notice, match=r"few different whole numbers.*sz.Poisson\(\)"):
        fit = sz.HDPHMM().fit(COUNTS, draws=200)
    labels = fit.labels()
    assert labels["label"].nunique() > 5  # one for each value
    assert (labels["path"] == labels["label"]).all()
    assert np.isfinite(fit.components().covariances).all()


@pytest.mark.slow
@pytest.mark.parametrize("components", [sz.Poisson(), sz.Gaussian(resolution=1)], ids=["counts", "rounded"])
def test_the_advice_on_whole_numbers_finds_the_change_of_rate(components):
    runs = sz.HDPHMM(components=components).fit(COUNTS).segments()
    assert len(runs) == 2
    assert abs(runs["first"][1] - 56) <= 3


def test_columns_of_0_and_1_get_a_notice_that_names_their_family():
    numbers = sz.Grouped.from_frame(TABLE.astype({"smokes": int}), values=["height", "smokes"])
    with pytest.warns(sz.Notice, match=r"smokes hold only 0 and 1.*sz.Mixed\(\)"):
        assert sz.DPMM()._adapted(numbers, "gibbs", sz.inference.Mesh()).components == sz.Gaussian()
    advised = sz.DPMM(components=sz.Mixed())._adapted(numbers, "gibbs", sz.inference.Mesh())
    assert advised.components == sz.Mixed({"smokes": sz.Bernoulli()}, numbers=sz.Gaussian())


@pytest.mark.parametrize(
    "given", [np.array([3, 0, 7]), [3, 0, 7], pd.Series([3, 0, 7]), [np.array([3, 0]), np.array([7])]]
)
def test_integers_are_numbers_to_components_that_take_numbers(given):
    assert sz.HDPHMM(components=sz.Poisson())._read(given).values.tolist() == [[3], [0], [7]]


@pytest.mark.parametrize(
    ("components", "columns", "message"),
    [
        (sz.Gaussian(), ["height", "town"], "'town' holds categories.*Mixed"),
        (sz.Bernoulli(), ["smokes", "claims"], "need 0 or 1.* as in claims"),
        (sz.NegativeBinomial(), ["claims", "height"], "whole counts.* as in height"),
        (sz.Poisson(exposure="months"), ["claims", "years"], "'months' is not among the data's values"),
        (sz.Poisson(exposure="smokes"), ["claims", "smokes"], "must be positive beside a count"),
        (sz.Regression(["dose", 1]), ["dose", "height"], "every column of the data is a covariate"),
        (sz.Mixed({"age": sz.Poisson()}), ["height", "town"], "'age' is not among"),
        (sz.Categorical(), ["town"], r"use Mixed\(\)"),
    ],
)
def test_columns_that_do_not_suit_a_family_are_named(components, columns, message):
    with pytest.raises(sz.InputError, match=message):
        sz.GMM(2, components=components).fit(TABLE[columns])


def test_text_names_every_family_and_still_numpyros_student_t(tmp_path):
    written = "Mixed({'Claims paid': Poisson(exposure='years'), 'a': StudentT(Gamma(2, 0.1))}, numbers=StudentT(3))"
    meant = sz.Mixed(
        {"Claims paid": sz.Poisson(exposure="years"), "a": sz.StudentT(dist.Gamma(2, 0.1))}, numbers=sz.StudentT(3)
    )
    assert assigned([f"components={written}"])["components"] == meant
    (tmp_path / "model.yaml").write_text(
        "model: dpmm\ncomponents:\n  kind: Mixed\n  numbers: StudentT(3)\n  columns:\n"
        "    Claims paid: {kind: Poisson, exposure: years}\n    a: StudentT(Gamma(2, 0.1))\n"
    )
    assert sz.read_model(tmp_path / "model.yaml").components == meant
    prior = assigned(["components=NonconjugateGaussian(StudentT(3, 0, 2))"])["components"].mean
    assert isinstance(prior, dist.StudentT)
