"""Columns of categories, in tables and files as people keep them."""

import numpy as np
import pandas as pd
import pytest

import stickzoo as sz

CLEAN = "size,town,paid\n1.5,Oslo,true\n2.5,Rome,false\n,Oslo,\n4.5,,true\n5.5,Oslo,false\n"
VALUES = [[1.5, 0, 1], [2.5, 1, 0], [np.nan, 0, np.nan], [4.5, np.nan, 1], [5.5, 0, 0]]


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "Survey\n\nSize;TOWN;Paid\n1,5;Oslo;TRUE\n2,5;Rome;FALSE\nNA; oslo. ;NA\n\n4,5;N/A;TRUE\n5,5;Oslo;FALSE\n",
        CLEAN.replace("true", "Yes").replace("false", "no"),
    ],
)
def test_a_file_gives_the_same_categories_however_it_is_typed(content, tmp_path):
    (tmp_path / "a.csv").write_text(content)
    data = sz.read(tmp_path / "a.csv", values=["size", "town", "paid"])
    np.testing.assert_array_equal(data.values, VALUES)
    assert data._categories == {"town": ("Oslo", "Rome"), "paid": ()}


def test_files_that_each_lack_some_categories_share_one_list(tmp_path):
    (tmp_path / "a.csv").write_text("town\nRome\nRome\nNone\n")
    (tmp_path / "b.csv").write_text("town\nOslo\nRome\n")
    data = sz.read(tmp_path, values=["town"])
    assert [data._categories["town"][int(x)] for x in data.values[:, 0]] == ["Rome", "Rome", "None", "Oslo", "Rome"]


def test_so_do_the_tables_of_a_list():
    tables = [pd.DataFrame({"town": towns}) for towns in (["Rome", "Rome"], ["Oslo", "Rome", "Oslo"])]
    assert sz.HDPHMM()._read(tables).values[:, 0].tolist() == [1, 1, 0, 1, 0]


@pytest.mark.parametrize(
    "cells",
    [
        ["1", "2", "2", "oops"],
        ["-", "-", "-", "-", "1.5", "2.5"],
        ["12%", "12%", "30%"],
        ["$5.00", "$5.00", "$1,200.00"],
        ["5 kg", "5 kg", "7 kg"],
        pd.to_datetime(["2026-01-01", "2026-01-01", "2026-01-02"]),
    ],
)
def test_numbers_with_a_slip_or_a_unit_are_refused_and_not_taken_for_categories(cells):
    with pytest.raises(sz.InputError, match="not a number"):
        sz.Grouped.from_frame(pd.DataFrame({"x": cells}), values=["x"])


def test_bands_that_look_like_numbers_are_read_as_the_message_advises(tmp_path):
    table = pd.DataFrame({"age": ["<25", "25-29", "30-35", ">35"] * 3})
    table.to_csv(path := tmp_path / "ages.csv", index=False)
    for read, source in ((sz.Grouped.from_frame, table), (sz.read, path)):
        with pytest.raises(sz.InputError, match=r"'<25'.*name it in --categories"):
            read(source, values=["age"])
        assert len(set(read(source, values=["age"], categories=["age"]).values[:, 0])) == 4


def test_names_are_refused_unless_they_are_declared():
    table = pd.DataFrame({"name": [f"pupil {chr(97 + i)}" for i in range(20)], "children": ["1", "2", "3+", "2"] * 5})
    with pytest.raises(sz.InputError, match=r"'name' has 20 different texts.*categories"):
        sz.Grouped.from_frame(table, values=["name"])
    assert sz.Grouped.from_frame(table, categories=["name", "children"])._categories["children"] == ("1", "2", "3+")


def test_categories_that_are_numbers_keep_their_values():
    table = pd.DataFrame({"stars": pd.Categorical([5, 3, 5]), "paid": [True, False, True]})
    data = sz.Grouped.from_frame(table, values=list(table))
    assert data.values.tolist() == [[5, 1], [3, 0], [5, 1]]
    assert data._categories == {"stars": (), "paid": ()}


@pytest.mark.parametrize("cells", [["None"], ["None", "Yes"], ["01234"], ["01234", "1234"], ["250.1", "250.10"]])
def test_a_declared_category_is_itself_whatever_stands_beside_it(cells):
    data = sz.Grouped.from_frame(pd.DataFrame({"code": cells}), categories=["code"])
    assert [data._categories["code"][int(x)] for x in data.values[:, 0]] == cells


def test_amounts_in_words_get_a_notice():
    with pytest.warns(sz.Notice, match="read as 3 categories with no order"):
        sz.Grouped.from_frame(pd.DataFrame({"age": ["12 years", "13 years", "14 years"] * 3}), values=["age"])
