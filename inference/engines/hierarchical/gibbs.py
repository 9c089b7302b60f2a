"""The blocked Gibbs sweep."""

from dataclasses import dataclass

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, PRNGKeyArray

from ...driver.runner import Info
from ...families import nonconjugate
from ...families.adaptive import followed_in_search
from ...families.custom import CustomFamily
from ...families.family import rounding_of
from ...families.predictive import has_predictive, one_at_a_time
from ...primitives import across
from ...primitives.devices import seldom
from ...primitives.scalars import Scalar, learnt
from .collapsed import reseat
from .group_keys import GroupKeys
from .layout import Data, Labels
from .new_labels import can_split
from .no_revisits import retell
from .splits import split_or_merge
from .state import Hyperparameters, Mixture, MixtureState, Parameters, is_conjugate
from .structure import Sharing, Structure

# An attempt to split or merge costs a few sweeps, and among many points seldom succeeds. So it is made on about
# this many points a sweep.
_SPLIT_POINTS = 5000
# Gaussians have better moves, which go through the points one by one. So they are for small data.
_EVERY_SWEEP = 1024  # points
_MOST_IN_SEQUENCE = 8192
_SPLITS = 2  # attempts, each time
_WINDOWS = 4  # in each group and sweep, under the mask "once"


@dataclass(frozen=True)
class Gibbs:
    mixture: Mixture

    def init(self, key: PRNGKeyArray, data: Data, hyper: Hyperparameters) -> MixtureState:
        return self.mixture.blank(data, hyper)

    def step(
        self, key: PRNGKeyArray, state: MixtureState, data: Data, hyper: Hyperparameters
    ) -> tuple[MixtureState, Info]:
        k_labels, k_parameters = jax.random.split(key)
        state, log_evidence = lax.cond(
            hyper.move_labels, lambda: self.redraw_labels(k_labels, state, data, hyper), lambda: (state, jnp.zeros(()))
        )
        drawn = self.redraw_parameters(k_parameters, state, data, hyper)
        traced = learnt(drawn.scalars, hyper.priors) | self.mixture.clusters_in_use(data, state.labels)
        if (boundary := drawn.weights[0].boundary) is not None:
            traced["segments"] = across.total((boundary & data.nesting.real[1]).sum())
        return state._replace(parameters=drawn), Info(traced | {"log_likelihood": across.total(log_evidence)}, {})

    def redraw_labels(
        self, key: PRNGKeyArray, state: MixtureState, data: Data, hyper: Hyperparameters
    ) -> tuple[MixtureState, Scalar]:
        """All labels jointly, then the gaps in the data, and then the moves that sum the components out."""
        k_labels, k_gaps, k_moves, _ = jax.random.split(key, 4)
        mixture = self.mixture
        labels, log_evidence = redraw_labels(
            GroupKeys(k_labels, data.nesting), mixture, data, state.parameters, state.labels
        )
        state = state._replace(labels=labels)
        if hyper.components is not None:
            return state, log_evidence

        scalars, _, components = state.parameters
        atom = mixture.component(data, labels)
        completed = mixture.family.completed(
            across.on_this_device(k_gaps), components, data.values, atom, rounding_of(scalars)
        )
        state = state._replace(completed=completed)
        if is_conjugate(mixture, hyper) and not across.is_sharded():
            state = self.move_between_modes(k_moves, state, data)
        return state, log_evidence

    def move_between_modes(self, key: PRNGKeyArray, state: MixtureState, data: Data) -> MixtureState:
        """They leave the components, and then the rows of weights, to be drawn again before any use."""
        k_coin, k_noise, k_reseat, k_splits = jax.random.split(key, 4)
        mixture = self.mixture
        structure = mixture.structure
        points = len(data.observed)
        can_reseat = _can_reseat(structure)
        if not (
            has_predictive(mixture.family) and points <= _MOST_IN_SEQUENCE and (can_reseat or can_split(structure))
        ):
            if not (structure.is_flat and can_split(structure)):
                return state
            attempt = jax.random.bernoulli(k_coin, min(max(_SPLIT_POINTS / points, 0.02), 0.25))
            return seldom(attempt, lambda: split_or_merge(k_splits, mixture, data, state), state)

        def moved() -> MixtureState:
            values = data.values if state.completed is None else state.completed
            sequential = one_at_a_time(k_noise, mixture.family, values, state.parameters.scalars)
            now = state
            if can_reseat:
                now = state._replace(labels=(reseat(k_reseat, mixture, data, state, *sequential), *state.labels[1:]))
            if not can_split(structure):
                return now

            def attempt(turn: Array, now: MixtureState) -> MixtureState:
                return split_or_merge(jax.random.fold_in(k_splits, turn), mixture, data, now, sequential)

            return lax.fori_loop(0, _SPLITS, attempt, now)

        if points <= _EVERY_SWEEP:
            return moved()
        return seldom(jax.random.bernoulli(k_coin, _EVERY_SWEEP / points), moved, state)

    def redraw_parameters(
        self, key: PRNGKeyArray, state: MixtureState, data: Data, hyper: Hyperparameters
    ) -> Parameters:
        k_weights, k_prior, k_components = jax.random.split(key, 3)
        family = self.mixture.family
        before, weights, components = state.parameters
        scalars = dict(before)
        weights = dict(weights)
        for level, rows in self.mixture.rows(data).items():
            keys = GroupKeys(k_weights, data.nesting).fold(level)
            weights[level], scalars = rows.redraw(keys, state.labels, weights[level], scalars, hyper.priors)
        points = self.mixture.labelled(data, state)
        if isinstance(family, CustomFamily):
            components = family.redraw(k_components, components, points, hyper.move_labels)
        elif hyper.nonconjugate is not None:
            moments = self.mixture.statistics(data, state)
            components = nonconjugate.redraw(k_components, hyper.nonconjugate, components, moments)
        elif hyper.components is None:
            statistics = self.mixture.statistics(data, state)
            group = self.mixture.structure.components.group
            scalars |= family.redraw_prior(k_prior, statistics, scalars, hyper.priors, group, points)
            components = family.draw(across.on_this_device(k_components, group), statistics, scalars)
        held = jax.tree.map(lambda new, old: jnp.where(hyper.learn, new, old), scalars, before)
        followed = {name: x for name, x in scalars.items() if name in followed_in_search(scalars)}
        return Parameters(held | followed, weights, components)


def _can_reseat(structure: Structure) -> bool:
    """Whether the datapoints' labels are independent given their rows, and pick from one table of components."""
    is_free = not (structure.layers[0].dynamics or structure.mask or structure.is_special)
    return is_free and structure.components == Sharing() and structure.layers[0].size > 1


def redraw_labels(
    keys: GroupKeys, mixture: Mixture, data: Data, parameters: Parameters, labels: Labels, windows: int = _WINDOWS
) -> tuple[Labels, Scalar]:
    """Labels, and the data's log density: with the labels summed out, or under the mask "once" given them."""
    posterior = mixture.label_posterior(data, parameters)
    if mixture.structure.mask != "once":
        return posterior.draw(posterior.quantiles(keys))
    labels = lax.fori_loop(0, windows, lambda i, labels: retell(keys.fold(i), posterior, data, labels), labels)
    return labels, posterior.evidence.at(mixture.cluster(data, labels, 0)).sum()
