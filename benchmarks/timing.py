"""One model's fit, timed through its `progress` callback. `speed.py` runs each in a process of its own.

python benchmarks/timing.py MODEL [--scale 1] [--chains 1] [--brief]
"""

import argparse
import json
import resource
import sys
import time
import warnings
from itertools import pairwise

import jax
import numpy as np
from simulated import CASES, agreement


class Clock:
    """Give it to `fit` as `progress`."""

    def __init__(self) -> None:
        self.marks: list[tuple[int, float]] = []

    def __call__(self, stage: str, done: int, total: int) -> None:
        if stage in ("Sampling", "EM", "CVB"):
            self.marks.append((done, time.perf_counter()))

    @property
    def step(self) -> float:
        """Seconds, as the median over the chunks after the first, which may compile."""
        return float(np.median([(b[1] - a[1]) / (b[0] - a[0]) for a, b in pairwise(self.marks) if 0 < a[0] < b[0]]))


def timed(name: str, scale: float, chains: int, brief: bool) -> dict[str, float]:
    """A `brief` fit has no search, so it shows the cost of a step and not the quality."""
    case, compiling, clock = CASES[name], [], Clock()
    data, truth = case.planted(np.random.default_rng(0), points := int(scale * case.points))
    truth = None if brief else truth  # or it would count as the fit's memory
    jax.monitoring.register_event_duration_secs_listener(
        lambda event, seconds, **_: compiling.append(seconds * event.endswith("backend_compile_duration"))
    )
    options = {"chains": chains, "warmup": 100, "draws": 60, "keep": 2}
    if case.method != "gibbs":
        options = {"steps": 20 if brief else 60, "tol": 0}
    elif brief:
        options |= {"warmup": 0, "draws": 20, "keep": 1} | ({} if name == "news" else {"init": "all"})
    if name == "vast":  # the default start, and as many kept draws as by default
        options = {"chains": chains, "warmup": 10, "draws": 20}
    start = time.perf_counter()
    fit = case.model.fit(data, method=case.method, progress=clock, **options)
    return {
        "points": points,
        "fit_seconds": time.perf_counter() - start,
        "compile_seconds": sum(compiling),
        "step_ms": 1000 * clock.step,
        "host_gb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9,
        "device_gb": (jax.local_devices()[0].memory_stats() or {}).get("peak_bytes_in_use", 0) / 1e9,
    } | ({} if brief else {"rand_index": agreement(fit, truth)})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", choices=CASES)
    parser.add_argument("--scale", type=float, default=1)
    parser.add_argument("--chains", type=int, default=1)
    parser.add_argument("--brief", action="store_true")
    given = parser.parse_args()
    warnings.simplefilter("ignore")
    print(json.dumps(timed(given.model, given.scale, given.chains, given.brief)))
