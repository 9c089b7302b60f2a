"""Fits of the news model, in each of its settings, on bulletins whose answer is known."""

import copy

import matplotlib.pyplot as plt
import numpy as np
import numpyro.distributions as dist
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from planted import CATEGORIES, assert_recovered, assert_same_partition, bulletins

import stickzoo as sz

PAST, NEW = bulletins(), bulletins(2, seed=1)
SHORT = {"warmup": 60, "draws": 40}


@pytest.fixture(scope="module")
def default():
    return sz.News(CATEGORIES).fit(PAST, **SHORT)


@pytest.fixture(scope="module")
def recurring():
    return sz.News(CATEGORIES, recurring=True).fit(PAST, **SHORT)


@pytest.fixture(scope="module")
def em():
    return sz.News(CATEGORIES, recurring=True).fit(PAST, method="em")


@pytest.fixture(scope="module")
def fixed(recurring):
    """Four restarts leave a topic in the wrong category for one seed in five, so 20 do for one in 3,000."""
    return sz.News(CATEGORIES, components=sz.Fixed(recurring.topics())).fit(PAST, method="em", restarts=20)


@pytest.fixture(params=["default", "recurring", "em", "fixed"])
def fit(request):
    return request.getfixturevalue(request.param)


def test_limits_that_a_point_estimate_cannot_keep_are_pointed_out_at_the_users_line(em):
    with pytest.warns(sz.Notice, match="min_length changed nothing") as caught:
        sz.segment(NEW, model=em, min_length=3)
    assert caught[0].filename == __file__


def test_stories_and_categories_are_recovered(fit):
    assert_recovered(fit.labels(), PAST)


def test_new_transcripts_are_labelled(fit):
    assert_recovered(fit.labels(NEW), NEW)


@pytest.mark.parametrize("name", ["recurring", "em", "fixed"])
def test_a_story_keeps_its_topic_in_old_and_new_transcripts(request, name):
    fit = request.getfixturevalue(name)
    assert_same_partition([*fit.labels()["topic"], *fit.labels(NEW)["topic"]], [*PAST["topic"], *NEW["topic"]])


@pytest.mark.parametrize("name", ["recurring", "em", "fixed"])
def test_a_story_told_twice_gets_two_topics(request, name):
    first = PAST[PAST["transcript"] == "day0-0"]
    retold = pd.concat([first[first["story"] == story] for story in (0, 1, 0, 2, 3, 4, 5)])
    assert request.getfixturevalue(name).segments(retold)["topic"].is_unique


def test_segments_agree_with_labels(fit):
    stories, sentences = fit.segments(), fit.labels().groupby(["transcript", "story"], sort=False)
    assert stories["text"].tolist() == sentences["text"].agg(" ".join).tolist()
    assert stories["first"].tolist() == sentences["sentence"].min().tolist()
    assert stories["last"].tolist() == sentences["sentence"].max().tolist()
    own = PAST.drop_duplicates(["transcript", "story"])["topic"]
    assert all(words.startswith(f"topic{topic}x") for words, topic in zip(stories["keywords"], own, strict=True))


def test_topics_are_the_word_distributions_of_the_labels(fit):
    topics = fit.topics()
    np.testing.assert_allclose(topics.sum(axis=1), 1)
    likeliest = topics.idxmax(axis=1)[fit.labels()["label"]]
    assert likeliest.str.extract(r"topic(\d+)x")[0].astype(int).tolist() == PAST["topic"].tolist()


def test_the_score_lies_between_word_frequencies_and_the_truth(fit):
    score = fit.score(NEW)
    words = score.points["word"]
    frequency = pd.Series(np.array(fit.data.vocabulary)[fit.data.values]).value_counts(normalize=True)
    truth = np.log(np.where(words.str.startswith("topic"), 6 / 9 / 5, 3 / 9 / 12))
    assert np.log(frequency[words]).mean() + 1 < score < truth.mean() + 3 * (score.points["log_density"] - truth).sem()


def test_every_model_is_scored_on_the_same_words(default, em):
    assert_frame_equal(*(fit.score(NEW).points.drop(columns="log_density") for fit in (default, em)))


