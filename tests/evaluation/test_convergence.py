import numpy as np
import pytest

from stickzoo.evaluation import diagnose, verdict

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


def test_repeating_draws_adds_no_effective_ones():
    table = diagnose({"repeated": np.repeat(NOISE, 10, axis=1)})
    assert table.loc["repeated", "ess"] == pytest.approx(NOISE.size, rel=0.25)
