"""What does the store hold? These only read, so they work while another command is running."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from tunewright.errors import InputError
from tunewright.procedures.bench.setup import Setup
from tunewright.procedures.results.basic import QuestionStatus, StudyStatus
from tunewright.runs.database import Database
from tunewright.runs.outcome import Status
from tunewright.runs.questions import Question, Questions
from tunewright.runs.store import Store
from tunewright.space import Config


def status(setup: Setup) -> StudyStatus:
    with reading(setup) as database:
        store, questions = Store(database), Questions(database)
        running, asked, counts = database.has_writer(), questions.all(), store.count_runs()
        current = _current_version(setup, store)
        states = [_describe(questions, each, current, running and each is asked[-1]) for each in asked]
    failures: Counter[str] = Counter()
    for version, outcome, count, _ in counts:
        if version == current and outcome not in (Status.OK, Status.CAPPED):
            failures[outcome] += count
    return StudyStatus(
        store=str(setup.store) if setup.store else None,
        running=running,
        runs=sum(row[2] for row in counts),
        outdated_runs=sum(row[2] for row in counts if row[0] != current),
        failures=dict(failures),
        target_seconds=sum(row[3] for row in counts),
        best=latest.best if (latest := last_tuning(states)) else None,
        questions=states,
    )


def last_tuning(questions: Sequence[QuestionStatus]) -> QuestionStatus | None:
    """The last finished tuning of the present target, or else the last unfinished one."""
    tunings = [each for each in reversed(questions) if each.best is not None and each.current]
    return next((each for each in tunings if each.result), tunings[0] if tunings else None)


def best(setup: Setup) -> Config:
    questions = status(setup).questions
    if (tuning := last_tuning(questions)) is None or tuning.best is None:
        if any(each.best for each in questions):
            raise InputError("the target has changed since it was tuned; tune it again (status shows the old answers)")
        raise InputError("nothing has been tuned yet")
    outcome = ((tuning.result or {}).get("verdict") or {}).get("outcome")
    if outcome != "better" and not (tuning.result or {}).get("proven"):
        caveat = f"whose verdict was {outcome}" if outcome else "that has no verdict"
        setup.display.announce(f"The best configuration is from a question {caveat}.")
    return tuning.best


def records(setup: Setup) -> list[dict[str, Any]]:
    with reading(setup) as database:
        found = Store(database).records()
    measured = {name: each.measure for name, each in setup.target.responses.items() if each.measure}
    for record in found:
        record["responses"] |= {name: record[clock] for name, clock in measured.items() if name != clock}
    return found


@contextmanager
def reading(setup: Setup) -> Iterator[Database]:
    """The study's database, or an empty one in its place: looking must not create a store."""
    if setup.store is None or setup.store.exists():
        with setup.database() as database:
            if not database.is_empty:
                yield database
                return
    with (empty := Database(None)).writing():
        yield empty
    empty.close()


def _current_version(setup: Setup, store: Store) -> int | None:
    versions = store.versions()
    try:
        found = setup.target.identity().find(versions)
    except InputError:  # Results may be read on a machine that lacks the program.
        found = versions[0] if versions else None
    return found.id if found else None


def _describe(questions: Questions, question: Question, current: int | None, running: bool) -> QuestionStatus:
    if legs := questions.legs(question.id):
        budget, runs = legs[-1].terms["budget"], len(questions.asked(question.id))
    else:
        budget, runs = question.definition.get("runs", 0), questions.count_made(question.id)
    return QuestionStatus(
        id=question.id,
        verb=question.verb,
        tuner=question.definition.get("tuner"),
        state="answered" if question.result else "running" if running else "interrupted",
        current=question.version == current,
        runs=question.result["runs"] if question.result else min(runs, budget),
        budget=max(budget, question.result["runs"]) if question.result else budget,
        best=questions.incumbent(question.id),
        result=question.result,
    )
