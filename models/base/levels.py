"""Settings that may differ by level: one value for all the levels that they apply to, or a dict by level from 1."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, TypeAlias

import numpy as np
import numpyro.distributions as dist

from stickzoo.data import InputError
from stickzoo.inference import Prior
from stickzoo.inference.engines.hierarchical import Sharing, Structure, named

from ..components.categories import Bernoulli
from ..components.counts import NegativeBinomial, Poisson
from ..components.custom import Custom
from ..components.fixed import Fixed
from ..components.gaussian import Autoregressive, Gaussian, NonconjugateGaussian
from ..components.mixed import Mixed
from ..components.regression import Regression
from ..components.student_t import StudentT
from ..components.words import Categorical, Multinomial
from ..priors.checks import chance, checked, of_kind, whole
from ..priors.defaults import Defaults
from ..priors.resolved import Resolved
from ..priors.weights import DP, Dirichlet, PitmanYor

FAMILIES = (
    *(Gaussian, NonconjugateGaussian, Autoregressive, StudentT, Regression),
    *(Categorical, Multinomial, Poisson, NegativeBinomial, Bernoulli, Mixed),
)

Sizes: TypeAlias = int | Mapping[int, int] | None
Priors: TypeAlias = Prior | Mapping[int, Prior] | None
Sticks: TypeAlias = DP | PitmanYor | Mapping[int, DP | PitmanYor] | None


def at(setting: Any, level: int) -> Any:
    """The value for a level, which counts from 0 here."""
    return setting.get(level + 1) if isinstance(setting, Mapping) else setting


def levels_of(structure: Structure) -> dict[str, list[int]]:
    """The levels that each setting applies to."""
    clustered = structure.reported
    chains = structure.chains
    return {
        "clusters": [level for level in clustered if structure.layers[level].prior != "sticks"],
        "max_clusters": [level for level in clustered if structure.layers[level].prior == "sticks"],
        "weights": clustered,
        "group_concentration": list(filter(structure.is_hierarchical, clustered)),
        **dict.fromkeys(("stickiness", "duration"), chains),
    }


def weights_kinds(structure: Structure, level: int) -> tuple[Any, ...]:
    """The first is the default."""
    return (DP, PitmanYor) if structure.layers[level].prior == "sticks" else (Dirichlet,)


def weights_at(settings: Mapping[str, Any], structure: Structure, level: int) -> Any:
    """As given, or of the level's default kind. One value for all levels serves those that it suits."""
    kinds = weights_kinds(structure, level)
    given = at(settings["weights"], level)
    return given if isinstance(given, kinds) else kinds[0]()


