"""Pairs of words that a corpus uses as one, by their normalised pointwise mutual information (Bouma, 2009)."""

import math
from collections import Counter
from collections.abc import Iterable
from itertools import pairwise

from .lexicon import Lexicon, runs_of

_FEWEST_USES = 5
_LEAST_NPMI = 0.6


def collocations(texts: Iterable[str], lexicon: Lexicon) -> list[str]:
    """Of neighbouring content words, in one spelling each."""
    runs = [lexicon.words(run) for text in texts for run in runs_of(text)]
    stem = {entry.word: entry.stem for entry in lexicon.entries({word for run in runs for word in run})}
    singles = Counter(stem[word] for run in runs for word in run if word in stem)
    neighbours = [pair for run in runs for pair in pairwise(run) if pair[0] in stem and pair[1] in stem]
    pairs = Counter((stem[first], stem[second]) for first, second in neighbours)
    spelling = {(stem[first], stem[second]): f"{first} {second}" for first, second in neighbours}
    total = sum(map(len, runs))

    def npmi(first: str, second: str) -> float:
        uses = pairs[first, second]
        return math.log(uses * total / (singles[first] * singles[second])) / math.log(total / uses)

    return [spelling[pair] for pair, uses in pairs.items() if uses >= _FEWEST_USES and npmi(*pair) >= _LEAST_NPMI]
