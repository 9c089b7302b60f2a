"""The manual's examples run as they are written. `make docs` checks its links."""

import os
import re
import shutil
import socket
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest
import stand_ins

ROOT = Path(__file__).parents[1]
PAGES = {
    path.relative_to(ROOT).as_posix(): path.read_text(encoding="utf-8")
    for path in [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").rglob("*.md"))]
}
# A `python` block goes on from the page's earlier ones. A `py` block is part of a program for several processes.
BLOCKS = {page: re.findall(r"^```(python|py|sh)\n(.*?)^```", text, re.S | re.M) for page, text in PAGES.items()}
# These install, download, start a server, or need corpora that are not ours to ship.
NOT_RUN = ("pip install ", "make ", "curl ", "jupyter lab ", "python benchmarks/")


def commands(code):
    return [line for line in code.splitlines() if not line.startswith(NOT_RUN)]


def has_examples(page):
    return any(kind == "python" or (kind == "sh" and commands(code)) for kind, code in BLOCKS[page])


@pytest.fixture(scope="session")
def files(tmp_path_factory):
    stand_ins.write(folder := tmp_path_factory.mktemp("files"))
    return folder


@pytest.fixture
def _among_the_files(files, tmp_path, monkeypatch):
    shutil.copytree(files, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)


@pytest.mark.example
@pytest.mark.usefixtures("_among_the_files")
@pytest.mark.parametrize("page", list(filter(has_examples, PAGES)))
def test_a_page_runs_from_top_to_bottom_and_shows_something(page, capfd):
    names = {}
    for kind, code in BLOCKS[page]:
        if kind == "python":
            exec(code, names)
        elif kind == "sh":
            for command in commands(code):
                subprocess.run(command, shell=True, check=True)
    assert capfd.readouterr().out


@pytest.mark.example
@pytest.mark.usefixtures("_among_the_files")
def test_the_program_for_two_machines_runs_as_two_processes():
    program = "\n".join(code for blocks in BLOCKS.values() for kind, code in blocks if kind == "py")
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{free.getsockname()[1]}"
    both = [subprocess.Popen([sys.executable, "-c", program, address, rank]) for rank in "01"]
    try:
        assert [process.wait(600) for process in both] == [0, 0]
    finally:
        for process in both:
            process.kill()
    assert sorted(path.name for path in Path().glob("fit-*.nc")) == ["fit-0.nc", "fit-1.nc"]


def test_every_benchmark_that_the_manual_names_exists():
    named = re.findall(r"python (benchmarks/\w+\.py)", "".join(PAGES.values()))
    assert named
    assert [path for path in named if not (ROOT / path).exists()] == []


def test_the_upgrade_notes_are_for_this_release():
    assert f"This is release {version('stickzoo')}." in PAGES["docs/upgrading.md"]
