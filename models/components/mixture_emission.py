"""Components that are mixtures of Gaussians, for given data. The parts' own emission does most of the work."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import jax.numpy as jnp
import numpy as np
import numpyro
import numpyro.distributions as dist
from jaxtyping import Array, Bool, Float, Int

from stickzoo.data import View
from stickzoo.inference import Family, Mixtures, parts_of

from ..distributions.simplexes import LogDirichlet
from .emission import DrawHyper, Emission, Variables
from .gaussian_emission import GaussianEmission, means_and_deviations
from .gaussians import Gaussians


@dataclass(frozen=True, eq=False)
class MixtureEmission(Emission):
    of_parts: GaussianEmission
    parts: int

    dimensions: ClassVar = {
        name: ("component", "part", *axes[1:]) if axes[0] == "component" else axes
        for name, axes in (GaussianEmission.dimensions | {"log_part_shares": ("component",)}).items()
    }

    @property
    def names(self) -> Sequence[str]:  # type: ignore[override]
        return self.of_parts.names

    def values(self, view: View) -> Float[np.ndarray, "point value"]:
        return self.of_parts.values(view)

    def usable(self, view: View) -> Bool[np.ndarray, " point"]:
        return self.of_parts.usable(view)

    def encode(self, view: View, hidden: Bool[np.ndarray, " point"]) -> tuple[Family, Any, Bool[np.ndarray, " point"]]:
        family: Any
        family, values, observed = self.of_parts.encode(view, hidden)
        return Mixtures(family, self.parts), values, observed

    def probes(self, view: View, items: Int[np.ndarray, " hidden"]) -> tuple[Family, Any]:
        family: Any
        family, values = self.of_parts.probes(view, items)
        return Mixtures(family, self.parts), values

    def log_jacobian(self, view: View) -> Float[np.ndarray, " point"]:
        return self.of_parts.log_jacobian(view)

    def emit(self, view: View, hyper: DrawHyper, component: Int[Array, " point"], count: int, observed: bool) -> None:
        prior = LogDirichlet(jnp.full((count, self.parts), 1 / self.parts)).to_event(1)
        log_shares = jnp.asarray(numpyro.sample("log_part_shares", prior))
        part = numpyro.sample("part", dist.Categorical(logits=log_shares[component]).to_event(1))
        self.of_parts.emit(view, hyper, component * self.parts + part, count * self.parts, observed)

    def public(self, components: Any) -> Gaussians:
        """Each mixture's mean and covariance."""
        shares = np.exp(np.asarray(components.log_part_shares, float))
        parts = self.of_parts.public(parts_of(components))
        means = parts.means.reshape(*shares.shape, -1)
        centres = np.einsum("kp,kpi->ki", shares / shares.sum(1, keepdims=True), means)
        offsets = means - centres[:, None]
        spreads = parts.covariances.reshape(*means.shape, -1) + offsets[..., None] * offsets[..., None, :]
        return Gaussians(centres, np.einsum("kp,kpij->kij", shares, spreads), None, parts.columns)

    def futures(
        self, rng: np.random.Generator, components: Any, component: Int[np.ndarray, "..."], last: np.ndarray
    ) -> Float[np.ndarray, "future sequence step value"]:
        log_shares = np.asarray(components.log_part_shares)[component]
        part = (log_shares + rng.gumbel(size=log_shares.shape)).argmax(-1)
        return self.of_parts.futures(rng, parts_of(components), component * self.parts + part, last)

    def variables(self, components: Any) -> Variables:
        return means_and_deviations(self.public(components))

    def sites(self, components: Any) -> dict[str, Array]:
        return self.of_parts.sites(parts_of(components)) | {"log_part_shares": components.log_part_shares}

    def mean_of(self, name: str, draws: Float[np.ndarray, "chain draw component ..."]) -> np.ndarray:
        """Parts switch between draws, so the last stands for all."""
        return draws[0, -1]

    def notices(self, view: View) -> list[str]:
        return self.of_parts.notices(view)