def test_a_score_does_not_depend_on_what_else_is_scored(default):
    alone = default.score(NEW[NEW["transcript"] == "day1-1"]).points
    assert_frame_equal(default.score(NEW).points.tail(len(alone)).reset_index(drop=True), alone)


def test_unseen_words_are_counted(default):
    assert copy.copy(default.score([[*PAST["text"][:5], "zebra zebra quagga"]])).unseen == 3


@pytest.mark.parametrize("name", ["default", "recurring"])
def test_a_story_of_unseen_words_is_found_and_gets_a_new_label(request, name):
    fit, truth = request.getfixturevalue(name), NEW[NEW["transcript"] == "day1-0"].copy()
    novel = truth["story"] == 3
    truth.loc[novel, "text"] = truth["text"].str.replace("topic", "novel")
    assert_recovered(labels := fit.labels(truth), truth)
    assert (labels["label"][novel] >= len(fit.topics())).all()


def test_labels_follow_the_input_order(default):
    woven = NEW.iloc[np.argsort(NEW.groupby("transcript").cumcount().to_numpy(), kind="stable")]
    assert_recovered(default.labels(woven), woven)
    tokens = default.labels(woven, level=1)
    assert tokens["word"].tolist() == " ".join(woven["text"]).replace(".", "").split()
    assert tokens["story"].tolist() == woven["story"].repeat(9).tolist()


def test_a_saved_fit_opens_whole(fit, tmp_path):
    fit.save(tmp_path / "fit.nc")
    loaded = sz.load(tmp_path / "fit.nc")
    assert (loaded.model, repr(loaded)) == (fit.model, repr(fit))
    for answer in (sz.Fit.labels, sz.Fit.segments, sz.Fit.topics, lambda fit: fit.score(NEW).points):
        assert_frame_equal(answer(loaded), answer(fit), check_exact=True)


@pytest.mark.parametrize("name", ["default", "recurring"])
def test_a_saved_fit_resumes_exactly(request, name, tmp_path):
    request.getfixturevalue(name).save(tmp_path / "fit.nc")
    resumed = sz.load(tmp_path / "fit.nc").resume(draws=13)
    unbroken = sz.News(CATEGORIES, recurring=name == "recurring").fit(PAST, warmup=60, draws=53)
    assert resumed.to_arviz().posterior.equals(unbroken.to_arviz().posterior)
    np.testing.assert_allclose(resumed.labels()["boundary"], unbroken.labels()["boundary"])


def test_seeds_and_chains_differ(default):
    ours, other = (
        fit.to_arviz().posterior["story_length"] for fit in (default, default.model.fit(PAST, seed=1, **SHORT))
    )
    assert len({*ours[:, -1].to_numpy(), *other[:, -1].to_numpy()}) == 4


def test_arviz_reads_a_fit_and_its_file(default, tmp_path):
    import arviz

    default.save(tmp_path / "fit.nc")
    for draws in (default.to_arviz(), arviz.from_netcdf(tmp_path / "fit.nc")):
        assert {"story_length", "share_concentration[sport]"} <= set(arviz.summary(draws).index)


def test_the_summary_says_what_was_found(fit):
    assert "36 stories" in repr(fit.summary())
    assert "stories" in fit.summary().table.index


def test_the_plot_has_a_bar_for_each_story(default):
    figure = default.plot(["day0-2", "day0-4"])
    assert [(axes.get_title("left"), len(axes.collections) - 1) for axes in figure.axes] == [
        ("day0-2", 6),
        ("day0-4", 6),
    ]
    plt.close(figure)


def test_fixed_topics_stay_as_they_are(fixed, recurring):
    assert_frame_equal(fixed.topics(), recurring.topics(), rtol=1e-4)


