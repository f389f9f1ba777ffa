"""All that a report shows, read back from the store. No run is made, and the target need not be at hand."""

from __future__ import annotations

import json
import math
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeAlias

from tunewright.errors import InputError
from tunewright.procedures.bench.objective import Objective
from tunewright.procedures.bench.setup import Setup
from tunewright.procedures.results.basic import Compared, Importance, StudyStatus, Tuned
from tunewright.procedures.results.components import Extended, Simplified
from tunewright.procedures.results.experiments import Modelled, Screened
from tunewright.procedures.results.plain import restore
from tunewright.procedures.results.studied import Studied
from tunewright.procedures.status import reading, status
from tunewright.procedures.tuning.importance import Runs, importance
from tunewright.runs.questions import Question, Questions
from tunewright.runs.responses import Response
from tunewright.runs.store import Failure, Run, Store
from tunewright.space import Config, Space

Result: TypeAlias = Tuned | Compared | Screened | Modelled | Simplified | Extended | Studied
RESULTS: dict[str, type[Result]] = {"tune": Tuned, "compare": Compared, "screen": Screened, "model": Modelled}
RESULTS |= {"simplify": Simplified, "extend": Extended, "run": Studied}
MOST_CONFIGS = 1_000
MOST_MODELLED = 12_000


@dataclass(frozen=True)
class Course:
    """A search, run by run. A failure's value is NaN, and a capped run's its cap. `tried` samples the configs."""

    response: str
    values: list[float]
    instances: list[int]
    tried: dict[int, Config]
    incumbents: dict[int, Config]
    importance: Importance | None


@dataclass(frozen=True)
class Answer:
    id: int
    verb: str
    current: bool
    result: Result
    course: Course | None
    is_stage: bool
    objective: Objective | None
    cutoff: float | None
    seed: int | None
    instances: int
    software: dict[str, str]


@dataclass(frozen=True)
class History:
    """`answers` holds the last answer of each verb, newest first. `failures` are by their cause."""

    space: Space
    status: StudyStatus
    answers: list[Answer]
    failures: dict[tuple[str, str], list[Failure]]


def history(setup: Setup) -> History:
    state = status(setup)
    current = {each.id for each in state.questions if each.current}
    with reading(setup) as database:
        store, questions = Store(database), Questions(database)
        answered = [each for each in questions.all()[::-1] if each.result and each.verb in RESULTS]
        latest: dict[str, Question] = {}
        for question in sorted(answered, key=lambda each: each.id not in current):
            latest.setdefault(question.verb, question)
        answers = [
            Answer(
                id=each.id,
                verb=verb,
                current=each.id in current,
                result=restore(RESULTS[verb], each.result),
                course=_course(setup.space, store, questions, each) if verb == "tune" else None,
                is_stage="stage_of" in each.definition,
                objective=_objective(each) if "objective" in each.definition else None,
                cutoff=_limits(questions, each).get("cutoff"),
                seed=each.definition.get("seed"),
                instances=len(each.searches),
                software=(each.result or {})["software"],
            )
            for verb, each in latest.items()
        ]
        leader = next((each for each in answers if not each.is_stage), None)  # A stage is no answer by itself.
        answers.sort(key=lambda each: each is not leader)
        failures = defaultdict(list)
        for failure in store.failures([each.version for each in [*latest.values(), *questions.all()[-1:]]]):
            failures[failure.status, failure.reason.partition("\n")[0][:60]].append(failure)
    return History(setup.space, state, answers, dict(sorted(failures.items(), key=lambda item: -len(item[1]))))


def _objective(question: Question) -> Objective:
    name, goal, measure, penalty, par, gap = question.definition["objective"]
    return Objective(name, Response(goal=goal, measure=measure, penalty=penalty, par=par), gap=gap)


def _limits(questions: Questions, question: Question) -> dict[str, Any]:
    legs = questions.legs(question.id)
    return question.definition.get("limits") or (legs[-1].terms if legs else {})


def _course(space: Space, store: Store, questions: Questions, question: Question) -> Course:
    objective = _objective(question)
    by_id, references = {run.id: run for run in store.every_run(question.version)}, store.references()

    def value(run: Run) -> float:
        found = run.cap or objective.against(run.outcome, references[run.instance])
        return math.nan if found is None else found

    def runs_of(asked: Iterable[Question]) -> list[Run]:
        return [by_id[at] for at in dict.fromkeys(at for each in asked for *_, at in questions.asked(each.id))]

    @cache
    def config(setting: str) -> Config:
        return space.validate(json.loads(setting))

    def known(runs: list[Run]) -> Runs:
        costs = ((run, objective.sign * value(run)) for run in runs[:MOST_MODELLED])
        return [(config(r.setting), r.block, math.inf if math.isnan(c) else c) for r, c in costs]

    subject = [(key, question.definition[key]) for key in ("space", "instances", "objective")]
    before = [
        each
        for each in sorted(questions.all(), key=lambda each: each.id)
        if each.id < question.id and each.version == question.version
        if all(each.definition.get(key) == same for key, same in subject)
    ]
    runs, mattered = runs_of([question]), None
    with suppress(InputError):  # The space may have changed since.
        best = space.validate((question.result or {})["best"])
        mattered = importance(space, known(runs_of(before)), known(runs), best)
    return Course(
        importance=mattered,
        response=objective.label,
        values=list(map(value, runs)),
        instances=[run.instance for run in runs],
        tried={at + 1: json.loads(runs[at].setting) for at in range(0, len(runs), len(runs) // MOST_CONFIGS + 1)},
        incumbents=questions.incumbents(question.id),
    )
