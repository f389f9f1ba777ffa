"""What every question starts from, and the bench on which it makes its runs."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from tunewright.errors import InputError
from tunewright.procedures.bench.failures import account_of_failures
from tunewright.procedures.bench.objective import Objective
from tunewright.procedures.bench.split import Split, split_instances
from tunewright.runs.database import Database
from tunewright.runs.files import digest
from tunewright.runs.instances import Properties, References, identify
from tunewright.runs.limits import Limits
from tunewright.runs.pools import InProcess, LocalWorkers, Pool, Site
from tunewright.runs.progress import Display
from tunewright.runs.questions import Question, Questions
from tunewright.runs.responses import Response
from tunewright.runs.runner import Runner
from tunewright.runs.store import Run, RunKey, Store, to_json
from tunewright.runs.targets import CommandTarget, FunctionTarget, Target
from tunewright.space import Config, Space

MOST_DOUBTS = 5


@dataclass(frozen=True)
class Bench:
    """A study with its store locked, its workers ready and its stored runs verified."""

    setup: Setup
    split: Split
    objective: Objective
    runner: Runner
    questions: Questions
    tested: set[RunKey] = field(default_factory=set)  # The runs that verdicts have asked for on this bench.
    terms: Mapping[str, Any] = field(default_factory=dict)  # They set the stages of a `run` apart from other questions.

    @property
    def subject(self) -> dict[str, Any]:
        """What a search is about. With its options, this makes two questions the same one."""
        space = self.setup.space
        return {
            "seed": self.setup.seed,
            "space": digest([(k, replace(v, flag=None)) for k, v in space.parameters.items()], space.forbid),
            "instances": digest([(each.key, each.reference) for each in self.split.train]),
            "objective": self.objective.definition,
            "deterministic": self.setup.exact,
            **self.terms,
        }

    @property
    def conditions(self) -> dict[str, Any]:
        """What else decides the course of a designed experiment."""
        responses = self.setup.target.responses.items()
        return {
            "limits": self.setup.limits.terms,
            "responses": digest([(name, each.goal, each.measure, each.penalty) for name, each in responses]),
            "properties": list(self.setup.properties),
            "facts": digest([each.properties for each in self.split.train]),
        }

    @property
    def is_timed(self) -> bool:
        """Whether some response is declared to depend on the machine's state as well as on the seed."""
        return any(each.measure or not each.repeats for each in self.setup.target.responses.values())

    def config(self, run: Run) -> Config:
        """Of a run that is known to lie in this space. The store sorts the names, so they are put back in order."""
        stored = json.loads(run.setting)
        return {name: stored[name] for name in self.setup.space.parameters if name in stored}

    def value(self, run: Run) -> float | None:
        return self.objective.value(run.outcome, self.runner.instances[run.instance])

    def cost(self, run: Run) -> float:
        """What a tuner minimises; for a capped run, a lower bound."""
        return run.cap or self.objective.cost(run.outcome, self.runner.instances[run.instance])

    def related(self) -> list[Question]:
        """The questions about the same subject and version of the target."""
        subject = json.loads(to_json(self.subject)).items()
        same = (each for each in self.questions.all() if each.version == self.runner.version.id)
        return [each for each in same if subject <= each.definition.items()]

    def ask(self, verb: str, options: dict[str, Any]) -> Question:
        """Find or begin a question that searches on the training instances."""
        searches = (each.key for each in self.split.train)
        return self.questions.ask(self.runner.version.id, verb, self.subject | options, searches)


@dataclass(frozen=True)
class Setup:
    target: Target
    space: Space
    instances: Sequence[Any]
    test_instances: Sequence[Any] | None
    references: References | None
    properties: Properties
    unnamed: Response  # The objective when no response is declared.
    folder: Path
    seed: int
    deterministic: bool
    workers: int
    limits: Limits
    store: Path | None
    display: Display
    site: Site | None = None
    capping: bool = False
    starts: Sequence[Config] = ()
    notes: Sequence[str] = ()  # From reading its files.

    @property
    def exact(self) -> bool:
        """Whether one run on an instance says all that there is to say. A time never does."""
        response = self.objective().response
        return self.deterministic and response.repeats and not response.measure

    def objective(self) -> Objective:
        name, response = next(iter(self.target.responses.items()), (None, self.unnamed))
        return Objective(name, response, gap=self.references is not None)

    def split(self, *, hold_out: bool) -> Split:
        """Identify the instances anew, since their files may have been edited since the last question."""
        several = len(self.instances) + len(self.test_instances or ()) > 1
        if several and self._command_lacks("instance", "instance_id"):
            raise InputError("the command has no {instance}, so every instance would count the same run again")
        train = identify(self.instances, self.folder, self.references, self.properties, test=False)
        test = None
        if self.test_instances is not None:
            test = identify(self.test_instances, self.folder, self.references, self.properties, test=True)
        return split_instances(train, test, hold_out=hold_out)

    @property
    def cautions(self) -> tuple[str, ...]:
        cautions = [*self.notes, *self.space.doubts[:MOST_DOUBTS]]
        if self._command_lacks("seed") and not self.deterministic:
            cautions.append(
                "The command has no {seed}. Pass it on; or if the target uses no randomness, set deterministic = true."
            )
        return tuple(cautions)

    def pool(self) -> Pool:
        if self.site:
            return self.site.pool(self.target.executor, self.limits, self.workers, self.display)
        needs_processes = self.workers > 1 or self.limits.are_enforced or self.limits.retries
        if isinstance(self.target, FunctionTarget) and not needs_processes:
            return InProcess(self.target.executor)
        return LocalWorkers(self.target.executor, self.limits, self.workers)

    @contextmanager
    def database(self) -> Iterator[Database]:
        if self.store is None:
            yield self._memory
        else:
            with closing(Database(self.store)) as database:
                yield database

    @contextmanager
    def bench(self, split: Split) -> Iterator[Bench]:
        identity = self.target.identity()  # First, so that a missing program leaves no empty store behind.
        for caution in self.cautions:
            self.display.announce(caution)
        with ExitStack() as stack:
            database = stack.enter_context(self.database())
            stack.enter_context(database.writing())
            for settle in (identity.settle, *(each.fingerprint.settle for each in split.all)):
                stack.callback(settle)
            pool = stack.enter_context(closing(self.pool()))
            runner = Runner(self.target, identity, split.all, self.limits, Store(database), pool, self.display)
            stack.enter_context(self.display.follow(runner.progress))
            runner.verify(self.space.names)
            yield Bench(self, split, self.objective(), runner, Questions(database))
        if account := account_of_failures(list(runner.stored.values()), timeouts_are_usual=bool(self.limits.clock)):
            self.display.announce(account)

    def _command_lacks(self, *placeholders: str) -> bool:
        return isinstance(self.target, CommandTarget) and self.target.template.named.isdisjoint(placeholders)

    @cached_property
    def _memory(self) -> Database:
        return Database(None)
