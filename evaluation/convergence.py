"""Whether chains can be trusted, judged on quantities that do not depend on labels."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from jaxtyping import Float

FEWEST_DRAWS = 40
MOST_R_HAT = 1.1
FEWEST_EFFECTIVE = 50

Trace = Float[np.ndarray, "chain draw"]


def diagnose(traces: Mapping[str, Trace]) -> pd.DataFrame:
    """Mean, 90% interval, and the rank-normalised R-hat and bulk effective sample size of Vehtari et al. (2021).

    The last two are missing for a constant.
    """
    from numpyro.diagnostics import effective_sample_size, gelman_rubin

    rows = {}
    for name, trace in traces.items():
        draws = np.asarray(trace, dtype=np.float64)
        r_hat = ess = np.nan
        if (half := draws.shape[1] // 2) >= 2 and np.ptp(draws) > 0:
            halves = np.concatenate([draws[:, :half], draws[:, -half:]])
            bulk = _normal_scores(halves)
            tails = _normal_scores(np.abs(halves - np.median(halves)))
            with np.errstate(divide="ignore", invalid="ignore"):
                r_hat = float(np.fmax(gelman_rubin(bulk), gelman_rubin(tails)))
                # The estimate passes through infinity for short, anticorrelated chains.
                ess = draws.size / max(draws.size / float(effective_sample_size(bulk)), 1)
        rows[name] = (draws.mean(), *np.quantile(draws, [0.05, 0.95]), r_hat, ess)
    return pd.DataFrame.from_dict(rows, orient="index", columns=["mean", "5%", "95%", "r_hat", "ess"])


def _normal_scores(draws: Trace) -> Trace:
    from scipy.special import ndtri

    ranks = pd.Series(draws.ravel()).rank().to_numpy().reshape(draws.shape)
    return ndtri((ranks - 3 / 8) / (draws.size + 1 / 4))


def unmixed(table: pd.DataFrame) -> list[str]:
    """The quantities in a table of `diagnose` on which the chains, or their halves, differ."""
    return list(table.index[table["r_hat"] > MOST_R_HAT])


def rough(table: pd.DataFrame) -> list[str]:
    return list(table.index[table["ess"] < FEWEST_EFFECTIVE])


def more_draws(draws: int) -> str:
    """How to make five times as many. `resume` returns a new fit, and no command calls it."""
    return f"make more draws: fit = fit.resume({4 * draws}), or on the command line --set draws={5 * draws}"


def verdict(table: pd.DataFrame, draws: int, shared_start: bool = False) -> str:
    """The table of `diagnose` in plain words. Chains with a `shared_start` would agree in any mode."""
    if draws < FEWEST_DRAWS:
        return f"Too short to judge: {draws} draws a chain. Make at least {FEWEST_DRAWS}."
    if apart := unmixed(table):
        return f"Not settled: R-hat is over {MOST_R_HAT} for {', '.join(apart)}. For those, {more_draws(draws)}."
    if shared_start:
        return (
            "Not checked: the draws are steady, but all come from one start, so a better answer would go unseen. "
            "Fit two or more chains, without init."
        )
    if few := rough(table):
        return f"Settled, but rough: under {FEWEST_EFFECTIVE} effective draws of {', '.join(few)}."
    return "Settled: no sign of trouble in these quantities."
