"""The whole question within one budget: screen where that pays, tune, simplify, and confirm."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from tunewright.errors import InputError
from tunewright.procedures.budgets import Budget, TimeBudget
from tunewright.procedures.confirm import confirm_best, possible_blocks, usual_blocks
from tunewright.procedures.findings import Screened, Step
from tunewright.procedures.narration import listing
from tunewright.procedures.objective import Margin
from tunewright.procedures.options import ScreenOptions
from tunewright.procedures.plain import plain
from tunewright.procedures.redesigns import Simplified
from tunewright.procedures.region import Region
from tunewright.procedures.results import Tuned, Verdict
from tunewright.procedures.screen import screen
from tunewright.procedures.screening_plan import choose_layout
from tunewright.procedures.setup import Setup
from tunewright.procedures.simplify import simplify
from tunewright.procedures.split import Split
from tunewright.procedures.tune import tune
from tunewright.procedures.workshop import FIRST_DUEL_BLOCKS
from tunewright.space import Config
from tunewright.tuners import TunerFactory

FOR_SCREENING = 0.15
MOST_SCREENING_RUNS = 2_000
SCREENED_EFFECT, LEAST_POWER, LEAST_SCREENED = 1.0, 0.8, 4
RUNS_FOR_A_COMPONENT = 100
FOR_SIMPLIFYING = 0.25, 0.5


@dataclass(frozen=True)
class Stage:
    """A step of the plan. `budget` is in runs, or in seconds for a budget of time; 0 if the step is skipped."""

    name: str
    budget: float
    text: str

    def __str__(self) -> str:
        return f"{self.name.capitalize()}: {self.text}"


@dataclass(frozen=True, kw_only=True)
class Studied:
    """The answer of `Study.run`.

    Attributes
    ----------
    best, verdict
        The last stage's configuration, and its test against the defaults, which is None after ``confirm=0``.
    screened, tuned, simplified
        Each stage's own answer, or None if it was skipped. `simplified` has the test of what its removals lose.
    runs, confirmation_runs
        Of all the stages together, and behind the verdicts.
    """

    best: Config
    verdict: Verdict | None
    baseline: Config
    budget: int
    runs: int
    confirmation_runs: int
    plan: list[Stage]
    screened: Screened | None = field(repr=False)
    tuned: Tuned = field(repr=False)
    simplified: Simplified | None = field(repr=False)

    @property
    def steps(self) -> list[Step]:
        return [Step(each.name.capitalize(), each.text[0].upper() + each.text[1:]) for each in self.plan]


def plan(setup: Setup, split: Split, budget: Budget, screening: int | None = None) -> list[Stage]:
    """`screening` is the size that an earlier plan gave that stage."""
    first, last = _screening(setup, split, budget, screening), _simplifying(setup, budget)
    rest = (budget.seconds if isinstance(budget, TimeBudget) else budget) - first.budget - last.budget
    return [first, Stage("tune", rest, f"{_size(budget, rest)} search for the best setting."), last]


def run(
    setup: Setup, budget: Budget, tuner: str | TunerFactory, confirm: int | None, margin: Margin, lookahead: int | None
) -> Studied:
    split = setup.split(hold_out=confirm != 0)
    with setup.bench(split) as bench:
        shared = replace(setup, shared=replace(bench, stage_of="run"))
        stages = screening, tuning, simplifying = plan(setup, split, budget, _earlier_screening(shared))
        then = (
            [] if confirm == 0 else [f"Confirm: the answer against the defaults {split.where}, on top of the budget."]
        )
        lines = [*stages, *then]
        setup.display.announce("The plan:" + "".join(f"\n  {n}. {line}" for n, line in enumerate(lines, 1)))

        screened = simplified = None
        if screening.budget:
            options = ScreenOptions(budget=int(screening.budget), effect=SCREENED_EFFECT)
            screened = screen(shared, options, dry_run=False, hold_out=True)
        spent = screened.runs if screened else 0
        tuned = tune(shared, _part(budget, tuning.budget + screening.budget - spent), tuner, 0, margin, lookahead)
        spent += tuned.runs
        if simplifying.budget:
            left = budget - spent if isinstance(budget, int) else _part(budget, simplifying.budget)
            simplified = simplify(shared, left, margin, confirm, "search", 1)
            spent += simplified.runs

        best, verdict, confirming = (simplified or tuned).best, None, 0
        question = bench.ask("run", {"budget": plain(budget), "tuner": tuned.tuner, "runs": spent})
        bench.questions.answer(question.id, None)
        bench.questions.set_incumbent(question.id, 0, best)
        if confirm != 0:
            blocks = possible_blocks(bench, usual_blocks(split, spent) if confirm is None else confirm // 2)
            setup.display.announce(f"Now {2 * blocks:,} runs to test the answer against the defaults.")
            verdict, confirming = confirm_best(bench, question.id, best, blocks, margin)
        studied = Studied(
            best=best,
            verdict=verdict,
            baseline=setup.space.baseline,
            budget=budget if isinstance(budget, int) else spent,
            runs=spent,
            confirmation_runs=confirming + (simplified.confirmation_runs if simplified else 0),
            plan=stages,
            screened=screened,
            tuned=tuned,
            simplified=simplified,
        )
        bench.questions.answer(question.id, plain(studied))
        return studied


def _screening(setup: Setup, split: Split, budget: Budget, earlier: int | None) -> Stage:
    """It pays if it fits in the tuner's opening, whose place it takes, and still has the power to say something."""

    def skipped(reason: str) -> Stage:
        return Stage("screen", 0, f"skipped, since {reason}.")

    if isinstance(budget, TimeBudget) or setup.capping:
        return skipped("a design's extreme settings could use up the time")
    if len(setup.space.names) < LEAST_SCREENED:
        return skipped("there are so few parameters")
    if earlier == 0:
        return skipped("the tuning has already begun")
    runs = min(max(int(FOR_SCREENING * budget), 1), earlier or MOST_SCREENING_RUNS)
    options = ScreenOptions(budget=runs, effect=SCREENED_EFFECT)
    try:
        sizing = choose_layout(Region.of(setup.space, None, {}), options, setup.seed, len(split.train))
    except InputError as error:
        return skipped(str(error).partition(";")[0])
    power = sizing.plan(SCREENED_EFFECT, runs, None).power
    chance = f"a {min(power, 0.99):.0%} chance to find an effect of one standard deviation"
    if not power >= LEAST_POWER:
        return skipped(f"the runs that can be spared would have only {chance}")
    return Stage("screen", runs, f"{runs:,} runs, with {chance}. They also open the search.")


