"""The zoo on real values: motion capture beside hmmlearn, and school scores beside scikit-learn.

python benchmarks/readings.py CORPORA [--only mocap,flat,nested]
"""

import argparse
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from corpora import find
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture

import stickzoo as sz

SEEDS = 3
SCHOOLS = {"Hsb82.csv": (["school"], ["mAch", "ses"]), "star.csv": (["sch", "tch"], ["read", "math"])}


def mocap(folder: Path) -> None:
    from hmmlearn.hmm import GaussianHMM

    frames = pd.read_csv(find(folder, "sensor_data_per_tstep.csv"))
    actions = pd.read_csv(find(folder, "actions_per_tstep.csv"))["action_name"]
    values, lengths = frames.iloc[:, 2:].to_numpy(), frames.groupby("seq_id", sort=False).size().to_numpy()
    data = sz.Grouped.from_arrays(values, [frames["seq_id"]])

    def peer(covariance: str, seed: int) -> np.ndarray:
        model = GaussianHMM(actions.nunique(), covariance, n_iter=200, random_state=seed)
        return model.fit(values, lengths).predict(values, lengths)

    def ours(model: sz.HDPHMM, seed: int) -> np.ndarray:
        return model.fit(data, seed=seed, progress=False).labels()["path"].to_numpy()

    def segments(path: np.ndarray) -> int:
        return np.count_nonzero(np.diff([pd.factorize(path)[0], frames["seq_id"]], prepend=-1).any(0))

    methods = {
        "one state per recording": lambda _: frames["seq_id"].to_numpy(),
        "hmmlearn, told 12, diagonal": lambda seed: peer("diag", seed),
        "hmmlearn, told 12, full": lambda seed: peer("full", seed),
        "HDPHMM()": lambda seed: ours(sz.HDPHMM(), seed),
        "HDPHMM(40)": lambda seed: ours(sz.HDPHMM(40), seed),
        "HDPHMM(fuse=False)": lambda seed: ours(sz.HDPHMM(fuse=False), seed),
        "HDPHMM(semi_markov=True)": lambda seed: ours(sz.HDPHMM(semi_markov=True), seed),
        "HDPHMM, semi-Markov, unfused": lambda seed: ours(sz.HDPHMM(semi_markov=True, fuse=False), seed),
        "HDPHMM, 4 parts": lambda seed: ours(sz.HDPHMM(components=sz.Gaussian(parts=4)), seed),
        "HDPHMM, autoregressive": lambda seed: ours(sz.HDPHMM(components=sz.Autoregressive()), seed),
    }
    print(f"mocap6, with {segments(actions.to_numpy())} true segments, over {SEEDS} seeds")
    for name, method in methods.items():
        start = time.perf_counter()
        found = [method(seed) for seed in range(SEEDS)]
        seconds = (time.perf_counter() - start) / SEEDS
        indices = [adjusted_rand_score(actions, x) for x in found]
        sizes = (
            f"{np.median([len(set(x)) for x in found]):.0f} states  {np.median([*map(segments, found)]):.0f} segments"
        )
        spread = f"{np.median(indices):.3f} ({min(indices):.3f}-{max(indices):.3f})"
        print(f"  {name:30} ARI {spread}  {sizes}  {seconds:.0f} s", flush=True)


def pupils(folder: Path, name: str) -> pd.DataFrame:
    return pd.read_csv(find(folder, name)).dropna(subset=SCHOOLS[name][1])


def flat(folder: Path) -> None:
    """A fifth of the pupils are held out."""
    for name, (_, columns) in SCHOOLS.items():
        values = pupils(folder, name)[columns].to_numpy(float)
        held = np.random.default_rng(0).permutation(len(values)) < len(values) // 5
        train, test = values[~held], values[held]
        peers = [GaussianMixture(k, n_init=3, random_state=0).fit(train) for k in range(1, 16)]
        best = min(peers, key=lambda peer: peer.bic(train))
        densities = {
            f"scikit-learn, {best.n_components} by BIC": best.score_samples(test),
            "one Gaussian": peers[0].score_samples(test),
            "DPMM()": sz.DPMM().fit(train, progress=False).score(test).points["log_density"].to_numpy(),
        }
        report(f"{name}, held-out pupils", densities)


def nested(folder: Path) -> None:
    """A fifth of the schools are held out, and a fifth of their pupils are scored given the rest."""
    for (name, (groups, columns)), model in zip(SCHOOLS.items(), (sz.NDP(), sz.MLCHDP()), strict=True):
        table = pupils(folder, name)
        schools = np.random.default_rng(0).permutation(table[groups[0]].unique())
        held = table[groups[0]].isin(schools[: len(schools) // 5])
        train, test = (sz.Grouped.from_frame(table[rows], groups, values=columns) for rows in (~held, held))
        models = {
            "DPMM(), ignoring the groups": sz.DPMM(),
            "one Gaussian": sz.GMM(1),
            f"{type(model).__name__}()": model,
        }
        scores = {label: own.fit(train, progress=False).score(test) for label, own in models.items()}
        report(f"{name}, held-out schools", {label: x.points["log_density"].to_numpy() for label, x in scores.items()})


def report(title: str, densities: dict[str, np.ndarray]) -> None:
    """Mean log densities, and their paired differences from the first."""
    print(title)
    first = next(iter(densities.values()))
    for name, own in densities.items():
        print(
            f"  {name:30} {own.mean():.4f}  {(own - first).mean():+.4f} +- {pd.Series(own - first).sem():.4f}",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpora", type=Path, help="a folder that holds the mocap6 and school tables, at any depth")
    parser.add_argument("--only", default="mocap,flat,nested")
    options = parser.parse_args()
    warnings.filterwarnings("ignore", ".* ignores the groups", sz.Notice)
    for name in options.only.split(","):
        {"mocap": mocap, "flat": flat, "nested": nested}[name](options.corpora)


if __name__ == "__main__":
    main()
