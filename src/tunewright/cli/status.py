from tunewright.cli.opening import opened
from tunewright.cli.options import Json, Store, StudyFile
from tunewright.cli.output import show


def status(study: StudyFile, /, *, store: Store = None, json: Json = False) -> None:
    """Show the runs, failures and answers so far, also while another command is running."""
    with opened(study, store=store) as loaded:
        state = loaded.status()
    show(state, str(state), json=json)
