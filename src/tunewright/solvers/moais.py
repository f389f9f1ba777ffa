"""MOAIS-HV (Pierrard and Coello Coello 2012), an immune algorithm that selects by hypervolume, reconstructed.

A generation is a few array operations and two calls to moocore, so nothing here gains from being compiled.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from numbers import Integral, Real

import moocore
import numpy as np
from numpy.typing import NDArray

from tunewright.solvers.arguments import check
from tunewright.solvers.multi_objective import Floats, Problem


@dataclass(frozen=True, eq=False)
class Solution:
    """The members that no other dominates, and their objectives."""

    x: Floats
    front: Floats

    def hypervolume(self, reference: Floats) -> float:
        return float(moocore.hypervolume(self.front, ref=reference))


def solve(
    problem: Problem,
    *,
    seed: int = 1,
    generations: int = 100,
    population: int = 40,
    cloned: float = 0.5,
    local: bool = True,
    wide: bool = True,
    local_step: float = 0.42,
    wide_step: float = 1.7,
    locality: float = 0.8,
    mutated: float = 1.0,
) -> Solution:
    """Clone the members that add most hypervolume, mutate the clones, and keep the best fronts.

    Parameters
    ----------
    cloned
        From 0 to 1, for a tenth to four tenths of the population.
    local, wide, local_step, wide_step
        The two mutations, and their standard deviations in tenths of a variable's range.
    locality
        How early the local mutation takes over from the wide one.
    mutated
        The mean number of variables that a mutation changes; at least one always does.
    """
    check(Integral, 0, math.inf, seed=seed, generations=generations)
    check(Integral, 4, 10_000, population=population)
    check(Real, 0, 1, cloned=cloned, locality=locality)
    check(Real, 0, 100, local_step=local_step, wide_step=wide_step, mutated=mutated)
    rng = np.random.default_rng(seed)
    x = rng.random((population, problem.variables))
    x, objectives, affinity = _survivors(x, problem(x), population, rng)
    for generation in range(generations if local or wide else 0):
        elapsed = generation / generations
        clones = x[_parents(objectives, affinity, math.ceil(population * (0.1 + 0.3 * cloned)), elapsed, rng)]
        local_chance = 1 / (1 + math.exp(20 - 24 * elapsed - 16 * locality)) if local and wide else float(local)
        steps = 0.1 * np.where(rng.random((population, 1)) < local_chance, local_step, wide_step)
        changes = rng.random(clones.shape) < mutated / problem.variables
        changes[np.arange(population), rng.integers(problem.variables, size=population)] |= ~changes.any(axis=1)
        clones = np.clip(clones + changes * steps * rng.standard_normal(clones.shape), 0, 1)
        pooled = np.vstack([x, clones]), np.vstack([objectives, problem(clones)])
        x, objectives, affinity = _survivors(*pooled, population, rng)
    best = moocore.is_nondominated(objectives)
    return Solution(x[best], objectives[best])


def _survivors(x: Floats, objectives: Floats, count: int, rng: np.random.Generator) -> tuple[Floats, Floats, Floats]:
    """Front by front, and within one by affinity: an antigen's own hypervolume, or an antibody's nearness to one."""
    fronts = moocore.pareto_rank(objectives)
    antigens = np.flatnonzero(fronts == fronts.min())
    corner = objectives[antigens].max(axis=0) + 0.1 * np.ptp(objectives[antigens], axis=0) + 1e-6
    # One at a time: two close members each add little, but together they cover their part of the front.
    while len(own := moocore.hv_contributions(objectives[antigens], ref=corner)) > count:
        antigens = np.delete(antigens, own.argmin())
    own = np.maximum(own, 0)  # Rounding can leave a contribution just below zero.
    apart = np.linalg.norm(objectives - objectives[rng.choice(antigens, len(x))], axis=1)
    affinity = 1e-6 * own.max() / (1 + apart) + 1e-300
    affinity[antigens] += own
    affinity[antigens[objectives[antigens].argmin(axis=0)]] = affinity.max()
    kept = np.lexsort((-affinity, fronts))[:count]
    return x[kept], objectives[kept], affinity[kept]


def _parents(
    objectives: Floats, affinity: Floats, count: int, elapsed: float, rng: np.random.Generator
) -> NDArray[np.intp]:
    """The best in each objective share half of the clones at first, and a tenth in the end."""
    extremes = np.resize(objectives.argmin(axis=0), round(len(objectives) * (0.5 - 0.4 * elapsed)))
    others = rng.choice(count, len(objectives) - len(extremes), p=affinity[:count] / affinity[:count].sum())
    return np.concatenate([extremes, others])
