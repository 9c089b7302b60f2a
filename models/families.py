"""The families that components are drawn from, each with its conjugate prior. See docs/zoo.md."""

import math
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from numbers import Real

import numpy as np

from stickzoo.data import InputError
from stickzoo.inference import Prior

from .priors import Value, whole


@dataclass(frozen=True, eq=False, repr=False)
class Categorical(Value):
    """A datapoint is a token, and a component is a distribution over words ~ Dirichlet(concentration)."""

    concentration: Prior | None = None


@dataclass(frozen=True, eq=False, repr=False)
class Multinomial(Value):
    """As `Categorical`, but a datapoint is a whole text or count vector, whose tokens share one label."""

    concentration: Prior | None = None


@dataclass(frozen=True, eq=False, repr=False)
class Gaussian(Value):
    """A datapoint is a real vector. In units of (value - center) / scale:

        covariance ~ InverseWishart(degrees) with mean spread x I;  mean ~ Normal(0, covariance / shrinkage)

    Args:
        covariance: "full", or "diagonal", which gives each value this prior by itself.
        center, scale: One number, or one for each value. By default, the data's means and standard deviations.
        degrees: By default twice the dimension, and at least the dimension + 2. With fewer, in many dimensions, the
            prior expects covariances that are nearly flat, and clusters fit so badly that they merge.
    """

    covariance: str = "full"
    _: KW_ONLY
    center: float | Sequence[float] | None = None
    scale: float | Sequence[float] | None = None
    spread: float = 0.1
    shrinkage: float = 0.1
    degrees: float | None = None

    def __post_init__(self) -> None:
        if self.covariance not in ("full", "diagonal"):
            raise InputError(f"covariance is 'full' or 'diagonal', not {self.covariance!r}")
        _check_numbers(self)


@dataclass(frozen=True, eq=False, repr=False)
class Autoregressive(Value):
    """Each step of a sequence is a Gaussian regression on the `order` points before it.

    The prior is that of `Gaussian`, around a random walk, with slopes ~ Normal(0, covariance / lag_shrinkage). Steps
    are in units of `scale` if that is given, else of their own standard deviation. A point that lacks its lags, at a
    sequence's start or after a gap, is Normal(center, scale) whatever its label.
    """

    order: int = 1
    _: KW_ONLY
    center: float | Sequence[float] | None = None
    scale: float | Sequence[float] | None = None
    spread: float = 0.1
    shrinkage: float = 0.1
    lag_shrinkage: float = 0.1
    degrees: float | None = None

    def __post_init__(self) -> None:
        vars(self)["order"] = whole("order", self.order, 1)
        _check_numbers(self)


def _check_numbers(family: Gaussian | Autoregressive) -> None:
    settings = vars(family)
    for name in ("center", "scale", "spread", "shrinkage", "lag_shrinkage", "degrees"):
        if name not in settings or (settings[name] is None and name in ("center", "scale", "degrees")):
            continue
        given, several = settings[name], name in ("center", "scale") and np.ndim(settings[name]) == 1
        least = -math.inf if name == "center" else 0
        if not all(isinstance(x, Real) and least < float(x) < math.inf for x in (given if several else [given])):
            raise InputError(f"{name} must be a finite{'' if least else ', positive'} number, not {given!r}")
        settings[name] = tuple(map(float, given)) if several else float(given)
