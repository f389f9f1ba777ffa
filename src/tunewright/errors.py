"""The errors that tunewright raises on purpose. Each message names its cause."""

import operator
from collections.abc import Collection, Iterable
from difflib import get_close_matches
from typing import Any


class TunewrightError(Exception):
    """Something stopped a study; the runs made so far are kept."""


class InputError(TunewrightError, ValueError):
    """A file, an option or an argument cannot be accepted."""


class StoreError(TunewrightError):
    """The store cannot be opened or written."""


class TargetError(TunewrightError):
    """The target cannot be run, always fails, or changed during the study."""


def suggest(word: object, accepted: Iterable[object]) -> str:
    """Say what would be accepted in place of `word`: its nearest spelling, or else a short list."""
    names = {str(each).lower(): each for each in accepted}
    if close := get_close_matches(str(word).lower(), names, n=1):
        return f"did you mean {names[close[0]]!r}?"
    listed = ", ".join(map(repr, list(names.values())[:12]))
    return f"expected one of {listed}{', ...' if len(names) > 12 else ''}" if names else "there are none"


def whole(name: str, value: Any, least: int, most: int | None = None) -> int:
    """`value` as an int, or an error that says what would be accepted."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, bool) or not hasattr(value, "__index__") or not least <= value <= (most or value):
        limits = f"from {least} to {most}" if most else f"of at least {least}"
        raise InputError(f"{name} = {value!r}; expected a whole number {limits}")
    return operator.index(value)


def one_of(name: str, value: object, accepted: Collection[str]) -> None:
    if not isinstance(value, str) or value not in accepted:
        raise InputError(f"{name} = {value!r}; {suggest(value, accepted)}")
