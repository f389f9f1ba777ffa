from typing import Literal

from tunewright.cli.common import USUAL, Common
from tunewright.cli.shared import Budget, Confirm, Margin, StudyFile, names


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
    from tunewright.report.experiments import redesigned_text

    with common.open(study) as loaded:
        result = loaded.extend(names(list(candidates)), budget, margin=margin, strategy=strategy, confirm=confirm)
    common.finish(loaded, result, redesigned_text(result))
