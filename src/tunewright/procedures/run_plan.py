"""How `run` divides its budget."""

from __future__ import annotations

from dataclasses import replace

from tunewright.errors import InputError
from tunewright.phrases import listing
from tunewright.procedures.analysis.options import ScreenOptions
from tunewright.procedures.analysis.region import Region
from tunewright.procedures.bench.budgets import Budget, TimeBudget
from tunewright.procedures.bench.confirm import confirmation_blocks
from tunewright.procedures.bench.setup import Setup
from tunewright.procedures.bench.split import Split
from tunewright.procedures.components.workshop import FIRST_DUEL_BLOCKS
from tunewright.procedures.results.studied import Stage
from tunewright.procedures.screen import plan_of
from tunewright.procedures.screening.sizing import Sizing, choose_layout

FOR_SCREENING, MOST_SCREENING_RUNS = 0.15, 2_000
SCREENED_EFFECT, LEAST_POWER, LEAST_SCREENED = 1.0, 0.8, 4
RUNS_FOR_A_COMPONENT = 100
FOR_SIMPLIFYING = 0.25, 0.5


def skipped(name: str, reason: str) -> Stage:
    return Stage(name, 0, f"skipped, since {reason}.")


def plan(
    setup: Setup, split: Split, budget: Budget, tuner: object, confirm: int | None, screening: int | None = None
) -> list[Stage]:
    """`screening` is the size that an earlier plan gave that stage."""
    first, third = _screening(setup, split, budget, tuner, screening), _simplifying(setup, budget)
    rest = (budget.seconds if isinstance(budget, TimeBudget) else budget) - first.budget - third.budget
    tuning = Stage("tune", rest, f"{_size(budget, rest)} to search for the best setting.")
    if confirm == 0:
        return [first, tuning, third, skipped("confirm", "confirm is 0")]
    runs = 2 * confirmation_blocks(setup, split, confirm, budget)
    text = "about " if isinstance(budget, int) else "at least "
    text += f"{runs:,} runs on top of the budget, to test the answer against the defaults {split.where}."
    text += " Removing a component takes a test of its own." * bool(third.budget)
    return [first, tuning, third, Stage("confirm", runs, text)]


def screening_design(setup: Setup, split: Split, runs: int) -> tuple[ScreenOptions, Sizing]:
    """One of the runs goes first, to see whether the design's centre works at all."""
    options = ScreenOptions(budget=max(runs - 1, 1), effect=SCREENED_EFFECT)
    return options, choose_layout(Region.of(setup.space, None, {}), options, setup.seed, len(split.train))


def least_for_simplifying(setup: Setup) -> int:
    return 2 * FIRST_DUEL_BLOCKS * (len(setup.space.components) + 1)


def part(budget: Budget, size: float) -> Budget:
    return replace(budget, seconds=size) if isinstance(budget, TimeBudget) else int(size)


def _screening(setup: Setup, split: Split, budget: Budget, tuner: object, earlier: int | None) -> Stage:
    """It pays if it fits in the tuner's opening, whose place it takes, and still has the power to say something."""
    if isinstance(budget, TimeBudget):
        return skipped("screen", "a screening is sized in runs, and this budget is a time")
    for applies, reason in (
        (setup.capping, "its runs could not be capped"),
        (tuner != "auto", "only the tuner auto would learn from it"),
        (len(setup.space.names) < LEAST_SCREENED, "there are so few parameters"),
        (earlier == 0, "the tuning has already begun"),
    ):
        if applies:
            return skipped("screen", reason)
    runs = min(int(FOR_SCREENING * budget), earlier or MOST_SCREENING_RUNS)
    try:
        options, sizing = screening_design(setup, split, runs)
    except InputError as error:
        return skipped("screen", str(error).partition(";")[0])
    power = plan_of(setup, sizing, options).power
    chance = f"a chance of {min(power, 0.99):.0%} to find an effect of one standard deviation"
    if not power >= LEAST_POWER:
        return skipped("screen", f"the runs that can be spared would have only {chance}")
    return Stage("screen", runs, f"{runs:,} runs, with {chance}. They also open the search.")


def _simplifying(setup: Setup, budget: Budget) -> Stage:
    components, (least, most) = list(setup.space.components), FOR_SIMPLIFYING
    if not components:
        return skipped("simplify", "no parameter is a component")
    if isinstance(budget, TimeBudget):
        size = budget.seconds * min(least * (1 + len(components) / 8), most)
    else:
        size = int(min(max(RUNS_FOR_A_COMPONENT * len(components), least * budget), most * budget))
        if size < least_for_simplifying(setup):
            return skipped("simplify", "the budget is too small to compare the designs")
    return Stage("simplify", size, f"{_size(budget, size)} to find whether {listing(components)} can go.")


def _size(budget: Budget, size: float) -> str:
    return str(share) if isinstance(share := part(budget, size), TimeBudget) else f"{share:,} runs"
