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
    """Follow groups of opinion as they split and merge across epochs. See docs/guides/opinions.md.

    Args:
        source, time: A table, and its column of dates, as for `read_epochs`.
        clusters: How many groups each epoch has.
        alpha: From 0 to 1, and 0.7 by default. More makes epochs more alike.
        model: "tmm", or one of the baselines "mm" and "plsa".
        seed: The same seed gives the same result on the same machine.
        devices: Spread the instances over so many devices, over a list of them, or over "all". See docs/devices.md.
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
