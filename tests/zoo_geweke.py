"""Geweke's (2004) test for the zoo: a sweep, alternated with new data from a program, must keep its joint."""

import jax
import jax.numpy as jnp
import numpy as np
import numpyro.distributions as dist
from numpyro import handlers
from proof import FALSE_ALARM, forward_sample, geweke_faults
from zoo_proof import PRIOR, data_of, parameters_of

import stickzoo as sz
from stickzoo.inference import Rates, Regressions, Topics, parts_of
from stickzoo.inference.engines.hierarchical import Gibbs, named
from stickzoo.inference.primitives.keys import key_of

DP, ALPHA, STAY = sz.DP(dist.Gamma(4.0, 3.0)), dist.Gamma(6.0, 2.0), dist.Beta(3.0, 3.0)
DIRICHLET, WORDS = sz.Dirichlet(dist.Gamma(5.0, 5.0)), sz.Categorical(dist.Gamma(5.0, 7.0))
FULL, DIAGONAL = sz.Gaussian(**PRIOR), sz.Gaussian("diagonal", **PRIOR)


def _scope_level(problem, level):
    group = problem.structure.scope(level).group
    return None if group is None else problem.view.levels[group]


def statistics(problem, parameters, labels, data):
    mixture = problem.fitted[0]
    learnt = [name for name, prior in problem.priors.items() if isinstance(prior, dist.Distribution)]
    found = {name: jnp.log(parameters.scalars[name]) for name in learnt} | mixture.clusters_in_use(data, labels)
    found |= {f"{name} squared": found[name] ** 2 for name in learnt}
    found |= {f"{name} by clusters": found[name] * (found["clusters"] - 2) for name in learnt if "discount" in name}
    if (root := parameters.scalars.get("typical_root")) is not None:
        found |= {"typical first": jnp.log(root[0, 0]), "typical last": jnp.log(root[1, 1])}
        found |= {"typical tilt": jnp.abs(root[1, 0]), "typical by degrees": jnp.log(root[0, 0]) * found["degrees"]}
    if (variance := parameters.scalars.get("typical_variance")) is not None:
        found |= {"typical variance": jnp.log(variance).sum(), "typical squared": (jnp.log(variance) ** 2).sum()}
    for level, rows in mixture.rows(data).items():
        structure, table = mixture.structure, parameters.weights[level]
        own = labels[level]
        for place in data.nesting.entry(structure, structure.scope(level), labels, level):
            own = own * 16 + place  # in two scopes, equal numbers are an accident of the sticks' order
        counts, chances = rows.counts(labels, None), jnp.exp(table.log_rows)
        here = {
            "weight of the labels": (counts * chances).sum(),
            "spread of a row": (chances[0] ** 2).sum(),
        }
        group = np.asarray(
            problem.view.holder(_scope_level(problem, level))[problem.view.first_items(problem.view.levels[level])]
        )
        pair = np.flatnonzero(group == np.bincount(group).argmax())
        here |= {"neighbours alike": own[pair[0]] == own[pair[1]], "far apart alike": own[pair[0]] == own[pair[-1]]}
        if table.boundary is not None:
            cuts, shares = table.boundary[: problem.units(1)], jnp.exp(table.log_shared[0])
            here |= {"segments": cuts.sum(), "first gap": cuts[1], "neighbouring cuts": (cuts[1:] & cuts[:-1]).sum()}
            here |= {"spread of the shares": (shares**2).sum(), "row by shares": (chances[0] * shares).sum()}
            here["cuts by unlike labels"] = (
                cuts[1:] * (counts[1:] * counts[:-1]).sum((1, 2, 3))[: len(cuts) - 1]
            ).sum()
        elif table.order is not None:
            sticks = jnp.exp(table.log_rows if table.are_sticks else table.log_shared)
            here["first stick"] = jnp.take_along_axis(sticks, table.order, -1)[0, ..., 0].mean()  # no padding
            here["use of the first stick"] = jnp.take_along_axis(rows.pooled(counts), table.order, -1)[..., 0].sum()
            here["sticks of the labels"] = (rows.pooled(counts) * sticks).sum()
        elif table.log_shared is not None:
            here["base of the labels"] = (rows.pooled(counts) * jnp.exp(table.log_shared)).sum()
        if (structure.mask and not level) or named("base", level) in problem.priors:
            here |= {f"weight of label {k}": chances[0, ..., k].mean() for k in range(chances.shape[-1])}
        for name in (name for name in learnt if name in [named(x, level) for x in ("stickiness", "duration")]):
            here["repeats by stickiness"] = (rows.repeats(labels).sum() - 4) * found[name]
        if (durations := table.durations) is not None:
            own_shape, stay = durations.shape[labels[0][0]], jnp.exp(durations.log_chances[labels[0], 0])
            here |= {"shape": own_shape, "staying": stay[0], "staying last": stay[problem.units(0) - 1]}
            here |= {"shape by staying": own_shape * stay[0], "staying by repeats": stay @ rows.repeats(labels)}
            here["sticks of the first label"] = sticks[0, labels[0][0]]
        found |= {f"{name}, level {level + 1}": x for name, x in here.items()}

    components, atom = parameters.components, mixture.component(data, labels)
    relative, log_scale = mixture.family.evidence(
        components, data.values, (mixture.atoms,), mixture.owner(data)
    ).whole()
    found["fit of the labels"] = relative[jnp.arange(len(atom)), atom % mixture.atoms].sum(where=data.observed)
    found["fit of the best"] = log_scale.sum(where=data.observed)
    own = jax.tree.map(lambda x: x[atom[-1 + problem.units(0)]], components)
    if hasattr(components, "log_part_shares"):
        shares = jnp.exp(own.log_part_shares)
        found |= {"spread of the parts' shares": (shares**2).sum(), "first part's share": shares[0]}
        components, own = parts_of(components), jax.tree.map(lambda x: x[shares.argmax()], own)
    if "seeds" in problem.priors:
        found["first seed"], found["first label"] = (
            jnp.exp(components.log_topics[0, 0]),
            (atom == 0).sum(where=data.observed),
        )
    if isinstance(components, Topics):
        return found | {"spread of a topic": jnp.exp(2 * own.log_topics).sum()}
    if isinstance(components, Rates):
        return found | {"first rate": own.log_rate[0], "rates squared": (own.log_rate**2).sum()}
    found |= {"mean": own.mean[0], "mean squared": jnp.log1p(own.mean**2).sum()}
    if not isinstance(components, Regressions):
        return found | {"variance": jnp.log(own.variance).sum()}
    found |= {
        "first root": jnp.log(own.root[0, 0]),
        "last root": jnp.log(own.root[1, 1]),
    }
    if (prior := problem.emission.nonconjugate) is None or prior.correlation is not None:
        found["tilt"] = jnp.abs(own.root[1, 0])
    return found | ({"slopes squared": jnp.log1p(own.slopes**2).sum()} if own.slopes.size else {})


