"""The news model as a NumPyro program: the definition that the kernels are tested against."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
import numpyro.distributions as dist
from jax import lax
from jax.scipy.special import gammaln
from jaxtyping import Array, Bool, Float, Int, PRNGKeyArray
from numpyro.distributions import constraints

from stickzoo.data import Transcripts
from stickzoo.inference import LONGEST_PASSAGE, Cues, Prior, Vectors

from ..distributions import LogDirichlet, LogSticks, PolyaUrns, draw_each, hyperparameter


def news_program(
    text: Transcripts,
    words: Int[np.ndarray, " token"] | None,
    priors: Mapping[str, Prior],
    categories: int,
    max_length: int,
    max_clusters: int | None,
    known_counts: Int[np.ndarray, " transcript"] | None,
    cues: Cues | None,
    vectors: Vectors | None,
    seeds: Float[np.ndarray, "category word"] | None,
) -> None:
    """`text` gives the sizes of the transcripts, sentences and vocabulary. Stories recur if `max_clusters` is given."""

    def hyper(name: str, *shape: int) -> Array:
        return hyperparameter(name, priors[name], shape)

    # What each category talks about, or with sub-topics each transcript.
    subtopics = "passage_concentration" in priors
    log_background = numpyro.sample("log_background", LogDirichlet(jnp.ones(len(text.vocabulary))))
    pooled = hyper("category_concentration") * jnp.exp(log_background)
    pseudo = jnp.tile(pooled, (len(text.lengths) if subtopics else categories, 1)) + (0 if seeds is None else seeds)
    log_base = numpyro.sample("log_base", LogDirichlet(pseudo).to_event(1))

    # Each transcript passes through the categories in order.
    lengths = jnp.asarray(text.lengths)[:, None]
    if categories > 1:
        shares = dist.DirichletMultinomial(hyper("share_concentration", categories), text.lengths)
        lengths = numpyro.sample("category_lengths", shares.to_event(1))
    changepoints = jnp.cumsum(lengths, 1)[text.transcript]
    category = numpyro.deterministic("category", (text.position[:, None] >= changepoints).sum(1))
    forced = (text.position == 0) | (category != jnp.roll(category, 1))

    # Each category's segment is a run of stories.
    extra = jnp.arange(max_length)
    if "stickiness" in priors:
        log_length = extra * jnp.log(hyper("stickiness"))
    else:
        mean, shape = jnp.maximum(hyper("story_length") - 1, 1e-3), hyper("length_shape")
        log_length = gammaln(extra + shape) - gammaln(extra + 1.0) + extra * jnp.log(mean / (mean + shape))
    if max_clusters is None:
        boundary = numpyro.sample("boundary", Labels(NewStories(Ending.of(log_length), forced))) > 0
        cluster = jnp.cumsum(boundary)
    else:
        a = jnp.full((categories, 1), hyper("concentration") / max_clusters)
        log_weights = numpyro.sample("log_weights", LogSticks(a, a * jnp.arange(max_clusters - 1, 0, -1)).to_event(1))
        story = numpyro.sample("story", Labels(MaskedStories(Ending.of(log_length), forced, category, log_weights)))
        boundary = numpyro.deterministic("boundary", forced | (story != jnp.roll(story, 1)))
        cluster = category * max_clusters + story
    if known_counts is not None:
        counts = jax.ops.segment_sum(boundary.astype(int), text.transcript, len(known_counts))
        numpyro.factor("known_counts", jnp.where((counts == known_counts).all(), 0, -jnp.inf))

    # Every sentence has a mean vector and a word distribution, and a story uses those of its first.
    first = lax.cummax(jnp.where(boundary, jnp.arange(len(boundary)), 0))
    if vectors is not None:
        mean = numpyro.sample(
            "story_vectors", dist.Normal(0, np.sqrt(vectors.variance)).expand(vectors.point.shape).to_event(2)
        )
        numpyro.sample(
            "vectors", dist.Normal(jnp.asarray(mean)[first]).to_event(2), obs=None if words is None else vectors.point
        )
    if cues is not None:
        log_cues = jnp.asarray(numpyro.sample("log_cues", LogDirichlet(cues.pseudo[:, cues.pseudo[0] > 0]).to_event(1)))
        sentence, place = np.nonzero(cues.word < cues.pseudo.shape[1])
        said = dist.Categorical(logits=log_cues[boundary[sentence].astype(int)]).to_event(1)
        numpyro.sample("cues", said, obs=None if words is None else cues.word[sentence, place])

    if subtopics:  # each story is a run of passages, whose own distributions are summed out
        around = jnp.maximum(hyper("story_concentration") * jnp.exp(log_base), 1e-30)[text.transcript]
        log_story = numpyro.sample("log_story", LogDirichlet(around).to_event(1))
        ending = Ending.of(extra[:LONGEST_PASSAGE] * jnp.log(hyper("passage_stickiness")))
        passage = jnp.cumsum(numpyro.sample("passage", Labels(NewStories(ending, boundary))))
        urns = PolyaUrns(hyper("passage_concentration"), log_story, first[text.sentence], passage[text.sentence])
    else:  # each story's distribution is drawn around its category's base, and summed out
        urns = PolyaUrns(hyper("story_concentration"), log_base, category[text.sentence], cluster[text.sentence])
    numpyro.sample("words", urns, obs=words)


class Ending(NamedTuple):
    """Whether a story of each age ends or goes on. A story cut off by a changepoint never draws its end."""

    log_ends: Float[Array, " age"]
    log_goes_on: Float[Array, " age"]

    @classmethod
    def of(cls, log_length: Float[Array, " age"]) -> "Ending":
        at_least = lax.cumlogsumexp(log_length, reverse=True)
        return cls(log_length - at_least, jnp.append(at_least[1:], -jnp.inf) - at_least)


class NewStories(NamedTuple):
    """The label is 1 where a story starts. The memory is the current story's age."""

    ending: Ending
    forced: Bool[Array, " unit"]

    def blank(self) -> tuple[Array, ...]:
        return (jnp.asarray(0),)

    def log_probs(self, memory: tuple[Array, ...], unit: Array) -> Float[Array, " label"]:
        (age,) = memory
        free = jnp.stack([self.ending.log_goes_on[age], self.ending.log_ends[age]])
        return jnp.where(self.forced[unit], jnp.array([-jnp.inf, 0]), free)

    def remember(self, memory: tuple[Array, ...], unit: Array, label: Array) -> tuple[Array, ...]:
        return (jnp.where(label > 0, 0, memory[0] + 1),)


