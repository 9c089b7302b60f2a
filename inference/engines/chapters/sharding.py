"""Transcripts dealt out to devices, and the sums over them that a show's processes share."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from queue import SimpleQueue
from typing import Any, TypeVar

import jax
import numpy as np
from jaxtyping import Float

from ...driver.mesh import Mesh
from .weights import Likelihood, Weights

T = TypeVar("T")
R = TypeVar("R")
ONE_DEVICE = Mesh()
_AHEAD = 4  # results for each device that may wait for their turn, which bounds their memory

Search = Callable[[Likelihood], tuple[Weights, float]]


def dealt(mesh: Mesh, function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """As `map`. Each item goes to the next free device of this process, with a thread to fill that device's tables.

    Transcripts differ in length, and in the steps that their weights take, so one program for all would mostly wait.
    """
    if not mesh.devices:
        yield from map(function, items)
        return
    free: SimpleQueue[Any] = SimpleQueue()
    for device in mesh.local:
        free.put(device)

    def placed(item: T) -> R:
        device = free.get()
        try:
            with jax.default_device(device):
                return function(item)
        finally:
            free.put(device)

    threads = ThreadPoolExecutor(len(mesh.local))
    begun: deque[Future[R]] = deque()
    try:
        for item in items:
            begun.append(threads.submit(placed, item))
            if len(begun) > _AHEAD * len(mesh.local):
                yield begun.popleft().result()
        while begun:
            yield begun.popleft().result()
    finally:
        threads.shutdown(cancel_futures=True)  # or Ctrl-C would wait for them all


def total(mesh: Mesh, own: Float[np.ndarray, " value"]) -> Float[np.ndarray, " value"]:
    """Over the processes, in float64."""
    return np.sum(mesh.gathered(own.tolist()), 0) if mesh.spans_processes else own


def led_by_the_first(mesh: Mesh, search: Search, own: Likelihood) -> tuple[Weights, float]:
    """Search the likelihood of every process's transcripts, given that of this one's.

    The first process alone takes the steps, since other machines could round differently, and stop at another.
    """
    if not mesh.spans_processes:
        return search(own)

    def pooled(weights: Weights) -> tuple[float, Weights]:
        both = total(mesh, np.append(*own(weights)))
        return float(both[0]), both[1:]

    def asked(weights: Weights) -> tuple[float, Weights]:
        mesh.gathered({"weights": weights.tolist()})
        return pooled(weights)

    if jax.process_index() == 0:
        weights, fit = search(asked)
        mesh.gathered({"weights": weights.tolist(), "fit": fit})
        return weights, fit
    while "fit" not in (told := mesh.gathered(None)[0]):
        pooled(np.array(told["weights"]))
    return np.array(told["weights"]), told["fit"]
