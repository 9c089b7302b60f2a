"""The command line. Heavy imports wait until a command has checked its arguments."""

from pathlib import Path
from typing import Annotated

import typer

from ._options import (
    Checkpoint,
    Device,
    Encoding,
    Files,
    Groups,
    Language,
    Order,
    Out,
    Saved,
    Seed,
    Text,
    Values,
    counts_in,
    listed,
    named_columns,
    number_or_text,
    plain_messages,
    prepare_jax,
)

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)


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
    device: Device = None,
    seed: Seed = 0,
    out: Out = None,
    save: Annotated[Path | None, typer.Option(help="Save the fit to a .nc file, for `stickzoo label`.")] = None,
    checkpoint: Checkpoint = None,
    example: Annotated[bool, typer.Option("--example", help="Use a few invented, model-written bulletins.")] = False,
) -> None:
    """Cut transcripts into stories and categories."""
    with plain_messages():
        from stickzoo.data import EXAMPLE, EXAMPLE_CATEGORIES, Grouped, InputError, read_transcripts

        from . import _chapters
        from ._output import check_destination, deliver

        if example == bool(files):
            raise InputError("give either the files to segment or --example")
        check_destination(out, files or [])
        check_destination(save, files or [], endings=[".nc"])
        check_destination(chapters, files or [], endings=_chapters.ENDINGS)
        count = None if stories is None else number_or_text(stories)
        table = read_transcripts(files or [EXAMPLE], language, encoding, [count] if isinstance(count, str) else [])
        counts = counts_in(table, count) if isinstance(count, str) else count
        if chapters is not None:
            _chapters.check_timed(table)
        if categories is None and example and model.lower() == "news":
            categories = ",".join(EXAMPLE_CATEGORIES)
        sections = None if categories is None else number_or_text(categories)
        data = Grouped.from_frame(table, ["transcript"], language=language)

        prepare_jax(device)
        from stickzoo.models import segmented

        names = sections.split(",") if isinstance(sections, str) else sections
        found = segmented(
            data,
            model,
            names,
            counts,
            story_length,
            recurring,
            vector_model or vectors,
            seed=seed,
            checkpoint=checkpoint,
        )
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
    device: Device = None,
    seed: Seed = 0,
    out: Annotated[
        Path | None, typer.Option(help="Write every instance to a .csv or .json file, or a report to .html.")
    ] = None,
    save: Annotated[Path | None, typer.Option(help="Save the fit to a .nc file.")] = None,
) -> None:
    """Follow groups of opinion as they split and merge."""
    with plain_messages():
        from ._output import check_destination, deliver_tracks

        check_destination(out, files)
        check_destination(save, files, endings=[".nc"])
        prepare_jax(device)
        from ._track import track

        fitted = track(
            files,
            time,
            clusters=clusters,
            alpha=alpha,
            model=model,
            seed=seed,
            author=author,
            features=listed(features),
            counts=listed(counts),
            text=text,
            epoch=epoch,
            cuts=listed(cuts),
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
    with plain_messages():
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
    model: Annotated[
        str,
        typer.Argument(
            metavar="MODEL", help="One of `stickzoo models`, a DoS string in quotes, or a .toml or .yaml file."
        ),
    ],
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
    device: Device = None,
    seed: Seed = 0,
    out: Annotated[Path | None, typer.Option(help="Save the fit to a .nc file.")] = None,
    checkpoint: Checkpoint = None,
) -> None:
    """Fit a model, and show what it found."""
    with plain_messages():
        from stickzoo.data import read

        from ._output import check_destination
        from ._terminal import show_fit

        check_destination(out, files, endings=[".nc"])
        prepare_jax(device)
        from ._settings import model_and_options

        columns = named_columns(groups, order, values, text)
        chosen, options = model_and_options(model, settings or [], columns.get("groups", ()), encoding)
        data = read(files, **columns, language=language, encoding=encoding)
        fitted = chosen.fit(data, seed=seed, checkpoint=checkpoint, **options)
        if out is not None:
            fitted.save(out)
        show_fit(fitted)


@app.command()
def compare(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Tables, or with no column named, texts.")],
    models: Annotated[
        str, typer.Option(metavar="A,B", help="Names, DoS strings or model files, such as lda:clusters=5,hdp.")
    ],
    groups: Groups = None,
    order: Order = None,
    values: Values = None,
    text: Text = None,
    folds: Annotated[int | None, typer.Option(metavar="K", help="Hold out every group once, in K folds.")] = None,
    settings: Annotated[
        list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="An option of every fit, such as draws=100.")
    ] = None,
    language: Language = "en",
    encoding: Encoding = "utf-8",
    device: Device = None,
    seed: Seed = 0,
    out: Annotated[Path | None, typer.Option(help="Also write the table to a .csv, .json or .html file.")] = None,
) -> None:
    """Rank models by their held-out score, on one split."""
    with plain_messages():
        from stickzoo.data import InputError, read

        from ._output import check_destination, deliver_comparison

        check_destination(out, files)
        prepare_jax(device)
        from stickzoo.models import compare

        from ._settings import assigned, listed_models, model_and_options

        columns, common = named_columns(groups, order, values, text), assigned(settings or [])
        if flags := common.keys() & {"folds", "seed"}:
            raise InputError(f"write --{flags.pop()}, without --set")
        chosen = {
            written: model_and_options(name, own, columns.get("groups", ()), encoding)
            for written, (name, own) in listed_models(models).items()
        }
        data = read(files, **columns, language=language, encoding=encoding)
        deliver_comparison(compare(chosen, data, folds=folds, seed=seed, **common), out)


@app.command()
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
) -> None:
    """Label new data with a saved fit, or with no FILE its own. Columns are by default those that were fitted."""
    with plain_messages():
        from stickzoo.data import read_like

        from ._output import check_destination, deliver, deliver_labels

        check_destination(out, files or [])
        prepare_jax(device)
        from stickzoo.models import News, load

        saved = load(fit)
        new = read_like(saved.data, files, named_columns(groups, order, values, text), encoding) if files else None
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
    device: Device = None,
) -> None:
    """Give the mean log density of hidden datapoints in new data. Higher is better."""
    with plain_messages():
        prepare_jax(device)
        from stickzoo.data import read_like
        from stickzoo.models import load

        saved = load(fit)
        found = saved.score(read_like(saved.data, files, named_columns(groups, order, values, text), encoding))
        typer.echo(f"score: {found:.4f}\nhidden datapoints: {len(found.points)}")
        if saved.data.vocabulary is not None:
            typer.echo(f"unseen tokens, left out: {found.unseen}")


def main() -> None:
    app(prog_name="stickzoo")
