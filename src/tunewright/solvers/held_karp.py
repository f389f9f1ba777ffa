"""The Held-Karp lower bound on the length of a tour, which lies about 1% below the optimum of a random instance."""

from __future__ import annotations

import math

import numpy as np
from numba import njit
from numpy.typing import NDArray

from tunewright.solvers.tsp import Cities, Floats

ROUNDS = 300


def lower_bound(cities: Cities) -> int:
    """By subgradient ascent: cities that the best 1-tree visits too often pay a toll, and its leaves get a rebate."""
    tolls, drift, best = np.zeros(len(cities)), np.zeros(len(cities)), 0.0
    weight, degrees = _one_tree(cities.distances, tolls)
    for step in weight / len(cities) * np.geomspace(0.3, 0.001, ROUNDS):
        best = max(best, weight - 2 * tolls.sum())
        drift = 0.3 * (degrees - 2) + 0.7 * drift
        tolls += step * drift
        weight, degrees = _one_tree(cities.distances, tolls)
    return math.ceil(best * (1 - 1e-12))


@njit(cache=True)
def _one_tree(distances: NDArray[np.int32], tolls: Floats) -> tuple[float, Floats]:
    """A minimum spanning tree of all cities but the last, by Prim's method, with that one's two cheapest edges."""
    last = len(tolls) - 1
    outside, cost, parent = np.arange(last), np.full(last, np.inf), np.zeros(last, np.int64)
    degrees, weight, city = np.zeros(last + 1), 0.0, last - 1
    for count in range(last - 1, 0, -1):
        nearest, least = 0, np.inf
        for at in range(count):
            through = distances[city, outside[at]] + tolls[city] + tolls[outside[at]]
            if through < cost[at]:
                cost[at], parent[at] = through, city
            if cost[at] < least:
                nearest, least = at, cost[at]
        city = outside[nearest]
        weight += least
        degrees[city] += 1
        degrees[parent[nearest]] += 1
        outside[nearest], cost[nearest], parent[nearest] = outside[count - 1], cost[count - 1], parent[count - 1]
    taken = -1
    for _ in range(2):
        nearest, least = 0, np.inf
        for other in range(last):
            if other != taken and distances[last, other] + tolls[other] < least:
                nearest, least = other, distances[last, other] + tolls[other]
        weight, taken = weight + least + tolls[last], nearest
        degrees[nearest] += 1
        degrees[last] += 1
    return weight, degrees
