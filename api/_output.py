"""Results to the terminal and to a file."""

import json
from collections.abc import Callable, Collection, Sequence
from pathlib import Path

import pandas as pd

from stickzoo.data import InputError, check_writable, list_files, replacing

from ._report import report
from ._terminal import show_stories

_COLUMNS = ("transcript", "sentence", "story", "category", "boundary", "text", "start", "end", "topic")


def _csv(sentences: pd.DataFrame, stories: pd.DataFrame) -> str:
    # A spreadsheet would run a cell that starts like a formula. An apostrophe keeps it text.
    return str(sentences.replace(r"^(?=\s*[=+\-@])", "'", regex=True).to_csv(index=False, lineterminator="\n"))


def _json(sentences: pd.DataFrame, stories: pd.DataFrame) -> str:
    rows = sentences.astype(object).where(sentences.notna(), None).to_dict("records")
    return "[\n" + ",\n".join(json.dumps(row, ensure_ascii=False) for row in rows) + "\n]\n"


_FORMATS: dict[str, Callable[[pd.DataFrame, pd.DataFrame], str]] = {".csv": _csv, ".json": _json, ".html": report}


def check_destination(path: Path | None, inputs: Sequence[Path], endings: Collection[str] = _FORMATS.keys()) -> None:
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
        sentences = labels.filter(_COLUMNS).round({"boundary": 4})
        with replacing(out) as draft:
            draft.write_text(_FORMATS[out.suffix.lower()](sentences, stories), encoding="utf-8")
    show_stories(stories)
