"""Results as text for a terminal. Lines are not wrapped, so commands and configurations can be copied."""

from __future__ import annotations

from collections.abc import Sequence

from tunewright.phrases import assignments, count, number
from tunewright.procedures.results.basic import (
    Checked,
    Compared,
    Importance,
    QuestionStatus,
    Share,
    StudyStatus,
    Tuned,
    Verdict,
)
from tunewright.report import words
from tunewright.space import Config

TUNED = "baseline", "tuned"


def tuned_text(tuned: Tuned, command: str | None) -> str:
    spent = f"The best configuration after {count(tuned.runs, 'run')}"
    spent += f", of which {tuned.failures:,} failed" if tuned.failures else ""
    spent += f", with {tuned.capped:,} capped" if tuned.capped else ""
    spent += f", and {tuned.free_runs:,} more from the store" if tuned.free_runs else ""
    notes = [*tuned.notes, *words.on_limits(tuned.on_limits)]
    if len(tuned.alternatives) > 1:
        notes.append("The best alternatives:" + "".join(f"\n  {assignments(each)}" for each in tuned.alternatives[1:6]))
    if tuned.relevance:
        notes.append("Relevance: " + ", ".join(f"{name} {share:.0%}" for name, share in tuned.relevance.items()))
    return best_text(spent, tuned.baseline, tuned.best, command, notes, tuned.verdict)


def best_text(
    title: str,
    baseline: Config,
    best: Config,
    command: str | None,
    notes: Sequence[str],
    verdict: Verdict | None,
    *,
    names: tuple[str, str] = TUNED,
) -> str:
    """With other `names`, the caller says what follows from the verdict."""
    rows = [["parameter", *names], *words.side_by_side(dict(zip(names, (baseline, best), strict=True)))]
    ending = (
        verdict_text(verdict) if verdict else "No verdict: it was not tested against the baseline." * (names == TUNED)
    )
    ending += "\nKeep the baseline." if verdict and verdict.outcome == "worse" and names == TUNED else ""
    return paragraphs(f"{title}:\n{aligned(rows)}", command and f"  {command}", *notes, ending)


def verdict_text(verdict: Verdict) -> str:
    lines = [f"Verdict: {verdict.outcome.upper()}: {words.headline(verdict)}.", aligned(words.evidence(verdict))]
    return "\n".join(line for line in [*lines, *words.advice(verdict)] if line)


def compared_text(compared: Compared) -> str:
    configs = aligned([(name, assignments(config)) for name, config in compared.configs.items()])
    several = len(compared.verdicts) > 1
    return paragraphs(
        f"Compared in {count(compared.runs, 'run')}:\n{configs}",
        *map(verdict_text, compared.verdicts.values()),
        f"Intervals and p-values carry Holm's correction for {len(compared.verdicts)} comparisons."
        if several
        else None,
    )


def importance_text(importance: Importance) -> str:
    def table(title: str, shares: Sequence[Share]) -> str:
        rows = [(e.name, f"{e.share:.0f}%", f"({e.interval[0]:.0f} to {e.interval[1]:.0f})") for e in shares]
        return f"{title}:\n{aligned(rows, [False, True])}" if rows else ""

    return paragraphs(
        table("Share of the variation over the whole space", importance.parameters),
        table("Share of the gain so far, from the baseline to the winner", importance.ablation),
        "These are a model's predictions, with the range that 90% of the plausible models give.",
    )


def checked_text(checked: Checked) -> str:
    test = {
        "given": count(checked.test_instances, "test instance"),
        "held out": f"{checked.test_instances} held out for the verdict",
        "seeds": "too few to hold any out, so verdicts will rest on fresh seeds",
    }[checked.test_kind]
    train = count(checked.train_instances, "training instance")
    study = f"{count(checked.parameters, 'parameter')}; {train}; {test}."
    run = [("Baseline", assignments(checked.config)), ("Instance", checked.instance), ("Seed", str(checked.seed))]
    run += [("Command", checked.command)] if checked.command else []
    cpu = "" if checked.cpu is None else f", {checked.cpu:.3g} s CPU"
    run.append(("Time", f"{checked.wall:.3g} s wall{cpu}"))
    output = "\n".join(f"  | {line}" for line in checked.output.strip("\n").splitlines())
    if checked.value is None:
        ending = f"The run failed ({checked.status}): {checked.reason}"
    else:
        read = [(name, f"{value:.12g}", checked.sources.get(name, "")) for name, value in checked.responses.items()]
        verb = "minimise" if checked.goal == "min" else "maximise"
        aim = f"{verb} {checked.objective}, here {number(checked.value)}"
        ending = f"Read:\n{aligned(read)}\n\nThe study is ready. It will {aim}."
    return paragraphs(
        study, f"Trial run:\n{aligned(run)}", output and f"Output (its end):\n{output}", ending, *checked.notes
    )


def status_text(status: StudyStatus) -> str:
    if not status.questions:
        return "Nothing has been run yet."
    facts = [("Runs", f"{status.runs:,}, which took {words.duration(status.target_seconds)} of the target's time")]
    facts.append(("Failures", words.failures(status.failures) or "none"))
    if status.outdated_runs:
        facts.append(
            (
                "Outdated",
                f"{count(status.outdated_runs, 'run')} of other versions of the target, kept but not used",
            )
        )
    return paragraphs(f"{status.store}\n{aligned(facts)}", *map(question_text, status.questions))


def question_text(question: QuestionStatus) -> str:
    title = f"{question.id}. {question.verb}{f' with {question.tuner}' if question.tuner else ''}: {question.state}"
    title += (
        f", {count(question.runs, 'run')}" if question.result else f", {question.runs:,} of {question.budget:,} runs"
    )
    title += "" if question.current else ", on another version of the target"
    rows = [("Best" if question.result else "Best so far", assignments(question.best))] if question.best else []
    result = question.result or {}
    for verdict in result.get("verdicts", {"": result.get("verdict")}).values():
        if verdict:
            change = "" if not verdict["relative"] else f" ({number(verdict['relative'], signed=True, digits=3)}%)"
            what = f" in {verdict['response']}" * (question.verb == "model")
            rows.append(
                ("Verdict", f"{verdict['outcome']}{what}: {verdict['name']} against {verdict['baseline']}{change}")
            )
    return f"{title}\n{aligned(rows)}".rstrip()


def aligned(rows: Sequence[Sequence[str]], to_right: Sequence[bool] = ()) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    formats = [f"{'>' if at < len(to_right) and to_right[at] else '<'}{width}" for at, width in enumerate(widths)]
    return "\n".join("  " + "  ".join(map(format, row, formats)).rstrip() for row in rows)


def paragraphs(*parts: str | None) -> str:
    return "\n\n".join(part for part in parts if part)
