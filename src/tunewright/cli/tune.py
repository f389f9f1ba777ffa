from tunewright.cli.options import Budget, Confirm, Margin, StudyFile
from tunewright.cli.question import USUAL, Common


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
    with common.open(study) as loaded:
        tuned = loaded.tune(budget, tuner=tuner, confirm=confirm, margin=margin)
    common.finish(loaded, tuned)
