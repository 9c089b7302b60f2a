"""Each family of components takes Geweke's test, and its kernel's densities are its program's."""

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
import numpyro.distributions as dist
import pandas as pd
import pytest
from numpyro.infer.util import log_density
from scipy import stats
from scipy.special import logsumexp
from zoo_geweke import ALPHA, DIRICHLET, DP, STAY
from zoo_proof import INNER, OUTER, PRIOR

import stickzoo as sz
from stickzoo.inference import Counts, NegativeBinomialFamily, NegativeBinomials
from stickzoo.inference.families import custom, student_t

pytestmark = pytest.mark.filterwarnings("ignore::stickzoo.Notice")
NAN = np.nan
TABLE = pd.DataFrame(
    {
        "inner": INNER,
        "outer": OUTER,
        "x": [0.3, -1.2, 0.8, NAN, 1.5, -0.4, 0.1, 0.9],
        "y": [1.1, NAN, -0.6, NAN, 0.2, -1.3, 0.7, 0.4],
        "dose": [-1.0, 0.5, 2.0, 0.0, NAN, 1.0, -0.5, 0.3],
        "visits": [0, 3, NAN, NAN, 1, 2, 5, 1],
        "calls": [2, NAN, 0, NAN, 4, 1, 1, 0],
        "years": [0.5, 2.0, 1.0, 1.0, 3.0, 0.2, 1.5, 1.0],
        "smokes": [1, 0, NAN, NAN, 0, 0, 1, 0],
        "drinks": [0, 1, 1, NAN, 1, NAN, 1, 0],
        "town": ["a", "b", "c", None, "a", "c", None, "b"],
    }
)
LEARNT = {"center": 0, "scale": 1, "shrinkage": dist.Gamma(5.0, 7.0), "degrees": dist.Uniform(5.0, 12.0)}
SHAPE = dist.Gamma(8.0, 4.0)


def location_and_scale():
    scale = numpyro.sample("scale", dist.Gamma(5.0, 5.0))
    numpyro.sample("loc", dist.Normal(0, scale).expand([2]))


FAMILIES = {
    "exposure": (sz.Poisson(SHAPE, exposure="years"), ["visits", "calls", "years"]),
    "negative binomial": (
        sz.NegativeBinomial(dist.LogNormal(0.7, 0.6), shape=SHAPE, exposure="years"),
        ["visits", "calls", "years"],
    ),
    "bernoulli": (sz.Bernoulli(dist.Gamma(4.0, 4.0)), ["smokes", "drinks"]),
    "student": (sz.StudentT(dist.Gamma(6.0, 1.5), **LEARNT), ["x", "y"]),
    "regression": (sz.Regression("dose", **LEARNT), ["x", "y", "dose"]),
    "mixed": (
        sz.Mixed(
            {
                "visits": sz.NegativeBinomial(2.0),
                "town": sz.Categorical(dist.Gamma(4.0, 4.0)),
                "dose": sz.StudentT(**PRIOR),
            },
            numbers=sz.Gaussian(**LEARNT),
        ),
        ["x", "y", "dose", "visits", "smokes", "town"],
    ),
    "custom": (sz.Custom(location_and_scale, dist.Laplace), ["x", "y"]),
}
MODELS = {
    "mixture": (sz.DPMM(3, weights=DP), []),
    "chain": (sz.HDPHMM(3, weights=DP, group_concentration=ALPHA, stickiness=STAY), ["outer"]),
    "nested": (sz.NDP({1: 2, 2: 2}, weights=DP), ["inner"]),
    "owned": (sz.from_dos("C-G;G-P;N", clusters=2, weights=DIRICHLET), ["outer"]),
}


def case(family, model="mixture"):
    (components, values), (bare, groups) = FAMILIES[family], MODELS[model]
    return bare.replace(components=components), sz.Grouped.from_frame(TABLE, groups, values=values)


def faults(*given, **options):
    table = sz.geweke(*given, **options)
    assert len(table) >= 10
    return {name: row["verdict"] for name, row in table.iterrows() if row["verdict"] != "ok"}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("family", "model"),
    [
        *((family, "mixture") for family in FAMILIES),
        *(("negative binomial", "chain"), ("mixed", "nested"), ("custom", "chain"), ("student", "owned")),
    ],
)
def test_a_sweep_keeps_the_joint(family, model):
    assert faults(*case(family, model)) == {}


@pytest.mark.slow
@pytest.mark.parametrize("mistake", ["no volume", "no weights"])
def test_a_planted_mistake_is_caught(mistake, monkeypatch):
    if mistake == "no volume":
        monkeypatch.setattr(custom, "log_determinant", lambda root: jnp.zeros(len(root)))
    else:
        monkeypatch.setattr(student_t, "log_gamma", lambda key, shape: jnp.log(shape))
    assert "biased" in faults(*case("custom" if mistake == "no volume" else "student")).values()


@pytest.mark.parametrize("family", ["student", "mixed", "regression"])
def test_the_kernels_evidence_is_the_programs_density_with_the_labels_summed_out(family):
    """With values so coarse that their rounding costs something."""
    components, values = FAMILIES[family]
    if family != "mixed":
        components = components.replace(resolution=0.8)
    model = sz.GMM(2, weights=sz.Dirichlet(1.0), components=components)
    data = sz.Grouped.from_frame(TABLE[:5], values=values)
    problem = model._problem(data)
    mixture, laid_out = problem.fitted

    @jax.jit
    def both(key):
        state = mixture.blank(laid_out, problem.target.hyper)
        state = state._replace(labels=(jnp.arange(len(laid_out.observed)) % 2,))
        drawn = mixture.family.draw(key, mixture.statistics(laid_out, state), state.parameters.scalars)
        state = state._replace(parameters=state.parameters._replace(components=drawn))
        sites = problem.sites(key, state) | {"log_weights": jnp.log(jnp.array([0.5, 0.5]))}

        def of_labels(labels):
            trace = log_density(model.program, (data,), {}, sites | {"label": labels})[1]
            return sum(
                x["fn"].log_prob(x["value"]).sum() for name, x in trace.items() if x["is_observed"] or name == "label"
            )

        every = jax.vmap(of_labels)((np.arange(32)[:, None] >> np.arange(5)) & 1)
        return every, mixture.label_posterior(laid_out, state.parameters).log_evidence().sum()

    every, evidence = both(jax.random.key(1))
    assert evidence + problem.target.log_jacobian == pytest.approx(logsumexp(every), abs=2e-3)


def test_negative_binomial_densities_keep_their_digits():
    counts, means, sizes = (
        x.ravel() for x in np.meshgrid([0, 1, 7, 900, 3e6], [0.01, 5, 1000, 3.001e6], [0.05, 2, 1e5])
    )
    values = Counts(jnp.array(counts)[None], jnp.ones((1, 1)))
    family = NegativeBinomialFamily(tuple(map(str, range(len(counts)))))

    def each(column):
        alone = values._replace(count=jnp.where(jnp.arange(len(counts)) == column, values.count, jnp.nan))
        evidence = family.evidence(
            NegativeBinomials(jnp.log(jnp.array(means))[None], jnp.array(sizes)[None]), alone, (1,)
        )
        return evidence.logs(evidence.inputs)[0, 0]

    found = jax.jit(jax.vmap(each))(jnp.arange(len(counts))) + stats.poisson.logpmf(counts, counts)
    np.testing.assert_allclose(found, stats.nbinom.logpmf(counts, sizes, sizes / (sizes + means)), rtol=2e-5, atol=1e-3)
