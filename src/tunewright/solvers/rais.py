"""An immune algorithm for the relaxed travelling tournament problem, after Montero's slides on RAIS_TTP.

The slides give the three rates, the seven moves' names and the order in which they are applied. The rest is a
reconstruction, which docs/case-studies.md describes.
"""

from __future__ import annotations

import math
import time
from dataclasses import dataclass
from numbers import Integral, Real

import numpy as np
from numpy.typing import NDArray

from tunewright import InputError
from tunewright.solvers import antibodies
from tunewright.solvers.arguments import check
from tunewright.solvers.ttp import League

USUAL_EVALUATIONS = 1_000_000
STAGES = 200
MOST_AT_ONCE = 20_000


@dataclass(frozen=True, eq=False)
class Solution:
    """The best schedule that breaks no rule."""

    schedule: NDArray[np.int64]
    distance: int
    evaluations: int


def solve(
    league: League,
    *,
    seed: int = 1,
    seconds: float | None = None,
    evaluations: int | None = None,
    population: int = 2,
    cl_rate: float = 0.25,
    cl_factor: float = 0.23,
    r_rate: float = 0.37,
    heat: float = 0.46,
    cooling: float = 0.36,
    swap_teams: bool = False,
    swap_homes: bool = True,
    swap_rounds: bool = False,
    partial_swap_teams: bool = True,
    partial_swap_rounds: bool = True,
    swap_byes_matches: bool = True,
    grouping_away_byes: bool = False,
) -> Solution:
    """Search for so many `seconds`, or for so many `evaluations` of a move, which repeats exactly.

    The defaults are what `simplify` found on generated leagues.

    Parameters
    ----------
    cl_rate, cl_factor, r_rate
        The share of the population that is cloned; the clones of the best, as a share of it; and the share of the
        worst that newcomers replace in each generation.
    heat, cooling
        A worse clone may replace its parent, as in annealing: at first at this share of the mean distance between
        teams, and in the end at `cooling` times that. With 0, only the best survive.

    Examples
    --------
    >>> from tunewright.solvers import ttp
    >>> league = ttp.circular(4)
    >>> found = solve(league, evaluations=20_000)
    >>> found.distance, league.violations(found.schedule)
    (20, 0)
    """
    if seconds is not None and evaluations is not None:
        raise InputError("give either seconds or evaluations")
    evaluations = USUAL_EVALUATIONS if evaluations is None else evaluations
    check(Integral, 0, math.inf, seed=seed, evaluations=evaluations)
    check(Integral, 1, 1_000, population=population)
    check(Real, 0, 1, cl_rate=cl_rate, cl_factor=cl_factor, r_rate=r_rate, cooling=cooling)
    check(Real, 0, 1e9, heat=heat, seconds=seconds or 0)
    switches = swap_teams, swap_homes, swap_rounds, partial_swap_teams, partial_swap_rounds, swap_byes_matches
    moves = np.flatnonzero([*switches, grouping_away_byes])
    selected = max(math.ceil(cl_rate * population), 1)
    clones = np.maximum(np.rint(cl_factor * population / np.arange(1, selected + 1)), 1).astype(np.int64)
    rules = antibodies.Rules(league.slots, moves, clones, min(int(r_rate * population), population - 1))
    scale, rng = float(league.distances.mean()), np.random.default_rng(seed)
    pool, penalty = antibodies.empty_pool(population, len(league), league.slots), np.array([2 * scale + 1])
    distances = np.ascontiguousarray(league.distances, dtype=np.int64)
    made = antibodies.evolve(distances, rules, pool, penalty, rng, 0.0, 0)  # Compiling is not part of the time.
    started = time.perf_counter()
    while True:
        if seconds is None:
            progress = made / max(evaluations, 1)
            count = min(evaluations // STAGES + 1, evaluations - made, MOST_AT_ONCE)
        else:
            progress, count = (time.perf_counter() - started) / (seconds or 1e-9), MOST_AT_ONCE
        if progress >= 1:
            break
        made += antibodies.evolve(distances, rules, pool, penalty, rng, heat * scale * cooling**progress, count)
    return Solution(*antibodies.best_of(pool, len(league), league.slots), made)
