"""What every model of the zoo must do, on data whose clusters are known."""

import functools
import warnings

import jax
import matplotlib.pyplot as plt
import numpy as np
import pytest
from numpyro.infer.util import log_density
from pandas.testing import assert_frame_equal
from planted_zoo import CASES, adjusted_rand

import stickzoo as sz
from stickzoo.models import MODELS

# Compiling is nearly all of a case's cost, so one case for each model runs by default.
EXTRA = ("dpmm of counts", "hdphmm of regimes", "hdp of blobs", "stm")
NAMES = [pytest.param(name, marks=[pytest.mark.slow] * (name in EXTRA)) for name in CASES]
each = pytest.mark.parametrize("name", NAMES)
# These compile more, and the other models take the same paths.
some = pytest.mark.parametrize(
    "name", [pytest.param(x, marks=[pytest.mark.slow] * (x in (*EXTRA, "gmm", "hdp", "mlchdp", "tsm"))) for x in CASES]
)
DRAWS = 40


@functools.cache
def fitted(name):
    model, make = CASES[name]
    return model.fit(make()[0], draws=DRAWS, keep=10)


def assert_recovered(labels, truth):
    for column, true in truth.items():
        assert adjusted_rand(labels[column], true) >= 0.9, column
        assert (labels[column].value_counts(normalize=True) >= 0.02).sum() == len(set(true)), column


def test_every_model_has_a_case():
    assert {type(model) for model, _ in CASES.values()} == set(MODELS.values()) - {sz.News, sz.TMM, sz.MM, sz.PLSA}


@each
def test_planted_clusters_come_back_at_every_level(name):
    assert_recovered(fitted(name).labels(), CASES[name][1]()[1])
    assert fitted(name)._posterior.notices() == []


@some
@pytest.mark.parametrize("init", ["one", pytest.param("all", marks=pytest.mark.slow)])
def test_the_start_does_not_matter(name, init):
    model, make = CASES[name]
    data, truth = make()
    assert_recovered(model.fit(data, init=init, seed=1, chains=1, draws=DRAWS, keep=10).labels(), truth)


@pytest.mark.slow
@pytest.mark.parametrize("name", [name for name, (model, _) in CASES.items() if hasattr(model, "max_clusters")])
def test_the_truncation_does_not_matter(name):
    model, make = CASES[name]
    data, truth = make(seed=3)
    assert_recovered(model.replace(max_clusters=12).fit(data).labels(), truth)


@some
def test_new_data_gets_the_same_labels(name):
    make = CASES[name][1]
    (_, old), (data, new) = make(), make(seed=1)
    before, after = fitted(name).labels(), fitted(name).labels(data)
    for column in old:
        assert adjusted_rand([*before[column], *after[column]], [*old[column], *new[column]]) >= 0.9


@each
def test_probabilities_agree_with_labels(name):
    labels, probabilities = fitted(name).labels(), fitted(name).probabilities()
    np.testing.assert_allclose(probabilities.sum(axis=1), 1, rtol=1e-5)
    assert probabilities.idxmax(axis=1).tolist() == labels["label"].tolist()
    shares = fitted(name).clusters()["share"]
    assert 0.95 < shares.sum() < 1.001  # the rest is in clusters that are no point's likeliest


@some
def test_the_score_beats_one_cluster(name):
    make = CASES[name][1]
    old, new = make()[0], make(seed=1)[0]
    score = fitted(name).score(new)
    if old.vocabulary is not None:
        frequency = dict(zip(old.vocabulary, np.bincount(old.values, minlength=len(old.vocabulary)) + 0.1, strict=True))
        baseline = np.log(score.points["word"].map(frequency) / sum(frequency.values()))
    else:
        normal = jax.scipy.stats.multivariate_normal
        baseline = normal.logpdf(new.values[score.points["row"]], old.values.mean(0), np.cov(old.values.T))
    gain = score.points["log_density"] - np.asarray(baseline)
    assert gain.mean() > 5 * gain.sem()


@some
def test_a_saved_fit_opens_whole_and_resumes_exactly(name, tmp_path):
    fit = fitted(name)
    fit.save(tmp_path / "fit.nc")
    loaded = sz.load(tmp_path / "fit.nc")
    assert (loaded.model, repr(loaded)) == (fit.model, repr(fit))
    assert_frame_equal(loaded.labels(), fit.labels(), check_exact=True)
    unbroken = fit.model.fit(fit.data, draws=DRAWS + 3)
    assert loaded.resume(draws=3).to_arviz().posterior.equals(unbroken.to_arviz().posterior)


@each
def test_the_picture_draws(name):
    figure = fitted(name).plot()
    figure.canvas.draw()
    assert all(axes.has_data() for axes in figure.axes)
    plt.close(figure)


@some
def test_a_simulation_has_a_density_under_the_program(name):
    model = CASES[name][0]
    if "max_clusters" in vars(model):
        model = model.replace(max_clusters=3)
    data, labels, parameters = model.simulate(points=6, seed=2)
    assert len(labels) == len(data.values)
    sites = {column: labels[column].to_numpy() for column in labels.filter(like="label")}
    for column, level in (("label_2", 1), ("label_3", 2)):
        if column in sites and name != "ladp":
            sites[column] = labels.drop_duplicates(list(labels.filter(like="group"))[: len(sites) - level])[
                column
            ].to_numpy()
    if name == "tsm":
        assert labels["segment"].iloc[-1] == parameters["boundary"][-10:].sum() - 1
    if name == "ndp":
        sites["label"] = sites["label"] % 3
    assert np.isfinite(jax.jit(lambda: log_density(model.program, (data,), {}, parameters | sites)[0])())


