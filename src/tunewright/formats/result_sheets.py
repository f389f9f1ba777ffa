"""The results of an experiment that was run elsewhere: which column is what, and at which levels."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tunewright.errors import InputError, suggest
from tunewright.formats.sheets import Sheet, same_name
from tunewright.procedures.findings import RunTable, Step
from tunewright.procedures.narration import level, listing
from tunewright.procedures.screening_plan import MOST_FACTORS
from tunewright.procedures.trials import LEAST_INSTANCES_AS_UNITS
from tunewright.runs.command import as_text
from tunewright.stats.experiment import Experiment, Factor, Floats, numbered

ORDER_COLUMNS = ("run", "run order", "runorder", "order")
BLOCK_COLUMNS = ("block", "blocks", "instance", "seed", "replicate")
BOOKKEEPING = (*ORDER_COLUMNS, "std", "std order", "stdorder", "standard order", "id", "no", "note", "notes", "comment")
LOW_TO_HIGH = ("-", "\u2212", "low", "off", "no", "false", "0", "medium", "mid", "+", "high", "on", "yes", "true")
MOST_LEVELS = 7


@dataclass(frozen=True)
class Roles:
    """What the user said of the columns. The rest is worked out, and reported."""

    responses: Sequence[str]
    factors: Mapping[str, Factor | None]
    blocks: Sequence[str] | None
    maximise: Sequence[str]


def read_results(sheet: Sheet, roles: Roles) -> tuple[RunTable, Step]:
    if len(sheet.rows) < 3:
        raise InputError(f"it has {len(sheet.rows)} runs below its header, which is too few to analyse")
    blocks = [name for name in BLOCK_COLUMNS if sheet.find(name)] if roles.blocks is None else list(roles.blocks)
    taken = {same_name(name) for name in (*roles.responses, *roles.factors)}
    blocks = [name for name in blocks if roles.blocks or same_name(name) not in taken]
    taken |= {*map(same_name, blocks), *BOOKKEEPING}
    free = [name for name in sheet.names if same_name(name) not in taken]
    names = list(roles.factors) or _factor_columns(sheet, free)
    if not roles.responses and not roles.factors and names == free:
        names.pop()  # In a small design, the response too may have few values.
    responses = list(roles.responses) or [name for name in free if name not in names and sheet.is_numeric(name)]
    if not names or not responses or len(names) > MOST_FACTORS:
        lacking = "response has any number" if names else "column looks like a factor"
        raise InputError(f"no {lacking}; name them with --factors and --response (at most {MOST_FACTORS} factors)")
    if twice := [name for name in names if same_name(name) in map(same_name, [*responses, *blocks])]:
        raise InputError(f"{twice[0]} cannot be a factor and also a response or a block")
    for name in roles.maximise:
        if same_name(name) not in map(same_name, responses):
            raise InputError(f"{name!r} is to be maximised, but is not a response; {suggest(name, responses)}")

    known = _run_order(sheet)
    order = known or list(range(len(sheet.rows)))
    factors, columns = zip(*(_coded(sheet, name, roles.factors.get(name)) for name in names), strict=True)
    x = np.column_stack(columns)[order]
    labels = [[_filled(sheet, name)[row] for row in order] for name in blocks] or [[""] * len(order)]
    keys = list(zip(*labels, strict=True))
    values = {name: np.array(sheet.numbers(name), dtype=float)[order] for name in responses}
    if empty := [name for name, each in values.items() if np.isnan(each).all()]:
        raise InputError(f"{empty[0]} has no values yet; fill in the results (a formula needs its value saved)")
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


def _factor_columns(sheet: Sheet, names: Sequence[str]) -> list[str]:
    """A designed factor has a few levels, which recur."""
    counts = {
        name: len(set(sheet.numbers(name) if sheet.is_numeric(name) else map(same_name, sheet.texts(name))))
        for name in names
    }
    few = [name for name, count in counts.items() if 2 <= count <= min(MOST_LEVELS, max(len(sheet.rows) / 2, 3))]
    for name in names[: names.index(few[-1]) if few else 0]:
        if name not in few and sheet.is_numeric(name) and 1 < counts[name] < len(sheet.rows):
            raise InputError(f"{name} has {counts[name]} values, so it may or may not be a factor; name the factors")
    return few


def _run_order(sheet: Sheet) -> list[int] | None:
    name = next((each for each in ORDER_COLUMNS if sheet.find(each) and sheet.is_numeric(each)), None)
    numbers = sheet.numbers(name) if name else []
    rows = list(range(len(sheet.rows)))
    return sorted(rows, key=lambda row: numbers[row] or 0) if len(set(numbers)) == len(rows) else None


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
        raise InputError(
            f"line {sheet.rows[np.isnan(numbers).argmax()][0]}: {name} has no value, and every run needs it"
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
