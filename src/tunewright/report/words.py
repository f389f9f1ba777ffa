"""Numbers, configurations and verdicts in words."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence

from tunewright.phrases import count, listing, number, shown
from tunewright.procedures.results.basic import Verdict
from tunewright.space import Config

SPOKEN = {
    "tuned": "the tuned setting",
    "baseline": "the baseline",
    "simplified": "the simplified design",
    "best found": "the best design found",
    "runner-up": "the best design with one more component",
    "extended": "the extended design",
    "re-tuned": "the re-tuned original",
}


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s" if seconds >= 10 else f"{seconds:.2g} s"
    minutes = round(seconds / 60)
    return f"{minutes} min" if minutes < 90 else f"{minutes // 60} h {minutes % 60} min"


def failures(by_status: Mapping[str, int]) -> str:
    return ", ".join(f"{amount:,} {status}" for status, amount in sorted(by_status.items()))


def headline(verdict: Verdict) -> str:
    claim = {
        "better": "is better than",
        "worse": "is worse than",
        "equivalent": "is equivalent to",
        "inconclusive": "cannot yet be called better or worse than",
    }[verdict.outcome]
    return f"{spoken(verdict.name)} {claim} {spoken(verdict.baseline)}"


def spoken(name: str) -> str:
    return SPOKEN.get(name, name)


def means(verdict: Verdict) -> tuple[str, str]:
    """The new mean and the baseline's, with enough digits to tell them apart."""
    apart = abs(verdict.relative) / 100
    digits = min(max(4, 2 - math.floor(math.log10(apart))), 12) if apart > 0 else 4
    return number(verdict.mean, digits=digits), number(verdict.baseline_mean, digits=digits)


def evidence(verdict: Verdict) -> list[tuple[str, str]]:
    """The figures behind a verdict, as labelled lines."""
    if not verdict.blocks:
        return []
    low, high = verdict.interval
    direction = "lower" if verdict.goal == "min" else "higher"
    difference = number(verdict.difference, signed=True)
    if not math.isnan(verdict.relative):
        difference += f" ({number(verdict.relative, signed=True, digits=3)}%)"
    lines = [
        (f"Mean {verdict.response}", f"{' against '.join(means(verdict))} ({direction} is better)"),
        ("Difference", difference),
    ]
    if verdict.unit != "exact":
        span = f"{number(low, signed=True)} to {number(high, signed=True)}"
        if not math.isnan(verdict.relative):
            ends = (number(100 * end / abs(verdict.baseline_mean), signed=True, digits=3) for end in (low, high))
            span += f" ({'% to '.join(ends)}%)"
        span += f", p = {verdict.p:.2g}"
        lines.append((f"{100 * verdict.confidence:.3g}% interval", span if high < math.inf else "too few runs to tell"))
    if not math.isnan(verdict.effect_size):
        lines.append(
            ("Effect size", f"{verdict.effect_size:+.2f} standard deviations of the difference by {verdict.unit}")
        )
    if not math.isnan(verdict.margin):
        lines.append(("Margin", f"{number(verdict.margin)} either way counts as equivalent"))
    where = count(verdict.instances, "unseen instance" if verdict.unseen else "instance")
    looks = "once" if verdict.consulted == 1 else f"{verdict.consulted} times"
    return [
        *lines,
        ("Evidence", f"{count(verdict.blocks, 'paired run')} on {where}; this test set was consulted {looks}"),
    ]


def advice(verdict: Verdict) -> list[str]:
    lines = list(verdict.notes)
    if verdict.runs_needed and verdict.instances_needed:
        more = verdict.instances_needed > verdict.instances
        where = f"{verdict.instances_needed:,} test instances" if more else "these instances"
        lines.append(
            f"If this difference is the true one, about {verdict.runs_needed:,} runs on {where} would settle it."
        )
    elif verdict.outcome == "inconclusive" and not verdict.interval[1] < math.inf:
        lines.append("An interval needs more paired runs in which both succeed.")
    return lines


def side_by_side(configs: Mapping[str, Config]) -> list[list[str]]:
    """A row for each parameter, with its value in each configuration."""
    names = dict.fromkeys(name for config in configs.values() for name in config)
    return [[name, *(shown(c[name]) if name in c else "(inactive)" for c in configs.values())] for name in names]


def on_limits(names: Sequence[str]) -> list[str]:
    return [f"At an end of its range: {listing(names)}. If the solver allows more, a wider one may gain."] * bool(names)
