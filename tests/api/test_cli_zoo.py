import io
from pathlib import Path

import jax
import numpyro.distributions as dist
import pandas as pd
import pytest
from planted_zoo import adjusted_rand, mixture
from typer.testing import CliRunner

import stickzoo as sz
from stickzoo._cli import app
from stickzoo._settings import listed_models, model_and_options

DATA, TRUTH = mixture()


@pytest.fixture(autouse=True)
def _in_a_folder_of_tables(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = pd.DataFrame(DATA.values, columns=["x", "y"]).assign(site="=<b>")
    table.to_csv("points.csv", index=False)
    table[["y", "site", "x"]].rename(columns=str.upper).to_csv("european.csv", sep=";", decimal=",", index=False)


def run(line, status=0):
    result = CliRunner().invoke(app, line.split(), catch_exceptions=False)
    assert result.exit_code == status, result.stderr
    return result.stderr if status else result.stdout


def test_models_are_listed_with_their_strings():
    lines = {line.split()[0]: line.split()[1] for line in run("models").splitlines()}
    assert len(lines) == 14
    assert lines["hdp"] == sz.HDP().dos


def test_a_table_is_fitted_labelled_and_scored():
    assert ": 4 cluster(s)" in run(
        "fit GMM points.csv --groups site --values x,y --set clusters=4 --set method=em --out fit.nc"
    )
    labels = pd.read_csv(io.StringIO(run("label fit.nc european.csv")))
    assert list(labels) == ["site", "label", "probability"]
    assert adjusted_rand(labels["label"], TRUTH["label"]) == 1
    assert set(labels["site"]) == {"'=<b>"}
    assert f"score: {sz.load('fit.nc').score('points.csv'):.4f}\nhidden datapoints: 120" in run(
        "score fit.nc european.csv"
    )
    run("label fit.nc --out labels.html")
    page = Path("labels.html").read_text(encoding="utf-8")
    assert (page.count("=&lt;b&gt;"), page.count("<b>")) == (600, 0)


def test_texts_are_fitted_and_an_empty_one_keeps_its_row():
    texts = ["Goats graze, goats climb, goats bleat.", "Banks lend, banks borrow, banks save."] * 10 + ["And so it is."]
    pd.DataFrame({"body": texts}).to_csv("texts.csv")
    assert "goats, " in run("fit lda texts.csv --text body --set clusters=2 --set method=cvb --out fit.nc")
    run("label fit.nc --out labels.json")
    labels = pd.read_json("labels.json")
    assert labels["text"].tolist() == texts
    assert adjusted_rand(labels["label"][:20], [0, 1] * 10) == 1


def test_settings_are_written_as_in_python():
    given = [
        "max-clusters={1: 7, 2: 3}",
        "variant=me-be-ce",
        "weights=DP(Gamma(2, 1))",
        "components=gaussian(diagonal)",
        "chains=1",
    ]
    expected = sz.LaDP(
        {1: 7, 2: 3}, variant="ME-BE-CE", weights=sz.DP(dist.Gamma(2, 1)), components=sz.Gaussian("diagonal")
    )
    assert model_and_options("LaDP", given) == (expected, {"chains": 1})


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("fit kmeans points.csv --values x", "the models are gmm, dpmm"),
        ("fit gmm points.csv --values x", "needs its number of clusters"),
        ("fit dpmm points.csv --values x --set clusters=3", "with one of max_clusters"),
        ("fit dpmm points.csv --values x --set weights=open('x')", "no prior or family 'open'"),
        ("fit dpmm points.csv --values x --set weights=DP(1,2,3)", "cannot read"),
        ("fit dpmm points.csv --values x,z", "missing column 'z'"),
        ("fit dpmm points.csv --values site --set components=Gaussian()", "holds categories"),
        ("fit dpmm points.csv --values x --text site", "either values or text"),
        ("fit ndp points.csv --values x --out fit.nc", "needs 2 levels"),
    ],
)
def test_a_mistake_gets_a_message(line, cause):
    assert cause in run(line, status=2)
    assert not Path("fit.nc").exists()


