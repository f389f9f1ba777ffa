from tunewright.cli.common import USUAL, Common
from tunewright.cli.shared import Budget, Confirm, Margin, StudyFile


def tune(
    study: StudyFile,
    /,
    *,
    budget: Budget = None,
    tuner: str | None = None,
    confirm: Confirm = None,
    margin: Margin = None,
    common: Common = USUAL,
) -> None:
    """Find the best setting that a budget allows, and test it against the defaults.

    Run it again to resume, or with a larger budget to carry on. Options replace what the study file says.

    Parameters
    ----------
    tuner
        auto (the default), evoca, frace, irace, paramils, paramils-basic, revac, spo or random.
    """
    from tunewright.report.terminal import tuned_text

    with common.open(study) as loaded:
        tuned = loaded.tune(budget, tuner=tuner, confirm=confirm, margin=margin)
    text = tuned_text(tuned, loaded.command(tuned.best) if loaded.has_command else None)
    common.finish(loaded, tuned, text)
