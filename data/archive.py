"""Grouped data as plain arrays, for the file that holds a fit."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from .grouped import Grouped, Level
from .text.lexicon import Lexicon

_OPENS = "opens_"  # begins the name of an array of marks

Variables = dict[str, tuple[tuple[str, ...], np.ndarray]]  # name: (dimensions, values)


def to_archive(data: Grouped) -> tuple[Variables, dict[str, Any]]:
    """Arrays with named dimensions, and the settings that go beside them as JSON."""
    units = ["point", *(f"level_{i + 2}" for i in range(len(data._levels)))]
    variables: Variables = {
        "values": (("point", "value")[: data.values.ndim], data.values),
        "places": (("row",), data._places),
    }
    if data._repeats is not None:
        variables["repeats"] = (("point",), data._repeats)
    if data._vectors is not None:
        variables["vectors"] = ((units[1], "embedding"), data._vectors)
    for below, unit, level in zip(units, units[1:], data._levels, strict=False):
        variables[f"{unit}_ids"] = ((unit,), level.ids)
        variables[f"{unit}_owner"] = ((below,), level.owner)
    for name, words in (("vocabulary", data.vocabulary), ("spellings", data._spellings)):
        if words is not None:
            variables[name] = (("word",), np.array(words, dtype=object))
    if data._unfiltered is not None:
        variables["unfiltered"] = (("unfiltered_word",), np.array(data._unfiltered, dtype=object))
    details = {} if data._details is None else {str(name): column for name, column in data._details.items()}
    for name, column in details.items():
        variables[name] = ((units[data._row_level - 1],), column.to_numpy())
    for name, marks in () if data._marks is None else data._marks.items():
        variables[f"{_OPENS}{name}"] = ((units[1],), marks.to_numpy())
    settings = {
        "levels": [level.name for level in data._levels],
        "numbered": [level.name for level in data._levels if level.is_numbered],
        "row_level": data._row_level,
        "details": list(details),
        "language": data.language,
        "columns": data._columns,
        "categories": data._categories,
        "embedder": data._embedder,
        "lexicon": data._lexicon and data._lexicon.settings(),
    }
    return variables, settings


def from_archive(arrays: Mapping[str, np.ndarray], settings: Mapping[str, Any]) -> Grouped:
    def words(name: str) -> tuple[str, ...] | None:
        return tuple(map(str, arrays[name])) if name in arrays else None

    def level(number: int, name: str) -> Level:
        ids = arrays[f"level_{number}_ids"]
        ids = ids if ids.dtype.kind in "iuf" else ids.astype(object)
        return Level(name, ids, arrays[f"level_{number}_owner"], name in settings.get("numbered", ()))

    marks = {name.removeprefix(_OPENS): x for name, x in arrays.items() if name.startswith(_OPENS)}
    return Grouped(
        values=arrays["values"],
        vocabulary=words("vocabulary"),
        _levels=tuple(level(number, name) for number, name in enumerate(settings["levels"], start=2)),
        _row_level=settings["row_level"],
        _places=arrays["places"],
        _details=pd.DataFrame({name: arrays[name] for name in settings["details"]}) if settings["details"] else None,
        _spellings=words("spellings"),
        _unfiltered=words("unfiltered"),
        language=settings["language"],
        _columns=settings.get("columns"),
        _categories={name: tuple(names) for name, names in (settings.get("categories") or {}).items()} or None,
        _repeats=arrays.get("repeats"),
        _vectors=arrays.get("vectors"),
        _marks=pd.DataFrame(marks) if marks else None,
        _embedder=settings.get("embedder"),
        _lexicon=settings["language"] and Lexicon.from_settings(settings["language"], settings.get("lexicon")),
    )
