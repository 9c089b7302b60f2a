"""Answers from a fit of the zoo, as the tables that users read."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from stickzoo.data import InputError, View, as_points, notify
from stickzoo.inference import named, queries

from ...fixed import Gaussians
from ...results import Score
from ..fitting.design import Design
from ..fitting.words import WordEmission
from . import pictures, scoring
from .alignment import SIZEABLE
from .posterior import Posterior, Probabilities

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_KEY_WORDS = 8


@dataclass(frozen=True, eq=False)
class ZooReader:
    posterior: Posterior

    @property
    def design(self) -> Design:
        return self.posterior.design

    @property
    def is_sequence(self) -> bool:
        return any(layer.dynamics for layer in self.design.structure.layers)

    def labels(self, new: Any, level: int | None) -> pd.DataFrame:
        view = self._view(new)
        target, columns = self._target(view, level), dict[str, Any]()
        shares = {m: view.averaged(own, view.levels[m], target) for m, own in self._smoothed(view).items()}
        columns |= {named("label", m): own.argmax(1) for m, own in shares.items()}
        columns |= {named("probability", m): own.max(1).astype(float) for m, own in shares.items()}
        if self.is_sequence and target <= view.levels[0]:
            columns |= {
                named("path", m): view.averaged(x, view.levels[m], target) for m, x in self.posterior.path(view).items()
            }
        if target == 0 and view.data.vocabulary is not None:
            columns["word"] = np.array([*view.data.vocabulary, ""], dtype=object)[view.items(view.data.values, -1)]
        elif target == view.row_level and view.data._details is not None:
            columns |= dict(view.data._details.items())
        return _with_ids(view.ids(target), columns).iloc[view.input_order(target)].reset_index(drop=True)

    def probabilities(self, new: Any, level: int | None, of: int, filtered: bool) -> pd.DataFrame:
        if of not in (levels := [m + 1 for m in self.design.structure.clustered]):
            raise InputError(f"this model clusters level(s) {', '.join(map(str, levels))}, not level {of!r}")
        if filtered and not (self.is_sequence and len(self.design.structure.stages()) == 1):
            raise InputError("only a model whose datapoints form a chain has filtered probabilities")
        view = self._view(new)
        target = self._target(view, level)
        own = (self.posterior.probabilities(view, queries.filtered) if filtered else self._smoothed(view))[of - 1]
        table = view.averaged(own, view.levels[of - 1], target)[view.input_order(target)]
        return pd.DataFrame(table).rename_axis(columns=named("label", of - 1))

    def segments(self, new: Any) -> pd.DataFrame:
        if not self.is_sequence:
            raise InputError("only a sequence model has segments; see labels()")
        view = self._view(new)
        level, sequence = view.levels[0], view.root if len(view.levels) == 1 else view.levels[-1]
        owner, path = view.holder(sequence)[view.first_items(level)], self.posterior.path(view)
        kept = view.is_value if level == 0 else np.ones(len(owner), bool)
        owner, labels = owner[kept], {named("label", m): own[kept] for m, own in path.items()}
        first = np.flatnonzero(np.diff([owner, *labels.values()], prepend=-1).any(0))
        length, owner, opening = np.diff(first, append=len(owner)), owner[first], np.searchsorted(owner, owner[first])
        ids = pd.DataFrame(index=[0]) if sequence is None else view.ids(sequence)
        columns = {"segment": np.arange(len(first)) - np.searchsorted(owner, owner)}
        columns |= {"first": first - opening, "last": first - opening + length - 1, "points": length}
        return _with_ids(ids.iloc[owner].reset_index(drop=True), columns | {k: x[first] for k, x in labels.items()})

    def components(self) -> pd.DataFrame | Gaussians:
        own, count = self.posterior.components, self._in_use()
        return self.design.emission.public(own._make(x[:count] for x in own))

    def topics(self) -> pd.DataFrame:
        if not isinstance(self.design.emission, WordEmission):
            raise InputError("a fit of real values has no topics; see clusters() and components()")
        return self.components()

    def clusters(self) -> pd.DataFrame:
        view, emission, count = self.design.view, self.design.emission, self._in_use()
        observed = np.asarray(self.design.fitted[1].observed)[: self.design.units(0)]
        shares = self.posterior.fitted[0][:, :count] * observed[:, None]
        table = pd.DataFrame({"share": shares.sum(0, dtype=float) / max(observed.sum(), 1)}).rename_axis("label")
        if isinstance(emission, WordEmission):
            spelling = dict(zip(view.data.vocabulary or (), view.data._spellings or (), strict=False))
            top = (row.nlargest(_KEY_WORDS).index for _, row in self.topics().iterrows())
            return table.assign(keywords=[", ".join(spelling.get(word, word) for word in words) for words in top])
        values = emission.values(view)
        means = shares.T @ np.nan_to_num(values) / np.maximum(shares.T @ np.isfinite(values).astype(float), 1e-30)
        names = [f"{name}_mean" if name in ("label", "share") else name for name in pictures.value_names(emission)]
        return table.join(pd.DataFrame(means, columns=names))

    def score(self, new: Any) -> Score:
        return scoring.score(self.posterior, self._view(new, quiet=True))

    def plot(self, groups: Sequence[Any] | None) -> "Figure":
        return pictures.picture(self.posterior, self.clusters(), groups)

    def headline(self) -> str:
        counts = {m: int((own.shares >= SIZEABLE).sum()) for m, own in self.posterior.alignments.items()}
        found = ", ".join(f"{count}{f' at level {m + 1}' * (len(counts) > 1)}" for m, count in counts.items())
        return f"sizeable clusters ({SIZEABLE:.0%} or more): {found}"

    def notices(self) -> list[str]:
        design, draws, found = self.design, self.posterior.draws, []
        for level in design.structure.clustered:
            layer, fixed = design.structure.layers[level], level == 0 and design.emission.fixed is not None
            if layer.prior == "sticks" and not fixed and self._most_used(level) >= 0.95 * layer.size:
                where = f" at level {level + 1}" * (len(design.structure.clustered) > 1)
                found.append(
                    f"nearly all of max_clusters={layer.size}{where} are in use, so the truncation binds; raise it"
                )
        if len(agreeing := self.posterior.agreeing) < draws.shape[0]:
            found.append(
                f"the chains disagree on the clusters, so the labels come from the best {len(agreeing)} of "
                f"{draws.shape[0]}; scores use them all"
            )
        if design.emission.fixed is not None and (unknown := self._unknown(design.view)):
            found.append(f"{unknown} are in none of the fixed topics, and were left out")
        return found

    def _most_used(self, level: int) -> float:
        """The usual number of labels in use. Where each cluster above has its own, the most that one has."""
        draws, size = self.posterior.draws, self.design.structure.layers[level].size
        if level or not self.design.structure.components.clusters:
            used = draws.traces[named("clusters", level)]
            return float(np.median(used) if draws.method == "gibbs" else used[0, -1])
        return float(
            np.median([np.bincount(np.unique(own) // size).max() for own in np.concatenate(draws.thinned["label"])])
        )

    def _in_use(self) -> int:
        """Labels are numbered by size, so those in use come first. A finite model reports all."""
        shares = self.posterior.fitted[0]
        if self.design.structure.layers[0].prior == "dirichlet" or self.design.emission.fixed is not None:
            return shares.shape[1]
        return 1 + int(max(shares.argmax(1).max(), np.flatnonzero(shares.mean(0) >= SIZEABLE / 10).max(initial=0)))

    def _smoothed(self, view: View) -> Probabilities:
        return (
            self.posterior.fitted if view is self.design.view else self.posterior.probabilities(view, queries.smoothed)
        )

    def _target(self, view: View, level: int | None) -> int:
        if level not in (None, *range(1, len(view.levels) + 1)):
            raise InputError(f"this model has {len(view.levels)} level(s), not level {level!r}")
        return view.row_level if level is None else view.levels[level - 1]

    def _view(self, new: Any, quiet: bool = False) -> View:
        if new is None:
            return self.design.view
        fitted = self.design.view.data
        data = as_points(new, fitted)
        if fitted.language is not None and data.language not in (None, fitted.language):
            raise InputError(
                f"the fit read its text as language {fitted.language!r}, but the new text as {data.language!r}"
            )
        view = self.design.view_of(data)
        if not quiet and (unknown := self._unknown(view)):
            notify(f"{unknown} are words that the fit never saw, and were left out")
        return view

    def _unknown(self, view: View) -> str:
        if not isinstance(self.design.emission, WordEmission):
            return ""
        count = int((view.is_value & ~self.design.emission.usable(view)).sum())
        return f"{count:,} of {len(view.data.values):,} tokens" * (count > 0)


def _with_ids(ids: pd.DataFrame, columns: dict[str, Any]) -> pd.DataFrame:
    """A group column that has the name of a result, such as `label`, gives way to it."""
    return ids.rename(columns={name: f"{name}_id" for name in columns}).assign(**columns)
