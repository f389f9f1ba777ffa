"""Tables as people save them, in CSV or xlsx: any separator, decimal commas, a title, empty rows, other letter case."""

from __future__ import annotations

import csv
import io
import re
import unicodedata
import warnings
import zipfile
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from numbers import Real
from pathlib import Path
from typing import Any, TypeAlias

from tunewright.errors import InputError, suggest
from tunewright.formats.text import LARGEST_FILE, read_text

Cell: TypeAlias = str | float
Row: TypeAlias = tuple[int, list[Cell]]  # With its line number.

SEPARATORS = ",;\t|"
MOST_CELLS = 2_000_000
MOST_TITLE_ROWS = 100
MISSING = {"", "-", "\u2013", "?", "na", "n/a", "nan", "null", "<na>", "#n/a", "failed", "missing"}
SUMMARIES = {"total", "totals", "sum", "mean", "average", "grand total"}
NUMBER = re.compile(r"[-+]?(?:\d[\d.,]*|[.,]\d+)(?:e[-+]?\d+)?", re.IGNORECASE)
GROUP_GAP = re.compile(r"(?<=\d)[ '\u2019\u00a0\u202f](?=\d{3}(?!\d))")
FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF0B, 0xFF1A)}  # Digits and signs of East Asian keyboards.
ESCAPED_FORMULA = re.compile(r"^'(?= *[-=+@])")


def same_name(text: object) -> str:
    return " ".join(unicodedata.normalize("NFKC", str(text)).replace("_", " ").split()).casefold()


class Sheet:
    """The rows below a header. `skipped` holds the line numbers of remarks and totals among them."""

    def __init__(self, rows: list[Row], start: int, separator: str) -> None:
        header, self._separator = rows[start][1], separator
        self._places = {_text(cell): at for at, cell in enumerate(header) if cell != ""}
        self._twice = {name for name, count in Counter(same_name(cell) for cell in header).items() if count > 1}
        self.rows: list[Row] = []
        self.skipped: list[int] = []
        for line, cells in rows[start + 1 :]:
            filled = [cell for cell in cells if cell != ""]
            if not filled or list(map(same_name, filled)) == list(map(same_name, self._places)):
                continue
            is_remark = len(filled) == 1 and len(self._places) > 1 and not _is_number(filled[0])
            # In any language, a total has a word where the run above has a number, and gaps where it has levels.
            above = self.rows[-1][1] if self.rows and line >= rows[-min(3, len(rows))][0] else []
            is_total = bool(above) and _is_number(above[0]) and not _is_number(cells[0]) and cells[1:2] == [""]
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
        return [_text(cell) for _, cell in self._cells(name)]

    def numbers(self, name: str) -> list[float | None]:
        """None where a cell is empty or marked as missing."""
        return [self._number(cell, f"line {line}: {name}") for line, cell in self._cells(name)]

    def is_numeric(self, name: str) -> bool:
        """Mostly numbers, so that a stray word among them is an error and not a category."""
        cells = [cell for _, cell in self._cells(name) if same_name(cell) not in MISSING]
        return 4 * sum(map(_is_number, cells)) >= 3 * len(cells) > 0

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
        texts = {_plain(cell) for _, cells in self.rows for cell in cells if isinstance(cell, str) and _is_number(cell)}
        readings = [[mark for mark in ".," if _read(text, mark) is not None] for text in texts]
        marks = {each[0] for each in readings if len(each) == 1}
        return marks.pop() if len(marks) == 1 else None

    def _number(self, cell: Cell, place: str) -> float | None:
        if not isinstance(cell, str) or same_name(cell) in MISSING:
            return cell if isinstance(cell, float) else None
        readings = {mark: value for mark in ".," if (value := _read(_plain(cell), mark)) is not None}
        if not readings:
            raise InputError(f"{place} is {cell!r:.60}, which is not a plain number such as 1234.5")
        if len(set(readings.values())) == 1:
            return next(iter(readings.values()))
        # Semicolons mean a locale with decimal commas, where a point groups thousands; elsewhere it is the reverse.
        usual = "," if self._separator == ";" else "."
        if not self._decimal_mark and usual not in cell:
            raise InputError(f"{place} is {cell!r}, which is ambiguous; write it without a thousands separator")
        return readings[self._decimal_mark or usual]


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
        elif len(filled) >= max(widths[len(widths) // 2] - (cells[0] == ""), 2) and not any(map(_is_number, filled)):
            return at
    return None


def _splittings(text: str) -> Iterator[tuple[str, list[Row]]]:
    for separator in (each for each in SEPARATORS if each in text):
        reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
        try:
            rows = [(reader.line_num, [_clean(cell) for cell in row]) for row in reader]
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
                    rows.append((line, [_clean(value) for value in values]))
                yield sheet.title, [row for row in rows if any(cell != "" for cell in row[1])]
    except InputError:
        raise
    except Exception as error:  # A damaged workbook fails in the zip, XML or spreadsheet layer, each in its own way.
        raise InputError(f"it cannot be read as a workbook: {getattr(error, 'strerror', None) or error}") from None


def _clean(value: object) -> Cell:
    if isinstance(value, Real) and not isinstance(value, bool):
        return float(value) if abs(float(value)) < 1e300 else "" if value != value else str(value)
    return "" if value is None else ESCAPED_FORMULA.sub("", str(value).strip(" \t\r\n\u00a0\u200b\ufeff\x1a"))


def _text(cell: Cell) -> str:
    return cell if isinstance(cell, str) else f"{cell:.15g}"


def _plain(text: str) -> str:
    return GROUP_GAP.sub("", text.translate(FULL_WIDTH)).replace("\u2212", "-").replace("\u2013", "-")


def _is_number(cell: Cell) -> bool:
    return not isinstance(cell, str) or bool(NUMBER.fullmatch(_plain(cell)))


def _read(text: str, mark: str) -> float | None:
    """The number, if the text makes one with this decimal mark and the other as a separator of thousands."""
    group = "," if mark == "." else "."
    whole = rf"(?:\d*|[1-9]\d{{0,2}}(?:\{group}\d{{3}})+)"
    if not NUMBER.fullmatch(text) or not re.fullmatch(rf"[-+]?{whole}(?:\{mark}\d*)?(?:[eE][-+]?\d+)?", text):
        return None
    value = float(text.replace(group, "").replace(mark, "."))
    return value if abs(value) < 1e300 else None


def sheet_of(frame: Any) -> Sheet:
    """From a pandas frame or a dict of columns."""
    try:
        rows = [list(frame), *zip(*(frame[name] for name in frame), strict=True)]
    except (TypeError, ValueError, IndexError):
        raise InputError("expected a file, or columns of equal length by name") from None
    return Sheet([(line, list(map(_clean, row))) for line, row in enumerate(rows, 1)], 0, "")
