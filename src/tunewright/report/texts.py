"""Any result as the command line shows it."""

from __future__ import annotations

from tunewright.procedures.results.basic import Checked, Compared, Importance, StudyStatus, Tuned, Verdict
from tunewright.report import terminal


def text_of(result: object, command: str | None = None) -> str:
    """`command` is the command line of the result's best configuration."""
    match result:
        case Tuned():
            return terminal.tuned_text(result, command)
        case Compared():
            return terminal.compared_text(result)
        case Verdict():
            return terminal.verdict_text(result)
        case Importance():
            return terminal.importance_text(result)
        case Checked():
            return terminal.checked_text(result)
        case StudyStatus():
            return terminal.status_text(result)
    from tunewright.report.experiments import experiment_text  # Only these need SciPy.

    return experiment_text(result, command)
