"""`label` on an archive: in batches it gives what it would all at once, whatever stops it or is wrong with a file."""

import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from planted_talk import episodes, talk
from typer.testing import CliRunner

import stickzoo as sz
from stickzoo import _archive, _chapters, _ledger
from stickzoo._cli import app
from stickzoo._labeller import Labeller
from stickzoo.data import collection, long_tables

BATCH = 30  # sentences, so two of the transcripts
COMMAND = "label fit.nc talks --out out/labels.csv --chapters out/chapters/ --chapter-format vtt"


def rows_of(seed):
    return talk([8, 9, 7], seed).drop(columns="story")


def write_prose(path, seed):
    Path(path).write_text("\n".join(rows_of(seed)["text"]), encoding="utf-8")


def write_captions(path, seed):
    stamp = _chapters._stamp
    cues = (f"{stamp(x.start)} --> {stamp(x.end)}\n{x.text}\n\n" for x in rows_of(seed).itertuples())
    Path(path).write_text("WEBVTT\n\n" + "".join(cues))


@pytest.fixture(scope="module")
def fit_file(tmp_path_factory):
    sz.Chapters().fit(rows_of(0)).save(path := tmp_path_factory.mktemp("fit") / "fit.nc")
    return path


@pytest.fixture(autouse=True)
def _talks(tmp_path, monkeypatch, fit_file):
    """Times, speakers, accents and formulas all first come after the first batch."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(_archive, "_BATCH", BATCH)
    monkeypatch.setattr(_ledger, "_CHUNK", 50)
    shutil.copy(fit_file, "fit.nc")
    Path("talks").mkdir()
    Path("out").mkdir()
    write_prose("talks/a1.txt", 1)
    write_prose("talks/a2.txt", 2)
    write_captions("talks/b.vtt", 3)
    write_prose("talks/b.txt", 3)  # the same recording
    write_captions("talks/c.vtt", 4)
    mixed = pd.concat([rows_of(5).assign(transcript="=B"), rows_of(6).assign(transcript="C")]).sort_index(kind="stable")
    mixed.assign(speaker="Zoë", text="-" + mixed["text"]).to_csv("talks/d.csv", index=False)


@pytest.fixture
def labelled(monkeypatch):
    """The names of the transcripts that are labelled. One named in `labelled.stop` ends the run."""

    class Names(list):
        stop = None

    def labels(self, sentences, with_stories):
        if names.stop in set(sentences["transcript"]):
            raise OSError("stopped")
        names.extend(sentences["transcript"].unique())
        return original(self, sentences, with_stories)

    names, original = Names(), Labeller.labels
    monkeypatch.setattr(Labeller, "labels", labels)
    return names


def run(line, status=0):
    result = CliRunner().invoke(app, line.split(), catch_exceptions=False)
    assert result.exit_code == status, result.stderr
    return result


def taken():
    """All that was written, hidden files too. It is then cleared away."""
    found = {path.as_posix(): path.read_bytes() for path in Path("out").rglob("*") if path.is_file()}
    shutil.rmtree("out")
    Path("out").mkdir()
    return found


def at_once(line):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(_archive, "can_stream", lambda *_: False)
        return run(line).stdout, taken()


def stop_at(name, labelled, line=COMMAND):
    labelled.stop = name
    run(line, 2)
    labelled.stop = None
    labelled.clear()


@pytest.mark.parametrize("line", [COMMAND, "label fit.nc talks --out out/labels.json --stories 2 --boundaries 5"])
def test_batches_give_what_one_pass_does(line, labelled):
    assert (run(line).stdout, written := taken()) == at_once(line)
    assert labelled == ["a1", "a2", "b", "c", "=B", "C"]
    if line == COMMAND:
        header = "\N{BYTE ORDER MARK}transcript,sentence,story,category,boundary,text,start,end,speaker\n"
        assert written["out/labels.csv"].startswith(header.encode())
        assert b"\n'=B,0,0,0,1.0,'-The" in written["out/labels.csv"]
        assert {"out/chapters/c.chapters.vtt", "out/chapters/C-2.chapters.vtt"} < written.keys()


@pytest.mark.parametrize("name", ["long.csv", "long.tsv", "long.jsonl", "long.parquet", "cells.csv"])
def test_a_long_table_is_read_in_parts_and_keeps_its_order(name, monkeypatch):
    table = pd.concat(map(rows_of, range(3))).sort_index(kind="stable").assign(start=lambda x: 1000 * x["start"])
    table = table.drop(columns="end").assign(parts=2)
    if name == "cells.csv":
        table = table.groupby(["transcript", "parts"], as_index=False)["text"].agg(" ".join)
    writers = {
        ".csv": lambda: table.to_csv(name, index=False, sep=";", decimal=","),
        ".tsv": lambda: table.to_csv(name, index=False, sep="\t"),
        ".jsonl": lambda: table.to_json(name, orient="records", lines=True),
        ".parquet": lambda: table.to_parquet(name, index=False),
    }
    writers[Path(name).suffix]()
    expected = at_once(line := f"label fit.nc {name} --stories parts --out out/labels.csv")
    monkeypatch.setattr(long_tables, "_PART", 2000)
    monkeypatch.setattr(long_tables, "_RECORDS", 20)
    monkeypatch.setattr(collection, "reading_of", lambda *_: pytest.fail("the table was read whole"))
    assert (run(line).stdout, taken()) == expected


def test_a_stopped_run_leaves_the_earlier_result_and_goes_on_where_it_was(labelled, monkeypatch):
    expected = run(COMMAND).stdout, taken()
    Path("out/labels.csv").write_text("earlier")
    stop_at("C", labelled)
    assert Path("out/labels.csv").read_text() == "earlier"
    read, original = [], collection.reading_of
    monkeypatch.setattr(collection, "reading_of", lambda path, *more: read.append(path.name) or original(path, *more))
    assert (run(COMMAND).stdout, taken()) == expected
    assert (labelled, read) == (["=B", "C"], ["d.csv"])


@pytest.mark.parametrize(
    ("function", "call", "left"),
    [
        ("writing._put_in_place", 5, []),  # the table's draft
        pytest.param("writing._put_in_place", 2, ["b", "c", "=B", "C"], marks=pytest.mark.slow),  # a chapter's
        pytest.param("_ledger._records", 6, ["=B", "C"], marks=pytest.mark.slow),  # within a transaction
        pytest.param("_archive.show_stories", 1, [], marks=pytest.mark.slow),  # with all in place
    ],
)
@pytest.mark.skipif(sys.platform == "win32", reason="it has no SIGKILL")
def test_a_killed_run_ends_with_the_same_bytes(function, call, left, labelled):
    expected = run(COMMAND).stdout, taken()
    script = f"""
