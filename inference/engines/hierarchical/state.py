"""What every method knows of a model, and what it carries from step to step."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Int

from ...families.adaptive import is_adaptive, starting_scalars
from ...families.custom import CustomFamily
from ...families.diagonal import Diagonal
from ...families.family import Family, Labelled, Owner, rounding_of
from ...families.mixtures import family_of_parts
from ...families.nonconjugate import Nonconjugate
from ...families.product import factors_of, prefixed, within
from ...primitives import across
from ...primitives.scalars import starting_value
from ...primitives.scatters import segment_sum
from .labels import LabelPosterior
from .layout import Data, Labels
from .masking import renormalised
from .segments import Segments
from .structure import Sharing, Structure, named
from .weights import Rows, Scalars, Weights, stickiness


class Parameters(NamedTuple):
    scalars: Scalars
    weights: dict[int, Weights]  # by clustered level
    components: Any


class MixtureState(NamedTuple):
    parameters: Parameters
    labels: Labels
    completed: Any  # the values with their gaps and parts drawn, where the family needs that


class Hyperparameters(NamedTuple):
    priors: Mapping[str, Any]  # each a `Prior`, or the constants that go with them: a base, and seeds
    components: Any = None  # if they are fixed
    # Warm-up can hold the labels, to fit parameters to labels of its own, and can hold the hyperparameters.
    move_labels: bool = True
    learn: bool = True  # but an adaptive prior's scale is always learnt
    nonconjugate: Nonconjugate | None = None  # the components' prior; that in `priors` then serves only the search


@dataclass(frozen=True)
class Mixture:
    """A structure and a family: all that is static about a model."""

    structure: Structure
    family: Family

    @property
    def atoms(self) -> int:
        return math.prod(self.structure.atoms)

    def components(self, data: Data) -> int:
        """How many there are, over all the groups that have their own."""
        return data.nesting.size(self.structure.components.group) * self.atoms

    def rows(self, data: Data) -> dict[int, Any]:
        """What updates each clustered level's weights."""
        if self.structure.layers[0].prior == "segments":
            return {0: Segments(self.structure.layers[0], data)}
        return {level: Rows(self.structure, data, level) for level in self.structure.clustered}

    def cluster(self, data: Data, labels: Labels, level: int) -> Int[Array, " unit"]:
        """Each unit's label, counted together with the labels above that it belongs to."""
        _, *context = data.nesting.entry(self.structure, self.structure.owner(level), labels, level)
        return jnp.ravel_multi_index((*context, labels[level]), self.structure.cluster_shape(level), mode="clip")

    def cluster_on_host(self, data: Data, labels: Labels, level: int) -> Int[np.ndarray, " unit"]:
        """As `cluster`. Outside a compiled function, JAX would compile each step."""
        if self.structure.owner(level) == Sharing():
            return np.asarray(labels[level])
        nesting, labels = jax.device_get((data.nesting, labels))
        _, *context = nesting.entry(self.structure, self.structure.owner(level), labels, level)
        return np.ravel_multi_index((*context, labels[level]), self.structure.cluster_shape(level), mode="clip")

    def owner(self, data: Data) -> Owner:
        group = self.structure.components.group
        return None if group is None else data.nesting.ancestor(0, group)

    def component(self, data: Data, labels: Labels) -> Int[Array, " point"]:
        atom = self.cluster(data, labels, 0)
        owner = self.owner(data)
        return atom if owner is None else owner * self.atoms + atom

    def labelled(self, data: Data, state: MixtureState) -> Labelled:
        values = data.values if state.completed is None else state.completed
        return Labelled(values, self.component(data, state.labels))

    def statistics(self, data: Data, state: MixtureState) -> Any:
        local = self.family.statistics(*self.labelled(data, state), self.components(data))
        return self.family.pooled(local) if self.structure.components.group is None else local

    def label_posterior(self, data: Data, parameters: Parameters) -> LabelPosterior:
        """Exact under a mask's table. Under the mask "once", it is the unmasked chain's."""
        structure = self.structure
        scalars, weights, components = parameters
        blocks = {level: stickiness(scalars, level) for level in weights if structure.layers[level].dynamics == "block"}
        log_rows = {level: level_weights.log_rows for level, level_weights in weights.items()}
        evidence = self.family.evidence(
            components, data.values, structure.atoms, self.owner(data), rounding_of(scalars)
        )
        if (allowed := data.allowed) is not None:
            log_rows[0] = renormalised(structure, data, log_rows[0])
            table = allowed.reshape(len(allowed), *structure.atoms)
            evidence = evidence.restricted(lambda group: table[group], data.nesting.ancestor(0, structure.top))
        return LabelPosterior(structure.unmasked, data.nesting, log_rows, blocks, evidence, weights[0].durations)

    def blank(self, data: Data, hyper: Hyperparameters) -> MixtureState:
        """Every unit in the first cluster, even weights, and components that have seen nothing."""
        scalars = {name: starting_value(prior) for name, prior in hyper.priors.items()}
        for prefix, factor in factors_of(family_of_parts(self.family)):
            if is_adaptive(own := within(prefix, scalars)):
                start = starting_scalars(own, within(prefix, hyper.priors), isinstance(factor, Diagonal))
                scalars |= prefixed(prefix, start)
        labels = tuple(data.nesting.ancestor(level, None) for level in range(self.structure.root))
        components = hyper.components
        completed = None
        if components is None:
            count = self.components(data)
            completed = self.family.incomplete(data.values)
            nothing = self.family.statistics(data.values if completed is None else completed, labels[0] + count, count)
            components = self.family.mode(nothing, scalars)
        weights = {level: rows.blank() for level, rows in self.rows(data).items()}
        return MixtureState(Parameters(scalars, weights, components), labels, completed)

    def clusters_in_use(self, data: Data, labels: Labels) -> dict[str, Array]:
        found = {}
        for level in self.structure.clustered:
            group = self.structure.owner(level).group
            counted = data.nesting.real[level] if level else data.observed
            size = self.structure.clusters(level)
            cell = data.nesting.ancestor(level, group) * size + self.cluster(data, labels, level)
            uses = segment_sum(counted, cell, data.nesting.size(group) * size)
            found[named("clusters", level)] = across.total(
                ((across.total(uses) if group is None else uses) > 0).sum(), group
            )
        return found


def is_conjugate(mixture: Mixture, hyper: Hyperparameters) -> bool:
    """Whether the components can be summed out exactly."""
    return hyper.nonconjugate is None and not isinstance(mixture.family, CustomFamily)
