"""The finite mixture."""

from dataclasses import KW_ONLY, dataclass

from ..priors import Dirichlet
from .model import Defaults, ZooModel
from .programs.given import Given, dirichlet, labels
from .settings import Components


@dataclass(frozen=True, eq=False, repr=False)
class GMM(ZooModel):
    """Cluster independent points into a given number of clusters.

        weights ~ Dirichlet(concentration);  label ~ weights;  point ~ components[label]

    Real values get Gaussian components, and texts or count vectors multinomial ones. See docs/models/gmm.md.
    """

    clusters: int | None = None
    _: KW_ONLY
    weights: Dirichlet | None = None
    components: Components = None

    _DOS = "C;F-P"
    _defaults = Defaults(methods=("gibbs", "em"))

    def _program(self, given: Given) -> None:
        log_weights = dirichlet("log_weights", given.pseudo_counts(), given.clusters())
        given.emit(labels("label", log_weights, given.units()))
