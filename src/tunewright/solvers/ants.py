"""The compiled core of Ant Colony System.

A step costs about the same however long the candidate list is. The head of the list, a city's few nearest neighbours,
has its weights in a small table that is read without branching. Beyond the head, pheromone is sparse: the local update
only moves an edge back toward the first level, so an edge differs from that only if it has lately been on the best
tour. And a roulette samples the tail by rejection under a staircase of its falling weights. All this leaves the
distribution of tours as it would be with a full matrix and a full roulette.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from tunewright.solvers.tsp import Cities, Floats

Integers = NDArray[Any]

HEAD = 24
RANK_BITS = 31  # A mask with room for any rank in the head.
STAIR_GROWTH = 1.3
MOST_REJECTIONS = 60
FADED = 1 + 1e-9

# The fields of a raised edge beyond the head: its other city, pheromone, weight, weight without pheromone, and whether
# it is on the candidate list.
OTHER, LEVEL, WEIGHT, BARE, LISTED = range(FIELDS := 5)


class Ground(NamedTuple):
    """What does not change in a run. Weights are relative to a city's nearest neighbour, so that none underflows."""

    distances: Integers
    neighbours: Integers
    candidates: int
    beta: float
    nearest: Floats  # Each city's least distance, plus 0.1.
    near: Integers  # The head of each city's list.
    head: Floats  # Its weights without pheromone.
    stairs: Integers  # The rank at which each step of the staircase begins, and then `candidates`.
    stair_of: Integers  # For each rank, its step.
    heights: Floats  # For each city, the weight at the start of each step, and at the end of the list.
    areas: Floats  # For each city, the area under the staircase from each step on.


class Rules(NamedTuple):
    q0: float
    alpha: float
    rho_local: float
    rho_global: float
    reward: float
    together: bool


class Trail(NamedTuple):
    """The pheromone. A key is a weight's bits with its rank in the last few, so the largest key names the heaviest."""

    levels: Floats
    keys: Integers
    edges: Floats  # For each city, its raised edges beyond the head.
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
        np.ascontiguousarray(cities.neighbours[:, : stairs[0]], dtype=np.uint16),
        head,
        np.array(stairs),
        stair_of,
        heights,
        areas,
    )


def first_trail(ground: Ground) -> Trail:
    size, width = ground.head.shape
    keys = (ground.head.view(np.int64) | RANK_BITS) - np.arange(width)
    return Trail(np.ones((size, width)), keys, np.zeros((size, 2, FIELDS)), np.zeros(size, dtype=np.int64))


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
) -> tuple[Trail, int, int, int]:
    """Build up to so many `tours`, improving `best`. Returns the trail, its length, the tours and the idle count."""
    size, made = len(best), 0
    routes, free, sums = np.empty((size, ants), np.uint16), np.empty((ants, size), np.int8), np.empty(3 * size)
    while made < tours and idle < stagnation:
        if trail.counts.max() + 2 > trail.edges.shape[1]:
            trail = _widened(trail)
        count = min(ants, tours - made)
        shortest = _iteration(ground, rules, trail, rng, count, best, length, routes, free, sums)
        made, idle, length = made + count, 0 if shortest < length else idle + 1, shortest
    return trail, length, made, idle


