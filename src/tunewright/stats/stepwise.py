"""Choosing among more terms than the runs can fit at once."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence

import numpy as np
from scipy.special import stdtr

from tunewright.stats.experiment import Experiment, Floats, Term, term_name
from tunewright.stats.linear import Fit, estimable
from tunewright.stats.paired import Estimate
from tunewright.stats.term_tests import Test, term_test, unique

LEAST_DF = 3
RIVAL_SS = 4.0  # In residual variances: another term that fits within this of the chosen one cannot be ruled out.


def stepwise_tests(
    experiment: Experiment, y: Floats, forced: Sequence[Term], candidates: Sequence[Term], alpha: float
) -> dict[Term, Test]:
    """Admit the strongest candidate, one at a time, each at the full correction."""
    chosen, level = list(forced), alpha / max(len(candidates), 1)
    scan = _Scan(Fit(experiment, y, chosen), candidates)
    while candidates and scan.df > (LEAST_DF + 2 if forced else LEAST_DF):
        best = max(range(len(scan.t)), key=np.abs(scan.t).__getitem__)
        if 2 * stdtr(scan.df - 1, -abs(scan.t[best])) >= level:
            break
        chosen.append(scan.owners[best])
        scan.admit(chosen[-1])
    while True:
        fit = Fit(experiment, y, chosen := estimable(experiment, chosen, spare=1))
        tests = {term: term_test(fit, term) for term in chosen}
        # An early choice may have stood in for two later ones.
        if (weakest := max(chosen[len(forced) :], key=lambda term: tests[term].p, default=None)) is None:
            break
        if tests[weakest].p < level:
            break
        chosen.remove(weakest)
    for term, t, error in zip(scan.owners, scan.t.tolist(), scan.errors.tolist(), strict=True):
        if term not in tests and 0 < error < math.inf:
            estimate = Estimate(2 * t * error, 2 * error, max(scan.df - 1, 1))
            tests[term] = Test(estimate.mean, t, max(estimate.p, alpha), estimate)
    return tests


class _Scan:
    """The t that each column of some further terms would have if it joined a fit."""

    def __init__(self, fit: Fit, terms: Sequence[Term]) -> None:
        parts = [fit.experiment.columns(term) for term in terms]
        self.owners = [term for term, part in zip(terms, parts, strict=True) for _ in part.T]
        self._columns = fit.experiment.within(np.hstack([np.empty((len(fit.y), 0)), *parts]))
        self._least = 1e-6 * np.einsum("ij,ij->j", self._columns, self._columns)
        self._residuals, self.df, self._floor = fit.residuals, fit.residual.df, fit.floor
        self._remove(fit.basis)

    def admit(self, term: Term) -> None:
        for column in (at for at, owner in enumerate(self.owners) if owner == term):
            if self.errors[column] < math.inf:
                self.df -= 1
                self._remove(self._columns[:, [column]] / np.linalg.norm(self._columns[:, column]))

    def _remove(self, basis: Floats) -> None:
        self._columns -= basis @ (basis.T @ self._columns)
        self._residuals = self._residuals - basis @ (basis.T @ self._residuals)
        sizes = np.einsum("ij,ij->j", self._columns, self._columns)
        lengths = np.sqrt(np.where(sizes > self._least, sizes, np.inf))
        reach = self._residuals @ self._columns / lengths
        self.gains = reach**2
        sigma = np.sqrt(np.maximum(self._residuals @ self._residuals - self.gains, self._floor) / max(self.df - 1, 1))
        self.t, self.errors = reach / sigma, np.where(lengths < np.inf, sigma / lengths, np.inf)


def rivals(
    experiment: Experiment, y: Floats, forced: Sequence[Term], passed: Sequence[Term], chains: Mapping[Term, list[Term]]
) -> dict[Term, list[Term]]:
    """Partial aliasing: the terms that would fit about as well in place of a chosen one."""
    fit = Fit(experiment, y, estimable(experiment, unique([*forced, *passed])))
    others = [term for term in chains if term not in fit.terms and (forced or len(term) == 1)]
    chosen = [term for term in fit.terms if term not in forced]
    found = {}
    for term in chosen if len(others) * len(y) * len(chosen) < 5e7 else ():  # A design that large has no near twins.
        scan = _Scan(Fit(experiment, y, [each for each in fit.terms if each != term]), others)
        close = np.flatnonzero(scan.gains >= fit.anova[term_name(term)].ss - RIVAL_SS * fit.residual.ms)
        twins = unique([scan.owners[at] for at in close])
        found[term] = chains[term] + [each for twin in twins for each in (twin, *chains[twin])]
    return found
