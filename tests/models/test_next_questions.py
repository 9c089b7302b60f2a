"""Results beside a user's own table, topics to judge and to read, and pictures of many columns."""

import warnings
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import stickzoo as sz
from stickzoo.evaluation import npmi
from stickzoo.evaluation.panels import colour
from stickzoo.evaluation.projections import discriminants

pytestmark = pytest.mark.filterwarnings("ignore::stickzoo.NotSettled")
RNG = np.random.default_rng(0)
KIND = (np.arange(60) % 3 == 0).astype(int)
TABLE = pd.DataFrame(RNG.normal(size=(60, 3)), RNG.permutation(60), ["a", "b", "c"])
TABLE["c"] += 20 * KIND
SUBJECTS = [["goat", "hay", "barn", "milk"], ["bank", "loan", "debt", "cash"]]
TEXTS = [" ".join(RNG.choice(SUBJECTS[i % 2], 20 + i)) for i in range(12)]


@pytest.fixture(scope="module")
def clustered():
    return sz.GMM(2).fit(TABLE, method="em")


@pytest.fixture(scope="module")
def topics():
    return sz.LDA(2).fit(TEXTS, draws=40, keep=5)


def test_labels_line_up_with_any_index_order_or_subset(clustered):
    truth = pd.Series(KIND, TABLE.index)
    with warnings.catch_warnings(action="error"):
        for table in (TABLE, TABLE.sort_index(), TABLE[:40].assign(note="x")):
            found = clustered.assign(table)
            assert found["label"].equals(truth[table.index])
            assert list(found) == [*table, "label", "probability"]
        assert clustered.assign(TABLE.assign(label="mine"))[["label", "fitted_label"]].iloc[0].tolist() == ["mine", 1]
        clustered.labels(TABLE.reset_index(drop=True))
    for call in (clustered.labels, lambda: clustered.probabilities(TABLE)):
        with pytest.warns(sz.Notice, match=r"fit\.assign"):
            call()


def test_a_fit_of_a_bare_array_takes_only_its_own_rows():
    fit = sz.GMM(2).fit(TABLE.to_numpy(), method="em")
    assert fit.assign(TABLE)["label"].tolist() == KIND.tolist()
    with pytest.raises(sz.InputError, match="another order"):
        fit.assign(TABLE.sort_index())
    with pytest.raises(sz.InputError, match="40 rows"):
        fit.assign(TABLE[:40])


def test_a_documents_score_does_not_depend_on_its_place_in_a_list(topics, tmp_path):
    new = [TEXTS[0] + " " + TEXTS[1], TEXTS[2], TEXTS[5]]
    forwards, backwards = (topics.score(texts).points for texts in (new, new[::-1]))
    first, last = forwards[forwards["row"] == 0], backwards[backwards["row"] == 2]
    assert first["token"].tolist() == last["token"].tolist()
    np.testing.assert_allclose(first["log_density"], last["log_density"], atol=1e-5)
    topics.save(tmp_path / "fit.nc")
    again = sz.load(tmp_path / "fit.nc")
    assert again.score(again.data) == pytest.approx(topics.score(topics.data))


def test_topics_have_their_coherence_best_documents_and_shares(topics):
    assert (topics.coherence(4) > 0).all()
    assert (topics.coherence(8) < 0).all()  # with the other topic's words, which they never meet
    label = topics.labels()["label"]
    best = topics.best_documents(2)
    assert best.loc[best["label"] == label[11], "text"].tolist() == [TEXTS[11], TEXTS[9]]
    shares = topics.shares()
    own = shares[shares["label"] == label[shares["row"]].to_numpy()]
    # It is Beta(words + 1 / 2, 1 / 2), or near enough.
    np.testing.assert_allclose(own["share"], 1 - 0.5 / (21 + np.arange(12)), atol=0.012)
    assert (own["5%"] < own["share"] - 0.02).all()
    with pytest.raises(sz.InputError, match="with a chain"):
        topics.forecast(1)


def test_npmi_slides_its_window_as_gensim_does():
    documents = [RNG.integers(6, size=size) for size in (1, 3, 4, 5, 12, 30)]
    windows = []
    for words in documents:
        windows.append(set(words[:4]))
        for leaving, entering in zip(words, words[4:], strict=False):
            windows.append(windows[-1] - {leaving} | {entering})

    def chance(*words):
        return np.mean([set(words) <= window for window in windows]) + 1e-12

    topics = np.array([[0, 1, 2], [5, 1, 3]])
    pairs = [
        [np.log(chance(a, b) / chance(a) / chance(b)) / -np.log(chance(a, b)) for a, b in combinations(top, 2)]
        for top in topics
    ]
    owner = np.repeat(np.arange(6), list(map(len, documents)))
    np.testing.assert_allclose(npmi(topics, np.concatenate(documents), owner, 4), np.mean(pairs, 1))


def test_a_picture_shows_the_column_that_parts_the_clusters(clustered):
    with_gaps = TABLE.reset_index(drop=True).assign(constant=1.0, b=np.where(KIND, np.nan, TABLE["b"]))
    first = discriminants(with_gaps, KIND).points.iloc[:, 0]
    assert first[KIND == 1].min() > first[KIND == 0].max()
    assert clustered.plot().axes[0].get_xlabel().split()[1] == "c"
    axes = clustered.plot(columns=["c", 0]).axes[0]
    assert (axes.get_xlabel(), axes.get_ylabel()) == ("c", "a")
    with pytest.raises(sz.InputError, match="some of a, b, c"):
        clustered.plot(columns=["d"])
    assert len(set(colour(np.arange(100)))) == 100
