"""Files that a release saved must open in every later one. Add to `saved/`, and never rewrite what is there."""

import shutil
from pathlib import Path

import h5netcdf
import numpyro.distributions as dist
import pandas as pd
import pytest
from planted import CATEGORIES, assert_recovered, assert_same_partition

import stickzoo as sz

SAVED = Path(__file__).parent / "saved" / "format-1"
TRUTH = pd.read_csv(SAVED / "bulletins.csv")


@pytest.mark.parametrize("name", ["fresh", "recurring", "em"])
def test_format_1_keeps_its_answers(name):
    fit = sz.load(SAVED / f"{name}.nc")
    labels = fit.labels()
    assert_recovered(labels, TRUTH)
    assert labels[["start", "end"]].equals(TRUTH[["start", "end"]])
    assert "24 stories" in repr(fit)
    assert fit.topics().idxmax(axis=1)[labels["label"]].str[:-2].tolist() == [f"topic{t}" for t in TRUTH["topic"]]
    if name != "fresh":
        assert_same_partition(labels["topic"], TRUTH["topic"])


@pytest.mark.parametrize(
    ("name", "model"),
    [
        ("hdphmm", sz.HDPHMM(6, duration=10, components=sz.Gaussian(spread=0.1, shrinkage=0.1))),
        ("ndp", sz.NDP({1: 4, 2: 3}, components=sz.Gaussian("diagonal", spread=0.1, shrinkage=0.1))),
        ("hdp", sz.HDP(6, components=sz.Categorical())),
    ],
)
def test_format_1_keeps_the_zoo(name, model):
    fit, points = sz.load(SAVED / f"{name}.nc"), pd.read_csv(SAVED / "points.csv")
    assert fit.model == model
    assert_same_partition(fit.labels()["label"], points["label"])
    assert_same_partition(fit.labels(points)["label"], points["label"])


def test_format_1_keeps_its_settings():
    counts = dict.fromkeys(TRUTH["transcript"], 6)
    fresh, recurring, em = (sz.load(SAVED / f"{name}.nc") for name in ("fresh", "recurring", "em"))
    assert fresh.model == sz.News(CATEGORIES, story_length=dist.Gamma(5, 1), stories=counts, max_length=192)
    assert recurring.model.weights == sz.DP(5)
    assert em.model.components == sz.Fixed(recurring.topics())


def test_format_1_resumes():
    resumed = sz.load(SAVED / "recurring.nc").resume(draws=5)
    assert resumed.to_arviz().posterior.sizes["draw"] == 25
    assert_recovered(resumed.labels(), TRUTH)


@pytest.mark.parametrize(
    ("attribute", "change", "cause"),
    [
        ("stickzoo_format", lambda _: 999, "upgrade to open it"),
        ("settings", lambda text: text.replace('"news"', '"future"'), "'future', that this version of stickzoo lacks"),
        ("settings", lambda text: text.replace("Gamma", "sys"), "unknown prior"),
        ("settings", lambda text: text[:-9], "damaged"),
    ],
)
def test_a_file_that_cannot_be_understood_says_why(tmp_path, attribute, change, cause):
    path = shutil.copy(SAVED / "fresh.nc", tmp_path)
    with h5netcdf.File(path, "r+") as file:
        file.attrs[attribute] = change(file.attrs[attribute])
    with pytest.raises(sz.InputError, match=cause):
        sz.load(path)


def test_half_a_file_is_called_damaged(tmp_path):
    whole = (SAVED / "fresh.nc").read_bytes()
    (tmp_path / "half.nc").write_bytes(whole[: len(whole) // 2])
    with pytest.raises(sz.InputError, match="damaged"):
        sz.load(tmp_path / "half.nc")


@pytest.mark.parametrize("name", ["gmm", "dpmm", "lda", "mlchdp", "tsm", "stm", "ladp", "general", "tmm", "mm", "plsa"])
def test_format_1_keeps_every_model(name):
    fit = sz.load(SAVED / f"{name}.nc")
    assert type(fit.model).__name__.lower() == name
    assert_same_partition(fit.labels()["label"], pd.read_csv(SAVED / "points.csv")["label"][:120])
