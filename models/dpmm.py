"""The Dirichlet process mixture."""

from dataclasses import KW_ONLY, dataclass

from .base.hierarchical import HierarchicalModel, ModelDefaults
from .components.emission import Components
from .components.fixed import Fixed
from .priors.weights import DP, PitmanYor
from .programs.given import Given, labels, sticks


@dataclass(frozen=True, eq=False, repr=False)
class DPMM(HierarchicalModel):
    """Cluster independent points, and learn how many clusters there are.

        weights ~ GEM(concentration), truncated at max_clusters;  label ~ weights;  point ~ components[label]

    The truncation is that of Ishwaran and James (2001). See docs/models/dpmm.md.

    A number fixes a hyperparameter, and a NumPyro distribution learns it. `fit(data)` returns a `Fit`.

    Args:
        max_clusters: The truncation, 30 by default. A fit warns if it is nearly reached.
        weights: `DP` or `PitmanYor`. By default DP(concentration=Gamma(2, 1)).
        components: Their family and its prior. By default `Gaussian()` for real values, and `Multinomial()` for text.
        fuse: Report Gaussians that make one mode as one cluster, so that a skewed cluster stays whole. By default
            true, unless the components state a `spread`. It changes the labels, and not the density.

    Example:
        >>> import numpy as np
        >>> import stickzoo as sz
        >>> points = np.random.default_rng(0).normal(size=(120, 2)) + np.repeat([[0, 0], [9, 9]], 60, axis=0)
        >>> fit = sz.DPMM().fit(points)
        >>> fit.clusters()["share"].round(1).tolist()
        [0.5, 0.5]
    """

    max_clusters: int | None = None
    _: KW_ONLY
    weights: DP | PitmanYor | None = None
    components: Components | Fixed | None = None
    fuse: bool | None = None

    _DOS = "C;F-NP"
    _defaults = ModelDefaults(sizes=(30,), methods=("gibbs", "em"))

    def _program(self, given: Given) -> None:
        log_weights = sticks("log_weights", given.law(), given.clusters())
        given.emit(labels("label", log_weights, given.units()))
