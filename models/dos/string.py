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
    """A Degree-of-Sharing string (Mitra, 2015), which says what the groups at each level share. See docs/dos.md.

    Args:
        text: The string, in any letter case and spacing. If it is not coherent, which means that it does not define a
            model, the error names the rule that it breaks.

    Example:
        >>> import stickzoo as sz
        >>> dos = sz.DoS("c-f; g-np; n")
        >>> str(dos), dos.levels
        ('C-F;G-NP;N', 2)
    """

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
        """List the coherent strings, which are those that define a model.

        Args:
            levels: The number of levels: 1, 2 or 3. By default all three are listed.
            like: A pattern, in which `*` stands for anything and `?` for one character, such as `C-F;*;N`.
            sequential: If true, list only the strings with a Markov chain at some level, and if false, only those with
                none.
            nonparametric: If true, list only the strings that learn the number of clusters (NP) at every clustered
                level, and if false, only those in which it is always given (P).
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
        """The number of levels, counting the datapoints as one."""
        return len(self._parts.weights)

    def explain(self) -> str:
        """Say in plain words what the model draws, and what its groups share."""
        return explanation(self._parts)

    def diagram(self) -> str:
        """Draw the model's dependencies as a text diagram."""
        return diagram(self._parts)

    @cached_property
    def _parts(self) -> Parts:
        return parse(self)


@cache
def _coherent(depth: int) -> list[Parts]:
    return [parts for parts in grammatical(depth) if not parts.fault()]
