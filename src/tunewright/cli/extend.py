from typing import Literal

from tunewright.cli.options import Budget, Confirm, Margin, StudyFile, names
from tunewright.cli.question import USUAL, Common


def extend(
    study: StudyFile,
    /,
    *candidates: str,
    budget: Budget = None,
    margin: Margin = None,
    strategy: Literal["stepwise", "forward"] = "stepwise",
    confirm: Confirm = None,
    common: Common = USUAL,
) -> None:
    """Find which new components gain more than the margin over today's algorithm, re-tuned.

    Parameters
    ----------
    candidates
        The new components. By default, those that are off in the baseline.
    strategy
        "forward" never takes an addition back.
    """
    with common.open(study) as loaded:
        result = loaded.extend(names(list(candidates)), budget, margin=margin, strategy=strategy, confirm=confirm)
    common.finish(loaded, result)
