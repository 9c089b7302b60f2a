"""A fit of the zoo on several devices. The search stays on one, and the exact sweeps and EM are spread."""

from typing import Any

import jax
import jax.numpy as jnp

from stickzoo.data import InputError
from stickzoo.inference import MixtureState, Spread, level_of_parts, parts_of

from .design import Design


def spread_of(design: Design, kernel: Any) -> Spread | None:
    if (devices := design.devices) is None:
        return None
    structure, (mixture, data) = design.structure, design.fitted
    if structure.mask:
        raise InputError("a mask ties its groups' draws together, so it runs on one device")
    if structure.root > 1 and structure.layers[-1].dynamics:
        raise InputError("this model's outermost groups form one chain, so it runs on one device")
    count = devices.parts(int(data.nesting.real[level_of_parts(structure)].sum()))
    own, parts = parts_of(mixture, data, count, devices.largest)
    return Spread(devices.all, parts, kernel(own))


def for_the_first_process(design: Design, state: MixtureState, blank: MixtureState) -> MixtureState:
    """All start from the first process's clusters, so the others' groups forget their weights over their own.

    They take the first's shared sticks, if any. Under even weights, spare clusters would catch data and keep them.
    """
    if design.devices is None or not design.devices.span_processes:
        return state
    values = design.fitted[1].values
    if any(design.devices.gathered(state.completed is not None)) and state.completed is None:  # others have gaps
        state = state._replace(completed=values)
    weights = dict(state.parameters.weights)
    for level, own in blank.parameters.weights.items():
        if (shared := weights[level].log_shared) is not None and design.structure.scope(level).group is None:
            first = jnp.asarray(design.devices.gathered(shared.tolist())[0], shared.dtype)
            first = first[..., None, :] if design.structure.layers[level].dynamics == "markov" else first
            own = own._replace(log_rows=jnp.broadcast_to(first, own.log_rows.shape))
        if jax.process_index() and design.structure.owner(level).group is None:
            weights[level] = own._replace(boundary=weights[level].boundary)
    return state._replace(parameters=state.parameters._replace(weights=weights))
