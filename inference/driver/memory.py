"""Refuse work that the machine or its GPU cannot hold, before it starts."""

import math
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import jax
import psutil
from jax.stages import Compiled

from .errors import Refused

_OWN_GROUPS = Path("/proc/self/cgroup")
_GROUPS = Path("/sys/fs/cgroup")


def check_memory(needed: float, what: str, lower: str) -> None:
    machine = psutil.virtual_memory().total
    if needed > (memory := min([machine, *_group_limits()])):
        holder = "the machine has" if memory == machine else "the container allows"
        raise Refused(
            f"this needs about {_gigabytes(needed)} GB ({what}), and {holder} {_gigabytes(memory)}; lower {lower}"
        )


def on_the_host(working: float) -> float:
    """What a fit's working arrays take of the machine's own memory. Kept draws are always there."""
    return working if _device().platform == "cpu" else 0


def check_device_memory(needed: float, what: str, lower: str) -> None:
    """An accelerator holds the data and the working arrays of every chain or restart, since they run as one batch."""
    if needed > (limit := _device_limit()):
        raise Refused(
            f"this needs about {_gigabytes(needed)} GB on the GPU ({what}), and JAX may take {_gigabytes(limit)}; "
            f"lower {lower}, or keep to the CPU with --device cpu or JAX_PLATFORMS=cpu"
        )


def check_program(program: Compiled) -> None:
    """The compiler knows what a program will need, for every engine, but only after the wait for it."""
    if _device_limit() < math.inf:
        lower = "chains, restarts, the clusters or the amount of data"
        check_device_memory(_program_bytes(program), "by the compiler's count", lower)


def _program_bytes(program: Compiled) -> int:
    with suppress(AttributeError, jax.errors.JaxRuntimeError):  # JAX promises neither this analysis nor its form
        sizes: Any = program.memory_analysis()
        held = sizes.argument_size_in_bytes + sizes.output_size_in_bytes - sizes.alias_size_in_bytes
        return held + sizes.temp_size_in_bytes
    return 0


def _device() -> Any:
    chosen = jax.config.values["jax_default_device"]  # a device, a platform's name, or None
    return jax.local_devices(backend=chosen)[0] if chosen is None or isinstance(chosen, str) else chosen


def _device_limit() -> float:
    """JAX's share of the card, whether or not it took that at the start. Some allocators keep no count."""
    device = _device()
    counts = None if device.platform == "cpu" else device.memory_stats()
    return (counts or {}).get("bytes_limit") or math.inf


def _group_limits() -> Iterator[int]:
    """Containers and job schedulers limit a Linux control group, which binds all the groups within it."""
    with suppress(OSError):  # other systems have none
        for line in _OWN_GROUPS.read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            if controllers and "memory" not in controllers.split(","):
                continue
            root, name = (_GROUPS / "memory", "memory.limit_in_bytes") if controllers else (_GROUPS, "memory.max")
            group = Path(path.lstrip("/"))
            for holder in (group, *group.parents):
                with suppress(OSError, ValueError):  # a container sees only its own group, and "max" is no limit
                    yield int((root / holder / name).read_text())


def _gigabytes(size: float) -> str:
    return f"{size / 1e9:,.0f}" if size >= 1e10 else f"{size / 1e9:.1f}"
