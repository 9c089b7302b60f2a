"""A fit as one netCDF file. It holds arrays and JSON only, so reading it runs no code. See docs/files.md."""

import json
from dataclasses import fields
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from stickzoo.data import Grouped, InputError, Variables, from_archive, replacing, to_archive

from .priors import decode, encode
from .results import Arrays, Draws

if TYPE_CHECKING:
    from xarray import DataTree

    from .fit import Model

FORMAT = 1


def to_tree(model: "Model", data: Grouped, draws: Draws) -> "DataTree":
    import xarray

    def group(arrays: Arrays, *leading: str) -> xarray.Dataset:
        dimensions = model._dimensions()
        dataset = xarray.Dataset({name: ((*leading, *dimensions.get(name, ())), x) for name, x in arrays.items()})
        known = {name: np.arange(dataset.sizes.get(name, 0)) for name in leading} | dict(model._coordinates())
        return dataset.assign_coords({name: list(x) for name, x in known.items() if name in dataset.dims})

    variables, data_settings = to_archive(data)
    large: Variables = {}
    settings = {
        "model": type(model).__name__.lower(),
        "arguments": {field.name: encode(getattr(model, field.name), large) for field in fields(model)},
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
            "constant_data": xarray.Dataset(variables | large),
        }
    )


def write(tree: "DataTree", path: Path) -> None:
    with replacing(path) as draft:
        tree.to_netcdf(draft, engine="h5netcdf")


def read(path: Path) -> tuple[str, dict[str, Any], Grouped, Draws]:
    """The model's name and arguments, the data and the draws."""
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
        settings, constant = json.loads(attributes["settings"]), groups["constant_data"]
        draws = Draws(
            **settings["run"],
            traces=groups["posterior"] | {"log_likelihood": groups["sample_stats"]["log_evidence"]},
            means=groups.get("posterior_means", {}),
            thinned=groups["thinned_draws"],
            state=groups["last_state"],
        )
        arguments = {name: decode(saved, constant) for name, saved in settings["arguments"].items()}
        return settings["model"], arguments, from_archive(constant, settings["data"]), draws
    except InputError:
        raise
    except (KeyError, OSError, RuntimeError, ValueError) as error:
        raise InputError(f"{path} is not a stickzoo fit, or is damaged") from error
