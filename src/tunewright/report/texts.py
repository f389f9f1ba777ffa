"""Any result as the command line shows it."""

from __future__ import annotations

from tunewright.procedures.findings import Modelled, Screened
from tunewright.procedures.redesigns import Extended, Simplified
from tunewright.procedures.results import Checked, Compared, StudyStatus, Tuned, Verdict
from tunewright.procedures.studied import Studied
from tunewright.report import experiments, terminal


def text_of(result: object) -> str:
    match result:
        case Studied():
            return experiments.studied_text(result, None)
        case Screened():
            return experiments.screened_text(result) if result.table else experiments.planned_text(result)
        case Modelled():
            return experiments.modelled_text(result, None)
        case Simplified() | Extended():
            return experiments.redesigned_text(result)
        case Tuned():
            return terminal.tuned_text(result, None)
        case Compared():
            return terminal.compared_text(result)
        case Verdict():
            return terminal.verdict_text(result)
        case Checked():
            return terminal.checked_text(result)
        case StudyStatus():
            return terminal.status_text(result)
    return repr(result)
