"""The whole question within one budget: screen where that pays, tune, simplify, and confirm."""

from __future__ import annotations

from dataclasses import replace

from tunewright.procedures.bench.budgets import Budget, TimeBudget
from tunewright.procedures.bench.confirm import confirm_best, confirmation_blocks
from tunewright.procedures.bench.objective import Margin
from tunewright.procedures.bench.setup import Bench, Setup
from tunewright.procedures.bench.trials import Trials
from tunewright.procedures.results.basic import Tuned
from tunewright.procedures.results.components import Simplified
from tunewright.procedures.results.experiments import Screened
from tunewright.procedures.results.plain import plain
from tunewright.procedures.results.studied import Studied
from tunewright.procedures.run_plan import least_for_simplifying, part, plan, screening_design, skipped
from tunewright.procedures.screen import PILOT_LAP, screen_on
from tunewright.procedures.simplify import simplify_on
from tunewright.procedures.tune import tune_on
from tunewright.tuners import TunerFactory

MOST_OF_THE_GAIN = 0.25  # What a smaller design may give up, however wide the margin is.


def run(
    setup: Setup, budget: Budget, tuner: str | TunerFactory, confirm: int | None, margin: Margin, lookahead: int | None
) -> Studied:
    with setup.bench(setup.split(hold_out=confirm != 0)) as bench:
        work = _Stages(bench, budget, tuner, confirm)
        screened = work.screen()
        tuned = work.tune(margin, lookahead)
        simplified = work.simplify(tuned, margin)
        best, runs, budget = (simplified or tuned).best, work.distinct_runs(), work.budget

        terms = {"budget": plain(budget), "tuner": tuned.tuner, "runs": runs, "limits": setup.limits.terms}
        question = bench.ask("run", terms)
        bench.questions.answer(question.id, None)
        bench.questions.set_incumbent(question.id, 0, best)
        verdict = None
        if confirm != 0:
            blocks = confirmation_blocks(setup, bench.split, confirm, runs)
            setup.display.announce("Testing the answer against the defaults.")
            verdict, _ = confirm_best(bench, question.id, best, blocks, margin)
            if simplified and (own := simplified.verdict):  # The two tests share the test set.
                simplified = replace(simplified, verdict=replace(own, consulted=verdict.consulted or own.consulted))
        kept = setup.space.switched_on(best)
        studied = Studied(
            best=best,
            verdict=verdict,
            baseline=setup.space.baseline,
            kept=kept,
            removed=[name for name in setup.space.components if name not in kept],
            budget=budget if isinstance(budget, int) else runs,
            time=None if isinstance(budget, int) else str(budget),
            runs=runs,
            confirmation_runs=len(bench.tested),
            on_limits=setup.space.on_limits(best),
            plan=list(work.plan.values()),
            screened=screened,
            tuned=tuned,
            simplified=simplified,
        )
        bench.questions.answer(question.id, plain(studied))
        return studied


class _Stages:
    """Each is a question of its own on the one bench, so each resumes as it would alone."""

    def __init__(self, bench: Bench, budget: Budget, tuner: str | TunerFactory, confirm: int | None) -> None:
        self._bench, self._tuner, self._confirm = replace(bench, terms={"stage_of": "run"}), tuner, confirm
        self._setup, self._spent, self._asked = bench.setup, 0, 0
        self.budget = budget
        finished = [each.definition["budget"] for each in bench.related() if each.verb == "run" and each.result]
        if isinstance(budget, int) and (most := max((n for n in finished if isinstance(n, int)), default=0)) > budget:
            self._setup.display.announce(f"The store has the answer for {most:,} runs, so that budget stands.")
            self.budget = most
        begun = self._bench.related()  # A larger budget carries on with the same screening.
        screening = max((each.definition.get("screening", 0) for each in begun), default=None)
        stages = plan(bench.setup, bench.split, self.budget, tuner, confirm, screening)
        self.plan = {each.name: each for each in stages}
        self._setup.display.announce("The plan:" + "".join(f"\n  {n}. {each}" for n, each in enumerate(stages, 1)))

    def screen(self) -> Screened | None:
        if not (runs := int(self.plan["screen"].budget)):
            return None
        bench = self._bench
        options, sizing = screening_design(self._setup, bench.split, runs)
        pilot = Trials(bench, bench.ask("pilot", {"screening": runs}), 1)
        centre = (sizing.layout.centre(0) or sizing.layout[0] or [self._setup.space.baseline])[0]
        (first,) = pilot.run("Pilot", [(centre, 2 * PILOT_LAP * len(bench.split.train))])
        bench.questions.answer(pilot.question.id, {"runs": 1})
        self._count(1)
        if not first.run.outcome.ok:
            self._skip("screen", "the centre of its design fails")
            return None
        screened = screen_on(bench, sizing, options)
        self._count(screened.runs)
        return screened

    def tune(self, margin: Margin, lookahead: int | None) -> Tuned:
        whole = self.budget if isinstance(self.budget, int) else self.budget.seconds
        share = part(self.budget, whole - self._spent - self.plan["simplify"].budget)
        tuned = tune_on(self._bench, share, self._tuner, 0, margin, lookahead)
        self._count(tuned.runs)
        return tuned

    def simplify(self, tuned: Tuned, margin: Margin) -> Simplified | None:
        if not (size := self.plan["simplify"].budget):
            return None
        if isinstance(self.budget, TimeBudget):
            if tuned.runs * size / self.plan["tune"].budget < least_for_simplifying(self._setup):
                self._skip("simplify", "its time would allow too few runs to compare the designs")
                return None
            if self.budget.clock == "target":
                size = min(size, max(self.budget.seconds - (tuned.seconds or 0), 0))
        left = self.budget - self._spent if isinstance(self.budget, int) else part(self.budget, size)
        # After a longer tuning it is a new question, with all of that as evidence.
        started = replace(self._setup, starts=[*self._setup.starts, tuned.best])
        bench = replace(self._bench, setup=started, terms={**self._bench.terms, "after": tuned.runs})
        simplified = simplify_on(bench, left, margin, self._confirm, most_of_gain=MOST_OF_THE_GAIN)
        self._count(simplified.runs)
        return simplified

    def distinct_runs(self) -> int:
        """On a deterministic target, a later stage may ask for an earlier one's runs."""
        stages = self._bench.related()[-self._asked :]
        return min(len({run for each in stages for *_, run in self._bench.questions.asked(each.id)}), self._spent)

    def _count(self, runs: int) -> None:
        self._spent, self._asked = self._spent + runs, self._asked + 1

    def _skip(self, name: str, reason: str) -> None:
        self.plan[name] = skipped(name, reason)
        self._setup.display.announce(str(self.plan[name]))
