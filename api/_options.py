"""What the commands have in common: their options, and how they speak."""

import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    import pandas as pd

    from stickzoo.data import Grouped

Files = Annotated[
    list[Path] | None,
    typer.Argument(
        metavar="FILE",
        show_default=False,
        help="Transcripts: text, captions, .docx, speech-to-text JSON, tables with a 'text' column, or folders.",
    ),
]
Out = Annotated[Path | None, typer.Option(help="Also write every sentence to a .csv, .json or .html file.")]
Encoding = Annotated[str, typer.Option(metavar="NAME", help="The files' text encoding.")]
Language = Annotated[
    str,
    typer.Option(metavar="CODE", help="The language, which picks the stop words and the stemmer. 'none' uses neither."),
]
StopWords = Annotated[str | None, typer.Option(metavar="A,B|FILE.txt", help="Further words to leave out.")]
KeepWords = Annotated[str | None, typer.Option(metavar="A,B|FILE.txt", help="Stop words or numbers to keep.")]
Chapters = Annotated[
    str | None,
    typer.Option(
        metavar="FILE|FOLDER",
        help="Write chapters to a .txt, .vtt, .json or .ffmetadata file, or to a folder, a file per transcript.",
    ),
]
ChapterFormat = Annotated[
    str | None,
    typer.Option(
        metavar="txt|vtt|json|ffmetadata", help="The format of the files in a folder of chapters. txt by default."
    ),
]
Stories = Annotated[
    str | None,
    typer.Option(metavar="N|COLUMN", help="The known number of stories per transcript, or the column that has it."),
]
StoryLength = Annotated[
    str | None,
    typer.Option(metavar="N|TIME", help="The average story length to aim for: sentences, or a time such as 5min."),
]
MinLength = Annotated[
    str | None, typer.Option(metavar="N|TIME", help="The shortest story, in sentences or as a time such as 90s.")
]
MaxLength = Annotated[
    str | None, typer.Option(metavar="N|TIME", help="The longest story, in sentences or as a time such as 10min.")
]
AtTurns = Annotated[bool, typer.Option("--at-turns", help="Cut only where the speaker changes.")]
Boundaries = Annotated[
    str | None,
    typer.Option(
        metavar="A,B|FILE|COLUMN",
        help="Known boundaries to keep: sentence numbers or times, a file or folder of chapters, or a table's column.",
    ),
]
Seed = Annotated[int, typer.Option(metavar="N", help="The same seed gives the same result.")]
Device = Annotated[
    str | None, typer.Option(metavar="cpu|gpu", help="Where to compute. By default a GPU, if JAX finds one.")
]
Checkpoint = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE", help="Save the run here as it goes. If it is killed, the same command continues from this file."
    ),
]
Saved = Annotated[Path, typer.Argument(metavar="FIT", help="A saved fit, in a .nc file.")]
Groups = Annotated[str | None, typer.Option(metavar="A,B", help="The columns of group ids, outermost first.")]
Order = Annotated[str | None, typer.Option(metavar="COLUMN", help="The column by which to sort each group's rows.")]
Values = Annotated[str | None, typer.Option(metavar="X,Y", help="The numeric or categorical columns to model.")]
Categories = Annotated[
    str | None,
    typer.Option(metavar="A,B", help="Columns to treat as categorical, though they look like numbers or ids."),
]
MinDf = Annotated[
    str | None,
    typer.Option(
        metavar="N|SHARE", help="Drop words that are in fewer documents than this number or share, such as 5 or 0.01."
    ),
]
MaxDf = Annotated[
    str | None,
    typer.Option(
        metavar="N|SHARE", help="Drop words that are in more documents than this number or share, such as 0.5."
    ),
]
Phrases = Annotated[
    str | None,
    typer.Option(metavar="auto|A,B|FILE.txt", help="Phrases to treat as single words, or 'auto' to find them."),
]
Text = Annotated[str | None, typer.Option(metavar="COLUMN", help="The column of text.")]


@contextmanager
def plain_messages() -> Iterator[None]:
    """Notices become one line each on standard error, and a user's mistake a message with exit status 2."""
    from stickzoo.data import InputError, Interrupted, Notice

    from ._terminal import printable

    kinds = set()

    def show(message: Warning | str, category: type[Warning], *_: Any, **__: Any) -> None:
        kinds.add(category)
        print(f"note: {printable(message)}", file=sys.stderr)

    with warnings.catch_warnings():
        warnings.simplefilter("always", Notice)
        warnings.filterwarnings("ignore", "Glyph .* missing from")  # one for each letter; the tables have them all
        warnings.showwarning = show
        try:
            yield
        except BrokenPipeError:
            raise  # Typer ends quietly
        except (InputError, FloatingPointError, OSError) as error:
            print(f"error: {printable(error)}", file=sys.stderr)
            raise typer.Exit(2) from error
    if Interrupted in kinds:
        raise typer.Exit(130)


