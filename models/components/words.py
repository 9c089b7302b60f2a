"""Components that are distributions over words, with their prior. See docs/zoo.md."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, Self

import jax.numpy as jnp
import numpy as np
import numpyro
import pandas as pd
from jaxtyping import Array, Bool, Float, Int

from stickzoo.data import InputError, View
from stickzoo.inference import CONCENTRATION, Prior, Seeds, Tokens, TopicFamily, Topics
from stickzoo.inference.engines.hierarchical import padded, padded_size

from ..distributions.sequences import FromTopics
from ..distributions.simplexes import LogDirichlet
from ..priors.defaults import Defaults
from ..priors.resolved import Resolved
from ..priors.seeds import SeedWords, checked_seeds, resolved_seeds
from .emission import ByColumn, Components, DrawHyper, Emission, Variable, Variables


@dataclass(frozen=True, eq=False, repr=False)
class WordComponents(Components):
    _of_words = True

    concentration: Prior | None = None
    _: KW_ONLY
    seeds: SeedWords | None = None
    seed_strength: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        vars(self).update(checked_seeds(self.seeds, self.seed_strength))

    def _resolve(self, view: View | None, defaults: Defaults) -> Resolved:
        priors: dict[str, Any] = {CONCENTRATION: self.concentration or defaults.prior("word_concentration")}
        if self.seeds and view is not None:
            priors["seeds"] = resolved_seeds(self.seeds, self.seed_strength, view.data, list(self.seeds), defaults)
        return Resolved(priors=priors)

    def _emission(self, view: View, resolved: Resolved) -> Emission:
        return WordEmission(vocabulary_of(view), seeds=resolved.priors.get("seeds"))

    def _filled(self, resolved: Resolved) -> Self:
        return self.replace(concentration=resolved.priors[CONCENTRATION])


@dataclass(frozen=True, eq=False, repr=False)
class Categorical(WordComponents):
    """Components for single tokens. Each is a topic: a distribution over words, drawn from Dirichlet(concentration).

    See docs/components.md.

    Args:
        concentration: Each word's pseudo-count. A smaller value gives sharper topics. By default it is learnt under
            Gamma(1, 10).
        seeds: A dict from a topic's name to its seed words. These topics take the first labels, and their priors favour
            those words.
        seed_strength: The pseudo-count that is added to a seed word. By default a tenth of its count in the data, and
            at least 1.

    Example:
        >>> import stickzoo as sz
        >>> model = sz.LDA(20, components=sz.Categorical(0.01, seeds={"farming": ["goat", "hay"]}))
        >>> model.components.concentration
        0.01
    """


@dataclass(frozen=True, eq=False, repr=False)
class Multinomial(WordComponents):
    """Components for whole texts or count vectors, whose tokens all share one label.

    The prior is that of `Categorical`. See docs/components.md.

    Args:
        concentration: Each word's pseudo-count. A smaller value gives sharper topics. By default it is learnt under
            Gamma(1, 10).
        seeds: A dict from a topic's name to its seed words. These topics take the first labels, and their priors favour
            those words.
        seed_strength: The pseudo-count that is added to a seed word. By default a tenth of its count in the data, and
            at least 1.

    Example:
        >>> import stickzoo as sz
        >>> sz.DPMM(components=sz.Multinomial(0.1)).components
        Multinomial(concentration=0.1)
    """


@dataclass(frozen=True, eq=False)
class WordEmission(Emission):
    vocabulary: tuple[str, ...] = ()
    fixed: Topics | None = None
    seeds: Seeds | None = None

    dimensions: ClassVar = {"log_topics": ("component", "word")}

    @property
    def names(self) -> list[str]:  # type: ignore[override]
        return list(self.vocabulary)

    def values(self, view: View) -> Int[np.ndarray, " item"]:
        """Ids in this vocabulary, and its size where a word is missing or unknown."""
        if view.data.vocabulary is None:
            raise InputError("the fit is of words, but the new data holds real values")
        known = pd.Index(self.vocabulary).get_indexer(pd.Index(view.data.vocabulary, dtype=object))
        return view.items(np.where(known < 0, len(self.vocabulary), known)[view.data.values], len(self.vocabulary))

    def usable(self, view: View) -> Bool[np.ndarray, " item"]:
        return self.values(view) < len(self.vocabulary)

    def encode(
        self, view: View, hidden: Bool[np.ndarray, " item"]
    ) -> tuple[TopicFamily, Tokens, Bool[np.ndarray, " point"]]:
        size = len(self.vocabulary)
        point = view.holder(view.levels[0])
        words = np.where(hidden, size, self.values(view))
        points = padded_size(point[-1] + 1)
        observed = np.bincount(point[words < size], minlength=points) > 0
        if view.levels[0] == 0:
            return TopicFamily(size), Tokens(padded(words, size)), observed
        return TopicFamily(size, points), Tokens(padded(words, size), padded(point, points - 1)), observed

    def probes(self, view: View, items: Int[np.ndarray, " hidden"]) -> tuple[TopicFamily, Tokens]:
        """Single tokens, even where the datapoints are bags of them."""
        return TopicFamily(len(self.vocabulary)), Tokens(padded(self.values(view)[items], len(self.vocabulary)))

    def log_jacobian(self, view: View) -> np.ndarray:
        return np.zeros(len(view.is_value))

    def public(self, components: Topics) -> pd.DataFrame:
        weights = np.exp(np.asarray(components.log_topics, float))
        table = pd.DataFrame(weights / weights.sum(1, keepdims=True), columns=list(self.vocabulary))
        return table.rename_axis(index="label", columns="word")

    def variables(self, components: Topics) -> Variables:
        return {"topics": Variable("word", self.vocabulary, np.exp(components.log_topics))}

    def observed(self, view: View) -> ByColumn:
        return {"word": np.where(self.usable(view), self.values(view), np.nan)}

    def replicated(self, rng: np.random.Generator, view: View, components: Topics, component: np.ndarray) -> ByColumn:
        """All topics' cumulative weights lie end to end, so that one search serves every token."""
        cumulative = np.exp(np.asarray(components.log_topics, float)).cumsum(1)
        cumulative = cumulative / cumulative[:, -1:] + np.arange(len(cumulative))[:, None]
        topic = component[view.holder(view.levels[0])]
        return {"word": np.searchsorted(cumulative.ravel(), topic + rng.random(len(topic))) % len(self.vocabulary)}

    def mean_of(self, name: str, draws: Float[np.ndarray, "chain draw component word"]) -> np.ndarray:
        return np.log(np.exp(draws).mean((0, 1)) + 1e-37)

    def emit(self, view: View, hyper: DrawHyper, component: Int[Array, " point"], count: int, observed: bool) -> None:
        if self.fixed is None:
            pseudo = jnp.full((count, len(self.vocabulary)), hyper(CONCENTRATION))
            if self.seeds is not None:
                pseudo = pseudo.at[self.seeds.topic, self.seeds.word].add(self.seeds.strength)
            log_topics = numpyro.sample("log_topics", LogDirichlet(pseudo).to_event(1))
        else:
            log_topics = self.fixed.log_topics
        known = self.usable(view)
        words = FromTopics(log_topics, jnp.asarray(component)[view.holder(view.levels[0])[known]])
        numpyro.sample("words", words, obs=self.values(view)[known] if observed else None)


def vocabulary_of(view: View) -> tuple[str, ...]:
    if not view.data.vocabulary:
        raise InputError("the texts have no words but stop words; language='none' keeps those")
    return view.data.vocabulary
