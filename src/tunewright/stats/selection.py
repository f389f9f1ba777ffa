"""Which effects are real?

A term must pass two tests. The first asks whether it is real on these runs, against the residual, with Holm's
correction over all terms. The second asks whether it holds across the units, with a correction within each factor,
so that a factor which suits some instances and harms others is kept with a chance of at most alpha.
"""

from __future__ import annotations

import itertools
import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit

from tunewright.stats.contrasts import MOST_TERMS_TRIED, Lenth, alias_chains, lenth, orthogonal_contrasts
from tunewright.stats.experiment import Experiment, Floats, Term, term_name, with_hierarchy
from tunewright.stats.linear import Fit, estimable
from tunewright.stats.paired import Estimate, holm
from tunewright.stats.units import across_units

Kind = Literal["main", "square", "interaction"]
Method = Literal["planned", "stepwise", "Lenth"]

# How the chance of a false finding is shared out. Main effects are the likeliest to be real, and get the most.
SHARES: dict[Kind, float] = {"main": 0.5, "square": 0.25, "interaction": 0.25}
AMPLE_DF = 10
LEAST_LENTH_CONTRASTS = 6
MOST_INFLATION = 8.0
MOST_PLANNED_COLUMNS = 600
MOST_IDLE_LISTED = 150
RIVAL_SS = 4.0  # In residual variances: another term that fits within this of the chosen one cannot be ruled out.


@dataclass(frozen=True)
class Effect:
    """One term's effect on the response.

    Attributes
    ----------
    size
        High minus low; for a square, the ends less the middle; for several unordered values, the best to the worst.
    aliases
        The terms that these runs cannot tell from this one. The effect belongs to them together.
    t, p
        Against the residual. `p` is adjusted for all the terms tested.
    interval, p_across
        The 95% interval and the p-value, from the differences between units where there are any.
    variation
        The variance of the estimate across units, over what the residual alone would give.
    finding
        "real"; "varies" if it is real on these runs but does not hold across the units; "possible" if Lenth's method
        finds it only when taken by itself; or "none".
    """

    term: Term
    aliases: tuple[Term, ...]
    size: float
    t: float
    p: float
    interval: tuple[float, float]
    p_across: float
    variation: float
    finding: Literal["real", "varies", "possible", "none"]

    @property
    def name(self) -> str:
        return " = ".join(map(term_name, (self.term, *self.aliases)))


@dataclass(frozen=True)
class Selection:
    """`effects` come largest first. `fit` holds the terms that passed the first test, with their hierarchy."""

    effects: list[Effect]
    method: Method
    lenth: Lenth | None
    fit: Fit


class _Test(NamedTuple):
    size: float
    t: float
    p: float
    estimate: Estimate


def kind_of(term: Term) -> Kind:
    return "main" if len(term) == 1 else "square" if len(set(term)) == 1 else "interaction"


