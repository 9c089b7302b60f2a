"""`jax.jit` for the library's entry points, without a part of the CPU compiler that gives wrong numbers.

In jaxlib 0.10, XLA hands reductions over large arrays to YNNPACK, which for some broadcasts silently gets the last
rows wrong. It is left only the matrix products. The option goes with each function, so no global setting changes.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import cache, wraps
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

import jax

P = ParamSpec("P")
R = TypeVar("R")
_MAPS, _MOST_MAPS = Path("/proc/self/maps"), Path("/proc/sys/vm/max_map_count")


def compiled(*static: int) -> Callable[[Callable[P, R]], Callable[P, R]]:
    """A decorator. JAX allows such options only outermost, so one compiled function cannot call another."""

    def decorate(function: Callable[P, R]) -> Callable[P, R]:
        jitted = cache(lambda: jax.jit(function, static_argnums=static, compiler_options=_options()))

        @wraps(function)
        def call(*arguments: P.args, **keywords: P.kwargs) -> R:
            return jitted()(*arguments, **keywords)

        return call

    return decorate


def make_room() -> None:
    """Before a fit: drop all compiled code, if it has taken two thirds of the memory maps that Linux allows.

    A model's kernels take up to 5,000 of the usual 65,530, and XLA crashes the process when there are none left.
    """
    with suppress(OSError):  # other systems have neither the files nor the limit
        if 3 * _MAPS.read_bytes().count(b"\n") > 2 * int(_MOST_MAPS.read_text()):
            jax.clear_caches()


@cache
def _options() -> dict[str, Any] | None:
    options: dict[str, Any] = {"xla_cpu_experimental_ynn_fusion_type": "LIBRARY_FUSION_TYPE_INDIVIDUAL_DOT"}
    if jax.default_backend() == "gpu":  # whose sums otherwise come in any order, so that a seed would not repeat
        options = {"xla_gpu_deterministic_ops": True}
    try:
        jax.jit(lambda: 0, compiler_options=options).lower().compile()
    except jax.errors.JaxRuntimeError:  # a version without it
        return None
    return options
