"""Whether chains can be trusted, judged on quantities that do not depend on labels."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from jaxtyping import Float

FEWEST_DRAWS = 40
MOST_R_HAT = 1.1
FEWEST_EFFECTIVE = 50


def diagnose(traces: Mapping[str, Float[np.ndarray, "chain draw"]]) -> pd.DataFrame:
    """Mean, 90% interval, split R-hat and effective sample size. The last two are missing for a constant."""
    from numpyro.diagnostics import effective_sample_size, split_gelman_rubin

    rows = {}
    for name, trace in traces.items():
        draws = np.asarray(trace, dtype=np.float64)
        r_hat = ess = np.nan
        if draws.shape[1] >= 4 and np.ptp(draws) > 0:
            with np.errstate(divide="ignore", invalid="ignore"):
                r_hat = float(split_gelman_rubin(draws))
                # The estimate passes through infinity for short, anticorrelated chains.
                ess = draws.size / max(draws.size / float(effective_sample_size(draws)), 1)
        rows[name] = (draws.mean(), *np.quantile(draws, [0.05, 0.95]), r_hat, ess)
    return pd.DataFrame.from_dict(rows, orient="index", columns=["mean", "5%", "95%", "r_hat", "ess"])


def verdict(table: pd.DataFrame, draws: int) -> str:
    """The table of `diagnose` in plain words."""
    if draws < FEWEST_DRAWS:
        return f"Too short to judge: {draws} draws a chain. Make at least {FEWEST_DRAWS}."
    if len(apart := table.index[table["r_hat"] > MOST_R_HAT]):
        return f"Not settled: R-hat is over {MOST_R_HAT} for {', '.join(apart)}. Resume the fit for more draws."
    if len(rough := table.index[table["ess"] < FEWEST_EFFECTIVE]):
        return f"Settled, but rough: under {FEWEST_EFFECTIVE} effective draws of {', '.join(rough)}."
    return "Settled: no sign of trouble in these quantities."
