"""What a model's groups share. Levels count from 0, the datapoints. Above the last is a root, never clustered."""

from dataclasses import dataclass
from functools import reduce
from typing import Literal

Dynamics = Literal["markov", "block"]


@dataclass(frozen=True)
class Sharing:
    """What picks an entry of a table: a group, and the labels of some levels above.

    A table has one axis for the group, then one for each level above, outermost first. An axis that plays no
    part has length 1, so tables broadcast against each other.
    """

    group: int | None = None  # the level whose units each have their own entry
    clusters: frozenset[int] = frozenset()

    def __and__(self, other: "Sharing") -> "Sharing":
        group = None if self.group is None or other.group is None else max(self.group, other.group)
        return Sharing(group, self.clusters & other.clusters)


@dataclass(frozen=True)
class Layer:
    """The labels of one level, and the rows of weights that they are drawn from."""

    size: int = 1
    prior: Literal["dirichlet", "sticks"] | None = None  # None if the level is not clustered
    dynamics: Dynamics | None = None
    sharing: Sharing = Sharing()


@dataclass(frozen=True)
class Structure:
    layers: tuple[Layer, ...]
    components: Sharing = Sharing()

    @property
    def root(self) -> int:
        return len(self.layers)

    @property
    def clustered(self) -> list[int]:
        return [level for level, layer in enumerate(self.layers) if layer.prior]

    @property
    def atoms(self) -> tuple[int, ...]:
        """The shape of the table of components."""
        return (*self.context(self.components, 0), self.layers[0].size)

    @property
    def is_flat(self) -> bool:
        """Whether all datapoints draw their labels independently from one row."""
        return self.clustered == [0] and not self.layers[0].dynamics and self.layers[0].sharing == Sharing()

    def above(self, level: int) -> range:
        """The levels above, in the order of a table's axes."""
        return range(self.root - 1, level, -1)

    def context(self, sharing: Sharing, level: int) -> tuple[int, ...]:
        """The lengths of a table's axes for the levels above `level`."""
        return tuple(self.layers[m].size if m in sharing.clusters else 1 for m in self.above(level))

    def users(self, level: int) -> list[Sharing]:
        """The keys of the tables that this level's labels index."""
        keys = [self.components, *(layer.sharing for layer in self.layers[:level] if layer.prior)]
        return keys[:1] if level == 0 else [key for key in keys if level in key.clusters]

    def scope(self, level: int) -> Sharing:
        """Within one entry of this key, a label always means the same."""
        return reduce(Sharing.__and__, self.users(level), self.layers[level].sharing)

    def is_hierarchical(self, level: int) -> bool:
        """Whether rows are Dirichlet around shared sticks, rather than the sticks themselves."""
        layer = self.layers[level]
        return layer.prior == "sticks" and (layer.dynamics == "markov" or layer.sharing != self.scope(level))

    def chain_group(self, level: int) -> int:
        """The level at each of whose units this level's chain starts afresh."""
        keys = [self.layers[level].sharing, *self.users(level)]
        return min([max(self.root - 1, level + 1), *(key.group for key in keys if key.group is not None)])

    def chain_context(self, level: int) -> list[int]:
        """The levels at each change of whose label this level's chain starts afresh."""
        keys = [self.layers[level].sharing, *self.users(level)]
        return [m for m in range(level + 1, self.chain_group(level)) if any(m in key.clusters for key in keys)]

    def stages(self) -> list[range]:
        """The levels that are drawn together, from the bottom. A chain takes in the levels whose units it crosses."""
        stages, low = [], 0
        while low <= max(self.clustered):
            high = low + 1
            for level in range(low, self.root):
                if level < high and self.layers[level].dynamics:
                    high = max(high, self.chain_group(level))
            stages.append(range(low, high))
            low = high
        return stages


def named(name: str, level: int) -> str:
    """A quantity's name at a level, as users see it: label, label_2, label_3."""
    return f"{name}_{level + 1}" if level else name
