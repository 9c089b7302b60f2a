"""TSM's segments, from the boundaries of its draws."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float

from stickzoo.data import View

from ...news.answer import choose_starts
from .posterior import Posterior


class Boundaries(NamedTuple):
    probability: Float[np.ndarray, " unit"]
    starts: Bool[np.ndarray, " unit"]


def boundaries(posterior: Posterior, view: View) -> Boundaries:
    """Boundaries do not depend on how topics are numbered, so all chains count."""
    samples, cutting = posterior.samples(view), posterior.design.cutting
    assert cutting is not None
    if view is posterior.design.view:
        drawn = np.concatenate(posterior.draws.thinned["boundary"])
    else:
        drawn = np.array(
            [samples.real(1, x.parameters.weights[0].boundary) for x in samples.each(range(posterior.draws.shape[0]))]
        )
    groups = np.split(drawn.mean(0), np.flatnonzero(np.diff(view.owners()[1])) + 1)
    counts = cutting.counts if cutting.counts is not None and view is posterior.design.view else [None] * len(groups)
    return Boundaries(drawn.mean(0), np.concatenate(list(map(choose_starts, groups, counts))))
