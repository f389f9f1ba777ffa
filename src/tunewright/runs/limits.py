"""Limits on one run, and the units in which people write them."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass
from numbers import Real

from tunewright.errors import InputError

SECONDS = {"": 1, "ms": 1e-3, "s": 1, "sec": 1, "m": 60, "min": 60, "h": 3600, "d": 86400}
BYTES = {
    **{prefix + suffix: 1000**power for power, prefix in enumerate("kmgt", 1) for suffix in ("", "b")},
    **{prefix + "ib": 1024**power for power, prefix in enumerate("kmgt", 1)},
}
QUANTITY = re.compile(r"\s*(\d+\.?\d*|\.\d+)\s*([a-z]*)\s*")
LEAST_MEMORY = 1_000_000


@dataclass(frozen=True)
class Limits:
    timeout: float | None = None  # Wall seconds.
    memory: int | None = None  # Resident bytes, summed over the process tree.

    @classmethod
    def parse(cls, timeout: float | str | None, memory: float | str | None) -> Limits:
        seconds = _quantity(timeout, SECONDS, "timeout", 'seconds, or text such as "500ms", "10s", "2min" or "none"')
        size = _quantity(memory, BYTES, "memory", 'text such as "500MB" or "2GiB"')
        if size is not None and size < LEAST_MEMORY:
            raise InputError(f'memory = {memory!r} is less than 1 MB; give a unit, as in "500MB"')
        return cls(seconds, None if size is None else round(size))

    def describe_memory(self) -> str:
        return f"{(self.memory or 0) / 1e6:g} MB"


def _quantity(value: float | str | None, units: dict[str, float], name: str, accepted: str) -> float | None:
    if value is None or (isinstance(value, str) and value.strip().lower() == "none"):
        return None
    amount = math.nan
    if isinstance(value, Real) and not isinstance(value, bool):
        amount = float(value)
    elif isinstance(value, str) and (match := QUANTITY.fullmatch(value.lower())) and match[2] in units:
        amount = float(match[1]) * units[match[2]]
    if not 0 < amount < math.inf:
        raise InputError(f"{name} = {value!r} cannot be used; expected a positive amount: {accepted}")
    return amount
