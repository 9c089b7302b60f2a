"""From the engine's state to values of the program's sites."""

from typing import Any

import jax
import jax.numpy as jnp
from jaxtyping import Array, PRNGKeyArray

from stickzoo.inference import MixtureState, Regressions, draws, in_stick_order, named

from ..fitting.design import Design


def sites_of(design: Design, like: dict[str, Any], key: PRNGKeyArray, state: MixtureState) -> dict[str, Array]:
    """In the shapes of `like`."""
    (scalars, weights, components), labels, _ = in_stick_order(*design.fitted, state)
    found = scalars | component_sites(design, components)
    for level, own in weights.items():
        tables: dict[str, Any] = {
            "log_weights": own.log_rows,
            "log_shared_weights": own.log_shared,
            "label": labels[level],
        }
        found |= {named(name, level): x for name, x in tables.items()}
    if design.cutting is not None:
        found |= _segment_sites(design, key, state)
    # Padding comes last along the first axis.
    return {name: found[name].ravel()[: x.size].reshape(x.shape).astype(x.dtype) for name, x in like.items()}


def component_sites(design: Design, components: Any) -> dict[str, Array]:
    components = jax.tree.map(lambda x: x[: design.components], components)
    if not isinstance(components, Regressions):
        return dict(components._asdict())
    mean, slopes, root = components
    if design.steering.nonconjugate is not None:
        deviation = jnp.linalg.norm(root, axis=-1)
        return {"mean": mean, "deviation": deviation, "correlation": root / deviation[..., None]}
    precision = jnp.linalg.inv(root @ root.mT)
    return {"mean": mean, "slopes": jnp.moveaxis(slopes, -1, 0), "precision": (precision + precision.mT) / 2}


def _segment_sites(design: Design, key: PRNGKeyArray, state: MixtureState) -> dict[str, Array]:
    """TSM's sweep keeps no rates, and no weights for the sentences that open no segment, so those are drawn here."""
    (k_rate, k_rows), nesting, (scalars, weights, _) = jax.random.split(key), design.fitted[1].nesting, state.parameters
    (log_rows, log_shares, _, boundary), group = weights[0], nesting.owner[1]
    assert boundary is not None
    assert log_shares is not None
    gaps = jnp.zeros((nesting.size(2), 2)).at[group, boundary.astype(int)].add(~nesting.opens(1, 2))
    rate = jnp.exp(draws.log_dirichlet(k_rate, gaps + jnp.stack([scalars["segment_length"] - 1, 1])))[:, 1]
    idle = draws.log_dirichlet(k_rows, jnp.maximum(scalars["group_concentration"] * jnp.exp(log_shares[group]), 1e-30))
    return {"rate": rate, "boundary": boundary, "log_weights": jnp.where(boundary[:, None, None, None], log_rows, idle)}
