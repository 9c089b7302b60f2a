"""What every method knows of a model, and what it carries from step to step."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import jax.numpy as jnp
from jaxtyping import Array, Int

from ..families.family import Family
from ..scalars import Prior, starting_value
from .labels import LabelPosterior
from .nesting import Data, Labels
from .structure import Structure, named
from .weights import Rows, Scalars, Weights, stickiness


class Parameters(NamedTuple):
    scalars: Scalars
    weights: dict[int, Weights]  # by clustered level
    components: Any


class MixtureState(NamedTuple):
    parameters: Parameters
    labels: Labels
    completed: Any  # the values with their gaps drawn, where the family needs that


class Steering(NamedTuple):
    priors: Mapping[str, Prior]
    components: Any = None  # if they are fixed
    # Warm-up can hold the labels, to fit parameters to labels of its own, and can hold the hyperparameters.
    move_labels: bool = True
    learn: bool = True


@dataclass(frozen=True)
class Mixture:
    """A structure and a family: all that is static about a model."""

    structure: Structure
    family: Family

    @property
    def atoms(self) -> int:
        return math.prod(self.structure.atoms)

    def rows(self, data: Data) -> dict[int, Rows]:
        return {level: Rows(self.structure, data, level) for level in self.structure.clustered}

    def atom(self, data: Data, labels: Labels) -> Int[Array, " point"]:
        """The component of each datapoint."""
        _, *context = data.nesting.entry(self.structure, self.structure.components, labels, 0)
        return jnp.ravel_multi_index((*context, labels[0]), self.structure.atoms, mode="clip")

    def statistics(self, data: Data, state: MixtureState) -> Any:
        values = data.values if state.completed is None else state.completed
        return self.family.statistics(values, self.atom(data, state.labels), self.atoms)

    def label_posterior(self, data: Data, parameters: Parameters) -> LabelPosterior:
        structure, (scalars, weights, components) = self.structure, parameters
        blocks = [level for level in weights if structure.layers[level].dynamics == "block"]
        return LabelPosterior(
            structure,
            data.nesting,
            {level: own.log_rows for level, own in weights.items()},
            {level: stickiness(scalars, level) for level in blocks},
            self.family.evidence(components, data.values, structure.atoms),
        )

    def blank(self, data: Data, hyper: Steering) -> MixtureState:
        """Every unit in the first cluster, even weights, and components that have seen nothing."""
        scalars = {name: starting_value(prior) for name, prior in hyper.priors.items()}
        labels = tuple(data.nesting.ancestor(level, None) for level in range(self.structure.root))
        components, completed = hyper.components, None
        if components is None:
            components = self.family.mode(
                self.family.statistics(data.values, labels[0] + self.atoms, self.atoms), scalars
            )
            if getattr(data.values, "patterns", None) is not None:
                completed = data.values._replace(pattern=None, patterns=None)
        weights = {level: rows.blank() for level, rows in self.rows(data).items()}
        return MixtureState(Parameters(scalars, weights, components), labels, completed)

    def clusters_in_use(self, data: Data, labels: Labels) -> dict[str, Array]:
        found = {}
        for level in self.structure.clustered:
            own, size = (
                (labels[level], self.structure.layers[level].size) if level else (self.atom(data, labels), self.atoms)
            )
            counted = data.nesting.real[level] if level else data.observed
            found[named("clusters", level)] = jnp.zeros(size, bool).at[own].max(counted).sum()
        return found
