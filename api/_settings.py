"""`--set NAME=VALUE`, where a value is written as in Python. It is parsed, never run."""

import ast
import inspect
from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

from stickzoo.data import InputError, read_keyed
from stickzoo.models import MODELS, NAMEABLE, General


def model_and_options(
    name: str, assignments: Sequence[str], groups: Sequence[str] = (), encoding: str = "utf-8"
) -> tuple[Any, dict[str, Any]]:
    """The model of a name or a DoS string, and the settings that are options of its `fit`."""
    kind: Any = General if ";" in name else MODELS.get(name.lower().replace("-", ""))
    if kind is None:
        raise InputError(
            f"there is no model {name!r}; the models are {', '.join(MODELS)}, "
            "or a DoS string in quotes, such as 'C-F;G-NP;N'"
        )
    own = [field.name for field in fields(kind) if field.name != "dos"]
    options = [
        name for name in inspect.signature(kind.fit).parameters if name not in ("self", "data", "seed", "progress")
    ]
    given = {}
    for assignment in assignments:
        setting, equals, written = (part.strip() for part in assignment.partition("="))
        if not equals or (setting := setting.replace("-", "_")) not in (*own, *options):
            raise InputError(f"cannot set {assignment!r}: write NAME=VALUE, with one of {', '.join(own + options)}")
        given[setting] = _value(written)
    if isinstance(mask := given.get("mask"), str) and mask.lower() != "once":
        given["mask"] = read_keyed(Path(mask), groups[0] if groups else "transcript", encoding)
    settings = {k: x for k, x in given.items() if k in own} | ({"dos": name} if kind is General else {})
    return kind(**settings), {k: x for k, x in given.items() if k in options}


def _value(written: str) -> Any:
    """A number, a word, a list, a dict, or a prior such as DP(Gamma(2, 1))."""
    try:
        return _built(ast.parse(written, mode="eval").body)
    except InputError:
        raise
    except (SyntaxError, TypeError, ValueError) as error:
        if any(mark in written for mark in "([{"):
            raise InputError(f"cannot read {written!r}: {error}") from error
        return written  # such as BE-BE-CE


def _built(node: ast.expr) -> Any:
    match node:
        case ast.Name(word):
            return {"true": True, "false": False, "none": None}.get(word.lower(), word)
        case ast.Tuple(items) | ast.List(items):
            return list(map(_built, items))
        case ast.Dict(keys, values):
            return {ast.literal_eval(key or ""): _built(value) for key, value in zip(keys, values, strict=True)}
        case ast.Call(ast.Name(name), arguments, keywords):
            if (kind := {known.lower(): kind for known, kind in NAMEABLE.items()}.get(name.lower())) is None:
                raise InputError(f"there is no prior or family {name!r}; there are {', '.join(NAMEABLE)}")
            return kind(*map(_built, arguments), **{str(word.arg): _built(word.value) for word in keywords})
    return ast.literal_eval(node)
