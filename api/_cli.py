"""The command line. Heavy imports wait until a command has checked its arguments."""

import atexit
import gc
import os
import sys
from io import TextIOWrapper
from pathlib import Path
from typing import Annotated

import typer

from . import _cli_label, _cli_results, _cli_transcripts
from ._interrupts import prompt_interrupts
from ._options import (
    Categories,
    Checkpoint,
    Device,
    Encoding,
    Groups,
    KeepWords,
    Language,
    MaxDf,
    MinDf,
    Order,
    Phrases,
    Saved,
    Seed,
    StopWords,
    Text,
    Values,
    listed,
    named_columns,
    plain_messages,
    prepare_jax,
    with_vocabulary,
    word_lists,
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


app.command()(_cli_transcripts.segment)
app.command()(_cli_transcripts.teach)
app.command()(_cli_transcripts.evaluate)
app.command("read")(_cli_transcripts.read_files)


@app.command()
def track(
    files: Annotated[list[Path], typer.Argument(metavar="FILE", help="Tables of who said what, and when.")],
    clusters: Annotated[int, typer.Option(metavar="K", help="The number of clusters in each epoch.")],
    time: Annotated[str | None, typer.Option(metavar="COLUMN", help="The column of dates.")] = None,
    author: Annotated[
        str | None,
        typer.Option(metavar="COLUMN", help="The column of authors. Without it, each row is clustered by itself."),
    ] = None,
    features: Annotated[
        str | None,
        typer.Option(metavar="A,B", help="Columns in which each combination of values is a feature to count."),
    ] = None,
    counts: Annotated[
        str | None, typer.Option(metavar="A,B", help="Columns that already hold counts of features.")
    ] = None,
    text: Text = None,
    epoch: Annotated[
        str | None,
        typer.Option(
            metavar="PERIOD|COLUMN",
            help="The length of an epoch, such as 1D, 2W, 1M or 10Y, or a column that names each row's epoch.",
        ),
    ] = None,
    cuts: Annotated[str | None, typer.Option(metavar="DATE,DATE", help="The dates at which new epochs begin.")] = None,
    day_first: Annotated[
        bool | None, typer.Option("--day-first/--month-first", help="How to read dates such as 03/04/2026.")
    ] = None,
    time_zone: Annotated[
        str | None,
        typer.Option(
            metavar="ZONE", help="The time zone in which days begin, such as Asia/Tokyo or +09:00. UTC by default."
        ),
    ] = None,
    alpha: Annotated[
        float | None,
        typer.Option(
            metavar="A", help="From 0 to 1, and 0.7 by default. A larger value makes consecutive epochs more alike."
        ),
    ] = None,
    polarity: Annotated[
        str | None,
        typer.Option(
            metavar="COLUMN", help="The column that says for or against, to measure how one-sided each cluster is."
        ),
    ] = None,
    model: Annotated[str, typer.Option(metavar="NAME", help="tmm, or one of the baselines mm and plsa.")] = "tmm",
    language: Language = "en",
    stop_words: StopWords = None,
    keep_words: KeepWords = None,
    encoding: Encoding = "utf-8",
    device: Device = None,
    seed: Seed = 0,
    out: Annotated[
        Path | None,
        typer.Option(help="Write each author's cluster in each epoch to a .csv or .json file, or a report to .html."),
    ] = None,
    save: Annotated[Path | None, typer.Option(help="Save the fit to a .nc file.")] = None,
) -> None:
    """Follow groups of opinion as they split and merge.

    Time is divided into periods called epochs, and the authors in each epoch are clustered by what they said. Say what
    to count with one of --features, --counts and --text.
    """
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
            time_zone=time_zone,
            language=language,
            encoding=encoding,
            **word_lists(stop_words, keep_words, encoding),
        )
        if save is not None:
            fitted.save(save)
        deliver_tracks(fitted, out)


@app.command()
def models() -> None:
    """List the models that `stickzoo fit` takes.

    Each line has a model's name, its Degree-of-Sharing string (see `stickzoo dos`), and what it finds.
    """
    from stickzoo.models import catalogue

    for name, dos, purpose in catalogue():
        typer.echo(f"{name:8}{dos:28}{purpose}")