@pytest.mark.parametrize("name", ["gmm", "dpmm", "hdphmm"])
def test_em_finds_the_clusters_and_never_lowers_its_objective(name, tmp_path):
    model, make = CASES[name]
    data, truth = make()
    assert_recovered(model.fit(data, method="em").labels(), truth)

    fit = model.fit(data, method="em", init="all", steps=25, tol=0)
    objective = fit.to_arviz().posterior["objective"].to_numpy().ravel()
    assert len(objective) == 25
    assert objective[-1] > objective[0] + 1
    assert np.diff(objective).min() > -1e-5 * abs(objective[-1])
    fit.save(tmp_path / "fit.nc")
    assert_frame_equal(sz.load(tmp_path / "fit.nc").labels(), fit.labels())


@pytest.mark.parametrize("name", ["lda", "hdp"])
def test_cvb_finds_the_topics(name):
    model, make = CASES[name]
    (data, truth), new = make(), make(seed=1)[0]
    fit = model.fit(data, method="cvb")
    assert_recovered(fit.labels(), truth)
    difference = fit.score(new).points["log_density"] - fitted(name).score(new).points["log_density"]
    assert abs(difference.mean()) < 0.02


def test_all_models_hide_the_same_points():
    new = CASES["hdphmm"][1](seed=1)[0]
    with warnings.catch_warnings(action="ignore", category=sz.Notice):
        hidden = [fitted(name).score(new).points.drop(columns="log_density") for name in ("dpmm", "hdphmm", "ndp")]
    assert len(hidden[0]) == len(new.values) / 5
    assert hidden[0].equals(hidden[1])
    assert hidden[0].equals(hidden[2])


def test_a_groups_score_does_not_depend_on_the_others():
    new = CASES["lda"][1](seed=1)[0]
    alone = sz.Grouped.from_arrays(new.values[-60:], {"document": [99] * 60})
    together = fitted("lda").score(new).points.tail(12).reset_index(drop=True)
    assert_frame_equal(fitted("lda").score(alone).points, together, rtol=1e-5)


def test_a_chain_gives_its_path_segments_and_filtered_probabilities():
    fit, truth = fitted("hdphmm"), CASES["hdphmm"][1]()[1]["label"]
    labels, segments = fit.labels(), fit.segments()
    assert adjusted_rand(labels["path"], truth) == 1
    assert segments["label"].repeat(segments["points"]).tolist() == labels["path"].tolist() == labels["label"].tolist()
    assert segments.groupby("run")["last"].max().tolist() == [299] * 4

    # Halfway between two states, only the next point tells that the state has changed.
    means = fit.components().means
    values = means[[0, 0, 1, 1]] * [[1], [1], [np.nan], [1]]
    smoothed, filtered = (fit.probabilities(values, filtered=flag).to_numpy() for flag in (False, True))
    np.testing.assert_allclose(filtered[2], fit.probabilities(values[:3]).iloc[2], atol=1e-5)
    assert filtered[2, 1] < 0.1 < 0.3 < smoothed[2, 1]
    np.testing.assert_allclose(filtered[3], smoothed[3], atol=1e-5)


def test_fixed_components_keep_their_numbers(tmp_path):
    earlier, new = fitted("lda"), CASES["lda"][1](seed=1)[0]
    topics = earlier.topics()[::-1]
    fit = sz.LDA(components=sz.Fixed(topics)).fit(new, warmup=20, draws=20)
    assert (fit.labels()["label"] == 4 - earlier.labels(new)["label"]).mean() > 0.98
    np.testing.assert_allclose(fit.topics(), topics, rtol=1e-4)
    fit.save(tmp_path / "fit.nc")
    assert sz.load(tmp_path / "fit.nc").model == fit.model


def test_texts_keep_their_rows_and_unseen_words_are_reported():
    new = sz.Grouped.from_counts([[3, 0, 0], [0, 0, 0], [0, 4, 6]], vocabulary=["0", "99", "zebra"])
    with pytest.warns(sz.Notice, match="6 of 13 tokens"):
        labels = fitted("lda").labels(new)
    by_word = fitted("lda").topics().idxmax()
    assert labels["row"].tolist() == [0, 1, 2]
    assert labels["label"][[0, 2]].tolist() == [by_word["0"], by_word["99"]]
    assert labels["probability"][1] < 0.7
    assert fitted("lda").score(new).unseen == 6


@pytest.mark.slow
@pytest.mark.parametrize("variant", ["GE-GE-CE", "GE-BE-CE", "BE-GE-CE", "ME-ME-CE", "CE-CE-CE"])
def test_other_variants_of_ladp_save_and_score(variant, tmp_path):
    old, new = (CASES["ladp"][1](seed)[0] for seed in (0, 1))
    sz.LaDP({1: 8, 2: 3}, variant=variant).fit(old, warmup=0, draws=10, keep=2).save(tmp_path / "fit.nc")
    fit = sz.load(tmp_path / "fit.nc")
    assert len(fit.labels(new)) == len(new.values)
    assert fit.score(new) > -np.log(len(new.vocabulary)) - 0.1
