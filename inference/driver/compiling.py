"""`jax.jit` for the library's entry points. Each program is compiled once on a machine, with the effort it repays."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass, field
from functools import update_wrapper
from pathlib import Path
from threading import Lock, Thread
from types import MethodType
from typing import Any, Generic, NamedTuple, ParamSpec, TypeVar

import jax
from jax.stages import Compiled

from ..primitives.scalars import in_fixed_order
from . import cache, progress
from .effort import options_for, tracing
from .memory import check_program

P = ParamSpec("P")
R = TypeVar("R")
_MAPS = Path("/proc/self/maps")
_MOST_MAPS = Path("/proc/sys/vm/max_map_count")


class _Signature(NamedTuple):
    """All that a program depends on, beside the library's source and the machine."""

    function: Callable[..., Any]
    static: tuple[tuple[int, Any], ...]  # with their places among the arguments
    tree: Any  # of the other arguments
    arrays: tuple[tuple[tuple[int, ...], Any, bool], ...]  # each leaf's shape and dtype, and whether that is weak
    placed: tuple[Any, ...]  # the sharding of each leaf that is committed to one
    settings: tuple[Any, ...]  # JAX's


@dataclass
class _Slot:
    lock: Lock = field(default_factory=Lock)  # so that chains in threads wait for one compilation
    program: Compiled | None = None


_slots: dict[_Signature, _Slot] = {}


class Function(Generic[P, R]):
    """Takes its arguments by position. One cannot call another, since each is a whole program."""

    def __init__(self, function: Callable[P, R], static: tuple[int, ...], calls: int) -> None:
        self.__wrapped__ = function
        self._static = static
        self._calls = calls
        self._is_closure = "<" in function.__qualname__
        update_wrapper(self, function)

    def __call__(self, *arguments: P.args, **keywords: P.kwargs) -> R:
        if jax.config.values["jax_disable_jit"]:
            return self.__wrapped__(*arguments, **keywords)
        signature, leaves = self._split(*arguments, **keywords)
        return self._program(signature)(*leaves)

    def __get__(self, instance: Any, owner: type | None = None) -> Callable[..., R]:
        return self if instance is None else MethodType(self, instance)

    def prepare(self, *arguments: P.args, **keywords: P.kwargs) -> None:
        """Compile for such arguments, without a call."""
        self._program(self._split(*arguments, **keywords)[0])

    def _split(self, *arguments: Any) -> tuple[_Signature, list[Any]]:
        leaves, tree = jax.tree.flatten(in_fixed_order([x for i, x in enumerate(arguments) if i not in self._static]))
        # An array is never taken as weakly typed, or a state could need one program before a sweep and one after.
        types = zip(leaves, map(jax.typeof, leaves), strict=True)
        arrays = tuple((kind.shape, kind.dtype, kind.weak_type and not isinstance(x, jax.Array)) for x, kind in types)
        shardings = (x.sharding if getattr(x, "committed", False) else None for x in leaves)
        settings = tuple(x for name, x in jax.config.values.items() if "cache" not in name and "log" not in name)
        static = tuple((i, arguments[i]) for i in self._static)
        return _Signature(self.__wrapped__, static, tree, arrays, tuple(shardings), settings), leaves

    def _program(self, signature: _Signature) -> Compiled:
        slot = _Slot() if self._is_closure else _slots.setdefault(signature, _Slot())
        with slot.lock:
            if slot.program is None:
                check_program(program := _made(signature, self._calls))
                slot.program = program
        return slot.program


def compiled(*static: int, calls: int = 1) -> Callable[[Callable[P, R]], Function[P, R]]:
    """A decorator. The arguments at `static` are hashable structure. A fit makes about `calls` calls."""
    return lambda function: Function(function, static, calls)


def meanwhile(task: Callable[[], object]) -> None:
    """Start to compile, in a thread, what will soon be called. If that fails, the call will fail in the same way."""
    device = jax.config.values["jax_default_device"]

    def attempt() -> None:
        with suppress(Exception), jax.default_device(device):
            task()

    Thread(target=attempt).start()


def make_room() -> None:
    """Before a fit: drop all compiled code, if it has taken two thirds of the memory maps that Linux allows.

    A model's kernels take up to a few thousand of the usual 65,530, and XLA crashes the process when none are left.
    """
    with suppress(OSError):  # other systems have neither the files nor the limit
        if 3 * _MAPS.read_bytes().count(b"\n") > 2 * int(_MOST_MAPS.read_text()):
            jax.clear_caches()
            _slots.clear()


def _made(signature: _Signature, calls: int) -> Compiled:
    """From the cache: by its signature, else by its lowered text, as when a prior is the user's own class."""

    def flat(*leaves: Any) -> Any:
        arguments = jax.tree.unflatten(signature.tree, leaves)
        for place, value in signature.static:
            arguments.insert(place, value)
        return signature.function(*arguments)

    flat.__name__ = signature.function.__name__
    device = jax.local_devices()[0]
    is_on_one = not any(signature.placed) and jax.config.values["jax_default_device"] in (None, device)
    target = calls, device.id, device.device_kind, device.client.platform_version
    name = signature.function.__module__, signature.function.__qualname__
    is_named = is_on_one and "<" not in name[1] and name[0].startswith(cache.KERNELS)
    entry = cache.entry_for(name, signature[1:], target) if is_named else None
    if program := cache.read(entry, device):
        return program
    arrays = (
        jax.ShapeDtypeStruct(shape, dtype, weak_type=is_weak, sharding=sharding)
        for (shape, dtype, is_weak), sharding in zip(signature.arrays, signature.placed, strict=True)
    )
    with progress.compiling(), tracing():
        traced = jax.jit(flat, keep_unused=entry is None).trace(*arrays)  # or the text would not say which it uses
        lowered = traced.lower()
        if entry is None and is_on_one:
            entry = cache.entry_for(lowered.as_text(), str(lowered.out_tree), signature.arrays, target)
            if program := cache.read(entry, device):
                return program
        with _out_of_jaxs_cache() if entry else nullcontext():
            program = lowered.compile(options_for(traced.jaxpr.jaxpr, calls))
    cache.write(entry, program)
    return program


def _out_of_jaxs_cache() -> AbstractContextManager[Any]:
    """For this thread alone, so that a program is not stored twice. JAX has no public switch for that."""
    try:
        from jax._src.config import persistent_cache_min_compile_time_secs
    except ImportError:
        return nullcontext()
    return persistent_cache_min_compile_time_secs(float("inf"))
