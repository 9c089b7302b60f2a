"""The memory checks know a container's limit, and a GPU's."""

import os
import subprocess
import sys
from types import SimpleNamespace

import jax
import numpy as np
import pytest

import stickzoo as sz
from stickzoo.inference import Refused, compiled
from stickzoo.inference.driver import memory
from stickzoo.inference.engines.hierarchical.size import check_draws


@pytest.mark.parametrize(
    ("own", "limits"),
    [
        ("0::/", {"memory.max": "500000000"}),
        ("0::/job/step", {"job/memory.max": "500000000", "job/step/memory.max": "max"}),
        ("5:cpu:/a\n4:memory:/docker/abc", {"memory/memory.limit_in_bytes": "500000000"}),
    ],
    ids=["container", "outer group", "version 1"],
)
def test_a_control_groups_limit_binds(tmp_path, monkeypatch, own, limits):
    for name, content in {"own": own, **limits}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{content}\n")
    monkeypatch.setattr(memory, "_OWN_GROUPS", tmp_path / "own")
    monkeypatch.setattr(memory, "_GROUPS", tmp_path)
    memory.check_memory(4e8, "draws", "keep")
    with pytest.raises(Refused, match=r"about 0.6 GB \(draws\), and the container allows 0.5; lower keep"):
        memory.check_memory(6e8, "draws", "keep")


@pytest.fixture
def gpu(monkeypatch):
    """Stands in for a card whose allocator gives these counts."""

    def install(counts):
        monkeypatch.setattr(memory, "_device", lambda: SimpleNamespace(platform="gpu", memory_stats=lambda: counts))

    return install


def topics():
    """Their table takes about 4 MB, and so a chain's working copies 40."""
    words = np.arange(20_000) % 10_000
    return sz.LDA(100), sz.Grouped.from_arrays(words, [words // 1000])


def check_topics(chains, keep):
    model, data = topics()
    target = model._problem(data).target
    check_draws(target.mixture, target.data.values, target.sizes, chains, keep)


def test_a_fit_too_large_for_the_gpu_is_refused_before_it_starts(gpu):
    gpu({"bytes_limit": 200_000_000, "bytes_in_use": 0})
    model, data = topics()
    with pytest.raises(sz.InputError, match=r"on the GPU .* 8 chain.* JAX may take 0.2; lower chains.* --device cpu"):
        model.fit(data, chains=8, progress=lambda *_: pytest.fail("it started"))
    check_topics(chains=2, keep=50)  # those draws take 400 MB, but not on the card


def test_working_tables_count_against_the_host_only_without_a_gpu(gpu, monkeypatch):
    monkeypatch.setattr(memory, "_group_limits", lambda: [200_000_000])
    with jax.default_device("cpu"), pytest.raises(Refused, match="the container allows"):
        check_topics(chains=8, keep=1)
    gpu({"bytes_limit": 10**10})
    check_topics(chains=8, keep=1)
    with pytest.raises(Refused, match="the container allows"):
        check_topics(chains=8, keep=10)


@pytest.mark.parametrize("counts", [None, {"bytes_in_use": 0}, {"bytes_limit": 0}])
def test_a_gpu_that_names_no_limit_refuses_nothing(gpu, counts):
    gpu(counts)
    check_topics(chains=8, keep=1)


def test_a_program_too_large_for_the_gpu_is_not_run(gpu):
    gpu({"bytes_limit": 200_000_000})
    table = compiled()(lambda x: x[:, None] * x)
    assert table(np.ones(100, np.float32)).shape == (100, 100)
    with pytest.raises(Refused, match=r"about 0.4 GB on the GPU \(by the compiler's count\)"):
        table(np.ones(10_000, np.float32))


@pytest.mark.parametrize(
    ("own", "expected"), [({}, "None False"), ({"XLA_PYTHON_CLIENT_PREALLOCATE": "1"}, "True True")]
)
def test_only_the_command_line_stops_jax_from_taking_most_of_a_gpu(own, expected):
    script = """
import atexit, sys
from jaxlib.xla_client import generate_pjrt_gpu_plugin_options as options
from stickzoo._cli import main
before = options().get("preallocate")
atexit.register(lambda: print(before, options().get("preallocate")))
sys.argv = ["stickzoo", "--version"]
main()
"""
    environment = {name: x for name, x in os.environ.items() if "PREALLOCATE" not in name} | own
    shown = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, text=True, check=True)
    assert shown.stdout.splitlines()[-1] == expected
