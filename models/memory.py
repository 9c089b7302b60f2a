"""Refuse work that the machine cannot hold, before it starts."""

import psutil

from stickzoo.data import InputError


def check_memory(needed: float, what: str, lower: str) -> None:
    if needed > (memory := psutil.virtual_memory().total):
        raise InputError(
            f"this needs about {needed / 1e9:,.0f} GB ({what}), and the machine has {memory / 1e9:,.0f}; lower {lower}"
        )
