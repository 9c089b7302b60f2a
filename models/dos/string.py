"""The string that users hold."""

import re
from fnmatch import fnmatchcase
from functools import cache, cached_property
from typing import Self

from stickzoo.data import InputError

from .diagram import diagram
from .grammar import Parts, grammatical, parse
from .prose import explanation

_MOST_LISTED = 3  # levels; a fourth gives hundreds of thousands


class DoS(str):
    """A coherent Degree-of-Sharing string, in its standard spelling. See docs/dos.md."""

    def __new__(cls, text: str) -> Self:
        parts = parse(text)
        if fault := parts.fault():
            raise InputError(f"{parts} is not coherent. It breaks {fault}")
        return super().__new__(cls, parts)

    @classmethod
    def all(
        cls,
        levels: int | None = None,
        *,
        like: str = "*",
        sequential: bool | None = None,
        nonparametric: bool | None = None,
    ) -> list[Self]:
        """The coherent strings of one, two or three levels.

        Args:
            like: A pattern, in which * stands for anything and ? for one character, such as "C-F;*;N".
            sequential: Whether some level is a chain, or none is.
            nonparametric: Whether every clustered level is NP, or every one is P.
        """
        if levels not in (None, *range(1, _MOST_LISTED + 1)):
            raise InputError(f"strings are listed for 1 to {_MOST_LISTED} levels, not {levels!r}")
        pattern = re.sub("^C;(?=N?P)", "C;F-", "".join(like.upper().split()))
        return [
            str.__new__(cls, parts)
            for depth in (range(1, _MOST_LISTED + 1) if levels is None else [levels])
            for parts in _coherent(int(depth))
            if fnmatchcase(str(parts), pattern)
            and sequential in (None, any(part.sequential for part in parts.weights))
            and (nonparametric is None or {part.kind for part in parts.clustered} == {"NP" if nonparametric else "P"})
        ]

    @property
    def levels(self) -> int:
        """Counting the datapoints."""
        return len(self._parts.weights)

    def explain(self) -> str:
        """In plain words."""
        return explanation(self._parts)

    def diagram(self) -> str:
        """What depends on what, drawn in text."""
        return diagram(self._parts)

    @cached_property
    def _parts(self) -> Parts:
        return parse(self)


@cache
def _coherent(depth: int) -> list[Parts]:
    return [parts for parts in grammatical(depth) if not parts.fault()]
