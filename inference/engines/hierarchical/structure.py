"""What a model's groups share. Levels count from 0, the datapoints. Above the last is a root, never clustered."""

import math
from dataclasses import dataclass, replace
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
    # None if the level is not clustered. "ordered" is STM's sticks, whose labels are a means to those below, and
    # "segments" TSM's rows, which runs of groups share.
    prior: Literal["dirichlet", "sticks", "ordered", "segments"] | None = None
    dynamics: Dynamics | None = None
    sharing: Sharing = Sharing()
    most_shape: int = 0  # of the negative binomial durations, if a lone Markov level has explicit ones


@dataclass(frozen=True)
class Structure:
    layers: tuple[Layer, ...]
    components: Sharing = Sharing()
    mask: Literal["table", "once"] | None = None  # on the datapoints' labels
    joined: bool = False  # all levels in one chain, which is slower, but gives each point's odds from its past alone

    @property
    def root(self) -> int:
        return len(self.layers)

    @property
    def top(self) -> int:
        """The level of the outermost groups. With one level, those are the sequences."""
        return max(self.root - 1, 1)

    @property
    def clustered(self) -> list[int]:
        return [level for level, layer in enumerate(self.layers) if layer.prior]

    @property
    def reported(self) -> list[int]:
        return [level for level in self.clustered if self.layers[level].prior != "ordered"]

    @property
    def is_special(self) -> bool:
        """Whether it is STM or TSM, which no string describes."""
        return any(layer.prior in ("ordered", "segments") for layer in self.layers)

    @property
    def is_semi_markov(self) -> bool:
        return self.layers[0].most_shape > 0

    @property
    def markov(self) -> "Structure":
        """With stickiness in place of explicit durations."""
        return replace(self, layers=(replace(self.layers[0], most_shape=0), *self.layers[1:]))

    @property
    def chains(self) -> list[int]:
        return [level for level, layer in enumerate(self.layers) if layer.dynamics]

    @property
    def atoms(self) -> tuple[int, ...]:
        """The shape of the table of components, or of each group's own."""
        return self.cluster_shape(0)

    @property
    def is_flat(self) -> bool:
        """Whether all datapoints draw their labels independently from one row, for one table of components."""
        shared = self.layers[0].sharing == self.components == Sharing()
        return shared and self.clustered == [0] and not (self.chains or self.mask)

    @property
    def clusters_texts(self) -> bool:
        """Whether a datapoint is by default a whole text. Ungrouped tokens say nothing of their labels."""
        return self.is_flat and self.root == 1

    @property
    def is_plain(self) -> bool:
        """Whether a label's number alone names a cluster, at every level."""
        return all(self.owner(level) == Sharing() for level in self.reported)

    @property
    def unmasked(self) -> "Structure":
        """A mask's table gives each outermost group its own copy of the rows, renormalised."""
        points, *above = self.layers
        if self.mask == "table" and points.sharing.group is None:
            points = replace(points, sharing=replace(points.sharing, group=self.top))
        return replace(self, layers=(points, *above), mask=None)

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

    def owner(self, level: int) -> Sharing:
        """What a label belongs to. Under another entry of this key, the same number names another cluster."""
        common = reduce(Sharing.__and__, self.users(level))
        return Sharing(common.group, frozenset(m for m in common.clusters if m > level))

    def cluster_shape(self, level: int) -> tuple[int, ...]:
        return (*self.context(self.owner(level), level), self.layers[level].size)

    def clusters(self, level: int) -> int:
        """How many a unit of this level can be in."""
        return math.prod(self.cluster_shape(level))

    def scope(self, level: int) -> Sharing:
        """Within one entry of this key, a label always means the same."""
        if (layer := self.layers[level]).prior in ("ordered", "segments"):  # the key of their sticks, or of their base
            return layer.sharing if layer.prior == "ordered" else Sharing(self.top)
        return reduce(Sharing.__and__, self.users(level), self.layers[level].sharing)

    def is_hierarchical(self, level: int) -> bool:
        """Whether rows are Dirichlet around shared sticks, rather than the sticks themselves."""
        layer = self.layers[level]
        if layer.prior == "segments":
            return True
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
        if self.joined:
            return [range(self.root)]
        stages = []
        low = 0
        while low <= max(self.clustered):
            high = low + 1
            for level in range(low, self.root):
                if level < high and self.layers[level].dynamics:
                    high = max(high, self.chain_group(level))
            stages.append(range(low, high))
            low = high
        return stages

    def is_chain(self, stage: range) -> bool:
        return self.joined or self.layers[stage.start].dynamics is not None


def named(name: str, level: int) -> str:
    """A quantity's name at a level, as users see it: label, label_2, label_3."""
    return f"{name}_{level + 1}" if level else name
