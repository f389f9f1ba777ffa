"""How do the parameters shape performance, and where is the optimum? (After Ridge and Kudenko, 4.4.)"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from tunewright.phrases import listing
from tunewright.procedures.analysis import narration
from tunewright.procedures.analysis.optimum import check_wishes
from tunewright.procedures.analysis.options import ModelOptions
from tunewright.procedures.analysis.region import Region
from tunewright.procedures.analysis.run_tables import objectives_of
from tunewright.procedures.bench.confirm import confirm_best, confirmation_blocks, possible_blocks
from tunewright.procedures.bench.objective import Margin
from tunewright.procedures.bench.setup import Setup
from tunewright.procedures.bench.trials import Trials
from tunewright.procedures.modelling import validation
from tunewright.procedures.modelling.finalists import best_measured, race
from tunewright.procedures.modelling.narrowing import Narrowing, earlier_screening
from tunewright.procedures.modelling.surface_search import SurfaceSearch
from tunewright.procedures.results.basic import Verdict
from tunewright.procedures.results.experiments import Finalist, Modelled, Step, Validation
from tunewright.procedures.results.plain import plain
from tunewright.runs.questions import Question
from tunewright.space import Config

RACE_BLOCKS = 12
FINALISTS = 7
FOR_CHECKS = 0.25  # Of a budget.


def model(setup: Setup, options: ModelOptions, confirm_runs: int | None, margin: Margin) -> Modelled:
    Region.of(setup.space, options.factors, options.levels)  # Refuse bad names before any run.
    if setup.target.responses:
        goals = {name: each.goal for name, each in setup.target.responses.items()}
        check_wishes(options.desire, goals | {setup.objective().name: setup.objective().goal})
    split = setup.split(hold_out=confirm_runs != 0)
    with setup.bench(split) as bench:
        earlier = None if options.factors else earlier_screening(bench)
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


class _Modelling:
    def __init__(self, trials: Trials, options: ModelOptions, *, validates: bool) -> None:
        self._trials, self._options, self._validates = trials, options, validates
        self._bench, self._setup = trials.bench, trials.bench.setup
        self._search = SurfaceSearch(trials, options, Region.of(self._setup.space))
        self._narrowing = Narrowing(trials, options, self._search)

    def run(self, earlier: Question | None) -> Modelled:
        options, trials, search = self._options, self._trials, self._search
        if not options.factors:
            self._narrowing.screen(earlier)
        search.aim = replace(search.aim, objective=self._bench.objective.name)  # Its first run names it.
        if options.budget:
            usual = FINALISTS * RACE_BLOCKS + self._validates * (validation.NEW_POINTS + 1) * validation.USUAL_BLOCKS
            search.reserve = min(usual, int(FOR_CHECKS * trials.left))
        if options.factors:
            search.fit_in(Region.of(self._setup.space, options.factors, options.levels))
        else:
            self._narrowing.fit_first_regions()
        search.move()
        search.use_up_budget()
        settings, blocks = self._plan_validation()
        finalists = self._race(trials.left - len(settings) * blocks)
        trials.check_any_worked()
        checked = self._validate(settings, blocks)
        if search.forecast and search.optimum:
            trials.explain(*narration.unmet(search.aim.desires, search.forecast.predict(search.optimum)))
        forecast, runs = search.forecast, len(trials.seen) + len(settings) * blocks
        if options.budget and runs < options.budget:
            trials.explain(Step("Budget", f"Only {runs:,} of {options.budget:,} runs were made: no new one is left."))
        return Modelled(
            best=finalists[0].config,
            verdict=None,
            verdicts={},
            baseline=self._setup.space.baseline,
            adequate=search.describes and validation.holds(checked),
            optimum=search.optimum,
            coded_optimum=forecast.coded(search.optimum)[0].tolist() if forecast and search.optimum else None,
            predicted=forecast.predict(search.optimum) if forecast and search.optimum else {},
            optimum_by_property=self._by_property(),
            factors=forecast.region.factors if forecast else (),
            fixed=_held(forecast.region, search.optimum) if forecast and search.optimum else {},
            desires=search.aim.desires,
            runs=runs,
            failed=sum(not each.run.outcome.ok for each in trials.seen.values()) + sum(e.failures for e in checked),
            free_runs=sum(each.run.key not in trials.seen for each in search.screening_runs),
            confirmation_runs=0,
            steps=trials.steps,
            finalists=finalists,
            validation=checked,
            analyses=forecast.analyses if forecast else {},
            correlations=search.analyst.correlations() if search.analyst else [],
            table=forecast.table if forecast else None,
            screening=self._narrowing.first,
            second_screening=self._narrowing.second,
        )

    def _plan_validation(self) -> tuple[dict[str, Config], int]:
        search = self._search
        if not (self._validates and search.forecast and search.optimum):
            return {}, 0
        settings = validation.new_settings(search.forecast, search.optimum, self._setup.seed)
        blocks = min(validation.USUAL_BLOCKS, self._trials.left // 2 // len(settings))
        return (
            (settings, possible_blocks(self._setup, self._bench.split, blocks))
            if blocks > 1 and len(settings) > 1
            else ({}, 0)
        )

    def _race(self, spare: int) -> list[Finalist]:
        trials, search, baseline = self._trials, self._search, self._setup.space.baseline
        favourite = "the model's optimum" if search.forecast else "the screening's optimum"
        rivals = {favourite: search.optimum} if search.optimum else {}
        rivals |= {"the baseline": baseline} | self._narrowing.superseded
        if search.optimum or self._options.budget:
            sources = [(["the screening's best run", "the screening's second best"], search.screening_runs)]
            sources += [(["the first composite's best"], each.observations) for each in search.composites[:-1][:1]]
            sources += [
                (["the composite's best", "the composite's second best"], each.observations)
                for each in search.composites[-1:]
            ]
            for names, made in sources:
                rivals.update(zip(names, best_measured(trials, made, search.aim, len(names)), strict=False))
        configs = list(rivals.values())
        entrants = {name: each for at, (name, each) in enumerate(rivals.items()) if each not in configs[:at]}
        runs = spare if self._options.budget else RACE_BLOCKS * len(entrants) * (len(entrants) > 1)
        trusted = search.describes or not search.composites
        finalists = race(trials, entrants, search.aim, search.next_block, runs, favour_first=trusted)
        if len(finalists) > 1 and finalists[0].means:
            rule = "The first stands unless clearly beaten" if trusted else "With no model to trust, the best mean wins"
            text = f"Fresh runs compared {listing(entrants)}. {rule}. The answer is {finalists[0].name}."
            trials.explain(Step("Last race", text))
        return finalists

    def _validate(self, settings: Mapping[str, Config], blocks: int) -> list[Validation]:
        search = self._search
        if not (settings and search.forecast and search.analyst):
            return []
        fit = search.analyst.fits[search.aim.objective]
        checked = validation.validate(self._bench, self._trials.question.id, search.forecast, fit, settings, blocks)
        text = f"{sum(each.inside for each in checked)} of {len(checked)} new settings, run {self._bench.split.where}, "
        text += "fell within their 95% prediction intervals."
        text += (
            "" if validation.holds(checked) else " A quadratic does not describe the surface well enough to predict."
        )
        self._trials.explain(Step("Validation", text, "confirm"))
        return checked

    def _by_property(self) -> dict[str, Config]:
        search = self._search
        found: dict[str, Config | None] = {}
        if forecast := search.forecast:
            used = {n for name in search.aim.responses for term in forecast.analyses[name].surface.terms for n in term}
            for factor in (each for each in forecast.table.factors if each.name in used - {*forecast.region.names}):
                at = forecast.table.factors.index(factor)
                levels = sorted({row[at] for row in forecast.table.x})
                for level in levels if factor.values else (levels[0], levels[-1]):
                    label = narration.level(factor, level)
                    found[f"{factor.name} = {label}"] = forecast.best(search.aim, forecast.region, {factor.name: level})
        return {label: config for label, config in found.items() if config}


def _held(region: Region, config: Config) -> Config:
    return {name: value for name, value in config.items() if name not in region.names}
