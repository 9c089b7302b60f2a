"""Table 1 of Mitra (2015), on composed bulletins: three models, each started from the same HDP topics.

python benchmarks/survey.py CORPORA
"""

import argparse
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from corpora import CATEGORIES, compose, read_articles
from scoring import score

import stickzoo as sz

TOPICS = 136  # as many as the paper's
SWEEPS = {"chains": 1, "warmup": 20, "draws": 20, "keep": 2, "progress": False}


def topics_of(segments: pd.Series) -> pd.DataFrame:
    """Each is mixed half and half with the corpus's frequencies, or one stray word would end a story."""
    # On texts so short the HDP's search merges all stories of a category, so it starts from random labels instead.
    model = sz.HDP(TOPICS, components=sz.Categorical(0.01))
    fit = model.fit(list(segments), init="all", chains=1, warmup=20, draws=200, keep=5, progress=False)
    return (fit.topics() + np.average(fit.topics(), 0, fit.clusters()["share"])) / 2


def by_news(fit: sz.Fit, new: pd.DataFrame | None) -> pd.DataFrame:
    return fit.labels(new)[["transcript", "story", "category"]]


def by_chain(fit: sz.Fit, gold: pd.DataFrame, is_new: bool) -> pd.DataFrame:
    """A sentence takes the commonest labels of its tokens on the likeliest path, or with no tokens those before."""
    tokens, sentence = as_tokens(gold)
    path = (
        fit.labels(tokens if is_new else None).filter(["path", "path_2"]).groupby(sentence).agg(lambda x: x.mode()[0])
    )
    path = path.reindex(range(len(gold))).ffill().bfill()
    found = gold[["transcript"]].assign(story=path.diff().ne(0).any(axis=1).cumsum())
    return found.assign(category=path["path_2"]) if "path_2" in path else found


def as_tokens(gold: pd.DataFrame) -> tuple[sz.Grouped, np.ndarray]:
    data = sz.Grouped.from_frame(gold, ["transcript"])
    sentence = data._levels[0].owner
    return sz.Grouped.from_arrays(
        data.values, [gold["transcript"].to_numpy()[sentence]], vocabulary=data.vocabulary
    ), sentence


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    warnings.simplefilter("ignore")
    bulletins = compose(read_articles(parser.parse_args().folder), 0, 36)
    is_new = pd.factorize(bulletins["transcript"])[0] >= 30
    old, new = (bulletins[is_new == part].reset_index(drop=True) for part in (False, True))
    texts = old[["transcript", "text"]]
    default = sz.News(CATEGORIES).fit(texts, progress=False)
    topics = topics_of(default.segments()["text"])  # its stories are the initial segments
    print(f"{len(topics)} topics")

    fixed, tokens = sz.Fixed(topics), as_tokens(old)[0]
    story = len(tokens.values) / len(default.segments())  # all three are told the usual length
    fits = {
        "GI-BGS": lambda: sz.News(CATEGORIES, story_length=len(old) / len(default.segments())).fit(
            texts, method="em", init=topics, progress=False
        ),
        "LaDP": lambda: sz.LaDP({2: 5}, duration={1: story, 2: 8 * story}, components=fixed).fit(tokens, **SWEEPS),
        "sticky HDP-HMM": lambda: sz.HDPHMM(duration=story, components=fixed).fit(tokens, **SWEEPS),
        "default": lambda: default,
    }
    for name, fitted in fits.items():
        start, fit = time.perf_counter(), fitted()
        for part, gold in (("fitted", old), ("new", new)):
            if isinstance(fit.model, sz.News):
                found = by_news(fit, gold[["transcript", "text"]] if gold is new else None)
            else:
                found = by_chain(fit, gold, gold is new)
            scores = score(gold, found)
            figures = "  ".join(f"{x} {scores[x]:.3f}" for x in ("PR1", "RC1", "S1", "PR2", "RC2", "S2") if x in scores)
            print(f"  {name:16}{part:8}{figures}  {time.perf_counter() - start:.0f} s", flush=True)
