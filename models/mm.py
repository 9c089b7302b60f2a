"""The multinomial mixture."""

from dataclasses import KW_ONLY, dataclass

import jax.numpy as jnp

from .base.epochs import SMOOTHING, EpochModel
from .components.words import Multinomial
from .priors.weights import Dirichlet
from .programs.epochs import GivenEpochs
from .programs.given import labels


@dataclass(frozen=True, eq=False, repr=False)
class MM(EpochModel):
    """Cluster count vectors, separately in each epoch if there are epochs.

    This is the multinomial mixture, a baseline for `TMM`. An epoch is a period of time, and an instance is one vector
    of counts of features. See docs/models/tmm.md. The generative story is::

        weights ~ Dirichlet(1)
        topics ~ Dirichlet(1 + smoothing)
        label of an instance ~ weights
        each of its tokens ~ topics[label]

    `fit(data)` returns a `Fit`.

    Args:
        clusters: The number of clusters in each epoch. It is required.
        smoothing: The pseudo-count of every feature in every topic, 1e-6 by default.
        by_epoch: Whether the data's groups are epochs. By default they are if their level is named "epoch".
        weights: The prior on the weights, by default `Dirichlet(1)`.
        components: `Multinomial(concentration)`, to give the topics' concentration in place of 1 + smoothing. If this
            or the weights' concentration is learnt, or is below 1, the model is fitted by Gibbs sampling.

    Example:
        >>> import stickzoo as sz
        >>> counts = [[9, 0], [8, 1], [0, 9], [1, 8]] * 2
        >>> data = sz.Grouped.from_counts(counts, {"epoch": [1, 1, 1, 1, 2, 2, 2, 2]})
        >>> sz.MM(2).fit(data).clusters()["instances"].tolist()
        [2, 2, 2, 2]
    """

    clusters: int | None = None
    _: KW_ONLY
    smoothing: float = SMOOTHING
    by_epoch: bool | None = None
    weights: Dirichlet | None = None
    components: Multinomial | None = None

    _DOS = "C;F-P"

    def _program(self, given: GivenEpochs) -> None:
        stream = given.stream
        weights = given.weights(len(stream.epochs))
        label = labels("label", jnp.log(weights[stream.epoch]), len(stream.epoch))
        instance, _ = stream.tokens()
        given.emit(given.topics(), label[instance])
