"""`auto` for run times, with adaptive capping: a run is stopped once it is plainly slower than the leader.

The leader runs first on each block, and its time sets one cap for the others there. Those that reach it tie for last
place in the block, which is all that the model takes from them.
"""

from __future__ import annotations

import math
from collections import deque

from tunewright.tuners.auto import Auto
from tunewright.tuners.protocol import Block, Problem, Trial
from tunewright.tuners.surrogate import one_thread

LEAST_CAP = 0.01  # Seconds. Shorter times are mostly the noise of the clock.


class Capping(Auto):
    def __init__(self, problem: Problem) -> None:
        self._caps: dict[Block, float | None] = {}
        self._held: dict[Block, list[Trial]] = {}
        self._ready = deque[Trial]()
        super().__init__(problem)

    def ask(self) -> Trial | None:
        """Leaders go out some blocks ahead, so that no worker waits for a cap."""
        while self._unspent > 0 and (self._has_room() or (self._queue and self._queue[0].block in self._held)):
            if (trial := super().ask()) is None:
                break
            if trial.block in self._held:
                self._held[trial.block].append(trial)
            elif trial.block in self._caps:
                self._ready.append(trial._replace(cap=self._caps[trial.block]))
            else:
                self._held[trial.block] = []
                return self._leader_in_place_of(trial)
        return self._ready.popleft() if self._ready else None

    def _leader_in_place_of(self, trial: Trial) -> Trial:
        with one_thread():
            self._refit()
        leader = Trial(self._leaders[:1].configs()[0], trial.block)
        if leader == trial or not (leader in self._queue or self._enqueue(leader.config, trial.block)):
            return trial
        self._queue.remove(leader)
        self._queue.appendleft(trial)
        return leader

    def tell(self, trial: Trial, cost: float) -> None:
        super().tell(trial, cost)
        if trial.block in self._held:
            cap = self._caps[trial.block] = None if cost == math.inf else max(cost, 0) + LEAST_CAP
            self._ready.extend(each._replace(cap=cap) for each in self._held.pop(trial.block))

    def _has_room(self) -> bool:
        return len(self._held) * self._block_size + len(self._ready) < self._problem.lookahead + self._block_size
