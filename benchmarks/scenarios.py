"""The project's five solvers and minisat as tuning problems, with runs cut to a few milliseconds. Lower is better."""

import random
import re
import runpy
import subprocess
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from pathlib import Path
from statistics import fmean
from typing import Any

import tunewright as tw
from tunewright.solvers import acs, tsp
from tunewright.solvers.studies import ant_solver_target, moais_target, nk_target, rais_target

MINISAT = Path(__file__).parents[1] / "examples" / "minisat"
TRAIN, TEST = range(10, 60), range(1_000, 1_300)
FRONTS = ["zdt1", "zdt2", "zdt3", "zdt6", "dtlz2", "dtlz4", "dtlz7"]

Config = dict[str, Any]


@dataclass(frozen=True)
class Scenario:
    space: tw.Space
    cost: Callable[[Config, int, int], float]
    train: Sequence[int] = TRAIN
    deterministic: bool = False
    true_mean: Callable[[Config], float] | None = None

    def test_cost(self, config: Config) -> float:
        if self.true_mean:
            return self.true_mean(config)
        return fmean(self.cost(config, instance, instance + 1) for instance in TEST)


@cache
def _cities(instance: int) -> tsp.Cities:
    return (tsp.uniform if instance % 2 else tsp.clustered)(60 + instance % 41, seed=instance)


def _acs(config: Config, instance: int, seed: int) -> float:
    cities = _cities(instance)
    counts = {name: max(round(config[name] / 100 * len(cities)), 1) for name in ("ants", "candidates")}
    return acs.solve(cities, seed=seed, tours=300, **config | counts).length


@cache
def _formula(instance: int) -> bytes:
    return runpy.run_path(str(MINISAT / "generate.py"))["formula"](110, random.Random(instance)).encode()


def _minisat(config: Config, instance: int, seed: int) -> float:
    parameters = scenario("minisat").space.parameters
    flags = [
        flag.format(value) if isinstance(flag := parameters[name].flag, str) else flag[value]
        for name, value in config.items()
    ]
    done = subprocess.run(["minisat", f"-rnd-seed={seed + 1}", *flags], input=_formula(instance), capture_output=True)
    return float(re.findall(rb"conflicts\s*:\s*(\d+)", done.stdout)[0])


COSTS: dict[str, Callable[[Config, int, int], float]] = {
    "acs": _acs,
    "rais": rais_target.run,
    "ant_solver": ant_solver_target.run,
    "nk": lambda config, instance, seed: -nk_target.run(config, instance, seed),
    "moais": lambda config, at, seed: -moais_target.run(config, f"{FRONTS[at % 7]} {6 + at % 11}", seed),
    "minisat": _minisat,
}


@cache
def scenario(name: str) -> Scenario:
    rais_target.EVALUATIONS, moais_target.GENERATIONS = 10_000, 10
    study = MINISAT / "study.toml" if name == "minisat" else files("tunewright.solvers.studies") / f"{name}.toml"
    return Scenario(tw.Space.read(str(study)), COSTS[name])
