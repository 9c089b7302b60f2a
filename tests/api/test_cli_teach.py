"""Teaching a show, labelling with it, and scoring against known chapters."""

import json
import re
from pathlib import Path

import pandas as pd
import pytest
from planted_talk import episodes
from typer.testing import CliRunner

import stickzoo as sz
from stickzoo import _chapters
from stickzoo._cli import app
from stickzoo.data import chaptered_table, typed_seconds
from stickzoo.data.chapter_files import read_chapters

# The words say next to nothing, and the show's phrase everything.
SETTINGS = {"own": 0.05, "opening": "And in other news"}
PAST, NEW = episodes(range(4), **SETTINGS), episodes([9], **SETTINGS)
FORMS = {
    ".txt": _chapters.listed,
    ".vtt": _chapters.webvtt,
    ".json": _chapters.podcast,
    ".ffmetadata": _chapters.ffmetadata,
}


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    PAST.to_csv("past.csv", index=False)
    NEW.to_csv("known.csv", index=False)
    write_captions(NEW, Path("new.vtt"))


def write_captions(rows, path):
    stamp = _chapters._stamp
    path.write_text(
        "WEBVTT\n\n" + "".join(f"{stamp(x.start)} --> {stamp(x.end)}\n{x.text}\n\n" for x in rows.itertuples())
    )


def write_chapters(rows, path):
    stories = rows.groupby("story").agg({"start": "min", "end": "max"}).assign(title="Part at 1:30")
    path.write_text(FORMS[path.suffix](stories))


def run(line, status=0):
    result = CliRunner().invoke(app, line.split(), catch_exceptions=False)
    assert result.exit_code == status, result.stderr
    return result.stderr if status else result.stdout


def test_a_show_learns_its_phrase_and_cuts_a_new_episode():
    shown = run("teach past.csv --save show.nc")
    assert re.search(r'Phrases for a boundary \(odds\): \w+ "(and|in|other|news)\b', shown)
    assert "Teaching helps" in shown
    table = sz.load("show.nc").summary().table
    assert table["F1"]["taught"] > 0.9 > 0.5 > table["F1"]["untaught"]

    run("label show.nc new.vtt --out out.csv --chapters chapters.json")
    assert pd.read_csv("out.csv")["story"].tolist() == NEW["story"].tolist()
    assert re.search(r"found +0\.0+ +0\.0+ +1\.0+ +8 +8", run("evaluate out.csv known.csv"))
    assert run("evaluate out.csv chapters.json") == run("evaluate out.csv known.csv")

    run("label show.nc new.vtt --min-length 100s --boundaries 2:40 --out out.csv")
    out = pd.read_csv("out.csv")
    assert out["story"].value_counts().min() >= 13
    assert out["story"][20] != out["story"][19]
    assert sz.segment("new.vtt", model=sz.load("show.nc"))["sentences"].tolist() == NEW.groupby("story").size().tolist()


def test_the_report_leaves_each_episode_out():
    """Each has a phrase of its own, which only a leak could teach."""
    phrases = ["With all of them", "From here on in", "Once again over"]
    past = pd.concat([episodes([seed], own=0.05, opening=phrase) for seed, phrase in enumerate(phrases)])
    show = sz.teach(past)
    assert sz.evaluate(show, past)["F1"]["found"] > 0.9
    assert show.summary().table["F1"]["taught"] < 0.7
    assert show.summary().table["F1"]["untaught"] == sz.evaluate(sz.segment(past), past)["F1"]["found"]


def test_one_episode_teaches_and_says_that_nothing_was_left_out():
    assert "none can be left out" in run("teach known.csv")


@pytest.mark.parametrize("ending", FORMS)
@pytest.mark.parametrize("infix", [".chapters", ""])
def test_chapters_beside_captions_are_the_same_as_a_column(ending, infix):
    Path("show").mkdir()
    for name, rows in PAST.groupby("transcript"):
        rows = rows.assign(start=rows["start"] * 1.07, end=rows["end"] * 1.07)
        write_captions(rows, Path(f"show/{name}.srt"))
        write_chapters(rows, Path(f"show/{name}{infix}{ending}"))
    for given in ("show", sorted(Path("show").iterdir()), sorted(Path("show").glob("*.srt"))):
        table = chaptered_table(given, "en")
        assert table[["transcript", "story"]].to_numpy().tolist() == PAST[["transcript", "story"]].to_numpy().tolist()


