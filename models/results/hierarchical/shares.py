"""Each group's use of the clusters, with its doubt."""

import numpy as np
import pandas as pd
from jaxtyping import Float, Int

from stickzoo.data import InputError

from ..tables import with_ids
from .averages import Averages
from .paths import drawn_paths

_DRAWS = 400
_AT_ONCE = 20_000_000  # draws x groups x labels


def drawn_counts(averages: Averages) -> Float[np.ndarray, "draw group label"]:
    """Of each group's observed datapoints, in each kept draw."""
    view = averages.problem.view
    if view.sequences is None or 0 not in averages.alignments:
        raise InputError("shares need groups that share their clusters")
    order = averages.alignments[0].order
    size = order.shape[-1]
    samples = averages.samples(view)
    group = view.holder(view.sequences)[view.first_items(view.levels[0])]
    observed = samples.real(0, averages.problem.target.data.observed)
    found = []
    for sample in samples.each(averages.agreeing):
        cells = group * size + next(drawn_paths(samples, sample, 1, 0))
        counts = np.bincount(cells, observed, view.size(view.sequences) * size).reshape(-1, size).astype(np.float32)
        counts = averages.fusion.summed(sample.chain, sample.draw, counts) if averages.fusion else counts
        found.append(counts[:, order[sample.chain, sample.draw]])
    return np.array(found)


def drawn_shares(
    counts: Float[np.ndarray, "draw group label"], groups: Int[np.ndarray, " chosen"]
) -> Float[np.ndarray, "_draw chosen label"]:
    """The shares behind the counts, under a Dirichlet prior of one datapoint that is spread as all of them are."""
    prior = counts.sum(1, keepdims=True) / counts.sum((1, 2), keepdims=True)
    pseudo = np.tile(counts[:, groups] + prior, (-(-_DRAWS // len(counts)), 1, 1))
    weights = np.random.default_rng(0).standard_gamma(pseudo.astype(float))
    return weights / weights.sum(2, keepdims=True)


def share_table(averages: Averages) -> pd.DataFrame:
    counts = drawn_counts(averages)
    view = averages.problem.view
    assert view.sequences is not None
    groups = view.input_order(view.sequences)
    listed = averages.listed(0)
    parts = []
    for some in np.array_split(groups, min(-(-_DRAWS * counts[0].size // _AT_ONCE), len(groups))):
        shares = drawn_shares(counts, some)[..., :listed].reshape(-1, len(some) * listed)
        parts.append([shares.mean(0), *np.quantile(shares, [0.05, 0.95], axis=0)])
    columns = dict(zip(("share", "5%", "95%"), np.hstack(parts), strict=True))
    ids = view.ids(view.sequences).iloc[groups.repeat(listed)].reset_index(drop=True)
    return with_ids(ids, {"label": np.tile(np.arange(listed), len(groups))} | columns)
