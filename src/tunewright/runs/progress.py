"""How a study is getting on. This holds the facts; a `Display` shows them."""

from __future__ import annotations

import time
from collections import Counter, deque
from contextlib import AbstractContextManager, nullcontext
from typing import NamedTuple

from tunewright.runs.outcome import Outcome
from tunewright.space import Config

SLOW_SECONDS = 2.0
SLOW_FIRST_SECONDS = 10.0


class Running(NamedTuple):
    since: float
    config: Config
    instance: str
    seed: int


class Progress:
    """Written by the runner and read, without locking, by a display in another thread."""

    def __init__(self) -> None:
        self.running: dict[object, Running] = {}
        self.failures: Counter[str] = Counter()
        self.best: Config | None = None
        self._walls: deque[float] = deque(maxlen=200)
        self._made, self._first_start = 0, 0.0
        self.begin("", 0)

    def begin(self, stage: str, total: int, *, done: int = 0, afterwards: int = 0) -> None:
        self.stage, self.total, self.done, self._afterwards = stage, total, done, afterwards

    def start(self, key: object, config: Config, instance: str, seed: int) -> None:
        run = self.running[key] = Running(time.monotonic(), config, instance, seed)
        self._first_start = self._first_start or run.since

    def end(self, key: object, outcome: Outcome) -> None:
        self.running.pop(key, None)
        self._walls.append(outcome.wall)
        self._made += 1
        self.count(outcome)

    def count(self, outcome: Outcome) -> None:
        self.done += 1
        if outcome.is_failure:
            self.failures[outcome.status.value] += 1

    def seconds_left(self) -> float | None:
        """For this stage and those after it, at the pace so far."""
        if self._made < 3:
            return None
        pace = (time.monotonic() - self._first_start) / self._made
        return max(self.total - self.done + self._afterwards, 0) * pace

    def stragglers(self) -> list[Running]:
        """The runs that are taking far longer than the rest, slowest first."""
        walls = sorted(self._walls.copy())
        limit = SLOW_FIRST_SECONDS
        if walls:
            limit = max(SLOW_SECONDS, 10 * walls[len(walls) // 2], 3 * walls[int(0.95 * (len(walls) - 1))])
        late = time.monotonic() - limit
        return sorted((run for run in self.running.copy().values() if run.since < late), key=lambda run: run.since)


class Display:
    """Shows nothing. The terminal's display overrides this."""

    def announce(self, message: str) -> None:
        pass

    def follow(self, progress: Progress) -> AbstractContextManager[object]:
        return nullcontext()
