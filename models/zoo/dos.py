"""Degree-of-Sharing strings (Mitra, 2015), as the engine's structures.

A string has one part for the components and one for each level's weights, from the datapoints up. A part's letters
say what it depends on at each level above: F nothing, G the group, C the group's label. P and NP are finite and
nonparametric weights, S makes the labels a chain, and N leaves a level unclustered.
"""

from collections.abc import Mapping

from stickzoo.inference import Dynamics, Layer, Sharing, Structure


def structure_of(dos: str, sizes: Mapping[int, int], dynamics: Mapping[int, Dynamics]) -> Structure:
    """Levels count from 0 here. A chain is Markov unless `dynamics` says otherwise."""
    components, *parts = (part.split("-") for part in dos.split(";"))
    layers = []
    for level, part in enumerate(parts):
        if part == ["N"]:
            layers.append(Layer())
            continue
        chain = dynamics.get(level, "markov") if "S" in part else None
        sharing = _sharing(part[: len(parts) - level - 1], level + 1)
        layers.append(Layer(sizes.get(level, 1), "sticks" if "NP" in part else "dirichlet", chain, sharing))
    return Structure(tuple(layers), _sharing(components[1:], 1))


def _sharing(letters: list[str], first: int) -> Sharing:
    group = first + letters.index("G") if "G" in letters else None
    return Sharing(group, frozenset(level for level, letter in enumerate(letters, first) if letter == "C"))
