"""Runs as a table."""

from __future__ import annotations

import csv
import io
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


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


def to_csv(rows: Sequence[dict[str, Any]]) -> str:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerows(map(_as_text, row) for row in [*rows[:1], *(each.values() for each in rows)])
    return text.getvalue()


def _as_text(cell: Any) -> Any:
    """A spreadsheet would run text that begins like a formula; a leading apostrophe stops it."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip(" ").startswith(FORMULA_STARTS) else cell
