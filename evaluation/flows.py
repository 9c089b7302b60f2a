"""Clusters across epochs: a column of blocks for each epoch, joined by bands of instances."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from .panels import COLOURS, Panel

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_WIDTH, _GAPS = 0.16, 0.25  # of a block, and the share of a column's height that parts its blocks
_MOST_NAMED = 14  # epochs in which each block is named
_LETTERS = 135  # that fit across the picture, between the blocks


def events(cluster: pd.Series) -> list[str]:
    """How a cluster came about, and what becomes of it."""
    return [word for name, word in (("merge", "merged"), ("split", "splits"), ("ended", "ends")) if cluster[name]]


def event_sentences(table: pd.DataFrame) -> list[str]:
    """A table of every apparent event, as a count and then a sentence for each that the data supports."""
    verbs = {"split": "split into", "merge": "merged into", "ending": "ended"}
    supported = table[table["supported"]]
    found = [f"The data supports {len(supported)} of {len(table)} apparent splits, merges and endings."]
    for event in supported.itertuples():
        before, after = (
            " and ".join(f"[{name}]" for name in names) for names in (event.features_before, event.features_after)
        )
        what = f"{before} {verbs[event.kind]} {after}".strip()
        support = f"change {event.change:.1f}, by chance {event.by_chance:.1f}; in {event.restarts:.0%} of restarts"
        found.append(f"{event.epoch}: {what} ({support})")
    return found


def lineage_colours(clusters: pd.DataFrame) -> dict[tuple[Any, int], str]:
    """The largest child keeps its parent's colour, and the others take ones that are free."""
    colours: dict[tuple[Any, int], str] = {}
    before: dict[int, int] = {}
    for epoch, in_epoch in clusters.groupby(level=0, sort=False):
        now: dict[int, int] = {}
        for (_, label), parent in in_epoch["parent"].dropna().items():
            if parent in before and before[parent] not in now.values():
                now[label] = before[parent]
        for _, label in in_epoch.index:
            taken = [(list(now.values()).count(i), i in before.values()) for i in range(len(COLOURS) - 1)]
            colours[epoch, label] = str(COLOURS[now.setdefault(label, taken.index(min(taken)))])
        before = now
    return colours


def flow_diagram(clusters: pd.DataFrame, flows: pd.DataFrame) -> Panel:
    """`clusters` is indexed by epoch and label. Heights are shares of an epoch, since epochs differ in size."""
    epochs = list(clusters.index.unique(0))
    colours = lineage_colours(clusters)
    most = clusters.groupby(level=0).size().max()
    arriving = dict(list(flows.groupby("epoch", sort=False)))

    def draw(axes: "Axes") -> None:
        tops = pd.Series(dtype=float)
        heights = pd.Series(dtype=float)
        for x, epoch in enumerate(epochs):
            in_epoch = clusters.loc[epoch]
            bands = arriving.get(epoch, flows[:0]) if x else flows[:0]
            # A block stands level with its origins, so that few bands cross.
            level = (bands["origin"].map(tops + heights / 2) * bands["instances"]).groupby(
                bands["label"]
            ).sum() / in_epoch["instances"]
            share = in_epoch["share"][level.sort_values(kind="stable").index] * (1 - _GAPS)
            top = (share + _GAPS / len(in_epoch)).cumsum() - share - _GAPS / len(in_epoch) / 2
            _bands(axes, x, bands, (tops, heights), (top, share), [colours[epochs[x - 1], k] for k in bands["origin"]])
            for label, sources in in_epoch["sources"].items() if x else ():
                arrived = bands["instances"][bands["label"] == label].set_axis(bands["origin"][bands["label"] == label])
                for source in (
                    k for k in sources if arrived.get(k, 0) < 0.25 * arrived.sum() and k != in_epoch["parent"][label]
                ):
                    ends = tops[source] + heights[source] / 2, top[label] + share[label] / 2
                    axes.plot(*_curve(x, *ends), color=colours[epochs[x - 1], source], linestyle="--")
            axes.bar(x, share.clip(lower=0.002), _WIDTH, top, color=[colours[epoch, k] for k in share.index], zorder=3)
            for label in share.index if len(epochs) <= _MOST_NAMED else ():
                axes.text(
                    x + _WIDTH * 0.6,
                    top[label] + share[label] / 2,
                    _name(in_epoch.loc[label], len(epochs)),
                    va="center",
                    fontsize="x-small",
                    fontweight="bold" if events(in_epoch.loc[label]) else "normal",
                    parse_math=False,
                )
            tops = top
            heights = share
        step = -(-len(epochs) // 25)
        sizes = clusters["instances"].groupby(level=0).sum()
        names = [f"{str(epoch)[:24]}{' ' if len(epochs) > 8 else chr(10)}({sizes[epoch]:,})" for epoch in epochs]
        axes.set_xticks(range(len(epochs))[::step], names[::step], rotation=90 * (len(epochs) > 8), fontsize="small")
        axes.set(
            xlim=(-0.2, len(epochs) - 0.4),
            ylim=(1, 0),
            yticks=[],
            xlabel="epoch (instances)",
            ylabel="share of the epoch",
        )
        axes.spines[["left", "bottom"]].set_visible(False)

    return Panel(min(3.5 + 0.3 * most, 12), draw)


def _name(cluster: pd.Series, epochs: int) -> str:
    """Its label and main features, as far as there is room before the next epoch, over any event."""
    name = f"{cluster.name} {cluster['keywords']}"
    room = _LETTERS // epochs
    return "\n".join([name if len(name) <= room else f"{name[: room - 1]}…", *events(cluster)])


def _bands(axes: "Axes", x: int, bands: pd.DataFrame, left: Any, right: Any, colours: list[str]) -> None:
    """A band takes its share of what leaves its origin, and of what reaches its cluster."""

    def edges(side: str, other: str, blocks: Any, facing: Any) -> np.ndarray:
        ordered = bands.iloc[np.argsort(bands[other].map(facing[0]).to_numpy(), stable=True)]
        sizes = ordered.groupby(side)["instances"]
        scale = ordered[side].map(blocks[1]) / sizes.transform("sum")
        end = ordered[side].map(blocks[0]) + sizes.cumsum() * scale
        return np.column_stack([(end - ordered["instances"] * scale)[bands.index], end[bands.index]])

    for start, end, colour in zip(
        edges("origin", "label", left, right), edges("label", "origin", right, left), colours, strict=True
    ):
        along, upper = _curve(x, start[0], end[0])
        axes.fill_between(along, upper, _curve(x, start[1], end[1])[1], color=colour, alpha=0.35, linewidth=0)


def _curve(x: int, start: float, end: float) -> tuple[np.ndarray, np.ndarray]:
    """From the blocks of the epoch before `x` to its own."""
    along = np.linspace(0, 1, 30)
    return x - 1 + _WIDTH / 2 + along * (1 - _WIDTH), start + along**2 * (3 - 2 * along) * (end - start)
