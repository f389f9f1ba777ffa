"""The answer to each question, in three sentences."""

from __future__ import annotations

import math
from dataclasses import replace

from tunewright.phrases import assignments, count, deviations, listing, number
from tunewright.procedures.history import Result
from tunewright.procedures.results.basic import Compared, StudyStatus, Tuned, Verdict
from tunewright.procedures.results.components import Extended, Simplified
from tunewright.procedures.results.experiments import Analysed, Analysis, Modelled, Screened
from tunewright.procedures.results.studied import Studied
from tunewright.report import words
from tunewright.space import Config

MOST_CHANGES = 8
FEW_FOR_A_COMPONENT = 50
PERHAPS = "perhaps go, but that is not proven"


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


def components_answer(simplified: Simplified) -> list[str]:
    """What the simplifying of a `run` found, with the larger design if the removal is in doubt."""
    lines, verdict, rival = [_choice(simplified)], simplified.verdict, words.spoken(simplified.names[0])
    if verdict and verdict.blocks and not verdict.interval[1] < math.inf:
        lines.append(f"Against {rival}, there are too few paired runs for an interval.")
    elif verdict and verdict.blocks:
        low, high, size = (number(each, signed=True) for each in (*verdict.interval, verdict.difference))
        lines.append(f"Against {rival}, the simplified one differs by {size} ({low} to {high}) in {verdict.response};")
        lines.append(_proof(simplified, verdict))
    lines += caveats(simplified, is_stage=True)
    if simplified.best != simplified.baseline and not simplified.proven:
        lines.append(f"{rival.capitalize()} is {assignments(simplified.baseline)}.")
    return lines


def caveats(result: Simplified | Extended, *, is_stage: bool = False) -> list[str]:
    lines, parts, is_tested = [], len(result.worths), result.verdict and result.verdict.blocks
    if isinstance(result, Simplified) and not result.designs:
        if result.tested and is_tested and (rest := [name for name in result.removed if name not in result.tested]):
            lines.append(f"The test is about {listing(result.tested)} alone, since both designs lack {listing(rest)}.")
        gain = None if is_stage or not result.removed else result.gain  # A run has allowed for the gain itself.
        if gain and gain.interval[0] > 0 and gain.size < 2 * result.margin:
            lines.append(f"The margin is wide beside the {number(gain.size)} that tuning gains; try a smaller one.")
    if result.runs < FEW_FOR_A_COMPONENT * parts:
        lines.append(f"With {count(result.runs, 'run')} for {count(parts, 'component')}, the choice is rough.")
    return lines


def _studied(studied: Studied) -> str:
    found = f"A study of {count(studied.runs, 'run')} {_changes(studied.baseline, studied.best)}"
    if (simplified := studied.simplified) and simplified.removed:
        if simplified.verdict and _is_refuted(simplified.verdict):
            return f"{found}, though a larger design did better in its own test."
        is_sure = simplified.proven or not simplified.verdict
        found += f"; {listing(simplified.removed)} can {'go' if is_sure else PERHAPS}"
    return f"{found}."


def _changes(baseline: Config, best: Config) -> str:
    changed = {name: value for name, value in best.items() if name not in baseline or baseline[name] != value}
    if not changed:
        return "found nothing better than the baseline"
    shown = {name: float(f"{v:.4g}") if isinstance(v, float) else v for name, v in list(changed.items())[:MOST_CHANGES]}
    more = f", and {count(len(changed) - len(shown), 'more change')}" * (len(changed) > len(shown))
    return f"leads to {assignments(shown)}{more}"


