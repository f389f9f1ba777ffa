"""Costs as seen from within their blocks, where the scale of an instance drops out."""

from __future__ import annotations

import numpy as np
from scipy.special import ndtri

from tunewright.stats.experiment import Floats, Integers, centred, group_means

RAW_SHARE = 0.5
LEAST_BLOCK = 6
SPAN = 1.8  # Standard deviations from the 10th percentile to the 70th, which a disaster or two cannot move.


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
        apart = centred(unit, blocks)
        standardised = apart / np.sqrt(group_means(apart**2, blocks)[blocks])
    return np.asarray(np.where(np.isfinite(standardised), scores + RAW_SHARE * (standardised - scores), scores))


def excesses(costs: Floats, blocks: Integers) -> Floats:
    """How far each cost lies above its block's median, in standard deviations of the usual runs. 0 if unknown."""
    sizes = np.bincount(blocks)
    ordered, starts = costs[np.lexsort((costs, blocks))], np.cumsum(sizes) - sizes
    low, middle, high = (ordered[(starts + np.round(q * (sizes - 1)).astype(int))[blocks]] for q in (0.1, 0.5, 0.7))
    with np.errstate(invalid="ignore", divide="ignore", over="ignore"):
        excess = SPAN * (costs - middle) / (high - low)
    return np.where(np.isfinite(excess) & (sizes[blocks] >= LEAST_BLOCK), excess, 0)
