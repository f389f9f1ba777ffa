"""Limits on one run, and the units in which people write them."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass
from numbers import Real
from typing import Literal

from tunewright.errors import InputError
from tunewright.runs.outcome import Outcome, Status

SECONDS = {"": 1, "ms": 1e-3, "s": 1, "sec": 1, "m": 60, "min": 60, "h": 3600, "d": 86400}
BYTES = {
    **{prefix + suffix: 1000**power for power, prefix in enumerate("kmgt", 1) for suffix in ("", "b")},
    **{prefix + "ib": 1024**power for power, prefix in enumerate("kmgt", 1)},
}
QUANTITY = re.compile(r"\s*(\d+\.?\d*|\.\d+)\s*([a-z]*)\s*")
LEAST_MEMORY = 1_000_000
BEYOND_CUTOFFS = (Status.TIMEOUT, Status.MEMORY)


@dataclass(frozen=True)
class Limits:
    timeout: float | None = None  # Wall seconds.
    memory: int | None = None  # Resident bytes, summed over the process tree.
    cutoff: float | None = None  # Seconds on `clock`. Without a clock, it is only passed to the target.
    clock: Literal["wall", "cpu", "reported"] | None = None
    reported: str = ""  # The response that holds a reported time.
    retries: int = 0

    @classmethod
    def parse(
        cls, timeout: float | str | None, memory: float | str | None, cutoff: float | str | None = None
    ) -> Limits:
        size = _quantity(memory, BYTES, "memory", 'text such as "500MB" or "2GiB"')
        if size is not None and size < LEAST_MEMORY:
            raise InputError(f'memory = {memory!r} is less than 1 MB; give a unit, as in "500MB"')
        return cls(seconds("timeout", timeout), None if size is None else round(size), seconds("cutoff", cutoff))

    @property
    def terms(self) -> dict[str, object]:
        """What decides whether a stored run still holds."""
        return {"timeout": self.timeout, "memory": self.memory, "cutoff": self.cutoff}

    @property
    def are_enforced(self) -> bool:
        """Whether we may have to stop a run."""
        return bool(self.timeout or self.memory or self.clock in ("wall", "cpu"))

    def judge(self, outcome: Outcome, cutoff: float | None) -> Outcome:
        """A run that reached its cutoff is a timeout; if that cutoff was a cap, it is only capped."""
        own_penalty = {}
        if self.clock and cutoff:
            reported = outcome.values.get(self.reported) if outcome.seconds is None else outcome.seconds
            used = {"wall": outcome.wall, "cpu": outcome.cpu, "reported": reported}[self.clock]
            used = outcome.wall if used is None else max(used, 0)
            if outcome.status is Status.CAPPED or (used >= cutoff - 1e-9 and outcome.status not in BEYOND_CUTOFFS):
                # Beside its time, an irace runner may print a cost that has a penalty of its own.
                if outcome.ok and outcome.seconds and self.reported == "cost":
                    own_penalty = {"cost": outcome.values["cost"]}
                outcome, used = outcome.failed(Status.CAPPED, ""), max(used, cutoff)
            outcome = outcome._replace(seconds=used)
        if outcome.status is Status.CAPPED and cutoff == self.cutoff:
            reason = f"it reached the cutoff of {cutoff:g} s" if cutoff else "it reached its cutoff"
            return outcome.failed(Status.TIMEOUT, reason)._replace(values=own_penalty)
        return outcome

    def describe_memory(self) -> str:
        return f"{(self.memory or 0) / 1e6:g} MB"


def seconds(name: str, value: float | str | None) -> float | None:
    return _quantity(value, SECONDS, name, 'seconds, or text such as "500ms", "10s", "2min" or "none"')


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
