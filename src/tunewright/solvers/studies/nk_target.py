"""The function that the study tunes."""

from functools import cache
from typing import Any

from tunewright.solvers import nk

BITS = 60


@cache
def landscape(instance: int) -> nk.Landscape:
    return nk.random_landscape(BITS, 2 + instance % 5, seed=instance)


def run(config: dict[str, Any], instance: int, seed: int) -> float:
    return 100 * nk.solve(landscape(instance), seed=seed, evaluations=10_000, **config).fitness / BITS
