"""Models without a name, on data whose clusters are known."""

import functools
import warnings

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from planted_zoo import adjusted_rand, blobs, pick, runs, tokens

import stickzoo as sz

TABLE = np.array([[1, 1, 0, 0], [0, 1, 1, 0], [0, 0, 1, 1], [1, 0, 0, 1]] * 5)


def own_blobs(seed=0):
    """Each group has three blobs, in places of its own."""
    rng, group = np.random.default_rng(seed), np.arange(8 * 90) // 90
    label = rng.integers(3, size=len(group))
    values = blobs(rng, label) + rng.normal(size=(8, 2))[group] * 4
    return sz.Grouped.from_arrays(values, {"group": group}), {"label": label}


def chain_of_groups(seed=0):
    rng, day = np.random.default_rng(seed), np.arange(60 * 20) // 20
    season = runs(rng, 3, 20, 5, 10)[day]
    label = season + rng.integers(2, size=len(day))
    return sz.Grouped.from_arrays(blobs(rng, label), {"day": day}), {"label": label, "label_2": season}


def masked_topics(seed=0):
    rng, group = np.random.default_rng(seed), np.arange(20 * 60) // 60
    label = pick(rng, TABLE[group])
    return sz.Grouped.from_arrays(tokens(rng, label), {"document": group}), {"label": label}


