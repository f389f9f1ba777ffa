"""The contents of a report: first the answer, then the evidence for it."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence

from tunewright.phrases import assignments, count
from tunewright.procedures.history import Answer, History
from tunewright.procedures.results.basic import Compared, Tuned, Verdict
from tunewright.procedures.results.components import Extended, Simplified
from tunewright.procedures.results.experiments import Analysed, Analysis, Modelled, RunTable, Screened
from tunewright.procedures.results.studied import Studied
from tunewright.report import summaries, words
from tunewright.report.answers import answer, caveats, components_answer, unanswered
from tunewright.report.document import Chart, Document, Section, Table
from tunewright.report.methods import methods
from tunewright.report.plots import components, effects, runs, searches, surfaces
from tunewright.report.plots.diagnostics import diagnostics
from tunewright.space import Space

TITLES = {"tune": "Tuning", "compare": "Comparison", "screen": "Screening", "model": "Modelling"}
TITLES |= {"simplify": "Simplification", "extend": "Extension", "run": "Result"}
MOST_PLOTTED = 4  # Responses, and challengers; the others get tables.
MOST_CAUSES = 8
OUTDATED = "The target has changed since; this answer is about an earlier version."

Parts = list[Table | Chart | Section]


def of_study(title: str, history: History) -> Document:
    sections = []
    shown = [(each.result.runs, each.result.steps) for each in history.answers if isinstance(each.result, Screened)]
    for position, each in enumerate(history.answers):
        is_untested = isinstance(each.result, Tuned) and not each.result.verdict
        text = [" ".join(answer(each.result)[: 1 if is_untested else None])] * (position > 0 or each.is_stage)
        text += [OUTDATED] * (not each.current)
        sections.append(_question(each, text, history))
        if isinstance(result := each.result, Modelled):
            own = (
                None
                if result.screening and (result.screening.runs, result.screening.steps) in shown
                else result.screening
            )
            for name, screened in (("Screening for the model", own), ("Second look", result.second_screening)):
                sections += [_screening(name, [" ".join(answer(screened))], screened)] if screened else []
    sections += [_failures(history)] if history.failures else []
    sections += [_methods(history.answers, history.space)] if history.answers else []
    status = history.status
    held = f"The store holds {count(status.runs, 'run')}, which took {words.duration(status.target_seconds)}."
    sections.append(Section("Store", [held], [summaries.questions(status)] * bool(status.questions)))
    if not history.answers or history.answers[0].is_stage:
        return Document(title, unanswered(status), "", sections)
    verdict = getattr(history.answers[0].result, "verdict", None)
    outcome = verdict.outcome if verdict else ""
    if isinstance(first := history.answers[0].result, Simplified):  # A small loss may be certain, and still be fine.
        outcome = "" if not verdict or not verdict.blocks else "proven" if first.proven else "not proven"
    return Document(title, answer(first), outcome, sections)


def of_sheet(title: str, analysed: Analysed) -> Document:
    parts: Parts = [summaries.configurations({"optimum": analysed.optimum})] if analysed.optimum else []
    parts += [summaries.desires(analysed.desires, analysed.predicted)] if analysed.desires else []
    parts += _responses(
        analysed.analyses, analysed.table, analysed.correlations, analysed.coded_optimum, surface=bool(analysed.optimum)
    )
    return Document(title, answer(analysed), "", [Section("Analysis", [], parts, analysed.steps)])


def _question(asked: Answer, text: list[str], history: History) -> Section:
    title, result = TITLES[asked.verb], asked.result
    match result:
        case Screened():
            return _screening(title, text, result)
        case Modelled():
            return _modelling(title, text, result)
        case Simplified() | Extended():
            return _redesign(title, [*text, *caveats(result, is_stage=asked.is_stage)], result)
        case Studied():
            configs = summaries.configurations({"baseline": result.baseline, "tuned": result.best})
            return Section(
                title,
                [
                    *text,
                    *([" ".join(components_answer(result.simplified))] if result.simplified else []),
                    *words.on_limits(result.on_limits),
                ],
                [configs, *_verdicts([result.verdict] if result.verdict else [])],
                result.steps,
            )
        case Compared():
            verdicts = _verdicts(list(result.verdicts.values()))
            return Section(title, text, [summaries.configurations(result.configs), *verdicts])
    assert isinstance(result, Tuned)
    name = "after this stage" if asked.is_stage else "tuned"
    parts: Parts = [summaries.configurations({"baseline": result.baseline, name: result.best})]
    parts += _verdicts([result.verdict] if result.verdict else [])
    if asked.course and asked.course.values:
        charts = [*filter(None, [searches.progress(asked.course)]), searches.choices(asked.course, history.space)]
        spent = f"The tuner {result.tuner} made {count(result.runs, 'run')}, of which {result.failures:,} failed."
        spent += f" The {result.capped:,} that were capped are drawn at their caps." if result.capped else ""
        parts.append(Section("Search", [" ".join([spent, *result.notes])], charts))
        if mattered := asked.course.importance:
            found: Parts = [components.importances(mattered.parameters)]
            found += [components.ablation(mattered.ablation)] if mattered.ablation else []
            parts.append(
                Section("What mattered", [], [*found, summaries.shares("Importance", "parameter", mattered.parameters)])
            )
    return Section(title, text, parts)


def _methods(answers: Sequence[Answer], space: Space) -> Section:
    """In the order of asking. The stages of a `run` are told with it."""
    return Section("Methods", [methods(each) for each in answers[::-1] if not each.is_stage], [summaries.space(space)])


def _redesign(title: str, text: list[str], result: Simplified | Extended) -> Section:
    used = result.kept if isinstance(result, Simplified) else result.added
    worths: Parts = [components.worths(result, used)] if result.worths else []
    if isinstance(result, Simplified):
        worths += [components.sizes(result), summaries.sizes(result)] if result.sizes else []
        worths += [summaries.defaults(result)] if result.defaults else []
        worths += [summaries.collective(result)] if result.designs else []
    parts: Parts = [
        summaries.worths(result, used),
        summaries.configurations(dict(zip(result.names, (result.baseline, result.best), strict=True))),
    ]
    parts += [*_verdicts([result.verdict] if result.verdict else []), Section("Worths", [], worths)]
    return Section(title, text, parts, result.steps)


def _verdicts(every: Sequence[Verdict]) -> Parts:
    if not (tested := [each for each in every if each.blocks]):
        return []
    text = [f"The evidence is {dict(words.evidence(tested[0]))['Evidence']}."]
    text += dict.fromkeys(line for each in tested for line in words.advice(each))
    charts = [searches.paired_differences(each) for each in tested[:MOST_PLOTTED] if each.pairs]
    return [Section("Verdict", [" ".join(text)], [summaries.verdicts(tested), *charts])]


def _screening(title: str, text: list[str], screened: Screened) -> Section:
    assert screened.table
    parts: Parts = [summaries.screening(screened)]
    parts += _responses(screened.analyses, screened.table, screened.correlations, None, surface=False)
    if screened.failures and screened.failures.important:
        charts = [effects.main_effects(screened.failures, screened.table)]
        parts.append(
            Section("Causes of failure", [], [*charts, summaries.effects(screened.failures, screened.table.unit)])
        )
    return Section(title, text, parts, screened.steps)


def _modelling(title: str, text: list[str], modelled: Modelled) -> Section:
    configs = {"baseline": modelled.baseline, "tuned": modelled.best}
    configs |= {"model's optimum": modelled.optimum} if modelled.optimum and modelled.optimum != modelled.best else {}
    configs |= {f"optimum at {label}": each for label, each in modelled.optimum_by_property.items()}
    parts: Parts = [summaries.configurations(configs)]
    parts += [summaries.desires(modelled.desires, modelled.predicted)] if modelled.desires else []
    parts += _verdicts(list(modelled.verdicts.values()))
    checks: Parts = [summaries.finalists(modelled)] if modelled.finalists[0].means else []
    if modelled.table:
        label = next(iter(modelled.analyses.values())).label
        checks += [surfaces.validation(modelled.validation, label)] if modelled.validation else []
        parts += _responses(
            modelled.analyses,
            modelled.table,
            modelled.correlations,
            modelled.coded_optimum,
            surface=True,
            with_effects=False,
        )
    return Section(title, text, parts + [Section("Race and validation", [], checks)] * bool(checks), modelled.steps)


def _responses(
    analyses: Mapping[str, Analysis],
    table: RunTable,
    correlations: Sequence[tuple[str, str, float]],
    optimum: Sequence[float] | None,
    *,
    surface: bool,
    with_effects: bool = True,
) -> Parts:
    sections: Parts = []
    for position, analysis in enumerate(analyses.values()):
        plotted, tested = position < MOST_PLOTTED, any(math.isfinite(each.t) for each in analysis.effects)
        parts: Parts = list(surfaces.surface_charts(analysis, table, optimum)) if surface and plotted else []
        if tested and plotted and with_effects:
            parts += [effects.half_normal(analysis), effects.pareto(analysis), effects.main_effects(analysis, table)]
            parts += filter(None, [effects.interactions(analysis, table)])
        parts += [summaries.effects(analysis, table.unit)] if tested and with_effects else []
        model: Parts = [summaries.orders(analysis)] if analysis.orders else []
        model += [summaries.anova(analysis), summaries.coefficients(analysis)]
        model += [summaries.natural(analysis)] if analysis.natural and analysis.surface.terms else []
        model += [summaries.canonical(analysis)] if analysis.canonical else []
        looks: Parts = [runs.by_block(analysis, table)] if plotted and "blocks" in analysis.checks else []
        looks += [runs.by_factor(analysis, table), *diagnostics(analysis, table)] if plotted else []
        unplotted = [] if plotted and "normality" in analysis.checks else [c.text for c in analysis.checks.values()]
        parts += [Section("Model", [], model), Section("Checks", [" ".join(unplotted)] * bool(unplotted), looks)]
        sections.append(Section(f"Response: {table.labels[analysis.response]}", [], parts, folded=position > 0))
    return sections + (
        [Section("Responses together", [], [runs.by_response(table, correlations)])] if correlations else []
    )


def _failures(history: History) -> Section:
    causes = list(history.failures.items())
    rows = [[status, reason, len(each), len({run.instance for run in each})] for (status, reason), each in causes]
    parts: Parts = [Table("Failures by cause", ["outcome", "reason", "runs", "instances"], rows[: 5 * MOST_CAUSES])]
    failed = [run for _, each in causes for run in each]
    parts += [searches.failures(failed, history.space)] if set(failed[0].config) & set(history.space.names) else []
    for (status, reason), (first, *_) in causes[:MOST_CAUSES]:
        text = [f"On {first.instance} with seed {first.seed} and {assignments(first.config)}."]
        code = [each for each in (first.command, first.output.strip()) if each]
        parts.append(Section(f"Example of {status}: {reason}", text, code=code, folded=True))
    return Section("Failures", [], parts)
