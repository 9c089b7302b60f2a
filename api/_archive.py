"""Label any number of transcripts in batches, so that memory is bounded and a kill or a bad file loses little."""

import re
import shutil
import sys
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

import pandas as pd

from stickzoo.data import SUBJECT, Collection, Entry, InputError, digest_of, joined, names_chapters, notify, redrafting
from stickzoo.inference import Report, progress_bar
from stickzoo.models import Fit

from ._chapters import NEED_TIMES, Destination, notice_untimed
from ._labeller import Labeller
from ._ledger import Ledger, Transcript, opened
from ._output import deliver_chunks
from ._terminal import printable, show_stories

_BATCH = 4000  # sentences: enough to spread the cost of a call, and at most a few seconds' work to lose
_ALIKE = 3  # notices of one kind
_LISTED = 100  # transcripts on the terminal, where the results go to files


def can_stream(fit: Fit, out: Path | None, chapters: Destination | None, boundaries: str | None) -> bool:
    """A page is made from all the results at once, and a lone file of chapters is about one recording."""
    is_page = out is not None and out.suffix.lower() == ".html"
    reads_one = names_chapters(boundaries) and not Path(str(boundaries)).is_dir()
    writes_one = chapters is not None and not chapters.is_folder
    return not (is_page or reads_one or writes_one) and fit._labels_transcripts_apart


def label_archive(
    fit_file: Path, labeller: Labeller, files: Sequence[Path], out: Path | None, chapters: Destination | None
) -> int:
    """Gives the number of files and transcripts that were left out."""
    collection = Collection(files, labeller.fit.data.language or "none", labeller.encoding, labeller.columns)
    folder = chapters and [str(chapters.path.resolve()), chapters.ending]
    settings = {"fit": digest_of(fit_file), **labeller.settings(), "--chapters": folder}
    with _progress_file(out, chapters) as path, opened(path, settings) as ledger:
        run = _Run(labeller, ledger, out, chapters)
        try:
            run.label(collection, path)
            run.deliver(path)
        except KeyboardInterrupt:
            if path is not None:
                notify("interrupted; the same command goes on from here")
            raise
    return run.faults


