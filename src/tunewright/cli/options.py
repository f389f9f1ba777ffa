"""The options that several commands take, each described once."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

StudyFile = Annotated[Path, Parameter(help="The study file, or an irace scenario.")]
Json = Annotated[bool, Parameter(help="Print the result's fields as JSON, and nothing else.")]
Workers = Annotated[int | None, Parameter(help="How many runs to make at once.")]
Scheduler = Annotated[
    str | None, Parameter(help='The address of a Dask scheduler to make the runs on, or "local" for this machine.')
]
Budget = Annotated[str | None, Parameter(help='Runs for the search, target time such as "2h", or "30min wall".')]
Confirm = Annotated[int | None, Parameter(help="The runs for the verdict, on top of the budget; 0 skips it.")]
Store = Annotated[
    Path | None, Parameter(help="The file that keeps the runs. By default it lies beside the study file.")
]
Margin = Annotated[
    str | None, Parameter(help='The difference too small to care about, in response units or as in "1%" (the default).')
]
Names = Annotated[list[str] | None, Parameter(consume_multiple=True)]
Output = Annotated[Path | None, Parameter(alias="-o")]
Report = Annotated[bool, Parameter(negative="--no-report", help="Write the HTML report.")]
Export = Annotated[
    Path | None, Parameter(help="A folder for each figure as SVG and PDF, and each table as CSV and LaTeX.")
]
Desire = Annotated[
    list[str] | None,
    Parameter(
        consume_multiple=True,
        help="Responses to trade against each other: NAME, NAME=WORST:BEST or NAME=LOWEST:TARGET:HIGHEST.",
    ),
]


def names(given: list[str] | None) -> list[str]:
    """Separated by spaces or by commas."""
    return [name.strip() for each in given or () for name in each.split(",") if name.strip()]
