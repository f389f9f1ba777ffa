"""What is the best setting that this budget can find, and does it beat the baseline?"""

from __future__ import annotations

from dataclasses import replace

from tunewright.procedures.confirm import confirm, possible_blocks, usual_blocks
from tunewright.procedures.objective import Margin
from tunewright.procedures.results import Tuned, Verdict, plain
from tunewright.procedures.search import Found, Search
from tunewright.procedures.setup import Bench, Setup
from tunewright.runs.files import digest
from tunewright.runs.fingerprint import Fingerprint
from tunewright.space import Config
from tunewright.tuners import TunerFactory, find_tuner

NOTHING_BETTER = "Tuning found nothing better than the baseline."


def tune(
    setup: Setup,
    budget: int,
    tuner: str | TunerFactory,
    confirm_runs: int | None,
    margin: Margin,
    lookahead: int | None,
) -> Tuned:
    make_tuner = find_tuner(tuner)
    name = tuner if isinstance(tuner, str) else getattr(tuner, "__name__", type(tuner).__name__)
    split = setup.split(hold_out=confirm_runs != 0)
    code = Fingerprint(tuner)
    with setup.bench(split) as bench:
        definition = {
            "tuner": name,
            "code": code.digest,
            "seed": setup.seed,
            "space": digest(
                [(k, replace(v, flag=None)) for k, v in setup.space.parameters.items()], setup.space.forbid
            ),
            "instances": digest([(each.key, each.reference) for each in split.train]),
            "objective": bench.objective.definition,
            "deterministic": setup.exact,
        }
        question = bench.questions.ask(bench.runner.version.id, "tune", definition, (each.key for each in split.train))
        blocks = possible_blocks(bench, usual_blocks(split, budget) if confirm_runs is None else confirm_runs // 2)
        _announce(bench, budget, name, 2 * blocks, len(bench.questions.asked(question.id)))
        try:
            found = Search(bench, question, make_tuner).run(budget, lookahead, afterwards=2 * blocks)
        finally:
            code.settle()
        bench.runner.progress.best = found.best
        verdict, confirmation_runs = None, 0
        if confirm_runs != 0:
            bench.questions.answer(question.id, None)
            verdict, confirmation_runs = _confirm(bench, question.id, found.best, blocks, margin)
        tuned = Tuned(
            best=found.best,
            verdict=verdict,
            baseline=setup.space.baseline,
            tuner=name,
            budget=budget,
            runs=found.runs,
            failures=found.failures,
            free_runs=found.free_runs,
            confirmation_runs=confirmation_runs,
            notes=_notes(setup, found, budget),
        )
        bench.questions.answer(question.id, plain(tuned))
        return tuned


def _confirm(bench: Bench, question: int, best: Config, blocks: int, margin: Margin) -> tuple[Verdict, int]:
    baseline = bench.setup.space.baseline
    verdicts, runs = confirm(
        bench, question, {"baseline": baseline, "tuned": best}, 0 if best == baseline else blocks, margin
    )
    if best == baseline:  # It is equivalent to itself, and no run is needed to know it.
        same = {"difference": 0.0, "relative": 0.0, "interval": (0.0, 0.0), "notes": (NOTHING_BETTER,)}
        return replace(verdicts["tuned"], outcome="equivalent", **same), 0  # type: ignore[arg-type]
    return verdicts["tuned"], runs


def _announce(bench: Bench, budget: int, tuner: str, confirmation: int, stored: int) -> None:
    split = bench.split
    where = {
        "given": f"on {len(split.test)} test instances",
        "held out": f"on {len(split.test)} held-out instances",
        "seeds": "with fresh seeds, since there are too few instances to hold any out",
    }[split.kind]
    plan = f"Tuning with {tuner}: {budget:,} runs on {len(split.train):,} instance{'s' * (len(split.train) > 1)}"
    plan += f" ({min(stored, budget):,} are stored)" if stored else ""
    bench.setup.display.announce(plan + (f", then {confirmation:,} to confirm {where}." if confirmation else "."))


def _notes(setup: Setup, found: Found, budget: int) -> tuple[str, ...]:
    if found.runs == budget:
        return ()
    reason = "every configuration has run on every instance" if setup.exact else "the tuner asked for no more"
    return (f"The search ended after {found.runs:,} of {budget:,} runs: {reason}.",)
