"""The errors that tunewright raises on purpose. Each message names its cause."""

from collections.abc import Iterable
from difflib import get_close_matches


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
