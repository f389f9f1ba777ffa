"""Catching a change that no file shows, such as a binary rebuilt behind a wrapper, by repeating stored runs."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from enum import Enum, auto

from tunewright.runs.outcome import Outcome, Status
from tunewright.runs.responses import Response, Responses
from tunewright.runs.store import Run

# These depend on the machine's load, so they say nothing about the program.
UNSTEADY = (Status.TIMEOUT, Status.MEMORY)
STATUS = object()
PLAIN = Response()


class Finding(Enum):
    SAME = auto()
    CHANGED = auto()
    NOISY = auto()


def choose(runs: Sequence[Run], responses: Responses) -> list[Run]:
    """Up to three runs, spread over the study, with a failure among them if there is one: it may have been fixed."""
    succeeded = [run for run in runs if run.outcome.ok]
    failed = [run for run in runs if not run.outcome.ok and run.outcome.status not in UNSTEADY]
    if not succeeded or not _steady_names(succeeded[0].outcome, responses):
        return []
    chosen = [succeeded[-1], succeeded[0], failed[-1] if failed else succeeded[len(succeeded) // 2]]
    return list({run.id: run for run in chosen}.values())


def spot_check(runs: Sequence[Run], responses: Responses, repeat: Callable[[Sequence[Run]], list[Outcome]]) -> Finding:
    """The target has changed if a response now repeats itself but differs from what is stored."""
    names = _steady_names(runs[0].outcome, responses)

    def differing(first: Sequence[Outcome], second: Sequence[Outcome]) -> set[object]:
        pairs = [
            (a, b) for a, b in zip(first, second, strict=True) if a.status not in UNSTEADY and b.status not in UNSTEADY
        ]
        found: set[object] = {STATUS} if any(a.status != b.status for a, b in pairs) else set()
        worked = [(a.values, b.values) for a, b in pairs if a.ok and b.ok]
        return found | {name for name in names for a, b in worked if a.get(name) != b.get(name)}

    fresh = repeat(runs)
    if not (suspects := differing([run.outcome for run in runs], fresh)):
        return Finding.SAME
    # Twice, because a coarse clock can agree with itself once by chance.
    noisy: set[object] = set()
    for _ in range(2):
        noisy |= differing(fresh, repeat(runs))
        if suspects <= noisy:
            return Finding.NOISY if noisy >= set(names) else Finding.SAME
    return Finding.CHANGED


def _steady_names(outcome: Outcome, responses: Responses) -> list[str]:
    return [name for name in outcome.values if responses.get(name, PLAIN).repeats]
