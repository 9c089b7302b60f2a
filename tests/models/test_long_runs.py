"""Ctrl-C, a killed process, and a full disk."""

import errno
import os
import signal
import subprocess
import sys

import jax
import numpy as np
import numpyro.distributions as dist
import pytest

import stickzoo as sz
from stickzoo.inference.driver import checkpoint, runner
from stickzoo.inference.engines.hierarchical import size

POINTS = 100 + 3 * (np.random.default_rng(0).normal(size=(120, 2)) + 12 * np.eye(3, 2)[np.arange(120) % 3])
RUN = {"warmup": 60, "draws": 70, "keep": 4}
COUNTS = (
    sz.MM(2).replace(by_epoch=True),
    sz.Grouped.from_counts(np.eye(3, dtype=int)[np.arange(12) % 3] * 4, [np.arange(12) // 6]),
)
CASES = [
    (sz.GMM(3), POINTS),
    pytest.param(sz.News(3), sz.example(), marks=pytest.mark.slow),
    pytest.param(
        sz.from_dos("C-F;G-NP-S;N", mask="once"),
        sz.Grouped.from_arrays(POINTS, [np.arange(120) // 40]),
        marks=pytest.mark.slow,
    ),
    pytest.param(*COUNTS, marks=pytest.mark.slow),
]


def stop_at(stage, sweeps, error):
    def report(now, done, total):
        if now == stage and done >= sweeps:
            raise error

    return report


def assert_same(fit, other, parts=("traces", "means", "thinned", "state")):
    for part in parts:
        np.testing.assert_equal(getattr(fit._draws, part), getattr(other._draws, part))


@pytest.mark.filterwarnings("ignore::stickzoo.Notice")
@pytest.mark.parametrize(("model", "data"), CASES)
def test_ctrl_c_keeps_the_draws_so_far(model, data):
    with pytest.warns(sz.Notice, match="interrupted after 27 of 70 draws"):
        cut = model.fit(data, method="gibbs", progress=stop_at("Sampling", 20, KeyboardInterrupt), **RUN)
    assert len(cut.labels()) > 0
    assert_same(cut.resume(43), model.fit(data, method="gibbs", **RUN), ["traces", "state"])


@pytest.mark.filterwarnings("ignore::stickzoo.Notice")
@pytest.mark.parametrize(("model", "data"), CASES)
def test_a_run_that_dies_twice_ends_as_an_unbroken_one(model, data, tmp_path, monkeypatch):
    monkeypatch.setattr(checkpoint, "_SECONDS", 0)
    monkeypatch.setattr(checkpoint, "_SHARE", np.inf)
    run, seen = RUN | {"method": "gibbs", "checkpoint": tmp_path / "run.npz"}, []
    for stage, sweeps in (("Warming up", 10), ("Sampling", 30)):
        with pytest.raises(SystemExit):
            model.fit(data, progress=stop_at(stage, sweeps, SystemExit), **run)
    resumed = model.fit(data, progress=lambda stage, done, _: seen.append(done) if stage == "Sampling" else None, **run)
    assert seen[0] == 35
    assert_same(resumed, model.fit(data, method="gibbs", **RUN))
    with pytest.raises(sz.InputError, match="other data or settings"):
        model.fit(data, seed=1, **run)


@pytest.mark.slow
def test_a_killed_process_resumes(tmp_path):
    np.save(tmp_path / "points.npy", POINTS)
    program = f"""
import os, numpy, stickzoo
kill = lambda stage, done, _: stage == "Sampling" and done and os.kill(os.getpid(), 9)
stickzoo.GMM(3).fit(numpy.load("points.npy"), checkpoint="run.npz", progress=kill, **{RUN})
"""
    assert subprocess.run([sys.executable, "-c", program], cwd=tmp_path).returncode == -signal.SIGKILL
    assert (tmp_path / "run.npz").exists()
    assert_same(sz.GMM(3).fit(POINTS, checkpoint=tmp_path / "run.npz", **RUN), sz.GMM(3).fit(POINTS, **RUN))


def test_another_file_is_not_taken_for_a_checkpoint(tmp_path):
    (path := tmp_path / "notes.txt").write_text("precious")
    with pytest.raises(sz.InputError, match="not a checkpoint"):
        sz.GMM(3).fit(POINTS, checkpoint=path, **RUN)
    assert path.read_text() == "precious"


def test_a_full_disk_leaves_the_previous_file_whole(tmp_path, monkeypatch):
    fit = sz.GMM(3).fit(POINTS, **RUN)
    fit.save(path := tmp_path / "fit.nc")
    before = path.read_bytes()

    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space"):
        fit.resume(5).save(path)
    assert path.read_bytes() == before
    assert list(tmp_path.iterdir()) == [path]


def test_similar_data_and_other_hyperparameters_compile_nothing(caplog):
    sz.GMM(3).fit(POINTS, **RUN).labels()
    other = sz.GMM(3, weights=sz.Dirichlet(dist.Gamma(5, 2)), components=sz.Gaussian(shrinkage=dist.Uniform(0.0, 0.2)))
    with jax.log_compiles():
        other.fit(2 * POINTS[:115], seed=4, **RUN).labels()
    assert [record.message for record in caplog.records if "Compiling" in record.message] == []


def test_large_chains_run_in_turn_and_keep_fewer_draws_of_the_same_run(monkeypatch):
    points = np.random.default_rng(0).normal(size=(40, 2))
    usual = sz.GMM(2).fit(points, warmup=0, draws=20, progress=False).to_arviz()
    monkeypatch.setattr(runner, "_LARGE_STATE", 0)
    monkeypatch.setattr(size, "_KEPT_BYTES", 0)
    large = sz.GMM(2).fit(points, warmup=0, draws=20, progress=False).to_arviz()
    np.testing.assert_array_equal(large["thinned_draws"]["mean"], usual["thinned_draws"]["mean"][:, 4::5])
    assert (
        sz.GMM(2).fit(points, warmup=0, draws=20, keep=20, progress=False).to_arviz()["thinned_draws"]["mean"].shape[1]
        == 20
    )
