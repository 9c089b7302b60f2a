"""Self-contained HTML pages."""

import base64
import io
from typing import TYPE_CHECKING, Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from stickzoo.data import clock
from stickzoo.evaluation import PALETTE, event_sentences, events, lineage_colours

from ._terminal import has_categories, place

if TYPE_CHECKING:
    from stickzoo.models import Fit

_PROFILE = 8  # features
PAGES = Environment(
    loader=PackageLoader("stickzoo", "."),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def clusters_report(fit: "Fit", labels: pd.DataFrame) -> str:
    """The fit's picture, clusters and summary, over the labelled rows."""
    return PAGES.get_template("clusters.html.jinja").render(
        title=f"{getattr(fit.model, '_name', type(fit.model).__name__)} clusters",
        picture=_picture(fit),
        sections={"Clusters of the fitted data": fit.clusters().reset_index(), "Summary": repr(fit), "Labels": labels},
    )


def comparison_report(table: Any) -> str:
    sections = {"Scores": table} | {name: repr(fit) for name, fit in table.fits.items()}
    return PAGES.get_template("clusters.html.jinja").render(
        title="Models compared", picture=_picture(table), sections=sections
    )


def track_report(fit: "Fit") -> str:
    """The events that the data supports and the flow diagram, over each cluster's profile."""
    clusters = fit._posterior.supported_clusters()  # type: ignore[attr-defined]
    topics = fit.topics()
    colours = lineage_colours(clusters)
    epochs = dict[Any, list[dict[str, Any]]]()
    topics.columns = list(fit.data._spellings or topics.columns)
    for (epoch, label), row in clusters.iterrows():
        top = topics.loc[epoch, label].nlargest(_PROFILE)
        card = {"label": label, "colour": colours[epoch, label], "events": events(row)}
        epochs.setdefault(epoch, []).append(card | dict(row) | {"profile": list(top[top >= 0.02 * top.max()].items())})
    return PAGES.get_template("track.html.jinja").render(
        model=type(fit.model).__name__,
        headline=fit._posterior.headline(),
        events=event_sentences(fit.events(supported_only=False)),
        picture=_picture(fit),
        measures=fit.measures().mean().dropna(),
        epochs=epochs.items(),
        summary=repr(fit),
    )


def report(sentences: pd.DataFrame, stories: pd.DataFrame) -> str:
    """The text by story, under a timeline and the boundary probabilities."""
    # A category's place in the order, whichever transcripts skip it.
    categories = list(stories.groupby("category", sort=False)["story"].mean().sort_values().index)
    colours = {category: PALETTE[i % len(PALETTE)] for i, category in enumerate(categories)}
    rows_of = dict(list(sentences.groupby("transcript", sort=False)))
    transcripts = [
        _transcript(name, told, rows_of[name], colours) for name, told in stories.groupby("transcript", sort=False)
    ]
    return PAGES.get_template("report.html.jinja").render(
        transcripts=transcripts,
        stories=len(stories),
        sentences=len(sentences),
        colours=colours if has_categories(stories) else {},
    )


def _transcript(name: Any, stories: pd.DataFrame, rows: pd.DataFrame, colours: dict[Any, str]) -> dict[str, Any]:
    rows = rows.sort_values(["story", "sentence"]).assign(text=rows.get("text", ""), speaker=rows.get("speaker", ""))
    sentences = list(rows.itertuples())
    told = [
        {
            "number": story.story,
            "category": story.category,
            "colour": colours[story.category],
            "topic": getattr(story, "topic", None),
            "place": place(story) if pd.notna(getattr(story, "start", None)) else f"sentences {place(story)}",
            "title": story.title,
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
        "one_story": stories["one_story"].iloc[0] if "one_story" in stories else 0,
        "sections": list(stories.groupby("category", sort=False)["sentences"].sum().items()),
        "boundaries": rows["boundary"].tolist(),
        "ticks": [(i, clock(sentences[i].start) if timed else sentences[i].sentence) for i in marks],
    }


def _picture(result: Any) -> str:
    import matplotlib.pyplot as plt

    figure = result.plot()
    image = io.BytesIO()
    figure.savefig(image, format="png", dpi=130)
    plt.close(figure)
    return base64.b64encode(image.getvalue()).decode()
