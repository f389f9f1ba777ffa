"""Does the model describe the runs? Lack of fit, curvature, additivity, and the choice of its order."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from tunewright.stats.experiment import Experiment, Factor, Floats, Term, centred, contains, numbered, term_name
from tunewright.stats.linear import Explained, Fit, Source, estimable

EXTRA = " extra"  # The name of a column added for a test; no factor's name begins with a space.


@dataclass(frozen=True)
class LackOfFit:
    """The residual, split into the model's own error and the pure error between repeats.

    `share` estimates how much of the true variation between settings the model misses. Unlike the p-value, it does
    not grow more alarming as runs are added.
    """

    misfit: Source
    pure_error: Source
    share: float


@dataclass(frozen=True)
class Curvature:
    """The centre's mean less that of the corners, tested against pure error if there is any, else the residual."""

    difference: float
    test: Source
    against_residual: Source
    residual: Source
    lack_of_fit: LackOfFit | None


@dataclass(frozen=True)
class Order:
    """A linear, interaction or quadratic model. `added` tests the terms that it adds to the one before."""

    name: str
    added: Source
    lack_of_fit: LackOfFit | None
    explained: Explained
    terms: tuple[Term, ...]


def pure_error(fit: Fit, *, across_blocks: bool = True) -> Source:
    """The residual of block + treatment; or, without `across_blocks`, only that between repeats in one block."""
    treatments, blocks = fit.experiment.treatments(), fit.experiment.blocks
    if not across_blocks:
        treatments = numbered(zip(treatments.tolist(), blocks.tolist(), strict=True))
    repeated = np.bincount(treatments)[treatments] > 1
    if not repeated.any():
        return Source(0.0, 0)
    treatments, blocks = numbered(treatments[repeated].tolist()), numbered(blocks[repeated].tolist())
    absorbed, fitted = sorted((treatments, blocks), key=np.max, reverse=True)
    indicators = centred(1.0 * (fitted[:, None] == np.arange(fitted.max() + 1)), absorbed)
    y = centred(fit.y[repeated], absorbed)
    effects, _, rank, _ = np.linalg.lstsq(indicators, y, rcond=1e-10)
    return Source(
        max(float(np.sum((y - indicators @ effects) ** 2)), fit.floor), int(len(y) - absorbed.max() - 1 - rank)
    )


def lack_of_fit(fit: Fit, *, across_blocks: bool = True) -> LackOfFit | None:
    """None if no setting was repeated, or if the model has a term for every setting."""
    pure = pure_error(fit, across_blocks=across_blocks)
    misfit = Source(max(fit.residual.ss - pure.ss, 0), fit.residual.df - pure.df).against(pure)
    if not pure.df or misfit.df <= 0:
        return None
    missed, caught = (max(each.ss - each.df * pure.ms, 0) for each in (misfit, fit.model))
    return LackOfFit(misfit, pure, missed / (missed + caught) if missed else 0.0)


def curvature(fit: Fit) -> Curvature | None:
    """Compare centre runs with corner runs. None if either kind is missing.

    It tests the sum of the square terms, so bends in opposite directions cancel. A centre run has every numeric factor
    in the middle, at any level of the other factors. Runs of neither kind are left out.
    """
    whole = fit.experiment
    bent = [whole.names.index(name) for name, _ in whole.squares() if _varies_in_a_block(whole, name)]
    distance = np.abs(whole.x[:, bent])
    centre, corner = ~np.any(distance > 0.6, axis=1), ~np.any(distance < 0.6, axis=1)
    rows = centre != corner
    if not centre[rows].any() or not corner[rows].any():
        return None
    plane = [term for term in fit.terms if len(set(term)) == len(term)]
    if (extended := _with_extra(whole[rows], fit.y[rows], plane, 1.0 * centre[rows])) is None:
        return None
    source, pure = extended.anova[EXTRA], pure_error(extended)
    test = source.against(pure) if pure.df else source
    return Curvature(float(extended.beta[-1]), test, source, extended.residual, lack_of_fit(extended))


def non_additivity(fit: Fit) -> Source | None:
    """Tukey's test with one degree of freedom: do the effects grow with the level of the block?"""
    levels = (fit.block_levels - fit.block_levels.mean())[fit.experiment.blocks]
    product = levels * (fit.columns - fit.columns.mean(axis=0)).dot(fit.beta)
    extended = _with_extra(fit.experiment, fit.y, fit.terms, product)
    return extended.anova[EXTRA] if extended else None


def model_orders(experiment: Experiment, y: Floats) -> list[Order]:
    """The linear, interaction and quadratic models, as far as the runs can estimate them."""
    orders: list[Order] = []
    previous = Fit(experiment, y, [])
    steps = {"linear": experiment.main_effects(), "interaction": experiment.interactions()}
    for name, terms in (steps | {"quadratic": experiment.squares()}).items():
        fit = Fit(experiment, y, estimable(experiment, previous.terms + terms, spare=1))
        if fit.model.df > previous.model.df:
            added = Source(fit.model.ss - previous.model.ss, fit.model.df - previous.model.df).against(fit.residual)
            orders.append(Order(name, added, lack_of_fit(fit), fit.explained, tuple(fit.terms)))
            previous = fit
    return orders


def reduce(fit: Fit, alpha: float = 0.1) -> Fit:
    """Drop the weakest term until all have p below `alpha`, but keep any that a remaining term contains."""
    while free := [t for t in fit.terms if not any(contains(other, t) for other in fit.terms if other != t)]:
        weakest = max(free, key=lambda term: fit.anova[term_name(term)].p)
        if not fit.anova[term_name(weakest)].p > alpha:
            break
        fit = Fit(fit.experiment, fit.y, [term for term in fit.terms if term != weakest])
    return fit


def _varies_in_a_block(experiment: Experiment, name: str) -> bool:
    return bool(np.abs(experiment.within(experiment.columns((name,)))).max() > 1e-9)


def _with_extra(experiment: Experiment, y: Floats, terms: Sequence[Term], column: Floats) -> Fit | None:
    x = np.column_stack([experiment.x, column / (np.abs(column).max() or 1)])
    extended = replace(experiment, factors=(*experiment.factors, Factor(EXTRA)), x=x)
    kept = estimable(extended, [*terms, (EXTRA,)], spare=1)
    return Fit(extended, y, kept) if (EXTRA,) in kept else None
