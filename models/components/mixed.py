"""Components that give each column of a table its own family."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from stickzoo.data import InputError, View
from stickzoo.inference import prefixed, within

from ..priors.checks import of_kind
from ..priors.defaults import Defaults
from ..priors.resolved import Resolved
from .categories import Bernoulli, CategoryColumns
from .columns import Columns, checked_columns
from .counts import NegativeBinomial, Poisson
from .emission import Components, Emission
from .gaussian import Gaussian
from .mixed_emission import Factor, MixedEmission
from .regression import Regression
from .student_t import StudentT
from .words import Categorical

_OF_NUMBERS = Gaussian, StudentT, Regression, Poisson, NegativeBinomial, Bernoulli


@dataclass(frozen=True, eq=False, repr=False)
class Mixed(Components):
    """Components in which each column of a table has its own family.

    They are the default for a table with a categorical column. Columns with equal families are modelled together, so
    Gaussian columns share a covariance matrix. Otherwise columns are independent within a cluster. Missing values are
    integrated out. See docs/components.md.

    Args:
        columns: A dict from a column's name or position to its family: `Gaussian`, `StudentT`, `Regression`, `Poisson`,
            `NegativeBinomial`, `Bernoulli` or `Categorical`. A column that is not named is `Bernoulli()` if it holds 0
            and 1 or booleans, and `Categorical(1)` if it is categorical. An exposure or a covariate is modelled only if
            it is named here.
        numbers: The family of the remaining columns, `Gaussian()` by default.

    Example:
        >>> import pandas as pd
        >>> import stickzoo as sz
        >>> table = pd.DataFrame({"plan": ["basic"] * 12 + ["pro"] * 8, "calls": [0, 1, 2] * 4 + [30, 35] * 4})
        >>> fit = sz.GMM(2, components=sz.Mixed({"calls": sz.Poisson()})).fit(table)
        >>> fit.clusters()["plan=pro"].round().tolist()
        [0.0, 1.0]
    """

    columns: Mapping[Any, Components] | None = None
    _: KW_ONLY
    numbers: Components | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.columns, Mapping | None):
            raise InputError(f"Mixed takes families by column, such as {{'visits': Poisson()}}, not {self.columns!r}")
        given = (self.columns or {}).items()
        columns = {name: family for key, family in given for name in checked_columns("columns", key)}
        for name, family in columns.items():
            of_kind(f"the column {name}", family, (*_OF_NUMBERS, Categorical))
        if self.numbers is not None:
            of_kind("numbers", self.numbers, _OF_NUMBERS)
        if any(getattr(x, "parts", None) or getattr(x, "seeds", None) for x in (*columns.values(), self.numbers)):
            raise InputError("within Mixed, a family has neither parts nor seeds")
        vars(self)["columns"] = columns or None

    def _fitted_to(self, view: View) -> Self:
        """Every column that is not one of the `numbers` is named, so that no later rule changes a saved fit."""
        columns = Columns.of(view)
        named, others = self._families(view)
        numbers = self.numbers or Gaussian()
        if others and numbers not in named.values():
            numbers = numbers._fitted_to(columns.only(view, others))
        return self.replace(columns=named, numbers=numbers if others or numbers._conditions() else None)

    def _resolve(self, view: View | None, defaults: Defaults) -> Resolved:
        found = Resolved()
        for prefix, family, names in [] if view is None else self._groups(view):
            own = family._resolve(Columns.of(view).only(view, names), defaults)  # type: ignore[arg-type]
            found |= Resolved(**{part: prefixed(prefix, each) for part, each in vars(own).items()})
        return found

    def _emission(self, view: View, resolved: Resolved) -> Emission:
        columns = Columns.of(view)
        factors = []
        for prefix, family, names in self._groups(view):
            own = Resolved(**{part: within(prefix, each) for part, each in vars(resolved).items()})
            factors.append(Factor(prefix, names, family._emission(columns.only(view, names), own)))
        return MixedEmission(columns, factors, [list(within(x.prefix, resolved.priors)) for x in factors])

    def _families(self, view: View) -> tuple[dict[str, Components], list[str]]:
        """By column, those that were named or follow from its type; and the columns that are left for `numbers`."""
        columns = Columns.of(view)
        named = {columns.named(name, "the column"): family for name, family in (self.columns or {}).items()}
        given = [*named.values(), *filter(None, [self.numbers])]
        conditions = {columns.named(name, "the column") for family in given for name in family._conditions()}
        others = []
        for name, values in zip(columns.names, view.data.values.T, strict=True):
            if name in named or name in conditions:
                continue
            categories = (view.data._categories or {}).get(name)
            present = set(np.unique(values[~np.isnan(values)])[:3])
            is_answer = present == {0, 1} and not isinstance(self.numbers, Poisson | NegativeBinomial)
            if not categories and (is_answer or (categories is not None and present <= {0, 1})):
                named[name] = Bernoulli()
            elif categories is not None:
                named[name] = Categorical(1.0)
            else:
                others.append(name)
        return named, others

    def _groups(self, view: View) -> list["_Group"]:
        columns = Columns.of(view)
        named, others = self._families(view)
        members = dict[Components, list[str]]()
        for name in columns.names:
            if name in named or name in others:
                members.setdefault(named.get(name) or self.numbers or Gaussian(), []).append(name)
        groups = []
        seen = Counter[str]()
        for family, names in members.items():
            kind = re.sub("(?<=.)([A-Z])", r"_\1", type(family).__name__).lower()
            seen[kind] += 1
            conditions = [columns.named(name, "the column") for name in family._conditions()]
            if both := set(conditions) & set(names):
                raise InputError(f"column {both.pop()} cannot be given to its own family as a covariate or exposure")
            prefix = f"{kind}." if seen[kind] == 1 else f"{kind}_{seen[kind]}."
            groups.append(_Group(prefix, _of_columns(family, conditions), [*names, *conditions]))
        return groups


class _Group(NamedTuple):
    prefix: str
    family: Components
    columns: Sequence[str]  # with those that it is conditioned on


def _of_columns(family: Components, conditions: list[str]) -> Components:
    """As it reads its own columns, among which places are no longer the table's."""
    if isinstance(family, Categorical):
        return CategoryColumns(family.concentration or 1.0)
    if not conditions:
        return family
    return (
        family.replace(covariates=conditions) if isinstance(family, Regression) else family.replace(exposure=conditions)
    )
