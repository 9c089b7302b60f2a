"""Checkpoints and `resume` of a fit over two processes. `test_devices.py` runs both, in a folder that they share.

python tests/on_processes.py CHECK CASE PORT RANK
"""

import errno
import os
import signal
from itertools import pairwise
from pathlib import Path

import jax
import numpy as np
import pytest
from on_devices import STATE, STEP, TRACE, main  # which joins the processes
from planted import CATEGORIES, bulletins
from planted_epochs import grouped, stream

import stickzoo as sz
from stickzoo.inference import Mesh
from stickzoo.inference.driver import checkpoint
from stickzoo.models.problems import devices

RANK = jax.process_index()
ALL = Mesh(tuple(jax.devices()))
GIBBS = {"method": "gibbs", "chains": 1, "warmup": 10, "draws": 20, "keep": 2}
EM = {"method": "em", "steps": 20, "tol": 0, "restarts": 1}
checkpoint._SECONDS, checkpoint._SHARE = 0, np.inf


def own_part(case):
    """A model, this process's data, and the options."""
    own = STEP // 100 % 3 == 0 if RANK else STEP // 100 % 3 > 0
    if case == "news":
        truth = bulletins(5)
        return sz.News(CATEGORIES), truth[truth.groupby("transcript").ngroup() % 2 == RANK], GIBBS | {"warmup": 30}
    if case == "hdp":
        texts = [f"{'abc'[k] * 3} {'abc'[k] * 4} {'xy'[RANK] * 3} word{i % 7}" for i, k in enumerate(STATE[own])]
        return sz.HDP(5), texts, GIBBS
    if case in ("tmm", "plsa"):
        counts, epoch, label = stream()
        own = (STEP % 3 == 0) == RANK
        data = grouped(counts[own], epoch[own])
        return (sz.TMM(4), data, EM) if case == "tmm" else (sz.PLSA(4), data, GIBBS | {"chains": 2, "init": label[own]})
    if case == "hdphmm":  # with gaps on one process alone
        trace = np.where((STEP[:, None] % 9 == 0) & [False, bool(RANK)], np.nan, TRACE)
        return sz.HDPHMM(4), sz.Grouped.from_arrays(trace[own], [STEP[own] // 100]), GIBBS
    return sz.GMM(3), TRACE[own], EM if case == "em" else GIBBS


def fitted(case, **more):
    model, data, options = own_part(case)
    return model.fit(data, devices="all", **{"progress": False} | options | more)


def assert_same(fit, other, parts=("traces", "means", "thinned", "state")):
    for part in parts:
        np.testing.assert_equal(getattr(fit._draws, part), getattr(other._draws, part))


def own_disk(files=()):
    """A folder that only this process uses, with just these files."""
    (folder := Path(f"disk-{RANK}")).mkdir(exist_ok=True)
    for old in folder.iterdir():
        old.unlink()
    for name, content in dict(files).items():
        (folder / name).write_bytes(content)
    return folder


def files_in(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def first_reported(stages):
    """How far the last stage was when it began."""
    return next(done for stage, done, _ in stages if stage == stages[-1][0])


def any_moment(case):
    """Between two collectives either process may be ahead, so a kill can leave any mix of their disks at the two."""
    folder, moments, gathered = own_disk(), [], Mesh.gathered
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Mesh, "gathered", lambda *given: moments.append(files_in(folder)) or gathered(*given))
        fitted(case, checkpoint=folder / "run.npz")
    unbroken, drawn = fitted(case), []
    changes = [(before, after) for before, after in pairwise([*moments, files_in(folder)]) if before != after]
    for change in changes:
        for ahead in (0, 1):
            own_disk(change[ahead == RANK])
            stages = []
            resumed = fitted(case, checkpoint=folder / "run.npz", progress=lambda *x, seen=stages: seen.append(x))
            assert_same(resumed, unbroken)
            assert list(files_in(folder)) == [f"run.{RANK}.npz"]
            drawn.append(first_reported(stages))
    assert drawn == sorted(drawn)
    assert drawn[-1] == unbroken._draws.shape[1]


def faults(case):
    """Each is on the second process alone, and both are told."""
    folder = own_disk()
    path, name = folder / "run.npz", f"run.{RANK}.npz"
    fitted(case, seed=1, checkpoint=path)
    foreign = files_in(folder)
    fitted(case, checkpoint=own_disk() / "run.npz")
    whole = files_in(folder)
    for files, message in (({}, "is missing"), (foreign, "is the checkpoint of a run with"), ({name: b"x"}, "is not")):
        before = files_in(own_disk(files if RANK else whole))
        with pytest.raises(sz.InputError, match=f"run.1.npz {message}"):
            fitted(case, checkpoint=path)
        assert files_in(folder) == before
    with pytest.raises(sz.InputError, match="nowhere does not exist"):
        fitted(case, checkpoint="nowhere/run.npz" if RANK else path)
    with pytest.raises(sz.InputError, match="same model and options"):
        fitted(case, checkpoint=None if RANK else path)

    def full(_):
        if RANK:
            raise OSError(errno.ENOSPC, "No space left on device")

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(os, "fsync", full)
        with pytest.raises(OSError if RANK else sz.InputError, match="No space"):
            fitted(case, checkpoint=own_disk() / "run.npz")

    checkpoint._SECONDS = 1e9 * RANK  # by its own clock, only the first would go on writing
    assert_same(fitted(case, checkpoint=path), fitted(case))
    checkpoint._SECONDS = 0


def resume(case):
    short, unbroken = fitted(case), fitted(case, draws=35)
    short.save(f"fit-{RANK}.nc")
    for fit in (short, sz.load(f"fit-{RANK}.nc")):
        assert_same(fit.resume(5).resume(10), unbroken, ["traces", "state"])
    with pytest.raises(sz.InputError, match="process 1 holds process 0's part"):
        sz.load("fit-0.nc").resume(5)
    with pytest.raises(sz.InputError, match="parts of different fits"):
        (unbroken if RANK else short).resume(5)
    with pytest.raises(sz.InputError, match="same number of draws"):
        short.resume(5 + RANK)
    devices._PATIENCE = 0.2
    if RANK:
        with pytest.raises(sz.InputError, match="every process must call resume"):
            short.resume(5)
    ALL.gathered(None)


def killed(case):
    """The second process dies just before its second commit, which the first may then have made."""
    replace, commits = Path.replace, []

    def dying(source, target):
        if RANK and Path(target).name == "run.1.npz" and commits.append(target) is None and len(commits) == 2:
            os.kill(os.getpid(), signal.SIGKILL)
        return replace(source, target)

    Path.replace = dying
    fitted(case, checkpoint="run.npz")


def after_a_kill(case):
    stages = []
    assert_same(fitted(case, checkpoint="run.npz", progress=lambda *x: stages.append(x)), fitted(case))
    assert first_reported(stages) > 0


if __name__ == "__main__":
    main(globals())
