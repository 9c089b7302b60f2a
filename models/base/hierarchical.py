"""The models that the hierarchical engine serves. Each has a file with its settings, its DoS string and its program."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
import pandas as pd

from stickzoo.data import Grouped, InputError, Transcripts, View, as_points, notify
from stickzoo.inference import Mesh
from stickzoo.inference.engines.hierarchical import Dynamics, Structure, named
from stickzoo.inference.engines.hierarchical import fit as engine

from ..components.columns import Columns
from ..components.custom import Custom
from ..components.fixed import Fixed
from ..components.gaussian import Autoregressive, Gaussian, NonconjugateGaussian
from ..components.mixed import Mixed
from ..components.rounding import has_few_rows
from ..components.words import Categorical, Multinomial
from ..priors.defaults import DEFAULTS, Defaults
from ..priors.masks import Allowed
from ..priors.resolved import Resolved
from ..problems.devices import in_common_units
from ..problems.hierarchical import HierarchicalProblem
from ..programs.given import Given
from ..results.fit import Fit
from ..results.hierarchical.posterior import HierarchicalPosterior
from ..results.simulation import Simulation
from . import simulation
from .levels import by_level, check_swaps, checked_settings, sizes_of, weight_priors
from .model import Model, ignored_groups

_VALLEY = 0.9  # of the lower peak's density; two like Gaussians make one from 2.5 deviations apart
_WINDOW = 40  # steps, or four runs of the length that the default prior expects


class ModelDefaults(NamedTuple):
    sizes: tuple[int, ...] = ()  # the truncations, from the datapoints up
    methods: tuple[str, ...] = ("gibbs",)
    covariance: str = "full"  # of the Gaussians


@dataclass(frozen=True, eq=False, repr=False)
class HierarchicalModel(Model):
    _ENGINE: ClassVar[Any] = engine
    _GIVEN = Given
    _POSTERIOR = HierarchicalPosterior
    _POINT_LEVELS: ClassVar[int] = 1  # how many of the levels are the datapoints themselves

    def __post_init__(self) -> None:
        vars(self).update(checked_settings(vars(self), self._bare()))
        check_swaps(vars(self), self._structure())
        for name in ("fuse", "semi_markov"):
            if not isinstance(given := vars(self).get(name), bool | None):
                raise InputError(f"{name} is True or False, not {given!r}")

    def simulate(
        self,
        *,
        groups: int | Sequence[int] | None = None,
        points: int = 100,
        dimensions: int | None = None,
        vocabulary: int | None = None,
        words: int = 50,
        like: Any = None,
        seed: int = 0,
    ) -> Simulation:
        """Draw a data set from the prior.

        Args:
            groups: The number of groups at each level, outermost first, counted within one group of the level above. By
                default 10 at each level.
            points: The number of datapoints in each innermost group, or in total if there are no groups.
            dimensions, vocabulary: Give one of them: the number of real values in a datapoint, or the number of
                different words. By default the components decide.
            words: The number of tokens in each datapoint, for multinomial components.
            like: Data whose groups, columns and covariates to copy, in place of the sizes above. Priors that are scaled
                to the data are scaled to this.
            seed: The same seed gives the same result on the same machine.

        Returns:
            A `Simulation`, with the `data`, its true `labels`, and the `parameters` that were drawn.
        """
        if like is not None:
            return simulation.simulate(self, self._read(like), seed)
        blank = simulation.blank_for(self, groups, points, dimensions, vocabulary, words)
        return simulation.simulate(self, blank, seed)

    def prior_check(
        self,
        data: Any = None,
        *,
        groups: int | Sequence[int] | None = None,
        points: int = 100,
        draws: int = 200,
        seed: int = 0,
    ) -> pd.DataFrame:
        """Show what the prior implies for data of some size, before any fit. See docs/priors.md.

        Args:
            data: Data whose sizes to use. Without it, `groups` and `points` give them, as for `simulate`.
            draws: The number of draws from the prior.
            seed: The same seed gives the same result on the same machine.

        Returns:
            A table with a row for each draw. It has the number of clusters in use and, for a sequence model, the mean
            length of a segment.
        """
        sized = simulation.blank_for(self, groups, points, None, None, 1) if data is None else self._read(data)
        return simulation.prior_check(self, sized, draws, seed)

    @property
    def _methods(self) -> tuple[str, ...]:
        return self._defaults.methods

    @property
    def _takes_words(self) -> bool | None:
        """A topic model could make nothing else of a matrix without groups."""
        components = vars(self)["components"]
        return ("cvb" in self._methods or None) if components is None else bool(components._of_words)

    def _read(self, data: Any) -> Grouped:
        return as_points(data, of_words=self._takes_words)

    def _adapted(self, data: Grouped, method: str, mesh: Mesh) -> Self:
        components = self._components(data)
        if method != "gibbs" and isinstance(components, NonconjugateGaussian | Custom):
            raise InputError(
                f"{type(components).__name__} components are drawn by gradient steps, so they need method='gibbs'"
            )
        if vars(self)["components"] is None and isinstance(components, Gaussian):
            _notice_discrete(View(data, (0,)))
        if mesh.spans_processes:
            # Each process would fuse by its own points, and so number the clusters in its own way.
            unfused = {"fuse": False} if "fuse" in vars(self) else {}
            return self.replace(components=in_common_units(mesh, components, data), **unfused)
        return self.replace(components=components._fitted_to(self._view(components, data)))

    def _resolve(self, data: Grouped | None, defaults: Defaults = DEFAULTS) -> Resolved:
        structure = self._structure()
        sizes = {named("clusters", m): structure.layers[m].size for m in structure.reported}
        weights = Resolved(sizes, weight_priors(vars(self), structure, defaults))
        if (components := vars(self)["components"] if data is None else self._components(data)) is None:
            return weights
        view = None if data is None else self._view(components, data)
        return weights | components._resolve(view, defaults) | Resolved(answers=self._answers(components))

    def _answers(self, components: Any) -> dict[str, Any]:
        """A topic is worth listing though no token's likeliest, and a cluster of points is not."""
        answers: dict[str, Any] = {} if isinstance(components, Categorical) else {"listed": "likeliest"}
        structure = self._structure()
        points = structure.layers[0]
        is_one_chain = structure.root == 1 and points.dynamics == "markov" and not structure.mask
        has_parts = bool(getattr(components, "parts", None))
        if (fuse := vars(self).get("fuse")) is None:
            is_learnt = isinstance(components, Gaussian | Autoregressive) and components.spread is None
            fuse = is_learnt and not has_parts and points.prior == "sticks" and (structure.is_flat or is_one_chain)
        if not fuse:
            return answers
        if has_parts or not isinstance(components, Gaussian | Autoregressive | NonconjugateGaussian):
            raise InputError("only single Gaussians whose parameters are fitted can be fused; leave out fuse")
        return answers | ({"window": _WINDOW} if is_one_chain else {"valley": _VALLEY})

    def _problem(self, data: Grouped, resolved: Resolved | None = None) -> HierarchicalProblem:
        resolved = resolved or self._resolve(data)
        components = self._components(data)
        view = self._view(components, data)
        emission = components._emission(view, resolved)
        view_of = partial(self._view, components)
        seeds = getattr(components, "seeds", None)
        return HierarchicalProblem(resolved, self._structure(resolved), emission, view, view_of, self._allowed(), seeds)

    def _check(self, problem: HierarchicalProblem) -> list[str]:
        return [
            *ignored_groups(self._name, problem.view),
            *self._assumptions(),
            *problem.emission.notices(problem.view),
            *problem.emission.left_out(problem.view),
        ]

    def _labels_of(self, earlier: Fit, problem: HierarchicalProblem) -> dict[int, pd.Series]:
        tables = {m: earlier.labels(problem.data, level=m + 1) for m in problem.structure.reported}
        return {m + 1: table[name] for m, table in tables.items() if (name := named("label", m)) in table}

    def _settings(self, resolved: Resolved) -> dict[str, Any]:
        structure = self._structure(resolved)
        settings = self._given()
        filled = by_level(settings, structure, resolved)
        if "fuse" in settings and settings["components"] is not None:
            filled["fuse"] = resolved.fuses
        if "dynamics" in settings:
            filled["dynamics"] = {m + 1: structure.layers[m].dynamics for m in structure.chains} or None
        return settings | filled | {"components": settings["components"] and settings["components"]._filled(resolved)}

    def _structure(self, resolved: Resolved | None = None) -> Structure:
        bare = self._bare()
        if resolved is None:
            sizes = sizes_of(vars(self), bare, self._defaults.sizes)
        else:
            sizes = {m: resolved.sizes[named("clusters", m)] for m in bare.reported}
        return replace(bare, layers=tuple(replace(x, size=sizes.get(m, x.size)) for m, x in enumerate(bare.layers)))

    def _dynamics(self) -> Mapping[int, Dynamics]:
        return {}

    @property
    def _defaults(self) -> ModelDefaults:
        return ModelDefaults()

    def _allowed(self) -> Allowed | None:
        return None

    def _assumptions(self) -> list[str]:
        return []

    def _bare(self) -> Structure:
        """The structure without its sizes."""
        return self.dos._parts.structure({}, self._dynamics())

    def _components(self, data: Grouped) -> Any:
        """The family follows the data unless it is given."""
        has_words = data.vocabulary is not None
        if (components := vars(self)["components"]) is not None:
            if components._of_words == has_words:
                return components
            as_words = "words; a vector of integers is read as word ids, so give real values as floats"
            held = as_words if has_words else "real values"
            held += "; for columns of categories, use Mixed()" * (data._categories is not None)
            raise InputError(f"components={components!r} do not suit this data, which holds {held}")
        if has_words:
            return Multinomial() if self._structure().clusters_texts else Categorical()
        numbers = Gaussian(self._defaults.covariance)
        return Mixed(numbers=numbers) if data._categories else numbers

    def _view(self, components: Any, data: Grouped) -> View:
        """Which of the data's levels are the model's."""
        structure = self._structure()
        name = self._name
        bags = isinstance(components, Multinomial) or (isinstance(components, Fixed) and structure.clusters_texts)
        bags &= data.vocabulary is not None
        groups = structure.root - self._POINT_LEVELS
        point = int(bags)
        if groups == 2 and data.levels == 2 and data.language is not None and not bags:
            data = Transcripts.of(data).data  # documents, split into sentences
        if bags and data.levels == 1:
            raise InputError(
                f"{name} clusters count vectors, but this data is ungrouped word ids; give real values as floats"
            )
        # A text with a named group is part of that document.
        first = 2 if groups == 1 and data._row_level == 2 and data.levels > 2 else point + 1
        if first + groups > data.levels:
            nesting = " in ".join(["datapoints", *["groups"] * groups])
            are_counts = data.vocabulary is None and bool(((data.values >= 0) & (data.values % 1 == 0)).all())
            advice = ", or if each row holds a text's word counts, read it with Grouped.from_counts" * are_counts
            advice = ", or its column of text, in Grouped.from_frame" if data._categories else advice
            advice += "; for a single sequence, give every row the same group" * bool(structure.layers[0].dynamics)
            raise InputError(
                f"{name} needs {groups + 1} levels, {nesting}, but the data has {data.levels - point}; "
                f"name its groups{advice}"
            )
        restarts = first if not groups and structure.layers[0].dynamics and first < data.levels else None
        return View(data, (*[point] * self._POINT_LEVELS, *range(first, first + groups)), restarts)


def _notice_discrete(view: View) -> None:
    """A Gaussian can be as narrow as it likes on such a column, which then decides the clusters."""
    values = view.data.values
    is_answer = (
        np.all((values == 0) | (values == 1) | np.isnan(values), 0) & (values == 0).any(0) & (values == 1).any(0)
    )
    if names := list(np.array(Columns.of(view).names)[is_answer]):
        listed = ", ".join(names[:5]) + ", ..." * (len(names) > 5)
        family = "Bernoulli" if is_answer.all() else "Mixed"
        notify(
            f"the column(s) {listed} hold only 0 and 1, and as Gaussian values they may take over the clusters; "
            f"pass components=sz.{family}(), or on the command line --set components='{family}()'"
        )
    elif _are_few_counts(values):
        notify(
            "the values are a few different whole numbers, so each may become a Gaussian cluster of no width. If they "
            "are counts, pass components=sz.Poisson(), and if they are rounded, sz.Gaussian(resolution=1); "
            "on the command line, --set components='Poisson()'"
        )


def _are_few_counts(values: np.ndarray) -> bool:
    given = values[~np.isnan(values)]
    return bool((given % 1 == 0).all()) and has_few_rows(values) and 1 < len(np.unique(given)) <= len(values) / 3
