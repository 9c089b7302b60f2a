"""Every model, by its class name in lower case."""

import os
from pathlib import Path

from stickzoo.data import InputError

from . import storage
from .fit import Fit
from .news.model import News
from .zoo.dpmm import DPMM
from .zoo.gmm import GMM
from .zoo.hdp import HDP
from .zoo.hdphmm import HDPHMM
from .zoo.ladp import LaDP
from .zoo.lda import LDA
from .zoo.mlchdp import MLCHDP
from .zoo.ndp import NDP

MODELS = {model.__name__.lower(): model for model in (GMM, DPMM, HDPHMM, LDA, HDP, NDP, MLCHDP, LaDP, News)}


def load(path: str | os.PathLike[str]) -> Fit:
    """Open a fit that `Fit.save` wrote."""
    name, arguments, data, draws = storage.read(Path(path))
    if name not in MODELS:
        raise InputError(f"{path} holds a model, {name!r}, that this version of stickzoo lacks; upgrade to open it")
    return Fit(MODELS[name](**arguments), data, draws)
