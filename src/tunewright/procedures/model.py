"""How do the parameters shape performance, and where is the optimum? (After Ridge and Kudenko, 4.4.)"""

from __future__ import annotations

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from tunewright.errors import InputError, suggest, whole
from tunewright.procedures import narration, surface_search, validation
from tunewright.procedures.analysis import Analyst
from tunewright.procedures.confirm import confirm_best, possible_blocks, usual_blocks
from tunewright.procedures.finalists import best_measured, race
from tunewright.procedures.findings import Finalist, Modelled, Screened, Step, Validation
from tunewright.procedures.narration import listing
from tunewright.procedures.objective import Margin
from tunewright.procedures.optimum import Aim, Forecast, Wishes, check_wishes
from tunewright.procedures.plain import plain, restore
from tunewright.procedures.region import Region
from tunewright.procedures.results import Verdict
from tunewright.procedures.screen import Screening, size_up, terms_of, with_parents
from tunewright.procedures.screening_plan import MOST_RUNS, ScreenOptions
from tunewright.procedures.setup import Bench, Setup
from tunewright.procedures.surface_search import Composite, around, half_widths, ranges
from tunewright.procedures.trials import Observation, Trials
from tunewright.runs.command import assignments
from tunewright.runs.questions import Question
from tunewright.space import Config

ORDERS = ("auto", "linear", "interaction", "quadratic")
MOST_MODELLED = 6
RACE_BLOCKS = 12
FINALISTS = 6
FIRST_BLOCK = 10**5  # In laps of the instances: beyond the seeds of any screening.
# Shares of a budget.
FOR_SCREENING, FOR_CHECKS, FOR_ONE_COMPOSITE = 0.4, 0.25, 0.5


@dataclass(frozen=True, kw_only=True)
class ModelOptions:
    """As `Study.model` describes them."""

    budget: int | None = None
    effect: float = 0.5
    power: float = 0.8
    factors: Sequence[str] | None = None
    levels: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    desire: Wishes = field(default_factory=dict)
    replicates: int | None = None
    moves: int = 3
    order: str = "auto"
    transform: str = "auto"

    def __post_init__(self) -> None:
        if self.order not in ORDERS:
            raise InputError(f"order = {self.order!r}; {suggest(self.order, ORDERS)}")
        if self.screening.size.is_percentage:
            raise InputError("model takes effect in standard deviations; screen first to give it as a percentage")
        object.__setattr__(self, "effect", self.screening.size.amount)
        object.__setattr__(self, "moves", whole("moves", self.moves, 0, 100))
        for name in ("budget", "replicates"):
            if getattr(self, name) is not None:
                object.__setattr__(self, name, whole(name, getattr(self, name), 1, MOST_RUNS))

    @property
    def screening(self) -> ScreenOptions:
        return ScreenOptions(effect=self.effect, power=self.power, transform=self.transform, levels=self.levels)


