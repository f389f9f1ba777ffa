"""Driving a tuner so that its answer depends on the seed alone, not on the workers, their timing or an interruption.

The tuner may be `lookahead` trials ahead of its results, and gets them in the order of asking. Resuming therefore
needs no saved state: the tuner starts again and is answered from the store.
"""

from __future__ import annotations

import json
import math
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from tunewright.errors import InputError, TunewrightError
from tunewright.procedures.budgets import Allowance, Budget, TimeBudget
from tunewright.procedures.first_runs import FirstRuns
from tunewright.procedures.setup import Bench
from tunewright.procedures.split import Blocks
from tunewright.runs.outcome import Status
from tunewright.runs.questions import Leg, Question
from tunewright.runs.store import Origin, Run, RunKey
from tunewright.space import Config
from tunewright.tuners import Block, Problem, Trial, Tuner, TunerFactory

LEAST_LOOKAHEAD, FEW_WORKERS, AHEAD_OF_A_WORKER = 16, 8, 4
STRETCH_IN_LOOKAHEADS = 30
INCUMBENTS = 100
MOST_REPEATS_IN_A_ROW = 100_000
LARGEST_SEED = 2**31 - 1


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


class _Pending(NamedTuple):
    trial: Trial
    key: RunKey
    cap: float | None
    wait: Callable[[], Run] | None  # None for a trial that the tuner has had before.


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
            self._charge_afresh(own)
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
        """Run one stretch of a leg. False if the tuner departs from what the leg has on record."""
        earlier, recorded, end = self._stretch(leg)
        budget, lookahead, allowance = leg.terms["budget"], leg.terms["lookahead"], self._allowance
        tuner = self._make_tuner(self._problem(leg, earlier))
        progress, first_runs = self._runner.progress, FirstRuns(self._runner, len(self._train))
        progress.begin("Tuning", budget, done=len(earlier), afterwards=afterwards)
        self._charge_afresh(earlier)

        asked, pending = {(run.key, run.cap) for run in earlier}, deque[_Pending]()
        made = told = len(earlier)
        repeats, on_record, fits, is_cut_short = 0, True, True, False
        while True:
            if allowance and not is_cut_short:
                fits = allowance.admits([each.cap for each in pending if each.wait])
                fits |= allowance.budget.clock == "wall" and made in recorded
            trial = tuner.ask() if on_record and fits and made < end and len(pending) < lookahead else None
            if trial is not None:
                config, key, cap = self._admit(trial)
                if (key, cap) in asked or (key, None) in asked:
                    pending.append(_Pending(trial, key, cap, None))
                    if (repeats := repeats + 1) > MOST_REPEATS_IN_A_ROW + budget:
                        raise TunewrightError(
                            "the tuner asks only for runs that it has had; it must return None to end"
                        )
                elif on_record := recorded.get(made, key) == key:
                    origin = Origin(self._question.id, leg.id, made)
                    if allowance and (stop := allowance.last_stop):
                        cap = min(cap or math.inf, self._on_grid(stop, math.floor))
                    if made not in recorded and (stored := self._runner.find(key, cap)):
                        self._questions.add_reuse(origin, stored.id)
                    pending.append(_Pending(trial, key, cap, self._runner.submit(key, config, origin, cap)))
                    asked.add((key, cap))
                    made, repeats = made + 1, 0
            elif pending:
                trial, key, cap, wait = pending.popleft()
                run = wait() if wait else self._runner.find(key, cap)
                assert run
                first_runs.see(run)
                cost, is_capped = self._cost(run), bool(run.cap)
                # A stored run may say more than the cap would have, but the tuner must see what it saw the first time.
                if trial.cap and (
                    cost >= trial.cap - 1e-9 if is_capped else cap and run.outcome.ok and cost > trial.cap
                ):
                    tuner.tell(trial, trial.cap)
                elif is_capped:  # By the end of the budget.
                    fits, is_cut_short = False, True
                else:
                    tuner.tell(trial, cost)
                if wait:
                    told += 1
                    self._note_progress(leg, run, tuner, told)
            else:
                break
        if on_record:
            first_runs.end()
            if not (fits and made == end < budget):
                self._finish(leg, tuner, told, out_of_time=not fits)
        return on_record

    def _note_progress(self, leg: Leg, run: Run, tuner: Tuner, told: int) -> None:
        if allowance := self._allowance:
            allowance.charge(run.outcome)
            if allowance.budget.clock == "wall" and allowance.elapsed > leg.terms.get("elapsed", 0) + 1:
                leg.terms["elapsed"] = allowance.elapsed
                self._questions.set_terms(leg.id, leg.terms)
        if told % max(leg.terms["budget"] // INCUMBENTS, 1) == 0:
            self._note_incumbent(tuner, told)

    def _finish(self, leg: Leg, tuner: Tuner, told: int, *, out_of_time: bool) -> None:
        getattr(tuner, "conclude", lambda: None)()
        self._note_incumbent(tuner, told, final=True)
        extras = {name: getattr(tuner, name)() for name in ("alternatives", "relevance") if hasattr(tuner, name)}
        if self._allowance:
            extras |= {"made": told, "out_of_time": out_of_time, "elapsed": self._allowance.elapsed}
        self._questions.set_terms(leg.id, leg.terms | extras)
        self._questions.finish_leg(leg.id)

    def _charge_afresh(self, runs: Iterable[Run]) -> None:
        if self._allowance:
            self._allowance.restart()
            for run in runs:
                self._allowance.charge(run.outcome)

    def _cost(self, run: Run) -> float:
        return run.cap or self._bench.objective.cost(run.outcome, self._runner.instances[run.key[1]])

    def _problem(self, leg: Leg, earlier: list[Run]) -> Problem:
        setup, evidence = self._bench.setup, []
        number = {self._runner.ids[each.key]: index for index, each in enumerate(self._train)}
        for run in {run.id: run for run in self._free + earlier}.values():
            if run.id not in self._told:
                text, instance, seed = run.key
                trial = Trial(setup.space.validate(json.loads(text)), Block(number[instance], seed), run.cap)
                self._told[run.id] = trial, self._cost(run)
            evidence += [self._told[run.id]] if self._capping or not run.cap else []
        return Problem(
            space=setup.space,
            budget=leg.terms["budget"],
            spent=len(earlier),
            evidence=evidence,
            block=Blocks(len(self._train), setup.seed, for_search=True, exact=setup.exact),
            blocks=len(self._train) if setup.exact else None,
            rng=np.random.default_rng([setup.seed, 2, len(earlier)]),
            starts=setup.starts,
            incumbent=leg.terms["incumbent"] and setup.space.validate(leg.terms["incumbent"]),
            capping=self._capping,
            lookahead=leg.terms["lookahead"],
        )

    def _admit(self, trial: Trial) -> tuple[Config, RunKey, float | None]:
        """A user's tuner is held to the same rules as ours."""
        setup = self._bench.setup
        try:
            config, (instance, seed), cap = setup.space.validate(trial.config), trial.block, trial.cap
        except InputError as error:
            raise InputError(f"the tuner asked for an invalid configuration: {error}") from None
        if not (0 <= instance < len(self._train) and 0 < seed <= LARGEST_SEED and self._bench.split.shows(seed)):
            raise InputError(f"the tuner asked for {trial.block}, which is not one that problem.block gives")
        if cap is not None and not (self._capping and 0 < cap < math.inf):
            raise InputError(f"the tuner asked for a cap of {cap}; a cap is positive, and needs capping = true")
        key = self._runner.key(config, self._train[instance], int(seed))
        cap = cap and self._on_grid(cap, math.ceil)
        return config, key, cap if cap and cap < (setup.limits.cutoff or math.inf) else None

    def _on_grid(self, seconds: float, whole: Callable[[float], int]) -> float:
        """Rounded once, so that the target, the judging and the store all have the same cap."""
        scale: int = 10**self._bench.setup.target.cap_digits
        return max(whole(round(seconds * scale, 7)), 1) / scale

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
        by_id = {run.id: run for runs in [self._runner.stored.values(), *self._runner.capped.values()] for run in runs}
        return [(leg, at, by_id[run]) for leg, at, run in self._questions.asked(self._question.id) if run in by_id]

    def _own(self) -> list[Run]:
        return list({run.id: run for *_, run in self._asked()}.values())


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
