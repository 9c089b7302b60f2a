"""Given the parameters, the engine's labels have the posterior that the program gives by enumeration."""

import itertools
from dataclasses import replace

import jax
import numpy as np
import pytest
from numpyro.infer.util import log_density
from proof import forward_sample, frequency_faults
from scipy.special import betaln, gammaln, logsumexp
from zoo_proof import GAPS, PRIOR, parameters_of

import stickzoo as sz
from stickzoo.inference import Normals
from stickzoo.inference.engines.hierarchical import GroupKeys, named, predict
from stickzoo.inference.engines.hierarchical.arrays import labels_from
from stickzoo.inference.engines.hierarchical.no_revisits import retell

INNER, OUTER = np.array([0, 0, 1, 2, 2]), np.array([0, 0, 0, 1, 1])
WORDS = sz.Categorical(3.0)
GAUSSIAN, SOFT = sz.Gaussian(**PRIOR), {"weights": sz.DP(1.5), "group_concentration": 6.0}


def reals(*groups):
    return sz.Grouped.from_arrays(GAPS[[0, 2, 1, 3, 5]], groups)


def words(*groups):
    return sz.Grouped.from_arrays(np.array([0, 1, 2, 0, 1]), groups)


def string(dos, **settings):
    model = sz.from_dos(dos, clusters=2, max_clusters=2, stickiness=0.5, components=WORDS, **settings)
    soft = {
        m: sz.DP(1.5) if "NP" in part else sz.Dirichlet(4.0) for m, part in enumerate(dos.split(";")) if "P" in part
    }
    return model.replace(weights=soft, group_concentration=6.0), words(*[OUTER, INNER][: dos.count(";") - 1])


def ladp(variant):
    chains = {"stickiness": 0.5} if "B" in variant or "M" in variant else {}
    model = sz.LaDP(2, variant=variant, components=sz.Categorical(3.0), **SOFT, **chains)
    return model, sz.Grouped.from_arrays(np.array([0, 1, 2, 0, 1]), [OUTER])


CASES = {
    "hdphmm": (
        sz.HDPHMM(3, stickiness=0.4, components=sz.Autoregressive(**PRIOR, lag_shrinkage=9), **SOFT),
        reals(OUTER),
    ),
    "ndp": (sz.NDP(2, weights=sz.DP(1.5), components=GAUSSIAN), reals(INNER)),
    "mlchdp": (sz.MLCHDP(2, components=sz.Gaussian("diagonal", **PRIOR), **SOFT), reals(OUTER, INNER)),
    "ladp": ladp("BE-BE-CE"),
}
CASES["semi-markov"] = sz.HDPHMM(3, semi_markov=True, duration=2.5, components=WORDS, **SOFT), words(OUTER)
CASES["a mask's table"] = (
    sz.from_dos("C-F;F-P-S;N", dynamics="block", stickiness=0.4, mask=[[1, 1, 0], [1, 0, 1]], components=WORDS),
    words(OUTER),
)
VARIANTS = {f"{a}E-{b}E-CE": ladp(f"{a}E-{b}E-CE") for a, b in itertools.product("CGBM", repeat=2)}
VARIANTS |= {
    dos: string(dos, dynamics=dynamics)
    for dos, dynamics in {
        "C-C-C;C-F-P-S;C-P;P-S": "block",
        "C-F-G;C-G-P-S;G-P-S;N": "markov",
        "C-G-G;F-C-P;N;P": None,
    }.items()
}
ONCE = {
    "a chain": (string("C-F;F-P-S;N", mask="once")[0].replace(clusters=3), words(OUTER)),
    "under two levels": string("C-C-F;C-F-P-S;C-P;P-S", mask="once"),
}


