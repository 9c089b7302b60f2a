"""The one container that every model reads."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress, pairwise
from typing import Any, Self

import numpy as np
import pandas as pd
from jaxtyping import Bool, Float, Int, Shaped
from numpy.typing import ArrayLike

from .categories import coded, holds_categories
from .errors import InputError, notify
from .numbers import columns_of_numbers
from .tables import as_names, declared_among, plain_name, select, with_declared
from .text.collocations import collocations
from .text.lexicon import Language, Lexicon, WordList
from .text.vectors import default_model, embedded
from .text.words import content_words, within_frequencies
from .typed import as_loose_text

_MOST_WORDS = 10_000_000  # in a vocabulary that is made up for bare ids
_MOST_TOKENS = 200_000_000  # that counts are written out as

# Id arrays, outermost first. A mapping also names them.
Groups = Sequence[ArrayLike] | Mapping[str, ArrayLike]


@dataclass(frozen=True, eq=False, repr=False)
class Level:
    """The units of one level, such as the sentences, each group's members side by side."""

    name: str
    ids: Shaped[np.ndarray, " unit"]  # the user's own
    owner: Int[np.ndarray, " member"]  # the unit that holds each member of the level below
    is_numbered: bool = False  # the ids are only places in the user's list


@dataclass(frozen=True, eq=False, repr=False)
class Grouped:
    """Datapoints in nested groups, such as words in sentences in transcripts, or pupils in schools.

    Make one with `from_texts`, `from_frame`, `from_arrays`, `from_counts` or `stickzoo.read`. The datapoints are level
    1, their groups level 2, and so on. See docs/terms.md.

    Groups are given outermost first. The ids of inner groups are either unique, or numbered afresh in each outer group.
    The rows of a group need not be adjacent. They keep the order in which they are given, unless `order` sorts them.

    Attributes:
        values: Word ids, or a row of real values for each datapoint. The datapoints of each group are adjacent.
        vocabulary: The word of each id, or None for real values.
        language: The language in which the texts were read, or None.

    Example:
        >>> import stickzoo as sz
        >>> sz.Grouped.from_arrays([41.5, 38.0, 52.5], {"school": ["a", "a", "b"]})
        Grouped(3 points < 2 x school)
    """

    values: Shaped[np.ndarray, "point ..."]  # word ids, or real vectors
    vocabulary: tuple[str, ...] | None
    _levels: tuple[Level, ...]  # innermost first
    _row_level: int  # the level whose units were the input's rows: 1 for points, 2 for texts and count vectors
    _places: Int[np.ndarray, " row"]  # where each input row is among those units
    _details: pd.DataFrame | None = None  # text, times and speakers of those units
    _spellings: tuple[str, ...] | None = None
    language: str | None = None
    _columns: Mapping[str, Any] | None = None  # the arguments of `from_frame`, to read new data alike
    _repeats: Int[np.ndarray, " point"] | None = None  # of each word id, where counts are not written out as tokens
    _vectors: Float[np.ndarray, "sentence value"] | None = None
    _embedder: str | None = None  # the model that made them
    _lexicon: Lexicon | None = None  # by which the texts were read
    _marks: pd.DataFrame | None = None  # whether each sentence opens a `paragraph`, or a known `story`
    # By column: the names that its values stand for, or none if the values themselves name the categories.
    _categories: Mapping[str, tuple[str, ...]] | None = None
    _unfiltered: tuple[str, ...] | None = None  # the words of a matrix of counts, before any were dropped
    _has_own_index: bool = False  # the user's table had one, which the rows of results do not follow

    @classmethod
    def from_arrays(
        cls,
        values: ArrayLike,
        groups: Groups = (),
        *,
        order: ArrayLike | None = None,
        vocabulary: Sequence[str] | None = None,
    ) -> Self:
        """Make data from arrays, with one row for each datapoint.

        Args:
            values: The datapoints. A vector of integers is read as word ids. Anything else is read as real values, with
                NaN for a missing one.
            groups: Arrays of group ids, outermost first, each with an entry for every row. A dict also names the
                levels.
            order: Values, such as times, by which to sort the rows of each group. By default they stay in the order
                given.
            vocabulary: The word of each id. By default each word is named by its id.
        """
        points = np.asarray(values)
        if isinstance(values, np.ma.MaskedArray):
            points = np.ma.filled(values.astype(float), np.nan)
        if points.dtype.kind == "b":
            points = points.astype(float)
        if points.dtype.kind not in "iuf" or points.ndim not in (1, 2) or not points.size:
            raise InputError("values must be a non-empty vector or matrix of numbers; for text use from_texts")
        words = None
        if points.dtype.kind != "f" and points.ndim == 1:
            if vocabulary is None and points.max() >= _MOST_WORDS:
                raise InputError(
                    f"word id {points.max()} is out of range; if these are real values, give them as floats"
                )
            words = _vocabulary(vocabulary, int(points.max()) + 1)
            if len(outside := points[(points < 0) | (points >= len(words))]):
                raise InputError(f"word id {outside[0]} is outside the vocabulary of {len(words)} words")
            points = points.astype(np.int32)
        elif vocabulary is not None:
            raise InputError("a vocabulary goes with a vector of integer word ids")
        else:
            points = points.astype(np.float64).reshape(len(points), -1)
            if len(infinite := np.argwhere(np.isinf(points))):
                raise InputError(
                    "row {} has an infinite value in column {}; use NaN for a missing one".format(*infinite[0])
                )
        rows, levels = _nest(len(points), groups, order)
        return cls(points[rows], words, levels, 1, np.argsort(rows))

    @classmethod
    def from_counts(
        cls,
        counts: Any,
        groups: Groups = (),
        *,
        order: ArrayLike | None = None,
        vocabulary: Sequence[str] | None = None,
    ) -> Self:
        """Make data from word counts, with one row for each text.

        Args:
            counts: An array, a SciPy sparse matrix, or a table with the words as columns.
            groups: Arrays of group ids, outermost first, each with an entry for every row. A dict also names the
                levels.
            order: Values, such as times, by which to sort the rows of each group. By default they stay in the order
                given.
            vocabulary: The word of each column. By default a table's column names, or the columns' numbers.
        """
        from scipy.sparse import csr_array

        if isinstance(counts, pd.DataFrame):
            vocabulary = list(counts.columns) if vocabulary is None else vocabulary
            counts = np.column_stack(columns_of_numbers((column for _, column in counts.items()), whole=True))
        table = csr_array(counts)
        if table.ndim != 2 or not np.all(
            np.isfinite(table.data) & (table.data >= 0) & (table.data.round() == table.data)
        ):
            raise InputError("counts must be a matrix of whole numbers, none negative")
        words = _vocabulary(vocabulary, table.shape[1])
        if len(words) != table.shape[1]:
            raise InputError(f"counts has {table.shape[1]} columns, but the vocabulary has {len(words)} words")
        rows, levels = _nest(table.shape[0], groups, order)
        cells = table[rows].tocoo()
        texts = Level("row", rows, cells.row, is_numbered=True)
        counted = cls(cells.col.astype(np.int32), words, (texts, *levels), 2, np.argsort(rows), _repeats=cells.data)
        return counted._written_out()

    @classmethod
    def from_texts(
        cls,
        texts: Sequence[str],
        groups: Groups = (),
        *,
        order: ArrayLike | None = None,
        language: Language = "en",
        stop_words: WordList = None,
        keep_words: WordList = None,
    ) -> Self:
        """Make data from texts, whose words are the datapoints.

        Args:
            texts: The texts. `News` takes each as a sentence if `groups` is given, and otherwise as a whole transcript.
            groups: Arrays of group ids, outermost first, each with an entry for every row. A dict also names the
                levels.
            order: Values, such as times, by which to sort the rows of each group. By default they stay in the order
                given.
            language: The language, which picks the stop words and the stemmer: a code such as "de", or "none" to keep
                every word.
            stop_words, keep_words: Words to drop in addition to the language's stop words, and words to keep although
                they would be dropped.
        """
        written = [texts] if isinstance(texts, str) else list(texts)
        for row, text in enumerate(written):
            if not isinstance(text, str):
                raise InputError(f"text {row} is of type {type(text).__name__}, not a string")
        lexicon = Lexicon.of(language, stop_words, keep_words)
        rows, levels = _nest(len(written), groups, order)
        details = pd.DataFrame({"text": [written[row] for row in rows]})
        no_words = np.zeros(0, np.int32)
        unread = cls(no_words, (), (Level("row", rows, no_words, True), *levels), 2, np.argsort(rows), details)
        return unread._read_by(lexicon)

    @classmethod
    def from_frame(
        cls,
        frame: pd.DataFrame,
        groups: Sequence[str] = (),
        *,
        values: Sequence[str] | None = None,
        categories: Sequence[str] | None = None,
        text: str | None = None,
        order: str | None = None,
        language: Language = "en",
        stop_words: WordList = None,
        keep_words: WordList = None,
    ) -> Self:
        """Make data from a table, with one row for each datapoint or text.

        Args:
            frame: The table. If it holds text, its numeric columns `start` and `end` are kept as times in seconds, and
                its column `speaker` is kept too. A change in its column `paragraph` is a paragraph break.
            groups: The columns of group ids, outermost first.
            values: The numeric or categorical columns, if the rows are datapoints. Booleans, pandas categoricals and
                text with few different entries are categorical.
            categories: Further columns to treat as categorical, whatever they look like.
            text: The column of text, "text" by default.
            order: The column by which to sort the rows of each group. By default they stay in the order given.
            language: The language, which picks the stop words and the stemmer: a code such as "de", or "none" to keep
                every word.
            stop_words, keep_words: Words to drop in addition to the language's stop words, and words to keep although
                they would be dropped.
        """
        names = as_names(groups)
        declared = as_names(categories)
        measured = with_declared(as_names(values), declared)
        declared = declared_among(measured, declared)
        if measured and text is not None:
            raise InputError("give either values or text, not both")
        content = measured or [text := text or "text"]
        optional = [] if measured else ["start", "end", "speaker", "paragraph"]
        table = select(frame, [*names, *content, *as_names(order)], optional)
        for name in names:
            if (blank := table[name].isna() | (table[name] == "")).any():
                raise InputError(f"column {name!r} is empty in {frame.index.name or 'row'} {blank.idxmax()}")
        columns = {"groups": names, "values": measured or None, "text": text, "order": order}
        if measured:
            named = {name: coded(table[name], declared) for name in measured if holds_categories(table[name], declared)}
            numeric = (table[name] for name in measured if name not in named)
            numbers = iter(columns_of_numbers(numeric, may_be_categories=True))
            points = np.column_stack([named[name][0] if name in named else next(numbers) for name in measured])
            for row, column in np.argwhere(np.isinf(points))[:1]:
                where = f"{frame.index.name or 'row'} {frame.index[row]}"
                raise InputError(f"{where} has an infinite value in column {measured[column]!r}")
            data = cls.from_arrays(points, {name: table[name] for name in names}, order=table[order] if order else None)
            if named:
                columns["categories"] = list(named)
                data = replace(data, _categories={str(name): own[1] for name, own in named.items()})
            return replace(data, _columns=columns, _has_own_index=has_own_index(frame))
        if table[text].map(pd.api.types.is_list_like).any():
            raise InputError(
                f"column {text!r} holds lists; join each into a text, or give the lists to `fit` as they are"
            )
        data = cls.from_texts(
            ["" if pd.isna(cell) else str(cell) for cell in table[text]],
            {name: table[name] for name in names},
            order=table[order] if order else None,
            language=Lexicon.of(language, stop_words, keep_words),
        )
        details = table.filter(["start", "end"]).select_dtypes("number").astype(float)
        if "speaker" in table and "speaker" not in map(plain_name, [*names, text]):
            details["speaker"] = as_loose_text(table["speaker"]).to_numpy()
        details = details.iloc[np.argsort(data._places)].reset_index(drop=True)
        if "paragraph" in table:
            data = data._marked("paragraph", as_loose_text(table["paragraph"]))
        details = pd.concat([data._details, details], axis=1)
        return replace(data, _details=details, _columns=columns, _has_own_index=has_own_index(frame))

    def texts(self) -> pd.DataFrame:
        """List the texts in input order, with their groups' ids, `text`, and any `start`, `end` and `speaker`."""
        if self._details is None or "text" not in self._details:
            raise InputError("the data holds no texts")
        ids = {}
        unit = np.arange(len(self._details))
        for level in self._levels[1:]:
            unit = level.owner[unit]
            ids[level.name] = level.ids[unit]
        table = pd.concat([pd.DataFrame(dict(reversed(ids.items()))), self._details], axis=1)
        return table.iloc[self._places].reset_index(drop=True)

    def with_vectors(
        self, vectors: ArrayLike | str | os.PathLike[str] | bool = True, *, device: str | None = None
    ) -> Self:
        """Return a copy with an embedding of each sentence, which `News` uses beside the words.

        Args:
            vectors: An array with one row for each input row, or the name or folder of a sentence-transformers model.
                True picks a MiniLM model, English or multilingual according to the data's language. An embedding model
                needs the extra `stickzoo[vectors]`.
            device: Where the embedding model runs: "cpu" or "gpu". By default a GPU, if there is one.
        """
        if self.levels < 3 or self._row_level != 2:
            raise InputError("vectors go with data whose rows are sentences in transcripts")
        if vectors is True or isinstance(vectors, str | os.PathLike):
            if self._details is None or "text" not in self._details:
                raise InputError("the data has no text to embed; give the vectors as an array")
            model = default_model(self.language) if vectors is True else os.fspath(vectors)
            return replace(self, _vectors=embedded(self._details["text"], model, device), _embedder=model)
        points = np.asarray(vectors)
        if points.dtype.kind not in "iuf" or points.ndim != 2 or len(points) != len(self._places) or not points.size:
            raise InputError(f"vectors must be numbers, in one row for each of the {len(self._places):,} sentences")
        if not np.isfinite(points).all():
            raise InputError(f"the vector of sentence {np.isfinite(points).all(1).argmin()} is not finite")
        return replace(self, _vectors=points[np.argsort(self._places)], _embedder=None)

    def filter_words(self, min_df: float = 1, max_df: float = 1.0) -> Self:
        """Return a copy without the rarest and the commonest words. A fit drops the same words from new text.

        Args:
            min_df, max_df: The smallest and the largest number of documents that a word may be in. An integer counts
                documents, and a float is a share of them. A document is an innermost named group, or else a row.
        """
        if self.vocabulary is None or not self._levels:
            raise InputError("filter_words needs words in documents")
        document = self._levels[0].owner
        if self._row_level == 2 and self.levels > 2:
            document = self._levels[1].owner[document]
        documents = len(self._levels[min(self._row_level, len(self._levels)) - 1].ids)
        is_kept = within_frequencies(self.values, document, documents, len(self.vocabulary), min_df, max_df)
        return self._keeping_words(is_kept)

    def with_phrases(self, phrases: Sequence[str] | str | bool = True) -> Self:
        """Return a copy in which phrases such as "Six Nations" are single words. Call it before `filter_words`.

        Args:
            phrases: A list of phrases, or True to find the pairs of words that occur together far more often than by
                chance.
        """
        if self._lexicon is None or self._details is None or "text" not in self._details:
            raise InputError(
                "phrases are found in texts, and this data has none; in lists of tokens, join them yourself"
            )
        if phrases is False:
            return self
        found = collocations(self._details["text"], self._lexicon) if phrases is True else as_names(phrases)
        data = self._read_by(self._lexicon.with_phrases(found))
        used = set(data.vocabulary or ())
        if phrases is not True and (unused := [x for x in found if self._lexicon.phrase_stem(x) not in used]):
            notify(f"no text has the phrase(s) {', '.join(map(repr, unused[:5]))}; punctuation parts a phrase")
        return data

    @property
    def levels(self) -> int:
        """The depth of the nesting, counting the datapoints as level 1."""
        return 1 + len(self._levels)

    def _numbered(self) -> Self:
        """For data whose outermost groups were the items of a list."""
        return replace(self, _levels=(*self._levels[:-1], replace(self._levels[-1], is_numbered=True)))

    def _marked(self, name: str, ids: ArrayLike) -> Self:
        """With a mark on each sentence whose id differs from the last. The ids are in input order."""
        in_sequence = pd.Series(np.asarray(ids)[np.argsort(self._places)])
        marks = pd.DataFrame() if self._marks is None else self._marks
        return replace(self, _marks=marks.assign(**{name: (in_sequence != in_sequence.shift()).astype(bool)}))

    def _read_by(self, lexicon: Lexicon) -> Self:
        """With the words that this lexicon finds in the texts."""
        assert self._details is not None
        words = content_words(self._details["text"], lexicon)
        return replace(
            self,
            values=words.ids,
            vocabulary=words.vocabulary,
            _levels=(replace(self._levels[0], owner=words.text), *self._levels[1:]),
            _spellings=words.spellings,
            language=lexicon.language,
            _lexicon=lexicon,
        )

    def _keeping_words(self, is_kept: Bool[np.ndarray, " word"]) -> Self:
        assert self.vocabulary is not None
        tokens = is_kept[self.values]
        dropped = frozenset(compress(self.vocabulary, ~is_kept))
        filtered = replace(
            self,
            values=self.values[tokens],
            _levels=(replace(self._levels[0], owner=self._levels[0].owner[tokens]), *self._levels[1:]),
            _places=self._places if self._row_level == 2 else np.cumsum(tokens)[self._places[tokens[self._places]]] - 1,
            _repeats=None if self._repeats is None else self._repeats[tokens],
            _unfiltered=None if self._lexicon else self._unfiltered or self.vocabulary,
            _lexicon=self._lexicon and replace(self._lexicon, dropped=self._lexicon.dropped | dropped),
        )
        return filtered._renumbered(is_kept)

    def _renumbered(self, is_kept: Bool[np.ndarray, " word"]) -> Self:
        """With only these words in its vocabulary. No token may be of another."""
        assert self.vocabulary is not None
        return replace(
            self,
            values=(np.cumsum(is_kept, dtype=np.int32) - 1)[self.values],
            vocabulary=tuple(compress(self.vocabulary, is_kept)),
            _spellings=self._spellings and tuple(compress(self._spellings, is_kept)),
        )

    def _written_out(self) -> Self:
        if self._repeats is None:
            return self
        if (tokens := self._repeats.sum(dtype=float)) > _MOST_TOKENS:
            raise InputError(f"the counts add up to {tokens:,.0f} tokens, and this takes at most {_MOST_TOKENS:,}")
        repeats = self._repeats.astype(int)
        texts = replace(self._levels[0], owner=np.repeat(self._levels[0].owner, repeats))
        return replace(self, values=np.repeat(self.values, repeats), _levels=(texts, *self._levels[1:]), _repeats=None)

    def __repr__(self) -> str:
        points = len(self.values) if self._repeats is None else self._repeats.sum()
        kind = f"tokens of {len(self.vocabulary):,} words" if self.vocabulary is not None else "points"
        nesting = "".join(f" < {len(level.ids):,} x {level.name}" for level in self._levels)
        return f"Grouped({points:,} {kind}{nesting})"


