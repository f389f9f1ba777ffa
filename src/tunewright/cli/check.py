import sys

from tunewright.cli.shared import Json, Scheduler, StudyFile, opened, show


def check(study: StudyFile, /, *, scheduler: Scheduler = None, json: Json = False) -> None:
    """Validate a study and show one trial run: its command, its output and what was read."""
    from tunewright.report.terminal import checked_text

    with opened(study, scheduler=scheduler) as loaded:
        checked = loaded.check()
    show(checked, checked_text(checked), json=json)
    if not checked.ok:
        sys.exit(1)
