"""Models inside scikit-learn."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import stickzoo as sz

KIND = np.arange(120) % 3
POINTS = np.random.default_rng(0).normal(size=(120, 2)) + 9 * KIND[:, None]


@pytest.mark.slow
@pytest.mark.proof
def test_a_search_finds_the_number_of_clusters():
    pipeline = make_pipeline(StandardScaler(), sz.Estimator(sz.GMM(1), method="em"))
    search = GridSearchCV(pipeline, {"estimator__model__clusters": [1, 3]}, cv=2).fit(POINTS)
    assert search.best_params_ == {"estimator__model__clusters": 3}
    assert len(set(zip(search.predict(POINTS), KIND, strict=True))) == 3
    np.testing.assert_allclose(search.transform(POINTS).sum(1), 1)


def test_settings_are_reached_by_name_and_cloned():
    estimator = sz.Estimator(sz.DPMM(components=sz.Gaussian()))
    changed = clone(estimator).set_params(model__max_clusters=5, model__components__spread=0.5, random_state=3)
    assert changed.model == sz.DPMM(5, components=sz.Gaussian(spread=0.5))
    assert changed.get_params()["model__components__spread"] == 0.5
    assert estimator.model == sz.DPMM(components=sz.Gaussian())
    with pytest.raises(sz.InputError, match="first give the model its components"):
        sz.Estimator().set_params(model__components__spread=0.5)


def test_a_bare_model_says_how_to_wrap_it():
    with pytest.raises(sz.InputError, match=r"sz\.Estimator\(model\)"):
        make_pipeline(StandardScaler(), sz.GMM(2)).fit(POINTS)
    with pytest.raises(sz.InputError, match=r"sz\.Estimator\(model\)"):
        cross_val_score(sz.GMM(2), POINTS, scoring=lambda *_: 0)


@pytest.mark.slow
@pytest.mark.proof
def test_counts_and_texts_give_topic_shares():
    texts = ["goat hay barn " * 5, "bank loan debt " * 5] * 6
    topics = sz.Estimator(sz.LDA(2), method="cvb")
    for pipeline in (make_pipeline(CountVectorizer(), topics), clone(topics)):
        shares = pipeline.fit(texts).transform(texts[:2])
        assert abs(shares[0] - shares[1]).min() > 0.8


@pytest.mark.slow
@pytest.mark.proof
def test_all_else_works_without_scikit_learn():
    script = "import sys; sys.modules['sklearn'] = None\nfrom stickzoo import *\nEstimator()"
    error = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=False).stderr
    assert "line 3" in error
    assert "pip install -U scikit-learn" in error


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")
def test_scikit_learns_own_checks():
    estimator = sz.Estimator(sz.GMM(3, components=sz.Gaussian("diagonal", spread=0.1)), method="em")
    results = check_estimator(estimator.set_params(options={"init": "all", "steps": 20}), on_fail=None)
    failed = {x["check_name"] for x in results if x["status"] == "failed"}
    # These three give sparse matrices of fractions, and ours hold counts.
    assert failed == {f"check_estimator_sparse_{name}" for name in ("array", "matrix", "tag")}
    assert sum(x["status"] == "passed" for x in results) >= 40


def test_a_table_keeps_its_categories():
    table = pd.DataFrame({"size": [1.0, 2.0, 3.0], "town": ["Oslo", "Rome", "Oslo"]}, index=[7, 8, 9])
    estimator = sz.Estimator()
    assert estimator._checked(table, reset=True).equals(table.reset_index(drop=True))
    assert list(estimator.feature_names_in_) == ["size", "town"]
