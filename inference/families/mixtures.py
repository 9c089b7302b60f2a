"""Components that are themselves mixtures of Gaussians (Fox et al., 2011), with shares ~ Dirichlet(1 / parts).

The labels are drawn with the parts summed out. Each point's part is then drawn like a gap in the data.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax.nn import logsumexp
from jaxtyping import Array, Bool, Float, Int, PRNGKeyArray

from ..primitives import across
from ..primitives.draws import choose, log_dirichlet
from ..primitives.evidence import Evidence, in_chunks, tally
from ..primitives.scalars import Prior, Scalar
from ..primitives.special import log_rising
from ..primitives.uniform import uniform
from .diagonal import Diagonal, Normals
from .family import Cells, Family, Labelled, Owner, Rounding, Scalars
from .gaussian import Readings, Regression, Regressions


class MixedRegressions(NamedTuple):
    log_part_shares: Float[Array, "atom part"]
    mean: Float[Array, "atom part value"]
    slopes: Float[Array, "atom part value lag"]
    root: Float[Array, "atom part value value"]


class MixedNormals(NamedTuple):
    log_part_shares: Float[Array, "atom part"]
    mean: Float[Array, "atom part value"]
    variance: Float[Array, "atom part value"]


Mixed = MixedRegressions | MixedNormals


class InParts(NamedTuple):
    values: Any  # without gaps, if the parts' family needs that
    part: Int[Array, " point"]


class PartStatistics(NamedTuple):
    counts: Float[Array, "atom part"]
    of_parts: Any  # they lead with atom x part, as the parts' family reads them


@dataclass(frozen=True)
class Mixtures:
    """For one table of components, which all groups share."""

    family: Regression | Diagonal
    parts: int

    def cells(self, values: Any) -> Cells:
        size, name, are_gathered = self._of_parts.cells(values)
        return Cells(self.parts * size, f"parts x {name}", are_gathered)

    def evidence(
        self, parameters: Mixed, values: Any, shape: tuple[int, ...], owner: Owner = None, rounding: Rounding = None
    ) -> Evidence:
        by_part = self._by_part(parameters, values, rounding)
        return Evidence.of(lambda chunk: logsumexp(by_part.logs(chunk), -1).reshape(-1, *shape), by_part.inputs)

    def completed(
        self, key: PRNGKeyArray, parameters: Mixed, values: Any, atom: Int[Array, " point"], rounding: Rounding = None
    ) -> InParts:
        k_part, k_gaps = jax.random.split(key)
        own = self._of_parts.evidence(parts_of(parameters), values, (self.parts,), atom, rounding)
        part = choose(uniform(k_part, atom.shape), in_chunks(own.logs, own.inputs) + parameters.log_part_shares[atom])
        filled = self._of_parts.completed(k_gaps, parts_of(parameters), values, atom * self.parts + part)
        return InParts(values if filled is None else filled, part)

    def incomplete(self, values: Any) -> InParts:
        filled = self._of_parts.incomplete(values)
        return InParts(values if filled is None else filled, jnp.zeros(len(_present(values)), int))

    def statistics(self, values: InParts, atom: Int[Array, " point"], atoms: int) -> PartStatistics:
        counts = tally((atoms, self.parts), (atom, values.part), _present(values.values) & (atom < atoms))
        each = self._of_parts.statistics(values.values, atom * self.parts + values.part, atoms * self.parts)
        return PartStatistics(counts, each)

    def expected_statistics(
        self, parameters: Mixed, values: Any, shares: Float[Array, "point atom"], rounding: Rounding = None
    ) -> PartStatistics:
        by_part = self._by_part(parameters, values, rounding)
        joint = (shares * _present(values)[:, None])[..., None] * jax.nn.softmax(by_part.logs(by_part.inputs))
        each = self._of_parts.expected_statistics(parts_of(parameters), values, joint.reshape(len(joint), -1))
        return PartStatistics(joint.sum(0), each)

    def pooled(self, statistics: PartStatistics) -> PartStatistics:
        return PartStatistics(across.total(statistics.counts), self._of_parts.pooled(statistics.of_parts))

    def redraw_prior(
        self,
        key: PRNGKeyArray,
        statistics: PartStatistics,
        scalars: Scalars,
        priors: Mapping[str, Prior],
        group: int | None,
        points: Labelled,
    ) -> Scalars:
        return self._of_parts.redraw_prior(key, statistics.of_parts, scalars, priors, group, points)

    def draw(self, key: PRNGKeyArray, statistics: PartStatistics, scalars: Scalars) -> Mixed:
        k_shares, k_parts = jax.random.split(key)
        log_shares = log_dirichlet(k_shares, statistics.counts + 1 / self.parts)
        return mixed(log_shares, self._of_parts.draw(k_parts, statistics.of_parts, scalars))

    def mean(self, statistics: PartStatistics, scalars: Scalars) -> Mixed:
        return mixed(self._mean_log_shares(statistics), self._of_parts.mean(statistics.of_parts, scalars))

    def mode(self, statistics: PartStatistics, scalars: Scalars) -> Mixed:
        """The shares' mode is that of their logits, as for the rows of weights."""
        return mixed(self._mean_log_shares(statistics), self._of_parts.mode(statistics.of_parts, scalars))

    def log_prior(self, parameters: Mixed, scalars: Scalars) -> Scalar:
        return parameters.log_part_shares.sum() / self.parts + self._of_parts.log_prior(parts_of(parameters), scalars)

    def log_likelihood(
        self, parameters: Mixed, statistics: PartStatistics, rounding: Rounding = None
    ) -> Float[Array, " atom"]:
        each = self._of_parts.log_likelihood(parts_of(parameters), statistics.of_parts, rounding)
        return (statistics.counts * parameters.log_part_shares + each.reshape(-1, self.parts)).sum(1)

    def log_marginal(self, statistics: PartStatistics, scalars: Scalars) -> Float[Array, " atom"]:
        each = self._of_parts.log_marginal(statistics.of_parts, scalars).reshape(-1, self.parts)
        counts = statistics.counts
        return (each + log_rising(1 / self.parts, counts)).sum(1) - log_rising(1.0, counts.sum(1))

    def affinity(self, statistics: PartStatistics, scalars: Scalars) -> Float[Array, "atom atom"]:
        """That of their largest parts."""
        largest = jnp.arange(len(statistics.counts)) * self.parts + statistics.counts.argmax(1)
        return self._of_parts.affinity(jax.tree.map(lambda x: x[largest], statistics.of_parts), scalars)

    def side_by_side(
        self, part: Int[np.ndarray, " point"], ours: Bool[np.ndarray, " point"], theirs: Bool[np.ndarray, " point"]
    ) -> Int[np.ndarray, " point"]:
        """The parts once two components are one. Those for which it has no room join the last."""
        apart = part + self.parts * theirs
        sizes = np.bincount(apart[ours | theirs], minlength=2 * self.parts)
        rank = np.minimum(np.argsort(np.argsort(-sizes, stable=True)), self.parts - 1)
        return np.where(ours | theirs, rank[apart], part).astype(part.dtype)

    @property
    def _of_parts(self) -> Family:
        return self.family

    def _by_part(self, parameters: Mixed, values: Any, rounding: Rounding) -> Evidence:
        """Of a point together with its part, under each component."""
        log_shares = parameters.log_part_shares
        each = self._of_parts.evidence(parts_of(parameters), values, log_shares.shape, None, rounding)
        return Evidence.of(lambda chunk: each.logs(chunk) + log_shares, each.inputs)

    def _mean_log_shares(self, statistics: PartStatistics) -> Float[Array, "atom part"]:
        return jax.nn.log_softmax(jnp.log(statistics.counts + 1 / self.parts))


def family_of_parts(family: Family) -> Family:
    """The family itself, unless it is one of mixtures."""
    return family.family if isinstance(family, Mixtures) else family


def parts_of(parameters: Mixed) -> Regressions | Normals:
    """All components' parts, in one row."""
    log_shares, *rest = parameters
    kind: Any = Normals if isinstance(parameters, MixedNormals) else Regressions
    return kind(*(x.reshape(log_shares.size, *x.shape[2:]) for x in rest))


def mixed(log_shares: Float[Array, "atom part"], parts: Regressions | Normals) -> Mixed:
    kind: Any = MixedNormals if isinstance(parts, Normals) else MixedRegressions
    return kind(log_shares, *(x.reshape(*log_shares.shape, *x.shape[1:]) for x in parts))


def _present(values: Any) -> Bool[Array, " point"]:
    return values.present if isinstance(values, Readings) else ~jnp.isnan(values).all(1)
