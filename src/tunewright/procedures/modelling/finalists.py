"""A last race on fresh runs, so that the answer was measured to be good and not only predicted."""

from __future__ import annotations

import itertools
import math
from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from tunewright.procedures.analysis.optimum import Aim
from tunewright.procedures.analysis.run_tables import objectives_of
from tunewright.procedures.bench.trials import Observation, Trials
from tunewright.procedures.results.experiments import Finalist
from tunewright.space import Config
from tunewright.stats import paired
from tunewright.stats.experiment import centred, numbered

OVERRULE_P = 0.1


def best_measured(trials: Trials, observations: Sequence[Observation], aim: Aim, count: int) -> list[Config]:
    """The settings that never failed and stood highest within their blocks."""
    failed = {each.run.setting for each in observations if not each.run.outcome.ok}
    if not (worked := [each for each in observations if each.run.outcome.ok]):
        return []
    objectives = objectives_of(trials.bench, worked)
    values = {
        name: np.array([objectives[name].value(each.run.outcome, each.instance) for each in worked], dtype=float)
        for name in aim.responses
    }
    blocks = numbered(each.run.block for each in worked)
    standings = centred(aim.score(values), blocks)
    standings /= np.sqrt(np.bincount(blocks, standings**2) / np.bincount(blocks))[blocks] + 1e-300
    by_setting = defaultdict(list)
    for each, standing in zip(worked, standings.tolist(), strict=True):
        by_setting[each.run.setting].append((standing, each.config))
    ranked = sorted(by_setting, key=lambda key: (key in failed, -np.mean([each[0] for each in by_setting[key]])))
    return [by_setting[key][0][1] for key in ranked[:count]]


def race(
    trials: Trials, entrants: Mapping[str, Config], aim: Aim, first_block: int, runs: int, *, favour_first: bool
) -> list[Finalist]:
    """The finalists, winner first: the fewest failures, then the best mean. A favourite must be beaten clearly."""
    setup, train = trials.bench.setup, trials.bench.split.train
    blocks = len(train) if setup.exact else math.ceil(runs / len(entrants))
    wanted = [(config, first_block + number) for number in range(blocks) for config in entrants.values()]
    made = trials.run("Last race", wanted, runs)
    rounds = [made[at : at + len(entrants)] for at in range(0, len(made) - len(entrants) + 1, len(entrants))]
    objectives = objectives_of(trials.bench, made)
    values = {
        name: np.array([[each.value(o.run.outcome, o.instance) for o in row] for row in rounds], dtype=float)
        for name, each in objectives.items()
    }
    if not rounds or not values.keys() >= set(aim.responses):
        return [Finalist(name=name, config=config, means={}, failures=0) for name, config in entrants.items()]
    failures = np.sum([[not each.run.outcome.ok for each in row] for row in rounds], axis=0)
    able = np.flatnonzero(failures == failures.min())
    # Means cover the blocks in which all those still in the running have a value.
    shared = np.isfinite(values[aim.objective][:, able]).all(axis=1)
    means = {name: each[shared].mean(axis=0) if shared.any() else each[0] * np.nan for name, each in values.items()}
    order = np.lexsort((-aim.score(means), failures)).tolist()
    if favour_first and 0 in able and order[0]:
        scores = aim.score({name: each[shared] for name, each in values.items()})
        exact = setup.exact and len(rounds) == len(train)
        if not exact and not paired.across_seeds([scores[:, order[0]] - scores[:, 0]]).p < OVERRULE_P / (
            len(order) - 1
        ):
            order.sort(key=bool)
    finalists = [
        Finalist(
            name=name, config=config, means={k: float(v[at]) for k, v in means.items()}, failures=int(failures[at])
        )
        for at, (name, config) in zip(itertools.count(), entrants.items())
    ]
    return [finalists[at] for at in order]
