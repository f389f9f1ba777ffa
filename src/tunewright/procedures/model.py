"""How do the parameters shape performance, and where is the optimum? (After Ridge and Kudenko, 4.4.)"""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from tunewright.phrases import assignments, listing
from tunewright.procedures import narration, validation
from tunewright.procedures.boxes import around, half_widths, narrowed, ranges
from tunewright.procedures.composite import Composite
from tunewright.procedures.confirm import confirm_best, confirmation_blocks, possible_blocks
from tunewright.procedures.finalists import best_measured, race
from tunewright.procedures.findings import Finalist, Modelled, Screened, Step, Validation
from tunewright.procedures.objective import Margin
from tunewright.procedures.optimum import Aim, Forecast, check_wishes
from tunewright.procedures.options import ModelOptions, ScreenOptions
from tunewright.procedures.plain import plain, restore
from tunewright.procedures.region import Region
from tunewright.procedures.results import Verdict
from tunewright.procedures.run_tables import objectives_of
from tunewright.procedures.screen import Screening, with_parents
from tunewright.procedures.screening_plan import choose_layout
from tunewright.procedures.setup import Bench, Setup
from tunewright.procedures.surface_search import SurfaceSearch
from tunewright.procedures.trials import Observation, Trials
from tunewright.runs.questions import Question
from tunewright.space import Config
from tunewright.stats.linear import Fit

MOST_MODELLED = 6
RACE_BLOCKS = 12
FINALISTS = 7
# Shares of a budget.
FOR_SCREENING, FOR_CHECKS = 0.4, 0.25
# A second look is worth its runs once the scatter has fallen to this share of the screening's.
QUIETER = 0.7


def model(setup: Setup, options: ModelOptions, confirm_runs: int | None, margin: Margin) -> Modelled:
    Region.of(setup.space, options.factors, options.levels)  # Refuse bad names before any run.
    if setup.target.responses:
        goals = {name: each.goal for name, each in setup.target.responses.items()}
        check_wishes(options.desire, goals | {setup.objective().name: setup.objective().goal})
    split = setup.split(hold_out=confirm_runs != 0)
    with setup.bench(split) as bench:
        earlier = None if options.factors else _earlier_screening(bench)
        terms = {"options": plain(options), "screening": earlier and earlier.id, "validates": confirm_runs != 0}
        trials = Trials(bench, bench.ask("model", bench.conditions | terms), options.budget)
        question = trials.question.id
        blocks = confirmation_blocks(setup, split, confirm_runs, 0)
        if blocks:
            setup.display.announce(f"After the modelling come {2 * blocks:,} runs to confirm {split.where}.")
        bench.questions.answer(question, None)
        modelled = _Modelling(trials, options, validates=confirm_runs != 0).run(earlier)
        bench.questions.set_incumbent(question, 0, modelled.best)
        if confirm_runs != 0:
            verdicts, runs = dict[str, Verdict](), 0
            for name, objective in objectives_of(trials.bench, trials.seen.values()).items():
                # A margin in the objective's units means nothing for another response.
                own = margin if margin.is_percentage or not verdicts else Margin.parse("1%")
                verdicts[name], runs = confirm_best(
                    replace(bench, objective=objective), question, modelled.best, blocks, own
                )
            modelled = replace(
                modelled, verdict=next(iter(verdicts.values())), verdicts=verdicts, confirmation_runs=runs
            )
        bench.questions.answer(question, plain(modelled))
        return modelled


def _earlier_screening(bench: Bench) -> Question | None:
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


