"""What is the best setting that this budget can find, and does it beat the baseline?"""

from __future__ import annotations

from tunewright.phrases import count
from tunewright.procedures.bench.budgets import Budget, TimeBudget
from tunewright.procedures.bench.confirm import confirm_best, confirmation_blocks
from tunewright.procedures.bench.objective import Margin
from tunewright.procedures.bench.setup import Bench, Setup
from tunewright.procedures.results.basic import Tuned
from tunewright.procedures.results.plain import plain
from tunewright.procedures.tuning.search import Found, Search
from tunewright.runs.files import digest
from tunewright.runs.fingerprint import Fingerprint
from tunewright.tuners import TunerFactory, check_tuner, find_tuner


def tune(
    setup: Setup,
    budget: Budget,
    tuner: str | TunerFactory,
    confirm_runs: int | None,
    margin: Margin,
    lookahead: int | None,
) -> Tuned:
    check_tuner(tuner)
    with setup.bench(setup.split(hold_out=confirm_runs != 0)) as bench:
        return tune_on(bench, budget, tuner, confirm_runs, margin, lookahead)


def tune_on(
    bench: Bench,
    budget: Budget,
    tuner: str | TunerFactory,
    confirm_runs: int | None,
    margin: Margin,
    lookahead: int | None,
) -> Tuned:
    setup = bench.setup
    make_tuner = find_tuner(tuner, capping=setup.capping)
    name = tuner if isinstance(tuner, str) else getattr(tuner, "__name__", type(tuner).__name__)
    code, caps = Fingerprint(tuner), setup.capping and (tuner == "auto" or not isinstance(tuner, str))
    question = bench.ask(
        "tune", {"tuner": name, "code": code.digest, "capping": setup.capping, "starts": digest(setup.starts)}
    )
    runs = budget if isinstance(budget, int) else 0
    blocks = confirmation_blocks(setup, bench.split, confirm_runs, budget)
    _announce(bench, budget, name, 2 * blocks, len(bench.questions.asked(question.id)))
    try:
        found = Search(bench, question, make_tuner, capping=caps).run(budget, lookahead, afterwards=2 * blocks)
    finally:
        code.settle()
    bench.runner.progress.best = found.best
    verdict, confirmation_runs = None, 0
    if confirm_runs != 0:
        bench.questions.answer(question.id, None)
        verdict, confirmation_runs = confirm_best(bench, question.id, found.best, blocks, margin)
    tuned = Tuned(
        best=found.best,
        verdict=verdict,
        baseline=setup.space.baseline,
        tuner=name,
        budget=runs or found.runs,
        runs=found.runs,
        failures=found.failures,
        capped=found.capped,
        seconds=found.seconds if setup.limits.clock or not runs else None,
        free_runs=found.free_runs,
        confirmation_runs=confirmation_runs,
        alternatives=list(map(setup.space.validate, found.alternatives)),
        relevance=dict(sorted(found.relevance.items(), key=lambda item: -item[1])),
        on_limits=setup.space.on_limits(found.best),
        notes=_notes(setup, found, budget, tuner),
    )
    bench.questions.answer(question.id, plain(tuned))
    return tuned


def _announce(bench: Bench, budget: Budget, tuner: str, confirmation: int, stored: int) -> None:
    split = bench.split
    size, stored = (count(budget, "run"), min(stored, budget)) if isinstance(budget, int) else (str(budget), stored)
    plan = f"Tuning with {tuner}: {size} on {count(len(split.train), 'instance')}"
    plan += f" ({stored:,}{' runs' * isinstance(budget, TimeBudget)} are stored)" if stored else ""
    bench.setup.display.announce(plan + (f", then {confirmation:,} to confirm {split.where}." if confirmation else "."))


def _notes(setup: Setup, found: Found, budget: Budget, tuner: str | TunerFactory) -> tuple[str, ...]:
    notes = []
    reason = "every configuration has run on every instance" if setup.exact else "the tuner asked for no more"
    if isinstance(budget, TimeBudget):
        used = f"The runs took {found.seconds:,.4g} s, on a budget of {budget}"
        if budget.clock == "target" and found.seconds > budget.seconds:
            reason = "the last of them took longer than there was left"
        elif found.is_spent:
            reason = "too little was left to be sure of another"
        notes.append(f"{used}: {reason}.")
    elif not found.is_spent:
        notes.append(f"The search ended after {found.runs:,} of {budget:,} runs: {reason}.")
    if setup.capping and isinstance(tuner, str) and tuner != "auto":
        notes.append(f"No run was capped: of the built-in tuners only auto caps, and this was {tuner}.")
    return tuple(notes)
