"""Checks that need several devices, which JAX fixes as it starts. `test_devices.py` runs them in new processes.

python tests/on_devices.py CHECK [CASE] [PORT RANK]

Several checks, and their cases, may be joined by "+", which saves starting and compiling for each.
"""

import os
import sys
import traceback
import warnings

import jax
from planted import CATEGORIES, assert_recovered, bulletins

from stickzoo.inference.driver.sharding import ShardedKernel
from stickzoo.inference.engines.hierarchical import Gibbs
from stickzoo.inference.engines.hierarchical.sharding import shards_of
from stickzoo.inference.engines.stories.fresh import FreshStories
from stickzoo.inference.engines.stories.sharding import transcript_shards

if len(sys.argv) > 3:
    address = f"127.0.0.1:{sys.argv[3]}"
    jax.distributed.initialize(
        address, 2, int(sys.argv[4]), coordinator_bind_address=address, cluster_detection_method="deactivate"
    )

import numpy as np
import numpyro.distributions as dist
import pandas as pd
import pytest
from planted_epochs import grouped, stream
from planted_talk import episodes
from scipy.stats import ttest_ind
from zoo_geweke import ALPHA, DIAGONAL, DIRICHLET, DP, FULL, STAY, WORDS, faults
from zoo_proof import GAPS, INNER, reals, words

import stickzoo as sz
from stickzoo.inference import Mesh
from stickzoo.inference.driver import runner
from stickzoo.inference.driver.sharding import OnMesh
from stickzoo.inference.engines.chapters import lattice
from stickzoo.inference.engines.epochs import layout
from stickzoo.inference.engines.stories import Text

STEP = np.arange(800)
STATE = STEP // 25 % 3
TRACE = np.random.default_rng(0).normal(size=(800, 2)) + 4 * np.eye(3, 2)[STATE] + 50
SENTENCES = sz.Grouped.from_arrays(
    np.arange(12) % 3, [[0] * 5 + [1, 1, 2, 2, 3, 3, 3], [0, 0, 1, 2, 2, 3, 4, 5, 5, 6, 7, 7]]
)
BAGS = sz.Grouped.from_counts([[1, 1, 0], [0, 0, 3], [0, 0, 0], [1, 0, 0], [0, 2, 0]])
CASES = {
    "hdp": (sz.HDP(3, weights=DP, group_concentration=ALPHA, components=WORDS), words(INNER)),
    "gmm": (sz.GMM(3, weights=DIRICHLET, components=FULL), reals(values=GAPS)),
    "dpmm": (sz.DPMM(4, weights=DP, components=sz.Multinomial(WORDS.concentration)), BAGS),
    "hdphmm": (sz.HDPHMM(3, weights=DP, group_concentration=ALPHA, stickiness=STAY, components=DIAGONAL), reals(INNER)),
    "ndp": (sz.NDP({1: 3, 2: 2}, weights=DP, components=DIAGONAL), reals(INNER)),
    "ladp": (
        sz.LaDP({1: 3, 2: 2}, weights=DP, group_concentration=ALPHA, stickiness=STAY, components=WORDS),
        words(INNER),
    ),
    "tsm": (sz.TSM(3, segment_length=2.5, weights=DIRICHLET, group_concentration=ALPHA, components=WORDS), SENTENCES),
    "stm": (
        sz.STM(
            3,
            distributions=2,
            weights=DP,
            group_concentration=ALPHA,
            sentence_concentration=DP.concentration,
            components=WORDS,
        ),
        SENTENCES,
    ),
    "owned": (sz.from_dos("C-G;G-NP;N", max_clusters=3, weights=DP, components=WORDS), words(INNER)),
}


def geweke(case):
    """Each sweep runs on the mesh. Every process draws the same new data, and its devices take their parts."""
    if case == "news":
        return geweke_of_news()
    model, given = CASES[case]
    mixture, like = model._problem(given).fitted
    own, parts = shards_of(mixture, like, jax.device_count(), list)
    kernel = OnMesh(Gibbs(own), ShardedKernel(jax.devices(), parts).mesh)

    def step(key, state, data, hyper):
        values = parts.data.values
        if getattr(values, "point", None) is not None:
            first = np.searchsorted(like_points, parts.places[0][:, 0])[:, None] + np.arange(values.word.shape[1])
            values = values._replace(
                word=jax.numpy.where(values.word < 3, data.values.word.at[first].get(mode="clip"), 3)
            )
        elif hasattr(values, "joint"):
            values = values._replace(joint=data.values.joint[parts.places[0]])
        else:
            values = jax.tree.map(lambda x: x[parts.places[0]], data.values)
        state, info = kernel.step(key, parts.cut(state), parts.data._replace(values=values), hyper)
        return jax.lax.with_sharding_constraint(parts.joined(state), jax.NamedSharding(kernel.mesh, jax.P())), info

    like_points = np.asarray(getattr(like.values, "point", None))
    assert faults(model, given, step, chains=16, sweeps=600) == []


