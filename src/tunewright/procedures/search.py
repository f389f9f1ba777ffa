"""Driving a tuner so that its answer depends on the seed alone, not on the workers, their timing or an interruption.

The tuner may be `lookahead` trials ahead of its results, and gets them in the order of asking. Resuming therefore
needs no saved state: the tuner starts again and is answered from the store.
"""

from __future__ import annotations

import json
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass

import numpy as np

from tunewright.errors import InputError, TunewrightError
from tunewright.procedures.first_runs import FirstRuns
from tunewright.procedures.setup import Bench
from tunewright.procedures.split import Blocks
from tunewright.runs.questions import Leg, Question
from tunewright.runs.store import Origin, Run, RunKey
from tunewright.space import Config
from tunewright.tuners import Block, Problem, Trial, Tuner, TunerFactory

LEAST_LOOKAHEAD = 16
INCUMBENTS = 100
MOST_REPEATS_IN_A_ROW = 100_000
LARGEST_SEED = 2**31 - 1


@dataclass(frozen=True)
class Found:
    best: Config
    runs: int
    failures: int
    free_runs: int
    alternatives: list[Config]
    relevance: dict[str, float]


class Search:
    def __init__(self, bench: Bench, question: Question, make_tuner: TunerFactory) -> None:
        self._bench, self._question, self._make_tuner = bench, question, make_tuner
        self._runner, self._questions = bench.runner, bench.questions
        self._train = bench.split.train
        self._free = free_evidence(bench, question)

    def run(self, budget: int, lookahead: int | None, afterwards: int) -> Found:
        leg = self._leg_for(budget, lookahead)
        while not leg.finished and not self._follow(leg, afterwards):
            self._bench.setup.display.announce(
                "The tuner no longer asks for the stored runs, as can happen on another machine or version. "
                "It carries on from them."
            )
            leg = self._questions.begin_leg(self._question.id, leg.terms)
        own = {run.key: run for _, _, run in self._asked()}
        counted = list(own.values())[:budget]
        best = self._questions.incumbent(self._question.id)
        assert best is not None
        free = len(own.keys() | {run.key for run in self._free}) - len(counted)
        terms, failures = self._questions.legs(self._question.id)[-1].terms, sum(not run.outcome.ok for run in counted)
        return Found(best, len(counted), failures, free, terms.get("alternatives", []), terms.get("relevance", {}))

    def _leg_for(self, budget: int, lookahead: int | None) -> Leg:
        """The last leg if its terms still apply, or else a new one that carries on from it."""
        limits = asdict(self._bench.setup.limits)
        for last in self._questions.legs(self._question.id)[-1:]:
            is_answer = last.finished and budget <= last.terms["budget"]
            is_resumed = budget == last.terms["budget"] and lookahead in (None, last.terms["lookahead"])
            if limits.items() <= last.terms.items() and (is_answer or is_resumed):
                return last
        lookahead = lookahead or max(LEAST_LOOKAHEAD, 2 * self._bench.setup.workers)
        return self._questions.begin_leg(self._question.id, {"budget": budget, "lookahead": lookahead, **limits})

    def _follow(self, leg: Leg, afterwards: int) -> bool:
        """Run one leg to its end. False if the tuner departs from what the leg has on record."""
        history = self._asked()
        earlier = {run.key: run for number, _, run in history if number != leg.id}
        recorded = {position: run.key for number, position, run in history if number == leg.id}
        budget, lookahead = leg.terms["budget"], leg.terms["lookahead"]
        tuner = self._make_tuner(self._problem(budget, earlier))
        progress, first_runs = self._runner.progress, FirstRuns(self._runner, len(self._train))
        progress.begin("Tuning", budget, done=len(earlier), afterwards=afterwards)

        asked, pending = set(earlier), deque[tuple[Trial, RunKey, Callable[[], Run] | None]]()
        told, repeats, on_record = len(earlier), 0, True
        while True:
            trial = tuner.ask() if on_record and len(asked) < budget and len(pending) < lookahead else None
            if trial is not None:
                config, key = self._admit(trial)
                if key in asked:
                    pending.append((trial, key, None))
                    if (repeats := repeats + 1) > MOST_REPEATS_IN_A_ROW + budget:
                        raise TunewrightError(
                            "the tuner asks only for runs that it has had; it must return None to end"
                        )
                elif on_record := recorded.get(len(asked), key) == key:
                    origin = Origin(self._question.id, leg.id, len(asked))
                    if len(asked) not in recorded and key in self._runner.stored:
                        self._questions.add_reuse(origin, self._runner.stored[key].id)
                    pending.append((trial, key, self._runner.submit(key, config, origin)))
                    asked.add(key)
                    repeats = 0
            elif pending:
                trial, key, wait = pending.popleft()
                run = wait() if wait else self._runner.stored[key]
                first_runs.see(run)
                tuner.tell(trial, self._bench.objective.cost(run.outcome, self._train[trial.block.instance]))
                if wait and (told := told + 1) % max(budget // INCUMBENTS, 1) == 0:
                    self._note_incumbent(tuner, told)
            else:
                break
        if on_record:
            first_runs.end()
            self._note_incumbent(tuner, told, final=True)
            extras = {name: getattr(tuner, name)() for name in ("alternatives", "relevance") if hasattr(tuner, name)}
            self._questions.set_terms(leg.id, leg.terms | extras)
            self._questions.finish_leg(leg.id)
        return on_record

    def _problem(self, budget: int, earlier: dict[RunKey, Run]) -> Problem:
        setup = self._bench.setup
        number = {self._runner.ids[each.key]: index for index, each in enumerate(self._train)}
        evidence = []
        for (text, instance, seed), run in ({run.key: run for run in self._free} | earlier).items():
            trial = Trial(setup.space.validate(json.loads(text)), Block(number[instance], seed))
            evidence.append((trial, self._bench.objective.cost(run.outcome, self._runner.instances[instance])))
        blocks = Blocks(len(self._train), setup.seed, for_search=True, exact=setup.exact)
        rng = np.random.default_rng([setup.seed, 2])
        return Problem(
            setup.space, budget, len(earlier), evidence, blocks, len(self._train) if setup.exact else None, rng
        )

    def _admit(self, trial: Trial) -> tuple[Config, RunKey]:
        """A user's tuner is held to the same rules as ours."""
        try:
            config, (instance, seed) = self._bench.setup.space.validate(trial.config), trial.block
        except InputError as error:
            raise InputError(f"the tuner asked for an invalid configuration: {error}") from None
        if not (0 <= instance < len(self._train) and 0 < seed <= LARGEST_SEED and self._bench.split.shows(seed)):
            raise InputError(f"the tuner asked for {trial.block}, which is not one that problem.block gives")
        return config, self._runner.key(config, self._train[instance], int(seed))

    def _note_incumbent(self, tuner: Tuner, runs: int, *, final: bool = False) -> None:
        try:
            best = self._bench.setup.space.validate(tuner.best())
        except InputError as error:
            raise InputError(f"the tuner's best configuration is invalid: {error}") from None
        if final or best != self._runner.progress.best:
            self._runner.progress.best = best
            self._questions.set_incumbent(self._question.id, runs, best, final=final)

    def _asked(self) -> list[tuple[int, int, Run]]:
        """This question's runs that hold under the present limits, each with its leg and position."""
        by_id = {run.id: run for run in self._runner.stored.values()}
        return [(leg, at, by_id[run]) for leg, at, run in self._questions.asked(self._question.id) if run in by_id]


def free_evidence(bench: Bench, question: Question) -> list[Run]:
    """Other questions' runs from before this one began, unless their search could see our test instances."""
    runner, split = bench.runner, bench.split
    train, unseen = {runner.ids[each.key] for each in split.train}, split.unseen
    innocent = {each.id for each in bench.questions.all() if each.searches.isdisjoint(unseen)}
    usable = []
    for run in runner.stored.values():
        text, instance, seed = run.key
        if run.id <= question.evidence and run.origin.question in innocent and instance in train and split.shows(seed):
            with suppress(InputError):  # The space may have changed since.
                if (
                    runner.key(bench.setup.space.validate(json.loads(text)), runner.instances[instance], seed)
                    == run.key
                ):
                    usable.append(run)
    # Ids follow the order of finishing, which depends on the workers.
    return sorted(usable, key=lambda run: (run.origin.question, run.origin.leg or 0, run.origin.position or 0, run.key))
