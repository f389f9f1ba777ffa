"""Seven moves on a schedule. Each keeps a double round robin, and returns the teams that it touched, as bits."""

from __future__ import annotations

from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

Integers = NDArray[Any]

SWAP_TEAMS, SWAP_HOMES, SWAP_ROUNDS, PARTIAL_TEAMS, PARTIAL_ROUNDS, BYES_MATCHES, GROUPING = range(7)


@njit(cache=True, error_model="numpy")
def move(kind: int, schedule: Integers, chain: Integers, rng: np.random.Generator) -> int:
    """A random move of this kind. `chain` is room to work in."""
    teams, slots = schedule.shape
    a, first = below(rng, teams), below(rng, slots)
    b, second = (a + 1 + below(rng, teams - 1)) % teams, (first + 1 + below(rng, slots - 1)) % slots
    if kind == SWAP_HOMES:
        first, second = _find(schedule, a, b + 1, 0), _find(schedule, a, -b - 1, 0)
        return put(schedule, a, first, -b - 1) | put(schedule, a, second, b + 1)
    if kind in (SWAP_TEAMS, PARTIAL_TEAMS):
        return _swap_teams(schedule, a, b, first if kind == PARTIAL_TEAMS else -1, chain)
    if kind in (BYES_MATCHES, GROUPING):
        first = _find(schedule, a, 0, first)
    if first < 0:
        return 0
    if kind == BYES_MATCHES:  # A meeting moves to a slot in which both teams are free.
        while b == a or schedule[b, first]:
            b = (b + 1) % teams
        second = _find(schedule, a, (b + 1) * (2 * below(rng, 2) - 1), 0)
    elif kind == GROUPING:  # An away game fills a bye beside one of the team's trips.
        if min(schedule[a, max(first - 1, 0)], schedule[a, min(first + 1, slots - 1)]) >= 0:
            return 0
        while schedule[a, second] >= 0:
            second = (second + 1) % slots
    return _swap_rounds(schedule, (1 << teams) - 1 if kind == SWAP_ROUNDS else 1 << a, first, second)


@njit(cache=True, inline="always")
def below(rng: np.random.Generator, limit: int) -> int:
    return int(rng.random() * limit)


@njit(cache=True)
def put(schedule: Integers, team: int, slot: int, game: int) -> int:
    """Give a team this game, and its opponent the other side."""
    schedule[team, slot] = game
    if game:
        schedule[abs(game) - 1, slot] = -team - 1 if game > 0 else team + 1
    return 1 << team | (1 << abs(game)) >> 1


@njit(cache=True)
def _find(schedule: Integers, team: int, game: int, start: int) -> int:
    """The first slot from `start`, going round, in which the team has this game; or -1."""
    slots = schedule.shape[1]
    for step in range(start, start + slots):
        if schedule[team, step - slots * (step >= slots)] == game:
            return int(step - slots * (step >= slots))
    return -1


@njit(cache=True)
def _swap_teams(schedule: Integers, a: int, b: int, first: int, chain: Integers) -> int:
    """Trade the games of two teams: in every slot where they do not meet, or in a chain from the slot `first`."""
    length = touched = 0
    if first < 0:
        for slot in range(schedule.shape[1]):
            chain[length] = slot
            length += abs(schedule[a, slot]) != b + 1
    elif abs(schedule[a, first]) != b + 1:
        # Team a takes b's game, so its own copy of that goes to b, and so on until it gets back what it first gave.
        chain[0], length, bye = first, 1, first
        while schedule[b, chain[length - 1]] != schedule[a, first]:
            received = schedule[b, chain[length - 1]]
            chain[length] = _find(schedule, a, received + 0, 0 if received else bye + 1)
            bye = bye if received else chain[length]
            length += 1
    for at in range(length):
        ours, theirs = schedule[a, chain[at]] + 0, schedule[b, chain[at]] + 0
        touched |= put(schedule, a, chain[at], theirs) | put(schedule, b, chain[at], ours)
    return touched


@njit(cache=True)
def _swap_rounds(schedule: Integers, touched: int, first: int, second: int) -> int:
    """Exchange two slots for these teams, and for every team that a game in either slot links to them."""
    done = 0
    while touched != done:
        fresh, done = touched & ~done, touched
        for team in range(len(schedule)):
            if fresh >> team & 1:
                ours, theirs = schedule[team, first], schedule[team, second]
                schedule[team, first], schedule[team, second] = theirs, ours
                touched |= (1 << abs(ours)) >> 1 | (1 << abs(theirs)) >> 1
    return touched
