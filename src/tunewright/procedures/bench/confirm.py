"""Running configurations side by side on the test blocks, for a verdict."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import replace

from tunewright.procedures.bench.budgets import Budget
from tunewright.procedures.bench.first_runs import FirstRuns
from tunewright.procedures.bench.objective import Margin
from tunewright.procedures.bench.setup import Bench, Setup
from tunewright.procedures.bench.split import Blocks, Split
from tunewright.procedures.results.basic import Verdict
from tunewright.runs.files import digest
from tunewright.runs.store import Origin, Run, RunKey, to_json
from tunewright.space import Config

LEAST_BLOCKS = 30
LEAST_SEEDS_AS_UNITS = 5
USUAL_MOST_INSTANCES = 200
MOST_LAPS = 10**9
NOTHING_BETTER = "The search found nothing better than the baseline."


def usual_blocks(split: Split, budget: int) -> int:
    """The default size of a confirmation: whole laps of the test set, up to a tenth of the budget for each side."""
    wanted, instances = max(LEAST_BLOCKS, budget // 10), len(split.test)
    if instances > max(wanted, USUAL_MOST_INSTANCES):
        return max(wanted, USUAL_MOST_INSTANCES)
    return instances * max(math.ceil(wanted / instances), LEAST_SEEDS_AS_UNITS if split.kind == "seeds" else 1)


def possible_blocks(setup: Setup, split: Split, wanted: int) -> int:
    return min(wanted, len(split.test)) if setup.exact else wanted


def confirmation_blocks(setup: Setup, split: Split, runs: int | None, budget: Budget) -> int:
    """For so many `runs` of both sides together, or else the usual number after this budget."""
    usual = usual_blocks(split, budget if isinstance(budget, int) else 0)
    return possible_blocks(setup, split, usual if runs is None else runs // 2)


def confirm_best(
    bench: Bench,
    question: int,
    best: Config,
    blocks: int,
    margin: Margin,
    baseline: Config | None = None,
    names: tuple[str, str] = ("baseline", "tuned"),
) -> tuple[Verdict, int]:
    """The verdict on a search's answer against the baseline, which is the defaults unless another is given."""
    baseline = baseline or bench.setup.space.baseline
    configs, bench.runner.progress.best = dict(zip(names, (baseline, best), strict=True)), best
    verdicts, runs = confirm(bench, question, configs, 0 if best == baseline else blocks, margin)
    if best == baseline:  # It is equivalent to itself, and no run is needed to know it.
        same = replace(verdicts[names[1]], outcome="equivalent", difference=0.0, relative=0.0, interval=(0.0, 0.0))
        return replace(same, notes=(NOTHING_BETTER,) * (names[0] == "baseline")), 0
    return verdicts[names[1]], runs


def run_on_test(bench: Bench, question: int, configs: Mapping[str, Config], blocks: int) -> dict[str, list[Run]]:
    """Each configuration's runs on the first so many test blocks."""
    split, runner = bench.split, bench.runner
    schedule = Blocks(len(split.test), bench.setup.seed, for_search=False, exact=bench.setup.exact)

    def keys_from(lap: int) -> dict[str, list[RunKey]]:
        plan = [schedule(lap * len(split.test) + number) for number in range(blocks)]
        return {name: [runner.key(each, split.test[at], seed) for at, seed in plan] for name, each in configs.items()}

    keys = keys_from(0)
    is_stored = all(key in runner.stored for each in keys.values() for key in each)
    if bench.is_timed or (runner.version.noisy and not is_stored):
        # A time from another day is no partner for one made now, so each set of rivals gets seeds of its own.
        keys = keys_from(1 + int(digest(sorted(map(to_json, configs.values()))), 16) % MOST_LAPS)
    wanted = {}
    for block in range(blocks):
        # Taking turns to go first cancels what a warm cache or a drifting machine does to measured times.
        for name in list(configs)[:: 1 if block % 2 else -1]:
            wanted[keys[name][block]] = configs[name]
    runner.progress.begin("Testing", len(wanted))
    first_runs = FirstRuns(runner, len(split.test))
    first_runs.make((key, config, Origin(question)) for key, config in wanted.items())
    first_runs.end()
    return {name: [runner.stored[key] for key in each] for name, each in keys.items()}


def confirm(
    bench: Bench, question: int, configs: Mapping[str, Config], blocks: int, margin: Margin, *, seen: bool = False
) -> tuple[dict[str, Verdict], int]:
    """The verdicts against the first configuration, and the distinct runs behind them."""
    # SciPy is loaded only for a verdict.
    from tunewright.procedures.bench.verdict import Measured, Terms, Unit, judge

    split, runner = bench.split, bench.runner
    runs = run_on_test(bench, question, configs, blocks)
    wanted = {run.key for each in runs.values() for run in each}
    bench.tested.update(wanted)

    def measure(run: Run) -> Measured:
        return Measured(run.instance, runner.instances[run.instance].name, bench.value(run), not run.outcome.ok)

    measured = {name: list(map(measure, each)) for name, each in runs.items()}
    searched = split.unseen & frozenset().union(*(each.searches for each in bench.questions.all()))
    fixed = split.kind == "seeds" or len(split.test) == 1
    unit: Unit = "instance" if not fixed else "exact" if bench.setup.exact else "seed"
    notes = []
    if searched and not seen:
        notes.append(
            f"An earlier search could see {len(searched)} of these instances, so they are not new to what it found."
        )
    if fixed:
        basis = "are exact" if unit == "exact" else "rest on fresh seeds"
        notes.append(f"With so few instances, the figures {basis} and say nothing about other instances.")
    look = digest(runner.version.id, sorted(wanted))
    consulted = bench.questions.consult(digest(sorted(each.key for each in split.test)), look) if wanted else 0
    unseen = split.kind != "seeds" and not seen and not searched
    terms = Terms(bench.objective.label, bench.objective.sign, margin, unit, len(split.test), unseen, consulted, notes)
    return judge(measured, terms), len(wanted)
