"""Which of the new components should be added? (Montero's on-the-fly problem.)"""

from __future__ import annotations

import itertools
from collections.abc import Sequence

from tunewright.errors import InputError, one_of, suggest
from tunewright.phrases import listing, number
from tunewright.procedures.bench.budgets import Budget
from tunewright.procedures.bench.objective import Margin
from tunewright.procedures.bench.setup import Setup
from tunewright.procedures.components.redesign import FOR_RETUNING, Redesign, answered, check_components, open_workshop
from tunewright.procedures.components.workshop import FIRST_DUEL_BLOCKS
from tunewright.procedures.results.components import Extended
from tunewright.space import Config

STRATEGIES = ("stepwise", "forward")
FOR_TODAY, FOR_ALL_TOGETHER = 0.15, 0.2
MOST_PAIRS = 60


def extend(
    setup: Setup, candidates: Sequence[str], budget: Budget, margin: Margin, confirm: int | None, strategy: str
) -> Extended:
    one_of("strategy", strategy, STRATEGIES)
    check_components(setup.space)
    components, baseline = setup.space.components, setup.space.baseline
    for name in candidates:
        if name not in components:
            raise InputError(f"{name!r} is not a component; {suggest(name, components)}")
    in_use = setup.space.switched_on(baseline)
    chosen = [name for name in components if (name in candidates if candidates else name not in in_use)]
    if not chosen:
        raise InputError("name the candidates, or give them default = false")
    with setup.bench(setup.split(hold_out=confirm != 0)) as bench:
        shop = open_workshop(bench, "extend", budget, margin, confirm, {"strategy": strategy, "candidates": chosen})
        answered(shop, result := _Extending(shop, chosen, margin, confirm).run(strategy))
        return result


class _Extending(Redesign):
    def run(self, strategy: str) -> Extended:
        shop, baseline = self.shop, self.shop.space.baseline
        self._retuned: dict[str, Config] = {}
        others = [name for name in shop.space.components if name not in self.components]
        today = [name for name in others if name in shop.space.switched_on(baseline)]
        self._today = shop.pins(on=today, off=[name for name in others if name not in today])
        starts = [baseline, *shop.earlier_answers()]
        base = shop.retune("Tuning today's design", self._pins([]), starts, FOR_TODAY * self.budget)
        if base is None:
            raise InputError("the rules forbid today's algorithm, in which every candidate is off")
        self._current = base
        if strategy == "stepwise":
            # All at once shows combinations of any size, and teaches the tuner about each candidate's own parameters.
            starts = [shop.variant(base, on=self.components) or base, *starts[1:]]
            together = shop.retune("Tuning with the candidates", self._today, starts, FOR_ALL_TOGETHER * self.budget)
            self._try(
                together, f"With every candidate free, the best design adds {listing(self.on(together or base))}."
            )
            self._prune(base)
        for _ in range(2 * len(self.components)):
            if not (self._add_one() or self._add_pair() or self._add_retuned()):
                break
            if strategy == "stepwise":
                self._prune(base)
        best = self._current if self.on(self._current) else base
        designs = len(self.components) + 2
        if self.on(best):  # An addition that helped as it stood has not had its own parameters tuned.
            best = self.polished(best, self._pins(self.on(best)), shop.spare / 3, shop.surplus(designs) // 2)
        elif surplus := shop.surplus(designs - 1):
            best = base = self.polished(base, self._pins([]), 0, surplus)
        # Today's design must not lose for want of the tuning that the new one has had.
        runs = max(shop.spare / 2, shop.surplus(designs - 1))
        again = shop.retune("Tuning today's design", self._pins([]), [base, best], runs) if self.on(best) else None
        if again and shop.duel(again, base, 0, self.duel_blocks):
            base = again
            best = best if shop.duel(best, base, -1, self.duel_blocks) else base
        rivals = self.rivals(best, self._retuned)
        shop.use_up("Measuring worths", [best, base, *rivals.values()])
        fields = self.conclude(best, base, strategy, ("re-tuned", "extended"), margins=0)
        return Extended(**fields, worths=self.worths(best, rivals), added=self.on(best), rejected=self.off(best))

    def _pins(self, on: Sequence[str]) -> Config:
        return self._today | self.shop.pins(on, [name for name in self.components if name not in on])

    def _tuned(self, stage: str, name: str, on: Sequence[str], waiting: int) -> Config | None:
        runs = min(FOR_RETUNING * self.budget / max(len(self.components), 3), 0.5 * self.shop.spare / waiting)
        start = self.shop.variant(self._current, on=[each for each in on if each not in self.on(self._current)])
        if config := self.shop.retune(stage, self._pins(on), [start or self._current], runs, name * (name not in on)):
            self._retuned[name] = config
        return config

    def _try(self, config: Config | None, text: str) -> bool:
        """Take it if it gains more than the margin."""
        if not config or not self.on(config) or not self.shop.duel(config, self._current, -1, self.duel_blocks):
            return False
        self.say("Add", f"{text} That gains {number(-self.shop.loss(config, self._current).mean, digits=3)}.")
        self._current = config
        return True

    def _add_one(self) -> bool:
        names = self._by_promise([(name,) for name in self.off(self._current)])
        return any(self._try(config, f"{name} helps as it stands.") for (name,), config in names)

    def _add_retuned(self) -> bool:
        """It costs most, so it comes last, and once for each candidate."""
        untried = [name for name in self.off(self._current) if name not in self._retuned]
        for at, name in enumerate(untried):
            tuned = self._tuned(f"Re-tuning with {name}", name, [*self.on(self._current), name], len(untried) - at)
            if tuned and name in self.on(tuned) and self._try(tuned, f"{name} helps once the rest is re-tuned."):
                return True
        return False

    def _add_pair(self) -> bool:
        pairs = self._by_promise(list(itertools.combinations(self.off(self._current), 2))[:MOST_PAIRS])
        return any(self._try(config, f"{listing(pair)} help only together.") for pair, config in pairs[:3])

    def _by_promise(self, groups: Sequence[tuple[str, ...]]) -> list[tuple[tuple[str, ...], Config]]:
        shop, current = self.shop, self._current
        options = [(group, config) for group in groups if (config := shop.variant(current, on=group))]
        blocks = min(FIRST_DUEL_BLOCKS, shop.spare // 2 // (len(options) + 1))
        shop.measure("Comparing designs", [current, *(config for _, config in options)], blocks)
        return sorted(options, key=lambda option: shop.loss(option[1], current).mean)

    def _prune(self, base: Config) -> None:
        """Each addition must earn the margin by itself: first as the design stands, then against a re-tuned one."""
        waiting = [(name, retuned) for retuned in (False, True) for name in self.on(self._current)]
        while waiting and self.shop.spare:
            (name, retuned), on = waiting.pop(0), self.on(self._current)
            if name not in on:
                continue
            without = self.shop.variant(self._current, off=[name])
            if retuned:
                rest, left = [each for each in on if each != name], sum(each in on for each, _ in waiting) + 1
                without = self._tuned(f"Re-tuning without {name}", name, rest, left) if rest else base
            if without and not self.shop.duel(self._current, without, -1, self.duel_blocks):
                self.say("Remove", f"{name} does not earn the margin{' once the rest is re-tuned' * retuned}.")
                self._current, self._retuned[name] = without, self._current
                # A partner of what has gone may now be idle.
                waiting[:0] = [(each, False) for each in self.on(without) if (each, False) not in waiting]
