"""The data cut between its outermost groups, for several devices. Warm-up's search stays on one."""

from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from ...driver.errors import Refused
from ...driver.mesh import Mesh
from ...driver.sharding import ShardedKernel, Shards, balanced, ranges
from ...families.gaussian import Readings, is_readings
from ...families.words import Tokens
from ...primitives.spans.sharding import Largest, grains_for
from .cvb import CVB, Cells, Shares
from .layout import Data, lane_shapes, nest, padded_size, spans_of
from .state import Mixture, MixtureState, Parameters
from .structure import Structure
from .target import Target
from .weights import Weights


def sharded_level(structure: Structure) -> int:
    """The level of the units that are independent given what all share."""
    return 0 if structure.root == 1 and not structure.chains else structure.top


def sharding_of(target: Target, mesh: Mesh, kernel: Callable[[Mixture], Any]) -> ShardedKernel | None:
    if not mesh.devices:
        return None
    structure = target.structure
    if structure.mask:
        raise Refused("a mask ties its groups' draws together, so it runs on one device")
    if structure.is_semi_markov:
        raise Refused("explicit durations run on one device")
    if structure.root > 1 and structure.layers[-1].dynamics:
        raise Refused("this model's outermost groups form one chain, so it runs on one device")
    count = mesh.shards(target.units(sharded_level(structure)))
    mixture, shards = shards_of(target.mixture, target.data, count, mesh.largest)
    return ShardedKernel(mesh.devices, shards, kernel(mixture))


def sharding_of_cells(target: Target, mesh: Mesh, cells: Cells) -> ShardedKernel | None:
    """For CVB0. Each device has some documents, with their cells."""
    if (by_token := sharding_of(target, mesh, CVB)) is None:
        return None
    shards = by_token.shards
    documents = shards.places[1]
    group, word, tokens = jax.device_get((cells.group, cells.word, cells.tokens))
    edges = np.searchsorted(group[tokens > 0], [*documents[:, 0], target.units(1)])
    cell = ranges(edges, padded_size(np.diff(edges).max()))
    own_group = np.where(cell < 0, 0, group[cell] - documents[:, :1])
    cut = Cells(shards.data, own_group, word[cell], tokens[cell], np.zeros((len(cell), 0), int))  # type: ignore[arg-type]

    def walk(state: Any, change: Callable[[Any, Any], Any]) -> Any:
        if not isinstance(state, Shares):
            return shards.walk(state, change)

        def counts(by_group: Any, by_word: Any) -> tuple[Any, Any]:
            return change(by_group, 1), change(by_word, None)

        parameters = shards.walk(state.parameters, change)
        now = counts(state.by_group, state.by_word)
        return Shares(parameters, change(state.by_cell, "cell"), *now, counts(*state.before), change(state.steps, None))

    places = {**shards.places, "cell": cell}
    return replace(by_token, shards=Shards(cut, places, {**shards.sizes, "cell": len(tokens)}, walk))


def for_the_first_process(target: Target, mesh: Mesh, state: MixtureState, blank: MixtureState) -> MixtureState:
    """All start from the first process's clusters, so the others' groups forget their weights over their own.

    They take the first's shared sticks, if any. Under even weights, spare clusters would catch data and keep them.
    """
    structure = target.structure
    state = with_room_for_gaps(target, mesh, state)
    weights = dict(state.parameters.weights)
    for level, fresh in blank.parameters.weights.items():
        if (shared := weights[level].log_shared) is not None and structure.scope(level).group is None:
            first = jnp.asarray(mesh.gathered(shared.tolist())[0], shared.dtype)
            first = first[..., None, :] if structure.layers[level].dynamics == "markov" else first
            fresh = fresh._replace(log_rows=jnp.broadcast_to(first, fresh.log_rows.shape))
        if jax.process_index() and structure.owner(level).group is None:
            weights[level] = fresh._replace(boundary=weights[level].boundary)
    return state._replace(parameters=state.parameters._replace(weights=weights))


def with_room_for_gaps(target: Target, mesh: Mesh, state: MixtureState) -> MixtureState:
    """If any process's data has gaps, every process's state has completed values, since all run one program."""
    if any(mesh.gathered(state.completed is not None)) and state.completed is None:
        return state._replace(completed=target.data.values)
    return state


