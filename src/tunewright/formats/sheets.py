"""A table as people keep it: with remarks, totals, repeated headers and decimal commas."""

from __future__ import annotations

from collections import Counter
from functools import cached_property
from typing import Any, TypeAlias

from tunewright.errors import InputError, suggest
from tunewright.formats.cells import (
    MISSING,
    Cell,
    cell_text,
    clean,
    is_number,
    plain_digits,
    read_number,
    same_name,
)

Row: TypeAlias = tuple[int, list[Cell]]  # With its line number.

SUMMARIES = {"total", "totals", "sum", "mean", "average", "grand total"}


class Sheet:
    """The rows below a header. `skipped` holds the line numbers of remarks and totals among them."""

    def __init__(self, rows: list[Row], start: int, separator: str) -> None:
        header, self._separator = rows[start][1], separator
        self._places = {cell_text(cell): at for at, cell in enumerate(header) if cell != ""}
        self._twice = {name for name, count in Counter(same_name(cell) for cell in header).items() if count > 1}
        self.rows: list[Row] = []
        self.skipped: list[int] = []
        for line, cells in rows[start + 1 :]:
            filled = [cell for cell in cells if cell != ""]
            if not filled or list(map(same_name, filled)) == list(map(same_name, self._places)):
                continue
            is_remark = len(filled) == 1 and len(self._places) > 1 and not is_number(filled[0])
            # In any language, a total has a word where the run above has a number, and gaps where it has levels.
            above = self.rows[-1][1] if self.rows and line >= rows[-min(3, len(rows))][0] else []
            is_total = bool(above) and is_number(above[0]) and not is_number(cells[0]) and cells[1:2] == [""]
            if is_remark or is_total or str(filled[0]).startswith("#") or same_name(filled[0]).rstrip(":") in SUMMARIES:
                self.skipped.append(line)
            elif separator and any(cell != "" for cell in cells[len(header) :]):
                raise InputError(f"line {line}: it has more cells than the header; is a decimal comma without quotes?")
            else:
                self.rows.append((line, cells + [""] * (len(header) - len(cells))))

    @property
    def names(self) -> list[str]:
        return list(self._places)

    def find(self, name: str) -> str | None:
        """The header's own spelling of a name."""
        matches = [each for each in self._places if same_name(each) == same_name(name)]
        return name if name in matches else next(iter(matches), None)

    def texts(self, name: str) -> list[str]:
        return [cell_text(cell) for _, cell in self._cells(name)]

    def numbers(self, name: str) -> list[float | None]:
        """None where a cell is empty or marked as missing."""
        return [self._number(cell, f"line {line}: {name}") for line, cell in self._cells(name)]

    def is_numeric(self, name: str) -> bool:
        """Mostly numbers, so that a stray word among them is an error and not a category."""
        cells = [cell for _, cell in self._cells(name) if same_name(cell) not in MISSING]
        return 4 * sum(map(is_number, cells)) >= 3 * len(cells) > 0

    def _cells(self, name: str) -> list[tuple[int, Cell]]:
        if (found := self.find(name)) is None:
            raise InputError(f"there is no column {name!r}; {suggest(name, self.names)}")
        spellings = [each for each in self._places if same_name(each) == same_name(name)]
        if same_name(name) in self._twice and (len(spellings) == 1 or name not in spellings):
            raise InputError(f"two columns are named {found}")
        return [(line, cells[self._places[found]]) for line, cells in self.rows]

    @cached_property
    def _decimal_mark(self) -> str | None:
        """The mark of all those numbers in the sheet that can be read in only one way, if they agree."""
        texts = {
            plain_digits(cell) for _, cells in self.rows for cell in cells if isinstance(cell, str) and is_number(cell)
        }
        readings = [[mark for mark in ".," if read_number(text, mark) is not None] for text in texts]
        marks = {each[0] for each in readings if len(each) == 1}
        return marks.pop() if len(marks) == 1 else None

    def _number(self, cell: Cell, place: str) -> float | None:
        if not isinstance(cell, str) or same_name(cell) in MISSING:
            return cell if isinstance(cell, float) else None
        readings = {mark: value for mark in ".," if (value := read_number(plain_digits(cell), mark)) is not None}
        if not readings:
            raise InputError(f"{place} is {cell!r:.60}, which is not a plain number such as 1234.5")
        if len(set(readings.values())) == 1:
            return next(iter(readings.values()))
        # Semicolons mean a locale with decimal commas, where a point groups thousands; elsewhere it is the reverse.
        usual = "," if self._separator == ";" else "."
        if not self._decimal_mark and usual not in cell:
            raise InputError(f"{place} is {cell!r}, which is ambiguous; write it without a thousands separator")
        return readings[self._decimal_mark or usual]


def sheet_of(frame: Any) -> Sheet:
    """From a pandas frame or a dict of columns."""
    try:
        rows = [list(frame), *zip(*(frame[name] for name in frame), strict=True)]
    except (TypeError, ValueError, IndexError):
        raise InputError("expected a file, or columns of equal length by name") from None
    return Sheet([(line, list(map(clean, row))) for line, row in enumerate(rows, 1)], 0, "")
