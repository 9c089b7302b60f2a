"""TMM, MM and PLSA on a stream whose clusters are known."""

import functools

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from planted_epochs import BEFORE, FEATURES, grouped, stream
from planted_zoo import adjusted_rand

import stickzoo as sz
from stickzoo.models.results.epochs.lineage import lineage

COUNTS, EPOCH, TRUTH = stream()
each = pytest.mark.parametrize("name", ["tmm", "tmm by gibbs", "mm", "plsa"])


@functools.cache
def fitted(name):
    options = {"method": "gibbs", "warmup": 20, "draws": 30} if "gibbs" in name else {}
    return getattr(sz, name.split()[0].upper())(4).fit(grouped(COUNTS, EPOCH), **options)


def indices(labels, truth):
    return [adjusted_rand(own["label"], truth[own.index]) for _, own in labels.groupby("epoch")]


@pytest.mark.parametrize("seed", range(5))
def test_a_planted_split_and_merge_are_reported(seed):
    counts, epoch, truth = stream(seed)
    fit = sz.TMM(4).fit(grouped(counts, epoch), seed=seed)
    labels, clusters = fit.labels(), fit.clusters()
    assert min(indices(labels, truth)) >= 0.9

    def found(t, true):
        return t, labels["label"][(epoch == t) & (truth == true)].mode()[0]

    assert list(clusters.index[clusters["split"]]) == [found(1, 0)]
    assert list(clusters.index[clusters["merge"]]) == [found(2, 2)]
    assert clusters["parent"][[found(2, 0), found(2, 1)]].tolist() == [found(1, 0)[1]] * 2
    assert set(clusters["sources"][found(2, 2)]) == {found(1, 1)[1], found(1, 2)[1]}
    assert not clusters["ended"].any()


def test_planted_events_are_supported_and_those_of_shuffled_time_are_not():
    events = fitted("tmm").events()
    assert events[["kind", "epoch", "restarts"]].to_numpy().tolist() == [["split", 2, 1], ["merge", 2, 1]]
    assert (events["change"] > 2 * events["by_chance"]).all()
    # Twelve kinds of instance do not fit in four clusters, which then differ between epochs by chance.
    rng = np.random.default_rng(0)
    counts = rng.multinomial(2, rng.dirichlet(np.full(30, 0.3), 12)[rng.integers(12, size=len(EPOCH))])
    noise = sz.TMM(4).fit(grouped(counts, EPOCH), restarts=8)
    assert len(noise.events(supported_only=False)) > 1 >= len(noise.events())


def test_a_group_that_leaves_is_a_supported_ending():
    rng = np.random.default_rng(0)
    label = np.where(EPOCH < 2, rng.integers(4, size=len(EPOCH)), rng.integers(3, size=len(EPOCH)))
    events = sz.TMM(4).fit(grouped(rng.multinomial(20, np.array(BEFORE)[label]), EPOCH)).events()
    (ending,) = events[events["kind"] == "ending"].itertuples()
    assert ending.epoch == 2
    assert set(ending.features_before[0].split(", ")) <= set(map(str, range(15, 20)))


@each
def test_clusters_come_back_in_old_and_new_instances(name):
    counts, epoch, truth = stream(seed=1)
    assert min(indices(fitted(name).labels(), TRUTH)) >= 0.9
    assert min(indices(fitted(name).labels(grouped(counts[epoch > 1], epoch[epoch > 1])), truth[epoch > 1])) >= 0.9


@each
def test_the_tables_agree(name):
    fit = fitted(name)
    labels = fit.labels()
    assert labels["origin"].isna().tolist() == (EPOCH == 0).tolist()
    assert fit.probabilities().idxmax(axis=1).tolist() == labels["label"].tolist()
    assert fit.clusters()["instances"].tolist() == labels.groupby(["epoch", "label"]).size().tolist()
    assert fit.flows()["instances"].tolist() == labels.groupby(["epoch", "label", "origin"]).size().tolist()
    np.testing.assert_allclose(fit.topics().sum(axis=1), 1)


@each
def test_a_saved_fit_opens_whole_and_draws(name, tmp_path):
    fitted(name).save(tmp_path / "fit.nc")
    loaded = sz.load(tmp_path / "fit.nc")
    assert (loaded.model, repr(loaded)) == (fitted(name).model, repr(fitted(name)))
    assert_frame_equal(loaded.labels(), fitted(name).labels(), check_exact=True)
    for epochs in (None, [2, 3]):
        figure = loaded.plot(epochs)
        figure.canvas.draw()
        assert len(figure.axes[0].patches) == 4 * len(epochs or range(4))
        plt.close(figure)


def test_gibbs_resumes_exactly():
    unbroken = sz.TMM(4).fit(grouped(COUNTS, EPOCH), method="gibbs", warmup=20, draws=35)
    resumed = fitted("tmm by gibbs").resume(5)
    np.testing.assert_array_equal(resumed._draws.traces["log_likelihood"], unbroken._draws.traces["log_likelihood"])


