import os

import jax
import matplotlib
import pytest

from stickzoo.inference import make_room

matplotlib.use("agg")

# Most of the tests' time is compilation, which these more than halve. XLA aborts on a flag that it does not know.
if jax.__version__.startswith("0.10."):
    os.environ.setdefault("XLA_FLAGS", "--xla_cpu_use_fusion_emitters=false --xla_backend_optimization_level=1")


@pytest.fixture(scope="session", autouse=True)
def _compilation_cache(tmp_path_factory):
    """Keep the command line out of the user's cache, and let its subprocesses reuse this one's compilations."""
    folder = str(tmp_path_factory.mktemp("jax"))
    jax.config.update("jax_compilation_cache_dir", folder)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("JAX_COMPILATION_CACHE_DIR", folder)
        yield


@pytest.fixture(autouse=True)
def _room():
    """A fit does this for itself, but many tests call kernels directly."""
    make_room()
