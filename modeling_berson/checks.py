"""Checks of what a caller passes."""

import difflib
from typing import Any


def check_names(given: Any, known: list[str], kind: str) -> None:
    """Refuse a name that is not known, and suggest the nearest that is."""
    for name in given:
        if name not in known:
            nearest = difflib.get_close_matches(str(name), known, n=1)
            raise ValueError(f"Unknown {kind} {name!r}." + (f" Did you mean {nearest[0]!r}?" if nearest else ""))


def check_count(name: str, value: Any, least: int = 1) -> int:
    if isinstance(value, bool) or not hasattr(value, "__index__"):
        raise TypeError(f"{name} must be a whole number, not {value!r}.")
    if value < least:
        raise ValueError(f"{name} must be at least {least}, not {value}.")
    return int(value)
