"""The results of an experiment that was run elsewhere, as a table of runs in coded units."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from tunewright.errors import InputError, suggest
from tunewright.formats.cells import same_name
from tunewright.formats.column_roles import ORDER_COLUMNS, Roles, run_order, work_out
from tunewright.formats.sheets import Sheet
from tunewright.phrases import as_text, listing
from tunewright.procedures.analysis.narration import level
from tunewright.procedures.analysis.run_tables import LEAST_INSTANCES_AS_UNITS
from tunewright.procedures.results.experiments import RunTable, Step
from tunewright.stats.experiment import Experiment, Factor, Floats, numbered

LOW_TO_HIGH = ("-", "\u2212", "low", "off", "no", "false", "0", "medium", "mid", "+", "high", "on", "yes", "true")


def read_results(sheet: Sheet, roles: Roles) -> tuple[RunTable, Step]:
    if len(sheet.rows) < 3:
        raise InputError(f"it has {len(sheet.rows)} runs below its header, which is too few to analyse")
    roles = work_out(sheet, roles)
    names, responses, blocks, known = list(roles.factors), roles.responses, roles.blocks or [], run_order(sheet)
    order = known or list(range(len(sheet.rows)))
    factors, columns = zip(*(_coded(sheet, name, roles.factors.get(name)) for name in names), strict=True)
    x = np.column_stack(columns)[order]
    labels = [[_filled(sheet, name)[row] for row in order] for name in blocks] or [[""] * len(order)]
    keys = list(zip(*labels, strict=True))
    values = {name: np.array(sheet.numbers(name), dtype=float)[order] for name in responses}
    units = numbered(labels[0])
    treatments = Experiment(factors, x, units).treatments()
    # Only complete copies of the design can each give their own estimate of every effect.
    copies = len({frozenset(treatments[units == unit].tolist()) for unit in set(units.tolist())}) == 1
    table = RunTable(
        factors=factors,
        properties=(),
        x=x.tolist(),
        blocks=numbered(keys).tolist(),
        block_names=[", ".join(key) for key in dict.fromkeys(keys)],
        unit=blocks[0] if copies and units.max() + 1 >= LEAST_INSTANCES_AS_UNITS else "run",
        units=units.tolist(),
        responses={name: each.tolist() for name, each in values.items()},
        labels={name: name for name in responses},
        goals={name: "max" if same_name(name) in map(same_name, roles.maximise) else "min" for name in responses},
        failed=np.isnan(values[responses[0]]).tolist(),
        load=None,
        order_is_known=bool(known),
    )
    return table, _account(sheet, table, blocks)


def _account(sheet: Sheet, table: RunTable, blocks: Sequence[str]) -> Step:
    factors = (f"{each.name} ({level(each, -1)} to {level(each, 1)})" for each in table.factors)
    text = f"{len(table.blocks)} runs. Factors: {listing(factors, 30)}. Responses: {listing(table.responses)}."
    text += f" Blocks: {len(table.block_names)}, by {listing(blocks)}." if blocks else ""
    used = {*map(same_name, [*table.responses, *blocks, *ORDER_COLUMNS]), *(same_name(f.name) for f in table.factors)}
    if unused := [name for name in sheet.names if same_name(name) not in used]:
        text += f" Not used: {listing(unused)}."
    text += f" Skipped as remarks or totals: line {listing(sheet.skipped)}." if sheet.skipped else ""
    return Step("Sheet", text, "factors, response, block")


def _filled(sheet: Sheet, name: str) -> list[str]:
    texts = sheet.texts(name)
    if "" in texts:
        raise InputError(f"line {sheet.rows[texts.index('')][0]}: {name} is empty, and every run needs it")
    spellings: dict[str, str] = {}
    return [spellings.setdefault(same_name(text), text) for text in texts]


def _coded(sheet: Sheet, name: str, declared: Factor | None) -> tuple[Factor, Floats]:
    """A declared factor may be left empty, where it is inactive."""
    if declared and declared.values:
        return declared, np.array(
            [_listed(declared, text, line) for text, (line, _) in zip(sheet.texts(name), sheet.rows, strict=True)]
        )
    if not declared and not sheet.is_numeric(name):
        texts = _filled(sheet, name)
        values = tuple(
            sorted(
                set(texts), key=lambda text: ([*LOW_TO_HIGH, same_name(text)].index(same_name(text)), same_name(text))
            )
        )
        counts = Counter(texts)
        if (rarest := min(counts, key=counts.__getitem__)) and 1 == counts[rarest] < max(counts.values()) / 3:
            line, others = sheet.rows[texts.index(rarest)][0], [each for each in values if each != rarest]
            raise InputError(f"line {line}: only this run has {name} = {rarest!r}; {suggest(rarest, others)}")
        if len(values) < 2:
            raise InputError(f"{name} is the same in every run, so it is not a factor")
        return (factor := Factor(name, values=values, ordered=False)), factor.code(texts)
    numbers = np.array(sheet.numbers(name), dtype=float)
    if not declared and np.isnan(numbers).any():
        line = sheet.rows[np.isnan(numbers).argmax()][0]
        raise InputError(f"line {line}: {name} has no value; if it is inactive there, give --factors the study file")
    levels, runs = np.unique(numbers, return_counts=True)
    if not declared and len(levels) == 3 and runs.max() > 3 and 1 in runs[[0, -1]]:
        line = sheet.rows[int(np.flatnonzero(numbers == levels[0 if runs[0] == 1 else -1])[0])][0]
        raise InputError(
            f"line {line}: only this run has that value of {name}; correct it, or give the factor's levels"
        )
    if declared and declared.log and np.nanmin(numbers) <= 0:
        raise InputError(f"{name} is on a log scale, so it must be positive in every run")
    factor = declared or _levels(name, numbers)
    return factor, factor.code(numbers).round(12)


def _listed(factor: Factor, text: str, line: int) -> float:
    spellings: dict[str, Any] = {same_name(as_text(value)): value for value in factor.values}
    spellings |= {as_text(value): value for value in factor.values}
    spellings |= {f"{value:.15g}": value for value in factor.values if isinstance(value, float)}
    for key in (text, same_name(text), text.replace(",", ".")):
        if key in spellings:
            return float(factor.code([spellings[key]])[0])
    if text:
        raise InputError(f"line {line}: {factor.name} is {text!r}; {suggest(text, map(as_text, factor.values))}")
    return math.nan


def _levels(name: str, numbers: Floats) -> Factor:
    """The ends of the range; or of five symmetric levels, as in a composite, the inner pair."""
    levels = np.unique(numbers)
    if len(levels) < 2:
        raise InputError(f"{name} is the same in every run, so it is not a factor")
    factor = Factor(name, float(levels[0]), float(levels[-1]))

    def is_symmetric(candidate: Factor) -> bool:
        coded = candidate.code(levels)
        return bool(np.abs(coded + coded[::-1]).max() < 0.02)

    if not is_symmetric(factor) and levels[0] > 0 and is_symmetric(replace(factor, log=True)):
        factor = replace(factor, log=True)
    if len(levels) == 5 and is_symmetric(factor) and np.sum(numbers == levels[1]) > np.sum(numbers == levels[0]):
        factor = replace(factor, low=float(levels[1]), high=float(levels[3]))
    return factor
