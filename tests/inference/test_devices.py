"""Groups spread over four devices, and over two processes that meet on this machine."""

import os
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import stickzoo as sz
from stickzoo.inference.driver.sharding import balanced

PROGRAM = [sys.executable, str(Path(__file__).parents[1] / "on_devices.py")]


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
        *slow("geweke", "gmm", "dpmm", "hdphmm", "ndp", "ladp", "tsm", "stm", "owned", "news"),
        *slow("fit", "hdp", "news"),
        *slow("family", "mixed", "custom"),
    ],
)
def test_four_devices(check, case):
    done = subprocess.run([*PROGRAM, check, case], env=environment(4), capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stderr[-3000:]


@pytest.mark.parametrize(
    ("check", "case"), [("em", "gmm"), *slow("geweke", "gmm"), *slow("fit", "hdp", "hdphmm", "news")]
)
def test_two_processes(check, case, tmp_path):
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = str(free.getsockname()[1])
    with (tmp_path / "errors").open("w") as log:
        both = [subprocess.Popen([*PROGRAM, check, case, port, x], env=environment(1), stderr=log) for x in "01"]
    try:
        assert [own.wait(900) for own in both] == [0, 0], (tmp_path / "errors").read_text()
    finally:
        for own in both:
            own.kill()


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