def tours(seed=0):
    """Each sequence visits four of six states, once each."""
    rng = np.random.default_rng(seed)
    label = np.concatenate([np.repeat(rng.permutation(6)[:4], rng.permutation([15, 20, 30, 35])) for _ in range(10)])
    return sz.Grouped.from_arrays(blobs(rng, label), {"run": np.arange(1000) // 100}), {"label": label}


def sections(seed=0):
    """Sentences in runs of one category, each of which has its own two kinds of token, in runs too."""
    rng, sentence = np.random.default_rng(seed), np.arange(160 * 24) // 24
    category = runs(rng, 2, 60, 4, 8)[sentence]
    label = 2 * category + runs(rng, 2, 600, 8, 20)[: len(sentence)]
    data = sz.Grouped.from_arrays(tokens(rng, label, 8), {"transcript": sentence // 40, "sentence": sentence})
    return data, {"label": label, "label_2": category}


CASES = {
    "own components": (sz.from_dos("C-G;G-NP;N", components=sz.Gaussian("diagonal", spread=0.03)), own_blobs),
    "once": (sz.from_dos("C-F;G-NP-S;N", max_clusters=10, mask="once"), tours),
    "a table": (sz.from_dos("C-F;G-NP;N", mask=TABLE), masked_topics),
    "a chain of groups": (sz.from_dos("C-F;C-NP;NP-S"), chain_of_groups),
    "two chains": (sz.from_dos("C-C-F;C-F-P-S;G-P-S;N", clusters=2, dynamics="block"), sections),
}
each = pytest.mark.parametrize(
    "name", [pytest.param(x, marks=[pytest.mark.slow] * (x != "own components")) for x in CASES]
)


@functools.cache
def fitted(name):
    model, make = CASES[name]
    return model.fit(make()[0], draws=40, keep=10)


def assert_recovered(name, labels, truth):
    within = labels["group"] * 100 if name == "own components" else 0
    for column, true in truth.items():
        assert adjusted_rand(labels[column] + within, true + within) >= 0.9, column


@each
def test_planted_clusters_come_back_in_old_and_new_data(name):
    for seed in (0, 1):
        data, truth = CASES[name][1](seed)
        assert_recovered(name, fitted(name).labels(data if seed else None), truth)


@pytest.mark.slow
@each
def test_the_score_beats_one_cluster(name):
    old, new = (CASES[name][1](seed)[0] for seed in (0, 1))
    score = fitted(name).score(new)
    if old.vocabulary is None:
        values = new.values[score.points["row"]]
        baseline = (
            -(((values - old.values.mean(0)) ** 2) / old.values.var(0) + np.log(2 * np.pi * old.values.var(0))).sum(1)
            / 2
        )
    else:
        baseline = -np.log(len(old.vocabulary))
    gain = score.points["log_density"] - baseline
    assert gain.mean() > 5 * gain.sem()


@each
def test_a_saved_fit_opens_whole_resumes_exactly_and_draws(name, tmp_path):
    fit = fitted(name)
    fit.save(tmp_path / "fit.nc")
    loaded = sz.load(tmp_path / "fit.nc")
    assert (loaded.model, repr(loaded)) == (fit.model, repr(fit))
    assert_frame_equal(loaded.labels(), fit.labels(), check_exact=True)
    assert loaded.resume(draws=3).to_arviz().posterior.equals(fit.model.fit(fit.data, draws=43).to_arviz().posterior)
    figure = loaded.plot()
    figure.canvas.draw()
    assert all(axes.has_data() for axes in figure.axes)
    plt.close(figure)


def test_a_groups_own_components_are_listed_by_group():
    fit, (data, _) = fitted("own components"), own_blobs()
    means = pd.DataFrame(data.values).groupby([fit.labels()["group"], fit.labels()["label"]]).mean()
    assert fit.clusters().index.equals(means.index)
    large = fit.clusters()["share"].to_numpy() > 0.1
    np.testing.assert_allclose(fit.components().means[large], means[large], atol=0.1)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["own components", "once"])
def test_a_new_groups_score_does_not_depend_on_the_others(name):
    new = CASES[name][1](seed=1)[0]
    level = new._levels[0]
    last = level.owner == level.owner[-1]
    alone = fitted(name).score(sz.Grouped.from_arrays(new.values[last], {level.name: level.owner[last]})).points
    np.testing.assert_allclose(
        alone["log_density"], fitted(name).score(new).points["log_density"][-len(alone) :], rtol=1e-3
    )


@pytest.mark.slow
def test_a_table_binds_and_its_columns_keep_their_numbers():
    labels, truth = fitted("a table").labels(), masked_topics()[1]["label"]
    assert (labels["label"] == truth).mean() > 0.95
    assert (fitted("a table").probabilities().to_numpy()[TABLE[labels["document"]] == 0] == 0).all()


@pytest.mark.slow
def test_no_segment_returns_even_where_the_data_does():
    data = tours()[0]
    there_and_back = sz.Grouped.from_arrays(data.values[[*range(100), *range(99, -1, -1)]], {"run": [0] * 200})
    assert len(fitted("once").segments()) == 40
    for new in (None, there_and_back):
        assert not fitted("once").segments(new).duplicated(["run", "label"]).any()


@pytest.mark.slow
def test_a_chain_of_groups_has_segments_of_groups():
    fit, season = fitted("a chain of groups"), chain_of_groups()[1]["label_2"][::20]
    assert fit.segments()["first"].tolist() == np.flatnonzero(np.diff(season, prepend=-1)).tolist()
    assert adjusted_rand(fit.probabilities(level=2, of=2, filtered=True).idxmax(axis=1), season) > 0.9


@pytest.mark.slow
@pytest.mark.parametrize(
    "dos", [*np.random.default_rng(1).choice(sz.DoS.all(), 10).tolist(), "C-F-C-F;C-F-F-NP;C-G-P-S;C-NP;P"]
)
def test_any_string_simulates_fits_and_answers(dos, tmp_path):
    model, kind = sz.from_dos(dos, clusters=2, max_clusters=3), ({"vocabulary": 12}, {"dimensions": 2})[len(dos) % 2]
    (old, truth, _), (new, _, _) = (
        model.simulate(groups=[3] * (model.dos.levels - 1), points=10, seed=s, **kind) for s in (0, 1)
    )
    with warnings.catch_warnings(action="ignore", category=sz.Notice):
        model.fit(old, warmup=25, draws=10, keep=2).save(tmp_path / "fit.nc")
    fit = sz.load(tmp_path / "fit.nc")
    assert set(truth) <= set(fit.labels(new))
    assert [len(fit.labels(level=m + 1)) for m in range(model.dos.levels)][1:] == [
        3**m for m in range(model.dos.levels - 1, 0, -1)
    ]
    assert np.isfinite(fit.score(new))
    assert len(fit.clusters())
    assert "-S" not in dos or len(fit.segments())
    plt.close(fit.plot())
