"""Results with statistical tables, as text for a terminal. They are apart from the rest, which load no SciPy."""

from __future__ import annotations

from collections.abc import Mapping

from tunewright.phrases import count, deviations, listing
from tunewright.procedures.design import Designed
from tunewright.procedures.results.components import Extended, Simplified
from tunewright.procedures.results.experiments import Analysed, Analysis, Modelled, Screened
from tunewright.procedures.results.studied import Studied
from tunewright.procedures.screening.layout import ROMAN
from tunewright.report import summaries, words
from tunewright.report.answers import answer, caveats, components_answer
from tunewright.report.document import Table
from tunewright.report.terminal import aligned, best_text, paragraphs


def experiment_text(result: object, command: str | None) -> str:
    match result:
        case Studied():
            return _studied(result, command)
        case Screened():
            return _screened(result) if result.table else _planned(result)
        case Modelled():
            return _modelled(result, command)
        case Simplified() | Extended():
            return _redesigned(result, command)
        case Analysed():
            return _analysed(result)
    assert isinstance(result, Designed)
    return _designed(result)


def _planned(screened: Screened) -> str:
    plan = screened.plan
    time = (
        "" if plan.seconds is None else f" At the pace of the runs so far, that takes {words.duration(plan.seconds)}."
    )
    spent = f"Only the pilot's {screened.runs} runs were made." if screened.runs else "No run was made."
    return paragraphs(screened.steps[-1].text + time, _table(summaries.planned(plan)), spent)


def _screened(screened: Screened) -> str:
    return paragraphs("\n".join(answer(screened)), _table(summaries.screening(screened)), _others(screened.analyses))


def _modelled(modelled: Modelled, command: str | None) -> str:
    spent = f"The best configuration after {count(modelled.runs, 'run')}"
    spent += f", and {modelled.free_runs:,} of the screening" if modelled.free_runs else ""
    notes = [f"It is {modelled.finalists[0].name}."]
    notes += ["A quadratic does not describe this surface, so trust the verdict and not the model."] * (
        bool(modelled.analyses) and not modelled.adequate
    )
    notes += [step.text for step in modelled.steps if step.title == "Desire"]
    others = [each for each in list(modelled.verdicts.values())[1:] if each.blocks]
    return paragraphs(
        best_text(spent, modelled.baseline, modelled.best, command, [" ".join(notes)], modelled.verdict),
        "\n".join(f"In {v.response} it is {v.outcome}: {' against '.join(words.means(v))}." for v in others),
        _table(summaries.desires(modelled.desires, modelled.predicted)) if modelled.desires else None,
    )


def _redesigned(result: Simplified | Extended, command: str | None) -> str:
    tables = [summaries.worths(result, result.kept if isinstance(result, Simplified) else result.added)]
    notes = []
    if isinstance(result, Simplified):
        tables += [summaries.collective(result)] if result.designs else []
        notes += [f"One at a time, these could stay at their defaults: {listing(result.fixable)}."] * bool(
            result.fixable
        )
    verdict = result.verdict if result.verdict and result.verdict.blocks else None
    design = best_text(
        f"The design after {count(result.runs, 'run')}",
        result.baseline,
        result.best,
        command,
        notes,
        verdict,
        names=result.names,
    )
    sentences = answer(result)
    sentences = sentences[:: 2 if verdict else 1]  # A verdict has told the second.
    return paragraphs(*map(_table, tables), design, " ".join([*sentences, *caveats(result)]))


def _studied(studied: Studied, command: str | None) -> str:
    notes = [f"Tuning: {each}" for each in studied.tuned.notes]
    if studied.screened:
        scope = "That is over the whole ranges; near the best setting it may be otherwise."
        undecided = f" Undecided: {listing(studied.screened.undecided)}." * bool(studied.screened.undecided)
        notes.append(f"Screening: {answer(studied.screened)[0]}{undecided} {scope}")
    notes += words.on_limits(studied.on_limits)
    notes += [f"Components: {' '.join(components_answer(studied.simplified))}"] if studied.simplified else []
    spent = f"The best configuration after {count(studied.runs, 'run')}"
    return best_text(spent, studied.baseline, studied.best, command, notes, studied.verdict)


def _analysed(analysed: Analysed) -> str:
    tables = []
    for analysis in analysed.analyses.values():
        tables += [f"{analysis.label}:\n{_table(summaries.effects(analysis, analysed.table.unit))}"]
        tables += [_table(summaries.coefficients(analysis))] if analysis.surface.terms else []
    steps = "\n".join(f"{step.title}: {step.text}" for step in analysed.steps)
    return paragraphs(steps, *tables, "\n".join(answer(analysed)), _others(analysed.analyses))


def _designed(designed: Designed) -> str:
    text = f"{count(len(designed.rows), 'run')} in {count(designed.blocks, 'block')}"
    text += (
        f", of resolution {ROMAN.get(int(designed.resolution), designed.resolution)}. " if designed.resolution else ". "
    )
    if designed.power:
        text += f"A main effect of {deviations(designed.effect)} is found with power {designed.power:.0%}."
    chains = [" = ".join(chain[:8]) + " = ..." * (len(chain) > 8) for chain in designed.aliases]
    aliases = [f"Aliased: {listing(chains, 16)}."] if chains else []
    return "\n".join([text.strip(), *aliases, *designed.notes])


def _others(analyses: Mapping[str, Analysis]) -> str:
    return "\n".join(
        f"What matters for {name}: {listing(each.important)}." for name, each in list(analyses.items())[1:]
    )


def _table(table: Table) -> str:
    return aligned([table.header, *table.texts], table.numeric) + (f"\n  {table.note}" if table.note else "")
