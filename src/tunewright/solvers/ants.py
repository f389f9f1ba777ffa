"""The compiled core of Ant Colony System.

Two things keep a step cheap however long the candidate list is. Pheromone is sparse: the local update only moves an
edge back toward the first level, so an edge differs from that only if it has lately been on the best tour. And a
roulette weighs only the head of the list; the tail is sampled by rejection under a staircase of its falling weights.
Both leave the distribution of tours as it would be with a full matrix and a full roulette.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from tunewright.solvers.tsp import Cities, Floats

Integers = NDArray[Any]

HEAD = 24
STAIR_GROWTH = 1.3
MOST_REJECTIONS = 60
FADED = 1 + 1e-9

# The fields of a raised edge: its other city, pheromone, that to the power alpha, its weight without pheromone, and
# whether it is on the candidate list.
OTHER, LEVEL, BOOST, BARE, LISTED = range(FIELDS := 5)


class Ground(NamedTuple):
    """What does not change in a run. Weights are relative to a city's nearest neighbour, so that none underflows."""

    distances: Integers
    neighbours: Integers
    candidates: int
    beta: float
    nearest: Floats  # Each city's least distance, plus 0.1.
    head: Floats  # The weights of each city's first neighbours.
    stairs: Integers  # The rank at which each step of the staircase begins, and then `candidates`.
    stair_of: Integers  # For each rank, its step.
    heights: Floats  # For each city, the weight at the start of each step, and at the end of the list.
    areas: Floats  # For each city, the area under the staircase from each step on.


class Rules(NamedTuple):
    q0: float
    alpha: float
    rho_local: float
    together: bool


class Trail(NamedTuple):
    """For each city, its raised edges, and how many they are."""

    edges: Floats
    counts: Integers


def survey(cities: Cities, candidates: int, beta: float) -> Ground:
    stairs = [min(HEAD, candidates)]
    while stairs[-1] < candidates:
        stairs.append(min(round(stairs[-1] * STAIR_GROWTH), candidates))
    ranks = [*range(stairs[0]), *stairs[:-1], candidates - 1]
    lengths = np.take_along_axis(cities.distances, cities.neighbours[:, ranks].astype(np.intp), axis=1) + 0.1
    head, heights = map(np.ascontiguousarray, np.hsplit((lengths[:, :1] / lengths) ** beta, stairs[:1]))
    areas = np.cumsum((heights * np.diff(stairs, append=candidates))[:, ::-1], axis=1)[:, ::-1].copy()
    stair_of = np.maximum(np.searchsorted(stairs, np.arange(candidates + 1), side="right") - 1, 0)
    nearest = lengths[:, 0].astype(float)
    return Ground(
        cities.distances,
        cities.neighbours,
        int(candidates),
        beta,
        nearest,
        head,
        np.array(stairs),
        stair_of,
        heights,
        areas,
    )


