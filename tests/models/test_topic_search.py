"""Warm-up's search for topics, and the answers that topic models work out in their own way."""

import warnings

import numpy as np
import pytest
from planted_zoo import CASES, adjusted_rand

import stickzoo as sz
from stickzoo.inference.engines.hierarchical.search import Search


def searched_steps(model, data, **options):
    """With the fit."""
    steps = []

    def watch(stage, done, total):
        steps.append(total * (stage == "Searching" and done == total))

    fit = model.fit(data, chains=1, draws=20, progress=watch, **options)
    return sum(steps), fit


def test_a_search_goes_on_only_while_it_gains():
    model, make = CASES["lda"]
    data, truth = make()
    label = truth["label"]
    document = data._levels[0].owner
    # Two topics share a label, and another has two.
    muddled = np.where(label == 1, 0, np.where((label == 2) & (document % 2 == 0), 1, label))
    steps_if_right, _ = searched_steps(model, data, init=label)
    steps, fit = searched_steps(model, data, init=muddled)
    assert adjusted_rand(fit.labels(level=1)["label"], label) > 0.9
    assert steps_if_right <= steps < 4 * 3 * 20


def test_held_out_tokens_overrule_merges_that_predict_worse(monkeypatch):
    model, make = CASES["hdp"]
    data, truth = make()
    merged = Search.merged
    monkeypatch.setattr(Search, "merged", lambda self, state: self._as_one(merged(self, state)))
    with warnings.catch_warnings(action="ignore", category=sz.Notice):
        found = model.fit(data, method="cvb").labels(level=1)["label"].to_numpy()
    commonest = [np.bincount(truth["label"][found == k]).max() for k in np.unique(found)]
    assert sum(commonest) > 0.9 * len(found)


@pytest.mark.parametrize("is_new", [False, True])
def test_the_mean_over_draws_is_that_of_each_draws_probabilities(is_new):
    model, make = CASES["lda"]
    posterior = model.fit(make()[0], warmup=25, draws=20, keep=5)._posterior
    averages = posterior.averages
    view = posterior._view(make(seed=1)[0] if is_new else None)
    samples = averages.samples(view)
    order = averages.alignments[0].order
    each = [samples.real(0, samples.smoothed(x)[0])[:, order[x.chain, x.draw]] for x in samples.each(averages.agreeing)]
    np.testing.assert_allclose(averages.probabilities(view)[0], np.mean(each, 0), atol=1e-5)
