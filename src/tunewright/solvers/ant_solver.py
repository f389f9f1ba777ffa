"""Ant Solver (Solnon 2002) for binary constraint problems, reconstructed, with a dummy operator for tuners to find."""

from __future__ import annotations

import math
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

from tunewright.solvers.arguments import check

LEAST_TRAIL, MOST_TRAIL = 0.01, 4.0


@dataclass(frozen=True, eq=False)
class Problem:
    """`conflicts[i, a, j, b]` says whether value a of variable i rules out value b of variable j."""

    conflicts: NDArray[np.uint8]

    def violations(self, values: Any) -> int:
        variables = np.arange(len(self.conflicts))
        return int(self.conflicts[variables, values][:, variables, values].sum()) // 2


@dataclass(frozen=True)
class Solution:
    values: list[int]
    violations: int
    evaluations: int


def random_problem(
    variables: int, values: int, density: float, tightness: float | None = None, *, seed: int
) -> Problem:
    """By default, at the tightness where about one solution is expected, which is hardest."""
    check(Integral, 2, 4_000 // max(values, 1), variables=variables)
    check(Real, 0.001, 1, density=density)
    rng = np.random.default_rng([variables, values, seed])
    tightness = 1 - values ** (-2 / (density * (variables - 1))) if tightness is None else tightness
    linked = np.triu(rng.random((variables, variables)) < density, 1)
    half = (rng.random((variables, values) * 2) < tightness) & linked[:, None, :, None]
    return Problem((half | half.transpose(2, 3, 0, 1)).astype(np.uint8))


def solve(
    problem: Problem,
    *,
    seed: int = 1,
    evaluations: int = 1_000,
    ants: int = 8,
    alpha: float = 2.0,
    beta: float = 10.0,
    evaporation: float = 0.01,
    repair: bool = False,
    dummy: float = 0.0,
    wasteful: bool = True,
) -> Solution:
    """Build assignments until one violates nothing, or there have been so many `evaluations`.

    Parameters
    ----------
    repair
        Improve each assignment by min-conflicts, which counts as one more evaluation.
    dummy, wasteful
        The chance that an operator which changes nothing takes an ant's turn. If it is `wasteful`, that uses up an
        evaluation, and its best rate is 0. If not, the rate makes no difference at all.
    """
    check(Integral, 0, math.inf, seed=seed)
    check(Integral, 1, 10**9, evaluations=evaluations, ants=ants)
    check(Real, 0, 20, alpha=alpha, beta=beta)
    check(Real, 0, 1, evaporation=evaporation, dummy=dummy)
    variables, values = problem.conflicts.shape[:2]
    flat, best = problem.conflicts.reshape(variables * values, -1), np.zeros(variables, dtype=np.int64)
    settings = int(evaluations), int(ants), float(alpha), float(beta), float(evaporation), bool(repair)
    made = _search(flat, best, *settings, float(dummy * wasteful), *np.random.default_rng(seed).spawn(2))
    return Solution(best.tolist(), problem.violations(best), made)


@njit(cache=True, error_model="numpy")
def _search(
    conflicts: NDArray[np.uint8],
    best: NDArray[np.int64],
    evaluations: int,
    ants: int,
    alpha: float,
    beta: float,
    evaporation: float,
    repair: bool,
    dummy: float,
    rng: np.random.Generator,
    dummy_rng: np.random.Generator,
) -> int:
    """A label is a variable with a value. Pheromone lies between labels, and `clashes` counts each one's conflicts."""
    labels, variables = len(conflicts), len(best)
    values, least, made = labels // variables, labels * labels, 0
    trails, pull = np.full((labels, labels), MOST_TRAIL, np.float32), np.empty(labels, np.float32)
    chosen, leader = np.empty(variables, np.int64), np.empty(variables, np.int64)
    clashes, weights = np.empty(labels, np.int32), np.empty(values)
    while made < evaluations and least:
        leading = labels * labels
        for _ in range(ants):
            made += 1
            if made > 1 and dummy_rng.random() < dummy:
                continue
            chosen[:], clashes[:], pull[:], cost = -1, 0, 1e-9, 0
            for _ in range(variables):
                variable, fewest = 0, np.inf  # The variable with the fewest consistent values, ties at random.
                for other in range(variables):
                    if chosen[other] < 0:
                        free = rng.random()
                        for label in range(other * values, other * values + values):
                            free += clashes[label] == 0
                        if free < fewest:
                            variable, fewest = other, free
                total, label = 0.0, variable * values
                for value in range(values):
                    total += np.float64(pull[label + value]) ** alpha / (1.0 + clashes[label + value]) ** beta
                    weights[value] = total
                draw = rng.random() * total
                for value in range(values - 1):
                    label += weights[value] <= draw
                chosen[variable], cost = label, cost + clashes[label]
                for other in range(labels):
                    clashes[other] += conflicts[label, other]
                    pull[other] += trails[label, other]
            made += repair
            for _ in range(3 * variables if repair else 0):
                variable = int(rng.random() * variables)
                old, label, fewest = chosen[variable], 0, np.inf
                for other in range(variable * values, variable * values + values if clashes[old] else 0):
                    score = clashes[other] + rng.random()
                    if score < fewest:
                        label, fewest = other, score
                if clashes[old] and label != old:
                    chosen[variable], cost = label, cost + clashes[label] - clashes[old]
                    for other in range(labels):
                        clashes[other] += np.int32(conflicts[label, other]) - np.int32(conflicts[old, other])
            for variable in range(variables):
                leader[variable] = chosen[variable] if cost < leading else leader[variable]
                best[variable] = chosen[variable] % values if cost < least else best[variable]
            leading, least = min(leading, cost), min(least, cost)
            if not least or made >= evaluations:
                break
        if 0 < leading < labels * labels:
            for label in range(labels):
                for other in range(labels):
                    trails[label, other] = max(
                        trails[label, other] * np.float32(1 - evaporation), np.float32(LEAST_TRAIL)
                    )
            for one in leader:
                for another in leader:
                    trails[one, another] = min(trails[one, another] + 1 / leading, MOST_TRAIL)
    return min(made, evaluations)
