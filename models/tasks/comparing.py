"""Models compared by one held-out score, on one split."""

import inspect
import time
import warnings
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd

from stickzoo.data import Grouped, InputError, Interrupted, Notice, as_points, notify
from stickzoo.evaluation import differences, stacked

from ..base.levels import is_autoregressive
from ..base.model import Model
from ..priors.checks import checked_seed, whole
from ..registry import called
from ..results.fit import Fit
from ..results.score import Score, held_out_score
from .splits import splits

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_OF_GIBBS = {"chains", "warmup", "draws", "keep"}
_OF_OTHERS = {"steps", "tol"}
_FEWEST_GROUPS = 5
_BLOCKS = 20
# The worst is first.
_VERDICTS = ("Not settled", "Too short to judge", "Not checked", "Settled, but rough", "Settled", "A point estimate")

Entry = tuple[Any, dict[str, Any]]  # a model, and the options of its fit


class Comparison(pd.DataFrame):
    """What `compare` returns: a DataFrame with one row for each model, best first.

    Its columns are the `model`, its held-out `score`, the `difference` from the best score, the paired `standard_error`
    of that difference, the number of `clusters` in use, the `seconds` that fitting took, and the `verdict` on
    convergence. A difference of less than two standard errors is not evidence that one model is better.

    Attributes:
        fits: Each model's fit to the first fold's training data, by name.

    Example:
        >>> import numpy as np
        >>> import stickzoo as sz
        >>> points = np.random.default_rng(0).normal(size=(120, 2)) + np.repeat([[0, 0], [9, 9]], 60, axis=0)
        >>> sz.compare({"one": sz.GMM(1), "two": sz.GMM(2)}, points).fits["two"].model.clusters
        2
    """

    _metadata: ClassVar[list[str]] = ["fits"]
    fits: dict[str, Fit]

    def plot(self) -> "Figure":
        """Plot each model's difference from the best, with its standard error, as a Matplotlib figure."""
        return stacked([differences(self)])


def compare(
    models: Mapping[str, Any] | Iterable[Any], data: Any, *, folds: int | None = None, seed: int = 0, **options: Any
) -> Comparison:
    """Rank models by how well they predict held-out data.

    Each model is fitted to four fifths of the outermost groups, and all are scored on the same datapoints of the
    remaining groups. See docs/guides/compare.md and docs/scores.md.

    Args:
        models: A list of models, or a dict of them by name. Each is a model, a model's name, a Degree-of-Sharing
            string, or a pair of one of those and a dict of options for its fit.
        data: The data, as for a model's `fit`.
        folds: The number of folds for cross-validation, in which every group is held out once. By default there is one
            split.
        seed: The seed of the split and of the fits.
        options: Options of `fit`, which go to every model whose method takes them.

    Returns:
        A `Comparison`, which is a table with the best model first.

    Example:
        >>> import numpy as np
        >>> import stickzoo as sz
        >>> points = np.random.default_rng(0).normal(size=(120, 2)) + np.repeat([[0, 0], [9, 9]], 60, axis=0)
        >>> table = sz.compare({"one": sz.GMM(1), "two": sz.GMM(2)}, points)
        >>> table["model"].tolist()
        ['two', 'one']
    """
    entries = _entries(models, options)
    grouped = _read([model for model, _ in entries.values()], data)
    folds = None if folds is None else whole("folds", folds, 2)
    _check_alike({name: _as_model(name, _modelled, model, grouped) for name, (model, _) in entries.items()})
    ahead = any(is_autoregressive(model.components) for model, _ in entries.values())

    rows = []
    scores = []
    fits = dict[str, Fit]()
    for fold, (train, held) in enumerate(splits(grouped, [x for x, _ in entries.values()], folds, checked_seed(seed))):
        by_model = {}
        for name, entry in entries.items():
            fit, by_model[name], row = _as_model(name, _tried, entry, train, held, seed, ahead)
            fits.setdefault(name, fit)
            rows.append({"model": name, **row})
        scores.append(_paired(by_model, fold))

    points = pd.concat(scores)
    means = points.mean().sort_values(ascending=False, kind="stable")
    gaps = points[means.index].sub(points[means.index[0]], axis=0)
    costs = pd.DataFrame(rows).groupby("model").agg({"clusters": "mean", "seconds": "sum", "verdict": _worst})
    table = pd.DataFrame({"score": means, "difference": gaps.mean(), "standard_error": _standard_errors(gaps)})
    found = Comparison(table.join(costs).rename_axis("model").reset_index())
    found.fits = fits
    return found


