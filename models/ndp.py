"""The nested Dirichlet process."""

from dataclasses import KW_ONLY, dataclass

from .base.hierarchical import HierarchicalModel, ModelDefaults
from .base.levels import Sizes, Sticks
from .components.emission import Components
from .components.fixed import Fixed
from .programs.given import Given, labels, sticks


@dataclass(frozen=True, eq=False, repr=False)
class NDP(HierarchicalModel):
    """Cluster groups by the whole distribution of their points (Rodriguez, Dunson and Gelfand, 2008).

    This is the nested Dirichlet process. Level 1 is the points and level 2 their groups, whose cluster is `label_2`.
    See docs/models/ndp.md. With GEM for the stick-breaking prior, the generative story is::

        weights_2 ~ GEM(concentration_2)
        each cluster of groups has its own weights ~ GEM(concentration), and its own components
        label_2 of a group ~ weights_2
        label of a point ~ the weights of its group's cluster
        point ~ components[label_2, label]

    A fit numbers the components of all the clusters in one series. Each setting but `components` takes one value for
    all levels, or a dict by level.

    Give a hyperparameter a number to fix it, or a NumPyro distribution to learn it under that prior. `fit(data)`
    returns a `Fit`.

    Args:
        max_clusters: The truncations, which are upper limits on the numbers of clusters. The default, `{1: 20, 2: 15}`,
            allows 20 components in each of 15 clusters of groups.
        weights: The prior on the weights: `DP` or `PitmanYor`. By default `DP(concentration=Gamma(2, 1))`.
        components: The family of the components, with its prior. By default `Gaussian()` for real values, and
            `Categorical()` for text.

    Example:
        >>> import numpy as np
        >>> import stickzoo as sz
        >>> points = np.random.default_rng(0).normal(size=(120, 2)) + np.repeat([[0, 0], [9, 9]], 60, axis=0)
        >>> data = sz.Grouped.from_arrays(points, {"school": np.arange(120) // 20})
        >>> fit = sz.NDP({1: 4, 2: 4}).fit(data)
        >>> fit.labels(level=2)["label_2"].value_counts().tolist()
        [3, 3]
    """

    max_clusters: Sizes = None
    _: KW_ONLY
    weights: Sticks = None
    components: Components | Fixed | None = None

    _DOS = "C-C;C-NP;NP"
    _defaults = ModelDefaults(sizes=(20, 15))

    def _program(self, given: Given) -> None:
        log_weights_2 = sticks("log_weights_2", given.law(2), given.clusters(2))
        cluster = labels("label_2", log_weights_2, given.units(2))[given.group()]

        log_weights = sticks("log_weights", given.law(), given.clusters(2), given.clusters())
        given.emit(cluster * given.clusters() + labels("label", log_weights[cluster], given.units()))
