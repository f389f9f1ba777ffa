"""The default tuner: a blocked response surface, made adaptive.

Racing spends most of its runs on repeating configurations. Here nearly every run tries a new one, and a regression
averages the noise away. docs/tuning.md describes the method.
"""

from __future__ import annotations

import math
from collections import defaultdict, deque
from collections.abc import Sequence

import numpy as np

from tunewright.space import Config
from tunewright.space.coding import Points
from tunewright.space.configs import Key, distinct, key
from tunewright.stats.experiment import Floats, numbered
from tunewright.tuners.protocol import Block, Problem, Trial
from tunewright.tuners.surrogate import Surrogate, one_thread
from tunewright.tuners.vetting import failing, overrule

SMALLEST_BLOCK, LARGEST_BLOCK = 10, 16
OPENING_SHARE, LONGEST_OPENING = 0.15, 1_000
MOST_MODELLED = 16_000
LEADERS = 20
CANDIDATES = 500
UNIFORM_SHARE, DIFFERENCE_SHARE = 0.1, 0.4
GOOD_SHARE = 0.25
SMALLEST_STEP, LARGEST_STEP = 0.03, 0.4
REFIT_GROWTH = 0.02
RUNS_FOR_ANOTHER_BLOCK, MOST_BLOCKS_AT_ONCE = 2_000, 8
SMALL_SPACE, RUNS_OF_EACH = 2_000, 3
CAUTION = 2.0


