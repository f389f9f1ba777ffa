"""The compiled core of the immune algorithm: each move is evaluated only for the teams that it touches.

An antibody is one row of the pool: its schedule team by team, each team's distance and violations, and the totals.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from tunewright.solvers.tournament_moves import GROUPING, Integers, below, move, put
from tunewright.solvers.ttp import LONGEST_STREAK

# Rows of the pool beside the population.
RECORD, TRIAL, MUTANT, CLONE, HEIR = range(SCRATCH := 5)
DISTANCE, VIOLATIONS = -2, -1
# The price of a violation drifts so that the leader breaks no rule about this share of the time.
FEASIBLE_SHARE, DRIFT = 0.3, 2e-4


class Rules(NamedTuple):
    slots: int
    moves: Integers
    clones: Integers  # For each selected rank.
    newcomers: int


def empty_pool(population: int, teams: int, slots: int) -> Integers:
    return np.zeros((SCRATCH + population, teams * (slots + 2) + 2), dtype=np.int32)


def best_of(pool: Integers, teams: int, slots: int) -> tuple[NDArray[np.int64], int]:
    return pool[RECORD, : teams * slots].reshape(teams, slots).astype(np.int64), int(pool[RECORD, DISTANCE])


@njit(cache=True, error_model="numpy")
def evolve(
    distances: Integers,
    rules: Rules,
    pool: Integers,
    penalty: NDArray[np.float64],
    rng: np.random.Generator,
    heat: float,
    evaluations: int,
) -> int:
    """Whole generations, until so many moves are evaluated. With 0, fill the pool. Returns the evaluations made."""
    teams, made, price = len(distances), 0, penalty[0]
    order, chain = np.arange(SCRATCH, len(pool)), np.empty(max(rules.slots, teams), np.int64)
    record, trial, mutant, clone, heir = pool[RECORD], pool[TRIAL], pool[MUTANT], pool[CLONE], pool[HEIR]
    schedule = trial[: teams * rules.slots].reshape(teams, rules.slots)
    if not evaluations:
        record[DISTANCE] = 2**31 - 1
    while True:
        for rank in range(len(order) - rules.newcomers if evaluations else 0, len(order)):
            trial[:] = 0
            _newcomer(schedule, chain, rng)
            _evaluate(distances, schedule, trial, (1 << teams) - 1, record)
            _copy(trial, pool[order[rank]])
            made += 1
        for rank in range(1, len(order)):
            while rank and _cost(pool[order[rank]], price) < _cost(pool[order[rank - 1]], price):
                order[rank], order[rank - 1] = order[rank - 1], order[rank]
                rank -= 1
        for rank in range(len(rules.clones) if evaluations else 0):
            parent = pool[order[rank]]
            for number in range(rules.clones[rank]):
                _copy(parent, clone)
                for _ in range(rank + 1):  # The lower its rank, the more a clone is mutated.
                    has_mutant = False
                    for kind in rules.moves:
                        # Each of six moves starts from the clone, and the best is taken. The seventh must improve it.
                        _copy(mutant if kind == GROUPING and has_mutant else clone, trial)
                        made += 1
                        touched = move(kind, schedule, chain, rng)
                        if touched:
                            _evaluate(distances, schedule, trial, touched, record)
                            to_beat = _cost(mutant if has_mutant else clone, price)
                            if (kind != GROUPING and not has_mutant) or _cost(trial, price) < to_beat:
                                _copy(trial, mutant)
                                has_mutant = True
                    if has_mutant:
                        _copy(mutant, clone)
                if not number or _cost(clone, price) < _cost(heir, price):
                    _copy(clone, heir)
            if _cost(heir, price) <= _cost(parent, price) - heat * np.log(1 - rng.random()):
                _copy(heir, parent)
        made += not len(rules.moves)
        price = min(max(price * (1 + DRIFT * (FEASIBLE_SHARE - (pool[order[0], VIOLATIONS] == 0))), 1e-3), 1e9)
        if made >= evaluations:
            penalty[0] = price
            return made


@njit(cache=True)
def _cost(antibody: Integers, price: float) -> float:
    return float(antibody[DISTANCE] + price * antibody[VIOLATIONS])


@njit(cache=True)
def _copy(source: Integers, target: Integers) -> None:
    for at in range(len(source)):
        target[at] = source[at]


@njit(cache=True)
def _evaluate(distances: Integers, schedule: Integers, antibody: Integers, touched: int, record: Integers) -> None:
    teams, slots = schedule.shape
    for team in range(teams):
        if touched >> team & 1:
            place, travelled, broken, streak, last = team, 0, 0, 0, 0
            for slot in range(slots):
                game = schedule[team, slot]
                if game != 0:
                    venue = team if game > 0 else -game - 1
                    travelled += distances[place, venue]
                    streak = streak * ((game ^ last) >= 0) + 1
                    broken += (streak > LONGEST_STREAK) + (game == -last)
                    place, last = venue, game
            travelled, own = travelled + distances[place, team], teams * slots + 2 * team
            antibody[DISTANCE] += travelled - antibody[own]
            antibody[VIOLATIONS] += broken - antibody[own + 1]
            antibody[own], antibody[own + 1] = travelled, broken
    if not antibody[VIOLATIONS] and antibody[DISTANCE] < record[DISTANCE]:
        _copy(antibody, record)


@njit(cache=True, error_model="numpy")
def _newcomer(schedule: Integers, places: Integers, rng: np.random.Generator) -> None:
    """The circle method with alternating venues, mirrored, for shuffled teams and with empty slots at random."""
    teams, slots = schedule.shape
    for team in range(teams):
        other = below(rng, team + 1)
        places[team] = places[other]
        places[other] = team
    turn, ring = 0, teams - 1
    for slot in range(slots):
        if below(rng, slots - slot) < 2 * ring - turn:
            for pair in range(teams // 2):
                host, guest = places[(turn + pair) % ring], places[(turn + ring - pair) % ring if pair else ring]
                is_home = ((pair if pair else turn % ring) % 2 == 1) != (turn >= ring)
                put(schedule, host, slot, guest + 1 if is_home else -guest - 1)
            turn += 1
