"""Tables as CSV, xlsx and LaTeX."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from tunewright.phrases import printable
from tunewright.report.document import Table
from tunewright.report.writing import write_file

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "²": "$^2$"}
LATEX |= {"<": "$<$", ">": "$>$", "|": "$|$", "[": "{[}", "]": "{]}", "*": "{*}", "\n": " "}
LATEX |= {each: f"\\{each}" for each in "&%$#_{}"}


def flatten(records: Sequence[dict[str, Any]], parameters: Sequence[str]) -> list[dict[str, Any]]:
    """One column for each parameter and response. A name that is taken gets "parameter." or "response." in front."""
    if not records:
        return []
    taken = set(records[0]) - {"config", "responses"}
    columns: dict[str, dict[str, str]] = {}
    for part, prefix, first in (("config", "parameter.", parameters), ("responses", "response.", ())):
        names = dict.fromkeys([*first, *(name for record in records for name in record[part])])
        columns[part] = {name: prefix + name if name in taken else name for name in names}
        taken |= set(columns[part].values())
    rows = []
    for record in records:
        row = {}
        for key, value in record.items():
            if key in columns:
                row.update({column: value.get(name) for name, column in columns[key].items()})
            else:
                row[key] = value
        row["started"] = datetime.fromtimestamp(record["started"], UTC).isoformat(timespec="milliseconds")
        rows.append(row)
    return rows


def to_csv(header: Iterable[str], rows: Iterable[Iterable[Any]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(map(_as_text, row) for row in [header, *rows])
    return text.getvalue()


def records_to_csv(records: Sequence[dict[str, Any]]) -> str:
    return to_csv(records[0], (each.values() for each in records))


def write_sheet(path: Path, records: Sequence[dict[str, Any]]) -> None:
    if path.suffix.lower() != ".xlsx":
        write_file(path, records_to_csv(records).encode())
        return
    from openpyxl import Workbook
    from openpyxl.styles import Font

    book, data = Workbook(), io.BytesIO()
    sheet = book.worksheets[0]
    for line, row in enumerate([list(records[0]), *(list(each.values()) for each in records)], 1):
        for column, value in enumerate(row, 1):
            cell = sheet.cell(line, column, printable(value) if isinstance(value, str) else value)
            cell.data_type = "s" if isinstance(value, str) else cell.data_type  # Text is never a formula.
            if line == 1:
                cell.font = Font(bold=True)
                sheet.column_dimensions[cell.column_letter].width = max(len(str(value)) + 3, 10)
    sheet.freeze_panes = "A2"
    book.save(data)
    write_file(path, data.getvalue())


def _as_text(cell: Any) -> Any:
    """A spreadsheet would run text that begins like a formula; a leading apostrophe stops it."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip(" ").startswith(FORMULA_STARTS) else cell


def to_latex(table: Table) -> str:
    """It needs the booktabs package."""

    def line(cells: Sequence[str], numeric: Sequence[bool]) -> str:
        escaped = ("".join(LATEX.get(letter, letter) for letter in printable(cell)) for cell in cells)
        return (
            " & ".join(re.sub("^-", "$-$", cell) if n else cell for cell, n in zip(escaped, numeric, strict=True))
            + r" \\"
        )

    columns = "".join("r" if each else "l" for each in table.numeric)
    body = [line(row, table.numeric) for row in table.texts]
    lines = [rf"\begin{{tabular}}{{{columns}}}", r"\toprule", line(table.header, table.numeric), r"\midrule", *body]
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}", ""])
