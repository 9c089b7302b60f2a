"""Geweke's (2004) test: a sweep, alternated with new data from a model's program, must keep that program's joint."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd
from jax import lax
from jaxtyping import Array, Float, Int, PRNGKeyArray
from numpyro import handlers

from stickzoo.data import InputError
from stickzoo.inference import Runner, compiled, key_of, own_name
from stickzoo.inference.engines.hierarchical import Gibbs, MixtureState, named

from ..base.hierarchical import HierarchicalModel
from ..base.kernel import Sites, unpadded
from ..base.simulation import with_drawn
from ..priors.checks import checked_seed, whole
from ..problems.hierarchical import HierarchicalProblem
from ..programs.given import Given

_CHAINS = 32
_WARMUP = 50  # sweeps on a chain's first data, of which the first few hold its true labels
_HELD = 5
_FALSE_ALARM = 1e-3  # for the test as a whole
_FEWEST_EFFECTIVE = 200
_MOST_POINTS = 100
_MOST_ENTRIES = 8  # of a component's parameter, that are each followed


def geweke(model: Any, data: Any, *, sweeps: int = 400, seed: int = 0) -> pd.DataFrame:
    """Test that a model's sampler draws from its posterior (Geweke, 2004). Use it to check `Custom` components.

    Each of 32 MCMC chains alternates between a Gibbs sweep and drawing new data given the result. If the sampler is
    correct, the chains' draws follow the prior. With vague priors or many points, the chains mix too slowly to tell.
    See docs/guides/component.md.

    Args:
        model: A general-purpose model, which is any but `News`, `Chapters`, `Show`, `TMM`, `MM` and `PLSA`.
        data: About ten points, and at most 100. They supply only the groups, columns, missing values and covariates,
            and the scale of any priors that are scaled to the data. The values are treated as not rounded.
        sweeps: The number of sweeps in each chain.
        seed: The same seed gives the same result on the same machine.

    Returns:
        A table with a row for each test statistic. It has the `z` score of the chains against the prior, their
        `effective_draws`, and a `verdict` of "ok", "biased", or "stuck" if there are too few effective draws. A correct
        sampler is called biased once in a thousand tests.

    Example:
        >>> import numpyro.distributions as dist
        >>> import stickzoo as sz
        >>> components = sz.Custom({"loc": dist.Normal(0, 1)}, lambda loc: dist.Laplace(loc, 1))
        >>> set(sz.geweke(sz.GMM(2, components=components), [0.0, 1.0, 2.0, 3.0])["verdict"])
        {'ok'}
    """
    if not isinstance(model, HierarchicalModel):
        raise InputError(
            f"geweke takes a model of the zoo, such as sz.DPMM(components=...), not {type(model).__name__}"
        )
    grouped = model._read(data)
    if len(grouped.values) > _MOST_POINTS:
        raise InputError(f"geweke needs little data, and this has {len(grouped.values):,} points; give about ten")
    resolved = model._resolve(grouped)
    # Rounding's cost is no part of the story by which data is drawn.
    priors = {name: 0 * x if own_name(name) == "rounding" else x for name, x in resolved.priors.items()}
    joint = _Joint(model, model._problem(grouped, replace(resolved, priors=priors)))
    k_direct, k_chains = jax.random.split(jax.random.key(checked_seed(seed)))
    sweeps = whole("sweeps", sweeps, 10)
    drawn, direct = jax.device_get(joint.direct(jax.random.split(k_direct, _CHAINS * (sweeps + 1))))
    chained = joint.chained(k_chains, {name: x[:_CHAINS] for name, x in drawn.items()}, sweeps)
    return _judged({name: x[_CHAINS:] for name, x in direct.items()}, chained)


@dataclass(frozen=True, eq=False)
class _Joint:
    """Two ways to draw a model's parameters, labels and data together."""

    model: HierarchicalModel
    problem: HierarchicalProblem

    def direct(self, keys: PRNGKeyArray) -> tuple[Sites, Sites]:
        """For each key, the program's sites and their statistics."""

        def draw(key: PRNGKeyArray) -> tuple[Sites, Sites]:
            sites = {name: site["value"] for name, site in self._trace(key, {}).items()}
            return sites, self._statistics(sites)

        return compiled()(lambda keys: lax.map(draw, keys))(keys)

    def chained(self, key: PRNGKeyArray, starts: Sites, sweeps: int) -> dict[str, Float[np.ndarray, "chain sweep"]]:
        step = jax.jit(lambda key, turn, *each: lax.map(lambda x: self._step(key, turn, *x), each))
        mixture, data = self.problem.fitted
        blank = Runner(Gibbs(mixture), data, self.problem.target.hyper, 0).init(1)[0]
        states = jax.jit(jax.vmap(partial(self._start, blank)))(starts)
        observations = {name: x for name, x in starts.items() if name not in self._latent}
        found = []
        for turn in range(_WARMUP + sweeps):
            if turn == 0 or turn > _WARMUP:
                values = self._encoded(observations)
            states, fresh, statistics = step(key, turn, np.arange(_CHAINS), states, values, observations)
            if turn >= _WARMUP:
                observations, statistics = jax.device_get((fresh, statistics))
                found.append(statistics)
        return jax.tree.map(lambda *x: np.stack(x, 1), *found)

    def _start(self, blank: MixtureState, sites: Sites) -> MixtureState:
        labels = (
            x.at[: self.problem.units(m)].set(sites.get(named("label", m), 0)) for m, x in enumerate(blank.labels)
        )
        return blank._replace(labels=tuple(labels))

    def _step(
        self, key: PRNGKeyArray, turn: Array, chain: Array, state: MixtureState, values: Any, observations: Sites
    ) -> tuple[MixtureState, Sites, Sites]:
        """One sweep, new data given its result, and the statistics of that result beside the old data."""
        k_sweep, k_sites, k_data = jax.random.split(jax.random.fold_in(key, turn * _CHAINS + chain), 3)
        mixture, data = self.problem.fitted
        hyper = self.problem.target.hyper._replace(move_labels=turn >= _HELD)  # type: ignore[arg-type]
        sweep_key = key_of(jax.random.key_data(k_sweep))
        state, _ = Gibbs(mixture).step(sweep_key, state, data._replace(values=values), hyper)
        latent = unpadded(self.problem.sites(k_sites, state), self._latent)
        trace = self._trace(k_data, latent)
        return state, {name: trace[name]["value"] for name in observations}, self._statistics(latent | observations)

    def _encoded(self, observations: dict[str, Any]) -> Any:
        """Each chain's data as the kernel reads it, by the way that a fit's takes."""
        view = self.problem.view
        each = []
        for chain in range(_CHAINS):
            data = with_drawn(self.problem, {name: x[chain] for name, x in observations.items()})
            each.append(self.problem.emission.encode(replace(view, data=data), np.zeros_like(view.is_value))[1])
        return jax.tree.map(lambda *x: np.stack(x), *each)

    def _statistics(self, sites: Sites) -> Sites:
        """None depends on how the clusters are numbered."""
        found = {}
        for name, site in self._trace(jax.random.key(0), sites).items():
            x = site["value"]
            if name not in self._latent:
                found[f"log density of {name}"] = site["fn"].log_prob(x)
                found[f"mean of {name}"] = jnp.arcsinh(x.astype(float)).mean()
            elif name.startswith("label"):
                x = x[self._observed] if name == "label" else x  # a sweep sums out the other points' labels
                found[f"{name}: in use"] = (jnp.diff(jnp.sort(x)) > 0).sum()
                found[f"{name}: first two alike"] = x[0] == x[min(1, len(x) - 1)]
            elif own_name(name).startswith("log_") and "odds" not in name:  # of simplexes
                found[name] = jnp.exp(2 * x).mean()
            elif x.ndim > 1 and len(x) == self.problem.components and x[0].size <= _MOST_ENTRIES:
                found |= {f"{name}[{i}]": entry for i, entry in enumerate(jnp.arcsinh(x).mean(0).ravel())}
                found[f"{name} squared"] = (jnp.arcsinh(x) ** 2).mean()
            else:
                found[name] = jnp.arcsinh(x.astype(float)).mean()
        return found

    def _trace(self, key: PRNGKeyArray, given: Sites) -> dict[str, Any]:
        program = handlers.seed(handlers.condition(self.model._program, given), key)
        trace = handlers.trace(program).get_trace(Given(self.problem, observed=False))
        return {name: site for name, site in trace.items() if site["type"] == "sample" and site["value"].size}

    @cached_property
    def _observed(self) -> Int[np.ndarray, " observed"]:
        view = self.problem.view
        return np.unique(view.holder(view.levels[0])[self.problem.emission.usable(view)])

    @cached_property
    def _latent(self) -> Sites:
        """The shapes of the sites that are not data."""
        sites = jax.eval_shape(lambda key: {k: x["value"] for k, x in self._trace(key, {}).items()}, jax.random.key(0))
        return {name: x for name, x in sites.items() if own_name(name) not in ("values", "words")}


