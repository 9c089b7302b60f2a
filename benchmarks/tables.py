"""DPMM() on real tables, beside scikit-learn's best mixture by BIC.

python benchmarks/tables.py CORPORA [--only labels,density] [--tables iris,wine] [--seeds 5]
"""

import argparse
import time
import warnings
from itertools import combinations, product
from pathlib import Path

import numpy as np
import pandas as pd
from corpora import find
from sklearn import datasets
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture
from sklearn.preprocessing import StandardScaler

import stickzoo as sz

TABLES = "iris,wine,breast_cancer,penguins,crabs,digits"


def table(folder: Path, name: str) -> tuple[np.ndarray, np.ndarray]:
    if name == "penguins":
        columns = ["bill_length_mm", "bill_depth_mm", "flipper_length_mm", "body_mass_g"]
        rows = pd.read_csv(find(folder, "penguins.csv")).dropna(subset=columns)
        return rows[columns].to_numpy(float), rows["species"].to_numpy()
    if name == "crabs":
        rows = pd.read_csv(find(folder, "crabs.csv"))
        return rows[["FL", "RW", "CL", "CW", "BD"]].to_numpy(float), (rows["sp"] + rows["sex"]).to_numpy()
    return getattr(datasets, f"load_{name}")(return_X_y=True)


def by_bic(values: np.ndarray) -> GaussianMixture:
    forms = product(range(1, 11), ("full", "tied", "diag", "spherical"))
    peers = (GaussianMixture(size, covariance_type=kind, random_state=0).fit(values) for size, kind in forms)
    return min(peers, key=lambda peer: peer.bic(values))


def labels(name: str, values: np.ndarray, truth: np.ndarray, seeds: int) -> None:
    """With more than one seed, also from one cluster and from ten. One cluster for all would score 0."""
    standard = StandardScaler().fit_transform(values)
    starts = [{"seed": seed} for seed in range(seeds)]
    if seeds > 1:
        starts += [{"init": "one"}, {"init": KMeans(10, random_state=0).fit_predict(standard)}]
    found, settled, seconds = [], [], []
    for start in starts:
        began = time.perf_counter()
        fit = sz.DPMM().fit(values, progress=False, **start)
        found.append(fit.labels()["label"])
        seconds.append(time.perf_counter() - began)
        settled += [found[-1]] * fit.summary().verdict.startswith("Settled")
    indices = [adjusted_rand_score(truth, own) for own in found[:seeds]]
    least, least_settled = (
        min((adjusted_rand_score(*pair) for pair in combinations(each, 2)), default=np.nan) for each in (found, settled)
    )
    peer = adjusted_rand_score(truth, by_bic(standard).predict(standard))
    told = adjusted_rand_score(truth, KMeans(len(set(truth)), n_init=10, random_state=0).fit_predict(values))
    print(
        f"{name:14} ARI {np.mean(indices):.2f} ({min(indices):.2f}-{max(indices):.2f}); by BIC {peer:.2f}; "
        f"k-means, told, {told:.2f}; {np.median([own.nunique() for own in found]):.0f} clusters; "
        f"{len(settled)} of {len(found)} settle, and agree at {least_settled:.2f} (all at {least:.2f}); "
        f"{np.median(seconds):.1f} s, the first {seconds[0]:.0f} s",
        flush=True,
    )


def density(name: str, values: np.ndarray, folds: int = 3) -> None:
    """Every row is held out once. Differences are paired, in nats a row."""
    standard = StandardScaler().fit_transform(values)
    fold = np.random.default_rng(0).permutation(len(values)) % folds
    ours, peer, one = np.zeros((3, len(values)))
    for held in (fold == i for i in range(folds)):
        train, test = standard[~held], standard[held]
        ours[held] = sz.DPMM().fit(train, progress=False).score(test).points["log_density"]
        peer[held] = by_bic(train).score_samples(test)
        one[held] = GaussianMixture().fit(train).score_samples(test)
    gains = (f"{(ours - other).mean():+.2f} +- {pd.Series(ours - other).sem():.2f}" for other in (peer, one))
    print(
        f"{name:14} held out {ours.mean():.2f}; over BIC's {next(gains)}; over one Gaussian {next(gains)}", flush=True
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpora", type=Path, help="a folder that holds penguins.csv and crabs.csv, at any depth")
    parser.add_argument("--only", default="labels,density")
    parser.add_argument("--tables", default=TABLES)
    parser.add_argument("--seeds", type=int, default=5)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    for name in options.tables.split(","):
        values, truth = table(options.corpora, name)
        if "labels" in options.only:
            labels(name, values, truth, options.seeds)
        if "density" in options.only:
            density(name, values)


if __name__ == "__main__":
    main()
