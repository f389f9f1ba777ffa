from typing import Literal

from tunewright.cli.options import Json, Names, Output, names
from tunewright.cli.output import as_json, note, write
from tunewright.errors import InputError


def design(
    *factors: str,
    kind: Literal["fraction", "factorial", "plackett-burman", "composite"] = "fraction",
    runs: int | None = None,
    resolution: int | None = None,
    important: Names = None,
    fold: Names = None,
    centre: int | None = None,
    axial: float | Literal["face", "rotatable"] | None = None,
    blocks: int = 1,
    replicates: int | None = None,
    effect: float | None = None,
    power: float = 0.8,
    alpha: float = 0.05,
    response: Names = None,
    seed: int = 1,
    output: Output = None,
    json: Json = False,
) -> None:
    """Write a run sheet for an experiment that you run elsewhere.

    Parameters
    ----------
    factors
        A study file, a count, or factors such as time=80:90 rule=swap,insert.
    runs
        The size of a fraction or of a Plackett-Burman design.
    resolution
        In place of the runs: the smallest fraction of this resolution. The default is 4.
    important
        Factors, or interactions such as a:b, to place on the clearest columns.
    fold
        Add, as further blocks, the runs with these factors reversed, or "all".
    centre
        Centre runs in each block.
    axial
        The distance of a composite's axial runs: face (the default), rotatable or a number.
    blocks
        Split the design into so many blocks.
    replicates
        Copies of the design, each in blocks of its own.
    effect
        In place of the replicates: as many as it takes to find an effect of so many standard deviations.
    power
        The wanted chance of finding it.
    alpha
        The level of the test.
    response
        The names of the empty columns for the results.
    seed
        Fixes the order of the runs.
    output
        A new .csv or .xlsx file, in place of standard output.
    """
    from tunewright import elsewhere
    from tunewright.formats.arguments import parse_factors
    from tunewright.report.tables import records_to_csv, write_sheet

    if output and output.is_file():
        raise InputError(f"{output} already exists, and may hold results; choose another name")
    designed = elsewhere.design(
        parse_factors(factors),
        kind=kind,
        runs=runs,
        resolution=resolution,
        important=names(important),
        fold=names(fold),
        centre=centre,
        axial=axial,
        blocks=blocks,
        replicates=replicates,
        effect=effect,
        power=power,
        alpha=alpha,
        responses=names(response) or ["response"],
        seed=seed,
    )
    if output:
        write_sheet(output, designed.rows)
    if json or not output:
        write(as_json(designed) if json else records_to_csv(designed.rows), "utf-8")
    note(str(designed))
