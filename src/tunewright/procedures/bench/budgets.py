"""Budgets of time: what is spent, and whether another run fits."""

from __future__ import annotations

import math
import time
from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any, Literal, TypeAlias

from tunewright.errors import InputError, whole
from tunewright.runs.limits import Limits, seconds
from tunewright.runs.outcome import Outcome, Status

PILOT_RUNS = 20
LEAST_MORE = 10
PLANNED_SHARE = 0.9
RECENT_RUNS = 200
SURPRISE = 2.0  # A run may take this many times as long as the longest so far.
SMALL_SHARE = 0.05
STOPPING_SECONDS = 0.03  # From a cutoff that we enforce until the run has ended.
LONGEST_FIRST_LEG = 5_000
OWN_SECONDS = 0.002  # For each run, however short it is: mostly a tuner's thinking.
MOST_FOR_A_PILOT = 0.25
SHORTEST_RUN = 1e-4
LARGEST_BATCH = 32


@dataclass(frozen=True)
class TimeBudget:
    seconds: float
    clock: Literal["target", "wall"]

    def cost_of(self, outcome: Outcome) -> float:
        return outcome.wall if self.clock == "wall" else outcome.charged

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
    """Decides whether another run may start. `pending` are the limits of those in progress, or None for the usual one.

    Where a run can be stopped at any time, a budget of target time is never overdrawn: each run in progress has its
    whole limit set aside, and the last one is stopped when the budget is. Elsewhere we go by the longest run so far.
    """

    def __init__(self, budget: TimeBudget, limits: Limits, workers: int, elapsed: float, *, can_stop: bool) -> None:
        self.budget, self._workers, is_wall = budget, workers, budget.clock == "wall"
        self._limit = (limits.cutoff if limits.clock and not is_wall else limits.timeout) or math.inf
        self._can_stop = can_stop and not is_wall
        self._delay = 0.0 if limits.clock == "reported" else STOPPING_SECONDS
        self._origin = time.monotonic() - elapsed
        self.restart([])

    def restart(self, outcomes: Iterable[Outcome]) -> None:
        """Count only these runs."""
        self._runs, self._charged, self._longest = 0, 0.0, 0.0
        self._recent = deque[float](maxlen=RECENT_RUNS)
        for outcome in outcomes:
            self.charge(outcome)

    def charge(self, outcome: Outcome) -> None:
        self._recent.append(seconds := max(self.budget.cost_of(outcome), SHORTEST_RUN))
        self._runs, self._charged, self._longest = self._runs + 1, self._charged + seconds, max(self._longest, seconds)

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self._origin

    @property
    def left(self) -> float:
        return self.budget.seconds - (self.elapsed if self.budget.clock == "wall" else self._charged)

    def admits(self, pending: Sequence[float | None]) -> bool:
        count, likely = len(pending), min(self._limit, SURPRISE * self._longest)
        if not count:
            return not self._runs or self.left >= (self._delay + self._pace / 2 if self._can_stop else likely)
        if self._can_stop or (self.budget.clock == "target" and self._limit <= SMALL_SHARE * self.budget.seconds):
            return sum((each or self._limit) + self._delay for each in (*pending, None)) <= self.left
        if count >= self._workers + self._runs // 2:  # The first few runs say little about the longest.
            return False
        return likely + count // self._workers * (self._longest if self.budget.clock == "wall" else likely) <= self.left

    @property
    def last_stop(self) -> float | None:
        """When to stop a run that the budget could not pay for in full. The very first run is let be."""
        room = self.left - self._delay
        return room if self._can_stop and self._runs and room < self._limit else None

    def runs_that_fit(self) -> int:
        """A little fewer than expected, so that a tuner usually reaches its own end."""
        if not self._runs:
            return PILOT_RUNS
        pace = self._pace / self._workers
        if self.budget.clock == "wall" and self._runs > PILOT_RUNS:  # The tuner's own thinking takes time too.
            pace = max(pace, self.elapsed / self._charged * self._pace)
        expected = min(PLANNED_SHARE * self.left / pace, max(LONGEST_FIRST_LEG, 10 * self._runs))
        return max(int(expected), LEAST_MORE) if self.admits([]) else 0

    @property
    def _pace(self) -> float:
        return sum(self._recent) / len(self._recent)


class Ration:
    """A budget of time for a procedure that plans whole batches, where `Allowance` admits a search's runs one by one.

    Such a procedure shares out what is left, so it repeats only if that follows from the stored times. The clock
    merely ends it.
    """

    def __init__(self, budget: TimeBudget, limits: Limits, workers: int, earlier: Sequence[Outcome]) -> None:
        """`earlier` runs cost nothing, but show the pace."""
        self._budget, self._workers, is_wall = budget, workers, budget.clock == "wall"
        self._left = budget.seconds * (PLANNED_SHARE * workers if is_wall else 1)
        self._pilot_ends = (1 - MOST_FOR_A_PILOT) * self._left
        self._most = PLANNED_SHARE * budget.seconds / OWN_SECONDS if is_wall else 10**6
        self._deadline = time.monotonic() + budget.seconds if is_wall else math.inf
        self._cutoff = limits.cutoff if limits.clock and not is_wall else None
        self._own = deque[float](maxlen=RECENT_RUNS)
        self._paces = deque((budget.cost_of(each) for each in earlier if not _is_cut_short(each)), maxlen=RECENT_RUNS)
        self._runs = 0

    def charge(self, outcome: Outcome) -> None:
        seconds = self._budget.cost_of(outcome)
        if _is_cut_short(outcome):  # It counts as a usual run, or a design that crashes at once could run for ever.
            seconds = max(seconds, self._pace)
        else:
            self._paces.append(seconds)
        self._own.append(seconds)
        self._runs, self._left = self._runs + 1, self._left - seconds

    @property
    def needs_pilot(self) -> bool:
        return len(self._paces) < PILOT_RUNS and self._left > self._pilot_ends

    @property
    def runs_left(self) -> int:
        """At the recent pace, and leaving room for one as long as the longest of late."""
        if time.monotonic() > self._deadline:
            return 0
        room = self._left - max(self._own, default=0)
        return max(int(min(room / self._pace, self._most - self._runs)), 0)

    def batch_size(self, made: int) -> int:
        """New settings may be far slower than the last. So a batch could all reach the cutoff, or else grows slowly."""
        safe = int(self._left / self._cutoff) if self._cutoff else max(made, self._workers)
        return max(min(safe, max(LARGEST_BATCH, 4 * self._workers)), 1)

    @property
    def _pace(self) -> float:
        return max(fmean(self._paces), SHORTEST_RUN) if self._paces else OWN_SECONDS


def _is_cut_short(outcome: Outcome) -> bool:
    return outcome.is_failure and outcome.status is not Status.TIMEOUT