def select(experiment: Experiment, y: Floats, *, alpha: float = 0.05, skip: Sequence[Term] = ()) -> Selection:
    """Test all main effects, squares and interactions of two factors, apart from those in `skip`."""
    interactions = [term for term in experiment.interactions() if term not in skip and term[::-1] not in skip]
    chains = alias_chains(experiment, [*experiment.main_effects(), *experiment.squares(), *interactions])
    method, tests, margins = _first_tests(experiment, y, chains, alpha)
    kinds = Counter(map(kind_of, tests))
    weights = [1.0 if margins else SHARES[kind_of(term)] / kinds[kind_of(term)] for term in tests]
    adjusted = dict(zip(tests, holm([test.p for test in tests.values()], weights)[0], strict=True))
    passed = [term for term in tests if adjusted[term] < alpha]
    if method == "stepwise":
        chains |= _rivals(experiment, y, passed, chains)
    for size in {len(term) for term in tests} - {1, 2}:  # Lenth's method also tests longer interactions.
        longer = itertools.islice(itertools.combinations(experiment.names, size), MOST_TERMS_TRIED)
        chains |= alias_chains(experiment, longer)
    names = _likeliest_names(passed, chains)
    passed = [names[term] for term in passed]
    simple = [term for term in tests if len(term) == 1]
    working = Fit(experiment, y, estimable(experiment, _unique([*simple, *passed])))
    second = _second_tests(working) if experiment.units is not None else {}
    effects = []
    for term, test in tests.items():
        name = names.get(term, term)
        sign = 1 if name == term or name not in working.slices else np.sign(test.size * _size(working, name)) or 1
        effect = Effect(
            term=name,
            aliases=tuple(each for each in (term, *chains.get(term, ())) if each != name),
            size=float(sign * test.size),
            t=float(sign * test.t),
            p=adjusted[term],
            interval=replace(test.estimate, mean=float(sign * test.estimate.mean)).interval(),
            p_across=math.nan,
            variation=math.nan,
            finding="real" if name in passed else "possible" if margins and test.p < alpha else "none",
        )
        if name in second:
            estimate, p, variation = second[name]
            level = alpha * SHARES[kind_of(name)] / (len(experiment.factors) - 1 if len(set(name)) > 1 else 1)
            finding = "varies" if name in passed and not p < level else effect.finding
            effect = replace(effect, size=estimate.mean, interval=estimate.interval(), finding=finding)
            effect = replace(effect, p_across=p, variation=variation)
        effects.append(effect)
    effects.sort(key=lambda each: (each.finding == "none", -abs(each.size)))
    idle = sorted((each for each in effects if each.finding == "none" and len(each.term) > 1), key=lambda e: -abs(e.t))
    unlisted = {each.term for each in idle[MOST_IDLE_LISTED:] if method != "planned"}
    kept = estimable(
        experiment, _unique([*(t for t in passed if len(t) == 1), *with_hierarchy(passed, experiment.names)])
    )
    reduced = Fit(experiment, y, [term for term in with_hierarchy(kept, experiment.names) if term in kept])
    return Selection([each for each in effects if each.term not in unlisted], method, margins, reduced)


def _first_tests(
    experiment: Experiment, y: Floats, chains: Mapping[Term, list[Term]], alpha: float
) -> tuple[Method, dict[Term, _Test], Lenth | None]:
    room = len(experiment) - experiment.block_count
    repeats = len(experiment) - int(experiment.treatments().max()) - 1
    if room - len(chains) < AMPLE_DF and not repeats:
        contrasts = orthogonal_contrasts(experiment) or []
        if len(contrasts) >= LEAST_LENTH_CONTRASTS:
            return "Lenth", *_lenth_tests(Fit(experiment, y, contrasts), alpha)
    if len(chains) <= MOST_PLANNED_COLUMNS and len(estimable(experiment, list(chains), spare=1)) == len(chains):
        planned = Fit(experiment, y, list(chains))
        # A conditional parameter's terms overlap by their nature, so the typical term is what counts.
        if np.median([each.vif for each in list(planned.coefficients.values())[1:]] or [1]) < MOST_INFLATION:
            return "planned", {term: _test(planned, term) for term in chains}, None
    return "stepwise", _stepwise_tests(experiment, y, list(chains), alpha), None


def _lenth_tests(fit: Fit, alpha: float) -> tuple[dict[Term, _Test], Lenth]:
    sizes = {term: _size(fit, term) for term in fit.terms}
    margins = lenth({term_name(term): size for term, size in sizes.items()}, alpha)
    error = max(margins.pse, math.sqrt(fit.floor))
    estimates = {term: Estimate(size, error, margins.df) for term, size in sizes.items()}
    return {term: _Test(each.mean, each.mean / error, each.p, each) for term, each in estimates.items()}, margins


