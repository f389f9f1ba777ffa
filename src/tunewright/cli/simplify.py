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
    opened,
)


def simplify(
    study: StudyFile,
    /,
    *,
    budget: Budget = None,
    margin: Margin = None,
    strategy: Literal["search", "backward", "collective"] = "search",
    executions: int = 20,
    confirm: Confirm = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    seed: Seed = None,
    store: Store = None,
    report: Report = True,
    json: Json = False,
) -> None:
    """Find the fewest components that lose no more than the margin, with the rest re-tuned.

    Parameters
    ----------
    strategy
        "backward" starts with every component on and makes no swaps. "collective" counts what independent tunings use.
    executions
        The tunings of the collective strategy.
    """
    from tunewright.report.experiments import redesigned_text

    with opened(study, store=store, resumable=True, workers=workers, scheduler=scheduler, seed=seed) as loaded:
        result = loaded.simplify(budget, margin=margin, strategy=strategy, executions=executions, confirm=confirm)
    finish(loaded, result, redesigned_text(result), json=json, report=report)
