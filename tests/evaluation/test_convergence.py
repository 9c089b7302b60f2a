import numpy as np
import pytest

from stickzoo.evaluation import adjusted_rand, diagnose, verdict

NOISE = np.random.default_rng(0).normal(size=(4, 500))


@pytest.mark.parametrize(
    ("trace", "opening"),
    [
        (NOISE, "Settled:"),
        (np.ones((2, 100)), "Settled:"),
        (NOISE[:, :10], "Too short"),
        (NOISE + np.arange(4)[:, None], "Not settled"),
        (NOISE[:1] + np.linspace(0, 5, 500), "Not settled"),
        (np.repeat([[0.0], [1.0]], 100, axis=1), "Not settled"),
    ],
    ids=["independent", "constant", "short", "apart", "drifting", "frozen apart"],
)
def test_the_verdict(trace, opening):
    assert verdict(diagnose({"x": trace}), trace.shape[1]).startswith(opening)


def test_both_ways_to_more_draws_end_with_as_many():
    assert verdict(diagnose({"x": NOISE + np.arange(4)[:, None]}), 500).endswith(
        "fit = fit.resume(2000), or on the command line --set draws=2500."
    )


def test_repeating_draws_adds_no_effective_ones():
    table = diagnose({"repeated": np.repeat(NOISE, 10, axis=1)})
    assert table.loc["repeated", "ess"] == pytest.approx(NOISE.size, rel=0.25)


@pytest.mark.parametrize("kind", ["heavy tails", "unequal spreads", "whole numbers"])
def test_the_diagnostics_are_those_of_arviz(kind):
    import arviz

    walk = np.apply_along_axis(np.convolve, 1, np.random.default_rng(1).normal(size=(4, 1000)), np.ones(5), "same")
    trace = {"heavy tails": walk**5, "unequal spreads": walk * [[1], [1], [1], [4]], "whole numbers": walk.round()}[
        kind
    ]
    found = diagnose({"x": trace}).loc["x"]
    assert found["r_hat"] == pytest.approx(float(arviz.rhat(trace)), abs=1e-3)
    assert found["ess"] == pytest.approx(float(arviz.ess(trace)), rel=0.1)  # the sums of correlations end differently


def test_steady_draws_from_one_start_are_not_called_settled():
    assert verdict(diagnose({"x": NOISE}), NOISE.shape[1], shared_start=True).startswith("Not checked")


def test_the_adjusted_rand_index():
    assert adjusted_rand(np.array([0, 0, 1, 2]), np.array([5, 5, 3, 3])) == pytest.approx(4 / 7)
    assert adjusted_rand(np.zeros(5, int), np.ones(5, int)) == 1
    assert adjusted_rand(np.zeros(4, int), np.arange(4)) == 0
