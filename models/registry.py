"""Every model, by its class name in lower case."""

import os
import re
from pathlib import Path
from typing import Any

from stickzoo.data import InputError

from .base.levels import FAMILIES
from .chapters import Chapters
from .components.custom import Custom
from .components.student_t import StudentT
from .dos import DoS
from .dpmm import DPMM
from .general import General
from .gmm import GMM
from .hdp import HDP
from .hdphmm import HDPHMM
from .ladp import LaDP
from .lda import LDA
from .mlchdp import MLCHDP
from .mm import MM
from .ndp import NDP
from .news import News
from .plsa import PLSA
from .priors.checks import of_kind
from .priors.hyperpriors import KINDS
from .priors.weights import DP, Dirichlet, PitmanYor
from .results.fit import Fit
from .show import Show
from .stm import STM
from .storage import schema
from .tmm import TMM
from .tsm import TSM

MODELS: dict[str, Any] = {
    model.__name__.lower(): model
    for model in (GMM, DPMM, HDPHMM, LDA, HDP, NDP, MLCHDP, TSM, STM, LaDP, News, TMM, MM, PLSA)
}


# What text may name, on the command line.
VALUES = (DP, PitmanYor, Dirichlet, *FAMILIES)
NAMEABLE: dict[str, Any] = KINDS | {kind.__name__: kind for kind in VALUES if kind is not StudentT}
NAMEABLE_FAMILIES: dict[str, Any] = NAMEABLE | {"StudentT": StudentT}  # which elsewhere is NumPyro's prior


def kind_of(name: str) -> Any:
    """The class of a model's name, or of a DoS string."""
    if (kind := General if ";" in name else MODELS.get(name.lower().replace("-", ""))) is None:
        raise InputError(
            f"there is no model {name!r}; the models are {', '.join(MODELS)}, "
            "or a DoS string in quotes, such as 'C-F;G-NP;N'"
        )
    return kind


def called(name: str, **settings: Any) -> Any:
    return General(DoS(name), **settings) if (kind := kind_of(name)) is General else kind(**settings)


def example_of(kind: Any) -> Any:
    """With its defaults, and two clusters if it needs a number."""
    return kind(2) if "clusters" in kind.__dataclass_fields__ else kind()


def catalogue() -> list[tuple[str, str, str]]:
    """Each model's name, DoS string and purpose."""
    return [
        (
            name,
            example_of(kind).dos,
            re.sub(r" \([^()]*\d{4}\)", "", str(kind.__doc__).splitlines()[0]),
        )
        for name, kind in MODELS.items()
    ]


def load(path: str | os.PathLike[str], *, components: Custom | None = None) -> Fit:
    """Open a saved fit, of this release or of any earlier one. No code in the file is run. See docs/files.md.

    Args:
        path: A netCDF file that `Fit.save` wrote.
        components: If the fit has `Custom` components, the same ones again, since a file holds no code.

    Returns:
        The `Fit`, with its model and its data.

    Example:
        >>> import stickzoo as sz
        >>> sz.GMM(2).fit([0.1, 0.3, 8.9, 9.2]).save("fit.nc")
        >>> sz.load("fit.nc").model.clusters
        2
    """
    if components is not None:
        of_kind("components", components, (Custom,))
    kinds = MODELS | {"general": General, "chapters": Chapters, "show": Show}
    model, problem, draws = schema.read(Path(path), kinds, components)
    return Fit(model, problem.data, problem, draws)