@njit(cache=True)
def iterate(
    ground: Ground,
    rules: Rules,
    trail: Trail,
    rng: np.random.Generator,
    best: Integers,
    length: int,
    ants: int,
    tours: int,
    idle: int,
    stagnation: int,
    rho_global: float,
    reward: float,
) -> tuple[Trail, int, int, int]:
    """Build up to so many `tours`, improving `best`. Returns the trail, its length, the tours and the idle count."""
    size, made = len(best), 0
    routes, lengths = np.empty((size, ants), np.uint16), np.empty(ants, np.int64)
    free, weights = np.empty((ants, size // 8 + 1), np.uint8), np.empty(2 * size)
    while made < tours and idle < stagnation:
        count = min(ants, tours - made)
        _build(ground, rules, trail, rng, count, routes, lengths, free, weights)
        made, idle, winner = made + count, idle + 1, -1
        for ant in range(count):
            if lengths[ant] < length:
                length, idle, winner = lengths[ant], 0, ant
        for step in range(size if winner >= 0 else 0):
            best[step] = routes[step, winner]
        for step in range(2 * size):
            city, other = best[step // 2 - step % 2], best[step // 2 - 1 + step % 2]
            if trail.counts[city] == trail.edges.shape[1]:
                trail = _widened(trail)
            # A deposit below the first level would need every edge to be stored, and would only repel the ants.
            _lay(ground, rules.alpha, trail, city, other, rho_global, max(reward / max(length, 1), 1.0))
    return trail, length, made, idle


@njit(cache=True, error_model="numpy")
def _build(
    ground: Ground,
    rules: Rules,
    trail: Trail,
    rng: np.random.Generator,
    ants: int,
    routes: Integers,
    lengths: Integers,
    free: Integers,
    weights: Floats,
) -> None:
    """The ants advance in lockstep, so each meets the pheromone that the others have just worn away.

    This is one function because Numba counts references on each call that passes arrays, which would double its time.
    """
    distances, neighbours, candidates, beta, nearest, head, stairs, stair_of, heights, areas = ground
    edges, counts = trail
    size, first = len(counts), 0

    def is_free(ant: int, city: int) -> int:
        return free[ant, city >> 3] >> (city & 7) & 1  # type: ignore[no-any-return]

    def bare_weight(city: int, rank: int) -> float:
        if rank < stairs[0]:
            return head[city, rank]  # type: ignore[no-any-return]
        return (nearest[city] / (distances[city, neighbours[city, rank]] + 0.1)) ** beta  # type: ignore[no-any-return]

    def heaviest(ant: int, city: int, rank: int) -> int:
        """The nearest free city, at `rank`, or a raised edge. Once the list is used up, any city may serve."""
        choice, weight = neighbours[city, rank] + 0, -1.0
        for slot in range(counts[city]):
            other = int(edges[city, slot, OTHER])
            if is_free(ant, other) and (edges[city, slot, LISTED] or rank >= candidates):
                if weight < 0:
                    weight = bare_weight(city, rank)
                if edges[city, slot, BOOST] * edges[city, slot, BARE] > weight:
                    choice, weight = other, edges[city, slot, BOOST] * edges[city, slot, BARE]
        return choice  # type: ignore[no-any-return]

    def spin(ant: int, city: int, rank: int) -> int:
        """`weights` holds running totals: first of what pheromone adds, then of the ranks from `rank` to `end`."""
        raised, total, end = counts[city], 0.0, rank
        for slot in range(raised):
            extra = (edges[city, slot, BOOST] - 1) * edges[city, slot, BARE] * edges[city, slot, LISTED]
            total += extra * is_free(ant, int(edges[city, slot, OTHER]))
            weights[slot] = total
        while end < stairs[0]:
            total += head[city, end] * is_free(ant, neighbours[city, end])
            weights[raised + end - rank] = total
            end += 1
        choice, reach, tries = -1, max(end, rank + 1), 0
        while choice < 0:
            while end < reach:
                if is_free(ant, neighbours[city, end]):
                    total += bare_weight(city, end)
                weights[raised + end - rank] = total
                end += 1
            stair = stair_of[end]
            begin, tail = end, 0.0
            if end < candidates:
                tail = (stairs[stair + 1] - end) * heights[city, stair] + areas[city, stair + 1]
            draw = rng.random() * (total + tail)
            if draw < total or tail == 0:
                at = 0
                while weights[at] <= draw and weights[at] < total:
                    at += 1
                choice = int(edges[city, at, OTHER]) if at < raised else neighbours[city, at - raised + rank]
                break
            area = min(draw - total, tail)
            while stairs[stair + 1] < candidates and area <= areas[city, stair + 1]:
                stair += 1
                begin = stairs[stair]
            at = min(begin + int((area - areas[city, stair + 1]) / heights[city, stair]), stairs[stair + 1] - 1)
            if is_free(ant, neighbours[city, at]):
                height = rng.random() * heights[city, stair]
                if height < heights[city, stair + 1] or height < bare_weight(city, at):
                    choice = neighbours[city, at]
            tries += 1
            if tries == MOST_REJECTIONS:  # Few cities are left, so weigh them all.
                reach = candidates
        return choice

    def wear(city: int, other: int) -> None:
        level = boost = 0.0
        for _ in range(2):
            for slot in range(counts[city]):
                if edges[city, slot, OTHER] == other:
                    if level == 0:
                        level = 1 + (1 - rules.rho_local) * (edges[city, slot, LEVEL] - 1)
                        boost = level if rules.alpha == 1 else level**rules.alpha
                    edges[city, slot, LEVEL], edges[city, slot, BOOST] = level, boost
                    if level < FADED:
                        counts[city] -= 1
                        for field in range(FIELDS):
                            edges[city, slot, field] = edges[city, counts[city], field]
                    break
            if level == 0:
                break
            city, other = other, city

    for ant in range(ants):
        if ant == 0 or not rules.together:
            first = int(rng.random() * size)
        for byte in range(free.shape[1]):
            free[ant, byte] = 255
        routes[0, ant], lengths[ant] = first, 0
    for step in range(1, size + 1):
        for ant in range(ants):
            city = routes[step - 1, ant] + 0  # As a signed number of full width.
            free[ant, city >> 3] ^= 1 << (city & 7)
            if step == size:
                choice = routes[0, ant] + 0
            else:
                rank = 0
                while not is_free(ant, neighbours[city, rank]):
                    rank += 1
                greedy = rank >= candidates or rng.random() < rules.q0
                choice = heaviest(ant, city, rank) if greedy else spin(ant, city, rank)
                routes[step, ant] = choice
            lengths[ant] += distances[city, choice]
            wear(city, choice)


@njit(cache=True, error_model="numpy")
def _lay(ground: Ground, alpha: float, trail: Trail, city: int, other: int, rho: float, goal: float) -> None:
    """The global update, in one direction."""
    edges, slot = trail.edges, 0
    while slot < trail.counts[city] and edges[city, slot, OTHER] != other:
        slot += 1
    if slot == trail.counts[city]:
        trail.counts[city] += 1
        distance, rank = ground.distances[city, other], 0
        while rank < ground.candidates and ground.neighbours[city, rank] != other:
            rank += 1
        edges[city, slot, OTHER], edges[city, slot, LEVEL] = other, 1.0
        edges[city, slot, BARE] = (ground.nearest[city] / (distance + 0.1)) ** ground.beta
        edges[city, slot, LISTED] = rank < ground.candidates
    level = edges[city, slot, LEVEL] = (1 - rho) * edges[city, slot, LEVEL] + rho * goal
    edges[city, slot, BOOST] = level if alpha == 1 else level**alpha


@njit(cache=True)
def _widened(trail: Trail) -> Trail:
    size, slots, _ = trail.edges.shape
    edges = np.empty((size, 2 * slots, FIELDS))
    for city in range(size):
        for slot in range(slots):
            for field in range(FIELDS):
                edges[city, slot, field] = trail.edges[city, slot, field]
    return Trail(edges, trail.counts)