def geweke_of_news():
    """One transcript on each of three devices."""
    sys.path.insert(0, f"{sys.path[0]}/inference")
    from proof import corpus_of
    from test_geweke import DATA, NEW, TEXT
    from test_geweke import faults as news_faults

    def parts(words):
        text = Text(words, TEXT.sentence, TEXT.lengths, len(TEXT.vocabulary))
        return transcript_shards(*corpus_of(NEW, DATA), text, 3, 3, lambda sizes: [sizes[0], 64][: len(sizes)])

    like = parts(TEXT.words)
    kernel = OnMesh(FreshStories(3, 3), ShardedKernel(jax.devices()[:3], like).mesh)

    def step(key, state, data, hyper):
        return like.joined(kernel.step(key, like.cut(state), data, hyper)[0]), None

    assert news_faults(NEW, step, laid_out=lambda words: parts(words).data) == []


def em(case):
    """With two processes, each holds half of the sequences."""
    stated = sz.Gaussian(spread=0.1)  # a learnt prior would be the first process's
    model = {"gmm": sz.GMM(3), "hdphmm": sz.HDPHMM(3)}[case].replace(components=stated)
    own = STEP * jax.process_count() // 800 == jax.process_index()
    options = {"method": "em", "steps": 150, "tol": 0, "progress": False}
    alone = model.fit(sz.Grouped.from_arrays(TRACE, [STEP // 100]), init=STATE, **options)
    spread = model.fit(
        sz.Grouped.from_arrays(TRACE[own], [STEP[own] // 100]), init=STATE[own], devices="all", **options
    )
    order = [np.argsort(fit.components().means @ [1, 2]) for fit in (alone, spread)]
    for name in ("means", "covariances"):
        ours, theirs = (getattr(fit.components(), name)[i] for fit, i in zip((alone, spread), order, strict=True))
        np.testing.assert_allclose(ours, theirs, atol=2e-3)
    np.testing.assert_allclose(*(fit.summary().table["last"]["objective"] for fit in (alone, spread)), rtol=1e-4)


def cvb(case):
    """Documents of uneven lengths, with the hyperparameters learnt."""
    rng = np.random.default_rng(0)
    shares, topics = rng.dirichlet(np.full(3, 0.3), 41), rng.dirichlet(np.full(60, 0.1), 3)
    counts = rng.multinomial(rng.integers(1, 200, 41), shares @ topics)
    model = {"lda": sz.LDA(3), "hdp": sz.HDP(6)}[case]
    alone, spread = (
        model.fit(counts, method="cvb", init="all", steps=30, tol=0, devices=x, progress=False) for x in (1, "all")
    )
    assert not np.array_equal(alone.topics(), spread.topics())  # the sums came in another order
    np.testing.assert_allclose(alone.topics(), spread.topics(), atol=1e-4)
    np.testing.assert_allclose(alone.probabilities(), spread.probabilities(), atol=1e-3)
    # A hyperparameter is the best of a grid, whose neighbours float32 cannot rank where the objective is flat.
    np.testing.assert_allclose(*(x.summary().table["last"] for x in (alone, spread)), rtol=0.02)


def fit(case):
    """A whole Gibbs fit finds what was planted, and every process numbers the clusters alike."""
    rank, count = jax.process_index(), jax.process_count()
    if case == "news":
        truth = bulletins(8)
        truth = truth[truth.groupby("transcript").ngroup() % count == rank].reset_index(drop=True)
        return assert_recovered(sz.News(CATEGORIES).fit(truth, devices="all", progress=False).labels(), truth)
    own = STEP // 100 % count == rank
    if case == "hdphmm":
        trace = sz.Grouped.from_arrays(TRACE[own] + 4 * np.eye(3, 2)[STATE[own]], [STEP[own] // 100])
        return assert_alike(STATE[own], sz.HDPHMM(6).fit(trace, devices="all", draws=40, progress=False))
    topic = STATE if rank else np.minimum(STEP // 20 % 5, 2)  # the largest cluster differs between processes
    texts = [" ".join(f"{'abc'[k] * 3}{letter}" for letter in "wxyz" * 3) for k in topic[own]]
    texts[0] += ["", " aardvark"][rank] + " zebra"
    found = sz.HDP(6).fit(texts, devices="all", draws=40, progress=False)
    assert len(found.data.vocabulary) == 12 + count
    return assert_alike(topic[own], found)


def family(case):
    """The posterior means over all devices are those on one, within their Monte Carlo errors."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"x": TRACE[:, 0] + 20 * STATE, "y": np.where(STEP % 9, TRACE[:, 1], np.nan)})
    components = sz.Custom({"loc": dist.Normal(50, 30).expand([2])}, dist.Laplace)
    if case == "mixed":
        table = table.assign(n=rng.negative_binomial(3, 0.3 / (1 + STATE)), kind=rng.choice(list("ab"), 800))
        components = sz.Mixed({"n": sz.NegativeBinomial()}, numbers=sz.StudentT(dist.Gamma(2, 0.5)))
    model = sz.GMM(3, components=components)
    alone, spread = (model.fit(table, devices=x, draws=400, progress=False) for x in (None, "all"))
    assert_alike(STATE, spread)
    ours, theirs = (fit.summary().table.dropna() for fit in (alone, spread))
    error = sum(((x["95%"] - x["5%"]) / 3.3) ** 2 / x["ess"] for x in (ours, theirs)) ** 0.5
    assert not ((ours["mean"] - theirs["mean"]).abs() > 4.5 * error).any(), (ours, theirs)


def named_device(case):
    """Every chunk of sweeps, in every thread, leaves its state on the one device that was named."""
    last, places, chunk = jax.devices()[-1], set(), runner._chunk

    def watched(*arguments):
        state, info = chunk(*arguments)
        places.update(*(leaf.devices() for leaf in jax.tree.leaves(state)))
        return state, info

    watched.prepare, runner._chunk = chunk.prepare, watched
    model, data = (sz.News(), bulletins(1)) if case == "news" else (sz.GMM(2), TRACE[:50])
    model.fit(data, devices=[last], chains=2, warmup=5, draws=5, progress=False)
    assert places == {last}


def watched_chunks():
    """A list that gets, for each sharded call, how many instances each of this process's devices holds."""
    held, chunk = [], runner._chunk

    def watched(kernel, words, state, data, *rest):
        if isinstance(kernel, OnMesh):
            held.append([float(np.sum(part.data)) for part in data.chunks.copies.addressable_shards])
        return chunk(kernel, words, state, data, *rest)

    watched.prepare, runner._chunk = chunk.prepare, watched
    return held


def epochs_em(case):
    """With two processes, one holds a third of the instances, and the other alone has a feature."""
    model = {"tmm": sz.TMM, "mm": sz.MM, "plsa": sz.PLSA}[case](4, weights=sz.Dirichlet(2), smoothing=0.1)
    counts, epoch, label = stream()
    counts[STEP % 3 > 0, 0] = 0
    own = (STEP % 3 == 0) * (jax.process_count() - 1) == jax.process_index()
    options = {"steps": 20, "tol": 0, "restarts": 1, "progress": False}  # rounding would pick among restarts that tie
    if jax.process_count() > 1:  # or the starts would be of the first one's instances
        rng = np.random.default_rng(0)
        options["init"] = {"weights": np.full((4, 4), 0.25), "topics": rng.dirichlet(np.ones(30), (4, 4))}
    held = watched_chunks()
    alone = model.fit(grouped(counts, epoch), **options)._draws
    spread = model.fit(grouped(counts[own], epoch[own]), devices="all", **options)._draws
    np.testing.assert_allclose(spread.traces["objective"], alone.traces["objective"], rtol=1e-5)
    np.testing.assert_allclose(*(np.exp(x.thinned["log_topics"]) for x in (alone, spread)), atol=1e-4)
    assert sum(held[0]) == own.sum() + (case == "tmm") * (epoch[own] > 0).sum()
    assert min(held[0]) > max(held[0]) / 3

    found = model.fit(grouped(counts[own], epoch[own]), devices="all", progress=False)
    assert_numbered_alike(epoch[own], label[own], found)
    if jax.process_count() > 1:
        with pytest.raises(sz.InputError, match="only one process's instances"):
            found.extend(grouped(counts, epoch + 4))
        with pytest.raises(sz.InputError, match="same epochs"):
            model.fit(grouped(counts, epoch + jax.process_index()), devices="all")


def epochs_gibbs(case):
    """Labels of instances have the same random numbers on any devices, so a mixture's chain is that of one device."""
    priors = {"weights": sz.Dirichlet(ALPHA), "components": sz.Multinomial(WORDS.concentration)}
    model = sz.TMM(4, alpha=0.5, **priors)  # halves of counts add up without rounding
    counts, epoch, label = stream(words=6 if jax.process_count() == 1 else 40)
    options = {"warmup": 5, "draws": 10, "progress": False}
    if jax.process_count() > 1:
        own = (STEP % 3 == 0) == jax.process_index()
        found = model.fit(grouped(counts[own], epoch[own]), devices="all", **options)
        return assert_numbered_alike(epoch[own], label[own], found)
    alone, spread = (model.fit(grouped(counts, epoch), devices=x, init=label, **options)._draws for x in (None, "all"))
    for name, trace in alone.traces.items():
        np.testing.assert_allclose(spread.traces[name], trace, rtol=1e-3)
    return np.testing.assert_allclose(*(np.exp(x.state["log_topics"]) for x in (alone, spread)), atol=1e-3)


def plsa_gibbs(case):
    """The posterior on four devices is that on one, which is proven against the program."""
    layout._CELLS = 1  # so that each device gets a chunk
    model = sz.PLSA(2, by_epoch=True, weights=sz.Dirichlet(ALPHA), components=WORDS)
    data = grouped(np.tile([[3, 1, 0], [0, 1, 2]], (4, 1)), STEP[:8] // 4)
    held = watched_chunks()

    def statistics(devices):
        run = {"chains": 16, "warmup": 20, "draws": 600, "keep": 200, "restarts": 1, "progress": False}
        draws = model.fit(data, devices=devices, seed=int(devices is None), **run)._draws.thinned
        found = {name: np.log(draws[name]) for name in ("concentration", "component_concentration")}
        weights, topics = np.exp(draws["log_weights"]), np.exp(draws["log_topics"])
        found["imbalance of both epochs"] = (weights[..., 0] - 0.5).prod(-1)
        return found | {"balance": weights.prod(-1).sum(-1), "overlap": topics.prod(-2).sum((-1, -2))}

    alone, spread = statistics(None), statistics("all")
    assert held[-1] == [2, 2, 2, 2]
    for name in alone:
        ours, theirs = alone[name].mean(1), spread[name].mean(1)  # of chains, which are independent
        assert ttest_ind(ours, theirs).pvalue > 1e-4, name


def speech(case):
    """Each process has some of the episodes, and the second only one."""
    table = episodes(range(6), opening="now to")
    own = (table["transcript"] == "day5") * (jax.process_count() - 1) == jax.process_index()
    places, forward = set(), lattice._forward

    def watched(*arguments):
        found = forward(*arguments)
        places.update(found[0].devices())
        return found

    def on_every_device(call, *arguments, **options):
        places.clear()
        found = call(*arguments, devices="all", progress=False, **options)
        assert places == set(jax.local_devices())
        return found

    lattice._forward = watched
    fit = sz.teach if case == "show" else sz.Chapters().fit
    alone, spread = fit(table, progress=False), on_every_device(fit, table[own])
    if jax.process_count() == 1:
        np.testing.assert_equal(vars(spread._draws), vars(alone._draws))
    for name in alone._draws.means.keys() & {"boundary", "left_out", "untaught"}:
        np.testing.assert_allclose(spread._draws.means[name], alone._draws.means[name][:, own], atol=1e-3)
    if case == "show":
        pd.testing.assert_frame_equal(spread.cues(), alone.cues(), atol=1e-3)
    new = episodes(np.arange(6, 10) + 4 * jax.process_index())
    for model in (spread, None):
        pd.testing.assert_frame_equal(on_every_device(sz.segment, new, model=model), sz.segment(new, model=model))
    if jax.process_count() > 1:
        with pytest.raises(sz.InputError, match="give those to one process"):
            sz.Chapters().fit(sz.Grouped.from_texts(["a b", "c d"], [[0, 0]], language="none"), devices="all")


def assert_numbered_alike(epoch, planted, found):
    """In each epoch, most of a planted cluster has one label, which is the same on every process."""
    labels = found.labels()["label"].groupby([epoch, planted]).agg(lambda x: x.mode()[0])
    assert (labels.groupby(level=0).nunique() == 4).all(), labels
    assert all(theirs == labels.tolist() for theirs in Mesh(tuple(jax.devices())).gathered(labels.tolist()))


def assert_alike(planted, found):
    pairs = sorted(set(zip(planted.tolist(), found.labels()["label"].tolist(), strict=True)))
    assert len(pairs) == len({label for _, label in pairs}) == 3, pairs
    assert all(theirs == [*map(list, pairs)] for theirs in Mesh(tuple(jax.devices())).gathered([*map(list, pairs)]))


def main(checks):
    warnings.simplefilter("ignore", sz.Notice)
    try:
        for check, case in np.broadcast(*(x.split("+") for x in sys.argv[1:3])):
            checks[check](str(case))
    except BaseException:  # as pytest's failures are
        traceback.print_exc()
        os._exit(1)  # or JAX would wait minutes for the other process


if __name__ == "__main__":
    main(globals())
