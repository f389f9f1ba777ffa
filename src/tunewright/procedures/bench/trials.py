"""Making the runs of a designed experiment in batches, within a budget."""

from __future__ import annotations

import itertools
import sys
from collections.abc import Iterable
from typing import NamedTuple, TypeVar

from tunewright.procedures.bench.budgets import PILOT_RUNS, Ration, TimeBudget
from tunewright.procedures.bench.evidence import free_evidence
from tunewright.procedures.bench.first_runs import FirstRuns
from tunewright.procedures.bench.properties import covering_order
from tunewright.procedures.bench.setup import Bench
from tunewright.procedures.bench.split import Blocks
from tunewright.procedures.results.experiments import Step
from tunewright.runs.instances import Instance
from tunewright.runs.questions import Question
from tunewright.runs.store import Origin, Run, RunKey
from tunewright.space import Config

T = TypeVar("T")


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
        self._ration: Ration | None = None
        self.seen: dict[RunKey, Observation] = {}
        train, setup = bench.split.train, bench.setup
        self._blocks = Blocks(len(train), setup.seed, for_search=True, exact=setup.exact)
        self._order = covering_order([train[self._blocks(place).instance] for place in range(len(train))])
        self._first_runs = FirstRuns(bench.runner, len(train))
        legs = bench.questions.legs(question.id)
        self._leg = legs[-1] if legs else bench.questions.begin_leg(question.id, {"budget": budget or 0})

    @property
    def left(self) -> int:
        return sys.maxsize if self.budget is None else self.budget - len(self.seen)

    def fit_to(self, budget: TimeBudget) -> int:
        """From now on `budget` is the runs that this time allows, at the pace of the latest. Returns that number."""
        setup, workers = self.bench.setup, self.bench.runner.pool.size
        earlier = [run.outcome for run in free_evidence(self.bench, self.question)]
        self._ration = Ration(budget, setup.limits, workers, earlier)
        for number, config in enumerate([setup.space.baseline, *setup.space.sample(PILOT_RUNS - 1, seed=setup.seed)]):
            if self._ration.needs_pilot:
                self.budget = len(self.seen) + 1
                self.run("Pilot", [(config, number)])
        self.budget = len(self.seen) + self._ration.runs_left
        setup.display.announce(f"At the pace of the runs so far, {budget} allow about {self.budget:,}.")
        return self.budget

    def as_first_asked(self, name: str, value: T) -> T:
        """What this was when the question began. Its course must not change with what has been asked since."""
        if name not in self._leg.terms:
            self._set_term(name, value)
        first: T = self._leg.terms[name]
        return first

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
        runner = self.bench.runner
        keys: dict[RunKey, None] = {}
        new: dict[RunKey, Config] = {}
        for config, number in wanted:
            key = runner.key(config, *self.block(number))
            if key not in self.seen and key not in new:
                if len(new) >= min(self.left, most):
                    break
                new[key] = config
            keys[key] = None
        total = self.budget or len(self.seen) + len(new)
        if self.budget is None or self._ration:
            self._set_term("budget", total)
        runner.progress.begin(stage, total, done=len(self.seen))
        waiting, before = iter(new.items()), len(self.seen)
        while True:
            size = min(self.left, self._ration.batch_size(len(self.seen) - before)) if self._ration else len(new)
            if not (batch := dict(itertools.islice(waiting, size))):
                break
            self._make(batch)
        return [self.seen[key] for key in itertools.takewhile(self.seen.__contains__, keys)]

    def _set_term(self, name: str, value: object) -> None:
        self._leg.terms[name] = value
        self.bench.questions.set_terms(self._leg.id, self._leg.terms)

    def _make(self, batch: dict[RunKey, Config]) -> None:
        runner = self.bench.runner
        origins = {key: Origin(self.question.id, self._leg.id, len(self.seen) + at) for at, key in enumerate(batch)}
        for key, origin in origins.items():
            if key in runner.stored and runner.stored[key].origin != origin:
                self.bench.questions.add_reuse(origin, runner.stored[key].id)
        self._first_runs.make((key, config, origins[key]) for key, config in batch.items())
        for key, config in batch.items():
            run = runner.stored[key]
            self.seen[key] = Observation(config, runner.instances[run.instance], run)
            if self._ration:
                self._ration.charge(run.outcome)
        if self._ration:
            self.budget = len(self.seen) + self._ration.runs_left

    def check_any_worked(self) -> None:
        self._first_runs.end()
