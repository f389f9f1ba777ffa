"""Stopping early when a target never works."""

from __future__ import annotations

import json
from collections import deque
from collections.abc import Callable, Iterable

from tunewright.errors import TargetError
from tunewright.runs.outcome import Status
from tunewright.runs.runner import Runner
from tunewright.runs.store import Origin, Run, RunKey
from tunewright.space import Config

QUEUED_RUNS = 10_000
# Enough that a target which fails in half of its space is stopped about once in a million studies.
PATIENCE = 20


class FirstRuns:
    """Sees runs in the order in which they were asked for, so its decision repeats."""

    def __init__(self, runner: Runner, instances: int) -> None:
        self._runner, self._instances = runner, instances
        self._works = any(run.outcome.ok for run in runner.stored.values())
        self._failed: list[Run] = []

    def make(self, wanted: Iterable[tuple[RunKey, Config, Origin]]) -> None:
        """Make and see runs that do not depend on each other's results."""
        waiting: deque[Callable[[], Run]] = deque()
        for run in wanted:
            waiting.append(self._runner.submit(*run))
            if len(waiting) > QUEUED_RUNS:
                self.see(waiting.popleft()())
        for wait in waiting:
            self.see(wait())

    def see(self, run: Run) -> None:
        if not self._works and run.outcome.status is not Status.CAPPED:
            self._works = run.outcome.ok
            self._failed.append(run)
            # One broken instance is not a broken target.
            if len(self._failed) >= PATIENCE and len({each.instance for each in self._failed}) >= min(
                self._instances, 2
            ):
                self.end()

    def end(self) -> None:
        if self._failed and not self._works:
            first = self._failed[0]
            config, instance, seed = first.key
            raise TargetError(
                f"the first {len(self._failed)} runs all failed. The first was {json.loads(config)} on "
                f"{self._runner.instances[instance].name} with seed {seed}:\n{first.outcome.describe()}"
            )
