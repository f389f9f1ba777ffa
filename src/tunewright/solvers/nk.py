"""A genetic algorithm on NK landscapes, after Pelikan (2008), with a rate for each of its operators."""

from __future__ import annotations

import math
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

from tunewright.solvers.arguments import check


@dataclass(frozen=True, eq=False)
class Landscape:
    """Each bit has a table, indexed by the bits in its row of `links`: itself and k others. Higher is better."""

    links: NDArray[np.int64]
    tables: NDArray[np.float64]

    def fitness(self, bits: Any) -> float:
        entries = np.asarray(bits)[self.links] @ (1 << np.arange(self.links.shape[1]))
        return float(self.tables[np.arange(len(entries)), entries].sum())


@dataclass(frozen=True)
class Solution:
    bits: list[int]
    fitness: float


def random_landscape(n: int, k: int, *, seed: int) -> Landscape:
    check(Integral, 2, 5_000, n=n)
    check(Integral, 0, min(n - 1, 12), k=k)
    rng = np.random.default_rng([n, k, seed])
    others = np.array([1 + rng.choice(n - 1, k, replace=False) for _ in range(n)], dtype=np.int64).reshape(n, k)
    links = (np.arange(n)[:, None] + np.column_stack([np.zeros(n, dtype=np.int64), others])) % n
    return Landscape(links, rng.random((n, 2 ** (k + 1))))


def solve(
    landscape: Landscape,
    *,
    seed: int = 1,
    evaluations: int = 20_000,
    population: int = 50,
    uniform: float = 0.6,
    one_point: float = 0.0,
    two_point: float = 0.0,
    flips: float = 1.0,
    climb: bool = True,
) -> Solution:
    """Binary tournaments choose parents, and a child replaces the nearest of a few members if it is better.

    Parameters
    ----------
    evaluations
        In whole strings. Trying one bit flip counts as the share of the tables that it reads.
    uniform, one_point, two_point
        The chance that each crossover is applied to a child.
    flips, climb
        The mean number of bits that mutate; and whether every string then climbs by its steepest single flips.
    """
    size = len(landscape.links)
    check(Integral, 0, math.inf, seed=seed)
    check(Integral, 1, 10**9, evaluations=evaluations)
    check(Integral, 2, 10**4, population=population)
    check(Real, 0, 1, uniform=uniform, one_point=one_point, two_point=two_point)
    check(Real, 0, size, flips=flips)
    # For each bit, the tables that read it and its place in their index.
    readers = np.argsort(landscape.links.ravel(), kind="stable")
    starts = np.searchsorted(landscape.links.ravel()[readers], np.arange(size + 1))
    owners, places = np.divmod(readers, landscape.links.shape[1])
    rates, rng = np.array([uniform, one_point, two_point, flips / size]), np.random.default_rng(seed)
    bits = _evolve(
        landscape.tables, starts, owners, 1 << places, int(evaluations), int(population), rates, bool(climb), rng
    )
    return Solution(bits.tolist(), landscape.fitness(bits))


@njit(cache=True, error_model="numpy")
def _evolve(
    tables: NDArray[np.float64],
    starts: NDArray[Any],
    owners: NDArray[Any],
    masks: NDArray[Any],
    evaluations: int,
    population: int,
    rates: NDArray[np.float64],
    climb: bool,
    rng: np.random.Generator,
) -> NDArray[np.int64]:
    size, spent, born = len(tables), 0.0, 0
    members, scores = np.zeros((population, size), np.int64), np.full(population, -np.inf)
    child, entries = np.empty(size, np.int64), np.empty(size, np.int64)

    def below(limit: int) -> int:
        return int(rng.random() * limit)

    def parent() -> int:
        a, b = below(population), below(population)
        return a if scores[a] > scores[b] else b

    def flip_entries(bit: int) -> None:
        for at in range(starts[bit], starts[bit + 1]):
            entries[owners[at]] ^= masks[at]

    while spent < evaluations:
        mother, father = parent(), parent()
        mixes = rng.random() < rates[0]
        cut = below(size) if rng.random() < rates[1] else size
        start, end = (below(size), below(size)) if rng.random() < rates[2] else (0, 0)
        entries[:] = 0
        for bit in range(size):
            swapped = (mixes and rng.random() < 0.5) ^ (bit >= cut) ^ (bit >= start) ^ (bit >= end)
            child[bit] = members[father if swapped else mother, bit] ^ (
                rng.random() < (rates[3] if born >= population else 0.5)
            )
            if child[bit]:
                flip_entries(bit)
        spent += 1
        while climb and spent < evaluations:
            steepest, most = -1, 1e-12
            for bit in range(size):
                gain = 0.0
                for at in range(starts[bit], starts[bit + 1]):
                    gain += (
                        tables[owners[at], entries[owners[at]] ^ masks[at]] - tables[owners[at], entries[owners[at]]]
                    )
                if gain > most:
                    steepest, most = bit, gain
            spent += len(owners) / size
            if steepest < 0:
                break
            child[steepest] ^= 1
            flip_entries(steepest)
        score, rival, nearest = 0.0, born, size + 1
        for bit in range(size):
            score += tables[bit, entries[bit]]
        for _ in range(min(size, max(population // 5, 1)) if born >= population else 0):
            other, apart = below(population), 0
            for bit in range(size):
                apart += child[bit] != members[other, bit]
            if apart < nearest:
                rival, nearest = other, apart
        born += 1
        if score > scores[rival]:
            scores[rival] = score
            for bit in range(size):
                members[rival, bit] = child[bit]
    return members[scores.argmax()]  # type: ignore[no-any-return]
