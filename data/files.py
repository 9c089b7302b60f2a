"""Files and folders, as grouped data."""

import os
from collections.abc import Sequence
from dataclasses import replace

from .grouped import Grouped
from .paths import Source
from .recordings import read_transcripts
from .table_files import DETAILS, read_columns
from .tables import as_names, with_declared
from .text.lexicon import Language, Lexicon, WordList


def read(
    source: Source | Sequence[Source],
    groups: Sequence[str] | None = None,
    *,
    values: Sequence[str] | None = None,
    categories: Sequence[str] | None = None,
    text: str | None = None,
    order: str | None = None,
    language: Language = "en",
    encoding: str = "utf-8",
    stop_words: WordList = None,
    keep_words: WordList = None,
) -> Grouped:
    """Read transcripts or tables from files or folders. See docs/transcripts.md and docs/input.md.

    If no column is named, the files are read as transcripts: plain text, captions, the exports of common transcription
    tools, or tables with a column `text`. Otherwise they are read as tables: CSV, xlsx, Parquet or JSON Lines.

    Args:
        source: A file or a folder, or a list of them.
        groups, values, categories, text, order: Names of columns, as for `Grouped.from_frame`.
        language: The language, which picks the stop words and the stemmer: a code such as "de", or "none" to keep every
            word.
        encoding: The files' text encoding.
        stop_words, keep_words: Words to drop in addition to the language's stop words, and words to keep although they
            would be dropped.

    Returns:
        `Grouped` data for any model. Its `texts()` shows how transcripts were split into sentences, times and speakers.

    Example:
        >>> from pathlib import Path
        >>> import stickzoo as sz
        >>> _ = Path("talk.txt").write_text("HOST: Rents rose. Why?\\nGUEST: Demand grew.")
        >>> sz.read("talk.txt").texts()["speaker"].tolist()
        ['HOST', 'HOST', 'GUEST']
    """
    sources = [source] if isinstance(source, str | os.PathLike) else list(source)
    lexicon = Lexicon.of(language, stop_words, keep_words)
    if groups is None and values is None and categories is None and text is None and order is None:
        sentences = read_transcripts(sources, lexicon.language, encoding)
        return Grouped.from_frame(sentences.reset_index(drop=True), ["transcript"], language=lexicon)
    names = as_names(groups)
    measured = with_declared(as_names(values), as_names(categories))
    columns = [*names, *(measured or [text or "text"]), *as_names(order)]
    details = () if measured else DETAILS
    table = read_columns(sources, columns, names, measured, encoding, order, details, categories=as_names(categories))
    data = Grouped.from_frame(
        table, names, values=values, categories=categories, text=text, order=order, language=lexicon
    )
    return replace(data, _has_own_index=False)  # that index is the file's lines
