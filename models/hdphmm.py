"""The sticky HDP-HMM."""

from dataclasses import KW_ONLY, dataclass, replace

import jax.numpy as jnp
import numpyro
import numpyro.distributions as dist

from stickzoo.data import InputError
from stickzoo.inference.engines.hierarchical import Structure

from .base.hierarchical import HierarchicalModel, ModelDefaults
from .base.levels import Priors
from .components.emission import Components
from .components.fixed import Fixed
from .distributions.sequences import SemiMarkov
from .priors.weights import DP, PitmanYor
from .programs.given import Given, chain, changes, dirichlet, elsewhere, sticks, sticky

_MOST_SHAPE = 8  # so that durations may vary by as little as a third of their mean. Saved fits rely on it.


@dataclass(frozen=True, eq=False, repr=False)
class HDPHMM(HierarchicalModel):
    """Cut sequences into recurring states, and learn how many there are (Fox et al., 2008).

    This is the sticky HDP hidden Markov model. See docs/models/hdphmm.md. With GEM for the stick-breaking prior, and
    [j] for a point mass on state j, the generative story is::

        shared ~ GEM(concentration), truncated at max_clusters
        transitions[j] ~ Dirichlet(group_concentration
            x (stickiness x [j] + (1 - stickiness) x shared))
        label of a point ~ transitions[previous label]
        point ~ components[label]

    Each innermost group of the data is one sequence, at whose start the Markov chain begins afresh.

    With `semi_markov`, no state follows itself, and each state has its own distribution of durations (Johnson and
    Willsky, 2013)::

        shape[j] ~ Uniform(1, ..., 8)
        chance[j] ~ Beta((duration - 1) / shape[j], 2)
        length of a run in state j - 1 ~ NegativeBinomial(shape[j], chance[j])

    Give a hyperparameter a number to fix it, or a NumPyro distribution to learn it under that prior. `fit(data)`
    returns a `Fit`.

    Args:
        max_clusters: The truncation, an upper limit on the number of states. It is 20 by default.
        weights: The prior on the shared weights: `DP` or `PitmanYor`. By default `DP(concentration=Gamma(2, 1))`.
        group_concentration: How closely each row of the transition matrix follows the shared weights. By default
            Gamma(1, 0.01).
        stickiness: The extra prior probability of staying in a state. By default Beta(10, 1), and 0 gives the plain
            HDP-HMM.
        duration: The expected length of a run, in steps. Give it in place of `stickiness`, which is then 1 - 1 /
            duration. With `semi_markov` it is LogNormal(log(10), 1.5) by default.
        semi_markov: Whether to model the durations explicitly, which suits states that last about as long each time. By
            default the durations are geometric.
        components: The family of the components, with its prior. By default `Gaussian()` for real values, and
            `Categorical()` for text. `Autoregressive` suits smooth signals, and `Gaussian(parts=4)` makes each state a
            mixture.
        fuse: Whether to report states that keep alternating, such as the phases of a footstep, as one state. By default
            true for Gaussian and autoregressive components, unless they are given a `spread` or `parts`. It changes the
            labels, but not the fitted density.

    Example:
        >>> import numpy as np
        >>> import stickzoo as sz
        >>> points = np.random.default_rng(0).normal(size=(120, 2)) + np.repeat([[0, 0], [9, 9]], 60, axis=0)
        >>> fit = sz.HDPHMM().fit(points)
        >>> len(fit.segments())
        2
    """

    max_clusters: int | None = None
    _: KW_ONLY
    weights: DP | PitmanYor | None = None
    group_concentration: Priors = None
    stickiness: Priors = None
    duration: Priors = None
    components: Components | Fixed | None = None
    semi_markov: bool | None = None
    fuse: bool | None = None

    _DOS = "C;F-NP-S"
    _defaults = ModelDefaults(sizes=(20,), methods=("gibbs", "em"))

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.semi_markov and self.stickiness is not None:
            raise InputError("with semi_markov no state follows itself, so give duration in place of stickiness")
        if self.semi_markov and self._structure().layers[0].size == 1:
            raise InputError("with semi_markov no state follows itself, so there must be two or more")

    def _program(self, given: Given) -> None:
        states = given.clusters()
        shared = jnp.exp(sticks("log_shared_weights", given.law(), states))
        base = sticky(shared, given.stickiness()) if not self.semi_markov else elsewhere(shared)
        log_moves = dirichlet("log_weights", given.hyper("group_concentration") * base, states + 1, states)
        restarts = changes(given.group())
        if not self.semi_markov:
            given.emit(chain("label", log_moves, restarts))
            return
        shapes = numpyro.sample("duration_shape", dist.DiscreteUniform(1, _MOST_SHAPE).expand((states,)).to_event(1))
        stays = jnp.maximum(given.hyper("duration") - 1, 0.01) / shapes
        log_chances = dirichlet("log_duration_chances", jnp.column_stack([stays, jnp.full(states, 2)]), states, 2)
        given.emit(jnp.asarray(numpyro.sample("label", SemiMarkov(log_moves, shapes, log_chances, restarts))))

    @property
    def _methods(self) -> tuple[str, ...]:
        return ("gibbs",) if self.semi_markov else self._defaults.methods

    def _bare(self) -> Structure:
        bare = super()._bare()
        return replace(bare, layers=(replace(bare.layers[0], most_shape=_MOST_SHAPE),)) if self.semi_markov else bare
