"""Captions give what was said, once. The samples are model-written."""

import pytest

from stickzoo.data import read_transcripts

LINES = ["Rents rose again this year.", "Tenants asked for a cap.", "The bank held its rate.", "Shares fell by 40"]
SAID = [[line, i, i + 1] for i, line in enumerate(LINES)]


@pytest.fixture
def read(tmp_path):
    def rows(content, name="a.vtt", language="en"):
        (tmp_path / name).write_text(content, encoding="utf-8")
        return read_transcripts([tmp_path / name], language)[["text", "start", "end"]].to_numpy().tolist()

    return rows


def vtt(texts, between="\n\n"):
    cues = (
        f"00:{i // 60:02}:{i % 60:02}.000 --> 00:{(i + 1) // 60:02}:{(i + 1) % 60:02}.000\n{x}"
        for i, x in enumerate(texts)
    )
    return between.join(["WEBVTT", *cues])


@pytest.mark.parametrize(
    "forms",
    [
        ["<v.loud Alma Reyk>{}</v>"] * 4,
        ["Alma Reyk: {}", "Tobin: {}", "Alma Reyk: {}", "Speaker 3: {}"],
        ["alma: {}"] * 4,
        ["ALMA: {}", "{}", "{}", "&gt;&gt; DR. MARSH:\n{}"],
        ["[SPEAKER_00]: {}", "- {}", ">> {}", "(TOBIN) {}"],
        ["[Music]\n{}", "♪ {} ♪", "(applause)\n{}", "{} [laughs]"],
        ['<font color="#ff0">{}</font>', "{{\\an8}}<b>{}</b>", "<c.yellow>{}</c>", "<ruby>{}<rt>gloss</rt></ruby>"],
        ["<00:00:00.100><c>{}</c><00:00:00.900>"] * 4,
        ["\n{}"] * 4,
    ],
    ids=[
        "voices",
        "names",
        "a user name",
        "capitals",
        "turns",
        "sounds",
        "styles",
        "timed words",
        "a blank first line",
    ],
)
def test_only_speech_is_kept(read, forms):
    assert read(vtt(form.format(line) for form, line in zip(forms, LINES, strict=True))) == SAID


def test_speech_that_looks_like_a_name_or_a_repeat_is_kept(read):
    lines = ["Remember: rents rose.", "No.", "No.", "-5 is cold.", "At 10:30 it fell.", "Note: it may.", *LINES]
    assert " ".join(text for text, *_ in read(vtt(lines))) == " ".join(lines)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.vtt", vtt(LINES, "\n \nNOTE a remark\nof two lines\n \nan-id/1\n")),
        ("a.srt", vtt(LINES).removeprefix("WEBVTT").replace(".000", ",000")),
        ("a.sbv", "".join(f"0:00:0{a}.000,0:00:0{b}.000\n{text}\n\n" for text, a, b in SAID)),
        ("a.txt", "".join(f"[00:0{a}.000 --> 00:0{b}.000]  {text}\n" for text, a, b in SAID)),
        (
            "a.ass",
            "[Script Info]\n[V4+ Styles]\n[Events]\nComment: 0,0:00:00.00,0:00:01.00,A,,0,0,0,,Unsaid\n"
            + "".join(f"Dialogue: 0,0:00:0{a}.00,0:00:0{b}.00,A,Alma,0,0,0,,{{\\i1}}{x}\n" for x, a, b in SAID[::-1]),
        ),
    ],
    ids=["notes and ids", "unnumbered", "SBV", "Whisper's log", "SubStation"],
)
def test_other_layouts(read, name, content):
    assert read(content, name) == SAID


def test_whisper_json_may_also_hold_the_whole_transcript(read):
    content = '{"transcript": "Rents rose.", "segments": [{"start": 0, "end": 1, "text": " [Music] Rents rose."}]}'
    assert read(content, "a.json") == [["Rents rose.", 0, 1]]


def test_a_last_line_of_digits_is_speech_where_cues_have_no_numbers(read):
    content = "00:00:00,000 --> 00:00:01,000\nshares fell by\n40\n\n00:00:01,000 --> 00:00:02,000\nand then rose\n"
    assert read(content, "a.srt")[0][0] == "shares fell by 40"


@pytest.mark.parametrize(
    "cues",
    [
        ["\n".join(LINES[max(i - 2, 0) : i + 1]) for i in range(4)],
        [" ".join(LINES[: i + 1]) for i in range(4)],
    ],
    ids=["three lines scroll", "one line grows"],
)
def test_rolling_lines_are_said_once(read, cues):
    assert read(vtt(cues)) == SAID


def test_automatic_subtitles_that_hold_each_line(read):
    lines, cues = ["so rents rose again", "and tenants asked why", "then shares fell too"], []
    for before, line in zip([" ", *lines], lines, strict=False):
        cues += [f"{before}\n" + line.replace(" ", "<00:00:00.500><c> ", 2), f"{line}\n "]
    assert [text for text, *_ in read(vtt(cues))] == lines


def test_a_line_whose_words_light_up_keeps_its_whole_time(read):
    cues = ["<u>Rents</u> rose again.", "Rents <u>rose</u> again.", "Rents rose <u>again.</u>"]
    assert read(vtt(cues)) == [["Rents rose again.", 0, 3]]


def test_cues_of_one_word_are_gathered(read):
    assert [(start, end) for _, start, end in read(vtt(f"w{i}" for i in range(120)))] == [
        (i, i + 20) for i in range(0, 120, 20)
    ]


def test_cues_without_spaces_are_joined_without_them(read):
    content = vtt(["议会今天\n讨论住", "房法案。", "银行降息。"]).replace(
        "00:00:02.000 --> 00:00:03", "00:00:08.000 --> 00:00:09"
    )
    assert read(content, language="zh") == [["议会今天讨论住房法案。", 0, 2], ["银行降息。", 8, 9]]
