"""How the library tells users about their input."""

import inspect
import traceback
import warnings
from contextvars import ContextVar
from itertools import takewhile
from typing import Any

SUBJECT = ContextVar("subject", default="")  # what notices begin with, such as the file that is being read


class InputError(ValueError):
    """A mistake in the data or the settings. It is a ValueError, and its message names the cause.

    Example:
        >>> import stickzoo as sz
        >>> try:
        ...     sz.GMM(0)
        ... except sz.InputError as error:
        ...     print(error)
        clusters must be a whole number of at least 1, not 0
    """


class MissingColumn(InputError):
    """A table lacks a column that was asked for."""


class Notice(UserWarning):
    """A warning about something that limits a result, such as a number of clusters that reaches the truncation.

    Example:
        >>> import warnings
        >>> import stickzoo as sz
        >>> warnings.simplefilter("error", sz.Notice)  # a script then stops at any
    """


class NotSettled(Notice):
    """A warning that the MCMC chains of a new fit have not converged. Its message says what can still be relied on.

    The checks are described in docs/diagnostics.md, and the remedies in docs/guides/settling.md.

    Example:
        >>> import warnings
        >>> import stickzoo as sz
        >>> warnings.simplefilter("ignore", sz.NotSettled)  # for a trial run; `summary()` still says so
    """


class Interrupted(Notice):
    """Ctrl-C cut a fit short."""


def notify(message: str, kind: type[Notice] = Notice) -> None:
    """Warn at the user's own line."""
    modules = (frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_stack(inspect.currentframe()))
    ours = takewhile(lambda name: name.partition(".")[0] in ("stickzoo", "contextlib", "functools"), modules)
    warnings.warn(SUBJECT.get() + message, kind, stacklevel=len(list(ours)) + 1)


def where(rows: Any, label: object) -> str:
    """A row of a table or column, as its user knows it: "line 3" of a file, or "row 2" of a DataFrame."""
    return f"{rows.index.name or 'row'} {label}"
