"""What every model has: one path from its settings and the data, through an engine, to a fit."""

import inspect
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, partial, wraps
from typing import TYPE_CHECKING, Any, ClassVar, Self, TypeVar, cast

import jax

from stickzoo.data import Grouped, InputError, View, notify
from stickzoo.inference import Mesh, Report

from ..dos.string import DoS
from ..priors.defaults import DEFAULTS, Defaults
from ..priors.printing import printed
from ..priors.resolved import Resolved
from ..priors.settings import Settings, UnknownName, check_names
from ..problems.devices import check_alike, in_common_words, mesh_of, on_named_device
from ..problems.problem import Problem
from ..problems.running import checked_options, driving, refusals
from ..programs import tracing
from ..results.fit import Fit
from .kernel import Sweep

F = TypeVar("F", bound=Callable[..., Any])


_FOR_SKLEARN = "For scikit-learn's pipelines and searches, wrap the model: sz.Estimator(model)"


def _listing_options(fit: F) -> F:
    """A decorator, so that a misspelt option is told what there is."""
    names = list(inspect.signature(fit).parameters)[1:]

    @wraps(fit)
    def checked(self: Any, *arguments: Any, **options: Any) -> Any:
        if len(arguments) > 1:
            raise UnknownName(f"fit takes only the data by position. {_FOR_SKLEARN}")
        check_names("fit", "option", options.keys() - {"data"}, names[1:])
        return fit(self, *arguments, **options)

    return cast(F, checked)


