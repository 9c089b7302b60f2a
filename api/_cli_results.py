"""The commands that read answers off a saved fit."""

from pathlib import Path
from typing import Annotated, Any

import typer

from ._options import Device, Saved, plain_messages, prepare_jax

_TABLES = (
    *("clusters", "cluster-count", "components", "shares"),
    *("segments", "transitions", "durations", "changes", "forecast"),
    *("top-words", "coherence", "best-documents"),
)


def show(
    fit: Saved,
    table: Annotated[str, typer.Argument(metavar="TABLE", help=f"One of {', '.join(_TABLES)}.")],
    count: Annotated[
        int | None,
        typer.Option(
            "--steps",
            "--count",
            metavar="N",
            help="The number of steps to forecast, or of words or texts for each topic.",
        ),
    ] = None,
    device: Device = None,
    out: Annotated[Path | None, typer.Option(help="Write the table to a .csv or .json file.")] = None,
) -> None:
    """Print one table of results from a saved fit, as CSV."""
    with plain_messages():
        from stickzoo.data import InputError

        from ._output import check_destination, deliver_table

        if (name := table.lower().replace("_", "-")) not in _TABLES:
            raise InputError(f"there is no table {table!r}; there are {', '.join(_TABLES)}")
        if name == "forecast" and count is None:
            raise InputError("say how far to forecast, as with --steps 10")
        if count is not None and name not in _TABLES[_TABLES.index("forecast") :]:
            raise InputError(f"the table {name} takes no number; leave it out")
        check_destination(out, [], endings=[".csv", ".json"])
        prepare_jax(device)
        from stickzoo.models import load

        found = getattr(load(fit), name.replace("-", "_"))(*([] if count is None else [count]))
        deliver_table(_as_table(found), out)


def browse(
    fit: Saved,
    out: Annotated[Path, typer.Option(help="The page to write.")] = Path("topics.html"),
    device: Device = None,
) -> None:
    """Write an HTML page for browsing a saved fit's topics."""
    with plain_messages():
        from ._output import check_destination

        check_destination(out, [], endings=[".html"])
        prepare_jax(device)
        from stickzoo.models import load

        from ._browse import browse as write_page
        from ._terminal import printable

        write_page(load(fit), out)
        typer.echo(f"wrote {printable(out)}")


def _as_table(found: Any) -> Any:
    import pandas as pd

    if isinstance(found, pd.Series | pd.DataFrame):
        return pd.DataFrame(found)
    names = found.columns or [f"value_{place}" for place in range(found.means.shape[1])]
    lags = [f"{name} {lag + 1} before" for lag in range(found.slopes.shape[2] // len(names)) for name in names]
    parts = {
        "mean": (found.means, names),
        "covariance": (found.covariances, [f"{ours}, {theirs}" for ours in names for theirs in names]),
        "slope": (found.slopes, [f"{name} ~ {lag}" for name in names for lag in lags]),
    }
    tables = {part: pd.DataFrame(x.reshape(len(x), len(own)), columns=own) for part, (x, own) in parts.items() if own}
    return pd.concat(tables, axis=1).rename_axis("label")