import itertools, os
from stickzoo import _archive, _cli, _ledger
from stickzoo.data import writing
_archive._BATCH = {BATCH}
calls, original = itertools.count(1), {function}
{function} = lambda *given: os.kill(os.getpid(), 9) if next(calls) == {call} else original(*given)
_cli.main()
"""
    assert subprocess.run([sys.executable, "-c", script, *COMMAND.split()]).returncode == -signal.SIGKILL
    labelled.clear()
    assert (run(COMMAND).stdout, taken()) == expected
    assert labelled == left


def test_an_unfinished_run_is_not_mixed_with_another(labelled):
    stop_at("C", labelled)
    assert "unfinished run with another --min-length;" in run(f"{COMMAND} --min-length 3", 2).stderr
    sz.Chapters(min_length=3).fit(rows_of(0)).save("other.nc")
    assert "unfinished run with another fit;" in run(COMMAND.replace("fit.nc", "other.nc"), 2).stderr
    assert "no such file or folder" in run(COMMAND.replace("talks", "talks/a1.txt tlaks"), 2).stderr
    assert "unfinished run of other files" in run(COMMAND.replace("talks", "talks/d.csv"), 2).stderr
    with _ledger.opened(Path("out/other.csv.progress"), {}):
        assert "another run is writing" in run("label fit.nc talks --out out/other.csv", 2).stderr

    write_prose("talks/a1.txt", 7)
    Path("talks/a2.txt").unlink()
    Path("out/chapters/b.chapters.vtt").unlink()
    resumed = run(COMMAND.replace("talks", "./out/../talks"))
    assert "2 file(s) have changed" in resumed.stderr
    assert labelled == ["a1", "b", "=B", "C"]
    assert (resumed.stdout, taken()) == at_once(COMMAND)


def test_bad_files_are_named_and_the_rest_labelled(labelled):
    expected = at_once(line := "label fit.nc talks --stories 3 --out out/labels.csv")[1]["out/labels.csv"]
    Path("out/labels.csv").write_text("earlier")
    Path("talks/a0.txt").write_bytes(b"caf\xe9")
    Path("talks/a15.txt").write_text("Only one sentence.")
    Path("talks/c.txt").write_text("")  # whose stem is taken
    rows_of(8).assign(transcript="a1").to_csv("talks/e.csv", index=False)
    shown = run(line, 3).stderr.replace("\\", "/")
    for cause in ("a0.txt: it is not utf-8", "a15.txt: more stories", "c.txt: the file is empty", "also in talks/a1"):
        assert cause in shown
    assert Path("out/labels.csv").read_bytes() == expected

    for name in ("a15.txt", "c.txt", "e.csv"):
        Path("talks", name).unlink()
    write_prose("talks/a0.txt", 9)
    labelled.clear()
    run(line)
    assert labelled == ["a0"]
    written = taken()
    assert written.pop("out/labels.csv.earlier-1") == b"earlier"
    assert written == at_once(line)[1]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("talks --stories 99", "no transcript could be labelled"),
        ("talks --stories 0", "at least 1"),
        ("talks/a1.txt talks/a2.txt talks/b.txt --chapters out/chapters/", "chapters need times"),
        ("talks/b.vtt --boundaries out/", "no chapters go by"),
    ],
)
def test_a_run_that_fails_as_a_whole_writes_nothing(options, cause):
    assert cause in run(f"label fit.nc {options} --out out/labels.csv", 2).stderr
    assert not list(Path("out").iterdir())


def test_known_boundaries_come_from_a_folder_of_chapters():
    Path("known").mkdir()
    Path("known/c.chapters.txt").write_text("0:00 One\n0:24 Two\n")
    line = "label fit.nc talks/a1.txt talks/a2.txt talks/b.vtt talks/c.vtt --boundaries known --out out/labels.csv"
    run(line)
    assert pd.read_csv("out/labels.csv").query("transcript == 'c'")["story"].tolist()[2:4] == [0, 1]
    assert taken() == at_once(line)[1]


def test_the_listing_is_cut_short_only_if_the_results_go_to_a_file(monkeypatch):
    monkeypatch.setattr(_archive, "_LISTED", 3)
    assert run("label fit.nc talks").stdout.count("first words") == 6
    shown = run("label fit.nc talks --out out/labels.csv")
    assert shown.stdout.count("first words") == 3
    assert "6 transcripts are labelled, and the first 3 are listed" in shown.stderr


@pytest.mark.slow
@pytest.mark.parametrize(
    "fit",
    [
        lambda past: sz.teach(past),
        lambda past: sz.News(1, recurring=True).fit(past, warmup=20, draws=20),
        lambda past: sz.LDA(3).fit(sz.read("talks"), warmup=20, draws=20),
        lambda past: sz.HDPHMM(3).fit(sz.read("talks"), warmup=20, draws=20),
    ],
    ids=["show", "recurring news", "lda", "hdphmm"],
)
def test_other_fits_are_streamed_alike(fit, labelled):
    fit(episodes(range(20, 24))).save("fit.nc")
    Path("talks/c2.txt").write_text("It is. So it was.")  # no word to go by
    run(line := "label fit.nc talks --out out/labels.csv")
    assert len(labelled) == 7
    assert taken() == at_once(line)[1]
