"""What the programs of `Chapters` and `Show` are written with. Only a show's features come from their engine."""

from collections.abc import Mapping
from dataclasses import dataclass

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int

from stickzoo.inference import LOG_ZERO, Prior
from stickzoo.inference.engines.chapters import Genre, Recording, Target, taught, untaught

from ..distributions.simplexes import hyperparameter
from ..problems.chapters import ChapterProblem


@dataclass(frozen=True, eq=False)
class GivenChapters:
    problem: ChapterProblem
    observed: bool

    @property
    def target(self) -> Target:
        return self.problem.target.untaught if self.problem.is_taught else self.problem.target

    @property
    def genres(self) -> Genre:
        """With an array over the genres in each field."""
        return Genre(*jnp.array(self.target.genres, float).T)

    def genres_at(self, genre: Int[Array, "..."]) -> Genre:
        return jax.tree.map(lambda column: column[genre], self.genres)

    def weights(self, priors: Mapping[str, Prior], *shape: int) -> Float[Array, "... weight"]:
        return jnp.stack([hyperparameter(name, prior, shape) for name, prior in priors.items()], -1)

    def episodes(self) -> list[taught.Episode]:
        """A show's features. They are data to its program."""
        with jax.ensure_compile_time_eval():
            past = (untaught.evidence_of(self.target, recording) for recording in self.target.recordings)
            return list(taught.episodes_of(self.problem.target, taught.usual_genres(past)))

    def language(self, number: int) -> Float[Array, " word+1"]:
        """The last entry is for all the words that the data lacks."""
        general = self.problem.general(self.problem.text, self.problem.text.speeches[number])
        return jnp.append(general, max(1 - general.sum(), 0))

    def genre_chances(self, recording: Recording) -> tuple[Float[Array, " genre"], Float[Array, "genre genre"]]:
        """The logs of the first story's, and of each next story's given the last."""
        shares = np.array(
            [genre.share * (not (genre.is_written and recording.is_spoken)) for genre in self.target.genres]
        )
        shares = shares if shares.any() else np.array([genre.share for genre in self.target.genres])
        first = shares / shares.sum()
        switch = self.target.switching * first + (1 - self.target.switching) * np.eye(len(first))
        return jnp.maximum(jnp.log(first), LOG_ZERO), jnp.maximum(jnp.log(switch), LOG_ZERO)

    def ages(self, recording: Recording) -> np.ndarray:
        """First sentence x later sentence: the age of the story then, up to the last that counts."""
        sentence = np.arange(len(recording.size))
        return np.clip(sentence - sentence[:, None], 0, self.target.ages - 1)

    def log_lengths(self, recording: Recording) -> Float[Array, "first last genre"]:
        """The log-logistic density of a story's words. Past the last age, the words remembered set the hazard."""
        age = self.ages(recording)
        edges = np.append(0, np.cumsum(recording.size))
        after = np.arange(1, len(edges))
        words = (edges[after] - edges[after - 1 - age])[..., None]
        stories = recording.limits.stories
        usual = self.genres.median_length * max(recording.voices / 2, 1) ** self.genres.is_conversation
        median = usual if stories is None else edges[-1] / stories
        shape = self.genres.length_shape
        survival = 1 / (1 + (words / median) ** shape)
        hazard = shape / words * (1 - survival)
        tail = jnp.cumsum((age == self.target.ages - 1)[..., None] * hazard * recording.size[:, None], 1)
        density = shape / median * (words / median) ** (shape - 1) * survival**2
        return jnp.log(density * recording.size.mean()) - tail
