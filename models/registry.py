"""Every model, by its class name in lower case."""

import os
from pathlib import Path

from stickzoo.data import InputError

from . import storage
from .fit import Fit
from .news.model import News

MODELS = {model.__name__.lower(): model for model in (News,)}


def load(path: str | os.PathLike[str]) -> Fit:
    """Open a fit that `Fit.save` wrote."""
    name, arguments, data, draws = storage.read(Path(path))
    if name not in MODELS:
        raise InputError(f"{path} holds a model, {name!r}, that this version of stickzoo lacks; upgrade to open it")
    return Fit(MODELS[name](**arguments), data, draws)
