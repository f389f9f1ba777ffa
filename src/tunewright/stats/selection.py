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
from typing import Literal

import numpy as np

from tunewright.stats.contrasts import MOST_TERMS_TRIED, Lenth, alias_chains
from tunewright.stats.experiment import Experiment, Floats, Term, term_name, with_hierarchy
from tunewright.stats.linear import Fit, estimable
from tunewright.stats.paired import holm
from tunewright.stats.stepwise import LEAST_DF, rivals, stepwise_tests
from tunewright.stats.term_tests import (
    AMPLE_DF,
    Kind,
    Test,
    kind_of,
    lenth_tests,
    size_of,
    term_test,
    tests_across_units,
    unique,
)

Method = Literal["planned", "stepwise", "sparse", "Lenth"]

# How the chance of a false finding is shared out. Main effects are the likeliest to be real, and get the most.
SHARES: dict[Kind, float] = {"main": 0.5, "square": 0.25, "interaction": 0.25}
MOST_INFLATION = 8.0
MOST_PLANNED_COLUMNS = 600
MOST_IDLE_LISTED = 150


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


def select(experiment: Experiment, y: Floats, *, alpha: float = 0.05, skip: Sequence[Term] = ()) -> Selection:
    """Test all main effects, squares and interactions of two factors, apart from those in `skip`."""
    interactions = [term for term in experiment.interactions() if term not in skip and term[::-1] not in skip]
    chains = alias_chains(experiment, [*experiment.main_effects(), *experiment.squares(), *interactions])
    method, tests, margins = _first_tests(experiment, y, chains, alpha)
    kinds = Counter(map(kind_of, tests))
    weights = [1.0 if margins else SHARES[kind_of(term)] / kinds[kind_of(term)] for term in tests]
    adjusted = dict(zip(tests, holm([test.p for test in tests.values()], weights)[0], strict=True))
    passed = [term for term in tests if adjusted[term] < alpha]
    for size in sorted({len(term) for term in tests} - {1, 2}):  # Lenth's method also tests longer interactions.
        longer = itertools.islice(itertools.combinations(experiment.names, size), MOST_TERMS_TRIED)
        chains |= alias_chains(experiment, longer)
    names = _likeliest_names(passed, chains)
    passed = [names[term] for term in passed]
    simple = [term for term in tests if len(term) == 1 and method != "sparse"]
    working = Fit(experiment, y, estimable(experiment, unique([*simple, *passed])))
    second = tests_across_units(working) if experiment.units is not None else {}
    effects = []
    for term, test in tests.items():
        name = names.get(term, term)
        sign = 1 if name == term or name not in working.slices else np.sign(test.size * size_of(working, name)) or 1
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
        experiment, unique([*(t for t in passed if len(t) == 1), *with_hierarchy(passed, experiment.names)])
    )
    reduced = Fit(experiment, y, [term for term in with_hierarchy(kept, experiment.names) if term in kept])
    return Selection([each for each in effects if each.term not in unlisted], method, margins, reduced)


def _first_tests(
    experiment: Experiment, y: Floats, chains: dict[Term, list[Term]], alpha: float
) -> tuple[Method, dict[Term, Test], Lenth | None]:
    """The best method that the runs allow. A stepwise one adds to `chains` the terms that it could not rule out."""
    mains, squares, pairs = ([term for term in chains if kind_of(term) == kind] for kind in SHARES)
    room, is_cube = len(experiment) - experiment.block_count, np.all(np.abs(experiment.x) == 1)
    if room - len(chains) < (AMPLE_DF if is_cube else 2 * LEAST_DF) and (
        found := lenth_tests(experiment, y, squares, alpha)
    ):
        return "Lenth", *found
    if len(chains) <= MOST_PLANNED_COLUMNS and len(estimable(experiment, list(chains), spare=1)) == len(chains):
        planned = Fit(experiment, y, list(chains))
        # A conditional parameter's terms overlap by their nature, so the typical term is what counts.
        if np.median([each.vif for each in list(planned.coefficients.values())[1:]] or [1]) < MOST_INFLATION:
            return "planned", {term: term_test(planned, term) for term in chains}, None
    is_sparse = room - sum(experiment.columns(term).shape[1] for term in mains) < LEAST_DF
    forced = [] if is_sparse else estimable(experiment, mains + squares, spare=LEAST_DF)
    level = alpha if is_sparse else alpha * SHARES["interaction"]
    tests = stepwise_tests(experiment, y, forced, mains if is_sparse else pairs, level)
    chains |= rivals(experiment, y, forced, [term for term, test in tests.items() if test.p < level], chains)
    return "sparse" if is_sparse else "stepwise", tests, None


def _likeliest_names(passed: Sequence[Term], chains: Mapping[Term, list[Term]]) -> dict[Term, Term]:
    """A chain of interactions goes by the member whose factors have real effects of their own."""

    def standing(term: Term) -> tuple[int, int]:
        return len(set(term)), -sum((name,) in passed for name in term)

    return {term: min([term, *chains.get(term, ())], key=standing) for term in passed}
