import sys

from tunewright.cli.opening import opened
from tunewright.cli.options import Json, Scheduler, StudyFile
from tunewright.cli.output import show


def check(study: StudyFile, /, *, scheduler: Scheduler = None, json: Json = False) -> None:
    """Validate a study and show one trial run: its command, its output and what was read."""
    with opened(study, scheduler=scheduler) as loaded:
        checked = loaded.check()
    show(checked, str(checked), json=json)
    if not checked.ok:
        sys.exit(1)
