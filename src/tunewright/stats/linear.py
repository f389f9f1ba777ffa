"""Least squares with blocks: coefficients, the analysis of variance, and how well the model fits.

Blocks are fixed effects that sum to zero. They are absorbed, not fitted, so any number of them costs nothing.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import fdtrc

from tunewright.errors import InputError
from tunewright.stats.experiment import Experiment, Floats, Term, centred, group_means, term_name
from tunewright.stats.paired import Estimate

DEPENDENT = 1e-8  # A column of which less than this share is new is a combination of the others.
ROUNDING = 1e-14


@dataclass(frozen=True)
class Coefficient:
    """In coded units, with its 95% interval. `vif` is how much other terms and the blocks inflate its variance."""

    estimate: float
    se: float
    t: float
    p: float
    interval: tuple[float, float]
    vif: float


@dataclass(frozen=True)
class Source:
    """A line of an analysis of variance. `f` and `p` are NaN where nothing is tested."""

    ss: float
    df: int
    f: float = math.nan
    p: float = math.nan

    @property
    def ms(self) -> float:
        return self.ss / self.df if self.df else math.nan

    def against(self, error: Source) -> Source:
        if not self.df or not error.df:
            return Source(self.ss, self.df)
        f = self.ms / error.ms
        return Source(self.ss, self.df, f, float(fdtrc(self.df, error.df, max(f, 0))))


@dataclass(frozen=True)
class Explained:
    """Shares of the variation: as fitted, adjusted for the terms spent, and when each run is predicted by the rest."""

    r2: float
    adjusted: float
    predicted: float


class Fit:
    """A linear model of `y`, fitted by QR decomposition.

    Attributes
    ----------
    coefficients
        By term, and "Intercept". A factor with several unordered values has entries such as ``"rule[swap]"``.
    anova
        By term, with partial (type III) sums of squares. `model`, `residual`, `blocks` and `total` complete the table.
    explained
        R², adjusted R² and predicted R², without what the blocks explain. `explained_with_blocks` counts that too.
    """

    def __init__(self, experiment: Experiment, y: Floats, terms: Sequence[Term]) -> None:
        self.experiment, self.y, self.terms = experiment, y, list(terms)
        parts = [experiment.columns(term) for term in terms]
        edges = np.cumsum([0, *(part.shape[1] for part in parts)]).tolist()
        self.slices = {term: slice(*edge) for term, edge in zip(terms, itertools.pairwise(edges), strict=True)}
        self.columns = np.hstack([np.empty((len(y), 0)), *parts])
        self.basis, root = np.linalg.qr(experiment.within(self.columns))
        self._refuse_aliases(root)
        self.unmix = np.linalg.inv(root)  # Turns coordinates in the basis into coefficients.
        within = experiment.within(y)
        self._coordinates = self.basis.T @ within
        self.beta = self.unmix @ self._coordinates
        self.residuals = within - self.basis @ self._coordinates
        self._within = Source(float(within @ within), len(y) - experiment.block_count)
        # An exact fit leaves rounding error, against which other rounding error must not look significant.
        self.floor = len(y) * (ROUNDING * float(np.abs(y).max())) ** 2 + 1e-20 * self._within.ss or 1e-300
        self.residual = Source(max(float(self.residuals @ self.residuals), self.floor), self._within.df - edges[-1])
        self.model = Source(float(self._coordinates @ self._coordinates), edges[-1]).against(self.residual)
        self.total = Source(float(np.sum(centred(y, 0 * experiment.blocks) ** 2)), len(y) - 1)
        self.blocks = Source(max(self.total.ss - self._within.ss, 0), experiment.block_count - 1)

    def __repr__(self) -> str:
        return f"Fit({', '.join(map(term_name, self.terms))}; sigma={self.sigma:.4g}, R2={self.explained.r2:.4g})"

    @property
    def sigma(self) -> float:
        return math.sqrt(self.residual.ms)

    @property
    def fitted(self) -> Floats:
        return np.asarray(self.y - self.residuals)

    @cached_property
    def block_levels(self) -> Floats:
        """Each block's own intercept. Their mean is the model's."""
        return group_means(self.y - self.columns @ self.beta, self.experiment.blocks)

    @cached_property
    def leverage(self) -> Floats:
        blocks = self.experiment.blocks
        return np.asarray(np.sum(self.basis**2, axis=1) + 1 / np.bincount(blocks)[blocks])

    def contrast(self, weights: Floats) -> Estimate:
        """A weighted sum of the coefficients."""
        error = self.sigma * float(np.linalg.norm(weights @ self.unmix))
        return Estimate(float(weights @ self.beta), error if self.residual.df else math.inf, self.residual.df)

    @cached_property
    def coefficients(self) -> dict[str, Coefficient]:
        sizes = np.bincount(self.experiment.blocks)
        centre = group_means(self.columns, self.experiment.blocks).mean(axis=0)
        variance = float(np.mean(1 / sizes) / len(sizes) + np.sum((centre @ self.unmix) ** 2))
        intercept = Estimate(float(self.block_levels.mean()), self.sigma * math.sqrt(variance), self.residual.df)
        inflation = np.sum(self.unmix**2, axis=1) * len(self.y) * self.columns.var(axis=0)
        estimates = [intercept, *map(self.contrast, np.eye(len(self.beta)))]
        return {
            name: Coefficient(each.mean, each.error, each.mean / each.error, each.p, each.interval(), vif)
            for name, each, vif in zip(self._labels(), estimates, [math.nan, *inflation.tolist()], strict=True)
        }

    @cached_property
    def anova(self) -> dict[str, Source]:
        table = {}
        for term, at in self.slices.items():
            ss = self.beta[at] @ np.linalg.solve(self.unmix[at] @ self.unmix[at].T, self.beta[at])
            table[term_name(term)] = Source(float(ss), at.stop - at.start).against(self.residual)
        return table

    @property
    def sequential(self) -> dict[str, float]:
        """Each term's sum of squares after the blocks and the terms before it."""
        return {term_name(term): float(np.sum(self._coordinates[at] ** 2)) for term, at in self.slices.items()}

    @property
    def press(self) -> float:
        """The sum of squared errors in predicting each run from the others. A run alone in its block has none."""
        shared = np.bincount(self.experiment.blocks)[self.experiment.blocks] > 1
        room = 1 - self.leverage[shared]
        return float(np.sum((self.residuals[shared] / room) ** 2)) if np.all(room > DEPENDENT) else math.nan

    @property
    def explained(self) -> Explained:
        return self._explained(self._within)

    @property
    def explained_with_blocks(self) -> Explained:
        return self._explained(self.total)

    def signal_to_noise(self, *, with_blocks: bool = False) -> float:
        """The range of the predictions over their mean standard error, also known as adequate precision."""
        predictions = self.fitted if with_blocks else self.columns @ self.beta
        spent = self.model.df + (self.experiment.block_count if with_blocks else 1)
        return float(np.ptp(predictions)) / math.sqrt(spent * self.residual.ms / len(self.y))

    def _explained(self, whole: Source) -> Explained:
        if whole.ss <= self.floor:
            return Explained(math.nan, math.nan, math.nan)
        return Explained(1 - self.residual.ss / whole.ss, 1 - self.residual.ms / whole.ms, 1 - self.press / whole.ss)

    def _labels(self) -> list[str]:
        labels = ["Intercept"]
        for term in self.terms:
            factors = [each for each in self.experiment.factors if each.name in term]
            levels = [each.values[:-1] for each in factors if not each.ordered and len(each.values) > 2]
            labels += [term_name(term) + "".join(f"[{each}]" for each in at) for at in itertools.product(*levels)]
        return labels

    def _refuse_aliases(self, root: Floats) -> None:
        sizes = np.linalg.norm(self.columns, axis=0)
        owners = [term_name(term) for term, at in self.slices.items() for _ in range(at.start, at.stop)]
        for column, name in enumerate(owners):
            if column >= len(root) or abs(root[column, column]) <= DEPENDENT * sizes[column]:
                weights = np.linalg.solve(root[:column, :column], root[:column, column]) * sizes[:column]
                others = dict.fromkeys(owners[at] for at in np.flatnonzero(np.abs(weights) > 1e-6 * sizes[column]))
                cause = f"is aliased with {', '.join(others)}" if others else "does not vary within any block"
                raise InputError(f"{name} {cause}, so these runs cannot estimate it separately; leave it out")


def estimable(experiment: Experiment, terms: Sequence[Term], *, spare: int = 0) -> list[Term]:
    """The terms, in order, without those that add nothing to the earlier ones or leave fewer than `spare` df."""
    room = max(len(experiment) - experiment.block_count - spare, 0)
    parts = [experiment.columns(term) for term in terms]
    basis, used, kept = np.empty((min(room, sum(part.shape[1] for part in parts)), len(experiment))), 0, []
    for term, part in zip(terms, parts, strict=True):
        if used + part.shape[1] <= room:
            new = experiment.within(part)
            fresh, root = np.linalg.qr(new - basis[:used].T @ (basis[:used] @ new))
            if np.all(np.abs(np.diag(root)) > 100 * DEPENDENT * np.linalg.norm(part, axis=0)):
                basis[used : used + part.shape[1]] = fresh.T
                used += part.shape[1]
                kept.append(term)
    return kept
