"""A fit as one netCDF file. It holds arrays and JSON only, so reading it runs no code. See docs/files.md."""

import json
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from stickzoo.data import Grouped, InputError, Variables, from_archive, replacing, to_archive
from stickzoo.inference import Arrays, Draws

from ..priors.resolved import Resolved
from ..priors.settings import Settings, decode, encode
from ..problems.problem import Problem
from . import format_1

if TYPE_CHECKING:
    from xarray import DataTree

FORMAT = 3


def to_tree(model: Settings, problem: Problem, draws: Draws) -> "DataTree":
    import xarray

    def group(arrays: Arrays, *leading: str) -> xarray.Dataset:
        dimensions = problem.dimensions()
        dataset = xarray.Dataset({name: ((*leading, *dimensions.get(name, ())), x) for name, x in arrays.items()})
        known = {name: np.arange(dataset.sizes.get(name, 0)) for name in leading} | dict(problem.coordinates())
        return dataset.assign_coords({name: list(x) for name, x in known.items() if name in dataset.dims})

    variables, data_settings = to_archive(problem.data)
    large: Variables = {}
    settings = {
        "model": type(model).__name__.lower(),
        "arguments": {name: encode(x, large) for name, x in model._given().items()},
        "resolved": {
            part: {name: encode(x) for name, x in each.items()} for part, each in vars(problem.resolved).items()
        },
        "data": data_settings,
        "run": {name: getattr(draws, name) for name in ("method", "seed", "sweeps", "keep")},
    }
    posterior = dict(draws.traces)
    statistics = {"log_evidence": posterior.pop("log_likelihood")}  # ArviZ reads the other name as pointwise
    attributes = {"stickzoo_format": FORMAT, "stickzoo_version": version("stickzoo"), "settings": json.dumps(settings)}
    return xarray.DataTree.from_dict(
        {
            "/": xarray.Dataset(attrs=attributes),
            "posterior": group(posterior, "chain", "draw"),
            "sample_stats": group(statistics, "chain", "draw"),
            "posterior_means": group(draws.means, "chain"),
            "thinned_draws": group(draws.thinned, "chain", "draw"),
            "last_state": group(draws.state, "chain"),
            **({"first_state": group(draws.first, "chain")} if draws.first else {}),
            "constant_data": xarray.Dataset(variables | large),
        }
    )


def write(tree: "DataTree", path: Path) -> None:
    with replacing(path) as draft:
        tree.to_netcdf(draft, engine="h5netcdf")


def read(path: Path, kinds: Mapping[str, Any], components: Any = None) -> tuple[Any, Problem, Draws]:
    """The model, which is of one of the `kinds`, the problem that was fitted, and the draws.

    No file holds `Custom` components, so those are given.
    """
    import xarray

    if not path.is_file():
        raise InputError(f"{path}: no such file")
    try:
        with xarray.open_datatree(path, engine="h5netcdf", decode_times=False, decode_timedelta=False) as tree:
            attributes = dict(tree.attrs)
            groups = {
                name: {str(k): v.to_numpy() for k, v in node.data_vars.items()} for name, node in tree.children.items()
            }
        if attributes["stickzoo_format"] > FORMAT:
            raise InputError(f"{path} was saved by stickzoo {attributes['stickzoo_version']}; upgrade to open it")
        settings = json.loads(attributes["settings"])
        constant = groups["constant_data"]
        if (name := settings["model"]) not in kinds:
            raise InputError(f"{path} holds a model, {name!r}, that this version of stickzoo lacks; upgrade to open it")
        draws = Draws(
            **settings["run"],
            traces=groups["posterior"] | {"log_likelihood": groups["sample_stats"]["log_evidence"]},
            means=groups.get("posterior_means", {}),
            thinned=groups["thinned_draws"],
            state=groups["last_state"],
            first=groups.get("first_state", {}),
        )
        arguments = settings["arguments"]
        if components is not None:
            if (arguments.get("components") or {}).get("kind") != "Custom":
                raise InputError(f"{path} holds its own components; open it without components=")
            arguments = arguments | {"components": components}
        model = kinds[name](**{name: decode(saved, constant) for name, saved in arguments.items()})
        data = from_archive(constant, settings["data"])
        if attributes["stickzoo_format"] == 1:
            resolved = format_1.resolved_as_then(model, data, draws)
        else:
            parts = settings["resolved"].items()
            resolved = Resolved(
                **{part: {name: decode(x, constant) for name, x in each.items()} for part, each in parts}
            )
        return _as_fitted(model, data, resolved), model._problem(data, resolved), draws
    except InputError:
        raise
    except (KeyError, OSError, RuntimeError, ValueError) as error:
        raise InputError(f"{path} is not a stickzoo fit, or is damaged") from error


def _as_fitted(model: Any, data: Grouped, resolved: Resolved) -> Any:
    """If a default has changed since the fit, the model states the priors that it had then."""
    then, now = (model._settings(x) for x in (resolved, model._resolve(data)))
    return model if encode(then) == encode(now) else model.replace(**then)
