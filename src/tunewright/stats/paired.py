"""Inference on paired differences. `groups` holds one array for each instance, with one difference for each seed."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.special import bdtr, stdtr, stdtrit

Groups: TypeAlias = Sequence[NDArray[np.float64]]

ALPHA = 0.05
POWER = 0.8
# Fewer equal differences than this are too easily a coincidence to show that there is no spread.
LEAST_IDENTICAL = 5


@dataclass(frozen=True)
class Estimate:
    """A mean with its standard error, which is infinite when the data cannot tell."""

    mean: float
    error: float = math.inf
    df: float = 1.0

    @property
    def p(self) -> float:
        """Two-sided, against a true mean of zero."""
        if self.error == math.inf:
            return 1.0
        return float(2 * stdtr(self.df, -abs(self.mean) / self.error)) if self.error else float(self.mean == 0)

    def interval(self, alpha: float = ALPHA) -> tuple[float, float]:
        if self.error == math.inf:
            return -math.inf, math.inf
        half = float(stdtrit(self.df, 1 - alpha / 2)) * self.error
        return self.mean - half, self.mean + half


def across_instances(groups: Groups) -> Estimate:
    """The mean difference on new instances like these: Student's t on the instances' means.

    Seeds only sharpen each instance's mean. Counting them as independent would overstate the evidence whenever a
    setting suits some instances better than others.

    >>> across_instances([np.array([1.0, 3.0]), np.array([4.0]), np.array([6.0])]).mean
    4.0
    """
    means = np.array([group.mean() for group in groups])
    if len(means) < 2:
        return Estimate(float(means[0]) if groups else math.nan)
    return _unless_coincidence(
        Estimate(float(means.mean()), float(means.std(ddof=1)) / math.sqrt(len(means)), len(means) - 1), groups
    )


def across_seeds(groups: Groups) -> Estimate:
    """The mean difference on exactly these instances, with Satterthwaite's degrees of freedom."""
    mean = float(np.mean([group.mean() for group in groups])) if groups else math.nan
    if not groups or min(map(len, groups)) < 2:
        return Estimate(mean)
    sizes = np.array([len(group) for group in groups])
    variances = np.array([group.var(ddof=1) for group in groups]) / sizes
    total = float(variances.sum())
    df = 1 / float(np.sum((variances / total) ** 2 / (sizes - 1))) if total else 1.0
    return _unless_coincidence(Estimate(mean, math.sqrt(total) / len(groups), df), groups)


def _unless_coincidence(estimate: Estimate, groups: Groups) -> Estimate:
    without_spread = estimate.error <= 1e-12 * abs(estimate.mean)
    return Estimate(estimate.mean) if without_spread and sum(map(len, groups)) < LEAST_IDENTICAL else estimate


def holm(p_values: Sequence[float], weights: Sequence[float] | None = None) -> tuple[list[float], list[float]]:
    """Holm's adjusted p-values, and for each test the level at which its interval agrees with the decision.

    The level is shared out in proportion to `weights`, which are equal by default.

    >>> holm([0.01, 0.04])
    ([0.02, 0.04], [0.025, 0.05])
    """
    adjusted, levels = list(p_values), list(p_values)
    shares = weights or [1.0] * len(p_values)
    highest, left, level = 0.0, math.fsum(shares), ALPHA
    for index in sorted(range(len(p_values)), key=lambda index: p_values[index] / shares[index]):
        if highest < ALPHA:  # Once a test fails, the procedure stops, and the rest stay at its level.
            level = ALPHA / left
        highest = max(highest, min(1.0, left / shares[index] * p_values[index]))
        adjusted[index], levels[index] = highest, level * shares[index]
        left -= shares[index]
    return adjusted, levels


def sign_test(ups: int, downs: int) -> float:
    """The two-sided exact p-value for ups and downs being equally likely."""
    return min(1.0, 2 * float(bdtr(min(ups, downs), ups + downs, 0.5))) if ups + downs else 1.0


def units_needed(deviation: float, difference: float, alpha: float = ALPHA) -> int:
    """How many units with this standard deviation give a t test 80% power against `difference`."""
    if not deviation:
        return 2
    low, high = 1, 2**40
    while high - low > 1:
        count = (low + high) // 2
        reach = stdtrit(count - 1, 1 - alpha / 2) + stdtrit(count - 1, POWER)
        low, high = (low, count) if reach * deviation <= difference * math.sqrt(count) else (count, high)
    return high


def blocks_needed(groups: Groups, difference: float, available: int, alpha: float = ALPHA) -> tuple[int, int]:
    """The blocks and instances that give `across_instances` 80% power against `difference`.

    More seeds on the `available` instances are preferred, but they cannot average away the spread between instances.
    """
    spread = float(np.var([group.mean() for group in groups], ddof=1))
    repeated = [group for group in groups if len(group) > 1]
    within = float(np.mean([group.var(ddof=1) for group in repeated])) if repeated else 0.0
    between = max(spread - within * float(np.mean([1 / len(group) for group in groups])), 0.0)
    present = max(round(sum(map(len, groups)) / len(groups)), 1)
    for seeds in range(present, 20 * present + 1):
        if (instances := units_needed(math.sqrt(between + within / seeds), difference, alpha)) <= available:
            return max(instances, len(groups)) * seeds, max(instances, len(groups))
    instances = units_needed(math.sqrt(between + within / present), difference, alpha)
    return instances * present, instances
