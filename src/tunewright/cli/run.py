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
    show,
)


def run(
    study: StudyFile,
    /,
    *,
    budget: Budget = None,
    dry_run: bool = False,
    confirm: Confirm = None,
    margin: Margin = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    seed: Seed = None,
    store: Store = None,
    report: Report = True,
    json: Json = False,
) -> None:
    """Answer the whole question: screen where that pays, tune, simplify, and test against the defaults.

    Run it again to resume, or with a larger budget to carry on.

    Parameters
    ----------
    dry_run
        Only state the plan.
    """
    from tunewright.report.experiments import studied_text

    with opened(study, store=store, resumable=True, workers=workers, scheduler=scheduler, seed=seed) as loaded:
        if dry_run:
            stages = loaded.plan(budget, confirm=confirm)
        else:
            studied = loaded.run(budget, confirm=confirm, margin=margin)
    if dry_run:
        show({"plan": stages}, "\n".join(map(str, stages)), json=json)
    else:
        text = studied_text(studied, loaded.command(studied.best) if loaded.has_command else None)
        finish(loaded, studied, text, json=json, report=report)
