"""Format 1 saved None for a default. This is what None stood for then, and it is never edited."""

import math
from dataclasses import replace
from typing import Any

from stickzoo.data import Grouped
from stickzoo.inference import Draws

from ..priors.defaults import Defaults
from ..priors.resolved import Resolved

_DEFAULTS = Defaults(
    priors={
        "concentration": ("Gamma", 2.0, 1.0),
        "sparse_concentration": ("Gamma", 1.0, 10.0),
        "discount": ("Beta", 1.0, 3.0),
        "group_concentration": ("Gamma", 2.0, 1.0),
        "row_concentration": ("Gamma", 1.0, 0.01),
        "word_concentration": ("Gamma", 1.0, 10.0),
        "story_length": ("LogNormal", math.log(10), 1.0),
        "length_shape": ("LogNormal", math.log(3), 0.75),
        "subtopic_length_shape": ("Pareto", 4.0, 2.0),
        "story_concentration": ("LogNormal", math.log(200), 1.0),
        "category_concentration": ("LogNormal", math.log(3000), 1.5),
        "share_concentration": ("LogNormal", math.log(3), 1.0),
        "recurring_concentration": ("LogNormal", math.log(50), 1.5),
        "passage_concentration": ("LogNormal", math.log(300), 1.5),
        "passage_stickiness": ("Beta", 4.0, 1.0),
    },
    numbers={
        "run_length": 10,
        "spare_degrees": 3,
        "degrees_per_value": 2,
        "uses_per_seed_count": 10,
        "max_segment_length": 128,
        "epoch_concentration": 1,
        "cues": 100,
        "opening_words": 6,
        "cue_concentration": 500,
        "directions": 128,
        "sentences_per_direction": 8,
        "vector_noise": 2,
    },
)


def resolved_as_then(model: Any, data: Grouped, draws: Draws) -> Resolved:
    """The numbers of clusters are read from the shapes of the draws."""
    resolved = replace(model._resolve(data, _DEFAULTS), answers={})
    levels = [name.removeprefix("clusters") for name in resolved.sizes if name.startswith("clusters")]
    return resolved | Resolved({f"clusters{m}": draws.thinned[f"log_weights{m}"].shape[-1] for m in levels})
