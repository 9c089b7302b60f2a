"""The Dirichlet process mixture."""

from dataclasses import KW_ONLY, dataclass

from ..priors import DP, PitmanYor
from .model import Defaults, ZooModel
from .programs.given import Given, labels, sticks
from .settings import Components


@dataclass(frozen=True, eq=False, repr=False)
class DPMM(ZooModel):
    """Cluster independent points, and learn how many clusters there are.

        weights ~ GEM(concentration), truncated at max_clusters;  label ~ weights;  point ~ components[label]

    The truncation is that of Ishwaran and James (2001), 30 by default. See docs/models/dpmm.md.
    """

    max_clusters: int | None = None
    _: KW_ONLY
    weights: DP | PitmanYor | None = None
    components: Components = None

    _DOS = "C;F-NP"
    _defaults = Defaults(sizes=(30,), methods=("gibbs", "em"))

    def _program(self, given: Given) -> None:
        log_weights = sticks("log_weights", given.law(), given.clusters())
        given.emit(labels("label", log_weights, given.units()))
