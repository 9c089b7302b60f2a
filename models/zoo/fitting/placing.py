"""Where the prior tells labels apart, the clusters that the search found must go to the labels that suit them."""

import jax
import numpy as np
from jaxtyping import Float

from stickzoo.inference import MixtureState, named

from .design import Design


def is_needed(design: Design) -> bool:
    bases = [named("base", level) in design.priors for level in design.structure.reported]
    return "seeds" in design.priors or (any(bases) and design.emission.fixed is None and not design.structure.mask)


def placed(design: Design, state: MixtureState) -> MixtureState:
    """The labels renumbered, and with every seed word in its own topic, where a word has a label to itself."""
    from scipy.optimize import linear_sum_assignment

    (mixture, data), labels = design.fitted, list(map(np.array, state.labels))
    for level in (m for m in design.structure.reported if design.structure.owner(m).group is None):
        size, counted = mixture.structure.layers[level].size, data.nesting.real[level] if level else data.observed
        uses = np.bincount(labels[level], np.asarray(counted), size)
        base = design.priors.get(named("base", level), np.zeros(size))
        gain = np.outer(uses / uses.sum(), base) + 1e-9 * np.eye(size)
        if level == 0 and "seeds" in design.priors:
            gain += 1e3 * _seeds_held(design, state)
        labels[level] = linear_sum_assignment(gain, maximize=True)[1][labels[level]]
    if (seeds := design.priors.get("seeds")) is not None and data.values.point is None:
        topic = np.full(len(design.view.data.vocabulary or ()) + 1, -1)
        topic[seeds.word] = seeds.topic
        labels[0] = np.where((own := topic[np.asarray(data.values.word)]) < 0, labels[0], own)
    return state._replace(labels=tuple(jax.device_put(labels)))


def _seeds_held(design: Design, state: MixtureState) -> Float[np.ndarray, "cluster label"]:
    """The share of each label's seed words that each cluster holds."""
    (mixture, data), seeds = design.fitted, design.priors["seeds"]
    counts, held = np.asarray(mixture.statistics(data, state))[:, seeds.word], np.zeros((mixture.atoms,) * 2)
    np.add.at(held.T, seeds.topic, (counts / np.maximum(counts.sum(0), 1)).T)
    return held / np.maximum(held.sum(0), 1)
