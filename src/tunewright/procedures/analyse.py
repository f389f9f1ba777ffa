"""The analysis of a finished table of runs: what matters, and where a fitted surface is best."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from tunewright.designs import Design
from tunewright.errors import InputError
from tunewright.phrases import listing
from tunewright.procedures.analysis import narration
from tunewright.procedures.analysis.analyst import Analyst
from tunewright.procedures.analysis.optimum import Aim, Forecast, Wishes, best_point
from tunewright.procedures.analysis.region import Region
from tunewright.procedures.results.experiments import Analysed, Analysis, RunTable, Step
from tunewright.space import Config
from tunewright.stats.experiment import Floats, parse_term, term_name
from tunewright.stats.linear import estimable
from tunewright.stats.term_tests import kind_of


def analyse(
    table: RunTable,
    reading: Step,
    region: Region | None,
    terms: Sequence[str],
    wishes: Wishes,
    alpha: float,
    transform: str,
) -> Analysed:
    experiment, analyst = table.experiment(), Analyst(table, alpha=alpha, transform=transform)
    squares = experiment.squares()
    # Centre runs alone put every square on one contrast, which is a test of curvature and not yet a surface.
    is_surface = bool(squares) and len(estimable(experiment, squares)) == len(squares)
    given = [parse_term(text, experiment.names) for text in terms]
    if given:
        analyses = analyst.each(lambda response: analyst.given(response, given))
    else:
        analyses = analyst.each(analyst.surface if is_surface else analyst.effects)
    if not (first := analyses.get(next(iter(table.responses)))):
        raise InputError("too few runs in a block have a value to analyse")
    steps = [reading]
    if first.left_out:
        steps.append(Step("Missing", f"{first.left_out} of the runs have no {first.response} and are left out."))
    steps += narration.effects(first, table.unit, alpha)
    steps += [narration.model(first)] if is_surface or given else _fold_advice(table, first)
    correlations = analyst.correlations()
    aim, predicted = Aim.of(table, analyses, wishes), {}
    optimum: Config | None = None
    coded: list[float] | None = None
    if region and region.factors != table.factors:
        steps += [Step("Optimum", "None is given, since some bounds depend on other factors.")] * is_surface
    elif is_surface or wishes:
        optimum, point = _optimum(table, analyses, aim)
        if region:  # Then the space's conditions and rules hold too.
            forecast = Forecast(region, table, analyses, None)
            optimum = forecast.best(aim, region)
            point = forecast.coded(optimum or region.space.baseline)[0]
        predicted = {name: float(each.surface.predict(point[None])[0]) for name, each in analyses.items()}
        coded = point.tolist()
        steps += narration.unmet(aim.desires, predicted)
    return Analysed(
        important=first.important,
        undecided=first.undecided,
        optimum=optimum,
        coded_optimum=coded,
        predicted=predicted,
        desires=aim.desires,
        runs=len(table.blocks),
        steps=[*steps, *narration.correlations(correlations)],
        analyses=analyses,
        correlations=correlations,
        table=table,
    )


def _optimum(table: RunTable, analyses: dict[str, Analysis], aim: Aim) -> tuple[Config, Floats]:
    """Within the low and high levels, since a model only interpolates."""

    def snapped(x: Floats) -> Floats:
        columns = zip(table.factors, x.T, strict=True)
        return np.column_stack([2 * f.natural(at) / (len(f.values) - 1) - 1 if f.values else at for f, at in columns])

    point = snapped(best_point(lambda x: aim.expected(analyses, snapped(x)), len(table.factors))[None])[0]
    return {factor.name: factor.value(round(at, 3)) for factor, at in zip(table.factors, point, strict=True)}, point


def _fold_advice(table: RunTable, analysis: Analysis) -> Iterator[Step]:
    chains = [(each.term, *each.aliases) for each in analysis.effects if each.finding == "real" and each.aliases]
    tangled = [term for chain in chains for term in chain if len(term) <= 2 and kind_of(term) != "square"]
    x = table.experiment().x
    if tangled and len(corners := x[np.all(np.abs(x) == 1, axis=1)]):
        design = Design.of(corners, [factor.name for factor in table.factors])
        if folded := design.best_fold(map(term_name, tangled)):
            text = f"The best single fold repeats the runs with the levels of {listing(folded, 40)} swapped."
            yield Step("Foldover", text, "design --fold")
