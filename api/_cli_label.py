"""The command that applies a saved fit. Heavy imports wait until it has checked its arguments."""

from pathlib import Path
from typing import Annotated

import typer

from ._options import (
    AtTurns,
    Boundaries,
    ChapterFormat,
    Chapters,
    Device,
    Encoding,
    Files,
    Groups,
    MaxLength,
    MinLength,
    Order,
    Saved,
    Stories,
    StoryLength,
    Text,
    Values,
    boundaries_in,
    columns_named,
    named_columns,
    plain_messages,
    prepare_jax,
    stories_in,
)

_SOME_LEFT_OUT = 3  # the exit status; 2 means that nothing was written, and Python gives 1 to a crash


def label(
    fit: Saved,
    files: Files = None,
    groups: Groups = None,
    order: Order = None,
    values: Values = None,
    text: Text = None,
    encoding: Encoding = "utf-8",
    device: Device = None,
    out: Annotated[Path | None, typer.Option(help="Write every row to a .csv, .json or .html file.")] = None,
    chapters: Chapters = None,
    chapter_format: ChapterFormat = None,
    stories: Stories = None,
    story_length: StoryLength = None,
    min_length: MinLength = None,
    max_length: MaxLength = None,
    at_turns: AtTurns = False,
    boundaries: Boundaries = None,
) -> None:
    """Label or segment new data with a saved fit.

    With no FILE, it labels the data that was fitted. By default the columns are those that were fitted.

    Transcripts are labelled a few at a time, so there can be any number of them. With --out or --chapters, a run that
    was killed continues when the same command is given again. A bad file is named and left out, and the exit status is
    then 3.
    """
    with plain_messages():
        from stickzoo.data import InputError, Transcripts, read_like, read_transcripts, reads_transcripts

        from ._chapters import Destination
        from ._output import check_destination, deliver, deliver_labels

        check_destination(out, files or [])
        chapter_files = Destination.of(chapters, chapter_format, files or [])
        prepare_jax(device)
        from stickzoo.models import Constraints, labelled, load

        from ._archive import can_stream, label_archive
        from ._labeller import Labeller

        saved = load(fit)
        named = named_columns(groups, order, values, text)
        lengths = story_length, min_length, max_length, at_turns
        if not saved._cuts_transcripts and (chapter_files is not None or any((stories, *lengths, boundaries))):
            raise InputError("chapters and their limits need a fit that `stickzoo segment` or `stickzoo teach` saved")
        if files and reads_transcripts(saved.data, files, named) and can_stream(saved, out, chapter_files, boundaries):
            labeller = Labeller(saved, Constraints(None, *lengths), stories, boundaries, encoding, device)
            if label_archive(fit, labeller, files, out, chapter_files):
                raise typer.Exit(_SOME_LEFT_OUT)
            return

        new = read_like(saved.data, files, named, encoding) if files else None
        if not saved._cuts_transcripts:
            deliver_labels(saved, saved.labels(new), out)
            return
        if new is not None and saved.data._embedder:
            new = new.with_vectors(saved.data._embedder, device=device)
        columns = columns_named(stories, boundaries)
        if columns and not files:
            raise InputError(f"name the table that has the column {columns[0]!r}")
        language = saved.data.language or "none"
        table = (
            read_transcripts(files or [], language, encoding, columns)
            if columns
            else Transcripts.of(new or saved.data).sentences()
        )
        constraints = Constraints(stories_in(table, stories), *lengths, boundaries_in(table, boundaries, encoding))
        found = labelled(saved, new, constraints)
        if chapter_files is not None:
            chapter_files.check(found.sentences)
            chapter_files.write(found.sentences, found.stories)
        deliver(found.sentences, found.stories, out)
