"""The runs of other questions that a search may learn from."""

from __future__ import annotations

import json
from contextlib import suppress

from tunewright.errors import InputError
from tunewright.procedures.bench.setup import Bench
from tunewright.runs.questions import Question
from tunewright.runs.store import Run


def free_evidence(bench: Bench, question: Question) -> list[Run]:
    """Other questions' runs from before this one began, unless their search could see our test instances."""
    runner, split = bench.runner, bench.split
    train, unseen = {runner.ids[each.key] for each in split.train}, split.unseen
    innocent = {each.id for each in bench.questions.all() if each.searches.isdisjoint(unseen)}
    usable = []
    for run in runner.stored.values():
        instance, seed = run.block
        if run.id <= question.evidence and run.origin.question in innocent and instance in train and split.shows(seed):
            with suppress(InputError):  # The space may have changed since.
                config = bench.setup.space.validate(json.loads(run.setting))
                if runner.key(config, runner.instances[instance], seed) == run.key:
                    usable.append(run)
    # Ids follow the order of finishing, which depends on the workers.
    return sorted(usable, key=lambda run: (run.origin.question, run.origin.leg or 0, run.origin.position or 0, run.key))
