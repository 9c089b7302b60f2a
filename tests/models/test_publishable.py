"""Default fits of real values: a prior that adapts, whole clusters, one count, and a verdict that can be believed."""

import functools
import warnings

import numpy as np
import pytest
from planted_zoo import adjusted_rand

import stickzoo as sz
from stickzoo.models.results.hierarchical.modes import fused_by_mode
from stickzoo.models.results.hierarchical.regimes import Turns, fused_by_turns

pytestmark = pytest.mark.filterwarnings("ignore::stickzoo.NotSettled")
# All have one shape, and so share compiled code.
TRUTH = np.arange(240) % 3
CENTRES = np.array([[0, 0], [1, 0], [0, 1]])[TRUTH]
RNG = np.random.default_rng(0)
TABLES = {
    "round": 9 * CENTRES + RNG.normal(size=(240, 2)),
    "skewed": 14 * CENTRES + RNG.gamma(1.5, size=(240, 2)),
    "heavy tails": 16 * CENTRES + RNG.normal(size=(240, 2)) / np.sqrt(RNG.chisquare(3, (240, 1)) / 3),
    "rounded": np.round(6 * CENTRES + 0.5 * RNG.normal(size=(240, 2))),
    "a 0/1 column": np.column_stack([9 * TRUTH + RNG.normal(size=240), RNG.integers(2, size=240)]),
    "a constant column": np.column_stack([7 * TRUTH + RNG.normal(size=240), np.ones(240)]),
}


@functools.cache
def fitted(name):
    return sz.DPMM().fit(TABLES[name].astype(float))


@pytest.mark.parametrize("name", TABLES)
def test_clusters_come_back_whole(name):
    assert adjusted_rand(fitted(name).labels()["label"], TRUTH) > 0.9


def test_without_fusing_a_skewed_cluster_is_in_pieces_and_the_density_is_the_same():
    fit = sz.DPMM(fuse=False).fit(TABLES["skewed"], draws=100)
    assert adjusted_rand(fit.labels()["label"], TRUTH) < 0.8
    assert fit.score(TABLES["round"]) == sz.DPMM().fit(TABLES["skewed"], draws=100).score(TABLES["round"])


@pytest.mark.slow
@pytest.mark.proof
def test_a_fused_cluster_has_its_own_moments_in_every_export():
    fit = fitted("skewed")
    members = TABLES["skewed"][fit.labels()["label"] == 0]
    error = 3 * members.std(0).max() / len(members) ** 0.5
    np.testing.assert_allclose(fit.components().means[0], members.mean(0), atol=error)
    drawn = fit.to_arviz()["aligned_draws"]
    np.testing.assert_allclose(drawn["mean"].mean(("chain", "draw"))[0], members.mean(0), atol=error)
    np.testing.assert_allclose(drawn["deviation"].mean(("chain", "draw"))[0], members.std(0), atol=2 * error)


@pytest.mark.parametrize("options", [{}, {"method": "em"}], ids=["gibbs", "em"])
def test_tight_levels_get_their_own_deviations(options):
    level = np.arange(480) % 15
    fit = sz.DPMM().fit(50.0 * level + np.random.default_rng(0).normal(size=480), **options)
    deviations = fit.components().covariances.ravel() ** 0.5
    assert len(deviations) == 15
    np.testing.assert_allclose(deviations, 1, atol=4 / np.sqrt(2 * 32))  # standard errors of one level's


@pytest.mark.parametrize("name", ["round", "skewed", "heavy tails"])
def test_one_number_of_clusters_is_shown_everywhere(name):
    fit = fitted(name)
    count, posterior = len(fit.clusters()), fit.cluster_count()
    assert sorted(set(fit.labels()["label"])) == list(range(count))
    assert len(fit.components().means) == count
    assert f": {count} cluster(s)" in repr(fit)
    assert posterior.sum() == pytest.approx(1)
    assert fit.summary().table.loc["clusters", "mean"] == pytest.approx(posterior @ posterior.index)


def test_the_summary_says_which_clusters_are_only_outliers():
    fit = sz.DPMM().fit(np.vstack([TABLES["round"][1:], [60, 60]]), draws=60)
    assert "1 of them with a share under 1%" in repr(fit)


def test_a_stated_spread_keeps_the_whole_stated_prior():
    resolved = sz.DPMM(components=sz.Gaussian(spread=0.5))._resolve(sz.Grouped.from_arrays(TABLES["rounded"]))
    priors = {name: x for name, x in resolved.priors.items() if name != "concentration"}
    assert priors == {"spread": 0.5, "shrinkage": 0.1, "degrees": 4}
    assert "valley" not in resolved.answers


@pytest.mark.slow
@pytest.mark.proof
def test_chains_that_only_shared_a_start_are_not_called_settled():
    table = TABLES["round"]
    assert fitted("round").summary().verdict.startswith("Settled")
    assert sz.DPMM().fit(table, init=TRUTH).summary().verdict.startswith("Settled")  # one chain starts elsewhere
    for fit in (sz.DPMM().fit(table, init=TRUTH, warmup=20), sz.DPMM().fit(table, chains=1)):
        assert fit.summary().verdict.startswith("Not checked")
        assert fit.resume(10).summary().verdict.startswith("Not checked")