def sizes_of(settings: Mapping[str, Any], structure: Structure, defaults: Sequence[int]) -> dict[int, int]:
    sizes = dict[int, Any]()
    components = settings["components"]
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
    kinds = tuple(dict.fromkeys(kind for level in structure.reported for kind in weights_kinds(structure, level)))
    checks: dict[str, Callable[[str, Any], Any]] = {
        "clusters": partial(whole, least=1),
        "max_clusters": partial(whole, least=2),
        "weights": partial(of_kind, kinds=kinds),
        "group_concentration": checked,
        "stickiness": chance,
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
            of_kind(f"weights at level {level + 1}", weights[level + 1], weights_kinds(structure, level))
        if at(found.get("stickiness"), level) is not None and at(found.get("duration"), level) is not None:
            raise InputError("give either stickiness or duration, not both")

    if (components := settings["components"]) is not None:
        of_kind("components", components, (*FAMILIES, Custom, Fixed))
    if is_autoregressive(components) and not structure.layers[0].dynamics:
        raise InputError("autoregressive components need a model whose datapoints form a chain, such as HDPHMM")
    if getattr(components, "parts", None) and not (structure.root == 1 and structure.chains and not structure.mask):
        raise InputError("only the order of the points tells parts from clusters, so parts need a chain such as HDPHMM")
    if isinstance(components, Fixed) and structure.components != Sharing():
        raise InputError(
            "this model's clusters or groups each own their components, so they cannot be fixed; MLCHDP shares them"
        )
    return found


def is_autoregressive(components: Any) -> bool:
    return isinstance(components, Autoregressive) or (isinstance(components, Fixed) and components._order > 0)


def check_swaps(settings: Mapping[str, Any], structure: Structure) -> None:
    """Refuse the priors that no kernel here would sample correctly."""
    components = settings["components"]
    for level in structure.reported:
        weights = weights_at(settings, structure, level)
        size = structure.layers[level].size
        if isinstance(weights, PitmanYor) and structure.mask and not level:
            raise InputError("under a mask the weights are not sticks, so they take DP but not PitmanYor")
        if isinstance(weights.concentration, tuple) and len(weights.concentration) != size:
            raise InputError(f"weights has {len(weights.concentration)} concentrations, but there are {size} clusters")
    if seeds := getattr(components, "seeds", None):
        if structure.components != Sharing() or structure.mask:
            raise InputError("seeds need topics that all groups share, with no mask, as in LDA, HDP or MLCHDP")
        if len(seeds) > structure.layers[0].size:
            raise InputError(f"there are seeds for {len(seeds)} topics, but only {structure.layers[0].size} clusters")
    if isinstance(components, NonconjugateGaussian | Custom) and structure.components.group is not None:
        raise InputError("components that each group owns must be conjugate, as Gaussian and Categorical are")


def weight_priors(settings: Mapping[str, Any], structure: Structure, defaults: Defaults) -> dict[str, Prior]:
    """The prior of every hyperparameter of the weights, by its name in the posterior."""
    priors: dict[str, Prior] = {}
    for level in structure.reported:
        layer = structure.layers[level]
        given = {name: at(x, level) for name, x in settings.items()}
        weights = weights_at(settings, structure, level)
        is_sparse = layer.prior != "sticks" and layer.sharing.group is not None
        found = {"concentration": weights.concentration or defaults.prior("sparse_" * is_sparse + "concentration")}
        if isinstance(each := weights.concentration, tuple):
            found = {"concentration": sum(each) / len(each), "base": np.divide(each, sum(each))}
        if isinstance(weights, PitmanYor):
            found["discount"] = defaults.prior("discount") if weights.discount is None else weights.discount
        if structure.is_hierarchical(level):
            rows = "row" if layer.dynamics == "markov" or layer.prior == "segments" else "group"
            found["group_concentration"] = given["group_concentration"] or defaults.prior(f"{rows}_concentration")
        if layer.dynamics and given["duration"] is not None:
            found["duration"] = given["duration"]
        elif layer.most_shape:
            found["duration"] = defaults.prior("duration")
        elif layer.dynamics and given["stickiness"] is not None:
            found["stickiness"] = given["stickiness"]
        elif layer.dynamics:
            found["stickiness"] = dist.Beta(math.pow(defaults.numbers["run_length"], level + 1), 1.0)
        priors |= {named(name, level): prior for name, prior in found.items()}
    return priors


def by_level(settings: Mapping[str, Any], structure: Structure, resolved: Resolved) -> dict[str, Any]:
    """The settings that may differ by level, as they were resolved."""

    def value(name: str, level: int) -> Any:
        if "clusters" in name:
            return None if not level and isinstance(settings["components"], Fixed) else structure.layers[level].size
        if name != "weights":
            return resolved.priors.get(named(name, level))
        weights = weights_at(settings, structure, level)
        return weights.replace(**{k: resolved.priors[named(k, level)] for k, x in vars(weights).items() if x is None})

    filled = {}
    for name, levels in levels_of(structure).items():
        values = {m + 1: x for m in levels if name in settings and (x := value(name, m)) is not None}
        if name in settings:
            filled[name] = (values if len(structure.reported) > 1 else values.get(1)) if values else None
    return filled


def _duration(name: str, value: object) -> Prior:
    if isinstance(prior := checked(name, value), float) and prior < 1:
        raise InputError(f"{name} is a mean number of steps, so it must be at least 1, not {value}")
    return prior
