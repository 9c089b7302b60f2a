"""Default against default: whole processes, with imports and compilation, and the quality that each reached.

python benchmarks/first_answer.py CORPORA [--only lda,hdp-ap] [--repeats 3]

Both sides of a job read one file and write their answer to another, which is scored here.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import pandas as pd
import topics
from corpora import find, read_articles
from scipy.sparse import csr_array
from scoring import score
from sklearn.datasets import load_wine
from sklearn.metrics import adjusted_rand_score

import stickzoo as sz

ROOT = Path(__file__).parent.parent
INTERVIEW = 5  # of 592 sentences

OUR_TOPICS = """
import json, numpy as np, stickzoo as sz
found = sz.{model}.fit(json.load(open("tokens.json"))).topics()
np.save("answer.npy", found.to_numpy()[:, np.argsort(found.columns.astype(int))])
"""
TOMOTOPY = """
import json, numpy as np, tomotopy
model = tomotopy.{model}
for tokens in json.load(open("tokens.json")):
    model.add_doc(tokens)
model.train(500)
live = [k for k in range(model.k) if not hasattr(model, "is_live_topic") or model.is_live_topic(k)]
found = np.array([model.get_topic_word_dist(k) for k in live])
np.save("answer.npy", found[:, np.argsort(list(map(int, model.used_vocabs)))])
"""
OUR_CLUSTERS = """
import numpy as np, stickzoo as sz
np.save("answer.npy", sz.DPMM().fit(np.load("values.npy")).labels()["label"])
"""
SCIKIT_LEARN = """
import numpy as np
from sklearn.mixture import BayesianGaussianMixture
np.save("answer.npy", BayesianGaussianMixture(n_components=20, random_state=0).fit_predict(np.load("values.npy")))
"""
OUR_STATES = """
import numpy as np, stickzoo as sz
data = sz.Grouped.from_arrays(np.load("values.npy"), [np.load("sequences.npy")])
np.save("answer.npy", sz.HDPHMM().fit(data).labels()["path"])
"""
HMMLEARN = """
import numpy as np
from hmmlearn.hmm import GaussianHMM
values, lengths = np.load("values.npy"), np.bincount(np.load("sequences.npy"))
np.save("answer.npy", GaussianHMM(12, random_state=0).fit(values, lengths).predict(values, lengths))
"""


class Job(NamedTuple):
    """Each side is the arguments to Python. `quality` scores the answer that one left."""

    ours: list[str]
    theirs: list[str]
    quality: Callable[[], float]
    baseline: float  # the quality of one cluster for all


def of_topics(folder: Path, counts: csr_array, ours: str, theirs: str) -> Job:
    train, visible, hidden = topics.split(counts)
    documents = (train[[d]] for d in range(train.shape[0]))
    tokens = [list(map(str, np.repeat(row.indices, row.data))) for row in documents]
    (folder / "tokens.json").write_text(json.dumps(tokens))
    return Job(
        ["-c", OUR_TOPICS.format(model=ours)],
        ["-c", TOMOTOPY.format(model=theirs)],
        lambda: topics.perplexity(np.load(folder / "answer.npy"), visible, hidden),
        topics.perplexity(train.sum(0)[None], visible, hidden),
    )


def lda(corpora: Path, folder: Path) -> Job:
    """1,000 articles are fitted, and 250 held out."""
    texts = [" ".join(article) for articles in read_articles(corpora).values() for article in articles]
    data = sz.Grouped.from_texts(list(np.random.default_rng(0).permutation(np.array(texts, object))[:1250]))
    counts = csr_array((np.ones(len(data.values), int), (data._levels[0].owner, data.values)))
    return of_topics(folder, counts, "LDA(20)", "LDAModel(k=20, seed=0)")


def hdp(read: Callable[[Path], csr_array], corpora: Path, folder: Path) -> Job:
    return of_topics(folder, read(corpora), "HDP()", "HDPModel(seed=0)")


def of_labels(folder: Path, values: np.ndarray, truth: np.ndarray, ours: str, theirs: str) -> Job:
    np.save(folder / "values.npy", values)
    return Job(["-c", ours], ["-c", theirs], lambda: adjusted_rand_score(truth, np.load(folder / "answer.npy")), 0)


def wines(_: Path, folder: Path) -> Job:
    return of_labels(folder, *load_wine(return_X_y=True), OUR_CLUSTERS, SCIKIT_LEARN)


def mocap(corpora: Path, folder: Path) -> Job:
    frames = pd.read_csv(find(corpora, "sensor_data_per_tstep.csv"))
    actions = pd.read_csv(find(corpora, "actions_per_tstep.csv"))["action_name"].to_numpy()
    np.save(folder / "sequences.npy", pd.factorize(frames["seq_id"])[0])
    return of_labels(folder, frames.iloc[:, 2:].to_numpy(), actions, OUR_STATES, HMMLEARN)


def interview(corpora: Path, folder: Path) -> Job:
    talk = pd.read_csv(find(corpora, "interviews.csv.gz"), keep_default_na=False)
    gold = talk[talk["transcript"] == talk["transcript"].unique()[INTERVIEW]].reset_index(drop=True)
    gold[["transcript", "text"]].to_csv(folder / "interview.csv", index=False)
    return Job(
        ["-m", "stickzoo", "segment", "interview.csv", "--out", "answer.csv"],
        [str(ROOT / "benchmarks" / "peers.py"), "texttiling", "interview.csv", "answer.csv"],
        lambda: score(gold, pd.read_csv(folder / "answer.csv")[["transcript", "story"]])["Pk"],
        score(gold, gold[["transcript"]].assign(story=0))["Pk"],
    )


JOBS = {
    "lda": lda,
    "hdp-ap": partial(hdp, topics.ap),
    "hdp-bbc": partial(hdp, topics.bbc),
    "wines": wines,
    "mocap": mocap,
    "interview": interview,
}


def installed(target: Path) -> Path:
    """A copy with its bytecode, as the peers have."""
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target", str(target), str(ROOT)]
    subprocess.run(pip, check=True, capture_output=True)
    return target


def main(corpora: Path, only: str, repeats: int) -> None:
    with TemporaryDirectory() as temporary:
        folder = Path(temporary)
        library = installed(folder / "library")

        def seconds(arguments: list[str], cache: str) -> float:
            environment = os.environ | {"PYTHONPATH": str(library), "JAX_COMPILATION_CACHE_DIR": cache}
            start = time.perf_counter()
            subprocess.run([sys.executable, *arguments], cwd=folder, env=environment, check=True, capture_output=True)
            return time.perf_counter() - start

        rows = {}
        for name in only.split(","):
            job = JOBS[name](corpora, folder)
            runs = []
            for _ in range(repeats):
                with TemporaryDirectory() as cache:
                    ours = seconds(job.ours, cache), seconds(job.ours, cache), job.quality()
                    runs.append((*ours, seconds(job.theirs, cache), job.quality(), job.baseline))
            rows[name] = np.median(runs, axis=0)
            print(name, np.round(runs, 3).tolist(), file=sys.stderr, flush=True)
    columns = ["nothing cached, s", "cached, s", "quality", "peer, s", "peer's quality", "one cluster"]
    print(pd.DataFrame.from_dict(rows, orient="index", columns=columns).round(3).to_string())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpora", type=Path, help="a folder that holds the corpora, at any depth")
    parser.add_argument("--only", default=",".join(JOBS), help=f"some of {', '.join(JOBS)}")
    parser.add_argument("--repeats", type=int, default=3, help="each figure is the median of so many")
    main(**vars(parser.parse_args()))
