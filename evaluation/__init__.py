"""Measures, the convergence verdict and plots. The measures are public; the rest serves the other rooms."""

from .coherence import npmi
from .convergence import FEWEST_DRAWS, MOST_R_HAT, diagnose, more_draws, rough, unmixed, verdict
from .doubt import co_clustering, differences, share_intervals
from .flows import event_sentences, events, flow_diagram, lineage_colours
from .measures import Matches, aligned_segments, half_mean_length, matched_boundaries, pk, s_score, window_diff
from .opinions import co_occurrence, homogeneity, unsmoothness
from .panels import Panel, category_shares, colour, keyword_bars, ribbon, scatter, stacked, stacked_shares, with_key
from .partitions import adjusted_rand
from .plots import PALETTE, timelines
from .segmentations import segmentation_table

__all__ = [
    "FEWEST_DRAWS",
    "MOST_R_HAT",
    "PALETTE",
    "Matches",
    "Panel",
    "adjusted_rand",
    "aligned_segments",
    "category_shares",
    "co_clustering",
    "co_occurrence",
    "colour",
    "diagnose",
    "differences",
    "event_sentences",
    "events",
    "flow_diagram",
    "half_mean_length",
    "homogeneity",
    "keyword_bars",
    "lineage_colours",
    "matched_boundaries",
    "more_draws",
    "npmi",
    "pk",
    "ribbon",
    "rough",
    "s_score",
    "scatter",
    "segmentation_table",
    "share_intervals",
    "stacked",
    "stacked_shares",
    "timelines",
    "unmixed",
    "unsmoothness",
    "verdict",
    "window_diff",
    "with_key",
]