def has_own_index(given: object) -> bool:
    return isinstance(given, pd.DataFrame | pd.Series) and not given.index.equals(pd.RangeIndex(len(given)))


def _vocabulary(words: Sequence[str] | None, size: int) -> tuple[str, ...]:
    vocabulary = tuple(map(str, range(size) if words is None else words))
    if len(set(vocabulary)) < len(vocabulary):
        raise InputError("the vocabulary lists a word twice")
    return vocabulary


def _nest(size: int, groups: Groups, order: ArrayLike | None) -> tuple[Int[np.ndarray, " row"], tuple[Level, ...]]:
    """Arrange rows so that every group is contiguous. Groups keep the order in which they first appear."""
    if size == 0:
        raise InputError("the data has no rows")
    named = dict(groups) if isinstance(groups, Mapping) else {f"group_{i}": ids for i, ids in enumerate(groups)}
    columns = {name: _column(name, ids, size) for name, ids in named.items()}
    for outer, inner in pairwise(columns):
        _check_nesting(outer, columns[outer], inner, columns[inner])
    rows = np.arange(size) if order is None else np.argsort(_column("order", order, size), kind="stable")

    codes = []
    code = np.zeros(size, dtype=np.int64)
    for ids in columns.values():
        code = pd.factorize(code * size + pd.factorize(ids)[0])[0]
        codes.append(code)
    if codes:
        rows = rows[np.lexsort([code[rows] for code in reversed(codes)])]

    levels, members = [], rows  # `members` holds one row of each unit of the level below
    for (name, ids), code in reversed(list(zip(columns.items(), codes, strict=True))):
        opens = np.diff(code[members], prepend=-1) != 0
        members = members[opens]
        levels.append(Level(name, ids[members], np.cumsum(opens) - 1))
    return rows, tuple(levels)


