"""A show's habits, as a conditional semi-Markov model (Sarawagi and Cohen, 2004) over the untaught one.

A segmentation's log weight is linear in the weights, so their posterior has one mode. At the default priors' centres
it is the untaught model's under the show's genres, which is why a little teaching changes little.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Bool, Float

from ...driver.mesh import Mesh
from ...primitives.scalars import Prior
from . import lattice, lengths, untaught, urns
from .lattice import Lattice, Posterior
from .sharding import ONE_DEVICE, dealt, total
from .target import Lessons
from .untaught import Summed
from .weights import Likelihood, Weights, centres

# Features of a sentence at an age, and of a story at its end.
SAID = ("cohesion", "recent_cohesion", "lasting_cohesion", "long_story")
ENDS = ("story", "length", "squared_length", "one_sentence", "two_sentences", "transcript_length")
SPANS = (*SAID, *ENDS)


class Episode(NamedTuple):
    untaught: untaught.Evidence
    offset: Float[np.ndarray, "sentence age"]  # of `said`, which no weight changes
    said: Float[np.ndarray, "feature sentence age"]
    ends: Float[np.ndarray, "feature sentence age"]
    openings: Any  # sentences x cues and phrases, SciPy CSR

    def lattice(self, weights: Weights) -> Lattice:
        of_said, of_ends, of_openings = np.split(weights.astype(np.float32), [len(SAID), len(SPANS)])
        said = self.offset + np.tensordot(of_said, self.said, 1)
        said[:, 0] += self.openings @ of_openings
        return Lattice.of_one_genre(said, self.untaught.ends + np.tensordot(of_ends, self.ends, 1))

    def summed(self, weights: Weights) -> Summed:
        return untaught.summed(self.lattice(weights), self.untaught.genre)

    def features(self, found: Posterior) -> Weights:
        """Their expected sums over the transcript."""
        said = np.tensordot(self.said, found.said[:, 0], 2)
        ends = np.tensordot(self.ends, found.ends[:, 0], 2)
        return np.concatenate([said, ends, found.boundary @ self.openings]).astype(float)


def priors_of(lessons: Lessons) -> list[Prior]:
    """In the order of the weights: the spans' features, the cues and the phrases."""
    spans = [lessons.span_priors[name] for name in SPANS]
    return [*spans, *lessons.cue_priors, *[lessons.phrase_prior] * lessons.phrases[0].shape[1]]


def usual_genres(past: Iterable[untaught.Evidence], mesh: Mesh = ONE_DEVICE) -> Float[np.ndarray, " genre"]:
    """A show keeps one mix of genres, so that a weight means the same in every episode."""
    genre = np.concatenate([evidence.genre for evidence in past])
    return total(mesh, genre.sum(0, dtype=float)) / sum(mesh.gathered(len(genre)))


def episodes_of(lessons: Lessons, genres: Float[np.ndarray, " genre"], mesh: Mesh = ONE_DEVICE) -> Iterator[Episode]:
    return dealt(mesh, partial(episode_of, lessons, genres), range(len(lessons.phrases)))


def likelihood_of(
    episodes: Sequence[Episode], starts: Sequence[Bool[np.ndarray, " sentence"]], mesh: Mesh = ONE_DEVICE
) -> Likelihood:
    """Of this process's known stories, given the transcripts."""
    if not episodes:  # all its own are left out
        return lambda weights: (0.0, np.zeros_like(weights))
    paths = [lattice.path_of(known, episode.offset.shape[1]) for episode, known in zip(episodes, starts, strict=True)]
    observed = sum(episode.features(path) for episode, path in zip(episodes, paths, strict=True))
    zero = np.zeros(np.shape(observed))
    offset = sum(lattice.log_weight(episode.lattice(zero), path) for episode, path in zip(episodes, paths, strict=True))

    def likelihood(weights: Weights) -> tuple[float, Weights]:
        def normaliser(episode: Episode) -> tuple[float, Weights]:
            found = lattice.posterior(episode.lattice(weights))
            return found.log_evidence, episode.features(found)

        fit = offset + float(weights @ observed)
        slope = observed + zero
        for log_evidence, expected in dealt(mesh, normaliser, episodes):
            fit -= log_evidence
            slope -= expected
        return fit, slope

    return likelihood


def curvature_of(
    episodes: Sequence[Episode], starts: Sequence[Bool[np.ndarray, " sentence"]], at: Weights, mesh: Mesh
) -> Weights:
    """Roughly, the log likelihood's along each weight: by differences for the spans, and as counts for the openings."""
    likelihood = likelihood_of(episodes, starts, mesh)
    step = 0.02
    slope = likelihood(at)[1]
    of_spans = [(slope - likelihood(at + step * np.eye(1, len(at), i)[0])[1])[i] / step for i in range(len(SPANS))]
    boundaries = dealt(mesh, lambda episode: lattice.posterior(episode.lattice(at)).boundary, episodes)
    of_openings = sum(p @ episode.openings.power(2) for p, episode in zip(boundaries, episodes, strict=True))
    return np.maximum(total(mesh, np.append(of_spans, of_openings)), 0)


def episode_of(lessons: Lessons, genres: Float[np.ndarray, " genre"], number: int) -> Episode:
    from scipy.sparse import csr_array, hstack

    target = lessons.untaught
    recording = target.recordings[number]
    likelihoods = urns.log_likelihoods(recording, target.genres, target.ages)
    evidence = untaught.evidence_given(target, recording, likelihoods, np.tile(genres, (len(likelihoods), 1)))
    likelihoods -= likelihoods[:, :, :1]
    fading = [genre.fading for genre in target.genres]
    age = np.arange(target.ages)
    medians = np.array([lengths.median_length(recording, genre) for genre in target.genres])
    usual = np.exp(genres @ np.log(medians))
    length = np.log(lengths.spans(recording.size, target.ages) / usual)
    said = {
        "cohesion": evidence.cohesion,
        "recent_cohesion": likelihoods[:, np.argmax(fading)],
        "lasting_cohesion": likelihoods[:, np.argmin(fading)],
        "long_story": (age == age[-1]) * recording.size[:, None] / usual,
    }
    ends = {
        "story": 1,
        "length": length,
        "squared_length": length**2,
        "one_sentence": age == 0,
        "two_sentences": age == 1,
        "transcript_length": np.log(recording.size.sum() / lessons.usual_size),
    }

    # Measured from where the untaught model expects boundaries, a cue's weight hardly changes their number.
    opening = untaught.openings(recording.cues, centre := centres(target.cue_priors))
    cues = recording.cues - untaught.typical_cues(recording.cues, centre)
    offset = evidence.said.copy()
    offset[:, 0] += opening - cues @ centre

    def stacked(features: dict[str, Any], names: Sequence[str]) -> Float[np.ndarray, "feature sentence age"]:
        return np.stack([np.broadcast_to(features[name], offset.shape) for name in names]).astype(np.float32)

    openings = csr_array(hstack([csr_array(cues), lessons.phrases[number]]), dtype=np.float32)
    return Episode(evidence, offset, stacked(said, SAID), stacked(ends, ENDS), openings)
