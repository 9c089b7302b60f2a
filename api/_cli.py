"""The command line. Heavy imports wait until a command has checked its arguments."""

import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    import pandas as pd

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)

Files = Annotated[
    list[Path] | None,
    typer.Argument(
        metavar="[FILE]...",
        show_default=False,
        help="Text files, SRT, WebVTT, Whisper JSON, tables with the columns transcript and text, or folders of them.",
    ),
]
Out = Annotated[Path | None, typer.Option(help="Also write every sentence to a .csv, .json or .html file.")]
Encoding = Annotated[str, typer.Option(metavar="NAME", help="The files' text encoding.")]
Language = Annotated[str, typer.Option(metavar="CODE", help="Picks stop words and stemmer; none for neither.")]
Seed = Annotated[int, typer.Option(metavar="N", help="The same seed gives the same result.")]
Saved = Annotated[Path, typer.Argument(metavar="FIT", help="A saved fit.")]
Groups = Annotated[str | None, typer.Option(metavar="A,B", help="The columns of group ids, outermost first.")]
Order = Annotated[str | None, typer.Option(metavar="COLUMN", help="The column that puts a group's rows in sequence.")]
Values = Annotated[str | None, typer.Option(metavar="X,Y", help="The columns of numbers.")]
Text = Annotated[str | None, typer.Option(metavar="COLUMN", help="The column of text.")]


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(f"stickzoo {version('stickzoo')}")
        raise typer.Exit


