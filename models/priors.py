"""Priors are values: they are checked when made, printed with the model, and saved with the fit."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np
import numpyro.distributions as dist
import pandas as pd
from numpy.typing import ArrayLike

from stickzoo.data import InputError
from stickzoo.inference import Prior

# Those that a file can name and rebuild from numbers alone.
_DISTRIBUTIONS = (
    "Beta", "Chi2", "Exponential", "Gamma", "HalfCauchy", "HalfNormal", "InverseGamma", "Kumaraswamy", "LogNormal",
    "LogUniform", "Pareto", "Uniform", "Weibull",
)  # fmt: skip
_PARAMETERS = {"Chi2": ("df",)}  # where they are not the names in `arg_constraints`


@dataclass(frozen=True, eq=False, repr=False)
class DP:
    """Weights from a truncated Dirichlet process. A number fixes the concentration, and a distribution learns it.

    With no concentration, the model uses its own default.
    """

    concentration: Prior | None = None

    def __post_init__(self) -> None:
        if self.concentration is not None:
            object.__setattr__(self, "concentration", checked("concentration", self.concentration))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, DP) and encode(self) == encode(other)

    def __repr__(self) -> str:
        return "DP()" if self.concentration is None else f"DP(concentration={describe(self.concentration)})"


@dataclass(frozen=True, init=False, eq=False, repr=False)
class Fixed:
    """Word distributions that a fit leaves as they are, such as `Fixed(earlier_fit.topics())`.

    A table's columns are matched to the data's words by name. A plain array needs the data's own vocabulary.
    """

    topics: pd.DataFrame

    def __init__(self, topics: pd.DataFrame | ArrayLike) -> None:
        try:
            table = pd.DataFrame(topics).astype(np.float64)
        except (TypeError, ValueError) as error:
            raise InputError("topics must be a table of numbers, one row per topic and one column per word") from error
        if table.empty or not (np.all(table >= 0) and np.allclose(table.sum(axis=1), 1, atol=1e-3)):
            raise InputError("every row of the topics must be a distribution over words: none negative, summing to 1")
        if not table.columns.is_unique:
            raise InputError("the topics list a word twice")
        object.__setattr__(self, "topics", table.reset_index(drop=True))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Fixed) and self.topics.equals(other.topics)

    def __repr__(self) -> str:
        return "Fixed({} topics of {} words)".format(*self.topics.shape)


def checked(name: str, prior: object, below: float = math.inf) -> Prior:
    """A positive number, or a scalar distribution over positive numbers, rebuilt from plain floats."""
    allowed = "positive" if below == math.inf else f"between 0 and {below:g}"
    if isinstance(prior, Real) and not isinstance(prior, bool):
        if not 0 < float(prior) < below:
            raise InputError(f"{name} must be {allowed} and finite, not {prior}")
        return float(prior)
    kind = type(prior).__name__
    if not isinstance(prior, dist.Distribution) or kind not in _DISTRIBUTIONS:
        raise InputError(f"{name} takes a number or one of NumPyro's {', '.join(_DISTRIBUTIONS)}, not {kind}")
    if prior.batch_shape:
        raise InputError(f"{name} needs a prior on one number, not one of shape {prior.batch_shape}")
    if getattr(prior.support, "lower_bound", 0) < 0 or getattr(prior.support, "upper_bound", math.inf) > below:
        raise InputError(f"{name} must be {allowed}, but {describe(prior)} allows other values")
    return decode(encode(prior), {})


def whole(name: str, value: object, least: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}")
    return int(value)


def describe(setting: object) -> str:
    if isinstance(setting, dist.Distribution):
        return f"{type(setting).__name__}({', '.join(f'{value:.3g}' for value in _parameters(setting).values())})"
    return f"{setting:g}" if isinstance(setting, float) else repr(setting)


def encode(setting: object, arrays: dict[str, Any] | None = None) -> Any:
    """A model's setting as JSON. What is too large for that goes into `arrays`."""
    match setting:
        case dist.Distribution():
            return {"kind": type(setting).__name__, **_parameters(setting)}
        case DP():
            return {"kind": "DP", "concentration": encode(setting.concentration)}
        case Fixed():
            named = not isinstance(setting.topics.columns, pd.RangeIndex)
            if arrays is not None:
                arrays["fixed_topics"] = (("fixed_topic", "fixed_word"), setting.topics.to_numpy())
                arrays["fixed_words"] = (("fixed_word",), np.array(list(map(str, setting.topics)), dtype=object))
            return {"kind": "Fixed", "named": named}
        case Mapping():
            return {"kind": "mapping", "items": dict(setting)}
    return setting


def decode(saved: Any, arrays: Mapping[str, np.ndarray]) -> Any:
    match saved:
        case {"kind": "DP"}:
            return DP(decode(saved["concentration"], arrays))
        case {"kind": "Fixed"}:
            return Fixed(
                pd.DataFrame(arrays["fixed_topics"], columns=arrays["fixed_words"] if saved["named"] else None)
            )
        case {"kind": "mapping"}:
            return saved["items"]
        case {"kind": kind}:
            if kind not in _DISTRIBUTIONS:
                raise InputError(f"unknown prior {kind!r}")
            return getattr(dist, kind)(**{name: float(value) for name, value in saved.items() if name != "kind"})
    return saved


def _parameters(prior: dist.Distribution) -> dict[str, float]:
    return {name: float(getattr(prior, name)) for name in _PARAMETERS.get(type(prior).__name__, prior.arg_constraints)}
