"""The function that the study tunes. The first nine instances are circular leagues, and the rest scattered ones."""

from typing import Any

from tunewright.solvers import rais, ttp

EVALUATIONS = 50_000


def run(config: dict[str, Any], instance: int, seed: int) -> float:
    teams, byes = 8 + 2 * (instance % 3), 1 + instance // 3 % 3
    league = ttp.circular(teams, byes=byes) if instance < 9 else ttp.scattered(teams, byes=byes, seed=instance)
    found = rais.solve(league, seed=seed, evaluations=EVALUATIONS, **config)
    if league.violations(found.schedule):
        raise AssertionError("the solver returned a schedule that breaks a rule")
    return 100 * league.distance(found.schedule) / int(league.distances.sum())
