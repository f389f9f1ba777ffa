"""Which parameters matter? Pilot, plan, run, analyse, and follow up once (after Ridge and Kudenko, 4.1 to 4.3)."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from tunewright.errors import InputError
from tunewright.procedures.analysis import narration
from tunewright.procedures.analysis.analyst import Analyst
from tunewright.procedures.analysis.options import ScreenOptions
from tunewright.procedures.analysis.region import Region
from tunewright.procedures.analysis.run_tables import run_table
from tunewright.procedures.bench.setup import Bench, Setup
from tunewright.procedures.bench.trials import Observation, Trials
from tunewright.procedures.results.experiments import Analysis, Plan, Screened, Step
from tunewright.procedures.results.plain import plain
from tunewright.procedures.screening.sizing import Sizing, choose_layout
from tunewright.procedures.status import status

PILOT_BLOCKS = 5
LEAST_BUDGET_FOR_PILOT = 100
PILOT_LAP = 10**6  # So far along the list of blocks that no design reaches its seeds.
NOTABLE_VARIATION = 2.5


def screen(setup: Setup, options: ScreenOptions, *, dry_run: bool, hold_out: bool) -> Screened:
    split = setup.split(hold_out=hold_out)
    sizing = choose_layout(
        Region.of(setup.space, options.factors, options.levels), options, setup.seed, len(split.train)
    )
    if not options.size.is_percentage:  # An impossible plan is refused before the pilot is spent.
        plan = plan_of(setup, sizing, options)
    if dry_run and not options.size.is_percentage:
        if (state := status(setup)).runs:
            plan = replace(plan, seconds=plan.runs * state.target_seconds / state.runs / setup.workers)
        return _only(plan, [narration.design(plan, options.power)], sizing, 0)
    with setup.bench(split) as bench:
        return screen_on(bench, sizing, options, dry_run=dry_run)


def screen_on(bench: Bench, sizing: Sizing, options: ScreenOptions, *, dry_run: bool = False) -> Screened:
    trials = Trials(bench, bench.ask("screen", bench.conditions | {"options": plain(options)}), options.budget)
    screened = Screening(trials, sizing, options).run(dry_run=dry_run)
    if not dry_run:
        bench.questions.answer(trials.question.id, plain(screened))
    return screened


def plan_of(setup: Setup, sizing: Sizing, options: ScreenOptions) -> Plan:
    """Before any run, so for an effect in standard deviations."""
    return _plan(sizing, options, options.size.amount, _pilot_size(setup, options), None)


class Screening:
    def __init__(self, trials: Trials, sizing: Sizing, options: ScreenOptions, *, pilot: bool = True) -> None:
        self._trials, self._sizing, self._options = trials, sizing, options
        self._layout, self._region, self._setup = sizing.layout, sizing.layout.region, trials.bench.setup
        self._observations: dict[object, Observation] = {}
        self._blocks, self._pilot_blocks = 0, _pilot_size(self._setup, options) * pilot
        self._runs_before, self._steps_before = len(trials.seen), len(trials.steps)

    @property
    def _spent(self) -> int:
        return len(self._trials.seen) - self._runs_before

    def run(self, *, dry_run: bool = False) -> Screened:
        trials, options = self._trials, self._options
        effect, pace = self._pilot(self._pilot_blocks)
        plan = _plan(self._sizing, options, effect, self._pilot_blocks, pace)
        if dry_run:
            return _only(plan, [*trials.steps, narration.design(plan, options.power)], self._sizing, self._spent)
        trials.explain(narration.design(plan, options.power))
        if plan.seconds and plan.seconds > 60:
            self._setup.display.announce(f"At the pilot's pace, that takes about {plan.seconds / 60:,.0f} min.")
        in_two = options.budget is not None and options.fold == "after"
        self._run_blocks("Screening", max(plan.blocks // 2, 1) if in_two else plan.blocks)
        if not in_two:
            self._use_up()
        trials.check_any_worked()
        screened = self._analyse(plan)
        if in_two or plan.most_runs > plan.runs:
            before = self._spent
            self._follow_up(screened, plan.blocks - self._blocks if in_two else 0)
            self._use_up()
            screened = self._analyse(plan) if self._spent > before else screened
        self._explain(screened)
        # The time is an estimate for now. Without it, the same seed gives the same result.
        return replace(screened, steps=trials.steps[self._steps_before :], plan=replace(plan, seconds=None))

    def _pilot(self, blocks: int) -> tuple[float, float | None]:
        """Run the centre twice on a few instances. Returns the effect in standard deviations, and the time a run."""
        trials, size = self._trials, self._options.size
        again = PILOT_LAP * len(trials.bench.split.train)
        wanted = [
            (config, n + lap) for n in range(blocks) for config in self._layout.centre(n)[:1] for lap in (0, again)
        ]
        runs = trials.run("Pilot", wanted)
        values = [trials.bench.value(each.run) for each in runs]
        pairs = np.array([pair for pair in zip(values[::2], values[1::2], strict=False) if None not in pair])
        mean = float(np.abs(pairs).mean()) if len(pairs) else math.nan
        noise = math.sqrt(np.mean(np.diff(pairs) ** 2) / 2) if len(pairs) else math.nan
        effect = size.amount
        if size.is_percentage:
            if not noise > 0:
                raise InputError("the pilot shows no noise to compare a percentage with; give effect as a number")
            effect = max(size.in_units(mean) / noise, 0.01)
        if runs:
            trials.explain(narration.pilot(trials.bench.objective.label, len(runs), mean, noise, effect))
        walls = [each.run.outcome.wall for each in runs]
        return effect, float(np.median(walls)) / self._setup.workers if walls else None

    def _run_blocks(self, stage: str, count: int) -> None:
        numbers, self._blocks = range(self._blocks, self._blocks + count), self._blocks + count
        wanted = [(config, number) for number in numbers for config in self._layout[number]]
        most = (self._options.budget or math.inf) - self._spent
        runs = self._trials.run(stage, wanted, int(min(most, len(wanted))))
        self._observations |= {each.run.key: each for each in runs}

    def _use_up(self) -> None:
        """Runs that the pilot shared, or that a deterministic target need not repeat, leave some of the budget."""
        while not self._options.replicates and self._spent < (self._options.budget or 0):
            before = self._spent
            self._run_blocks("Screening further", len(self._trials.bench.split.train) if self._setup.exact else 1)
            if self._spent == before:
                return

    def _follow_up(self, screened: Screened, blocks: int) -> None:
        """Decided once. Adding runs until something is significant would find effects where there are none."""
        analysis, plan = next(iter(screened.analyses.values()), None), screened.plan
        effects = analysis.effects if analysis else []
        tangled = [each for each in effects if each.finding != "none" and each.aliases]
        fresh = min(len(self._trials.bench.split.train) - self._blocks, plan.blocks) if plan.unit == "instance" else 0
        unsure = [
            each.name
            for each in effects
            if not set(each.term) <= set(screened.important)
            and (each.finding == "varies" or self._lacks_power(each.term, each.variation, plan))
        ]
        if tangled:
            self._layout.fold_from(self._blocks, [(each.term, *each.aliases) for each in tangled])
            blocks = blocks or plan.blocks
            self._trials.explain(narration.foldover([each.name for each in tangled], blocks))
        elif blocks:
            self._layout.fold_from(self._blocks, [])
        elif unsure and fresh > 0:
            blocks = fresh
            self._trials.explain(narration.more_instances(unsure, blocks))
        self._run_blocks("Following up", blocks)

    def _explain(self, screened: Screened) -> None:
        assert screened.table
        table, analysis = screened.table, screened.analyses.get(next(iter(screened.table.responses)))
        if failed := sum(table.failed):
            causes = screened.failures.important if screened.failures else []
            self._trials.explain(
                narration.failures(failed, len(table.failed), not analysis or analysis.left_out, causes)
            )
        if analysis:
            self._trials.explain(*narration.effects(analysis, table.unit, self._options.alpha))
        self._trials.explain(*narration.correlations(screened.correlations))

    def _lacks_power(self, term: tuple[str, ...], variation: float, plan: Plan) -> bool:
        """For the effect fixed in advance, now that its variation between instances is known."""
        if len(term) > 1 or not variation > NOTABLE_VARIATION:
            return False
        error = self._sizing.error(term) * math.sqrt(variation)
        return self._sizing.power("main", plan.effect, error, self._blocks) < self._options.power / 2

    def _analyse(self, plan: Plan) -> Screened:
        trials, region, options = self._trials, self._region, self._options
        table = run_table(trials.bench, region, list(self._observations.values()), self._sizing.unit)
        analyst = Analyst(table, alpha=options.alpha, transform=options.transform, skip=region.nested)
        analyses, failures = analyst.each(analyst.effects), analyst.failures()
        main = [each for each in (analyses.get(next(iter(table.responses))), failures) if each]
        important = with_parents(region, [name for each in main for name in each.important])
        undecided = [name for name in region.names if name not in important and any(name in a.undecided for a in main)]
        tested = _tested(main[:1] if analyses else [])
        rest = [name for name in region.names if name not in important + undecided]
        return Screened(
            important=important,
            undecided=undecided,
            unimportant=[name for name in rest if name in tested],
            untested=[name for name in rest if name not in tested],
            runs=self._spent,
            failed=sum(not each.run.outcome.ok for each in list(trials.seen.values())[self._runs_before :]),
            plan=plan,
            steps=[],
            analyses=analyses,
            failures=failures,
            correlations=analyst.correlations(),
            fixed={name: value for name, value in region.fixed.items() if name not in region.names},
            table=table,
        )


def with_parents(region: Region, names: list[str]) -> list[str]:
    """What switches an important parameter on matters too. A property of the instances is no parameter."""
    parents = [parent for child, parent in region.nested if child in names]
    return [name for name in dict.fromkeys(names + parents) if name in region.names]


def _tested(analyses: list[Analysis]) -> set[str]:
    return {
        effect.term[0]
        for each in analyses
        if each.method != "sparse"
        for effect in each.effects
        if len(effect.term) == 1
    }


def _pilot_size(setup: Setup, options: ScreenOptions) -> int:
    affordable = options.budget is None or options.budget >= LEAST_BUDGET_FOR_PILOT
    return PILOT_BLOCKS if affordable and not setup.exact else 0


def _plan(sizing: Sizing, options: ScreenOptions, effect: float, pilot: int, pace: float | None) -> Plan:
    plan = sizing.plan(effect, options.budget and options.budget - pilot, pace)
    # One run of each of the pilot's pairs is also a centre run of its block.
    extra = pilot if sizing.layout.numeric or options.budget else 2 * pilot
    return replace(plan, runs=plan.runs + extra, most_runs=plan.most_runs + extra)


def _only(plan: Plan, steps: list[Step], sizing: Sizing, runs: int) -> Screened:
    return Screened(
        important=[],
        undecided=[],
        unimportant=[],
        untested=sizing.layout.region.names,
        runs=runs,
        failed=0,
        plan=plan,
        steps=steps,
        analyses={},
        failures=None,
        correlations=[],
        fixed={},
        table=None,
    )
