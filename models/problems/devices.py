"""The devices that a user names, and what the processes of one fit must have in common. See docs/devices.md."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import wraps
from typing import Any, ParamSpec, TypeVar

import jax
import numpy as np

from stickzoo.data import Grouped, InputError
from stickzoo.inference import Draws, Mesh

from ..components.categories import Bernoulli
from ..components.counts import Poisson
from ..components.custom import Custom
from ..components.fixed import Fixed
from ..components.gaussian import Autoregressive, Gaussian, NonconjugateGaussian
from ..components.rounding import resolutions
from ..priors.checks import whole

P = ParamSpec("P")
R = TypeVar("R")
_PATIENCE = 120  # seconds for which a process waits for the others to resume


def on_named_device(fit: Callable[P, R]) -> Callable[P, R]:
    """A decorator: a fit whose `devices` lists just one runs there."""

    @wraps(fit)
    def placed(*arguments: P.args, **options: P.kwargs) -> R:
        given = options.get("devices")
        is_one = isinstance(given, Sequence) and len(given) == 1 and given[0] in jax.local_devices()
        with jax.default_device(given[0]) if is_one else nullcontext():  # type: ignore[index]
            return fit(*arguments, **options)

    return placed


def mesh_of(devices: int | str | Sequence[Any] | None) -> Mesh:
    """It is empty where one device serves. `on_named_device` sees that it is the right one."""
    found = jax.devices()
    if devices is None or isinstance(devices, str | int):
        count = len(found) if devices == "all" else 1 if devices is None else whole("devices", devices, 1)
        if count > len(found):
            hint = f"; JAX_NUM_CPU_DEVICES={count} makes that many of one CPU" * (found[0].platform == "cpu")
            raise InputError(f"{count} devices were asked for, and JAX has {len(found)}{hint}")
        chosen = found[:count]
    elif not (isinstance(devices, Sequence) and devices and all(device in found for device in devices)):
        raise InputError(f"devices takes a number, 'all', or some of jax.devices(), not {devices!r}")
    else:
        chosen = list(devices)
    if len(chosen) > 1 and chosen != found and any(x not in jax.local_devices() for x in chosen):
        raise InputError("a fit takes either this process's own devices, or with devices='all' every process's")
    return Mesh(tuple(chosen) if len(chosen) > 1 else ())


def mesh_to_resume(earlier: Draws, more: int) -> Mesh:
    """One device for a whole fit. For a process's part of one, every device, once all have come with their parts."""
    if not earlier.is_partial:
        return Mesh()
    if "process" not in earlier.means:
        raise InputError("this is one process's part of a fit, and too old to say whose; fit again with more draws")
    process, processes = (round(earlier.means[name][0]) for name in ("process", "processes"))
    if processes != jax.process_count():
        raise InputError(
            f"this fit has the data of only one of {processes} processes; to resume it, join {processes} processes by "
            "jax.distributed.initialize, and have each load its own file and call resume"
        )
    mesh = mesh_of("all")
    if not mesh.meets_within(_PATIENCE):
        raise InputError(
            f"every process must call resume on its part of the fit, and some did not within {_PATIENCE} seconds; if "
            "they are only slow, first wait for them by jax.experimental.multihost_utils.sync_global_devices('resume')"
        )
    run = earlier.seed, earlier.sweeps, earlier.traces["log_likelihood"][:, -1].tolist()
    if len(set(mesh.gathered(repr(run)))) > 1:
        raise InputError("the processes hold parts of different fits; have each load the file that it saved of one fit")
    for holder, owner in enumerate(mesh.gathered(process)):
        if holder != owner:
            raise InputError(f"process {holder} holds process {owner}'s part of the fit; have each load its own file")
    check_alike(mesh, "number of draws", more)
    return mesh


def check_alike(mesh: Mesh, what: str, value: object, advice: str = "") -> None:
    if len(each := set(mesh.gathered(repr(value)))) > 1:
        found = f"every process needs the same {what}, but there are {' and '.join(sorted(each))}"
        raise InputError(f"{found}; {advice}" if advice else found)


def in_common_words(mesh: Mesh, data: Grouped) -> Grouped:
    """The data with the words of every process in its vocabulary."""
    check_alike(mesh, "kind of data", (data.language, data.values.shape[1:], data._columns))
    if data.vocabulary is None:
        return data
    each = mesh.gathered(list(zip(data.vocabulary, data._spellings or data.vocabulary, strict=True)))
    spellings = {word: spelt for pairs in each for word, spelt in pairs}
    place = {word: i for i, word in enumerate(spellings)}
    values = np.array([place[word] for word in data.vocabulary], np.int32)[data.values]
    return replace(data, values=values, vocabulary=tuple(spellings), _spellings=tuple(spellings.values()))


def check_seeds(seeded: Any) -> None:
    """Their default strength follows the data, and so would differ between processes."""
    if getattr(seeded, "seeds", None) and seeded.seed_strength is None:
        raise InputError("across processes, seeds need a seed_strength")


def in_common_units(mesh: Mesh, components: Any, data: Grouped) -> Any:
    """The components, with any prior that is scaled to the data scaled to that of every process."""
    check_seeds(components)
    if components._of_words or isinstance(components, Fixed | Custom):
        return components
    if isinstance(components, Poisson | Bernoulli):
        if components.mean is None:
            raise InputError(f"across processes, {type(components).__name__} components need their mean")
        return components
    if not isinstance(components, Gaussian | Autoregressive | NonconjugateGaussian):
        raise InputError(f"{type(components).__name__} components cannot be fitted across processes; fit in one")
    known = np.ma.masked_invalid(data.values)
    moments = [np.ma.filled(x, 0).tolist() for x in (known.count(0), known.mean(0), known.var(0))]
    counts, means, variances = np.array(mesh.gathered(moments)).swapaxes(0, 1)
    mean = np.average(means, 0, counts)
    deviation = np.sqrt(np.average(variances + (means - mean) ** 2, 0, counts))
    units = {"center": mean, "scale": np.where(deviation > 1e-13 * np.abs(mean), deviation, 1)}
    if not isinstance(components, NonconjugateGaussian) and components.spread is None:
        own = resolutions(data.values, units["scale"])
        units["resolution"] = np.median(mesh.gathered(own.tolist()), axis=0)
    return components.replace(**{name: x for name, x in units.items() if getattr(components, name) is None})
