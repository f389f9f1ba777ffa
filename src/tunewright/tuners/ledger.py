"""The costs that a tuner knows, and fair ways to compare configurations by them."""

from __future__ import annotations

import math
from bisect import bisect_left, bisect_right, insort
from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from tunewright.space import Config
from tunewright.space.configs import Key, key
from tunewright.stats.experiment import Floats, Integers
from tunewright.tuners.protocol import Block, Trial


def best_first(costs: Floats) -> Integers:
    """The order of the columns: the fewest failures, then the lowest mean. Rows are centred, since NaN leaves gaps."""
    worked, made = np.isfinite(costs), np.maximum((~np.isnan(costs)).sum(axis=0), 1)
    values = np.where(worked, costs, 0)
    excess = np.where(worked, values - (values.sum(axis=1) / np.maximum(worked.sum(axis=1), 1))[:, None], 0)
    return np.lexsort((excess.sum(axis=0) / made, -worked.sum(axis=0) / made))


class Ledger:
    def __init__(self, evidence: Iterable[tuple[Trial, float]] = ()) -> None:
        self._costs: dict[Key, dict[Block, float]] = defaultdict(dict)
        self._sorted: dict[Block, list[float]] = defaultdict(list)
        for trial, cost in evidence:
            self.add(trial, cost)

    def add(self, trial: Trial, cost: float) -> None:
        self._costs[key(trial.config)][trial.block] = cost
        insort(self._sorted[trial.block], cost)

    def of(self, config: Config) -> dict[Block, float]:
        return self._costs.get(key(config), {})

    def table(self, configs: Sequence[Config], blocks: Iterable[Block]) -> Floats:
        """A row for each block and a column for each configuration, with NaN where there is no run."""
        columns = [self.of(config) for config in configs]
        rows = [[column.get(block, math.nan) for column in columns] for block in blocks]
        return np.array(rows, dtype=float).reshape(len(rows), len(configs))

    def ranked(self, configs: Sequence[Config], blocks: Iterable[Block]) -> list[Config]:
        return [configs[at] for at in best_first(self.table(configs, blocks))]

    def standing(self, config: Config) -> float:
        """From 0 to 1: the mean share of the runs on its blocks that beat it. A failure stands at 1.

        This compares configurations that ran on different instances, whatever their scales.
        """
        shares = [
            1 if cost == math.inf else (bisect_left(rivals, cost) + bisect_right(rivals, cost)) / 2 / len(rivals)
            for block, cost in self.of(config).items()
            if (rivals := self._sorted[block])
        ]
        return sum(shares) / len(shares) if shares else 1.0

    def leaders(self, count: int) -> list[Config]:
        """The best known, where a standing counts for less the fewer runs it rests on."""

        def tempered(config: Config) -> float:
            runs = len(self.of(config))
            return (self.standing(config) * runs + 1) / (runs + 2)

        return sorted(map(dict, self._costs), key=tempered)[:count]
