"""The experiment of Kim et al. (2015): TMM beside MM, PLSA and tomotopy's dynamic topic model.

python benchmarks/opinions.py CORPORA [--only airline,addresses,events,scale] [--runs 10]
"""

import argparse
import resource
import subprocess
import sys
import tarfile
import tempfile
import time
import warnings
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
import sentencex
from corpora import find
from scipy.sparse import csr_array
from scipy.stats import mannwhitneyu

import stickzoo as sz
from stickzoo.evaluation import co_occurrence, homogeneity, unsmoothness

MEASURES = ["co_occurrence", "unsmoothness", "homogeneity"]
# DTM has levelled off when a block gains less than the fraction at which TMM stops, 1e-5 a sweep.
BLOCK, LEVEL, MOST_BLOCKS = 50, 50 * 1e-5, 100


@dataclass
class Corpus:
    counts: csr_array
    epoch: np.ndarray
    clusters: int
    signs: np.ndarray | None = None  # of the features

    @property
    def data(self) -> sz.Grouped:
        return sz.Grouped.from_counts(self.counts, {"epoch": self.epoch})


def airline(folder: Path) -> Corpus:
    """An instance is an author on a day."""
    rows = pd.read_csv(find(folder, "airline_opinions.csv"))
    table = pd.crosstab([rows["time"].str[:10], rows["author"]], [rows["aspect"], rows["polarity"]])
    return Corpus(csr_array(table.to_numpy()), table.index.codes[0], 6, table.columns.get_level_values(1).to_numpy())