def _entries(models: Any, options: dict[str, Any]) -> dict[str, Entry]:
    if isinstance(models, str) or not isinstance(models, Iterable) or not (models := _by_name(models)):
        raise InputError("compare takes a list of models, or a dict of them by name, and then the data")
    entries = {}
    for name, given in models.items():
        model, its_options = given if isinstance(given, tuple) else (given, {})
        model = _as_model(name, called, model) if isinstance(model, str) else model
        if not isinstance(model, Model):
            raise InputError(f"{name} is no model; give one such as LDA(clusters=5), a name or a DoS string")
        allowed = dict(inspect.signature(model.fit).parameters)
        del allowed["data"], allowed["seed"], allowed["init"], allowed["checkpoint"]
        if unknown := [option for option in options | its_options if option not in allowed]:
            raise InputError(f"compare has no option {unknown[0]!r}; it has folds, seed, {', '.join(allowed)}")
        method = (options | its_options).get("method") or model._methods[0]
        foreign = _OF_OTHERS if method == "gibbs" else _OF_GIBBS
        entries[name] = model, {option: x for option, x in options.items() if option not in foreign} | its_options
    return entries


def _by_name(models: Iterable[Any]) -> dict[str, Any]:
    if isinstance(models, Mapping):
        return {str(name): model for name, model in models.items()}
    found: dict[str, Any] = {}
    for given in models:
        model = given[0] if isinstance(given, tuple) else given
        name = stem = str(model if isinstance(model, str) else getattr(model, "_name", type(model).__name__))
        while name in found:
            name = f"{stem} ({len(found) + 1})"
        found[name] = given
    return found


def _as_model(name: str, action: Any, *arguments: Any) -> Any:
    """Errors and notices say which model they are of."""
    try:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", Notice)
            result = action(*arguments)
    except InputError as error:
        raise InputError(f"{name}: {error}") from error
    for warning in caught:
        if warning.category is Interrupted:
            raise KeyboardInterrupt
        if not issubclass(warning.category, Notice):
            warnings.warn(warning.message, stacklevel=3)
        elif "ignores the groups" not in str(warning.message):  # as a baseline is meant to
            notify(f"{name}: {warning.message}", warning.category)
    return result


def _read(models: list[Any], data: Any) -> Grouped:
    """Integers and matrices are read as the models that say what they take would read them."""
    takes_words = {model._takes_words for model in models} - {None}
    return as_points(data, of_words=takes_words.pop() if len(takes_words) == 1 else None)


def _modelled(model: Any, data: Grouped) -> set[str]:
    """The columns that it scores. This also refuses what cannot be fitted, before anything is."""
    problem = model._problem(model._read(data))
    return set() if data.vocabulary is not None else set(problem.emission.observed(problem.view))


def _check_alike(modelled: Mapping[str, set[str]]) -> None:
    (first, like), *others = modelled.items()
    for name, columns in others:
        if differing := sorted(columns ^ like):
            raise InputError(
                f"{first} and {name} cannot be compared: only one of them scores {', '.join(differing)}; give both the "
                "same covariates and exposure, or in Mixed give those columns a family too"
            )


def _tried(entry: Entry, train: Grouped, held: Grouped, seed: int, ahead: bool) -> tuple[Fit, Score, dict[str, Any]]:
    start = time.perf_counter()
    fit = entry[0].fit(train, seed=seed, **entry[1])
    seconds = time.perf_counter() - start
    traces = fit._draws.traces
    used = traces.get("clusters", traces.get("stories"))
    clusters = fit.model.clusters if used is None else np.median(used) if fit._draws.method == "gibbs" else used[0, -1]
    if hasattr(fit._posterior, "count"):
        clusters = fit._posterior.count(0)
    score = held_out_score(fit._posterior, held, ahead)
    return fit, score, {"clusters": float(clusters), "seconds": seconds, "verdict": fit.summary().verdict.split(":")[0]}


def _paired(scores: Mapping[str, Score], fold: int) -> pd.DataFrame:
    """A column of log densities for each model, by fold, group and point."""
    columns = {}
    for name, score in scores.items():
        *ids, place = (x for _, x in score.points.drop(columns=["word", "log_density"], errors="ignore").items())
        group = ids[0].astype(str) if ids else place
        index = pd.MultiIndex.from_arrays([np.full(len(place), fold), group, place])
        columns[name] = pd.Series(score.points["log_density"].to_numpy(), index).sort_index()
    (first, like), *others = columns.items()
    for name in (name for name, points in others if not points.index.equals(like.index)):
        raise InputError(
            f"{first} and {name} cannot be compared: they score different points ({len(like):,} and "
            f"{len(columns[name]):,}), as when fixed topics lack some of the data's words"
        )
    return pd.DataFrame(columns)


def _standard_errors(gaps: pd.DataFrame) -> pd.Series:
    """A group's points err together, so groups are the samples. With very few, stretches of points stand in."""
    unit = gaps.groupby(level=[0, 1]).ngroup().to_numpy()
    if unit.max() + 1 < _FEWEST_GROUPS:
        unit = np.arange(len(gaps)) * _BLOCKS // len(gaps)
    sums = (gaps - gaps.mean()).groupby(unit).sum()
    return np.sqrt((sums**2).sum() * len(sums) / max(len(sums) - 1, 1)) / len(gaps)


def _worst(verdicts: pd.Series) -> str:
    return str(min(verdicts, key=_VERDICTS.index)).lower()
