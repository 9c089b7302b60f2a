"""Given the parameters, the engine's labels have the posterior that the program gives by enumeration."""

import itertools

import jax
import numpy as np
import pytest
from numpyro.infer.util import log_density
from proof import forward_sample, frequency_faults
from scipy.special import logsumexp
from zoo_proof import GAPS, PRIOR, parameters_of

import stickzoo as sz
from stickzoo.inference import named

INNER, OUTER = np.array([0, 0, 1, 2, 2]), np.array([0, 0, 0, 1, 1])
GAUSSIAN, SOFT = sz.Gaussian(**PRIOR), {"weights": sz.DP(1.5), "group_concentration": 6.0}


def reals(*groups):
    return sz.Grouped.from_arrays(GAPS[[0, 2, 1, 3, 5]], groups)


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
VARIANTS = {f"{a}E-{b}E-CE": ladp(f"{a}E-{b}E-CE") for a, b in itertools.product("CGBM", repeat=2)}


@pytest.mark.parametrize("name", [*CASES, *(pytest.param(name, marks=pytest.mark.slow) for name in VARIANTS)])
def test_evidence_marginals_draws_and_best_path(name):
    model, grouped = (CASES | VARIANTS)[name]
    design = model._design(grouped)
    (mixture, data), levels = design.fitted, design.structure.clustered
    sites = jax.jit(lambda key: forward_sample(model, grouped, key))(jax.random.key(1))
    names, sizes = [named("label", m) for m in levels], [design.structure.layers[m].size for m in levels]
    edges = np.cumsum([design.units(m) for m in levels])
    states = np.array(list(itertools.product(*map(range, np.repeat(sizes, np.diff(edges, prepend=0))))))

    def joint(*labels):
        given = {k: x for k, x in sites.items() if k not in ("words", "values")} | dict(zip(names, labels, strict=True))
        trace = log_density(model.program, (grouped,), {}, given)[1]
        return sum(trace[k]["fn"].log_prob(trace[k]["value"]) for k in (*names, "words", "values") if k in trace)

    exact = np.asarray(jax.jit(jax.vmap(joint))(*np.split(states, edges[:-1], axis=1)), float)
    chances = np.exp(exact - logsumexp(exact))

    @jax.jit
    def engine(keys):
        posterior = mixture.label_posterior(data, parameters_of(design, sites))
        drawn, totals = jax.lax.map(lambda key: posterior.draw(posterior.quantiles(key)), keys)
        return drawn, totals[0], posterior.expectations()[:2], posterior.draw(None)[0]

    drawn, total, (terms, marginals), best = jax.device_get(engine(jax.random.split(jax.random.key(2), 32_000)))
    shift = design.emission.log_units(design.view).sum()
    np.testing.assert_allclose([total + shift, terms.sum() + shift], logsumexp(exact), rtol=1e-5)

    columns = dict(zip(levels, np.split(states, edges[:-1], axis=1), strict=True))
    if name == "ndp":
        columns[0] = columns[0] + 2 * columns[1][:, INNER]
    for level, own in columns.items():
        expected = np.einsum("s,suk->uk", chances, own[..., None] == np.arange(marginals[level].shape[1]))
        np.testing.assert_allclose(marginals[level][: own.shape[1]], expected, atol=1e-5)

    def joined(labels):
        return np.concatenate([labels[m][..., : design.units(m)] for m in levels], axis=-1)

    assert frequency_faults(joined(drawn).reshape(32, 1000, -1), states, chances) == []
    if len(design.structure.stages()) == 1:
        assert exact[(states == joined(best)).all(1)] == pytest.approx(exact.max(), abs=1e-5)
