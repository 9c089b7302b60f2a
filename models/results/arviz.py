"""What ArviZ gets beyond the file's own groups: aligned draws, their pointwise likelihood and replicated data."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np


class Group(NamedTuple):
    """Its arrays lead with the chain and the draw, unless they are the observed data."""

    variables: dict[str, tuple[tuple[str, ...], np.ndarray]]  # by name: the other dimensions, and the values
    coordinates: dict[str, Any]


def with_groups(tree: Any, groups: Mapping[str, Group]) -> Any:
    """A DataTree for ArviZ 1, or InferenceData for ArviZ 0."""
    import arviz
    import xarray

    for name, (variables, coordinates) in groups.items():
        leading = () if name == "observed_data" else ("chain", "draw")
        dataset = xarray.Dataset({k: ((*leading, *dims), x) for k, (dims, x) in variables.items()}, coordinates)
        dataset = dataset.assign_coords({k: np.arange(dataset.sizes.get(k, 0)) for k in leading})
        tree[name] = dataset.merge(tree[name].to_dataset(), join="exact") if name in tree.children else dataset
    return arviz.InferenceData.from_datatree(tree) if arviz.__version__.startswith("0.") else tree