@njit(cache=True, error_model="numpy")
def _iteration(
    ground: Ground,
    rules: Rules,
    trail: Trail,
    rng: np.random.Generator,
    ants: int,
    best: Integers,
    length: int,
    routes: Integers,
    free: Integers,
    sums: Floats,
) -> int:
    """The ants advance in lockstep, so each meets the pheromone that the others have just worn away.

    This is one function because Numba counts references on each call that passes arrays, which would double its time.
    A free city is -1 in `free`, which serves as a mask.
    """
    distances, neighbours, candidates, beta, nearest, near, head, stairs, stair_of, heights, areas = ground
    levels, keys, edges, counts = trail
    size, width = len(near), int(near.shape[1])

    def bare_weight(city: int, other: int) -> float:
        closeness: float = nearest[city] / (distances[city, other] + 0.1)
        return closeness * closeness if beta == 2 else math.pow(closeness, beta)

    def first_free(ant: int, city: int) -> int:
        rank = width
        while not free[ant, neighbours[city, rank]]:
            rank += 1
        return rank

    def heaviest(ant: int, city: int) -> tuple[int, int]:
        """The city and its place in the head. Once the list is used up, any city may serve."""
        key = 0
        for at in range(width):
            key = max(key, keys[city, at] & free[ant, near[city, at]])
        if key:
            rank, weight = RANK_BITS - (key & RANK_BITS), _as_weight(key)
            choice = near[city, rank] + 0
        else:
            rank, weight = first_free(ant, city), -1.0
            choice = neighbours[city, rank] + 0
        for slot in range(counts[city]):
            other = int(edges[city, slot, OTHER])
            if free[ant, other] and (edges[city, slot, LISTED] or rank >= candidates):
                if weight < 0:
                    weight = bare_weight(city, choice)
                if edges[city, slot, WEIGHT] > weight:
                    choice, weight, rank = other, edges[city, slot, WEIGHT], max(rank, width)
        return choice, rank

    def spin(ant: int, city: int) -> tuple[int, int]:
        """As `heaviest`, with -1 for the city if the list is used up.

        `sums` holds running totals: of the head, of what pheromone adds beyond it, then from `rank` to `end`.
        """
        total = 0.0
        for at in range(width):
            total += _as_weight(keys[city, at] & free[ant, near[city, at]])
            sums[at] = total
        in_head, rank, choice, place = total, width, -1, width
        if not in_head:
            rank = first_free(ant, city)
        if rank < candidates or in_head:
            listed = width + counts[city]
            for slot in range(counts[city]):
                extra = (edges[city, slot, WEIGHT] - edges[city, slot, BARE]) * edges[city, slot, LISTED]
                total -= extra * free[ant, int(edges[city, slot, OTHER])]
                sums[width + slot] = total
            end, reach, tries = rank, rank + (not in_head), 0
            while choice < 0:
                while end < reach:
                    if free[ant, neighbours[city, end]]:
                        total += bare_weight(city, neighbours[city, end])
                    sums[listed + end - rank] = total
                    end += 1
                stair = stair_of[end]
                begin, tail = end, 0.0
                if end < candidates:
                    tail = (stairs[stair + 1] - end) * heights[city, stair] + areas[city, stair + 1]
                draw = rng.random() * (total + tail)
                if draw < in_head:
                    place = 0
                    for at in range(width):
                        place += sums[at] <= draw
                    choice = near[city, place] + 0
                elif draw < total or tail == 0:
                    at = width
                    while sums[at] <= draw and sums[at] < total:
                        at += 1
                    choice = (
                        int(edges[city, at - width, OTHER]) if at < listed else neighbours[city, at - listed + rank]
                    )
                else:
                    area = min(draw - total, tail)
                    while stairs[stair + 1] < candidates and area <= areas[city, stair + 1]:
                        stair += 1
                        begin = stairs[stair]
                    at = min(begin + int((area - areas[city, stair + 1]) / heights[city, stair]), stairs[stair + 1] - 1)
                    if free[ant, neighbours[city, at]]:
                        height = rng.random() * heights[city, stair]
                        if height < heights[city, stair + 1] or height < bare_weight(city, neighbours[city, at]):
                            choice = neighbours[city, at]
                    tries += 1
                    if tries == MOST_REJECTIONS:  # Few cities are left, so weigh them all.
                        reach = candidates
        return choice, place

    def place_of(city: int, other: int) -> int:
        """In the head, or else the width plus its slot among the raised edges, which may be the next one free."""
        place = 0
        for at in range(width):
            place |= (width - at) * (near[city, at] == other)
        place = width - place
        while 0 <= place - width < counts[city] and edges[city, place - width, OTHER] != other:
            place += 1
        return place

    def level_at(city: int, place: int) -> float:
        level = 1.0
        if place < width:
            level = levels[city, place]
        elif place - width < counts[city]:
            level = edges[city, place - width, LEVEL]
        return level

    def lay(city: int, other: int, place: int, level: float) -> None:
        """In both directions."""
        boost = level if rules.alpha == 1 else level**rules.alpha
        for is_back in range(2):
            if is_back:
                city, other = other, city
                place = place_of(city, other)
            if place < width:
                levels[city, place] = level
                keys[city, place] = _as_key(head[city, place] * boost, place)
                continue
            slot = place - width
            if slot == counts[city]:
                counts[city], rank = slot + 1, width
                while rank < candidates and neighbours[city, rank] != other:
                    rank += 1
                edges[city, slot, OTHER], edges[city, slot, LISTED] = other, rank < candidates
                edges[city, slot, BARE] = bare_weight(city, other)
            edges[city, slot, LEVEL], edges[city, slot, WEIGHT] = level, edges[city, slot, BARE] * boost
            if level < FADED:
                counts[city] -= 1
                for field in range(FIELDS):
                    edges[city, slot, field] = edges[city, counts[city], field]

    first = 0
    for ant in range(ants):
        if ant == 0 or not rules.together:
            first = int(rng.random() * size)
        for city in range(size):
            free[ant, city] = -1
        routes[0, ant] = first
    for step in range(1, size + 1):
        for ant in range(ants):
            city = routes[step - 1, ant] + 0  # As a signed number of full width.
            free[ant, city], choice, place = 0, -1, width
            if step == size:
                choice = routes[0, ant] + 0
            else:
                if rng.random() >= rules.q0:
                    choice, place = spin(ant, city)
                if choice < 0:
                    choice, place = heaviest(ant, city)
                routes[step, ant] = choice
            place = place if place < width else place_of(city, choice)
            level = level_at(city, place)
            if level > FADED:
                lay(city, choice, place, 1 + (1 - rules.rho_local) * (level - 1))

    for ant in range(ants):
        travelled = 0
        for step in range(size):
            travelled += distances[routes[step - 1, ant], routes[step, ant]]
        for step in range(size if travelled < length else 0):
            best[step] = routes[step, ant]
        length = min(length, travelled)
    # A deposit below the first level would need every edge to be stored, and would only repel the ants.
    goal = max(rules.reward / max(length, 1), 1.0)
    for step in range(size):
        place = place_of(best[step - 1], best[step])
        level = level_at(best[step - 1], place)
        lay(best[step - 1], best[step], place, level + rules.rho_global * (goal - level))
    return length


@njit(cache=True)
def _as_key(weight: float, rank: int) -> int:
    return (np.float64(weight).view(np.int64) | RANK_BITS) - rank  # type: ignore[return-value]


@njit(cache=True)
def _as_weight(key: int) -> float:
    return np.int64(key).view(np.float64)


@njit(cache=True)
def _widened(trail: Trail) -> Trail:
    size, slots, _ = trail.edges.shape
    edges = np.empty((size, 2 * slots, FIELDS))
    for city in range(size):
        for slot in range(slots):
            for field in range(FIELDS):
                edges[city, slot, field] = trail.edges[city, slot, field]
    return Trail(trail.levels, trail.keys, edges, trail.counts)
