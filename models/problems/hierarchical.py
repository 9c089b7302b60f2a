"""A resolved model of the hierarchical engine, with its data."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import jax
import numpy as np
import pandas as pd
from jaxtyping import Array, Bool, Int, PRNGKeyArray

from stickzoo.data import Grouped, InputError, View
from stickzoo.inference import Mixtures
from stickzoo.inference.engines.hierarchical import (
    Hyperparameters,
    Mixture,
    MixtureState,
    SegmentLimits,
    Structure,
    Target,
    arrays,
    in_stick_order,
    named,
    segment_sites,
)

from ..components.emission import Emission
from ..priors.masks import Allowed
from ..priors.resolved import Resolved
from ..priors.seeds import SeedWords
from .running import refusals


@dataclass(frozen=True, eq=False)
class HierarchicalProblem:
    resolved: Resolved
    structure: Structure
    emission: Emission
    view: View
    view_of: Callable[[Grouped], View]  # for new data
    mask: Allowed | None = None
    seeds: SeedWords | None = None
    limits: SegmentLimits | None = None

    @property
    def data(self) -> Grouped:
        return self.view.data

    @property
    def priors(self) -> dict[str, Any]:
        return self.resolved.priors

    @property
    def components(self) -> int:
        return self.units(self.structure.components.group) * self.structure.clusters(0)

    @cached_property
    def target(self) -> Target:
        return replace(self.lay_out(self.view), log_jacobian=float(self.emission.log_jacobian(self.view).sum()))

    @property
    def fitted(self) -> tuple[Mixture, Any]:
        """The first two arguments of the engine's predictions."""
        return self.target.mixture, self.target.data

    @refusals()
    def lay_out(self, view: View, hidden: Bool[np.ndarray, " item"] | None = None) -> Target:
        emission = self.emission
        family, values, observed = emission.encode(view, np.zeros_like(view.is_value) if hidden is None else hidden)
        hyper = Hyperparameters(self.priors, jax.device_put(emission.fixed), nonconjugate=emission.nonconjugate)
        allowed = None if self.mask is None else self.allowed(view)
        limits = self.limits if view is self.view else self.limits and self.limits._replace(counts=None)
        return Target.of(Mixture(self.structure, family), hyper, values, observed, view.owners(), allowed, limits)

    def allowed(self, view: View) -> Bool[np.ndarray, "group label"]:
        assert self.mask is not None
        return self.mask.table(view.names(view.levels[-1]), is_new=view is not self.view)

    def units(self, level: int | None) -> int:
        return 1 if level is None else self.view.size(self.view.levels[level])

    def kinds(self, level: int) -> Int[np.ndarray, " label"]:
        """Labels of one kind have the same prior, so they can switch."""
        count = self.structure.clusters(level)
        marks: list[Any] = [np.zeros(count)]
        if (base := self.priors.get(named("base", level))) is not None:
            marks.append(np.resize(base, count))
        if level == 0:
            named_topics = count if self.emission.fixed is not None else len(self.seeds or ())
            marks += [np.minimum(np.arange(count), named_topics), *(map(list, self.mask.rows) if self.mask else ())]
        return np.unique(np.array(marks, float), axis=1, return_inverse=True)[1]

    def start(self, init: Any) -> str | dict[int, Int[np.ndarray, " _unit"]]:
        if isinstance(init, str):
            return init
        given = init if isinstance(init, Mapping) else {1: init}
        if unknown := [level for level in given if level not in [m + 1 for m in self.structure.reported]]:
            raise InputError(f"init has labels for level {unknown[0]!r}, which this model does not cluster")
        return {level - 1: self._in_sequence(np.asarray(labels), level - 1) for level, labels in given.items()}

    def sites(self, key: PRNGKeyArray, state: MixtureState) -> dict[str, Array]:
        (scalars, weights, components), labels, completed = in_stick_order(*self.fitted, state)
        found = scalars | self.emission.sites(jax.tree.map(lambda x: x[: self.components], components))
        for level, (log_rows, log_shared, *_) in weights.items():
            tables: dict[str, Any] = {"log_weights": log_rows, "log_shared_weights": log_shared, "label": labels[level]}
            found |= {named(name, level): x for name, x in tables.items()}
        if (durations := weights[0].durations) is not None:
            found |= {"duration_shape": durations.shape, "log_duration_chances": durations.log_chances}
        if isinstance(self.target.mixture.family, Mixtures):
            found["part"] = completed.part
        return found | (segment_sites(key, self.target.data, state.parameters) if self.limits else {})

    def dimensions(self) -> dict[str, tuple[str, ...]]:
        return {**self.emission.dimensions, **arrays.dimensions(self.structure)}

    def coordinates(self) -> dict[str, Sequence[Any]]:
        return {}

    def _in_sequence(self, labels: np.ndarray, level: int) -> Int[np.ndarray, " unit"]:
        """From one label per unit or per input row, in input order."""
        view = self.view
        orders = {source: view.input_order(source) for source in (view.levels[level], view.row_level)}
        source = next((source for source, order in orders.items() if labels.shape == order.shape), None)
        if source is None or pd.isna(labels).any():
            raise InputError(
                f"init needs one label for each of the {len(orders[view.row_level]):,} rows, "
                f"or for each unit of level {level + 1}"
            )
        placed = np.zeros(view.size(source), int)
        placed[orders[source]] = (
            labels if labels.dtype.kind in "iu" and labels.min() >= 0 else pd.factorize(labels, sort=True)[0]
        )
        return placed[view.holder(source)[view.first_items(view.levels[level])]]
