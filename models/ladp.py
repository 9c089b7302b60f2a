"""The layered Dirichlet process."""

import math
import re
from dataclasses import KW_ONLY, dataclass
from functools import cached_property

import jax.numpy as jnp
from jaxtyping import Array, Int

from stickzoo.data import InputError
from stickzoo.inference.engines.hierarchical import Dynamics

from .base.hierarchical import HierarchicalModel, ModelDefaults
from .base.levels import Priors, Sizes, Sticks
from .components.emission import Components
from .components.fixed import Fixed
from .dos import DoS
from .programs.given import Given, chain, changes, dirichlet, labels, sticks, sticky

_PARTS = {"CE": "F-NP", "GE": "G-NP", "BE": "F-NP-S", "ME": "F-NP-S"}


@dataclass(frozen=True, eq=False, repr=False)
class LaDP(HierarchicalModel):
    """Give each point of a sequence a story and a category (Mitra, Ranganath and Bhattacharya, 2013).

    This is the layered Dirichlet process, which finds states ("stories") within longer regimes ("categories"). A
    point's category, `label_2`, picks the weights from which its story, `label`, is drawn. The story picks its
    component. See docs/models/ladp.md.

    `variant` has three parts, which say how the categories, the stories and the words are drawn. Each part is one of
    these kinds of exchangeability, and the last is always CE::

        CE  complete  each label is drawn independently from one vector of weights
        GE  group     the same, but each sequence has its own weights
        BE  block     a label copies the previous one, or else is drawn from the weights
        ME  Markov    a label is drawn from a transition matrix, as in HDPHMM

    The Markov chain of stories begins afresh when the category changes. Each setting but `variant` and `components`
    takes one value for all levels, or a dict by level, where 1 is the stories and 2 the categories.

    Give a hyperparameter a number to fix it, or a NumPyro distribution to learn it under that prior. `fit(data)`
    returns a `Fit`.

    Args:
        max_clusters: The truncations, which are upper limits on the numbers of clusters. The default, `{1: 50, 2: 10}`,
            allows 50 stories and 10 categories.
        variant: How each layer is drawn, as above. By default "BE-BE-CE".
        weights: The prior on the weights: `DP` or `PitmanYor`. By default `DP(concentration=Gamma(2, 1))`.
        group_concentration: How closely each vector of weights follows the shared weights. By default Gamma(2, 1), or
            under ME Gamma(1, 0.01).
        stickiness: Under BE and ME, the probability of keeping the previous label. By default Beta(10, 1) for stories
            and Beta(100, 1) for categories.
        duration: The mean length of a run in points, in place of `stickiness`.
        components: The family of the components, with its prior. By default `Gaussian()` for real values, and
            `Categorical()` for text.

    Example:
        >>> import numpy as np
        >>> import stickzoo as sz
        >>> points = np.random.default_rng(0).normal(size=(120, 2)) + np.repeat([[0, 0], [9, 9]], 60, axis=0)
        >>> data = sz.Grouped.from_arrays(points, {"school": np.arange(120) // 20})
        >>> fit = sz.LaDP(4).fit(data)
        >>> fit.labels()["label"].value_counts().tolist()
        [60, 60]
    """

    max_clusters: Sizes = None
    _: KW_ONLY
    variant: str = "BE-BE-CE"
    weights: Sticks = None
    group_concentration: Priors = None
    stickiness: Priors = None
    duration: Priors = None
    components: Components | Fixed | None = None

    _defaults = ModelDefaults(sizes=(50, 10))
    _POINT_LEVELS = 2

    def __post_init__(self) -> None:
        if not re.fullmatch("([CGBM]E-){2}CE", variant := str(self.variant).upper()):
            raise InputError(f"variant is X-Y-CE, where X and Y are CE, GE, BE or ME, not {self.variant!r}")
        vars(self)["variant"] = variant
        super().__post_init__()

    @cached_property
    def dos(self) -> DoS:
        """The Degree-of-Sharing string. It treats each point as a group of its own at level 2. See docs/dos.md."""
        category, story, _ = self.variant.split("-")
        return DoS(f"C-F-F;C-{_PARTS[story]};{_PARTS[category]};N")

    def _dynamics(self) -> dict[int, Dynamics]:
        return {level: "block" for level, kind in enumerate(self.variant.split("-")[1::-1]) if kind == "BE"}

    def _program(self, given: Given) -> None:
        for_categories, for_stories, _ = self.variant.split("-")
        category = _layer(given, 2, for_categories, above=jnp.zeros(given.units(), int), rows=[])
        given.emit(_layer(given, 1, for_stories, above=category, rows=[given.clusters(2)]))


def _layer(given: Given, level: int, kind: str, above: Int[Array, " point"], rows: list[int]) -> Int[Array, " point"]:
    """One layer's labels. Each label of the layer above has its own rows."""
    suffix = "_2" * (level == 2)
    size = given.clusters(level)
    sequence = given.group(2)
    restarts = changes(sequence) | changes(above)
    if kind == "GE":
        above = sequence * math.prod(rows) + above
        rows = [given.units(3), *rows]
    if not given.is_hierarchical(level):  # one row of categories, or under GE-GE each sequence's own categories
        log_weights = sticks("log_weights_2", given.law(2), *rows, size)
    else:
        shared = jnp.exp(sticks(f"log_shared_weights{suffix}", given.law(level), size))
        base = sticky(shared, given.stickiness(level)) if kind == "ME" else shared
        pseudo = given.hyper("group_concentration", level) * base
        log_weights = dirichlet(f"log_weights{suffix}", pseudo, *rows, *base.shape)

    if kind in ("CE", "GE"):
        return labels(f"label{suffix}", log_weights.reshape(-1, size)[above], given.units())
    log_moves = log_weights if kind == "ME" else jnp.log(sticky(jnp.exp(log_weights), given.stickiness(level)))
    return chain(f"label{suffix}", log_moves, restarts, table=above)
