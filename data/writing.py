"""Write a file whole or not at all."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from .errors import InputError


def check_writable(path: Path) -> None:
    if path.is_dir():
        raise InputError(f"cannot write {path}: it is a folder")
    if not path.parent.is_dir():
        raise InputError(f"cannot write {path}: the folder {path.parent} does not exist")
    if not os.access(path.parent, os.W_OK):
        raise InputError(f"cannot write {path}: the folder {path.parent} is read-only")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a temporary name to write to, and rename it to `path` only if the writing succeeds."""
    check_writable(path)
    with TemporaryDirectory(dir=path.parent, prefix=".stickzoo-") as folder:
        draft = Path(folder) / path.name
        yield draft
        _put_in_place(draft, path)


@contextmanager
def redrafting(path: Path) -> Iterator[Path]:
    """As `replacing`, but always under one name, so that a second try clears up after one that was killed."""
    check_writable(path)
    draft = path.with_name(f".stickzoo-{hashlib.sha256(os.fsencode(path.name)).hexdigest()[:16]}")
    try:
        yield draft
        _put_in_place(draft, path)
    finally:
        draft.unlink(missing_ok=True)


def _put_in_place(draft: Path, path: Path) -> None:
    with draft.open("r+b") as file:
        os.fsync(file)  # a full disk may show only now
    draft.replace(path)
