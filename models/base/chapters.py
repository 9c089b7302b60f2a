"""How `Chapters` and `Show` are joined to their engine. Their settings and programs are in their own files."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar, NoReturn

from stickzoo.data import Grouped, InputError, Transcripts, has_frequencies
from stickzoo.inference import Mesh
from stickzoo.inference.engines.chapters import fit as engine

from ..priors import chapters as defaults
from ..priors.constraints import Constraints
from ..priors.defaults import DEFAULTS, Defaults
from ..priors.resolved import Resolved
from ..problems.chapters import ChapterProblem, units_of_a_show
from ..problems.devices import check_alike
from ..problems.running import refusals
from ..programs.chapters import GivenChapters
from ..results.chapters.posterior import ChapterPosterior
from .model import Model


@dataclass(frozen=True, eq=False, repr=False)
class ChapterModel(Model):
    _DOS = "C-G;G-P-S;N"
    _ENGINE: ClassVar[Any] = engine
    _GIVEN = GivenChapters
    _POSTERIOR = ChapterPosterior

    def __post_init__(self) -> None:
        settings = vars(self)
        settings.update({name: x for name, x in vars(Constraints.among(settings)).items() if name in settings})
        settings["genres"] = defaults.checked_genres(settings["genres"])
        settings["cues"] = defaults.checked_weights("cues", settings["cues"], defaults.CUES)
        if self._is_taught:
            settings["spans"] = defaults.checked_weights("spans", settings["spans"], defaults.SPANS)
            if settings["phrases"] is not None:
                settings["phrases"] = defaults.checked_weight("phrases", settings["phrases"])

    def kernel(self, data: Any, *, seed: int = 0) -> NoReturn:
        """Raise `InputError` for any `data` and `seed`: every segmentation is summed out, so there is no sampler."""
        raise InputError(f"{self._name} sums over every segmentation, so it has no sweep; use fit")

    @property
    def _is_taught(self) -> bool:
        return "spans" in vars(self)

    @property
    def _methods(self) -> tuple[str, ...]:
        return ("map",)

    def _read(self, data: Any) -> Grouped:
        return Transcripts.of(data).data

    def _in_common(self, mesh: Mesh, data: Grouped) -> Grouped:
        """No weight goes by a word's number, so each process keeps its own vocabulary."""
        check_alike(mesh, "language", data.language)
        if not all(mesh.gathered(has_frequencies(data._lexicon))):
            raise InputError(
                "there is no list of word frequencies for this text's language, so they are counted in all the "
                "transcripts; give those to one process, with devices=jax.local_devices()"
            )
        return data

    def _common_to_processes(self) -> object:
        """Each has the known stories and boundaries of its own transcripts."""
        return self if self._is_taught else self.replace(stories=None, boundaries=None)

    def _resolve(self, data: Grouped | None, _: Defaults = DEFAULTS) -> Resolved:
        settings = vars(self)
        untaught, taught = ({name: defaults.normal(x[0], x[i]) for name, x in defaults.CUES.items()} for i in (1, 2))
        priors: dict[str, Any] = {
            "cues": (taught if self._is_taught else untaught) | (settings["cues"] or {}),
            "genres": {name: defaults.GENRES[name]._asdict() for name in settings["genres"] or defaults.GENRES},
            "switching": defaults.SWITCHING,
        }
        units: dict[str, Any] = {}
        if self._is_taught:
            priors["untaught_cues"] = untaught
            priors["spans"] = {name: defaults.normal(*x) for name, x in defaults.SPANS.items()} | (
                settings["spans"] or {}
            )
            priors["phrases"] = (
                defaults.normal(*defaults.PHRASES) if settings["phrases"] is None else settings["phrases"]
            )
        if self._is_taught and data is not None:
            units = units_of_a_show(Transcripts(data), defaults.FEWEST_USES, Mesh())
        return Resolved({"ages": defaults.AGES}, priors, units)

    def _problem(self, data: Grouped, resolved: Resolved | None = None) -> ChapterProblem:
        return ChapterProblem(resolved or self._resolve(data), data, Constraints.among(vars(self)))

    def _problem_on(self, mesh: Mesh, data: Grouped) -> ChapterProblem:
        if not mesh.spans_processes:
            return self._problem(data)
        units = units_of_a_show(Transcripts(data), defaults.FEWEST_USES, mesh) if self._is_taught else {}
        problem = self._problem(data, replace(self._resolve(None), units=units))
        with refusals(), mesh.together():
            _ = problem.target  # one process's limits may not suit its transcripts
        return problem

    def _check(self, problem: ChapterProblem) -> list[str]:
        found = []
        if problem.data._vectors is not None:
            found.append(f"{self._name} reads words and cues, and ignores sentence vectors; the news model uses them")
        if not self._is_taught and not has_frequencies(problem.data._lexicon):
            found.append("there is no list of word frequencies for this text's language; the news model needs none")
        if self._is_taught:
            starts = problem.known_starts
            if not any(known[1:].any() for known in starts):
                raise InputError("every transcript is one story, so there are no boundaries to learn from")
            if all(known.all() for known in starts):
                raise InputError(
                    "every row is a story of its own; give a row for each sentence, with its story beside it"
                )
        return found

    def _settings(self, resolved: Resolved) -> dict[str, Any]:
        filled = {name: resolved.priors[name] for name in ("cues", "spans", "phrases") if name in resolved.priors}
        return self._given() | filled
