"""The function that the study tunes."""

from functools import cache
from typing import Any

from tunewright.solvers import ant_solver

WASTEFUL = True


@cache
def problem(instance: int) -> ant_solver.Problem:
    return ant_solver.random_problem(40, 8, 0.25, seed=instance)


def run(config: dict[str, Any], instance: int, seed: int) -> float:
    return ant_solver.solve(problem(instance), seed=seed, evaluations=200, wasteful=WASTEFUL, **config).violations
