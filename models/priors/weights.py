"""The priors on a model's weights."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import numpyro.distributions as dist

from stickzoo.data import InputError
from stickzoo.inference import Prior

from .checks import chance, checked
from .settings import Value


@dataclass(frozen=True, eq=False, repr=False)
class DP(Value):
    """A truncated Dirichlet process prior, for a model's `weights`. See docs/priors.md.

    The weights come from stick-breaking: each cluster takes a Beta(1, concentration) share of what is left.

    Args:
        concentration: A larger value gives more clusters. A number fixes it, and a NumPyro distribution learns it. By
            default it has the model's own prior, which is Gamma(2, 1) in all but `News`.

    Example:
        >>> import numpyro.distributions as dist
        >>> import stickzoo as sz
        >>> sz.DPMM(weights=sz.DP(dist.Gamma(5, 1))).weights
        DP(concentration=Gamma(5, 1))
    """

    concentration: Prior | None = None


@dataclass(frozen=True, eq=False, repr=False)
class PitmanYor(Value):
    """A truncated Pitman-Yor process prior, for a model's `weights` (Pitman and Yor, 1997). See docs/priors.md.

    The weights come from stick-breaking: cluster k takes a Beta(1 - discount, concentration + k x discount) share of
    what is left.

    Args:
        concentration: A larger value gives more clusters. By default it has the model's own prior, as in `DP`.
        discount: From 0, which gives `DP`, up to 1. A larger value gives more small clusters. By default it is learnt
            under Beta(1, 3).

    Example:
        >>> import stickzoo as sz
        >>> sz.DPMM(weights=sz.PitmanYor(discount=0.3)).weights
        PitmanYor(discount=0.3)
    """

    concentration: Prior | None = None
    discount: Prior | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.discount is not None:
            vars(self)["discount"] = chance("discount", self.discount)


@dataclass(frozen=True, eq=False, repr=False)
class Dirichlet(Value):
    """A Dirichlet prior over a given number of clusters, for a model's `weights`. See docs/priors.md.

    Args:
        concentration: Each cluster's pseudo-count: a number, a NumPyro distribution that learns it, or a list with a
            number for each cluster. By default Gamma(1, 10) where each group has its own weights, 1 in TMM, MM
            and PLSA, and otherwise Gamma(2, 1).

    Example:
        >>> import stickzoo as sz
        >>> sz.LDA(20, weights=sz.Dirichlet(0.1)).weights
        Dirichlet(concentration=0.1)
    """

    concentration: Prior | Sequence[float] | None = None

    def __post_init__(self) -> None:
        if isinstance(self.concentration, dist.Distribution) or np.ndim(self.concentration) == 0:  # type: ignore[arg-type]
            return super().__post_init__()
        each = tuple(checked("concentration", x) for x in np.asarray(self.concentration, object).tolist())
        if not each or not all(isinstance(x, float) for x in each):
            raise InputError("a list of concentrations takes one fixed number for each cluster")
        vars(self)["concentration"] = each
