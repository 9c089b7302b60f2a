"""The finite mixture."""

from dataclasses import KW_ONLY, dataclass

from .base.hierarchical import HierarchicalModel, ModelDefaults
from .components.emission import Components
from .components.fixed import Fixed
from .priors.weights import Dirichlet
from .programs.given import Given, dirichlet, labels


@dataclass(frozen=True, eq=False, repr=False)
class GMM(HierarchicalModel):
    """Cluster independent points into a given number of clusters.

    This is the finite mixture model. Real values get Gaussian components, and texts or count vectors get multinomial
    ones. See docs/models/gmm.md. The generative story is::

        weights ~ Dirichlet(concentration)
        label of a point ~ weights
        point ~ components[label]

    Give a hyperparameter a number to fix it, or a NumPyro distribution to learn it under that prior. `fit(data)`
    returns a `Fit`.

    Args:
        clusters: The number of clusters. It is required, unless the components are `Fixed`.
        weights: The prior on the mixture weights. By default `Dirichlet(concentration=Gamma(2, 1))`.
        components: The family of the components, with its prior. By default `Gaussian()` for real values, and
            `Multinomial()` for text.

    Example:
        >>> import numpy as np
        >>> import stickzoo as sz
        >>> points = np.random.default_rng(0).normal(size=(120, 2)) + np.repeat([[0, 0], [9, 9]], 60, axis=0)
        >>> fit = sz.GMM(2).fit(points)
        >>> fit.labels()["label"].value_counts().tolist()
        [60, 60]
    """

    clusters: int | None = None
    _: KW_ONLY
    weights: Dirichlet | None = None
    components: Components | Fixed | None = None

    _DOS = "C;F-P"
    _defaults = ModelDefaults(methods=("gibbs", "em"))

    def _program(self, given: Given) -> None:
        log_weights = dirichlet("log_weights", given.pseudo_counts(), given.clusters())
        given.emit(labels("label", log_weights, given.units()))
