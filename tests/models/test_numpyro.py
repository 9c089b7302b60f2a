"""The kernels and the programs inside NumPyro's own tools, and a fit inside ArviZ's."""

import arviz
import jax
import jax.numpy as jnp
import numpy as np
import numpyro.distributions as dist
import pytest
from numpyro.infer import MCMC, Predictive
from numpyro.infer.util import log_density
from proof import frequency_faults
from scipy import stats
from scipy.special import logsumexp
from zoo_proof import INNER, OUTER, reals

import stickzoo as sz
from stickzoo.inference import Runner
from stickzoo.inference.engines.hierarchical import Gibbs, in_stick_order, predict

pytestmark = pytest.mark.filterwarnings("ignore::stickzoo.Notice")
LABEL = np.arange(120) % 4 // 2 + (np.arange(120) % 4 == 3)
POINTS = 100 + 3 * (np.random.default_rng(0).normal(size=(120, 2)) + 12 * np.eye(3, 2)[LABEL])
SLOW = pytest.mark.slow


@pytest.fixture(scope="module")
def fit():
    return sz.GMM(3).fit(POINTS, chains=4, draws=400, keep=400, progress=False)


def test_four_chains_agree_despite_label_switching(fit):
    tree = fit.to_arviz()
    assert len({tuple(own[-1, :4].to_numpy()) for own in tree.thinned_draws["label"]}) > 1, "no labels switched"
    for group in (tree.posterior[["concentration"]] if arviz.__version__ < "1" else tree.posterior, tree.aligned_draws):
        found = arviz.rhat(group, var_names=[x for x in ("concentration", "mean", "deviation") if x in group])
        assert max(float(x.max()) for x in found.data_vars.values()) < 1.05
    assert (tree.aligned_draws["label"] == fit.labels()["label"].to_numpy()).all()
    np.testing.assert_allclose(tree.aligned_draws["mean"].mean(["chain", "draw"]), fit.components().means, atol=0.2)


def test_the_pointwise_likelihood_has_the_labels_summed_out(fit):
    tree = fit.to_arviz()
    kept = {name: x.to_numpy()[1, 7] for name, x in tree.thinned_draws.data_vars.items()}
    centre, scale = POINTS.mean(0), POINTS.std(0)
    each = [
        stats.multivariate_normal(centre + scale * mean, np.outer(scale, scale) * (root @ root.T)).logpdf(POINTS)
        + weight
        for mean, root, weight in zip(kept["mean"], kept["root"], kept["log_weights"], strict=True)
    ]
    np.testing.assert_allclose(tree.log_likelihood["values"][1, 7], logsumexp(each, 0), atol=1e-3)


@pytest.mark.filterwarnings("ignore")
def test_arviz_takes_a_fit_that_kept_few_draws(fit):
    trees = {"three": fit.to_arviz(), "one": sz.GMM(3).fit(POINTS, init="one", warmup=0, draws=40).to_arviz()}
    tree = trees["one"]
    assert "concentration" in arviz.summary(tree).index
    assert float(arviz.ess(tree)["concentration"]) > 0
    assert np.isfinite(arviz.loo(tree).se)
    assert set(arviz.compare(trees).index) == set(trees)
    assert arviz.plot_trace(tree) is not None


def test_ten_sweeps_are_too_short():
    short = sz.GMM(3).fit(POINTS, warmup=0, draws=10)
    assert short.summary().verdict.startswith("Too short")
    assert "<table" in short._repr_html_()


