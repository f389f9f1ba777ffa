"""Gaussian process regression for blocked experiments.

The model is y = f(x) + block effect + noise. The prior on f is Matérn 5/2 with one length scale for each group of
columns. The kernel is fitted exactly on a few hundred rows. The posterior is projected onto a set of anchor points
(the deterministic training conditional; Rasmussen and Williams 2006, section 8.3.4), so its cost is linear in the
number of rows, and it is exact when every row is an anchor.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import cho_solve, cholesky, lapack, solve_triangular
from scipy.optimize import minimize

from tunewright.stats.experiment import Floats, Integers

JITTER = 1e-6
ROWS_AT_ONCE = 4_000
TYPICAL_LENGTH, TYPICAL_SIGNAL, TYPICAL_NOISE = 0.3, 3.0, 0.3
EVALUATIONS_IN_A_FIT = 30
# It is not fitted. Responses are centred in their blocks, so a fit would find no block effect, and conclude that a
# block of the best settings is no better than a block of random ones.
BLOCK_VARIANCE = 3.0


@dataclass(frozen=True)
class Kernel:
    groups: Integers  # For each column, the length scale that it uses.
    logs: Floats  # Logarithms of the length scales, then of the signal and noise variances.
    block: float = BLOCK_VARIANCE

    @classmethod
    def prior(cls, groups: Integers, block: float = BLOCK_VARIANCE) -> Kernel:
        """The centre of the log-normal prior, for columns in [0, 1] and a response of unit variance."""
        count = int(groups.max()) + 1
        # Distances grow with the root of the dimension, so length scales must too (Hvarfner et al. 2024).
        return cls(groups, np.log([TYPICAL_LENGTH * math.sqrt(count)] * count + [TYPICAL_SIGNAL, TYPICAL_NOISE]), block)

    @property
    def lengths(self) -> Floats:
        return np.exp(self.logs[:-2])

    @property
    def variances(self) -> tuple[float, float, float]:
        """Of the signal, the block effect and the noise."""
        return math.exp(self.logs[-2]), self.block, math.exp(self.logs[-1])

    def __call__(self, a: Floats, b: Floats) -> Floats:
        r = self._distances(a, b)
        return np.asarray(self.variances[0] * (1 + r + r * r / 3) * np.exp(-r))

    def fit(self, x: Floats, y: Floats, blocks: Integers) -> Kernel:
        """The most probable kernel for these rows, searched for from this one."""
        centre = Kernel.prior(self.groups).logs
        same_block = (blocks[:, None] == blocks).astype(float)

        def loss(logs: Floats) -> tuple[float, Floats]:
            value, gradient = replace(self, logs=logs).surprise(x, y, same_block)
            return value + 0.5 * float(np.sum((logs - centre) ** 2)), gradient + (logs - centre)

        bounds = [(each - 5, each + 4) for each in centre]
        found = minimize(
            loss,
            self.logs,
            jac=True,
            method="L-BFGS-B",
            bounds=bounds,
            options={"maxfun": EVALUATIONS_IN_A_FIT, "ftol": 1e-4},
        )
        return replace(self, logs=found.x)

    def surprise(self, x: Floats, y: Floats, same_block: Floats) -> tuple[float, Floats]:
        """The negative log marginal likelihood, less a constant, and its gradient in `logs`."""
        signal, block, noise = self.variances
        r = self._distances(x, x)
        decay = signal * np.exp(-r)
        smooth = (1 + r + r * r / 3) * decay
        covariance = smooth + block * same_block
        covariance[np.diag_indices(len(x))] += noise
        root = cholesky(covariance, lower=True, check_finite=False)
        weights = cho_solve((root, True), y, check_finite=False)
        inverse = lapack.dpotri(root, lower=True)[0]
        slope = inverse + np.tril(inverse, -1).T - np.outer(weights, weights)
        pull = slope * (1 + r) * decay * (5 / 3)
        scaled = x / self.lengths[self.groups]
        by_column = pull.sum(axis=1) @ scaled**2 - np.sum(scaled * (pull @ scaled), axis=0)
        by_variance = [np.vdot(slope, smooth), noise * np.trace(slope)]
        gradient = np.concatenate([np.bincount(self.groups, by_column), 0.5 * np.array(by_variance)], dtype=float)
        return float(0.5 * y @ weights + np.log(np.diag(root)).sum()), gradient

    def _distances(self, a: Floats, b: Floats) -> Floats:
        scale = math.sqrt(5) / self.lengths[self.groups]
        a, b = a * scale, b * scale
        squares = (a * a).sum(axis=1)[:, None] + (b * b).sum(axis=1) - 2 * a @ b.T
        return np.asarray(np.sqrt(np.maximum(squares, 0, out=squares), out=squares))


class Posterior:
    """What the rows say about f. `blocks` numbers the blocks from 0."""

    def __init__(self, kernel: Kernel, x: Floats, y: Floats, blocks: Integers, anchors: Floats) -> None:
        self.kernel, self._anchors = kernel, anchors
        signal, block, noise = kernel.variances
        identity = np.eye(len(anchors))
        root = cholesky(kernel(anchors, anchors) + JITTER * signal * identity, lower=True, check_finite=False)
        self._whiten = lapack.dtrtri(root, lower=True)[0].T
        # In these features f is linear with standard normal weights. The block effects are integrated out.
        sizes = np.bincount(blocks)
        gram, moment = np.zeros_like(identity), np.zeros(len(anchors))
        totals = np.zeros((len(sizes), len(anchors)))
        for start in range(0, len(x), ROWS_AT_ONCE):
            rows = slice(start, start + ROWS_AT_ONCE)
            features = self._features(x[rows])
            gram += features.T @ features
            moment += features.T @ y[rows]
            present, local = np.unique(blocks[rows], return_inverse=True)
            totals[present] += (np.arange(len(present))[:, None] == local) @ features
        shrunk = totals.T * (block / (noise + sizes * block))
        self._root = cholesky(identity + (gram - shrunk @ totals) / noise, lower=True, check_finite=False)
        self._weights = cho_solve((self._root, True), (moment - shrunk @ np.bincount(blocks, y)) / noise)

    def mean(self, x: Floats) -> Floats:
        weights = self._whiten @ self._weights
        parts = [
            self.kernel(x[at : at + ROWS_AT_ONCE], self._anchors) @ weights for at in range(0, len(x), ROWS_AT_ONCE)
        ]
        return np.concatenate(parts)

    def deviation(self, x: Floats, *, against: Floats) -> Floats:
        """The standard deviation of f(x) minus the mean of f at `against`; blocks hide the overall level."""
        features = self._features(x)
        contrasts = features - self._features(against).mean(axis=0)
        spread = solve_triangular(self._root, contrasts.T, lower=True, check_finite=False)
        return np.asarray(np.sqrt((spread * spread).sum(axis=0) + self._unexplained(features)))

    def draw(self, x: Floats, count: int, rng: np.random.Generator, spread: float = 1.0) -> Floats:
        """`count` plausible versions of f at `x`, one a row, with their deviations from the mean times `spread`."""
        features = self._features(x)
        shocks = solve_triangular(self._root, rng.standard_normal((len(self._anchors), count)), lower=True, trans="T")
        return np.asarray((self._weights + spread * shocks.T) @ features.T)

    def _features(self, x: Floats) -> Floats:
        return np.asarray(self.kernel(x, self._anchors) @ self._whiten)

    def _unexplained(self, features: Floats) -> Floats:
        return np.asarray(np.maximum(self.kernel.variances[0] - (features * features).sum(axis=1), 0))
