"""Probabilistic latent semantic analysis."""

from dataclasses import KW_ONLY, dataclass

import jax.numpy as jnp

from ..zoo.programs.given import labels
from .model import EpochModel
from .programs import emit, simplexes
from .stream import Stream


@dataclass(frozen=True, repr=False)
class PLSA(EpochModel):
    """Give each count vector its own shares of some topics, in each epoch apart if there are epochs (Hofmann, 1999).

        an instance's weights ~ Dirichlet(1);  topics ~ Dirichlet(1 + smoothing)
        a token's label ~ its instance's weights;  token ~ topics[label]

    An instance's `label` is its largest share. `by_epoch` is as in MM. See docs/models/tmm.md.
    """

    clusters: int | None = None
    _: KW_ONLY
    smoothing: float = 1e-6
    by_epoch: bool | None = None

    _DOS = "C-F;G-P;N"
    _ASPECTS = True

    def _program(self, stream: Stream, observed: bool) -> None:
        log_weights = jnp.log(simplexes("weights", 1, len(stream.epoch), self._clusters))
        emit(
            stream,
            self._clusters,
            self.smoothing,
            lambda instance: labels("label", log_weights[instance], len(instance)),
            observed,
        )
