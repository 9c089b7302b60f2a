"""A model of the zoo as a scikit-learn estimator."""

from typing import Any, Self

import numpy as np
import pandas as pd
from jaxtyping import Float, Int

from stickzoo.data import Grouped, InputError
from stickzoo.models import DPMM, Fit

try:
    from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, ClusterMixin, TransformerMixin
    from sklearn.utils import check_random_state
    from sklearn.utils.validation import check_is_fitted, validate_data

    _BASES: Any = (ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, BaseEstimator)
except ImportError:  # `from stickzoo import *` must work without it
    _BASES = ()


class Estimator(*_BASES):  # type: ignore[misc]
    """Wrap a model for scikit-learn's pipelines and parameter searches. It needs the extra `stickzoo[sklearn]`.

    A row of `X` is a point, with NaN for missing values, and a DataFrame may have categorical columns. The rows of a
    sparse matrix are word counts, and a list of strings holds texts. A search names the model's settings with a prefix,
    as in `model__clusters`.

    Args:
        model: Any model but `News`, `Chapters`, `Show`, `TMM`, `MM` and `PLSA`. By default `DPMM()`.
        method: As for the model's `fit`.
        options: The other options of its `fit`, such as `{"draws": 100}`.
        random_state: The seed.

    Attributes:
        fit_: The underlying `Fit`.
        labels_: The most probable cluster of each fitted row.
        n_clusters_: The number of clusters that the fit lists, which are the columns of `predict_proba`.

    Example:
        >>> import stickzoo as sz
        >>> estimator = sz.Estimator(sz.GMM(2), method="em").fit([[0.1], [0.2], [0.3], [8.9], [9.2]])
        >>> estimator.predict([[9.0], [0.0]]).tolist()
        [1, 0]
    """

    def __init__(
        self,
        model: Any = None,
        *,
        method: str | None = None,
        options: dict[str, Any] | None = None,
        random_state: Any = 0,
    ) -> None:
        if not _BASES:
            raise ImportError("Estimator needs scikit-learn 1.6 or newer: pip install -U scikit-learn")
        self.model = model
        self.method = method
        self.options = options
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        """Fit the model to the rows of `X`. `y` is ignored."""
        model: Any = DPMM() if self.model is None else self.model
        if not hasattr(model, "_structure"):
            raise InputError(f"Estimator takes a model of the zoo, such as sz.DPMM() or sz.LDA(20), not {model!r}")
        given = self.random_state
        seed = given if isinstance(given, int | np.integer) else check_random_state(given).randint(2**31)
        options = {"method": self.method, "seed": int(seed), "progress": False} | (self.options or {})
        self.fit_: Fit = model.fit(self._checked(X, reset=True), **options)
        self.n_clusters_ = self._n_features_out = len(self.fit_.clusters())
        self.labels_ = self._among_listed(None).argmax(1)
        return self

    def predict_proba(self, X: Any) -> Float[np.ndarray, "row label"]:
        """Give each row of `X` its probability of each cluster, or for a topic model its topic shares."""
        check_is_fitted(self)
        return self._among_listed(self._checked(X))

    def predict(self, X: Any) -> Int[np.ndarray, " row"]:
        """Give each row of `X` its likeliest cluster."""
        return self.predict_proba(X).argmax(1)

    def transform(self, X: Any) -> Float[np.ndarray, "row label"]:
        """The same as `predict_proba` of `X`, as features for a later step."""
        return self.predict_proba(X)

    def score(self, X: Any, y: Any = None) -> float:
        """The held-out log density of `X`, as `Fit.score` gives it. Higher is better. `y` is ignored."""
        check_is_fitted(self)
        return float(self.fit_.score(self._checked(X)))

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the arguments and, if `deep`, also the model's settings, as `model__clusters` and so on."""
        return super().get_params(deep) | (_settings(self.model, "model__") if deep else {})

    def set_params(self, **params: Any) -> Self:
        """Change the `params` that `get_params` names. A model is immutable, so it is replaced by a copy."""
        changes = {name.removeprefix("model__"): params.pop(name) for name in list(params) if "model__" in name}
        super().set_params(**params)
        if changes:
            self.model = _replaced(DPMM() if self.model is None else self.model, changes)
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.sparse = True
        return tags

    def _among_listed(self, data: Any) -> Float[np.ndarray, "row label"]:
        found = self.fit_.probabilities(data).to_numpy(float)[:, : self.n_clusters_] + 1e-300
        return found / found.sum(1, keepdims=True)

    def _checked(self, X: Any, reset: bool = False) -> Any:
        if isinstance(X, Grouped):
            return X
        if isinstance(X, list | tuple | pd.Series | np.ndarray) and len(X) and isinstance(next(iter(X)), str):
            return list(X)
        if isinstance(X, pd.DataFrame) and _needs_columns(X, getattr(self.model, "components", None)):
            return validate_data(self, X, reset=reset, skip_check_array=True).reset_index(drop=True)
        return validate_data(self, X, reset=reset, accept_sparse="csr", dtype=float, ensure_all_finite="allow-nan")


def _needs_columns(table: pd.DataFrame, components: Any) -> bool:
    """As an array, it would lose its categories, and the names by which these components pick columns."""
    picks_columns = any(getattr(components, name, None) for name in ("columns", "covariates", "exposure"))
    return picks_columns or table.select_dtypes("number").shape != table.shape


def _settings(value: Any, prefix: str) -> dict[str, Any]:
    found = dict[str, Any]()
    for name, setting in getattr(value, "_given", dict)().items():
        found |= {prefix + name: setting} | _settings(setting, f"{prefix}{name}__")
    return found


def _replaced(value: Any, changes: dict[str, Any]) -> Any:
    """A name such as `components__spread` reaches into a setting."""
    found = {name: x for name, x in changes.items() if "__" not in name}
    for path in (name for name in changes if "__" in name):
        name, rest = path.split("__", 1)
        if not hasattr(inner := found.get(name, getattr(value, name, None)), "replace"):
            raise InputError(f"to set {path}, first give the model its {name}, as in DPMM(components=sz.Gaussian())")
        found[name] = _replaced(inner, {rest: changes[path]})
    return value.replace(**found)
