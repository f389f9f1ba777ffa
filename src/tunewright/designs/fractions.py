"""Full factorials and regular fractions."""

from __future__ import annotations

import itertools
import math
from collections import Counter
from collections.abc import Sequence

import numpy as np

from tunewright.designs.columns import aberration, base_columns, best_columns
from tunewright.designs.design import LETTERS, MOST_RUNS, Design, factor_names
from tunewright.errors import InputError, suggest, whole
from tunewright.stats.experiment import parse_term

HIGHEST_RESOLUTION = 8


def factorial(factors: int | Sequence[str], levels: int | Sequence[int] = 2) -> Design:
    """Every combination, in standard order: the first factor changes fastest. `levels` may differ by factor."""
    names = factor_names(factors)
    counts = [whole("levels", each, 2) for each in (levels if isinstance(levels, Sequence) else [levels] * len(names))]
    if len(counts) != len(names):
        raise InputError(f"levels has {len(counts)} entries for {len(names)} factors")
    if math.prod(counts) > MOST_RUNS:
        raise InputError(f"that factorial has more than the limit of {MOST_RUNS:,} runs; use a fraction")
    rows = itertools.product(*(np.linspace(-1, 1, count) for count in reversed(counts)))
    return Design.of([row[::-1] for row in rows], names)


def fraction(
    factors: int | Sequence[str],
    *,
    runs: int | None = None,
    resolution: int | None = None,
    important: Sequence[str] = (),
    generators: Sequence[str] | None = None,
) -> Design:
    """A two-level fraction of minimum aberration.

    Parameters
    ----------
    factors
        How many, or their names.
    runs, resolution
        A power of two, or else the least resolution, which gives the smallest such design. The default is IV.
    important
        Factors, or interactions such as ``"A:B"``, to place on the clearest columns, the most important first.
    generators
        Your own design in place of ours: for each added factor, the letters of the base factors that it multiplies.

    Examples
    --------
    >>> design = fraction(10, runs=64)
    >>> design.resolution, len(design.aliases), len(design.clear)
    (4, 6, 33)
    """
    names = factor_names(factors)
    wanted = None if resolution is None else whole("resolution", resolution, 3, HIGHEST_RESOLUTION)
    if generators is not None:
        columns, size = _generated(generators, len(names))
        if runs not in (None, size):
            raise InputError(f"these generators make {size} runs, not {runs}")
    elif runs is None:
        columns, size = _smallest(len(names), wanted or 4)
    else:
        size = _checked_runs(runs, len(names))
        columns = best_columns(len(names), size)
    if wanted and not _reaches(columns, size, wanted):
        needed = _smallest(len(names), wanted)[1]
        raise InputError(f"this design falls short of resolution {wanted}; {len(names)} factors need {needed} runs")
    columns = _assign(columns, names, [important] if isinstance(important, str) else important)
    # A column is high where an even number of its base factors are low.
    low = np.bitwise_count(~np.arange(size)[:, None] & np.array(columns))
    return Design.of(np.where(low % 2, -1.0, 1.0), names)


def _checked_runs(runs: int, factors: int) -> int:
    least, most = 1 << factors.bit_length(), min(1 << factors, MOST_RUNS)
    if whole("runs", runs, 1).bit_count() != 1 or not least <= runs <= most:
        raise InputError(f"runs = {runs}; a fraction of {factors} factors has a power of two from {least} to {most}")
    return int(runs)


def _reaches(columns: Sequence[int], runs: int, resolution: int) -> bool:
    return not any(aberration(columns, runs)[: resolution - 3])


def _smallest(factors: int, resolution: int) -> tuple[list[int], int]:
    runs = 1 << factors.bit_length()
    least = {3: 0, 4: 2 * factors}.get(resolution, factors * (factors + 1) // 2)  # Each clear term needs a contrast.
    while runs <= MOST_RUNS:
        if runs >= min(least, 1 << factors) and _reaches(columns := best_columns(factors, runs), runs, resolution):
            return columns, runs
        runs *= 2
    raise InputError(f"{factors} factors at resolution {resolution} need more than the limit of {MOST_RUNS:,} runs")


def _generated(generators: Sequence[str], factors: int) -> tuple[list[int], int]:
    count = factors - len(generators)
    if not 0 < count < MOST_RUNS.bit_length():
        raise InputError(f"{len(generators)} generators leave {count} base factors; expected from 1 to 12")
    columns, letters = base_columns(1 << count), LETTERS[:count]
    for text in generators:
        word = text.rpartition("=")[2].strip()
        if unknown := [letter for letter in word if letter not in letters]:
            raise InputError(f"the generator {text!r} names {unknown[0]!r}; {suggest(unknown[0], letters)}")
        if (column := sum(1 << letters.index(letter) for letter in set(word))) in (0, *columns):
            raise InputError(f"the generator {text!r} repeats another column")
        columns.append(column)
    return columns, 1 << count


def _assign(columns: list[int], names: Sequence[str], important: Sequence[str]) -> list[int]:
    """A column for each name. In turn, each important term takes the free columns that give it the fewest aliases."""
    if not important:
        return columns
    sharing = Counter([*columns, *(a ^ b for a, b in itertools.combinations(columns, 2))])
    crowding = {a: (sharing[a], sum(sharing[a ^ b] for b in columns if b != a)) for a in columns}
    placed: dict[str, int] = {}
    for text in important:
        term = tuple(dict.fromkeys(parse_term(text, names)))
        free = sorted(set(columns) - set(placed.values()), key=lambda column: (crowding[column], column))
        if len(term) > 2:
            raise InputError(f"{text!r} is neither a factor nor an interaction of two")
        options = itertools.product(*([placed[name]] if name in placed else free for name in term))
        choice = min(
            (each for each in options if len(set(each)) == len(term)),
            key=lambda each: sharing[each[0] ^ each[1]] if len(each) == 2 else 0,
        )
        placed |= zip(term, choice, strict=True)
    rest = (column for column in columns if column not in placed.values())
    return [placed.get(name) or next(rest) for name in names]
