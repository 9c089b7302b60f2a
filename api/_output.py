"""Results to the terminal and to a file."""

import json
import re
import sys
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from stickzoo.data import InputError, check_writable, list_files, replacing

from ._report import clusters_report, comparison_report, report, track_report
from ._terminal import printable, show_stories, show_tracks

if TYPE_CHECKING:
    from stickzoo.models import Fit

_COLUMNS = ("transcript", "sentence", "story", "category", "boundary", "text", "start", "end", "topic")
_TRACKED = ["author", "epoch", "cluster", "origin"]
_FORMULA = re.compile(r"^(?=\s*[=+\-@\uff1d\uff0b\uff0d\uff20])")


def _csv(rows: pd.DataFrame, shown: Callable[[str], str] = str) -> str:
    def guarded(cell: object) -> object:
        # A spreadsheet would run a cell that starts like a formula. An apostrophe keeps it text.
        # The csv module does not always quote a carriage return, after which a new row would begin.
        return _FORMULA.sub("'", re.sub("\r\n?", "\n", shown(cell))) if isinstance(cell, str) else cell

    safe = rows.apply(lambda cells: cells if pd.api.types.is_numeric_dtype(cells) else cells.map(guarded))
    return str(safe.rename(columns=guarded).to_csv(index=False, lineterminator="\n"))


def _csv_file(rows: pd.DataFrame) -> str:
    """Excel reads accents and other scripts rightly only after a byte-order mark."""
    content = _csv(rows)
    return content if content.isascii() else "\N{BYTE ORDER MARK}" + content


def _json(rows: pd.DataFrame) -> str:
    records = rows.astype(object).where(rows.notna(), None).to_dict("records")
    return "[\n" + ",\n".join(json.dumps(row, ensure_ascii=False) for row in records) + "\n]\n"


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


def deliver(labels: pd.DataFrame, stories: pd.DataFrame, out: Path | None) -> None:
    if out is not None:
        _write(out, labels.filter(_COLUMNS).round({"boundary": 4}), lambda rows: report(rows, stories))
    show_stories(stories)


def deliver_labels(fit: "Fit", labels: pd.DataFrame, out: Path | None) -> None:
    """To a file, or else as CSV to standard output."""
    rows = labels.round({name: 4 for name in labels if name.startswith("probability")})
    if out is not None:
        _write(out, rows, lambda rows: clusters_report(fit, rows))
    else:
        sys.stdout.write(_csv(rows, printable))


def deliver_tracks(fit: "Fit", out: Path | None) -> None:
    if out is not None:
        _write(out, fit.labels().rename(columns={"label": "cluster"})[_TRACKED], lambda _: track_report(fit))
    show_tracks(fit)


def deliver_comparison(table: pd.DataFrame, out: Path | None) -> None:
    if out is not None:
        _write(out, pd.DataFrame(table).round({"seconds": 1}), lambda _: comparison_report(table))
    shown = table.round({"seconds": 1}).to_string(index=False, float_format="{:.5g}".format)
    print(*map(printable, shown.splitlines()), sep="\n")


def _write(out: Path, rows: pd.DataFrame, page: Callable[[pd.DataFrame], str]) -> None:
    content = {".csv": _csv_file, ".json": _json, ".html": page}[out.suffix.lower()](rows)
    with replacing(out) as draft:
        draft.write_text(content, encoding="utf-8")
