"""Bayesian clustering of grouped, sequential data.

The names in `__all__`, `stickzoo.blocks` and the measures in `stickzoo.evaluation`, are the public surface.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from stickzoo.data import Grouped, InputError, Notice, NotSettled, read, read_epochs
    from stickzoo.models import (
        DP,
        DPMM,
        GMM,
        HDP,
        HDPHMM,
        LDA,
        MLCHDP,
        MM,
        NDP,
        PLSA,
        STM,
        TMM,
        TSM,
        Autoregressive,
        Bernoulli,
        Categorical,
        Chapters,
        Comparison,
        Custom,
        Dirichlet,
        DoS,
        Fit,
        Fixed,
        Gaussian,
        Gaussians,
        LaDP,
        Mixed,
        Multinomial,
        NegativeBinomial,
        News,
        NonconjugateGaussian,
        PitmanYor,
        Poisson,
        Regression,
        Score,
        Show,
        Simulation,
        StudentT,
        Summary,
        compare,
        evaluate,
        from_dos,
        geweke,
        load,
    )

    from ._browse import browse
    from ._estimator import Estimator
    from ._segment import example, segment
    from ._settings import read_model
    from ._teach import teach
    from ._track import track

__all__ = [
    "DP",
    "DPMM",
    "GMM",
    "HDP",
    "HDPHMM",
    "LDA",
    "MLCHDP",
    "MM",
    "NDP",
    "PLSA",
    "STM",
    "TMM",
    "TSM",
    "Autoregressive",
    "Bernoulli",
    "Categorical",
    "Chapters",
    "Comparison",
    "Custom",
    "Dirichlet",
    "DoS",
    "Estimator",
    "Fit",
    "Fixed",
    "Gaussian",
    "Gaussians",
    "Grouped",
    "InputError",
    "LaDP",
    "Mixed",
    "Multinomial",
    "NegativeBinomial",
    "News",
    "NonconjugateGaussian",
    "NotSettled",
    "Notice",
    "PitmanYor",
    "Poisson",
    "Regression",
    "Score",
    "Show",
    "Simulation",
    "StudentT",
    "Summary",
    "browse",
    "compare",
    "evaluate",
    "example",
    "from_dos",
    "geweke",
    "load",
    "read",
    "read_epochs",
    "read_model",
    "segment",
    "teach",
    "track",
]

# Names load on first use, so that the command line can answer before JAX is imported.
_HOMES = {
    **dict.fromkeys(__all__, ".models"),
    **dict.fromkeys(("Grouped", "InputError", "Notice", "NotSettled", "read", "read_epochs"), ".data"),
    **dict.fromkeys(("example", "segment"), "._segment"),
    "browse": "._browse",
    "Estimator": "._estimator",
    "read_model": "._settings",
    "teach": "._teach",
    "track": "._track",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name == "__version__":
            return import_module("importlib.metadata").version(__name__)
        if name in ("blocks", "evaluation"):
            return import_module(f".{name}", __name__)
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(_HOMES[name], __name__), name)


def __dir__() -> list[str]:
    return [*__all__, "blocks", "evaluation"]
