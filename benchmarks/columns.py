"""Counts, mixed tables, outliers, forecasts and coherence, on real data and beside simple baselines.

python benchmarks/columns.py CORPORA [--only coal,geyser,penguins,outliers,coherence]
"""

import argparse
import os
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from corpora import find, read_articles
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture
from tables import by_bic, table

import stickzoo as sz
from stickzoo.evaluation import npmi
from stickzoo.models.results.hierarchical.samples import Samples


def coal(folder: Path) -> None:
    years = pd.read_csv(find(folder, "coal.csv"))["date"].astype(int)
    counts = years.value_counts().reindex(range(years.min(), years.max() + 1), fill_value=0)
    fit = sz.HDPHMM(components=sz.Poisson()).fit(counts.to_numpy(), progress=False)
    starts = counts.index[fit.segments()["first"][1:]].tolist()
    change = pd.Series(fit.changes()["change"].to_numpy(), counts.index)
    print(f"coal: changes at {starts}; {change.loc[1885:1895].sum():.2f} expected in 1885-95")
    print(f"  rates {fit.components().iloc[:, 0].round(2).tolist()}")


def geyser(folder: Path) -> None:
    """The last third is forecast, each eruption from all before it."""
    values = pd.read_csv(find(folder, "geyser.csv"))[["waiting", "duration"]].to_numpy(float)
    cut = 2 * len(values) // 3
    train, test = values[:cut], values[cut:]
    fit = sz.HDPHMM().fit(train, progress=False)
    forecast = fit.forecast(1, [values[:end] for end in range(cut, len(values))])
    mean, low, high = (forecast.filter(like=f"_{part}").to_numpy() for part in ("mean", "low", "high"))
    errors = (np.sqrt(((x - test) ** 2).mean(0)).round(2) for x in (mean, train.mean(0)))
    print(f"geyser: RMSE {next(errors)}, and without order {next(errors)}")
    print(f"  90% intervals cover {((low <= test) & (test <= high)).mean(0).round(2)}")

    view = fit._problem.view_of(sz.Grouped.from_arrays(values))
    hidden = np.arange(len(values)) >= cut
    by_draw = Samples(fit._problem, fit._draws, view, hidden).log_densities(True, np.flatnonzero(hidden))
    ours = np.logaddexp.reduce(by_draw) - np.log(len(by_draw))
    mixtures = {
        "DPMM": sz.DPMM().fit(train, progress=False).score(test).points["log_density"],
        "by BIC": by_bic(train).score_samples(test),
    }
    is_timed = test[:, 1] % 1 > 0  # at night, durations were only noted as 2, 3 or 4 minutes
    print(f"  {is_timed.sum()} of {len(test)} were timed; BIC's least variance is {_least_variance(by_bic(train)):.0e}")
    for name, theirs in mixtures.items():
        timed = _gain(ours[is_timed], np.asarray(theirs)[is_timed])
        print(f"  log density {ours.mean():.2f}; over {name} {_gain(ours, theirs)}, and where timed {timed}")


def penguins(folder: Path, folds: int = 3) -> None:
    """Every bird is held out once. Independent columns are one cluster with a diagonal covariance."""
    birds = pd.read_csv(find(folder, "penguins.csv"))
    columns = birds.drop(columns=["rownames", "species", "year"])
    fit = sz.DPMM().fit(columns, progress=False)
    mixing = 1 - pd.crosstab(fit.labels()["label"], birds["species"], normalize="index").max(axis=1)
    print(f"penguins: {len(mixing)} clusters, of which the worst has {mixing.max():.1%} of other species")
    fold = np.random.default_rng(0).permutation(len(birds)) % folds
    models = sz.DPMM(), sz.GMM(1, components=sz.Mixed(numbers=sz.Gaussian("diagonal")))
    ours, apart = (
        np.concatenate(
            [
                model.fit(columns[fold != i], progress=False).score(columns[fold == i]).points["log_density"]
                for i in range(folds)
            ]
        )
        for model in models
    )
    print(f"  held out {ours.mean():.2f}; over independent columns {_gain(ours, apart)}")


def outliers(folder: Path, seeds: int = 3) -> None:
    """A twentieth of the rows are replaced by draws that are uniform over 20 deviations to either side."""
    for name in ("penguins", "iris"):
        values, truth = table(folder, name)
        for family in (sz.Gaussian(), sz.StudentT()):
            indices = []
            for seed in range(seeds):
                rng = np.random.default_rng(seed)
                is_wild = rng.permutation(len(values)) < len(values) // 20
                wild = values.mean(0) + values.std(0) * rng.uniform(-20, 20, values.shape)
                fit = sz.GMM(3, components=family).fit(np.where(is_wild[:, None], wild, values), progress=False)
                indices.append(adjusted_rand_score(truth[~is_wild], fit.labels()["label"][~is_wild]))
            print(f"outliers: {name}, {type(family).__name__}: adjusted Rand {np.round(indices, 2)}", flush=True)


def coherence(folder: Path, topics: int = 20, seeds: int = 3) -> None:
    """Both have their defaults, and the same tokens. The baseline takes the commonest words of random articles."""
    import tomotopy

    texts = [" ".join(article) for articles in read_articles(folder).values() for article in articles]
    data = sz.Grouped.from_texts(list(np.random.default_rng(0).permutation(np.array(texts, object))[:1000]))
    document = data._levels[0].owner

    def mean_npmi(weights: np.ndarray) -> float:
        return float(npmi(np.argsort(-weights)[:, :10], data.values, document, 10).mean())

    ours, theirs = [], []
    for seed in range(seeds):
        ours.append(sz.LDA(topics).fit(data, seed=seed, progress=False).coherence().mean())
        peer = tomotopy.LDAModel(k=topics, seed=seed)
        for words in np.split(data.values, np.flatnonzero(np.diff(document)) + 1):
            peer.add_doc(list(map(str, words)))
        peer.train(500, workers=os.cpu_count())
        weights = np.zeros((topics, len(data.vocabulary)))
        weights[:, list(map(int, peer.used_vocabs))] = [peer.get_topic_word_dist(k) for k in range(topics)]
        theirs.append(mean_npmi(weights))
    chance = np.array([np.bincount(data.values[document % topics == k], None, len(weights.T)) for k in range(topics)])
    print(f"coherence: ours {np.round(ours, 3)}, tomotopy {np.round(theirs, 3)}, by chance {mean_npmi(chance):.3f}")


def _least_variance(peer: GaussianMixture) -> float:
    is_diagonal = peer.covariance_type in ("diag", "spherical")
    return float((peer.covariances_ if is_diagonal else np.linalg.eigvalsh(peer.covariances_)).min())


def _gain(ours: np.ndarray, theirs: np.ndarray) -> str:
    difference = pd.Series(np.asarray(ours) - np.asarray(theirs))
    return f"{difference.mean():+.2f} +- {difference.sem():.2f}"


def main() -> None:
    jobs = {job.__name__: job for job in (coal, geyser, penguins, outliers, coherence)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpora", type=Path, help="a folder that holds the tables and the articles, at any depth")
    parser.add_argument("--only", default=",".join(jobs))
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    for name in options.only.split(","):
        jobs[name](options.corpora)


if __name__ == "__main__":
    main()
