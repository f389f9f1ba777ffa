"""A search as a series of legs, each with one budget, so that it can be resumed, raised or held to a time.

Resuming needs no saved state: the tuner starts again and is answered from the store.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from tunewright.procedures.bench.budgets import Allowance, Budget, TimeBudget
from tunewright.procedures.bench.evidence import free_evidence
from tunewright.procedures.bench.setup import Bench
from tunewright.procedures.bench.split import Blocks
from tunewright.procedures.bench.streams import Stream
from tunewright.procedures.tuning.stretch import Stretch
from tunewright.runs.outcome import Status
from tunewright.runs.questions import Leg, Question
from tunewright.runs.store import Run, RunKey
from tunewright.space import Config
from tunewright.tuners import Block, Problem, Trial, TunerFactory

LEAST_LOOKAHEAD, FEW_WORKERS, AHEAD_OF_A_WORKER = 16, 8, 4
STRETCH_IN_LOOKAHEADS = 30


@dataclass(frozen=True)
class Found:
    best: Config
    runs: int
    failures: int
    capped: int
    seconds: float
    free_runs: int
    alternatives: list[Config]
    relevance: dict[str, float]
    is_spent: bool


class Search:
    def __init__(self, bench: Bench, question: Question, make_tuner: TunerFactory, *, capping: bool) -> None:
        self._bench, self._question, self._make_tuner = bench, question, make_tuner
        self._runner, self._questions = bench.runner, bench.questions
        self._train, self._capping = bench.split.train, capping
        self._free = free_evidence(bench, question)
        self._allowance: Allowance | None = None
        self._told: dict[int, tuple[Trial, float]] = {}  # By the id of the run.

    def run(self, budget: Budget, lookahead: int | None, afterwards: int) -> Found:
        if isinstance(budget, TimeBudget):
            is_spent = self._spend_time(budget, lookahead, afterwards)
            counted = own = self._own()
        else:
            last = self._last_leg()
            is_answer = last and last.finished and budget <= min(last.terms["budget"], last.terms.get("made", budget))
            is_resumed = last and not last.finished and budget == last.terms["budget"] and "time" not in last.terms
            if not last or not (is_answer or (is_resumed and lookahead in (None, last.terms["lookahead"]))):
                last = self._begin_leg(budget, lookahead)
            self._complete(last, afterwards)
            own = self._own()
            counted = own[:budget]
            is_spent = len(counted) == budget
        best, terms = self._questions.incumbent(self._question.id), self._questions.legs(self._question.id)[-1].terms
        assert best is not None
        return Found(
            best=best,
            runs=len(counted),
            failures=sum(run.outcome.is_failure for run in counted),
            capped=sum(run.outcome.status is Status.CAPPED for run in counted),
            seconds=sum(run.outcome.charged for run in counted),
            free_runs=len({run.id for run in own + self._free}) - len(counted),
            alternatives=terms.get("alternatives", []),
            relevance=terms.get("relevance", {}),
            is_spent=is_spent,
        )

    def _spend_time(self, budget: TimeBudget, lookahead: int | None, afterwards: int) -> bool:
        """Tuners plan in runs. So a pilot shows what one costs, and each further leg takes most of what is left."""
        last, terms = self._last_leg(), [budget.seconds, budget.clock]
        elapsed = max((leg.terms.get("elapsed", 0) for leg in self._questions.legs(self._question.id)), default=0)
        workers = self._runner.pool.size if budget.clock == "wall" else 1
        setup = self._bench.setup
        can_stop = bool(setup.limits.clock) and (setup.limits.clock != "reported" or setup.target.takes_cutoff)
        allowance = self._allowance = Allowance(budget, setup.limits, workers, elapsed, can_stop=can_stop)
        if last and not last.finished and last.terms.get("time") == terms:
            self._complete(last, afterwards)
        while True:
            last, own = self._last_leg(), self._own()
            allowance.restart(run.outcome for run in own)
            more, is_over = allowance.runs_that_fit(), last and last.finished and last.terms.get("time") == terms
            if last and is_over and (last.terms["out_of_time"] or last.terms["made"] < last.terms["budget"]):
                return bool(last.terms["out_of_time"])
            if not more and last and last.finished:
                return True
            self._complete(self._begin_leg(len(own) + more, lookahead, time=terms), afterwards)

    def _last_leg(self) -> Leg | None:
        """If it had the present limits."""
        legs = self._questions.legs(self._question.id)
        return legs[-1] if legs and self._bench.setup.limits.terms.items() <= legs[-1].terms.items() else None

    def _begin_leg(self, budget: int, lookahead: int | None, **more: Any) -> Leg:
        # Results are told in order, so a slow run holds up the rest unless many more are on their way.
        workers = self._runner.pool.size
        lookahead = lookahead or (LEAST_LOOKAHEAD if workers <= FEW_WORKERS else AHEAD_OF_A_WORKER * workers)
        finished = any(leg.finished for leg in self._questions.legs(self._question.id))
        terms = {"budget": budget, "lookahead": lookahead, **self._bench.setup.limits.terms, **more}
        incumbent = self._questions.incumbent(self._question.id) if finished else None
        return self._questions.begin_leg(self._question.id, terms | {"incumbent": incumbent})

    def _complete(self, leg: Leg, afterwards: int) -> None:
        while not leg.finished:
            if not self._follow(leg, afterwards):
                self._bench.setup.display.announce(
                    "The tuner no longer asks for the stored runs, as can happen on another machine or version. "
                    "It carries on from them."
                )
                self._questions.begin_leg(self._question.id, leg.terms)
            leg = self._questions.legs(self._question.id)[-1]

    def _stretch(self, leg: Leg) -> tuple[list[Run], dict[int, RunKey], int]:
        """The runs before the leg's first open stretch, what it has on record by position, and where it ends."""
        history, budget = self._asked(), leg.terms["budget"]
        earlier = list({run.id: run for number, _, run in history if number != leg.id}.values())
        own = {position: run for number, position, run in history if number == leg.id}
        # Workers wait at the end of a stretch, so with many of them it is longer.
        length = max(getattr(self._make_tuner, "stretch", budget), STRETCH_IN_LOOKAHEADS * leg.terms["lookahead"])
        while (end := len(earlier) + length) < budget and all(at in own for at in range(len(earlier), end)):
            earlier += [own.pop(at) for at in range(len(earlier), end)]
        return earlier, {position: run.key for position, run in own.items()}, min(end, budget)

    def _follow(self, leg: Leg, afterwards: int) -> bool:
        """Run the leg's first open stretch. False if the tuner departs from what the leg has on record."""
        earlier, recorded, end = self._stretch(leg)
        tuner = self._make_tuner(self._problem(leg, earlier))
        self._runner.progress.begin("Tuning", leg.terms["budget"], done=len(earlier), afterwards=afterwards)
        if self._allowance:
            self._allowance.restart(run.outcome for run in earlier)
        stretch = Stretch(self._bench, self._question.id, leg, tuner, self._allowance, capping=self._capping)
        return stretch.follow(earlier, recorded, end)

    def _problem(self, leg: Leg, earlier: list[Run]) -> Problem:
        setup, evidence = self._bench.setup, []
        number = {self._runner.ids[each.key]: index for index, each in enumerate(self._train)}
        for run in {run.id: run for run in self._free + earlier}.values():
            if run.id not in self._told:
                instance, seed = run.block
                trial = Trial(self._bench.config(run), Block(number[instance], seed), run.cap)
                self._told[run.id] = trial, self._bench.cost(run)
            evidence += [self._told[run.id]] if self._capping or not run.cap else []
        return Problem(
            space=setup.space,
            budget=leg.terms["budget"],
            spent=len(earlier),
            evidence=evidence,
            block=Blocks(len(self._train), setup.seed, for_search=True, exact=setup.exact),
            blocks=len(self._train) if setup.exact else None,
            rng=Stream.TUNER.rng(setup.seed, len(earlier)),
            starts=setup.starts,
            incumbent=leg.terms["incumbent"] and setup.space.validate(leg.terms["incumbent"]),
            capping=self._capping,
            lookahead=leg.terms["lookahead"],
        )

    def _asked(self) -> list[tuple[int, int, Run]]:
        """This question's runs that hold under the present limits, each with its leg and position."""
        by_id = {run.id: run for runs in [self._runner.stored.values(), *self._runner.capped.values()] for run in runs}
        return [(leg, at, by_id[run]) for leg, at, run in self._questions.asked(self._question.id) if run in by_id]

    def _own(self) -> list[Run]:
        return list({run.id: run for *_, run in self._asked()}.values())
