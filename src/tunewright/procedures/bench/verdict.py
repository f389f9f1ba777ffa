"""Is it better? From paired runs to a verdict."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Literal, NamedTuple

import numpy as np

from tunewright.procedures.bench.objective import Margin
from tunewright.procedures.results.basic import Conclusion, Verdict
from tunewright.stats import paired

Unit = Literal["instance", "seed", "exact"]


class Measured(NamedTuple):
    """One configuration on one block. A failed run has a value only if the response declares a penalty."""

    instance: int
    name: str
    value: float | None
    failed: bool


@dataclass(frozen=True)
class Terms:
    """How to judge. `sign` is 1 if lower is better; `available` counts the test instances."""

    response: str
    sign: int
    margin: Margin
    unit: Unit
    available: int
    unseen: bool
    consulted: int
    notes: Sequence[str] = ()


class _Pairing:
    """A challenger and the baseline on the same blocks."""

    def __init__(self, old: Sequence[Measured], new: Sequence[Measured], unit: Unit) -> None:
        values, extra_failures = defaultdict(list), defaultdict[int, int](int)
        for block, (a, b) in enumerate(zip(old, new, strict=True)):
            extra_failures[a.instance if unit == "instance" else block] += b.failed - a.failed
            if a.value is not None and b.value is not None:
                values[a.instance].append((a.value, b.value))
        pairs = [np.array(each) for each in values.values()]
        names = {each.instance: each.name for each in old}
        self.pairs = tuple(
            (names[at], fmean(a for a, _ in both), fmean(b for _, b in both)) for at, both in values.items()
        )
        self.blocks = len(old)
        self.groups = [each[:, 1] - each[:, 0] for each in pairs]
        self.means: list[float] = (
            np.mean([each.mean(axis=0) for each in pairs], axis=0).tolist() if pairs else [math.nan] * 2
        )
        self.failures = sum(each.failed for each in old), sum(each.failed for each in new)
        more, fewer = (sum(side * each > 0 for each in extra_failures.values()) for side in (1, -1))
        agreed = (more - fewer) * (self.failures[1] - self.failures[0]) > 0
        self.failure_p = 1.0 if not agreed else 0.0 if unit == "exact" else paired.sign_test(more, fewer)
        self.estimate = (paired.across_instances if unit == "instance" else paired.across_seeds)(self.groups)
        if unit == "exact" and pairs:
            self.estimate = paired.Estimate(self.estimate.mean, 0.0)


def judge(measured: Mapping[str, Sequence[Measured]], terms: Terms) -> dict[str, Verdict]:
    """A verdict on each configuration against the first, with Holm's correction across them."""
    baseline, *challengers = measured
    pairings = [_Pairing(measured[baseline], measured[name], terms.unit) for name in challengers]
    p_values, levels = paired.holm([each.estimate.p for each in pairings])
    failure_ps, _ = paired.holm([each.failure_p for each in pairings])
    verdicts = {}
    for name, pairing, p, level, failure_p in zip(challengers, pairings, p_values, levels, failure_ps, strict=True):
        estimate, (old_mean, new_mean) = pairing.estimate, pairing.means
        interval, margin = estimate.interval(level), terms.margin.in_units(old_mean)
        outcome = _weigh_failures(_from_interval(interval, margin, terms.sign), pairing.failures, failure_p)
        needed = _needed(pairing, margin, level, terms) if outcome == "inconclusive" else None
        spread = estimate.error * math.sqrt(
            len(pairing.groups) if terms.unit == "instance" else sum(map(len, pairing.groups))
        )
        verdicts[name] = Verdict(
            outcome=outcome,
            difference=estimate.mean,
            interval=interval,
            confidence=1 - level,
            p=p,
            relative=100 * estimate.mean / abs(old_mean) if old_mean else math.nan,
            effect_size=estimate.mean / spread if 0 < spread < math.inf else math.nan,
            margin=margin,
            name=name,
            baseline=baseline,
            response=terms.response,
            goal="min" if terms.sign > 0 else "max",
            mean=new_mean,
            baseline_mean=old_mean,
            failures=pairing.failures[1],
            baseline_failures=pairing.failures[0],
            blocks=pairing.blocks,
            instances=len({each.instance for each in measured[name]}),
            unit=terms.unit,
            unseen=terms.unseen,
            consulted=terms.consulted,
            runs_needed=needed and needed[0] * len(measured),
            instances_needed=needed and needed[1],
            pairs=pairing.pairs,
            notes=(*_failure_notes(pairing, name, baseline, failure_p), *terms.notes),
        )
    return verdicts


def _from_interval(interval: tuple[float, float], margin: float, sign: int) -> Conclusion:
    low, high = sorted(sign * end for end in interval)
    if -margin <= low and high <= margin:
        return "equivalent"
    return "better" if high < 0 else "worse" if low > 0 else "inconclusive"


def _weigh_failures(outcome: Conclusion, failures: tuple[int, int], p: float) -> Conclusion:
    """Failing more often rules out "better" and "equivalent". A clear difference in failures decides by itself."""
    old, new = failures
    if new > old:
        return "worse" if outcome == "worse" or p < paired.ALPHA else "inconclusive"
    if new < old:
        return "inconclusive" if outcome == "worse" else "better" if p < paired.ALPHA else outcome
    return outcome


def _needed(pairing: _Pairing, margin: float, level: float, terms: Terms) -> tuple[int, int] | None:
    """The blocks and instances that would probably settle it, if the true difference is the one observed."""
    estimate = pairing.estimate
    # An interval settles the matter by clearing zero or by fitting inside the margin, whichever is nearer.
    room = max(abs(estimate.mean), margin - abs(estimate.mean))
    if (
        not 0 < estimate.error < math.inf
        or not room
        or _from_interval(estimate.interval(level), margin, 1) != "inconclusive"
    ):
        return None
    if terms.unit == "instance":
        blocks, instances = paired.blocks_needed(pairing.groups, room, terms.available, level)
    else:
        instances = len(pairing.groups)
        blocks = paired.units_needed(estimate.error * math.sqrt(sum(map(len, pairing.groups))), room, level)
    return max(blocks, pairing.blocks + 1), instances


def _failure_notes(pairing: _Pairing, name: str, baseline: str, p: float) -> list[str]:
    old, new = pairing.failures
    if not old and not new:
        return []
    notes = [f"In {pairing.blocks} runs each, {name} failed {new} and {baseline} failed {old}."]
    if old != new:
        notes[0] += f" The sign test on failures gives p = {p:.2g}."
    if left_out := pairing.blocks - sum(map(len, pairing.groups)):
        notes.append(f"The means leave out the {left_out} pairs in which either failed; a penalty would count them.")
    else:
        notes.append("The means count each failure at the declared penalty.")
    if new > old:
        notes.append('A configuration that fails more often is never called "better" or "equivalent".')
    return notes
