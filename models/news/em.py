"""A GI-BGS fit of the news model, from given topics or from those of a short Gibbs run."""

import jax
import numpy as np
import numpyro.distributions as dist
import pandas as pd
from jaxtyping import Float, Int
from numpy.typing import ArrayLike

from stickzoo.data import InputError, notify
from stickzoo.inference import CHUNK, GIBGS, Corpus, Prior, Report, Runner, TopicHyper, starting_value

from ..fixed import NEGLIGIBLE, Fixed
from ..priors import whole
from ..results import Arrays, Draws
from . import gibbs
from .plan import Plan

_SHORT_RUN = 50  # sweeps


def estimate(
    plan: Plan,
    seed: int,
    report: Report,
    fixed: Fixed | None,
    *,
    restarts: int = 4,
    steps: int = 100,
    tol: float = 1e-5,
    init: pd.DataFrame | ArrayLike | None = None,
) -> Draws:
    """Run the restarts until each one's objective levels off, and keep the best."""
    restarts, steps = whole("restarts", restarts, 1), whole("steps", steps, 1)
    if plan.known_counts is not None:
        raise InputError("method='em' cannot fix the number of stories; use method='gibbs'")
    if init is not None and fixed is not None:
        raise InputError("give topics either as init, to start from, or as fixed components, not both")
    given = fixed if init is None else Fixed(init)

    values = {name: np.asarray(starting_value(prior)) for name, prior in plan.priors.items()}
    if given is None:
        plan, short = gibbs.sample(plan, None, seed, report, chains=1, warmup=_SHORT_RUN, draws=1)
        values |= {name: short.state[name][0] for name in values}
        topics, home = _topics_of(plan, short)
    else:
        topics = _aligned(given.topics, plan)
        home = np.arange(len(topics)) % plan.categories

    corpus, slots = plan.lay_out()
    pseudo = np.full(len(topics), values["concentration"] / (plan.max_clusters or len(topics) / plan.categories))
    hyper = topic_hyper(corpus, topics, home, pseudo, values, _stickiness(plan.priors), plan.categories)
    runner = Runner(GIBGS(learn_topics=fixed is None, learn_homes=given is not None), corpus, hyper, seed)
    states, traces, done = runner.init(restarts), list[Arrays](), 0
    report("GI-BGS", 0, steps)
    while done < steps and not _levelled(traces, tol):
        count = min(CHUNK, steps - done)
        run = runner.run(states, done, count, "", count, gibbs.LABELS)
        states, done = run.states, done + count
        traces.append(run.traces)
        report("GI-BGS", done, steps)

    best, words = int(run.traces["log_likelihood"].mean(1).argmax()), len(plan.text.vocabulary)
    last = states[best]
    state = {"topic_words": np.exp(np.asarray(last.log_topics)[:words].T), "home": last.home, "pseudo_tellings": pseudo}

    def of_best(arrays: Arrays) -> Arrays:
        return {name: x[best : best + 1] for name, x in arrays.items()}

    return Draws(
        method="em",
        seed=seed,
        sweeps=done,
        keep=CHUNK,
        traces=of_best({name: np.concatenate([chunk[name] for chunk in traces], axis=1) for name in run.traces}),
        means=of_best(gibbs.by_sentence(run.means, slots, words, axis=1)),
        thinned=of_best(gibbs.by_sentence(run.thinned, slots, words, axis=2)),
        state={name: np.asarray(x)[None] for name, x in state.items()},
    )


def topic_hyper(
    corpus: Corpus,
    topics: Float[np.ndarray, "topic word"],
    home: Int[np.ndarray, " topic"],
    pseudo_tellings: Float[np.ndarray, " topic"],
    values: Arrays,
    stickiness: Prior,
    categories: int,
) -> TopicHyper:
    log_topics = np.zeros((len(corpus.is_word), len(topics)))
    log_topics[: topics.shape[1]] = np.log(np.maximum(topics.T, NEGLIGIBLE))
    shares = np.broadcast_to(values.get("share_concentration", 2.0), categories)
    concentrations = (float(values.get(name, 1.0)) for name in ("story_concentration", "category_concentration"))
    return TopicHyper(*jax.device_put((log_topics, home, pseudo_tellings, shares, stickiness, *concentrations)))


def _levelled(traces: list[Arrays], tol: float) -> bool:
    """The objective is noisy, so compare its means over the last two chunks."""
    if len(traces) < 2:
        return False
    before, after = (chunk["log_likelihood"].mean(1, dtype=np.float64) for chunk in traces[-2:])
    return bool(tol > 0 and np.all(after - before < CHUNK * tol * np.abs(after)))


def _stickiness(priors: dict[str, Prior]) -> Prior:
    """GI-BGS has geometric lengths, so a fixed mean length fixes its stickiness."""
    if isinstance(length := priors.get("story_length"), float):
        return max(1 - 1 / length, 1e-3)
    return priors.get("stickiness", dist.Beta(1.0, 1.0))


def _topics_of(plan: Plan, short: Draws) -> tuple[Float[np.ndarray, "topic word"], Int[np.ndarray, " topic"]]:
    """The stories in use at the end of a Gibbs run, and one unused story for each category."""
    assert plan.max_clusters is not None
    text, state = plan.text, {name: x[0] for name, x in short.state.items()}
    used, topic = np.unique(state["category"] * plan.max_clusters + state["story"], return_inverse=True)
    home = np.concatenate([used // plan.max_clusters, np.arange(plan.categories)])
    pseudo = state["story_concentration"] * short.means["base"][0][home]
    np.add.at(pseudo, (topic[text.sentence], text.words), 1)
    return pseudo / pseudo.sum(1, keepdims=True), home


def _aligned(given: pd.DataFrame, plan: Plan) -> Float[np.ndarray, "topic word"]:
    """Topics over the data's vocabulary. A word that they all lack counts the same under each."""
    vocabulary = list(plan.text.vocabulary)
    if len(given) < plan.categories:
        raise InputError(f"{len(given)} topics are too few for {plan.categories} categories, which each need one")
    if isinstance(given.columns, pd.RangeIndex):
        if given.shape[1] != len(vocabulary):
            raise InputError(
                f"the topics have {given.shape[1]} unnamed columns, but the data has {len(vocabulary)} words"
            )
        return np.asarray(given)
    table = given.rename(columns=str).reindex(columns=vocabulary)
    unseen = int(table.iloc[0].isna().to_numpy()[plan.text.words].sum())
    if unseen == len(plan.text.words):
        raise InputError("the topics share no word with the data; their columns must be stems, as in Fit.topics()")
    if unseen:
        notify(f"{unseen:,} of {len(plan.text.words):,} tokens are in none of the given topics")
    return np.asarray(table.fillna(0))
