import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_matrix

import stickzoo as sz
from stickzoo.data import Transcripts, as_points, from_archive, to_archive

TEXTS = ["Goats graze.", "Banks lend.", "And so it is.", "Goats bleat at a goat."]


def rows_of(data):
    text = Transcripts.of(data)
    return text.sentences().iloc[text.input_order(2)].to_numpy().tolist()


def test_rows_of_a_group_need_not_be_adjacent():
    data = sz.Grouped.from_texts(TEXTS, [["b", "a", "b", "a"]])
    assert rows_of(data) == [["b", 0, TEXTS[0]], ["a", 0, TEXTS[1]], ["b", 1, TEXTS[2]], ["a", 1, TEXTS[3]]]


def test_order_sets_the_sequence_and_the_input_order_is_kept():
    data = sz.Grouped.from_texts(TEXTS, [[7, 7, 7, 7]], order=[10, 2, 30, 1])
    assert rows_of(data) == [[7, 2, TEXTS[0]], [7, 1, TEXTS[1]], [7, 3, TEXTS[2]], [7, 0, TEXTS[3]]]


def test_any_shuffle_of_tokens_can_be_undone():
    rng = np.random.default_rng(0)
    for _ in range(50):
        words, outer, inner = rng.integers(0, 4, (3, rng.integers(1, 30)))
        inner -= pd.Series(inner).groupby(outer).transform("min").to_numpy()  # numbered afresh
        text = Transcripts.of(sz.Grouped.from_arrays(words, [outer, inner]))
        token = text.input_order(1)
        assert np.array_equal(text.words[token], words)
        assert np.array_equal(text.sentences().to_numpy()[text.sentence[token]], np.column_stack([outer, inner]))
        assert len(text.transcript) == len(set(zip(outer, inner, strict=True)))


def test_outer_groups_tell_apart_transcripts_of_one_name():
    data = sz.Grouped.from_texts(TEXTS, [["tv", "tv", "radio", "radio"], ["mon", "tue", "mon", "mon"]])
    assert list(Transcripts.of(data).names) == ["tv/mon", "tv/tue", "radio/mon"]


@pytest.mark.parametrize("kind", [np.array, csr_matrix])
def test_counts_keep_their_empty_rows(kind):
    text = Transcripts.of(sz.Grouped.from_counts(kind([[2, 0, 1], [0, 0, 0], [0, 1, 0]]), [[0, 0, 0]]))
    assert (text.words.tolist(), text.sentence.tolist(), text.lengths.tolist()) == ([0, 0, 2, 1], [0, 0, 0, 2], [3])


def test_a_frame_carries_its_times_through_any_order():
    frame = pd.DataFrame({"Show": ["a", "b", "a"], " TEXT": TEXTS[:3], "start": [0, 5, 9]}, index=[4, 4, 2])
    assert [row[-2:] for row in rows_of(sz.Grouped.from_frame(frame, ["show"]))] == [
        [TEXTS[0], 0],
        [TEXTS[1], 5],
        [TEXTS[2], 9],
    ]


@pytest.mark.parametrize(
    "texts",
    [
        [" ".join(TEXTS[:2]), " ".join(TEXTS[2:])],
        [TEXTS[:2], TEXTS[2:]],
        {0: TEXTS[:2], 1: " ".join(TEXTS[2:])},
        pd.Series([" ".join(TEXTS[:2]), " ".join(TEXTS[2:])]),
        pd.DataFrame({"transcript": [0, 0, 1, 1], "text": TEXTS}),
        sz.Grouped.from_texts([" ".join(TEXTS[:2]), " ".join(TEXTS[2:])]),
    ],
    ids=["texts", "sentences", "dict", "series", "table", "ungrouped"],
)
def test_every_way_of_handing_over_transcripts(texts):
    assert rows_of(texts) == [[0, 0, TEXTS[0]], [0, 1, TEXTS[1]], [1, 0, TEXTS[2]], [1, 1, TEXTS[3]]]


def test_data_survives_the_archive():
    data = sz.Grouped.from_texts(TEXTS, {"show": ["é", "1", "é", "1"]}, order=[3, 2, 1, 0])
    variables, settings = to_archive(data)
    restored = from_archive({name: values for name, (_, values) in variables.items()}, settings)
    assert (rows_of(restored), repr(restored), restored.vocabulary) == (rows_of(data), repr(data), data.vocabulary)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: sz.Grouped.from_texts([]), "no rows"),
        (lambda: sz.Grouped.from_texts(["a", None]), "text 1 is of type NoneType"),
        (lambda: sz.Grouped.from_texts(TEXTS, [[0, 1]]), "each of the 4 rows"),
        (lambda: sz.Grouped.from_texts(TEXTS, [0, 0, 1, 1]), "a list of such arrays"),
        (lambda: sz.Grouped.from_texts(TEXTS, [["a", None, "a", "b"]]), "missing in row 1"),
        (lambda: sz.Grouped.from_arrays([0, 3], vocabulary=["a", "b"]), "word id 3"),
        (lambda: sz.Grouped.from_arrays(["a"]), "from_texts"),
        (lambda: sz.Grouped.from_counts([[0.5, 1]]), "whole numbers"),
        (lambda: sz.Grouped.from_counts([[1, 1]], vocabulary=["a", "a"]), "twice"),
        (lambda: sz.Grouped.from_frame(pd.DataFrame({"body": TEXTS})), "missing column 'text'.*'body'"),
        (lambda: Transcripts.of(sz.Grouped.from_arrays([0.5, 1.0])), "real values"),
        (lambda: Transcripts.of(sz.Grouped.from_arrays([0, 1], [[0, 0]])), "three levels"),
        (lambda: Transcripts.of([]), "no transcripts"),
        (lambda: Transcripts.of(["Fine.", " "]), "transcript 1 is empty"),
        (lambda: Transcripts.of("absent.txt"), "absent.txt: No such file"),
    ],
)
def test_mistakes_name_their_cause(make, cause):
    with pytest.raises(sz.InputError, match=cause):
        make()


@pytest.mark.parametrize("count", [10**6, 2**62, 1e30])
def test_too_many_tokens_are_refused_before_they_are_written_out(count):
    with pytest.raises(sz.InputError, match="at most 200,000,000"):
        sz.Grouped.from_counts(np.full((30, 10), count))


def test_lists_of_tokens_are_documents_of_those_words_in_order():
    data = as_points([["the", "goats", "Graze", "goats"], [], ["banks"]])
    assert [data.vocabulary[i] for i in data.values] == ["the", "goats", "Graze", "goats", "banks"]
    assert data._levels[0].owner.tolist() == [0, 0, 0, 0, 2]


def test_a_column_of_whole_numbers_is_not_taken_for_words_in_silence():
    with pytest.warns(sz.Notice, match=r"read as word ids.*sz\.Poisson\(\).*floats"):
        as_points(pd.Series([70, 72, 95]))


def test_a_table_of_counts_is_told_how_to_be_read():
    with pytest.raises(sz.InputError, match=r"Grouped\.from_counts"):
        sz.NDP().fit(pd.DataFrame({"goats": [2, 0], "banks": [0, 3]}))
