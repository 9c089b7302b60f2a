"""The Grouped container, readers and text preparation. These names serve the other rooms; users import `stickzoo`."""

from .archive import Variables, from_archive, to_archive
from .categories import category_key
from .chapter_pairs import chapter_files, file_stems, paired
from .chaptered import (
    as_chaptered,
    as_paths,
    chaptered_table,
    stories_at,
)
from .collection import Collection, Entry, digest_of
from .cues import Speech
from .durations import sentence_at, typed_seconds
from .epochs import positions
from .errors import SUBJECT, InputError, Interrupted, Notice, NotSettled, notify
from .events import read_epochs
from .files import read
from .grouped import Grouped, has_own_index
from .known_boundaries import ChapterFolder, boundaries_in_column, boundaries_in_files, names_chapters, names_column
from .paths import CHAPTERS, EXAMPLE, EXAMPLE_CATEGORIES, list_files, naming, read_text
from .recordings import Reading, read_transcripts, readings
from .sentence_tables import from_frame as table_of_sentences
from .sentence_tables import joined
from .sources import Texts, as_counts, as_grouped, as_points, read_like, reads_transcripts, with_words_like
from .speech import clock, seconds_to_say
from .subsets import as_one_sequence, subset, units_of, without_tokens, without_unused_words
from .table_files import read_keyed
from .tables import find_column
from .text.frequencies import has_frequencies
from .text.lexicon import Lexicon, WordList
from .text.phrases import Phrase, key_phrases
from .text.words import content_words, opening_words
from .transcripts import Transcripts
from .view import View
from .writing import check_writable, redrafting, replacing

__all__ = [
    "CHAPTERS",
    "EXAMPLE",
    "EXAMPLE_CATEGORIES",
    "SUBJECT",
    "ChapterFolder",
    "Collection",
    "Entry",
    "Grouped",
    "InputError",
    "Interrupted",
    "Lexicon",
    "NotSettled",
    "Notice",
    "Phrase",
    "Reading",
    "Speech",
    "Texts",
    "Transcripts",
    "Variables",
    "View",
    "WordList",
    "as_chaptered",
    "as_counts",
    "as_grouped",
    "as_one_sequence",
    "as_paths",
    "as_points",
    "boundaries_in_column",
    "boundaries_in_files",
    "category_key",
    "chapter_files",
    "chaptered_table",
    "check_writable",
    "clock",
    "content_words",
    "digest_of",
    "file_stems",
    "find_column",
    "from_archive",
    "has_frequencies",
    "has_own_index",
    "joined",
    "key_phrases",
    "list_files",
    "names_chapters",
    "names_column",
    "naming",
    "notify",
    "opening_words",
    "paired",
    "positions",
    "read",
    "read_epochs",
    "read_keyed",
    "read_like",
    "read_text",
    "read_transcripts",
    "readings",
    "reads_transcripts",
    "redrafting",
    "replacing",
    "seconds_to_say",
    "sentence_at",
    "stories_at",
    "subset",
    "table_of_sentences",
    "to_archive",
    "typed_seconds",
    "units_of",
    "with_words_like",
    "without_tokens",
    "without_unused_words",
]
