"""Components under which groups of columns are independent, each with a family of its own.

A factor's scalars and parameters have its prefix before their names, as in "poisson.shape".
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Self

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int, PRNGKeyArray

from ..primitives.evidence import Evidence
from ..primitives.keys import branch
from ..primitives.scalars import Prior, Scalar
from .family import Cells, Family, Labelled, Owner, Rounding, Scalars, VectorFamily

ByFactor = tuple[Any, ...]  # values or statistics


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Factored:
    """The factors' parameters. Like each of theirs, it reads as a named tuple of arrays."""

    factors: ByFactor
    prefixes: tuple[str, ...] = field(metadata={"static": True})

    def __iter__(self) -> Iterator[Array]:
        return iter(jax.tree.leaves(self))

    @property
    def _fields(self) -> list[str]:
        return [prefix + name for prefix, own in zip(self.prefixes, self.factors, strict=True) for name in own._fields]

    def _asdict(self) -> dict[str, Array]:
        return dict(zip(self._fields, self, strict=True))

    def _make(self, arrays: Iterable[Any]) -> Self:
        return jax.tree.unflatten(jax.tree.structure(self), arrays)

    def _replace(self, **changes: Any) -> Self:
        return self._make((self._asdict() | changes).values())


@dataclass(frozen=True)
class Product:
    families: tuple[VectorFamily, ...]
    prefixes: tuple[str, ...]

    def cells(self, values: ByFactor) -> Cells:
        return Cells(sum(family.cells(own).size for _, family, own in self._each(values)), "parameters")

    def evidence(
        self,
        parameters: Factored,
        values: ByFactor,
        shape: tuple[int, ...],
        owner: Owner = None,
        rounding: Rounding = None,
    ) -> Evidence:
        each = [
            family.evidence(own, points, shape, owner, _rounding(prefix, rounding))
            for prefix, family, own, points in self._each(parameters.factors, values)
        ]

        def logs(chunks: ByFactor) -> Array:
            return sum((evidence.logs(chunk) for evidence, chunk in zip(each, chunks, strict=True)), jnp.zeros(()))

        return Evidence.of(logs, tuple(evidence.inputs for evidence in each))

    def completed(
        self,
        key: PRNGKeyArray,
        parameters: Factored,
        values: ByFactor,
        atom: Int[Array, " point"],
        rounding: Rounding = None,
    ) -> ByFactor | None:
        filled = [
            family.completed(branch(key, i), own, points, atom, _rounding(prefix, rounding))
            for i, (prefix, family, own, points) in enumerate(self._each(parameters.factors, values))
        ]
        return _with_filled(values, filled)

    def incomplete(self, values: ByFactor) -> ByFactor | None:
        return _with_filled(values, [family.incomplete(own) for _, family, own in self._each(values)])

    def sketch(self, values: ByFactor) -> Float[np.ndarray, "point feature"]:
        return np.hstack([family.sketch(own) for _, family, own in self._each(values)])

    def statistics(self, values: ByFactor, atom: Int[Array, " point"], atoms: int) -> ByFactor:
        return tuple(family.statistics(own, atom, atoms) for _, family, own in self._each(values))

    def expected_statistics(
        self, parameters: Factored, values: ByFactor, shares: Float[Array, "point atom"], rounding: Rounding = None
    ) -> ByFactor:
        return tuple(
            family.expected_statistics(own, points, shares, _rounding(prefix, rounding))
            for prefix, family, own, points in self._each(parameters.factors, values)
        )

    def pooled(self, statistics: ByFactor) -> ByFactor:
        return tuple(family.pooled(own) for _, family, own in self._each(statistics))

    def redraw_prior(
        self,
        key: PRNGKeyArray,
        statistics: ByFactor,
        scalars: Scalars,
        priors: Mapping[str, Prior],
        group: int | None,
        points: Labelled,
    ) -> Scalars:
        drawn = dict(scalars)
        for i, (prefix, family, own, values) in enumerate(self._each(statistics, points.values)):
            given = within(prefix, scalars), within(prefix, priors), group, Labelled(values, points.atom)
            drawn |= prefixed(prefix, family.redraw_prior(branch(key, i), own, *given))
        return drawn

    def draw(self, key: PRNGKeyArray, statistics: ByFactor, scalars: Scalars) -> Factored:
        each = enumerate(self._each(statistics))
        drawn = (family.draw(branch(key, i), own, within(prefix, scalars)) for i, (prefix, family, own) in each)
        return Factored(tuple(drawn), self.prefixes)

    def mean(self, statistics: ByFactor, scalars: Scalars) -> Factored:
        means = (family.mean(own, within(prefix, scalars)) for prefix, family, own in self._each(statistics))
        return Factored(tuple(means), self.prefixes)

    def mode(self, statistics: ByFactor, scalars: Scalars) -> Factored:
        modes = (family.mode(own, within(prefix, scalars)) for prefix, family, own in self._each(statistics))
        return Factored(tuple(modes), self.prefixes)

    def log_prior(self, parameters: Factored, scalars: Scalars) -> Scalar:
        each = self._each(parameters.factors)
        return _total(family.log_prior(own, within(prefix, scalars)) for prefix, family, own in each)

    def log_likelihood(
        self, parameters: Factored, statistics: ByFactor, rounding: Rounding = None
    ) -> Float[Array, " atom"]:
        each = self._each(parameters.factors, statistics)
        return _total(
            family.log_likelihood(own, sums, _rounding(prefix, rounding)) for prefix, family, own, sums in each
        )

    def log_marginal(self, statistics: ByFactor, scalars: Scalars) -> Float[Array, " atom"]:
        each = self._each(statistics)
        return _total(family.log_marginal(own, within(prefix, scalars)) for prefix, family, own in each)

    def affinity(self, statistics: ByFactor, scalars: Scalars) -> Float[Array, "atom atom"]:
        each = self._each(statistics)
        return 1 + _total(family.affinity(own, within(prefix, scalars)) - 1 for prefix, family, own in each)

    def _each(self, *by_factor: ByFactor) -> Iterator[ByFactor]:
        return zip(self.prefixes, self.families, *by_factor, strict=True)


def factors_of(family: Family) -> list[tuple[str, Family]]:
    """With their prefixes. Any other family is its own only factor."""
    return list(zip(family.prefixes, family.families, strict=True)) if isinstance(family, Product) else [("", family)]


def within(prefix: str, named: Mapping[str, Any]) -> dict[str, Any]:
    return {name.removeprefix(prefix): x for name, x in named.items() if name.startswith(prefix)}


def prefixed(prefix: str, named: Mapping[str, Any]) -> dict[str, Any]:
    return {prefix + name: x for name, x in named.items()}


def _rounding(prefix: str, rounding: Rounding) -> Rounding:
    return None if rounding is None else rounding.get(f"{prefix}rounding")


def _with_filled(values: ByFactor, filled: list[Any]) -> ByFactor | None:
    if all(own is None for own in filled):
        return None
    return tuple(given if own is None else own for given, own in zip(values, filled, strict=True))


def _total(terms: Iterable[Array]) -> Array:
    return jnp.stack(list(terms)).sum(0)