@pytest.mark.parametrize(
    "content",
    [
        "0:00 Intro\n1:05 Goats\n1:02:03 End",
        "Chapters:\r\n\r\n(00:00) - Intro\r\n(01:05) - Goats at 3:30\r\n(1:02:03) - End\r\n",
        "1. 0:00-1:05 Intro\n2. 1:05-1:02:03 Goats\n3. 1:02:03 End",
        "Intro 0:00 - 1:05\nGoats 1:05 - 1:02:03\nEnd 1:02:03 - 1:10:00",
        "0:00 Intro, 1:05 Goats, 1:02:03 End",
        "Intro - 0:00\nGoats: 1:05\nEnd [1:02:03]",
        "\N{BYTE ORDER MARK}1\n00:00:00,000 --> 00:01:05,000\nIntro\n\n2\n00:01:05,000 --> 01:02:03,000\nGoats\n\n"
        "3\n01:02:03,000 --> 01:03:00,000\nEnd",
        json.dumps({"chapters": [{"startTime": x, "toc": x != 9} for x in (0, 9, 3723, 65)]}),
        ";FFMETADATA1\n[CHAPTER]\nSTART=0\n[CHAPTER]\nSTART=65000000000\n[CHAPTER]\nTIMEBASE=1/10\nSTART=37230\n",
    ],
)
def test_chapters_as_people_write_them(content):
    Path("list.txt").write_text(content, encoding="utf-8")
    assert [chapter.start for chapter in read_chapters(Path("list.txt"), "utf-8")] == [0, 65, 3723]


OPENS = PAST["story"].diff() != 0
NAMES = PAST["story"].map("Part {}".format)


@pytest.mark.parametrize(
    "cells",
    [
        NAMES.where(OPENS, ""),
        NAMES.where(PAST.index % 7 != 3, NAMES.str.upper()).where(PAST.index > 0, ""),
        OPENS.astype(int),
        OPENS,
        OPENS.map({True: "x", False: ""}),
        PAST["story"] % 2,
    ],
)
def test_a_column_of_stories_as_people_fill_it_in(cells):
    PAST.drop(columns="story").assign(**{" Story": cells}).to_csv("titled.csv", sep=";", index=False)
    assert chaptered_table("titled.csv", "en")["story"].tolist() == PAST["story"].tolist()


def test_a_transcript_whose_column_is_blank_is_left_out_and_shuffled_rows_are_refused():
    with pytest.warns(sz.Notice, match="nothing in column 'story'.*day1"):
        table = chaptered_table(PAST.assign(story=NAMES.where(PAST["transcript"] != "day1")), "en")
    assert table["transcript"].unique().tolist() == ["day0", "day2", "day3"]
    with pytest.raises(sz.InputError, match="put the rows in the order"):
        chaptered_table(PAST.drop(columns=["start", "end"]).sample(frac=1, random_state=0), "en")


@pytest.mark.filterwarnings("ignore::stickzoo.Notice")
@pytest.mark.parametrize(
    ("transcripts", "chapters"),
    [
        (["a/ep.vtt", "b/ep.vtt"], ["a/ep.chapters.txt", "b/ep.txt"]),
        (["Ep 1: Why?.vtt", "ep2.en-US.vtt"], ["Ep 1: Why?.txt", "EP2.Chapters.txt"]),
        ([f"{'long' * 20}{n}.vtt" for n in (1, 2)], [f"{'long' * 20}{n}.chapters.json" for n in (1, 2)]),
    ],
)
def test_each_transcript_gets_the_chapters_beside_it(transcripts, chapters):
    both = PAST[PAST["transcript"] < "day2"]
    for (_, rows), captions, listed in zip(both.groupby("transcript"), transcripts, chapters, strict=True):
        Path("show", captions).parent.mkdir(parents=True, exist_ok=True)
        write_captions(rows, Path("show", captions))
        write_chapters(rows, Path("show", listed))
    for given in ("show", [Path("show", name) for name in transcripts]):
        assert chaptered_table(given, "en")["story"].tolist() == both["story"].tolist()
    everything = [path for path in Path("show").rglob("*") if path.is_file()]
    assert len(sz.read("show").texts()) == len(sz.read(everything).texts()) == len(both)


