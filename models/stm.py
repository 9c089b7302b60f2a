"""The subtle topic model."""

from dataclasses import KW_ONLY, dataclass, replace

import jax.numpy as jnp

from stickzoo.data import Grouped
from stickzoo.inference import Prior
from stickzoo.inference.engines.hierarchical import Layer, Sharing, Structure

from .base.hierarchical import HierarchicalModel, ModelDefaults
from .base.levels import Priors
from .components.emission import Components
from .components.fixed import Fixed
from .priors.checks import checked, whole
from .priors.defaults import DEFAULTS, Defaults
from .priors.resolved import Resolved
from .priors.weights import DP, PitmanYor
from .programs.given import Given, dirichlet, labels, sticks


@dataclass(frozen=True, eq=False, repr=False)
class STM(HierarchicalModel):
    """Find topics that only a few sentences dwell on (Das, Bhattacharya, Bhattacharyya and Gopinath, 2013).

    This is the subtle topic model. See docs/models/stm.md. With GEM for the stick-breaking prior, the generative story
    is::

        shared ~ GEM(concentration), truncated at max_clusters
        a document has several distributions over topics,
            each ~ Dirichlet(group_concentration x shared)
        a sentence's weights over those distributions ~ GEM(sentence_concentration)
        a token picks a distribution by those weights, and draws its label from it
        token ~ components[label]

    The paper's prior is a generalised stick-breaking process, in which each distribution also selects its topics. Here
    the sticks are Beta(1, sentence_concentration), and there is no selection.

    Give a hyperparameter a number to fix it, or a NumPyro distribution to learn it under that prior. `fit(data)`
    returns a `Fit`.

    Args:
        max_clusters: The truncation, an upper limit on the number of topics. It is 50 by default.
        distributions: The number of distributions over topics in each document, 5 by default. With 1 the model is the
            HDP.
        weights: The prior on the shared weights: `DP` or `PitmanYor`. By default `DP(concentration=Gamma(2, 1))`.
        group_concentration: How closely each distribution follows the shared weights. By default Gamma(2, 1).
        sentence_concentration: A smaller value makes a sentence keep to one distribution. It is 1 by default.
        components: The family of the components, with its prior. By default `Gaussian()` for real values, and
            `Categorical()` for text.

    Example:
        >>> import stickzoo as sz
        >>> sentences = ["Goats graze on the hill."] * 5 + ["Banks lend money at interest."] * 5
        >>> data = sz.Grouped.from_texts(sentences * 4, {"document": [i // 10 for i in range(40)]})
        >>> labels = sz.STM(5).fit(data).labels()["label"]
        >>> bool(labels[0] != labels[5])
        True
    """

    max_clusters: int | None = None
    _: KW_ONLY
    distributions: int = 5
    weights: DP | PitmanYor | None = None
    group_concentration: Priors = None
    sentence_concentration: Prior = 1.0
    components: Components | Fixed | None = None

    _DOS = "C-F-F;F-G-NP;N;N"
    _POINT_LEVELS = 2  # a token's choice of distribution is a level of its own
    _defaults = ModelDefaults(sizes=(50,))

    def __post_init__(self) -> None:
        vars(self)["distributions"] = whole("distributions", self.distributions, 1)
        vars(self)["sentence_concentration"] = checked("sentence_concentration", self.sentence_concentration)
        super().__post_init__()

    def _bare(self) -> Structure:
        topics = replace(super()._bare().layers[0], sharing=Sharing(3, frozenset([1])))
        return Structure((topics, Layer(self.distributions, "ordered", None, Sharing(2)), Layer(), Layer()))

    def _resolve(self, data: Grouped | None, defaults: Defaults = DEFAULTS) -> Resolved:
        return super()._resolve(data, defaults) | Resolved(priors={"concentration_2": self.sentence_concentration})

    def _program(self, given: Given) -> None:
        sentence = given.group(2)
        count = given.clusters(2)
        log_weights_2 = sticks("log_weights_2", given.law(2), given.units(3), count)
        choice = labels("label_2", log_weights_2[sentence], given.units())

        shared = jnp.exp(sticks("log_shared_weights", given.law(), given.clusters()))
        log_weights = dirichlet(
            "log_weights", given.hyper("group_concentration") * shared, given.units(4), count, given.clusters()
        )
        given.emit(labels("label", log_weights[given.group(3)[sentence], choice], given.units()))
