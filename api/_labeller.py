"""A saved fit and the user's limits, applied to a few transcripts at a time."""

import hashlib
from dataclasses import dataclass, replace
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any

import jax
import pandas as pd

from stickzoo.data import ChapterFolder, Grouped, digest_of, names_chapters, names_column, notify
from stickzoo.inference import make_room
from stickzoo.models import Constraints, Fit, labelled

from ._options import boundaries_in, columns_named, number_or_text, stories_in
from ._output import label_rows, sentence_rows


@dataclass(frozen=True, eq=False)
class Labeller:
    fit: Fit
    lengths: Constraints
    stories: str | None  # this and the next as they were typed
    boundaries: str | None
    encoding: str
    device: str | None

    def __post_init__(self) -> None:
        """A mistake in the options is the run's, and would otherwise be reported for every transcript."""
        count = None if self.stories is None else number_or_text(self.stories)
        are_places = self._folder is None and not columns_named(None, self.boundaries)
        places = boundaries_in(None, self.boundaries, self.encoding) if are_places else None
        replace(self.lengths, stories={} if isinstance(count, str) else count, boundaries=places)

    @property
    def columns(self) -> list[str]:
        """Those that the options read from tables."""
        return columns_named(self.stories, self.boundaries)

    @property
    def last_topic(self) -> int | None:
        """Where stories recur: each call of `labels` numbers those that are new to the fit from after this."""
        posterior: Any = self.fit._posterior
        return posterior.last_label if getattr(posterior, "recurring", False) else None

    def settings(self) -> dict[str, Any]:
        """All that the labels depend on beside the fit and the transcripts, under the names that the user knows."""
        typed = vars(self.lengths) | {"stories": self.stories, "boundaries": self.boundaries, "encoding": self.encoding}
        if self._folder is not None:
            listing = repr([(path.name, digest_of(path)) for path in self._folder.files])
            typed["boundaries"] = hashlib.sha256(listing.encode()).hexdigest()
        options = {f"--{name.replace('_', '-')}": x for name, x in typed.items()}
        return options | {"--device": jax.default_backend(), "release of stickzoo": version("stickzoo")}

    def check_all(self, sentences: pd.DataFrame) -> None:
        """Given every transcript: known boundaries that none of them has are a mistake."""
        if self.boundaries is not None and not self._has_boundaries(sentences):
            boundaries_in(sentences, self.boundaries, self.encoding)

    def labels(self, sentences: pd.DataFrame, with_stories: bool) -> tuple[pd.DataFrame, pd.DataFrame | None]:
        """A row of output for each of the `sentences`, and the stories if they are wanted."""
        make_room()
        new = Grouped.from_frame(sentences, ["transcript"], language=self.fit.data._lexicon or "none")
        if not self.fit._cuts_transcripts:
            return label_rows(self.fit.labels(new)), None
        if self.fit.data._embedder:
            new = new.with_vectors(self.fit.data._embedder, device=self.device)
        limits = replace(self.lengths, stories=stories_in(sentences, self.stories), boundaries=self._known(sentences))
        if not with_stories:
            return sentence_rows(self.fit._posterior.sentences(new, limits)), None  # type: ignore[attr-defined]
        found = labelled(self.fit, new, limits)
        return sentence_rows(found.sentences), found.stories

    @cached_property
    def _folder(self) -> ChapterFolder | None:
        is_folder = self.boundaries is not None and names_chapters(self.boundaries)
        return ChapterFolder(Path(str(self.boundaries)), self.encoding) if is_folder else None

    def _has_boundaries(self, sentences: pd.DataFrame) -> bool:
        if self._folder is not None:
            return bool(self._folder.files_for(sentences["transcript"].unique()))
        is_column = self.boundaries is not None and names_column(self.boundaries)
        return not is_column or bool((sentences[self.boundaries] != "").any())

    def _known(self, sentences: pd.DataFrame) -> Any:
        if self._folder is not None:
            return self._folder.boundaries(sentences)
        if self._has_boundaries(sentences):
            return boundaries_in(sentences, self.boundaries, self.encoding)
        notify(f"column {self.boundaries!r} is empty for some transcripts, such as {sentences['transcript'].iloc[0]!r}")
        return {}
