"""A table of who said what and when, as one count vector for each author and epoch."""

import os
import re
import unicodedata
from collections.abc import Sequence
from datetime import UTC
from typing import Any

import numpy as np
import pandas as pd
from jaxtyping import Float

from . import epochs
from .dates import dated, dates, look_dated
from .errors import InputError, notify, where
from .grouped import Grouped, Level
from .ids import checked_ids, notice_twins
from .numbers import columns_of_numbers, numbers
from .paths import Source
from .table_files import read_columns
from .tables import as_names, select
from .text.lexicon import Language, Lexicon, WordList
from .text.words import content_words
from .zones import notice_local_times, zone_named

_SIGNS = {"positive": 1, "pos": 1, "+": 1, "negative": -1, "neg": -1, "-": -1}
_SIGNS |= dict.fromkeys(("neutral", "ambiguous", "mixed"), 0)


def read_epochs(
    source: Source | Sequence[Source] | pd.DataFrame,
    time: str | None = None,
    *,
    author: str | None = None,
    features: Sequence[str] | None = None,
    counts: Sequence[str] | None = None,
    text: str | None = None,
    epoch: str | None = None,
    cuts: Sequence[Any] | None = None,
    start: Any = None,
    polarity: str | None = None,
    day_first: bool | None = None,
    time_zone: str | None = None,
    language: Language = "en",
    encoding: str = "utf-8",
    stop_words: WordList = None,
    keep_words: WordList = None,
) -> Grouped:
    """Read a table of who said what and when, as data for `TMM`, `MM` and `PLSA`.

    Time is divided into periods called epochs. All that one author said in one epoch becomes an instance, which is a
    vector of counts of features. See docs/guides/opinions.md and docs/input.md.

    Args:
        source: A DataFrame, or the paths of tables.
        time: The column of dates. If neither `epoch` nor `cuts` is given, each of its values is an epoch.
        author: The column of authors. Without it, each row is an instance.
        features, counts, text: What to count. Give one of them: columns in which each combination of values is a
            feature, columns that already hold counts, or a column of text whose words are the features.
        epoch: A period such as "1D", "2W" or "1Y", or the column that names each row's epoch.
        cuts: The dates at which new epochs begin.
        start: The day from which periods such as "2W" are counted. By default the first day in the data.
        polarity: A column whose sign says whether a row is for or against, for the measure of homogeneity.
        day_first: Whether the day comes first in dates such as 03/04/2026, if no row makes that clear.
        time_zone: The place (Asia/Tokyo) or offset (+09:00) whose midnight begins a day. By default, UTC.
        language: The language, which picks the stop words and the stemmer: a code such as "de", or "none" to keep every
            word.
        encoding: The files' text encoding.
        stop_words, keep_words: Words to drop in addition to the language's stop words, and words to keep although they
            would be dropped.

    Returns:
        `Grouped` data, with the count vectors grouped by epoch.

    Example:
        >>> import pandas as pd
        >>> import stickzoo as sz
        >>> rows = pd.DataFrame({"day": ["2026-03-01"] * 20 + ["2026-03-02"] * 20, "who": list("abcd") * 10})
        >>> rows["about"] = ["fares", "fares", "delays", "delays"] * 10
        >>> sz.read_epochs(rows, "day", author="who", features=["about"], epoch="1D")
        Grouped(40 tokens of 2 words < 8 x author < 2 x epoch)
    """
    features = list(dict.fromkeys(as_names(features)))
    counts = list(dict.fromkeys(as_names(counts)))
    cuts = [] if cuts is None else list(cuts) if np.ndim(cuts) else [cuts]
    day_first = None if day_first is None else bool(day_first)
    if any(isinstance(name, list | tuple) for name in (time, author, text, epoch, polarity)):
        raise InputError("time, author, text, epoch and polarity each name one column")
    if bool(features) + bool(counts) + (text is not None) != 1:
        raise InputError("give exactly one of features, counts and text")
    if epoch is not None and cuts:
        raise InputError("give either epoch or cuts, not both")
    period = None if epoch is None else epochs.period_of(str(epoch))
    if (when := time if period or epoch is None else epoch) is None:
        raise InputError("name the column of times")
    ids = [when, *as_names(author)]
    wanted = list(dict.fromkeys([*ids, *features, *counts, *as_names(text), *as_names(polarity)]))
    table = _table(source, wanted, ids, counts, encoding)

    # The order that these dates settle holds for the cuts, and for later data.
    zone = UTC if time_zone is None else zone_named(str(time_zone))
    if is_dated := bool(period or cuts or look_dated(table[when])):
        times, day_first, offsets = dated(table[when], day_first, zone)
        if time_zone is None and (period or cuts):
            notice_local_times(offsets)
    if period:
        first = times.min() if start is None else dates(pd.Series([start], name="start"), day_first, zone)[0]
        start = str(first.date())
        number, names = epochs.by_period(times, period, start)
    elif cuts:
        number, names = epochs.by_cuts(times, cuts, day_first, zone)
    else:
        number, names = epochs.by_column(times.rename(when) if is_dated and time_zone else table[when], day_first)

    # Instances lie epoch by epoch. Without authors they are reported in the order of the rows.
    code, authors = pd.factorize(_ids(np.asarray(table[author]))) if author else (np.arange(len(table)),) * 2
    pairs, instance = np.unique(number * len(authors) + code, return_inverse=True)
    levels = _ids(np.asarray(authors)[pairs % len(authors)]), _ids(np.asarray(names))
    lexicon = Lexicon.of(language, stop_words, keep_words)
    row, feature, count, vocabulary, spellings = _cells(table, features, counts, text, lexicon)
    cells, cell = np.unique(instance[row] * len(vocabulary) + feature, return_inverse=True)
    details = None
    if polarity:
        votes = _signs(table[polarity]) * (table[counts].sum(axis=1).to_numpy() if counts else 1)
        details = pd.DataFrame(
            {
                name: np.bincount(instance, np.maximum(sign * votes, 0))
                for name, sign in (("positive", 1), ("negative", -1))
            }
        )
    settings: dict[str, Any] = {
        "time": time,
        "author": author,
        "features": features,
        "counts": counts,
        "text": text,
        "epoch": epoch,
    }
    settings |= {
        "cuts": list(map(str, cuts)),
        "start": start if period else None,
        "polarity": polarity,
        "day_first": day_first,
        "time_zone": time_zone and str(time_zone),
    }
    return Grouped(
        values=(cells % len(vocabulary)).astype(np.int32),
        vocabulary=vocabulary,
        _levels=(
            Level("author", levels[0], cells // len(vocabulary)),
            Level("epoch", levels[1], pairs // len(authors)),
        ),
        _row_level=2,
        _places=np.arange(len(pairs)) if author else instance,
        _details=details,
        _spellings=spellings,
        language=lexicon.language if text else None,
        _lexicon=lexicon if text else None,
        _columns={"epochs": settings},
        _repeats=np.bincount(cell, count).astype(np.int64),
    )


def _table(source: Any, wanted: list[str], ids: list[str], counts: list[str], encoding: str) -> pd.DataFrame:
    if not isinstance(source, pd.DataFrame):
        paths = list(source) if isinstance(source, list | tuple) else [source]
        if not all(isinstance(path, str | os.PathLike) for path in paths):
            raise InputError("the rows must be one DataFrame, or the paths of tables")
        return read_columns(paths, wanted, ids, counts, encoding, whole=True)
    if (table := select(source, wanted)).empty:
        raise InputError("the table has no rows")
    for name in ids:
        table[name] = checked_ids(table[name])
        notice_twins(table[name])
    read = columns_of_numbers((table[name] for name in counts), whole=True)
    return table.assign(**dict(zip(counts, read, strict=True)))


def _cells(
    table: pd.DataFrame, features: list[str], counts: list[str], text: str | None, lexicon: Lexicon
) -> tuple[Any, ...]:
    """The row, feature and count of everything said, and the features' names and spellings."""
    if text is not None:
        words = content_words(["" if pd.isna(cell) else str(cell) for cell in table[text]], lexicon)
        found: tuple[Any, ...] = words.text, words.ids, None, words.vocabulary, words.spellings
    elif counts:
        values = table[counts].to_numpy(float)
        if blanks := np.isnan(values).sum():
            notify(f"{blanks:,} empty count(s) are taken as 0")
        values = np.where(np.isnan(values), 0, values)
        for row, column in np.argwhere((values < 0) | (values != values.round()) | (values > 2**40))[:1]:
            found_in = f"{values[row, column]:g} in column {counts[column]!r}"
            raise InputError(f"{where(table, table.index[row])} has {found_in}, which is no count")
        found = *np.nonzero(values), values[values > 0], tuple(counts), None
    else:
        try:
            code = table.groupby(features, sort=False, dropna=False).ngroup().to_numpy()
        except TypeError as error:
            raise InputError(
                "a feature's cell must hold one value; DataFrame.explode gives each its own row"
            ) from error
        combinations = table[features].iloc[np.unique(code, return_index=True)[1]].astype(object).map(_spelt)
        names = np.array([" | ".join(cells) for cells in combinations.itertuples(index=False)], dtype=object)
        said = np.array([bool(name.strip(" |")) for name in names])
        vocabulary = np.unique(names[said])
        for name in features:
            notice_twins(combinations[name])
        row = np.flatnonzero(said[code])
        found = row, np.searchsorted(vocabulary, names)[code[row]], None, tuple(vocabulary), None
    if not len(found[0]):
        raise InputError("no row has a feature, a count or a word other than stop words")
    return found


def _signs(cells: pd.Series) -> Float[np.ndarray, " row"]:
    code, spelt = pd.factorize(cells, use_na_sentinel=False)
    named = [_SIGNS.get(str(cell).strip().lower(), cell) for cell in spelt]
    try:
        return np.sign(
            np.nan_to_num(
                numbers(pd.Series(named, cells.index[np.unique(code, return_index=True)[1]], object, cells.name))
            )
        )[code]
    except InputError as error:
        raise InputError(f"{error}; a polarity is a number, or positive, negative or neutral") from error


def _spelt(cell: object) -> str:
    """1, +1 and 1.0 are one value, but 01 is a code of its own."""
    text = "" if pd.isna(cell) else unicodedata.normalize("NFKC", str(cell)).strip().replace("\N{MINUS SIGN}", "-")
    return found[1] if (found := re.fullmatch(r"\+?(-?(?:0|[1-9]\d*))(?:[.,]0{1,2})?", text)) else text


def _ids(values: np.ndarray) -> np.ndarray:
    """Numbers or text, which save and load unchanged."""
    return values if values.dtype.kind in "iuf" else np.array(list(map(str, values)), dtype=object)
