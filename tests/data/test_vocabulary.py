"""Which words topics are made of: acronyms, phrases, and limits on document frequency."""

import numpy as np
import pandas as pd
import pytest

import stickzoo as sz
from stickzoo.data import as_points


def words_of(data):
    return [data._spellings[word] for word in data.values]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("The US told us so, and the WHO asked who.", ["US", "told", "WHO", "asked"]),
        ("The U.S. economy and the US's debt", ["US", "economy", "US", "debt"]),
        ("Exports of the U.K. and the UK", ["exports", "uk", "uk"]),
        ("THE US TOLD US SO", ["told"]),
        (
            "A sign in the garden read KEEP IT CLEAN, and it is NOT clean.",
            ["sign", "garden", "read", "keep", "clean", "clean"],
        ),
    ],
)
def test_an_acronym_is_kept_though_it_spells_a_stop_word(text, words):
    assert words_of(sz.Grouped.from_texts([text])) == words


def test_a_word_list_still_decides():
    assert words_of(sz.Grouped.from_texts(["The US and the WHO"], stop_words=["US"], keep_words=["who"])) == ["who"]


def test_a_phrase_is_one_word_in_any_form_but_not_across_punctuation():
    texts = ["Wales won the Six Nations.", "They were six. Nations met at the Bank of England's door.", "six-nations"]
    data = sz.Grouped.from_texts(texts).with_phrases(["Six Nations", "bank of england"])
    assert words_of(data) == [
        "wales",
        "won",
        "six nations",
        "six",
        "nations",
        "met",
        "bank of england",
        "door",
        "six nations",
    ]
    assert words_of(as_points(["A six nation title"], data)) == ["six nation", "title"]


def test_phrases_are_found_where_words_keep_together():
    rng = np.random.default_rng(0)
    fillers = [f"word{a}{b}" for a in "bcdfg" for b in "bcdfg"]
    texts = [" ".join([*rng.choice(fillers, 20), "Six Nations", *rng.choice(fillers, 20)]) for _ in range(30)]
    assert [word for word in sz.Grouped.from_texts(texts).with_phrases()._spellings if " " in word] == ["six nations"]


TEXTS = ["goats hay farm", "goat hay farm", "bank loan farm", "bank loans farm zebra zebra"]


@pytest.mark.parametrize("limits", [{"min_df": 2, "max_df": 3}, {"min_df": 0.5, "max_df": 0.75}])
def test_rare_and_common_words_go_from_new_text_too(limits):
    data = sz.Grouped.from_texts(TEXTS).filter_words(**limits)
    assert data.vocabulary == ("bank", "goat", "hay", "loan")
    assert words_of(as_points(["Zebras on a farm eat hay"], data)) == ["eat", "hay"]
    assert data.with_phrases(["bank loan"]).vocabulary == ("bank loan", "goat", "hay")


def test_a_named_group_is_one_document():
    assert sz.Grouped.from_texts(TEXTS, [[0, 0, 1, 1]]).filter_words(min_df=2).vocabulary == ("farm",)


@pytest.mark.parametrize(("limits", "message"), [({"min_df": 5}, "no word is in"), ({"max_df": 1.5}, "share from 0.0")])
def test_limits_that_cannot_be_meant_are_refused(limits, message):
    with pytest.raises(sz.InputError, match=message):
        sz.Grouped.from_texts(TEXTS).filter_words(**limits)


def test_a_topic_model_reads_a_dense_matrix_as_counts():
    counts = np.array([[2, 0, 1, 0], [0, 3, 1, 1], [1, 1, 0, 0]])
    with pytest.warns(sz.Notice, match="counts of 4 words"):
        assert sz.LDA(2)._read(counts).values.tolist() == sz.Grouped.from_counts(counts).values.tolist()
    with pytest.warns(sz.Notice, match="counts of 4 words"):
        assert sz.HDP()._read(pd.DataFrame(counts, columns=list("abcd"))).vocabulary == tuple("abcd")
    assert sz.DPMM()._read(counts).vocabulary is None
    filtered = sz.Grouped.from_counts(counts, vocabulary=list("abcd")).filter_words(min_df=2)
    assert [as_points(x, filtered).vocabulary for x in (counts, counts[:, :3])] == [tuple("abcd"), tuple("abc")]


def test_new_text_with_its_own_stop_words_keeps_the_fits_phrases():
    with pytest.warns(sz.Notice, match="no text has the phrase.*'St. Louis'"):
        data = sz.Grouped.from_texts(["The U.S. economy of St. Louis"]).with_phrases(["U.S. economy", "St. Louis"])
    new = sz.Grouped.from_texts(["A match for the US economy"], stop_words=["match"])
    assert words_of(as_points(new, data)) == ["us economy"]
