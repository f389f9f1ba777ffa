"""Making the runs of a designed experiment, within a budget, and laying them out as a table."""

from __future__ import annotations

import math
import sys
import time
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from tunewright.procedures.budgets import PILOT_RUNS, PLANNED_SHARE, TimeBudget
from tunewright.procedures.findings import RunTable, Step
from tunewright.procedures.first_runs import FirstRuns
from tunewright.procedures.objective import Objective
from tunewright.procedures.region import Region
from tunewright.procedures.setup import Bench
from tunewright.procedures.split import Blocks
from tunewright.runs.instances import Instance
from tunewright.runs.questions import Question
from tunewright.runs.responses import Response
from tunewright.runs.store import Origin, Run, RunKey
from tunewright.space import Config
from tunewright.stats.experiment import Factor, numbered

LEAST_UNITS = 4
LEAST_INSTANCES_AS_UNITS = 5
OWN_SECONDS = 0.002  # For each run, however short it is: mostly a tuner's thinking.
GOLDEN = (math.sqrt(5) - 1) / 2


class Observation(NamedTuple):
    config: Config
    instance: Instance
    run: Run


class Trials:
    """Asking for a run again costs nothing, and what the budget cannot pay for is left out.

    A procedure decides only from its results, so to resume, it starts again and is answered from the store.
    """

    def __init__(self, bench: Bench, question: Question, budget: int | None) -> None:
        self.bench, self.question, self.budget = bench, question, budget
        self.steps: list[Step] = []
        self._seconds = self._charged = 0.0
        self._deadline = math.inf
        self.seen: dict[RunKey, Observation] = {}
        train, setup = bench.split.train, bench.setup
        self._blocks = Blocks(len(train), setup.seed, for_search=True, exact=setup.exact)
        self._order = _spread([train[self._blocks(place).instance] for place in range(len(train))])
        self._first_runs = FirstRuns(bench.runner, len(train))
        legs = bench.questions.legs(question.id)
        self._leg = legs[-1] if legs else bench.questions.begin_leg(question.id, {"budget": budget or 0})

    @property
    def left(self) -> int:
        if time.monotonic() > self._deadline:
            return 0
        if self._seconds and self._charged:  # At twice the mean so far, since the next runs may be slower.
            return max(
                min((self.budget or 0) - len(self.seen), int((self._seconds / self._charged - 1) * len(self.seen) / 2)),
                0,
            )
        return sys.maxsize if self.budget is None else self.budget - len(self.seen)

    def fit_to(self, budget: TimeBudget) -> int:
        """Turn time into runs, by a pilot of random configurations. They end early if the time runs out."""
        setup, is_wall, started = self.bench.setup, budget.clock == "wall", time.monotonic()
        seconds = budget.seconds * (self.bench.runner.pool.size if is_wall else 1)
        for number, config in enumerate(setup.space.sample(PILOT_RUNS, seed=setup.seed)):
            if self._charged < seconds / 4:
                self.run("Pilot", [(config, number)])
        most = budget.seconds / OWN_SECONDS if is_wall else 10**6
        self.budget = max(
            int(PLANNED_SHARE * min(seconds * len(self.seen) / max(self._charged, 1e-9), most)), len(self.seen)
        )
        self._seconds, self._deadline = seconds, started + budget.seconds if is_wall else math.inf
        self.bench.questions.set_terms(self._leg.id, {"budget": self.budget})
        setup.display.announce(f"By a pilot of {len(self.seen)} runs, {budget} allow about {self.budget:,}.")
        return self.budget

    def block(self, number: int) -> tuple[Instance, int]:
        """Every training instance in turn, then again with new seeds."""
        lap, place = divmod(number, len(self._order))
        block = self._blocks(lap * len(self._order) + self._order[place])
        return self.bench.split.train[block.instance], block.seed

    def explain(self, *steps: Step) -> None:
        for step in steps:
            self.steps.append(step)
            self.bench.setup.display.announce(f"{step.title}: {step.text}")

    def run(self, stage: str, wanted: Iterable[tuple[Config, int]], most: int = sys.maxsize) -> list[Observation]:
        """Run configurations on blocks, given by number, at a cost of at `most` so many new runs."""
        runner, questions = self.bench.runner, self.bench.questions
        keys: dict[RunKey, None] = {}
        new: dict[RunKey, Config] = {}
        for config, number in wanted:
            key = runner.key(config, *self.block(number))
            if key not in self.seen and key not in new:
                if len(new) >= min(self.left, most):
                    break
                new[key] = config
            keys[key] = None
        origins = {key: Origin(self.question.id, self._leg.id, len(self.seen) + at) for at, key in enumerate(new)}
        if self.budget is None:
            questions.set_terms(self._leg.id, {"budget": len(self.seen) + len(new)})
        for key, origin in origins.items():
            if key in runner.stored and runner.stored[key].origin != origin:
                questions.add_reuse(origin, runner.stored[key].id)
        runner.progress.begin(stage, len(new))
        self._first_runs.make((key, config, origins[key]) for key, config in new.items())
        self.seen |= {
            key: Observation(config, runner.instances[key[1]], runner.stored[key]) for key, config in new.items()
        }
        self._charged += sum(runner.stored[key].outcome.charged for key in new)
        return [self.seen[key] for key in keys]

    def check_any_worked(self) -> None:
        self._first_runs.end()

    def objectives(self, observations: Iterable[Observation] = ()) -> dict[str, Objective]:
        """The objective first, then the other declared responses, or else all that a function has always returned."""
        objective, declared = self.bench.objective, dict(self.bench.setup.target.responses)
        if not declared and (worked := [each for each in observations if each.run.outcome.ok]):
            objective.value(worked[0].run.outcome, worked[0].instance)  # This names an unnamed objective.
            always = [n for n in worked[0].run.outcome.values if all(n in each.run.outcome.values for each in worked)]
            declared = dict.fromkeys(always, Response())
        others = {name: Objective(name, each, gap=False) for name, each in declared.items() if name != objective.name}
        return {objective.name: objective} | others

    def table(self, region: Region, observations: Sequence[Observation], unit: str) -> RunTable:
        objectives = self.objectives(observations)
        instances = [each.instance for each in observations]
        studied = properties(self.bench.split.train)
        x = np.column_stack(
            [
                region.code(region.space.coding.encode([each.config for each in observations])),
                *(factor.code([_fact(factor, each) for each in instances]) for factor in studied),
            ]
        )
        keys = [each.run.key[1:] for each in observations]
        units = numbered(key[0] if unit == "instance" else key for key in keys)
        timed = any(each.response.measure or not each.response.repeats for each in objectives.values())
        loads = self.bench.runner.store.loads() if timed else {}
        responses = {
            name: [_number(objective.value(each.run.outcome, each.instance)) for each in observations]
            for name, objective in objectives.items()
        }
        return RunTable(
            factors=(*region.factors, *studied),
            properties=tuple(each.name for each in studied),
            x=x.tolist(),
            blocks=numbered(keys).tolist(),
            block_names=[f"{self.bench.runner.instances[at].name}, seed {seed}" for at, seed in dict.fromkeys(keys)],
            unit=unit if units.max(initial=0) + 1 >= LEAST_UNITS else "run",
            units=units.tolist(),
            responses=responses,
            labels={name: each.label for name, each in objectives.items()},
            goals={name: each.goal for name, each in objectives.items()},
            failed=[not each.run.outcome.ok for each in observations],
            load=[_number(loads[each.run.id]) for each in observations] if timed else None,
        )


