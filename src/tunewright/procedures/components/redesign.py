"""What `simplify` and `extend` have in common: the question, the steps on a design, and the final test."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from tunewright.errors import InputError
from tunewright.phrases import count
from tunewright.procedures.bench.budgets import Budget, TimeBudget
from tunewright.procedures.bench.confirm import confirm_best, confirmation_blocks, possible_blocks, usual_blocks
from tunewright.procedures.bench.objective import Margin
from tunewright.procedures.bench.setup import Bench
from tunewright.procedures.bench.trials import Trials
from tunewright.procedures.components.workshop import FIRST_DUEL_BLOCKS, Workshop
from tunewright.procedures.results.basic import Verdict
from tunewright.procedures.results.components import Change, Redesigned
from tunewright.procedures.results.experiments import Step
from tunewright.procedures.results.plain import plain
from tunewright.runs.files import digest
from tunewright.space import Config, Space
from tunewright.stats.paired import units_needed

# Shares of the budget: kept back to measure the worths, and for all the re-tunings or all the duels of one pass.
FOR_WORTHS, FOR_RETUNING, FOR_DUELS = 0.12, 0.3, 0.3
FOR_POLISH = 0.2


class Redesign:
    def __init__(self, shop: Workshop, components: Sequence[str], margin: Margin, confirm: int | None) -> None:
        self.shop, self.components, self._margin, self._confirm = shop, list(components), margin, confirm
        needed = self.budget - shop.surplus(len(shop.space.names) + len(components) + 1)
        shop.reserve = min(FOR_WORTHS, needed / max(self.budget, 1))

    @property
    def budget(self) -> int:
        return self.shop.budget

    @property
    def duel_blocks(self) -> int:
        return max(int(FOR_DUELS * self.budget / (len(self.components) + 1)), FIRST_DUEL_BLOCKS)

    def on(self, config: Config) -> list[str]:
        return [name for name in self.shop.space.switched_on(config) if name in self.components]

    def off(self, config: Config) -> list[str]:
        return [name for name in self.components if name not in self.shop.space.switched_on(config)]

    def say(self, title: str, text: str) -> None:
        self.shop.trials.explain(Step(title, text))

    def change(self, name: str, config: Config, against: Config) -> Change:
        loss = self.shop.loss(config, against)
        blocks = min(map(self.shop.blocks_of, (config, against)))
        return Change(
            name, loss.mean, loss.interval(), blocks, tuple(self.on(config)), self.shop.failures(config, against)
        )

    def polished(self, config: Config, pins: Config, runs: float, surplus: int) -> Config:
        """The same components with their parameters tuned once more, if that proves to be no worse."""
        again = self.shop.retune("Tuning the design", pins, [config], max(min(runs, FOR_POLISH * self.budget), surplus))
        is_same_design = again is not None and self.on(again) == self.on(config)
        return again if again and is_same_design and self.shop.duel(again, config, 0, self.duel_blocks) else config

    def rivals(self, best: Config, tried: dict[str, Config]) -> dict[str, Config]:
        """For each component, the design with it switched the other way: the re-tuned one, if there is one."""
        shop, found = self.shop, {}
        for name in self.components:
            plain_switch = shop.variant(best, **{"off" if name in self.on(best) else "on": [name]})
            retuned = tried.get(name)
            fits = retuned and set(self.on(retuned)) ^ set(self.on(best)) == {name}
            options = [each for each in (plain_switch, retuned if fits else None) if each]
            if options:
                found[name] = min(options[::-1], key=lambda each: _or_infinite(shop.loss(each, best).mean))
        return found

    def worths(self, best: Config, rivals: dict[str, Config]) -> list[Change]:
        pairs = {name: (rival, best) if name in self.on(best) else (best, rival) for name, rival in rivals.items()}
        changes = (self.change(name, *pair) for name, pair in pairs.items())
        return sorted(changes, key=lambda each: _or_infinite(-each.size))

    def conclude(
        self, best: Config, baseline: Config, strategy: str, names: tuple[str, str], *, margins: int
    ) -> dict[str, Any]:
        """The fields of `Redesigned`. The final test must put the loss below so many margins."""
        shop, trials = self.shop, self.shop.trials
        trials.check_any_worked()
        trials.bench.questions.set_incumbent(trials.question.id, 0, best)
        verdict, runs = self._test(best, baseline, names, margins) if self._confirm != 0 else (None, 0)
        return {
            "best": best,
            "baseline": baseline,
            "verdict": verdict,
            "proven": verdict is not None and is_proven(verdict, margins),
            "response": trials.bench.objective.label,
            "margin": shop.margin_at(baseline),
            "strategy": strategy,
            "budget": self.budget,
            "runs": len(trials.seen),
            "free_runs": shop.free_runs,
            "confirmation_runs": runs,
            "steps": trials.steps,
            "names": names,
        }

    def _test(self, best: Config, baseline: Config, names: tuple[str, str], margins: int) -> tuple[Verdict, int]:
        """Its size is fixed beforehand, from the training runs."""
        shop, bench = self.shop, self.shop.trials.bench
        blocks = confirmation_blocks(bench.setup, bench.split, self._confirm, self.budget)
        loss, limit = shop.loss(best, baseline), margins * shop.margin_at(baseline)
        room = limit - max(loss.mean, 0) if margins else -loss.mean
        if self._confirm is None and 0 < loss.error < math.inf and room > 0:
            needed = units_needed(loss.error * math.sqrt(shop.blocks_of(best)), 0.7 * room)
            whole_laps = math.ceil(needed / len(bench.split.test)) * len(bench.split.test)
            blocks = possible_blocks(bench.setup, bench.split, max(blocks, min(whole_laps, self.budget // 4)))
        if best != baseline:
            bench.setup.display.announce(f"Testing the design in {2 * blocks:,} runs {bench.split.where}.")
        return confirm_best(bench, shop.trials.question.id, best, blocks, self._margin, baseline, names)


def is_proven(verdict: Verdict, margins: int) -> bool:
    """No significant difference is no evidence: the whole interval must lie on the right side."""
    worst = verdict.interval[1] if verdict.goal == "min" else -verdict.interval[0]
    is_clear = (
        worst <= verdict.margin or (worst == 0 and not verdict.blocks) if margins else verdict.outcome == "better"
    )
    return is_clear and verdict.failures <= verdict.baseline_failures


def check_components(space: Space) -> None:
    if not space.components:
        raise InputError("no parameter is a component; declare one with component = true, or give a rate off = 0")


def open_workshop(
    bench: Bench, verb: str, budget: Budget, margin: Margin, confirm: int | None, options: dict[str, Any]
) -> Workshop:
    setup, split = bench.setup, bench.split
    options |= {"budget": plain(budget), "margin": plain(margin), "starts": digest(setup.starts)}
    question = bench.ask(verb, bench.conditions | options)
    bench.runner.progress.best = None
    trials = Trials(bench, question, None if isinstance(budget, TimeBudget) else budget)
    if isinstance(budget, TimeBudget):
        budget = trials.fit_to(budget)
    most = f"up to {max(budget // 2, 2 * usual_blocks(split, budget)):,}"
    then = "" if confirm == 0 else f", then {confirm or most} to confirm {split.where}"
    setup.display.announce(
        f"{verb.capitalize()}ing: {count(budget, 'run')} on {count(len(split.train), 'instance')}{then}."
    )
    bench.questions.answer(question.id, None)
    return Workshop(trials, margin)


def answered(shop: Workshop, result: Redesigned) -> None:
    shop.trials.bench.questions.answer(shop.trials.question.id, plain(result))


def _or_infinite(value: float) -> float:
    return math.inf if math.isnan(value) else value
