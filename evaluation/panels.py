"""Pictures of clusters, as panels that stack into one figure. A label has one colour in all of them."""

from collections.abc import Callable, Mapping, Sequence
from colorsys import hsv_to_rgb
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd
from jaxtyping import Bool, Float, Int

from .plots import PALETTE, drawing
from .projections import discriminants

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

COLOURS = np.array([*PALETTE[:7], "#332288", "#882255", "#44aa99", "#a6761d", "#aa4499", "#bbbbbb"])
_MOST_POINTS = 20_000
_MOST_TRACES = 4
_MOST_BARS = 12
_MOST_ROWS, _MOST_CATEGORIES = 20, 30
_KEY_COLUMNS = 15


class Panel(NamedTuple):
    height: float  # inches
    draw: Callable[["Axes"], None]


def stacked(panels: Sequence[Panel]) -> "Figure":
    heights = [panel.height for panel in panels]
    with drawing(sum(heights)) as figure:
        grid = figure.subplots(len(panels), height_ratios=heights, squeeze=False)
        for panel, axes in zip(panels, grid[:, 0], strict=True):
            panel.draw(axes)
    return figure


def scatter(
    values: pd.DataFrame,
    labels: Int[np.ndarray, " point"],
    title: str = "",
    gaussians: tuple[Float[np.ndarray, "label value"], Float[np.ndarray, "label value value"]] | None = None,
) -> Panel:
    """Two values, a projection of more, or a histogram of one. An ellipse holds 90% of its Gaussian."""
    if values.shape[1] > 2:
        projection = discriminants(values.reset_index(drop=True), labels)
        values, labels = projection.points, labels[projection.points.index]
        gaussians = gaussians and projection.of_gaussians(*gaussians)

    def draw(axes: "Axes") -> None:
        if values.shape[1] == 1:
            by_label = values.iloc[:, 0].dropna().groupby(labels[values.iloc[:, 0].notna()])
            axes.hist([x for _, x in by_label], bins=60, stacked=True, color=colour(list(by_label.groups)))
        else:
            some = slice(None, None, -(-len(values) // _MOST_POINTS))
            axes.scatter(
                values.iloc[some, 0], values.iloc[some, 1], c=colour(labels[some]), s=9, linewidths=0, alpha=0.7
            )
            turn = np.linspace(0, 2 * np.pi, 100)
            circle = np.sqrt(-2 * np.log(0.1)) * np.stack([np.cos(turn), np.sin(turn)])
            for label in np.flatnonzero(np.bincount(labels) >= max(0.01 * len(labels), 3)) if gaussians else ():
                assert gaussians is not None
                edge = gaussians[0][label, :2, None] + np.linalg.cholesky(gaussians[1][label, :2, :2]) @ circle
                axes.plot(*edge, color=colour(label), linewidth=1.2)
        axes.set(xlabel=values.columns[0], ylabel=values.columns[1] if values.shape[1] > 1 else "points")
        axes.set_title(title, loc="left", fontsize="medium")
        _legend(axes, labels)

    return Panel(2.8 if title else 4.5, draw)


def keyword_bars(clusters: pd.DataFrame) -> Panel:
    shown = clusters.nlargest(_MOST_BARS, "share")

    def draw(axes: "Axes") -> None:
        rows = -np.arange(len(shown))
        axes.bar_label(
            axes.barh(rows, shown["share"], color=colour(shown.index.get_level_values(-1))),
            list(shown["keywords"]),
            padding=4,
            fontsize="small",
        )
        labels = ("/".join(map(str, row)) for row in shown.index.to_frame().itertuples(index=False))
        names = shown.get("name", [""] * len(shown))
        axes.set_yticks(rows, [f"{name} {label}".strip() for name, label in zip(names, labels, strict=True)])
        axes.set(
            xlim=(0, 3 * max(shown["share"].max(), 1e-3)),
            xlabel="share of the datapoints",
            ylabel="/".join(shown.index.names),
        )
        if len(shown) < len(clusters):
            note = f"the {len(shown)} largest of {len(clusters)} topics; clusters() lists all"
            axes.set_title(note, loc="left", fontsize="medium")
        axes.set_xticks([tick for tick in axes.get_xticks() if tick <= 1.2 * shown["share"].max()])

    return Panel(0.9 + 0.28 * len(shown), draw)


def category_shares(shares: pd.DataFrame) -> Panel:
    """A row for each cluster, and a column for each category. Of many, those that tell the clusters apart are shown."""
    largest = shares.iloc[:_MOST_ROWS]
    shown = largest.iloc[:, np.sort(np.argsort(-largest.std(ddof=0).to_numpy(), stable=True)[:_MOST_CATEGORIES])]

    def draw(axes: "Axes") -> None:
        axes.imshow(shown, cmap="Blues", vmin=0, vmax=1, aspect="auto")
        for (row, column), share in np.ndenumerate(shown):
            ink = "white" if share > 0.6 else "black"
            axes.text(column, row, f"{100 * share:.0f}", ha="center", va="center", color=ink, fontsize="x-small")
        axes.set_xticks(range(shown.shape[1]), [str(name)[:24] for name in shown], rotation=35, ha="right")
        axes.set_yticks(range(len(shown)), ["/".join(map(str, row)) for row in shown.index.to_frame().to_numpy()])
        axes.set(ylabel="/".join(shown.index.names))
        note = "; clusters() has the rest" * (shown.shape != shares.shape)
        axes.set_title(f"percent of each cluster's points{note}", loc="left", fontsize="medium")

    return Panel(1.5 + 0.25 * len(shown), draw)


def ribbon(
    title: str,
    paths: Mapping[int, Int[np.ndarray, " point"]],
    values: pd.DataFrame | None,
    edges: Bool[np.ndarray, " point"] | None = None,
) -> Panel:
    """One sequence: a band of labels for each level, under the first few values. `edges` part runs of one label."""

    def draw(axes: "Axes") -> None:
        for row, path in enumerate(paths.values()):
            first = np.flatnonzero(np.diff(path, prepend=-1) if edges is None else edges)
            lengths = np.diff(first, append=len(path))
            axes.broken_barh(
                list(zip(first, lengths, strict=True)),
                (-1 - row, 0.85),
                facecolors=list(colour(path[first])),
                edgecolor="none" if edges is None else "white",
            )
            for start, length in zip(first, lengths, strict=True):
                if length > len(path) / 50:
                    axes.text(
                        start + length / 2,
                        -0.6 - row,
                        str(path[start]),
                        ha="center",
                        va="center",
                        color="white",
                        fontsize="small",
                    )
        ticks = {-0.575 - row: "label" + f"_{level + 1}" * (level > 0) for row, level in enumerate(paths)}
        for i, (name, trace) in enumerate(() if values is None else values.iloc[:, :_MOST_TRACES].items()):
            axes.plot(
                np.arange(len(trace)) + 0.5,
                i + 0.9 * (trace - trace.min()) / (trace.max() - trace.min() or 1),
                color="#333333",
                linewidth=0.7,
            )
            ticks[i + 0.45] = str(name)
        axes.set_yticks(list(ticks), list(ticks.values()))
        axes.set(xlim=(0, len(path)), xlabel="step")
        axes.set_title(title, loc="left", fontsize="medium")

    return Panel(0.8 + 0.3 * (len(paths) + (0 if values is None else min(values.shape[1], _MOST_TRACES))), draw)


def stacked_shares(shares: pd.DataFrame, above: Int[np.ndarray, " group"] | None) -> Panel:
    """Each group's use of the labels, with groups of one cluster side by side."""

    def draw(axes: "Axes") -> None:
        keys = shares.to_numpy().argmax(1) if above is None else above
        order = np.argsort(keys, stable=True)
        table = shares.to_numpy()[order]
        places = np.arange(len(shares))
        for label, (part, top) in enumerate(zip(table.T, table.cumsum(1).T, strict=True)):
            axes.bar(places, part, bottom=top - part, width=0.9, color=colour(label))
        axes.set_xticks(places, [str(name)[:16] for name in shares.index[order]], rotation=90, fontsize="x-small")
        axes.set(xlim=(-0.5, len(places) - 0.5), ylim=(0, 1), xlabel=shares.index.name, ylabel="share of each label")
        if above is not None:
            for label in np.unique(above):
                part = places[above[order] == label]
                axes.text(part.mean(), 1.02, str(label), ha="center")
                axes.axvline(part[-1] + 0.5, color="black", linewidth=1)
            axes.set_title("the groups' own labels", fontsize="medium", pad=18)

    return Panel(3.2, draw)


def colour(labels: Any) -> Any:
    """Past our own colours, hues turn by the golden angle, so that no two labels share one."""
    more = (hsv_to_rgb(0.382 * i % 1, (0.45, 0.9, 0.7)[i % 3], (0.9, 0.5, 0.75)[i % 3]) for i in range(np.max(labels)))
    return np.array([*COLOURS, *("#{:02x}{:02x}{:02x}".format(*(int(255 * x) for x in rgb)) for rgb in more)])[labels]


def with_key(panel: Panel, labels: Int[np.ndarray, " point"]) -> Panel:
    """A legend under the whole figure. It is for ribbons, whose short runs have no room for a number."""
    used = np.unique(labels)

    def draw(axes: "Axes") -> None:
        panel.draw(axes)
        layout: dict[str, Any] = {"ncols": _KEY_COLUMNS, "handlelength": 1, "columnspacing": 1}
        axes.figure.legend(*_patches(used), frameon=False, loc="outside lower center", **layout)

    return Panel(panel.height + 0.1 + 0.25 * -(-len(used) // _KEY_COLUMNS), draw)


def _legend(axes: "Axes", labels: Int[np.ndarray, " point"]) -> None:
    used = np.unique(labels)
    columns = -(-len(used) // _KEY_COLUMNS)
    axes.legend(*_patches(used), title="label", frameon=False, loc="upper left", bbox_to_anchor=(1, 1), ncols=columns)


def _patches(labels: Int[np.ndarray, " label"]) -> tuple[list[Any], list[str]]:
    from matplotlib.patches import Patch

    return [Patch(color=own) for own in colour(labels)], list(map(str, labels))
