"""Models from text: `--set NAME=VALUE`, and model files. A value is written as in Python. It is parsed, never run."""

import ast
import inspect
import os
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import fields
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import regex

from stickzoo.data import InputError, read_keyed
from stickzoo.models import NAMEABLE, NAMEABLE_FAMILIES, VALUES, called, kind_of

_ENDINGS = (".toml", ".yaml", ".yml")
_OF_FAMILIES = ("components", "columns", "numbers")  # the settings that take them
_ITEM = regex.compile(r"""(?:[^,()\[\]{}'"]|'[^']*'|"[^"]*"|([(\[{](?:[^()\[\]{}]|(?1))*[)\]}]))+""")


def read_model(path: str | os.PathLike[str]) -> Any:
    """Read a model from a file. Nothing in the file is run. See docs/priors.md.

    Args:
        path: A TOML or YAML file with the key `model` and the model's settings. The file may also give options for
            `fit`, which this function leaves out.

    Returns:
        The model, not yet fitted.

    Example:
        >>> from pathlib import Path
        >>> import stickzoo as sz
        >>> _ = Path("model.yaml").write_text("{model: hdp, max_clusters: 80}")
        >>> sz.read_model("model.yaml").max_clusters
        80
    """
    if Path(path).suffix.lower() not in _ENDINGS:
        raise InputError(f"{path}: a model file's name ends in {' or '.join(_ENDINGS)}")
    return model_and_options(os.fspath(path), [])[0]


def model_and_options(
    name: str, assignments: Sequence[str], groups: Sequence[str] = (), encoding: str = "utf-8"
) -> tuple[Any, dict[str, Any]]:
    """The model of a name, a DoS string or a file, and the settings that are options of its `fit`."""
    given = dict[str, Any]()
    folder = Path()
    if name.lower().endswith(_ENDINGS):
        folder = Path(name).parent
        name, given = _read(Path(name))
    kind = kind_of(name)
    changes = assigned(assignments)
    known = [field.name for field in fields(kind) if field.name != "dos"]
    options = [
        x for x in inspect.signature(kind.fit).parameters if x not in ("self", "data", "seed", "progress", "checkpoint")
    ]
    for setting in (x for x in given | changes if x not in known + options):
        raise InputError(f"cannot set {setting!r}: write NAME=VALUE, with one of {', '.join(known + options)}")
    folder = Path() if "mask" in changes else folder
    given = given | changes
    if isinstance(mask := given.get("mask"), str) and mask.lower() != "once":
        given["mask"] = read_keyed(folder / mask, groups[0] if groups else "transcript", encoding)
    return called(name, **{k: x for k, x in given.items() if k in known}), {
        k: x for k, x in given.items() if k in options
    }


def assigned(assignments: Sequence[str]) -> dict[str, Any]:
    given = {}
    for assignment in assignments:
        setting, equals, written = (part.strip() for part in assignment.partition("="))
        if not equals:
            raise InputError(f"cannot set {assignment!r}: write NAME=VALUE")
        given[_plain(setting)] = _value(written, _plain(setting) in _OF_FAMILIES)
    return given


def listed_models(listing: str) -> dict[str, tuple[str, list[str]]]:
    """From such as `lda:clusters=5,method=cvb,hdp`: by its whole text, each model's name and assignments."""
    items = [found[0].strip() for found in _ITEM.finditer(listing)]
    if regex.sub(r"[,\s]", "", "".join(items)) != regex.sub(r"[,\s]", "", listing):
        raise InputError(f"cannot read {listing!r}: a bracket or a quote is not closed")
    models: list[tuple[str, list[str]]] = []
    for item in filter(None, items):
        name, *assignments = regex.split(r"(?:^|:)\s*(?=[\w-]+\s*=)", item)
        if name or not models:
            models.append((name, []))
        models[-1][1].extend(assignments)
    return {name + ":" * bool(settings) + ",".join(settings): (name, settings) for name, settings in models}


def _read(path: Path) -> tuple[str, dict[str, Any]]:
    import yaml

    try:
        text = path.read_text(encoding="utf-8-sig")
        content = tomllib.loads(text) if path.suffix.lower() == ".toml" else yaml.safe_load(text)
    except (OSError, ValueError, yaml.YAMLError) as error:
        raise InputError(f"cannot read {path}: {error}") from error
    settings = {_plain(name): x for name, x in content.items()} if isinstance(content, Mapping) else {}
    if not isinstance(name := settings.pop("model", None), str):
        raise InputError(f'{path} must name its model, as in model = "hdp"')
    return name, {setting: _entry(setting, x) for setting, x in settings.items()}


def _entry(name: str, given: Any) -> Any:
    """Text is read as `--set` reads it, and a table with a `kind` is that prior."""
    if name in ("seeds", "stories", "segments") and isinstance(given, Mapping):  # by the users' own names
        return given
    if name in ("covariates", "exposure"):
        return given
    if name == "columns" and isinstance(given, Mapping):
        return {column: _entry("components", family) for column, family in given.items()}
    if not isinstance(given, Mapping):
        return _value(given, name in _OF_FAMILIES) if isinstance(given, str) else given
    entries = {_plain(key): _entry(_plain(key), x) for key, x in given.items()}
    return _made(str(entries.pop("kind")), [], entries, name in _OF_FAMILIES) if "kind" in entries else entries


def _plain(name: object) -> str:
    return str(name).strip().lower().replace("-", "_")


def _made(name: str, arguments: list[Any], keywords: dict[str, Any], is_family: bool) -> Any:
    kinds = NAMEABLE_FAMILIES if is_family else NAMEABLE
    known = {known.lower(): known for known in kinds}
    if (meant := known.get(_plain(name).replace("_", ""))) is None:
        near = "".join(f" (perhaps {known[x]})" for x in get_close_matches(name.lower(), known, 1))
        raise InputError(
            f"there is no prior or family {name!r}{near}; there are {', '.join(kind.__name__ for kind in VALUES)}, "
            "and NumPyro's distributions, such as Gamma, Beta and LogNormal"
        )
    try:
        return kinds[meant](*arguments, **keywords)
    except InputError:
        raise
    except (AssertionError, AttributeError, TypeError, ValueError) as error:
        takes = [x for x in inspect.signature(kinds[meant]).parameters if x != "validate_args"]
        raise InputError(f"cannot read {meant}, which takes {', '.join(takes)}: {error}") from error


def _value(written: str, is_family: bool) -> Any:
    """A number, a word, a list, a dict, or a prior such as DP(Gamma(2, 1))."""
    try:
        return _built(ast.parse(written, mode="eval").body, is_family)
    except InputError:
        raise
    except (SyntaxError, TypeError, ValueError) as error:
        if any(mark in written for mark in "([{"):
            raise InputError(f"cannot read {written!r}: {error}") from error
        return written  # such as BE-BE-CE


def _built(node: ast.expr, is_family: bool) -> Any:
    match node:
        case ast.Name(word):
            return {"true": True, "false": False, "none": None}.get(word.lower(), word)
        case ast.Tuple(items) | ast.List(items):
            return [_built(item, False) for item in items]
        case ast.Dict(keys, values):
            return {
                ast.literal_eval(key or ""): _built(value, is_family) for key, value in zip(keys, values, strict=True)
            }
        case ast.Call(ast.Name(name), arguments, keywords):
            of_families = name.lower() == "mixed"
            given = (
                [_built(x, of_families) for x in arguments],
                {str(x.arg): _built(x.value, of_families) for x in keywords},
            )
            return _made(name, *given, is_family)
    return ast.literal_eval(node)
