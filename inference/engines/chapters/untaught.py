"""Cutting with no known stories, in two exact passes.

The first finds each sentence's genre. The second places the boundaries under those genres' lengths, with the words'
likelihood raised to their power: in talk and prose the words also shift within a story, and would cut it too often.
"""

from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float

from . import lattice, lengths, urns
from .lattice import Lattice, Posterior
from .target import Recording, Target
from .weights import Likelihood, Weights, centres

Table = Float[np.ndarray, "sentence age"]


class Evidence(NamedTuple):
    """All that the second pass needs of a recording, but for the cues' weights."""

    genre: Float[np.ndarray, "sentence genre"]  # probabilities
    cohesion: Table  # the words' log likelihood, to its power
    said: Table  # the lengths' and the limits' log weights
    ends: Table
    cues: Float[np.ndarray, "sentence cue"]

    def lattice(self, weights: Weights, with_words: bool = True) -> Lattice:
        said = self.said + self.cohesion * with_words
        said[:, 0] += openings(self.cues, weights)
        return Lattice.of_one_genre(said, self.ends)


class Cut(NamedTuple):
    """The posterior of one recording."""

    boundary: Float[np.ndarray, " sentence"]
    genre: Float[np.ndarray, "sentence genre"]
    one_story: float  # its probability
    drawn: Bool[np.ndarray, "draw sentence"]


class Summed(NamedTuple):
    """All of a `Cut` that needs no random numbers."""

    found: Posterior
    genre: Float[np.ndarray, "sentence genre"]
    one_story: float

    def cut(self, rng: np.random.Generator, draws: int) -> Cut:
        return Cut(self.found.boundary, self.genre, self.one_story, lattice.draw_starts(rng, self.found, draws))


def openings(cues: Float[np.ndarray, "sentence cue"], weights: Weights) -> Float[np.ndarray, " sentence"]:
    """The log weight of a story's opening at each sentence. They average 1, so cues move boundaries but add none."""
    scores = cues[1:] @ weights
    return np.append(0, scores - np.logaddexp.reduce(scores) + np.log(max(len(scores), 1)))


def typical_cues(cues: Float[np.ndarray, "sentence cue"], weights: Weights) -> Float[np.ndarray, " cue"]:
    """Those of a story's first sentence, on average, before the words are seen."""
    return np.exp(openings(cues, weights)[1:]) @ cues[1:] / max(len(cues) - 1, 1)


def genre_lattice(target: Target, recording: Recording, likelihoods: lattice.Table) -> Lattice:
    """The first pass's: the generative model itself, with the cues' weights at their priors' centres."""
    said, ends = np.stack([lengths.log_weights(recording, genre, target.ages) for genre in target.genres], 2)
    said += likelihoods
    said[:, :, 0] += openings(recording.cues, centres(target.cue_priors))[:, None]
    shares = np.array([genre.share for genre in target.genres])
    if (allowed := shares * [not (genre.is_written and recording.is_spoken) for genre in target.genres]).any():
        shares = allowed
    shares = shares / shares.sum()
    switch = (1 - target.switching) * np.eye(len(shares)) + target.switching * shares
    with np.errstate(divide="ignore"):
        return Lattice(said, ends, np.log(shares), np.log(switch))


def evidence_of(target: Target, recording: Recording) -> Evidence:
    likelihoods = urns.log_likelihoods(recording, target.genres, target.ages)
    genre = lattice.posterior(genre_lattice(target, recording, likelihoods)).said.sum(2)
    return evidence_given(target, recording, likelihoods, genre)


def evidence_given(
    target: Target, recording: Recording, likelihoods: lattice.Table, genre: Float[np.ndarray, "sentence genre"]
) -> Evidence:
    """Each genre's log weights, averaged by its probability at each sentence."""
    powers = np.array([each.power for each in target.genres], np.float32)
    cohesion = np.einsum("sg,sga->sa", genre * powers, likelihoods)
    tables = recording.limits.log_weights(target.ages)
    for share, each in zip(genre.T, target.genres, strict=True):
        tables += share[:, None] * lengths.log_weights(recording, each, target.ages)
    said, ends = tables
    return Evidence(genre, cohesion - cohesion[:, :1], said, ends, recording.cues)


def cue_likelihood(evidence: Evidence) -> Likelihood:
    """The words' likelihood with the segmentation summed out. A cue gains where the words add to its boundaries."""
    cues = evidence.cues[1:]

    def likelihood(weights: Weights) -> tuple[float, Weights]:
        posterior = lattice.posterior(evidence.lattice(weights))
        prior = lattice.posterior(evidence.lattice(weights, with_words=False))
        gained = (posterior.boundary - prior.boundary)[1:]
        slope = gained @ (cues - typical_cues(evidence.cues, weights))
        return posterior.log_evidence - prior.log_evidence, slope

    return likelihood


def predict(
    target: Target,
    recording: Recording,
    words: urns.Tokens,
    sentence: urns.Tokens,
    general: Float[np.ndarray, " token"],
) -> Float[np.ndarray, " token"]:
    """The probability of each of these words as one more of its sentence, averaged over the genres and the ages."""
    likelihoods = urns.log_likelihoods(recording, target.genres, target.ages)
    states = lattice.posterior(genre_lattice(target, recording, likelihoods)).said
    seen = np.searchsorted(recording.sentence, sentence, side="right")
    in_state = urns.History(recording, target.ages).predict(words, sentence, seen, general, target.genres)
    return np.einsum("tga,tga->t", states[sentence], in_state)


def summed(second: Lattice, genre: Float[np.ndarray, "sentence genre"]) -> Summed:
    found = lattice.posterior(second)
    sentences, _, ages = second.said.shape
    uncut = lattice.log_weight(second, lattice.path_of(np.arange(sentences) == 0, ages))
    return Summed(found, genre, float(np.exp(min(uncut - found.log_evidence, 0))))
