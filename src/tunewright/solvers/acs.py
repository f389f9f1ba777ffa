"""Ant Colony System for the travelling salesman problem (Dorigo and Gambardella 1997), without local search."""

from __future__ import annotations

import math
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Literal

import numpy as np

from tunewright import InputError
from tunewright.solvers import ants as colony
from tunewright.solvers.arguments import check
from tunewright.solvers.tsp import Cities

USUAL_STAGNATION = 250
STEPS_AT_ONCE = 2_000_000  # Compiled code cannot be interrupted, so it returns this often.


@dataclass(frozen=True)
class Solution:
    """The best tour that an ant built, and the effort spent."""

    tour: list[int]
    length: int
    tours: int
    iterations: int


def solve(
    cities: Cities,
    *,
    seed: int = 1,
    ants: int = 10,
    candidates: int = 20,
    q0: float = 0.9,
    alpha: float = 1.0,
    beta: float = 2.0,
    rho_local: float = 0.1,
    rho_global: float = 0.1,
    deposit: float = 1.0,
    start: Literal["scattered", "together"] = "scattered",
    tours: int | None = None,
    stagnation: int | None = None,
) -> Solution:
    """Build tours until either limit is reached; with neither, until 250 iterations bring no improvement.

    Parameters
    ----------
    ants, candidates
        The tours of one iteration, and how many of a city's nearest neighbours an ant considers first.
    q0
        The chance that an ant takes the heaviest edge, rather than drawing one in proportion to its weight.
    alpha, beta
        An edge weighs pheromone^alpha / (distance + 0.1)^beta.
    rho_local, rho_global, deposit
        How far an edge's pheromone moves back to its first level when an ant takes it; and how far, after each
        iteration, that of the best tour moves to `deposit` (Q) over its length.
    start
        Whether the ants of an iteration start at random cities, or all at one.
    tours, stagnation
        The most tours, and the most iterations in a row without improvement.

    Examples
    --------
    >>> from tunewright.solvers import tsp
    >>> cities = tsp.uniform(30, seed=1)
    >>> found = solve(cities, tours=500)
    >>> found.length == cities.length(found.tour), found.tours
    (True, 500)
    """
    if tours is None and stagnation is None:
        stagnation = USUAL_STAGNATION
    tours, stagnation = (2**62 if each is None else each for each in (tours, stagnation))
    check(Integral, 0, math.inf, seed=seed)
    check(Integral, 1, math.inf, candidates=candidates, tours=tours, stagnation=stagnation)
    check(Integral, 1, 10**8 // len(cities), ants=ants)
    check(Real, 0, 1, q0=q0, rho_local=rho_local, rho_global=rho_global)
    check(Real, 0, 20, alpha=alpha, beta=beta)  # Beyond this, weights leave the range of a float.
    check(Real, 0, 1e6, deposit=deposit)
    if start not in ("scattered", "together"):
        raise InputError(f'start = {start!r}; expected "scattered" or "together"')

    rng, size = np.random.default_rng(seed), len(cities)
    ground = colony.survey(cities, min(candidates, size - 1), float(beta))
    # Pheromone is counted in units of its first level, 1 / (n * the length of a nearest-neighbour tour).
    reward = deposit * size * _nearest_neighbour_length(cities, int(rng.integers(size)))
    rules = colony.Rules._make([*map(float, (q0, alpha, rho_local, rho_global, reward)), start == "together"])
    trail = colony.first_trail(ground)
    best, length = np.zeros(size, dtype=np.int64), 2**62
    built = iterations = idle = 0
    while built < tours and idle < stagnation:
        limit = min(tours - built, ants * max(STEPS_AT_ONCE // (ants * size), 1))
        trail, length, made, idle = colony.iterate(
            ground, rules, trail, rng, best, length, int(ants), int(limit), idle, int(stagnation)
        )
        built, iterations = built + made, iterations + math.ceil(made / ants)
    return Solution(best.tolist(), int(length), int(built), iterations)


def _nearest_neighbour_length(cities: Cities, first: int) -> int:
    tour, free = [first], np.ones(len(cities), dtype=bool)
    for _ in range(len(cities) - 1):
        free[tour[-1]] = False
        near = cities.neighbours[tour[-1]]
        tour.append(next((city for city in near[:8].tolist() if free[city]), None) or int(near[free[near].argmax()]))
    return cities.length(tour)