def enumerated(model, grouped):
    """Parameters from the prior, every value of the labels by level, and its log joint density."""
    problem = model._problem(grouped)
    levels = problem.structure.clustered
    sites = jax.jit(lambda key: forward_sample(model, grouped, key))(jax.random.key(1))
    names, sizes = [named("label", m) for m in levels], [problem.structure.layers[m].size for m in levels]
    edges = np.cumsum([problem.units(m) for m in levels])
    states = np.array(list(itertools.product(*map(range, np.repeat(sizes, np.diff(edges, prepend=0))))))

    def joint(*labels):
        given = {k: x for k, x in sites.items() if k not in ("words", "values")} | dict(zip(names, labels, strict=True))
        trace = log_density(model.program, (grouped,), {}, given)[1]
        return sum(trace[k]["fn"].log_prob(trace[k]["value"]) for k in (*names, "words", "values") if k in trace)

    columns = dict(zip(levels, np.split(states, edges[:-1], axis=1), strict=True))
    return problem, sites, columns, np.asarray(jax.jit(jax.vmap(joint))(*columns.values()), float)


def joined(problem, labels):
    return np.concatenate([labels[m][..., : problem.units(m)] for m in problem.structure.clustered], axis=-1)


@pytest.mark.parametrize("name", [*CASES, *(pytest.param(name, marks=pytest.mark.slow) for name in VARIANTS)])
def test_evidence_marginals_draws_and_best_path(name):
    problem, sites, columns, exact = enumerated(*(CASES | VARIANTS)[name])
    (mixture, data), possible = problem.fitted, np.isfinite(exact)
    columns, exact = {m: own[possible] for m, own in columns.items()}, exact[possible]
    states = joined(problem, columns)
    chances = np.exp(exact - logsumexp(exact))

    @jax.jit
    def engine(keys):
        posterior = mixture.label_posterior(data, parameters_of(problem, sites))
        drawn, totals = jax.lax.map(lambda key: posterior.draw(posterior.quantiles(GroupKeys(key, data.nesting))), keys)
        best = None if problem.structure.is_semi_markov else posterior.draw(None)[0]
        return drawn, totals[0], posterior.expectations()[:2], best

    drawn, total, (terms, marginals), best = jax.device_get(engine(jax.random.split(jax.random.key(2), 32_000)))
    shift = problem.emission.log_jacobian(problem.view).sum()
    np.testing.assert_allclose([total + shift, terms.sum() + shift], logsumexp(exact), rtol=1e-5)

    for level, own in columns.items():
        below = problem.structure.layers[level].size
        for m in sorted(problem.structure.owner(level).clusters):
            own = own + below * columns[m][:, data.nesting.ancestor(level, m)[: own.shape[1]]]
            below *= problem.structure.layers[m].size
        expected = np.einsum("s,suk->uk", chances, own[..., None] == np.arange(marginals[level].shape[1]))
        np.testing.assert_allclose(marginals[level][: own.shape[1]], expected, atol=1e-5)

    assert frequency_faults(joined(problem, drawn).reshape(32, 1000, -1), states, chances) == []
    if len(problem.structure.stages()) == 1 and best is not None:
        assert exact[(states == joined(problem, best)).all(1)] == pytest.approx(exact.max(), abs=1e-5)


@pytest.mark.parametrize("name", ["a chain", pytest.param("under two levels", marks=pytest.mark.slow)])
def test_a_chain_that_never_returns(name):
    problem, sites, columns, exact = enumerated(*ONCE[name])
    (mixture, data), possible = problem.fitted, np.isfinite(exact)
    assert 0 < possible.mean() < 1

    @jax.jit
    def run(keys):
        posterior = mixture.label_posterior(data, parameters_of(problem, sites))
        start = labels_from(problem.target, {named("label", m): own[exact.argmax()] for m, own in columns.items()})
        return jax.lax.scan(
            lambda labels, key: (retell(GroupKeys(key, data.nesting), posterior, data, labels),) * 2, start, keys
        )[1]

    visited = [joined(problem, run(keys))[200:] for keys in jax.random.split(jax.random.key(3), (32, 3000))]
    chances = np.exp(exact - logsumexp(exact))[possible]
    assert frequency_faults(np.array(visited), joined(problem, columns)[possible], chances) == []


