"""A model with nothing left to a default."""

from dataclasses import dataclass, field
from typing import Any, Self


@dataclass(frozen=True, eq=False)
class Resolved:
    """Every size, prior and unit that a fit used, as numbers. It is saved, so no later default changes the fit."""

    sizes: dict[str, int] = field(default_factory=dict)
    priors: dict[str, Any] = field(default_factory=dict)  # by the names in the posterior; with bases and seeds
    units: dict[str, Any] = field(default_factory=dict)  # in which the priors on real values are stated
    answers: dict[str, Any] = field(default_factory=dict)  # how the draws become clusters

    @property
    def fuses(self) -> bool:
        """Whether the answer joins components into clusters, by either rule."""
        return bool(self.answers.keys() & {"valley", "window"})

    def __or__(self, other: Self) -> "Resolved":
        return Resolved(**{part: ours | getattr(other, part) for part, ours in vars(self).items()})