def _judged(direct: dict[str, Any], chained: dict[str, Float[np.ndarray, "chain sweep"]]) -> pd.DataFrame:
    """By ranks, which heavy tails do not upset. The errors come from the spread between chains."""
    from scipy import stats

    rows = {}
    for name, draws in direct.items():
        ranks = stats.rankdata(np.append(draws, chained[name]).astype(float).round(5)) / (2 * len(draws))
        for label, x in ((name, ranks), (f"{name}, spread", (ranks - 0.5) ** 2)):
            prior, by_chain = x[: len(draws)], x[len(draws) :].reshape(_CHAINS, -1).mean(1)
            if len(np.unique(ranks)) > (1 if label == name else 2) or np.isnan(ranks).any():
                error = max(stats.sem(by_chain), 1e-12)
                z = (by_chain.mean() - prior.mean()) / np.hypot(error, stats.sem(prior))
                rows[label] = z, prior.var() / error**2
    table = pd.DataFrame.from_dict(rows, orient="index", columns=["z", "effective_draws"]).rename_axis("statistic")
    is_unbiased = table["z"].abs() < stats.t.isf(_FALSE_ALARM / (2 * len(table)), _CHAINS - 1)
    verdicts = np.select([~is_unbiased, table["effective_draws"] < _FEWEST_EFFECTIVE], ["biased", "stuck"], "ok")
    return table.assign(verdict=verdicts)