@each
def test_the_score_beats_each_epochs_frequencies(name):
    points = fitted(name).score(grouped(*stream(seed=1)[:2])).points
    frequencies = COUNTS.reshape(4, -1, FEATURES).sum(1) / COUNTS.sum() * 4
    gain = points["log_density"] - np.log(frequencies[points["epoch"], points["word"].astype(int)])
    assert len(points) == COUNTS.sum() / 5
    assert gain.mean() > 5 * gain.sem()


def test_epochs_go_by_their_ids_whatever_the_order_of_the_rows():
    rows = np.random.default_rng(0).permutation(len(EPOCH))
    labels = sz.TMM(4).fit(grouped(COUNTS[rows], EPOCH[rows])).labels()
    assert_frame_equal(
        labels.drop(columns="row"),
        fitted("tmm").labels().iloc[rows].reset_index(drop=True).drop(columns="row"),
        atol=1e-3,
    )


@pytest.mark.parametrize("kind", [sz.TMM, sz.MM])
def test_a_new_epoch_changes_only_what_it_must_and_may_bring_features(kind, tmp_path):
    kind(4).fit(grouped(COUNTS[EPOCH < 3], EPOCH[EPOCH < 3])).save(tmp_path / "fit.nc")
    before, later = sz.load(tmp_path / "fit.nc"), np.column_stack([COUNTS[:, ::-1], TRUTH == 0])[EPOCH == 3]
    names = [*map(str, reversed(range(FEATURES))), "new"]
    after = before.extend(sz.Grouped.from_counts(later, {"epoch": [3] * 200}, vocabulary=names))
    assert min(indices(after.labels(), TRUTH)) >= 0.9

    changes = (after.topics().loc[:2] - before.topics().assign(new=0)).abs().max(axis=1).groupby("epoch").max()
    assert (changes > 1e-6).tolist() == [False, False, kind is sz.TMM]
    assert after.topics().loc[3, "new"].max() == pytest.approx(1 / 21, rel=0.05)
    whole = kind(4).fit(after.data)
    assert after.summary().table.loc["objective", "last"] == pytest.approx(
        whole.summary().table.loc["objective", "last"], rel=1e-4
    )
    with pytest.raises(sz.InputError, match="already has epoch 3"):
        after.extend(grouped(COUNTS[:9], [3] * 9))
    with pytest.raises(sz.InputError, match="before the fit's last"):
        after.extend(grouped(COUNTS[:9], [-1] * 9))


def test_tmm_is_smoother_than_mm_and_in_the_last_epoch_the_same():
    tmm, mm = fitted("tmm"), fitted("mm")
    assert tmm.measures()["unsmoothness"].mean() < 0.7 * mm.measures()["unsmoothness"].mean()
    np.testing.assert_allclose(tmm.topics().loc[3], mm.topics().loc[3], atol=1e-3)


def test_measures_follow_the_labels():
    polarity = {str(j): 1 if j < 5 else -1 for j in range(15)}
    labels, measures = fitted("mm").labels(), fitted("mm").measures(polarity)
    own = COUNTS[(labels["epoch"] == 2) & (labels["label"] == 1)]
    pro, contra, main = (
        own[:, :5].sum(),
        own[:, 5:15].sum(),
        ((own > 0) & (fitted("mm").topics().loc[2, 1] > 0.01).to_numpy()).sum(1),
    )
    assert measures.loc[(2, 1), "homogeneity"] == pytest.approx(abs(pro - contra) / (pro + contra))
    assert measures.loc[(2, 1), "co_occurrence"] == (main * (main - 1) / 2).sum()
    assert measures["unsmoothness"].isna().tolist() == [True] * 4 + [False] * 12
    assert sz.evaluation.unsmoothness([1, 0], [0.5, 0.5], floor=0.5) == pytest.approx(
        0.75 * np.log(1.5) + 0.25 * np.log(0.5)
    )


def test_the_rules_for_splits_merges_and_endings():
    flow = np.array([[6, 4, 0, 0], [2, 0, 0, 0], [0, 1, 0, 0], [0, 0, 3, 0]])
    old, new = lineage([np.array([5, 5, 5, 0]), flow.sum(0)], [flow], [flow])
    assert (new["parent"].tolist(), new["merge"].tolist()) == ([0, 0, 3], [True, False, False])
    assert (old["split"].tolist(), old["ended"].tolist()) == ([True, False, False, False], [False, False, True, False])
    old, new = lineage([np.array([5, 5, 5, 0]), flow.sum(0)], [flow], [flow[[2, 1, 0, 3]]])
    assert (new["sources"].tolist(), old["ended"].any()) == ([(0, 1, 2), (0, 2), (3,)], False)


