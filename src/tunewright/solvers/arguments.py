"""Checking a solver's settings, since compiled code would not."""

from __future__ import annotations

import math
from numbers import Integral

from tunewright import InputError


def check(kind: type, low: float, high: float, **values: float) -> None:
    for name, value in values.items():
        if not isinstance(value, kind) or not low <= value <= high:
            limits = f"from {low:g} to {high:g}" if high < math.inf else f"of at least {low:g}"
            raise InputError(f"{name} = {value!r}; expected a {'whole ' * (kind is Integral)}number {limits}")