class Auto:
    stretch = 2_000

    def __init__(self, problem: Problem, pins: Config | None = None, starts: Sequence[Config] | None = None) -> None:
        """With `pins`, it tunes the other parameters from `starts`, and learns from evidence with any values."""
        self._pins = pins or {}
        self._starts = distinct([problem.space.baseline, *problem.starts]) if starts is None else list(starts)
        self._problem, self._coding, self._rng = problem, problem.space.coding, problem.rng
        self._surrogate = Surrogate(self._coding.levels, problem.rng)
        self._every = list(filter(self._is_pinned, self._coding.every(SMALL_SPACE) or []))
        # Larger blocks rank more finely, but a small budget must still see enough instances.
        self._block_size = min(max(round(2 / 3 * math.sqrt(problem.budget)), SMALLEST_BLOCK), LARGEST_BLOCK)
        if self._every:
            self._block_size = min(SMALLEST_BLOCK, max(2, math.ceil(len(self._every) / 2)))
        self._results = list(problem.evidence)
        if not problem.blocks:  # The first runs show the whole space, and the latest the best part of it.
            del self._results[2 * LONGEST_OPENING : -MOST_MODELLED]
        self._left_out = len(problem.evidence) - len(self._results)
        self._taken: dict[Block, set[Key]] = defaultdict(set)
        for trial, _ in problem.evidence:
            self._taken[trial.block].add(key(trial.config))
        self._block_number = len(self._taken) if problem.blocks else 0
        self._points = self._coding.encode([])
        self._leaders = self._coding.encode(
            [problem.incumbent] if problem.incumbent else self._starts or [problem.space.baseline]
        )
        self._good = self._leaders
        self._unspent, self._outstanding = problem.budget - problem.spent, 0
        self._answer: Config | None = None
        self._queue = deque[Trial]()
        self._open()

    def ask(self) -> Trial | None:
        if not self._queue and (len(self._results) >= self._block_size or not self._outstanding):
            with one_thread():
                self._propose()
        if not self._queue:
            return None
        self._unspent -= 1
        self._outstanding += 1
        return self._queue.popleft()

    def tell(self, trial: Trial, cost: float) -> None:
        self._results.append((trial, cost))
        self._outstanding -= 1

    def conclude(self) -> None:
        self._unspent = self._outstanding = 0

    def best(self) -> Config:
        if self._unspent > 0 or self._outstanding or not self._results:
            return self._leaders[:1].configs()[0]
        if self._answer is None:
            with one_thread():
                pinned = [each for each in self._results if self._is_pinned(each[0].config)]
                self._answer = overrule(self._choose(), pinned, self._problem.blocks)
        return self._answer

    def _open(self) -> None:
        """Queue the baseline and a Latin hypercube, unless the evidence already covers the space as well."""
        size = self._block_size
        wanted = max(2, round(min(OPENING_SHARE * self._problem.budget, LONGEST_OPENING) / size)) * size
        if self._every:
            wanted = min(wanted, RUNS_OF_EACH * len(self._every))
        untried = len(self._starts) * bool(self._pins or (self._problem.starts and not self._problem.spent))
        if (count := min(max(wanted - self._coverage(), untried), self._unspent)) > 0:
            drawn = self._coding.latin_hypercube(count, self._rng)
            if self._pins:
                cube = drawn.filled(self._rng)
                if self._starts and self._results:  # The rest is known, so only a few parameters leave the start.
                    known_best = self._leaders[:1].filled(self._rng)
                    cube = np.where(
                        self._rng.random(cube.shape) < 3 / max(cube.shape[1] - len(self._pins), 1), cube, known_best
                    )
                drawn = self._decode(cube)
            configs = [*self._starts, *drawn.configs()][:count]
            for start in range(0, count, size):
                block = self._next_block()
                for config in configs[start : start + size]:
                    self._enqueue(config, block)

    def _coverage(self) -> int:
        """What the evidence is worth in runs of an opening: nothing, if it leaves a free parameter at one value."""
        if self._problem.spent:
            return len(self._results)
        tried = [trial.config for trial, _ in self._results if self._is_pinned(trial.config)]
        if not (known := distinct(tried)):
            return 0
        seen = self._coding.encode(known).spans > 0
        possible = self._decode(self._rng.random((50, len(self._coding.levels)))).spans > 0
        return min(len(tried), len(known) * (RUNS_OF_EACH if self._every else 1)) * bool(np.all(seen | ~possible))

    def _propose(self) -> None:
        """Queue a block by Thompson sampling: each plausible version of the surface names its best untried point.

        In a long search the model changes slowly, so one set of candidates serves several blocks.
        """
        self._refit()
        at_once = min(1 + len(self._results) // RUNS_FOR_ANOTHER_BLOCK, MOST_BLOCKS_AT_ONCE)
        for _ in range(self._problem.blocks or 1):
            blocks = [self._next_block() for _ in range(at_once)]
            candidates = self._candidates(CANDIDATES)
            if self._every and self._problem.blocks:  # So that the last gaps of a small space are found.
                candidates = self._coding.encode(self._every)
            for at, draw in enumerate(self._surrogate.draw(candidates, at_once * self._block_size)):
                block = blocks[at // self._block_size]
                any(self._enqueue(candidates[[row]].configs()[0], block) for row in np.argsort(draw))
            if self._queue:
                return
        self._unspent = 0  # The space is used up.

    def _refit(self) -> None:
        fitted = len(self._points)
        if self._results and (not fitted or len(self._results) >= fitted + REFIT_GROWTH * (fitted + self._left_out)):
            self._fit()

    def _fit(self, *, thorough: bool = False) -> None:
        self._points += self._coding.encode([trial.config for trial, _ in self._results[len(self._points) :]])
        blocks = numbered(trial.block for trial, _ in self._results)
        self._surrogate.fit(self._points, np.array([cost for _, cost in self._results]), blocks, thorough=thorough)
        points = self._decode(self._points.filled(self._rng)).distinct() if self._pins else self._points
        if len(points):
            order = np.argsort(self._surrogate.mean(points), kind="stable")
            self._leaders, self._good = points[order[:LEADERS]], points[order[: int(GOOD_SHARE * len(order)) + 2]]

    def _decode(self, cube: Floats) -> Points:
        points, allowed = self._coding.place(cube, self._pins)
        return points[allowed]

    def _is_pinned(self, config: Config) -> bool:
        return all(config.get(name, value) == value for name, value in self._pins.items())

    def _candidates(self, count: int) -> Points:
        """The leaders, changes of every size to them, steps along the good points, and a few uniform points."""
        rng, unordered = self._rng, self._coding.levels > 0
        shape = (count, len(unordered))
        uniform = rng.random(shape)
        start = self._leaders.cube[rng.integers(len(self._leaders), size=count)]
        start = np.where(np.isnan(start), uniform, start)  # What a change switches on needs a value.
        step = np.exp(rng.uniform(math.log(SMALLEST_STEP), math.log(LARGEST_STEP), (count, 1)))
        switched = np.where(rng.random(shape) < 3 * step, uniform, start)
        moved = np.where(unordered, switched, start + step * rng.standard_normal(shape))
        cube = np.where(rng.random(shape) < rng.uniform(1 / shape[1], 1, (count, 1)), moved, start)
        # As in differential evolution: where the good points lie along a ridge, so do their differences.
        one, other = (self._good[rng.integers(len(self._good), size=count)].filled(rng) for _ in range(2))
        borrowed = np.where(rng.random(shape) < 0.3, one, start)
        along = np.where(unordered, borrowed, start + rng.random((count, 1)) * (one - other))
        cube = np.where(rng.random((count, 1)) < DIFFERENCE_SHARE, along, cube)
        cube[: int(UNIFORM_SHARE * count)] = uniform[: int(UNIFORM_SHARE * count)]
        return (self._leaders + self._decode(cube)).distinct()

    def _choose(self) -> Config:
        """The point that is best even on a cautious estimate. It need not have been run."""
        self._fit(thorough=True)
        centre = self._leaders

        def cautious(points: Points) -> Points:
            bounds = self._surrogate.mean(points) + CAUTION * self._surrogate.doubt(points, centre)
            return points[np.argsort(bounds, kind="stable")]

        has_failures = any(cost == math.inf for _, cost in self._results)
        if has_failures or self._problem.blocks == 1 or len(self._results) < 2 * SMALLEST_BLOCK:
            # An untried point may lie beyond a cliff, and a thin model cannot vouch for one.
            tried = self._points[[self._is_pinned(trial.config) for trial, _ in self._results]] or centre
            ranked = cautious(tried[np.argsort(self._surrogate.mean(tried), kind="stable")[:2_000]]).configs()
            suspects = failing(self._results)
            return next((config for config in ranked if key(config) not in suspects), ranked[0])
        for _ in range(3):
            self._leaders = cautious(self._candidates(2 * CANDIDATES))[:LEADERS]
        return self._leaders[:1].configs()[0]

    def _next_block(self) -> Block:
        while True:
            block = self._problem.block(self._block_number)
            self._block_number += 1
            if self._problem.blocks or block not in self._taken:
                return block

    def _enqueue(self, config: Config, block: Block) -> bool:
        if is_new := key(config) not in self._taken[block] and self._is_pinned(config):
            self._taken[block].add(key(config))
            self._queue.append(Trial(config, block))
        return is_new
