"""Random search: the baseline that any other tuner must beat."""

from __future__ import annotations

import math

import numpy as np

from tunewright.space import Config
from tunewright.space.configs import key
from tunewright.tuners.ledger import best_first
from tunewright.tuners.protocol import Problem, Trial


class RandomSearch:
    """Runs the baseline and uniformly drawn configurations on the same blocks, and picks the best mean.

    A budget of B buys about sqrt(B)/2 blocks for each of 2 sqrt(B) configurations. A larger budget extends both
    lists, so it carries on from a smaller one.
    """

    def __init__(self, problem: Problem) -> None:
        most_blocks = problem.blocks or problem.budget
        depth = min(max(round(math.sqrt(problem.budget) / 2), 1), most_blocks)
        self._configs = _draw(problem, math.ceil(problem.budget / depth))
        depth = min(math.ceil(problem.budget / len(self._configs)), most_blocks)
        blocks = [problem.block(number) for number in range(depth)]
        self._rows = {key(config): row for row, config in enumerate(self._configs)}
        self._columns = {block: column for column, block in enumerate(blocks)}
        self._costs = np.full((len(self._configs), depth), np.nan)
        self._trials = (Trial(config, block) for block in blocks for config in self._configs)
        for trial, cost in problem.evidence:
            self.tell(trial, cost)

    def ask(self) -> Trial | None:
        return next(self._trials, None)

    def tell(self, trial: Trial, cost: float) -> None:
        row, column = self._rows.get(key(trial.config)), self._columns.get(trial.block)
        if row is not None and column is not None:
            self._costs[row, column] = cost

    def best(self) -> Config:
        return self._configs[int(best_first(self._costs.T)[0])]


def _draw(problem: Problem, count: int) -> list[Config]:
    """The baseline and other distinct configurations: `count` in all, unless the space holds fewer."""
    coding = problem.space.coding
    points = coding.encode([problem.space.baseline, *problem.starts]).distinct()
    for _ in range(20):
        if len(points) < count:
            points = (points + coding.sample(count, problem.rng)).distinct()
    if len(points) < count:  # Sampling is unlikely to reach the last few of a small space.
        points = (points + coding.encode(coding.every(10 * count) or [])).distinct()
    return points[:count].configs()
