"""Reference values for instances, from a table in the study file or from a CSV file."""

from __future__ import annotations

import csv
import re
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import Any

from tunewright.errors import InputError, suggest
from tunewright.formats.text import blamed_on, read_text

COLUMNS = ("instance", "reference")
SEPARATORS = ",;\t|"
GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")


def read_references(entry: Any, instances: Sequence[Any], folder: Path) -> dict[Any, float]:
    """Each instance is looked up by its path, then by its file name, then by that name without its suffixes."""
    if isinstance(entry, str):
        with blamed_on(entry):
            return _match(_read_table(folder / entry), instances, folder)
    if not isinstance(entry, dict):
        raise InputError(f"{entry!r} is neither the name of a CSV file nor a table of instance = value")
    for name, value in entry.items():
        if isinstance(value, bool) or not isinstance(value, int | float):
            hint = "; put a name that contains a dot in quotes" if isinstance(value, dict) else ""
            raise InputError(f"{name} = {value!r} is not a number{hint}")
    return _match(entry, instances, folder)


def _match(table: dict[str, float], instances: Sequence[Any], folder: Path) -> dict[Any, float]:
    table = {name.replace("\\", "/").removeprefix("./"): value for name, value in table.items()}
    users: dict[str, Any] = {}
    for instance in instances:
        path = PurePosixPath(str(instance).replace("\\", "/").removeprefix(f"{folder.as_posix()}/"))
        short = [path.name, path.stem, PurePosixPath(path.stem).stem] if isinstance(instance, str) else []
        name = next((each for each in [str(path), *short] if each in table), None)
        if name is None:
            raise InputError(f"there is no value for the instance {path}; {suggest(path.name, table)}")
        if users.setdefault(name, instance) != instance:
            raise InputError(f"{name!r} could be {users[name]} or {instance}; write their paths")
    return {instance: table[name] for name, instance in users.items()}


def _read_table(path: Path) -> dict[str, float]:
    lines = read_text(path).split("\n")
    try:
        start, separator, columns = _find_header(lines)
        reader = csv.reader(lines[start:], delimiter=separator, skipinitialspace=True)
        rows = [(start + reader.line_num, [cell.strip() for cell in row]) for row in reader]
    except csv.Error as error:
        raise InputError(f"it cannot be read as CSV: {error}") from None
    width, table = len(rows[0][1]), dict[str, float]()
    for line, cells in rows[1:]:
        name, text = ((cells[column] if column < len(cells) else "") for column in columns)
        if not name or not text or (name.lower(), text.lower()) == COLUMNS:
            continue  # An empty row, a remark, or the header again. An instance left without a value is reported later.
        with blamed_on(f"line {line}"):
            if any(cells[width:]):
                raise InputError("it has more cells than the header; is there a decimal comma without quotes?")
            value = _number(text, separator)
            if table.setdefault(name, value) != value:
                raise InputError(f"{name} is listed twice, with {table[name]:g} and {value:g}")
    return table


def _find_header(lines: list[str]) -> tuple[int, str, list[int]]:
    for number, line in enumerate(lines[:100]):
        for separator in SEPARATORS:
            cells = [
                cell.strip().lower()
                for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            ]
            if all(name in cells for name in COLUMNS):
                if any(cells.count(name) > 1 for name in COLUMNS):
                    raise InputError(f"line {number + 1}: a column is named twice")
                return number, separator, [cells.index(name) for name in COLUMNS]
    raise InputError("it needs a header with the columns instance and reference")


def _number(text: str, separator: str) -> float:
    # Semicolons mean a locale with decimal commas, where a point groups thousands; elsewhere it is the reverse.
    if GROUPED.fullmatch(text) and ("," in text) != (separator == ";"):
        raise InputError(f"{text!r} is ambiguous; write it without a thousands separator, or with another decimal")
    try:
        return float(text.replace(",", ".").replace("\u2212", "-"))
    except ValueError:
        raise InputError(f"{text!r} is not a plain number, such as 1234.5") from None