def test_strings_are_listed_and_explained():
    assert len(run("dos --levels 2 --not-sequential").splitlines()) == 28
    assert run("dos --like c-f;g-np;?").split() == ["C-F;G-NP;N", "hdp"]
    assert run("dos HDP") == run("dos c-f;g-np;n")
    assert sz.HDP().dos.diagram() in run("dos hdp")
    assert "rule 4" in run("fit C-F;G-P;P points.csv --values x", status=2)


def test_a_string_stands_for_a_name_and_a_mask_comes_from_a_table():
    Path("mask.csv").write_text("Who may use what\na;b;Site\n1;0;007\n\n1;1;NA\n", encoding="utf-8")
    model, options = model_and_options("c-f;g-p;n", ["mask=mask.csv", "draws=3"], ["site"])
    assert (model, options) == (sz.from_dos("C-F;G-P;N", mask={"007": [1, 0], "NA": [1, 1]}), {"draws": 3})
    assert ": 4 cluster(s)" in run("fit C;P points.csv --groups site --values x,y --set clusters=4 --set method=em")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "model.toml",
            'model = "NDP"\ndraws = 9\nmax-clusters = {1 = 6, 2 = 4}\n[weights.1]\nkind = "PitmanYor"\n'
            'concentration = "Gamma(2, 1)"\ndiscount = 1e-1\n',
        ),
        (
            "model.yaml",
            "\ufeffModel: ndp\r\ndraws: 9\r\nmax_clusters: {1: 6, 2: 4}\r\nweights:\r\n  1:\r\n    kind: pitman-yor\r\n"
            "    concentration: {kind: Gamma, concentration: 2, rate: 1}\r\n    discount: 1e-1\r\n",
        ),
    ],
)
def test_a_model_file_has_the_same_names(name, text):
    Path(name).write_text(text, encoding="utf-8", newline="")
    expected = sz.NDP({1: 6, 2: 4}, weights={1: sz.PitmanYor(dist.Gamma(2, 1), 0.1)})
    assert sz.read_model(name) == expected
    assert model_and_options(name, ["max_clusters=5"]) == (expected.replace(max_clusters=5), {"draws": 9})


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("model: !!python/object/apply:os.mkdir [ran]", "cannot read"),
        ("model: hdp\nweights: __import__('os').mkdir('ran')", "cannot read"),
        ("model: hdp\nweights: DP(Gama(2, 1))", "perhaps Gamma"),
        ("model: hdp\nweights: {kind: DP, alpha: 2}", "no setting 'alpha'; it has concentration"),
        ("model: hdp\nweight: DP(2)", "with one of max_clusters, weights"),
        ("clusters: 3", "must name its model"),
    ],
)
def test_a_bad_model_file_says_why_and_runs_nothing(text, cause):
    Path("model.yml").write_text(text)
    assert cause in run("fit model.yml points.csv --values x,y", status=2)
    assert not Path("ran").exists()


def test_a_list_of_models_is_split_outside_brackets():
    listing = "lda:clusters=5,method=cvb, hdp:weights=DP(Gamma(2,1)):max_clusters={1:9},C-F;G-NP;N,my.toml"
    assert list(listed_models(listing).values()) == [
        ("lda", ["clusters=5", "method=cvb"]),
        ("hdp", ["weights=DP(Gamma(2,1))", "max_clusters={1:9}"]),
        ("C-F;G-NP;N", []),
        ("my.toml", []),
    ]


def test_models_are_compared():
    line = "compare points.csv --models gmm:clusters=2,gmm:clusters=4 --values x,y --set method=em"
    assert run(f"{line} --out table.csv").splitlines()[1].split()[0] == "gmm:clusters=4"
    table = pd.read_csv("table.csv")
    assert list(table)[:4] == ["model", "score", "difference", "standard_error"]
    assert table["difference"][0] == 0 > table["difference"][1]
    run(f"{line} --out table.html")
    assert "data:image/png" in Path("table.html").read_text()


@pytest.mark.skipif(jax.default_backend() == "gpu", reason="there is one")
def test_a_gpu_that_is_not_there_is_named():
    assert "pip install 'jax[cuda13]'" in run("fit dpmm points.csv --values x,y --device GPU", status=2)