def faults(model, grouped, step=None, chains=32, sweeps=500, false_alarm=FALSE_ALARM):
    problem = model._problem(grouped)
    (mixture, like), hyper = problem.fitted, problem.target.hyper
    step = step or Gibbs(mixture).step

    def direct(key):
        sites, blank = forward_sample(model, grouped, key), mixture.blank(like, hyper)
        labels = [own.at[: problem.units(m)].set(sites.get(named("label", m), 0)) for m, own in enumerate(blank.labels)]
        state, data = (
            blank._replace(parameters=parameters_of(problem, sites), labels=tuple(labels)),
            data_of(problem, sites),
        )
        return (state, data), statistics(problem, state.parameters, state.labels, data), is_kept(key, sites)

    def is_kept(key, sites):
        """The cost of rounding is a factor of at most 1 on the joint, so rejection draws from their product."""
        if not np.any(problem.priors.get("rounding", 0)):
            return True
        latent = {name: x for name, x in sites.items() if name != "values"}
        cost = handlers.trace(handlers.condition(model.program, latent)).get_trace(grouped)["rounding_cost"]
        return jnp.log(jax.random.uniform(jax.random.fold_in(key, 1))) < cost["fn"].log_factor

    def alternate(carry, key):
        k_sweep, k_data = jax.random.split(key)
        state, _ = step(key_of(jax.random.key_data(k_sweep)), *carry, hyper)
        given = {named("label", m): own[: problem.units(m)] for m, own in enumerate(state.labels)}
        sites = forward_sample(
            model,
            grouped,
            k_data,
            given
            | problem.emission.sites(jax.tree.map(lambda x: x[: problem.components], state.parameters.components)),
        )
        return (state, data_of(problem, sites)), statistics(problem, state.parameters, state.labels, carry[1])

    k_direct, k_chain = jax.random.split(jax.random.key(0))
    *drawn, kept = jax.jit(lambda keys: jax.lax.map(direct, keys))(jax.random.split(k_direct, 16 * sweeps + chains))
    starts, found = jax.tree.map(lambda x: np.asarray(x)[np.asarray(kept)], drawn)
    run = jax.jit(lambda start, keys: jax.lax.scan(alternate, start, keys)[1])
    chained = [
        run(jax.tree.map(lambda x, c=c: x[c], starts), keys)
        for c, keys in enumerate(jax.random.split(k_chain, (chains, sweeps)))
    ]
    return geweke_faults(
        {name: x[chains:] for name, x in found.items()}, jax.tree.map(lambda *x: np.stack(x), *chained), false_alarm
    )
