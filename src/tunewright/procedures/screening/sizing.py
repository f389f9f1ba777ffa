"""How many blocks the wanted power takes, and which blocks a budget allows."""

from __future__ import annotations

import math
from bisect import bisect_left

import numpy as np

from tunewright.errors import InputError
from tunewright.procedures.analysis.options import MOST_RUNS, ScreenOptions
from tunewright.procedures.analysis.region import Region
from tunewright.procedures.analysis.run_tables import LEAST_UNITS, usual_unit
from tunewright.procedures.results.experiments import Plan
from tunewright.procedures.screening.layout import Layout
from tunewright.stats.experiment import Experiment, Term
from tunewright.stats.linear import Fit, estimable
from tunewright.stats.power import power_of, power_of_both
from tunewright.stats.selection import SHARES
from tunewright.stats.term_tests import Kind

MOST_FACTORS = 128
LEAST_BLOCKS = 5
POWER_AT_TWICE = 0.975
# A factor that is seldom active, or has many values, may not multiply the cost of the rest by more than this.
MOST_EXTRA_COST = 3.0
OVERLAP = 1.1  # The usual inflation of an interaction's standard error by what is left of its aliases.


class Sizing:
    """The power of a layout, from the standard errors that its first few blocks really give."""

    def __init__(self, layout: Layout, options: ScreenOptions, instances: int) -> None:
        self.layout, self._options, self._instances = layout, options, instances
        self.unit = usual_unit(instances) if options.unit == "auto" else options.unit
        region, blocks = layout.region, [layout[number] for number in range(LEAST_BLOCKS)]
        if not any(blocks):
            raise InputError("the rules forbid every setting that was tried at these levels; give other levels")
        while sum(map(len, blocks)) < 150:
            blocks.append(layout[len(blocks)])
        self.size = sum(map(len, blocks)) / len(blocks)
        x = region.code(region.space.coding.encode([config for block in blocks for config in block]))
        numbers = np.repeat(np.arange(len(blocks)), list(map(len, blocks)))
        sample = Experiment(region.factors, x, numbers)[np.arange(len(x))]
        fit = Fit(sample, np.zeros(len(x)), estimable(sample, sample.main_effects() + sample.squares()))
        self._spent = fit.model.df
        self._errors: dict[Term, float] = {}  # Of each term's size, from one block, in standard deviations.
        for term, at in fit.slices.items():
            rows = fit.unmix[at]
            contrast = rows[0] - rows[1] if len(rows) > 1 else rows[0] * (2 if len(term) == 1 else 1)
            self._errors[term] = float(np.linalg.norm(contrast)) * math.sqrt(len(blocks))
        pairs = [term for term in sample.interactions() if not {term, term[::-1]} & set(region.nested)]
        lengths = [np.linalg.norm(sample.within(sample.columns(term))[:, 0]) for term in pairs[:: len(pairs) // 50 + 1]]
        self._pairs = len(pairs)
        self._pair_error = 2 * OVERLAP * math.sqrt(len(blocks)) / max(float(np.median(lengths) if lengths else 0), 1e-9)

    def plan(self, effect: float, runs: int | None, seconds_a_run: float | None) -> Plan:
        """For the wanted power, or for so many runs."""
        options, sized_by_power = self._options, runs is None and self._options.replicates is None
        if runs is None:
            count = options.replicates or self._blocks_needed(effect)
            runs = sum(len(self.layout[number]) for number in range(count))
        else:
            count, total = 0, 0
            while total < runs and (options.replicates is None or count < options.replicates):
                total, count = total + max(len(self.layout[count]), 1), count + 1
            runs = min(runs, total)
        blocks = runs / self.size
        powers = {name: self.power("main", effect, self.error((name,)), blocks) for name in self.layout.region.names}
        return Plan(
            factors=self.layout.region.factors,
            design=self.layout.description,
            runs_per_block=round(self.size),
            blocks=count,
            instances=min(count, self._instances),
            unit=self.unit if self._units(blocks) >= LEAST_UNITS else "run",
            runs=runs,
            most_runs=2 * runs if sized_by_power and options.fold != "never" else runs,
            effect=effect,
            alpha=options.alpha,
            power=float(np.median(list(powers.values()))),
            powers=powers,
            curvature_power=self.power("square", 2 * effect, self._typical(2), blocks) if self._sizes(2) else math.nan,
            interaction_power=self.power("interaction", 2 * effect, self._pair_error, blocks)
            if self._pairs
            else math.nan,
            seconds=None if seconds_a_run is None else runs * seconds_a_run,
        )

    def error(self, term: Term) -> float:
        return self._errors.get(term, math.inf)

    def power(self, kind: Kind, effect: float, error: float, blocks: float) -> float:
        counts: dict[Kind, int] = {
            "main": len(self._sizes(1)),
            "square": len(self._sizes(2)),
            "interaction": self._pairs,
        }
        alpha = self._options.alpha * SHARES[kind]
        first = (
            alpha / sum(SHARES[each] for each, count in counts.items() if count or each == kind) / (counts[kind] or 1)
        )
        signal, df = effect * math.sqrt(blocks) / error, (self.size - 1) * blocks - self._spent
        df = max(df - self._pairs, df / 2)
        if (units := self._units(blocks)) < LEAST_UNITS:
            return power_of(signal, first, df)
        others = max(len(self.layout.region.factors) - 1, 1) if kind == "interaction" else 1
        return power_of_both(signal, first, df, alpha / others, units - 1)

    def _units(self, blocks: float) -> int:
        return min(round(blocks), self._instances) if self.unit == "instance" else round(blocks)

    def _sizes(self, order: int) -> list[float]:
        return [error for term, error in self._errors.items() if len(term) == order]

    def _typical(self, order: int) -> float:
        return float(np.median(self._sizes(order)))

    def _blocks_needed(self, effect: float) -> int:
        if not (mains := self._sizes(1)):
            return LEAST_BLOCKS
        worst = min(max(mains), math.sqrt(MOST_EXTRA_COST) * min(mains))
        aims: list[tuple[Kind, float, float, float]] = [("main", effect, worst, self._options.power)]
        twice = max(POWER_AT_TWICE, self._options.power) if self._options.power >= 0.8 else self._options.power
        if self._sizes(2):
            aims.append(("square", 2 * effect, min(self._typical(2), 2 * worst), twice))
        if self._pairs:
            aims.append(("interaction", 2 * effect, min(self._pair_error, 1.5 * worst), twice))
        most = int(MOST_RUNS / self.size)
        needed = bisect_left(
            range(most), True, LEAST_BLOCKS, key=lambda n: all(self.power(*aim[:3], n) >= aim[3] for aim in aims)
        )
        if needed >= most:
            raise InputError(f"that power would take over {MOST_RUNS:,} runs; choose a larger effect, or give a budget")
        return needed


def choose_layout(region: Region, options: ScreenOptions, seed: int, instances: int) -> Sizing:
    """With a budget, give up first the resolution within a block, and then the search for curvature."""
    if len(region.factors) > MOST_FACTORS:
        raise InputError(f"a screening takes up to {MOST_FACTORS} factors, not {len(region.factors)}; name some")
    full = Layout(region, options, seed, options.resolution or 4, bends=True)
    if options.budget is None or len(full[0]) * LEAST_BLOCKS <= options.budget:
        return Sizing(full, options, instances)
    lean = Layout(region, options, seed, options.resolution or 3, bends=True)
    flat = [Layout(region, options, seed, options.resolution or each, bends=False) for each in (4, 3)]
    bare = [Layout(region, options, seed, options.resolution or each, bends=False, centred=False) for each in (4, None)]
    # Two blocks of resolution III are each other's mirror image, which makes IV.
    choices = (lean, 2), (flat[0], 1), (bare[0], 1), (flat[1], 1)
    fitting = (each for each, blocks in choices if len(each[0]) * blocks <= options.budget)
    return Sizing(next(fitting, bare[1]), options, instances)
