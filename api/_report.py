"""One self-contained HTML page: the text by story, under a timeline and the boundary probabilities."""

from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from stickzoo.evaluation import PALETTE

from ._terminal import clock, has_categories, place


def report(sentences: pd.DataFrame, stories: pd.DataFrame) -> str:
    # A category's place in the order, whichever transcripts skip it.
    categories = list(stories.groupby("category", sort=False)["story"].mean().sort_values().index)
    colours = {category: PALETTE[i % len(PALETTE)] for i, category in enumerate(categories)}
    rows_of = dict(list(sentences.groupby("transcript", sort=False)))
    transcripts = [
        _transcript(name, own, rows_of[name], colours) for name, own in stories.groupby("transcript", sort=False)
    ]
    pages = Environment(
        loader=PackageLoader("stickzoo", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return pages.get_template("report.html.jinja").render(
        transcripts=transcripts,
        stories=len(stories),
        sentences=len(sentences),
        colours=colours if has_categories(stories) else {},
    )


def _transcript(name: Any, stories: pd.DataFrame, rows: pd.DataFrame, colours: dict[Any, str]) -> dict[str, Any]:
    rows = rows.sort_values(["story", "sentence"]).assign(text=rows.get("text", ""))
    sentences = list(rows.itertuples())
    told = [
        {
            "number": story.story,
            "category": story.category,
            "colour": colours[story.category],
            "topic": getattr(story, "topic", None),
            "place": place(story) if pd.notna(getattr(story, "start", None)) else f"sentences {place(story)}",
            "keywords": story.keywords,
            "boundary": story.boundary,
            "sentences": sentences[end - story.sentences : end],
        }
        for story, end in zip(stories.itertuples(), stories["sentences"].cumsum(), strict=True)
    ]
    timed = "start" in rows and rows["start"].notna().all()
    marks = range(0, len(rows), -(-len(rows) // 8))
    return {
        "name": name,
        "stories": told,
        "sections": list(stories.groupby("category", sort=False)["sentences"].sum().items()),
        "boundaries": rows["boundary"].tolist(),
        "ticks": [(i, clock(sentences[i].start) if timed else sentences[i].sentence) for i in marks],
    }
