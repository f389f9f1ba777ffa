"""The rank tests of a race. A row of `costs` is a block, and a column a candidate. Infinity ranks last."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc, ndtr, stdtrit

from tunewright.stats.experiment import Floats


def ranks(costs: Floats) -> Floats:
    """From 1 within each row; equal values share their mean rank."""
    pairs = zip(np.sort(costs, axis=1), costs, strict=True)
    return np.array([(np.searchsorted(a, row) + np.searchsorted(a, row, "right") + 1) / 2 for a, row in pairs])


def friedman(costs: Floats, alpha: float = 0.05) -> tuple[float, NDArray[np.bool_]]:
    """The p-value, corrected for ties, and which candidates Conover's follow-up finds worse than the best."""
    table = ranks(costs)
    (blocks, candidates), sums, squares = table.shape, table.sum(axis=0), float(np.sum(table**2))
    spread = squares - blocks * candidates * (candidates + 1) ** 2 / 4
    if spread <= 0 or blocks < 2:
        return 1.0, np.zeros(candidates, dtype=bool)
    p = float(chdtrc(candidates - 1, (candidates - 1) * np.sum((sums - sums.mean()) ** 2) / spread))
    df = (blocks - 1) * (candidates - 1)
    limit = stdtrit(df, 1 - alpha / 2) * math.sqrt(max(2 * (blocks * squares - np.sum(sums**2)) / df, 0))
    return p, (sums - sums.min() > limit) & (p < alpha)


def wilcoxon(costs: Floats, alpha: float = 0.05) -> tuple[float, NDArray[np.bool_]]:
    """The same for two candidates, by the signed ranks of their differences and the normal approximation."""
    first, second = costs[costs[:, 0] != costs[:, 1]].T
    if not len(first):
        return 1.0, np.zeros(2, dtype=bool)
    sizes = ranks(np.abs(first - second)[None])[0]
    z = float(sizes @ np.sign(first - second) / np.linalg.norm(sizes))
    p = float(2 * ndtr(-abs(z)))
    return p, np.array([z > 0, z < 0]) & (p < alpha)
