from tunewright.cli.options import Budget, Confirm, Margin, StudyFile
from tunewright.cli.output import show
from tunewright.cli.question import USUAL, Common


def run(
    study: StudyFile,
    /,
    *,
    budget: Budget = None,
    dry_run: bool = False,
    confirm: Confirm = None,
    margin: Margin = None,
    common: Common = USUAL,
) -> None:
    """Answer the whole question: screen where that pays, tune, simplify, and test against the defaults.

    Run it again to resume, or with a larger budget to carry on.

    Parameters
    ----------
    dry_run
        Only state the plan, as it is for an empty store.
    """
    with common.open(study) as loaded:
        if dry_run:
            stages = loaded.plan(budget, confirm=confirm)
        else:
            studied = loaded.run(budget, confirm=confirm, margin=margin)
    if dry_run:
        show({"plan": stages}, "\n".join(map(str, stages)), json=common.json)
    else:
        common.finish(loaded, studied)
