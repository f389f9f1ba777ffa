"""What designing an algorithm takes: variants of a configuration, re-tuning them, and duels between them."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import partial

import numpy as np

from tunewright.errors import InputError
from tunewright.phrases import count
from tunewright.procedures.bench.evidence import free_evidence
from tunewright.procedures.bench.objective import Margin
from tunewright.procedures.bench.streams import Stream
from tunewright.procedures.bench.trials import Trials
from tunewright.procedures.results.experiments import Step
from tunewright.space import Component, Config
from tunewright.space.configs import distinct, key
from tunewright.stats.experiment import Floats
from tunewright.stats.paired import Estimate, across_seeds, sign_test
from tunewright.tuners import Block, Problem, Trial, Tuner, TunerFactory
from tunewright.tuners.auto import Auto
from tunewright.tuners.ledger import Ledger
from tunewright.tuners.vetting import FAILURES_P, lone_failures

AT_ONCE = 20
FIRST_DUEL_BLOCKS = 8
DUEL_LAP = 10**5  # Duels use blocks that no tuning has seen, so a tuned design has no luck to lose in them.
SETTLED = 2.5  # In standard errors.


class Workshop:
    """A block goes by its number here. The share `reserve` of the budget is out of reach."""

    def __init__(self, trials: Trials, margin: Margin) -> None:
        self.trials, self._margin, self.reserve = trials, margin, 0.0
        bench = trials.bench
        self.space = bench.setup.space
        self._instances, self._exact = len(bench.split.train), bench.setup.exact
        self._duels, self._tunings = Ledger(), 0
        self._evidence: list[tuple[Trial, float]] = []
        free = free_evidence(bench, trials.question)
        # Earlier searches took their blocks from the start of the same list. Other blocks get negative numbers.
        taken = range(self._instances + (0 if self._exact else len({run.block for run in free})))
        numbers = {(bench.runner.ids[at.key], seed): n for n in taken for at, seed in [trials.block(n)]}
        for run in free:
            block = Block(numbers.setdefault(run.block, -len(numbers)), 0)
            self._evidence.append((Trial(bench.config(run), block), bench.cost(run)))
        self.free_runs = len(self._evidence)
        self._values: Config = {}  # The last value that each parameter had while it was in use.
        self._remember(self.space.baseline)

    @property
    def spare(self) -> int:
        return max(self.trials.left - int(self.reserve * self.budget), 0)

    @property
    def budget(self) -> int:
        """For a budget of time, it changes with the pace."""
        return self.trials.budget or 0

    def surplus(self, designs: int) -> int:
        """On a deterministic target, the runs beyond those that settle so many designs. Else comparing can use all."""
        return max(self.trials.left - designs * self._instances, 0) if self._exact else 0

    def pins(self, on: Iterable[str] = (), off: Iterable[str] = ()) -> Config:
        """A rate that is on is left free to be tuned."""
        switches = {name: True for name in on if isinstance(self.space.parameters[name], Component)}
        return switches | {name: self.space.components[name] for name in off}

    def variant(self, config: Config, *, on: Sequence[str] = (), off: Sequence[str] = ()) -> Config | None:
        """The same with these components switched, or None if the rules forbid it or it cannot be done."""
        kept = {name: value for name, value in config.items() if name not in on}
        found = self.changed(kept, self.pins(on, off))
        return found if found and set(on) <= set(self.space.switched_on(found)) else None

    def changed(self, config: Config, changes: Config) -> Config | None:
        points, allowed = self.space.coding.fit_in([self._values | config | changes])
        return points.configs()[0] if allowed[0] else None

    def earlier_answers(self) -> list[Config]:
        """Runs of an edited target do not count, but its best settings are still good places to start."""
        questions, found = self.trials.bench.questions, []
        unseen = self.trials.bench.split.unseen
        for question in sorted(questions.all(), key=lambda each: each.id):
            if question.id < self.trials.question.id and question.result and question.searches.isdisjoint(unseen):
                best = question.result.get("best") or {}
                with suppress(InputError):
                    found.append(self.space.complete({k: v for k, v in best.items() if k in self.space.names}))
        latest = map(self.space.validate, self.trials.as_first_asked("answers", found[-3:]))
        return [*self.trials.bench.setup.starts, *latest]

    def retune(
        self, stage: str, pins: Config, starts: Sequence[Config | None], runs: float, without: str = ""
    ) -> Config | None:
        """The best setting with these values pinned, by `auto`, which learns from every tuning so far.

        It leaves out the runs that used the component `without`, which would hold it to the optimum that they had.
        """
        known = [config for each in starts if each and (config := self.changed(each, pins))]
        evidence = [each for each in self._evidence if without not in self.space.switched_on(each[0].config)]
        before = len(evidence)
        tuner = self.drive(stage, partial(Auto, pins=pins, starts=known), runs, evidence)
        self._evidence += evidence[before:]
        best = tuner.best() if tuner else next(iter(known), None)
        if best is None or any(best.get(name, value) != value for name, value in pins.items()):
            return None
        self._remember(best)
        return best

    def drive(
        self, stage: str, make: TunerFactory, runs: float, evidence: list[tuple[Trial, float]], lap: int = 0
    ) -> Tuner | None:
        """Run a tuner to its end, and add its runs to `evidence`. None if the budget allows no run."""
        if (budget := min(int(runs), self.spare)) < 1:
            return None
        self._tunings += 1
        rng = Stream.RETUNING.rng(self.trials.bench.setup.seed, self._tunings)

        def block(number: int) -> Block:
            return Block(number % self._instances if self._exact else number + lap * self._instances, 0)

        tuner = make(
            Problem(self.space, budget, 0, list(evidence), block, self._instances if self._exact else None, rng)
        )
        made, whole = 0, self.budget
        while batch := [trial for _ in range(min(AT_ONCE, budget - made)) if (trial := tuner.ask())]:
            wanted = [(each.config, each.block.instance) for each in batch]
            if len(self.trials.run(stage, wanted)) < len({(key(config), number) for config, number in wanted}):
                break  # A budget of time has run out.
            for trial, (config, number) in zip(batch, wanted, strict=True):
                evidence.append((trial, cost := self._cost(config, number)))
                tuner.tell(trial, cost)
            made += len(batch)
            if made < budget and made * whole >= budget * self.budget:
                break  # The runs were slower than expected, and have had their share of the time.
        if made < budget and hasattr(tuner, "conclude"):
            tuner.conclude()
        return tuner

    def measure(self, stage: str, configs: Sequence[Config], blocks: int) -> None:
        """Bring each up to so many duel blocks, as far as the budget goes."""
        first, configs = DUEL_LAP * self._instances, distinct(configs)
        numbers = range(first, first + (min(blocks, self._instances) if self._exact else blocks))
        wanted = [
            (each, number) for number in numbers for each in configs if Block(number, 0) not in self._duels.of(each)
        ]
        made = self.trials.run(stage, wanted, self.spare)
        for config, number in wanted[: len(made)]:
            self._duels.add(Trial(config, Block(number, 0)), self._cost(config, number))

    def use_up(self, stage: str, configs: Sequence[Config]) -> None:
        self.reserve, blocks = 0.0, 0
        while self.spare and not (self._exact and blocks >= self._instances):
            blocks += math.ceil(self.spare / len(distinct(configs)))
            self.measure(stage, configs, blocks)
        if self.spare:
            text = f"It leaves {count(self.spare, 'run')} unspent, since every comparison is already exact."
            self.trials.explain(Step("Budget", text))

    def loss(self, config: Config, against: Config) -> Estimate:
        """How much worse it is on the blocks that both have had. Failing clearly more often is an infinite loss."""
        costs = self._shared(config, against)
        ours, theirs = lone_failures(costs)
        is_whole = config == against or (self._exact and len(costs) == self._instances)
        if ours != theirs and (is_whole or sign_test(ours, theirs) < FAILURES_P):
            return Estimate(math.copysign(math.inf, ours - theirs), 0.0)
        if not len(differences := -np.diff(costs[np.isfinite(costs).all(axis=1)]).ravel()):
            return Estimate(math.nan)
        return Estimate(float(differences.mean()), 0.0) if is_whole else across_seeds([differences])

    def failures(self, config: Config, against: Config) -> tuple[int, int]:
        """For each of the two, the blocks on which it alone failed."""
        return lone_failures(self._shared(config, against))

    def may_fail_more(self, config: Config, against: Config) -> bool:
        """Enough to hold a change back, though far too little to say that the other design is better."""
        ours, theirs = self.failures(config, against)
        return ours - theirs > 2 * math.sqrt(theirs)

    def blocks_of(self, config: Config) -> int:
        return len(self._duels.of(config))

    def margin_at(self, reference: Config) -> float:
        costs = [cost for cost in self._duels.of(reference).values() if math.isfinite(cost)]
        return self._margin.in_units(float(np.mean(costs)) if costs else 0.0)

    def duel(self, config: Config, against: Config, margins: float, most: int) -> bool:
        """Whether its loss is below so many margins. Blocks double until that is plain, or until there are `most`."""
        blocks = FIRST_DUEL_BLOCKS
        while True:
            self.measure("Comparing designs", [against, config], blocks)
            loss, limit = self.loss(config, against), margins * self.margin_at(against)
            is_risky = self.may_fail_more(config, against)
            is_plain = abs(loss.mean - limit) >= SETTLED * loss.error and not (is_risky and loss.mean <= limit)
            if is_plain or blocks >= most or not self.spare:
                # A near thing would probably fail on the test instances, so doubt counts against the change.
                is_tie = margins < 0 and loss.mean == limit  # A gain must exceed the margin, even one of 0.
                return loss.mean + loss.error / 2 <= limit and not is_risky and not is_tie
            blocks = min(2 * blocks, most)

    def _shared(self, config: Config, against: Config) -> Floats:
        costs = self._duels.table([config, against], self._duels.of(config))
        return costs[~np.isnan(costs).any(axis=1)]

    def _cost(self, config: Config, number: int) -> float:
        seen = self.trials.seen[self.trials.bench.runner.key(config, *self.trials.block(number))]
        return self.trials.bench.cost(seen.run)

    def _remember(self, config: Config) -> None:
        off = self.space.components
        self._values |= {name: value for name, value in config.items() if name not in off or value != off[name]}
