from tunewright.cli.opening import opened
from tunewright.cli.options import Export, Json, Output, Store, StudyFile
from tunewright.cli.output import protect, show


def report(
    study: StudyFile, /, *, output: Output = None, export: Export = None, store: Store = None, json: Json = False
) -> None:
    """Write the study's answers and their evidence as one offline HTML page. No run is made.

    Parameters
    ----------
    output
        Where to write. By default the page lies beside the store.
    """
    with opened(study, store=store) as loaded:
        protect(output, study, loaded.store)
        page = loaded.report(output, export=export)
    text = f"Report: {page}" + (f"\nFigures and tables: {export}" if export else "")
    show({"report": str(page), "export": export and str(export)}, text, json=json)
