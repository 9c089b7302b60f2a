"""Geweke's test for the sweep with sub-topics, cue words and sentence vectors."""

from types import SimpleNamespace

import jax
import jax.numpy as jnp
import numpy as np
import numpyro.distributions as dist
import pytest
from numpyro import handlers
from proof import GRAINS, geweke_faults, tiny

import stickzoo as sz
from stickzoo.data import Transcripts
from stickzoo.inference import Cues, Vectors
from stickzoo.inference.engines.stories import State
from stickzoo.inference.engines.stories.fresh import FreshStories
from stickzoo.inference.engines.stories.state import Hyper
from stickzoo.inference.engines.stories.subtopics import Subtopics
from stickzoo.inference.engines.stories.urns import only
from stickzoo.inference.primitives.keys import key_of
from stickzoo.inference.primitives.spans.corpus import lay_out, with_signals
from stickzoo.inference.primitives.spans.scores import score_spans
from stickzoo.models.programs.stories import GivenStories

# Only the sizes matter.
TEXT = Transcripts(tiny([[0, 0], [0], [0, 0], [], [0, 0]], [[0], [0, 0], [0, 0]], [[0, 0], [0]]))
HAS_CUE = np.arange(20).reshape(10, 2) % 3 > 0
CUES, VECTORS = Cues(2 * ~HAS_CUE, np.ones((2, 2))), Vectors(np.zeros((10, 2)), np.array([1.5, 0.5]))
MODEL = sz.News(
    subtopics=True,
    max_length=4,
    story_length=dist.Uniform(1.5, 5.0),
    length_shape=dist.LogNormal(0.7, 0.7),
    story_concentration=dist.LogNormal(1.2, 0.5),
    category_concentration=dist.Gamma(8.0, 1.0),
    passage_concentration=dist.LogNormal(0.7, 0.6),
    passage_stickiness=dist.Beta(3.0, 3.0),
)
PRIORS = MODEL._resolve(None).priors
PROBLEM = MODEL._problem(TEXT.data)
vars(PROBLEM)["signals"] = SimpleNamespace(cues=lambda _: CUES, vectors=lambda _: VECTORS)


def forward_sample(key, given=None):
    program = handlers.seed(handlers.condition(MODEL._program, given or {}), key)
    trace = handlers.trace(program).get_trace(GivenStories(PROBLEM, observed=False))
    return {name: site["value"] for name, site in trace.items()}


def corpus_of(words, cues, vectors):
    corpus, slots = lay_out(words, TEXT.sentence, TEXT.lengths, 3, 4, None, GRAINS)
    said = np.full(HAS_CUE.shape, 2)
    said[HAS_CUE] = cues
    return with_signals(corpus, slots, CUES._replace(word=said), VECTORS._replace(point=vectors)), slots


def state_of(sites, corpus, slots):
    boundary, passage = (
        jnp.ones(len(corpus.units.real), bool).at[slots].set(sites[x] > 0) for x in ("boundary", "passage")
    )
    sentence = jnp.zeros(len(boundary), int).at[slots].set(jnp.arange(len(slots)))[corpus.tokens.unit]
    first = jax.lax.cummax(jnp.where(sites["boundary"], jnp.arange(len(slots)), 0))
    background = jnp.pad(sites["log_background"], (0, 1), constant_values=-1e20)
    return State(
        scalars={name: sites[name] for name in PRIORS},
        log_background=background,
        log_base=background[None],
        category=0 * boundary,
        boundary=boundary,
        passage=passage,
        log_subject=sites["log_base"][jnp.asarray(TEXT.transcript)[sentence], corpus.tokens.word],
        log_story=sites["log_story"][first[sentence], corpus.tokens.word],
    )


