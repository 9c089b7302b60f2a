"""LDA and HDP on articles and addresses, beside tomotopy and gensim, with one estimator for all.

python benchmarks/topics.py CORPORA [--corpus ap,bbc,addresses] [--only lda,hdp]
"""

import argparse
import os
import tarfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from corpora import find, read_articles
from scipy.sparse import csr_array
from sklearn.feature_extraction.text import CountVectorizer

import stickzoo as sz

TOPICS, ALPHA, ETA, SWEEPS = 50, 0.1, 0.01, 500


def ap(folder: Path) -> csr_array:
    with tarfile.open(find(folder, "ap.tgz")) as archive:
        lines = archive.extractfile("ap/ap.dat").read().decode().splitlines()
    cells = np.array([(d, *map(int, cell.split(":"))) for d, line in enumerate(lines) for cell in line.split()[1:]])
    return csr_array((cells[:, 2], (cells[:, 0], cells[:, 1])))


def bbc(folder: Path) -> csr_array:
    texts = [" ".join(article) for articles in read_articles(folder).values() for article in articles]
    return csr_array(CountVectorizer(stop_words="english", min_df=3, token_pattern=r"[a-z]{2,}").fit_transform(texts))


def addresses(folder: Path) -> csr_array:
    from opinions import addresses

    return addresses(folder).counts


def split(counts: csr_array) -> tuple[csr_array, csr_array, csr_array]:
    """Training documents, and a fifth of the documents in two parts: the visible tokens, and a hidden fifth."""
    rng = np.random.default_rng(0)
    held = rng.permutation(counts.shape[0]) < counts.shape[0] // 5
    counts = counts[:, counts[~held].sum(0) > 0]
    hidden = counts[held]
    hidden.data = rng.binomial(hidden.data, 0.2)
    return counts[~held], counts[held] - hidden, hidden


def perplexity(topics: np.ndarray, visible: csr_array, hidden: csr_array) -> float:
    """Document completion. It sees only a method's topics, and fits each document's shares by EM under one prior."""
    topics = np.maximum(topics / topics.sum(1, keepdims=True), 1e-300)
    total = 0.0
    for d in range(visible.shape[0]):
        seen, asked, shares = visible[[d]], hidden[[d]], np.full(len(topics), 1 / len(topics))
        own = topics[:, seen.indices]
        for _ in range(100):
            shares = shares * (own @ (seen.data / (shares @ own))) + TOPICS * ALPHA / len(topics)
            shares /= shares.sum()
        total += asked.data @ np.log(shares @ topics[:, asked.indices])
    return float(np.exp(-total / hidden.sum()))


def ours(model: sz.LDA | sz.HDP, **options: object) -> Callable[[csr_array], np.ndarray]:
    return lambda train: model.fit(sz.Grouped.from_counts(train), progress=False, **options).topics().to_numpy()


def tomotopy_topics(kind: str, train: csr_array, **settings: float) -> np.ndarray:
    return tomotopy_timed(kind, train, **settings)[1]


def tomotopy_timed(kind: str, train: csr_array, sweeps: int = SWEEPS, **settings: float) -> tuple[float, np.ndarray]:
    """The seconds of the sweeps alone."""
    import tomotopy

    model = getattr(tomotopy, kind)(seed=0, **settings)
    if kind == "LDAModel":
        model.optim_interval = 0  # or it would move from the common priors
    for d in range(train.shape[0]):
        model.add_doc(list(map(str, np.repeat(train[[d]].indices, train[[d]].data))))
    start = time.perf_counter()
    model.train(sweeps, workers=os.cpu_count())
    seconds = time.perf_counter() - start
    live = [k for k in range(model.k) if kind == "LDAModel" or model.is_live_topic(k)]
    return seconds, np.array([model.get_topic_word_dist(k) for k in live])[
        :, np.argsort(list(map(int, model.used_vocabs)))
    ]


def gensim_hdp(train: csr_array) -> np.ndarray:
    from gensim.models import HdpModel

    corpus = [list(zip(train[[d]].indices, train[[d]].data, strict=True)) for d in range(train.shape[0])]
    words = {i: str(i) for i in range(train.shape[1])}
    return HdpModel(corpus, words, max_chunks=10 * -(-len(corpus) // 256), random_state=0).get_topics()  # ten passes


LDA = sz.LDA(TOPICS, weights=sz.Dirichlet(ALPHA), components=sz.Categorical(ETA))
METHODS = {
    "lda": {
        "LDA, tomotopy": lambda train: tomotopy_topics("LDAModel", train, k=TOPICS, alpha=ALPHA, eta=ETA),
        "LDA, Gibbs": ours(LDA),
        "LDA, CVB0": ours(LDA, method="cvb"),
    },
    "hdp": {
        "HDP, tomotopy": lambda train: tomotopy_topics("HDPModel", train),
        "HDP, tomotopy from 50 topics, eta 0.1": lambda t: tomotopy_topics("HDPModel", t, initial_k=TOPICS, eta=0.1),
        "HDP, gensim": gensim_hdp,
        "HDP, Gibbs": ours(sz.HDP()),
        "HDP, CVB0": ours(sz.HDP(), method="cvb"),
    },
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpora", type=Path, help="a folder that holds ap.tgz, bbc-fulltext.zip and sotu.tar.gz")
    parser.add_argument("--corpus", default="ap,bbc,addresses")
    parser.add_argument("--only", default="lda,hdp")
    options = parser.parse_args()
    methods = {"word frequencies": lambda train: train.sum(0)[None]}
    for kind in options.only.split(","):
        methods |= METHODS[kind]
    for corpus in options.corpus.split(","):
        train, visible, hidden = split({"ap": ap, "bbc": bbc, "addresses": addresses}[corpus](options.corpora))
        print(f"{corpus}: {train.shape[0]:,} training documents, {train.sum():,} tokens, {train.shape[1]:,} words")
        rows = {}
        for name, method in methods.items():
            start = time.perf_counter()
            topics = method(train)
            rows[name] = (time.perf_counter() - start, len(topics), perplexity(topics, visible, hidden))
        print(
            pd.DataFrame.from_dict(rows, orient="index", columns=["seconds", "topics", "perplexity"])
            .round()
            .astype(int),
            flush=True,
        )


if __name__ == "__main__":
    main()
