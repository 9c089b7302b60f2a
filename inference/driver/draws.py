"""What a run leaves, whatever its engine and method."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Self

import jax
import numpy as np

Arrays = dict[str, np.ndarray]


@dataclass(frozen=True, eq=False)
class Draws:
    """What a run leaves. Arrays lead with the chain, and follow the data's order, whatever layout a kernel used."""

    method: str
    seed: int
    sweeps: int  # made so far, warm-up included
    keep: int
    traces: Arrays  # every draw of the scalars
    means: Arrays
    thinned: Arrays  # a few draws of the labels
    state: Arrays  # the last
    first: Arrays = field(default_factory=dict)  # the state before the first draw, if all may be made again from it
    chosen: Mapping[str, Any] = field(default_factory=dict)  # settings that warm-up chose, until the model has them

    @property
    def is_partial(self) -> bool:
        """Whether other processes held more of the data."""
        return "processes" in self.means

    @property
    def share_a_start(self) -> bool:
        """Whether all draws come from one start, so that their agreement says nothing of other modes."""
        return self.shape[0] == 1 or "shared_start" in self.means

    @property
    def is_keep_given(self) -> bool:
        """Whether the user chose how many draws were kept."""
        return "keep_given" in self.means

    @property
    def shape(self) -> tuple[int, int]:
        """Chains, and draws in each."""
        chains, draws = self.traces["log_likelihood"].shape
        return chains, draws

    def extended(self, later: Self) -> "Draws":
        """These draws and the later ones, as one run."""
        before = self.shape[1]
        after = later.shape[1]

        def thin(old: np.ndarray, new: np.ndarray) -> np.ndarray:
            """Keep the states nearest to evenly spaced draws."""
            n = old.shape[1]
            m = new.shape[1]
            at = np.concatenate([np.linspace(before / n, before, n), before + np.linspace(after / m, after, m)])
            wanted = np.linspace(0, before + after, self.keep + 1)[1:]
            return np.concatenate([old, new], axis=1)[:, np.unique(np.abs(at - wanted[:, None]).argmin(1))]

        return Draws(
            self.method,
            self.seed,
            later.sweeps,
            self.keep,
            {name: np.concatenate([old, later.traces[name]], axis=1) for name, old in self.traces.items()},
            {
                name: (before * old + after * later.means.get(name, old)) / (before + after)
                for name, old in self.means.items()
            },
            {
                name: thin(old, later.thinned[name]) for name, old in self.thinned.items()
            },  # a later release may keep more
            later.state,
            self.first,
        )


def stacked(arrays: Iterable[Arrays]) -> Arrays:
    """One for each chain, as arrays that lead with the chain."""
    return jax.tree.map(lambda *chains: np.stack(chains), *arrays)


def as_one_draw(arrays: Arrays) -> Arrays:
    """A point estimate, as the only draw of the only chain."""
    return {name: np.asarray(x)[None, None] for name, x in arrays.items()}
