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

    This is the Dirichlet process mixture, truncated as in Ishwaran and James (2001). See docs/models/dpmm.md. With GEM
    for the stick-breaking prior, the generative story is::

        weights ~ GEM(concentration), truncated at max_clusters
        label of a point ~ weights
        point ~ components[label]

    Give a hyperparameter a number to fix it, or a NumPyro distribution to learn it under that prior. `fit(data)`
    returns a `Fit`.

    Args:
        max_clusters: The truncation, an upper limit on the number of clusters. It is 30 by default, and a fit warns if
            it is nearly reached.
        weights: The prior on the mixture weights: `DP` or `PitmanYor`. By default `DP(concentration=Gamma(2, 1))`.
        components: The family of the components, with its prior. By default `Gaussian()` for real values, and
            `Multinomial()` for text.
        fuse: Whether to report Gaussians that together form one mode as one cluster, so that a skewed cluster stays
            whole. By default true for Gaussian components, unless they are given a `spread`. It changes the labels, but
            not the fitted density.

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