def test_chains_in_different_modes_warn_and_name_the_stable_clusters():
    """Three clusters for a far blob and three near ones, of which any two may share a label."""
    blob = np.arange(240) % 4
    points = np.array([[0, 0], [20, 0], [10, 17.3], [200, 200]])[blob] + np.random.default_rng(0).normal(size=(240, 2))
    with pytest.warns(sz.NotSettled, match=r"found different clusters .* 1 of 3 clusters are stable"):
        fit = sz.GMM(3, components=sz.Gaussian(spread=0.001)).fit(points, chains=8, draws=40, warmup=20)
    assert fit.summary().stability.idxmax() == fit.labels()["label"][3]
    assert fit.summary().verdict.startswith("Not settled")


@pytest.mark.slow
@pytest.mark.proof
def test_draws_double_until_they_settle_and_a_checkpoint_ends_alike(monkeypatch, tmp_path):
    from stickzoo.inference.driver import checkpoint
    from stickzoo.models.results.hierarchical.settling import Settling

    monkeypatch.setattr(Settling, "is_settled", property(lambda self: self.averages.draws.shape[1] >= 400))
    monkeypatch.setattr(checkpoint, "_SECONDS", 0)
    whole = sz.DPMM().fit(TABLES["round"])
    assert whole._draws.shape == (2, 400)
    assert sz.DPMM().fit(TABLES["round"], draws=200)._draws.shape == (2, 200)

    def stop(error):
        def progress(stage, done, total):
            if total == 400 and done >= 100:
                raise error

        return progress

    with pytest.raises(RuntimeError):
        sz.DPMM().fit(TABLES["round"], checkpoint=tmp_path / "run.npz", progress=stop(RuntimeError))
    again = sz.DPMM().fit(TABLES["round"], checkpoint=tmp_path / "run.npz")
    np.testing.assert_equal(again._draws.traces, whole._draws.traces)
    with pytest.warns(sz.Notice, match="interrupted after 200 of 400"):
        assert sz.DPMM().fit(TABLES["round"], progress=stop(KeyboardInterrupt))._draws.shape == (2, 200)


@pytest.mark.slow
@pytest.mark.proof
def test_sensitivity_shows_which_priors_change_the_answer():
    fit = fitted("round")
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        table = fit.sensitivity()
    assert (table.index[0], len(table)) == ("as fitted", 7)
    assert (table["adjusted_rand"] > 0.95).all()
    own = fit.sensitivity({"one": {"weights": sz.DP(1e-30), "components": sz.Gaussian(spread=1, degrees=1e4)}})
    assert own.loc["one", ["clusters", "adjusted_rand"]].tolist() == [1, 0]
    with pytest.raises(sz.InputError, match="another DPMM"):
        fit.sensitivity({"other": sz.GMM(2)})


@pytest.mark.parametrize(("apart", "modes"), [(1.9, 1), (2.4, 1), (2.6, 2), (40, 2)])
def test_two_like_gaussians_are_one_cluster_until_a_valley_opens(apart, modes):
    stretch = np.array([[30.0, 29], [0, 0.1]])  # which changes nothing
    means, covariances = np.array([[0, 0], [apart, 0], [0, 0]]) @ stretch, np.tile(stretch.T @ stretch, (3, 1, 1))
    assert len(set(fused_by_mode(np.array([50.0, 50, 0]), means, covariances, 0.9)[:2])) == modes


@pytest.mark.parametrize("states", [2, 3, 5, 12])
@pytest.mark.parametrize("length", [1, 5, 30])
def test_states_of_a_plain_chain_or_a_ring_are_not_fused(states, length):
    rng = np.random.default_rng(0)
    lengths = rng.geometric(1 / length, 6000 // length)
    for moves in (rng.integers(1, states, len(lengths)), np.ones(len(lengths), int)):
        path = np.repeat(np.cumsum(moves) % states, lengths)
        assert len(set(fused_by_turns(path, 0 * path, states, Turns(40, 6)))) == states


@pytest.mark.slow
@pytest.mark.proof
def test_the_phases_of_an_activity_are_one_state():
    rng = np.random.default_rng(0)
    activity = (np.arange(8) % 3).repeat(90)
    phase = np.where(activity == 2, 0, np.arange(720) // 4 % 2)
    readings = np.column_stack([7.0 * activity, 9 * phase]) + rng.normal(size=(720, 2))
    fit = sz.HDPHMM().fit(readings, draws=100)
    assert adjusted_rand(fit.labels()["path"], activity) > 0.95
    assert len(fit.segments()) == 8
    assert len(sz.HDPHMM(fuse=False).fit(readings, draws=100).segments()) > 100
