"""Time all twelve models, and race their peers, on whichever device JAX finds.

python benchmarks/speed.py [--only models,limits,scaling,memory,races] [--corpora FOLDER] [--out benchmarks/results]

It writes HARDWARE.json and HARDWARE.png, and keeps what an earlier run on that hardware found for the other parts.
All but the races need only stickzoo itself.
"""

import argparse
import json
import os
import platform
import re
import subprocess
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # the processes below share the device

import jax
import limits
import numpy as np
import pandas as pd
from races import RACES
from simulated import MODELS

PARTS = ("models", "limits", "scaling", "memory", "races")
HERE = Path(__file__).parent


def hardware() -> str:
    if (device := jax.devices()[0]).platform != "cpu":
        return device.device_kind
    named = Path("/proc/cpuinfo").exists() and re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return f"{named[1] if named else platform.processor()}, {os.cpu_count()} cores"


def timed(name: str, *options: object, cache: str | None = None) -> dict[str, float]:
    """In a new process, so that it compiles all that it needs, and its peak memory is its own."""
    environment = os.environ | {"JAX_ENABLE_COMPILATION_CACHE": str(cache is not None)}
    if cache is not None:
        environment |= {"JAX_COMPILATION_CACHE_DIR": cache, "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS": "0"}
    command = [sys.executable, HERE / "timing.py", name, *map(str, options)]
    found = json.loads(subprocess.run(command, env=environment, check=True, stdout=subprocess.PIPE).stdout)
    print(name, *options, found, file=sys.stderr, flush=True)
    return found


def models(names: list[str], chains: int, jobs: int) -> dict[str, Any]:
    """With several `jobs`, whole fits run side by side, and then each step is timed alone, from the cache."""
    if jobs == 1:
        return {name: timed(name, "--chains", chains) for name in names}
    with TemporaryDirectory() as cache, ThreadPoolExecutor(jobs) as threads:
        whole = list(threads.map(lambda name: timed(name, "--chains", chains, cache=cache), names))
        alone = [timed(name, "--chains", chains, "--brief", cache=cache)["step_ms"] for name in names]
    return {name: own | {"step_ms": step} for name, own, step in zip(names, whole, alone, strict=True)}


def scaling(names: list[str]) -> dict[str, Any]:
    """The cost of ten times the data, as a factor."""
    pairs = {name: [timed(name, "--scale", scale, "--brief") for scale in (0.25, 2.5)] for name in names}
    costs = ("step_ms", "host_gb", *["device_gb"] * (jax.default_backend() != "cpu"))
    return {name: {cost: large[cost] / small[cost] for cost in costs} for name, (small, large) in pairs.items()}


def races(names: list[str], corpora: Path | None) -> dict[str, Any]:
    found = {}
    for name in names:
        try:
            for work, peer, ours, theirs in RACES[name](corpora):
                own = {"our_seconds": ours, "their_seconds": theirs, "times_faster": theirs / ours}
                found[f"{work}: {peer}"] = {key: x if np.isfinite(x) else None for key, x in own.items()}
                print(work, peer, own, file=sys.stderr, flush=True)
        except (ImportError, FileNotFoundError) as error:
            print(f"skipped {name}: {error}", file=sys.stderr)
    return found


def picture(results: dict[str, Any]) -> Any:
    import matplotlib.pyplot as plt

    titles = {"step_ms": "a step, ms", "compile_seconds": "compiling, s", "host_gb": "peak memory of the process, GB"}
    table = pd.DataFrame(results["models"]).T[::-1]
    figure, grid = plt.subplots(1, 4, figsize=(11, 4), sharey=True, layout="constrained")
    for axes, (column, title) in zip(grid, (titles | {"rand_index": "adjusted Rand index"}).items(), strict=True):
        axes.bar_label(axes.barh(table.index, table[column], color="#0072b2"), fmt="%.3g", padding=2, fontsize="small")
        axes.set(xlabel=title, xlim=(0, 1.25 * table[column].max()))
        axes.spines[["top", "right"]].set_visible(False)
    figure.suptitle(f"{results['hardware']}; {results['chains']} chain(s)")
    return figure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--only", default=",".join(PARTS))
    parser.add_argument("--models", default=",".join(MODELS))
    parser.add_argument("--races", default=",".join(RACES))
    parser.add_argument("--chains", type=int, default=1)
    parser.add_argument("--jobs", type=int, default=1, help="fits that compile side by side")
    parser.add_argument("--corpora", type=Path, help="a folder that holds ap.tgz, bbc-fulltext.zip and sotu.tar.gz")
    parser.add_argument("--out", type=Path, default=HERE / "results")
    given = parser.parse_args()
    parts, names, raced = (x.split(",") for x in (given.only, given.models, given.races))
    for unknown in (set(parts) - set(PARTS)) | (set(names) - set(MODELS)) | (set(raced) - set(RACES)):
        parser.error(f"there is no {unknown!r}; there are {', '.join([*PARTS, *MODELS, *RACES])}")

    warnings.simplefilter("ignore")
    given.out.mkdir(parents=True, exist_ok=True)
    path = given.out / (re.sub(r"\W+", "-", hardware()).strip("-").lower() + ".json")
    results = json.loads(path.read_text()) if path.exists() else {}
    results |= {"hardware": hardware(), "python": platform.python_version(), "jax": version("jax")}
    if "models" in parts and results.get("chains") != given.chains:
        results |= {"chains": given.chains, "models": {}}
    runs = {
        "models": lambda: models(names, given.chains, given.jobs),
        "limits": lambda: limits.distances(
            {name: own["step_ms"] for name, own in results.get("models", {}).items()}, results.get("chains", 1)
        ),
        "scaling": lambda: scaling(names),
        "memory": lambda: {"LDA, 100 topics": timed("vast", "--chains", 2, "--brief")},
        "races": lambda: races(raced, given.corpora),
    }
    for part in sorted(parts, key=PARTS.index):
        results[part] = results.get(part, {}) | json.loads(json.dumps(runs[part]()), parse_float=_rounded)
        path.write_text(json.dumps(results, indent=1) + "\n")
        print(f"\n{part} on {results['hardware']}\n{pd.DataFrame(results[part]).T.to_string(na_rep='')}", flush=True)
    if results.get("models"):
        picture(results).savefig(path.with_suffix(".png"), dpi=90)


def _rounded(number: str) -> float:
    return float(f"{float(number):.3g}")


if __name__ == "__main__":
    main()
