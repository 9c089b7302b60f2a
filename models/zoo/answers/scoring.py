"""The held-out score. What is hidden depends on the data alone, so that models compare point by point."""

import numpy as np
from jaxtyping import Bool

from stickzoo.data import InputError, View
from stickzoo.inference import queries

from ...results import Score, hidden_fifths, scored_tokens
from ..fitting.words import WordEmission, padded
from .posterior import Posterior
from .samples import Sample, Samples


def score(posterior: Posterior, view: View, ahead: bool = False) -> Score:
    """`ahead` hides the last fifth of each sequence, as autoregressive components always do."""
    design, emission = posterior.design, posterior.design.emission
    is_sequence, ahead = bool(design.structure.chains), ahead or bool(getattr(emission, "order", 0))
    forecast = ahead and is_sequence
    hide = _last_fifths(view) if ahead else hidden_fifths(view) if view.outermost or is_sequence else view.is_value
    usable = emission.usable(view)
    if not len(items := np.flatnonzero(hide & usable)):
        raise InputError("there is nothing to score: the new groups have too few datapoints that the fit can read")

    if forecast and design.structure.mask == "once":
        raise InputError("autoregressive components are scored by forecasts, which mask='once' does not give")
    samples = Samples(design, posterior.draws, view, hide)
    if not forecast:
        (family, hidden), point = emission.probes(view, items), padded(view.holder(view.levels[0])[items], 0)

    def density(sample: Sample) -> np.ndarray:
        if forecast:
            return np.asarray(queries.log_evidence(*samples.as_one_chain, sample.parameters))[items]
        shares = samples.smoothed(sample)[0]
        return np.asarray(queries.predictions(*samples.laid_out, sample.parameters, family, hidden, point, shares))[
            : len(items)
        ]

    # A hidden point's density is linear in its group's weights, unless labels of other points or levels tie them.
    linear = design.structure.clustered == [0] and not is_sequence
    densities = list(map(density, samples.each(range(posterior.draws.shape[0]), linear)))
    log_density = np.logaddexp.reduce(densities, dtype=float) - np.log(len(densities)) + emission.log_units(view)[items]
    if not np.isfinite(log_density).all():
        raise FloatingPointError("the score is not finite; are the priors or the data extreme?")

    if isinstance(emission, WordEmission):
        points = scored_tokens(view, items, np.array(emission.vocabulary)[emission.words(view)[items]])
        return Score(points.assign(log_density=log_density), int((view.is_value & ~usable).sum()))
    points = view.ids(0).iloc[items, :1].reset_index(drop=True)
    return Score(points.assign(row=np.argsort(view.input_order(0))[items], log_density=log_density), 0)


def _last_fifths(view: View) -> Bool[np.ndarray, " item"]:
    sequence = view.holder(view.sequences or (1 if view.outermost else None))
    left = np.searchsorted(sequence, sequence, side="right") - np.arange(len(sequence))
    return np.asarray(left <= np.round(np.bincount(sequence) / 5)[sequence])
