"""Files and folders, as tables of sentences."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
import regex

from .captions import has_timings, read_subtitles, read_whisper, timed_sentences
from .dates import dates, look_dated
from .errors import InputError, notify
from .grouped import Grouped
from .numbers import numbers
from .sentences import split_text
from .tables import as_names, find_column, has_header, read_table, select, separator_of
from .words import language_code

TABLES = (".csv", ".tsv")
SUFFIXES = (".txt", ".text", ".srt", ".vtt", ".json", *TABLES)
EXAMPLE = Path(__file__).parent / "examples"
EXAMPLE_CATEGORIES = ("politics", "business", "sport")

Source = str | os.PathLike[str]

_TIME = regex.compile(r"(?:(?:(\d+):)?(\d+):)?(\d+(?:[.,]\d+)?)")


def read(
    source: Source | Sequence[Source],
    groups: Sequence[str] | None = None,
    *,
    values: Sequence[str] | None = None,
    text: str | None = None,
    order: str | None = None,
    language: str = "en",
    encoding: str = "utf-8",
) -> Grouped:
    """Read files or folders.

    With no column named, they hold transcripts: plain text, SRT, WebVTT, Whisper JSON, or tables with the
    columns `transcript` and `text`. Otherwise they are tables, as for `Grouped.from_frame`.
    """
    sources = [source] if isinstance(source, str | os.PathLike) else list(source)
    if groups is None and values is None and text is None and order is None:
        return Grouped.from_frame(read_transcripts(sources, language, encoding), ["transcript"], language=language)
    names, measured = as_names(groups), as_names(values)
    columns = [*names, *(measured or [text or "text"]), *as_names(order)]
    table = read_columns(sources, columns, names, measured, encoding, order, timed=not measured)
    return Grouped.from_frame(table, names, values=values, text=text, order=order, language=language)


def read_columns(
    sources: Sequence[Source],
    columns: Sequence[str],
    ids: Sequence[str],
    measured: Sequence[str],
    encoding: str,
    order: str | None = None,
    timed: bool = False,
) -> pd.DataFrame:
    """These columns of some tables. `ids` may not be empty, those `measured` become numbers, and the rest stay text."""
    tables, paths = [], _files(sources, TABLES)
    for path in paths:
        with _naming(path):
            content = _content(path, encoding)
            table = _read_rows(content, columns, ids, timed)
            if order and order not in measured:
                table[order] = _positions(table[order])
            # Spreadsheets that write decimal commas separate cells by semicolons.
            by_semicolons = separator_of(content, columns) == ";"
            tables.append(table.assign(**{name: numbers(table[name], by_semicolons) for name in measured}))
        if len(paths) > 1:  # for complaints about the joined table
            tables[-1] = tables[-1].rename(lambda line, path=path: f"{line} of {path}")
    return pd.concat(tables)


def read_keyed(path: Path, key: str, encoding: str) -> pd.DataFrame:
    """A table of numbers, indexed by the ids in its column `key`."""
    with _naming(path):
        table = read_table(_content(path, encoding), [key])
        ids = select(table, [key])[key]
        others = table.drop(columns=find_column(table.columns, key))
        return pd.DataFrame([numbers(cells) for _, cells in others.items()], columns=ids).T


def read_transcripts(
    sources: Sequence[Source], language: str, encoding: str = "utf-8", columns: Sequence[str] = ()
) -> pd.DataFrame:
    """One row per sentence: `transcript`, `text`, times where there are any, and the further `columns` of tables."""
    language = language_code(language)
    paths = _files(sources, SUFFIXES)
    tables, homes = [], dict[str, Path]()
    for path, name in zip(paths, _names(paths), strict=True):
        with _naming(path):
            table = _read_one(path, name, language, encoding, columns)
            for transcript in table["transcript"].unique():
                if homes.setdefault(transcript, path) != path:
                    raise InputError(f"transcript {transcript!r} is also in {homes[transcript]}; rename one of them")
        tables.append(table)
    return pd.concat(tables, ignore_index=True)


def _read_one(path: Path, name: str, language: str, encoding: str, columns: Sequence[str]) -> pd.DataFrame:
    content, suffix = _content(path, encoding), path.suffix.lower()
    if suffix in TABLES or has_header(content, ["transcript", "text"]):
        table = _read_rows(content, ["transcript", "text", *columns], ["transcript"])
        silent = ~(table["text"] != "").groupby(table["transcript"]).transform("any")
        if silent.any():  # such as a row of totals
            notify(f"{path}: line {silent.idxmax()} is in {table['transcript'][silent.idxmax()]!r}, which has no text")
        return table
    if columns:
        raise InputError(f"it is not a table, so it has no column {columns[0]!r}")
    if suffix == ".json":
        table = pd.DataFrame(timed_sentences(read_whisper(content), language))
    elif suffix in (".srt", ".vtt") or has_timings(content):
        table = pd.DataFrame(timed_sentences(read_subtitles(content), language))
    else:
        table = pd.DataFrame({"text": split_text(content, language)})
    if table.empty:
        raise InputError("it holds no caption with a time and text")
    return table.assign(transcript=name)


def _read_rows(content: str, columns: Sequence[str], ids: Sequence[str], timed: bool = True) -> pd.DataFrame:
    table = select(read_table(content, columns), columns, optional=["start", "end"] * timed)
    if table.empty:
        raise InputError("the table is empty: it has a header and no rows")
    for name in ids:
        if (blank := table[name] == "").any():
            raise InputError(f"line {blank.idxmax()} has no {name}")
        spellings = table[name].drop_duplicates()
        if (again := spellings.str.normalize("NFKC").str.casefold().str.rstrip(".").duplicated()).any():
            line = again.idxmax()
            notify(f"line {line} has {name} {spellings[line]!r}, which is nearly an earlier one; they are kept apart")
    for name in ("start", "end"):
        if name in table and name not in columns:
            seconds = table[name].map(_seconds)
            if (unread := seconds.isna() & (table[name] != "")).any():
                notify(f"column {name!r} is left out: line {unread.idxmax()} holds neither seconds nor h:mm:ss")
                del table[name]
            else:
                table[name] = seconds
    return table


def _seconds(cell: str) -> float:
    if not (match := _TIME.fullmatch(cell)):
        return float("nan")
    hours, minutes, seconds = (float(part.replace(",", ".")) for part in match.groups("0"))
    return 3600 * hours + 60 * minutes + seconds


def _positions(cells: pd.Series) -> pd.Series:
    """An order column as numbers, since as text 10 would come before 2."""
    if look_dated(cells):
        read = (dates(cells) - pd.Timestamp(0)).dt.total_seconds()
    elif cells.str.contains(r"[:/]|\..*\.").any():
        read = cells.map(_seconds)
    else:
        read = pd.Series(numbers(cells), cells.index)
    if (unread := read.isna()).any():
        line, wanted = unread.idxmax(), "a number, h:mm:ss or a date as 2026-12-31"
        raise InputError(f"line {line} has {cells[line]!r} in column {cells.name!r}, which needs {wanted}")
    return read


def _content(path: Path, encoding: str) -> str:
    try:
        content = path.read_text(encoding=encoding).removeprefix("\N{BYTE ORDER MARK}")
    except UnicodeError as error:
        raise InputError(f"it is not {encoding} text; save it as that, or name its encoding") from error
    except LookupError as error:
        raise InputError(f"there is no encoding {encoding!r}") from error
    except OSError as error:
        raise InputError(error.strerror) from error
    if "\0" in content:
        raise InputError(f"it is not {encoding} text; save it as that, or name its encoding")
    if not content.strip():
        raise InputError("the file is empty")
    return content


def list_files(sources: Sequence[Source], suffixes: Sequence[str] = SUFFIXES) -> list[Path]:
    """The files that `sources` name, and those of the right kinds in the folders that they name."""
    return [
        path
        for source in map(Path, sources)
        for path in _within(source)
        if path == source or path.suffix.lower() in suffixes
    ]


def _files(sources: Sequence[Source], suffixes: Sequence[str]) -> list[Path]:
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


def _within(source: Path) -> list[Path]:
    if not source.is_dir():
        return [source]
    visible = (p for p in source.rglob("*") if not any(part.startswith(".") for part in p.relative_to(source).parts))
    return sorted(filter(Path.is_file, visible), key=_natural)


def _natural(path: Path) -> list[str]:
    """Sort day2 before day10."""
    return [regex.sub(r"\d+", lambda digits: digits[0].zfill(20), part) for part in path.parts]


def _names(paths: Sequence[Path]) -> list[str]:
    """The shortest naming that tells the files apart."""
    for names in ([path.stem for path in paths], [path.name for path in paths]):
        if len(set(names)) == len(paths):
            return names
    return [path.as_posix() for path in paths]


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