@pytest.mark.slow
def test_filtering_all_levels_as_one_chain_gives_each_points_density_given_its_past():
    model, grouped = VARIANTS["C-C-C;C-F-P-S;C-P;P-S"]
    problem, sites, *_ = enumerated(model, grouped)
    parameters = parameters_of(problem, sites)
    terms = predict.log_evidence(
        *replace(problem, structure=replace(problem.structure, joined=True)).fitted, parameters
    )
    shortened = (problem.lay_out(problem.view, np.arange(5) > i) for i in range(5))
    so_far = [predict.log_evidence(target.mixture, target.data, parameters).sum() for target in shortened]
    np.testing.assert_allclose(np.cumsum(terms[:5]), so_far, rtol=1e-5)


def test_odds_that_pass_float32_within_a_group_can_turn_back():
    model = sz.from_dos("C-C-F;F-F-P-S;F-P;N", clusters={1: 1, 2: 2}, components=sz.Gaussian("diagonal", **PRIOR))
    problem = model._problem(sz.Grouped.from_arrays([-9.0, -9, 9, 9, 9], [[0] * 5, [0] * 5]))
    mixture, data = problem.fitted
    parameters = mixture.blank(data, problem.target.hyper).parameters
    parameters = parameters._replace(components=Normals(np.array([[-9.0], [9.0]]), np.ones((2, 1))))
    total = np.log(0.5) - 2.5 * np.log(2 * np.pi) - 18**2
    assert predict.log_evidence(mixture, data, parameters).sum() == pytest.approx(total)
    assert predict.best_path(mixture, data, parameters)[1][0] == 1


@pytest.mark.parametrize("settings", [{"segments": [3, 2]}, pytest.param({"max_length": 2}, marks=pytest.mark.slow)])
def test_tsms_boundaries_given_its_labels(settings):
    """With the rates and the segments' weights summed out, the labels are Dirichlet-multinomial in each segment."""
    sentence, label = np.array([0, 0, 1, 2, 2, 3, 4, 5, 6, 6, 7]), np.array([0, 0, 0, 1, 1, 0, 1, 1, 0, 1, 0])
    document, shares = np.arange(8) // 5, np.array([[0.6, 0.4], [0.3, 0.7]])
    model = sz.TSM(
        2, segment_length=3, weights=sz.Dirichlet(1.0), group_concentration=2.0, components=WORDS, **settings
    )
    problem = model._problem(sz.Grouped.from_arrays(label, [document[sentence], sentence]))
    mixture, data = problem.fitted

    def log_joint(boundary):
        segment, cuts = np.cumsum(boundary) - 1, np.bincount(document, boundary)
        if np.bincount(segment).max() > settings.get("max_length", 5) or list(cuts) != settings.get(
            "segments", list(cuts)
        ):
            return -np.inf
        counts, pseudo = np.zeros((segment[-1] + 1, 2)), 2 * shares[document[boundary > 0]]
        np.add.at(counts, (segment[sentence], label), 1)
        words = (gammaln(pseudo + counts) - gammaln(pseudo)).sum() - gammaln(2 + counts.sum(1)).sum()
        return words + betaln(cuts, 2 + np.bincount(document) - cuts).sum()

    states = np.array([x for x in itertools.product([0, 1], repeat=8) if x[0] and x[5]])
    exact, blank = np.array(list(map(log_joint, states))), mixture.blank(data, problem.target.hyper).parameters
    weights, labels = blank.weights[0], labels_from(problem.target, {"label": label})
    weights = weights._replace(log_shared=weights.log_shared.at[:2, 0, 0].set(np.log(shares)))

    def redraw(boundary, key):
        own = weights._replace(boundary=boundary)
        drawn = mixture.rows(data)[0].redraw(GroupKeys(key, data.nesting), labels, own, blank.scalars, problem.priors)[
            0
        ]
        return drawn.boundary, drawn.boundary[:8].astype(int)

    run = jax.jit(lambda keys: jax.lax.scan(redraw, weights.boundary, keys)[1][20:])
    visited, possible = np.array(list(map(run, jax.random.split(jax.random.key(0), (32, 500))))), np.isfinite(exact)
    assert frequency_faults(visited, states[possible], np.exp(exact - logsumexp(exact))[possible]) == []