def test_other_files_do_not_pass_for_a_transcripts_chapters():
    write_chapters(NEW, Path("new.chapters.txt"))
    Path("new.txt").write_text("Show notes\nThe bug is at 1:10\nThe fix is at 4:10")
    with pytest.warns(sz.Notice, match="new.txt is passed over"):
        assert chaptered_table("new.vtt", "en")["story"].tolist() == NEW["story"].tolist()
    Path("show").mkdir()
    write_captions(NEW, Path("show/ep1.vtt"))
    write_chapters(NEW, Path("show/ep2.chapters.txt"))
    assert "are not known" in run("teach show", status=2)


def test_a_list_with_doubtful_times_says_so():
    Path("list.txt").write_text("0:00 Intro\n5.00 Goats\n9:00 End")
    with pytest.warns(sz.Notice, match="5.00 Goats"):
        read_chapters(Path("list.txt"), "utf-8")
    Path("list.txt").write_text("0:00 Intro\n5:00 Goats\n1:05 End")
    with pytest.raises(sz.InputError, match="go back from 5:00 to 1:05"):
        read_chapters(Path("list.txt"), "utf-8")


def test_a_table_of_stories_is_scored_in_any_order():
    stories = sz.segment(PAST, boundaries="story", stories=8)
    assert sz.evaluate(stories.sort_values("sentences"), PAST).loc["found", ["Pk", "F1"]].tolist() == [0, 1]


def test_known_boundaries_come_from_a_file_or_a_column():
    write_chapters(NEW, Path("mine.txt"))
    for line in ("new.vtt --boundaries mine.txt", "known.csv --boundaries Story"):
        run(f"segment {line} --stories 8 --out out.csv")
        assert pd.read_csv("out.csv")["story"].tolist() == NEW["story"].tolist()


@pytest.mark.parametrize(
    ("typed", "seconds"),
    [("90s", 90), ("5 MIN", 300), ("1h30m", 5400), ("1,5 hours", 5400), ("12:30", 750), ("12", None), ("5ms", None)],
)
def test_times_as_typed(typed, seconds):
    assert typed_seconds(typed) == seconds


def test_sparse_captions_beside_their_chapters_are_named_and_read_once_renamed():
    slow = NEW.assign(start=20 * NEW["start"], end=20 * NEW["end"])
    write_captions(slow, captions := Path("slow.vtt"))
    write_chapters(slow, Path("slow.chapters.txt"))
    with pytest.warns(sz.Notice, match=r"slow.vtt has too few words.*\.srt"), pytest.raises(sz.InputError):
        sz.teach(captions)
    taught = sz.teach(captions.rename("slow.srt"))
    assert len(taught.data.texts()) == len(slow)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("teach new.vtt", "put chapters beside it, as new.chapters.txt"),
        ("teach plain.txt", "has no times"),
        ("teach plain.chapters.txt", "only chapters"),
        ("teach late.vtt", "check that the chapters are of this recording"),
        ("teach whole.csv", "no boundaries to learn from"),
        ("teach past.csv --save past.csv", "must end in .nc"),
        ("evaluate known.csv past.csv", "no known stories go by those names"),
        ("evaluate known.csv whole.csv", "has 3 known"),
        ("segment new.vtt --boundaries plain.txt", "holds no chapters"),
        ("segment known.csv --boundaries part", "missing column 'part'"),
    ],
)
def test_a_mistake_names_its_cause(line, cause):
    Path("plain.txt").write_text("Goats graze. Rockets fly.")
    write_captions(NEW, Path("late.vtt"))
    for stem in ("plain", "late"):
        Path(f"{stem}.chapters.txt").write_text("0:00 Goats\n2:00:00 Rockets")
    NEW[:3].assign(story=0).to_csv("whole.csv")
    assert cause in run(line, status=2)
