"""From screenings to the region that is worth modelling."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from tunewright.phrases import assignments, listing
from tunewright.procedures.analysis.optimum import Aim, Forecast
from tunewright.procedures.analysis.options import ModelOptions, ScreenOptions
from tunewright.procedures.analysis.region import Region
from tunewright.procedures.bench.setup import Bench
from tunewright.procedures.bench.trials import Observation, Trials
from tunewright.procedures.modelling.boxes import around, half_widths, narrowed, ranges
from tunewright.procedures.modelling.composite import Composite
from tunewright.procedures.modelling.surface_search import SurfaceSearch
from tunewright.procedures.results.experiments import Screened, Step
from tunewright.procedures.results.plain import restore
from tunewright.procedures.screen import Screening, with_parents
from tunewright.procedures.screening.sizing import choose_layout
from tunewright.runs.questions import Question
from tunewright.space import Config
from tunewright.stats.linear import Fit

MOST_MODELLED = 6
FOR_SCREENING = 0.4  # Of what is left of a budget.
# A second look is worth its runs once the scatter has fallen to this share of the screening's.
QUIETER = 0.7


def earlier_screening(bench: Bench) -> Question | None:
    """The last one of this target that saw only training instances, varied every parameter, and had a fair chance."""
    terms = json.loads(json.dumps(bench.subject | bench.conditions))
    same = [(key, value) for key, value in terms.items() if key not in ("seed", "instances", "facts")]
    train = {each.key for each in bench.split.train}
    for question in bench.questions.all()[::-1]:
        fits = question.verb == "screen" and question.version == bench.runner.version.id and question.searches <= train
        if fits and question.result and all(question.definition.get(key) == value for key, value in same):
            plan, every = question.result["plan"], Region.of(bench.setup.space).names
            if [each["name"] for each in plan["factors"]] == every and (
                plan["power"] >= 0.5 or question.result["important"]
            ):
                return question
    return None


class Narrowing:
    """`first` screens the whole space, and `second` what the model left out. `superseded` holds optima given up."""

    def __init__(self, trials: Trials, options: ModelOptions, search: SurfaceSearch) -> None:
        self._trials, self._options, self._search, self._whole = trials, options, search, search.whole
        self._bench, self._setup = trials.bench, trials.bench.setup
        self.first: Screened | None = None
        self.second: Screened | None = None
        self.superseded: dict[str, Config] = {}

    def screen(self, earlier: Question | None) -> None:
        trials, runner, search = self._trials, self._bench.runner, self._search
        if earlier:
            self.first = restore(Screened, earlier.result)
            by_id = {run.id: run for run in runner.stored.values()}
            for run in (by_id[at] for *_, at in self._bench.questions.asked(earlier.id) if at in by_id):
                search.screening_runs.append(Observation(self._bench.config(run), runner.instances[run.instance], run))
            text = f"The earlier screening serves, with its {len(search.screening_runs):,} runs."
            trials.explain(Step("Screening", text, "factors"))
        else:
            region = Region.of(self._setup.space, None, self._options.levels)
            self.first = self._run_screening(region, self._options.screening, pilot=True)

    def fit_first_regions(self) -> None:
        if self.first and (region := self._narrow(self.first, {})):
            self._search.fit_in(region)
            self._look_again(self.first)

    def _run_screening(self, region: Region, options: ScreenOptions, *, pilot: bool) -> Screened:
        trials, seed, instances = self._trials, self._setup.seed, len(self._bench.split.train)
        if self._options.budget:
            plan = choose_layout(region, options, seed, instances).plan(options.size.amount, None, None)
            if plan.most_runs > (share := max(int(FOR_SCREENING * self._search.spare), 1)):
                options = replace(options, budget=min(share, plan.runs))
        before, steps = len(trials.seen), len(trials.steps)
        screened = Screening(trials, choose_layout(region, options, seed, instances), options, pilot=pilot).run()
        self._search.screening_runs += list(trials.seen.values())[before:]
        del trials.steps[steps:]  # The screening keeps its own.
        return screened

    def _narrow(self, screening: Screened, kept: Mapping[str, float]) -> Region | None:
        """From the screening's own model: the best levels, and a box around them for the numbers that matter most.

        `kept` holds the half-widths of factors that are modelled already.
        """
        search, trials = self._search, self._trials
        for analysis in [*screening.analyses.values(), *filter(None, [screening.failures])]:
            search.matter |= {*analysis.important, *analysis.undecided, *screening.untested}
        if not screening.table or next(iter(screening.table.responses)) not in screening.analyses:
            return None
        screened = Region(self._setup.space, screening.plan.factors, self._whole.fixed | screening.fixed)
        forecast = Forecast(screened, screening.table, screening.analyses, screening.failures)
        if not kept:
            search.aim = Aim.of(screening.table, screening.analyses, self._options.desire)
        names = self._worth_modelling(screening, screened, must_choose=not kept and bool(self._options.budget))
        if not names:
            text = (
                "No other parameter matters here." if kept else "No parameter clearly matters, so nothing is modelled."
            )
            trials.explain(Step("Region", text, "factors"))
            return None
        varied = tuple(factor for factor in screened.factors if factor.name in names)
        start = (
            forecast.best(search.aim, replace(screened, factors=varied)) or search.optimum or self._setup.space.baseline
        )
        numeric = {each.name for each in varied if each.ordered and screened.count(each) > 2}
        new = [name for name in names if name in numeric][: MOST_MODELLED - min(len(kept), MOST_MODELLED // 2)]
        chosen = [name for name in [*new, *kept] if name in start][:MOST_MODELLED]
        widths = narrowed(self._whole, forecast, search.aim, new) | dict(kept)
        given = {each.name: each for each in Region.of(self._setup.space, None, self._options.levels).factors}
        for count in range(len(chosen), 0, -1):
            region = around(self._whole, start, {name: widths[name] for name in chosen[:count]})
            factors = (
                given[f.name] if f.name in self._options.levels and f.name not in kept else f for f in region.factors
            )
            region = replace(region, factors=tuple(factors))
            if 2 * len(Composite(region, self._setup.seed).settings) <= search.spare:
                break
        else:
            reason = (
                "The budget is too small for a composite" if chosen else "No number matters, so no surface is fitted"
            )
            trials.explain(Step("Region", f"{reason}. The screening points to {assignments(start)}.", "factors"))
            search.optimum = search.optimum or start
            self.superseded = {"the second screening's optimum": start} if kept else {}
            return None
        text = f"Around the screening's optimum, with {ranges(region)}."
        if held := {name: start[name] for name in names if name in start and name not in region.names}:
            text += f" Held at their best screened levels: {assignments(held)}."
        text += " The other parameters stay as they were." * (
            len({*names, *region.names}) < len(self._setup.space.names)
        )
        trials.explain(Step("Region", text, "factors, levels"))
        self.superseded = {"the first model's optimum": search.optimum} if search.optimum else {}
        search.optimum = start
        return region

    def _worth_modelling(self, screening: Screened, screened: Region, *, must_choose: bool) -> list[str]:
        """Strongest first. A budget is there to be spent, so without a clear effect the likeliest factors get it."""
        aim = self._search.aim
        ranks = [screening.analyses[name].important for name in aim.responses] + [screening.important]
        names = sorted({name for each in ranks for name in each}, key=lambda name: _rank(ranks, name))
        if not (names := names + screening.undecided) and must_choose:
            effects = sorted(screening.analyses[aim.objective].effects, key=lambda each: -abs(each.t))
            names = [name for each in effects[:3] for name in each.term]
        return with_parents(screened, names)

    def _look_again(self, first: Screened) -> None:
        """Large effects far from the optimum scatter the runs, and hide factors that matter near it."""
        search, before = self._search, first.analyses[self._search.aim.objective]
        if not (self._options.second_look and search.forecast and search.analyst and search.optimum):
            return
        region, fit = search.forecast.region, search.analyst.fits[search.aim.objective]
        values = search.forecast.analyses[search.aim.objective].surface.transform.undo(fit.y)
        scatter = Fit(fit.experiment, before.surface.transform(values), fit.terms).sigma / before.sigma
        rest = tuple(f for f in first.plan.factors if f.name in search.optimum and f.name not in region.names)
        is_quieter = scatter < QUIETER and before.sigma > 1e-6 * np.ptp(before.residuals.observed)
        is_tangled = sum(each.finding == "real" and len(set(each.term)) > 1 for each in before.effects) > 1
        if not (is_quieter or is_tangled) or not rest or FOR_SCREENING * search.spare < 8 * (len(rest) + 2):
            return
        text = "With several interactions, a factor may matter near this optimum though not on average."
        if is_quieter:
            text = f"Near this optimum the runs scatter only {scatter:.0%} as much, so smaller effects can show."
        text += f" The rest are screened again here: {listing(each.name for each in rest)}."
        self._trials.explain(Step("Second look", text, "second_look"))
        options = replace(self._options.screening, effect=2 * self._options.screening.size.amount, levels={})
        nearby = Region(self._setup.space, rest, self._whole.fixed | search.optimum)
        self.second = self._run_screening(nearby, options, pilot=False)
        if wider := self._narrow(self.second, half_widths(self._whole, region)):
            search.fit_in(wider)


def _rank(rankings: Sequence[list[str]], name: str) -> tuple[int, str]:
    return min(each.index(name) for each in rankings if name in each), name
