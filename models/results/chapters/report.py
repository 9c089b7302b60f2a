"""What a fit of `Chapters` or `Show` says of itself."""

import numpy as np
import pandas as pd

from stickzoo.evaluation import segmentation_table
from stickzoo.inference import Draws
from stickzoo.inference.engines.chapters import Limits, centres, taught

from ...problems.chapters import ChapterProblem
from ..peaks import starts_at_peaks
from ..summary import Summary

# The probability that a boundary must gather, untaught and taught. Teaching makes the expected number more trustworthy.
LEAST = (0.5, 0.3)
_SHOWN = 6  # cues on each side


def cue_table(problem: ChapterProblem, draws: Draws) -> pd.DataFrame:
    priors = problem.resolved.priors
    named = priors.get("spans", {}) | priors["cues"]
    columns = {
        "weight": draws.means["weights"][0] if problem.is_taught else draws.means["own_weights"][0].mean(0),
        "prior": centres([named.get(name, priors.get("phrases")) for name in problem.cues]),
    }
    return pd.DataFrame(columns, pd.Index(problem.cues, name="cue"))


def of_cutting(name: str, problem: ChapterProblem, draws: Draws, headline: str, notices: list[str]) -> Summary:
    shares = pd.Series(draws.means["genre"][0].mean(0), list(problem.resolved.priors["genres"]))
    genres = ", ".join(f"{genre} {share:.0%}" for genre, share in shares.nlargest(3).items() if share >= 0.005)
    one_story = draws.means["one_story"][0]
    whole = f" The probability of one story is {one_story[0]:.0%}." if len(one_story) == 1 else ""
    notes = "".join(f" Note: {notice}." for notice in notices)
    verdict = f"The boundaries' probabilities are exact, given these weights. Genres: {genres}.{whole}{notes}"
    table = cue_table(problem, draws).loc[_present(problem)]
    return Summary(table, verdict, f"{name}\n{problem.data}\n{headline}")


def of_teaching(name: str, problem: ChapterProblem, draws: Draws) -> Summary:
    known = problem.known_starts
    stories = sum(int(starts.sum()) for starts in known)
    length = len(problem.text.transcript) / stories
    own = f"{len(known):,} transcript(s) with {stories:,} stories of about {length:.0f} sentences"
    lines = [
        f"{name}, taught by {own}" + ", and by those of other processes" * draws.is_partial,
        "",
        *_cue_lines(problem, draws),
    ]
    if "left_out" not in draws.means:
        verdict = "With one transcript none can be left out, so how well this does is not known. Give two or more."
        return Summary(pd.DataFrame(), verdict, "\n".join(lines))

    def cut(boundary: np.ndarray, least: float) -> list[np.ndarray]:
        parts = np.split(boundary, np.cumsum(problem.text.lengths)[:-1])
        return [np.cumsum(starts_at_peaks(part, Limits.none(len(part)), least)) for part in parts]

    found = {"taught": cut(draws.means["left_out"][0], LEAST[1]), "untaught": cut(draws.means["untaught"][0], LEAST[0])}
    table = segmentation_table(list(map(np.cumsum, known)), found)
    gain = table["F1"]["taught"] - table["F1"]["untaught"]
    judged = (
        "Teaching helps" if gain > 0.03 else "Teaching does not help yet" if gain < -0.03 else "Teaching changes little"
    )
    verdict = f"{judged} here, by F1, which counts boundaries within a sentence. For Pk and WD lower is better."
    return Summary(table, verdict, "\n".join([*lines, "", "Each transcript, when it is left out of the teaching:"]))


def _cue_lines(problem: ChapterProblem, draws: Draws) -> list[str]:
    """Of all that marks a sentence, what changes the odds of a boundary most."""
    table = cue_table(problem, draws).iloc[len(taught.SPANS) :]
    is_cue = table.index.isin(list(problem.resolved.priors["cues"]))
    cues = table["weight"][is_cue][_present(problem)]
    phrases = table["weight"][~is_cue]
    lists = {
        "Cues for a boundary": cues[cues > 0].nlargest(_SHOWN),
        "Cues against": cues[cues < 0].nsmallest(_SHOWN),
        "Phrases for a boundary": phrases[phrases > 0.1].nlargest(_SHOWN),
    }
    return [
        f"{heading} (odds): " + ", ".join(f"{name} x{np.exp(weight):.2g}" for name, weight in weights.items())
        for heading, weights in lists.items()
        if len(weights)
    ]


def _present(problem: ChapterProblem) -> list[str]:
    """The cues that differ between some transcript's sentences."""
    target = problem.target.untaught if problem.is_taught else problem.target
    varies = np.any([(recording.cues[1:] != recording.cues[-1]).any(0) for recording in target.recordings], 0)
    return [name for name, is_present in zip(problem.resolved.priors["cues"], varies, strict=True) if is_present]
