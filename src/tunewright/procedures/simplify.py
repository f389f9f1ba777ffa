"""Which components can be deleted? (Montero's refining problem.)"""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence

from tunewright.errors import one_of
from tunewright.phrases import listing, number
from tunewright.procedures.bench.budgets import Budget
from tunewright.procedures.bench.objective import Margin
from tunewright.procedures.bench.setup import Bench, Setup
from tunewright.procedures.components.redesign import FOR_RETUNING, Redesign, answered, check_components, open_workshop
from tunewright.procedures.components.workshop import FIRST_DUEL_BLOCKS
from tunewright.procedures.results.components import Change, Simplified
from tunewright.space import Config
from tunewright.space.configs import distinct
from tunewright.tuners import find_tuner

STRATEGIES = ("search", "backward", "collective")
FOR_FIRST_TUNING = 0.3
ONE_SIDED = 0.1  # The level of an interval of which only one end is used.
FOR_EXECUTIONS = 0.85
LAPS_FOR_AN_EXECUTION = 10**7


def simplify(
    setup: Setup, budget: Budget, margin: Margin, confirm: int | None, strategy: str, executions: int
) -> Simplified:
    one_of("strategy", strategy, STRATEGIES)
    check_components(setup.space)
    with setup.bench(setup.split(hold_out=confirm != 0)) as bench:
        return simplify_on(bench, budget, margin, confirm, strategy, executions)


def simplify_on(
    bench: Bench,
    budget: Budget,
    margin: Margin,
    confirm: int | None,
    strategy: str = "search",
    executions: int = 1,
    *,
    most_of_gain: float = math.inf,
) -> Simplified:
    """However wide the margin, no step may plainly give up more than `most_of_gain` of the gain over the defaults."""
    options = {"strategy": strategy, "executions": executions if strategy == "collective" else None}
    shop = open_workshop(bench, "simplify", budget, margin, confirm, options)
    work = _Simplifying(shop, list(shop.space.components), margin, confirm)
    if strategy == "collective":
        work.collect(executions)
    else:
        work.eliminate(most_of_gain, thorough=strategy == "search")
    answered(shop, result := work.finish(strategy))
    return result


