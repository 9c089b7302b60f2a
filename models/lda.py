"""Latent Dirichlet allocation."""

from dataclasses import KW_ONLY, dataclass

from .base.hierarchical import HierarchicalModel, ModelDefaults
from .components.emission import Components
from .components.fixed import Fixed
from .priors.weights import Dirichlet
from .programs.given import Given, dirichlet, labels


@dataclass(frozen=True, eq=False, repr=False)
class LDA(HierarchicalModel):
    """Find a given number of topics, and each document's shares of them (Blei et al., 2003).

    This is latent Dirichlet allocation. See docs/models/lda.md. The generative story is::

        weights of a document ~ Dirichlet(concentration)
        label of a token ~ its document's weights
        token ~ components[label]

    Give a hyperparameter a number to fix it, or a NumPyro distribution to learn it under that prior. `fit(data)`
    returns a `Fit`.

    Args:
        clusters: The number of topics. It is required, unless the components are `Fixed`.
        weights: The prior on a document's topic shares. By default `Dirichlet(concentration=Gamma(1, 10))`.
        components: The family of the components, with its prior. By default `Categorical()` for text, and `Gaussian()`
            for real values in groups.

    Example:
        >>> import stickzoo as sz
        >>> texts = ["Goats graze on the hill.", "Banks lend money at interest."] * 10
        >>> fit = sz.LDA(2).fit(texts)
        >>> sorted(fit.topics()["goat"].round(1).tolist())
        [0.0, 0.3]
    """

    clusters: int | None = None
    _: KW_ONLY
    weights: Dirichlet | None = None
    components: Components | Fixed | None = None

    _DOS = "C-F;G-P;N"
    _defaults = ModelDefaults(methods=("gibbs", "cvb"))

    def _program(self, given: Given) -> None:
        log_weights = dirichlet("log_weights", given.pseudo_counts(), given.units(2), given.clusters())
        given.emit(labels("label", log_weights[given.group()], given.units()))
