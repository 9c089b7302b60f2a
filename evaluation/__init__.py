"""Measures, the convergence verdict and plots. The measures are public; the rest serves the other rooms."""

from .convergence import diagnose, verdict
from .measures import Matches, aligned_segments, half_mean_length, matched_boundaries, pk, s_score, window_diff
from .panels import Panel, keyword_bars, ribbon, scatter, stacked, stacked_shares
from .plots import PALETTE, timelines

__all__ = [
    "PALETTE",
    "Matches",
    "Panel",
    "aligned_segments",
    "diagnose",
    "half_mean_length",
    "keyword_bars",
    "matched_boundaries",
    "pk",
    "ribbon",
    "s_score",
    "scatter",
    "stacked",
    "stacked_shares",
    "timelines",
    "verdict",
    "window_diff",
]