# Runs of 15 points of one kind, in sentences of 5, in documents of 60.
STEP = np.arange(120)
KIND = STEP // 15 % 3
READINGS = 100 + 3 * (np.random.default_rng(1).normal(size=(120, 2)) + 12 * np.eye(3, 2)[KIND])
TOKENS = sz.Grouped.from_arrays(KIND, [STEP // 60, STEP // 5])


@pytest.mark.parametrize(
    ("model", "data"),
    [
        (sz.GMM(3), sz.Grouped.from_arrays(READINGS)),
        *(
            pytest.param(*case, marks=[SLOW, pytest.mark.proof])
            for case in [
                (sz.HDPHMM(4, components=sz.Autoregressive()), sz.Grouped.from_arrays(READINGS, [STEP // 60])),
                (sz.HDPHMM(4, semi_markov=True), sz.Grouped.from_arrays(READINGS, [STEP // 60])),
                (sz.HDPHMM(4, components=sz.Gaussian(parts=2)), sz.Grouped.from_arrays(READINGS, [STEP // 60])),
                (sz.NDP({1: 3, 2: 4}, weights=sz.PitmanYor()), sz.Grouped.from_arrays(READINGS, [STEP // 15])),
                (sz.STM(4, distributions=2), TOKENS),
                (sz.TSM(3), TOKENS),
                (sz.News(2, story_concentration=1.0), TOKENS),
                (sz.News(2, story_concentration=1.0, recurring=True), TOKENS),
            ]
        ),
    ],
    ids=lambda x: type(x).__name__,
)
def test_mcmc_draws_what_the_program_can_score_and_predict_from(model, data):
    mcmc = MCMC(
        model.kernel(data), num_warmup=5, num_samples=10, num_chains=2, chain_method="vectorized", progress_bar=False
    )
    mcmc.run(jax.random.key(0))
    draws = mcmc.get_samples()
    assert np.isfinite(jax.jit(jax.vmap(lambda x: log_density(model.program, (data,), {}, x)[0]))(draws)).all()
    predicted = Predictive(model.program, draws)(jax.random.key(1), data, observed=False)
    again = np.asarray(predicted["values" if data.vocabulary is None else "words"])
    assert again.shape == (20, *data.values.shape)

    if isinstance(model, sz.News):  # whose program sums the stories' words out; to cut nothing would get 3 in 4 right
        assert ((draws["boundary"] > 0) == (np.arange(24) % 3 == 0)).mean() > 7 / 8
        return
    # Each point comes back as its own kind. With labels and components that did not match, a third would.
    centres = np.stack([READINGS[kind == KIND].mean(0) for kind in range(3)])
    kinds = again if data.vocabulary else np.square(again[..., None, :] - centres).sum(-1).argmin(-1)
    assert (kinds == KIND).mean() > 2 / 3


@SLOW
@pytest.mark.parametrize("dos", ["C-C;C-NP;NP", "C-F-F;C-F-NP-S;C-NP;NP", "C-G;G-NP-S;N", "C-C-G;C-G-NP;G-NP-S;N"])
def test_putting_labels_in_stick_order_changes_nothing_else(dos):
    problem = sz.from_dos(dos, max_clusters=3)._problem(reals(OUTER, INNER))
    runner = Runner(Gibbs(problem.fitted[0]), problem.fitted[1], problem.target.hyper, 0)
    state = runner.run(runner.init(1), 0, 9, "").states[0]
    ordered = in_stick_order(*problem.fitted, state)
    assert any((x.order != jnp.sort(x.order)).any() for x in state.parameters.weights.values())

    def described(state):
        own = problem.fitted[0].component(problem.fitted[1], state.labels)[:8]
        return np.append(predict.log_evidence(*problem.fitted, state.parameters), state.parameters.components.mean[own])

    np.testing.assert_allclose(described(ordered), described(state), atol=1e-4)


def test_the_blocks_draw_from_their_exact_conditionals():
    rng, keys, sequence = np.random.default_rng(0), jax.random.split(jax.random.key(0), 32_000), np.array(list("aaabb"))
    first, moves, fit = np.log([0.3, 0.7]), np.log([[0.8, 0.2], [0.4, 0.6]]), rng.normal(size=(5, 2))
    paths = np.indices([2] * 5).reshape(5, -1).T
    logs = jax.vmap(sz.blocks.markov_chain(first, moves, sequence).log_prob)(paths) + fit[range(5), paths].sum(1)
    drawn = jax.jit(jax.vmap(lambda key: sz.blocks.draw_path(key, first, moves, sequence, fit)))(keys)
    assert frequency_faults(np.reshape(drawn, (32, -1, 5)), paths, np.asarray(jax.nn.softmax(logs))) == []

    drawn = jax.vmap(sz.blocks.draw_labels, (0, None))(keys, fit)
    exact = jax.nn.softmax(fit[range(5), paths].sum(1))
    assert frequency_faults(np.reshape(drawn, (32, -1, 5)), paths, np.asarray(exact)) == []

    sticks = jax.jit(jax.vmap(lambda key: sz.blocks.draw_sticks(key, jnp.array([4, 0, 3]), 2.0, 0.5)))(keys)
    assert stats.kstest(sticks[:, 1], stats.beta(0.5, 6).cdf).pvalue > 1e-3
    np.testing.assert_allclose(np.exp(sz.blocks.stick_weights(jnp.array([0.5, 0.2]))), [0.5, 0.1, 0.4], rtol=1e-6)
    assert dist.Dirichlet(np.ones(3)).support(np.exp(sz.blocks.draw_dirichlet(keys[0], np.ones(3))))
