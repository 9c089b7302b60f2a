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
    """Learn a show's grain and cues from transcripts whose stories are known. See docs/guides/teach.md.

    Args:
        past: A table with a row for each sentence and the columns `text` and `story`, and `transcript` if there are
            several. Or files and folders: such tables, or transcripts with times beside their files of chapters.
        model: A `Show` with other priors than the defaults.
        language: Picks the stop words, the stemmer and the word frequencies.
        encoding: The files' text encoding.
        stop_words: Further words to leave out, such as the show's name.
        keep_words: Stop words or numbers that matter here, such as "WHO".
        progress: Show a bar, on a terminal or in a notebook.
        devices: Spread the transcripts over so many devices, over a list of them, or over "all". See docs/devices.md.

    Returns:
        A `Fit`. Print it for the cues that it learnt, and for how well it does on transcripts that are left out. Its
            `segments(new)` cuts new transcripts, and so does `segment(new, model=fit)`, which also takes limits.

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
