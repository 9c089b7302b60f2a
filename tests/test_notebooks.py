"""The notebooks run offline, are stored clean, and each answers a question."""

import json
import os
import re
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
NOTEBOOKS = sorted((ROOT / "notebooks").glob("*.ipynb"))
MODELS = {"GMM", "DPMM", "HDPHMM", "LDA", "HDP", "NDP", "MLCHDP", "TSM", "STM", "LaDP", "News", "TMM"}

each_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)


def cells(path, kind):
    return [cell for cell in json.loads(path.read_text("utf-8"))["cells"] if cell["cell_type"] == kind]


def source(path, kind):
    return "\n".join("".join(cell["source"]) for cell in cells(path, kind))


def test_the_notebooks_use_all_twelve_models():
    called = {name for path in NOTEBOOKS for name in re.findall(r"\bsz\.(\w+)\(", source(path, "code"))}
    assert MODELS - called == set()


def test_the_manual_lists_every_notebook():
    listed = re.findall(r"\(\.\./notebooks/(\w+\.ipynb)\)", (ROOT / "docs/notebooks.md").read_text("utf-8"))
    assert set(listed) == {path.name for path in NOTEBOOKS}


@each_notebook
def test_a_notebook_asks_a_question_and_ends_with_its_answer_and_limits(path):
    title, *sections = re.findall(r"^#+ .*", source(path, "markdown"), re.M)
    assert re.fullmatch(r"# .*\?", title)
    assert all(section.startswith("## ") for section in sections)
    assert sections[-2:] == ["## Answer", "## Limits"]


@each_notebook
def test_a_notebook_is_stored_with_its_outputs_and_nothing_of_the_machine(path):
    code = cells(path, "code")
    assert [cell["execution_count"] for cell in code] == list(range(1, len(code) + 1))
    for output in (output for cell in code for output in cell["outputs"]):
        assert output["output_type"] != "error"
        shown = json.dumps(output | {"data": output.get("data", {}) | {"image/png": ""}})
        assert not re.search(r"/(tmp|home|root|Users)/|site-packages|jupyter\.widget", shown)


@pytest.mark.example
@each_notebook
def test_a_notebook_runs_offline_and_draws_each_picture_once(path, monkeypatch):
    import nbclient
    import nbformat

    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    notebook = nbformat.read(path, 4)
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    switches = [cell for cell in code if cell.source == "DOWNLOAD = True"]
    assert len(switches) == ("pooch" in source(path, "code"))
    for cell in switches:
        cell.source = "DOWNLOAD = False"

    nbclient.execute(notebook, cwd=path.parent)
    drawing = [cell for cell in code if re.search(r"\.plot|plt\.subplots", cell.source)]
    assert drawing
    for cell in drawing:
        assert sum("image/png" in output.get("data", {}) for output in cell.outputs) == 1, cell.source
