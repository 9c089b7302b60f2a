"""Seeded properties of the measures: their ranges, their symmetries, and their definitions written out slowly."""

from itertools import combinations

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.stats import entropy

from stickzoo import evaluation as ev


def segmentations(count=150):
    """Gold labels, inferred labels, and a window. Labels recur."""
    rng = np.random.default_rng(0)
    for _ in range(count):
        size = rng.integers(2, 60)
        gold, inferred = (np.cumsum(rng.random(size) < rng.random()) % 3 for _ in range(2))
        yield gold, inferred, int(rng.integers(1, size))


def scores(gold, inferred, k, **sizes):
    return (
        ev.pk(gold, inferred, window=k, **sizes),
        ev.window_diff(gold, inferred, window=k, **sizes),
        ev.s_score(gold, inferred, **sizes),
        1 - ev.aligned_segments(gold, inferred, tolerance=k, **sizes).f1,
        1 - ev.matched_boundaries(gold, inferred, tolerance=k, **sizes).f1,
    )


def test_errors_lie_between_0_and_1_and_the_gold_has_none():
    for gold, inferred, k in segmentations():
        found = scores(gold, inferred, k)
        assert all(0 <= x <= 1 for x in found)
        assert found[0] <= found[1]  # WindowDiff counts every pair that Pk does
        assert scores(gold, gold, k) == (0,) * 5


def test_neither_the_labels_names_nor_the_direction_matters():
    for gold, inferred, k in segmentations():
        found = pytest.approx(scores(gold, inferred, k))
        assert scores(np.array(["b", "NA", "007"])[gold], -inferred, k) == found
        assert scores(gold[::-1], inferred[::-1], k) == found
        assert scores(gold, inferred, k, sizes=np.ones_like(gold)) == found


def test_swapping_the_two_swaps_precision_and_recall():
    for gold, inferred, k in segmentations():
        for error in (ev.pk, ev.window_diff):
            assert error(gold, inferred, window=k) == error(inferred, gold, window=k)
        for measure in (ev.aligned_segments, ev.matched_boundaries):
            one, other = measure(gold, inferred, tolerance=k), measure(inferred, gold, tolerance=k)
            assert (one.precision, one.recall) == (other.recall, other.precision)


def test_more_tolerance_loses_no_match():
    for gold, inferred, k in segmentations():
        for measure in (ev.aligned_segments, ev.matched_boundaries):
            assert measure(gold, inferred, tolerance=k - 1).f1 <= measure(gold, inferred, tolerance=k).f1


def test_a_pooled_precision_lies_among_its_parts():
    matches = [ev.aligned_segments(gold, inferred, tolerance=2) for gold, inferred, _ in segmentations()]
    for pair in zip(matches[::2], matches[1::2], strict=True):
        low, high = sorted(match.precision for match in pair)
        assert low <= ev.Matches.pooled(list(pair)).precision <= high


def test_measures_of_opinion_equal_their_definitions():
    rng = np.random.default_rng(0)
    for _ in range(60):
        clusters, features, size = rng.integers(1, 5), rng.integers(2, 9), rng.integers(1, 20)
        counts, labels = rng.poisson(0.7, (size, features)), rng.integers(clusters, size=size)
        topics, parents = rng.dirichlet(np.full(features, 0.3), (2, clusters))
        pairs = [
            sum(
                row[a] > 0 and row[b] > 0
                for row in counts[labels == k]
                for a, b in combinations(np.flatnonzero(topic > 0.01), 2)
            )
            if k in labels
            else np.nan
            for k, topic in enumerate(topics)
        ]
        for given in (counts, csr_array(counts), 3 * counts):
            np.testing.assert_array_equal(ev.co_occurrence(given, labels, topics), pairs)

        np.testing.assert_allclose(
            ev.unsmoothness(topics, parents), entropy(topics + 1e-4, parents + 1e-4, axis=1), atol=1e-12
        )
        assert not ev.unsmoothness(topics, topics).any()

        pro, contra = counts[:, 0], counts[:, 1]
        votes = [(pro[labels == k].sum(), contra[labels == k].sum()) for k in range(labels.max() + 1)]
        shares = [abs(a - b) / (a + b) if a + b else np.nan for a, b in votes]
        np.testing.assert_allclose(ev.homogeneity(pro, contra, labels), shares)
        np.testing.assert_allclose(ev.homogeneity(contra, pro, labels), shares)
