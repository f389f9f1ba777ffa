"""Is one configuration better than another, and by how much?"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from tunewright.errors import InputError, one_of
from tunewright.procedures.bench.confirm import confirm, possible_blocks, usual_blocks
from tunewright.procedures.bench.objective import Margin
from tunewright.procedures.bench.setup import Setup
from tunewright.procedures.bench.split import Split, one_of_each
from tunewright.procedures.results.basic import Compared, Verdict
from tunewright.procedures.results.plain import plain
from tunewright.runs.files import digest
from tunewright.space import Config, Space

FAVOUR = ["better", "equivalent", "inconclusive", "worse"]


def compare(
    setup: Setup, given: Mapping[str, Mapping[str, Any]], budget: int | None, margin: Margin, on: str
) -> Compared:
    configs = _complete(setup.space, given)
    one_of("on", on, ("test", "all"))
    split = setup.split(hold_out=True)
    if on == "all":
        split = Split([], one_of_each(split.all), "given")
    with setup.bench(split) as bench:
        budget = usual_blocks(split, 0) * len(configs) if budget is None else budget
        blocks = possible_blocks(setup, split, budget // len(configs))
        definition = {
            "configs": list(configs.items()),
            "runs": blocks * len(configs),
            "seed": setup.seed,
            "instances": digest([(each.key, each.reference) for each in split.test]),
            "objective": bench.objective.definition,
        }
        question = bench.questions.ask(bench.runner.version.id, "compare", definition)
        setup.display.announce(_plan(split, len(configs), blocks))
        verdicts, runs = confirm(bench, question.id, configs, blocks, margin, seen=on == "all")
        compared = Compared(
            verdict=min(verdicts.values(), key=_standing), verdicts=verdicts, configs=configs, budget=budget, runs=runs
        )
        bench.questions.answer(question.id, plain(compared))
        return compared


def _plan(split: Split, configs: int, blocks: int) -> str:
    plan = f"Comparing {configs} configurations in {blocks * configs:,} runs"
    if split.kind != "held out":
        return f"{plan}."
    return f'{plan}, on the {len(split.test):,} instances that no search sees; on = "all" uses all {len(split.all):,}.'


def _complete(space: Space, given: Mapping[str, Mapping[str, Any]]) -> dict[str, Config]:
    if not isinstance(given, Mapping) or len(given) < 2:
        raise InputError('compare needs two or more named configurations, as in {"old": {...}, "new": {...}}')
    configs = {}
    for name, changes in given.items():
        try:
            configs[str(name)] = space.complete(changes)
        except InputError as error:
            raise InputError(f"configuration {name!r}: {error}") from None
    return configs


def _standing(verdict: Verdict) -> tuple[int, float]:
    return FAVOUR.index(verdict.outcome), verdict.difference * (1 if verdict.goal == "min" else -1)
