"""Compiled programs are kept between processes, and never stand in for another program."""

import io
import os
import subprocess
import sys
from contextlib import contextmanager

import jax
import jax.numpy as jnp
import numpy as np
import numpyro.distributions as dist
import pytest
from rich.console import Console

import stickzoo as sz
from stickzoo.inference import compiled
from stickzoo.inference.driver import cache, compiling, effort, progress, replay


@contextmanager
def setting(name, value):
    before = jax.config.values[name]
    jax.config.update(name, value)
    try:
        yield
    finally:
        jax.config.update(name, before)


@pytest.fixture
def folder(tmp_path):
    with setting("jax_compilation_cache_dir", str(tmp_path)):
        yield tmp_path / "stickzoo"


@pytest.fixture
def compilations(monkeypatch):
    """Grows by one with each program that is compiled."""
    made, options_for = [], compiling.options_for
    monkeypatch.setattr(compiling, "options_for", lambda *given: made.append(1) or options_for(*given))
    return made


@pytest.fixture
def anew(monkeypatch):
    """Calls one of the library's programs, as a new process would."""

    def call(sweeps=3):
        monkeypatch.setattr(compiling, "_slots", {})
        return np.asarray(replay._folded(np.uint32(7), 1, np.arange(sweeps))).tolist()

    return call


FIT = """
import jax, numpy as np, numpyro.distributions as dist, stickzoo as sz
from stickzoo.inference.driver import progress
settings, traced, compiling = dict(jax.config.values), [], progress.compiling
progress.compiling = lambda: traced.append(1) or compiling()
model = sz.GMM(2, weights=sz.Dirichlet(dist.Gamma(2.0, 30.0)), components=sz.Gaussian("diagonal"))
fit = model.fit(np.arange(9.0) ** 2, warmup=0, draws=5, init="all")
answers = fit._draws.traces["concentration"].tolist(), fit.probabilities().to_numpy().tolist()
print(len(traced), *answers)
assert jax.config.values == settings
"""


def test_a_new_process_traces_nothing_and_draws_the_same(tmp_path):
    """These hash seeds put a Gamma's two parameters in different orders."""
    environment = {name: x for name, x in os.environ.items() if name != "JAX_COMPILATION_CACHE_DIR"}
    environment |= dict.fromkeys(("HOME", "XDG_CACHE_HOME"), str(tmp_path))
    first, second = (
        subprocess.run(
            [sys.executable, "-c", FIT], env=environment | {"PYTHONHASHSEED": seed}, check=True, stdout=subprocess.PIPE
        ).stdout.split(maxsplit=1)
        for seed in "01"
    )
    assert int(first[0]) == len(list(tmp_path.rglob("*.program"))) > 0
    assert int(second[0]) == 0
    assert first[1] == second[1]


@pytest.mark.parametrize(
    "damage",
    [lambda x: b"", lambda x: x[: len(x) // 2], lambda x: x[:900] + bytes([x[900] ^ 1]) + x[901:]],
    ids=["empty", "cut short", "one bit"],
)
def test_a_damaged_entry_is_replaced(folder, anew, compilations, damage):
    expected = anew()
    (entry,) = folder.iterdir()
    entry.write_bytes(damage(entry.read_bytes()))
    assert [anew(), anew()] == [expected] * 2
    assert len(compilations) == 2


def test_the_entries_used_longest_ago_make_room(folder, anew, compilations):
    for sweeps in (3, 4):
        anew(sweeps)
    for entry in folder.iterdir():
        os.utime(entry, (0, 0))
    (other := folder / "notes.txt").write_text("not the cache's")
    limit = int(1.3 * sum(entry.stat().st_size for entry in folder.iterdir()))
    with setting("jax_compilation_cache_max_size", limit):
        for sweeps in (3, 5, 3, 5):
            anew(sweeps)
        assert len(compilations) == 3
        anew(4)
    assert len(compilations) == 4
    assert other.exists()
    assert sum(entry.stat().st_size for entry in folder.iterdir()) <= limit


def test_the_cache_can_be_turned_off(folder, anew, compilations):
    with setting("jax_enable_compilation_cache", False):
        assert anew() == anew()
    assert len(compilations) == 2
    assert not folder.exists()


def test_a_folder_that_cannot_be_made_only_means_compiling_again(folder, anew, compilations):
    folder.write_text("in the way")
    assert anew() == anew()
    assert len(compilations) == 2


def test_other_source_or_other_settings_are_another_program(folder, anew, compilations, monkeypatch):
    anew()
    with jax.default_matmul_precision("highest"):
        anew()
    monkeypatch.setattr(cache, "_SOURCE", b"edited")
    anew()
    assert len(compilations) == 3


class Tilted(dist.Gamma):
    def log_prob(self, value):
        return value


def test_the_users_own_code_is_known_by_what_it_computes(folder, compilations, monkeypatch):
    def density(prior):
        return prior.log_prob(jnp.asarray(2.0))

    def call():
        monkeypatch.setattr(compiling, "_slots", {})
        return float(compiled()(density)(Tilted(1.0, 1.0)))

    density.__module__, density.__qualname__ = compiling.__name__, "density"  # as if it were the library's
    assert [call(), call()] == [2, 2]
    assert len(compilations) == 1
    monkeypatch.setattr(Tilted, "log_prob", lambda self, value: -value)
    assert call() == -2


def test_the_bar_says_compiling_while_that_lasts(folder, anew, monkeypatch):
    screen = io.StringIO()
    monkeypatch.setattr(progress, "Console", lambda **_: Console(file=screen, force_terminal=True, width=100))
    monkeypatch.setenv("TERM", "xterm")
    with progress.progress_bar():
        anew()
    assert "compiling" in screen.getvalue()
    screen.truncate(0)
    with progress.progress_bar():
        anew()
    assert "Preparing" in screen.getvalue()
    assert "compiling" not in screen.getvalue()


def test_data_of_a_similar_size_compiles_nothing(compilations):
    values = np.random.default_rng(0).normal(size=500)
    fit = sz.GMM(2).fit(values[:270], method="em", init="all", steps=2)
    fit.labels()
    before = len(compilations)
    sz.GMM(2).fit(values, method="em", init="all", steps=2).labels()
    fit.labels(values[:400])
    assert len(compilations) == before


@pytest.mark.skipif(jax.default_backend() != "cpu", reason="only a CPU's effort is chosen")
def test_the_effort_grows_with_the_job():
    def level(shape, calls):
        program = jax.make_jaxpr(jnp.exp)(jax.ShapeDtypeStruct(shape, np.float32)).jaxpr
        return effort.options_for(program, calls).get("xla_backend_optimization_level", "XLA's own")

    assert [level((1000,), 1), level((1000,), 10_000), level((10**6,), 10_000)] == [0, 1, 1]
    assert {level((10**9,), 1), level((10**5, 10), 10_000)} == {"XLA's own"}
