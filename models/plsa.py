"""Probabilistic latent semantic analysis."""

from dataclasses import KW_ONLY, dataclass

import jax.numpy as jnp

from .base.epochs import SMOOTHING, EpochModel
from .components.words import Categorical
from .priors.weights import Dirichlet
from .programs.epochs import GivenEpochs
from .programs.given import labels


@dataclass(frozen=True, eq=False, repr=False)
class PLSA(EpochModel):
    """Give each count vector its own topic shares, separately in each epoch if there are epochs (Hofmann, 1999).

    This is probabilistic latent semantic analysis, a baseline for `TMM`. An epoch is a period of time, and an instance
    is one vector of counts of features. See docs/models/tmm.md. The generative story is::

        weights of an instance ~ Dirichlet(1)
        topics ~ Dirichlet(1 + smoothing)
        label of a token ~ its instance's weights
        token ~ topics[label]

    `fit(data)` returns a `Fit`, in which an instance's `label` is the topic with its largest share.

    Args:
        clusters: The number of topics in each epoch. It is required.
        smoothing: The pseudo-count of every feature in every topic, 1e-6 by default.
        by_epoch: Whether the data's groups are epochs. By default they are if their level is named "epoch".
        weights: The prior on the weights, by default `Dirichlet(1)`.
        components: `Categorical(concentration)`, to give the topics' concentration in place of 1 + smoothing. If this
            or the weights' concentration is learnt, or is below 1, the model is fitted by Gibbs sampling.

    Example:
        >>> import stickzoo as sz
        >>> counts = [[9, 0], [8, 1], [0, 9], [1, 8]] * 2
        >>> data = sz.Grouped.from_counts(counts, {"epoch": [1, 1, 1, 1, 2, 2, 2, 2]})
        >>> sz.PLSA(2).fit(data).clusters()["instances"].tolist()
        [2, 2, 2, 2]
    """

    clusters: int | None = None
    _: KW_ONLY
    smoothing: float = SMOOTHING
    by_epoch: bool | None = None
    weights: Dirichlet | None = None
    components: Categorical | None = None

    _DOS = "C-F;G-P;N"
    _ASPECTS = True

    def _program(self, given: GivenEpochs) -> None:
        weights = given.weights(len(given.stream.epoch))
        topics = given.topics()
        instance, _ = given.stream.tokens()
        given.emit(topics, labels("label", jnp.log(weights)[instance], len(instance)))
