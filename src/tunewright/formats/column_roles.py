"""Which columns of a sheet of results are factors, responses, blocks and the order of running."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from tunewright.errors import InputError, suggest
from tunewright.formats.cells import same_name
from tunewright.formats.sheets import Sheet
from tunewright.procedures.screening.sizing import MOST_FACTORS
from tunewright.stats.experiment import Factor

ORDER_COLUMNS = ("run", "run order", "runorder", "order")
BLOCK_COLUMNS = ("block", "blocks", "instance", "seed", "replicate")
BOOKKEEPING = (*ORDER_COLUMNS, *BLOCK_COLUMNS, "std", "std order", "stdorder", "id", "note", "notes", "comment")
MOST_LEVELS = 7


@dataclass(frozen=True)
class Roles:
    """A factor may come with its levels. Empty lists, and None for the blocks, are still to be worked out."""

    responses: Sequence[str]
    factors: Mapping[str, Factor | None]
    blocks: Sequence[str] | None
    maximise: Sequence[str]


def work_out(sheet: Sheet, given: Roles) -> Roles:
    named = set(map(same_name, [*given.responses, *given.factors]))
    blocks = given.blocks
    if blocks is None:  # A seed that differs in every run is a record, not a block.
        present = (name for name in BLOCK_COLUMNS if sheet.find(name) and name not in named)
        blocks = [name for name in present if 2 * len(_counts(sheet, name)) <= len(sheet.rows)]
    taken = {*named, *map(same_name, blocks), *BOOKKEEPING}
    free = [name for name in sheet.names if same_name(name) not in taken and not _is_counter(sheet, name)]
    factors = dict(given.factors) or dict.fromkeys(_factor_columns(sheet, free))
    if not given.responses and not given.factors and free and list(factors) == free:
        factors.popitem()  # In a small design, the response too may have few values.
    responses = list(given.responses) or [name for name in free if name not in factors and sheet.is_numeric(name)]
    if not factors or len(factors) > MOST_FACTORS:
        raise InputError(f"{len(factors)} columns look like factors; name from 1 to {MOST_FACTORS} with --factors")
    for name in responses or [name for name in free if not any(sheet.texts(name))]:
        if not any(each is not None for each in sheet.numbers(name)):
            raise InputError(f"{name} has no values yet; fill in the results (a formula needs its value saved)")
    if not responses:
        raise InputError("no column beside the factors holds numbers; name the results with --response")
    if twice := [name for name in factors if same_name(name) in map(same_name, [*responses, *blocks])]:
        raise InputError(f"{twice[0]} cannot be a factor and also a response or a block")
    for name in given.maximise:
        if same_name(name) not in map(same_name, responses):
            raise InputError(f"{name!r} is to be maximised, but is not a response; {suggest(name, responses)}")
    return replace(given, responses=responses, factors=factors, blocks=blocks)


def run_order(sheet: Sheet) -> list[int] | None:
    """The rows in the order of running, if a column gives it."""
    name = next((each for each in ORDER_COLUMNS if sheet.find(each) and sheet.is_numeric(each)), None)
    numbers = sheet.numbers(name) if name else []
    rows = range(len(sheet.rows))
    return sorted(rows, key=lambda row: numbers[row] or 0) if len(set(numbers)) == len(rows) else None


def _counts(sheet: Sheet, name: str) -> Counter[object]:
    return Counter(sheet.numbers(name) if sheet.is_numeric(name) else map(same_name, sheet.texts(name)))


def _is_counter(sheet: Sheet, name: str) -> bool:
    texts = set(sheet.texts(name))
    return len(texts) > 4 and any(texts == set(map(str, range(first, first + len(sheet.rows)))) for first in (0, 1))


def _factor_columns(sheet: Sheet, names: Sequence[str]) -> list[str]:
    """A designed factor has a few levels, which recur. One that stands among the results may be a count."""
    counts, rows = {name: _counts(sheet, name) for name in names}, len(sheet.rows)
    few = [name for name in names if 2 <= len(counts[name]) <= min(MOST_LEVELS, max(rows / 2, 3))]
    others = [name for name in names if name not in few and len(counts[name]) > 1 and sheet.is_numeric(name)]
    for name in few + others:
        if name in few:
            is_balanced = len(counts[name]) <= 3 and 2 * min(counts[name].values()) >= counts[name].most_common(2)[1][1]
            unclear = bool(others) and names.index(others[0]) < names.index(name) and not is_balanced
        else:
            unclear = bool(few) and names.index(name) < names.index(few[-1]) and 2 * len(counts[name]) <= rows
        if unclear:
            raise InputError(f"{name} has {len(counts[name])} values, so it may or may not be a factor; use --factors")
    return few
