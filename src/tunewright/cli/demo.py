from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from tunewright.cli.shared import Json, Workers, note, opened, show, write_new
from tunewright.errors import InputError, whole


def demo(
    name: Literal["acs"] = "acs",
    /,
    *,
    folder: Path | None = None,
    cities: Annotated[tuple[int, ...], Parameter(consume_multiple=True)] = (100, 200),
    stagnation: int = 20,
    workers: Workers = None,
    json: Json = False,
) -> None:
    """Screen and model Ant Colony System on generated instances, and write the report.

    Parameters
    ----------
    name
        The case study.
    folder
        Where to write the study. By default, a new folder named after it. Run it again there to resume.
    cities
        The sizes of the instances.
    stagnation
        A run ends after so many iterations without improvement.
    """
    if not find_spec("numba"):
        raise InputError('the demo needs Numba; install tunewright with its extra, as in: pip install ".[solvers]"')
    from tunewright.report.experiments import modelled_text, screened_text
    from tunewright.solvers.acs_study import study_files

    sizes, patience = [whole("cities", size, 10, 10_000) for size in cities], whole("stagnation", stagnation, 1)
    folder = folder or Path(f"tunewright-{name}")
    note(f"Writing the study to {folder}. The first time, the solver is also compiled.")
    write_new(folder, study_files(sizes, patience), same_is_fine=True)
    with opened(folder / "study.toml", resumable=True, workers=workers) as study:
        screened, modelled = study.screen(), study.model()
        page = study.report()
    text = "\n\n".join([screened_text(screened), modelled_text(modelled, None), f"Report: {page}"])
    show(
        {"study": str(folder / "study.toml"), "report": str(page), "screen": screened, "model": modelled},
        text,
        json=json,
    )
