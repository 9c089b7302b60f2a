"""A run so far, in a file, so that the same call in another process goes on from there."""

import hashlib
import os
import time
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
import numpy as np

from stickzoo.data import InputError, check_writable, replacing
from stickzoo.inference import Partial, in_fixed_order

from .mesh import Devices

_SECONDS = 5  # between writes, at least
_SHARE = 0.05  # of the run's time that writing may take


class Checkpoint:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._path, self._run, self._due = Path(path), "", 0.0
        check_writable(self._path)

    @classmethod
    def at(cls, path: str | os.PathLike[str] | None, devices: Devices | None = None) -> "Checkpoint | None":
        if path is not None and devices is not None and devices.span_processes:
            raise InputError("processes would write their checkpoints at different sweeps, so their fit takes none")
        return None if path is None else cls(path)

    def resumed(self, settings: Any, inputs: Any, begun: Partial) -> Partial:
        """What the file holds of the run that has these settings and inputs, or else `begun`."""
        digest = hashlib.sha256(repr((settings, len(begun.states))).encode())
        for leaf in jax.tree.leaves(in_fixed_order(inputs)):
            digest.update(np.asarray(leaf).tobytes())
        self._run = digest.hexdigest()
        if not self._path.exists():
            return begun
        try:
            with np.load(self._path, allow_pickle=False) as file:
                saved = dict(file)
            run, done = str(saved["run"]), int(saved["done"])
        except (EOFError, KeyError, OSError, TypeError, ValueError, zipfile.BadZipFile) as error:
            raise InputError(f"{self._path} is not a checkpoint, or is damaged; delete it or name another") from error
        if run != self._run:
            raise InputError(
                f"{self._path} is the checkpoint of a run with other data or settings; delete it or name another"
            )

        def group(name: str) -> dict[str, np.ndarray]:
            return {key.removeprefix(f"{name}/"): x for key, x in saved.items() if key.startswith(f"{name}/")}

        states = jax.device_put(jax.tree.unflatten(jax.tree.structure(begun.states), list(group("state").values())))
        traces, thinned = ([own] if (own := group(name)) else [] for name in ("traces", "thinned"))
        return Partial(done, states, traces, group("sums"), thinned)

    def offer(self, partial: Callable[[], Partial], is_last: bool = False) -> None:
        if (start := time.monotonic()) < self._due and not is_last:
            return
        done, states, traces, sums, thinned = partial()
        arrays = {f"state/{i}": x for i, x in enumerate(jax.tree.leaves(states))}
        arrays |= {f"sums/{name}": x for name, x in sums.items()}
        for group, chunks in (("traces", traces), ("thinned", thinned)):
            arrays |= {f"{group}/{x}": np.concatenate([own[x] for own in chunks], 1) for x in next(iter(chunks), ())}
        with replacing(self._path) as draft, draft.open("wb") as file:
            np.savez(file, run=self._run, done=done, **arrays)
        self._due = time.monotonic() + max(_SECONDS, (time.monotonic() - start) / _SHARE)
