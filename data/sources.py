"""The ways in which Python users hand over data."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from . import sentence_tables
from .errors import InputError, notify
from .events import read_epochs
from .files import read
from .grouped import Grouped, has_own_index
from .paths import SUFFIXES, TABLES, Source
from .sequences import are_sequences, from_sequences
from .speech import Turn
from .tables import find_column
from .text.lexicon import Language, Lexicon

Texts: TypeAlias = Grouped | pd.DataFrame | str | os.PathLike[str] | Mapping[Any, Any] | Iterable[Any]

_FEW_WORDS = 20  # a matrix with fewer columns is likelier to be a table of measurements
_TRANSCRIPTS = {"groups": ["transcript"], "text": "text"}  # the columns that transcripts are read by


def as_grouped(texts: Texts, language: Language) -> Grouped:
    if isinstance(texts, Grouped):
        return texts._written_out()
    lexicon = Lexicon.of(language)
    if isinstance(texts, pd.DataFrame):
        return Grouped.from_frame(sentence_tables.from_frame(texts, lexicon.language), ["transcript"], language=lexicon)
    if isinstance(texts, Mapping) or (isinstance(texts, pd.Series) and texts.index.is_unique):
        return _from_transcripts(dict(texts.items()), lexicon)
    items: list[Any] = [texts] if isinstance(texts, str | bytes) or not isinstance(texts, Iterable) else list(texts)
    if items and all(map(_is_path, items)):
        return read(items, language=lexicon)
    return _from_transcripts(dict(enumerate(items)), lexicon)._numbered()


def with_words_like(data: Grouped, fitted: Grouped) -> Grouped:
    """New texts must drop and keep the words that the fitted ones did, unless they were given lists of their own."""
    ours = fitted._lexicon
    theirs = data._lexicon
    if ours is None or theirs is None or ours == theirs:
        return data
    if ours.language != theirs.language:
        raise InputError(
            f"the fit read its text as language {ours.language!r}, but the new text as {theirs.language!r}"
        )
    if theirs.stop_words or theirs.keep_words:
        ours = replace(theirs, phrases=ours.phrases, dropped=ours.dropped, keeps_acronyms=ours.keeps_acronyms)
    has_texts = data._details is not None and "text" in data._details
    return data._read_by(ours) if has_texts and ours != theirs else data


def as_points(given: Any, like: Grouped | None = None, of_words: bool | None = None) -> Grouped:
    """Data for a model of the zoo. A table or a file is read by the columns that `like`, the fitted data, came from.

    Where the model is known to be `of_words`, a matrix holds counts. Where it is known not to be, integers are numbers.
    """
    of_words = of_words if like is None else like.vocabulary is not None
    if of_words and _are_dense_counts(given, like):
        data = Grouped.from_counts(given, vocabulary=_unnamed_words(given, like))
        if like is None and given.shape[1] < _FEW_WORDS:
            notify(
                f"each row is read as a text's counts of {given.shape[1]} words; if the columns are groups and values, "
                "name them in Grouped.from_frame, and if they are counts, Grouped.from_counts reads them in silence"
            )
    else:
        data = _as_given(given, like, are_numbers=of_words is False)
    data = as_numbers(data) if of_words is False else data
    data = replace(data, _has_own_index=True) if has_own_index(given) else data
    return (data if like is None else with_words_like(data, like))._written_out()


def as_numbers(data: Grouped) -> Grouped:
    """Integers that were taken for the ids of nameless words, as the numbers that they are. Other data stays."""
    if data._row_level != 1 or data.vocabulary != tuple(map(str, range(len(data.vocabulary or ())))):
        return data
    return replace(data, values=data.values[:, None].astype(float), vocabulary=None)


def as_counts(given: Any, like: Grouped | None = None) -> Grouped:
    """As `as_points`, but a matrix holds counts, and counts need not be written out."""
    if isinstance(given, pd.DataFrame) and not (like and like._columns):
        epoch = find_column(given.columns, "epoch")
        groups, given = ({}, given) if epoch is None else ({"epoch": given[epoch]}, given.drop(columns=epoch))
        if given.select_dtypes("number").shape != given.shape:
            raise InputError("the table has columns that are not counts; name its columns in read_epochs")
        return Grouped.from_counts(given, groups)
    data = _as_given(given, like)
    if data.vocabulary is None and data.levels == 1 and not isinstance(given, Grouped) and data._columns is None:
        return Grouped.from_counts(data.values, vocabulary=like.vocabulary if like else None)
    return data


def read_like(
    fitted: Grouped, sources: Sequence[Source], columns: Mapping[str, Any], encoding: str = "utf-8"
) -> Grouped:
    """Read new files as the fitted data was read, but for the `columns` given."""
    wanted = {name: x for name, x in (fitted._columns or {}).items() if x}
    language = fitted._lexicon or "none"
    if "epochs" in wanted and not columns:
        return _epochs_like(sources, wanted["epochs"], language=language, encoding=encoding)
    wanted = {name: x for name, x in wanted.items() if name != "epochs"} | dict(columns)
    if reads_transcripts(fitted, sources, columns):
        wanted = {}  # they may come in any kind of file
    if fitted.vocabulary is None and "values" not in wanted:
        raise InputError("the fit is of unnamed values, so name the file's columns of values and of groups")
    return read(sources, **wanted, language=language, encoding=encoding)


def reads_transcripts(fitted: Grouped, sources: Sequence[Source], columns: Mapping[str, Any]) -> bool:
    """Whether `read_like` takes these files as transcripts, and not as tables with named columns."""
    own = {name: x for name, x in (fitted._columns or {}).items() if x}
    if fitted.vocabulary is None or ("epochs" in own and not columns):
        return False
    wanted = {name: x for name, x in own.items() if name != "epochs"} | dict(columns)
    are_tables = all(Path(source).suffix.lower() in TABLES for source in sources)
    return not wanted or (wanted == _TRANSCRIPTS and (_is_by_sentence(fitted) or not are_tables))


def _is_by_sentence(fitted: Grouped) -> bool:
    """A fit of whole documents, a row for each, keeps new ones whole too."""
    columns = {name: x for name, x in (fitted._columns or {}).items() if x}
    return columns == _TRANSCRIPTS and len(fitted._places) > len(fitted._levels[1].ids)


def _epochs_like(source: Any, settings: Mapping[str, Any], **reading: Any) -> Grouped:
    """New rows need no polarity."""
    try:
        return read_epochs(source, **settings, **reading)
    except InputError as error:
        if f"missing column {settings['polarity']!r};" not in str(error):
            raise
        return _epochs_like(source, {**settings, "polarity": None}, **reading)


def _are_dense_counts(given: Any, like: Grouped | None) -> bool:
    if isinstance(given, pd.DataFrame):
        if (like and like._columns) or given.select_dtypes("number").shape != given.shape:
            return False
        given = given.to_numpy(float, na_value=np.nan)
    is_matrix = isinstance(given, np.ndarray) and given.ndim == 2 and given.shape[1] > 1 and given.dtype.kind in "iuf"
    return is_matrix and bool(((given >= 0) & (given % 1 == 0)).all())


def _unnamed_words(counts: Any, like: Grouped | None) -> tuple[str, ...] | None:
    """Columns without names are the fitted words, as they were before or after any were filtered out."""
    if like is None or isinstance(counts, pd.DataFrame):
        return None
    return like._unfiltered if len(like._unfiltered or ()) == counts.shape[1] else like.vocabulary


def _as_given(given: Any, like: Grouped | None, are_numbers: bool = False) -> Grouped:
    from scipy.sparse import issparse

    if isinstance(given, Grouped):
        return given
    language, columns = ("en", None) if like is None else (like._lexicon or "none", like._columns)
    if isinstance(given, pd.DataFrame):
        if like is not None and _is_by_sentence(like):
            return as_grouped(given, language)
        if columns and "epochs" in columns:
            return _epochs_like(given, columns["epochs"], language=language)
        return Grouped.from_frame(given, **(columns or {"values": list(given.columns)}), language=language)
    if (paths := given if isinstance(given, list | tuple) else [given]) and all(map(_is_path, paths)):
        return read(paths) if like is None else read_like(like, paths, {})
    if issparse(given):
        return Grouped.from_counts(given, vocabulary=_unnamed_words(given, like))
    if isinstance(given, str) or (
        isinstance(given, list | tuple | pd.Series) and any(isinstance(x, str) for x in given)
    ):
        if are_numbers and not isinstance(given, str):  # answers such as yes and no
            name = getattr(given, "name", None) or "value_0"
            return _as_given(pd.DataFrame({(columns or {"values": [name]})["values"][0]: list(given)}), like)
        return Grouped.from_texts(given, language=language)
    if isinstance(given, list | tuple | pd.Series) and _are_token_lists(given):
        return _from_token_lists(list(given), like)
    if are_sequences(given, like):
        data = from_sequences(given, like, are_numbers)
    else:
        array = _as_array(given)
        data = Grouped.from_arrays(array.astype(float) if are_numbers and array.dtype.kind in "iu" else array)
    if like is None and data.vocabulary is not None:
        notify(
            "a vector of integers is read as word ids, which have no size or order; if they are counts, pass "
            "components=sz.Poisson() or sz.NegativeBinomial(), if they are 0 or 1 sz.Bernoulli(), and to read them "
            "as real values, give them as floats"
        )
    return data


def _as_array(given: Any) -> np.ndarray:
    try:
        return np.asanyarray(given)
    except ValueError as error:
        raise InputError("the rows differ in length; fill gaps with NaN, or give sequences as arrays") from error


def _are_token_lists(given: Iterable[Any]) -> bool:
    rows = [row for row in given if not isinstance(row, list | tuple | np.ndarray) or len(row)]
    return bool(rows) and all(isinstance(row, list | tuple | np.ndarray) and isinstance(row[0], str) for row in rows)


def _from_token_lists(documents: list[Any], like: Grouped | None) -> Grouped:
    """As gensim takes a corpus: the tokens are words as they stand. A fit of texts stems them as it did its own."""
    from scipy.sparse import csr_array

    if like is not None and like._lexicon is not None:
        return Grouped.from_texts([" ".join(map(str, tokens)) for tokens in documents], language=like._lexicon)
    tokens = np.array([str(token) for document in documents for token in document], dtype=object)
    vocabulary, ids = np.unique(tokens, return_inverse=True)
    rows = np.repeat(np.arange(len(documents)), list(map(len, documents)))
    counts = csr_array((np.ones(len(ids), int), (rows, ids)), shape=(len(documents), len(vocabulary)))
    # Counts keep no order, and the documents' rows lie in sequence.
    return replace(Grouped.from_counts(counts, vocabulary=list(vocabulary)), values=ids.astype(np.int32))


def _from_transcripts(transcripts: Mapping[Any, Any], lexicon: Lexicon) -> Grouped:
    """Each transcript is a text to split, or a list of its sentences."""
    names = list[Any]()
    sentences = list[Turn]()
    for name, transcript in transcripts.items():
        if isinstance(transcript, bytes) or not isinstance(transcript, Iterable):
            kind = type(transcript).__name__
            raise InputError(f"transcript {name} is of type {kind}; give texts, lists of sentences, or only paths")
        if isinstance(transcript, str):
            spoken = sentence_tables.sentences_of(transcript, lexicon.language)
        else:
            spoken = list(map(Turn, transcript))
        if not spoken:
            raise InputError(f"transcript {name} is empty")
        names += [name] * len(spoken)
        sentences += spoken
    if not names:
        raise InputError("there are no transcripts")
    data = Grouped.from_texts([turn.text for turn in sentences], {"transcript": pd.Series(names)}, language=lexicon)
    details = sentence_tables.from_turns(sentences)
    if "paragraph" in details:
        data = data._marked("paragraph", details.pop("paragraph"))
    return replace(data, _details=details)


def _is_path(item: object) -> bool:
    """A file's name is never meant as a transcript of one word, even when it is misspelt."""
    if not isinstance(item, str):
        return isinstance(item, os.PathLike)
    return os.path.exists(item) or (len(item.split()) == 1 and Path(item).suffix.lower() in SUFFIXES)
