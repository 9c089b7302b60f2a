"""The priors and numbers that a setting of None stands for. A fit saves what it took, so these may get better."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpyro.distributions as dist


class Defaults(NamedTuple):
    priors: Mapping[str, tuple[Any, ...]]  # a distribution's name and arguments, since NumPyro compiles as it makes one
    numbers: Mapping[str, float]

    def prior(self, name: str) -> dist.Distribution:
        kind, *arguments = self.priors[name]
        return getattr(dist, kind)(*arguments)


DEFAULTS = Defaults(
    priors={
        "concentration": ("Gamma", 2.0, 1.0),
        "sparse_concentration": ("Gamma", 1.0, 10.0),  # of each group's own finite weights
        "discount": ("Beta", 1.0, 3.0),
        "group_concentration": ("Gamma", 2.0, 1.0),
        "row_concentration": ("Gamma", 1.0, 0.01),  # of a Markov chain's rows, and of TSM's segments
        "duration": ("LogNormal", math.log(10), 1.5),  # of a typical run, where durations are explicit
        "word_concentration": ("Gamma", 1.0, 10.0),
        "shrinkage": ("Uniform", 0.0, 0.03),  # of Gaussians whose prior is learnt; more would favour small clusters
        "dispersion": ("LogNormal", math.log(10), 1.5),  # of negative binomial counts
        "story_length": ("LogNormal", math.log(10), 1.0),
        "length_shape": ("LogNormal", math.log(3), 0.75),
        "subtopic_length_shape": ("Pareto", 4.0, 2.0),  # or short stories would do the passages' work
        "story_concentration": ("LogNormal", math.log(200), 1.0),
        "category_concentration": ("LogNormal", math.log(3000), 1.5),
        "share_concentration": ("LogNormal", math.log(3), 1.0),
        "recurring_concentration": ("LogNormal", math.log(50), 1.5),
        "passage_concentration": ("LogNormal", math.log(300), 1.5),
        "passage_stickiness": ("Beta", 4.0, 1.0),
    },
    numbers={
        "run_length": 10,  # a run is expected to last so many runs of the level below
        "spare_degrees": 3,  # a covariance has at least so many above the least
        "degrees_per_value": 2,
        "tied_degrees": 100,  # times the least, at which learnt covariances are as good as tied
        "uses_per_seed_count": 10,
        "max_segment_length": 128,  # in TSM, unless the segments' numbers are known
        "epoch_concentration": 1,
        "cues": 100,  # the commonest stop words among the sentences' opening words
        "opening_words": 6,
        "cue_concentration": 500,
        "directions": 128,  # of sentence vectors, at most
        "sentences_per_direction": 8,
        "vector_noise": 2,  # vectors repeat the words, so their variance is multiplied by this
    },
)
