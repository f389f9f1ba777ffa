from typing import Literal

from tunewright.cli.opening import opened
from tunewright.cli.options import Json, Output, Store, StudyFile
from tunewright.cli.output import as_json, protect, write
from tunewright.errors import InputError


def export(
    study: StudyFile,
    what: Literal["runs", "best", "command"] = "runs",
    /,
    *,
    output: Output = None,
    store: Store = None,
    json: Json = False,
) -> None:
    """Write out the runs, or the best configuration as JSON or as a command line.

    Parameters
    ----------
    what
        "runs" gives CSV, or JSON with --json. "best" gives JSON. "command" gives a ready command line.
    output
        A file to write in place of standard output. A name that ends in .json implies --json.
    """
    from tunewright.report.tables import records_to_csv
    from tunewright.report.writing import write_file

    json = json or bool(output and output.suffix.lower() == ".json")
    with opened(study, store=store) as loaded:
        if what == "runs":
            if not (runs := loaded.runs()):
                raise InputError("there are no runs yet; make some with run, or another question")
            text = as_json(runs) if json else records_to_csv(runs)
        elif what == "best":
            text = as_json(loaded.best())
        else:
            command = loaded.command(loaded.best())
            text = as_json({"command": command}) if json else command + "\n"
    if output is None:
        write(text, "utf-8")
    else:
        protect(output, study, loaded.store)
        write_file(output, text.encode(errors="backslashreplace"))
