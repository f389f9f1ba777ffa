"""The function that the study tunes."""

from functools import lru_cache
from typing import Any

from tunewright.solvers import acs, tsp

STAGNATION = 0
read = lru_cache(maxsize=12)(tsp.read)


def run(config: dict[str, Any], instance: str, seed: int) -> dict[str, float]:
    cities = read(instance)
    counts: dict[str, Any] = {name: max(round(config[name] / 100 * len(cities)), 1) for name in ("ants", "candidates")}
    found = acs.solve(cities, seed=seed, stagnation=STAGNATION, **config | counts)
    return {"length": found.length, "tours": found.tours}