def _check_nesting(outer: str, outer_ids: np.ndarray, inner: str, inner_ids: np.ndarray) -> None:
    """Inner ids may be numbered afresh in each outer group, or be unique. Anything between is a mistake."""
    pairs = pd.DataFrame({"outer": outer_ids, "inner": inner_ids}).drop_duplicates()
    homes = pairs.groupby("inner", sort=False)["outer"].size()
    shared = homes.index[homes > 1]
    lowest = pairs.sort_values("inner").drop_duplicates("outer")["inner"]
    if not len(shared) or lowest.nunique() == 1:
        return
    first, second = pairs["outer"][pairs["inner"] == shared[0]].iloc[:2]
    found = f"the groups do not nest: {inner} {shared[0]} is in both {outer} {first} and {outer} {second}"
    if pairs["outer"].is_unique:
        raise InputError(f"{found}; give the outermost group first")
    if 2 * len(shared) < len(homes) and 2 * lowest.nunique() > len(lowest):
        raise InputError(f"{found}; give each its own id, or number them afresh in every {outer}")


def _column(name: str, cells: ArrayLike, size: int) -> Shaped[np.ndarray, " row"]:
    column = np.asarray(cells)
    if column.shape != (size,):
        raise InputError(f"{name} needs one entry for each of the {size} rows; groups is a list of such arrays")
    if (missing := pd.isna(np.asarray(cells, dtype=object))).any():
        raise InputError(f"{name} is missing in row {missing.argmax()}")
    if name != "order" and column.dtype.kind not in "iuf":
        return np.array([str(cell) for cell in column], dtype=object)  # so that ids save and load unchanged
    return column
