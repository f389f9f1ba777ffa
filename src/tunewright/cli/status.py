from tunewright.cli.shared import Json, Store, StudyFile, opened, show


def status(study: StudyFile, /, *, store: Store = None, json: Json = False) -> None:
    """Show the runs, failures and answers so far, also while another command is running."""
    from tunewright.report.terminal import status_text

    with opened(study, store=store) as loaded:
        state = loaded.status()
    show(state, status_text(state), json=json)
