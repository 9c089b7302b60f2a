"""Learning a show in one call."""

from collections.abc import Sequence
from typing import Any

from stickzoo.data import InputError, Lexicon, WordList, as_chaptered
from stickzoo.models import Fit, Show


def teach(
    past: Any,
    *,
    model: Show | None = None,
    language: str = "en",
    encoding: str = "utf-8",
    stop_words: WordList = None,
    keep_words: WordList = None,
    progress: bool = True,
    devices: int | str | Sequence[Any] | None = None,
) -> Fit:
    """Learn how to segment a show from past transcripts whose stories are known.

    This fits a `Show`, which learns how long the stories are, and which cues, such as pauses and phrases, mark their
    boundaries. See docs/guides/teach.md.

    Args:
        past: A table with a row for each sentence and the columns `text` and `story`, and `transcript` if there are
            several. Or files and folders that hold such tables, or timed transcripts beside their chapter files.
        model: A `Show`, to use other priors than the defaults.
        language: The language, which picks the stop words, the stemmer and the word frequencies.
        encoding: The files' text encoding.
        stop_words: Further words to leave out, such as the show's name.
        keep_words: Stop words or numbers to keep because they matter here, such as "WHO".
        progress: Whether to show a progress bar, on a terminal or in a notebook.
        devices: The devices among which to divide the transcripts: a number of JAX devices, a list of them, or "all".
            See docs/devices.md.

    Returns:
        A `Fit`. Print it to see the cues that it learnt, and how well it segments held-out transcripts. Its
        `segments(new)` segments new transcripts. So does `segment(new, model=fit)`, which also takes limits such as
        `min_length`.

    Example:
        >>> import stickzoo as sz
        >>> past = sz.Chapters().fit(sz.example()).labels()
        >>> show = sz.teach(past[["transcript", "text", "story"]])
        >>> show.summary().table.index.tolist()
        ['taught', 'untaught', 'no cuts', 'even cuts']
    """
    if not isinstance(model := Show() if model is None else model, Show):
        raise InputError(f"model takes a Show, not {type(model).__name__}")
    data = as_chaptered(past, Lexicon.of(language, stop_words, keep_words), encoding)
    return model.fit(data, progress=progress, devices=devices)
