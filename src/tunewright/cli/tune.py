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


def tune(
    study: StudyFile,
    /,
    *,
    budget: Budget = None,
    tuner: str | None = None,
    confirm: Confirm = None,
    margin: Margin = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    seed: Seed = None,
    store: Store = None,
    report: Report = True,
    json: Json = False,
) -> None:
    """Find the best setting that a budget allows, and test it against the defaults.

    Run it again to resume, or with a larger budget to carry on. Options replace what the study file says.

    Parameters
    ----------
    tuner
        auto (the default), evoca, frace, irace, paramils, paramils-basic, revac, spo or random.
    """
    from tunewright.report.terminal import tuned_text

    with opened(study, store=store, resumable=True, workers=workers, scheduler=scheduler, seed=seed) as loaded:
        tuned = loaded.tune(budget, tuner=tuner, confirm=confirm, margin=margin)
    text = tuned_text(tuned, loaded.command(tuned.best) if loaded.has_command else None)
    finish(loaded, tuned, text, json=json, report=report)
