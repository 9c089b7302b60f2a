"""STM beside the HDP, on a topic that only a few scattered sentences have."""

import numpy as np
import pytest
from planted_zoo import pick

import stickzoo as sz


def test_the_summary_counts_topics_and_not_the_documents_hidden_distributions():
    fit = sz.STM(5).fit(sz.example(), chains=1, warmup=5, draws=5)
    assert [name for name in fit.summary().table.index if name.startswith("clusters")] == ["clusters"]


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_stm_finds_a_rare_topic_that_the_hdp_misses(seed):
    rng, point = np.random.default_rng(seed), np.arange(100 * 20 * 8)
    topics, label = rng.dirichlet(np.full(300, 0.1), 6), pick(rng, rng.dirichlet(np.full(5, 0.5), 100)[point // 160])
    is_rare = (rng.permutation(2000) < 30)[point // 8]
    words = pick(rng, topics[np.where(is_rare, 5, label)])

    def f1(model, *groups):
        found = model.fit(sz.Grouped.from_arrays(words, groups), chains=1, draws=50, keep=10, seed=seed).labels()[
            "label"
        ]
        return (2 * np.bincount(found, is_rare) / (np.bincount(found) + is_rare.sum())).max()

    assert f1(sz.STM(20), point // 160, point // 8) > 0.6 > 0.2 > f1(sz.HDP(20), point // 160)
