"""Priors are values: they are checked when made, printed with the model, and saved with the fit."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from numbers import Integral, Real
from typing import Any

import numpy as np
import numpyro.distributions as dist

from stickzoo.data import InputError
from stickzoo.inference import Prior

from .fixed import Fixed

# Those that a file can name and rebuild from numbers alone.
DISTRIBUTIONS = (
    "Beta", "Chi2", "Exponential", "Gamma", "HalfCauchy", "HalfNormal", "InverseGamma", "Kumaraswamy", "LogNormal",
    "LogUniform", "Pareto", "Uniform", "Weibull",
)  # fmt: skip
_PARAMETERS = {"Chi2": ("df",)}  # where they are not the names in `arg_constraints`


_VALUES: dict[str, type["Value"]] = {}


@dataclass(frozen=True, eq=False, repr=False)
class Value:
    """A setting that is itself a few settings. Those left as None take the model's defaults."""

    def __init_subclass__(cls) -> None:
        _VALUES[cls.__name__] = cls

    def __post_init__(self) -> None:
        if (concentration := getattr(self, "concentration", None)) is not None:
            object.__setattr__(self, "concentration", checked("concentration", concentration))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Value) and encode(self) == encode(other)

    def __repr__(self) -> str:
        given = (f"{name}={describe(value)}" for name, value in vars(self).items() if value is not None)
        return f"{type(self).__name__}({', '.join(given)})"


@dataclass(frozen=True, eq=False, repr=False)
class DP(Value):
    """Weights from a truncated Dirichlet process. A number fixes the concentration, and a distribution learns it."""

    concentration: Prior | None = None


@dataclass(frozen=True, eq=False, repr=False)
class Dirichlet(Value):
    """Symmetric Dirichlet weights, with this concentration for each cluster."""

    concentration: Prior | None = None


def checked(name: str, prior: object, below: float = math.inf) -> Prior:
    """A positive number, or a scalar distribution over positive numbers, rebuilt from plain floats."""
    allowed = "positive" if below == math.inf else f"between 0 and {below:g}"
    if isinstance(prior, Real) and not isinstance(prior, bool):
        if not 0 < float(prior) < below:
            raise InputError(f"{name} must be {allowed} and finite, not {prior}")
        return float(prior)
    kind = type(prior).__name__
    if not isinstance(prior, dist.Distribution) or kind not in DISTRIBUTIONS:
        raise InputError(f"{name} takes a number or one of NumPyro's {', '.join(DISTRIBUTIONS)}, not {kind}")
    if prior.batch_shape:
        raise InputError(f"{name} needs a prior on one number, not one of shape {prior.batch_shape}")
    if getattr(prior.support, "lower_bound", 0) < 0 or getattr(prior.support, "upper_bound", math.inf) > below:
        raise InputError(f"{name} must be {allowed}, but {describe(prior)} allows other values")
    return decode(encode(prior), {})


def whole(name: str, value: object, least: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}")
    return int(value)


def checked_seed(seed: int) -> int:
    if whole("seed", seed, 0) >= 2**32:
        raise InputError(f"seed must be less than 2**32, not {seed}")
    return int(seed)


def checked_options(method: str, allowed: Mapping[str, Sequence[str]], **offered: Any) -> dict[str, Any]:
    """The options of `fit` that were given, if the method takes them all."""
    if method not in allowed:
        raise InputError(f"this model's methods are {' and '.join(map(repr, allowed))}, not {method!r}")
    options = {name: value for name, value in offered.items() if value is not None}
    if foreign := [name for name in options if name not in allowed[method]]:
        raise InputError(f"method={method!r} does not take {foreign[0]}; it takes {', '.join(allowed[method])}")
    if not (isinstance(tol := options.get("tol", 0), int | float) and tol >= 0):
        raise InputError(f"tol must be a number of at least 0, not {tol!r}")
    return options


def replaced(model: Any, changes: Mapping[str, Any]) -> Any:
    names = [field.name for field in fields(model)]
    if unknown := [name for name in changes if name not in names]:
        raise InputError(f"{type(model).__name__} has no setting {unknown[0]!r}; it has {', '.join(names)}")
    return replace(model, **changes)


def same_settings(model: Any, other: Any) -> bool:
    def settings(model: Any) -> list[Any]:
        return [encode(getattr(model, field.name)) for field in fields(model)]

    return type(other) is type(model) and settings(model) == settings(other) and model.components == other.components


def printed(called: str, settings: Mapping[str, Any]) -> str:
    lines = (f"    {name}={describe(value)},\n" for name, value in settings.items() if value is not None)
    return f"{called}(\n{''.join(lines)})"


def describe(setting: object) -> str:
    if isinstance(setting, dist.Distribution):
        return f"{type(setting).__name__}({', '.join(f'{value:.3g}' for value in _parameters(setting).values())})"
    if isinstance(setting, Mapping):
        return "{" + ", ".join(f"{key!r}: {describe(x)}" for key, x in setting.items()) + "}"
    return f"{setting:g}" if isinstance(setting, float) else repr(setting)


def encode(setting: object, arrays: dict[str, Any] | None = None) -> Any:
    """A model's setting as JSON. What is too large for that goes into `arrays`."""
    match setting:
        case dist.Distribution():
            return {"kind": type(setting).__name__, **_parameters(setting)}
        case Value():
            return {"kind": type(setting).__name__, **{name: encode(x) for name, x in vars(setting).items()}}
        case Fixed():
            return {"kind": "Fixed", **setting._to_arrays({} if arrays is None else arrays)}
        case Mapping():
            return {"kind": "mapping", "items": {key: encode(x) for key, x in setting.items()}}
    return setting


def decode(saved: Any, arrays: Mapping[str, np.ndarray]) -> Any:
    match saved:
        case {"kind": "Fixed"}:
            return Fixed._from_arrays(saved, arrays)
        case {"kind": "mapping"}:
            return {key: decode(x, arrays) for key, x in saved["items"].items()}
        case {"kind": kind, **settings} if kind in _VALUES:
            return _VALUES[kind](**{str(name): decode(x, arrays) for name, x in settings.items()})
        case {"kind": kind}:
            if kind not in DISTRIBUTIONS:
                raise InputError(f"unknown prior {kind!r}")
            return getattr(dist, kind)(**{name: float(value) for name, value in saved.items() if name != "kind"})
    return saved


def _parameters(prior: dist.Distribution) -> dict[str, float]:
    return {name: float(getattr(prior, name)) for name in _PARAMETERS.get(type(prior).__name__, prior.arg_constraints)}
