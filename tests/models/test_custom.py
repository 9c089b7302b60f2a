"""Components of the user's own."""

import numpy as np
import numpyro
import numpyro.distributions as dist
import pytest
from proof import geweke_faults
from scipy import stats

import stickzoo as sz

pytestmark = pytest.mark.filterwarnings("ignore::stickzoo.Notice")
RNG = np.random.default_rng(0)
LOC = {"loc": dist.Normal(0, 1)}


def circular(width=1.0):
    return sz.Custom({"loc": dist.Uniform(-4, 4), "concentration": dist.LogNormal(2, width)}, dist.VonMises)


@pytest.mark.slow
@pytest.mark.proof
def test_angles_that_wrap_around_are_one_cluster_and_a_saved_fit_asks_for_its_components(tmp_path):
    label = np.array([0, 0, 1] * 60)
    angles = RNG.vonmises(np.array([np.pi, 0.5])[label], 30)
    fit = sz.DPMM(8, components=circular()).fit(angles)
    assert (fit.labels()["label"] == label).mean() > 0.95  # a far point may have a cluster of its own
    truth = np.log(2 / 3 * stats.vonmises.pdf(angles, 30, np.pi) + stats.vonmises.pdf(angles, 30, 0.5) / 3).mean()
    assert fit.score(angles) == pytest.approx(truth, abs=stats.chi2.isf(1e-3, 5) / 2 / len(angles))
    assert fit.to_arviz().posterior["loc"].sel(cluster=1).mean() == pytest.approx(0.5, abs=4 / (30 * 60) ** 0.5)

    fit.save(path := tmp_path / "fit.nc")
    with pytest.raises(sz.InputError, match=r"likelihood=VonMises.*sz.load\(path, components=...\)"):
        sz.load(path)
    with pytest.raises(sz.InputError, match="other densities"):
        sz.load(path, components=circular(width=2.0))
    assert sz.load(path, components=circular()).score(angles) == fit.score(angles)


@pytest.mark.slow
def test_a_users_own_gaussian_has_the_built_in_ones_posterior():
    def prior():
        variance = numpyro.sample("variance", dist.InverseGamma(3.0, 2.0))
        numpyro.sample("mean", dist.Normal(0, (variance / 0.2) ** 0.5))

    own = sz.Custom(prior, lambda mean, variance: dist.Normal(mean, variance**0.5))
    built_in = sz.Gaussian("diagonal", center=0, scale=1, spread=1, shrinkage=0.2, degrees=6)
    points = RNG.normal(np.repeat([-1.5, 1.5], [18, 12]))

    def statistics(components):
        """Each draw's parameters at the first point and the last, which need no alignment."""
        fit = sz.GMM(2, weights=sz.Dirichlet(1.0), components=components).fit(points, chains=32, draws=150, keep=150)
        drawn = fit.to_arviz().aligned_draws
        spread = drawn["variance"] if components is own else drawn["deviation"] ** 2
        found = {
            "likelihood": fit._draws.traces["log_likelihood"],
            "alike": drawn["label"][..., 0] == drawn["label"][..., -1],
        }
        for point in (0, -1):
            for name, x in (("mean", drawn["mean"]), ("variance", np.log(spread))):
                found[f"{name} {point}"] = np.take_along_axis(x.values[..., 0], drawn["label"].values[..., [point]], 2)[
                    ..., 0
                ]
        return {name: np.asarray(x, float) for name, x in found.items()}

    # The built-in chains' means are independent draws, like those that the test expects of a prior.
    ours, theirs = statistics(own), statistics(built_in)
    assert [x for x in geweke_faults({name: x.mean(1) for name, x in theirs.items()}, ours) if "biased" in x] == []
    assert all(x.var() / x.mean(1).var() * len(x) > 200 for x in ours.values())


def test_a_function_whose_constant_has_changed_is_not_taken_for_the_old_one():
    scale = [1.0]
    components = sz.Custom(LOC, lambda loc: dist.Normal(loc, scale[0]))
    before = components._densities(1)
    assert components._densities(1) is before
    scale[0] = 2.0
    assert components._densities(1) != before


@pytest.mark.parametrize(
    ("prior", "likelihood", "points", "message"),
    [
        (LOC, dist.Normal, [[0.1, 0.2]], r"shape \(\), but a datapoint has 2 value.*expand\(\[2\]\)"),
        (LOC, lambda mean: dist.Normal(mean), [0.1], "name the likelihood's arguments as the prior's sites"),
        (LOC, lambda loc: dist.Normal(np.exp(loc)), [0.1], "jax.numpy"),
        (LOC, lambda loc: loc, [0.1], "must return a NumPyro distribution"),
        ({"k": dist.Poisson(2.0)}, lambda k: dist.Normal(k), [0.1], "all continuous"),
        (LOC, dist.LogNormal, [0.5, np.nan, -2.0], "-2.0, which your likelihood cannot give"),
        (
            LOC,
            lambda loc: dist.MultivariateNormal(loc + np.zeros(2), np.eye(2)),
            [[0, 1.0], [0, np.nan]],
            "a whole row",
        ),
    ],
)
def test_a_mistake_in_the_components_is_named(prior, likelihood, points, message):
    with pytest.raises(sz.InputError, match=message):
        sz.GMM(2, components=sz.Custom(prior, likelihood)).fit(points)
