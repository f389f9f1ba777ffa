"""The model behind `auto`: what all the runs so far say about any configuration."""

from __future__ import annotations

import math
from contextlib import AbstractContextManager
from functools import cache

import numpy as np
from scipy.special import ndtri
from threadpoolctl import ThreadpoolController

from tunewright.space.coding import Points
from tunewright.stats.experiment import Floats, Integers, group_means
from tunewright.stats.gaussian_process import Kernel, Posterior

ANCHORS = 300
KERNEL_ROWS = 300
KERNEL_GROWTH = 1.4
RAW_SHARE = 0.5
BOLDNESS = 1.2  # A model that is refitted only now and then is too sure of itself.
FAILURE_WEIGHT = 10.0  # In standard deviations of the standings: what a certain failure adds.


_threads = cache(ThreadpoolController)


def one_thread() -> AbstractContextManager[object]:
    """Matrices this small gain nothing from threads, which would disturb the runs and vary the rounding."""
    limit: AbstractContextManager[object] = _threads().limit(limits=1, user_api="blas")
    return limit


class Regression:
    """A Gaussian process that follows growing data. Its kernel, the costly part, is refitted only now and then."""

    def __init__(self, groups: Integers, rng: np.random.Generator) -> None:
        self.kernel, self._rng, self._rows_at_fit = Kernel.prior(groups), rng, 0

    def fit(self, x: Floats, y: Floats, blocks: Integers, *, thorough: bool) -> Posterior:
        if thorough or len(x) >= KERNEL_GROWTH * self._rows_at_fit:
            # Whole blocks, in random order; a block larger than the sample is itself sampled.
            rows = np.lexsort((self._rng.random(len(x)), self._rng.permutation(blocks.max() + 1)[blocks]))[:KERNEL_ROWS]
            self.kernel, self._rows_at_fit = self.kernel.fit(x[rows], y[rows], blocks[rows]), len(x)
        anchors = np.unique(x[self._rng.permutation(len(x))[:ANCHORS]], axis=0)
        return Posterior(self.kernel, x, y, blocks, anchors)


class Surrogate:
    """Two regressions: of each run's standing within its block, and of whether it failed. Lower is better."""

    def __init__(self, levels: Integers, rng: np.random.Generator) -> None:
        self._levels, self._rng = levels, rng
        groups = np.repeat(np.arange(len(levels)), np.where(levels > 2, levels, 1))
        self._standings, self._failures = Regression(groups, rng), Regression(groups, rng)
        self._standing: Posterior | None = None
        self._failure: Posterior | None = None
        self._rate = 0.0, 0.0

    def fit(self, points: Points, costs: Floats, blocks: Integers, *, thorough: bool = False) -> None:
        x, y = self._features(points), standings(costs, blocks)
        self._standing = self._standings.fit(x, y / (y.std() or 1), blocks, thorough=thorough)
        risk = np.isinf(costs) * FAILURE_WEIGHT
        if risk.std() > 0:  # Without block effects, which would explain away a whole block in a safe region.
            self._rate = risk.mean(), risk.std()
            self._failure = self._failures.fit(x, (risk - risk.mean()) / risk.std(), 0 * blocks, thorough=thorough)

    def mean(self, points: Points) -> Floats:
        assert self._standing
        x = self._features(points)
        return self._standing.mean(x) + self._risk(x)

    def draw(self, points: Points, count: int, spread: float = BOLDNESS) -> Floats:
        assert self._standing
        x = self._features(points)
        return self._standing.draw(x, count, self._rng, spread) + self._risk(x)

    def doubt(self, points: Points, against: Points) -> Floats:
        assert self._standing
        x, centre = self._features(points), self._features(against)
        risk = self._rate[1] * self._failure.deviation(x, against=centre) if self._failure else 0.0
        return np.asarray(np.hypot(self._standing.deviation(x, against=centre), risk))

    def _risk(self, x: Floats) -> Floats | float:
        if not self._failure:
            return 0.0
        return np.asarray(np.maximum(self._rate[0] + self._rate[1] * self._failure.mean(x), 0))

    def _features(self, points: Points) -> Floats:
        """Any two values of a choice lie 1 apart. An inactive parameter sits in the middle."""
        columns = []
        for column, levels in enumerate(self._levels):
            codes = points.codes[:, column, None]
            if levels > 2:
                columns.append(np.where(np.isnan(codes), 1 / levels, codes == np.arange(levels)) * math.sqrt(0.5))
            else:
                columns.append(np.where(np.isnan(codes), 0.5, codes if levels else points.cube[:, column, None]))
        return np.hstack(columns)


def standings(costs: Floats, blocks: Integers) -> Floats:
    """Each cost relative to its block, whatever the instance's scale. Failures come last.

    It is a blend of the normal score of the rank, which no outlier can upset, and of the standardised cost, which
    keeps some of the difference between a near miss and a disaster.
    """
    sizes = np.bincount(blocks)
    _, levels = np.unique(costs, return_inverse=True)
    keys = blocks * len(costs) + levels
    ordered = np.sort(keys)
    middle = (np.searchsorted(ordered, keys, "left") + np.searchsorted(ordered, keys, "right")) / 2
    scores = ndtri((middle - (np.cumsum(sizes) - sizes)[blocks]) / sizes[blocks])

    low, high = np.full(len(sizes), np.inf), np.full(len(sizes), -np.inf)
    np.minimum.at(low, blocks, costs)
    np.maximum.at(high, blocks, costs)
    with np.errstate(invalid="ignore", over="ignore"):
        unit = (costs - low[blocks]) / (high - low)[blocks]  # Not finite in a block with a failure or no spread.
        standardised = (unit - _block_mean(unit, blocks)) / np.sqrt(_block_variance(unit, blocks))
    return np.asarray(np.where(np.isfinite(standardised), scores + RAW_SHARE * (standardised - scores), scores))


def _block_mean(values: Floats, blocks: Integers) -> Floats:
    return group_means(values, blocks)[blocks]


def _block_variance(values: Floats, blocks: Integers) -> Floats:
    return _block_mean((values - _block_mean(values, blocks)) ** 2, blocks)
