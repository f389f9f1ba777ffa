from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from tunewright.cli.opening import opened
from tunewright.cli.options import Json, Workers
from tunewright.cli.output import note, show, write_new
from tunewright.errors import InputError, whole


def demo(
    name: Literal["acs", "rais", "ant-solver", "nk", "moais"] = "acs",
    /,
    *,
    folder: Path | None = None,
    budget: int | None = None,
    cities: Annotated[tuple[int, ...], Parameter(consume_multiple=True)] = (100, 200),
    stagnation: int = 20,
    workers: Workers = None,
    json: Json = False,
) -> None:
    """Run a case study on generated instances, and write its report.

    Parameters
    ----------
    name
        acs screens and models Ant Colony System. The others find which components of their solver can go.
    folder
        Where to write the study. By default, a new folder named after it. Run it again there to resume.
    budget
        The runs of each search, in place of the study's own number.
    cities
        For acs, the sizes of the instances.
    stagnation
        For acs, a run ends after so many iterations without improvement.
    """
    if not find_spec("numba") or not find_spec("moocore"):
        raise InputError('the demos need the solvers extra; install tunewright as in: pip install ".[solvers]"')
    from tunewright.report import terminal
    from tunewright.solvers.studies import answers, study_files
    from tunewright.study import Study

    sizes, patience = [whole("cities", size, 10, 10_000) for size in cities], whole("stagnation", stagnation, 1)
    path = (folder or Path(f"tunewright-{name}")) / "study.toml"
    note(f"Writing the study to {path}. The first time, the solver is also compiled.")
    write_new(path.parent, study_files(name, sizes, patience), same_is_fine=True)
    with opened(path, resumable=True, workers=workers) as study:

        def apart(label: str) -> Study:
            return Study.read(path, store=f"{label}.db", workers=workers, progress=True)

        results = dict(answers(name, study, apart, budget))
        page = study.report()
    text = terminal.paragraphs(*map(str, results.values()), f"Report: {page}")
    show({"study": str(path), "report": str(page), **results}, text, json=json)
