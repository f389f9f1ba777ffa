"""The relaxed travelling tournament problem: leagues, their files, and a checker that shares no code with a solver.

A schedule has a row for each team and a column for each slot: j hosts team j (from 1), -j visits it, and 0 is a bye.
"""

from __future__ import annotations

import itertools
import os
from collections import Counter
from dataclasses import dataclass
from numbers import Integral
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
from numpy.typing import NDArray

from tunewright import InputError
from tunewright.solvers.arguments import check

LONGEST_STREAK = 3
MOST_TEAMS = 60
LARGEST_FILE = 2_000_000


@dataclass(frozen=True, eq=False)
class League:
    """Teams that meet twice, once at each venue, in 2(n - 1) slots and one more for each of a team's `byes`."""

    name: str
    distances: NDArray[np.int64]
    byes: int = 0

    def __post_init__(self) -> None:
        check(Integral, 0, 100, byes=self.byes)
        if len(self) % 2 or not 4 <= len(self) <= MOST_TEAMS:
            raise InputError(f"{self.name} has {len(self)} teams; expected an even number from 4 to {MOST_TEAMS}")
        if self.distances.min() < 0 or self.distances.max() > 250_000 or self.distances.diagonal().any():
            raise InputError(f"the distances of {self.name} must lie from 0 to 250,000, with 0 from a team to itself")

    def __len__(self) -> int:
        return len(self.distances)

    @property
    def slots(self) -> int:
        return 2 * (len(self) - 1) + self.byes

    def distance(self, schedule: Any) -> int:
        """Teams start and end at home, and stay where they are during a bye."""
        total = 0
        for team, row in enumerate(self._rows(schedule)):
            places = [team, *(team if game > 0 else -game - 1 for game in row if game), team]
            total += sum(int(self.distances[a, b]) for a, b in itertools.pairwise(places))
        return total

    def violations(self, schedule: Any) -> int:
        """Games missing, doubled or not agreed by both teams; streaks over three; and rematches. Byes are skipped."""
        rows, count = self._rows(schedule), 0
        for team, row in enumerate(rows, 1):
            games = [game for game in row if game]
            due = Counter(side * other for other in range(1, len(self) + 1) for side in (1, -1) if other != team)
            count += (due - Counter(games)).total() + (Counter(games) - due).total()
            count += sum(
                rows[abs(game) - 1][slot] != (-team if game > 0 else team) for slot, game in enumerate(row) if game
            )
            count += sum(max(len(list(run)) - LONGEST_STREAK, 0) for _, run in itertools.groupby(g > 0 for g in games))
            count += sum(abs(a) == abs(b) for a, b in itertools.pairwise(games))
        return count

    def _rows(self, schedule: Any) -> list[list[int]]:
        table = np.asarray(schedule)
        if table.shape != (len(self), self.slots) or not np.isin(table, np.arange(-len(self), len(self) + 1)).all():
            raise InputError(f"a schedule of {self.name} has {len(self)} rows of {self.slots} teams, signed, or zeros")
        rows: list[list[int]] = table.astype(int).tolist()
        return rows


def circular(teams: int, *, byes: int = 0) -> League:
    """Teams on a ring, one apart.

    >>> circular(4).distances[0].tolist()
    [0, 1, 2, 1]
    """
    check(Integral, 4, MOST_TEAMS, teams=teams)
    apart = np.abs(np.arange(teams)[:, None] - np.arange(teams))
    return League(f"circ{teams}", np.minimum(apart, teams - apart), byes)


def scattered(teams: int, *, byes: int = 0, seed: int = 1) -> League:
    """Teams at random places in a square."""
    check(Integral, 4, MOST_TEAMS, teams=teams)
    places = np.random.default_rng([teams, seed]).uniform(0, 2_000, (teams, 2))
    return League(
        f"scattered{teams}-{seed}", np.linalg.norm(places[:, None] - places, axis=2).round().astype(int), byes
    )


def read(path: str | os.PathLike[str], *, byes: int | None = None) -> League:
    """A plain distance matrix, or RobinX XML. `byes` is each team's total; by default, what the file says."""
    path = Path(path)
    try:
        if path.stat().st_size > LARGEST_FILE:
            raise ValueError(f"it is larger than the limit of {LARGEST_FILE // 1_000_000} MB")
        text = path.read_text(encoding="utf-8-sig", errors="replace").strip()
        distances, own_byes = _from_xml(text) if text.startswith("<") else (_from_numbers(text), 0)
        return League(path.stem, distances, own_byes if byes is None else byes)
    except OSError as error:
        raise InputError(f"{path}: it cannot be read: {error.strerror}") from None
    except (ValueError, OverflowError, ElementTree.ParseError) as error:
        raise InputError(f"{path}: {error}") from None


def _from_numbers(text: str) -> NDArray[np.int64]:
    rows = [list(map(int, line.replace(",", " ").split())) for line in text.splitlines() if line.strip()]
    if not rows or any(len(row) != len(rows) for row in rows):
        raise ValueError("expected a square matrix of distances, one row a line")
    return np.array(rows, dtype=np.int64)


def _from_xml(text: str) -> tuple[NDArray[np.int64], int]:
    if "<!DOCTYPE" in text:
        raise ValueError("a RobinX file has no DOCTYPE")
    root = ElementTree.fromstring(text)
    teams = len(root.findall(".//Teams/team"))
    given = {(int(e.get("team1", "")), int(e.get("team2", ""))): int(e.get("dist", "")) for e in root.iter("distance")}
    if missing := next((pair for pair in itertools.permutations(range(teams), 2) if pair not in given), not teams):
        raise ValueError(f"it has no distance for the teams {missing}" if teams else "it lists no teams")
    # The file's own limits would be a different problem from the one that we check.
    if {rule.get("max") for rule in root.iter("CA3")} - {str(LONGEST_STREAK)}:
        raise ValueError(f"it limits streaks to something other than {LONGEST_STREAK} games")
    matrix = np.array([[given.get((a, b), 0) for b in range(teams)] for a in range(teams)], dtype=np.int64)
    return matrix, max(len(root.findall(".//Slots/slot")) - 2 * (teams - 1), 0)
