"""Budgets of time: what is spent, and whether another run fits."""

from __future__ import annotations

import math
import time
from collections import deque
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from tunewright.errors import InputError, whole
from tunewright.runs.limits import Limits, seconds

PILOT_RUNS = 20
LEAST_MORE = 10
PLANNED_SHARE = 0.9
RECENT_RUNS = 200
SURPRISE = 2.0  # A run may take this many times as long as the longest so far.


@dataclass(frozen=True)
class TimeBudget:
    seconds: float
    clock: Literal["target", "wall"]

    def __str__(self) -> str:
        return f"{self.seconds:,g} s of {'wall' if self.clock == 'wall' else 'target'} time"


Budget: TypeAlias = int | TimeBudget


def parse_budget(value: Any) -> Budget:
    """A number of runs, or a time with its unit: of the target, or with "wall", by the clock."""
    if not isinstance(value, str):
        return whole("budget", value, 1)
    text = value.strip().lower()
    amount = text.removesuffix("wall").strip()
    if text.isdecimal():
        return whole("budget", int(text[:18]), 1)
    try:
        if amount[-1:].isalpha() and (found := seconds("budget", amount)):
            return TimeBudget(found, "target" if amount == text else "wall")
    except InputError:
        pass
    raise InputError(f'budget = {value!r}; expected a number of runs, target time such as "2h", or "30min wall"')


class Allowance:
    """A run starts only if it and those in progress would fit even if each took unusually long."""

    def __init__(self, budget: TimeBudget, limits: Limits, workers: int, elapsed: float = 0.0) -> None:
        self.budget, self._workers = budget, workers
        self._limit = (limits.cutoff if limits.clock and budget.clock == "target" else limits.timeout) or math.inf
        self._origin = time.monotonic() - elapsed
        self.restart()

    def restart(self) -> None:
        """Forget the runs, to be told them again."""
        self.charged, self._longest, self._recent = 0.0, 0.0, deque[float](maxlen=RECENT_RUNS)

    def charge(self, seconds: float, wall: float) -> None:
        self.charged += seconds
        self._recent.append(wall if self.budget.clock == "wall" else seconds)
        self._longest = max(self._longest, self._recent[-1])

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self._origin

    @property
    def left(self) -> float:
        return self.budget.seconds - (self.elapsed if self.budget.clock == "wall" else self.charged)

    @property
    def reserve(self) -> float:
        return min(self._limit, SURPRISE * self._longest) if self._recent else self._limit

    def admits(self, pending: int) -> bool:
        if self.budget.clock == "wall":
            return self.reserve + pending * self._pace <= self.left if self._recent else pending < self._workers
        return (pending + 1) * self.reserve <= self.left or not (self._recent or pending)

    def runs_that_fit(self) -> int:
        """A little fewer than expected, so that a tuner usually reaches its own end."""
        if not self._recent:
            return PILOT_RUNS
        pace = self._pace
        if self.budget.clock == "wall":  # The tuner's own thinking takes time too.
            pace = max(pace, self.elapsed / (self.charged or 1) * pace * (len(self._recent) > PILOT_RUNS))
        expected = PLANNED_SHARE * (self.left - self.reserve) / max(pace, 1e-9)
        return max(int(min(expected, 10**7)), LEAST_MORE) if self.admits(0) else 0

    @property
    def _pace(self) -> float:
        return sum(self._recent) / len(self._recent) / (self._workers if self.budget.clock == "wall" else 1)
