"""Results on a terminal."""

import math
import re
import sys
from typing import Any

import pandas as pd
from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table
from rich.text import Text

from stickzoo.data import Reading, clock

_PIPE_WIDTH = 140
# Control codes, line breaks, and the codes that reverse the rest of a line.
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def printable(value: object) -> str:
    """Users' text on one line, without control codes, in characters that the terminal's encoding has."""
    plain = _CONTROL.sub(" ", str(value))
    encoding = sys.stdout.encoding or "utf-8"
    return plain.encode(encoding, "replace").decode(encoding)


def place(story: Any) -> str:
    """Where a story is: its times if it has them, else its sentences."""
    start = getattr(story, "start", math.nan)
    end = getattr(story, "end", math.nan)
    if pd.isna(start):
        return f"{story.first}-{story.last}"
    return clock(start) if pd.isna(end) else f"{clock(start)}-{clock(end)}"


def has_categories(stories: pd.DataFrame) -> bool:
    return set(stories["category"]) != {0}


def show_reading(reading: Reading, most: int | None = None) -> None:
    """A file's layout, over a line for each sentence, or for the first few. No text is cut short."""
    rows = reading.sentences
    speakers = set(rows.get("speaker", ())) - {""}
    found = f"{len(rows):,} sentence(s)" + f", {len(speakers)} speaker(s)" * bool(speakers)
    print(printable(f"{reading.path}: {reading.layout}; {found}"))

    columns = []
    for name, cells in rows.iloc[:most].filter(["transcript", "start", "end", "speaker", "text"]).items():
        written = cells.map(clock, na_action="ignore").fillna("") if name in ("start", "end") else cells
        shown = [name, *map(printable, written)]
        width = max(map(cell_len, shown)) if name != "text" else 0
        columns.append([cell + " " * (width - cell_len(cell)) for cell in shown])
    print(*map("  ".join, zip(*columns, strict=True)), sep="\n")
    print("...\n" if most is not None and len(rows) > most else "")


def show_stories(stories: pd.DataFrame) -> None:
    console = Console(width=None if sys.stdout.isatty() else _PIPE_WIDTH, highlight=False)
    table = stories.assign(place=[place(story) for story in stories.itertuples()], text=stories.get("text", ""))
    narrow = ["story", *["category"] * has_categories(stories), *["topic"] * ("topic" in stories), "place"]
    widths = {name: max(cell_len(printable(cell)) for cell in table[name].unique()) for name in narrow}

    for transcript, rows in table.groupby("transcript", sort=False):
        shown = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, expand=True, collapse_padding=True)
        for name in narrow:
            heading = (
                name if name != "place" else "time" if "start" in rows and rows["start"].notna().any() else "sentences"
            )
            shown.add_column(heading, width=max(widths[name], len(heading)), no_wrap=True)
        shown.add_column("title", ratio=1, no_wrap=True, style="cyan")
        shown.add_column("first words", ratio=1, no_wrap=True)
        for row in rows[[*narrow, "title", "text"]].itertuples(index=False):
            shown.add_row(*(Text(printable(str(cell)[:300])) for cell in row))
        count = f"{len(rows)} {'story' if len(rows) == 1 else 'stories'}"
        if "one_story" in rows and ((whole := rows["one_story"].iloc[0]) >= 0.01 or len(rows) == 1):
            count += f" (the probability of one story is {whole:.0%})"
        console.print(Text.assemble((printable(transcript), "bold"), f": {count}"), shown, "", sep="\n")


def show_tracks(fit: Any) -> None:
    """The events that the data supports, then each epoch's clusters with their sources, and the measures."""
    from stickzoo.evaluation import event_sentences, events

    console = Console(width=None if sys.stdout.isatty() else _PIPE_WIDTH, highlight=False)
    console.print(*(Text(printable(line)) for line in event_sentences(fit.events(supported_only=False))), "", sep="\n")
    clusters = fit._posterior.supported_clusters()
    shown = Table(
        "epoch", "cluster", expand=True, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True
    )
    shown.add_column("instances", justify="right")
    shown.add_column("from", no_wrap=True)
    shown.add_column(no_wrap=True)
    shown.add_column("main features", ratio=1, no_wrap=True, style="cyan")
    for epoch, in_epoch in clusters.groupby(level=0, sort=False):
        for i, ((_, label), row) in enumerate(in_epoch.iterrows()):
            cells = (
                "" if i else epoch,
                label,
                f"{row['instances']:,}",
                " + ".join(map(str, row["sources"])),
                " ".join(events(row)),
                row["keywords"],
            )
            shown.add_row(*(Text(printable(cell)) for cell in cells), end_section=i == len(in_epoch) - 1)
    means = ", ".join(f"{name.replace('_', '-')} {x:.3g}" for name, x in fit.measures().mean().dropna().items())
    console.print(shown, Text(f"\n{fit._posterior.headline()}\n{means}"), sep="\n")


def show_summary(fit: Any) -> None:
    print(*map(printable, repr(fit).splitlines()), "", sep="\n")


def show_fit(fit: Any) -> None:
    """The summary, and the stories or clusters."""
    show_summary(fit)
    if type(fit.model).__name__ == "News":
        show_stories(fit.segments())
    else:
        table = (
            fit.clusters()
            .reset_index()
            .to_string(index=False, float_format="{:.4g}".format, max_colwidth=90, max_rows=100)
        )
        print(*map(printable, table.splitlines()), sep="\n")
