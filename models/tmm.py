"""The temporal multinomial mixture."""

from dataclasses import KW_ONLY, dataclass

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
import numpyro.distributions as dist
from jax.nn import logsumexp
from jax.scipy.special import xlogy
from jaxtyping import Array
from numpyro.contrib.control_flow import scan

from .base.epochs import SMOOTHING, EpochModel
from .components.words import Multinomial
from .priors.weights import Dirichlet
from .programs.epochs import GivenEpochs
from .programs.given import labels

_STEADY = 100.0  # a drifting topic moves by Dirichlet(this x itself)


@dataclass(frozen=True, eq=False, repr=False)
class TMM(EpochModel):
    """Follow clusters of count vectors as they split and merge across epochs (Kim et al., 2015).

    This is the temporal multinomial mixture. An epoch is a period of time. An instance is one vector of counts of
    features, such as all that one author said in one epoch. See docs/models/tmm.md. The model is::

        weights of an epoch ~ Dirichlet(1)
        topic of each cluster in that epoch ~ Dirichlet(1 + smoothing)
        an instance has a cluster in its own epoch, and an origin: a cluster of the epoch before
        its likelihood is that under its cluster, times that under its origin to the power alpha

    `fit(data)` returns a `Fit`, which also has `events()`, `flows()`, `measures()` and `extend()`.

    Args:
        clusters: The number of clusters in each epoch. It is required.
        alpha: From 0 to 1, and 0.7 by default. A larger value makes consecutive epochs' clusters more alike.
        smoothing: The pseudo-count of every feature in every topic, 1e-6 by default.
        weights: The prior on the weights, by default `Dirichlet(1)`.
        components: `Multinomial(concentration)`, to give the topics' concentration in place of 1 + smoothing. If this
            or the weights' concentration is learnt, or is below 1, the model is fitted by Gibbs sampling.

    Example:
        >>> import stickzoo as sz
        >>> counts = [[9, 0], [8, 1], [0, 9], [1, 8]] * 2
        >>> data = sz.Grouped.from_counts(counts, {"epoch": [1, 1, 1, 1, 2, 2, 2, 2]})
        >>> sz.TMM(2).fit(data).clusters()["instances"].tolist()
        [2, 2, 2, 2]
    """

    clusters: int | None = None
    _: KW_ONLY
    alpha: float = 0.7
    smoothing: float = SMOOTHING
    weights: Dirichlet | None = None
    components: Multinomial | None = None

    _DOS = "C-G;G-P;N"

    def _program(self, given: GivenEpochs) -> None:
        if not given.observed:
            return _drifting_mixtures(given)
        stream = given.stream
        cells = stream.counts.tocoo()
        weights = given.weights(len(stream.epochs))
        topics = given.topics()

        def explained(epoch: np.ndarray, power: float) -> Array:
            """Each instance's log likelihood under that epoch's clusters, with the label summed out."""
            terms = xlogy(power * cells.data[:, None], topics[epoch[cells.row], :, cells.col])
            return logsumexp(jnp.log(weights[epoch]) + jax.ops.segment_sum(terms, cells.row, len(epoch)), axis=1)

        as_origin = explained(np.maximum(stream.epoch - 1, 0), self.alpha)
        numpyro.factor("tmm", explained(stream.epoch, 1).sum() + as_origin.sum(where=stream.epoch > 0))


def _drifting_mixtures(given: GivenEpochs) -> None:
    """TMM's likelihood is no distribution over data. In its place, each topic drifts, and keeps its number."""
    stream = given.stream
    weights = given.weights(len(stream.epochs))

    def drift(topics: Array, _: None) -> tuple[Array, Array]:
        return jnp.asarray(numpyro.sample("next_topics", dist.Dirichlet(_STEADY * topics + 0.01).to_event(1))), topics

    _, topics = scan(drift, given.topics("first_topics", 1)[0], None, length=len(stream.epochs))
    label = labels("label", jnp.log(weights[stream.epoch]), len(stream.epoch))
    instance, _ = stream.tokens()
    given.emit(numpyro.deterministic("topics", topics), label[instance])
