from typing import Literal

from tunewright.cli.options import Budget, Confirm, Margin, StudyFile
from tunewright.cli.question import USUAL, Common


def simplify(
    study: StudyFile,
    /,
    *,
    budget: Budget = None,
    margin: Margin = None,
    strategy: Literal["search", "backward", "collective"] = "search",
    executions: int = 20,
    confirm: Confirm = None,
    common: Common = USUAL,
) -> None:
    """Find the fewest components that lose no more than the margin, with the rest re-tuned.

    Parameters
    ----------
    strategy
        "backward" starts with every component on and makes no swaps. "collective" counts what independent tunings use.
    executions
        The tunings of the collective strategy.
    """
    with common.open(study) as loaded:
        result = loaded.simplify(budget, margin=margin, strategy=strategy, executions=executions, confirm=confirm)
    common.finish(loaded, result)
