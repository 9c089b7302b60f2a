"""Segment bulletins composed from the BBC articles, beside trivial baselines and two peers.

python benchmarks/bulletins.py CORPORA [--seed N] [--only stickzoo,minilm]
"""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import peers
from corpora import CATEGORIES, compose, read_articles
from scoring import content_words, score

import stickzoo as sz

SEGMENT = [sys.executable, "-m", "stickzoo", "segment", "--categories", ",".join(CATEGORIES)]
# Commands come first: a child's peak memory counts this process's too, which the later runs raise.
RUNS = ("stickzoo", "cached", "minilm", "recurring", "known", "tenfold", "texttiling", "alone", "unseen", "em")


def measured(command: list[object], cache: Path) -> dict[str, float]:
    """Wall time and peak memory of a whole process, whose compilation cache is `cache`."""
    start = time.perf_counter()
    environment = os.environ | {"JAX_COMPILATION_CACHE_DIR": str(cache)}
    process = subprocess.Popen(list(map(str, command)), env=environment, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"failed: {command}")
    unit = 1 if sys.platform == "darwin" else 1024
    return {"seconds": time.perf_counter() - start, "GB": usage.ru_maxrss * unit / 1e9}


def even_split(gold: pd.DataFrame) -> pd.DataFrame:
    """Told each bulletin's true number of stories."""
    bulletins = gold.groupby("transcript")
    progress = bulletins.cumcount() / bulletins["story"].transform("size")
    story = (progress * bulletins["story"].transform("nunique")).astype(int)
    return gold.assign(story=story, category=np.array(CATEGORIES)[(progress * len(CATEGORIES)).astype(int)])


def run(name: str, gold: pd.DataFrame, articles: dict, seed: int, folder: Path) -> dict[str, dict[str, float]]:
    source, out = folder / "bulletins.csv", folder / "out.csv"

    def command(table: pd.DataFrame, *options: str, cache: str = name) -> dict[str, float]:
        counts = table.groupby("transcript")["story"].transform("nunique")
        table[["transcript", "text"]].assign(count=counts).to_csv(source, index=False)
        if name in ("minilm", "texttiling"):
            cost = measured([sys.executable, peers.__file__, name, source, out], folder / cache)
        else:
            cost = measured([*SEGMENT, source, "--out", out, *options], folder / cache)
        return score(table, pd.read_csv(out, keep_default_na=False)) | cost

    match name:
        case "stickzoo":
            return {"stickzoo, cold": command(gold)}
        case "cached":
            if not (folder / "stickzoo").exists():
                command(gold, cache="stickzoo")
            return {"stickzoo, compilation cached": command(gold, cache="stickzoo")}
        case "recurring":
            return {"--recurring": command(gold, "--recurring")}
        case "known":
            return {"--stories COLUMN": command(gold, "--stories", "count")}
        case "tenfold":  # the articles run out at about 40 bulletins, so each set of 30 draws on them afresh
            sets = [compose(articles, seed + i) for i in range(10)]
            return {"300 bulletins, cold": command(pd.concat(sets, ignore_index=True))}
        case "alone":
            fits = (sz.News().fit(rows, progress=False) for _, rows in gold.groupby("transcript"))
            return {"each bulletin alone": score(gold, pd.concat([fit.labels() for fit in fits], ignore_index=True))}
        case "unseen":
            past = gold["transcript"].isin(gold["transcript"].unique()[:20])
            fit, new = sz.News(CATEGORIES).fit(gold[past], progress=False), gold[~past].reset_index(drop=True)
            return {"10 new bulletins, by a fit on 20": score(new, fit.labels(new))}
        case "em":
            fit = sz.News(CATEGORIES, recurring=True).fit(gold, method="em", progress=False)
            return {'method="em"': score(gold, fit.labels())}
        case "texttiling":
            return {"NLTK TextTiling": command(gold)}
    row = command(gold)
    vectors, unlabelled = np.load(f"{out}.npy"), gold[["transcript"]]
    tried = {p: score(gold, unlabelled.assign(story=peers.cut_vectors(gold, vectors, p))) for p in peers.PENALTIES}
    best = max(tried, key=lambda penalty: tried[penalty]["PR1"] + tried[penalty]["RC1"])
    return {f"MiniLM + ruptures, penalty {best} (best on the answers)": row | tried[best]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpora", type=Path, help="a folder that holds bbc-fulltext.zip, at any depth")
    parser.add_argument("--seed", type=int, default=0, help="which bulletins to compose")
    parser.add_argument("--only", default=",".join(RUNS), help=f"some of {','.join(RUNS)}")
    options = parser.parse_args()
    if unknown := set(options.only.split(",")) - set(RUNS):
        parser.error(f"unknown runs: {', '.join(unknown)}")

    articles = read_articles(options.corpora)
    gold = compose(articles, options.seed)
    stories, words = gold.groupby(["transcript", "story"]).ngroups, content_words(gold["text"]).sum()
    print(
        f"30 bulletins: {stories:,} stories, {len(gold):,} sentences, {words:,} content words; {os.cpu_count()} cores"
    )
    rows = {
        "no boundaries": score(gold, gold[["transcript"]].assign(story=0)),
        "even split, true count": score(gold, even_split(gold)),
    }
    with TemporaryDirectory() as folder:
        for name in sorted(options.only.split(","), key=RUNS.index):
            print(f"running {name}", file=sys.stderr)
            rows |= run(name, gold, articles, options.seed, Path(folder))
    table = pd.DataFrame.from_dict(rows, orient="index").loc[list(rows)]
    print(table.to_string(float_format=lambda x: f"{x:.3f}" if x < 10 else f"{x:.0f}", na_rep=""))


if __name__ == "__main__":
    main()
