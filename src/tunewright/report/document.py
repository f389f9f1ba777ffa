"""What a report is made of. The page, the exported files and the terminal all draw on these."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from tunewright.phrases import as_text, number

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from tunewright.procedures.results.experiments import Step


class Probability(float):
    """A p-value, which is shown to two digits."""


@dataclass(frozen=True)
class Table:
    """A float is rounded for display and exported in full. None and NaN are empty cells."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[Any]]
    note: str = ""
    same_units: bool = True  # False if the rows are about different things, so that each number gets its own digits.

    @property
    def numeric(self) -> list[bool]:
        columns = ([row[at] for row in self.rows if row[at] is not None] for at in range(len(self.header)))
        return [all(isinstance(cell, int | float) and not isinstance(cell, bool) for cell in each) for each in columns]

    @property
    def texts(self) -> list[list[str]]:
        places = [_decimals(column) if self.same_units else None for column in zip(*self.rows, strict=True)]
        return [list(map(_text, row, places)) for row in self.rows]


@dataclass(frozen=True)
class Chart:
    """`draw` fills a figure. `ok` is False if the chart shows a problem. A `wide` one takes a whole line."""

    title: str
    caption: str
    draw: Callable[[Figure], None]
    wide: bool = False
    ok: bool = True


@dataclass(frozen=True)
class Section:
    title: str
    text: Sequence[str] = ()
    parts: Sequence[Table | Chart | Section] = ()
    steps: Sequence[Step] = ()
    code: Sequence[str] = field(default=())
    folded: bool = False

    def walk(self, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Table | Chart]]:
        """Each table and chart, with the titles that lead to it."""
        for part in self.parts:
            if isinstance(part, Section):
                yield from part.walk((*path, self.title))
            else:
                yield (*path, self.title, part.title), part


@dataclass(frozen=True)
class Document:
    title: str
    answer: Sequence[str]
    outcome: str
    sections: Sequence[Section]


def _decimals(column: Sequence[Any]) -> int | None:
    """Enough for three digits of the typical number, so that a column lines up. None if its sizes are far apart."""
    sizes = sorted(abs(cell) for cell in column if type(cell) is float and cell and math.isfinite(cell))
    if not sizes or not 1e-4 < (typical := sizes[len(sizes) // 2]) < 1e9 or sizes[-1] > 2_000 * sizes[0]:
        return None
    return max(2 - math.floor(math.log10(typical)), -math.floor(math.log10(sizes[0])), 0)


def _text(cell: Any, places: int | None) -> str:
    if cell is None or (isinstance(cell, float) and math.isnan(cell)):
        return ""
    if isinstance(cell, float) and math.isinf(cell):
        return "unbounded"
    if isinstance(cell, Probability):
        return "< 0.0001" if cell < 1e-4 else f"{cell:.2g}"
    if isinstance(cell, float):
        return number(cell) if places is None else f"{cell:z,.{places}f}"
    return f"{cell:,}" if type(cell) is int else as_text(cell)
