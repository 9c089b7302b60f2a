"""The ways in which Python users hand over data."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from .errors import InputError
from .events import read_epochs
from .files import read
from .grouped import Grouped
from .paths import SUFFIXES, Source
from .sentences import split_text
from .tables import find_column
from .words import language_code

Texts: TypeAlias = Grouped | pd.DataFrame | str | os.PathLike[str] | Mapping[Any, Any] | Iterable[Any]


def as_grouped(texts: Texts, language: str) -> Grouped:
    if isinstance(texts, Grouped):
        return texts._written_out()
    if isinstance(texts, pd.DataFrame):
        return Grouped.from_frame(texts, ["transcript"], language=language)
    if isinstance(texts, Mapping) or (isinstance(texts, pd.Series) and texts.index.is_unique):
        return from_transcripts(dict(texts.items()), language)
    items: list[Any] = [texts] if isinstance(texts, str | bytes) or not isinstance(texts, Iterable) else list(texts)
    if items and all(map(_is_path, items)):
        return read(items, language=language)
    return from_transcripts(dict(enumerate(items)), language)


def as_points(given: Any, like: Grouped | None = None) -> Grouped:
    """Data for a model of the zoo. A table or a file is read by the columns that `like`, the fitted data, came from."""
    return _as_given(given, like)._written_out()


def as_counts(given: Any, like: Grouped | None = None) -> Grouped:
    """As `as_points`, but a matrix holds counts, and counts need not be written out."""
    if isinstance(given, pd.DataFrame) and not (like and like._columns):
        epoch = find_column(given.columns, "epoch")
        groups, given = ({}, given) if epoch is None else ({"epoch": given[epoch]}, given.drop(columns=epoch))
        if given.select_dtypes("number").shape != given.shape:
            raise InputError("the table has columns that are not counts; name its columns in read_epochs")
        return Grouped.from_counts(given, groups)
    data = _as_given(given, like)
    if data.vocabulary is None and not isinstance(given, Grouped) and data._columns is None:
        return Grouped.from_counts(data.values, vocabulary=like.vocabulary if like else None)
    return data


def read_like(
    fitted: Grouped, sources: Sequence[Source], columns: Mapping[str, Any], encoding: str = "utf-8"
) -> Grouped:
    """Read new files as the fitted data was read, but for the `columns` given."""
    wanted, language = {name: x for name, x in (fitted._columns or {}).items() if x}, fitted.language or "none"
    if "epochs" in wanted and not columns:
        return _epochs_like(sources, wanted["epochs"], language=language, encoding=encoding)
    wanted = {name: x for name, x in wanted.items() if name != "epochs"} | dict(columns)
    if wanted == {"groups": ["transcript"], "text": "text"}:
        wanted = {}  # transcripts may come in any kind of file
    if fitted.vocabulary is None and "values" not in wanted:
        raise InputError("the fit is of unnamed values, so name the file's columns of values and of groups")
    return read(sources, **wanted, language=language, encoding=encoding)


def _epochs_like(source: Any, settings: Mapping[str, Any], **reading: Any) -> Grouped:
    """New rows need no polarity."""
    try:
        return read_epochs(source, **settings, **reading)
    except InputError as error:
        if f"missing column {settings['polarity']!r};" not in str(error):
            raise
        return _epochs_like(source, {**settings, "polarity": None}, **reading)


def _as_given(given: Any, like: Grouped | None) -> Grouped:
    from scipy.sparse import issparse

    if isinstance(given, Grouped):
        return given
    language, columns = ("en", None) if like is None else (like.language or "none", like._columns)
    if isinstance(given, pd.DataFrame):
        if columns and "epochs" in columns:
            return _epochs_like(given, columns["epochs"], language=language)
        if columns is None and given.select_dtypes("number").shape != given.shape:
            raise InputError(
                "the table has columns that are not numbers; name its groups and values in Grouped.from_frame"
            )
        return Grouped.from_frame(given, **(columns or {"values": list(given.columns)}), language=language)
    if (paths := given if isinstance(given, list | tuple) else [given]) and all(map(_is_path, paths)):
        return read(paths) if like is None else read_like(like, paths, {})
    if issparse(given):
        return Grouped.from_counts(given, vocabulary=like.vocabulary if like else None)
    if isinstance(given, str) or (
        isinstance(given, list | tuple | pd.Series) and any(isinstance(x, str) for x in given)
    ):
        return Grouped.from_texts(given, language=language)
    try:
        array = np.asanyarray(given)
    except ValueError as error:
        raise InputError(
            "the rows differ in length; join sequences, and give their ids in Grouped.from_arrays"
        ) from error
    return Grouped.from_arrays(array)


def from_transcripts(transcripts: Mapping[Any, Any], language: str) -> Grouped:
    """Each transcript is a text to split, or a list of its sentences."""
    language = language_code(language)
    names, sentences = list[Any](), list[str]()
    for name, transcript in transcripts.items():
        if isinstance(transcript, bytes) or not isinstance(transcript, Iterable):
            kind = type(transcript).__name__
            raise InputError(f"transcript {name} is of type {kind}; give texts, lists of sentences, or only paths")
        own = split_text(transcript, language) if isinstance(transcript, str) else list(transcript)
        if not own:
            raise InputError(f"transcript {name} is empty")
        names += [name] * len(own)
        sentences += own
    if not names:
        raise InputError("there are no transcripts")
    return Grouped.from_texts(sentences, {"transcript": pd.Series(names)}, language=language)


def _is_path(item: object) -> bool:
    """A file's name is never meant as a transcript of one word, even when it is misspelt."""
    if not isinstance(item, str):
        return isinstance(item, os.PathLike)
    return os.path.exists(item) or (len(item.split()) == 1 and Path(item).suffix.lower() in SUFFIXES)