def model(setup: Setup, options: ModelOptions, confirm_runs: int | None, margin: Margin) -> Modelled:
    Region.of(setup.space, options.factors, options.levels)  # Refuse bad names before any run.
    if setup.target.responses:
        check_wishes(options.desire, list(setup.target.responses))
    split = setup.split(hold_out=confirm_runs != 0)
    with setup.bench(split) as bench:
        earlier = None if options.factors else _earlier_screening(bench)
        terms = {"options": plain(options), "screening": earlier and earlier.id, "validates": confirm_runs != 0}
        trials = Trials(bench, bench.ask("model", terms_of(bench) | terms), options.budget)
        question = trials.question.id
        blocks = possible_blocks(bench, usual_blocks(split, 0) if confirm_runs is None else confirm_runs // 2)
        if blocks:
            setup.display.announce(f"After the modelling come {2 * blocks:,} runs to confirm {split.where}.")
        bench.questions.answer(question, None)
        modelled = _Modelling(trials, options, validates=confirm_runs != 0).run(earlier)
        bench.questions.set_incumbent(question, 0, modelled.best)
        if confirm_runs != 0:
            verdicts, runs = dict[str, Verdict](), 0
            for name, objective in trials.objectives(trials.seen.values()).items():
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
    """The last one of this target and space that saw only training instances."""
    terms = json.loads(json.dumps(bench.subject | terms_of(bench)))
    same = [(key, value) for key, value in terms.items() if key not in ("seed", "instances", "facts")]
    train = {each.key for each in bench.split.train}
    for question in bench.questions.all()[::-1]:
        fits = question.verb == "screen" and question.version == bench.runner.version.id and question.searches <= train
        if fits and question.result and all(question.definition.get(key) == value for key, value in same):
            return question
    return None


class _Modelling:
    def __init__(self, trials: Trials, options: ModelOptions, *, validates: bool) -> None:
        self._trials, self._options, self._validates = trials, options, validates
        self._bench, self._setup = trials.bench, trials.bench.setup
        self._whole = Region.of(self._setup.space)
        self._next_block = FIRST_BLOCK * len(self._bench.split.train)
        self._screening: Screened | None = None
        self._screening_runs: list[Observation] = []
        self._matter: set[str] = set()
        self._composites: list[Composite] = []
        self._forecast: Forecast | None = None
        self._analyst: Analyst | None = None
        self._optimum: Config | None = None
        self._aim = Aim(self._bench.objective.name, self._bench.objective.goal, {})
        self._reserve = 0

    def run(self, earlier: Question | None) -> Modelled:
        options, trials = self._options, self._trials
        if not options.factors:
            self._screen(earlier)
        if options.budget:
            usual = FINALISTS * RACE_BLOCKS + self._validates * (validation.NEW_POINTS + 1) * validation.USUAL_BLOCKS
            self._reserve = min(usual, int(FOR_CHECKS * trials.left))
        region = Region.of(self._setup.space, options.factors, options.levels) if options.factors else self._narrow()
        if region:
            self._search(region)
        settings, blocks = self._plan_validation()
        finalists = self._race(trials.left - len(settings) * blocks)
        trials.check_any_worked()
        checked = self._validate(settings, blocks)
        forecast, runs = self._forecast, len(trials.seen) + len(settings) * blocks
        if options.budget and runs < options.budget:
            trials.explain(Step("Budget", f"Only {runs:,} of {options.budget:,} runs were made: no new one is left."))
        return Modelled(
            best=finalists[0].config,
            verdict=None,
            verdicts={},
            baseline=self._setup.space.baseline,
            adequate=self._describes() and validation.holds(checked),
            optimum=self._optimum,
            coded_optimum=forecast.coded(self._optimum)[0].tolist() if forecast and self._optimum else None,
            predicted=forecast.predict(self._optimum) if forecast and self._optimum else {},
            optimum_by_property=self._by_property(),
            factors=forecast.region.factors if forecast else (),
            fixed=_held(forecast.region, self._optimum) if forecast and self._optimum else {},
            desires=self._aim.desires,
            runs=runs,
            failed=sum(not each.run.outcome.ok for each in trials.seen.values()) + sum(e.failures for e in checked),
            free_runs=sum(each.run.key not in trials.seen for each in self._screening_runs),
            confirmation_runs=0,
            steps=trials.steps,
            finalists=finalists,
            validation=checked,
            analyses=forecast.analyses if forecast else {},
            correlations=self._analyst.correlations() if self._analyst else [],
            table=forecast.table if forecast else None,
            screening=self._screening,
        )

    def _screen(self, earlier: Question | None) -> None:
        trials, runner, instances = self._trials, self._bench.runner, len(self._bench.split.train)
        if earlier:
            self._screening = restore(Screened, earlier.result)
            by_id = {run.id: run for run in runner.stored.values()}
            runs = [by_id[at] for *_, at in self._bench.questions.asked(earlier.id) if at in by_id]
            self._screening_runs = [
                Observation(self._setup.space.validate(json.loads(run.key[0])), runner.instances[run.key[1]], run)
                for run in runs
            ]
            trials.explain(Step("Screening", f"The earlier screening serves, with its {len(runs):,} runs.", "factors"))
        else:
            options = self._options.screening
            if budget := self._options.budget:
                share = max(int(FOR_SCREENING * budget), 1)
                if (
                    plan := size_up(self._setup, options, instances).plan(options.size.amount, None, None)
                ).most_runs > share:
                    options = replace(options, budget=min(share, plan.runs))
            self._screening = Screening(trials, size_up(self._setup, options, instances), options).run()
            self._screening_runs, trials.steps = list(trials.seen.values()), []
        found = [*self._screening.analyses.values(), *filter(None, [self._screening.failures])]
        self._matter = {name for each in found for name in each.important + each.undecided} | {
            *self._screening.untested
        }

    def _narrow(self) -> Region | None:
        """From the screening's own model: the best levels, and a box around them for the numbers that matter most."""
        screening, trials, space = self._screening, self._trials, self._setup.space
        if not screening or not screening.table or next(iter(screening.table.responses)) not in screening.analyses:
            return None
        screened = replace(self._whole, factors=screening.plan.factors)
        forecast = Forecast(screened, screening.table, screening.analyses, screening.failures)
        self._aim = Aim.of(screening.table, screening.analyses, self._options.desire)
        ranks = [screening.analyses[name].important for name in self._aim.responses] + [screening.important]
        names = with_parents(screened, sorted({n for each in ranks for n in each}, key=lambda n: _rank(ranks, n)))
        names = with_parents(screened, names + screening.undecided)
        if not names and self._options.budget:  # The budget is to be spent, so the likeliest factors get it.
            effects = sorted(screening.analyses[self._aim.objective].effects, key=lambda each: -abs(each.t))
            names = with_parents(screened, [name for each in effects[:3] for name in each.term])
        if not names:
            trials.explain(Step("Region", "No parameter clearly matters, so there is no surface to model.", "factors"))
            return None
        varied = tuple(factor for factor in screened.factors if factor.name in names)
        start = self._optimum = forecast.best(self._aim, replace(screened, factors=varied)) or space.baseline
        numeric = {each.name for each in varied if each.ordered and screened.count(each) > 2 and each.name in start}
        chosen = [name for name in names if name in numeric]
        for count in range(min(len(chosen), MOST_MODELLED), 0, -1):
            region = surface_search.narrowed(self._whole, forecast, self._aim, start, chosen[:count])
            given = {each.name: each for each in Region.of(space, None, self._options.levels).factors}
            factors = (given[each.name] if each.name in self._options.levels else each for each in region.factors)
            region = replace(region, factors=tuple(factors))
            if 2 * len(Composite(region, self._setup.seed).settings) <= trials.left - self._reserve:
                break
        else:
            reason = (
                "The budget is too small for a composite" if chosen else "No number matters, so no surface is fitted"
            )
            trials.explain(Step("Region", f"{reason}. The screening points to {assignments(start)}.", "factors"))
            return None
        text = f"Around the screening's optimum, with {ranges(region)}."
        if held := {name: start[name] for name in names if name in start and name not in region.names}:
            text += f" Held at their best screened levels: {assignments(held)}."
        if len(names) < len(space.names):
            text += " The other parameters keep their baseline values."
        trials.explain(Step("Region", text, "factors, levels"))
        return region

    def _search(self, region: Region) -> None:
        trials, seen = self._trials, set()
        for moves_left in range(self._options.moves, -1, -1):
            if region.factors in seen or not self._run_composite(region):
                break
            seen.add(region.factors)
            if not (self._forecast and self._analyst and self._optimum):
                break
            edges = surface_search.open_edges(self._whole, self._forecast, self._analyst, self._aim, self._optimum)
            if not self._describes():
                centre = best_measured(trials, self._composites[-1].observations, self._aim, 1) or [self._optimum]
                region = around(self._whole, centre[0], half_widths(self._whole, region, 0.5))
                reason, change = "A quadratic does not describe this region", "shrinks around the best setting measured"
            elif edges:
                region = around(self._whole, self._optimum, half_widths(self._whole, region))
                reason, change = f"The optimum lies on the edge for {listing(edges)}", "moves to centre on it"
            else:
                break
            affordable = 2 * len(self._composites[-1].settings) <= trials.left - self._reserve
            if moves_left and affordable and region.factors not in seen:
                trials.explain(Step("Region", f"{reason}, so the region {change}: {ranges(region)}.", "moves"))
            else:
                trials.explain(Step("Region", f"{reason}, but no further move is made.", "moves, budget"))
                break
        if self._options.budget and self._composites and (spare := trials.left - self._reserve) > 0:
            self._add_blocks(math.ceil(spare / len(self._composites[-1].settings)))
            self._fit()

    def _run_composite(self, region: Region) -> bool:
        composite, options = Composite(region, self._setup.seed), self._options
        if not (size := len(composite.settings)) or (spare := self._trials.left - self._reserve) <= 0:
            return False
        blocks = options.replicates or composite.blocks_for(options.effect, options.power)
        if options.budget:
            blocks = min(blocks, max(int(FOR_ONE_COMPOSITE * spare / size), 2))
        blocks = min(blocks, len(self._bench.split.train)) if self._setup.exact else blocks
        text = f"A face-centred composite, with points between its levels: {size} settings in {blocks} blocks."
        self._trials.explain(Step("Design", text, "effect, power, replicates"))
        self._composites.append(composite)
        self._add_blocks(blocks)
        self._fit()
        return True

    def _add_blocks(self, count: int) -> None:
        numbers, self._next_block = range(self._next_block, self._next_block + count), self._next_block + count
        self._composites[-1].run(self._trials, numbers, self._trials.left - self._reserve)

    def _fit(self) -> None:
        *before, composite = self._composites
        region, options = composite.region, self._options
        earlier = [*self._screening_runs, *(run for each in before for run in each.observations)]
        reused = surface_search.reusable(region, earlier, self._matter)
        forecast, analyst = composite.fit(self._trials, reused, options.transform, options.order)
        if not self._screening and not before:
            self._aim = Aim.of(forecast.table, forecast.analyses, options.desire)
        if not forecast.analyses.keys() >= {self._aim.objective, *self._aim.responses}:
            self._trials.explain(Step("Model", "Too few runs have a value to fit a model in this region."))
            return
        self._forecast, self._analyst = forecast, analyst
        self._optimum = forecast.best(self._aim, region) or self._optimum
        step = narration.model(forecast.analyses[self._aim.objective])
        text = f" The fit includes {len(reused):,} earlier runs that lie in the region." * bool(reused)
        if failed := sum(forecast.table.failed):
            text += f" {failed:,} runs failed, and the optimum keeps away from where failures are expected."
        self._trials.explain(replace(step, text=step.text + text))
        self._bench.runner.progress.best = self._optimum

    def _describes(self) -> bool:
        analyses = self._forecast.analyses if self._forecast else {}
        return bool(analyses) and all(analyses[name].checks["lack of fit"].ok for name in self._aim.responses)

    def _plan_validation(self) -> tuple[dict[str, Config], int]:
        if not (self._validates and self._forecast and self._optimum):
            return {}, 0
        settings = validation.new_settings(self._forecast, self._optimum, self._setup.seed)
        blocks = min(validation.USUAL_BLOCKS, self._trials.left // 2 // len(settings))
        return (settings, possible_blocks(self._bench, blocks)) if blocks > 1 and len(settings) > 1 else ({}, 0)

    def _race(self, spare: int) -> list[Finalist]:
        trials, baseline = self._trials, self._setup.space.baseline
        rivals = {"the model's optimum" if self._forecast else "the screening's optimum": self._optimum or baseline}
        rivals = {name: each for name, each in rivals.items() if self._optimum} | {"the baseline": baseline}
        if self._optimum or self._options.budget:
            sources = [(["the screening's best run", "the screening's second best"], self._screening_runs)]
            sources += [(["the first composite's best"], each.observations) for each in self._composites[:-1][:1]]
            sources += [
                (["the composite's best", "the composite's second best"], each.observations)
                for each in self._composites[-1:]
            ]
            for names, made in sources:
                rivals.update(zip(names, best_measured(trials, made, self._aim, len(names)), strict=False))
        configs = list(rivals.values())
        entrants = {name: each for at, (name, each) in enumerate(rivals.items()) if each not in configs[:at]}
        runs = spare if self._options.budget else RACE_BLOCKS * len(entrants) * (len(entrants) > 1)
        trusted = self._describes() or not self._composites
        finalists = race(trials, entrants, self._aim, self._next_block, runs, favour_first=trusted)
        if len(finalists) > 1 and finalists[0].means:
            rule = "The first stands unless clearly beaten" if trusted else "With no model to trust, the best mean wins"
            text = f"Fresh runs compared {listing(entrants)}. {rule}. The answer is {finalists[0].name}."
            trials.explain(Step("Last race", text))
        return finalists

    def _validate(self, settings: Mapping[str, Config], blocks: int) -> list[Validation]:
        if not (settings and self._forecast and self._analyst):
            return []
        fit = self._analyst.fits[self._aim.objective]
        checked = validation.validate(self._bench, self._trials.question.id, self._forecast, fit, settings, blocks)
        text = f"{sum(each.inside for each in checked)} of {len(checked)} new settings, run {self._bench.split.where}, "
        text += "fell within their 95% prediction intervals."
        text += (
            "" if validation.holds(checked) else " A quadratic does not describe the surface well enough to predict."
        )
        self._trials.explain(Step("Validation", text, "confirm"))
        return checked

    def _by_property(self) -> dict[str, Config]:
        found: dict[str, Config | None] = {}
        if forecast := self._forecast:
            used = {n for name in self._aim.responses for term in forecast.analyses[name].surface.terms for n in term}
            for factor in (each for each in forecast.table.factors if each.name in used - {*forecast.region.names}):
                at = forecast.table.factors.index(factor)
                levels = sorted({row[at] for row in forecast.table.x})
                for level in levels if factor.values else (levels[0], levels[-1]):
                    label = narration.level(factor, level)
                    found[f"{factor.name} = {label}"] = forecast.best(self._aim, forecast.region, {factor.name: level})
        return {label: config for label, config in found.items() if config}


def _rank(rankings: Sequence[list[str]], name: str) -> tuple[int, str]:
    return min(each.index(name) for each in rankings if name in each), name


def _held(region: Region, config: Config) -> Config:
    return {name: value for name, value in config.items() if name not in region.names}
