"""The options of a run, checked, and the driver that it gets."""

import inspect
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from stickzoo.data import InputError, Interrupted, check_writable, notify, replacing
from stickzoo.inference import Checkpoint, Driver, Mesh, Refused, Report, make_room, progress_bar

from ..priors.checks import checked_seed, whole

_LEAST = {"chains": 1, "warmup": 0, "draws": 1, "keep": 1, "restarts": 1, "steps": 1}


def options_of(engine: Any, method: str) -> list[str]:
    """Those that the engine's function for a method declares, and those of the driver."""
    parameters = inspect.signature(getattr(engine, method)).parameters.values()
    declared = [x.name for x in parameters if x.kind is x.KEYWORD_ONLY]
    return [*declared, "checkpoint", *["devices"] * (method in engine.SHARDED)]


def checked_options(engine: Any, method: str, **offered: Any) -> dict[str, Any]:
    """The options that were given, if the method takes them all."""
    allowed = options_of(engine, method)
    options = {name: value for name, value in offered.items() if value is not None}
    if foreign := [name for name in options if name not in allowed]:
        raise InputError(f"method={method!r} does not take {foreign[0]}; it takes {', '.join(allowed)}")
    if not (isinstance(tol := options.get("tol", 0), int | float) and tol >= 0):
        raise InputError(f"tol must be a number of at least 0, not {tol!r}")
    return {name: whole(name, x, _LEAST[name]) if name in _LEAST else x for name, x in options.items()}


@contextmanager
def driving(
    seed: int, progress: bool | Report, checkpoint: str | os.PathLike[str] | None = None, mesh: Mesh | None = None
) -> Iterator[Driver]:
    mesh = mesh or Mesh()
    kept = None
    if checkpoint is not None:
        with refusals(), mesh.together():
            check_writable(Path(checkpoint))
        kept = Checkpoint(Path(checkpoint), replacing, mesh)
    make_room()
    with refusals(), progress_bar(progress) as report:
        yield Driver(checked_seed(seed), report, kept, mesh, lambda message: notify(message, Interrupted))


@contextmanager
def refusals() -> Iterator[None]:
    """An engine knows nothing of `InputError`."""
    try:
        yield
    except Refused as error:
        raise InputError(str(error)) from error.__cause__
