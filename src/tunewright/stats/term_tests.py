"""The size of one term, and its test: against the residual, across units, or by Lenth's method."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import stdtrit

from tunewright.stats.contrasts import Lenth, lenth, orthogonal_contrasts
from tunewright.stats.experiment import Experiment, Floats, Term, term_name
from tunewright.stats.linear import Fit, estimable
from tunewright.stats.paired import Estimate
from tunewright.stats.units import across_units

Kind = Literal["main", "square", "interaction"]

AMPLE_DF = 10
LEAST_LENTH_CONTRASTS = 6


class Test(NamedTuple):
    size: float
    t: float
    p: float
    estimate: Estimate


def kind_of(term: Term) -> Kind:
    return "main" if len(term) == 1 else "square" if len(set(term)) == 1 else "interaction"


def lenth_tests(
    experiment: Experiment, y: Floats, squares: Sequence[Term], alpha: float
) -> tuple[dict[Term, Test], Lenth] | None:
    """On the corner runs, if they are an unrepeated orthogonal design. Any other runs serve only for the `squares`."""
    corners = np.all(np.abs(experiment.x) == 1, axis=1)
    corners &= np.bincount(experiment.blocks, corners)[experiment.blocks] > 1
    cube = experiment[corners]
    if not corners.any() or cube.treatments().max() + 1 < len(cube):
        return None
    if len(terms := orthogonal_contrasts(cube) or []) < LEAST_LENTH_CONTRASTS:
        return None
    if (fit := Fit(cube, y[corners], terms)).residual.df >= AMPLE_DF:  # As in a roomy Plackett-Burman design.
        return None
    margins = lenth({term_name(term): size_of(fit, term) for term in terms}, alpha)
    error = max(margins.pse, math.sqrt(fit.floor))
    estimates = {term: Estimate(size_of(fit, term), error, margins.df) for term in terms}
    whole = Fit(experiment, y, estimable(experiment, [*terms, *squares]))
    for term in (each for each in squares if each in whole.slices):
        spread = float(np.linalg.norm(whole.unmix[whole.slices[term]])) * math.sqrt(len(cube)) / 2
        estimates[term] = Estimate(size_of(whole, term), error * spread, margins.df)
    return {term: Test(each.mean, each.mean / each.error, each.p, each) for term, each in estimates.items()}, margins


def tests_across_units(fit: Fit) -> dict[Term, tuple[Estimate, float, float]]:
    """For each term: its size across the units, the p-value, and the variation."""
    rows = {term: _contrasts(fit, term) for term in fit.terms}
    estimates = iter(across_units(fit, np.vstack([np.empty((0, len(fit.beta))), *rows.values()])))
    results = {}
    for term, contrasts in rows.items():
        size, *others = (next(estimates) for _ in contrasts)
        p = min(1.0, len(others) * min(each.p for each in others)) if others else size.p
        results[term] = size, p, (size.error / fit.contrast(contrasts[0]).error) ** 2 if size.error else math.nan
    return results


def _contrasts(fit: Fit, term: Term) -> Floats:
    """First the one that measures the term's size. With several columns, then one for each value against the mean."""
    rows = np.eye(len(fit.beta))[fit.slices[term]]
    if len(rows) == 1:
        return rows * (1 if kind_of(term) == "square" else 2)
    columns = fit.columns[:, fit.slices[term]] @ rows
    contribution = columns @ fit.beta
    return np.vstack([columns[contribution.argmax()] - columns[contribution.argmin()], rows, -rows.sum(axis=0)])


def size_of(fit: Fit, term: Term) -> float:
    return float(_contrasts(fit, term)[0] @ fit.beta)


def term_test(fit: Fit, term: Term) -> Test:
    estimate, source = fit.contrast(_contrasts(fit, term)[0]), fit.anova[term_name(term)]
    t = math.copysign(math.sqrt(source.f), estimate.mean)
    if source.df > 1:  # The t that would be as surprising, so that all terms share one plot.
        t = min(-float(stdtrit(fit.residual.df, max(source.p, 1e-200) / 2)), math.sqrt(source.df * source.f))
    return Test(estimate.mean, t, source.p, estimate)


def unique(terms: Sequence[Term]) -> list[Term]:
    return list(dict.fromkeys(terms))
