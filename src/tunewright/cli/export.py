from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from tunewright.cli.shared import Json, Store, StudyFile, as_json, opened, write
from tunewright.errors import InputError, TunewrightError


def export(
    study: StudyFile,
    what: Literal["runs", "best", "command"] = "runs",
    /,
    *,
    output: Annotated[Path | None, Parameter(alias="-o")] = None,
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
    from tunewright.report.tables import to_csv

    json = json or bool(output and output.suffix.lower() == ".json")
    with opened(study, store=store) as loaded:
        if what == "runs":
            if not (runs := loaded.runs()):
                raise InputError("there are no runs yet; make some with tune or compare")
            text = as_json(runs) if json else to_csv(runs)
        elif what == "best":
            text = as_json(loaded.best())
        else:
            command = loaded.command(loaded.best())
            text = as_json({"command": command}) if json else command + "\n"
    if output is None:
        write(text, "utf-8")
    elif output.exists() and any(each and each.exists() and output.samefile(each) for each in (study, loaded.store)):
        raise InputError(f"{output} is the study's own file; choose another name for the export")
    else:
        try:
            output.write_text(text, encoding="utf-8", newline="")
        except OSError as error:
            raise TunewrightError(f"{output} cannot be written: {error.strerror}") from None
