"""The topic segmentation model."""

from dataclasses import KW_ONLY, dataclass, replace

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
import numpyro.distributions as dist

from stickzoo.data import Grouped, InputError, View
from stickzoo.inference import Prior
from stickzoo.inference.engines.hierarchical import Layer, SegmentLimits, Sharing, Structure

from .base.hierarchical import HierarchicalModel, ModelDefaults
from .base.levels import Priors
from .components.emission import Components
from .components.fixed import Fixed
from .priors.checks import checked, whole
from .priors.counts import Counts, checked_counts, known_counts
from .priors.defaults import DEFAULTS, Defaults
from .priors.resolved import Resolved
from .priors.weights import Dirichlet
from .problems.hierarchical import HierarchicalProblem
from .programs.given import Given, changes, dirichlet, labels


@dataclass(frozen=True, eq=False, repr=False)
class TSM(HierarchicalModel):
    """Cut documents into segments, each with its own shares of common topics (Du, Buntine and Johnson, 2013).

    This is the topic segmentation model. See docs/models/tsm.md. The generative story is::

        shares of a document ~ Dirichlet(concentration)
        rate of a document ~ Beta(1, segment_length - 1)
        each gap between its sentences is a boundary with probability rate
        weights of a segment ~ Dirichlet(group_concentration x shares)
        label of a token ~ its segment's weights
        token ~ components[label]

    The paper draws a segment's weights from a Pitman-Yor process, and its sampler moves one boundary at a time. Here
    the discount is 0, and all of a document's boundaries are drawn at once.

    Give a hyperparameter a number to fix it, or a NumPyro distribution to learn it under that prior. `fit(data)`
    returns a `Fit`.

    Args:
        clusters: The number of topics, 20 by default.
        segments: The number of segments, if it is known: one number for all documents, a list with one for each, or a
            dict by document.
        segment_length: The mean number of sentences in a segment, 10 by default.
        max_length: The largest number of sentences in a segment. By default 128, or about twice the mean if `segments`
            is given.
        weights: The prior on a document's topic shares. By default `Dirichlet(concentration=Gamma(1, 10))`.
        group_concentration: How closely a segment's weights follow its document's shares, 10 by default.
        components: The family of the components, with its prior. By default `Gaussian()` for real values, and
            `Categorical()` for text.

    Example:
        >>> import stickzoo as sz
        >>> sentences = ["Goats graze on the hill."] * 5 + ["Banks lend money at interest."] * 5
        >>> data = sz.Grouped.from_texts(sentences * 4, {"document": [i // 10 for i in range(40)]})
        >>> fit = sz.TSM(2, segments=2).fit(data)
        >>> fit.labels()["segment"].head(10).tolist()
        [0, 0, 0, 0, 0, 1, 1, 1, 1, 1]
    """

    clusters: int | None = 20
    _: KW_ONLY
    segments: Counts | None = None
    segment_length: Prior = 10.0
    max_length: int | None = None
    weights: Dirichlet | None = None
    group_concentration: Priors = 10.0  # learnt, it falls until each segment has one topic, and boundaries freeze
    components: Components | Fixed | None = None

    _DOS = "C-F-F;C-G-P;G-NP-S;N"
    _defaults = ModelDefaults(sizes=(20,))

    def __post_init__(self) -> None:
        length = checked("segment_length", self.segment_length, above=1)
        vars(self).update(segment_length=length, segments=checked_counts(self.segments, "segments"))
        if self.max_length is not None:
            vars(self)["max_length"] = whole("max_length", self.max_length, 1)
        super().__post_init__()

    def _bare(self) -> Structure:
        return Structure((Layer(1, "segments", None, Sharing(1)), Layer(), Layer()))

    def _resolve(self, data: Grouped | None, defaults: Defaults = DEFAULTS) -> Resolved:
        resolved = super()._resolve(data, defaults) | Resolved(priors={"segment_length": self.segment_length})
        if data is None:
            return resolved
        lengths, counts = self._documents(self._view(self._components(data), data))
        mean = np.ceil(lengths / (lengths if counts is None else counts)).max()
        usual = defaults.numbers["max_segment_length"] if counts is None else 2 * mean + 16
        if (longest := self.max_length or int(min(usual, lengths.max()))) < mean:
            raise InputError(f"max_length={longest} is too short for the known numbers of segments")
        return resolved | Resolved({"max_length": longest})

    def _problem(self, data: Grouped, resolved: Resolved | None = None) -> HierarchicalProblem:
        problem = super()._problem(data, resolved)
        return replace(
            problem, limits=SegmentLimits(problem.resolved.sizes["max_length"], self._documents(problem.view)[1])
        )

    def _documents(self, view: View) -> tuple[np.ndarray, np.ndarray | None]:
        """Their lengths, and any known numbers of segments."""
        lengths = np.bincount(view.owners()[1])
        return lengths, known_counts(self.segments, view.names(view.levels[2]), lengths, "segments")

    def _program(self, given: Given) -> None:
        document = given.group(2)
        limits = given.problem.limits
        assert limits is not None
        rate = numpyro.sample(
            "rate", dist.Beta(1.0, given.hyper("segment_length") - 1).expand((given.units(3),)).to_event(1)
        )
        chance = jnp.where(changes(document), 1, jnp.asarray(rate)[document])
        boundary = jnp.asarray(numpyro.sample("boundary", dist.Bernoulli(chance).to_event(1)))
        first = jax.lax.cummax(jnp.where(boundary, jnp.arange(len(document)), 0))
        possible = (jnp.arange(len(document)) - first < limits.max_length).all()
        if limits.counts is not None:
            possible &= (jax.ops.segment_sum(boundary, document, given.units(3)) == limits.counts).all()
        numpyro.factor("lengths", jnp.where(possible, 0, -jnp.inf))

        # Every sentence has weights, and a segment uses those of its first.
        shares = jnp.exp(dirichlet("log_shared_weights", given.pseudo_counts(), given.units(3), given.clusters()))
        log_weights = dirichlet(
            "log_weights", given.hyper("group_concentration") * shares[document], len(document), given.clusters()
        )
        given.emit(labels("label", log_weights[first[given.group()]], given.units()))