@app.command()
def dos(
    string: Annotated[
        str | None, typer.Argument(metavar="STRING", help="A Degree-of-Sharing string in quotes, or a model's name.")
    ] = None,
    levels: Annotated[int | None, typer.Option(metavar="N", help="List only strings of 1, 2 or 3 levels.")] = None,
    like: Annotated[
        str, typer.Option(metavar="PATTERN", help="List only strings that match, such as 'C-F;*;N'.")
    ] = "*",
    sequential: Annotated[
        bool | None,
        typer.Option(
            "--sequential/--not-sequential", help="List only strings with a Markov chain, or only those without."
        ),
    ] = None,
    nonparametric: Annotated[
        bool | None,
        typer.Option(
            "--nonparametric/--finite",
            help="List only strings that learn the number of clusters at every clustered level, or at none.",
        ),
    ] = None,
) -> None:
    """Explain or list Degree-of-Sharing strings.

    Such a string names a model by which levels of the data are clustered, and what their groups share. With no STRING,
    this lists the coherent strings, which are those that define a model.
    """
    with plain_messages():
        from stickzoo.data import InputError
        from stickzoo.models import DoS, catalogue

        from ._terminal import printable

        strings = {name: dos for name, dos, _ in catalogue()}
        if string is None:
            names = {dos: ", ".join(name for name in strings if strings[name] == dos) for dos in strings.values()}
            found = DoS.all(levels, like=like, sequential=sequential, nonparametric=nonparametric)
            lines = [f"{dos:28}{names.get(dos, '')}".rstrip() for dos in found]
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
            metavar="MODEL",
            help="A name from `stickzoo models`, a Degree-of-Sharing string in quotes, or a .toml or .yaml model file.",
        ),
    ],
    files: Annotated[
        list[Path], typer.Argument(metavar="FILE", help="Tables, or transcripts if no option names a column.")
    ],
    groups: Groups = None,
    order: Order = None,
    values: Values = None,
    categories: Categories = None,
    text: Text = None,
    settings: Annotated[
        list[str] | None,
        typer.Option(
            "--set",
            metavar="NAME=VALUE",
            help="A setting of the model or of its fit, such as clusters=5 or draws=100. It can be repeated.",
        ),
    ] = None,
    language: Language = "en",
    stop_words: StopWords = None,
    keep_words: KeepWords = None,
    phrases: Phrases = None,
    min_df: MinDf = None,
    max_df: MaxDf = None,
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
        lists = word_lists(stop_words, keep_words, encoding)
        data = read(files, **columns, **lists, categories=listed(categories), language=language, encoding=encoding)
        data = with_vocabulary(data, phrases, min_df, max_df, encoding)
        fitted = chosen.fit(data, seed=seed, checkpoint=checkpoint, **options)
        if out is not None:
            fitted.save(out)
        show_fit(fitted)


@app.command()
def compare(
    files: Annotated[
        list[Path], typer.Argument(metavar="FILE", help="Tables, or transcripts if no option names a column.")
    ],
    models: Annotated[
        str,
        typer.Option(
            metavar="A,B", help="Model names, Degree-of-Sharing strings or model files, such as lda:clusters=5,hdp."
        ),
    ],
    groups: Groups = None,
    order: Order = None,
    values: Values = None,
    categories: Categories = None,
    text: Text = None,
    folds: Annotated[
        int | None, typer.Option(metavar="K", help="Cross-validate in K folds, holding out every group once.")
    ] = None,
    settings: Annotated[
        list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="An option of every fit, such as draws=100.")
    ] = None,
    language: Language = "en",
    stop_words: StopWords = None,
    keep_words: KeepWords = None,
    phrases: Phrases = None,
    min_df: MinDf = None,
    max_df: MaxDf = None,
    encoding: Encoding = "utf-8",
    device: Device = None,
    seed: Seed = 0,
    out: Annotated[Path | None, typer.Option(help="Also write the table to a .csv, .json or .html file.")] = None,
) -> None:
    """Rank models by how well they predict held-out data.

    Each model is fitted to four fifths of the outermost groups, unless --folds is given, and all are scored on the same
    datapoints of the remaining groups.
    """
    with plain_messages():
        from stickzoo.data import InputError, read

        from ._output import check_destination, deliver_comparison

        check_destination(out, files)
        prepare_jax(device)
        from stickzoo.models import compare

        from ._settings import assigned, listed_models, model_and_options

        columns = named_columns(groups, order, values, text)
        common = assigned(settings or [])
        if flags := common.keys() & {"folds", "seed"}:
            raise InputError(f"write --{flags.pop()}, without --set")
        chosen = {
            written: model_and_options(name, given, columns.get("groups", ()), encoding)
            for written, (name, given) in listed_models(models).items()
        }
        lists = word_lists(stop_words, keep_words, encoding)
        data = read(files, **columns, **lists, categories=listed(categories), language=language, encoding=encoding)
        data = with_vocabulary(data, phrases, min_df, max_df, encoding)
        deliver_comparison(compare(chosen, data, folds=folds, seed=seed, **common), out)


app.command()(_cli_label.label)


@app.command()
def score(
    fit: Saved,
    files: Annotated[list[Path], typer.Argument(metavar="FILE", help="Held-out data.")],
    groups: Groups = None,
    order: Order = None,
    values: Values = None,
    text: Text = None,
    encoding: Encoding = "utf-8",
    device: Device = None,
) -> None:
    """Score a saved fit on held-out data.

    A fifth of each group's datapoints are hidden, and predicted from the rest. The score is their mean log predictive
    density, so higher is better. By default the columns are those that were fitted.
    """
    with plain_messages():
        prepare_jax(device)
        from stickzoo.data import read_like
        from stickzoo.models import load

        saved = load(fit)
        found = saved.score(read_like(saved.data, files, named_columns(groups, order, values, text), encoding))
        typer.echo(f"score: {found:.4f}\nhidden datapoints: {len(found.points)}")
        if saved.data.vocabulary is not None:
            typer.echo(f"unseen tokens, left out: {found.unseen}")


app.command()(_cli_results.show)
app.command()(_cli_results.browse)


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, TextIOWrapper) and not stream.isatty():  # where Windows would use its old code page
            stream.reconfigure(encoding="utf-8", errors="replace")
    # JAX would take three quarters of a GPU at once, however small the fit.
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    # Importing and tracing make many objects that last. Searching them for cycles, and again at exit, takes a second.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    with prompt_interrupts():
        app(prog_name="stickzoo")
