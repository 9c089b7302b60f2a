"""The splits, merges and endings that the data supports.

Any fit shows some, since its clusters differ between epochs by chance. An event counts if the instances really change
there, by more than anywhere in fits to shuffled time, and if other restarts find it too.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from jaxtyping import Float, Int

from ...problems.stream import Stream

SHUFFLES = 9  # so that at most one fit in ten to time without structure has any event
REFITS = 4
_LEAST_CHANGE = 3.0  # standard errors, for when the shuffles show no event at all
_SAME_MEMBERS = 0.5  # by Jaccard's index
_PSEUDO_COUNT = 0.1  # for the average feature of a profile


class Event(NamedTuple):
    kind: str
    epoch: int  # the first after it
    before: tuple[int, ...]  # labels of the epoch before
    after: tuple[int, ...]


@dataclass(frozen=True, eq=False)
class History:
    """One fit's clusters through time."""

    stream: Stream
    label: Int[np.ndarray, " instance"]
    lineage: Sequence[pd.DataFrame]
    clusters: int

    @cached_property
    def events(self) -> list[Event]:
        return [event for t in range(1, len(self.lineage)) for event in self._before(t)]

    def change(self, event: Event) -> float:
        """In standard errors: how much better the event suits the instances after it than those before it.

        Each instance is scored by the old clusters, and by those with the event's replaced by what follows them.
        """
        from scipy.special import logsumexp

        both = np.concatenate(self.stream.members[event.epoch - 1 : event.epoch + 1])
        old, new = (self._log_joint(t, both) for t in (event.epoch - 1, event.epoch))
        changed = np.hstack([np.delete(old, event.before, 1), new[:, list(event.after)]])
        gain = logsumexp(changed, axis=1) - logsumexp(old, axis=1)
        earlier, later = np.split(gain, [len(self.stream.members[event.epoch - 1])])
        error = gain.std() * np.sqrt(1 / len(earlier) + 1 / len(later))
        return float((later.mean() - earlier.mean()) / error) if error > 0 else 0.0

    def members(self, event: Event) -> set[int]:
        """The instances of the one cluster that splits, ends, or comes of the merge."""
        t, (label,) = (event.epoch, event.after) if event.kind == "merge" else (event.epoch - 1, event.before)
        instances = self.stream.members[t]
        return set(instances[self.label[instances] == label].tolist())

    def has_one_like(self, event: Event, members: set[int]) -> bool:
        alike = (self.members(own) for own in self.events if own[:2] == event[:2])
        return any(len(own & members) >= _SAME_MEMBERS * len(own | members) for own in alike)

    def _before(self, t: int) -> Iterator[Event]:
        old, new = self.lineage[t - 1 : t + 1]
        for label in old.index[old["split"] & (old["instances"] > 0)]:
            yield Event("split", t, (label,), tuple(new.index[new["parent"].eq(label).fillna(False)]))
        for label in new.index[new["merge"]]:
            yield Event("merge", t, new["sources"][label], (label,))
        for label in old.index[old["ended"]]:
            yield Event("ending", t, (label,), ())

    def _log_joint(self, t: int, instances: Int[np.ndarray, " scored"]) -> Float[np.ndarray, "scored cluster"]:
        """Under the clusters of an epoch as their own instances show them, each instance left out of its own."""
        counts = self.stream.counts
        members = self.stream.members[t]
        belongs = np.eye(self.clusters)[self.label[members]]
        profiles = belongs.T @ counts[members] + self._pseudo_counts
        is_own = np.isin(instances, members)[:, None] & (self.label[instances, None] == np.arange(self.clusters))
        cells = counts[instances].tocoo()
        lengths = counts[instances].sum(1)[:, None]
        found = np.log((belongs.sum(0) - is_own + 0.5) / len(members))
        found -= lengths * np.log(profiles.sum(1) - is_own * lengths)
        left = profiles.T[cells.col] - is_own[cells.row] * cells.data[:, None]
        np.add.at(found, cells.row, cells.data[:, None] * np.log(left))
        return found

    @cached_property
    def _pseudo_counts(self) -> Float[np.ndarray, " feature"]:
        totals = self.stream.counts.sum(0) + 1
        return _PSEUDO_COUNT * totals / totals.mean()


def judged(history: History, shuffled: Callable[[int], History], refitted: Callable[[int], History]) -> pd.DataFrame:
    """A row for each of the history's events. The functions fit the data again, given a number for the seed."""
    columns: dict[str, Any] = {"change": [history.change(event) for event in history.events]}
    wanted = bool(history.events)
    by_chance = [null.change(event) for null in map(shuffled, range(SHUFFLES * wanted)) for event in null.events]
    others = list(map(refitted, range(REFITS * wanted)))
    columns["by_chance"] = max([_LEAST_CHANGE, *by_chance])
    columns["restarts"] = [
        np.mean([other.has_one_like(event, history.members(event)) for other in others]) for event in history.events
    ]
    table = pd.DataFrame(history.events, columns=list(Event._fields)).assign(**columns)
    return table.assign(supported=(table["change"] > table["by_chance"]) & (table["restarts"] >= 0.5))
