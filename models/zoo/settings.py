"""Settings that may differ by level: one value for all the levels that they apply to, or a dict by level from 1."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, TypeAlias

import numpyro.distributions as dist

from stickzoo.data import InputError
from stickzoo.inference import Prior, Sharing, Structure, named

from ..families import Autoregressive, Categorical, Gaussian, Multinomial
from ..fixed import Fixed
from ..priors import DP, Dirichlet, checked, whole

Sizes: TypeAlias = int | Mapping[int, int] | None
Priors: TypeAlias = Prior | Mapping[int, Prior] | None
Sticks: TypeAlias = DP | Mapping[int, DP] | None
Components: TypeAlias = Gaussian | Autoregressive | Categorical | Multinomial | Fixed | None


def at(setting: Any, level: int) -> Any:
    """The value for a level, which counts from 0 here."""
    return setting.get(level + 1) if isinstance(setting, Mapping) else setting


def levels_of(structure: Structure) -> dict[str, list[int]]:
    """The levels that each setting applies to."""
    clustered, chains = structure.reported, structure.chains
    return {
        "clusters": [level for level in clustered if structure.layers[level].prior != "sticks"],
        "max_clusters": [level for level in clustered if structure.layers[level].prior == "sticks"],
        "weights": clustered,
        "group_concentration": list(filter(structure.is_hierarchical, clustered)),
        **dict.fromkeys(("stickiness", "duration"), chains),
    }


def weights_kind(structure: Structure, level: int) -> type[DP | Dirichlet]:
    return DP if structure.layers[level].prior == "sticks" else Dirichlet


def sizes_of(settings: Mapping[str, Any], structure: Structure, defaults: Sequence[int]) -> dict[int, int]:
    sizes, components = dict[int, Any](), settings["components"]
    for name in ("clusters", "max_clusters"):
        sizes |= {level: at(settings.get(name), level) for level in levels_of(structure)[name]}
    if isinstance(components, Fixed):
        if sizes[0] not in (None, len(components)):
            raise InputError(f"there are {len(components)} fixed components, but {sizes[0]} clusters were asked for")
        sizes[0] = len(components)
    if sizes[0] is None and not defaults:
        raise InputError("this model needs its number of clusters, such as clusters=5")
    return {level: size or defaults[level] for level, size in sizes.items()}


def checked_settings(settings: Mapping[str, Any], structure: Structure) -> dict[str, Any]:
    kinds = tuple(dict.fromkeys(weights_kind(structure, level) for level in structure.reported))
    checks: dict[str, Callable[[str, Any], Any]] = {
        "clusters": partial(whole, least=1),
        "max_clusters": partial(whole, least=2),
        "weights": partial(_of_kind, kinds=kinds),
        "group_concentration": checked,
        "stickiness": lambda name, x: 0.0 if isinstance(x, int | float) and x == 0 else checked(name, x, below=1),
        "duration": _duration,
    }
    found = {}
    for name, levels in levels_of(structure).items():
        if (setting := settings.get(name)) is None:
            continue
        allowed = [str(level + 1) for level in levels]
        if not levels or (isinstance(setting, Mapping) and not set(map(str, setting)) <= set(allowed)):
            where = f"level(s) {', '.join(allowed)}" if levels else "no level"
            hint = "; finite levels take clusters, and nonparametric ones max_clusters" * (
                "clusters" in name and not levels
            )
            raise InputError(f"{name} applies to {where} of this model, so it cannot be {setting!r}{hint}")
        if isinstance(setting, Mapping):
            found[name] = {int(level): checks[name](name, x) for level, x in setting.items() if x is not None}
        else:
            found[name] = checks[name](name, setting)
    for level in structure.reported:
        if isinstance(weights := found.get("weights"), Mapping) and level + 1 in weights:
            _of_kind(f"weights at level {level + 1}", weights[level + 1], (weights_kind(structure, level),))
        if at(found.get("stickiness"), level) is not None and at(found.get("duration"), level) is not None:
            raise InputError("give either stickiness or duration, not both")

    if (components := settings["components"]) is not None:
        _of_kind("components", components, (Gaussian, Autoregressive, Categorical, Multinomial, Fixed))
    given = components.gaussians if isinstance(components, Fixed) else None
    if (isinstance(components, Autoregressive) or (given and given.slopes.size)) and not structure.layers[0].dynamics:
        raise InputError("autoregressive components need a model whose datapoints form a chain, such as HDPHMM")
    if isinstance(components, Fixed) and structure.components != Sharing():
        raise InputError(
            "this model's clusters or groups each own their components, so they cannot be fixed; MLCHDP shares them"
        )
    return found


def weight_priors(settings: Mapping[str, Any], structure: Structure) -> dict[str, Prior]:
    """The prior of every hyperparameter of the weights, by its name in the posterior."""
    priors: dict[str, Prior] = {}
    for level in structure.reported:
        layer, given = structure.layers[level], {name: at(x, level) for name, x in settings.items()}
        sparse = layer.prior != "sticks" and layer.sharing.group is not None
        own = {
            "concentration": (
                isinstance(given["weights"], weights_kind(structure, level)) and given["weights"].concentration
            )
            or dist.Gamma(*(1.0, 10.0) if sparse else (2.0, 1.0))
        }
        if structure.is_hierarchical(level):
            own["group_concentration"] = given["group_concentration"] or dist.Gamma(
                *(1.0, 0.01) if layer.dynamics == "markov" or layer.prior == "segments" else (2.0, 1.0)
            )
        if layer.dynamics and given["duration"] is not None:
            own["duration"] = given["duration"]
        elif layer.dynamics:  # a run is expected to last ten runs of the level below
            own["stickiness"] = (
                dist.Beta(math.pow(10, level + 1), 1.0) if given["stickiness"] is None else given["stickiness"]
            )
        priors |= {named(name, level): prior for name, prior in own.items()}
    return priors


def _duration(name: str, value: object) -> Prior:
    if isinstance(prior := checked(name, value), float) and prior < 1:
        raise InputError(f"{name} is a mean number of steps, so it must be at least 1, not {value}")
    return prior


def _of_kind(name: str, value: object, kinds: tuple[type, ...]) -> object:
    if not isinstance(value, kinds):
        raise InputError(f"{name} takes stickzoo's {', '.join(kind.__name__ for kind in kinds)}, not {value!r}")
    return value
