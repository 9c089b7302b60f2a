"""The commands on transcripts. Heavy imports wait until a command has checked its arguments."""

from pathlib import Path
from typing import Annotated

import typer

from ._options import (
    AtTurns,
    Boundaries,
    ChapterFormat,
    Chapters,
    Checkpoint,
    Device,
    Encoding,
    Files,
    KeepWords,
    Language,
    MaxLength,
    MinLength,
    Out,
    Seed,
    StopWords,
    Stories,
    StoryLength,
    boundaries_in,
    columns_named,
    number_or_text,
    plain_messages,
    prepare_jax,
    stories_in,
    word_lists,
)


def segment(
    files: Files = None,
    categories: Annotated[
        str | None,
        typer.Option(
            metavar="N|NAMES",
            help="The number of categories that each transcript passes through, or their names in order: a,b,c.",
        ),
    ] = None,
    stories: Stories = None,
    recurring: Annotated[bool, typer.Option("--recurring", help="Link stories that several transcripts tell.")] = False,
    story_length: StoryLength = None,
    min_length: MinLength = None,
    max_length: MaxLength = None,
    at_turns: AtTurns = False,
    boundaries: Boundaries = None,
    model: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="chapters, news, tsm, ladp or hdphmm. By default the first that suits the options.",
        ),
    ] = None,
    vectors: Annotated[
        bool, typer.Option("--vectors", help="Use sentence embeddings too. Needs stickzoo[vectors].")
    ] = False,
    vector_model: Annotated[
        str | None, typer.Option(metavar="NAME|FOLDER", help="The embedding model. Implies --vectors.")
    ] = None,
    chapters: Chapters = None,
    chapter_format: ChapterFormat = None,
    language: Language = "en",
    stop_words: StopWords = None,
    keep_words: KeepWords = None,
    encoding: Encoding = "utf-8",
    device: Device = None,
    seed: Seed = 0,
    out: Out = None,
    save: Annotated[Path | None, typer.Option(help="Save the fit to a .nc file, for `stickzoo label`.")] = None,
    checkpoint: Checkpoint = None,
    example: Annotated[bool, typer.Option("--example", help="Use a few invented, model-written bulletins.")] = False,
) -> None:
    """Cut transcripts into stories and categories.

    A story is a run of sentences on one subject, such as a news item or a chapter of a podcast. A category is a run of
    related stories, such as a bulletin's sport.
    """
    with plain_messages():
        from stickzoo.data import EXAMPLE, EXAMPLE_CATEGORIES, Grouped, InputError, read_transcripts

        from ._chapters import Destination
        from ._output import check_destination, deliver

        if example == bool(files):
            raise InputError("give either the files to segment or --example")
        check_destination(out, files or [])
        check_destination(save, files or [], endings=[".nc"])
        chapter_files = Destination.of(chapters, chapter_format, files or [])
        lists = word_lists(stop_words, keep_words, encoding)
        table = read_transcripts(files or [EXAMPLE], language, encoding, columns_named(stories, boundaries))
        counts = stories_in(table, stories)
        kept = boundaries_in(table, boundaries, encoding)
        if chapter_files is not None:
            chapter_files.check(table)
        if categories is None and example and (model or "news").lower() == "news":
            categories = ",".join(EXAMPLE_CATEGORIES)
        sections = None if categories is None else number_or_text(categories)
        data = Grouped.from_frame(table.reset_index(drop=True), ["transcript"], language=language, **lists)

        prepare_jax(device)
        from stickzoo.models import Constraints, segmented

        names = sections.split(",") if isinstance(sections, str) else sections
        found = segmented(
            data,
            model,
            names,
            recurring,
            vector_model or vectors,
            Constraints(counts, story_length, min_length, max_length, at_turns, kept),
            vector_device=device,
            seed=seed,
            checkpoint=checkpoint,
        )
        if save is not None:
            found.fit.save(save)
        if chapter_files is not None:
            chapter_files.write(found.sentences, found.stories)
        deliver(found.sentences, found.stories, out)


def teach(
    files: Annotated[
        list[Path],
        typer.Argument(
            metavar="FILE", help="Tables with a 'story' column, or timed transcripts beside their chapter files."
        ),
    ],
    save: Annotated[Path | None, typer.Option(help="Save the fit to a .nc file, for `stickzoo label`.")] = None,
    language: Language = "en",
    stop_words: StopWords = None,
    keep_words: KeepWords = None,
    encoding: Encoding = "utf-8",
    device: Device = None,
) -> None:
    """Learn how to segment a show from its past chapters.

    From transcripts whose chapters are known, it learns how long the chapters are, and which cues, such as pauses and
    phrases, mark their boundaries. Save the fit with --save, and apply it to new transcripts with `stickzoo label`.
    """
    with plain_messages():
        from stickzoo.data import Lexicon, as_chaptered, notify

        from ._output import check_destination
        from ._terminal import show_summary

        check_destination(save, files, endings=[".nc"])
        data = as_chaptered(files, Lexicon.of(language, **word_lists(stop_words, keep_words, encoding)), encoding)
        prepare_jax(device)
        from stickzoo.models import Show

        show = Show().fit(data)
        if save is None:
            notify("nothing is kept; to use this show with `stickzoo label`, add --save show.nc")
        else:
            show.save(save)
        show_summary(show)


def evaluate(
    result: Annotated[
        Path, typer.Argument(metavar="RESULT", help="The .csv or .json file from the --out of `segment` or `label`.")
    ],
    known: Annotated[
        list[Path],
        typer.Argument(
            metavar="KNOWN", help="The true stories: a table with a 'story' column, or files or folders of chapters."
        ),
    ],
    language: Language = "en",
    encoding: Encoding = "utf-8",
    out: Annotated[Path | None, typer.Option(help="Also write the table to a .csv or .json file.")] = None,
) -> None:
    """Score a segmentation against known chapters.

    It prints the error rates Pk and WindowDiff (WD), for which lower is better, and the F1 of the boundaries. Two
    baselines are shown too: making no cuts, and cutting evenly into the true number of chapters.
    """
    with plain_messages():
        from ._output import check_destination, deliver_evaluation

        check_destination(out, [result, *known], endings=[".csv", ".json"])
        from stickzoo.models import evaluate

        deliver_evaluation(evaluate(result, known, language=language, encoding=encoding), out)


def read_files(
    files: Files = None,
    language: Language = "en",
    encoding: Encoding = "utf-8",
    out: Annotated[Path | None, typer.Option(help="Write every sentence to a .csv or .json file.")] = None,
) -> None:
    """Show how transcripts are read, without fitting anything.

    It reports each transcript's format, sentences, times and speakers.
    """
    with plain_messages():
        from stickzoo.data import content_words, readings

        from ._output import check_destination, deliver_readings

        check_destination(out, files or [], endings=[".csv", ".json"])
        found = readings(files or [], language, encoding)
        # For its notice, if the words are of another language.
        content_words((text for reading in found for text in reading.sentences["text"]), language)
        deliver_readings(found, out)