class _Modelling:
    def __init__(self, trials: Trials, options: ModelOptions, *, validates: bool) -> None:
        self._trials, self._options, self._validates = trials, options, validates
        self._bench, self._setup = trials.bench, trials.bench.setup
        self._whole = Region.of(self._setup.space)
        self._search = SurfaceSearch(trials, options, self._whole)
        self._screening: Screened | None = None
        self._second: Screened | None = None
        self._superseded: dict[str, Config] = {}

    def run(self, earlier: Question | None) -> Modelled:
        options, trials = self._options, self._trials
        if not options.factors:
            self._screen(earlier)
        self._search.aim = replace(self._search.aim, objective=self._bench.objective.name)  # Its first run names it.
        if options.budget:
            usual = FINALISTS * RACE_BLOCKS + self._validates * (validation.NEW_POINTS + 1) * validation.USUAL_BLOCKS
            self._search.reserve = min(usual, int(FOR_CHECKS * trials.left))
        if options.factors:
            self._search.fit_in(Region.of(self._setup.space, options.factors, options.levels))
        elif self._screening and (region := self._narrow(self._screening, {})):
            self._search.fit_in(region)
            self._look_again(self._screening)
        self._search.move()
        self._search.use_up_budget()
        settings, blocks = self._plan_validation()
        finalists = self._race(trials.left - len(settings) * blocks)
        trials.check_any_worked()
        checked = self._validate(settings, blocks)
        if self._search.forecast and self._search.optimum:
            trials.explain(
                *narration.unmet(self._search.aim.desires, self._search.forecast.predict(self._search.optimum))
            )
        forecast, runs = self._search.forecast, len(trials.seen) + len(settings) * blocks
        if options.budget and runs < options.budget:
            trials.explain(Step("Budget", f"Only {runs:,} of {options.budget:,} runs were made: no new one is left."))
        return Modelled(
            best=finalists[0].config,
            verdict=None,
            verdicts={},
            baseline=self._setup.space.baseline,
            adequate=self._search.describes and validation.holds(checked),
            optimum=self._search.optimum,
            coded_optimum=forecast.coded(self._search.optimum)[0].tolist()
            if forecast and self._search.optimum
            else None,
            predicted=forecast.predict(self._search.optimum) if forecast and self._search.optimum else {},
            optimum_by_property=self._by_property(),
            factors=forecast.region.factors if forecast else (),
            fixed=_held(forecast.region, self._search.optimum) if forecast and self._search.optimum else {},
            desires=self._search.aim.desires,
            runs=runs,
            failed=sum(not each.run.outcome.ok for each in trials.seen.values()) + sum(e.failures for e in checked),
            free_runs=sum(each.run.key not in trials.seen for each in self._search.screening_runs),
            confirmation_runs=0,
            steps=trials.steps,
            finalists=finalists,
            validation=checked,
            analyses=forecast.analyses if forecast else {},
            correlations=self._search.analyst.correlations() if self._search.analyst else [],
            table=forecast.table if forecast else None,
            screening=self._screening,
            second_screening=self._second,
        )

    def _screen(self, earlier: Question | None) -> None:
        trials, runner, search = self._trials, self._bench.runner, self._search
        if earlier:
            self._screening = restore(Screened, earlier.result)
            by_id = {run.id: run for run in runner.stored.values()}
            for run in (by_id[at] for *_, at in self._bench.questions.asked(earlier.id) if at in by_id):
                search.screening_runs.append(Observation(self._bench.config(run), runner.instances[run.instance], run))
            text = f"The earlier screening serves, with its {len(search.screening_runs):,} runs."
            trials.explain(Step("Screening", text, "factors"))
        else:
            region = Region.of(self._setup.space, None, self._options.levels)
            self._screening = self._run_screening(region, self._options.screening, pilot=True)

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
        if not (
            names := self._worth_modelling(screening, screened, must_choose=not kept and bool(self._options.budget))
        ):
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
            self._superseded = {"the second screening's optimum": start} if kept else {}
            return None
        text = f"Around the screening's optimum, with {ranges(region)}."
        if held := {name: start[name] for name in names if name in start and name not in region.names}:
            text += f" Held at their best screened levels: {assignments(held)}."
        text += " The other parameters stay as they were." * (
            len({*names, *region.names}) < len(self._setup.space.names)
        )
        trials.explain(Step("Region", text, "factors, levels"))
        self._superseded = {"the first model's optimum": search.optimum} if search.optimum else {}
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
        self._second = self._run_screening(nearby, options, pilot=False)
        if wider := self._narrow(self._second, half_widths(self._whole, region)):
            search.fit_in(wider)

    def _plan_validation(self) -> tuple[dict[str, Config], int]:
        if not (self._validates and self._search.forecast and self._search.optimum):
            return {}, 0
        settings = validation.new_settings(self._search.forecast, self._search.optimum, self._setup.seed)
        blocks = min(validation.USUAL_BLOCKS, self._trials.left // 2 // len(settings))
        return (
            (settings, possible_blocks(self._setup, self._bench.split, blocks))
            if blocks > 1 and len(settings) > 1
            else ({}, 0)
        )

    def _race(self, spare: int) -> list[Finalist]:
        trials, baseline = self._trials, self._setup.space.baseline
        rivals = {
            "the model's optimum" if self._search.forecast else "the screening's optimum": self._search.optimum
            or baseline
        }
        rivals = {name: each for name, each in rivals.items() if self._search.optimum} | {"the baseline": baseline}
        rivals |= self._superseded
        if self._search.optimum or self._options.budget:
            sources = [(["the screening's best run", "the screening's second best"], self._search.screening_runs)]
            sources += [
                (["the first composite's best"], each.observations) for each in self._search.composites[:-1][:1]
            ]
            sources += [
                (["the composite's best", "the composite's second best"], each.observations)
                for each in self._search.composites[-1:]
            ]
            for names, made in sources:
                rivals.update(zip(names, best_measured(trials, made, self._search.aim, len(names)), strict=False))
        configs = list(rivals.values())
        entrants = {name: each for at, (name, each) in enumerate(rivals.items()) if each not in configs[:at]}
        runs = spare if self._options.budget else RACE_BLOCKS * len(entrants) * (len(entrants) > 1)
        trusted = self._search.describes or not self._search.composites
        finalists = race(trials, entrants, self._search.aim, self._search.next_block, runs, favour_first=trusted)
        if len(finalists) > 1 and finalists[0].means:
            rule = "The first stands unless clearly beaten" if trusted else "With no model to trust, the best mean wins"
            text = f"Fresh runs compared {listing(entrants)}. {rule}. The answer is {finalists[0].name}."
            trials.explain(Step("Last race", text))
        return finalists

    def _validate(self, settings: Mapping[str, Config], blocks: int) -> list[Validation]:
        if not (settings and self._search.forecast and self._search.analyst):
            return []
        fit = self._search.analyst.fits[self._search.aim.objective]
        checked = validation.validate(
            self._bench, self._trials.question.id, self._search.forecast, fit, settings, blocks
        )
        text = f"{sum(each.inside for each in checked)} of {len(checked)} new settings, run {self._bench.split.where}, "
        text += "fell within their 95% prediction intervals."
        text += (
            "" if validation.holds(checked) else " A quadratic does not describe the surface well enough to predict."
        )
        self._trials.explain(Step("Validation", text, "confirm"))
        return checked

    def _by_property(self) -> dict[str, Config]:
        found: dict[str, Config | None] = {}
        if forecast := self._search.forecast:
            used = {
                n for name in self._search.aim.responses for term in forecast.analyses[name].surface.terms for n in term
            }
            for factor in (each for each in forecast.table.factors if each.name in used - {*forecast.region.names}):
                at = forecast.table.factors.index(factor)
                levels = sorted({row[at] for row in forecast.table.x})
                for level in levels if factor.values else (levels[0], levels[-1]):
                    label = narration.level(factor, level)
                    found[f"{factor.name} = {label}"] = forecast.best(
                        self._search.aim, forecast.region, {factor.name: level}
                    )
        return {label: config for label, config in found.items() if config}


def _rank(rankings: Sequence[list[str]], name: str) -> tuple[int, str]:
    return min(each.index(name) for each in rankings if name in each), name


def _held(region: Region, config: Config) -> Config:
    return {name: value for name, value in config.items() if name not in region.names}
