"""How hard XLA tries on a program. The options go with each program, so no global setting changes.

They follow from the program alone, never from a run's length, since they can change the last bit of a result.
"""

import math
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import jax
from jax.extend.core import ClosedJaxpr, Jaxpr, JaxprEqn

from ..primitives import devices
from ..primitives.vectors import LANES

Options = dict[str, Any]

# In jaxlib 0.10, XLA hands reductions over large arrays to YNNPACK, which for some broadcasts silently gets the last
# rows wrong. It is left only the matrix products.
_CORRECT = {"xla_cpu_experimental_ynn_fusion_type": "LIBRARY_FUSION_TYPE_INDIVIDUAL_DOT"}
_WIDE = {"xla_cpu_prefer_vector_width": 512}  # where the processor has such vectors; XLA would use half of each
# The older emitters compile in half the time. A loop of theirs that is divided among cores loses its vectors.
_OLDER = {"xla_cpu_use_fusion_emitters": False, "xla_disable_hlo_passes": "cpu-parallel-task-assigner"}
_REPEATABLE = {"xla_gpu_deterministic_ops": True}  # or sums come in any order, and a seed would not repeat

_PER_OPERATION = 500_000  # elements that unoptimised code gets through while LLVM optimises one operation
_MOST_DELAY = 10_000_000  # nanoseconds for each operation, over a fit, that the quicker compilation repays
_DIVISIBLE = 2_000_000  # elements of an array that several cores get through sooner than one
_LONGEST_ROW = 64  # that the older emitters scatter in one kernel, rather than in several for each row


def options_for(program: Jaxpr, calls: int) -> Options:
    """For a program that a fit runs about so many times."""
    if devices.on_accelerator():
        return _known(_REPEATABLE)
    steps = list(operations(program))
    elements = sum(times * sum(_size(x) for x in step.outvars) for step, times in steps)
    if calls * sum(_delay(step, times) for step, times in steps) > _MOST_DELAY * len(steps):
        return _known(_CORRECT | _WIDE)
    quick = {
        "xla_backend_optimization_level": int(elements * calls > _PER_OPERATION * len(steps)),
        "xla_cpu_parallel_codegen_split_count": min(os.cpu_count() or 1, 8),
    }
    return _known(_CORRECT | _WIDE | quick | (_OLDER if _known(_OLDER) == _OLDER else {}))


@contextmanager
def tracing() -> Iterator[None]:
    """Around the tracing of a program that will be compiled with `options_for`."""
    before = devices.keeps_reductions.set(bool(_known(_CORRECT)))
    try:
        yield
    finally:
        devices.keeps_reductions.reset(before)


def operations(program: Jaxpr, times: int = 1) -> Iterator[tuple[JaxprEqn, int]]:
    """Each with how often a call runs it. A `while` counts as one trip, and every branch as taken."""
    for operation in program.eqns:
        values = (x for part in operation.params.values() for x in (part if isinstance(part, tuple) else [part]))
        inner: list[Any] = [getattr(x, "jaxpr", x) for x in values if isinstance(x, Jaxpr | ClosedJaxpr)]
        if not inner or operation.primitive.name.startswith("scatter"):
            yield operation, times
            continue
        for part in inner:
            yield from operations(part, times * operation.params.get("length", 1))


def _shape(variable: Any) -> tuple[int, ...]:
    return getattr(variable.aval, "shape", ())


def _size(variable: Any) -> int:
    return math.prod(_shape(variable))


def _delay(operation: JaxprEqn, times: int) -> float:
    """Roughly how many nanoseconds longer an operation takes under the older emitters."""
    name = operation.primitive.name
    if name.startswith("scatter"):
        updates = operation.invars[2]
        row = math.prod(_shape(updates)[axis] for axis in operation.params["dimension_numbers"].update_window_dims)
        return 100 * times * _size(updates) / row if row > _LONGEST_ROW else 0
    short = (times * _size(x) for x in operation.outvars if 1 < math.prod(_shape(x)[-1:]) < LANES)
    undivided = (_size(x) for x in operation.outvars if _size(x) > _DIVISIBLE and times == 1)
    return 0 if name == "reshape" else (sum(short) + sum(undivided)) / 10


def _known(options: Options) -> Options:
    """Options come and go between XLA's versions."""
    return {name: value for name, value in options.items() if _is_known(name, value)}


@cache
def _is_known(name: str, value: Any) -> bool:
    try:
        jax.jit(lambda: 0).lower().compile({name: value})
    except jax.errors.JaxRuntimeError:
        return False
    return True
