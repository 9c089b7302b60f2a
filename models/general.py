"""The general model for grouped sequential data, of which the named ones are cases."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cache
from typing import Any

from stickzoo.data import InputError
from stickzoo.inference.engines.hierarchical import Dynamics, Sharing, Structure

from .base.hierarchical import HierarchicalModel, ModelDefaults
from .base.levels import Priors, Sizes, at, levels_of
from .components.emission import Components
from .components.fixed import Fixed
from .dos import DoS
from .dpmm import DPMM
from .gmm import GMM
from .hdp import HDP
from .hdphmm import HDPHMM
from .ladp import LaDP
from .lda import LDA
from .mlchdp import MLCHDP
from .ndp import NDP
from .priors.masks import Allowed
from .priors.printing import printed
from .priors.resolved import Resolved
from .priors.weights import DP, Dirichlet, PitmanYor
from .programs.general import general_program
from .programs.given import Given

_FINITE = 5  # clusters, unless they are given


@cache
def _named() -> dict[DoS, ModelDefaults]:
    """Made on first use, since making a model starts JAX's backend."""
    return {x.dos: x._defaults for x in (GMM(2), DPMM(), HDPHMM(), LDA(2), HDP(), NDP(), MLCHDP(), LaDP())}


def from_dos(dos: str, **settings: Any) -> "General":
    """Build the model that a Degree-of-Sharing string describes (Mitra, 2015).

    The string says which levels of the data are clustered, and what their groups share. See docs/dos.md. Each of the
    `settings` below takes a dict by level, where 1 is the datapoints, or one value for all the levels that it applies
    to.

    Args:
        dos: The string, such as "C-F;C-NP;NP". `DoS(dos).explain()` says what it means.
        clusters: The number of clusters at the parametric levels, marked P. By default 5, with a warning.
        max_clusters: The truncation at the nonparametric levels, marked NP. By default 30, 15 and then 10, from level 1
            up, or 10 where each group has clusters of its own. The string of a named model has that model's defaults.
        dynamics: How a label depends on the previous one at the sequential levels, marked S. With "markov", the
            default, there is a transition matrix. With "block", a label copies the previous one or else is drawn
            afresh.
        mask: A limit on the components that a group may use. With "once" and block dynamics, a sequence never returns
            to a component within a group. A table of 0 and 1, indexed by the ids of the outermost groups, marks the
            components that each may use.
        weights, group_concentration, stickiness, duration, components: As in the named models, such as `HDPHMM`.

    Returns:
        A model with the same methods as `GMM` and the other named models.

    Example:
        >>> import stickzoo as sz
        >>> model = sz.from_dos("C-F;G-NP;N", max_clusters=10)
        >>> model.dos == sz.HDP().dos
        True
    """
    return General(DoS(dos)).replace(**settings)


@dataclass(frozen=True, eq=False, repr=False)
class General(HierarchicalModel):
    """What `from_dos` returns (Mitra, 2015)."""

    dos: DoS = field()
    _: KW_ONLY
    clusters: Sizes = None
    max_clusters: Sizes = None
    dynamics: str | Mapping[int, str] | None = None
    weights: DP | PitmanYor | Dirichlet | Mapping[int, DP | PitmanYor | Dirichlet] | None = None
    group_concentration: Priors = None
    stickiness: Priors = None
    duration: Priors = None
    mask: Any = None
    components: Components | Fixed | None = None

    def __post_init__(self) -> None:
        settings = vars(self)
        settings["dos"] = DoS(self.dos)
        if isinstance(self.mask, str) and self.mask.lower() == "once":
            settings["mask"] = "once"
        elif not isinstance(self.mask, Allowed | None):
            settings["mask"] = Allowed.of(self.mask)
        settings["dynamics"] = self._checked_dynamics()
        self._drop_idle_settings()
        super().__post_init__()
        self._check_mask()

    @property
    def _name(self) -> str:
        return self.dos

    def _printed(self, resolved: Resolved) -> str:
        return printed("from_dos", self._settings(resolved))

    @property
    def _defaults(self) -> ModelDefaults:
        """A named model's string has that model's."""
        bare = self._bare()
        owned = [m for m in bare.clustered if bare.owner(m).group is not None]
        sizes = [10 if m in owned or m > 1 else 15 if m else 30 for m in range(bare.root)]
        named = _named().get(self.dos, ModelDefaults(tuple(sizes), ("gibbs", "em") if bare.root == 1 else ("gibbs",)))
        usual = [_FINITE if x.prior == "dirichlet" else size for x, size in zip(bare.layers, named.sizes, strict=False)]
        usual = usual or [_FINITE]
        if isinstance(self.mask, Allowed):
            usual[0] = self.mask.components
        return named._replace(sizes=tuple(usual), methods=("gibbs",) if self.mask else named.methods)

    def _bare(self) -> Structure:
        mask: Any = "table" if isinstance(self.mask, Allowed) else self.mask
        return replace(super()._bare(), mask=mask)

    def _dynamics(self) -> dict[int, Dynamics]:
        given: Any = {m: kind for m in range(self.dos.levels) if (kind := at(self.dynamics, m))}
        return ({0: "block"} if self.mask == "once" else {}) | given

    def _allowed(self) -> Allowed | None:
        return self.mask if isinstance(self.mask, Allowed) else None

    def _assumptions(self) -> list[str]:
        given = isinstance(self.components, Fixed) or self._allowed()
        finite = [m for m in levels_of(self._bare())["clusters"] if at(self.clusters, m) is None and (m or not given)]
        return [
            f"level {m + 1} of {self.dos} is finite, and has {_FINITE} clusters unless you set clusters" for m in finite
        ]

    def _program(self, given: Given) -> None:
        general_program(given, self.dos._parts)

    def _checked_dynamics(self) -> str | dict[int, str] | None:
        def checked(kind: object) -> str:
            if str(kind).lower() not in ("markov", "block"):
                raise InputError(f"dynamics is 'markov' or 'block', not {kind!r}")
            return str(kind).lower()

        chains = [str(part.level) for part in self.dos._parts.weights if part.sequential]
        if not isinstance(self.dynamics, Mapping):
            return None if self.dynamics is None else checked(self.dynamics)
        if idle := [level for level in self.dynamics if str(level) not in chains]:
            raise InputError(
                f"level {idle[0]!r} of {self.dos} is no chain, so it has no dynamics; a chain's part ends in -S"
            )
        return {int(level): checked(kind) for level, kind in self.dynamics.items()}

    def _drop_idle_settings(self) -> None:
        """So that one set of settings serves many strings. A size under the wrong name stays, to be refused."""
        settings = vars(self)
        sized = self.clusters is not None and self.max_clusters is not None
        for name, levels in levels_of(self._bare()).items():
            if not (levels or isinstance(settings[name], Mapping)) and (sized or "clusters" not in name):
                settings[name] = None

    def _check_mask(self) -> None:
        structure = self._structure()
        if self.mask == "once" and structure.layers[0].dynamics != "block":
            raise InputError(
                "mask='once' needs a block chain of datapoints: -S in the second part, and dynamics='block'"
            )
        if not isinstance(self.mask, Allowed):
            return
        if structure.root == 1 or structure.components != Sharing():
            raise InputError(
                "a mask's table needs groups that share their components, as in a string that begins C-F; or C-F-F;"
            )
        if (size := structure.layers[0].size) != self.mask.components:
            raise InputError(f"the mask has {self.mask.components} columns, but the model has {size} components")
