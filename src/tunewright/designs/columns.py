"""Regular two-level fractions as sets of columns, and the words that they form.

In 2^m runs a column is a number from 1 to 2^m - 1, whose bits name the base factors that it multiplies. Columns whose
exclusive or is zero form a word of the defining relation. Less aberration means fewer short words.
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache
from importlib.resources import files

import numpy as np
from numpy.typing import NDArray

Counts = NDArray[np.int64]

LONGEST_WORD = 7


def subset_counts(columns: Iterable[int], runs: int) -> Counts:
    """Entry [t, x] is the number of sets of t columns whose product is column x. So [t, 0] counts words."""
    counts = np.zeros((LONGEST_WORD + 1, runs), dtype=np.int64)
    counts[0, 0] = 1
    for column in columns:
        counts = with_column(counts, column)
    return counts


def with_column(counts: Counts, column: int) -> Counts:
    grown = counts.copy()
    grown[1:] += counts[:-1, np.arange(counts.shape[1]) ^ column]
    return grown


def aberration(columns: Iterable[int], runs: int) -> list[int]:
    """The number of words of length 3, 4, and so on."""
    words: list[int] = subset_counts(columns, runs)[3:, 0].tolist()
    return words


def base_columns(runs: int) -> list[int]:
    return [1 << bit for bit in range(runs.bit_length() - 1)]


def best_columns(factors: int, runs: int) -> list[int]:
    """The columns of least aberration that we know, base factors first."""
    base, half = base_columns(runs), runs // 2
    if factors <= len(base):
        return base[:factors]
    if factors == len(base) + 1:
        return [*base, runs - 1]
    if (runs, factors) in _catalogue():
        return base + _catalogue()[runs, factors]
    odd = [column for column in range(runs) if column.bit_count() % 2]
    if factors > half:
        # Columns of odd weight form no word of three letters. The rest are a smaller design of their own.
        rest = [column + half * (column.bit_count() % 2) for column in best_columns(factors - half, half)]
        return base + [column for column in odd + rest if column not in base]
    # Greedy growth can reach a dead end short of resolution IV, which odd columns alone never do.
    grown = (_grow(base, factors, runs, allowed) for allowed in (list(range(1, runs)), odd))
    return min(grown, key=lambda columns: aberration(columns, runs))


def _grow(columns: list[int], factors: int, runs: int, allowed: list[int]) -> list[int]:
    counts, columns, free = subset_counts(columns, runs), list(columns), np.setdiff1d(allowed, columns)
    while len(columns) < factors:
        choices = free
        for new_words in counts[2:6]:
            choices = choices[new_words[choices] == new_words[choices].min()]
        columns.append(int(choices[0]))
        counts, free = with_column(counts, columns[-1]), free[free != columns[-1]]
    return columns


@cache
def _catalogue() -> dict[tuple[int, int], list[int]]:
    table = {}
    for line in files(__package__).joinpath("catalogue.txt").read_text(encoding="utf-8").splitlines():
        if not line.startswith("#"):
            runs, *added = map(int, line.split())
            table[runs, len(base_columns(runs)) + len(added)] = added
    return table
