"""Geweke (2004): a sweep, alternated with new data from a model's program, must keep that program's joint."""

import itertools

import jax
import jax.numpy as jnp
import numpy as np
import numpyro.distributions as dist
import pytest
from zoo_geweke import ALPHA, DIAGONAL, DIRICHLET, DP, FULL, STAY, WORDS, faults
from zoo_proof import GAPS, INNER, OUTER, PRIOR, reals, words

import stickzoo as sz
from stickzoo.inference.engines.hierarchical import Gibbs, gibbs, weights

SENTENCES = sz.Grouped.from_arrays(np.arange(10) % 3, [np.arange(10) // 7, [0, 0, 1, 2, 2, 3, 3, 4, 5, 5]])
BAGS = sz.Grouped.from_counts([[1, 1, 0], [0, 0, 3], [0, 0, 0], [1, 0, 0], [0, 2, 0]])


def ladp(variant):
    chains = {"stickiness": STAY} if "B" in variant or "M" in variant else {}
    model = sz.LaDP({1: 3, 2: 2}, variant=variant, weights=DP, group_concentration=ALPHA, components=WORDS, **chains)
    return model, words(OUTER)


CASES = {
    "gmm": (sz.GMM(3, weights=DIRICHLET, components=FULL), reals(values=GAPS)),
    "dpmm": (sz.DPMM(4, weights=DP, components=sz.Multinomial(WORDS.concentration)), BAGS),
    "hdphmm": (
        sz.HDPHMM(
            3,
            weights=DP,
            group_concentration=ALPHA,
            stickiness=STAY,
            components=sz.Autoregressive(**PRIOR, lag_shrinkage=9),
        ),
        reals(OUTER),
    ),
    "lda": (sz.LDA(3, weights=DIRICHLET, components=WORDS), words(INNER)),
    "hdp": (sz.HDP(3, weights=DP, group_concentration=ALPHA, components=WORDS), words(INNER)),
    "ndp": (sz.NDP({1: 3, 2: 2}, weights=DP, components=DIAGONAL), reals(INNER, values=GAPS)),
    "mlchdp": (
        sz.MLCHDP({1: 3, 2: 3, 3: 2}, weights=DP, group_concentration=ALPHA, components=DIAGONAL),
        reals(OUTER, INNER),
    ),
    "ladp": ladp("BE-BE-CE"),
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
}
MORE = {
    "dpmm of gaussians": (sz.DPMM(4, weights=DP, components=FULL), reals()),
    "hdphmm by duration": (
        sz.HDPHMM(3, weights=DP, group_concentration=ALPHA, duration=dist.Uniform(1.0, 5.0), components=WORDS),
        words(OUTER),
    ),
    "plain hdphmm": (
        sz.HDPHMM(3, weights=DP, group_concentration=ALPHA, stickiness=0, components=FULL),
        reals(values=GAPS),
    ),
    "autoregression with gaps": (CASES["hdphmm"][0], reals(values=GAPS)),
    "second order": (CASES["hdphmm"][0].replace(components=sz.Autoregressive(2, **PRIOR, lag_shrinkage=12)), reals()),
    "ndp of words": (sz.NDP({1: 2, 2: 3}, weights=DP, components=WORDS), words(INNER)),
    **{f"{a}E-{b}E-CE": ladp(f"{a}E-{b}E-CE") for a, b in itertools.product("CGBM", repeat=2)},
}


@pytest.mark.parametrize(
    "name",
    [pytest.param(x, marks=[pytest.mark.slow, pytest.mark.proof] * (x in ("mlchdp", "stm", "ladp"))) for x in CASES],
)
def test_a_sweep_keeps_the_joint(name):
    assert faults(*CASES[name]) == []


@pytest.mark.slow
@pytest.mark.parametrize("name", CASES | MORE)
def test_a_sweep_keeps_the_joint_over_long_chains(name):
    assert faults(*(CASES | MORE)[name], sweeps=4000) == []


@pytest.mark.slow
@pytest.mark.parametrize("name", ["gmm", "dpmm", "dpmm of gaussians"])
def test_splits_and_merges_alone_keep_the_joint(name):
    model, grouped = (CASES | MORE)[name]
    kernel = Gibbs(model._problem(grouped).fitted[0])

    def step(key, state, data, hyper):
        k_gaps, k_move, k_parameters = jax.random.split(key, 3)
        completed = kernel.mixture.family.completed(k_gaps, state.parameters.components, data.values, state.labels[0])
        state = state._replace(completed=completed)
        state = gibbs.split_or_merge(k_move, kernel.mixture, data, state)
        return state._replace(parameters=kernel.redraw_parameters(k_parameters, state, data, hyper)), None

    assert faults(model, grouped, step, sweeps=4000) == []


def test_a_kernel_that_does_nothing_is_caught():
    assert any(
        fault.startswith("clusters is stuck")
        for fault in faults(*CASES["lda"], lambda key, state, *_: (state, None), sweeps=50)
    )


@pytest.mark.slow
@pytest.mark.proof
def test_counting_sticky_draws_as_tables_is_caught(monkeypatch):
    honest = weights.Rows._tables
    monkeypatch.setattr(
        weights.Rows,
        "_tables",
        lambda self, keys, counts, *rest: jnp.maximum(honest(self, keys, counts, *rest), counts > 0),
    )
    assert any("biased" in fault for fault in faults(*MORE["hdphmm by duration"]))