@pytest.mark.parametrize("kind", [sz.MM, sz.PLSA])
def test_without_epochs_the_baselines_fit_all_at_once(kind):
    fit = kind(4).fit(COUNTS[EPOCH < 2])
    assert list(fit.labels()) == ["row", "label", "probability"]
    assert adjusted_rand(fit.labels(COUNTS[:200])["label"], TRUTH[:200]) >= 0.9
    assert fit.topics().shape == (4, FEATURES)
    with pytest.warns(sz.Notice, match="ignores the groups site; by_epoch"):
        sz.MM(4).fit(sz.Grouped.from_counts(COUNTS[:400], {"site": EPOCH[:400]}), init=fit.labels()["label"])


@pytest.mark.parametrize("kind", [sz.TMM, sz.MM])
def test_a_simulation_is_recovered(kind):
    data, truth, parameters = kind(3).simulate(epochs=2, words=60, seed=1)
    assert min(indices(kind(3).fit(data).labels(), truth["label"].to_numpy())) >= 0.9
    assert parameters["topics"].shape == (2, 3, 50)


def test_odd_streams_get_a_notice():
    with pytest.warns(sz.Notice, match="one epoch"):
        alone = sz.TMM(4).fit(grouped(COUNTS[:200], EPOCH[:200]))
    assert (len(alone.flows()), len(alone.plot().axes[0].patches)) == (0, 4)
    with pytest.warns(sz.Notice, match="fewer instances than the 4 clusters.*epoch 1 has 2"):
        assert sz.TMM(4).fit(grouped(COUNTS[:202], EPOCH[:202])).clusters().loc[1, "instances"].sum() == 2


@pytest.mark.parametrize(
    ("attempt", "cause"),
    [
        (lambda: sz.TMM(3, alpha=1.1), "alpha must be a number between 0 and 1"),
        (lambda: sz.TMM(3, alpha=float("nan")), "between 0 and 1"),
        (lambda: sz.TMM(), "number of clusters"),
        (lambda: sz.MM(3, smoothing=-1), "at least 0"),
        (lambda: sz.TMM(3).fit(COUNTS), "instances in epochs"),
        (lambda: sz.MM(3).fit(COUNTS / 7), "whole numbers"),
        (lambda: sz.TMM(201).fit(grouped(COUNTS, EPOCH)), "more clusters than instances"),
        (lambda: sz.PLSA(3).fit(COUNTS, method="cvb"), "methods are 'em' and 'gibbs'"),
        (lambda: sz.MM(3, weights=sz.Dirichlet(0.5)).fit(COUNTS, method="em"), "leaves EM no mode"),
        (lambda: sz.MM(2, weights=sz.Dirichlet([1, 2])), "not a list"),
        (lambda: sz.TMM(2, smoothing=1, components=sz.Multinomial(2)), "either smoothing or"),
        (lambda: sz.TMM(2, components=sz.Multinomial(seeds={"a": ["b"]})), "no seeds"),
        (lambda: sz.PLSA(2, components=sz.Multinomial()), "takes stickzoo's Categorical"),
        (lambda: fitted("tmm").labels(grouped(COUNTS[:2], [9, 9])), "no epoch 9"),
        (lambda: fitted("tmm by gibbs").extend(grouped(COUNTS[:2], [9, 9])), "method='em'"),
    ],
)
def test_a_mistake_gets_a_message(attempt, cause):
    with pytest.raises(sz.InputError, match=cause):
        attempt()


@pytest.mark.filterwarnings("ignore::stickzoo.Notice")
def test_later_rows_are_read_as_the_fitted_ones_were(tmp_path):
    rows = pd.DataFrame({"when": ["27/02/2026", "01/03/2026"] * 4, "said": list("aabbabab"), "sign": 1})
    fit = sz.track(rows, "when", features=["said"], epoch="1D", polarity="sign", clusters=2)
    rows[["said"]].assign(when="02/03/2026").to_csv(tmp_path / "later.csv")
    assert fit.extend([tmp_path / "later.csv"]).labels()["epoch"].iloc[-1] == "2026-03-02"

    by_cuts = sz.track(rows, "when", features=["said"], cuts=["01/02/2026", "01/03/2026"], clusters=2)
    with pytest.raises(sz.InputError, match="before the fit's last"):
        by_cuts.extend(rows.assign(when="15/01/2026"))
    by_name = sz.track(rows.assign(when=["week 1", "week 2"] * 4), "when", features=["said"], clusters=2)
    assert by_name.labels(rows.assign(when="Week 02"))["origin"].notna().all()
    with pytest.raises(sz.InputError, match="already has epoch"):
        by_name.extend(rows.assign(when="Week 02"))


def test_a_table_of_counts_is_matched_by_its_columns_names():
    table = pd.DataFrame(COUNTS).add_prefix("f").convert_dtypes()
    fit = sz.TMM(4).fit(table.assign(Epoch=EPOCH))
    assert fit.labels(sz.Grouped.from_counts(table.iloc[:, ::-1], {"epoch": EPOCH})).equals(fit.labels())
