"""Data from a model's own program."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import jax
import numpy as np
from numpyro import handlers

from stickzoo.data import Grouped, InputError
from stickzoo.inference import compiled, named

from ...families import Categorical, Multinomial
from ...fixed import Fixed
from ...priors import whole
from ...results import Simulation
from ..fitting.size import check_arrays

if TYPE_CHECKING:
    from ..model import ZooModel


def simulate(
    model: "ZooModel",
    groups: int | Sequence[int] | None,
    points: int,
    dimensions: int | None,
    vocabulary: int | None,
    words: int,
    seed: int,
) -> Simulation:
    structure, components = model._structure(), vars(model)["components"]
    if vars(model).get("segments") is not None:
        raise InputError("a known number of segments is an observation; simulate from replace(segments=None)")
    if dimensions is not None and vocabulary is not None:
        raise InputError("give either dimensions, for real values, or vocabulary, for words")
    names: Any = None
    if isinstance(components, Fixed) and components.gaussians is None:
        names = list(map(str, components.topics.columns))
    elif isinstance(components, Fixed):
        dimensions = components.gaussians.means.shape[1]  # type: ignore[union-attr]
    elif (
        vocabulary is not None
        or isinstance(components, Categorical | Multinomial)
        or (components is None and dimensions is None and ("cvb" in model._defaults.methods or structure.is_special))
    ):
        names = [f"w{i}" for i in range(whole("vocabulary", 200 if vocabulary is None else vocabulary, 1))]

    counts: Any = (
        [10] * (structure.root - model._POINT_LEVELS)
        if groups is None
        else [groups]
        if np.ndim(groups) == 0
        else groups
    )
    shape = [*(whole("groups", count, 1) for count in counts), whole("points", points, 1)]
    bags = names is not None and (
        isinstance(components, Multinomial) or (structure.clusters_texts and not isinstance(components, Categorical))
    )
    ids = list(np.indices(shape).reshape(len(shape), -1)[:-1])
    rows = int(np.prod(shape))
    # Only the blank's sizes matter. Its zeros leave a Gaussian prior at center 0 and scale 1.
    if bags:
        from scipy.sparse import csr_array

        tokens = np.full(rows, whole("words", words, 1)), (np.arange(rows), np.zeros(rows, int))
        blank = Grouped.from_counts(csr_array(tokens, shape=(rows, len(names))), ids, vocabulary=names)
    elif names is not None:
        blank = Grouped.from_arrays(np.zeros(rows, int), ids, vocabulary=names)
    else:
        blank = Grouped.from_arrays(
            np.zeros((rows, whole("dimensions", 2 if dimensions is None else dimensions, 1))), ids
        )

    design = model._design(blank)
    check_arrays(design, design.view)

    def draw(key: jax.Array) -> dict[str, jax.Array]:
        trace = handlers.trace(handlers.seed(model.program, key)).get_trace(blank, observed=False)
        return {name: site["value"] for name, site in trace.items() if name != "lengths"}

    sites = jax.device_get(compiled()(draw)(jax.random.key(seed)))
    values = sites.pop("words") if names is not None else sites.pop("values").astype(float)
    if not np.isfinite(values).all():
        raise InputError("the autoregression that was drawn explodes; raise lag_shrinkage, or draw fewer points")
    table, view = design.view.ids(design.view.row_level), design.view
    drawn = {m: view.averaged(sites.pop(named("label", m)), view.levels[m], view.row_level) for m in structure.reported}
    for level in structure.reported:  # a label is counted together with those above that it belongs to
        levels = sorted([level, *structure.owner(level).clusters], reverse=True)
        table[named("label", level)] = np.ravel_multi_index(
            [drawn[m] for m in levels], [structure.layers[m].size for m in levels]
        )
    if "boundary" in sites:
        group = view.owners()[1]
        segment = np.cumsum(sites["boundary"])
        table["segment"] = view.averaged(
            segment - segment[np.searchsorted(group, group)], view.levels[1], view.row_level
        )
    return Simulation(replace(blank, values=values), table, sites)
