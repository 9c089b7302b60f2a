"""How TMM, MM and PLSA are joined to the engine of epochs. Each has a file with its settings and its program."""

from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, ClassVar, Self

import jax.numpy as jnp
import numpy as np
import pandas as pd

from stickzoo.data import Grouped, InputError, View, as_counts
from stickzoo.inference import CONCENTRATION, Mesh
from stickzoo.inference.engines.epochs import fit as engine

from ..components.words import Categorical, Multinomial
from ..priors.checks import of_kind, whole
from ..priors.defaults import DEFAULTS, Defaults
from ..priors.resolved import Resolved
from ..priors.weights import Dirichlet
from ..problems.devices import check_alike
from ..problems.epochs import EpochProblem, smoothing_of
from ..problems.stream import Stream
from ..programs import tracing
from ..programs.epochs import GivenEpochs
from ..results.epochs.posterior import EpochPosterior
from ..results.fit import Fit
from ..results.simulation import Simulation
from .model import Model, ignored_groups

SMOOTHING = 1e-6


@dataclass(frozen=True, eq=False, repr=False)
class EpochModel(Model):
    _ENGINE: ClassVar[Any] = engine
    _GIVEN = GivenEpochs
    _POSTERIOR = EpochPosterior
    _ASPECTS: ClassVar[bool] = False  # whether each token has its own label

    def __post_init__(self) -> None:
        settings = vars(self)
        if settings["clusters"] is None:
            raise InputError("this model needs its number of clusters, such as clusters=5")
        settings["clusters"] = whole("clusters", settings["clusters"], 1)
        for name, most, allowed in (("alpha", 1, "between 0 and 1"), ("smoothing", 1e6, "at least 0, and finite")):
            if name in settings:
                if isinstance(x := settings[name], bool) or not (isinstance(x, Real) and 0 <= float(x) <= most):
                    raise InputError(f"{name} must be a number {'of ' * (most > 1)}{allowed}, not {x!r}")
                settings[name] = float(x)
        if settings.get("by_epoch") not in (None, True, False):
            raise InputError(f"by_epoch is True, False or None, not {settings['by_epoch']!r}")
        self._check_priors()

    def simulate(
        self, *, epochs: int | None = None, instances: int = 200, vocabulary: int = 50, words: int = 20, seed: int = 0
    ) -> Simulation:
        """Draw count vectors from the prior.

        TMM's likelihood is not a distribution over data, so for TMM they come from mixtures whose topics drift between
        epochs.

        Args:
            epochs: The number of epochs. By default 3 for `TMM` or with `by_epoch=True`, and otherwise the data has
                none.
            instances, words: The number of count vectors in each epoch, and the number of tokens in each vector.
            vocabulary: The number of different features.
            seed: The same seed gives the same result on the same machine.

        Returns:
            A `Simulation`, with the `data`, its true `labels`, and the `parameters` that were drawn.
        """
        blank = self._blank(epochs, instances, vocabulary, words)
        sites = tracing.simulated(self, blank, seed)
        label = sites["weights"].argmax(1) if self._ASPECTS else sites.pop("label")
        data = replace(blank, values=sites.pop("words").astype(np.int32))
        return Simulation(data, View(data, (1,)).ids(1).assign(label=label), sites)

    def prior_check(
        self, data: Any = None, *, epochs: int | None = None, instances: int = 200, draws: int = 200, seed: int = 0
    ) -> pd.DataFrame:
        """Show what the prior implies for data of some size, before any fit.

        Args:
            data: Data whose sizes to use. Without it, `epochs` and `instances` give them, as for `simulate`.
            draws: The number of draws from the prior.
            seed: The same seed gives the same result on the same machine.

        Returns:
            A table with a row for each draw. It has the number of clusters in use and the largest one's share, each
            averaged over the epochs.
        """
        sized = self._blank(epochs, instances, 2, 1) if data is None else self._read(data)
        epoch = self._stream(sized).epoch
        clusters = vars(self)["clusters"]

        def measure(sites: dict[str, Any]) -> dict[str, Any]:
            label = sites["weights"].argmax(1) if self._ASPECTS else sites["label"]
            sizes = jnp.zeros((epoch.max() + 1, clusters)).at[epoch, label].add(1)
            return {"clusters": (sizes > 0).sum(1).mean(), "largest_share": (sizes.max(1) / sizes.sum(1)).mean()}

        return pd.DataFrame(tracing.implied(self, sized, measure, draws, seed)).rename_axis("draw")

    @property
    def _methods(self) -> tuple[str, ...]:
        return ("em", "gibbs") if smoothing_of(self._resolve(None)) else ("gibbs", "em")

    def _read(self, data: Any) -> Grouped:
        return as_counts(data, None)

    def _adapted(self, data: Grouped, method: str, mesh: Mesh) -> Self:
        if method == "em" and not smoothing_of(self._resolve(None)):
            raise InputError(
                "a concentration that is learnt, or below 1, leaves EM no mode to find; use method='gibbs'"
            )
        return self

    def _resolve(self, data: Grouped | None, defaults: Defaults = DEFAULTS) -> Resolved:
        settings = vars(self)
        of_weights, of_topics = (settings[name] and settings[name].concentration for name in ("weights", "components"))
        priors = {"concentration": of_weights or float(defaults.numbers["epoch_concentration"])}
        priors |= {CONCENTRATION: of_topics} if of_topics else {"smoothing": settings["smoothing"]}
        priors |= {"alpha": settings["alpha"]} if "alpha" in settings else {}
        return Resolved({"clusters": settings["clusters"]}, priors)

    def _problem(self, data: Grouped, resolved: Resolved | None = None) -> EpochProblem:
        return EpochProblem(resolved or self._resolve(data), self._stream(data), self._stream, self._ASPECTS)

    def _problem_on(self, mesh: Mesh, data: Grouped) -> EpochProblem:
        problem = self._problem(data)
        advice = "split the data by author or at random, so that each has some instances of every epoch"
        check_alike(mesh, "epochs", list(map(str, problem.stream.epochs)), advice)
        return problem

    def _check(self, problem: EpochProblem) -> list[str]:
        stream = problem.stream
        if (most := max(map(len, stream.members))) < problem.clusters:
            where = "the largest epoch has only" if stream.has_epochs else "there are only"
            raise InputError(
                f"there are more clusters than instances: {problem.clusters} were asked for, and {where} {most}"
            )
        return ignored_groups(self._name, stream.view, "; by_epoch=True fits each apart" * (not stream.has_epochs))

    def _labels_of(self, earlier: Fit, problem: EpochProblem) -> pd.Series:
        return earlier.labels(problem.data)["label"]

    def _settings(self, resolved: Resolved) -> dict[str, Any]:
        settings = self._given() | {"weights": Dirichlet(resolved.priors["concentration"])}
        return {name: x for name, x in settings.items() if name != "smoothing" or name in resolved.priors}

    def _stream(self, given: Any, like: Stream | None = None, tokens: bool = False) -> Stream:
        """New data is read `like` the fitted data. With `tokens`, each count is written out."""
        data = as_counts(given, like.view.data if like else None)
        by_epoch = like.has_epochs if like else vars(self).get("by_epoch", True)
        if by_epoch is None:
            by_epoch = data.levels > 2 and data._levels[1].name.lower() == "epoch"
        return Stream.of(data._written_out() if tokens else data, type(self).__name__, by_epoch, self._ASPECTS)

    def _check_priors(self) -> None:
        settings = vars(self)
        family = Categorical if self._ASPECTS else Multinomial
        if (weights := settings["weights"]) is not None:
            of_kind("weights", weights, (Dirichlet,))
            if isinstance(weights.concentration, tuple):
                raise InputError("each epoch numbers its clusters anew, so all take one concentration, not a list")
        if (components := settings["components"]) is not None:
            of_kind("components", components, (family,))
            if components.seeds:
                raise InputError("each epoch numbers its clusters anew, so they take no seeds; GMM and LDA do")
            if components.concentration is not None and settings["smoothing"] != SMOOTHING:
                raise InputError("give either smoothing or the components' concentration, which is 1 + smoothing")

    def _blank(self, epochs: int | None, instances: int, vocabulary: int, words: int) -> Grouped:
        """Data of these sizes."""
        from scipy.sparse import csr_array

        if epochs is None and vars(self).get("by_epoch", True):
            epochs = 3
        count = 1 if epochs is None else whole("epochs", epochs, 1)
        epoch = np.arange(count).repeat(whole("instances", instances, 1))
        names = [f"w{i}" for i in range(whole("vocabulary", vocabulary, 1))]
        cells = np.full(len(epoch), whole("words", words, 1)), (np.arange(len(epoch)), 0 * epoch)
        counts = csr_array(cells, shape=(len(epoch), len(names)))
        return Grouped.from_counts(counts, {"epoch": epoch} if epochs else (), vocabulary=names)
