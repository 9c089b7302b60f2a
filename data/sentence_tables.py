"""Tables of transcripts, as one row for each sentence: `transcript`, `text`, and any `start`, `end` and `speaker`."""

import math
from collections.abc import Iterable, Sequence

import pandas as pd
import regex

from .errors import InputError, notify, where
from .ids import notice_twins
from .layouts import layout_of, parsed, plain, sentences_in
from .speech import Turn, in_seconds, notice_loops, spoken_sentences
from .table_files import DETAILS, TIMES, Table, selected, with_seconds
from .tables import find_column, plain_name, select
from .text.sentences import LONGEST, count_words
from .typed import as_loose_text

_NAMES_RECORDING = regex.compile(
    r"(?:transcript|episode|recording|file|show|video|meeting|call|doc|document|article|session|interview)"
    r"[ _.-]?(?:id|name|title|number)?"
)


def from_file(
    found: Table, language: str, columns: Sequence[str], optional: Sequence[str] = (), may_split: bool = True
) -> pd.DataFrame:
    """A table without the column `transcript` is one, with an empty name. The further columns are passed on.

    Unless it `may_split`, its rows are sentences even if each is of another transcript, as in a part of a table.
    """
    ids = ["transcript"] if find_column(found.cells.columns, "transcript") is not None else []
    table = selected(found, [*ids, "text", *columns], ids, [*DETAILS, *optional])
    if not ids:
        if (table["text"] == "").all():
            raise InputError("column 'text' is empty")
        _notice_other_ids(found.cells)
        table.insert(0, "transcript", "")
    notice_twins(table["transcript"])
    if (silent := ~(table["text"] != "").groupby(table["transcript"]).transform("any")).any():
        row = silent.idxmax()
        notify(f"{where(table, row)} is in {table['transcript'][row]!r}, which has no text")
    return _by_sentence(table, language, _are_clocks(found.cells), may_split)


def from_frame(frame: pd.DataFrame, language: str, columns: Sequence[str] = ()) -> pd.DataFrame:
    """As `from_file`, but ids keep their type."""
    table = select(frame, ["text", *columns], optional=["transcript", *DETAILS])
    if table.empty:
        raise InputError("the data has no rows")
    if "transcript" not in table:
        _notice_other_ids(frame)
        table["transcript"] = 0
    if (blank := table["transcript"].isna() | (table["transcript"] == "")).any():
        raise InputError(f"column 'transcript' is empty in {where(table, blank.idxmax())}")
    table["text"] = ["" if pd.isna(cell) is True else str(cell) for cell in table["text"]]
    for name in table.columns.intersection(DETAILS):
        table[name] = as_loose_text(table[name]).to_numpy()
    return _by_sentence(with_seconds(table, table.columns.intersection(TIMES)), language, _are_clocks(frame))


def from_turns(sentences: Iterable[Turn]) -> pd.DataFrame:
    """The column `text`, and the details that some sentence has."""
    table = pd.DataFrame(sentences, columns=Turn._fields)
    known = table[list(TIMES)].notna().any().to_dict() | {"speaker": (table["speaker"] != "").any()}
    known["paragraph"] = table["opens"].iloc[1:].any()
    return table.assign(paragraph=table["opens"].cumsum())[["text", *(name for name in DETAILS if known[name])]]


def joined(tables: Sequence[pd.DataFrame]) -> pd.DataFrame:
    table = pd.concat(tables, ignore_index=True)
    if "speaker" in table:
        table["speaker"] = table.pop("speaker").fillna("")
    return table


def sentences_of(text: str, language: str) -> list[Turn]:
    """A transcript in a string or a cell. It may be in any layout, and is otherwise prose, whatever it holds."""
    if not text.strip():
        return []
    try:
        document = parsed(text)
    except InputError:  # it only begins as JSON does
        document = plain(text)
    return sentences_in(document if document.text or layout_of(document) else plain(text), language)[1]


def _by_sentence(table: pd.DataFrame, language: str, are_clocks: bool, may_split: bool = True) -> pd.DataFrame:
    table = _with_checked_rows(table.reset_index(drop=True), are_clocks)
    if may_split and table["transcript"].is_unique:
        return _split(table, language)
    if 2 * sum(len(text) > LONGEST and count_words(text) > LONGEST for text in table["text"]) > len(table):
        notify(
            f"most rows have over {LONGEST} words, and a story can change only between rows; "
            "to have them split into sentences, give each row its own name in the column `transcript`"
        )
    return table


def _with_checked_rows(table: pd.DataFrame, are_clocks: bool) -> pd.DataFrame:
    """Point out loops and impossible times. Milliseconds become seconds."""
    turns = _turns(table)
    rows = list(table.groupby("transcript", sort=False).indices.values())
    recordings = [[turns[row] for row in numbers] for numbers in rows]
    notice_loops(recordings)
    if "start" not in table:
        return table
    for numbers, recording in zip(rows, in_seconds(recordings, unit_is_known=are_clocks), strict=True):
        for row, turn in zip(numbers, recording, strict=True):
            turns[row] = turn
    return table.assign(**{name: [getattr(turn, name) for turn in turns] for name in TIMES if name in table})


def _split(table: pd.DataFrame, language: str) -> pd.DataFrame:
    """Each row is a whole transcript. Its times and its speaker serve where its text shows none."""
    sentences = list[Turn]()
    rows = list[int]()
    for row, whole in enumerate(_turns(table)):
        pieces = sentences_of(whole.text, language) or [whole]
        if len(pieces) == 1 and math.isnan(pieces[0].start):
            pieces = [pieces[0]._replace(start=whole.start, end=whole.end)]
        elif math.isnan(pieces[0].start) and not math.isnan(whole.start):
            pieces = spoken_sentences([whole], language) or [whole]
        sentences += [sentence._replace(speaker=sentence.speaker or whole.speaker) for sentence in pieces]
        rows += [row] * len(pieces)
    repeated = table.iloc[rows].reset_index(drop=True)
    return repeated.assign(**from_turns(sentences))


def _turns(table: pd.DataFrame) -> list[Turn]:
    given = [name for name in Turn._fields if name in table]
    return [
        Turn(**dict(zip(given, row, strict=True)))
        for row in zip(*(table[name].tolist() for name in given), strict=True)
    ]


def _are_clocks(cells: pd.DataFrame) -> bool:
    start = find_column(cells.columns, "start")
    return start is not None and any(":" in str(cell) for cell in cells[start].head(100))


def _notice_other_ids(cells: pd.DataFrame) -> None:
    for name, column in cells.items():
        if _NAMES_RECORDING.fullmatch(plain_name(name)) and column.astype(str).nunique() > 1:
            notify(f"the table is read as one transcript; if column {name!r} names several, rename it to `transcript`")
            return
