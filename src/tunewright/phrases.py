"""Values, counts and lists as text: for commands, messages and reports."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Mapping
from decimal import Decimal
from typing import Any

CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def as_text(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    text = str(value)
    return format(Decimal(text), "f") if isinstance(value, float) and "e" in text else text


def shown(value: Any) -> str:
    """For people, who need no decimal point to know a real number."""
    return as_text(value).removesuffix(".0") if isinstance(value, float) else as_text(value)


def assignments(config: Mapping[str, Any]) -> str:
    return ", ".join(f"{name}={shown(value)}" for name, value in config.items())


def listing(names: Iterable[object], most: int = 12) -> str:
    words = list(map(str, names))
    words = words if len(words) <= most else [*words[: most - 1], f"{len(words) - most + 1} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]])) or "none"


def count(amount: int, noun: str) -> str:
    return f"{amount:,} {noun}{'' if amount == 1 else 's'}"


def printable(text: str) -> str:
    """A target's output or a file's name must not steer the terminal."""
    return CONTROL.sub(lambda found: repr(found[0])[1:-1], text)


def number(value: float, *, signed: bool = False, digits: int = 4) -> str:
    if math.isnan(value):
        return "unknown"
    sign = "+" if signed and value else ""
    return f"{value:{sign},.0f}" if 10 ** (digits - 1) <= abs(value) < 1e15 else f"{value:{sign}.{digits}g}"


def deviations(size: float) -> str:
    return f"{size:.2g} standard deviation{'s' * (f'{size:.2g}' != '1')}"