class _Run:
    def __init__(self, labeller: Labeller, ledger: Ledger, out: Path | None, chapters: Destination | None) -> None:
        self._labeller = labeller
        self._ledger = ledger
        self._out = out
        self._chapters = chapters
        self._cuts = labeller.fit._cuts_transcripts
        self._lists_all = self._cuts and out is None and chapters is None
        self._to_list = 0
        self.faults = 0

    def label(self, collection: Collection, path: Path | None) -> None:
        """Bring the ledger up to date with the files."""
        ledger = self._ledger
        with progress_bar(not self._lists_all) as report:
            entries = collection.entries(ledger.recall)
            numbers = self._resume(entries, path)
            is_first = not ledger.count()
            notices = Counter[str]()
            for batch, is_last in _batches(self._unlabelled(collection, entries, numbers, report)):
                is_all = is_first and is_last
                with _fewer_notices(notices, None if is_all else batch):
                    self._check(joined([each.sentences for each in batch]), is_all)
                    self._label(batch)
                ledger.note("is_delivered", False)
                ledger.commit()
                is_first = False
            ledger.commit()

    def deliver(self, path: Path | None) -> None:
        ledger = self._ledger
        if not (labelled := ledger.count()):
            raise InputError("no transcript could be labelled, so nothing was written")
        if self._chapters is not None and not ledger.count("stem"):
            self._close(is_spent=True)
            raise InputError(NEED_TIMES)
        if self._out is not None and self.faults and not ledger.fact("has_kept_earlier"):
            _keep_earlier(self._out)
            ledger.note("has_kept_earlier", True)
            ledger.commit()
        if self._keeps_rows:
            deliver_chunks(ledger.rows(), ledger.is_ascii(), self._out)
        self._close(is_spent=not self.faults)
        if listed := ledger.count("stories"):
            show_stories(ledger.stories())
        if 0 < listed < labelled:
            notify(f"{labelled:,} transcripts are labelled, and the first {listed} are listed")
        if self.faults:
            advice = f"; mend them, and the same command labels only those, since {path} keeps the rest" * bool(path)
            _complain(f"{self.faults:,} file(s) or transcript(s) were left out, and {labelled:,} labelled{advice}")

    @property
    def _keeps_rows(self) -> bool:
        return self._out is not None or not self._cuts

    def _close(self, is_spent: bool) -> None:
        self._ledger.note("is_delivered", True)
        self._ledger.note("is_spent", is_spent)
        self._ledger.commit()

    def _resume(self, entries: Sequence[Entry], path: Path | None) -> list[int]:
        """Keep the results that still hold. Gives the files' numbers in the ledger."""
        ledger = self._ledger
        numbers, stale = ledger.enter(entries)
        if stale:
            self._check_meant(entries, path)
            notify(f"{stale:,} file(s) have changed, gone or been renamed, so their earlier results are dropped")
        if (chapters := self._chapters) is not None:
            ledger.reopen_unless(lambda stem: chapters.file(stem).exists())
        if done := ledger.count():
            notify(f"going on from {path}, which has {done:,} transcript(s) labelled")
        self._to_list = _LISTED - ledger.count("stories") if self._cuts and not self._lists_all else 0
        return numbers

    def _check_meant(self, entries: Sequence[Entry], path: Path | None) -> None:
        """Before results are dropped: a slip in typing, or a disk that is not there, must not cost hours of work."""
        if absent := [entry.path for entry in entries if not entry.path.exists()]:
            raise InputError(f"{absent[0]}: there is no such file or folder")
        if not self._ledger.count() and not self._ledger.fact("is_delivered"):
            raise InputError(
                f"{path} holds an unfinished run of other files, or of these before they changed; "
                "name those to go on, or delete it to start again"
            )

    def _unlabelled(
        self, collection: Collection, entries: Sequence[Entry], numbers: Sequence[int], report: Report
    ) -> Iterator[Transcript]:
        """A file is marked as done once all its transcripts are in batches. That lasts when the last of those does."""
        ledger = self._ledger
        for done, (entry, file) in enumerate(zip(entries, numbers, strict=True)):
            if ledger.is_done(file):
                continue
            is_whole = True
            try:
                _check_name(entry)
                transcripts = collection.transcripts(entry, partial(ledger.holds, file))
                for number, (name, sentences) in enumerate(transcripts, 1):
                    report("Labelling" + f" transcript {number:,} of a table" * (number > 1), done, len(entries))
                    if (holder := ledger.claim(file, name)) is None:
                        yield Transcript(file, entry.path, name, sentences)
                    else:
                        is_whole = False
                        self._report(f"{entry.path}: transcript {name!r} is also in {holder}; rename one")
            except InputError as error:
                is_whole = False
                self._report(str(error))
            if is_whole:
                ledger.finish(file)

    def _check(self, sentences: pd.DataFrame, is_all: bool) -> None:
        if is_all:
            self._labeller.check_all(sentences)
        if self._chapters is not None:
            (self._chapters.check if is_all else notice_untimed)(sentences)

    def _label(self, batch: list[Transcript]) -> None:
        with_stories = self._lists_all or self._to_list > 0 or self._chapters is not None
        try:
            rows, stories = self._labeller.labels(joined([each.sentences for each in batch]), with_stories)
        except (ValueError, ArithmeticError, LookupError) as error:
            if len(batch) > 1:  # to find which are at fault
                for transcript in batch:
                    self._label([transcript])
            else:
                cause = error if isinstance(error, InputError) else f"{batch[0].name!r} fails with {error!r}"
                self._report(f"{batch[0].path}: {cause}")
            return
        self._number_topics(rows, stories)
        stems = {}
        if self._chapters is not None:
            stems = self._chapters.write(rows, stories, self._ledger.has_stem)
        if self._lists_all:
            show_stories(stories)
        self._record(batch, rows, stories, stems)

    def _number_topics(self, rows: pd.DataFrame, stories: pd.DataFrame | None) -> None:
        """Stories that are new to the fit take the numbers after those of earlier batches."""
        if (known := self._labeller.last_topic) is None:
            return
        earlier = self._ledger.fact("new_topics") or 0
        self._ledger.note("new_topics", earlier + max(int(rows["topic"].max()) - known, 0))
        for table in (rows, stories):
            if table is not None:
                table["topic"] += earlier * (table["topic"] > known)

    def _record(
        self, batch: list[Transcript], rows: pd.DataFrame, stories: pd.DataFrame | None, stems: dict[str, str]
    ) -> None:
        first = 0
        for transcript in batch:
            own = rows.iloc[first : first + len(transcript.sentences) * self._keeps_rows]
            first += len(transcript.sentences)
            borrowed = [name for name in ("start", "end", "speaker") if name not in transcript.sentences]
            listed = None
            if stories is not None and self._to_list > 0:
                listed = stories[stories["transcript"] == transcript.name]
                self._to_list -= 1
            self._ledger.add(
                transcript, own.drop(columns=borrowed, errors="ignore"), listed, stems.get(transcript.name)
            )

    def _report(self, fault: str) -> None:
        self.faults += 1
        _complain(fault)


