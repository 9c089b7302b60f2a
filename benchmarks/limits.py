"""The least work that a sweep needs, for the models that have no peer, beside what the machine can do."""

import time

import jax
import jax.numpy as jnp
from simulated import CASES, DIMENSIONS, VOCABULARY

EXP, GAMMA = 20, 300  # operations in an exp or a log, and in a Gamma draw with its random bits


def work(name: str) -> tuple[float, float]:
    """Operations, and bytes that must pass through memory, at the sizes of `simulated.CASES`."""
    n, d, v = CASES[name].points, DIMENSIONS, VOCABULARY
    match name:
        case "ndp":  # 8 x 8 triangular whitenings and exps a point, and its moments; the data is read twice
            return n * (64 * (d * d + 3 * d + EXP) + 2 * d * d), 4 * n * (2 * d + 2)
        case "mlchdp":  # 20 diagonal densities a point, summed under 10 rows, and its moments
            return n * (20 * (4 * d + EXP) + 10 * (2 * 20 + EXP) + 6 * d), 4 * n * (2 * d + 2)
        case "tsm":  # 20 topics a token; a log for each token in spans of 50 lengths; each sentence's row; the topics
            return n * (3 * 20 + 50 * EXP) + GAMMA * 20 * (n / 10 + v), 4 * (
                4 * n + 2 * n / 10 * (50 + 20) + 3 * 20 * v
            )
        case "stm":  # 5 x 20 choices a token; each sentence's sticks; the topics
            return n * (2 * 100 + 3 * 25) + GAMMA * (8 * n / 10 + 20 * v), 4 * (5 * n + 3 * 20 * v)
        case "ladp":  # 5 x 20 joint states a token, filtered, stored and sampled; the topics
            return n * (10 * 100 + 5 * (2 * 5 + 3 * EXP)) + GAMMA * 20 * v, 4 * (n * (2 * 100 + 4) + 3 * 20 * v)
    raise KeyError(name)


def machine() -> dict[str, float]:
    """A second's operations in a large float32 product, and bytes in a pass over a large array."""

    def fastest(function: object, x: jax.Array) -> float:
        times = []
        for _ in range(6):
            start = time.perf_counter()
            x = function(x).block_until_ready()
            times.append(time.perf_counter() - start)
        return min(times)

    size = 2048 if jax.default_backend() == "cpu" else 8192
    product = fastest(jax.jit(lambda x: jnp.matmul(x, x, precision="highest") / size), jnp.ones((size, size)))
    passing = fastest(jax.jit(lambda x: x + 1, donate_argnums=0), jnp.ones(16 * size * size))
    return {"operations": 2 * size**3 / product, "bytes": 128 * size * size / passing}


def distances(step_ms: dict[str, float], chains: int) -> dict[str, dict[str, float]]:
    most, found = machine(), {}
    for name in [name for name in ("ndp", "mlchdp", "tsm", "stm", "ladp") if name in step_ms]:
        operations, moved = work(name)
        least = 1000 * chains * max(operations / most["operations"], moved / most["bytes"])
        found[name] = {"million_operations": operations / 1e6, "megabytes": moved / 1e6, "limit_ms": least}
        found[name]["times_the_limit"] = step_ms[name] / least
    return found | {"a second": {"million_operations": most["operations"] / 1e6, "megabytes": most["bytes"] / 1e6}}