def _simplifying(setup: Setup, budget: Budget) -> Stage:
    components, (least, most) = list(setup.space.components), FOR_SIMPLIFYING
    if not components:
        return Stage("simplify", 0, "skipped, since no parameter is a component.")
    if isinstance(budget, TimeBudget):
        size = budget.seconds * min(least * (1 + len(components) / 8), most)
    else:
        size = int(min(max(RUNS_FOR_A_COMPONENT * len(components), least * budget), most * budget))
        if size < 2 * FIRST_DUEL_BLOCKS * (len(components) + 1):
            return Stage("simplify", 0, "skipped, since the budget is too small to compare the designs.")
    return Stage("simplify", size, f"{_size(budget, size)} find whether {listing(components)} can go.")


def _earlier_screening(setup: Setup) -> int | None:
    """A larger budget carries on with the same screening. None if nothing has begun."""
    assert setup.shared
    begun = setup.shared.related()
    sizes = [each.definition["options"]["budget"] for each in begun if each.verb == "screen"]
    return max(sizes) if sizes else 0 if begun else None


def _part(budget: Budget, size: float) -> Budget:
    return replace(budget, seconds=size) if isinstance(budget, TimeBudget) else int(size)


def _size(budget: Budget, size: float) -> str:
    return str(part) if isinstance(part := _part(budget, size), TimeBudget) else f"{part:,} runs"
