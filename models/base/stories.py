"""How the news model is joined to the engine of stories. Its settings and its program are in `models/news.py`."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from stickzoo.data import Grouped, InputError, Texts, Transcripts, notify
from stickzoo.inference import Mesh
from stickzoo.inference.engines.stories import Target
from stickzoo.inference.engines.stories import fit as engine

from ..priors.checks import whole
from ..priors.counts import known_counts
from ..priors.defaults import DEFAULTS, Defaults
from ..priors.resolved import Resolved
from ..priors.seeds import resolved_seeds, unused_seeds
from ..priors.weights import DP
from ..problems.devices import check_seeds
from ..problems.signals import resolved_signals
from ..problems.stories import StoryProblem, first_max_length
from ..programs import tracing
from ..programs.stories import GivenStories
from ..results.simulation import Simulation
from ..results.stories.posterior import StoryPosterior
from . import story_settings
from .kernel import Sweep
from .model import Model


@dataclass(frozen=True, eq=False, repr=False)
class StoryModel(Model):
    _ENGINE: ClassVar[Any] = engine
    _GIVEN = GivenStories
    _POSTERIOR = StoryPosterior

    def __post_init__(self) -> None:
        vars(self).update(story_settings.checked_settings(vars(self)))

    def simulate(
        self, *, transcripts: int = 10, sentences: int = 100, words: int = 10, vocabulary: int = 2000, seed: int = 0
    ) -> Simulation:
        """Draw transcripts from the prior.

        Args:
            transcripts, sentences, words: The numbers of transcripts, of sentences in each transcript, and of words in
                each sentence.
            vocabulary: The number of different words.
            seed: The same seed gives the same result on the same machine.

        Returns:
            A `Simulation`, with the `data`, its true `labels`, and the `parameters` that were drawn.
        """
        if vars(self)["stories"] is not None:
            raise InputError("a known number of stories is an observation; simulate from replace(stories=None)")
        blank = _blank(transcripts, sentences, words, vocabulary)
        transcript, sentence = np.indices((transcripts, sentences)).reshape(2, -1)
        sites = tracing.simulated(self, blank, seed)
        boundary = sites.pop("boundary") > 0
        category = sites.pop("category")
        label = np.cumsum(boundary) - 1
        if vars(self)["recurring"]:
            label = pd.factorize(category * sites["log_weights"].shape[1] + sites.pop("story"))[0]
        labels = {
            "transcript": transcript,
            "sentence": sentence,
            "story": (np.cumsum(boundary.reshape(transcripts, -1), axis=1) - 1).ravel(),
            "category": np.array(self._names)[category],
            "label": label,
            "label_2": category,
        }
        return Simulation(dataclasses.replace(blank, values=sites.pop("words")), pd.DataFrame(labels), sites)

    def prior_check(
        self, data: Texts | None = None, *, transcripts: int = 10, sentences: int = 100, draws: int = 200, seed: int = 0
    ) -> pd.DataFrame:
        """Show what the prior implies for transcripts of some size, before any fit.

        Args:
            data: Transcripts whose sizes to use. Without them, `transcripts` and `sentences` give the sizes, as for
                `simulate`.
            draws: The number of draws from the prior.
            seed: The same seed gives the same result on the same machine.

        Returns:
            A table with a row for each draw. It has the number of stories, and their mean length.
        """
        if vars(self)["stories"] is not None:
            raise InputError("a known number of stories is an observation; check replace(stories=None)")
        text = Transcripts.of(_blank(transcripts, sentences, 1, 2) if data is None else data)
        stories = tracing.implied(self, text.data, lambda sites: (sites["boundary"] > 0).sum(), draws, seed)
        return pd.DataFrame({"stories": stories, "segment_length": len(text.transcript) / stories}).rename_axis("draw")

    def kernel(self, data: Any, *, seed: int = 0) -> Sweep:
        """Return the model's Gibbs sampler as a kernel for `numpyro.infer.MCMC`. See docs/numpyro.md.

        The kernel samples the latent sites of `program`. It is not available with `subtopics` or sentence vectors.

        Args:
            data: The data, as for `fit`. The kernel keeps it.
            seed: The seed of the warm-up that finds the state from which every MCMC chain starts.
        """
        if vars(self)["subtopics"] or (data := self._read(data))._vectors is not None:
            raise InputError("with sub-topics or vectors the sweep sums out some of the program's sites; use fit")
        return super().kernel(data, seed=seed)

    @property
    def _names(self) -> Sequence[int | str]:
        return story_settings.names(vars(self)["categories"])

    @property
    def _methods(self) -> tuple[str, ...]:
        return ("gibbs", "em") if vars(self)["components"] is None else ("em", "gibbs")

    def _read(self, data: Any) -> Grouped:
        return Transcripts.of(data).data

    def _adapted(self, data: Grouped, method: str, mesh: Mesh) -> Self:
        settings = vars(self)
        story_settings.check_method(settings, method, data._vectors is not None, bool(mesh.devices))
        if method == "em" and not settings["recurring"]:
            notify("method='em' is the paper's algorithm, in which stories recur, so this fit has recurring=True")
            return self.replace(recurring=True)
        if mesh.spans_processes:
            check_seeds(self)
            longest = mesh.largest([self._resolve(data).sizes["max_length"]])[0]
            return self.replace(subtopics=False, max_length=longest)
        return self.replace(subtopics=False) if mesh.devices else self

    def _sized(self, data: Grouped) -> Self:
        settings = vars(self)
        if settings["components"] is not None:
            raise InputError("fixed topics have no categories until they are fitted, so there is no program for them")
        room = settings["max_clusters"] or max(len(Transcripts(data).transcript) // (4 * len(self._names)), 8)
        sizes = {
            "max_length": self._resolve(data).sizes["max_length"],
            "max_clusters": room if settings["recurring"] else None,
        }
        return self.replace(subtopics=bool(settings["subtopics"]), **sizes)

    def _common_to_processes(self) -> object:
        """Each has the known numbers of stories of its own transcripts."""
        return self.replace(stories=None), vars(self)["stories"] is None

    def _resolve(self, data: Grouped | None, defaults: Defaults = DEFAULTS) -> Resolved:
        settings = vars(self)
        priors: dict[str, Any] = story_settings.priors(settings, defaults)
        sizes = {name: settings[name] for name in ("max_clusters", "max_length") if settings[name]}
        if data is None:
            return Resolved(sizes, priors)
        text = Transcripts(data)
        counts = known_counts(settings["stories"], text.names, text.lengths, "stories")
        longest = sizes.get("max_length") or first_max_length(
            text, len(self._names), counts, bool(settings["subtopics"])
        )
        if counts is not None and (short := counts * longest < text.lengths).any():
            raise InputError(f"max_length={longest} is too short for the stories of transcript {text.names[short][0]}")
        if seeds := settings["seeds"]:
            priors["seeds"] = resolved_seeds(
                seeds, settings["seed_strength"], data, list(map(str, self._names)), defaults
            )
        return Resolved(sizes | {"max_length": longest}, priors) | resolved_signals(
            text, bool(settings["subtopics"]), defaults
        )

    def _problem(self, data: Grouped, resolved: Resolved | None = None) -> StoryProblem:
        settings = vars(self)
        text = Transcripts(data)
        # Warm-up tells sub-topics by the stories' lengths, so those must be left to it.
        is_open = all(settings[name] is None for name in ("subtopics", "stickiness", "length_shape"))
        may_nest = is_open and len(self._names) == 1 and not settings["recurring"]
        return StoryProblem(
            resolved or self._resolve(data),
            data,
            self._names,
            known_counts(settings["stories"], text.names, text.lengths, "stories"),
            settings["components"],
            may_widen=settings["max_length"] is None,
            with_subtopics=partial(self._with_subtopics, data) if may_nest else None,
        )

    def _with_subtopics(self, data: Grouped) -> Target:
        return self.replace(subtopics=True)._problem(data).target

    def _check(self, problem: StoryProblem) -> list[str]:
        ignored = "the news model uses words, sentences and transcripts, and ignores the groups above those"
        return unused_seeds(vars(self)["seeds"], problem.data) + [ignored] * (problem.data.levels > 3)

    def _settings(self, resolved: Resolved) -> dict[str, Any]:
        settings = self._given()
        filled = {name: resolved.priors.get(name, given) for name, given in settings.items() if name != "seeds"}
        if settings["recurring"]:
            weights = settings["weights"] or DP()
            filled["weights"] = weights.replace(**{name: resolved.priors[name] for name in vars(weights)})
        return settings | filled


def _blank(transcripts: int, sentences: int, words: int, vocabulary: int) -> Grouped:
    shape = whole("transcripts", transcripts, 1), whole("sentences", sentences, 1), whole("words", words, 1)
    transcript, sentence, _ = np.indices(shape).reshape(3, -1)
    names = [f"w{i}" for i in range(whole("vocabulary", vocabulary, 1))]
    return Grouped.from_arrays(0 * sentence, {"transcript": transcript, "sentence": sentence}, vocabulary=names)