class _Simplifying(Redesign):
    reference: Config
    current: Config
    measured: list[Config]
    designs: Sequence[Config] = ()
    retuned: dict[str, Config]

    def eliminate(self, most_of_gain: float, *, thorough: bool) -> None:
        """Losses are always taken against the best design, so that small ones cannot add up past the margin."""
        shop, baseline = self.shop, self.shop.space.baseline
        self.reference = self._best_design(thorough=thorough)
        self._most_of_gain = most_of_gain
        if most_of_gain < math.inf and self.on(self.reference):
            shop.measure("Comparing designs", [self.reference, baseline], self.duel_blocks // 2)
        self.current, self.measured, self.retuned = self.reference, [self.reference], {}
        self.say("Start", f"The best design found uses {self._parts(self.reference)}.")
        self._trail: list[Config] = []
        while self._drop_plainly() or self._step_back() or self._drop_retuned() or (thorough and self._swap()):
            pass
        is_best = self.current == self.reference
        surplus = shop.surplus(len(self.current) + len(self.on(self.current)) + 1)
        self.current = self.polished(self.current, self._pins(), shop.spare / 2, surplus)
        if is_best:  # Nothing was given up, so a better setting of the same design is the best that was found.
            self.reference = self.current

    def collect(self, executions: int) -> None:
        """The slides' strategy: independent executions of EVOCA, and the best of their designs against the original."""
        shop, runs = self.shop, max(FOR_EXECUTIONS * self.budget / executions, 1)
        stages = ((f"Execution {n} of {executions}", n * LAPS_FOR_AN_EXECUTION) for n in range(1, executions + 1))
        tuners = (shop.drive(stage, find_tuner("evoca"), runs, [], lap) for stage, lap in stages)
        self.designs = [tuner.best() for tuner in tuners if tuner]
        self.reference, self.retuned = shop.space.baseline, {}
        self.measured = distinct([self.reference, *self.designs])
        shop.reserve /= 3
        shop.measure("Comparing designs", self.measured, max(shop.spare // len(self.measured), 1))
        losses = {at: shop.loss(each, self.reference).mean for at, each in enumerate(self.designs)}
        ranked = sorted((at for at in losses if losses[at] == losses[at]), key=losses.__getitem__)
        self.current = self.designs[ranked[0]] if ranked else self.reference
        self.say("Collective", f"The best of {len(self.designs)} designs uses {self._parts(self.current)}.")

    def finish(self, strategy: str) -> Simplified:
        shop, best = self.shop, self.current
        rivals = self.rivals(best, self.retuned)
        kept = [each.name for each in self.worths(best, rivals) if each.name in self.on(best)]
        smaller = [shop.variant(best, off=kept[at:]) for at in range(len(kept) - 1)]
        defaults = {
            name: config
            for name, default in shop.space.baseline.items()
            if name not in self.components and best.get(name, default) != default
            if (config := shop.changed(best, {name: default}))
        }
        others = [*rivals.values(), *filter(None, smaller), *defaults.values(), shop.space.baseline]
        shop.use_up("Measuring worths", [best, self.reference, *others])
        rival, called = self.reference, "baseline"
        if strategy != "collective":
            rival, called = self._final_rival([rivals[name] for name in self.off(best) if name in rivals])
        gain = self.change("", shop.space.baseline, self.reference)
        by_size: dict[int, Change] = {}
        for config in distinct([best, *self.measured, *rivals.values(), *filter(None, smaller)]):
            change, size = self.change("", config, self.reference), len(self.on(config))
            if change.blocks and (
                size not in by_size or (size != len(self.on(best)) and change.size < by_size[size].size)
            ):
                by_size[size] = change
        returns = [self.change(name, config, best) for name, config in defaults.items()]
        uses = [self.on(each) for each in self.designs]
        return Simplified(
            **self.conclude(best, rival, strategy, (called, "simplified"), margins=1),
            worths=self.worths(best, rivals),
            kept=self.on(best),
            removed=self.off(best),
            tested=[name for name in self.off(best) if name in self.on(rival)],
            sizes=[by_size[size] for size in sorted(by_size)],
            gain=gain if gain.blocks else None,
            defaults=returns,
            fixable=[each.name for each in returns if each.interval[1] <= shop.margin_at(self.reference)],
            designs=[(each, shop.loss(each, self.reference).mean) for each in self.designs],
            usage={name: 100 * sum(name in each for each in uses) / len(uses) for name in self.components if uses},
        )

    def _final_rival(self, larger: Sequence[Config]) -> tuple[Config, str]:
        """What the answer is tested against. `larger` are its variants with one more component.

        A tuning can switch off by mistake a component that helps. So even the best design found has to face a test.
        """
        losses = [(self.shop.loss(each, self.reference), each) for each in larger]
        if possible := [(loss, each) for loss, each in losses if loss.mean != math.inf]:
            loss, strongest = min(possible, key=lambda pair: (math.isnan(pair[0].mean), pair[0].mean))
            if loss.interval()[1] < 0 and not self.shop.may_fail_more(strongest, self.reference):
                self.reference = strongest
                self.say("Best found", f"The last runs show a better design, which uses {self._parts(strongest)}.")
            elif self.current == self.reference:
                return strongest, "runner-up"
        return self.reference, "best found"

    def _best_design(self, *, thorough: bool) -> Config:
        shop, baseline, earlier = self.shop, self.shop.space.baseline, self.shop.earlier_answers()
        pins = {} if thorough else shop.pins(on=self.components)
        starts = [baseline, shop.variant(baseline, on=self.components), *earlier]
        best = shop.retune("Tuning every component", pins, starts, FOR_FIRST_TUNING * self.budget) or baseline
        # It must beat an earlier answer if it has changed the design, or has lacked that one's capped runs.
        for rival in earlier[-1:] if thorough else ():
            is_doubtful = self.on(best) != self.on(rival) or shop.trials.bench.setup.capping
            best = rival if is_doubtful and not shop.duel(best, rival, 0, self.duel_blocks) else best
        for name in self.off(best):  # A tuning can switch off by mistake a component that plainly helps.
            if larger := shop.variant(best, on=[name]):
                shop.measure("Comparing designs", [best, larger], FIRST_DUEL_BLOCKS)
                if shop.loss(larger, best).interval()[1] < 0 and shop.duel(larger, best, -1, self.duel_blocks):
                    best = larger
        return best

    def _gives_up_the_gain(self, config: Config) -> bool:
        shop, reference = self.shop, self.reference
        limit, margin = self._most_of_gain * shop.loss(shop.space.baseline, reference).mean, shop.margin_at(reference)
        if not 0 < limit < margin or shop.duel(config, reference, limit / margin, self.duel_blocks):
            return False
        loss = shop.loss(config, reference)
        return loss.mean > limit and loss.interval(ONE_SIDED)[0] > 0

    def _parts(self, config: Config) -> str:
        return listing(self.on(config)) if self.on(config) else "no component"

    def _pins(self, *more: str) -> Config:
        return self.shop.pins(off=[*self.off(self.current), *more])

    def _accept(self, config: Config | None, title: str, text: str) -> bool:
        shop = self.shop
        if config is None or len(self.on(config)) >= len(self.on(self.current)) or not shop.spare:
            return False
        self.measured.append(config)
        if not shop.duel(config, self.reference, 1, self.duel_blocks) or self._gives_up_the_gain(config):
            return False
        loss = shop.loss(config, self.reference)
        size = number(loss.mean, signed=True, digits=3)
        self.say(title, f"{text} The loss against the best design is {size} in {shop.trials.bench.objective.label}.")
        self._trail.append(self.current)
        self.current = config
        if loss.interval()[1] < 0:  # If that is more than the luck of a few blocks, it is now the one to match.
            shop.measure("Comparing designs", [self.reference, config], self.duel_blocks)
            self.reference = config if shop.loss(config, self.reference).interval()[1] < 0 else self.reference
        return True

    def _step_back(self) -> bool:
        """A duel that ended early can miss rare failures, so the design that it led to gets more blocks."""
        if not self._trail or self.current == self.reference:
            return False
        self.shop.measure("Comparing designs", [self.reference, self.current], self.duel_blocks)
        least_loss, _ = self.shop.loss(self.current, self.reference).interval()
        is_unwise = self.shop.may_fail_more(self.current, self.reference) or self._gives_up_the_gain(self.current)
        if is_refuted := is_unwise or least_loss > self.shop.margin_at(self.reference):
            self.current = self._trail.pop()
            self.say("Restore", f"More runs refute the last step, so the design uses {self._parts(self.current)}.")
        return is_refuted

    def _drop_plainly(self) -> bool:
        """One pass, least needed first, with nothing else changed."""
        shop = self.shop
        options = {name: config for name in self.on(self.current) if (config := shop.variant(self.current, off=[name]))}
        shop.measure("Comparing designs", [self.reference, *options.values()], FIRST_DUEL_BLOCKS)
        order = sorted(options, key=lambda name: shop.loss(options[name], self.reference).mean)
        dropped = [self._accept(shop.variant(self.current, off=[n]), "Remove", f"{n} can go.") for n in order]
        return any(dropped)

    def _drop_retuned(self) -> bool:
        """A component may only make up for a setting of the others."""
        for name in (each for each in self.on(self.current) if each not in self.retuned):
            waiting = len(set(self.on(self.current)) - set(self.retuned))
            runs = min(FOR_RETUNING * self.budget / 3, 0.6 * self.shop.spare / waiting)
            # With the other switches held, the few runs go to the numbers; unless the rules tie some to this one.
            others = [each for each in self.on(self.current) if each != name]
            held = self.shop.pins(on=others) if self.shop.variant(self.current, off=[name]) else {}
            config = self.shop.retune(f"Re-tuning without {name}", held | self._pins(name), [self.current], runs, name)
            self.retuned[name] = config or self.current
            if self._accept(config, "Remove", f"{name} can go once the rest is re-tuned."):
                return True
        return False

    def _swap(self) -> bool:
        """One component that was dropped may do the work of two that were kept."""
        shop, current = self.shop, self.current
        if len(self.on(current)) < 2:
            return False
        helpers = [
            name
            for name in self.off(current)
            if (config := shop.variant(current, on=[name]))
            and shop.duel(config, self.reference, 2, 2 * FIRST_DUEL_BLOCKS)
        ]
        # With all of those on at once, few runs show which of the kept ones have a stand-in at all.
        covered = [
            name
            for name in self.on(current)
            if helpers and (config := shop.variant(current, on=helpers, off=[name]))
            if shop.duel(config, self.reference, 2, 2 * FIRST_DUEL_BLOCKS)
        ]
        return any(
            self._accept(shop.variant(current, on=[helper], off=pair), "Swap", f"{helper} replaces {listing(pair)}.")
            for pair in itertools.combinations(covered, 2)
            for helper in helpers
        )
