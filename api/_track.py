"""A table of who said what and when goes in, and the groups of each period come out."""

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
    **columns: Any,
) -> Fit:
    """Follow groups of opinion across epochs. `source`, `time` and `columns` are as in `read_epochs`.

    The fit has `labels()`, `clusters()`, `flows()`, `measures()`, `plot()` and `extend(later)`. See docs/track.md.
    """
    if (kind := _MODELS.get(str(model).lower())) is None:
        raise InputError(f"the models that track are {', '.join(_MODELS)}, not {model!r}")
    if alpha is not None and kind is not TMM:
        raise InputError(f"alpha is a setting of tmm; {model} fits each epoch apart")
    chosen = kind(clusters) if alpha is None else kind(clusters, alpha=alpha)
    fit: Fit = chosen.fit(read_epochs(source, time, **columns), seed=seed)
    return fit
