"""Groups spread over four devices, and over two processes that meet on this machine."""

import os
import signal
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import stickzoo as sz
from stickzoo.inference.driver.sharding import balanced

PROGRAM = [sys.executable, str(Path(__file__).parents[1] / "on_devices.py")]
LONG_RUNS = [sys.executable, str(Path(__file__).parents[1] / "on_processes.py")]


def slow(check, *cases):
    return [pytest.param(check, case, marks=pytest.mark.slow) for case in cases]


def environment(devices):
    return os.environ | {"JAX_PLATFORMS": "cpu", "JAX_NUM_CPU_DEVICES": str(devices), "GLOO_SOCKET_IFNAME": "lo"}


@pytest.mark.parametrize(
    ("check", "case"),
    [
        pytest.param("geweke", "hdp", marks=[pytest.mark.slow, pytest.mark.proof]),
        ("named_device", "gmm"),
        *slow("named_device", "news"),
        *slow("em", "gmm", "hdphmm"),
        *slow("cvb", "lda", "hdp"),
        *slow("geweke", "gmm", "dpmm", "hdphmm", "ndp", "ladp", "tsm", "stm", "owned", "news"),
        *slow("fit", "hdp", "news"),
        *slow("family", "mixed", "custom"),
        ("epochs_em+speech", "tmm+chapters"),
        *slow("epochs_em", "mm", "plsa"),
        *slow("epochs_gibbs", "tmm"),
        *slow("plsa_gibbs", "plsa"),
        *slow("speech", "show"),
    ],
)
def test_four_devices(check, case):
    done = subprocess.run([*PROGRAM, check, case], env=environment(4), capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stderr[-3000:]


def run_two(program, check, case, folder):
    """Their exit statuses, and what they wrote to standard error."""
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = str(free.getsockname()[1])
    with (folder / "errors").open("w") as log:
        options = {"env": environment(1), "stderr": log, "cwd": folder}
        both = [subprocess.Popen([*program, check, case, port, rank], **options) for rank in "01"]
    try:
        return [own.wait(900) for own in both], (folder / "errors").read_text()
    finally:
        for own in both:
            own.kill()


@pytest.mark.parametrize(
    ("check", "case"),
    [
        ("em", "gmm"),
        *slow("geweke", "gmm"),
        *slow("fit", "hdp", "hdphmm", "news"),
        *slow("epochs_em", "tmm", "plsa"),
        *slow("epochs_gibbs", "tmm"),
        *slow("speech", "chapters", "show"),
    ],
)
def test_two_processes(check, case, tmp_path):
    statuses, errors = run_two(PROGRAM, check, case, tmp_path)
    assert statuses == [0, 0], errors


@pytest.mark.parametrize(
    ("check", "case"),
    [
        ("any_moment+faults", "tmm"),
        *slow("any_moment", "em", "hdp"),
        *slow("any_moment+resume", "hdphmm", "news", "plsa"),
    ],
)
def test_two_processes_go_on_from_checkpoints_and_fits(check, case, tmp_path):
    statuses, errors = run_two(LONG_RUNS, check, case, tmp_path)
    assert statuses == [0, 0], errors
    if "resume" in check:
        with pytest.raises(sz.InputError, match="only one of 2 processes"):
            sz.load(tmp_path / "fit-0.nc").resume()


@pytest.mark.slow
def test_two_processes_go_on_after_one_is_killed(tmp_path):
    (survivor, victim), errors = run_two(LONG_RUNS, "killed", "gmm", tmp_path)
    assert (survivor != 0, victim) == (True, -signal.SIGKILL), errors
    assert sorted(x.name for x in tmp_path.glob("run*")) == ["run.0.npz", "run.1.npz", "run.1.pending.npz"]
    statuses, errors = run_two(LONG_RUNS, "after_a_kill+resume", "gmm", tmp_path)
    assert statuses == [0, 0], errors


def test_no_part_is_empty_however_uneven_the_groups():
    rng = np.random.default_rng(0)
    for _ in range(200):
        sizes = rng.geometric(rng.choice([0.9, 0.01], rng.integers(4, 9)))
        edges = balanced(np.cumsum(sizes), 4)
        assert (edges[0], edges[-1]) == (0, len(sizes))
        assert np.diff(edges).min() > 0


def test_more_devices_than_there_are_is_refused():
    with pytest.raises(sz.InputError, match="99 devices were asked for"):
        sz.GMM(2).fit(np.arange(9.0), devices=99)
