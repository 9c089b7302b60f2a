"""Geweke (2004): a whole sweep, alternated with new words from the program, must keep the program's joint."""

import jax
import jax.numpy as jnp
import numpy as np
import numpyro.distributions as dist
import pytest
from proof import GRAINS, corpus_of, forward_sample, geweke_faults, state_of, tiny

import stickzoo as sz
from stickzoo.data import Transcripts
from stickzoo.inference.engines.stories import mask
from stickzoo.inference.engines.stories.fresh import FreshStories
from stickzoo.inference.engines.stories.recurring import RecurringStories
from stickzoo.inference.engines.stories.state import Hyper
from stickzoo.inference.primitives.keys import key_of
from stickzoo.inference.primitives.spans.corpus import lay_out

# Only the sizes matter: transcripts of 5, 3 and 2 sentences, one of them without words.
DATA = tiny([[0, 0], [0], [0, 0], [], [0, 0]], [[0], [0, 0], [0, 0]], [[0, 0], [0]])
TEXT = Transcripts(DATA)
LEARNT = {
    "story_concentration": dist.LogNormal(0.7, 0.7),
    "category_concentration": dist.Gamma(6.0, 1.0),
    "share_concentration": dist.LogNormal(0.3, 0.6),
}
LENGTHS = {"story_length": dist.Uniform(1.2, 4.0), "length_shape": dist.LogNormal(0.7, 0.7)}
NEW = sz.News(3, max_length=3, **LEARNT, **LENGTHS)
RECURRING = sz.News(
    2, recurring=True, max_clusters=3, max_length=3, weights=sz.DP(dist.Gamma(6.0, 2.0)), **LEARNT, **LENGTHS
)
PITMAN_YOR = RECURRING.replace(weights=sz.PitmanYor(dist.Gamma(8.0, 3.0), dist.Beta(3.0, 6.0)))
SEEDED = NEW.replace(seeds={0: ["0"], 2: ["1", "2"]}, seed_strength=3.0)
# One category and short stories, so that the mask is often nearly used up.
STICKY = sz.News(
    recurring=True,
    max_clusters=4,
    max_length=4,
    stickiness=dist.Beta(2.0, 4.0),
    weights=sz.DP(dist.Gamma(8.0, 3.0)),
    story_concentration=2.0,
    category_concentration=dist.Gamma(6.0, 1.0),
)


def statistics(model, sites):
    words, category, boundary = sites["words"], sites["category"], sites["boundary"] > 0
    learnt = [name for name, prior in model._resolve(None).priors.items() if isinstance(prior, dist.Distribution)]
    found = {name: jnp.log(sites[name]).sum() for name in learnt}
    found |= {f"{name} squared": (jnp.log(sites[name]) ** 2).sum() for name in learnt}
    base, background = jnp.exp(sites["log_base"]), jnp.exp(sites["log_background"])
    story = (category * 9 + sites["story"] if model.recurring else jnp.cumsum(boundary))[TEXT.sentence]
    found |= {
        "stories": boundary.sum(),
        "stories of one sentence": (boundary[1:] & boundary[:-1]).sum(),
        "first gap": boundary[1],
        "last gap": boundary[4],
        "words alike in a story": ((words == words[:, None]) & (story == story[:, None])).sum(),
        "base of the words": base[category[TEXT.sentence], words].mean(),
        "spread of the background": (background**2).sum(),
        "spread of the bases": ((base - background) ** 2).sum(),
        "bases by concentration": ((base - background) ** 2).sum() * sites["category_concentration"],
    }
    if "story_length" in learnt:
        found["stories by length"] = (boundary.sum() - 6) * (sites["story_length"] - 2.6)
    if model.categories > 1:
        found |= {"first category": (category == 0).sum(), "changepoints": (jnp.diff(category[:5]) > 0).sum()}
        found["share by length"] = ((category == 0).sum() - 4) * jnp.log(sites["share_concentration"][0])
    if model.recurring:
        weights = jnp.exp(sites["log_weights"])
        found |= {
            "spread of the weights": (weights**2).sum(),
            "weight of the first story": weights[category[0], sites["story"][0]],
            "weight of the last story": weights[category[4], sites["story"][4]],
            "first stick": weights[:, 0].sum(),
            "shared openings": story[0] == story[7],
        }
    return found


