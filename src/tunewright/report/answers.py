"""The answer to each question, in three sentences."""

from __future__ import annotations

import math
from dataclasses import replace

from tunewright.phrases import assignments, count, listing
from tunewright.procedures.history import Result
from tunewright.procedures.results.basic import Compared, StudyStatus, Tuned, Verdict
from tunewright.procedures.results.components import Extended, Simplified
from tunewright.procedures.results.experiments import Analysed, Analysis, Modelled, Screened
from tunewright.procedures.results.studied import Studied
from tunewright.report import words
from tunewright.space import Config

MOST_CHANGES = 8


def answer(result: Result | Analysed) -> list[str]:
    match result:
        case Tuned():
            found = f"Tuning with {count(result.runs, 'run')} {_changes(result.baseline, result.best)}."
            return [found, *_judged(result.verdict)]
        case Studied():
            return [_studied(result), *_judged(result.verdict)]
        case Compared():
            compared = f"{listing(result.configs)} were compared in {count(result.runs, 'run')}."
            return [f"The configurations {compared}", *_judged(result.verdict)]
        case Simplified() | Extended():
            return _redesigned(result)
        case Screened():
            return _screened(result)
        case Modelled():
            by_model = result.best == result.optimum
            source = "The fitted model" if by_model else "A race between the best settings, predicted and measured,"
            source = source if len(result.finalists) > 1 else "The screening"
            if result.analyses and not result.adequate:
                source = "No quadratic describes the surface, but a race on fresh runs"
            return [f"{source} {_changes(result.baseline, result.best)}.", *_judged(result.verdict)]
    return _analysed(result)


def unanswered(status: StudyStatus) -> list[str]:
    return [
        "No question has been answered in full yet.",
        f"The store holds {count(status.runs, 'run')}; failures: {words.failures(status.failures) or 'none'}.",
        "Run the same command again to carry on." if status.runs else "Begin with run, or with a single question.",
    ]


def components_answer(studied: Studied) -> list[str]:
    """What simplifying found, with the design that was not chosen."""
    if not (simplified := studied.simplified):
        return []
    choice, verdict = answer(simplified)[0], simplified.verdict
    if simplified.best == simplified.baseline:
        return [f"{choice} That is also the best design that was found."]
    is_taken = simplified.best == studied.best
    lines = [choice if is_taken else f"Removing {listing(simplified.removed)} would give up much of the gain."]
    rival = words.spoken(simplified.names[0])
    if verdict and verdict.blocks:
        low, high, size = (words.number(each, signed=True) for each in (*verdict.interval, verdict.difference))
        proof = f"{'' if simplified.proven else 'not '}proven to lose less than the margin"
        lines.append(f"Against {rival}, the simplified one differs by {size} ({low} to {high}) in {verdict.response}.")
        lines.append(f"It is {proof} of {words.number(verdict.margin)}.")
    if not (is_taken and simplified.proven):
        name, other = (rival, simplified.baseline) if is_taken else ("the simplified design", simplified.best)
        lines.append(f"{name.capitalize()} is {assignments(other)}.")
    return lines


def _studied(studied: Studied) -> str:
    found = f"A study of {count(studied.runs, 'run')} {_changes(studied.baseline, studied.best)}"
    if (simplified := studied.simplified) and simplified.removed and simplified.best == studied.best:
        is_sure = simplified.proven or not simplified.verdict
        found += f"; {listing(simplified.removed)} can {'go' if is_sure else 'perhaps go, but that is not proven'}"
    return f"{found}."


def _changes(baseline: Config, best: Config) -> str:
    changed = {name: value for name, value in best.items() if name not in baseline or baseline[name] != value}
    if not changed:
        return "found nothing better than the baseline"
    shown = {name: float(f"{v:.4g}") if isinstance(v, float) else v for name, v in list(changed.items())[:MOST_CHANGES]}
    more = f", and {len(changed) - len(shown)} more changes" * (len(changed) > len(shown))
    return f"leads to {assignments(shown)}{more}"


