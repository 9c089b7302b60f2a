"""Transcripts cut between devices."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

import jax
import numpy as np
from jaxtyping import Int

from ..lanes import bucket, pack
from ..spread import Parts, balanced
from .corpus import Corpus, Grains, lay_out
from .state import State

Largest = Callable[[Sequence[Any]], list[int]]  # each size's maximum over the processes
_BY_UNIT = ("category", "boundary", "category_probability")


def grains_for(lengths: Sequence[Int[np.ndarray, " _transcript"]], largest: Largest) -> Grains:
    """Those that give the units of every part one shape."""
    lanes, most = largest([max(pack(x, 4).number for x in lengths), max(map(len, lengths))])
    (units,) = largest([max(pack(x, 4, lanes).length for x in lengths)])
    return Grains(bucket(most + 1), units, 1, 1, 1, lanes)


def transcript_parts(
    whole: Corpus, slots: Int[np.ndarray, " sentence"], text: Any, max_length: int, count: int, largest: Largest
) -> Parts:
    """`text` has the `words`, the `sentence` of each, and the transcripts' `lengths`."""
    firsts, known = np.append(0, np.cumsum(text.lengths)), np.asarray(whole.transcripts.stories)
    edges = list(pairwise(balanced(firsts[1:], count)))

    def laid_out(a: int, b: int, grains: Grains) -> tuple[Corpus, np.ndarray]:
        own = slice(*np.searchsorted(text.sentence, firsts[[a, b]]))
        sizes = text.lengths[a:b], len(text.vocabulary), max_length, known[a:b], grains
        return lay_out(text.words[own], text.sentence[own] - firsts[a], *sizes)

    grains = grains_for([text.lengths[a:b] for a, b in edges], largest)._replace(words=len(whole.is_word))
    sizes = [(len(x.tokens.word), len(x.repeats.token)) for x, _ in (laid_out(*own, grains) for own in edges)]
    tokens, repeats = largest(np.max(sizes, 0).tolist())
    parts = [laid_out(*own, grains._replace(tokens=tokens, repeats=repeats)) for own in edges]
    index = np.full((count, len(parts[0][0].units.real)), -1)
    for part, ((a, b), (_, own)) in enumerate(zip(edges, parts, strict=True)):
        index[part, own] = slots[firsts[a] : firsts[b]]
    data = jax.tree.map(lambda *x: np.stack(x), *(corpus._replace(seeds=whole.seeds) for corpus, _ in parts))
    return Parts(data, {"unit": index}, {"unit": len(whole.units.real)}, _walk, blank=True)


def _walk(state: Any, change: Callable[[Any, Any], Any]) -> Any:
    if isinstance(state, State):
        return State(**_walk(state._asdict(), change))
    kinds = {name: "unit" if name in _BY_UNIT else None for name in state}
    return {name: jax.tree.map(lambda x, name=name: change(x, kinds[name]), own) for name, own in state.items()}
