"""The hierarchical Dirichlet process."""

from dataclasses import KW_ONLY, dataclass

import jax.numpy as jnp

from .base.hierarchical import HierarchicalModel, ModelDefaults
from .base.levels import Priors
from .components.emission import Components
from .components.fixed import Fixed
from .priors.weights import DP, PitmanYor
from .programs.given import Given, dirichlet, labels, sticks


@dataclass(frozen=True, eq=False, repr=False)
class HDP(HierarchicalModel):
    """Find the topics or clusters that groups share, and learn how many there are (Teh et al., 2006).

    This is the hierarchical Dirichlet process. See docs/models/hdp.md. With GEM for the stick-breaking prior, the
    generative story is::

        shared ~ GEM(concentration), truncated at max_clusters
        weights of a group ~ Dirichlet(group_concentration x shared)
        label of a point ~ its group's weights
        point ~ components[label]

    Give a hyperparameter a number to fix it, or a NumPyro distribution to learn it under that prior. `fit(data)`
    returns a `Fit`.

    Args:
        max_clusters: The truncation, an upper limit on the number of clusters. It is 50 by default, and a fit warns if
            it is nearly reached.
        weights: The prior on the shared weights: `DP` or `PitmanYor`. By default `DP(concentration=Gamma(2, 1))`.
        group_concentration: How closely each group's weights follow the shared ones. By default Gamma(2, 1).
        components: The family of the components, with its prior. By default `Gaussian()` for real values, and
            `Categorical()` for text.

    Example:
        >>> import stickzoo as sz
        >>> texts = ["Goats graze on the hill.", "Banks lend money at interest."] * 10
        >>> labels = sz.HDP(10).fit(texts).labels()["label"]
        >>> bool(labels[0] != labels[1])
        True
    """

    max_clusters: int | None = None
    _: KW_ONLY
    weights: DP | PitmanYor | None = None
    group_concentration: Priors = None
    components: Components | Fixed | None = None

    _DOS = "C-F;G-NP;N"
    _defaults = ModelDefaults(sizes=(50,), methods=("gibbs", "cvb"))

    def _program(self, given: Given) -> None:
        shared = jnp.exp(sticks("log_shared_weights", given.law(), given.clusters()))
        pseudo = given.hyper("group_concentration") * shared
        log_weights = dirichlet("log_weights", pseudo, given.units(2), given.clusters())
        given.emit(labels("label", log_weights[given.group()], given.units()))