class MaskedStories(NamedTuple):
    """The label is the story. The memory is the current story, its age, and the B mask of those still untold."""

    ending: Ending
    forced: Bool[Array, " unit"]
    category: Int[Array, " unit"]
    log_weights: Float[Array, "category story"]

    def blank(self) -> tuple[Array, ...]:
        return jnp.asarray(0), jnp.asarray(0), jnp.ones(self.log_weights.shape[1], bool)

    def log_probs(self, memory: tuple[Array, ...], unit: Array) -> Float[Array, " label"]:
        story, age, untold = memory
        log_weights = self.log_weights[self.category[unit]]
        moves = self.ending.log_ends[age] + jax.nn.log_softmax(log_weights, where=untold)
        stays = jnp.where(untold.any(), self.ending.log_goes_on[age], 0)  # the last one left runs to the end
        return jnp.where(self.forced[unit], log_weights, jnp.where(untold, moves, -jnp.inf).at[story].set(stays))

    def remember(self, memory: tuple[Array, ...], unit: Array, label: Array) -> tuple[Array, ...]:
        story, age, untold = memory
        stays = (label == story) & ~self.forced[unit]
        return label, jnp.where(stays, age + 1, 0), (untold | self.forced[unit]).at[label].set(False)


class Labels(dist.Distribution):
    """A sequence of labels, each drawn given a memory of those before it."""

    pytree_data_fields = ("chain",)
    support = constraints.independent(constraints.nonnegative_integer, 1)

    def __init__(self, chain: NewStories | MaskedStories) -> None:
        self.chain = jax.tree.map(jnp.asarray, chain)
        super().__init__((), chain.forced.shape)

    def sample(self, key: PRNGKeyArray, sample_shape: tuple[int, ...] = ()) -> Int[Array, "... unit"]:
        def draw(key: PRNGKeyArray) -> Array:
            return self._walk(lambda unit, log_probs: jax.random.categorical(jax.random.fold_in(key, unit), log_probs))[
                0
            ]

        return draw_each(draw, key, sample_shape)

    def log_prob(self, value: Int[Array, " unit"]) -> Float[Array, ""]:
        return self._walk(lambda unit, _: jnp.asarray(value, int)[unit])[1].sum()

    def _walk(self, pick: Callable[[Array, Array], Array]) -> tuple[Int[Array, " unit"], Float[Array, " unit"]]:
        def step(memory: tuple[Array, ...], unit: Array) -> tuple[tuple[Array, ...], tuple[Array, Array]]:
            log_probs = self.chain.log_probs(memory, unit)
            label = pick(unit, log_probs)
            return self.chain.remember(memory, unit, label), (label, log_probs[label])

        return lax.scan(step, self.chain.blank(), jnp.arange(self.event_shape[0]))[1]
