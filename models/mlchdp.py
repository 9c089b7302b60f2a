"""The multi-level clustering HDP."""

from dataclasses import KW_ONLY, dataclass

import jax.numpy as jnp

from .base.hierarchical import HierarchicalModel, ModelDefaults
from .base.levels import Priors, Sizes, Sticks
from .components.emission import Components
from .components.fixed import Fixed
from .programs.given import Given, dirichlet, labels, sticks


@dataclass(frozen=True, eq=False, repr=False)
class MLCHDP(HierarchicalModel):
    """Cluster points, their groups and the groups of those at once (Wulsin, Jensen and Litt, 2012).

    This is the multi-level clustering HDP. Its levels are the points (1), their groups (2) and the outer groups (3),
    such as readings, recordings and patients. See docs/models/mlchdp.md. With GEM for the stick-breaking prior, the
    generative story is::

        weights_3 ~ GEM(concentration_3)
        label_3 of an outer group ~ weights_3
        at level 2, and then at level 1:
            shared ~ GEM(concentration)
            each cluster of the level above has weights
                ~ Dirichlet(group_concentration x shared)
            label of a member ~ the weights of its group's cluster
        point ~ components[label]

    Each setting but `components` takes one value for all levels, or a dict by level.

    Give a hyperparameter a number to fix it, or a NumPyro distribution to learn it under that prior. `fit(data)`
    returns a `Fit`.

    Args:
        max_clusters: The truncations, which are upper limits on the numbers of clusters. By default
            `{1: 30, 2: 15, 3: 10}`.
        weights: The prior on the weights: `DP` or `PitmanYor`. By default `DP(concentration=Gamma(2, 1))`.
        group_concentration: At levels 1 and 2, how closely a cluster's weights follow the shared ones. By default
            Gamma(2, 1).
        components: The family of the components, with its prior. By default `Gaussian("diagonal")` for real values, and
            `Categorical()` for text.

    Example:
        >>> import numpy as np
        >>> import stickzoo as sz
        >>> points = np.random.default_rng(0).normal(size=(120, 2)) + np.repeat([[0, 0], [9, 9]], 60, axis=0)
        >>> data = sz.Grouped.from_arrays(points, {"patient": np.arange(120) // 20, "visit": np.arange(120) // 10})
        >>> fit = sz.MLCHDP(4).fit(data)
        >>> fit.labels(level=3)["label_3"].value_counts().tolist()
        [3, 3]
    """

    max_clusters: Sizes = None
    _: KW_ONLY
    weights: Sticks = None
    group_concentration: Priors = None
    components: Components | Fixed | None = None

    _DOS = "C-F-F;C-F-NP;C-NP;NP"
    _defaults = ModelDefaults(sizes=(30, 15, 10), covariance="diagonal")

    def _program(self, given: Given) -> None:
        log_weights = sticks("log_weights_3", given.law(3), given.clusters(3))
        label = labels("label_3", log_weights, given.units(3))
        for level, suffix in ((2, "_2"), (1, "")):
            shared = sticks(f"log_shared_weights{suffix}", given.law(level), given.clusters(level))
            pseudo = given.hyper("group_concentration", level) * jnp.exp(shared)
            log_weights = dirichlet(f"log_weights{suffix}", pseudo, given.clusters(level + 1), given.clusters(level))
            label = labels(f"label{suffix}", log_weights[label[given.group(level)]], given.units(level))
        given.emit(label)
