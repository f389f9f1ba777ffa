"""Checking a model's choice against the runs themselves."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from scipy.special import bdtrc

from tunewright.space import Config
from tunewright.space.configs import Key, key
from tunewright.stats import paired
from tunewright.tuners.protocol import Block, Trial

Results: TypeAlias = Sequence[tuple[Trial, float]]

OVERRULE_P = 0.1
FAILURES_P = 0.02  # The p-value at which failures outweigh any difference in the mean.
OFTEN = 0.25


def failing(results: Results) -> set[Key]:
    """The configurations that fail often, or more than the stray failures of the others explain."""
    runs = Counter(key(trial.config) for trial, _ in results)
    failures = Counter(key(trial.config) for trial, cost in results if cost == math.inf)
    often = {each for each, count in failures.items() if count > OFTEN * runs[each]}
    strays, usual = (sum(n for each, n in counts.items() if each not in often) for counts in (failures, runs))

    def is_excessive(each: Key) -> bool:
        rate = (strays - failures[each]) / max(usual - runs[each], 1)
        return bool(bdtrc(failures[each] - 1, runs[each], rate) < FAILURES_P)

    return often | set(filter(is_excessive, failures.keys() - often))


def overrule(choice: Config, results: Results, blocks: int | None) -> Config:
    """Standings aim at the typical run. Where raw costs on shared blocks show a better mean, they win."""
    table: dict[Key, dict[Block, float]] = defaultdict(dict)
    for trial, cost in results:
        table[key(trial.config)][trial.block] = cost
    capped = {key(trial.config) for trial, cost in results if trial.was_capped(cost)}
    for rival in sorted((each for each in table if each not in capped), key=lambda each: -len(table[each])):
        ours = table.get(key(choice), {})
        shared = np.array([(ours[block], cost) for block, cost in table[rival].items() if block in ours])
        if len(shared) and _beats(shared, exact=len(shared) == blocks):
            choice = dict(rival)
    return choice


def lone_failures(costs: np.ndarray) -> tuple[int, int]:
    """For each of two columns, the rows in which it alone failed."""
    ours, theirs = np.isinf(costs).T
    return int(np.sum(ours > theirs)), int(np.sum(theirs > ours))


def _beats(costs: np.ndarray, *, exact: bool) -> bool:
    """Whether the second column is better than the first: in failures, or else in the mean."""
    ours, theirs = lone_failures(costs)
    if ours != theirs:
        return theirs < ours and (exact or paired.sign_test(ours, theirs) < FAILURES_P)
    differences = np.diff(costs[~np.isinf(costs).any(axis=1)]).ravel()
    if not len(differences) or differences.mean() >= 0:
        return False
    return exact or (len(differences) >= paired.LEAST_IDENTICAL and paired.across_seeds([differences]).p < OVERRULE_P)
