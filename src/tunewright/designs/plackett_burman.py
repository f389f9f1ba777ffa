"""Plackett-Burman designs: main effects in any multiple of four runs, from Hadamard matrices."""

from __future__ import annotations

import itertools
from collections.abc import Sequence

import numpy as np

from tunewright.designs.design import Design, factor_names
from tunewright.errors import InputError, whole
from tunewright.stats.experiment import Floats

MOST_RUNS = 512


def plackett_burman(factors: int | Sequence[str], *, runs: int | None = None) -> Design:
    """The smallest such design, or one with so many `runs`. Each interaction is partly aliased with main effects.

    >>> len(plackett_burman(11))
    12
    """
    names = factor_names(factors)
    least = len(names) + 1 if runs is None else whole("runs", runs, len(names) + 1, MOST_RUNS)
    size, matrix = next(
        (n, found) for n in itertools.count(least) if n % 4 == 0 and (found := _hadamard(n)) is not None
    )
    if runs not in (None, size):
        raise InputError(f"runs = {runs}; the next size of Plackett-Burman design that we can build is {size}")
    return Design.of((matrix * matrix[:, :1])[:, 1 : len(names) + 1], names)


def _hadamard(size: int) -> Floats | None:
    """By Paley's two constructions from a prime, or by doubling. That misses 52, 92, 100 and some larger sizes."""
    if size % 4:
        return None
    if _is_prime(size - 1):
        return _conference(size - 1, border=-1) + np.eye(size)
    if size % 8 == 4 and _is_prime(size // 2 - 1):
        core = _conference(size // 2 - 1, border=1)
        return np.asarray(
            np.kron(core, [[1, 1], [1, -1]]) + np.kron(np.eye(size // 2), [[1, -1], [-1, -1]]), dtype=float
        )
    half = _hadamard(size // 2)
    return None if half is None else np.asarray(np.kron(half, [[1, 1], [1, -1]]), dtype=float)


def _conference(prime: int, border: int) -> Floats:
    character = np.full(prime, -1.0)
    character[np.arange(prime) ** 2 % prime] = 1
    character[0] = 0
    core = character[np.arange(prime) - np.arange(prime)[:, None]]
    return np.block([[np.zeros((1, 1)), np.ones((1, prime))], [np.full((prime, 1), border), core]])


def _is_prime(number: int) -> bool:
    return number > 2 and all(number % divisor for divisor in range(2, number))
