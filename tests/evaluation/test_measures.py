import numpy as np
import pytest
from nltk.metrics import segmentation
from scipy.sparse import csr_array
from scipy.sparse.csgraph import maximum_bipartite_matching

from stickzoo.evaluation import (
    Matches,
    aligned_segments,
    half_mean_length,
    matched_boundaries,
    pk,
    s_score,
    window_diff,
)


def of_lengths(*lengths):
    return np.repeat(np.arange(len(lengths)), lengths)


def random_pairs(count=200):
    rng = np.random.default_rng(0)
    for _ in range(count):
        yield np.cumsum(rng.random((2, rng.integers(3, 40))) < rng.random((2, 1)), axis=1)


def gaps(labels):
    return "".join("1" if step else "0" for step in np.diff(labels))


def test_pk_and_window_diff_equal_nltk():
    for gold, inferred in random_pairs():
        for k in range(1, len(gold)):
            flags = gaps(gold), gaps(inferred), k
            assert pk(gold, inferred, window=k) == pytest.approx(segmentation.pk(*flags))
            assert window_diff(gold, inferred, window=k) == pytest.approx(segmentation.windowdiff(*flags))


def test_a_worked_example():
    gold, inferred = of_lengths(2, 3, 5), of_lengths(4, 6)
    assert [pk(gold, inferred, window=k) for k in (2, 3, 5)] == pytest.approx([1 / 2, 2 / 7, 1 / 5])
    assert s_score(gold, inferred) == pytest.approx(0.328571, abs=1e-6)
    assert half_mean_length(gold) == 2


def test_a_label_that_recurs_starts_another_segment():
    assert pk(list("aabbaa"), of_lengths(2, 2, 2), window=4) == 0


@pytest.mark.parametrize(
    ("measure", "setting"),
    [
        (pk, {"window": 1}),
        (window_diff, {"window": 1}),
        (s_score, {}),
        (aligned_segments, {"tolerance": 3}),
        (matched_boundaries, {"tolerance": 3}),
    ],
)
def test_sizes_mean_the_same_as_a_label_per_token(measure, setting):
    rng = np.random.default_rng(1)
    for gold, inferred in random_pairs(50):
        sizes = np.append(2, rng.integers(0, 6, len(gold) - 1))
        by_token = measure(np.repeat(gold, sizes), np.repeat(inferred, sizes), **setting)
        assert measure(gold, inferred, sizes=sizes, **setting) == pytest.approx(by_token)


def test_alignment_is_strict_and_needs_both_ends():
    gold, inferred = of_lengths(20, 20, 20), of_lengths(29, 21, 10)
    assert aligned_segments(gold, inferred, tolerance=10) == Matches(1, 3, 1, 3)
    assert aligned_segments(gold, inferred, tolerance=11) == Matches(3, 3, 3, 3)


def test_alignment_is_not_one_to_one():
    matches = aligned_segments(of_lengths(4, 30), of_lengths(2, 2, 30), tolerance=3)
    assert (matches.precision, matches.recall) == (1, 1)


def test_boundaries_are_paired_as_well_as_they_can_be():
    for gold, inferred in random_pairs():
        ours, theirs = (np.flatnonzero(np.diff(labels)) for labels in (gold, inferred))
        near = csr_array(np.abs(ours[:, None] - theirs) <= 2)
        pairs = (maximum_bipartite_matching(near) >= 0).sum()
        assert matched_boundaries(gold, inferred, tolerance=2) == Matches(pairs, len(theirs), pairs, len(ours))


def test_pooling_adds_the_counts():
    pooled = Matches.pooled([Matches(1, 2, 1, 4), Matches(2, 2, 2, 2)])
    assert (pooled.precision, pooled.recall, pooled.f1) == pytest.approx((0.75, 0.5, 0.6))


def test_finding_no_boundary_is_right_only_if_there_is_none():
    assert matched_boundaries([0, 0], [0, 0], tolerance=0).f1 == 1
    assert matched_boundaries([0, 1], [0, 0], tolerance=0).f1 == 0


@pytest.mark.parametrize(
    ("inferred", "settings", "cause"),
    [
        ([0, 1], {"window": 1}, "one label per unit"),
        ([0, 1, 1], {"window": 3}, "less than the length 3"),
        ([0, 1, 1], {"window": 0}, "at least 1"),
        ([0, 1, 1], {"window": 1, "sizes": [1, -1, 2]}, "none negative"),
        ([0, 1, None], {"window": 1}, "missing"),
        ([0, np.nan, np.nan], {"window": 1}, "missing"),
    ],
)
def test_bad_arguments(inferred, settings, cause):
    with pytest.raises(ValueError, match=cause):
        pk([0, 0, 1], inferred, **settings)
