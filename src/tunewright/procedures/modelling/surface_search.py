"""Fitting quadratics in a region that moves and shrinks until it holds the optimum."""

from __future__ import annotations

import math
from dataclasses import replace

from tunewright.phrases import listing
from tunewright.procedures.analysis import narration
from tunewright.procedures.analysis.analyst import Analyst
from tunewright.procedures.analysis.diagnosis import ALARM
from tunewright.procedures.analysis.optimum import Aim, Forecast
from tunewright.procedures.analysis.options import ModelOptions
from tunewright.procedures.analysis.region import Region
from tunewright.procedures.bench.trials import Observation, Trials
from tunewright.procedures.modelling.boxes import around, half_widths, open_edges, ranges
from tunewright.procedures.modelling.composite import Composite, reusable
from tunewright.procedures.modelling.finalists import best_measured
from tunewright.procedures.results.experiments import Step
from tunewright.space import Config

FIRST_LAP = 10**5  # Of the instances: beyond the seeds of any screening.
WORTH_SHRINKING = 0.05
MOST_SHRINKS = 2
FOR_ONE_COMPOSITE = 0.5  # Of what is left of a budget.


class SurfaceSearch:
    """`forecast` is the last model. Earlier runs serve it if they agree on the parameters that `matter`."""

    def __init__(self, trials: Trials, options: ModelOptions, whole: Region) -> None:
        self._trials, self._options, self.whole = trials, options, whole
        self._bench, self._setup = trials.bench, trials.bench.setup
        self.aim = Aim(self._bench.objective.name, self._bench.objective.goal, {})
        self.screening_runs: list[Observation] = []
        self.matter: set[str] = set()
        self.composites: list[Composite] = []
        self.forecast: Forecast | None = None
        self.analyst: Analyst | None = None
        self.optimum: Config | None = None
        self.next_block = FIRST_LAP * len(self._bench.split.train)
        self.reserve = 0  # The runs kept back for the race and the validation.

    @property
    def spare(self) -> int:
        return self._trials.left - self.reserve

    def move(self) -> None:
        """Follow the last model's advice, for as many further composites as the options allow."""
        trials, shrunk = self._trials, 0
        for moves_left in range(self._options.moves, -1, -1):
            if (
                not (self.forecast and self.analyst and self.optimum)
                or self.forecast.region is not self.composites[-1].region
            ):
                break
            region = self.forecast.region
            edges = open_edges(self.whole, self.forecast, self.analyst, self.aim, self.optimum)
            if self._misfit > WORTH_SHRINKING and shrunk < MOST_SHRINKS:
                shrunk += 1
                centre = best_measured(trials, self.composites[-1].observations, self.aim, 1) or [self.optimum]
                region = around(self.whole, centre[0], half_widths(self.whole, region, 0.5))
                reason = f"A quadratic does not describe this region{' closely' * self.describes}"
                change = "shrinks around the best setting measured"
            elif edges:
                region = around(self.whole, self.optimum, half_widths(self.whole, region))
                reason, change = f"The optimum lies on the edge for {listing(edges)}", "moves to centre on it"
            else:
                break
            affordable = 2 * len(self.composites[-1].settings) <= self.spare
            if moves_left and affordable and all(region.factors != each.region.factors for each in self.composites):
                trials.explain(Step("Region", f"{reason}, so the region {change}: {ranges(region)}.", "moves"))
                self.fit_in(region)
            else:
                trials.explain(Step("Region", f"{reason}, but no further move is made.", "moves, budget"))
                break

    @property
    def _misfit(self) -> float:
        """The largest share that a model clearly misses."""
        lacks = [self.forecast.analyses[name].lack_of_fit for name in self.aim.responses] if self.forecast else []
        return max((lack.share for lack in lacks if lack and lack.misfit.p < ALARM), default=0.0)

    def use_up_budget(self) -> None:
        if self._options.budget and self.composites and self.spare > 0:
            self._trials.explain(
                Step("Budget", f"The {self.spare:,} runs left over add blocks to this design.", "budget")
            )
            self._add_blocks(math.ceil(self.spare / len(self.composites[-1].settings)))
            self._fit()

    def fit_in(self, region: Region) -> None:
        composite, options = Composite(region, self._setup.seed), self._options
        if not (size := len(composite.settings)) or self.spare <= 0:
            return
        blocks = options.replicates or composite.blocks_for(options.screening.size.amount, options.power)
        if options.budget:
            blocks = min(blocks, max(int(FOR_ONE_COMPOSITE * self.spare / size), 2))
        blocks = min(blocks, len(self._bench.split.train)) if self._setup.exact else blocks
        text = f"A face-centred composite, with points between its levels: {size} settings in {blocks} blocks."
        self._trials.explain(Step("Design", text, "effect, power, replicates"))
        self.composites.append(composite)
        self._add_blocks(blocks)
        self._fit()

    def _add_blocks(self, count: int) -> None:
        numbers, self.next_block = range(self.next_block, self.next_block + count), self.next_block + count
        self.composites[-1].run(self._trials, numbers, self.spare)

    def _fit(self) -> None:
        *before, composite = self.composites
        region, options = composite.region, self._options
        earlier = [*self.screening_runs, *(run for each in before for run in each.observations)]
        reused = reusable(region, earlier, self.matter)
        forecast, analyst = composite.fit(self._trials, reused, options.transform, options.order)
        if options.factors and not before:
            self.aim = Aim.of(forecast.table, forecast.analyses, options.desire)
        if not forecast.analyses.keys() >= {self.aim.objective, *self.aim.responses}:
            self._trials.explain(Step("Model", "Too few runs have a value to fit a model in this region."))
            return
        self.forecast, self.analyst = forecast, analyst
        self.optimum = forecast.best(self.aim, region) or self.optimum
        step = narration.model(forecast.analyses[self.aim.objective])
        text = f" The fit includes {len(reused):,} earlier runs that lie in the region." * bool(reused)
        if failed := sum(forecast.table.failed):
            text += f" {failed:,} runs failed, and the optimum keeps away from where failures are expected."
        self._trials.explain(replace(step, text=step.text + text))
        self._bench.runner.progress.best = self.optimum

    @property
    def describes(self) -> bool:
        analyses = self.forecast.analyses if self.forecast else {}
        return bool(analyses) and all(analyses[name].checks["lack of fit"].ok for name in self.aim.responses)
