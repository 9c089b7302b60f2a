"""Between the zoo's programs and its engine, on tiny data."""

import jax
import jax.numpy as jnp
import numpy as np

import stickzoo as sz
from stickzoo.inference import Counts, Normals, Rates, Readings, Regressions, Tokens, Topics
from stickzoo.inference.engines.hierarchical import Parameters, named
from stickzoo.inference.engines.hierarchical.durations import Durations
from stickzoo.inference.engines.hierarchical.weights import Weights
from stickzoo.inference.families.mixtures import mixed

# Eight points in groups of 2, 1, 3 and 2, and those in two groups. Mostly it is the sizes that matter.
INNER, OUTER = np.array([0, 0, 1, 2, 2, 2, 3, 3]), np.array([0, 0, 0, 1, 1, 1, 1, 1])
VALUES = np.random.default_rng(0).normal(size=(8, 2))
GAPS = np.where(np.array([[0, 0], [0, 1], [0, 0], [0, 0], [1, 1], [0, 0], [0, 0], [1, 0]]), np.nan, VALUES)
# Light tails, so that the statistics have small variances and short autoregressions stay tame.
PRIOR = {"center": 0, "scale": 1, "spread": 1.2, "shrinkage": 0.7, "degrees": 7.0}


def reals(*groups, values=VALUES):
    return sz.Grouped.from_arrays(values, groups)


def words(*groups):
    return sz.Grouped.from_arrays(np.array([0, 1, 2, 0, 0, 1, 2, 2]), groups)


def parameters_of(problem, sites):
    """The engine's parameters from values of the program's sites."""
    mixture, data = problem.fitted
    blank = mixture.blank(data, problem.target.hyper).parameters

    def table(name, like):
        given = sites[name].reshape(-1, *like.shape[1:])
        return like.at[: len(given)].set(given)

    weights = {
        level: Weights(
            table(named("log_weights", level), own.log_rows),
            None if own.log_shared is None else table(named("log_shared_weights", level), own.log_shared),
            own.order,
        )
        for level, own in blank.weights.items()
    }
    if "boundary" in sites:  # the engine gives every sentence a copy of its segment's weights
        boundary = blank.weights[0].boundary.at[: len(sites["boundary"])].set(sites["boundary"] > 0)
        first = jax.lax.cummax(jnp.where(boundary, jnp.arange(len(boundary)), 0))
        weights[0] = weights[0]._replace(log_rows=weights[0].log_rows[first], boundary=boundary)
    if "duration_shape" in sites:
        weights[0] = weights[0].lasting(Durations(sites["duration_shape"], sites["log_duration_chances"]))
    if "log_topics" in sites:
        components = Topics(sites["log_topics"])
    elif "deviation" in sites:
        root = sites["deviation"][..., None] * sites.get("correlation", jnp.eye(2))
        components = Regressions(sites["mean"], blank.components.slopes[: problem.components], root)
    elif "mean_rate" in problem.priors:
        components = Rates(jnp.log(sites["rate"]))
    elif "variance" in sites:
        components = Normals(sites["mean"], sites["variance"])
    else:
        slopes = jnp.moveaxis(sites["slopes"], 0, -1) if "slopes" in sites else jnp.zeros((*sites["mean"].shape, 0))
        components = Regressions(sites["mean"], slopes, jnp.linalg.cholesky(jnp.linalg.inv(sites["precision"])))
    if "log_part_shares" in sites:
        components = mixed(sites["log_part_shares"], components)
    components = jax.tree.map(lambda own, like: like.at[: len(own)].set(own), components, blank.components)
    return Parameters({name: sites.get(name, x) for name, x in blank.scalars.items()}, weights, components)


def data_of(problem, sites):
    """The engine's data with the values that the program drew, and the same gaps."""
    data, like = problem.fitted[1], problem.fitted[1].values
    if isinstance(like, Tokens):
        known = np.flatnonzero(problem.emission.usable(problem.view))
        return data._replace(values=like._replace(word=like.word.at[known].set(sites["words"])))
    drawn = sites["values"]
    if isinstance(like, Counts):
        count = jnp.where(jnp.isnan(like.count), like.count, jnp.zeros_like(like.count).at[: len(drawn)].set(drawn))
        return data._replace(values=like._replace(count=count))
    if problem.emission.order:
        lags = [jnp.roll(drawn, lag + 1, 0) for lag in range(problem.emission.order)]
        drawn = jnp.hstack([*lags, drawn - lags[0]])
    with jax.ensure_compile_time_eval():
        old = np.asarray(like.joint if isinstance(like, Readings) else like)
    new = jnp.where(np.isnan(old) | (old == 0), old, jnp.zeros(old.shape).at[: len(drawn)].set(drawn))
    return data._replace(values=like._replace(joint=new) if isinstance(like, Readings) else new)
