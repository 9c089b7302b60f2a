"""Settings are values: they are checked when made, compared by what they hold, and saved as JSON."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np
import numpyro.distributions as dist

from stickzoo.data import InputError
from stickzoo.inference import Seeds

from .checks import checked
from .hyperpriors import rebuilt, taken_apart
from .printing import describe


class UnknownName(InputError, TypeError):
    """Python's own error for an unknown keyword is a TypeError."""


KINDS_OF_SETTING: dict[str, Any] = {}  # by the name under which each is saved


class Settings:
    """A frozen dataclass that tells a misspelt setting what there is."""

    def __new__(cls, *arguments: Any, **settings: Any) -> Self:
        check_names(cls.__name__, "setting", settings, _names(cls))
        return super().__new__(cls)

    def replace(self, **changes: Any) -> Self:
        """Return a copy with the settings named in `changes` changed. The original stays as it is."""
        check_names(type(self).__name__, "setting", changes, _names(self))
        return replace(self, **changes)  # type: ignore[type-var]

    def _given(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _names(self)}

    def __eq__(self, other: object) -> bool:
        if type(other) is not type(self) or not isinstance(other, Settings):
            return False
        ours, theirs = ({name: encode(x) for name, x in each._given().items()} for each in (self, other))
        return ours == theirs and getattr(self, "components", None) == getattr(other, "components", None)

    def __hash__(self) -> int:
        return hash(type(self))


def _names(kind: Any) -> list[str]:
    return [field.name for field in fields(kind)]


@dataclass(frozen=True, eq=False, repr=False)
class Value(Settings):
    """A setting that is itself a few settings. Those left as None take the model's defaults."""

    def __init_subclass__(cls) -> None:
        KINDS_OF_SETTING[_saved_name(cls)] = cls

    def __post_init__(self) -> None:
        if (concentration := getattr(self, "concentration", None)) is not None:
            object.__setattr__(self, "concentration", checked("concentration", concentration))

    def __repr__(self) -> str:
        given = (f"{name}={describe(value)}" for name, value in vars(self).items() if value is not None)
        return f"{type(self).__name__}({', '.join(given)})"


def _saved_name(kind: type) -> str:
    """NumPyro's StudentT is a prior that files may hold, so ours has another name there."""
    return str(vars(kind).get("_SAVED_AS", kind.__name__))


def check_names(called: str, kind: str, given: Iterable[str], names: Sequence[str]) -> None:
    if unknown := [name for name in given if name not in names]:
        raise UnknownName(f"{called} has no {kind} {unknown[0]!r}; it has {', '.join(names)}")


def encode(setting: Any, arrays: dict[str, Any] | None = None) -> Any:
    """A setting as JSON. What is too large for that goes into `arrays`."""
    if hasattr(setting, "_to_arrays"):
        return {"kind": type(setting).__name__, **setting._to_arrays({} if arrays is None else arrays)}
    match setting:
        case dist.Distribution():
            return taken_apart(setting)
        case Value():
            return {"kind": _saved_name(type(setting)), **{name: encode(x) for name, x in vars(setting).items()}}
        case Seeds():
            return {"kind": "Seeds", **{name: encode(x) for name, x in setting._asdict().items()}}
        case np.ndarray():
            return {"kind": "array", "items": setting.tolist()}
        case Mapping():
            return {"kind": "mapping", "items": {key: encode(x) for key, x in setting.items()}}
    return setting


def decode(saved: Any, arrays: Mapping[str, np.ndarray]) -> Any:
    match saved:
        case {"kind": "array"}:
            return np.array(saved["items"])
        case {"kind": "mapping"}:
            return {key: decode(x, arrays) for key, x in saved["items"].items()}
        case {"kind": name, **settings} if kind := (KINDS_OF_SETTING | {"Seeds": Seeds}).get(name):
            if hasattr(kind, "_from_arrays"):
                return kind._from_arrays(settings, arrays)
            return kind(**{str(name): decode(x, arrays) for name, x in settings.items()})
        case {"kind": _}:
            return rebuilt(saved)
    return saved
