"""Numbers that break naive code, for every model that takes real values."""

import numpy as np
import pandas as pd
import pytest
from planted import assert_same_partition

import stickzoo as sz
from stickzoo.inference.primitives.draws import MOST_UNROLLED

pytestmark = pytest.mark.filterwarnings("ignore::stickzoo.Notice")
STEP = np.arange(240)
LABEL = STEP // 20 % 3
NOISE = np.random.default_rng(0).normal(size=(240, 2)).clip(-3, 3)  # further out, a point may well be a cluster
POINTS = NOISE + 12 * np.eye(3, 2)[LABEL]
LINE = NOISE[:, 0] + 12 * LABEL
MODELS = {
    "gmm": sz.GMM(3),
    "dpmm": sz.DPMM(),
    "hdphmm": sz.HDPHMM(),
    "lda": sz.LDA(3),
    "hdp": sz.HDP(),
    "ndp": sz.NDP({1: 6, 2: 4}),
    "mlchdp": sz.MLCHDP({1: 10, 2: 4, 3: 3}),
    "ladp": sz.LaDP({1: 10, 2: 3}),
    "tsm": sz.TSM(3),
    "stm": sz.STM(10),
}


def each(*names):
    return pytest.mark.parametrize(
        "name", [pytest.param(x, marks=[pytest.mark.slow] * (x != "dpmm")) for x in names or MODELS]
    )


def fitted(name, values, model=None):
    step = np.arange(len(values))
    groups = [step // 120, step // 10][: 2 if name in ("mlchdp", "tsm", "stm") else 1]
    fit = (model or MODELS[name]).fit(sz.Grouped.from_arrays(values, groups), draws=40, keep=5, progress=False)
    assert np.isfinite(fit.summary().table["mean"]).all()
    assert np.isfinite(fit.clusters().to_numpy()).all()
    return fit.labels()["label"].to_numpy()


@each()
@pytest.mark.parametrize(
    "values",
    [POINTS + 1e6, POINTS * 1e-5, np.c_[LINE, np.full(240, 7.0)], np.c_[LINE, LINE]],
    ids=["offset", "scale", "constant column", "duplicated column"],
)
def test_units_and_idle_columns_change_no_partition(name, values):
    if name == "mlchdp" and np.array_equal(*values.T):  # its components are diagonal, which it says is wrong here
        with pytest.warns(sz.Notice, match="columns 0 and 1 are copies"):
            labels = fitted(name, values)
        assert len(set(zip(labels, LABEL, strict=True))) == len(set(labels))
        return assert_same_partition(fitted(name, values, MODELS[name].replace(components=sz.Gaussian())), LABEL)
    assert_same_partition(fitted(name, values), LABEL)


@pytest.mark.parametrize(
    ("values", "copies"),
    [
        (np.c_[LINE, NOISE[:, 1], 32 - 1.8 * LINE], "0 and 2"),
        (np.where(STEP[:, None] == 3, np.nan, np.c_[NOISE, NOISE[:, 1]]), "1 and 2"),
        (np.c_[LINE, LINE + NOISE[:, 1]], None),
        (np.c_[LINE, np.full((240, 2), 0.1)], None),
        (np.random.default_rng(0).normal(size=(20, 3000)), None),
    ],
)
def test_diagonal_components_notice_a_copied_column(values, copies):
    problem = sz.DPMM(components=sz.Gaussian("diagonal"))._problem(sz.Grouped.from_arrays(values))
    notices = problem.emission.notices(problem.view)
    assert [f"columns {copies} are copies" in notice for notice in notices] == [True] * bool(copies)


@each()
def test_identical_rows_and_a_flat_stretch(name):
    if name not in ("gmm", "lda", "tsm"):
        assert np.bincount(fitted(name, np.ones((240, 2)))).max() == 240
    assert_same_partition(fitted(name, np.where(LABEL[:, None] == 2, 0.0, POINTS)), LABEL)


@each("dpmm", "hdphmm", "hdp", "ndp", "mlchdp", "ladp", "stm")
@pytest.mark.parametrize("far", [1e5, 1e7])
def test_one_far_outlier_leaves_the_other_clusters_apart(name, far):
    labels = fitted(name, np.where(STEP[:, None] == 50, far, POINTS))
    assert_same_partition(np.delete(labels, 50), np.delete(LABEL, 50))


@each("dpmm", "hdphmm", "hdp", "ndp", "mlchdp", "ladp", "stm")
@pytest.mark.parametrize("values", [2, pytest.param(1, marks=pytest.mark.slow)])
def test_one_gaussian_is_one_cluster(name, values):
    assert np.bincount(fitted(name, NOISE[:, :values])).max() >= 0.95 * 240


@each()
def test_a_tiny_concentration(name):
    weights = sz.Dirichlet(1e-4) if name in ("gmm", "lda", "tsm") else sz.DP(1e-4)
    assert_same_partition(fitted(name, POINTS, MODELS[name].replace(weights=weights)), LABEL)


@pytest.mark.slow
@each()
@pytest.mark.parametrize("shape", [(1, 2), (5, 12)], ids=["one point", "more values than points"])
def test_very_few_points(name, shape):
    assert len(fitted(name, np.random.default_rng(0).normal(size=shape))) == shape[0]


def test_a_chain_of_more_states_than_a_draw_unrolls():
    states, step = MOST_UNROLLED + 8, np.arange(3000)
    words = step // 10 % states
    own_word = pd.DataFrame(np.eye(states) + 1e-6, columns=list(map(str, range(states))))
    model = sz.HDPHMM(components=sz.Fixed(own_word.div(own_word.sum(axis=1), axis=0)))
    fit = model.fit(sz.Grouped.from_arrays(words, [step // 100]), chains=1, warmup=50, draws=2)
    assert (fit.labels()["label"] == words).all()


@pytest.mark.slow
@pytest.mark.parametrize("model", [sz.GMM(15), sz.DPMM(), sz.HDPHMM(), sz.HDP()], ids=lambda x: type(x).__name__)
def test_fifteen_levels_in_one_trace(model):
    level = np.repeat(np.random.default_rng(0).permutation(np.arange(30) % 15), 50)
    data = sz.Grouped.from_arrays(12.0 * level + np.random.default_rng(1).normal(size=1500), [0 * level])
    assert_same_partition(model.fit(data, draws=40, keep=5, progress=False).labels()["label"], level)


@pytest.mark.slow
@pytest.mark.parametrize(
    "model",
    [
        sz.DPMM(components=sz.Multinomial()),
        sz.HDPHMM(),
        sz.HDP(),
        sz.NDP(),
        sz.MLCHDP(),
        sz.LaDP(),
        sz.STM(),
        sz.News(),
    ],
    ids=lambda x: type(x).__name__,
)
def test_independent_words_are_one_cluster_or_segment(model):
    rng = np.random.default_rng(0)
    words, token = rng.choice(150, 4800, p=rng.dirichlet(np.ones(150))), np.arange(4800)
    fit = model.fit(sz.Grouped.from_arrays(words, [token // 600, token // 12]), draws=60, keep=5, progress=False)
    if isinstance(model, sz.News):
        assert fit.segments().groupby("transcript")["sentences"].max().sum() >= 0.95 * 400
    else:
        assert fit.labels(level=1)["label"].value_counts(normalize=True).max() >= 0.95
