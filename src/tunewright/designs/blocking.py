"""Splitting a regular fraction into blocks, by giving up the contrasts that matter least."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from functools import reduce

import numpy as np

from tunewright.designs.folds import Chains
from tunewright.errors import InputError, whole
from tunewright.stats.experiment import Integers, numbered

ATTEMPTS = 200
MAIN_EFFECT = 1e9


def block_numbers(patterns: Sequence[int], chains: Chains, runs: int, count: int) -> Integers:
    """`patterns` hold each column as bits. The contrasts given up form a group, grown one generator at a time."""
    if whole("blocks", count, 1).bit_count() != 1:
        raise InputError(f"blocks = {count}; a two-level design splits into 2, 4, 8 or another power of two")
    contrasts = [0]
    for pattern in patterns:
        if pattern not in contrasts:
            contrasts += [each ^ pattern for each in contrasts]
        if len(contrasts) > runs:
            raise InputError("only a regular fraction can be split into blocks")
    place, costs = {pattern: at for at, pattern in enumerate(contrasts)}, np.zeros(len(contrasts))
    for chain in chains:
        at = place[reduce(operator.xor, (patterns[column] for column in chain[0]))]
        costs[at] = MAIN_EFFECT if len(chain[0]) == 1 else len(chain)
    rng, every = np.random.default_rng(0), np.arange(len(contrasts))

    def attempt() -> tuple[float, list[int]]:
        coset_costs, generators, total = np.where(every == 0, np.inf, costs), [], 0.0
        for _ in range(count.bit_length() - 1):
            generators.append(int(np.argmin(coset_costs + 2 * rng.random(len(every)))))
            total += coset_costs[generators[-1]]
            coset_costs = coset_costs + coset_costs[every ^ generators[-1]]
        return total, generators

    total, generators = min(attempt() for _ in range(ATTEMPTS))
    if total >= MAIN_EFFECT:
        raise InputError(f"{count} blocks would hide a main effect in {runs} runs; use fewer blocks or more runs")
    return numbered(tuple(contrasts[each] >> run & 1 for each in generators) for run in range(runs))
