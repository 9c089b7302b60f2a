"""Every kernel lowers for CUDA as an accelerator would run it, with no call back to the host and no serial scatter."""

import re
from functools import partial

import jax
import numpy as np
import numpyro.distributions as dist
import pandas as pd
import pytest
from serial import serial_scatters

import stickzoo as sz
from stickzoo.inference import Runner
from stickzoo.inference.driver import runner
from stickzoo.inference.driver.runner import CHUNK
from stickzoo.inference.engines.chapters import lattice
from stickzoo.inference.engines.hierarchical import Gibbs, predict
from stickzoo.inference.primitives import devices

STEP = np.arange(1200)
RNG = np.random.default_rng(0)
TEXT = sz.Grouped.from_arrays(RNG.integers(9, size=1200), [STEP // 300, STEP // 10])
DOCUMENTS = sz.Grouped.from_arrays(TEXT.values, [STEP // 300])
TRACES = sz.Grouped.from_arrays(RNG.normal(size=(1200, 2)), [STEP // 600, STEP // 300])
COUNTS = sz.Grouped.from_counts(RNG.integers(3, size=(12, 4)), {"epoch": STEP[:12] // 6})
TABLE = pd.DataFrame({"x": RNG.normal(size=1200), "n": RNG.poisson(3, 1200), "kind": RNG.choice(list("abc"), 1200)})
MIXED = sz.Mixed({"n": sz.NegativeBinomial()}, numbers=sz.StudentT())
GIBBS = {"warmup": 0, "init": "all"}
CASES = {
    "gmm": (sz.GMM(3, components=sz.NonconjugateGaussian()), TRACES, GIBBS),
    "gmm by em": (sz.GMM(3), TRACES, {"method": "em", "init": "all"}),
    "dpmm": (sz.DPMM(3, weights=sz.PitmanYor()), TRACES, GIBBS),
    "hdphmm": (sz.HDPHMM(3, components=sz.Autoregressive()), TRACES, GIBBS),
    "hdphmm by em": (sz.HDPHMM(3), TRACES, {"method": "em", "init": "all"}),
    "mixed": (sz.DPMM(3, components=MIXED), TABLE, GIBBS),
    "mixed by em": (
        sz.GMM(3, components=MIXED.replace(columns=None, numbers=sz.StudentT(spread=1))),
        TABLE,
        {"method": "em", "init": "all"},
    ),
    "custom": (sz.GMM(3, components=sz.Custom({"loc": dist.Normal(0, 1)}, dist.Laplace)), TABLE[["x"]], GIBBS),
    "lda": (sz.LDA(3), DOCUMENTS, GIBBS),
    "hdp": (sz.HDP(3), DOCUMENTS, GIBBS),
    "hdp by cvb": (sz.HDP(3), DOCUMENTS, {"method": "cvb", "init": "all"}),
    "ndp": (sz.NDP(3), TRACES, GIBBS),
    "mlchdp": (sz.MLCHDP(3), TRACES, GIBBS),
    "ladp": (sz.LaDP(3), DOCUMENTS, GIBBS),
    "tsm": (sz.TSM(3), TEXT, GIBBS),
    "stm": (sz.STM(3), TEXT, GIBBS),
    "once": (sz.from_dos("C-F;G-NP-S;N", mask="once", max_clusters=3), DOCUMENTS, GIBBS),
    "news": (sz.News(2), TEXT, {"warmup": 0}),
    "recurring": (sz.News(2, recurring=True), TEXT, {"warmup": 0}),
    "subtopics": (sz.News(subtopics=True), TEXT, {"warmup": 0}),
    "gi-bgs": (sz.News(2, components=sz.Fixed(np.eye(9))), TEXT, {}),
    "tmm": (sz.TMM(2), COUNTS, {}),
    "tmm by gibbs": (sz.TMM(2), COUNTS, {"method": "gibbs"}),
    "plsa": (sz.PLSA(2), COUNTS, {}),
}


@pytest.mark.lowering
def test_the_sums_over_segmentations_lower_for_cuda():
    state, table = np.zeros((2, 4), np.float32), np.zeros((8, 2, 4), np.float32)

    def both(state, table):
        _, (_, origins) = lattice._forward.__wrapped__(state, table, table, state[:, :2])
        return lattice._backward.__wrapped__(state, origins)

    text = jax.export.export(jax.jit(both), platforms=["cuda"])(state, table).mlir_module()
    assert text.count("stablehlo.while") == 2
    assert not re.search("callback|scatter", text)


class Reached(Exception):
    pass


@pytest.mark.lowering
@pytest.mark.filterwarnings("ignore::stickzoo.Notice")
@pytest.mark.parametrize("name", CASES)
def test_it_lowers_for_cuda(name, monkeypatch):
    """The fit runs as far as its own kernel."""
    model, data, options = CASES[name]
    wanted = {"gibbs": "Sampling"}.get(options.get("method", "gibbs" if "warmup" in options else "em"))

    def chunks(self, now, first, sweeps, stage, *_):
        if wanted in (None, stage):
            raise Reached(self, now.states[0])
        return original(self, now, first, sweeps, stage, *_)

    original = Runner.chunks
    monkeypatch.setattr(Runner, "chunks", chunks)
    with pytest.raises(Reached) as caught:
        model.fit(data, progress=False, **options)
    own, state = caught.value.args
    monkeypatch.setattr(devices, "on_accelerator", lambda: True)
    batch = jax.jit(lambda *given: runner._batch.__wrapped__(own.kernel, np.zeros((2, CHUNK, 2), np.uint32), *given, 1))
    text = jax.export.export(batch, platforms=["cuda"])([state, state], own.data, own.hyper).mlir_module()
    assert "stablehlo.while" in text
    assert not re.search("callback|infeed|outfeed", text)
    allowed = TRACES.values.shape[1] if name == "gmm" else 1  # NumPyro's LKJ prior adds to a diagonal entry by entry
    assert serial_scatters(batch, [state, state], own.data, own.hyper, allowed=allowed) == []
    if isinstance(own.kernel, Gibbs):  # the labels' probabilities are a gradient, whose scatters no source line shows
        smoothed = partial(predict.smoothed.__wrapped__, own.kernel.mixture)
        assert serial_scatters(smoothed, own.data, state.parameters) == []
