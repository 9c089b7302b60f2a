"""What a model's `simulate` returns."""

from typing import NamedTuple

import pandas as pd

from stickzoo.data import Grouped
from stickzoo.inference import Arrays


class Simulation(NamedTuple):
    """What a model's `simulate` returns.

    Attributes:
        data: The simulated data, ready for `fit`.
        labels: The true labels, in the same columns as `Fit.labels`.
        parameters: The other values that were drawn, by the names of their sites in the NumPyro program.

    Example:
        >>> import stickzoo as sz
        >>> data, labels, parameters = sz.GMM(3).simulate(points=50, dimensions=2)
        >>> data.values.shape, len(labels)
        ((50, 2), 50)
    """

    data: Grouped
    labels: pd.DataFrame
    parameters: Arrays
