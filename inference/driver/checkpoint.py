"""A run so far, in a file, so that the same call in another process goes on from there.

Several processes have a file each, and commit in two phases: each writes a pending file, and only when all have done
so does it replace the last. Whenever they are killed, the newest sweep that any has committed is in a file of each.
"""

import hashlib
import time
import zipfile
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import jax
import numpy as np

from ..primitives.scalars import in_fixed_order
from .draws import Arrays
from .errors import Refused
from .mesh import Mesh
from .runner import Partial, joined

_SECONDS = 5  # between writes, at least
_SHARE = 0.05  # of the run's time that writing may take


class Checkpoint:
    def __init__(self, path: Path, replacing: Callable[[Path], AbstractContextManager[Path]], mesh: Mesh) -> None:
        """`replacing` gives a draft, which takes the file's place once it is whole."""
        self._path = self._pending = path
        self._advice = "delete it or name another"
        if mesh.spans_processes:
            self._path = path.with_stem(f"{path.stem}.{jax.process_index()}")
            self._pending = path.with_stem(f"{path.stem}.{jax.process_index()}.pending")
            self._advice = "to start again, delete every process's files or name another checkpoint"
        self._replacing = replacing
        self._mesh = mesh
        self._run = ""
        self._due = 0.0

    def resumed(self, settings: Any, inputs: Any, begun: Partial) -> Partial:
        """What the file holds of the run that has these settings and inputs, or else `begun`."""
        digest = hashlib.sha256(repr((settings, len(begun.states))).encode())
        for leaf in jax.tree.leaves(in_fixed_order(inputs)):
            digest.update(np.asarray(leaf).tobytes())
        if self._mesh.spans_processes:
            digest.update(repr((jax.process_index(), self._mesh.gathered(digest.hexdigest()))).encode())
        self._run = digest.hexdigest()
        if self._mesh.spans_processes:
            self._recover()
        if not self._path.exists():
            return begun
        done, saved = self._read(self._path)

        def group(name: str) -> Arrays:
            return {key.removeprefix(f"{name}/"): x for key, x in saved.items() if key.startswith(f"{name}/")}

        states = jax.device_put(jax.tree.unflatten(jax.tree.structure(begun.states), list(group("state").values())))
        traces, thinned = ([chunk] if (chunk := group(name)) else [] for name in ("traces", "thinned"))
        return Partial(done, states, traces, group("sums"), thinned)

    def offer(self, partial: Callable[[], Partial], is_last: bool = False) -> None:
        """Every process offers the same sweeps, and writes when all their clocks say so."""
        start = time.monotonic()
        if not (is_last or all(self._mesh.gathered(start >= self._due))):
            return
        done, states, traces, sums, thinned = partial()
        arrays = {f"state/{i}": x for i, x in enumerate(jax.tree.leaves(states))}
        arrays |= {f"sums/{name}": x for name, x in sums.items()}
        for group, chunks in (("traces", traces), ("thinned", thinned)):
            arrays |= {f"{group}/{name}": x for name, x in joined(chunks).items()}
        with self._mesh.together(), self._replacing(self._pending) as draft, draft.open("wb") as file:
            np.savez(file, run=self._run, done=done, **arrays)
        if self._mesh.spans_processes:
            with self._mesh.together():
                self._pending.replace(self._path)
        self._due = time.monotonic() + max(_SECONDS, (time.monotonic() - start) / _SHARE)

    def _recover(self) -> None:
        """Finish a commit that some process had made, and drop one that none had."""
        with self._mesh.together():
            committed, pending = (self._read(x)[0] if x.exists() else None for x in (self._path, self._pending))
        each = self._mesh.gathered([str(self._path), committed, pending])
        newest = max((done for _, done, _ in each if done is not None), default=None)
        for process, (path, *held) in enumerate(each):
            if newest not in held:
                fault = "is missing" if held[0] is None else "is older than the others' files"
                raise Refused(
                    f"process {process}: {path} {fault}; put back the one that it last wrote, or {self._advice}"
                )
        with self._mesh.together():
            if committed == newest:
                self._pending.unlink(missing_ok=True)
            else:
                self._pending.replace(self._path)

    def _read(self, path: Path) -> tuple[int, Arrays]:
        """The sweeps done, and all the arrays."""
        try:
            with np.load(path, allow_pickle=False) as file:
                saved = dict(file)
            run = str(saved["run"])
            done = int(saved["done"])
        except (EOFError, KeyError, OSError, TypeError, ValueError, zipfile.BadZipFile) as error:
            raise Refused(f"{path} is not a checkpoint, or is damaged; {self._advice}") from error
        if run != self._run:
            raise Refused(f"{path} is the checkpoint of a run with other data or settings; {self._advice}")
        return done, saved
