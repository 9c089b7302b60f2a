"""How the library tells users about their input."""

import warnings


class InputError(ValueError):
    """A mistake in the data or the settings. The message names the cause."""


class Notice(UserWarning):
    """Something about a result that its reader should know."""


def notify(message: str) -> None:
    warnings.warn(message, Notice, stacklevel=3)