def _judged(verdict: Verdict | None) -> list[str]:
    if verdict is None or not (verdict.blocks or verdict.outcome == "equivalent"):
        return ["It was not tested against the baseline.", "Its gain on unseen instances is therefore unknown."]
    if not verdict.blocks:
        return ["The baseline therefore stands.", "No test was needed, so the test instances remain unspent."]
    where = count(verdict.instances, "unseen instance" if verdict.unseen else "instance")
    new, old = words.means(verdict)
    change = "" if math.isnan(verdict.relative) else f" ({number(verdict.relative, signed=True, digits=3)}%)"
    claim = f"On {where}, {words.headline(verdict)}: the mean {verdict.response} is {new} against {old}{change}."
    if math.isnan(verdict.mean):
        claim = f"On {where}, {words.headline(verdict)}, and there is no pair of runs in which both worked."
    low, high = (number(end, signed=True) for end in verdict.interval)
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
    first = _choice(result)
    if (verdict := result.verdict) is None or (not verdict.blocks and result.best != result.baseline):
        return [first, *_judged(None)]
    if not verdict.blocks:
        what = "today's algorithm, re-tuned" if isinstance(result, Extended) else "the best design that was found"
        return [first, f"That is {what}.", "It therefore needed no test of its own."]
    if isinstance(result, Extended):
        return [first, *_judged(verdict)]
    claim, doubt = _judged(replace(verdict, runs_needed=None))
    return [first, claim, f"{doubt[:-1]}; {_proof(result, verdict)}"]


def _choice(result: Simplified | Extended) -> str:
    """It is advice only as far as the test bears it out."""
    verdict = result.verdict if result.verdict and result.verdict.blocks and not result.proven else None
    if isinstance(result, Extended):
        if not result.added:
            return "No candidate gains more than the margin."
        if verdict and verdict.outcome in ("worse", "equivalent"):
            return f"Add nothing: the gain of {listing(result.added)} did not hold up in the test."
        rest = f", but not {listing(result.rejected)}" * bool(result.rejected)
        return (
            f"Perhaps add {listing(result.added)}{rest}; that is not proven."
            if verdict
            else f"Add {listing(result.added)}{rest}."
        )
    if not result.removed:
        return f"Keep every component: {listing(result.kept)}."
    if verdict and _is_refuted(verdict):
        smaller = listing(result.kept) if result.kept else "no component"
        return f"The design with {smaller} failed its test, so prefer {words.spoken(result.names[0])}."
    keep = f"Keep {listing(result.kept)}; " if result.kept else "Keep no component: "
    return keep + (f"{listing(result.removed)} can {PERHAPS}." if verdict else f"remove {listing(result.removed)}.")


def _is_refuted(verdict: Verdict) -> bool:
    least_loss = verdict.interval[0] if verdict.goal == "min" else -verdict.interval[1]
    return verdict.outcome == "worse" and (least_loss > verdict.margin or verdict.failures > verdict.baseline_failures)


def _proof(simplified: Simplified, verdict: Verdict) -> str:
    if verdict.failures > verdict.baseline_failures:
        return "a design that fails more often is never proven."
    if math.isnan(verdict.margin):
        return "so nothing is proven."
    shown = "rules out" if simplified.proven else "shows" if _is_refuted(verdict) else "does not rule out"
    return f"that {shown} a loss beyond the margin of {number(verdict.margin)}."


def _screened(screened: Screened) -> list[str]:
    plan, analysis = screened.plan, next(iter(screened.analyses.values()), None)
    assert screened.table
    response = next(iter(screened.table.labels.values()))
    rest = [f"no effect was found for {listing(screened.unimportant)}"] * bool(screened.unimportant)
    rest += [f"the runs leave {listing(screened.undecided)} undecided"] * bool(screened.undecided)
    rest += [f"{listing(screened.untested)} could not be tested"] * bool(screened.untested)
    power = f"which had a chance of {min(plan.power, 0.99):.0%} to find an effect of {deviations(plan.effect)}"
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
        predicted = listing(f"{name} {number(value)}" for name, value in analysed.predicted.items())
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
    low, high, size = (number(each, signed=True, digits=3) for each in (*real[0].interval, real[0].size))
    return f"The largest effect is that of {real[0].name}, {size} in {analysis.label} (95% interval {low} to {high})."
