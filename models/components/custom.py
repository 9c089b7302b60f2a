"""Components of the user's own: a NumPyro prior and a NumPyro likelihood."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar, Self

import jax
import numpy as np
import numpyro
import numpyro.distributions as dist
from jaxtyping import Array, Bool, Float, Int

from stickzoo.data import InputError, View
from stickzoo.inference import CustomFamily, Family, Unconstrained
from stickzoo.inference.engines.hierarchical import padded

from ..distributions.custom import CustomPoints, CustomPrior, UserDensities
from ..priors.defaults import Defaults
from ..priors.resolved import Resolved
from .columns import column_names, matched_values, observed_values, value_names
from .emission import Components, DrawHyper, Emission, Variable, Variables


@dataclass(frozen=True, eq=False, repr=False)
class Custom(Components):
    """Components of your own family, given as a NumPyro prior and a likelihood in the data's own units.

    Both must be differentiable, and NumPyro must be able to sample from them. Gibbs sampling draws the labels, and
    Metropolis-adjusted Langevin steps draw the parameters. `stickzoo.geweke` checks the resulting sampler. A saved fit
    holds no code, so `stickzoo.load` needs these components again. See docs/guides/component.md and docs/components.md.

    Args:
        prior: The prior on one component's parameters, which must be continuous. It is a dict of distributions by name,
            or a function without arguments that calls `numpyro.sample` for each.
        likelihood: A function that takes those parameters by name, and returns the distribution of one datapoint. If a
            datapoint's values are independent under it, missing ones are integrated out.

    Example:
        >>> import numpyro.distributions as dist
        >>> import stickzoo as sz
        >>> laplace = sz.Custom({"loc": dist.Normal(0, 10), "scale": dist.LogNormal(-1, 1)}, dist.Laplace)
        >>> fit = sz.GMM(2, components=laplace).fit([0.1, 0.4, 0.2, 0.3, 8.9, 9.2, 9.1])
        >>> fit.labels()["label"].tolist()
        [0, 0, 0, 0, 1, 1, 1]
    """

    prior: Mapping[str, dist.Distribution] | Callable[[], Any]
    likelihood: Callable[..., dist.Distribution]

    def __post_init__(self) -> None:
        are_priors = isinstance(self.prior, Mapping) and all(
            isinstance(x, dist.Distribution) for x in self.prior.values()
        )
        if not (are_priors or _is_function(self.prior)):
            raise InputError(
                "prior takes NumPyro distributions by name, such as {'loc': dist.Normal(0, 10)}, or a function that "
                f"samples them, not {self.prior!r}"
            )
        if not _is_function(self.likelihood):
            raise InputError(
                "likelihood takes a function from the parameters to a distribution, such as dist.Laplace or "
                f"lambda loc: dist.Normal(loc, 1), not {self.likelihood!r}"
            )
        vars(self)["prior"] = dict(self.prior) if isinstance(self.prior, Mapping) else self.prior

    def _resolve(self, view: View | None, defaults: Defaults) -> Resolved:
        if view is None:
            return Resolved()
        size = observed_values(view, column_names(view), None).shape[1]
        return Resolved(units={"fingerprint": self._densities(size).fingerprint})

    def _emission(self, view: View, resolved: Resolved) -> Emission:
        densities = self._densities(view.data.values.shape[1])
        fitted = resolved.units["fingerprint"]
        if fitted.shape != densities.fingerprint.shape or not np.allclose(fitted, densities.fingerprint, 1e-3, 1e-3):
            raise InputError("these components have other densities than those that were fitted; give the same ones")
        return CustomEmission(column_names(view), densities)

    def _densities(self, size: int) -> UserDensities:
        prior = partial(_sample_each, self.prior) if isinstance(self.prior, Mapping) else self.prior
        return UserDensities.of(prior, self.likelihood, size)

    def _to_arrays(self, arrays: dict[str, Any]) -> dict[str, Any]:
        return {"described": repr(self)}

    @classmethod
    def _from_arrays(cls, saved: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> Self:
        raise InputError(
            f"this fit has your own components, {saved['described']}, and a file holds no code; "
            "open it in Python, and give them again: sz.load(path, components=...)"
        )

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Custom) and (self.prior, self.likelihood) == (other.prior, other.likelihood)

    __hash__ = Components.__hash__

    def __repr__(self) -> str:
        prior = f"{{{', '.join(self.prior)}}}" if isinstance(self.prior, Mapping) else _name_of(self.prior)
        return f"Custom(prior={prior}, likelihood={_name_of(self.likelihood)})"


@dataclass(frozen=True, eq=False)
class CustomEmission(Emission):
    columns: tuple[str, ...] | None
    densities: UserDensities

    dimensions: ClassVar = {"unconstrained": ("component", "coordinate")}

    @property
    def names(self) -> list[str]:  # type: ignore[override]
        return value_names(self.columns, self.densities.size)

    def values(self, view: View) -> Float[np.ndarray, "point value"]:
        values = matched_values(view, self.columns, self.densities.size)
        self.densities.check(values)
        return values

    def usable(self, view: View) -> Bool[np.ndarray, " point"]:
        return np.asarray(~np.isnan(self.values(view)).all(1))

    def encode(self, view: View, hidden: Bool[np.ndarray, " point"]) -> tuple[Family, Any, Bool[np.ndarray, " point"]]:
        values = padded(np.where(hidden[:, None], np.nan, self.values(view)), np.nan)
        return CustomFamily(self.densities), values, ~np.isnan(values).all(1)

    def probes(self, view: View, items: Int[np.ndarray, " hidden"]) -> tuple[Family, Any]:
        return CustomFamily(self.densities), padded(self.values(view)[items], np.nan)

    def log_jacobian(self, view: View) -> Float[np.ndarray, " point"]:
        return np.zeros(len(view.is_value))

    def emit(self, view: View, hyper: DrawHyper, component: Int[Array, " point"], count: int, observed: bool) -> None:
        free = numpyro.sample("unconstrained", CustomPrior(self.densities, count))
        values = self.values(view)
        points = CustomPoints(self.densities, jax.numpy.asarray(free)[component], ~np.isnan(values))
        numpyro.sample("values", points, obs=np.nan_to_num(values) if observed else None)

    def futures(
        self, rng: np.random.Generator, components: Any, component: Int[np.ndarray, "..."], last: np.ndarray
    ) -> Float[np.ndarray, "future sequence step value"]:
        key = jax.random.key(rng.integers(2**31))
        drawn = self.densities.points(key, np.asarray(components.unconstrained)[component.ravel()])
        return np.asarray(drawn, float).reshape(*component.shape, -1)

    def variables(self, components: Unconstrained) -> Variables:
        found = {}
        for name, x in self.densities.constrained(components.unconstrained).items():
            if x.shape[1:] == (self.densities.size,) or (x.ndim == 1 and self.densities.size == 1):
                found[name] = Variable("value", self.names, np.reshape(x, (len(x), -1)))
            else:
                entries = [",".join(map(str, index)) for index in np.ndindex(x.shape[1:])]
                found[name] = Variable(f"{name}_entry", entries, np.reshape(x, (len(x), -1)))
        return found


def _sample_each(priors: Mapping[str, dist.Distribution]) -> None:
    for name, prior in priors.items():
        numpyro.sample(name, prior)


def _is_function(given: object) -> bool:
    return callable(given) and not isinstance(given, dist.Distribution)


def _name_of(function: Any) -> str:
    return str(getattr(function, "__name__", type(function).__name__))
