"""The engine's one method: the weights' mode, and the exact posterior of the boundaries under it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import jax
import numpy as np
from jaxtyping import Float

from ...driver.draws import Arrays, Draws, as_one_draw
from ...driver.driver import Driver
from ...driver.mesh import Mesh
from . import lattice, taught, untaught
from .sharding import dealt, led_by_the_first
from .target import Lessons, Recording, Target
from .untaught import Cut, Summed
from .weights import Weights, centres, mode

SHARDED = ("map",)  # the methods that run on several devices
_DRAWS = 100  # of each segmentation, for the probabilities of labels
_FOLDS = 5
_STEPS = 100
_TOL = 0.02  # of the log posterior's slope, for a step of about one standard deviation


def map(target: Target | Lessons, driver: Driver, *, steps: int = _STEPS, tol: float = _TOL) -> Draws:
    if isinstance(target, Lessons):
        return _taught(target, driver, steps, tol)
    rng = np.random.default_rng(driver.seed)
    weights = []
    found = []
    log_likelihood = 0.0
    driver.report("Cutting", 0, len(target.recordings))
    for own, fit, summed in dealt(driver.mesh, partial(_untaught, target, steps=steps, tol=tol), target.recordings):
        weights.append(own)
        log_likelihood += fit
        found.append(summed.cut(rng, _DRAWS))  # in order, so that the draws are those of one device
        if len(found) < len(target.recordings):
            driver.report("Cutting", len(found), len(target.recordings))
    return _draws(driver, log_likelihood, found, {"own_weights": np.stack(weights)})


def untaught_cuts(target: Target, seeds: Sequence[int], mesh: Mesh) -> list[Cut]:
    def cut(number: int) -> Cut:
        *_, summed = _untaught(target, target.recordings[number])
        return summed.cut(np.random.default_rng(seeds[number]), _DRAWS)

    return list(dealt(mesh, cut, range(len(seeds))))


def taught_cuts(lessons: Lessons, show: Draws, seeds: Sequence[int], mesh: Mesh) -> list[Cut]:
    def cut(number: int) -> Cut:
        episode = taught.episode_of(lessons, show.means["genre"][0, 0], number)
        return episode.summed(show.means["weights"][0]).cut(np.random.default_rng(seeds[number]), _DRAWS)

    return list(dealt(mesh, cut, range(len(seeds))))


def _untaught(
    target: Target, recording: Recording, steps: int = _STEPS, tol: float = _TOL
) -> tuple[Weights, float, Summed]:
    """The cues' weights, their log likelihood, and the boundaries under them."""
    evidence = untaught.evidence_of(target, recording)
    own, fit = _own_weights(target, evidence, steps, tol)
    return own, fit, untaught.summed(evidence.lattice(own), evidence.genre)


def _own_weights(
    target: Target, evidence: untaught.Evidence, steps: int = _STEPS, tol: float = _TOL
) -> tuple[Weights, float]:
    """Each transcript has its own. Many together would outweigh the prior, and learn what opens a mere passage."""
    return mode(untaught.cue_likelihood(evidence), target.cue_priors, steps, tol)


def _taught(lessons: Lessons, driver: Driver, steps: int, tol: float) -> Draws:
    """Also cuts each episode as the others would teach, and with no teaching, for an honest report."""
    mesh = driver.mesh
    past = list(dealt(mesh, partial(untaught.evidence_of, lessons.untaught), lessons.untaught.recordings))
    episodes = list(taught.episodes_of(lessons, taught.usual_genres(past, mesh), mesh))
    priors = taught.priors_of(lessons)
    folds = _folds(len(episodes), mesh)
    driver.report("Learning", 0, 1 + len(folds))
    curvature = taught.curvature_of(episodes, lessons.starts, centres(priors), mesh)

    def learnt(without: Sequence[int], tol: float) -> tuple[Weights, float]:
        kept = [i for i in range(len(episodes)) if i not in without]
        own = taught.likelihood_of([episodes[i] for i in kept], [lessons.starts[i] for i in kept], mesh)
        return led_by_the_first(mesh, lambda likelihood: mode(likelihood, priors, steps, tol, curvature), own)

    weights, log_likelihood = learnt([], tol)
    by_the_others: dict[int, Weights] = {}
    for done, fold in enumerate(folds, 1):
        driver.report("Learning", done, 1 + len(folds))
        by_the_others |= dict.fromkeys(fold, learnt(fold, 10 * tol)[0])

    def trial(i: int) -> Float[np.ndarray, "2 sentence"]:
        own, _ = _own_weights(lessons.untaught, past[i])
        both = episodes[i].lattice(by_the_others[i]), past[i].lattice(own)
        return np.stack([lattice.posterior(x).boundary for x in both])

    more = {"weights": weights}
    if folds:
        more["left_out"], more["untaught"] = np.concatenate(list(dealt(mesh, trial, range(len(episodes)))), 1)
    rng = np.random.default_rng(driver.seed)
    found = [summed.cut(rng, _DRAWS) for summed in dealt(mesh, lambda episode: episode.summed(weights), episodes)]
    draws = _draws(driver, log_likelihood, found, more)
    return replace(draws, means=draws.means | driver.marks(1))


def _folds(episodes: int, mesh: Mesh) -> list[list[int]]:
    """This process's episodes in each fold, as if those of all processes were in one list."""
    counts = mesh.gathered(episodes)
    if sum(counts) == 1:
        return []
    first = sum(counts[: jax.process_index()]) if mesh.spans_processes else 0
    folds = np.array_split(np.arange(sum(counts)) - first, min(sum(counts), _FOLDS))
    return [[i for i in fold.tolist() if 0 <= i < episodes] for fold in folds]


def _draws(driver: Driver, log_likelihood: float, found: Sequence[Cut], more: Arrays) -> Draws:
    boundary, genre, one_story, drawn = zip(*found, strict=True)
    means = {"boundary": np.concatenate(boundary), "genre": np.concatenate(genre), "one_story": np.array(one_story)}
    traces = as_one_draw({"log_likelihood": np.array(log_likelihood), "stories": means["boundary"].sum(dtype=float)})
    means = {name: x[None] for name, x in (means | more).items()}
    return Draws("map", driver.seed, 1, _DRAWS, traces, means, {"boundary": np.concatenate(drawn, 1)[None]}, {})
