"""Which files hold chapters, and which transcript each belongs to."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import regex

from .chapter_files import (
    Chapter,
    are_side_by_side,
    holds_chapters,
    is_named_as_chapters,
    read_chapters,
    recording_of,
    stems_of,
)
from .errors import notify

_UNFIT_FOR_NAME = regex.compile(r'[\x00-\x1f<>:"/\\|?*]|^\.')


def chapter_files(sources: Sequence[Path], encoding: str) -> list[Path]:
    """Those among the `sources`, in their folders, and beside the transcripts that they name."""
    candidates = []
    for source in sources:
        if source.is_dir():
            candidates += sorted(path for path in source.rglob("*") if not path.name.startswith("."))
        elif source.is_file():
            candidates += [source, *sorted(path for path in source.parent.iterdir() if are_side_by_side(source, path))]
    return [path for path in dict.fromkeys(candidates) if path.is_file() and holds_chapters(path, encoding)]


def notice_sparse_transcripts(files: Sequence[Path], transcripts: Sequence[Path]) -> None:
    """Sparse captions look like chapters. Name any that are all that stands beside a file named as chapters."""
    named = [path for path in files if is_named_as_chapters(path)]
    alone = [path for path in named if not any(are_side_by_side(transcript, path) for transcript in transcripts)]
    for path in files:
        if path not in named and any(are_side_by_side(path, chapters) for chapters in alone):
            notify(
                f"{path} has too few words a minute for speech, so it is taken for chapters; "
                "if it is a transcript, rename it to end in .srt"
            )


def without_chapters(paths: Sequence[Path], encoding: str) -> list[Path]:
    """Files of chapters beside their transcripts are no transcripts themselves."""
    dropped = {path for kin in namesakes(paths) for path in _chapters_among(kin, encoding)}
    return [path for path in paths if path not in dropped]


def namesakes(paths: Sequence[Path]) -> list[list[Path]]:
    """The sets of files that may belong to one recording: those of a folder whose names agree up to a full stop."""
    found = dict[tuple[str, str], list[Path]]()
    for path in paths:
        found.setdefault((str(path.parent), recording_of(path).partition(".")[0]), []).append(path)
    return [kin for kin in found.values() if len(kin) > 1]


def _chapters_among(kin: Sequence[Path], encoding: str) -> set[Path]:
    chapters = {path for path in kin if holds_chapters(path, encoding)}
    transcripts = [path for path in kin if path not in chapters]
    dropped = set()
    for path in sorted(chapters):
        sizes = [other.stat().st_size for other in transcripts if other.is_file() and are_side_by_side(other, path)]
        if sizes and is_named_as_chapters(path):
            dropped.add(path)
        elif sizes and 2 * path.stat().st_size < min(sizes):  # else it is the same sparse speech in another format
            notify(f"{path} is taken for its recording's chapters, and not read as speech")
            dropped.add(path)
    return dropped


def file_stems(transcripts: Sequence[Any], is_taken: Callable[[str], bool] = lambda _: False) -> list[str]:
    """Names that any system takes for files. They differ in more than letter case, also from any that `is_taken`."""
    stems = []
    taken = set[str]()
    for transcript in transcripts:
        stem = plain = _UNFIT_FOR_NAME.sub("_", str(transcript))[:60]
        repeat = 1
        while stem.casefold() in taken or is_taken(stem):
            repeat += 1
            stem = f"{plain}-{repeat}"
        stems.append(stem)
        taken.add(stem.casefold())
    return stems


def paired(
    files: Sequence[Path], homes: Mapping[Any, Path | None], named: Sequence[Path], encoding: str
) -> dict[Any, list[Chapter]]:
    """Each transcript's chapters: those beside its own file, in `homes`, or else those that go by its name.

    If the user has `named` one file for one transcript, they go together whatever they are called.
    """
    beside = {name: [path for path in files if home and are_side_by_side(home, path)] for name, home in homes.items()}
    free = [path for path in files if not any(path in own for own in beside.values())]
    found = {}
    for name, written in zip(homes, file_stems(list(homes)), strict=True):
        stems = written.casefold(), *stems_of(str(name))
        own = beside[name] or [path for path in free if recording_of(path) in stems]
        if not own and len(files) == len(homes) == 1 and files[0] in named:
            own = list(files)
        if own:
            found[name] = _best(own, encoding)
    return found


def _best(files: Sequence[Path], encoding: str) -> list[Chapter]:
    """A name with `.chapters` is surest. A list has whole seconds and may join short chapters, so it comes last."""
    best, *others = sorted(files, key=lambda path: (not is_named_as_chapters(path), path.suffix.lower() == ".txt"))
    if others:
        notify(f"{best} stands for its recording's chapters, and {others[0].name} is passed over")
    return read_chapters(best, encoding)
