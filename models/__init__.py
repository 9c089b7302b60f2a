"""Models, their priors, and the fit that they return. Users import these names from `stickzoo`."""

from .fit import Fit
from .news.model import News
from .priors import DP, Fixed
from .registry import load

__all__ = ["DP", "Fit", "Fixed", "News", "load"]
