"""Lists of sequences, and what a chain says of its transitions and its future."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import stickzoo as sz
from stickzoo.data import as_points

pytestmark = pytest.mark.filterwarnings("ignore::stickzoo.NotSettled")
RNG = np.random.default_rng(0)
STATES = [np.repeat(np.arange(runs) % 2, np.resize([12, 4], runs)) for runs in (21, 14)]
READINGS = [50 + 10.0 * state + RNG.normal(size=len(state)) for state in STATES]
KNOWN = sz.Gaussians([[50.0], [60.0]], [[[1.0]], [[1.0]]])


@pytest.fixture(scope="module")
def fit():
    return sz.HDPHMM(components=sz.Fixed(KNOWN)).fit(READINGS, draws=40, keep=10)


def test_transitions_durations_and_changes_are_those_of_a_plain_path(fit):
    pairs = np.concatenate([2 * state[:-1] + state[1:] for state in STATES])
    moves = np.bincount(pairs).reshape(2, 2)
    np.testing.assert_allclose(fit.transitions(), moves / moves.sum(1, keepdims=True), atol=1e-3)
    durations = fit.durations()
    assert durations["runs"].tolist() == pytest.approx([18, 17], abs=0.01)
    assert (durations["5%"] < [12, 4]).all()
    assert (durations["95%"] > [12, 4]).all()
    np.testing.assert_allclose(durations["duration"], [12, 4], rtol=0.06)  # a cut run counts as longer
    expected = np.concatenate([np.append(np.nan, np.diff(state) != 0) for state in STATES])
    np.testing.assert_allclose(fit.changes()["change"], expected, atol=0.01)
    assert fit.changes()["sequence"].tolist() == [0] * len(STATES[0]) + [1] * len(STATES[1])


def test_a_forecast_follows_the_drawn_matrices(fit):
    table = fit.forecast(3, coverage=0.98)
    assert table[["sequence", "step"]].to_numpy().tolist() == [[s, step] for s in (0, 1) for step in (1, 2, 3)]
    matrices = np.exp(fit._draws.thinned["log_weights"][..., 1:, :].reshape(-1, 2, 2))
    high = np.array([np.linalg.matrix_power(matrices, n)[:, last, 1].mean() for last in (0, 1) for n in (1, 2, 3)])
    np.testing.assert_allclose(table["probability_of_1"], high, atol=1e-4)
    np.testing.assert_allclose(table["value_0_mean"], 50 + 10 * high, atol=4 * 5.1 / 4000**0.5)
    below = high * stats.norm.cdf(table["value_0_high"], 60) + (1 - high) * stats.norm.cdf(table["value_0_high"], 50)
    np.testing.assert_allclose(below, 0.99, atol=4 * (0.01 / 4000) ** 0.5)


@pytest.mark.slow
@pytest.mark.proof
def test_an_autoregression_forecasts_from_its_last_points():
    law = sz.Gaussians([[1.0]] * 2, [[[0.25]]] * 2, [[[0.5, 0.3]]] * 2)
    fit = sz.HDPHMM(components=sz.Fixed(law)).fit(READINGS[0], draws=40, keep=10)
    table = fit.forecast(2, np.array([0.0, 10, 20]))
    np.testing.assert_allclose(table["value_0_mean"], [14, 14], atol=4 * 0.56 / 4000**0.5)
    widths = (table["value_0_high"] - table["value_0_low"]) / (2 * stats.norm.ppf(0.95))
    np.testing.assert_allclose(widths, [0.5, 0.5 * 1.25**0.5], rtol=0.06)
    with pytest.raises(sz.InputError, match="drop the gaps"):
        fit.forecast(1, np.array([0.0, 10, np.nan]))


@pytest.mark.slow
@pytest.mark.proof
def test_words_are_forecast_by_their_labels_alone():
    texts = ["goat hay " * 10 + "bank loan " * 10, "bank loan " * 10 + "goat hay " * 10]
    fit = sz.HDPHMM(4).fit(texts * 3, draws=40, keep=5)
    table = fit.forecast(2, texts)
    assert list(table)[:3] == ["row", "step", "label"]
    assert len(table) == 4
    assert table["label"][0] != table["label"][2]


@pytest.mark.slow
def test_a_chain_of_counts_finds_its_change_and_forecasts_whole_numbers():
    counts = np.random.default_rng(1).poisson(np.repeat([[30.0], [3.0]], 50, axis=0))
    fit = sz.HDPHMM(4, components=sz.Poisson()).fit(counts, draws=100)
    assert fit.changes()["change"].idxmax() == 50
    (low,) = fit.forecast(1, coverage=0.5)["value_0_low"]
    assert low in (1, 2)  # the lower quartile, at a rate near 3


def test_every_form_of_a_list_of_sequences_is_the_same_data():
    first, second = RNG.normal(size=(5, 2)), RNG.normal(size=(3, 2))
    tables = [pd.DataFrame(first, columns=["x", "y"]), pd.DataFrame(second[:, ::-1], columns=["y", "x"])]
    for given in ([first, second], (first.tolist(), second.tolist()), tables):
        data = as_points(given)
        np.testing.assert_allclose(data.values, np.vstack([first, second]))
        assert repr(data) == "Grouped(8 points < 2 x sequence)"
    assert repr(as_points([first, first])) == "Grouped(10 points < 2 x sequence)"
    assert as_points([np.arange(3.0), pd.Series([4, 5])]).values.tolist() == [[0], [1], [2], [4], [5]]
    with pytest.warns(sz.Notice, match="word ids"):
        assert repr(as_points([np.arange(3), pd.Series([4, 5])])) == "Grouped(5 tokens of 6 words < 2 x sequence)"
    assert as_points([first[:, 0], first[:, 1]], as_points(READINGS)).levels == 2
    with pytest.warns(sz.Notice, match="2 point.* of 5 values.*reshape"):
        assert as_points([first[:, 0], first[:, 1]]).levels == 1


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ([[1.0, 2.0], [3.0], [4.0, 5.0]], "row 1 has 1 value"),
        ([np.zeros((3, 2)), np.zeros((2, 3))], "sequence 1 has 3 column"),
        ([np.zeros(3), np.zeros(0)], "sequence 1 is empty"),
        ([pd.DataFrame({"x": [1.0]}), pd.DataFrame({"z": [1.0]})], "sequence 1: .*'x'"),
    ],
)
def test_a_list_that_is_no_sequences_is_refused(given, message):
    with pytest.raises(sz.InputError, match=message):
        as_points(given)


def test_wrong_questions_are_refused(fit):
    with pytest.raises(sz.InputError, match="coverage"):
        fit.forecast(1, coverage=90)
    with pytest.raises(sz.InputError, match="chain at level"):
        fit.transitions(level=2)
