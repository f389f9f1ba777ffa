from pathlib import Path

from tunewright.cli.options import Desire, Export, Json, Names, Output, Report, names
from tunewright.cli.output import note, protect, show


def analyse(
    results: Path,
    /,
    *,
    response: Names = None,
    factors: Names = None,
    block: Names = None,
    maximise: Names = None,
    terms: Names = None,
    desire: Desire = None,
    alpha: float = 0.05,
    transform: str = "auto",
    tab: str | None = None,
    output: Output = None,
    export: Export = None,
    report: Report = True,
    json: Json = False,
) -> None:
    """Find the effects, and the optimum, in the results of an experiment that you ran elsewhere.

    Parameters
    ----------
    results
        A CSV or xlsx file with a header and one row for each run.
    response
        The columns of results. By default, the numbers that are not factors.
    factors
        Their columns, perhaps with levels as in time=80:90; or a study file. By default, those with a few levels.
    block
        The columns that name a run's block, or none. By default, any named block, replicate, instance or seed.
    maximise
        The responses for which higher is better.
    terms
        The model to fit, such as A B A:B A^2, in place of the one that the runs suggest.
    alpha
        The accepted chance of a false finding.
    transform
        As in screen.
    tab
        The workbook's tab, if several hold such a table.
    output
        Where to write the report. By default it lies beside the results.
    """
    from tunewright import elsewhere
    from tunewright.formats.arguments import parse_factors, parse_levels

    protect(output, results)
    named = parse_factors(factors) if factors else ()
    analysed = elsewhere.analyse(
        results,
        names(response),
        factors=named,
        block=None if block is None else [] if block == ["none"] else names(block),
        maximise=names(maximise),
        terms=names(terms),
        desire=parse_levels(desire or []),
        alpha=alpha,
        transform=transform,
        tab=tab,
    )
    show(analysed, str(analysed), json=json)
    if report:
        from tunewright.report.writing import free_for_report

        page = output or free_for_report(results.with_suffix(".html"))
        note(f"Report: {elsewhere.write_report(analysed, page, title=results.name, export=export)}")