def _stepwise_tests(experiment: Experiment, y: Floats, terms: list[Term], alpha: float) -> dict[Term, _Test]:
    """With more interactions than the runs can fit, admit the strongest, one at a time, at the full correction."""
    candidates = [term for term in terms if kind_of(term) == "interaction"]
    chosen = estimable(experiment, [term for term in terms if kind_of(term) != "interaction"], spare=1)
    level, forced = alpha * SHARES["interaction"] / max(len(candidates), 1), len(chosen)
    scan = _Scan(Fit(experiment, y, chosen), candidates)
    while candidates and scan.df > AMPLE_DF / 2:
        best = max(range(len(scan.t)), key=np.abs(scan.t).__getitem__)
        if 2 * stdtr(scan.df - 1, -abs(scan.t[best])) >= level:
            break
        chosen.append(scan.owners[best])
        scan.admit(chosen[-1])
    while True:
        fit = Fit(experiment, y, chosen := estimable(experiment, chosen, spare=1))
        tests = {term: _test(fit, term) for term in chosen}
        # An early choice may have stood in for two later ones.
        if (weakest := max(chosen[forced:], key=lambda term: tests[term].p, default=None)) is None:
            break
        if tests[weakest].p < level:
            break
        chosen.remove(weakest)
    for term, t, error in zip(scan.owners, scan.t.tolist(), scan.errors.tolist(), strict=True):
        if term not in tests and 0 < error < math.inf:
            estimate = Estimate(2 * t * error, 2 * error, max(scan.df - 1, 1))
            tests[term] = _Test(estimate.mean, t, max(estimate.p, 100 * level), estimate)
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


def _rivals(
    experiment: Experiment, y: Floats, passed: Sequence[Term], chains: Mapping[Term, list[Term]]
) -> dict[Term, list[Term]]:
    """Partial aliasing: the terms that would fit about as well in place of a chosen interaction."""
    fit = Fit(experiment, y, estimable(experiment, _unique([*(term for term in chains if len(term) == 1), *passed])))
    others = [term for term in chains if term not in fit.terms]
    weakest = sorted((t for t in fit.terms if len(t) > 1), key=lambda term: fit.anova[term_name(term)].ss)
    found = {}
    for term in weakest if len(others) * len(y) * len(weakest) < 5e7 else ():  # A design that large has no near twins.
        scan = _Scan(Fit(experiment, y, [each for each in fit.terms if each != term]), others)
        close = np.flatnonzero(scan.gains >= fit.anova[term_name(term)].ss - RIVAL_SS * fit.residual.ms)
        rivals = _unique([scan.owners[at] for at in close])
        found[term] = chains[term] + [each for rival in rivals for each in (rival, *chains[rival])]
    return found


def _likeliest_names(passed: Sequence[Term], chains: Mapping[Term, list[Term]]) -> dict[Term, Term]:
    """A chain of interactions goes by the member whose factors have real effects of their own."""

    def standing(term: Term) -> tuple[int, int]:
        return len(set(term)), -sum((name,) in passed for name in term)

    return {term: min([term, *chains.get(term, ())], key=standing) for term in passed}


def _second_tests(fit: Fit) -> dict[Term, tuple[Estimate, float, float]]:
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


def _size(fit: Fit, term: Term) -> float:
    return float(_contrasts(fit, term)[0] @ fit.beta)


def _test(fit: Fit, term: Term) -> _Test:
    estimate, source = fit.contrast(_contrasts(fit, term)[0]), fit.anova[term_name(term)]
    t = math.copysign(math.sqrt(source.f), estimate.mean)
    if source.df > 1:  # The t that would be as surprising, so that all terms share one plot.
        t = min(-float(stdtrit(fit.residual.df, max(source.p, 1e-200) / 2)), math.sqrt(source.df * source.f))
    return _Test(estimate.mean, t, source.p, estimate)


def _unique(terms: Sequence[Term]) -> list[Term]:
    return list(dict.fromkeys(terms))