@app.callback()
def _stickzoo(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Bayesian clustering of grouped, sequential data."""


@app.command()
def segment(
    files: Files = None,
    categories: Annotated[
        str | None,
        typer.Option(metavar="N|NAMES", help="How many categories come in a fixed order, or their names: a,b,c."),
    ] = None,
    stories: Annotated[
        str | None,
        typer.Option(metavar="N|COLUMN", help="The known number of stories per transcript, or the column that has it."),
    ] = None,
    recurring: Annotated[bool, typer.Option("--recurring", help="Link stories that several transcripts tell.")] = False,
    story_length: Annotated[
        float | None, typer.Option(metavar="N", help="Ask for stories of about so many sentences.")
    ] = None,
    model: Annotated[str, typer.Option(metavar="NAME", help="news, tsm, ladp or hdphmm.")] = "news",
    vectors: Annotated[
        bool, typer.Option("--vectors", help="Use sentence embeddings too. Needs stickzoo[vectors].")
    ] = False,
    vector_model: Annotated[
        str | None, typer.Option(metavar="NAME|FOLDER", help="The embedding model. Implies --vectors.")
    ] = None,
    chapters: Annotated[Path | None, typer.Option(help="Write a recording's chapters to a .vtt or .txt file.")] = None,
    language: Language = "en",
    encoding: Encoding = "utf-8",
    seed: Seed = 0,
    out: Out = None,
    save: Annotated[Path | None, typer.Option(help="Save the fit to a .nc file, for `stickzoo label`.")] = None,
    example: Annotated[bool, typer.Option("--example", help="Use a few invented, model-written bulletins.")] = False,
) -> None:
    """Cut transcripts into stories and categories."""
    with _plain_messages():
        from stickzoo.data import EXAMPLE, EXAMPLE_CATEGORIES, Grouped, InputError, read_transcripts

        from . import _chapters
        from ._output import check_destination, deliver

        if example == bool(files):
            raise InputError("give either the files to segment or --example")
        check_destination(out, files or [])
        check_destination(save, files or [], endings=[".nc"])
        check_destination(chapters, files or [], endings=_chapters.ENDINGS)
        count = None if stories is None else _number_or_text(stories)
        table = read_transcripts(files or [EXAMPLE], language, encoding, [count] if isinstance(count, str) else [])
        counts = _counts_in(table, count) if isinstance(count, str) else count
        if chapters is not None:
            _chapters.check_timed(table)
        if categories is None and example and model.lower() == "news":
            categories = ",".join(EXAMPLE_CATEGORIES)
        sections = None if categories is None else _number_or_text(categories)
        data = Grouped.from_frame(table, ["transcript"], language=language)

        _cache_compilations()
        from stickzoo.models import segmented

        names = sections.split(",") if isinstance(sections, str) else sections
        found = segmented(data, model, names, counts, story_length, recurring, vector_model or vectors, seed=seed)
        if save is not None:
            found.fit.save(save)
        if chapters is not None:
            _chapters.write(chapters, found.stories)
        deliver(found.sentences, found.stories, out)


@app.command()
def track(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Tables of who said what, and when.")],
    clusters: Annotated[int, typer.Option(metavar="K", help="How many groups each epoch has.")],
    time: Annotated[str | None, typer.Option(metavar="COLUMN", help="The column of dates.")] = None,
    author: Annotated[str | None, typer.Option(metavar="COLUMN", help="Without it, each row is an instance.")] = None,
    features: Annotated[
        str | None, typer.Option(metavar="A,B", help="Columns whose combined values are a feature.")
    ] = None,
    counts: Annotated[str | None, typer.Option(metavar="A,B", help="Columns of counts.")] = None,
    text: Text = None,
    epoch: Annotated[
        str | None, typer.Option(metavar="PERIOD|COLUMN", help="Such as 1D, 2W, 1M or 10Y, or a column of epochs.")
    ] = None,
    cuts: Annotated[str | None, typer.Option(metavar="DATE,DATE", help="The dates at which new epochs begin.")] = None,
    day_first: Annotated[
        bool | None, typer.Option("--day-first/--month-first", help="Settles dates such as 03/04/2026.")
    ] = None,
    alpha: Annotated[
        float | None, typer.Option(metavar="A", help="From 0 to 1; more makes epochs more alike. 0.7 by default.")
    ] = None,
    polarity: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="For or against, to measure homogeneity.")
    ] = None,
    model: Annotated[str, typer.Option(metavar="NAME", help="tmm, mm or plsa.")] = "tmm",
    language: Language = "en",
    encoding: Encoding = "utf-8",
    seed: Seed = 0,
    out: Annotated[
        Path | None, typer.Option(help="Write every instance to a .csv or .json file, or a report to .html.")
    ] = None,
    save: Annotated[Path | None, typer.Option(help="Save the fit to a .nc file.")] = None,
) -> None:
    """Follow groups of opinion as they split and merge."""
    with _plain_messages():
        from ._output import check_destination, deliver_tracks

        check_destination(out, files)
        check_destination(save, files, endings=[".nc"])
        _cache_compilations()
        from ._track import track

        fitted = track(
            files,
            time,
            clusters=clusters,
            alpha=alpha,
            model=model,
            seed=seed,
            author=author,
            features=_listed(features),
            counts=_listed(counts),
            text=text,
            epoch=epoch,
            cuts=_listed(cuts),
            polarity=polarity,
            day_first=day_first,
            language=language,
            encoding=encoding,
        )
        if save is not None:
            fitted.save(save)
        deliver_tracks(fitted, out)


@app.command()
def models() -> None:
    """List the models."""
    from stickzoo.models import catalogue

    for name, dos, purpose in catalogue():
        typer.echo(f"{name:8}{dos:28}{purpose}")


@app.command()
def dos(
    string: Annotated[
        str | None, typer.Argument(metavar="[STRING]", help="A DoS string in quotes, or a model's name.")
    ] = None,
    levels: Annotated[int | None, typer.Option(metavar="N", help="List only strings of 1, 2 or 3 levels.")] = None,
    like: Annotated[
        str, typer.Option(metavar="PATTERN", help="List only strings that match, such as 'C-F;*;N'.")
    ] = "*",
    sequential: Annotated[
        bool | None, typer.Option("--sequential/--not-sequential", help="With a chain, or with none.")
    ] = None,
    nonparametric: Annotated[
        bool | None, typer.Option("--nonparametric/--finite", help="At every clustered level.")
    ] = None,
) -> None:
    """Explain a Degree-of-Sharing string, or with none list the coherent ones."""
    with _plain_messages():
        from stickzoo.data import InputError
        from stickzoo.models import DoS, catalogue

        from ._terminal import printable

        strings = {name: own for name, own, _ in catalogue()}
        if string is None:
            names = {own: ", ".join(name for name in strings if strings[name] == own) for own in strings.values()}
            found = DoS.all(levels, like=like, sequential=sequential, nonparametric=nonparametric)
            lines = [f"{own:28}{names.get(own, '')}".rstrip() for own in found]
        elif (levels, like, sequential, nonparametric) != (None, "*", None, None):
            raise InputError("give either a string to explain, or options that choose which to list")
        else:
            chosen = DoS(strings.get(string.lower().replace("-", ""), string))
            lines = f"{chosen.explain()}\n\n{chosen.diagram()}".splitlines()
        for line in lines:
            typer.echo(printable(line))


@app.command()
def fit(
    model: Annotated[str, typer.Argument(metavar="MODEL", help="One of `stickzoo models`, or a DoS string in quotes.")],
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Tables, or with no column named, texts.")],
    groups: Groups = None,
    order: Order = None,
    values: Values = None,
    text: Text = None,
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="NAME=VALUE", help="A setting of the model or of its fit. Repeat it for more."),
    ] = None,
    language: Language = "en",
    encoding: Encoding = "utf-8",
    seed: Seed = 0,
    out: Annotated[Path | None, typer.Option(help="Save the fit to a .nc file.")] = None,
) -> None:
    """Fit a model, and show what it found."""
    with _plain_messages():
        from stickzoo.data import read

        from ._output import check_destination
        from ._terminal import show_fit

        check_destination(out, files, endings=[".nc"])
        _cache_compilations()
        from ._settings import model_and_options

        columns = _columns(groups, order, values, text)
        chosen, options = model_and_options(model, settings or [], columns.get("groups", ()), encoding)
        data = read(files, **columns, language=language, encoding=encoding)
        fitted = chosen.fit(data, seed=seed, **options)
        if out is not None:
            fitted.save(out)
        show_fit(fitted)


@app.command()
def label(
    fit: Saved,
    files: Files = None,
    groups: Groups = None,
    order: Order = None,
    values: Values = None,
    text: Text = None,
    encoding: Encoding = "utf-8",
    out: Annotated[Path | None, typer.Option(help="Write every row to a .csv, .json or .html file.")] = None,
) -> None:
    """Label new data with a saved fit, or with no FILE its own. Columns are by default those that were fitted."""
    with _plain_messages():
        from stickzoo.data import read_like

        from ._output import check_destination, deliver, deliver_labels

        check_destination(out, files or [])
        _cache_compilations()
        from stickzoo.models import News, load

        saved = load(fit)
        new = read_like(saved.data, files, _columns(groups, order, values, text), encoding) if files else None
        if isinstance(saved.model, News):
            deliver(saved.labels(new, level=2), saved.segments(new), out)
        else:
            deliver_labels(saved, saved.labels(new), out)


@app.command()
def score(
    fit: Saved,
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Held-out data.")],
    groups: Groups = None,
    order: Order = None,
    values: Values = None,
    text: Text = None,
    encoding: Encoding = "utf-8",
) -> None:
    """Give the mean log density of hidden datapoints in new data. Higher is better."""
    with _plain_messages():
        _cache_compilations()
        from stickzoo.data import read_like
        from stickzoo.models import load

        saved = load(fit)
        found = saved.score(read_like(saved.data, files, _columns(groups, order, values, text), encoding))
        typer.echo(f"score: {found:.4f}\nhidden datapoints: {len(found.points)}")
        if saved.data.vocabulary is not None:
            typer.echo(f"unseen tokens, left out: {found.unseen}")


def main() -> None:
    app(prog_name="stickzoo")


@contextmanager
def _plain_messages() -> Iterator[None]:
    """Notices become one line each on standard error, and a user's mistake a message with exit status 2."""
    from stickzoo.data import InputError, Notice

    from ._terminal import printable

    def show(message: Warning | str, *_: Any, **__: Any) -> None:
        print(f"note: {printable(message)}", file=sys.stderr)

    with warnings.catch_warnings():
        warnings.simplefilter("always", Notice)
        warnings.showwarning = show
        try:
            yield
        except BrokenPipeError:
            raise  # Typer ends quietly
        except (InputError, FloatingPointError, OSError) as error:
            print(f"error: {printable(error)}", file=sys.stderr)
            raise typer.Exit(2) from error


def _cache_compilations() -> None:
    """Compiling is most of a small run, so keep its results for the next."""
    import jax
    from platformdirs import user_cache_path

    if "JAX_COMPILATION_CACHE_DIR" not in os.environ:
        jax.config.update("jax_compilation_cache_dir", str(user_cache_path("stickzoo") / "jax"))
    jax.config.update("jax_persistent_cache_min_compile_time_secs", 0.2)


def _columns(groups: str | None, order: str | None, values: str | None, text: str | None) -> dict[str, Any]:
    """The arguments of `read` that were given."""
    given = {"groups": _listed(groups), "values": _listed(values), "order": order, "text": text}
    return {name: x for name, x in given.items() if x is not None}


def _listed(names: str | None) -> list[str] | None:
    return None if names is None else [part.strip() for part in names.split(",") if part.strip()]


def _number_or_text(argument: str) -> int | str:
    from stickzoo.data import InputError

    if not any(map(str.isalpha, argument)) and "," not in argument:
        try:
            return int(argument)
        except ValueError:
            raise InputError(f"{argument!r} is neither a whole number nor a name") from None
    return argument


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
