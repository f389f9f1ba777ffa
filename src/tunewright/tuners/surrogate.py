"""The model behind `auto`: what all the runs so far say about any configuration."""

from __future__ import annotations

import math
from contextlib import AbstractContextManager
from functools import cache

import numpy as np
from threadpoolctl import ThreadpoolController

from tunewright.space.coding import Points
from tunewright.stats.experiment import Floats, Integers, centred
from tunewright.stats.gaussian_process import Kernel, Posterior
from tunewright.tuners.standings import excesses, standings

ANCHORS = 300
KERNEL_ROWS = 300
KERNEL_GROWTH = 1.4
BOLDNESS = 1.2  # A model that is refitted only now and then is too sure of itself.
FAILURE_WEIGHT = 10.0  # In standard deviations of the standings: what a certain failure adds.
LEAST_DISASTER, MOST_DISASTER = 15.0, 60.0  # In the same units.
EXPECTED_STANDING = 0.7  # A run that the model puts further behind its block than this is no surprise.
CHOICE_DISTANCE = 0.5  # About as far apart as two random values of a number.


_threads = cache(ThreadpoolController)


def one_thread() -> AbstractContextManager[object]:
    """Matrices this small gain nothing from threads, which would disturb the runs and vary the rounding."""
    limit: AbstractContextManager[object] = _threads().limit(limits=1, user_api="blas")
    return limit


def sample_by_block(blocks: Integers, most: int, rng: np.random.Generator) -> Integers:
    """The rows of whole blocks, in random order. A block larger than the sample is itself sampled."""
    return np.lexsort((rng.random(len(blocks)), rng.permutation(blocks.max() + 1)[blocks]))[:most]


class Regression:
    """A Gaussian process that follows growing data. Its kernel, the costly part, is refitted only now and then."""

    def __init__(self, prior: Kernel, rng: np.random.Generator) -> None:
        self.kernel, self._rng, self._rows_at_fit = prior, rng, 0

    def fit(self, x: Floats, y: Floats, blocks: Integers, *, thorough: bool) -> Posterior:
        if thorough or len(x) >= KERNEL_GROWTH * self._rows_at_fit:
            rows = sample_by_block(blocks, KERNEL_ROWS, self._rng)
            self.kernel, self._rows_at_fit = self.kernel.fit(x[rows], y[rows], blocks[rows]), len(x)
        anchors = np.unique(x[self._rng.permutation(len(x))[:ANCHORS]], axis=0)
        return Posterior(self.kernel, x, y, blocks, anchors)


class Surrogate:
    """Two regressions: of each run's standing within its block, and of its risk. Lower is better.

    Standings are about the typical run. The risk is what failures and rare, very costly runs add to the mean.
    """

    def __init__(self, levels: Integers, rng: np.random.Generator) -> None:
        self._levels, self._rng = levels, rng
        groups = np.repeat(np.arange(len(levels)), np.where(levels > 2, levels, 1))
        self._standings = Regression(Kernel.prior(groups), rng)
        # Without block effects, which would explain away a whole block in a safe region.
        self._risks = Regression(Kernel.prior(groups, block=0), rng)
        self._standing: Posterior | None = None
        self._failure: Posterior | None = None
        self._rate, self._explores_risk = (0.0, 0.0), False

    def fit(self, points: Points, costs: Floats, blocks: Integers, *, thorough: bool = False) -> None:
        x, y = self._features(points), standings(costs, blocks)
        # A block of ties ranks nothing, and many would persuade the model that there is no noise and no shape.
        rows = (np.bincount(blocks, np.abs(y)) > 0)[blocks] | (not y.any())
        self._standing = self._standings.fit(x[rows], y[rows] / (y[rows].std() or 1), blocks[rows], thorough=thorough)
        disasters = self._disasters(x, excesses(costs, blocks), blocks)
        risk = np.isinf(costs) * FAILURE_WEIGHT + disasters
        self._rate, self._failure, self._explores_risk = (risk.mean(), risk.std()), None, bool(disasters.any())
        if risk.std() > 0:
            self._failure = self._risks.fit(x, (risk - risk.mean()) / risk.std(), 0 * blocks, thorough=thorough)

    def _disasters(self, x: Floats, excess: Floats, blocks: Integers) -> Floats:
        """Runs that cost far more than their setting explains, all at their mean size. One alone shows no pattern."""
        assert self._standing
        if (struck := excess > LEAST_DISASTER).sum() > 1:
            struck &= centred(self._standing.mean(x), blocks) < EXPECTED_STANDING
        size = min(float(np.mean(excess[struck])) - LEAST_DISASTER, MOST_DISASTER) if struck.sum() > 1 else 0.0
        return np.where(struck, size, 0.0)

    def mean(self, points: Points) -> Floats:
        assert self._standing
        x = self._features(points)
        return self._standing.mean(x) + self._risk(x)

    def draw(self, points: Points, count: int, spread: float = BOLDNESS) -> Floats:
        assert self._standing
        x = self._features(points)
        return self._standing.draw(x, count, self._rng, spread) + self._risk(x, count * self._explores_risk)

    def doubt(self, points: Points, against: Points) -> Floats:
        assert self._standing
        x, centre = self._features(points), self._features(against)
        risk = self._rate[1] * self._failure.deviation(x, against=centre) if self._failure else 0.0
        return np.asarray(np.hypot(self._standing.deviation(x, against=centre), risk))

    def _risk(self, x: Floats, draws: int = 0) -> Floats | float:
        if not self._failure:
            return 0.0
        shape = self._failure.draw(x, draws, self._rng) if draws else self._failure.mean(x)
        return np.asarray(np.maximum(self._rate[0] + self._rate[1] * shape, 0))

    def _features(self, points: Points) -> Floats:
        """Any two values of a choice lie equally far apart. An inactive parameter sits in the middle."""
        columns = []
        for column, levels in enumerate(self._levels):
            codes = points.codes[:, column, None]
            if levels > 2:
                chosen = np.where(np.isnan(codes), 1 / levels, codes == np.arange(levels))
                columns.append(chosen * CHOICE_DISTANCE / math.sqrt(2))
            elif levels:
                columns.append(np.where(np.isnan(codes), 0.5, codes) * CHOICE_DISTANCE)
            else:
                columns.append(np.where(np.isnan(codes), 0.5, points.cube[:, column, None]))
        return np.hstack(columns)
