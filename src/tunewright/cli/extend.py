from typing import Literal

from tunewright.cli.shared import (
    Budget,
    Confirm,
    Json,
    Margin,
    Report,
    Scheduler,
    Seed,
    Store,
    StudyFile,
    Workers,
    finish,
    names,
    opened,
)


def extend(
    study: StudyFile,
    /,
    *candidates: str,
    budget: Budget = None,
    margin: Margin = None,
    strategy: Literal["stepwise", "forward"] = "stepwise",
    confirm: Confirm = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    seed: Seed = None,
    store: Store = None,
    report: Report = True,
    json: Json = False,
) -> None:
    """Find which new components gain more than the margin over today's algorithm, re-tuned.

    Parameters
    ----------
    candidates
        The new components. By default, those that are off in the baseline.
    strategy
        "forward" never takes an addition back.
    """
    from tunewright.report.experiments import redesigned_text

    with opened(study, store=store, resumable=True, workers=workers, scheduler=scheduler, seed=seed) as loaded:
        result = loaded.extend(names(list(candidates)), budget, margin=margin, strategy=strategy, confirm=confirm)
    finish(loaded, result, redesigned_text(result), json=json, report=report)