def prepare_jax(device: str | None) -> None:
    """Pick the device. Compiling is most of a small run, so keep its results for the next."""
    import jax
    from platformdirs import user_cache_path

    from stickzoo.data import InputError

    if (device := device and device.lower()) not in (None, "cpu", "gpu"):
        raise InputError(f"--device is cpu or gpu, not {device!r}")
    if "JAX_COMPILATION_CACHE_DIR" not in os.environ:
        jax.config.update("jax_compilation_cache_dir", str(user_cache_path("stickzoo") / "jax"))
    jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
    if device == "cpu":
        jax.config.update("jax_platforms", "cpu")
    elif device == "gpu" and jax.default_backend() != "gpu":
        raise InputError(
            "JAX finds no GPU; for an NVIDIA card, pip install 'jax[cuda13]', or for older ones 'jax[cuda12]'"
        )


def named_columns(groups: str | None, order: str | None, values: str | None, text: str | None) -> dict[str, Any]:
    """The arguments of `read` that were given."""
    given = {"groups": listed(groups), "values": listed(values), "order": order, "text": text}
    return {name: x for name, x in given.items() if x is not None}


def word_lists(stop_words: str | None, keep_words: str | None, encoding: str) -> dict[str, Any]:
    """Each option holds its words, or names a text file of them in which `#` begins a comment."""
    return {"stop_words": _words(stop_words, encoding), "keep_words": _words(keep_words, encoding)}


def with_vocabulary(
    data: "Grouped", phrases: str | None, min_df: str | None, max_df: str | None, encoding: str
) -> "Grouped":
    if phrases is not None:
        given = [phrase for phrase in _words(phrases, encoding) or () if phrase.strip()]
        data = data.with_phrases(True if phrases.lower() == "auto" else given)
    limits = {name: _count_or_share(x) for name, x in (("min_df", min_df), ("max_df", max_df)) if x is not None}
    return data.filter_words(**limits) if limits else data


def _words(given: str | None, encoding: str) -> list[str] | None:
    from stickzoo.data import naming, read_text

    if given is None or not (given.lower().endswith(".txt") or "/" in given or os.sep in given):
        return listed(given)
    with naming(Path(given)):
        return [line.partition("#")[0] for line in read_text(Path(given), encoding).splitlines()]


def _count_or_share(written: str) -> Any:
    """What is neither stays text, for `filter_words` to refuse."""
    with suppress(ValueError):
        return int(written) if written.strip().isdecimal() else float(written)
    return written


def listed(names: str | None) -> list[str] | None:
    return None if names is None else [part.strip() for part in names.split(",") if part.strip()]


def number_or_text(argument: str) -> int | str:
    from stickzoo.data import InputError

    if not any(map(str.isalpha, argument)) and "," not in argument:
        try:
            return int(argument)
        except ValueError:
            raise InputError(f"{argument!r} is neither a whole number nor a name") from None
    return argument


def columns_named(stories: str | None, boundaries: str | None) -> list[str]:
    """Those of `--stories` and `--boundaries` that name a table's column."""
    from stickzoo.data import names_column

    counts = [stories] if stories is not None and isinstance(number_or_text(stories), str) else []
    return counts + ([boundaries] if boundaries is not None and names_column(boundaries) else [])


def boundaries_in(table: "pd.DataFrame", given: str | None, encoding: str) -> Any:
    from stickzoo.data import boundaries_in_column, boundaries_in_files, names_chapters, names_column

    if given is not None and names_column(given):
        return boundaries_in_column(table, given)
    return boundaries_in_files(given, table, encoding) if names_chapters(given) else listed(given)


def stories_in(table: "pd.DataFrame", given: str | None) -> int | dict[str, int] | None:
    count = None if given is None else number_or_text(given)
    return _counts_in(table, count) if isinstance(count, str) else count


def _counts_in(table: "pd.DataFrame", column: str) -> dict[str, int]:
    """Each transcript's count, which may stand on all its rows or on only some."""
    from stickzoo.data import InputError

    counts = {}
    for name, cells in table.groupby("transcript", sort=False)[column]:
        found = sorted({str(cell).removesuffix(".0") for cell in cells} - {""})
        if len(found) != 1 or not found[0].isdecimal():
            raise InputError(f"column {column!r} needs one whole number for transcript {name}, but has {found[:4]}")
        counts[str(name)] = int(found[0])
    return counts