def faults(model, step=None, chains=32, sweeps=300, laid_out=None):
    if model.recurring:
        kernel = RecurringStories(model.max_clusters, model.max_length, 5, 8, cuts=4)
    else:
        kernel = FreshStories(model.categories, model.max_length)
    step, hyper = step or kernel.step, Hyper(model._resolve(None).priors)
    (like, slots), seeds = corpus_of(model, DATA), model._problem(TEXT.data).target.corpus.seeds
    seeds = None if seeds is None else seeds[:, : len(like.is_word)]
    k_direct, k_start, k_chain = jax.random.split(jax.random.key(0), 3)
    joint = jax.jit(jax.vmap(lambda key: forward_sample(model, DATA, key)))

    @jax.jit
    @jax.vmap
    def alternate(key, sites, corpus):
        k_sweep, k_words = jax.random.split(key)
        start = state_of(model, sites, like, slots)
        state, _ = jax.lax.scan(
            lambda state, key: step(key, state, corpus, hyper),
            start,
            jax.random.split(key_of(jax.random.key_data(k_sweep)), 6 if model.recurring else 2),
        )
        drawn = state.scalars | state._asdict()
        drawn |= {name: drawn[name][..., :3] for name in ("log_background", "log_base")}
        drawn |= {name: drawn[name][slots].astype(int) for name in ("category", "boundary", "story") if name in sites}
        drawn["category_lengths"] = jnp.zeros((3, model.categories), int).at[TEXT.transcript, drawn["category"]].add(1)
        drawn = {name: drawn[name] for name in sites if name != "words"}
        return forward_sample(model, DATA, k_words, drawn), statistics(model, drawn | {"words": sites["words"]})

    sizes = TEXT.sentence, TEXT.lengths, 3, model.max_length, None, GRAINS
    laid_out = laid_out or (lambda words: lay_out(words, *sizes)[0]._replace(seeds=seeds))
    sites, found = jax.tree.map(lambda x: x[:chains], joint(jax.random.split(k_start, 20_000))), []
    for keys in jax.random.split(k_chain, (sweeps, chains)):
        corpora = list(map(laid_out, np.asarray(sites["words"])))
        sites, values = alternate(keys, sites, jax.tree.map(lambda *x: np.stack(x), *corpora))
        found.append(jax.device_get(values))
    direct = jax.jit(jax.vmap(lambda sites: statistics(model, sites)))(joint(jax.random.split(k_direct, 20_000)))
    return geweke_faults(direct, jax.tree.map(lambda *x: np.stack(x, axis=1), *found))


@pytest.mark.parametrize(
    "model", [NEW, pytest.param(RECURRING, marks=[pytest.mark.slow, pytest.mark.proof])], ids=["new", "recurring"]
)
def test_a_sweep_keeps_the_joint(model):
    assert faults(model) == []


@pytest.mark.slow
@pytest.mark.parametrize(
    "model", [NEW, RECURRING, STICKY, PITMAN_YOR], ids=["new", "recurring", "sticky", "pitman-yor"]
)
def test_a_sweep_keeps_the_joint_over_long_chains(model):
    assert faults(model, sweeps=4000) == []


@pytest.mark.slow
def test_a_sweep_keeps_the_joint_with_seed_words():
    assert faults(SEEDED, sweeps=600) == []


def test_a_kernel_that_does_nothing_is_caught():
    found = faults(NEW, step=lambda key, state, data, hyper: (state, None), sweeps=50)
    assert any(fault.startswith("stories is stuck") for fault in found)


@pytest.mark.slow
@pytest.mark.proof
def test_forgetting_the_mask_in_the_weights_is_caught(monkeypatch):
    monkeypatch.setattr(mask, "log_untold", lambda own, never_told, starts: jnp.zeros_like(own))
    assert any("weight" in fault and "biased" in fault for fault in faults(STICKY))
