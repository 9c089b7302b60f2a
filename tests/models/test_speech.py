"""The news model with sub-topics, on talks whose speakers dwell on a few words at a time."""

import functools

import numpy as np
import pandas as pd
import pytest

import stickzoo as sz
from stickzoo.evaluation import Matches, matched_boundaries


def talks(seed=0, count=4):
    """Four stories a talk, each of 25 words. A passage of a few sentences keeps to five of them."""
    rng, rows = np.random.default_rng(seed), []
    for talk, story in np.ndindex(count, 4):
        for passage in range(rng.integers(5, 8)):
            own = rng.permutation(25)[:5]
            for sentence in range(rng.geometric(0.25)):
                words = [f"kind{talk % 2}story{story}x{i}" for i in rng.choice(own, 4)] + [
                    f"common{i}" for i in rng.integers(60, size=2)
                ]
                opening = (
                    "okay now" if passage == sentence == 0 else rng.choice(["it is", "and this", "but that", "so it"])
                )
                rows.append((f"talk{seed}-{talk}", " ".join([opening, *words]), story))
    return pd.DataFrame(rows, columns=["transcript", "text", "story"])


@functools.cache
def fitted(subtopics=None):
    return sz.News(subtopics=subtopics).fit(talks(), draws=60)


def f1(labels, truth):
    each = truth.groupby("transcript").indices.values()
    return Matches.pooled([matched_boundaries(truth["story"][i], labels["story"][i], tolerance=0) for i in each]).f1


@pytest.mark.slow
def test_passages_are_not_taken_for_stories():
    assert fitted().model.subtopics
    assert f1(fitted().labels(), talks()) > 0.9
    assert fitted().summary().table.loc["passages", "mean"] > 3 * 16
    top = fitted().topics().idxmax(axis=1)[fitted().labels()["label"]].to_numpy()
    assert np.mean([f"story{story}" in word for word, story in zip(top, talks()["story"], strict=True)]) > 0.9


def test_a_saved_fit_resumes_exactly(tmp_path):
    fitted().save(tmp_path / "fit.nc")
    resumed, unbroken = sz.load(tmp_path / "fit.nc").resume(5), sz.News().fit(talks(), draws=65)
    assert resumed.to_arviz().posterior.equals(unbroken.to_arviz().posterior)


@pytest.mark.slow
def test_without_passages_the_cut_is_too_fine():
    assert len(fitted(False).segments()) > 2 * 16


@pytest.mark.slow
def test_new_talks_are_cut_and_scored():
    assert f1(fitted().labels(talks(seed=1)), talks(seed=1)) > 0.85
    density = fitted().score(talks(seed=1)).points["log_density"]
    by_true_story = 2 / 3 * np.log(2 / 3 / 25) + 1 / 3 * np.log(1 / 3 / 60)  # the best that ignores the passages
    assert density.mean() - 3 * density.sem() > by_true_story
