"""Telling the user what the failed runs have in common. A mistyped flag would otherwise pass for a finding."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Sequence

from tunewright.phrases import assignments, count, printable
from tunewright.runs.outcome import Status
from tunewright.runs.store import Run

MOST_SEARCHED = 5_000
LEAST_FOR_A_CULPRIT = 4
LONGEST_QUOTE = 200


def account_of_failures(runs: Sequence[Run], *, timeouts_are_usual: bool) -> str | None:
    failed = [run for run in runs if run.outcome.is_failure]
    if not (failed := [run for run in failed if not (timeouts_are_usual and run.outcome.status is Status.TIMEOUT)]):
        return None
    text = f"{len(failed):,} of the {count(len(runs), 'stored run')} failed"
    if found := _culprit(runs[:MOST_SEARCHED], {run.id for run in failed}):
        (name, value), failed = found
        text += f", among them every one with {assignments({name: value})}"
    first = failed[0].outcome
    last_line = first.output.strip().rpartition("\n")[2][-LONGEST_QUOTE:]
    quote = f'; it last printed "{last_line}"' if last_line not in first.reason else ""
    return printable(f"{text}. The first: {first.status} ({first.reason}){quote}.")


def _culprit(runs: Sequence[Run], failed: set[int]) -> tuple[tuple[str, object], list[Run]] | None:
    """The value that explains most failures, of those with which no run worked."""
    values = [(run, json.loads(run.setting).items()) for run in runs]
    worked = {item for run, items in values if run.id not in failed for item in items}
    counts = Counter(item for run, items in values if run.id in failed for item in items if item not in worked)
    for item, times in counts.most_common(1):
        if times >= LEAST_FOR_A_CULPRIT:
            return item, [run for run, items in values if item in items]
    return None
