"""Geweke (2004): a sweep, alternated with new data from a model's program, must keep that program's joint."""

import itertools

import jax
import jax.numpy as jnp
import numpy as np
import numpyro.distributions as dist
import pytest
from proof import forward_sample, geweke_faults
from zoo_proof import GAPS, INNER, OUTER, PRIOR, component_sites, data_of, parameters_of, reals, words

import stickzoo as sz
from stickzoo.inference import Gibbs, Regressions, Topics, named
from stickzoo.inference.zoo import gibbs, weights

DP, ALPHA, STAY = sz.DP(dist.Gamma(4.0, 3.0)), dist.Gamma(6.0, 2.0), dist.Beta(3.0, 3.0)
DIRICHLET, WORDS = sz.Dirichlet(dist.Gamma(5.0, 5.0)), sz.Categorical(dist.Gamma(5.0, 7.0))
FULL, DIAGONAL = sz.Gaussian(**PRIOR), sz.Gaussian("diagonal", **PRIOR)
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


def statistics(design, parameters, labels, data):
    mixture = design.fitted[0]
    learnt = [name for name, prior in design.priors.items() if isinstance(prior, dist.Distribution)]
    found = {name: jnp.log(parameters.scalars[name]) for name in learnt} | mixture.clusters_in_use(data, labels)
    found |= {f"{name} squared": found[name] ** 2 for name in learnt}
    for level, rows in mixture.rows(data).items():
        own, table = labels[level], parameters.weights[level]
        counts, chances = rows.counts(labels, None), jnp.exp(table.log_rows)
        here = {
            "neighbours alike": own[0] == own[1],
            "far apart alike": own[1] == own[design.units(level) - 1] if design.units(level) > 2 else own[0] != own[1],
            "weight of the labels": (counts * chances).sum(),
            "spread of a row": (chances[0] ** 2).sum(),
        }
        if table.order is not None:
            sticks = jnp.exp(table.log_rows if table.are_sticks else table.log_shared)
            here["first stick"] = jnp.take_along_axis(sticks, table.order, -1)[0, ..., 0].mean()  # no padding
            here["use of the first stick"] = jnp.take_along_axis(rows.pooled(counts), table.order, -1)[..., 0].sum()
            here["sticks of the labels"] = (rows.pooled(counts) * sticks).sum()
        for name in (name for name in learnt if name in [named(x, level) for x in ("stickiness", "duration")]):
            here["repeats by stickiness"] = (rows.repeats(labels).sum() - 4) * found[name]
        found |= {f"{name}, level {level + 1}": x for name, x in here.items()}

    components, atom = parameters.components, mixture.atom(data, labels)
    relative, log_scale = mixture.family.evidence(components, data.values, (mixture.atoms,)).whole()
    found["fit of the labels"] = relative[jnp.arange(len(atom)), atom].sum(where=data.observed)
    found["fit of the best"] = log_scale.sum(where=data.observed)
    own = jax.tree.map(lambda x: x[atom[-1 + design.units(0)]], components)
    if isinstance(components, Topics):
        return found | {"spread of a topic": jnp.exp(2 * own.log_topics).sum()}
    found |= {"mean": own.mean[0], "mean squared": jnp.log1p(own.mean**2).sum()}
    if not isinstance(components, Regressions):
        return found | {"variance": jnp.log(own.variance).sum()}
    found |= {
        "first root": jnp.log(own.root[0, 0]),
        "last root": jnp.log(own.root[1, 1]),
        "tilt": jnp.abs(own.root[1, 0]),
    }
    return found | ({"slopes squared": jnp.log1p(own.slopes**2).sum()} if own.slopes.size else {})


def faults(model, grouped, step=None, chains=32, sweeps=500):
    design = model._design(grouped)
    (mixture, like), steering = design.fitted, design.steering
    step = step or Gibbs(mixture).step

    def direct(key):
        sites, blank = forward_sample(model, grouped, key), mixture.blank(like, steering)
        labels = [own.at[: design.units(m)].set(sites.get(named("label", m), 0)) for m, own in enumerate(blank.labels)]
        state, data = (
            blank._replace(parameters=parameters_of(design, sites), labels=tuple(labels)),
            data_of(design, sites),
        )
        return (state, data), statistics(design, state.parameters, state.labels, data)

    def alternate(carry, key):
        k_sweep, k_data = jax.random.split(key)
        state, _ = step(k_sweep, *carry, steering)
        given = {named("label", m): own[: design.units(m)] for m, own in enumerate(state.labels)}
        sites = forward_sample(model, grouped, k_data, given | component_sites(state.parameters.components))
        return (state, data_of(design, sites)), statistics(design, state.parameters, state.labels, carry[1])

    k_direct, k_chain = jax.random.split(jax.random.key(0))
    starts, found = jax.jit(lambda keys: jax.lax.map(direct, keys))(jax.random.split(k_direct, 16 * sweeps + chains))
    run = jax.jit(lambda start, keys: jax.lax.scan(alternate, start, keys)[1])
    starts = jax.device_get(starts)
    chained = [
        run(jax.tree.map(lambda x, c=c: x[c], starts), keys)
        for c, keys in enumerate(jax.random.split(k_chain, (chains, sweeps)))
    ]
    return geweke_faults(
        {name: x[chains:] for name, x in found.items()}, jax.tree.map(lambda *x: np.stack(x), *chained)
    )


@pytest.mark.parametrize("name", CASES)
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
    kernel = Gibbs(model._design(grouped).fitted[0])

    def step(key, state, data, steering):
        k_gaps, k_move, k_parameters = jax.random.split(key, 3)
        completed = kernel.mixture.family.completed(k_gaps, state.parameters.components, data.values, state.labels[0])
        state = state._replace(completed=completed)
        state = state._replace(labels=(gibbs.split_or_merge(k_move, kernel.mixture, data, state),))
        return state._replace(parameters=kernel.redraw_parameters(k_parameters, state, data, steering)), None

    assert faults(model, grouped, step, sweeps=4000) == []


def test_a_kernel_that_does_nothing_is_caught():
    assert any(
        fault.startswith("clusters is stuck")
        for fault in faults(*CASES["lda"], lambda key, state, *_: (state, None), sweeps=50)
    )


def test_counting_sticky_draws_as_tables_is_caught(monkeypatch):
    honest = weights.Rows._tables
    monkeypatch.setattr(
        weights.Rows,
        "_tables",
        lambda self, key, counts, *rest: jnp.maximum(honest(self, key, counts, *rest), counts > 0),
    )
    assert any("biased" in fault for fault in faults(*MORE["hdphmm by duration"]))
