"""Results to the terminal and to a file."""

import json
import re
import sys
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from stickzoo.data import InputError, Reading, check_writable, joined, list_files, redrafting, replacing

from ._report import clusters_report, comparison_report, report, track_report
from ._terminal import printable, show_reading, show_stories, show_tracks

if TYPE_CHECKING:
    from stickzoo.models import Fit

_COLUMNS = ("transcript", "sentence", "story", "category", "boundary", "text", "start", "end", "topic", "speaker")
_TRACKED = ["author", "epoch", "cluster", "origin"]
_SIGN = r"[=+\-@\uff1d\uff0b\uff0d\uff20]"
# Where a cell may begin that a spreadsheet would run. One that parts at semicolons also begins cells after those, and
# since it sees no opening quotation mark after the first column, there it begins rows at line breaks too.
_FORMULA_IN_FIRST_COLUMN = re.compile(rf'^(?=\s*{_SIGN})|(?<=;)(?=[\s"]*{_SIGN})')
_FORMULA = re.compile(rf'^(?=\s*{_SIGN})|(?<=[;\n])(?=[\s"]*{_SIGN})')
_PREVIEW = 5  # sentences


def _csv(rows: pd.DataFrame, shown: Callable[[str], str] = str, header: bool = True) -> str:
    def guarded(cell: object, formula: re.Pattern[str] = _FORMULA) -> object:
        # An apostrophe keeps a formula text.
        # The csv module does not always quote a carriage return, after which a new row would begin.
        return formula.sub("'", re.sub("\r\n?", "\n", shown(cell))) if isinstance(cell, str) else cell

    def guarded_column(cells: pd.Series) -> pd.Series:
        formula = _FORMULA_IN_FIRST_COLUMN if cells.name == rows.columns[0] else _FORMULA
        return cells if pd.api.types.is_numeric_dtype(cells) else cells.map(lambda cell: guarded(cell, formula))

    safe = rows.apply(guarded_column).rename(columns=guarded)
    return str(safe.to_csv(index=False, header=header, lineterminator="\n"))


def _csv_file(rows: pd.DataFrame) -> str:
    """Excel reads accents and other scripts rightly only after a byte-order mark."""
    content = _csv(rows)
    return content if content.isascii() else "\N{BYTE ORDER MARK}" + content


def _json(rows: pd.DataFrame) -> str:
    return "".join(_json_pieces([rows]))


def _json_pieces(chunks: Iterable[pd.DataFrame]) -> Iterator[str]:
    yield "[\n"
    for number, rows in enumerate(chunks):
        records = rows.astype(object).where(rows.notna(), None).to_dict("records")
        yield ",\n" * bool(number) + ",\n".join(json.dumps(row, ensure_ascii=False) for row in records)
    yield "\n]\n"


_FORMATS = (".csv", ".json", ".html")


def check_destination(path: Path | None, inputs: Sequence[Path], endings: Collection[str] = _FORMATS) -> None:
    """Refuse before the work, not after it."""
    if path is None:
        return
    if path.suffix.lower() not in endings:
        raise InputError(f"cannot write {path}: its name must end in {' or '.join(endings)}")
    check_writable(path)
    if path.exists() and path.resolve() in map(Path.resolve, list_files(inputs) if inputs else ()):
        raise InputError(f"cannot write {path}: it is also read as input")


def deliver_readings(readings: Sequence[Reading], out: Path | None) -> None:
    if out is not None:
        _write(out, joined([reading.sentences for reading in readings]).filter(_COLUMNS), page=None)
    for reading in readings:
        show_reading(reading, None if out is None else _PREVIEW)


def sentence_rows(labels: pd.DataFrame) -> pd.DataFrame:
    return labels.filter(_COLUMNS).round({"boundary": 4})


def label_rows(labels: pd.DataFrame) -> pd.DataFrame:
    return labels.round({name: 4 for name in labels if name.startswith("probability")})


def deliver_chunks(chunks: Iterable[pd.DataFrame], is_ascii: bool, out: Path | None) -> None:
    """A table that is too long to hold, as CSV or JSON to a file, or else as CSV to standard output."""
    shown = printable if out is None else str
    csv = (_csv(rows, shown, header=not number) for number, rows in enumerate(chunks))
    if out is None:
        sys.stdout.writelines(csv)
        return
    is_csv = out.suffix.lower() == ".csv"
    encoding = "utf-8-sig" if is_csv and not is_ascii else "utf-8"
    with redrafting(out) as draft, draft.open("w", encoding=encoding) as file:
        file.writelines(csv if is_csv else _json_pieces(chunks))


def deliver(labels: pd.DataFrame, stories: pd.DataFrame, out: Path | None) -> None:
    if out is not None:
        _write(out, sentence_rows(labels), lambda rows: report(rows, stories))
    show_stories(stories)


def deliver_labels(fit: "Fit", labels: pd.DataFrame, out: Path | None) -> None:
    """To a file, or else as CSV to standard output."""
    rows = label_rows(labels)
    if out is not None:
        _write(out, rows, lambda rows: clusters_report(fit, rows))
    else:
        sys.stdout.write(_csv(rows, printable))


def deliver_table(table: pd.DataFrame, out: Path | None) -> None:
    """To a file, or else as CSV to standard output."""
    if isinstance(table.columns, pd.MultiIndex):
        table = table.set_axis([f"{parameter}[{entry}]" for parameter, entry in table.columns], axis=1)
    rows = table.reset_index(drop=table.index.names == [None]).rename(columns=str)
    if out is not None:
        _write(out, rows, page=None)
    else:
        sys.stdout.write(_csv(rows, printable))


def deliver_tracks(fit: "Fit", out: Path | None) -> None:
    if out is not None:
        rows = fit.labels().rename(columns={"label": "cluster"})[_TRACKED]
        _write(out, rows, lambda _: track_report(fit))
    show_tracks(fit)


def deliver_comparison(table: pd.DataFrame, out: Path | None) -> None:
    if out is not None:
        _write(out, pd.DataFrame(table).round({"seconds": 1}), lambda _: comparison_report(table))
    shown = table.round({"seconds": 1}).to_string(index=False, float_format="{:.5g}".format)
    print(*map(printable, shown.splitlines()), sep="\n")


def deliver_evaluation(table: pd.DataFrame, out: Path | None) -> None:
    rows = table.round(3).reset_index()
    if out is not None:
        _write(out, rows, page=None)
    print(rows.to_string(index=False))
    print("\nFor Pk and WD lower is better. F1 counts boundaries that are within a sentence.")


def _write(out: Path, rows: pd.DataFrame, page: Callable[[pd.DataFrame], str] | None) -> None:
    writers = {".csv": _csv_file, ".json": _json} | ({".html": page} if page else {})
    content = writers[out.suffix.lower()](rows)
    with replacing(out) as draft:
        draft.write_text(content, encoding="utf-8")
