"""Each component's weight, centre and scatter.

Values are centred before squaring, to keep their digits, unless a check shows that nothing is lost.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Int

from ..primitives.devices import apart, seldom
from ..primitives.evidence import sum_chunks
from ..primitives.scatters import sum_by
from ..primitives.triangular import cholesky, product
from ..primitives.vectors import rows_at

MANY_POINTS = 16_384
MOST_COLUMNS = 32  # whose products are all made at once
_MOST_MULTIPLIED = 128  # components; a matrix product sums into each of them, and a scatter only into the point's own
_IN_CACHE = 700_000  # points x columns squared
_MOST_LOSS = 300  # of precision, as a factor

Joint = Float[Array, "point column"]
Present = Bool[Array, " point"]


class Moments(NamedTuple):
    weight: Float[Array, " atom"]
    centre: Float[Array, "atom lag+value"]
    scatter: Float[Array, "atom lag+value lag+value"]
    count: Float[Array, " atom"] | None = None  # type: ignore[assignment]  # only where the points have weights

    @property
    def points(self) -> Float[Array, " atom"]:
        return self.weight if self.count is None else self.count


def moments_by_label(joint: Joint, present: Present, atom: Int[Array, " point"], atoms: int) -> Moments:
    """Of many points, in one pass where that keeps enough digits."""
    atom = jnp.where(present, atom, atoms)
    points, columns = joint.shape
    centred = partial(_moments_in_two_passes, joint, atom, atoms)
    if points < MANY_POINTS or columns > MOST_COLUMNS or atoms > _MOST_MULTIPLIED:
        return centred()
    expanded = _expanded_moments(joint, present, atom, lambda atom: apart(jax.nn.one_hot(atom, atoms)))
    return _if_precise(expanded, centred)


def moments_by_shares(
    joint: Joint, present: Present, shares: Float[Array, "point atom"], centred: Callable[[], Moments]
) -> Moments:
    """In one pass where that keeps enough digits, and otherwise by `centred`."""
    return _if_precise(_expanded_moments(joint, present, shares, lambda shares: shares), centred)


def _moments_in_two_passes(joint: Joint, atom: Int[Array, " point"], atoms: int) -> Moments:
    total = partial(sum_by, entries=atoms)
    weight, sums = sum_chunks(lambda c: (total(jnp.ones(len(c[1])), c[1]), total(*c)), (joint, atom))
    centre = sums / jnp.maximum(weight, 1)[:, None]

    def scatter(chunk: tuple[Array, Array]) -> Array:
        offset = apart(chunk[0] - rows_at(centre, chunk[1]))
        if offset.shape[1] > MOST_COLUMNS or atoms > _MOST_MULTIPLIED:
            return total(offset[:, :, None] * offset[:, None], chunk[1])
        return _weighted_products(apart(offset.T), apart(jax.nn.one_hot(chunk[1], atoms)))

    return Moments(weight, centre, sum_chunks(scatter, (joint, atom), _IN_CACHE // joint.shape[1] ** 2))


def _expanded_moments(
    joint: Joint, present: Present, membership: Array, shares_of: Callable[[Array], Float[Array, "point atom"]]
) -> Moments:
    """From all components' sums of 1, x and x x'."""

    def sums(chunk: tuple[Array, Array, Array]) -> Array:
        joint, present, membership = chunk
        return _weighted_products(apart(jnp.concatenate([present[None], apart(joint.T)])), shares_of(membership))

    raw = sum_chunks(sums, (joint, present, membership), _IN_CACHE // joint.shape[1] ** 2)
    centre = raw[:, 0, 1:] / jnp.maximum(raw[:, 0, :1], 1e-20)
    return Moments(raw[:, 0, 0], centre, raw[:, 1:, 1:] - raw[:, 0, :1, None] * centre[:, :, None] * centre[:, None])


def _if_precise(expanded: Moments, centred: Callable[[], Moments]) -> Moments:
    """Expanded squares cancel where a component is narrow, in any direction, for its distance from 0."""
    narrowest = jnp.diagonal(cholesky(expanded.scatter), axis1=1, axis2=2).min(1) ** 2
    squares = expanded.weight * (expanded.centre**2).max(1)
    kept = (squares < _MOST_LOSS * narrowest) | (squares < _MOST_LOSS / 3)  # or the prior's spread covers the error
    return seldom(~kept.all(), centred, expanded)


def _weighted_products(
    columns: Float[Array, "column point"], weights: Float[Array, "point atom"]
) -> Float[Array, "atom column column"]:
    """Each component's sum of x x', in one product over the upper triangle."""
    rows, others = np.triu_indices(len(columns))
    products = apart(rows_at(columns, rows) * rows_at(columns, others))
    place = np.zeros((len(columns), len(columns)), int)
    place[rows, others] = place[others, rows] = np.arange(len(rows))
    return apart(product(products, weights)).T[:, place]
