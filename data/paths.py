"""Which files the user means, and their text."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import regex

from .errors import SUBJECT, InputError, notify

WORKBOOKS = (".xlsx", ".xlsm")
PARQUET = (".parquet", ".pq")
RECORDS = (".jsonl", ".ndjson")
TABLES = (".csv", ".tsv", *WORKBOOKS, *PARQUET, *RECORDS)
_CAPTIONS = (".srt", ".vtt", ".sbv", ".ass", ".ssa", ".json3", ".srv1", ".srv2", ".srv3")
SUFFIXES = (".txt", ".text", ".docx", *_CAPTIONS, ".json", *TABLES)
CHAPTERS = ".chapters"  # ends the stem of the files of chapters that are written into a folder
EXAMPLE = Path(__file__).parent / "examples"
EXAMPLE_CATEGORIES = ("politics", "business", "sport")

Source = str | os.PathLike[str]

# Some of these are text, and their markup would pass for prose.
_UNREAD = {
    **dict.fromkeys((".xls", ".xlsb", ".ods", ".numbers"), "save it as .xlsx or .csv"),
    **dict.fromkeys((".doc", ".odt", ".pdf", ".rtf", ".htm", ".html"), "save it as plain text or .docx"),
    ".docx": "for a table, save it as .xlsx or .csv",
    **dict.fromkeys((".ttml", ".dfxp", ".smi", ".scc"), "save it as .srt or .vtt"),
    **dict.fromkeys((".gz", ".bz2", ".xz", ".zip"), "unpack it"),
}


def read_text(path: Path, encoding: str) -> str:
    content = "".join(read_lines(path, encoding))
    if not content.strip():
        raise InputError("the file is empty")
    return content


def read_lines(path: Path, encoding: str) -> Iterator[str]:
    if advice := _UNREAD.get(path.suffix.lower()):
        raise InputError(f"{path.suffix} files are not read; {advice}")
    advice = "save it as that, or if all the files are alike, name their encoding, such as cp1252 or utf-16"
    try:
        with path.open(encoding=encoding) as file:
            for number, line in enumerate(file, 1):
                if "\0" in line:
                    raise InputError(f"line {number} has a NUL character, so it is not {encoding} text; {advice}")
                yield line.removeprefix("\N{BYTE ORDER MARK}") if number == 1 else line
    except UnicodeError as error:
        raise InputError(f"it is not {encoding} text; {advice}") from error
    except LookupError as error:
        raise InputError(f"there is no encoding {encoding!r}") from error


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Say which file a mistake or a notice is about."""
    outer = SUBJECT.set(f"{path}: ")
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from error
    finally:
        SUBJECT.reset(outer)


def list_files(sources: Sequence[Source], suffixes: Sequence[str] = SUFFIXES) -> list[Path]:
    """The files that `sources` name, and those of the right kinds in the folders that they name."""
    return [
        path
        for source in map(Path, sources)
        for path in _within(source)
        if path == source or path.suffix.lower() in suffixes
    ]


def checked_files(sources: Sequence[Source], suffixes: Sequence[str]) -> list[Path]:
    """As `list_files`, and say what is skipped or given twice."""
    for folder in filter(Path.is_dir, map(Path, sources)):
        files = _within(folder)
        others = [path for path in files if path.suffix.lower() not in suffixes]
        if len(others) == len(files):
            raise InputError(f"{folder}: the folder has no file that ends in {', '.join(suffixes)}")
        if others and folder != EXAMPLE:
            notify(f"{folder}: skipped {len(others)} file(s) of other kinds, such as {others[0].name}")
    if not (paths := list_files(sources, suffixes)):
        raise InputError("no file was given")
    for path, times in Counter(path.resolve() for path in paths).items():
        if times > 1:
            raise InputError(f"{path.name} is given twice")
    return paths


def short_names(paths: Sequence[Path]) -> list[str]:
    """The shortest naming that tells the files apart."""
    for names in ([path.stem for path in paths], [path.name for path in paths]):
        if len(set(names)) == len(paths):
            return names
    return [path.as_posix() for path in paths]


def _within(source: Path) -> list[Path]:
    if not source.is_dir():
        return [source]
    hidden = (".", "~$")  # Excel keeps a ~$ file beside an open workbook
    visible = (p for p in source.rglob("*") if not any(part.startswith(hidden) for part in p.relative_to(source).parts))
    return sorted(
        (path for path in visible if path.is_file() and not path.stem.lower().endswith(CHAPTERS)), key=_natural
    )


def _natural(path: Path) -> list[str]:
    """Sort day2 before day10."""
    return [regex.sub(r"\d+", lambda digits: digits[0].zfill(20), part) for part in path.parts]