def shards_of(mixture: Mixture, data: Data, count: int, largest: Largest) -> tuple[Mixture, Shards]:
    structure = mixture.structure
    nesting = jax.device_get(data.nesting)
    top = sharded_level(mixture.structure)
    owners = [held[real] for held, real in zip(nesting.owner, nesting.real, strict=False)]
    holder = np.asarray(nesting.ancestor(0, top))[nesting.real[0]]
    edges = {top: balanced(np.cumsum(np.bincount(holder)), count)}
    for level in reversed(range(top)):
        edges[level] = np.searchsorted(owners[level], edges[level + 1])
    held = [
        [x[edges[m][part] : edges[m][part + 1]] - x[edges[m][part]] for m, x in enumerate(owners)]
        for part in range(count)
    ]
    rooms = [
        *map(padded_size, largest([np.diff(edges[m]).max() if m in edges else 1 for m in range(structure.root + 1)]))
    ]
    index: dict[Any, np.ndarray] = {m: ranges(x, rooms[m]) for m, x in edges.items()}
    sizes: dict[Any, int] = {m: nesting.size(m) for m in edges}
    if (group := structure.components.group) is not None:
        owner = np.repeat(index[group], mixture.atoms, 1)
        index["component"] = owner * mixture.atoms + np.tile(
            np.arange(mixture.atoms), rooms[group]
        )  # padding stays < 0
        sizes["component"] = mixture.components(data)

    lanes = _common_lanes(structure, held, largest)
    nestings = _stacked([nest(structure, x, rooms, lanes) for x in held])
    values = data.values
    family = mixture.family
    spans = None
    if isinstance(values, Tokens) and values.point is not None:
        point = np.asarray(values.point)
        ends = np.searchsorted(point, edges[0])
        token = ranges(ends, padded_size(*largest([np.diff(ends).max()])))
        values = Tokens(values.word[token], np.where(token < 0, rooms[0] - 1, point[token] - edges[0][:-1, None]))  # type: ignore[arg-type]
        family = replace(family, bags=rooms[0])  # type: ignore[type-var]
    else:
        values = jax.tree.map(
            lambda x: _readings(x, index[0], largest) if is_readings(x) else x[index[0]], values, is_leaf=is_readings
        )
    if data.spans is not None:
        lengths = [np.bincount(x[1]) for x in held]
        known = np.asarray(data.spans.corpus.transcripts.stories)
        grains = grains_for(lengths, largest)
        ages, counts = largest([len(data.spans.ages), len(data.spans.counts)])
        each = (
            spans_of(x, ages, known[a:b] if counts > 1 else None, grains, rooms[1])
            for x, (a, b) in zip(lengths, pairwise(edges[2]), strict=True)
        )
        spans = _stacked([x._replace(ages=np.arange(ages), counts=np.arange(counts)) for x in each])  # type: ignore[arg-type]
    whole = Data(values, data.observed[index[0]], nestings, None, spans)
    return Mixture(structure, family), Shards(whole, index, sizes, lambda x, change: _walk(mixture, x, change))


def _common_lanes(structure: Structure, owners: list[list[np.ndarray]], largest: Largest) -> dict[int, tuple[int, int]]:
    found = {}
    for level in lane_shapes(structure, owners[0]):
        (number,) = largest([max(lane_shapes(structure, x)[level][0] for x in owners)])
        found[level] = number, largest([max(lane_shapes(structure, x, number)[level][1] for x in owners)])[0]
    return found


def _readings(values: Readings, index: np.ndarray, largest: Largest) -> Readings:
    cut = Readings(values.joint[index], values.present[index])
    rows, columns = largest([0, 0] if values.patterns is None else list(values.patterns.shape))
    if not rows:
        return cut
    patterns = np.ones((len(index), rows, columns), bool)
    if values.pattern is None or values.patterns is None:  # only another process has gaps
        return Readings(*cut[:2], np.zeros(index.shape, int), patterns)  # type: ignore[arg-type]
    patterns[:, : len(values.patterns)] = values.patterns
    return Readings(*cut[:2], values.pattern[index], patterns)  # type: ignore[arg-type]


def _walk(mixture: Mixture, state: Any, change: Callable[[Any, Any], Any]) -> Any:
    structure = mixture.structure

    def each(tree: Any, level: Any) -> Any:
        return jax.tree.map(lambda x: change(x, level), tree)

    if isinstance(state, dict):
        return each(state, None)
    if isinstance(state, MixtureState):
        labels = tuple(change(x, level) for level, x in enumerate(state.labels))
        return MixtureState(_walk(mixture, state.parameters, change), labels, each(state.completed, 0))
    weights = {}
    for level, table in state.weights.items():
        group = structure.layers[level].sharing.group
        scope = structure.scope(level).group
        weights[level] = Weights(*map(each, table, (group, scope, scope, group, None, None)))
    owner = structure.components.group
    return Parameters(each(state.scalars, None), weights, each(state.components, owner and "component"))


def _stacked(trees: list[Any]) -> Any:
    return jax.tree.map(lambda *x: np.stack(x), *trees)
