"""The Grouped container, readers and text preparation. These names serve the other rooms; users import `stickzoo`."""

from .archive import Variables, from_archive, to_archive
from .epochs import positions
from .errors import InputError, Interrupted, Notice, notify
from .events import read_epochs
from .files import read, read_keyed, read_transcripts
from .grouped import Grouped
from .paths import EXAMPLE, EXAMPLE_CATEGORIES, list_files
from .sources import Texts, as_counts, as_grouped, as_points, read_like
from .subsets import as_one_sequence, subset, units_of, without_unused_words
from .transcripts import Transcripts
from .view import View
from .words import content_words, opening_words
from .writing import check_writable, replacing

__all__ = [
    "EXAMPLE",
    "EXAMPLE_CATEGORIES",
    "Grouped",
    "InputError",
    "Interrupted",
    "Notice",
    "Texts",
    "Transcripts",
    "Variables",
    "View",
    "as_counts",
    "as_grouped",
    "as_one_sequence",
    "as_points",
    "check_writable",
    "content_words",
    "from_archive",
    "list_files",
    "notify",
    "opening_words",
    "positions",
    "read",
    "read_epochs",
    "read_keyed",
    "read_like",
    "read_transcripts",
    "replacing",
    "subset",
    "to_archive",
    "units_of",
    "without_unused_words",
]