def statistics(sites, state, corpus, slots):
    boundary, passage, words, real = state.boundary[slots], state.passage[slots], sites["words"], corpus.tokens.real
    found = {name: jnp.log(x) for name, x in state.scalars.items()}
    found |= {f"{name} squared": x**2 for name, x in found.items()}

    def alike(opens):
        own = jnp.cumsum(opens)[TEXT.sentence]
        return ((words == words[:, None]) & (own == own[:, None])).sum()

    return found | {
        "stories": boundary.sum(),
        "passages": passage.sum(),
        "first gap": boundary[1],
        "last gap": passage[4] & ~boundary[4],
        "words alike in a story": alike(boundary),
        "words alike in a passage": alike(passage),
        "subjects of the words": jnp.exp(state.log_subject).sum(where=real),
        "stories of the words": jnp.exp(state.log_story).sum(where=real),
        "spread of the background": jnp.exp(2 * state.log_background).sum(),
        "steps within stories": ((jnp.diff(sites["vectors"], axis=0) ** 2).sum(1) * ~boundary[1:]).sum(),
        "cues alike": (
            (sites["cues"] == sites["cues"][:, None]) & (lambda x: x == x[:, None])(boundary[HAS_CUE.nonzero()[0]])
        ).sum(),
    }


def faults(chains=32, sweeps=300):
    kernel, slots = Subtopics(FreshStories(1, 4)), corpus_of(TEXT.words, 0, VECTORS.point)[1]

    def corpora(sites):
        each = zip(*(np.asarray(sites[name]) for name in ("words", "cues", "vectors")), strict=True)
        return jax.tree.map(lambda *x: np.stack(x), *(corpus_of(*own)[0] for own in each))

    @jax.jit
    @jax.vmap
    def alternate(key, sites, corpus):
        k_sweep, k_data = jax.random.split(key)
        start = state_of(sites, corpus, slots)
        state = jax.lax.scan(
            lambda x, key: (kernel.step(key, x, corpus, Hyper(PRIORS))[0], None),
            start,
            jax.random.split(key_of(jax.random.key_data(k_sweep)), 2),
        )[0]
        held = state.scalars | {"log_background": state.log_background[:3]}
        held |= {name: getattr(state, name)[slots].astype(int) for name in ("boundary", "passage")}
        return forward_sample(k_data, held), statistics(sites, state, corpus, slots)

    k_direct, k_chain = jax.random.split(jax.random.key(0))
    joint, found = jax.jit(jax.vmap(forward_sample))(jax.random.split(k_direct, 16 * sweeps + chains)), []
    sites, joint = jax.tree.map(lambda x: x[:chains], joint), jax.tree.map(lambda x: x[chains:], joint)
    for keys in jax.random.split(k_chain, (sweeps, chains)):
        sites, values = alternate(keys, sites, corpora(sites))
        found.append(jax.device_get(values))
    direct = jax.jit(jax.vmap(lambda x, corpus: statistics(x, state_of(x, corpus, slots), corpus, slots)))(
        joint, corpora(joint)
    )
    return geweke_faults(direct, jax.tree.map(lambda *x: np.stack(x, axis=1), *found))


@pytest.mark.parametrize(
    "sweeps",
    [pytest.param(300, marks=[pytest.mark.slow, pytest.mark.proof]), pytest.param(3000, marks=pytest.mark.slow)],
)
def test_a_sweep_keeps_the_joint(sweeps):
    assert faults(sweeps=sweeps) == []


def test_spans_of_only_some_tokens_score_as_if_the_others_were_never_said():
    """The data above has too few echoes for Geweke's test to see this."""
    rng = np.random.default_rng(0)
    words, sentence, kept = rng.integers(3, size=60), np.arange(60) // 6, rng.random(60) < 0.6
    whole, fewer = (lay_out(words[i], sentence[i], np.array([10]), 3, 4, None, GRAINS)[0] for i in (slice(None), kept))
    flags = np.pad(kept[np.argsort(words, stable=True)], (0, len(whole.tokens.real) - 60))
    scores = jax.jit(lambda corpus: score_spans(corpus, jnp.log(corpus.tokens.word[:, None] / 6 + 1 / 6), 2.0, 4)[0])
    np.testing.assert_allclose(scores(only(whole, jnp.asarray(flags))), scores(fewer), atol=1e-4)
    assert not np.allclose(scores(whole), scores(fewer), atol=0.1)