@dataclass(frozen=True, eq=False, repr=False)
class Model(Settings):
    """A model is its settings, its DoS string and its program. The private members below join it to an engine."""

    _DOS: ClassVar[str]
    _ENGINE: ClassVar[Any]  # the module with a function for each method
    _GIVEN: ClassVar[Any]  # makes, of a problem, what the program is written with
    _POSTERIOR: ClassVar[Any]  # makes the answers, of a problem and its draws

    @cached_property
    def dos(self) -> DoS:
        """The Degree-of-Sharing string, a `DoS` that says what the model's groups share. See docs/dos.md."""
        return DoS(self._DOS)

    def program(self, data: Any, observed: bool = True) -> None:
        """Run the model as a NumPyro program, for `log_density`, `Predictive` and effect handlers.

        See docs/numpyro.md.

        Args:
            data: The data, as for `fit`.
            observed: If false, the datapoints are sampled, and `data` gives only the sizes and the scale of the priors.
        """
        grouped = self._read(data)
        self._program(self._GIVEN(self._sized(grouped)._problem(grouped), observed))

    def kernel(self, data: Any, *, seed: int = 0) -> Sweep:
        """Return the model's Gibbs sampler as a kernel for `numpyro.infer.MCMC`. See docs/numpyro.md.

        The kernel samples the latent sites of `program`.

        Args:
            data: The data, as for `fit`. The kernel keeps it.
            seed: The seed of the warm-up that finds the state from which every MCMC chain starts.
        """
        grouped = self._read(data)
        problem = self._sized(grouped)._problem(grouped)
        like = jax.eval_shape(partial(tracing.latent_sites, self, grouped), jax.random.key(0))
        with driving(seed, False) as driver:
            runner, state = self._ENGINE.warmed_chain(problem.target, driver)
        return Sweep(runner, state, problem.sites, like)

    @_listing_options
    @on_named_device
    def fit(
        self,
        data: Any,
        *,
        method: str | None = None,
        seed: int = 0,
        chains: int | None = None,
        warmup: int | None = None,
        draws: int | None = None,
        keep: int | None = None,
        restarts: int | None = None,
        steps: int | None = None,
        tol: float | None = None,
        init: Any = None,
        progress: bool | Report = True,
        checkpoint: str | os.PathLike[str] | None = None,
        devices: int | str | Sequence[Any] | None = None,
    ) -> Fit:
        """Fit the model to data. Ctrl-C stops early, and keeps the draws or the estimate so far.

        Some defaults depend on the kind of model. The temporal models are `TMM`, `MM` and `PLSA`, and the transcript
        models are `News`, `Chapters` and `Show`. All the others are the general-purpose models. The samplers and the
        optimisers are described in docs/inference.md.

        Args:
            data: `Grouped` data. Ungrouped data may also be an array, a table, a list of texts, lists of tokens, or a
                sparse matrix of counts. `News` and `Chapters` take transcripts in any form that `stickzoo.segment`
                does.
            method: "gibbs" samples the posterior, and is the usual default. "em" finds a posterior mode of `GMM`,
                `DPMM`, `HDPHMM` or a temporal model, and for `News` runs GI-BGS, the algorithm of Mitra (2015). It is
                the default for a temporal model whose posterior has a mode, and for `News` with fixed topics. "cvb", or
                collapsed variational Bayes, approximates `LDA` and `HDP`. `Chapters` and `Show` have only "map", which
                finds the posterior mode of their weights.
            seed: The same seed gives the same result on the same machine.
            chains, warmup, draws: For Gibbs sampling, the number of MCMC chains, and the numbers of warm-up sweeps and
                of draws in each. By default there are 2 chains, with 200 sweeps and 200 draws. If `draws` is not given
                and a general-purpose model has not converged, its draws are discarded and twice as many are made, up to
                1,600, or fewer for large data. `News` takes 40 to 100 sweeps and 100 to 400 draws, fewer for more
                sentences.
            keep: The number of draws in each chain whose parameters are stored. By default 20, or 50 for a
                general-purpose model of small data, or fewer if the parameters are large.
            restarts: The number of starting points to try. For EM it is 4 by default, or 8 for a temporal model. With
                `init` it is 1, except for `News`.
            steps, tol: EM and CVB stop after `steps` steps, or when a step changes the objective by less than the
                fraction `tol`. By default they are 100, or 500 for a temporal model, and 1e-5. `tol=0` runs every step.
            init: The starting point: a label for each row of the data, or an earlier fit. A general-purpose model also
                takes a label for each member of a level, a dict of those by level, "one" to start with one cluster, or
                "all" to use all clusters at random. A temporal model also takes a dict of `weights` and `topics`.
                `News` takes only topics, for EM. Where Gibbs sampling learns the number of clusters, every second chain
                starts elsewhere, as a check on convergence.
            progress: Whether to show a progress bar, or a function to call with the stage, the steps done and the
                total.
            checkpoint: A file in which to save the run as it goes. If the run is killed, the same call continues from
                there. When several processes share a fit, each adds its number to the file's name. See docs/runs.md.
            devices: The devices among which to divide the data: a number of JAX devices, a list of them, or "all". By
                default one is used. See docs/devices.md.

        Returns:
            A `Fit`. Print it for a summary, and call its `labels()` for the clusters.
        """
        method = self._checked_method(method)
        lengths = {"chains": chains, "warmup": warmup, "draws": draws, "keep": keep, "steps": steps, "tol": tol}
        options = checked_options(
            self._ENGINE, method, **lengths, restarts=restarts, init=init, checkpoint=checkpoint, devices=devices
        )
        options.pop("checkpoint", None)
        mesh = mesh_of(options.pop("devices", None))
        grouped = self._in_common(mesh, self._read(data)) if mesh.spans_processes else self._read(data)
        model = self._adapted(grouped, method, mesh)
        common = options | {"init": None, "checkpoint": checkpoint is not None}
        check_alike(mesh, "model and options", (model._common_to_processes(), seed, method, common))

        problem = model._problem_on(mesh, grouped)
        with refusals(), mesh.together():
            for notice in model._check(problem):
                notify(notice)
            if init is not None:
                options["init"] = problem.start(model._labels_of(init, problem) if isinstance(init, Fit) else init)
        posterior_of = lru_cache(1)(partial(self._POSTERIOR, problem))  # the fit reuses what the stopping rule made
        with driving(seed, progress, checkpoint, mesh) as driver:
            driver = replace(driver, is_settled=lambda draws: posterior_of(draws).settling.is_settled)
            found = getattr(self._ENGINE, method)(problem.target, driver, **options)
        if not found.chosen:
            return Fit(model, problem.data, problem, found)._with(posterior_of(found))._announced()
        model = model.replace(**found.chosen)
        problem = model._problem(grouped)
        return Fit(model, problem.data, problem, replace(found, chosen={}))._announced()

    @property
    def _methods(self) -> tuple[str, ...]:
        """The first is the default."""
        raise NotImplementedError

    def _checked_method(self, method: str | None) -> str:
        if method is not None and method not in self._methods:
            raise InputError(f"this model's methods are {' and '.join(map(repr, self._methods))}, not {method!r}")
        return method or self._methods[0]

    @property
    def _takes_words(self) -> bool | None:
        """Whether a matrix holds counts of words, and integers are their ids. None leaves that to the data."""
        return None

    def _read(self, data: Any) -> Grouped:
        raise NotImplementedError

    def _in_common(self, mesh: Mesh, data: Grouped) -> Grouped:
        """One process's data, in the terms that all share."""
        return in_common_words(mesh, data)

    def _adapted(self, data: Grouped, method: str, mesh: Mesh) -> Self:
        """The model that a fit keeps, with the settings that follow from its data, method and devices."""
        return self

    def _sized(self, data: Grouped) -> Self:
        """With the sizes that a fit leaves to warm-up, and that a program needs."""
        return self

    def _common_to_processes(self) -> object:
        return self

    def _resolve(self, data: Grouped | None, defaults: Defaults = DEFAULTS) -> Resolved:
        """Without data, as far as it does not depend on any."""
        raise NotImplementedError

    def _problem(self, data: Grouped, resolved: Resolved | None = None) -> Problem:
        """By default, resolved as for a new fit."""
        raise NotImplementedError

    def _problem_on(self, mesh: Mesh, data: Grouped) -> Problem:
        """For a new fit, with whatever else its processes must agree on."""
        return self._problem(data)

    def _check(self, problem: Any) -> list[str]:
        """Refuse what cannot be fitted, and give what a user should know before the fit."""
        raise NotImplementedError

    def _labels_of(self, earlier: Fit, problem: Any) -> Any:
        """What `init` takes from a fit."""
        return earlier

    def _program(self, given: Any) -> None:
        raise NotImplementedError

    def _settings(self, resolved: Resolved) -> dict[str, Any]:
        """With every default filled in."""
        raise NotImplementedError

    @property
    def _name(self) -> str:
        return type(self).__name__

    def _printed(self, resolved: Resolved) -> str:
        return printed(type(self).__name__, self._settings(resolved))

    def __sklearn_tags__(self) -> None:
        raise InputError(f"{self._name} is not a scikit-learn estimator. {_FOR_SKLEARN}")

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            """A recent pipeline asks for this first, and would then fail to write to a frozen value."""
            return self.__sklearn_tags__() if name == "_skl_callbacks" else object.__getattribute__(self, name)

    def __repr__(self) -> str:
        return self._printed(self._resolve(None))


def ignored_groups(name: str, view: View, hint: str = "") -> list[str]:
    """A notice, if the data has more levels than the model."""
    surplus = view.data._levels[view.root or view.levels[-1] :]
    return [f"{name} ignores the groups {', '.join(level.name for level in reversed(surplus))}{hint}"] * bool(surplus)
