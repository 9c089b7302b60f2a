"""Files and folders of transcripts, as tables of sentences."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import pandas as pd
import regex

from . import sentence_tables
from .chapter_pairs import without_chapters
from .delimited import is_table_of_texts
from .errors import InputError, MissingColumn, notify
from .layouts import WHISPER_TSV, Document, layout_of, parsed, sentences_in, word_text
from .paths import SUFFIXES, TABLES, Source, checked_files, naming, read_text, short_names
from .table_files import read_table
from .tables import plain_name
from .text.languages import language_code
from .text.lexicon import written_words

_TABLE = "a table"
_JSON_LINES = regex.compile(r'\s*\{[^\n]*"text"[^\n]*\}[ \t]*(?:\n\s*\{|\s*\Z)', regex.IGNORECASE)
_SHARED_WORDS = 0.8  # by two formats of one recording, which differ in their labels and their sounds


class Reading(NamedTuple):
    """What was understood of one file."""

    path: Path
    layout: str
    sentences: pd.DataFrame  # `transcript` is empty, unless the file names its transcripts


def read_transcripts(
    sources: Sequence[Source], language: str, encoding: str = "utf-8", columns: Sequence[str] = ()
) -> pd.DataFrame:
    """One row per sentence: `transcript`, `text`, any times and speakers, and the further `columns` of tables."""
    return sentence_tables.joined([reading.sentences for reading in readings(sources, language, encoding, columns)])


def readings(
    sources: Sequence[Source],
    language: str,
    encoding: str = "utf-8",
    columns: Sequence[str] = (),
    optional: Sequence[str] = (),
    are_named: bool = True,
) -> list[Reading]:
    """Each file, with its transcripts named. A folder that holds one recording in several formats gives it once.

    So do files, unless the user has named each. Tables pass on the `optional` columns that they have.
    """
    language = language_code(language)
    found = []
    for path in without_chapters(checked_files(sources, SUFFIXES), encoding):
        found.append(reading_of(path, language, encoding, columns, optional))
    found = without_twins(found, named=set(map(Path, sources)) if are_named else set())

    homes = dict[str, Path]()
    for (path, _, sentences), name in zip(found, short_names([reading.path for reading in found]), strict=True):
        sentences["transcript"] = sentences["transcript"].replace("", name)
        for transcript in sentences["transcript"].unique():
            if homes.setdefault(transcript, path) != path:
                raise InputError(f"{path}: transcript {transcript!r} is also in {homes[transcript]}; rename one")
    return found


def reading_of(
    path: Path, language: str, encoding: str, columns: Sequence[str] = (), optional: Sequence[str] = ()
) -> Reading:
    with naming(path):
        return Reading(path, *_read(path, language, encoding, columns, optional))


def _read(
    path: Path, language: str, encoding: str, columns: Sequence[str], optional: Sequence[str]
) -> tuple[str, pd.DataFrame]:
    suffix = path.suffix.lower()
    if suffix in TABLES and suffix != ".tsv":
        return _TABLE, _table(path, "", language, encoding, columns, optional)
    content = word_text(path) if suffix == ".docx" else read_text(path, encoding)
    if (document := _unless_table(content, suffix)) is None:
        return _TABLE, _table(path, content, language, encoding, columns, optional)
    if columns:
        raise InputError(f"it is not a table, so it has no column {columns[0]!r}")
    layout, sentences = sentences_in(document, language)
    if not sentences:
        raise InputError(f"it is read as {layout}, and holds no speech")
    table = sentence_tables.from_turns(sentences)
    table.insert(0, "transcript", "")
    return layout, table


def _unless_table(content: str, suffix: str) -> Document | None:
    """The document, or None if the text is a table, whose rows are kept as they are."""
    if WHISPER_TSV.evidence(as_it_stands := Document(content)):
        return as_it_stands
    if suffix == ".tsv" or is_table_of_texts(content):
        return None
    if _JSON_LINES.match(content) and "\n" in content.strip():
        return None
    document = parsed(content, suffix)
    is_list = isinstance(document.json, list) and bool(document.json)
    first = document.json[0] if is_list else document.json
    keys = set(map(plain_name, first)) if isinstance(first, dict) else set()
    if is_list and {"transcript", "text"} <= keys:
        return None
    is_record = "text" in keys and (is_list or "transcript" in keys)
    return None if is_record and not layout_of(document) else document


def _table(
    path: Path, content: str, language: str, encoding: str, columns: Sequence[str], optional: Sequence[str]
) -> pd.DataFrame:
    try:
        found = read_table(path, encoding, ["transcript", "text", *columns], content)
    except MissingColumn:
        found = read_table(path, encoding, ["text", *columns], content)
    return sentence_tables.from_file(found, language, columns, optional)


def without_twins(found: list[Reading], named: set[Path]) -> list[Reading]:
    """Recognisers write each recording in several formats, under one stem. Keep the one that says most."""
    by_stem = dict[Path, list[Reading]]()
    for reading in found:
        if (reading.sentences["transcript"] == "").all():
            by_stem.setdefault(reading.path.with_suffix(""), []).append(reading)

    dropped = set[Path]()
    for same_stem in by_stem.values():
        richest, *others = sorted(same_stem, key=_richness, reverse=True)
        twins = [other.path for other in others if _say_the_same(richest, other)]
        if given := [path for path in twins if path in named]:
            notify(f"{given[0]} and {richest.path} are one recording, read twice; give one of them, or their folder")
        elif twins:
            endings = ", ".join(path.suffix for path in twins)
            notify(f"{richest.path} stands for its recording, which is also there as {endings}")
        dropped |= set(twins) - named
    return [reading for reading in found if reading.path not in dropped]


def _richness(reading: Reading) -> tuple[bool, ...]:
    return *(name in reading.sentences for name in ("start", "speaker", "end")), reading.layout != _TABLE


def _say_the_same(one: Reading, other: Reading) -> bool:
    first, second = (Counter(written_words(" ".join(reading.sentences["text"]))) for reading in (one, other))
    return (first & second).total() >= _SHARED_WORDS * max(first.total(), second.total())
