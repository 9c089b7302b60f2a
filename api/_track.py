"""A table of who said what and when goes in, and the groups of each period come out."""

from collections.abc import Sequence
from typing import Any

from stickzoo.data import InputError, read_epochs
from stickzoo.models import MM, PLSA, TMM, Fit

_MODELS: dict[str, Any] = {"tmm": TMM, "mm": MM, "plsa": PLSA}


def track(
    source: Any,
    time: str | None = None,
    *,
    clusters: int,
    alpha: float | None = None,
    model: str = "tmm",
    seed: int = 0,
    devices: int | str | Sequence[Any] | None = None,
    **columns: Any,
) -> Fit:
    """Follow groups of opinion as they split and merge over time.

    The rows of a table are gathered into epochs, which are periods of time, and the authors in each epoch are clustered
    by what they said. See docs/guides/opinions.md.

    Args:
        source, time: A table, and its column of dates, as for `read_epochs`.
        clusters: The number of clusters in each epoch.
        alpha: From 0 to 1, and 0.7 by default. A larger value makes consecutive epochs' clusters more alike.
        model: "tmm", the temporal multinomial mixture, or one of the baselines "mm" and "plsa".
        seed: The same seed gives the same result on the same machine.
        devices: The devices among which to divide the data: a number of JAX devices, a list of them, or "all". See
            docs/devices.md.
        columns: The other arguments of `read_epochs`, such as `author`, `features` and `epoch`.

    Returns:
        A `Fit`, with `events()`, `labels()`, `clusters()`, `flows()`, `measures()`, `plot()` and `extend(later)`.

    Example:
        >>> import pandas as pd
        >>> import stickzoo as sz
        >>> rows = pd.DataFrame({"day": ["2026-03-01"] * 20 + ["2026-03-02"] * 20, "who": list("abcd") * 10})
        >>> rows["about"] = ["fares", "fares", "delays", "delays"] * 10
        >>> fit = sz.track(rows, "day", author="who", features=["about"], epoch="1D", clusters=2)
        >>> fit.clusters()["instances"].tolist()
        [2, 2, 2, 2]
    """
    if (kind := _MODELS.get(str(model).lower())) is None:
        raise InputError(f"the models that track are {', '.join(_MODELS)}, not {model!r}")
    if alpha is not None and kind is not TMM:
        raise InputError(f"alpha is a setting of tmm; {model} fits each epoch apart")
    chosen = kind(clusters) if alpha is None else kind(clusters, alpha=alpha)
    fit: Fit = chosen.fit(read_epochs(source, time, **columns), seed=seed, devices=devices)
    return fit
