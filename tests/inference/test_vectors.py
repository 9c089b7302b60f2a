"""The forms that a CPU vectorises, against plain NumPy, at the sizes where each takes its own path."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from proof import FALSE_ALARM
from scipy import special, stats

from stickzoo.inference import compiled
from stickzoo.inference.families.gaussian import Readings, Regression, Regressions
from stickzoo.inference.primitives import runs
from stickzoo.inference.primitives.flags import places
from stickzoo.inference.primitives.products import log_totals_of_products, pick_from_product
from stickzoo.inference.primitives.special import digamma
from stickzoo.inference.primitives.uniform import uniform
from stickzoo.inference.primitives.vectors import folded, greatest


@pytest.mark.parametrize("labels", [1, 5, 16, 50, 600])
def test_a_draw_in_two_stages_follows_the_product_of_the_rows(labels):
    rng, units = np.random.default_rng(labels), 65_536
    ours, theirs = (rng.gamma(2, size=(rows, labels)).astype(np.float32) for rows in (2, 3))
    theirs[:, 1::3] = 0
    our_row, their_row = rng.integers(2, size=units), rng.integers(3, size=units)
    quantile = uniform(jax.random.key(labels), (units,)).at[:2].set([2.0**-24, 1 - 2.0**-24])
    label, total = compiled()(pick_from_product)(quantile, (ours, our_row), (theirs, their_row))

    weights = (ours[:, None] * theirs).reshape(6, labels).astype(float)
    pair = 3 * our_row + their_row
    np.testing.assert_allclose(total, weights.sum(1)[pair], rtol=1e-5)
    cumulative = weights.cumsum(1) / weights.sum(1, keepdims=True)
    assert np.mean(label != (cumulative[pair] < np.asarray(quantile)[:, None]).sum(1)) < 1e-3  # by rounding
    counts = np.bincount(pair * labels + label, minlength=weights.size).reshape(weights.shape)
    expected = np.bincount(pair)[:, None] * weights / weights.sum(1, keepdims=True)
    assert not counts[weights == 0].any()
    common = expected > 5
    excess = ((counts - expected)[common] ** 2 / expected[common]).sum()
    assert stats.chi2.sf(excess, common.sum()) > FALSE_ALARM


@pytest.mark.parametrize("labels", [7, 70])
def test_totals_of_products_for_each_context(labels):
    rng = np.random.default_rng(0)
    ours, theirs = rng.random((4, 3, labels), np.float32), rng.random((9, labels), np.float32)
    our_row, their_row = rng.integers(4, size=4096), rng.integers(9, size=4096)
    found = compiled()(log_totals_of_products)((ours, our_row), (theirs, their_row))
    np.testing.assert_allclose(found, np.log(np.einsum("nck,nk->nc", ours[our_row], theirs[their_row])), atol=1e-5)


@pytest.mark.parametrize("share", [0, 0.03, 0.5, 1])
def test_the_places_of_flags(share):
    flags = np.random.default_rng(0).random(5003) < share
    found = np.asarray(jax.jit(places, static_argnums=1)(flags, 300))
    inside = found[found < len(flags)]
    assert len(set(found)) == 300
    assert flags[inside].all()
    assert len(inside) == min(flags.sum(), 300)


def test_runs_expand_to_their_items():
    run, rank = runs.expanded(jnp.array([0, 2, 0, 0, 3, 1]), 8)
    assert run.tolist() == [1, 1, 4, 4, 4, 5, 5, 5]
    assert rank.tolist() == [0, 1, 0, 1, 2, 0, 1, 2]


@pytest.mark.parametrize("length", [1, 33, 1103])
def test_reductions_by_slices_take_each_entry_once(length):
    x = np.random.default_rng(0).integers(-99, 99, (length, length)).astype(np.float32) + 200 * np.eye(length)
    sums, maxima = jax.jit(lambda x: (folded(jnp.add, x, 0), greatest(x)))(x)
    np.testing.assert_array_equal(sums, x.sum(0))
    np.testing.assert_array_equal(maxima, x.max(1))


def test_digamma():
    z = np.geomspace(1, 1e7, 200)
    np.testing.assert_allclose(digamma(z), special.digamma(z), rtol=1e-6, atol=1e-6)


@pytest.mark.parametrize(
    ("points", "values", "lags", "atoms"),
    [(16_384, 5, 0, 3), (16_384, 3, 3, 3), (2048, 6, 0, 3), (2048, 34, 0, 2), (2048, 2, 0, 130)],
    ids=["written out", "written out, with lags", "by a product", "wide", "many components"],
)
def test_gaussian_densities_and_moments_match_float64(points, values, lags, atoms):
    rng = np.random.default_rng(0)
    joint, atom = rng.normal(3, size=(points, lags + values)), rng.permutation(points) % atoms
    present = rng.random(points) < 0.9
    root = np.tril(rng.normal(size=(atoms, values, values)), -1) / values + np.eye(values)
    given = Regressions(rng.normal(size=(atoms, values)), rng.normal(size=(atoms, values, lags)), root)
    family = Regression(lags)

    @compiled()
    def both(given, readings, atom):
        relative, log_scale = family.evidence(given, readings, (atoms,)).whole()
        return relative, log_scale, family.statistics(readings, atom, atoms)

    relative, log_scale, moments = both(given, Readings(joint * present[:, None], present), atom)
    residuals = joint[:, lags:] - given.mean[:, None] - joint[:, :lags] @ given.slopes.mT
    logs = np.array([stats.multivariate_normal(cov=x @ x.T).logpdf(y) for x, y in zip(root, residuals, strict=True)]).T
    logs *= present[:, None]
    np.testing.assert_allclose(log_scale, logs.max(1), rtol=1e-4, atol=1e-4)
    np.testing.assert_allclose(relative, np.exp(logs - logs.max(1, keepdims=True)), atol=1e-3)
    for k in range(atoms):
        own = joint[present & (atom == k)]
        np.testing.assert_allclose(moments.centre[k], own.mean(0), rtol=1e-5)
        np.testing.assert_allclose(moments.scatter[k] / len(own), np.cov(own.T, ddof=0), atol=1e-4)


def test_a_narrow_cluster_far_from_the_centre_keeps_its_scatter():
    """Squares that were summed in one pass would cancel all its digits."""
    rng, atom = np.random.default_rng(0), np.arange(16_384) % 2
    joint = (rng.normal(size=(len(atom), 2)) * np.where(atom, 1e-3, 1)[:, None] + 10 * atom[:, None]).astype(np.float32)
    moments = compiled()(lambda x, atom: Regression().statistics(Readings(x, atom >= 0), atom, 2))(joint, atom)
    variances = np.diagonal(moments.scatter[1]) / moments.weight[1]
    np.testing.assert_allclose(variances, joint[atom == 1].astype(float).var(0), rtol=1e-3)