def _judged(verdict: Verdict | None) -> list[str]:
    if verdict is None or not (verdict.blocks or verdict.outcome == "equivalent"):
        return ["It was not tested against the baseline.", "Its gain on unseen instances is therefore unknown."]
    if not verdict.blocks:
        return ["The baseline therefore stands.", "No test was needed, so the test instances remain unspent."]
    where = count(verdict.instances, "unseen instance" if verdict.unseen else "instance")
    new, old = words.means(verdict)
    change = "" if math.isnan(verdict.relative) else f" ({words.number(verdict.relative, signed=True, digits=3)}%)"
    claim = f"On {where}, {words.headline(verdict)}: the mean {verdict.response} is {new} against {old}{change}."
    if math.isnan(verdict.mean):
        claim = f"On {where}, {words.headline(verdict)}, and there is no pair of runs in which both worked."
    low, high = (words.number(end, signed=True) for end in verdict.interval)
    doubt = f"The {100 * verdict.confidence:.3g}% interval of the difference runs from {low} to {high}"
    if verdict.unit == "exact":
        doubt = "The target is deterministic, so these figures are exact"
    elif not verdict.interval[1] < math.inf:
        doubt = "There are too few paired runs for an interval"
    if verdict.failures or verdict.baseline_failures:
        doubt += f", and {verdict.failures} of its runs failed against {verdict.baseline_failures}"
    elif verdict.runs_needed:
        doubt += f", and about {verdict.runs_needed:,} runs on {verdict.instances_needed} instances would settle it"
    elif verdict.unit != "instance":
        doubt += ", for these instances only"
    return [claim, f"{doubt}."]


def _redesigned(result: Simplified | Extended) -> list[str]:
    if isinstance(result, Extended):
        first = f"Add {listing(result.added)}." if result.added else "No candidate gains more than the margin."
        first = f"{first[:-1]}, but not {listing(result.rejected)}." if result.added and result.rejected else first
    elif result.kept and result.removed:
        first = f"Keep {listing(result.kept)}; remove {listing(result.removed)}."
    else:
        first = f"{'Keep' if result.kept else 'Remove'} every component: {listing(result.kept or result.removed)}."
    if (verdict := result.verdict) is None or (not verdict.blocks and result.best != result.baseline):
        return [first, *_judged(None)]
    if not verdict.blocks:
        what = "today's algorithm, re-tuned" if isinstance(result, Extended) else "the best design that was found"
        return [first, f"That is {what}.", "It therefore needed no test of its own."]
    claim, doubt = _judged(replace(verdict, runs_needed=None) if isinstance(result, Simplified) else verdict)
    if isinstance(result, Simplified):
        shown = "rules out" if result.proven else "does not rule out"
        doubt = f"{doubt[:-1]}; that {shown} a loss beyond the margin of {words.number(verdict.margin)}."
    return [first, claim, doubt]


def _screened(screened: Screened) -> list[str]:
    plan, analysis = screened.plan, next(iter(screened.analyses.values()), None)
    assert screened.table
    response = next(iter(screened.table.labels.values()))
    rest = [f"no effect was found for {listing(screened.unimportant)}"] * bool(screened.unimportant)
    rest += [f"the runs leave {listing(screened.undecided)} undecided"] * bool(screened.undecided)
    rest += [f"{listing(screened.untested)} could not be tested"] * bool(screened.untested)
    power = (
        f"which had a chance of {min(plan.power, 0.99):.0%} to find an effect of {plan.effect:.2g} standard deviations"
    )
    return [
        _matter(screened.important, len(plan.factors), "parameter", response),
        _largest(analysis),
        f"In {count(screened.runs, 'run')}, {power}, {'; '.join(rest) or 'every parameter showed one'}.",
    ]


def _analysed(analysed: Analysed) -> list[str]:
    analysis = next(iter(analysed.analyses.values()))
    problems = [name for name, check in analysis.checks.items() if not check.ok]
    last = (
        f"Of the checks on the model, these call for care: {listing(problems)}."
        if problems
        else "The model passes its checks."
    )
    if analysed.undecided:
        last = f"These runs leave {listing(analysed.undecided)} undecided."
    if analysed.optimum:
        predicted = listing(f"{name} {words.number(value)}" for name, value in analysed.predicted.items())
        aim = "most desirable" if analysed.desires else "lowest" if analysis.goal == "min" else "highest"
        last = f"The {aim} prediction within the levels is {predicted}, at {assignments(analysed.optimum)}"
        last += "." if analysis.checks["lack of fit"].ok else ", but the model fits too poorly to trust it."
    return [
        _matter(analysed.important, len(analysed.table.factors), "factor", analysis.response),
        _largest(analysis),
        last,
    ]


def _matter(important: list[str], among: int, noun: str, response: str) -> str:
    if not important:
        return f"No {noun} clearly changes {response}."
    verb = "matters" if len(important) == 1 else "matter"
    return f"Of {count(among, noun)}, {len(important)} {verb} for {response}: {listing(important)}."


def _largest(analysis: Analysis | None) -> str:
    real = [each for each in analysis.effects if each.finding == "real"] if analysis else []
    if not analysis or not real:
        return "No effect stands out from the noise."
    low, high, size = (words.number(each, signed=True, digits=3) for each in (*real[0].interval, real[0].size))
    return f"The largest effect is that of {real[0].name}, {size} in {analysis.label} (95% interval {low} to {high})."
