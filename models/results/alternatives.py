"""Other reasonable priors for a model of the zoo, to see whether its answer hangs on its own."""

from collections.abc import Iterator
from typing import Any

import numpyro.distributions as dist

from stickzoo.inference import starting_value

from ..components.gaussian import Autoregressive, Gaussian
from ..components.words import Categorical, Multinomial
from ..priors.resolved import Resolved
from ..priors.weights import DP, Dirichlet, PitmanYor

Alternative = tuple[str, dict[str, Any]]  # its name, and the settings that it changes

_FACTOR = 10


def alternatives(settings: dict[str, Any], resolved: Resolved) -> Iterator[Alternative]:
    """Each pair lies to either side of the `settings`, in which every default is filled in."""
    weights = settings.get("weights")
    if isinstance(weights, DP | Dirichlet | PitmanYor | dict):
        fewer, more = (_scaled_weights(weights, factor) for factor in (1 / _FACTOR, _FACTOR))
        yield "sparser weights", {"weights": fewer}
        yield "more even weights", {"weights": more}
    components = settings["components"]
    if isinstance(components, Gaussian | Autoregressive):
        for name, changes in _of_gaussians(components, resolved):
            yield name, {"components": components.replace(**changes)}
    elif isinstance(components, Categorical | Multinomial):
        yield "sharper topics", {"components": components.replace(concentration=0.01)}
        yield "smoother topics", {"components": components.replace(concentration=0.5)}
    if settings.get("stickiness") is not None and not isinstance(settings["stickiness"], dict):
        yield "less sticky", {"stickiness": 0.5}
        yield "stickier", {"stickiness": 0.99}
    elif (duration := settings.get("duration")) is not None and not isinstance(duration, dict):
        yield "shorter runs", {"duration": max(float(starting_value(duration)) / _FACTOR, 2.0)}
        yield "longer runs", {"duration": float(starting_value(duration)) * _FACTOR}


def _of_gaussians(components: Gaussian | Autoregressive, resolved: Resolved) -> Iterator[Alternative]:
    if components.spread is not None:
        yield "tighter clusters", {"spread": _scaled(components.spread, 1 / 5)}
        yield "wider clusters", {"spread": _scaled(components.spread, 5)}
        return
    # Priors of the same kinds as the defaults need no new compiling.
    least = 2 * resolved.priors["typical_degrees"]
    yield "free covariances", {"degrees": dist.LogUniform(least - 1, least)}
    yield "tied covariances", {"degrees": dist.LogUniform(50 * least, 100 * least)}
    yield "clusters may be closer", {"shrinkage": dist.Uniform(0.0, 0.3)}
    yield "clusters further apart", {"shrinkage": dist.Uniform(0.0, 0.003)}


def _scaled_weights(weights: Any, factor: float) -> Any:
    if isinstance(weights, dict):
        return {level: _scaled_weights(own, factor) for level, own in weights.items()}
    return weights.replace(concentration=_scaled(weights.concentration, factor))


def _scaled(prior: Any, factor: float) -> Any:
    """Other distributions than the Gamma give way to a number, so many times their mean."""
    if isinstance(prior, dist.Gamma):
        return dist.Gamma(prior.concentration, prior.rate / factor)
    if isinstance(prior, dist.Distribution):
        return factor * float(starting_value(prior))
    return tuple(factor * x for x in prior) if isinstance(prior, tuple) else factor * prior
