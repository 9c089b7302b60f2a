"""The news model's settings: which are allowed together, and the priors that they stand for."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpyro.distributions as dist

from stickzoo.data import InputError
from stickzoo.inference import Prior

from ..counts import checked_counts
from ..fixed import Fixed
from ..priors import DP, PitmanYor, checked, whole
from ..seeds import checked_seeds

# Median and log standard deviation of the default log-normal priors.
_DEFAULTS = {
    "story_length": (10, 1.0),
    "length_shape": (3, 0.75),
    "story_concentration": (200, 1.0),
    "category_concentration": (3000, 1.5),
    "share_concentration": (3, 1.0),
    "concentration": (50, 1.5),
    "passage_concentration": (300, 1.5),
}
_MOST_CATEGORIES = 100


def checked_settings(given: Mapping[str, Any]) -> dict[str, Any]:
    """In the form in which the model keeps them."""
    own: dict[str, Any] = dict(given) | {
        "categories": _checked_categories(given["categories"]),
        "stories": checked_counts(given["stories"], "stories"),
    }
    for name in ("stickiness", "passage_stickiness", *_DEFAULTS):
        if own.get(name) is not None:
            own[name] = checked(name, own[name], below=1 if "stickiness" in name else math.inf)
    if isinstance(length := own["story_length"], float) and length < 1:
        raise InputError(f"story_length is a mean in sentences, so it must be at least 1, not {length}")
    for name, least in (("max_clusters", 2), ("max_length", 1)):
        if own[name] is not None:
            own[name] = whole(name, own[name], least)
    own |= checked_seeds(own["seeds"], own["seed_strength"])
    if isinstance(own["weights"], PitmanYor):
        raise InputError("no story is told twice, and under that mask the weights take DP but not PitmanYor")
    for name, kind in (("weights", DP), ("components", Fixed)):
        if not isinstance(own[name], kind | None):
            raise InputError(f"{name} takes stickzoo.{kind.__name__}, not {type(own[name]).__name__}")
    if own["components"] is not None and own["components"].topics is None:
        raise InputError("the news model needs fixed topics, not Gaussians")
    if own["recurring"] not in (True, False):
        raise InputError(f"recurring must be True or False, not {own['recurring']!r}")
    if own["subtopics"] not in (None, True, False):
        raise InputError(f"subtopics must be True, False or None, not {own['subtopics']!r}")
    own["recurring"] = bool(own["recurring"]) or own["components"] is not None
    _check_together(own)
    return own


def names(categories: int | Sequence[str]) -> Sequence[int | str]:
    return range(categories) if isinstance(categories, int) else categories


def priors(own: Mapping[str, Any]) -> dict[str, Prior]:
    """The prior of every hyperparameter that these settings use."""
    given = {**own, "concentration": own["weights"] and own["weights"].concentration}
    found = {name: given[name] or dist.LogNormal(math.log(m), s) for name, (m, s) in _DEFAULTS.items()}
    if own["subtopics"]:
        found["passage_stickiness"] = own["passage_stickiness"] or dist.Beta(4.0, 1.0)
        # With a looser law of lengths, short stories would do the passages' work.
        found["length_shape"] = own["length_shape"] or dist.Pareto(4.0, 2.0)
    else:
        del found["passage_concentration"]
    if own["stickiness"] is not None:
        del found["story_length"], found["length_shape"]
        found["stickiness"] = own["stickiness"]
    if len(names(own["categories"])) == 1:
        del found["share_concentration"]
    if not own["recurring"]:
        del found["concentration"]
    return found


def _check_together(own: Mapping[str, Any]) -> None:
    def gives(*settings: str) -> bool:
        return any(own[name] is not None for name in settings)

    categories = [str(name) for name in names(own["categories"])]
    if own["seeds"] and (len(categories) == 1 or gives("components") or set(own["seeds"]) - set(categories)):
        raise InputError(
            "seeds need two or more categories whose words are learnt, and go by their names: "
            f"{', '.join(categories)}, not {', '.join(own['seeds'])}"
        )
    if not own["recurring"] and gives("weights", "max_clusters"):
        raise InputError("weights and max_clusters describe shared stories, so they need recurring=True")
    if own["subtopics"] and (own["recurring"] or len(categories) > 1):
        raise InputError("subtopics need one category, and stories that do not recur")
    if not own["subtopics"] and gives("passage_concentration", "passage_stickiness"):
        raise InputError("passage_concentration and passage_stickiness need subtopics=True")
    if gives("stickiness") and gives("story_length", "length_shape"):
        raise InputError("give either stickiness, or story_length and length_shape")


def _checked_categories(categories: object) -> int | tuple[str, ...]:
    if isinstance(categories, str | set | frozenset):
        raise InputError(f"categories takes a number or a list of names in their order, not {categories!r}")
    if isinstance(categories, Iterable):
        names = tuple(str(name).strip() for name in categories)
        if not names or not all(names) or len(set(names)) < len(names):
            raise InputError(f"the categories need names that are distinct and not blank, not {list(names)}")
        count = len(names)
    else:
        names, count = (), whole("categories", categories, 1)
    if count > _MOST_CATEGORIES:
        raise InputError(f"at most {_MOST_CATEGORIES} categories are supported, not {count}")
    return names or count
