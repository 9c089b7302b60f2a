"""How a fit's answer changes under other priors."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from stickzoo.data import InputError, Interrupted, Notice
from stickzoo.evaluation import adjusted_rand
from stickzoo.inference import Report

from ..priors.settings import Settings
from .alternatives import alternatives
from .summary import interval

_OWN = "as fitted"


def refitted(fit: Any, priors: Mapping[str, Any] | None, progress: bool | Report) -> pd.DataFrame:
    resolved = fit._problem.resolved
    if priors is None:
        priors = dict(alternatives(fit.model._settings(resolved), resolved))
    if not isinstance(priors, Mapping) or _OWN in priors:
        raise InputError('priors is a dict from your own names to changes, such as {"few": {"weights": sz.DP(0.1)}}')
    models = {name: _model(fit, name, given) for name, given in priors.items()}  # so that no mistake comes late
    labels = _partition(fit)
    rows = {_OWN: _row(fit, labels)}
    for name, model in models.items():
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", Notice)  # the verdict has what matters
            warnings.simplefilter("error", Interrupted)
            try:
                other = model.fit(fit.data, method=fit._draws.method, seed=fit._draws.seed, progress=progress)
            except Interrupted:
                raise KeyboardInterrupt from None
        rows[name] = _row(other, labels)
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("prior")


def _model(fit: Any, name: str, given: Any) -> Any:
    if isinstance(given, Mapping):
        return fit.model.replace(**given)
    if not (isinstance(given, Settings) and type(given) is type(fit.model)):
        kind = type(fit.model).__name__
        raise InputError(f"{name!r} needs a dict of settings to change, or another {kind}; compare takes other models")
    return given


def _partition(fit: Any) -> np.ndarray:
    """Of the observed datapoints. Where groups own their clusters, one number in two groups names two."""
    posterior = fit._posterior
    probabilities = posterior.averages.fitted[0]
    observed = np.asarray(fit._problem.target.data.observed)[: len(probabilities)]
    return (posterior.owner(0) * probabilities.shape[1] + probabilities.argmax(1))[observed]


def _row(fit: Any, labels: np.ndarray) -> dict[str, Any]:
    averages = fit._posterior.averages
    has_posterior = fit._draws.method == "gibbs" and 0 in averages.alignments
    low, high = interval(averages.counts(0)) if has_posterior else (np.nan, np.nan)
    return {
        "clusters": fit._posterior.count(0),
        "5%": low,
        "95%": high,
        "adjusted_rand": adjusted_rand(labels, _partition(fit)),
        "verdict": fit.summary().verdict.split(":")[0].lower(),
    }
