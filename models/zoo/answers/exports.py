"""What ArviZ gets beyond the file's own groups: the kept draws aligned, and their pointwise log likelihood."""

from typing import Any

import numpy as np
from jaxtyping import Int

from stickzoo.inference import named, queries

from ..fitting.words import WordEmission
from .pictures import value_names
from .posterior import Posterior

Groups = dict[str, Any]  # xarray datasets, by name


def groups(posterior: Posterior, listed: Int[np.ndarray, " listed"]) -> Groups:
    found = {"aligned_draws": _aligned(posterior, listed)}
    if posterior.design.structure.mask != "once":  # whose labels cannot be summed out
        found["log_likelihood"] = _pointwise(posterior)
    chains, kept = posterior.draws.thinned["log_weights"].shape[:2]
    return {name: x.assign_coords(chain=np.arange(chains), draw=np.arange(kept)) for name, x in found.items()}


def _aligned(posterior: Posterior, listed: Int[np.ndarray, " listed"]) -> Any:
    import xarray

    design, emission, found = posterior.design, posterior.design.emission, xarray.Dataset()
    for level, alignment in posterior.alignments.items():
        cluster, unit, size = named("cluster", level), named("unit", level), alignment.order.shape[-1]
        labels = np.take_along_axis(np.argsort(alignment.order), posterior.draws.thinned[named("label", level)], -1)
        shown = listed if level == 0 else np.flatnonzero(alignment.shares)
        shares = np.apply_along_axis(np.bincount, -1, labels, minlength=size)[..., shown] / labels.shape[-1]
        rows = _rows(posterior, design.view.levels[level])[design.probed(level)]
        found[named("share", level)] = ("chain", "draw", cluster), shares
        found[named("label", level)] = ("chain", "draw", unit), labels[..., rows >= 0]
        found = found.assign_coords({cluster: shown, unit: rows[rows >= 0]})
    if 0 not in posterior.alignments or emission.fixed is not None:
        return found
    leading = ("chain", "draw", "cluster")
    if isinstance(emission, WordEmission):
        topics = np.exp(posterior.aligned("log_topics")[:, :, listed])
        return found.assign(topics=((*leading, "word"), topics)).assign_coords(word=list(emission.vocabulary))
    like = posterior.components
    stored = {name: posterior.aligned(name)[:, :, listed] for name, x in like._asdict().items() if x.size}
    flat = {name: x.reshape(-1, *x.shape[3:]) for name, x in stored.items()}
    public = emission.public(like._make(flat.get(name, np.zeros((*flat["mean"].shape, 0))) for name in like._fields))
    own = {"mean": public.means, "deviation": np.sqrt(np.diagonal(public.covariances, axis1=1, axis2=2))}
    found = found.assign({name: ((*leading, "value"), x.reshape(stored["mean"].shape)) for name, x in own.items()})
    return found.assign_coords(value=value_names(emission))


def _pointwise(posterior: Posterior) -> Any:
    """For each of the smallest units that are independent given a draw: points, or sequences, or clustered groups."""
    import xarray

    design, view = posterior.design, posterior.design.view
    stage, structure = design.structure.stages()[-1], design.structure
    own = view.levels[stage.start]
    whole = (*view.levels, view.root)[stage.stop] if structure.is_chain(stage) else own
    holder = view.holder(whole)
    unit, shift = holder[view.first_items(own)], np.bincount(holder, design.emission.log_units(view))
    order = np.zeros(1, int) if whole is None else view.input_order(whole)

    def terms(parameters: Any) -> np.ndarray:
        each = np.asarray(queries.log_evidence(*design.fitted, parameters))[: len(unit)]
        return np.asarray(np.bincount(unit, each) + shift, np.float32)[order]

    chains = posterior.draws.shape[0]
    kept = np.array([terms(sample.parameters) for sample in posterior.samples(view).each(range(chains))])
    name = "words" if isinstance(design.emission, WordEmission) else "values"
    ids = np.arange(len(order)) if not whole else np.array(view.names(whole))[order]
    dimension = "point" if whole == 0 else "group"
    return xarray.Dataset(
        {name: (("chain", "draw", dimension), kept.reshape(chains, -1, len(order)))}, {dimension: ids}
    )


def _rows(posterior: Posterior, level: int) -> Int[np.ndarray, " unit"]:
    """Each unit's row in `labels`, or -1 if it only stands in for an empty text."""
    view = posterior.design.view
    rows, order = np.full(view.size(level), -1), view.input_order(level)
    rows[order] = np.arange(len(order))
    return rows
