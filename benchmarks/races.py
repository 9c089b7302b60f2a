"""stickzoo and its peers on the same work, through the public interface. Compilation is left out for every JAX program.

A race yields rows of (work, peer, our seconds, the peer's seconds).
"""

import os
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
import numpyro.distributions as dist
from numpyro.diagnostics import effective_sample_size
from simulated import mixture, runs, sequences
from timing import Clock

import stickzoo as sz

Rows = Iterator[tuple[str, str, float, float]]


def seconds(action: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    result = action()
    return time.perf_counter() - start, result


def step(model: Any, data: sz.Grouped, init: Any, method: str = "gibbs") -> float:
    options = {"chains": 1, "warmup": 0, "draws": 100, "keep": 1} if method == "gibbs" else {"steps": 60, "tol": 0}
    model.fit(data, method=method, init=init, progress=(clock := Clock()), **options)
    return clock.step


def mixtures(_: Path | None) -> Rows:
    from sklearn.mixture import BayesianGaussianMixture, GaussianMixture

    data = mixture(np.random.default_rng(0), 200_000).data
    for model, peer in ((sz.GMM(20), GaussianMixture), (sz.DPMM(20), BayesianGaussianMixture)):
        own = peer(n_components=20, init_params="random_from_data", tol=0, random_state=0)
        few, more = (seconds(lambda n=n, own=own: own.set_params(max_iter=n).fit(data.values))[0] for n in (1, 9))
        for method in ("gibbs", "em"):
            ours = step(model, data, own.predict(data.values), method)
            yield f"{type(model).__name__} step, {method}", f"scikit-learn {peer.__name__}", ours, (more - few) / 8


def hmmlearn(_: Path | None) -> Rows:
    from hmmlearn.hmm import GaussianHMM

    data, truth = sequences(np.random.default_rng(0), 200_000)
    peer = GaussianHMM(20, "full", n_iter=1, implementation="scaling", random_state=0).fit(data.values[:20_000])
    ours = step(sz.HDPHMM(20), data, truth)
    for way, name in (("scaling", "hmmlearn EM step"), ("log", "hmmlearn EM step, in its default logs")):
        peer.set_params(n_iter=3, init_params="", tol=-np.inf, implementation=way)
        yield "HDP-HMM sweep", name, ours, seconds(lambda: peer.fit(data.values, [10_000] * 20))[0] / 3


def dynamax(_: Path | None) -> Rows:
    from dynamax.hidden_markov_model import GaussianHMM

    data, truth = sequences(np.random.default_rng(0), 200_000)
    peer, batch = GaussianHMM(20, 12), jnp.asarray(data.values.reshape(20, -1, 12), "float32")
    parameters, properties = peer.initialize(jax.random.key(0))

    @jax.jit
    def em(parameters: Any, batch: jax.Array) -> Any:
        statistics = jax.vmap(lambda x: peer.e_step(parameters, x, None))(batch)[0]
        return peer.m_step(parameters, properties, statistics, peer.initialize_m_step_state(parameters, properties))[0]

    theirs = min(seconds(lambda: jax.block_until_ready(em(parameters, batch)))[0] for _ in range(4))
    yield "HDP-HMM sweep", "dynamax EM step", step(sz.HDPHMM(20), data, truth), theirs


def nuts(_: Path | None) -> Rows:
    """Gibbs sampling mixes slowly where clusters overlap, and NUTS where there are many parameters."""
    yield from _effective_draws("4 overlapping in 2 values", 3.0 * np.stack([np.arange(4), np.arange(4) % 2], 1) - 3)
    yield from _effective_draws("10 apart in 12 values", 2.5 * np.random.default_rng(0).normal(size=(10, 12)))


def _effective_draws(case: str, centres: np.ndarray) -> Rows:
    """Seconds for each effective draw of the worst of the sorted means. Both have one prior, and start at the truth."""
    rng, size, points, draws = np.random.default_rng(0), len(centres), 5000, 300

    def summed_out(values: jax.Array, is_chain: bool) -> None:
        variance = numpyro.sample("variance", dist.InverseGamma(1.5, 0.5).expand(centres.shape).to_event(2))
        mean = numpyro.sample("mean", dist.Normal(0, jnp.sqrt(10 * variance)).to_event(2))
        rows = numpyro.sample("rows", dist.Dirichlet(jnp.ones((1 + size * is_chain, size))).to_event(1))
        fits = dist.Normal(mean, jnp.sqrt(variance)).log_prob(values[:, None]).sum(-1)
        if not is_chain:
            return numpyro.factor("values", jax.nn.logsumexp(fits + jnp.log(rows[0]), 1).sum())

        def advance(belief: jax.Array, fit: jax.Array) -> tuple[jax.Array, jax.Array]:
            total = (joint := belief * fit).sum(1, keepdims=True)
            return joint / total @ rows[1:], jnp.log(total)

        scaled = jnp.exp(fits - (top := fits.max(1, keepdims=True))).reshape(10, -1, size).swapaxes(0, 1)
        return numpyro.factor("values", jax.lax.scan(advance, jnp.tile(rows[0], (10, 1)), scaled)[1].sum() + top.sum())

    def effective(means: Any) -> float:
        return float(effective_sample_size(np.sort(np.asarray(means)[..., 0])).min())

    prior = {
        "weights": sz.Dirichlet(1.0),
        "components": sz.Gaussian("diagonal", center=0, scale=1, spread=1, degrees=3),
    }
    for name, model in (
        ("GMM", sz.GMM(size, **prior)),
        ("HMM", sz.from_dos("C;F-P-S", clusters=size, stickiness=0, **prior)),
    ):
        label = runs(rng, size, points, 20) if name == "HMM" else rng.integers(size, size=points)
        values = centres[label] + rng.normal(size=(points, centres.shape[1]))
        data = sz.Grouped.from_arrays(values, [np.arange(points) * 10 // points])
        fit = model.fit(data, init=label, chains=1, warmup=20, draws=10, keep=draws, progress=False)
        ours, fit = seconds(lambda fit=fit: fit.resume(draws, progress=False))

        start = numpyro.infer.init_to_value(values={"mean": centres, "variance": np.ones_like(centres)})
        kernel = numpyro.infer.NUTS(
            lambda x, name=name: summed_out(x, name == "HMM"), init_strategy=start, dense_mass=centres.size < 20
        )
        peer = numpyro.infer.MCMC(kernel, num_warmup=200, num_samples=1, progress_bar=False)
        peer.warmup(jax.random.key(0), given := jnp.asarray(values, "float32"))

        def advance(state: Any, _: None, kernel: Any = kernel, given: jax.Array = given) -> tuple[Any, jax.Array]:
            return (state := kernel.sample(state, (given,), {})), state.z["mean"]

        chain = jax.jit(lambda state: jax.lax.scan(advance, state, length=draws)[1]).lower(peer.last_state).compile()
        theirs, means = seconds(lambda chain=chain, peer=peer: np.asarray(chain(peer.last_state)))
        kept = fit.to_arviz().thinned_draws["mean"][:, -draws:]
        yield (
            f"{name}, an effective draw, {case}",
            "NumPyro NUTS",
            ours / effective(kept),
            theirs / effective(means[None]),
        )


def topics(corpora: Path | None) -> Rows:
    """Each method's first budget that reaches the perplexity of tomotopy's 500 sweeps."""
    if corpora is None:
        raise FileNotFoundError("it needs --corpora")
    import topics as bench

    for corpus in ("ap", "bbc", "addresses"):
        train, visible, hidden = bench.split(getattr(bench, corpus)(corpora))
        data = sz.Grouped.from_counts(train)

        def first(
            fitted: Callable[[int], np.ndarray], budgets: tuple[int, ...], goal: float, held: Any = (visible, hidden)
        ) -> float:
            for budget in budgets:
                spent, found = seconds(lambda budget=budget: fitted(budget))
                if bench.perplexity(found, *held) <= goal:
                    return spent
            return np.inf

        for name, model, kind, settings in (
            ("LDA", bench.LDA, "LDAModel", {"k": bench.TOPICS, "alpha": bench.ALPHA, "eta": bench.ETA}),
            ("HDP", sz.HDP(), "HDPModel", {}),
            ("HDP, tuned peer,", sz.HDP(), "HDPModel", {"initial_k": bench.TOPICS, "eta": 0.1}),
        ):
            theirs, found = bench.tomotopy_timed(kind, train, **settings)
            goal = bench.perplexity(found, visible, hidden)

            def ours(steps: int, model: Any = model, data: sz.Grouped = data) -> np.ndarray:
                """Without the search, which the defaults make for a lower perplexity."""
                options = {"method": "cvb", "init": "all", "steps": steps}
                if isinstance(model, sz.HDP):
                    options = {"chains": 1, "warmup": 0, "draws": steps, "keep": 1}
                return model.fit(data, progress=False, **options).topics().to_numpy()

            ours(1)
            spent = first(ours, (1, 5, 10, 15, 20, 30, 50, 100), goal)
            yield f"{name} to perplexity {goal:.0f}, {corpus}", "tomotopy", spent, theirs
            if name == "LDA":
                yield f"LDA sweep, 50 topics, {corpus}", "tomotopy", step(model, data, None), theirs / bench.SWEEPS
                theirs, _ = bench.tomotopy_timed(kind, train, 100, **settings | {"k": 500})
                ours_at_500 = step(model.replace(clusters=500), data, "all")
                yield f"LDA sweep, 500 topics, {corpus}", "tomotopy", ours_at_500, theirs / 100
                for peer, fitted in (("gensim", _gensim), ("scikit-learn", _scikit_learn)):
                    try:
                        theirs, found = seconds(lambda fitted=fitted, train=train: fitted(train, 15))
                    except ImportError as error:
                        print(f"skipped {peer}: {error}")
                    else:
                        reached = f"{peer}, whose 15 passes reach {bench.perplexity(found, visible, hidden):.0f}"
                        yield f"{name} to perplexity {goal:.0f}, {corpus}", reached, spent, theirs


def _gensim(train: Any, passes: int) -> np.ndarray:
    from gensim.matutils import Sparse2Corpus
    from gensim.models import LdaMulticore

    words, corpus = {i: str(i) for i in range(train.shape[1])}, list(Sparse2Corpus(train, False))
    return LdaMulticore(
        corpus, 50, words, os.cpu_count(), 256, passes, alpha=0.1, eta=0.01, random_state=0
    ).get_topics()


def _scikit_learn(train: Any, passes: int) -> np.ndarray:
    from sklearn.decomposition import LatentDirichletAllocation

    priors = {"doc_topic_prior": 0.1, "topic_word_prior": 0.01}
    return LatentDirichletAllocation(50, max_iter=passes, n_jobs=-1, random_state=0, **priors).fit(train).components_


RACES = {race.__name__: race for race in (mixtures, hmmlearn, dynamax, nuts, topics)}
