"""Measures, the convergence verdict and plots. The measures are public; the rest serves the other rooms."""

from .convergence import diagnose, verdict
from .measures import Matches, aligned_segments, half_mean_length, matched_boundaries, pk, s_score, window_diff
from .plots import PALETTE, timelines

__all__ = [
    "PALETTE",
    "Matches",
    "aligned_segments",
    "diagnose",
    "half_mean_length",
    "matched_boundaries",
    "pk",
    "s_score",
    "timelines",
    "verdict",
    "window_diff",
]