def test_em_sharpens_the_topics_that_it_starts_from(recurring):
    blurred = 0.3 * recurring.topics() + 0.7 * recurring.topics().mean()
    fit = sz.News(CATEGORIES, recurring=True, story_concentration=20).fit(
        PAST, method="em", init=blurred, steps=25, tol=0
    )
    # Given topics get their categories from their places alone. One that always lies at the same edge could be either.
    is_placed = PAST.groupby("topic")["story"].transform("nunique") > 1
    assert fit.labels()["story"].tolist() == PAST["story"].tolist()
    assert_recovered(fit.labels()[is_placed], PAST[is_placed])
    assert is_placed.mean() > 0.5
    assert "25 steps" in repr(fit)
    assert (fit.topics().max(axis=1) > blurred.max(axis=1)).all()


def test_a_number_fixes_a_hyperparameter_and_a_distribution_learns_it():
    model = sz.News(CATEGORIES, stickiness=dist.Uniform(0.2, 0.3), story_concentration=20)
    posterior = model.fit(PAST, **SHORT).to_arviz().posterior
    assert set(posterior.data_vars) == {"stories", "stickiness", "category_concentration", "share_concentration"}
    assert 0.2 < posterior["stickiness"].min() < posterior["stickiness"].max() <= 0.3


def test_known_numbers_of_stories_are_kept():
    counts = dict(zip(PAST["transcript"].unique(), [1, 4, 6, 6, 9, 11], strict=True))
    fit = sz.News(CATEGORIES, stories=counts).fit(PAST, **SHORT)
    assert fit.segments().groupby("transcript").size().to_dict() == counts
    assert (fit.to_arviz().posterior["stories"] == sum(counts.values())).all()
    told_truly = PAST["transcript"].map(counts) == 6
    assert fit.labels()["story"][told_truly].tolist() == PAST["story"][told_truly].tolist()


def test_a_skipped_category_is_found():
    truth = PAST[(PAST["transcript"] != "day0-3") | (PAST["category"] != "business")]
    assert sz.News(CATEGORIES).fit(truth, **SHORT).labels()["category"].tolist() == truth["category"].tolist()


def test_one_transcript_alone():
    truth = PAST[PAST["transcript"] == "day0-0"]
    assert_recovered(sz.News().fit(truth).labels(), truth.assign(category=0))


@pytest.mark.parametrize("sentences", [["Goats graze."], ["And so it is."], [""]])
def test_one_sentence_gives_one_story(sentences):
    assert sz.segment([sentences])[["story", "first", "last", "text"]].to_numpy().tolist() == [[0, 0, 0, *sentences]]


def test_a_sentence_of_stop_words_keeps_its_row():
    truth = PAST[PAST["transcript"] == "day0-0"].copy()
    truth.loc[1, "text"] = "And so it is."
    assert_recovered(sz.News().fit(truth).labels(), truth.assign(category=0))


@pytest.mark.slow
def test_the_longest_story_is_widened_unless_it_was_given():
    rng = np.random.default_rng(0)
    text = [[" ".join(f"{name}{i}" for i in rng.integers(9, size=4)) for name in ["goat"] * 250 + ["bank"] * 250]]
    assert sz.News(subtopics=False).fit(text, **SHORT).segments()["sentences"].tolist() == [250, 250]
    with pytest.warns(sz.Notice, match="max_length=192"):
        sz.News(max_length=192, subtopics=False).fit(text, **SHORT)


@pytest.mark.slow
def test_a_truncation_that_binds_is_reported():
    with pytest.warns(sz.Notice, match="max_clusters=2"):
        sz.News(CATEGORIES, recurring=True, max_clusters=2).fit(PAST, **SHORT)


@pytest.mark.parametrize(
    ("ask", "cause"),
    [
        (lambda fit: fit.labels(level=3), "not level 3"),
        (lambda fit: fit.plot(["nobody"]), "lacks \\['nobody'\\]"),
        (lambda fit: fit.resume(draws=0), "at least 1"),
        (lambda fit: fit.score(["And so it is."]), "nothing to score"),
        (lambda fit: fit.labels(sz.Grouped.from_texts(["Ziegen."], language="de")), "the new text as 'de'"),
    ],
)
def test_mistaken_questions(default, ask, cause):
    with pytest.raises(sz.InputError, match=cause):
        ask(default)
