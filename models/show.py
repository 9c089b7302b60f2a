"""The model that learns a show's habits from its own chapters."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

import jax.numpy as jnp
import numpy as np
import numpyro

from stickzoo.data import Grouped, as_chaptered
from stickzoo.inference import Prior
from stickzoo.inference.engines.chapters import taught

from .base.chapters import ChapterModel
from .distributions.segmentations import Segmentations
from .distributions.simplexes import hyperparameter
from .programs.chapters import GivenChapters


@dataclass(frozen=True, eq=False, repr=False)
class Show(ChapterModel):
    """Learn how a show divides into stories from transcripts whose stories are known, to segment its new ones.

    The model learns how long and how cohesive the show's stories are, and which cues and phrases mark their boundaries.
    It is a conditional semi-Markov model (Sarawagi and Cohen, 2004), with the weights at their posterior mode. See
    docs/models/show.md. The probability of a segmentation is::

        P(stories | transcript) is proportional to the product over stories of
            exp(span weights . its cohesion and length
                + cue and phrase weights . its first sentence)

    The default priors are centred on `Chapters`, so a small amount of training data changes the result only a little.

    Give a weight a number to fix it, or a NumPyro distribution to learn it under that prior. `fit(data)` takes the same
    data as `stickzoo.teach`, and returns a `Fit`, whose `segments(new)` segments new transcripts.

    Args:
        spans: Priors on the weights of a story's cohesion and length, by name. By default they are normal.
        cues: Priors on the weights of some cues, by name. By default they are normal, around those of `Chapters`.
        phrases: The prior on the weight of each word or pair of words near a boundary. By default Normal(0, 0.45).
        genres: As for `Chapters`.

    Example:
        >>> import numpyro.distributions as dist
        >>> import stickzoo as sz
        >>> past = sz.Chapters().fit(sz.example()).labels()
        >>> show = sz.Show(phrases=dist.StudentT(4, 0, 0.2)).fit(past)
        >>> show.segments(sz.example())["transcript"].nunique()
        5
    """

    _: KW_ONLY
    spans: Mapping[str, Prior] | None = None
    cues: Mapping[str, Prior] | None = None
    phrases: Prior | None = None
    genres: Sequence[str] | None = None

    def _read(self, data: Any) -> Grouped:
        return as_chaptered(data, "en")

    def _program(self, given: GivenChapters) -> None:
        priors = given.problem.resolved.priors
        lessons = given.problem.target
        of_said, of_ends = (
            given.weights({x: priors["spans"][x] for x in names}) for names in (taught.SAID, taught.ENDS)
        )
        of_phrases = hyperparameter("phrases", priors["phrases"], (lessons.phrases[0].shape[1],))
        of_openings = jnp.append(given.weights(priors["cues"]), of_phrases)

        for number, episode in enumerate(given.episodes()):
            # The features are by sentence and age. A story adds up those of its sentences, and has those of its end.
            age = given.ages(given.target.recordings[number])
            sentence = np.arange(len(age))
            said = (episode.offset + jnp.tensordot(of_said, episode.said, 1))[sentence, age]
            ends = (episode.untaught.ends + jnp.tensordot(of_ends, episode.ends, 1))[sentence, age]
            opening = episode.openings.toarray() @ of_openings
            log_story = opening[:, None] + jnp.cumsum(jnp.triu(said), 1) + ends
            stories = Segmentations(log_story[..., None], jnp.zeros(1), jnp.zeros((1, 1)))
            numpyro.sample(
                f"opens_{number}", stories, obs=lessons.starts[number].astype(int) if given.observed else None
            )
