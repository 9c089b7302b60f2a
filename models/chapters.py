"""The model for one recording."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass

import jax.numpy as jnp
import numpyro
from jax.nn import logsumexp

from stickzoo.inference import Prior

from .base.chapters import ChapterModel
from .distributions.segmentations import FadingUrns, Segmentations, stories_of
from .priors.constraints import Length, Places
from .priors.counts import Counts
from .programs.chapters import GivenChapters


@dataclass(frozen=True, eq=False, repr=False)
class Chapters(ChapterModel):
    """Cut each transcript into stories, from its words and from its speaker turns, pauses and paragraphs.

    This is the default model of `segment`. It needs only one transcript, because it compares the words with their usual
    frequencies in the language. A cue is a sign that a sentence opens a story, such as a change of speaker. See
    docs/models/chapters.md. The generative story is::

        P(stories) is proportional to the product over stories of
            LogLogistic(its number of words)
            x exp(cue weights . the cues of its first sentence)
        a token copies an earlier token of its story, favouring recent ones,
            or copies an earlier token of its transcript,
            or else is drawn from the language's word frequencies

    Each story has a genre, such as talk or headlines, which sets its usual length and how much it repeats its words.
    Genres and boundaries are summed out exactly, and each transcript's cue weights are set to their posterior mode. In
    talk and prose the vocabulary also drifts within a story, so there the words' log likelihood counts for about a
    third when boundaries are placed.

    A length is a number of sentences, or a time such as "5min". `fit(data)` returns a `Fit`.

    Args:
        stories: The number of stories, if it is known: one number for all transcripts, a list with one for each, or a
            dict by transcript.
        story_length: The average length of a story to aim for.
        min_length, max_length: Limits on the length of every story. By default there are none.
        at_turns: Cut only where the speaker changes.
        boundaries: Known boundaries to keep, as sentence numbers from 0 or as times such as "12:30", or a dict of those
            by transcript.
        genres: The genres to allow, among "talk", "prose", "headlines", "briefs", "items", "reports" and "lists". By
            default all are allowed.
        cues: Priors on the weights of some cues, by name. A number fixes a weight, and a NumPyro distribution learns
            it.

    Example:
        >>> import stickzoo as sz
        >>> fit = sz.Chapters(min_length=3, cues={"paragraph": 0}).fit(sz.example())
        >>> int(fit.segments()["sentences"].min()) >= 3
        True
    """

    _: KW_ONLY
    stories: Counts | None = None
    story_length: Length | None = None
    min_length: Length | None = None
    max_length: Length | None = None
    at_turns: bool = False
    boundaries: Places | None = None
    genres: Sequence[str] | None = None
    cues: Mapping[str, Prior] | None = None

    def _program(self, given: GivenChapters) -> None:
        weights = given.weights(given.problem.resolved.priors["cues"], len(given.target.recordings))
        for number, recording in enumerate(given.target.recordings):
            # Cues say where stories open. Their weights average 1, so the lengths say how often.
            scores = recording.cues[1:] @ weights[number]
            opening = jnp.append(0, scores - logsumexp(scores) + jnp.log(max(len(scores), 1)))
            log_story = given.log_lengths(recording) + opening[:, None, None]
            opens = numpyro.sample(f"opens_{number}", Segmentations(log_story, *given.genre_chances(recording)))

            # A token copies from its story, or from its transcript's subject: all earlier tokens, and the language.
            first, genre = (x[recording.sentence] for x in stories_of(jnp.asarray(opens)))
            own = given.genres_at(genre[:, None])
            ago = jnp.abs(recording.sentence[:, None] - recording.sentence)
            is_remembered = (recording.sentence >= first[:, None]) & (ago < given.target.ages)
            from_story = jnp.where(is_remembered, (1 + ago) ** -own.fading, 0)
            from_subject = own.story_concentration / (own.language_concentration + jnp.arange(len(ago))[:, None])
            from_language = (from_subject * own.language_concentration)[:, 0]
            words = FadingUrns(from_story + from_subject, from_language, given.language(number))
            numpyro.sample(f"words_{number}", words, obs=recording.words if given.observed else None)
