from pathlib import Path

import pandas as pd
import pytest
from planted_epochs import table
from planted_zoo import adjusted_rand
from typer.testing import CliRunner

import stickzoo as sz
from stickzoo._cli import app

ROWS, TRUTH = table()
TRACK = "--time when --author who --features aspect,sign --epoch 1D --clusters 4"


@pytest.fixture(autouse=True)
def _in_a_folder_of_tables(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ROWS.to_csv("rows.csv", index=False)


def run(line, status=0):
    result = CliRunner().invoke(app, line.split(), catch_exceptions=False)
    assert result.exit_code == status, result.stderr
    return result.stderr if status else result.stdout


def test_opinions_are_tracked_and_the_fit_takes_new_rows():
    shown = run(f"track rows.csv {TRACK} --polarity sign --out out.csv --save fit.nc")
    assert shown.startswith("The data supports 2 of 2 apparent splits, merges and endings.\n2026-03-14: [")
    assert (shown.count("] split into ["), shown.count("] merged into [")) == (1, 1)
    assert "16 clusters in 4 epochs" in shown
    assert "homogeneity" in shown
    written = pd.read_csv("out.csv")
    assert list(written) == ["author", "epoch", "cluster", "origin"]
    assert all(adjusted_rand(own["cluster"], TRUTH[own.index]) >= 0.9 for _, own in written.groupby("epoch"))

    ROWS.rename(columns=str.upper).to_csv("european.csv", sep=";", index=False, date_format="%d.%m.%Y %H:%M")
    run("label fit.nc european.csv --out again.csv")
    assert pd.read_csv("again.csv")["label"].equals(written["cluster"])
    assert "hidden datapoints: 3200" in run("score fit.nc rows.csv")
    later = sz.load("fit.nc").extend(ROWS[:4000].assign(when="2026-03-16"))
    assert later.labels()["epoch"].unique()[-2:].tolist() == ["2026-03-15", "2026-03-16"]
    assert later.measures().loc["2026-03-16", "homogeneity"].notna().all()


def test_the_report_keeps_text_as_text():
    ROWS.assign(aspect="<b>$" + ROWS["aspect"].astype(str)).to_csv("rows.csv", index=False)
    run(f"track rows.csv {TRACK} --out out.html")
    page = Path("out.html").read_text(encoding="utf-8")
    assert (page.count('<section class="card"'), page.count("<b>$")) == (16, 0)
    assert "&lt;b&gt;$" in page


def test_dated_texts_keep_the_order_of_their_rows():
    texts = ["Goats graze, goats climb, goats bleat.", "Banks lend, banks borrow, banks save."] * 6
    pd.DataFrame({"year": [2026, 2026, 2025, 2025] * 3, "body": texts}).to_csv("texts.csv")
    assert "goats" in run("track texts.csv --epoch year --text body --clusters 2 --model MM --out out.json")
    written = pd.read_json("out.json")
    assert (written["author"].tolist(), written["origin"].isna().tolist()) == (
        list(range(12)),
        [False, False, True, True] * 3,
    )
    assert written["cluster"][0] != written["cluster"][1]


@pytest.mark.parametrize(
    ("more", "cause"),
    [
        ("--alpha 1.5", "between 0 and 1"),
        ("--model mm --alpha 0.5", "alpha is a setting of tmm"),
        ("--model lda", "tmm, mm, plsa"),
        ("--clusters 500", "more clusters than instances"),
        ("--time aspect", "in column 'aspect', which cannot be read as a date"),
    ],
)
def test_a_mistake_gets_a_message(more, cause):
    assert cause in run(f"track rows.csv {TRACK} {more} --out out.csv", status=2)
    assert not Path("out.csv").exists()
