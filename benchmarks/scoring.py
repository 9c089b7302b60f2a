"""The survey's measures for a table of sentences against the gold one."""

import re

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from stickzoo.evaluation import (
    Matches,
    aligned_segments,
    half_mean_length,
    matched_boundaries,
    pk,
    s_score,
    window_diff,
)


def content_words(texts: pd.Series) -> np.ndarray:
    """Words in each sentence, by scikit-learn's stop list, so that the unit owes nothing to our own preparation."""
    return np.array([sum(w not in ENGLISH_STOP_WORDS for w in re.findall(r"[a-z]{2,}", t.lower())) for t in texts])


def score(gold: pd.DataFrame, found: pd.DataFrame) -> dict[str, float]:
    """PR, RC and S are in content words; Pk, WD and F1 in sentences. PR, RC and F1 pool the transcripts."""
    sizes, transcripts = content_words(gold["text"]), list(gold.groupby("transcript").indices.values())

    def each(column: str) -> list[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        return [(gold[column].to_numpy()[i], found[column].to_numpy()[i], sizes[i]) for i in transcripts]

    def survey(column: str, level: int, tolerance: int) -> dict[str, float]:
        aligned = Matches.pooled([aligned_segments(g, f, tolerance=tolerance, sizes=n) for g, f, n in each(column)])
        s = np.mean([s_score(g, f, sizes=n) for g, f, n in each(column)])
        return {f"PR{level}": aligned.precision, f"RC{level}": aligned.recall, f"S{level}": s}

    stories = each("story")
    scores = {"stories": len(found[["transcript", "story"]].drop_duplicates()), **survey("story", 1, 10)}
    for name, measure in (("Pk", pk), ("WD", window_diff)):
        scores[name] = np.mean([measure(g, f, window=half_mean_length(g)) for g, f, _ in stories])
    scores["F1"] = Matches.pooled([matched_boundaries(g, f, tolerance=1) for g, f, _ in stories]).f1
    if "category" in found and found["category"].nunique() > 1:
        scores |= survey("category", 2, 500) | {"right": np.mean(gold["category"] == found["category"])}
    if "topic" in found:
        scores["twice"] = found.drop_duplicates(["transcript", "story"]).duplicated(["transcript", "topic"]).sum()
    return scores