def usual_unit(instances: int) -> str:
    return "instance" if instances >= LEAST_INSTANCES_AS_UNITS else "seed"


def properties(instances: Sequence[Instance]) -> list[Factor]:
    """Those that differ between instances. A number is centred on its mean, so other effects are averages over it."""
    factors = []
    for name in instances[0].properties:
        facts = [each.properties[name] for each in instances]
        if len(set(facts)) > 1 and all(isinstance(each, float) for each in facts):
            numbers = np.array(facts, dtype=float)
            log = bool(numbers.min() > 0 and numbers.max() >= 10 * numbers.min())
            scaled = np.log(numbers) if log else numbers
            ends = scaled.mean() + np.ptp(scaled) * np.array([-0.5, 0.5])
            low, high = (np.exp(ends) if log else ends).tolist()
            factors.append(Factor(name, low, high, log))
        elif len(set(facts)) > 1:
            factors.append(Factor(name, values=tuple(sorted(set(map(str, facts)))), ordered=False))
    return factors


def _fact(factor: Factor, instance: Instance) -> float | str:
    return str(instance.properties[factor.name]) if factor.values else instance.properties[factor.name]


def _spread(instances: Sequence[Instance]) -> list[int]:
    """An order in which any first few instances cover the range of their properties."""
    if not (factors := properties(instances)):
        return list(range(len(instances)))
    groups: dict[object, list[int]] = {}
    for place in sorted(range(len(instances)), key=lambda at: [_fact(each, instances[at]) for each in factors]):
        groups.setdefault(tuple(instances[place].properties.values()), []).append(place)
    turns = {
        place: ((turn + 0.5) / len(group), rank * GOLDEN % 1)
        for rank, group in enumerate(groups.values())
        for turn, place in enumerate(group)
    }
    return sorted(turns, key=turns.__getitem__)


def _number(value: float | None) -> float:
    return math.nan if value is None else value
