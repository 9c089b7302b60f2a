"""The devices that a fit is sharded over, and how its processes agree. See docs/devices.md."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count
from typing import Any

import jax
import numpy as np

from .errors import Refused

_HEAD = 8  # bytes of a message that give its length
_SHORT = 512  # bytes of a message that needs only one exchange
_meetings = count()


@dataclass(frozen=True)
class Mesh:
    devices: tuple[Any, ...] = ()  # none where one device serves

    @property
    def spans_processes(self) -> bool:
        return len({device.process_index for device in self.devices}) > 1

    @property
    def local(self) -> list[Any]:
        """This process's devices."""
        return [device for device in self.devices if device.process_index == jax.process_index()]

    def shards(self, groups: int) -> int:
        """How many this process cuts its groups into."""
        local = len(self.local)
        for has, needs in self.gathered([groups, local]):
            if has < needs:
                raise Refused(f"{needs} devices need a group or a sequence each, and there are only {has}")
        return local

    def gathered(self, value: Any) -> list[Any]:
        """Each process's value, sent as JSON, which keeps float64."""
        if not self.spans_processes:
            return [value]
        from jax.experimental.multihost_utils import process_allgather

        def exchanged(text: bytes, room: int) -> list[bytes]:
            return [row.tobytes() for row in process_allgather(np.frombuffer(text[:room].ljust(room), np.uint8))]

        text = json.dumps(value).encode()
        message = len(text).to_bytes(_HEAD) + text
        rows = exchanged(message, _SHORT)
        if (longest := _HEAD + max(int.from_bytes(row[:_HEAD]) for row in rows)) > _SHORT:
            rows = exchanged(message, 1 << longest.bit_length())  # of few sizes, since each is compiled
        return [json.loads(row[_HEAD:]) for row in rows]

    def largest(self, sizes: Sequence[Any]) -> list[int]:
        """Each size's maximum over the processes, which must agree on shapes and on the numbers of their sweeps."""
        return list(np.max(self.gathered(list(map(int, sizes))), 0).tolist())

    @contextmanager
    def together(self) -> Iterator[None]:
        """For work that each process does alone. All wait for its end, and if it fails on one it does on all."""
        try:
            yield
        except Exception as error:
            self.gathered(str(error) or repr(error))
            raise
        for process, fault in enumerate(self.gathered(None)):
            if fault:
                raise Refused(f"process {process}: {fault}")

    def meets_within(self, seconds: float) -> bool:
        """Whether every process comes here in time. A collective would wait without end, and cannot be called off."""
        from jax._src.distributed import global_state  # JAX has no public barrier with a time limit

        client: Any = global_state.client
        try:
            client.wait_at_barrier(f"stickzoo {next(_meetings)}", int(1000 * seconds))
        except jax.errors.JaxRuntimeError:
            return False
        return True
