"""One sweep for every model that differs only in what its groups share."""

from . import arrays, fit, predict
from .cheeseman_stutz import mean_parameters
from .cvb import is_topic_model
from .gibbs import Gibbs
from .group_keys import GroupKeys
from .labels import LabelPosterior
from .layout import Labels, nest, padded, padded_size
from .new_groups import fold_in
from .no_revisits import without_returns
from .sorting import in_stick_order, segment_sites
from .state import Hyperparameters, Mixture, MixtureState, Parameters, is_conjugate
from .structure import Dynamics, Layer, Sharing, Structure, named
from .target import SegmentLimits, Target

__all__ = [
    "Dynamics",
    "Gibbs",
    "GroupKeys",
    "Hyperparameters",
    "LabelPosterior",
    "Labels",
    "Layer",
    "Mixture",
    "MixtureState",
    "Parameters",
    "SegmentLimits",
    "Sharing",
    "Structure",
    "Target",
    "arrays",
    "fit",
    "fold_in",
    "in_stick_order",
    "is_conjugate",
    "is_topic_model",
    "mean_parameters",
    "named",
    "nest",
    "padded",
    "padded_size",
    "predict",
    "segment_sites",
    "without_returns",
]