def _batches(transcripts: Iterable[Transcript]) -> Iterator[tuple[list[Transcript], bool]]:
    """Each with whether it is the last. They hang on nothing before their start, so a second run makes the same."""
    batch: list[Transcript] = []
    size = 0
    for transcript in transcripts:
        if size >= _BATCH:
            yield batch, False
            batch = []
            size = 0
        batch.append(transcript)
        size += len(transcript.sentences)
    if batch:
        yield batch, True


def _check_name(entry: Entry) -> None:
    if entry.name.encode(errors="replace").decode() != entry.name:
        raise InputError(f"{entry.path}: its name is not UTF-8; rename it")


def _keep_earlier(out: Path) -> None:
    """A result with gaps must not destroy one that may be whole."""
    if out.exists():
        names = (out.with_name(f"{out.name}.earlier-{number}") for number in count(1))
        with redrafting(earlier := next(name for name in names if not name.exists())) as draft:
            shutil.copyfile(out, draft)
        notify(f"the earlier {out} is kept as {earlier}")


def _complain(message: str) -> None:
    print(f"error: {printable(message)}", file=sys.stderr)


@contextmanager
def _progress_file(out: Path | None, chapters: Destination | None) -> Iterator[Path | None]:
    """It lies beside the table, or else among the chapters. Results on the terminal alone have none."""
    if out is not None or chapters is None:
        yield out and out.with_name(f"{out.name}.progress")
        return
    is_new = not chapters.path.exists()
    chapters.path.mkdir(exist_ok=True)
    try:
        yield chapters.path / "chapters.progress"
    finally:
        if is_new:
            with suppress(OSError):  # unless it is empty
                chapters.path.rmdir()


@contextmanager
def _fewer_notices(seen: Counter[str], batch: Sequence[Transcript] | None) -> Iterator[None]:
    """Thousands of batches may have much the same to say. Unless a `batch` is all there is, its notices name it."""
    show = warnings.showwarning

    def show_some(message: Warning | str, *details: Any, **more: Any) -> None:
        if batch is not None and not SUBJECT.get():
            seen[kind := re.sub(r"[\d,]+|such as .*", "", str(message))] += 1
            if seen[kind] > _ALIKE:
                return
            message = f"in {batch[0].name} to {batch[-1].name}: {message}"
            message += "; further such notes are not shown" * (seen[kind] == _ALIKE)
        show(message, *details, **more)

    with warnings.catch_warnings():
        warnings.showwarning = show_some
        yield