def addresses(folder: Path) -> Corpus:
    """Every fourth address, in passages of ten sentences and epochs of 30 years, without words said under 10 times."""
    from sklearn.feature_extraction.text import CountVectorizer

    passages, years = [], []
    with tarfile.open(find(folder, "sotu.tar.gz")) as files:
        for member in sorted((m for m in files if m.name.endswith(".txt")), key=lambda m: m.name)[::4]:
            sentences = list(sentencex.segment("en", files.extractfile(member).read().decode()))
            passages += [" ".join(sentences[i : i + 10]) for i in range(0, len(sentences), 10)]
            years += [int(Path(member.name).name[:4])] * (len(passages) - len(years))
    counts = csr_array(CountVectorizer(stop_words="english", token_pattern=r"[a-z]{3,}").fit_transform(passages))
    counts = counts[:, counts.sum(0) >= 10]
    return Corpus(counts[counts.sum(1) > 0], (np.array(years)[counts.sum(1) > 0] - 1790) // 30, 10)


def ours(model, corpus: Corpus, seed: int) -> dict:
    data, start = corpus.data, time.perf_counter()
    fit = model.fit(data, seed=seed, progress=False)
    seconds = time.perf_counter() - start
    polarity = None if corpus.signs is None else dict(zip(data.vocabulary, corpus.signs, strict=True))
    return dict(fit.measures(polarity).mean()) | {"seconds": seconds}


def measured(corpus: Corpus, labels: np.ndarray, topics: np.ndarray) -> dict:
    """For topics that keep their numbers across epochs."""
    found = {name: [] for name in MEASURES}
    for t, own in enumerate(topics):
        counts, label = corpus.counts[corpus.epoch == t], labels[corpus.epoch == t]
        found["co_occurrence"] += list(co_occurrence(counts, label, own))
        found["unsmoothness"] += list(unsmoothness(own, topics[t - 1])[np.unique(label)]) if t else []
        if corpus.signs is not None:
            found["homogeneity"] += list(homogeneity(counts @ (corpus.signs > 0), counts @ (corpus.signs < 0), label))
    return {name: pd.Series(values, dtype=float).mean() for name, values in found.items()}


def one_cluster(corpus: Corpus) -> dict:
    totals = np.array([corpus.counts[corpus.epoch == t].sum(0) for t in np.unique(corpus.epoch)])
    return measured(corpus, 0 * corpus.epoch, (totals / totals.sum(1, keepdims=True))[:, None])


def dynamic_topics(corpus: Corpus, seed: int) -> dict:
    """The time leaves out reading the data, scoring the sweeps, and the block that showed no more gain."""
    import tomotopy

    counts, epochs = corpus.counts, corpus.epoch.max() + 1
    model = tomotopy.DTModel(k=corpus.clusters, t=epochs, seed=seed + 1)
    for start, end, t in zip(counts.indptr, counts.indptr[1:], corpus.epoch, strict=False):
        model.add_doc(list(map(str, np.repeat(counts.indices[start:end], counts.data[start:end]))), timepoint=t)
    seconds, objectives = [], []
    while len(seconds) < MOST_BLOCKS and (
        len(seconds) < 2 or objectives[-1] - objectives[-2] > LEVEL * abs(objectives[-1])
    ):
        start = time.perf_counter()
        model.train(BLOCK, workers=0)
        seconds.append(time.perf_counter() - start)
        objectives.append(model.ll_per_word)
    topics = np.zeros((epochs, corpus.clusters, counts.shape[1]))
    for t, k in np.ndindex(topics.shape[:2]):
        topics[t, k, list(map(int, model.used_vocabs))] = model.get_topic_word_dist(k, t)
    labels = np.array([np.argmax(doc.get_topic_dist()) for doc in model.docs])
    return measured(corpus, labels, topics) | {"seconds": sum(seconds[:-1]), "sweeps": BLOCK * (len(seconds) - 1)}


def experiment(name: str, corpus: Corpus, runs: int) -> None:
    size = corpus.clusters
    print(f"\n{name}: {corpus.data}, {corpus.counts.nnz:,} nonzero counts, {size} clusters")
    print(f"TMM's first fit, with compilation: {ours(sz.TMM(size), corpus, runs)['seconds']:.2f} s")
    models = {"TMM": sz.TMM(size), "MM": sz.MM(size), "PLSA": sz.PLSA(size)}
    results = {name: pd.DataFrame(ours(model, corpus, seed) for seed in range(runs)) for name, model in models.items()}
    results["DTM"] = pd.DataFrame(dynamic_topics(corpus, seed) for seed in range(runs))
    results["one cluster"] = pd.DataFrame([one_cluster(corpus)])
    for alpha in (0.1, 0.3, 0.5, 1.0):
        results[f"TMM, alpha {alpha}"] = pd.DataFrame(
            ours(sz.TMM(size, alpha=alpha), corpus, seed) for seed in range(runs)
        )
    for method, table in results.items():
        cells = []
        for measure in table[table.columns.intersection(MEASURES)].dropna(axis=1):
            test = mannwhitneyu(table[measure], results["TMM"][measure]).pvalue
            cells.append(f"{measure} {table[measure].mean():.4g} +- {table[measure].std():.2g} (p {test:.1g})")
        cells += [f"{table[what].median():.4g} {what}" for what in ("seconds", "sweeps") if what in table]
        print(f"  {method:15}", "  ".join(cells), flush=True)
    ratio = results["DTM"]["seconds"].median() / results["TMM"]["seconds"].median()
    print(f"  DTM takes {ratio:.1f} times as long as TMM")


def events(corpus: Corpus, runs: int) -> None:
    """Apparent and supported events: as the days were, shuffled, and with a split and a merge planted in a shuffle."""

    def judged(own: Corpus, seed: int) -> pd.DataFrame:
        fit = sz.TMM(own.clusters).fit(own.data, seed=seed, progress=False)
        return fit.events(supported_only=False, progress=False)

    rng = np.random.default_rng(0)
    shuffles = [replace(corpus, counts=corpus.counts[rng.permutation(len(corpus.epoch))]) for _ in range(runs)]
    for name, corpora in {"as they were": [corpus] * 3, "shuffled": shuffles}.items():
        tables = [judged(own, seed) for seed, own in enumerate(corpora)]
        print(f"Days {name}: apparent {[len(x) for x in tables]}, supported {[int(x.supported.sum()) for x in tables]}")
    for seed, own in enumerate(shuffles[:3]):
        table = judged(with_a_schism(own, rng), seed)
        print(
            "Planted, on days 3 to 5:", table.loc[table["supported"], ["kind", "epoch"]].to_numpy().tolist(), flush=True
        )


def with_a_schism(corpus: Corpus, rng: np.random.Generator) -> Corpus:
    """For three days, those who hold the commonest opinion also take one of two new sides."""
    counts = corpus.counts.toarray()
    is_torn = (counts[:, counts.sum(0).argmax()] > 0) & np.isin(corpus.epoch, (3, 4, 5))
    sides = 2 * np.eye(2, dtype=int)[rng.integers(2, size=len(counts))] * is_torn[:, None]
    return replace(corpus, counts=csr_array(np.hstack([counts, sides])), signs=None)


def simulated_rows(rows: int) -> pd.DataFrame:
    """Fifty days, about five rows an author and day, 200 features, ten groups."""
    rng = np.random.default_rng(0)
    author, cumulative = rng.integers(rows // 250, size=rows), rng.dirichlet(np.full(200, 0.1), 10).cumsum(1)
    feature = np.searchsorted((cumulative + np.arange(10)[:, None]).ravel(), author % 10 + rng.random(rows)) % 200
    when = pd.Timestamp("2026-01-01") + pd.to_timedelta(rng.integers(50 * 86400, size=rows), "s")
    return pd.DataFrame({"author": author, "time": when, "aspect": feature // 5, "polarity": feature % 5 - 2})


def scale() -> None:
    columns = {"author": "author", "features": ["aspect", "polarity"], "epoch": "1D"}
    with tempfile.TemporaryDirectory() as folder:
        simulated_rows(1_000_000).to_csv(f"{folder}/rows.csv", index=False)
        line = "track rows.csv --time time --author author --features aspect,polarity --epoch 1D --clusters 10"
        start = time.perf_counter()
        subprocess.run(
            [sys.executable, "-m", "stickzoo", *line.split(), "--out", "out.csv"],
            cwd=folder,
            check=True,
            stdout=subprocess.DEVNULL,
        )
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e6
    print(f"\nThe command on a million rows: {time.perf_counter() - start:.0f} s, {peak:.2f} GB")
    for rows in (250_000, 500_000, 1_000_000, 2_000_000):
        data, seconds = sz.read_epochs(simulated_rows(rows), "time", **columns), []
        for steps in (1, 50):  # the first compiles
            start = time.perf_counter()
            sz.TMM(10).fit(data, steps=steps, tol=0, progress=False)
            seconds.append(time.perf_counter() - start)
        cells = len(data.values)
        print(
            f"  {cells:>9,} nonzero counts, 50 steps: {seconds[1]:.1f} s, {1e6 * seconds[1] / cells:.1f} s a million",
            flush=True,
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", default="scale,airline,events,addresses")
    parser.add_argument("--runs", type=int, default=10)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    for part in arguments.only.split(","):
        if part == "scale":
            scale()
        elif part == "events":
            events(airline(arguments.folder), arguments.runs)
        else:
            experiment(part, {"airline": airline, "addresses": addresses}[part](arguments.folder), arguments.runs)
