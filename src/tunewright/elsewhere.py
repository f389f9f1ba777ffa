"""The front door for experiments that are run elsewhere: a run sheet out, and results in."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, TypeAlias

from tunewright.designs.design import factor_names
from tunewright.errors import InputError, one_of
from tunewright.formats.column_roles import Roles
from tunewright.formats.result_sheets import read_results
from tunewright.formats.sheet_files import read_sheet
from tunewright.formats.sheets import sheet_of
from tunewright.formats.text import blamed_on
from tunewright.procedures.analyse import analyse as analyse_table
from tunewright.procedures.analysis.optimum import read_wishes
from tunewright.procedures.analysis.region import Region
from tunewright.procedures.design import Designed, SheetOptions, lay_out
from tunewright.procedures.results.experiments import Analysed
from tunewright.report.sections import of_sheet
from tunewright.space import Space
from tunewright.stats.experiment import Factor
from tunewright.stats.frames import factor_at
from tunewright.stats.power import check_rates
from tunewright.stats.transforms import TRANSFORMS

Factors: TypeAlias = Space | Mapping[str, Sequence[Any] | None] | Sequence[str]


def design(
    factors: Factors | int,
    *,
    kind: Literal["fraction", "factorial", "plackett-burman", "composite"] = "fraction",
    runs: int | None = None,
    resolution: int | None = None,
    important: Sequence[str] = (),
    fold: Sequence[str] = (),
    centre: int | None = None,
    axial: float | Literal["face", "rotatable"] | None = None,
    blocks: int = 1,
    replicates: int | None = None,
    effect: float | None = None,
    power: float = 0.8,
    alpha: float = 0.05,
    responses: Sequence[str] = ("response",),
    seed: int = 1,
) -> Designed:
    """A run sheet in natural units and random order, with an empty column for each response.

    Parameters
    ----------
    factors
        A space, a count, or names, each perhaps with (low, high) or a list of values.
    runs, resolution, important, axial
        As in `designs.fraction` and `designs.composite`.
    fold
        Add, as further blocks, the runs with these factors reversed, or "all".
    centre, blocks, replicates
        The centre runs in each block; the blocks to split the design into; and its copies, in blocks of their own.
    effect, power, alpha
        In place of `replicates`: as many as it takes to find a main effect of so many standard deviations.

    Examples
    --------
    >>> sheet = design({"heat": (80, 90), "rule": ["swap", "insert"]}, responses=["cost"])
    >>> len(sheet.rows), list(sheet.rows[0])
    (4, ['run', 'heat', 'rule', 'cost'])
    """
    region = Region.of(factors) if isinstance(factors, Space) else None
    declared = _declared(factor_names(factors) if isinstance(factors, int) else factors)
    options = SheetOptions(
        kind=kind,
        runs=runs,
        resolution=resolution,
        important=_listed(important),
        fold=_listed(fold),
        centre=centre,
        axial=axial,
        blocks=blocks,
        replicates=replicates,
        effect=effect,
        power=power,
        alpha=alpha,
        seed=seed,
    )
    return lay_out([each or Factor(name) for name, each in declared.items()], region, _listed(responses), options)


def analyse(
    results: Any,
    response: Sequence[str] = (),
    *,
    factors: Factors = (),
    block: Sequence[str] | None = None,
    maximise: Sequence[str] = (),
    terms: Sequence[str] = (),
    desire: Mapping[str, Sequence[float] | None] | Sequence[str] | None = None,
    alpha: float = 0.05,
    transform: str = "auto",
    tab: str | None = None,
) -> Analysed:
    """Find the effects in a table of runs, and the optimum if its design can fit a quadratic.

    Parameters
    ----------
    results
        A CSV or xlsx file, a pandas frame, or a dict of columns.
    response, factors, block
        Columns. By default the factors are those with a few recurring levels, the responses are the other numbers,
        and the blocks come from any named block, replicate, instance or seed. The first step says what was chosen.
    maximise
        The responses for which higher is better.
    terms
        The model to fit, such as ``["A", "B", "A:B"]``, in place of the one that the runs suggest.
    desire, alpha, transform
        As in `Study.model` and `Study.screen`.
    tab
        The workbook's tab, if several hold such a table.
    """
    check_rates(1, alpha)
    one_of("transform", transform, TRANSFORMS)
    roles = Roles(_listed(response), _declared(factors), None if block is None else _listed(block), _listed(maximise))
    is_file = isinstance(results, str | os.PathLike)
    with blamed_on(Path(results) if is_file else "the results"):
        sheet = read_sheet(Path(results), [*roles.responses, *roles.factors], tab) if is_file else sheet_of(results)
        region = Region.of(factors) if isinstance(factors, Space) else None
        return analyse_table(*read_results(sheet, roles), region, _listed(terms), read_wishes(desire), alpha, transform)


def write_report(
    analysed: Analysed,
    path: str | os.PathLike[str],
    *,
    title: str = "Analysis",
    export: str | os.PathLike[str] | None = None,
) -> Path:
    """Write what `analyse` returned as `Study.report` writes a study."""
    from tunewright.report import render

    render.write_report(of_sheet(title, analysed), Path(path), Path(export) if export else None)
    return Path(path)


def _declared(factors: Factors) -> dict[str, Factor | None]:
    if isinstance(factors, Space):
        region = Region.of(factors)
        bounded = {slot.name for slot in factors.coding.slots if slot.bound_parents}
        return {each.name: None if each.name in bounded else each for each in region.factors}
    if not isinstance(factors, Mapping | Sequence):
        raise InputError(f"factors must be a space, a count, names, or names with their levels, not {factors!r}")
    levels = factors if isinstance(factors, Mapping) else dict.fromkeys(_listed(factors))
    return {name: None if each is None else factor_at(name, each) for name, each in levels.items()}


def _listed(names: Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)
