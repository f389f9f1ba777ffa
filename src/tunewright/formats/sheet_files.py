"""Finding the table in a CSV or xlsx file: under a title, with any separator, on any tab."""

from __future__ import annotations

import csv
import io
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from tunewright.errors import InputError, suggest
from tunewright.formats.cells import (
    clean,
    is_number,
    same_name,
)
from tunewright.formats.sheets import Row, Sheet
from tunewright.formats.text import LARGEST_FILE, read_text

SEPARATORS = ",;\t|"
MOST_CELLS = 2_000_000
MOST_TITLE_ROWS = 100


def read_sheet(path: Path, columns: Sequence[str] = (), tab: str | None = None) -> Sheet:
    """The header is the first row that names `columns`; without any, the first full row of words."""
    if path.suffix.lower() in (".xls", ".ods", ".numbers"):
        raise InputError("this kind of workbook is not read; save it as .xlsx or .csv")
    is_workbook = path.suffix.lower() in (".xlsx", ".xlsm")
    tables = dict(_workbook(path, tab) if is_workbook else _splittings(read_text(path)))
    starts = {key: start for key, rows in tables.items() if (start := _header(rows, columns)) is not None}
    if not starts:
        plain = {key: start for key, rows in tables.items() if (start := _header(rows, ())) is not None}
        names = max((tables[key][start][1] for key, start in plain.items()), key=len, default=[])
        if lacking := [name for name in columns if names and same_name(name) not in map(same_name, names)]:
            raise InputError(f"the header has no column {lacking[0]!r}; {suggest(lacking[0], filter(None, names))}")
        raise InputError(f"it needs a header row that names its columns{': ' * bool(columns)}{', '.join(columns)}")
    if is_workbook and len(starts) > 1:
        raise InputError(f"the tabs {' and '.join(map(repr, starts))} each hold such a table; choose one with --tab")
    key = max(starts, key=lambda key: len(tables[key][starts[key]][1]))
    return Sheet(tables[key], starts[key], "" if is_workbook else key)


def _header(rows: list[Row], columns: Sequence[str]) -> int | None:
    widths = sorted(sum(cell != "" for cell in cells) for _, cells in rows[: 2 * MOST_TITLE_ROWS])
    for at, (_, cells) in enumerate(rows[:MOST_TITLE_ROWS]):
        filled = [cell for cell in cells if cell != ""]
        if columns:
            if set(map(same_name, columns)) <= set(map(same_name, filled)) and len(filled) > 1:
                return at
        elif len(filled) >= max(widths[len(widths) // 2] - (cells[0] == ""), 2) and not any(map(is_number, filled)):
            return at
    return None


def _splittings(text: str) -> Iterator[tuple[str, list[Row]]]:
    for separator in (each for each in SEPARATORS if each in text):
        reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
        try:
            rows = [(reader.line_num, [clean(cell) for cell in row]) for row in reader]
        except csv.Error as error:
            raise InputError(f"line {reader.line_num} cannot be read as CSV: {error}") from None
        yield separator, [row for row in rows if any(cell != "" for cell in row[1])]


def _workbook(path: Path, tab: str | None) -> Iterator[tuple[str, list[Row]]]:
    from openpyxl import load_workbook

    try:
        with zipfile.ZipFile(path) as archive:
            if sum(each.file_size for each in archive.infolist()) > 5 * LARGEST_FILE:
                raise InputError(f"unpacked, it is larger than the limit of {5 * LARGEST_FILE // 10**6} MB")
        with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
            book = load_workbook(file, read_only=True, data_only=True)
            if tab and same_name(tab) not in map(same_name, book.sheetnames):
                raise InputError(f"there is no tab {tab!r}; {suggest(tab, book.sheetnames)}")
            for sheet in (each for each in book.worksheets if not tab or same_name(each.title) == same_name(tab)):
                sheet.reset_dimensions()  # Some programs write a size that leaves rows out.
                rows, cells = [], 0
                for line, values in enumerate(sheet.iter_rows(values_only=True), 1):
                    if (cells := cells + len(values) + 1) > MOST_CELLS:
                        raise InputError(f"it has more than the limit of {MOST_CELLS:,} cells")
                    rows.append((line, [clean(value) for value in values]))
                yield sheet.title, [row for row in rows if any(cell != "" for cell in row[1])]
    except InputError:
        raise
    except Exception as error:  # A damaged workbook fails in the zip, XML or spreadsheet layer, each in its own way.
        raise InputError(f"it cannot be read as a workbook: {getattr(error, 'strerror', None) or error}") from None
